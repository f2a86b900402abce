"""A model's answers."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from keenlens.results.scoring import Inputs
from keenlens.results.tabular import Row, Tabular

if TYPE_CHECKING:
    import numpy as np
    from PIL import Image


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

    def to_row(self) -> Row:
        answer = {"path": self.path, "label": self.label, "confidence": self.confidence, "unsure": self.unsure}
        return answer | {"labels": ";".join(self.labels)} | self._columns()

    def _columns(self) -> Row:
        return {f"p({label})": value for label, value in self.probabilities.items()}


@dataclass(frozen=True)
class Response(Prediction):
    """Each concept's activation: 0 for a usual picture of the pile, and 1 for one of the concept's strongest.

    `probabilities` and `confidence` are those, kept within 0 and 1, and not calibrated. `unsure` means no `labels`.
    """

    activations: dict[str, float]

    def _columns(self) -> Row:
        return {f"activation({label})": value for label, value in self.activations.items()}


@dataclass(frozen=True, eq=False)
class Placement:
    """One subject: its `box` as (left, top, right, bottom), and `points` [K, 3] as x, y and confidence.

    `unsure` marks a best guess where no subject was seen. In a video, `subject` stays the same from frame to frame.
    """

    path: str
    box: tuple[float, ...]
    points: np.ndarray
    unsure: bool = False
    frame: int | None = None
    time: float | None = None
    subject: int | None = None

    def to_dict(self) -> dict[str, Any]:
        given = {name: value for name, value in vars(self).items() if value is not None}
        return given | {"box": list(self.box), "points": self.points.astype(float).round(3).tolist()}

    def to_row(self) -> Row:
        given = {
            name: value for name, value in vars(self).items() if value is not None and name not in ("box", "points")
        }
        return given | dict(zip(("left", "top", "right", "bottom"), self.box, strict=True))


@dataclass(frozen=True)
class Reading:
    """One line of text. `page` counts from 1, and is None for a file of one line.

    A line that was found on a page has an `outline` of four corners, and the number of its `block` in reading order.
    """

    path: str
    text: str
    confidence: float
    page: int | None = None
    block: int | None = None
    outline: tuple[tuple[float, float], ...] | None = None

    def to_dict(self) -> dict[str, Any]:
        given = {name: value for name, value in vars(self).items() if value is not None}
        return given | ({"outline": list(map(list, self.outline))} if self.outline else {})

    def to_row(self) -> Row:
        return self.to_dict()


@dataclass(frozen=True)
class Page:
    """A picture or page that was read. `size` is its width and height, and `flags` say why to doubt its layout."""

    path: str
    page: int | None
    size: tuple[int, int]
    lines: tuple[Reading, ...] = field(repr=False)
    flags: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"size": list(self.size), "lines": len(self.lines), "flags": list(self.flags)}


@dataclass(frozen=True, eq=False)
class Drawing:
    """A synthetic face that is typical of the voice in `path`, from so many `seconds` of it.

    `png` is marked as such, in its pixels and its metadata. `landmarks` are [K, 2], and `drawn` is its file, if any.
    """

    path: str
    png: bytes = field(repr=False)
    landmarks: np.ndarray = field(repr=False)
    seconds: float
    drawn: Path | None = None

    @property
    def image(self) -> Image.Image:
        from PIL import Image

        return Image.open(io.BytesIO(self.png))

    def to_dict(self) -> dict[str, Any]:
        face = {"drawn": self.drawn and str(self.drawn), "landmarks": self.landmarks.astype(float).round(1).tolist()}
        return {"path": self.path, "synthetic": True, "seconds": self.seconds, **face}

    def to_row(self) -> Row:
        return {"path": self.path, "drawn": self.drawn and str(self.drawn), "seconds": self.seconds}


@dataclass(frozen=True)
class Predictions[Entry: (Prediction, Placement, Reading, Drawing)](Tabular):
    """The answers for the readable inputs, in order. It can be indexed and iterated."""

    predictions: Sequence[Entry]
    inputs: Inputs

    def __len__(self) -> int:
        return len(self.predictions)

    def __getitem__(self, index: int) -> Entry:
        return self.predictions[index]

    def __iter__(self) -> Iterator[Entry]:
        return iter(self.predictions)

    def rows(self) -> Iterator[Row]:
        return (entry.to_row() for entry in self.predictions)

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

    def rows(self) -> Iterator[Row]:
        columns = [f"{name}_{kind}" for name in self.names for kind in ("x", "y", "confidence")]
        return (one.to_row() | dict(zip(columns, one.points.ravel().tolist(), strict=True)) for one in self.predictions)

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"names": list(self.names)}


@dataclass(frozen=True)
class Readings(Predictions[Reading]):
    """`pages` has every picture and page that was read, and `files` are those that were written."""

    pages: Sequence[Page] = field(repr=False)
    files: Sequence[Path] = ()

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"pages": [page.to_dict() for page in self.pages if page.page]}
