"""The run folder: claimed under a lock, and finished when `metrics.json` appears."""

import itertools
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from keenlens.errors import DataError, OutputError
from keenlens.media.files import RUN_MARKER
from keenlens.storage import StrPath, check_format, unwritable, write_json

RUN_FORMAT = 1
METRICS_NAME = "metrics.json"
_LOCK_NAME = ".lock"


@contextmanager
def claim_run_folder(out: StrPath | None, name: str, *, overwrite: bool = False) -> Iterator[Path]:
    """Lock `out`, or a new `runs/NAME`. A job that fails before it writes leaves nothing behind."""
    folder = Path("runs" if out is None else out)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if out is None:
            folder = _new_folder(folder, name)
        if not (folder / RUN_MARKER).exists() and any(_content(folder)):
            raise OutputError(f"{folder}: holds other files and is not a run. Choose a new or empty folder.")
        lock = FileLock(folder / _LOCK_NAME, blocking=False).acquire()
    except Timeout as error:
        raise OutputError(f"{folder}: another job is writing here. Wait for it, or choose another folder.") from error
    except OSError as error:
        raise unwritable(folder, error) from error
    try:
        with lock:
            if (folder / METRICS_NAME).exists() and not overwrite:
                raise OutputError(f"{folder}: holds a finished run. Choose another folder, or pass --overwrite.")
            write_json(folder / RUN_MARKER, {"format": RUN_FORMAT})
            yield folder
    finally:
        if all(path.name == RUN_MARKER for path in _content(folder)):
            with suppress(OSError):
                for leftover in (RUN_MARKER, _LOCK_NAME):
                    (folder / leftover).unlink(missing_ok=True)
                folder.rmdir()


def begin_writing(folder: Path) -> None:
    """Mark the run unfinished, so that an old `metrics.json` never stands beside a new model."""
    (folder / METRICS_NAME).unlink(missing_ok=True)


def finish_run(folder: Path, metrics: dict[str, Any]) -> None:
    write_json(folder / METRICS_NAME, {"format": RUN_FORMAT, **metrics})


def read_metrics(folder: Path) -> dict[str, Any]:
    path = folder / METRICS_NAME
    try:
        metrics = dict(json.loads(path.read_bytes()))
    except (OSError, TypeError, ValueError) as error:
        raise DataError(
            f"{folder}: is not a finished run, as it has no readable {METRICS_NAME}. Train it again."
        ) from error
    check_format(path, metrics.get("format"), RUN_FORMAT, DataError)
    return metrics


def _content(folder: Path) -> list[Path]:
    return [path for path in folder.glob("*") if not path.name.startswith(".")]


def _new_folder(parent: Path, name: str) -> Path:
    for number in itertools.count(1):
        folder = parent / (name if number == 1 else f"{name}-{number}")
        with suppress(FileExistsError):
            folder.mkdir()
            break
    return folder
