"""A recipe: the ordinary settings of one gradient-trained model."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal, Self, get_args, get_origin

from keenlens.errors import UsageError


@dataclass(frozen=True)
class Rate:
    """The peak learning rate, from the first layers to the last."""

    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.high:g}" if self.low == self.high else f"{self.low:g}:{self.high:g}"


def within[Number: (int, float)](default: Number, least: float, most: float) -> Number:
    """A setting with a range."""
    return field(default=default, metadata={"range": (least, most)})


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The settings of every task, which `docs/training.md` explains. A `rate` of None is found by the range test."""

    network: str = "resnet18.tv_in1k"
    pretrained: bool = True
    size: int = within(160, 8, 2048)
    batch: int = within(32, 2, 4096)
    head_epochs: int = within(0, 0, 10_000)
    head_rate: float = within(3e-3, 1e-9, 1e3)
    epochs: int = within(8, 0, 10_000)
    most_epochs: int = within(10_000, 1, 10_000)
    rate: Rate | None = Rate(3e-5, 3e-4)
    freeze: float = within(0.0, 0, 1)
    optimiser: Literal["adamw", "sgd", "muon"] = "adamw"
    weight_decay: float = within(0.01, 0, 10)
    schedule: Literal["cosine", "one-cycle", "linear", "constant"] = "cosine"
    warm_up: float = within(0.1, 0, 0.9)
    average: bool = True
    keep: Literal["best", "last"] = "best"
    views: int = within(2, 1, 8)
    precision: Literal["auto", "float32"] = "auto"

    def __post_init__(self) -> None:
        for setting in fields(self):
            value, (least, most) = getattr(self, setting.name), setting.metadata.get("range", (None, None))
            if least is not None and not least <= value <= most:
                raise UsageError(f"The setting {setting.name} cannot be {value}. Give {least:g} to {most:g}.")
        if self.rate and not 0 < self.rate.low <= self.rate.high < math.inf:
            raise UsageError(f"The rate cannot be {self.rate}. Give one above 0, or a range such as 1e-4:1e-3.")
        if not self.head_epochs + self.epochs:
            raise UsageError("The settings epochs and head_epochs are both 0. Raise one of them.")

    def override(self, settings: Mapping[str, object]) -> Self:
        """Values may be text, as on the command line."""
        kinds = {setting.name: setting.type for setting in fields(self)}
        changes = {}
        for given, value in settings.items():
            if (name := given.replace("-", "_")) not in kinds:
                raise UsageError(f'There is no setting "{given}". Choose among {", ".join(kinds)}.')
            changes[name] = _parse(name, kinds[name], str(value).strip())
        return replace(self, **changes)

    def inheriting(self, earlier: Self | None, structure: Sequence[str], settings: Mapping[str, object]) -> Self:
        """With `settings`, and the `structure` of an `earlier` run, which they must not change."""
        kept = {name: getattr(earlier, name) for name in structure if earlier}
        recipe = replace(self, **kept).override(settings)
        for name, value in kept.items():
            if getattr(recipe, name) != value:
                raise UsageError(f"The run to start from was trained with {name}={value}. Keep it, or drop --from.")
        return recipe

    def describe(self) -> dict[str, Any]:
        """Plain values that `override` reads back."""
        return vars(self) | {"rate": str(self.rate or "auto")}


_SWITCHES = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}
MOST_SWEPT = 100


def sweep(settings: Mapping[str, object]) -> list[dict[str, object]]:
    """Every combination of the values. Several values are a list, or text with commas."""
    choices = [
        list(dict.fromkeys(value if isinstance(value, list | tuple) else str(value).split(",")))
        for value in settings.values()
    ]
    if not 0 < (runs := math.prod(map(len, choices))) <= MOST_SWEPT:
        raise UsageError(f"These settings make {runs:,} runs. A sweep has 1 to {MOST_SWEPT}.")
    return [dict(zip(settings, values, strict=True)) for values in itertools.product(*choices)]


def _parse(name: str, kind: Any, text: str) -> Any:
    if get_origin(kind) is Literal:
        if text not in get_args(kind):
            raise UsageError(f'The setting {name} cannot be "{text}". Choose among {", ".join(get_args(kind))}.')
        return text
    try:
        if name == "rate":
            low, _, high = text.partition(":")
            return None if text == "auto" else Rate(float(low), float(high or low))
        return _SWITCHES[text.lower()] if kind is bool else kind(text)
    except (KeyError, ValueError) as error:
        wanted = {bool: "true or false", int: "a whole number", float: "a number"}.get(kind, "1e-3, 1e-4:1e-3 or auto")
        raise UsageError(f'The setting {name} cannot be "{text}". Give {wanted}.') from error
