"""IMM's `.asf`: one subject a file, in fractions of the picture's size."""

from pathlib import Path

from keenlens.datasets.delimited import read_text
from keenlens.datasets.points.marks import Entry, Marks, Sheet, numbered, place
from keenlens.datasets.points.records import FRACTIONS


def read_asf(path: Path) -> Sheet:
    total, *lines = (text for line in read_text(path).splitlines() if (text := line.strip()) and text[0] != "#")
    rows, host = [line.split() for line in lines[: int(total)]], lines[int(total) :]
    if len(rows) < int(total):
        raise ValueError(f"it promises {total} points and has {len(rows)}")
    points = {name: place(row[2], row[3], 0.5) for name, row in zip(numbered(len(rows)), rows, strict=True)}
    return Sheet([Entry([path.stem, *host[:1]], [Marks(points)], FRACTIONS)], list(points))
