"""What a run of the loop records."""

from dataclasses import asdict, dataclass, field


@dataclass(frozen=True)
class Validation:
    loss: float
    error: float


@dataclass(frozen=True)
class Point:
    """One validation. `training_loss` is the mean since the one before, and None before the first step."""

    step: int
    epoch: float
    seconds: float
    training_loss: float | None
    validation_loss: float
    error: float


@dataclass
class History:
    """`kept` is the step whose weights ship. `network_seconds` is the part of `seconds` spent in the network."""

    points: list[Point] = field(default_factory=list)
    steps: int = 0
    seconds: float = 0.0
    network_seconds: float = 0.0
    kept: int = 0
    interrupted: bool = False
    resumed_from: int = 0

    @property
    def kept_loss(self) -> float:
        """The validation loss nearest to the weights that ship."""
        return min(self.points, key=lambda point: abs(point.step - self.kept)).validation_loss

    @property
    def notes(self) -> tuple[str, ...]:
        return ("Training was interrupted, so this is the best model so far.",) if self.interrupted else ()

    def describe(self, hardware: object) -> dict[str, object]:
        """As a run stores it."""
        return asdict(self) | {"hardware": str(hardware)}


@dataclass(frozen=True)
class RangeTest:
    """Smoothed `losses` at rising `rates`, and the range that they suggest."""

    rates: list[float]
    losses: list[float]
    low: float
    high: float
