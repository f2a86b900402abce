"""A model's answers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from keenlens.results.scoring import Inputs

if TYPE_CHECKING:
    import numpy as np


@dataclass(frozen=True)
class Prediction:
    """`label` is the best guess even when `unsure`. `labels` is every label that applies."""

    path: str
    label: str
    confidence: float
    probabilities: dict[str, float]
    unsure: bool
    labels: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"labels": list(self.labels)}


@dataclass(frozen=True, eq=False)
class Placement:
    """One subject: its `box` as (left, top, right, bottom), and `points` [K, 3] as x, y and confidence.

    `unsure` marks a best guess where no subject was seen. In a video, `subject` stays the same from frame to frame.
    """

    path: str
    box: tuple[float, ...]
    points: "np.ndarray"
    unsure: bool = False
    frame: int | None = None
    time: float | None = None
    subject: int | None = None

    def to_dict(self) -> dict[str, Any]:
        given = {name: value for name, value in vars(self).items() if value is not None}
        return given | {"box": list(self.box), "points": self.points.astype(float).round(3).tolist()}


Entry = TypeVar("Entry", Prediction, Placement)


@dataclass(frozen=True)
class Predictions(Generic[Entry]):
    """The answers for the readable inputs, in order. It can be indexed and iterated."""

    predictions: Sequence[Entry]
    inputs: Inputs

    def __len__(self) -> int:
        return len(self.predictions)

    def __getitem__(self, index: int) -> Entry:
        return self.predictions[index]

    def __iter__(self) -> Iterator[Entry]:
        return iter(self.predictions)

    def to_dict(self) -> dict[str, Any]:
        return {"predictions": [entry.to_dict() for entry in self.predictions], "inputs": self.inputs.to_dict()}


@dataclass(frozen=True)
class Placements(Predictions[Placement]):
    """`names` are the points'. `pictures` lists all that were read, and `videos` the time of each frame in seconds.

    `tables` are the files that were written.
    """

    names: tuple[str, ...]
    pictures: Sequence[str] = field(repr=False)
    videos: dict[str, list[float]] = field(repr=False)
    tables: Sequence[Path] = ()

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"names": list(self.names)}
