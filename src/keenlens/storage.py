"""Writing files so that they appear whole or not at all, and versions of stored formats."""

import csv
import io
import json
import os
import secrets
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from keenlens.errors import KeenlensError, OutputError

StrPath = str | os.PathLike[str]

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def cache_folder() -> Path:
    import platformdirs

    return Path(os.environ.get("KEENLENS_CACHE") or platformdirs.user_cache_path("keenlens", appauthor=False))


def data_folder() -> Path:
    import platformdirs

    return Path(os.environ.get("KEENLENS_DATA") or platformdirs.user_data_path("keenlens", appauthor=False))


def encode(text: str) -> bytes:
    """UTF-8, with file names that are not valid Unicode spelt as escapes."""
    return text.encode(errors="backslashreplace")


@contextmanager
def writing_whole(path: Path, *, durable: bool = True) -> Iterator[BinaryIO]:
    """Yield a file that replaces `path` in one step. `durable` also waits for the disk, against a power cut."""
    partial = path.with_name(f".keenlens-{secrets.token_hex(6)}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("xb") as file:
                yield file
                if durable:
                    file.flush()
                    os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise unwritable(path, error) from error


def write_whole(path: Path, content: bytes | str, *, durable: bool = True) -> None:
    with writing_whole(path, durable=durable) as file:
        file.write(encode(content) if isinstance(content, str) else content)


@contextmanager
def lock_folder(folder: Path, lock_name: str, activity: str) -> Iterator[None]:
    """Make `folder` and keep it for this job. `activity` tells a second job what the first is doing."""
    from filelock import FileLock, Timeout

    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / lock_name, blocking=False).acquire()
    except Timeout as error:
        raise OutputError(f"{folder}: another job is {activity}. Wait for it, or choose another folder.") from error
    except OSError as error:
        raise unwritable(folder, error) from error
    with lock:
        _sweep(folder)
        yield


def _sweep(folder: Path) -> None:
    """Remove the half-written files of a job that was killed."""
    with suppress(OSError):
        for partial in folder.glob(".keenlens-*.partial"):
            partial.unlink()


def unwritable(path: Path, error: OSError) -> OutputError:
    return OutputError(f"{path}: cannot be written ({error.strerror}). Free some space or choose another place.")


def write_json(path: Path, content: object) -> None:
    write_whole(path, json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def write_csv(path: Path, rows: Iterable[Sequence[object]]) -> None:
    write_whole(path, format_csv(rows))


def format_csv(rows: Iterable[Sequence[object]]) -> str:
    """A table in which text that a spreadsheet would run as a formula is marked with an apostrophe."""
    table = io.StringIO()
    csv.writer(table).writerows(
        [f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell for cell in row]
        for row in rows
    )
    return table.getvalue()


def unmark_formula(cell: str) -> str:
    """The text that `write_csv` was given for this cell."""
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA_STARTS) else cell


def check_format(path: Path, found: Any, known: int, error: type[KeenlensError]) -> None:
    if not isinstance(found, int):
        raise error(f"{path}: has no keenlens format version. Give a file that keenlens wrote.")
    if found > known:
        raise error(
            f"{path}: was written by a newer keenlens (format {found}; this one reads up to {known}). Upgrade keenlens."
        )
