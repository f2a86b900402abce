"""A table of paths and text, and PaddleOCR's lists, which have tabs, no header and no quoting."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from keenlens.datasets.delimited import Row, parse_rows, read_text
from keenlens.datasets.table import GROUP_NAMES, LABEL_NAMES, PATH_NAMES, SPLIT_COLUMN_NAMES, read_split, too_many_cells
from keenlens.datasets.text.records import Entry, Place, outline_of
from keenlens.errors import DataError
from keenlens.media.files import is_picture

TEXT_NAMES = ("text", "transcription", "transcript", "groundtruth", "gt", "gttext", "truth")
# Labels of another name are text if there are this many different words for each row, in at least so many rows.
_WORDS_A_ROW, _LEAST_ROWS = 0.7, 8
_QUOTED = re.compile(r'\s*"([^"]|"")*"\s*')
_ILLEGIBLE = "###"


@dataclass(frozen=True)
class Table:
    """`text` is None if no column can be told to hold it."""

    header: Row
    rows: list[Row]
    path: int
    text: int | None

    @property
    def names_text(self) -> bool:
        """A table with a column of classes as well is a classifier's."""
        return self.header.find(TEXT_NAMES) is not None and self.header.find(LABEL_NAMES) is None

    @property
    def looks_like_text(self) -> bool:
        """Classes repeat, and transcriptions do not."""
        cells = [row.cell(self.text) for row in self.rows]
        words = {word for cell in cells for word in re.split(r"[\s;|]+|,(?!\d)", cell)}
        return len(cells) >= _LEAST_ROWS and min(len(words), len(set(cells))) > _WORDS_A_ROW * len(cells)

    @property
    def predicted(self) -> bool:
        return self.header.find(["confidence"]) is not None


def parse_table(text: str, path: Path) -> Table | None:
    """None if it names no picture. The header is the last wide row above the first that does."""
    rows = _parse(text, path)
    named = next((index for index, row in enumerate(rows[:100]) if row.find(PATH_NAMES) is not None), None)
    pictured = (
        (index, column)
        for index, row in enumerate(rows[:100])
        for column, cell in enumerate(row.cells)
        if is_picture(cell.removesuffix('"]'))
    )
    first, column = next(pictured, (None, 0))
    if named is not None and (first is None or named < first):
        header, start = rows[named], named + 1
        stated = header.find(PATH_NAMES) or 0
        column = stated if first is None or is_picture(rows[first].cell(stated)) else column
    elif first is None:
        return None
    else:
        header, start = [Row(0, ()), *(row for row in rows[:first] if sum(map(bool, row.cells)) > 1)][-1], first
    body = [row for row in rows[start:] if row.cells != header.cells]
    taken = (column, header.find(SPLIT_COLUMN_NAMES), header.find(GROUP_NAMES))
    filled = {place for row in body for place, cell in enumerate(row.cells) if cell and place not in taken}
    others = [place for place in filled if header.cell(place) or not header.cells]
    found = header.find((*TEXT_NAMES, *LABEL_NAMES))
    return Table(header, body, column, others[0] if found is None and len(others) == 1 else found)


def read_text_table(path: Path) -> Iterator[Entry]:
    table = parse_table(read_text(path), path)
    if table is None or table.text is None:
        raise DataError(
            f"{path}: cannot tell which columns hold the pictures and the text. "
            'Add a header row that names them "path" and "text", and quote any cell that contains the separator.'
        )
    header = table.header
    width = max((place + 1 for place, cell in enumerate(header.cells) if cell), default=0)
    groups, splits = header.find(GROUP_NAMES), header.find(SPLIT_COLUMN_NAMES)
    for row in table.rows:
        if width and any(row.cells[max(width, table.path + 1) :]):
            raise too_many_cells(path, row)
        name, text, group = row.cell(table.path), row.cell(table.text), row.cell(groups) or None
        split = read_split(path, row, header, splits)
        if text.startswith("[{") and '"transcription"' in text:
            for number, box in enumerate(json.loads(text), 1):
                place = Place(str(number), outline_of(chain.from_iterable(box["points"])))
                yield Entry([name], "" if box["transcription"] == _ILLEGIBLE else box["transcription"], place, split)
        elif name.startswith('["'):
            yield from (Entry([one], text, None, split, name) for one in json.loads(name))
        else:
            yield Entry([name], text, None, split, group)


def _parse(text: str, path: Path) -> list[Row]:
    """Between tabs, quotation marks are text, unless a header or a doubled one shows a spreadsheet's quoting."""
    lines = [(number, line.split("\t")) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if 2 * sum(len(cells) > 1 for _, cells in lines) <= len(lines):
        return parse_rows(text, path)
    rows = [Row(number, tuple(map(str.strip, cells))) for number, cells in lines]
    first = next(row for row in rows if sum(map(bool, row.cells)) > 1 or row is rows[-1])
    listed = any(map(is_picture, first.cells)) and not any('""' in cell[1:-1] for row in rows for cell in row.cells)
    quoted = all(_QUOTED.fullmatch(cell) for row in rows for cell in row.cells if '"' in cell)
    return parse_rows(text, path) if quoted and not listed else rows
