"""The text of a label file: rows of CSV or TSV as people save them, and XML."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from xml.etree.ElementTree import Element

from defusedxml import ElementTree

from keenlens.errors import DataError
from keenlens.storage import unmark_formula

MAX_TABLE_BYTES = 256 * 2**20
# Readers search below each element, which takes quadratic time in a deep tree.
_DEEPEST = 100


@dataclass(frozen=True)
class Row:
    """`number` counts the file's lines from 1."""

    number: int
    cells: tuple[str, ...]

    def cell(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""

    def find(self, choices: Sequence[str]) -> int | None:
        """In a header: the column of the first of the `choices` that it has, as `column_name` spells them."""
        return next((self._names.index(choice) for choice in choices if choice in self._names), None)

    @cached_property
    def _names(self) -> list[str]:
        return [column_name(cell) for cell in self.cells]


def read_text(path: Path) -> str:
    try:
        if not path.is_file() or path.stat().st_size > MAX_TABLE_BYTES:
            raise DataError(f"{path}: a table must be a regular file under {MAX_TABLE_BYTES >> 20} MB. Split it.")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise DataError(f'{path}: is not UTF-8 text. Save it as "CSV UTF-8".') from error
    except OSError as error:
        raise DataError(f"{path}: cannot be read ({error.strerror}). Check its permissions.") from error


def load_xml(path: Path) -> Element:
    """A file that declares entities is refused, since they can expand without end."""
    root = ElementTree.parse(path).getroot()
    assert root is not None
    level = [root]
    for _ in range(_DEEPEST):
        if not (level := [child for element in level for child in element]):
            return root
    raise ValueError(f"it is nested over {_DEEPEST} levels deep")


def parse_rows(text: str, path: Path) -> list[Row]:
    """The rows that hold anything, with cells stripped of surrounding space."""
    separator = max("\t,;|", key=lambda candidate: _regularity(text, candidate))
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    rows = []
    try:
        for cells in reader:
            if any("\n" in cell.strip() and cell.count(separator) > 1 for cell in cells):
                raise csv.Error("a quotation mark before this row is never closed")
            rows.append(Row(reader.line_num, tuple(unmark_formula(cell.strip()) for cell in cells)))
    except csv.Error as error:
        raise DataError(f"{path}, row {reader.line_num}: {error}. Save it again as CSV.") from error
    return [row for row in rows if any(row.cells)]


def column_name(cell: str) -> str:
    """A header cell without letter case, spaces or punctuation."""
    return re.sub(r"[\W_]", "", cell.casefold())


def _regularity(text: str, separator: str) -> int:
    """How many of the first rows this separator cuts into the same number of cells, more than one."""
    rows = islice(csv.reader(text[:65536].splitlines(), delimiter=separator), 200)
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)
