"""iBUG's `.pts`: one subject a file, beside its picture, counted from 1."""

import re
from pathlib import Path

from keenlens.datasets.delimited import read_text
from keenlens.datasets.points.marks import Entry, Marks, Sheet, is_blank, numbered, place


def read_pts(path: Path) -> Sheet:
    text = read_text(path)
    rows = [line.split() for line in re.sub(r"[{}]", "\n", text).splitlines() if line.strip() and ":" not in line]
    if (promised := re.search(r"n_points\s*:\s*(\d+)", text, re.IGNORECASE)) and int(promised[1]) != len(rows):
        raise ValueError(f"it promises {promised[1]} points and has {len(rows)}")
    names = numbered(len(rows))
    # Writers mark a missing point with -1 -1.
    places = {name: place(x, y, 1) for name, (x, y) in zip(names, rows, strict=True) if not is_blank(x)}
    points = {name: spot for name, spot in places.items() if spot != (-2, -2)}
    # A photo's further faces are in NAME_1.pts, NAME_2.pts and so on.
    return Sheet([Entry([path.stem, re.sub(r"_\d\d?$", "", path.stem)], [Marks(points)] if points else None)], names)
