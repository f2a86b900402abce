"""Recognising files of transcriptions by their name and content."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import ParseError

from keenlens.datasets.delimited import MAX_TABLE_BYTES, read_text
from keenlens.datasets.table import TABLE_SUFFIXES
from keenlens.datasets.text.layouts import read_alto, read_page_xml
from keenlens.datasets.text.records import Entry
from keenlens.datasets.text.table import Table, parse_table, read_text_table
from keenlens.errors import DataError

SIDECAR_SUFFIX = ".gt.txt"
_HEAD_BYTES = 2**16


@dataclass(frozen=True)
class Format:
    """A `sidecar` format has one file a picture, whose name says nothing about its split."""

    name: str
    fits: Callable[[Path], object]
    reader: Callable[[Path], Iterable[Entry]]
    sidecar: bool = True

    def read(self, path: Path) -> list[Entry]:
        try:
            if path.stat().st_size > MAX_TABLE_BYTES:
                raise ValueError(f"it is over {MAX_TABLE_BYTES >> 20} MB")
            return list(self.reader(path))
        except (LookupError, OSError, ParseError, RecursionError, TypeError, ValueError) as error:
            raise DataError(f"{path}: cannot be read as {self.name} ({error}). Mend it, or export it again.") from error


def glance_at_table(path: Path) -> Table | None:
    """From its first rows."""
    if path.suffix.lower() not in TABLE_SUFFIXES or _is_sidecar(path):
        return None
    with suppress(DataError):
        return parse_table(b"\n".join(_head(path).splitlines()).decode("utf-8-sig", "replace"), path)
    return None


def _head(path: Path) -> bytes:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(_HEAD_BYTES)
    return b""


def _is_sidecar(path: Path) -> bool:
    return path.name.lower().endswith(SIDECAR_SUFFIX)


def _read_sidecar(path: Path) -> Iterator[Entry]:
    """OCRopus and kraken keep a grey and a black-and-white picture of each line. The grey one says more."""
    stem = path.name[: -len(SIDECAR_SUFFIX)]
    names = [f"{stem}{kind}.png" for kind in (".nrm", "", ".bin")]
    try:
        yield Entry(names, read_text(path))
    except DataError:
        yield Entry(names, "", fault=f"{path.name} cannot be read as UTF-8 text. Save it as UTF-8")


def _has_root(name: bytes) -> Callable[[Path], object]:
    return lambda path: path.suffix.lower() == ".xml" and re.search(rb"<(\w+:)?%b[\s>]" % name, _head(path))


def _is_labelled_table(path: Path) -> bool:
    table = glance_at_table(path)
    return table is not None and (table.text is not None or path.suffix.lower() != ".txt") and not table.predicted


SIDECAR = Format("text beside each picture", _is_sidecar, _read_sidecar)
TABLE = Format("a table", _is_labelled_table, read_text_table, sidecar=False)
# A label format is registered here. A picture that several of them name is read from the first.
FORMATS = (
    SIDECAR,
    Format("PAGE XML", _has_root(b"PcGts"), read_page_xml),
    Format("ALTO XML", _has_root(b"alto"), read_alto),
    TABLE,
)


def format_of(path: Path) -> Format | None:
    return next((kind for kind in FORMATS if kind.fits(path)), None)
