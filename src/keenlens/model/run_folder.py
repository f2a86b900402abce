"""The run folder: claimed under a lock, and finished when `metrics.json` appears."""

import json
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from itertools import chain, count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from keenlens.datasets.delimited import Row, parse_rows, read_text
from keenlens.errors import DataError, OutputError
from keenlens.media.files import RUN_MARKER
from keenlens.model.file import MODEL_NAME
from keenlens.results import Inputs, Run, Score, Skipped
from keenlens.storage import StrPath, check_format, lock_folder, unwritable, write_json

RUN_FORMAT = 1
METRICS_NAME = "metrics.json"
PREDICTIONS_NAME = "predictions.csv"
WEIGHTS_NAME = "weights.safetensors"
EXAMPLES_NAME = "examples.safetensors"
CHECKPOINT_NAME = "checkpoint.safetensors"
FINDER_NAME = "finder.onnx"
FACE_NAME = "face.onnx"
SAMPLES_NAME = "samples.jpg"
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
    except OSError as error:
        raise unwritable(folder, error) from error
    with ExitStack() as leaving, holding_run(folder):
        # Only the job that held the lock may tidy up, and only once it has let go.
        leaving.callback(_remove_if_unused, folder)
        if (folder / METRICS_NAME).exists() and not overwrite:
            raise OutputError(f"{folder}: holds a finished run. Choose another folder, or pass --overwrite.")
        write_json(folder / RUN_MARKER, {"format": RUN_FORMAT})
        yield folder


def holding_run(folder: Path) -> AbstractContextManager[None]:
    """Keep other jobs from writing to a run that is being changed."""
    return lock_folder(folder, _LOCK_NAME, "writing here")


def folder_of(run: Path) -> Path:
    """A run may be named by its folder or by its model file."""
    return run.parent if run.name == MODEL_NAME else run


def begin_writing(folder: Path) -> None:
    """Mark the run unfinished, so that an old `metrics.json` never stands beside a new model."""
    for name in (METRICS_NAME, WEIGHTS_NAME, EXAMPLES_NAME, FINDER_NAME, FACE_NAME, SAMPLES_NAME):
        (folder / name).unlink(missing_ok=True)


def finish_run(folder: Path, metrics: dict[str, Any]) -> None:
    write_json(folder / METRICS_NAME, {"format": RUN_FORMAT, **metrics})
    (folder / CHECKPOINT_NAME).unlink(missing_ok=True)


def read_metrics(folder: Path) -> dict[str, Any]:
    path = folder / METRICS_NAME
    try:
        metrics = dict(json.loads(path.read_bytes()))
    except (OSError, RecursionError, TypeError, ValueError) as error:
        raise DataError(
            f"{folder}: is not a finished run, as it has no readable {METRICS_NAME}. Train it again."
        ) from error
    check_format(path, metrics.get("format"), RUN_FORMAT, DataError)
    return metrics


def read_run(folder: Path) -> Run:
    stored = read_metrics(folder)
    inputs = Inputs(stored["inputs"]["used"], tuple(Skipped(**entry) for entry in stored.pop("inputs")["skipped"]))
    scores = {name: Score(**score) for name, score in stored.pop("scores").items()}
    task, verdict, notes = stored.pop("task"), stored.pop("verdict"), tuple(stored.pop("notes"))
    return Run(folder=folder, task=task, verdict=verdict, scores=scores, inputs=inputs, notes=notes, details=stored)


def read_predictions(folder: Path, *columns: str) -> list[dict[str, str]]:
    """A run's held-out answers, by column name. It must have these `columns`."""
    table = folder / PREDICTIONS_NAME
    header, *rows = parse_rows(read_text(table), table) or [Row(0, ())]
    if not {*columns} <= set(header.cells):
        raise DataError(f"{table}: has lost some of its columns. Train the run again.")
    return [{name: row.cell(column) for column, name in enumerate(header.cells)} for row in rows]


def _remove_if_unused(folder: Path) -> None:
    if all(path.name == RUN_MARKER for path in _content(folder)):
        with suppress(OSError):
            for leftover in (RUN_MARKER, _LOCK_NAME):
                (folder / leftover).unlink(missing_ok=True)
            folder.rmdir()


def _content(folder: Path) -> list[Path]:
    return [path for path in folder.glob("*") if not path.name.startswith(".")]


def _new_folder(parent: Path, name: str) -> Path:
    """The first name that is free, or that holds a killed run or sweep to resume."""
    for number in count(1):
        folder = parent / (name if number == 1 else f"{name}-{number}")
        if (
            any(chain(folder.glob(CHECKPOINT_NAME), folder.glob(f"*/{RUN_MARKER}")))
            and not (folder / METRICS_NAME).exists()
        ):
            with suppress(Timeout), FileLock(folder / _LOCK_NAME, blocking=False):
                break
        with suppress(FileExistsError):
            folder.mkdir()
            break
    return folder
