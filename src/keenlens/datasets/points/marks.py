"""Labels as one file gives them, before their pictures are found and their names agreed."""

import json
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from keenlens.datasets.delimited import read_text
from keenlens.datasets.samples import Split

Place = tuple[float, float]
Box = tuple[float, float, float, float]

MOST_POINTS = 1000
# Coordinates beyond this are damage, and would overflow the arithmetic.
_FURTHEST = 1e7


@dataclass(frozen=True)
class Marks:
    """One subject's labelled points, by name."""

    points: dict[str, Place]
    box: Box | None = None


@dataclass(frozen=True)
class Entry:
    """What a file says about one picture. `names` are the paths that it may have, with or without a suffix.

    `subjects` is None if it is not labelled, and `fault` says why its labels cannot be used.
    """

    names: Sequence[str]
    subjects: Sequence[Marks] | None
    size: Place | None = None
    split: Split | None = None
    group: str | None = None
    fault: str = ""


@dataclass(frozen=True)
class Sheet:
    """One label file. `names` is the order of the points, if it declares one."""

    entries: Sequence[Entry]
    names: Sequence[str] = ()
    mirror: tuple[int, ...] | None = None


@dataclass
class Loose:
    """Points and boxes that a drawing tool keeps side by side, with the subject's id where the user gave one."""

    points: list[tuple[str, Place, object]] = field(default_factory=list)
    boxes: list[tuple[Box, object]] = field(default_factory=list)

    def entry(self, names: Sequence[str], size: Place | None, whole: Sequence[Marks] = ()) -> Entry:
        """Sort the points into subjects, beside the `whole` ones: by id, else by the smallest box around them."""
        owned: dict[object, list[tuple[str, Place]]] = defaultdict(list)
        free = [(name, place) for name, place, owner in self.points if owner is None]
        kinds = {name for name, _ in free}
        for name, place, owner in self.points:
            if owner is None and len(kinds) < len(free):
                owner = self._around([place]) or (place if len(kinds) == 1 else None)
            owned[owner].append((name, place))
        boxes = {owner: box for box, owner in self.boxes if owner is not None}
        subjects = list(whole)
        for owner, points in owned.items():
            if len(named := dict(points)) < len(points):
                fault = "has points of one name and nothing to tell their subjects apart. Draw a box around each"
                return Entry(names, None, fault=fault)
            subjects.append(Marks(named, boxes.get(owner) or self._around(named.values())))
        return Entry(names, subjects or None, size)

    def _around(self, places: Iterable[Place]) -> Box | None:
        left, top, right, bottom = bounds(places)
        holding = (b for b, _ in self.boxes if b[0] <= left and b[1] <= top and b[2] >= right and b[3] >= bottom)
        return min(holding, key=lambda box: (box[2] - box[0]) * (box[3] - box[1]), default=None)


def number(value: Any) -> float:
    """A coordinate, written with a decimal point or comma."""
    result = float(value.replace(",", ".") if isinstance(value, str) else value)
    if not abs(result) < _FURTHEST:
        raise ValueError(f"{value} is no coordinate")
    return result


def place(x: Any, y: Any, origin: float = 0) -> Place:
    """`origin` is where the format puts the centre of the first pixel."""
    return number(x) - origin, number(y) - origin


def is_blank(value: Any) -> bool:
    """Whether this is one of the ways to leave a number out."""
    if isinstance(value, str):
        return value.strip().lower() in ("", "nan", "na", "n/a", "none", "null")
    return value is None or math.isnan(value)


def bounds(places: Iterable[Place]) -> Box:
    xs, ys = zip(*places, strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def box_at(left: Any, top: Any, width: Any, height: Any) -> Box:
    """From the top-left corner and the size, where 0 is the picture's edge."""
    x, y = place(left, top, 0.5)
    return x, y, x + number(width), y + number(height)


def stated_size(width: Any, height: Any) -> Place | None:
    size = (number(width or 0), number(height or 0))
    return size if min(size) > 1 else None


def numbered(count: int) -> list[str]:
    return [str(index) for index in range(count)]


def load_json(path: Path) -> Any:
    return json.loads(read_text(path))
