"""A classifier's recipe."""

from dataclasses import dataclass
from typing import Any, Literal

from keenlens.training.recipe import Recipe, within

# A checkpoint's key is a hash of the settings in this order.
_ORDER = (
    "network pretrained size zoom augment balance batch head_epochs head_rate fit_head epochs most_epochs rate freeze "
    "optimiser weight_decay schedule warm_up smoothing average keep views precision"
)


@dataclass(frozen=True, kw_only=True)
class ClassifierRecipe(Recipe):
    zoom: float = within(1.0, 1, 8)
    augment: Literal["none", "mirror", "photo", "any-way-up"] = "photo"
    balance: bool = True
    fit_head: bool = True
    smoothing: float = within(0.1, 0, 0.9)

    def describe(self) -> dict[str, Any]:
        return dict.fromkeys(_ORDER.split()) | super().describe()
