"""A plain table: one row a subject with two columns a point, or one row a point."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from keenlens.datasets.delimited import Row, parse_rows, read_text
from keenlens.datasets.points.marks import Box, Entry, Loose, Marks, Sheet, box_at, is_blank, place
from keenlens.datasets.table import GROUP_NAMES, LABEL_NAMES, PATH_NAMES, SPLIT_COLUMN_NAMES, read_split

_POINT_NAMES = ("point", "keypoint", "landmark", "bodypart", "part", "node", *LABEL_NAMES, "name")
_SUBJECT_NAMES = ("instance", "individual", "object", "objectid", "instanceid")
_CORNERS = (("left", "top", "right", "bottom"), ("xmin", "ymin", "xmax", "ymax"))
_CORNER_AND_SIZE = (("left", "top", "width", "height"), ("boxx", "boxy", "boxwidth", "boxheight"))
# nose_x, noseX, x_nose, x12 and plain x.
_AXIS = re.compile(r"(?:(.+?)[\s_.:-]+([xXyY])|(.*[a-z\d])([XY])|(.*\d)([xy]))|([xXyY])(?:[\s_.:-]+(.+)|(\d*))")


@dataclass(frozen=True)
class Header:
    """`points` gives each name its columns of x and y."""

    row: Row
    points: dict[str, tuple[int, int]]

    def box(self, row: Row) -> Box | None:
        for names in (*_CORNERS, *_CORNER_AND_SIZE):
            cells = [row.cell(self.row.find([name])) for name in names]
            if not any(map(is_blank, cells)):
                return (*place(cells[0], cells[1]), *place(cells[2], cells[3])) if names in _CORNERS else box_at(*cells)
        return None


def find_header(rows: Sequence[Row]) -> Header | None:
    """The first row that names a pair of coordinates. Anything above it is a title."""
    for row in rows[:100]:
        axes: dict[str, dict[str, int]] = defaultdict(dict)
        for column, cell in enumerate(row.cells):
            if len(cell) < 200 and (match := _AXIS.fullmatch(cell)):
                first, second = (group for group in match.groups() if group is not None)
                name, axis = (second, first) if match[7] else (first, second)
                axes[name][axis.lower()] = column
        pairs = {name: (found["x"], found["y"]) for name, found in axes.items() if len(found) == 2}
        if points := {name: pair for name, pair in pairs.items() if name.lower() not in ("min", "max", "box")}:
            return Header(row, points)
    return None


def read_points_table(path: Path) -> Sheet:
    rows = parse_rows(read_text(path), path)
    if (header := find_header(rows)) is None:
        raise ValueError('no header names a point\'s columns, such as "nose_x" and "nose_y"')
    cells = [cell.lower() for cell in header.row.cells]
    if repeated := [
        cells[column] for pair in header.points.values() for column in pair if cells.count(cells[column]) > 1
    ]:
        raise ValueError(f'row {header.row.number} has several columns "{repeated[0]}"')
    pictures: dict[str, list[Row]] = defaultdict(list)
    picture = header.row.find(PATH_NAMES) or 0
    for row in rows:
        if row.number > header.row.number and row.cells != header.row.cells:
            pictures[row.cell(picture)].append(row)
    named = header.row.find(_POINT_NAMES) if list(header.points) == [""] else None
    named = None if named == picture else named
    entries = [
        replace(
            _read_picture(name, own, header, named),
            split=read_split(path, own[0], header.row, header.row.find(SPLIT_COLUMN_NAMES)),
            group=own[0].cell(header.row.find(GROUP_NAMES)) or None,
        )
        for name, own in pictures.items()
    ]
    return Sheet(entries, [name or "point" for name in header.points] if named is None else ())


def _read_picture(picture: str, rows: list[Row], header: Header, named: int | None) -> Entry:
    """`named` is the column that says which point a row holds, in a table with one row a point."""
    subjects, loose = [], Loose()
    for row in rows:
        try:
            cells = {name: (row.cell(x), row.cell(y)) for name, (x, y) in header.points.items()}
            points = {name or "point": place(*pair) for name, pair in cells.items() if not any(map(is_blank, pair))}
            box = header.box(row)
        except ValueError as error:
            raise ValueError(f"row {row.number}: {error}") from error
        if named is not None:
            owner = row.cell(header.row.find(_SUBJECT_NAMES)) or box
            loose.points += [(row.cell(named), spot, owner) for spot in points.values()]
            loose.boxes += [(box, owner)] if box else []
        elif points or box:
            subjects.append(Marks(points, box))
    return loose.entry([picture], None, subjects)
