"""The recipes for text, and which of them a call asks for."""

from dataclasses import dataclass
from typing import Literal

from keenlens.errors import UsageError
from keenlens.training.options import Options
from keenlens.training.recipe import Rate, Recipe, within


@dataclass(frozen=True, kw_only=True)
class TextRecipe(Recipe):
    """`docs/text.md` explains each setting."""

    network: Literal["ctc", "stacked"] = "ctc"
    pretrained: bool = False
    size: int = within(32, 16, 128)
    pitch: float = within(0.0, 0, 4)
    filters: int = within(32, 12, 256)
    hidden: int = within(96, 8, 1024)
    dropout: float = within(0.1, 0, 0.9)
    distort: float = within(1.0, 0, 3)
    bitonal: float = within(0.0, 0, 1)
    splice: float = within(0.65, 0, 1)
    fresh: bool = True
    epoch_steps: int = within(0, 0, 10**6)
    validation: float = within(0.08, 0, 0.5)
    average: bool = False
    views: int = within(1, 1, 1)


CTC = TextRecipe(
    batch=16,
    epochs=10,
    epoch_steps=120,
    rate=Rate(4e-3, 4e-3),
    weight_decay=0.1,
    optimiser="muon",
    schedule="linear",
    warm_up=0.04,
    keep="last",
)
RECIPES = {
    "ctc": CTC,
    "digit-lstm": TextRecipe(
        network="stacked",
        size=28,
        hidden=128,
        dropout=0,
        distort=0,
        splice=0,
        batch=32,
        epochs=13,
        rate=Rate(1e-3, 1e-3),
        weight_decay=0,
        schedule="constant",
        warm_up=0,
    ),
}
# What an earlier run's weights depend on.
_STRUCTURE = ("network", "size", "filters", "hidden")
# Where lines are many, none need be made or held back from.
_IF_PLENTY = {"splice": 0, "dropout": 0, "rate": 8e-3}
# A few scans do not show how else a scanner or a press may have dealt with the same type.
_IF_FEW_SCANS = {"bitonal": 0.5}
# From this budget on, a harder task gains more than more steps do, and so does a closer look at photos.
_LONG_MINUTES, _HARDER, _CLOSER = 2, {"distort": 1.3}, {"size": 48}
# Many lines of print with so few characters gain more from more steps than from detail.
_SMALL_ALPHABET, _LIGHTER = 16, {"size": 24, "hidden": 48}
# A batch has about this many columns, whatever the lines' width, and twice as many where lines are many.
_BATCH_COLUMNS = 3200
# Without a budget, a large set gets up to this many times the steps, so as to be seen about four times.
_LONGEST, _PASSES = 4, 4


def choose_recipe(options: Options, inherited: TextRecipe | None) -> TextRecipe:
    if options.recall is not None or options.points or options.network is not None:
        raise UsageError("These labels are text, which takes no recall, points or module of your own. Leave it out.")
    if options.recipe not in (None, *RECIPES):
        raise UsageError(f'There is no recipe "{options.recipe}" for text. Choose among {", ".join(RECIPES)}.')
    own = next(one for one in RECIPES.values() if one.network == (inherited or CTC).network)
    recipe = (RECIPES[options.recipe] if options.recipe else own).inheriting(inherited, _STRUCTURE, options.settings)
    if recipe.network == "ctc" and recipe.size % 8:
        raise UsageError(f"The setting size cannot be {recipe.size}. Give a multiple of 8.")
    return recipe


def suit_to_data(recipe: TextRecipe, options: Options, alphabet: int, *, few: bool, photos: bool) -> TextRecipe:
    """The default's settings for this kind of data and this budget. Those that were asked for stay."""
    if recipe.network != CTC.network:
        return recipe
    long = (options.minutes or 0) >= _LONG_MINUTES
    light = not (few or photos or long) and alphabet <= _SMALL_ALPHABET
    structure = {} if options.from_run else _LIGHTER if light else _CLOSER if long and photos else {}
    amount = _IF_PLENTY if not few else {} if photos else _IF_FEW_SCANS
    return recipe.override({**amount, **(_HARDER if long else {}), **structure, **options.settings})


def pace(recipe: TextRecipe, options: Options, lines: int, width: int, *, few: bool) -> TextRecipe:
    """The default's batch and epochs for so many `lines`, which are usually `width` columns wide."""
    if recipe.network != CTC.network:
        return recipe
    batch = min(max(_BATCH_COLUMNS * (1 if few else 2) // width, 4), 32)
    longer = min(max(_PASSES * lines / (batch * max(recipe.epoch_steps * recipe.epochs, 1)), 1), _LONGEST)
    return recipe.override({"batch": batch, "epochs": round(longer * recipe.epochs), **options.settings})


def recipes() -> TextRecipe:
    """One that takes any valid setting, to check a call's before work begins."""
    return TextRecipe(head_epochs=1)
