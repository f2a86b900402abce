"""What a user may ask of training."""

from dataclasses import dataclass

from keenlens.errors import UsageError


@dataclass(frozen=True, kw_only=True)
class Options:
    seed: int = 0
    recall: float | None = None
    positive: str | None = None

    def __post_init__(self) -> None:
        if self.seed < 0:
            raise UsageError(f"The seed {self.seed} is negative. Give a whole number from 0.")
        if self.recall is not None and not 0 < self.recall <= 1:
            raise UsageError(f"A recall of {self.recall:g} is out of range. Give a fraction, such as 0.95.")
        if self.positive is not None and self.recall is None:
            raise UsageError("A positive class needs the recall to reach on it. Add one, such as --recall 0.95.")
