"""Telling a table of URLs and labels from a plain list, and finding its columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from keenlens.datasets.delimited import Row, column_name
from keenlens.datasets.table import GROUP_NAMES, LABEL_NAMES, SPLIT_COLUMN_NAMES
from keenlens.errors import DataError

# In order of preference, as `column_name` spells them.
_URL_NAMES = (
    *(kind + word for kind in ("image", "img", "picture", "photo", "original") for word in ("url", "link")),
    *("url", "urls", "uri", "link", "links", "src", "image", "picture", "photo"),
)
_NOT_LABEL_NAMES = {
    *("", "id", "index", "key", "row", "title", "caption", "alt", "text", "description", "date"),
    *("width", "height", "size", "license", "licence", "author", "source", "filename"),
    *SPLIT_COLUMN_NAMES,
    *GROUP_NAMES,
}
# In a longer table, a column in which nothing repeats holds names or captions, not classes.
_FEW_ROWS = 20

_URL_START = re.compile(r"[a-z][a-z0-9+.-]*://|data:", re.IGNORECASE)
_REST_OF_URL = re.compile(r"[/=&?%*]|\.[A-Za-z]{3,4}$")
_NUMBERS_IN_QUERY = re.compile(r"=[\w.:;]*\d\w*(,[a-z]?[\d.]+)+$")


@dataclass(frozen=True)
class Columns:
    """`width` is the number of cells in a row whose URL holds no separator."""

    url: int
    label: int | None
    width: int


def is_url(cell: str) -> bool:
    return _URL_START.match(cell) is not None


def has_url(row: Row) -> bool:
    return any(map(is_url, row.cells))


def find_header(rows: Sequence[Row]) -> Row | None:
    """The row that names the columns. Anything above it is a title."""
    header = None
    for index, row in enumerate(rows[:100]):
        names = {*map(column_name, row.cells)}
        if has_url(row):
            # The first rows may be a title that says where the table came from.
            if header or index > 2:
                break
        elif names & {*_URL_NAMES} and names & {*LABEL_NAMES}:
            return row
        elif names & {*_URL_NAMES, *LABEL_NAMES} and not any(map(has_url, rows[:index])):
            header = row
    return header


def find_columns(path: Path, header: Row | None, body: Sequence[Row]) -> Columns | None:
    """None where each line is one whole URL."""
    rows = [row for row in body if has_url(row)]
    if header:
        width = len(header.cells)
    else:
        labelled = [row for row in rows if _has_more_than_a_url(row)]
        width = min(len(row.cells) for row in labelled) if 2 * len(labelled) > len(rows) else 1
    if width == 1 or not rows:
        return None
    names = [column_name(cell) for cell in header.cells] if header else []
    holding = [column for column in range(width) if any(is_url(row.cell(column)) for row in rows)]
    if not holding:
        raise DataError(f'{path}: the header has no column for the URLs. Name the columns "url" and "label".')
    named = [names.index(name) for name in _URL_NAMES if name in names]
    url = next((column for column in named if column in holding), holding[0])
    label = next((names.index(name) for name in LABEL_NAMES if name in names), None)
    if label is None:
        whole = [row for row in rows if len(row.cells) <= width] or rows
        others = [
            column
            for column in range(width)
            if not (names and names[column] in _NOT_LABEL_NAMES) and _may_hold_labels(column, whole)
        ]
        if len(others) > 1:
            raise DataError(
                f"{path}: cannot tell which column holds the labels. "
                'Add a header row that names the columns "url" and "label".'
            )
        label = others[0] if others else None
    if all(len(row.cells) > width and not row.cells[-1] for row in rows):
        width += 1  # Some programs end every row but the header with a separator.
    return Columns(url, label, width)


def _has_more_than_a_url(row: Row) -> bool:
    """Whether the row has a cell that is not just the rest of a URL, as in `?resize=620,413`."""
    if not is_url(row.cells[0]):
        return True
    if len(row.cells) == 1 or _REST_OF_URL.search(row.cells[-1]):
        return False
    return not _NUMBERS_IN_QUERY.search(",".join(row.cells))


def _may_hold_labels(column: int, rows: Sequence[Row]) -> bool:
    cells = [row.cell(column) for row in rows]
    counts_rows = column == 0 and len(cells) > 2 and all(map(str.isdigit, cells))
    if len(set(cells)) == len(cells) and (counts_rows or len(cells) > _FEW_ROWS):
        return False
    return any(cells) and not any(map(is_url, cells))
