"""Reading URL lists: one list a class, or a table of URLs and labels."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from keenlens.datasets.delimited import Row, parse_rows, read_text
from keenlens.datasets.table import TABLE_SUFFIXES
from keenlens.downloads.columns import Columns, find_columns, find_header, has_url, is_url
from keenlens.errors import DataError, UsageError
from keenlens.media.files import require_path, walk_files
from keenlens.progress import log

_DATA_URL = re.compile(r'data:(?:[\w.+-]+/[\w.+-]+)?(?:;[\w.+=-]+)*,[^\s,;|"]*', re.IGNORECASE)
# No decoded text holds a lone surrogate, so nothing in a list can be mistaken for a stand-in.
_STAND_IN = re.compile("data:\ud800([0-9]+)\ud800")
_WORDS_AFTER_FILE_NAME = re.compile(r"^[^?]*\.[A-Za-z]{3,4}[,;|][\w ,-]*$")
_URLS_AFFIX = re.compile(r"^urls?[-_ ]+|[-_ ]+urls?$", re.IGNORECASE)


@dataclass(frozen=True)
class Listed:
    """One row of a list. `row` counts the file's lines from 1, and `label` may be empty."""

    url: str
    label: str
    source: Path
    row: int


def read_lists(paths: Sequence[Path]) -> list[Listed]:
    if not paths:
        raise UsageError("No list was given. Give a file of URLs, or a folder of such files.")
    files: dict[Path, Path] = {}
    for path in paths:
        require_path(path)
        inside = (file for file in walk_files(path) if file.suffix.lower() in TABLE_SUFFIXES)
        for file in inside if path.is_dir() else [path]:
            files.setdefault(file.resolve(), file)
    lists = {file: parse_list(read_text(file), file) for file in files.values()}
    if not any(lists.values()):
        raise DataError(
            f"{', '.join(map(str, paths))}: no URL was found. "
            "List one a line, starting with http:// or https://, in a .txt, .csv or .tsv file."
        )
    for file, listed in lists.items():
        if not listed:
            log.warning(f"{file}: holds no URL, so it was left out.")
    return [row for listed in lists.values() for row in listed]


def parse_list(text: str, path: Path) -> list[Listed]:
    """Every row but titles, headers and comments, or nothing if the text holds no URL at all."""
    data_urls: list[str] = []

    def set_aside(match: re.Match[str]) -> str:
        data_urls.append(match[0])
        return f"data:\ud800{len(data_urls) - 1}\ud800"

    def put_back(cell: str) -> str:
        return _STAND_IN.sub(lambda match: data_urls[int(match[1])], cell)

    # A data URL holds a comma and a semicolon, and may be far longer than the csv module lets a cell be.
    listed = _read_rows(_DATA_URL.sub(set_aside, text), path)
    return [Listed(put_back(row.url), put_back(row.label), path, row.row) for row in listed]


def _read_rows(text: str, path: Path) -> Iterator[Listed]:
    rows = parse_rows(text, path)
    if not any(map(has_url, rows)):
        return
    header = find_header(rows)
    lines = dict(enumerate(map(str.strip, text.split("\n")), 1))

    def below_header(rows: Sequence[Row]) -> list[Row]:
        return [
            row
            for row in rows
            if (has_url(row) or not row.cell(0).startswith("#"))
            and not (header and (row.number < header.number or row.cells == header.cells))
        ]

    body = below_header(rows)
    columns = find_columns(path, header, body)
    if columns is None:
        # Lines are taken as they stand, since a stray quotation mark joins several into one CSV row.
        kept = {number: line for number, line in lines.items() if line.strip(',;|"\t ')}
        body = below_header([Row(number, (_unquote(line),)) for number, line in kept.items()])
        spaced = [Row(row.number, tuple(row.cells[0].split(maxsplit=1))) for row in body]
        if columns := find_columns(path, None, spaced):
            body = spaced
    name = _URLS_AFFIX.sub("", path.stem) or path.stem
    for row in body:
        if columns is None:
            yield Listed(row.cells[0], name, path, row.number)
        else:
            whole = _rejoin_url(path, row, columns, lines[row.number])
            label = name if columns.label is None else whole.cell(columns.label)
            yield Listed(whole.cell(columns.url), label, path, row.number)


def _unquote(line: str) -> str:
    return line[1:-1].replace('""', '"').strip() if line[0] == line[-1] == '"' else line


def _rejoin_url(path: Path, row: Row, columns: Columns, line: str) -> Row:
    """Cells beyond the table's width come from separators inside a URL that nobody quoted."""
    start, end = columns.url, columns.url + 1 + len(row.cells) - columns.width
    if end <= start + 1 or not is_url(row.cells[start]):
        return row
    url = re.search("[,;|]".join(map(re.escape, row.cells[start:end])), line)
    if url and not _WORDS_AFTER_FILE_NAME.search(url[0]):
        return Row(row.number, (*row.cells[:start], url[0], *row.cells[end:]))
    if not any(row.cells[columns.width :]):
        return row
    raise DataError(
        f"{path}, row {row.number}: has more cells than the other rows. "
        "Put quotation marks around a cell that contains the separator."
    )
