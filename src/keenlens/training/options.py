"""What a user may ask of training."""

import math
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from keenlens.errors import UsageError
from keenlens.model.run_folder import folder_of

if TYPE_CHECKING:
    from torch import nn

# The name of the network in a recipe that trains the user's module.
OWN_NETWORK = "own module"


@dataclass(frozen=True, kw_only=True)
class Options:
    """The arguments of `keenlens.train`, with one value a setting. The budget counts from `started`.

    A `swept` run is ranked among others by its validation.
    """

    seed: int = 0
    recall: float | None = None
    positive: str | None = None
    points: tuple[str | int, ...] = field(default=(), repr=False)
    minutes: float | None = None
    recipe: str | None = None
    settings: Mapping[str, object] = field(default_factory=dict)
    network: nn.Module | None = None
    from_run: Path | None = None
    landmarks: Path | None = field(default=None, repr=False)
    swept: bool = field(default=False, repr=False)
    started: float = field(default_factory=time.monotonic)

    def __post_init__(self) -> None:
        if self.seed < 0:
            raise UsageError(f"The seed {self.seed} is negative. Give a whole number from 0.")
        if self.recall is not None and not 0 < self.recall <= 1:
            raise UsageError(f"A recall of {self.recall:g} is out of range. Give a fraction, such as 0.95.")
        if self.positive is not None and self.recall is None:
            raise UsageError("A positive class needs the recall to reach on it. Add one, such as --recall 0.95.")
        if self.minutes is not None and not 0 < self.minutes < math.inf:
            raise UsageError(f"A budget of {self.minutes:g} minutes is impossible. Give a number above 0.")

    @property
    def seconds_left(self) -> float:
        return math.inf if self.minutes is None else self.started + 60 * self.minutes - time.monotonic()

    def describe(self) -> dict[str, object]:
        """What a run stores of them among its settings."""
        return {"seed": self.seed, "minutes": self.minutes, "from": self.from_run and str(folder_of(self.from_run))}
