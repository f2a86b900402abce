"""The recipes for points, and which of them a call asks for."""

from dataclasses import dataclass, replace
from typing import Literal

from keenlens.errors import UsageError
from keenlens.training.options import OWN_NETWORK, Options
from keenlens.training.recipe import Rate, Recipe, within

PLAIN_NETWORK = "plain"


@dataclass(frozen=True, kw_only=True)
class PointsRecipe(Recipe):
    """`docs/points.md` explains each setting."""

    head: Literal["heat-maps", "dense"] = "dense"
    crop: Literal["box", "picture"] = "picture"
    aspect: float = within(1.0, 0.1, 10)
    grey: bool = True
    layers: int = within(4, 1, 8)
    fixed_stride: int = within(0, 0, 32)
    augment: Literal["none", "colour", "auto", "upright", "any-way-up"] = "none"
    mirror: bool = False
    cover: float = within(0.0, 0, 1)
    least_epoch: int = within(0, 0, 10**6)
    validation: float = within(0.2, 0, 0.5)
    most_validation: int = within(10**6, 1, 10**6)
    finder: float = within(0.0, 0, 0.9)

    @property
    def shape(self) -> tuple[int, int]:
        """The height and width of what the network sees."""
        return max(8, round(self.size * self.aspect)), self.size


HEAT_MAPS = PointsRecipe(
    network="mobilenetv3_large_100.ra_in1k",
    head="heat-maps",
    crop="box",
    grey=False,
    size=128,
    fixed_stride=8,
    augment="auto",
    mirror=True,
    batch=16,
    epochs=5,
    least_epoch=1600,
    rate=Rate(6e-3, 6e-3),
    weight_decay=0.1,
    optimiser="muon",
    schedule="linear",
    warm_up=0.05,
    average=False,
    keep="last",
    views=2,
    validation=0.1,
    most_validation=64,
    finder=0.2,
)
_AS_TAUGHT = PointsRecipe(
    network=PLAIN_NETWORK,
    pretrained=False,
    rate=Rate(1e-3, 1e-3),
    weight_decay=0,
    schedule="constant",
    warm_up=0,
    average=False,
    views=1,
)
RECIPES = {
    "heat-maps": HEAT_MAPS,
    "nose-cnn": replace(_AS_TAUGHT, size=80, aspect=0.75, batch=4, epochs=50, precision="float32"),
    "face-cnn": replace(_AS_TAUGHT, size=160, aspect=0.75, layers=5, augment="upright", epochs=100),
    "resnet18": replace(
        _AS_TAUGHT, network="resnet18.tv_in1k", pretrained=True, crop="box", augment="upright", epochs=10, finder=0.1
    ),
}
# From this many minutes, the default gains more from a closer look, and a harder task, than from more steps.
_CLOSER = ((1.0, {"size": 160}), (3.0, {"fixed_stride": 4, "cover": 0.5}))
# What an earlier run's weights depend on.
_STRUCTURE = ("network", "pretrained", "head", "crop", "size", "aspect", "grey", "layers", "fixed_stride")


def choose_recipe(options: Options, inherited: PointsRecipe | None) -> PointsRecipe:
    if options.recall is not None:
        raise UsageError("A recall is for classes, and these labels are points. Leave it out.")
    if options.recipe not in (None, *RECIPES):
        raise UsageError(f'There is no recipe "{options.recipe}" for points. Choose among {", ".join(RECIPES)}.')
    recipe = RECIPES[options.recipe] if options.recipe else inherited or HEAT_MAPS
    if recipe is HEAT_MAPS:
        reached = (settings for minutes, settings in _CLOSER if (options.minutes or 0) >= minutes)
        recipe = recipe.override({name: value for settings in reached for name, value in settings.items()})
    own = {"network": OWN_NETWORK, "head": "dense", "grey": False} if options.network is not None else {}
    recipe = recipe.inheriting(inherited, _STRUCTURE, {**options.settings, **own})
    if not own and recipe.network == OWN_NETWORK:
        raise UsageError("That run trained your own module. Pass it again: keenlens.train(..., network=module).")
    if recipe.head == "heat-maps" and recipe.network == PLAIN_NETWORK:
        raise UsageError("Heat maps need a network from timm. Name one with --set network=NAME.")
    return recipe


def recipes() -> PointsRecipe:
    """One that takes any valid setting, to check a call's before work begins."""
    return PointsRecipe(head_epochs=1)
