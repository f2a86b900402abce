"""The record of a folder's downloads: a header line, then one JSON object for each listed URL."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from keenlens.downloads.outcomes import Outcome
from keenlens.errors import DataError
from keenlens.media.folder_names import safe_name
from keenlens.storage import check_format, encode, unwritable, write_whole

RECORD_FORMAT = 1
RECORD_NAME = "keenlens-fetch.jsonl"
LOCK_NAME = ".keenlens-fetch.lock"


@dataclass(frozen=True)
class Entry:
    """`file` is relative to the record's folder. For a duplicate it is the copy that was saved."""

    url: str
    label: str
    source: str
    row: int
    outcome: Outcome
    reason: str = ""
    file: str = ""
    sha256: str = ""


@dataclass(frozen=True)
class Record:
    """`folders` maps each label to its folder's name."""

    folders: dict[str, str]
    entries: list[Entry]


def read_record(path: Path) -> Record:
    if not path.exists():
        return Record({}, [])
    try:
        # Whatever follows the last line break was being written when a job was killed.
        first, *lines, _ = path.read_bytes().split(b"\n")
        header = dict(json.loads(first))
        check_format(path, header.get("format"), RECORD_FORMAT, DataError)
        folders = dict(header["folders"])
        if any(safe_name(folder) != folder for folder in folders.values()):
            raise ValueError("it names an unsafe folder")
        entries = [Entry(**json.loads(line)) for line in lines if line.strip()]
        latest = {(entry.source, entry.row, entry.url, entry.label): entry for entry in entries}
    except (KeyError, OSError, RecursionError, TypeError, ValueError) as error:
        raise DataError(
            f"{path}: cannot be read as a record of downloads ({error}). "
            "Delete it to start again; pictures that you removed will then come back."
        ) from error
    return Record(folders, list(latest.values()))


def write_record(path: Path, record: Record) -> None:
    header = {"format": RECORD_FORMAT, "folders": record.folders}
    write_whole(path, _lines([header, *map(vars, record.entries)]))


def append_entries(path: Path, entries: Iterable[Entry]) -> None:
    """Each replaces the earlier line about the same row."""
    try:
        with path.open("ab") as file:
            file.write(_lines(map(vars, entries)))
    except OSError as error:
        raise unwritable(path, error) from error


def _lines(objects: Iterable[object]) -> bytes:
    return encode("".join(json.dumps(content, ensure_ascii=False) + "\n" for content in objects))
