"""The paper's recipe, and whether a call asks for it."""

from dataclasses import dataclass
from typing import Literal

from keenlens.errors import UsageError
from keenlens.training.options import Options
from keenlens.training.recipe import Rate, Recipe, within


@dataclass(frozen=True, kw_only=True)
class VoiceRecipe(Recipe):
    """`docs/voice.md` explains each setting."""

    network: str = "speech2face"
    pretrained: bool = False
    width: int = within(4, 1, 64)
    seconds: int = within(6, 3, 10)
    batch_norm: bool = True
    loss: Literal["full", "pixel"] = "full"
    batch: int = within(8, 2, 4096)
    epochs: int = within(3, 0, 10_000)
    weight_decay: float = within(0.0, 0, 10)
    views: int = within(1, 1, 1)


SPEECH2FACE = VoiceRecipe(rate=Rate(1e-3, 1e-3), keep="last")


def recipes() -> VoiceRecipe:
    return SPEECH2FACE


def choose_recipe(options: Options) -> VoiceRecipe | None:
    """None for the head on frozen features."""
    if options.recipe not in (None, "speech2face"):
        raise UsageError(f'There is no recipe "{options.recipe}" for voices. Choose speech2face, or leave it out.')
    unfit = {
        "--recall": options.recall,
        "--points": options.points,
        "--from": options.from_run,
        "network": options.network,
    }
    if given := [name for name, value in unfit.items() if value]:
        raise UsageError(f"A voice model takes no {given[0]}. Leave it out.")
    if not (options.recipe or options.settings):
        return None
    recipe = SPEECH2FACE.override(options.settings)
    if recipe.network != SPEECH2FACE.network or recipe.pretrained or recipe.head_epochs:
        raise UsageError("speech2face takes no other network, pretrained weights or head. Leave that setting out.")
    return recipe
