"""Decisions made in review, kept as a journal beside the data and applied whenever it is read."""

import json
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, get_args

from keenlens.datasets.samples import SPLIT_NAMES, Action, Correction, Dataset, Sample, label_key
from keenlens.errors import DataError
from keenlens.media.files import digest, list_folder
from keenlens.storage import check_format, data_folder, encode, unwritable
from keenlens.wording import count

CORRECTIONS_FORMAT = 1
_STEM = "keenlens-corrections"
_OUTCOMES = {"drop": "dropped", "label": "labelled", "confirm": "confirmed from proposals", "keep": "kept"}


@dataclass(frozen=True)
class _Entry:
    """`size` and `was` describe the file when it was decided on, so that a replaced picture is not judged by them."""

    time: str
    path: str
    action: Action | None
    labels: tuple[str, ...] | None
    was: tuple[str, ...] | None
    size: int


def journal_path(source: Path) -> Path:
    """Where new decisions go: beside the data, or in the user's data folder if that cannot be written."""
    beside, apart = _homes(source)
    return beside if os.access(beside if beside.exists() else beside.parent, os.W_OK) else apart


def decide(sample: Sample, action: Action | None, labels: tuple[str, ...] | None = None) -> Sample:
    """The sample after a decision. None withdraws every earlier one; keeping and dropping leave its labels alone."""
    before = sample.original_labels
    if action is None:
        return replace(sample, labels=before, correction=None)
    return replace(sample, labels=sample.labels if labels is None else labels, correction=Correction(action, before))


def record(source: Path, samples: Sequence[Sample]) -> None:
    """Append the present state of each sample, and wait for the disk."""
    path, time = journal_path(source), datetime.now(UTC).isoformat(timespec="microseconds")
    try:
        lines: list[dict[str, Any]] = [
            {
                "path": Path(os.path.relpath(sample.path, _folder(source))).as_posix(),
                "action": sample.correction and sample.correction.action,
                "labels": sample.labels,
                "was": sample.original_labels,
                "size": sample.path.stat().st_size,
                "time": time,
            }
            for sample in samples
        ]
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a+b") as file:
            file.seek(0)
            whole = _whole_lines(content := file.read())
            if whole != content:
                file.truncate(min(len(whole), len(content)))
                file.write(whole[len(content) :])
            if not whole.strip():
                lines.insert(0, {"format": CORRECTIONS_FORMAT})
            file.write(encode("".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines)))
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise unwritable(path, error) from error


def apply_corrections(dataset: Dataset) -> Dataset:
    journals = [(path, _folder(source)) for source in _relatives(dataset.source) for path in _homes(source)]
    journals = [(path, folder) for path, folder in journals if path.is_file()]
    if not journals:
        return dataset
    entries = sorted((entry for journal in journals for entry in _read(*journal)), key=lambda entry: entry.time)
    latest = {entry.path: entry for entry in entries}
    samples, outdated = [], 0
    for sample in dataset.samples:
        if (entry := latest.get(os.path.abspath(sample.path))) and entry.action:  # noqa: PTH100
            same_file = sample.path.exists() and entry.size == sample.path.stat().st_size
            if same_file and _keys(entry.was) == _keys(sample.labels):
                sample = decide(sample, entry.action, entry.labels)
            elif same_file and entry.action == "drop":
                sample = decide(sample, "drop")
            else:
                outdated += 1
        samples.append(sample)
    actions = Counter(str(sample.correction.action) for sample in samples if sample.correction)
    notes = []
    if actions:
        summary = ", ".join(
            f"{actions[action]:,} {outcome}" for action, outcome in _OUTCOMES.items() if actions[action]
        )
        notes.append(f"Corrections applied from {', '.join(str(path) for path, _ in journals)}: {summary}.")
    if outdated:
        notes.append(f"{count(outdated, 'correction')} not applied, as the picture or its label has changed since.")
    return replace(dataset, samples=tuple(samples), notes=(*dataset.notes, *notes))


def _keys(labels: tuple[str, ...] | None) -> set[str] | None:
    return None if labels is None else set(map(label_key, labels))


def _folder(source: Path) -> Path:
    return source if source.is_dir() else source.parent


def _homes(source: Path) -> tuple[Path, Path]:
    """Each table has its own journal, since two tables may label the same pictures differently."""
    name = f"{_STEM}.jsonl" if source.is_dir() else f"{_STEM}-{source.stem}.jsonl"
    return _folder(source) / name, data_folder() / "corrections" / f"{digest(os.fsencode(source.resolve()))[:16]}.jsonl"


def _relatives(source: Path) -> list[Path]:
    """A set and its split folders share their corrections, whichever of them was reviewed."""
    if not source.is_dir():
        return [source]
    above = [source / ".."] if source.resolve().name.lower() in SPLIT_NAMES else []
    return [source, *above, *(folder for folder in list_folder(source)[1] if folder.name.lower() in SPLIT_NAMES)]


def _whole_lines(content: bytes) -> bytes:
    """Without a last line that a crash cut short, and with a final line end."""
    complete, _, tail = content.rpartition(b"\n")
    return content + b"\n" if tail.rstrip().endswith(b"}") else complete + b"\n" if complete else b""


def _read(path: Path, folder: Path) -> Iterator[_Entry]:
    def labels(value: Any) -> tuple[str, ...] | None:
        if value is not None and not (isinstance(value, list) and all(isinstance(label, str) for label in value)):
            raise ValueError("labels must be a list of text")
        return None if value is None else tuple(value)

    try:
        content = _whole_lines(path.read_bytes())
    except OSError as error:
        raise DataError(f"{path}: cannot be read ({error.strerror}). Check its permissions.") from error
    lines = [(number, line) for number, line in enumerate(content.splitlines(), 1) if line.strip()]
    for number, line in lines:
        try:
            fields = dict(json.loads(line))
            if number == lines[0][0]:
                check_format(path, fields.get("format"), CORRECTIONS_FORMAT, DataError)
            if "format" in fields:
                continue
            if fields["action"] not in (None, *get_args(Action)):
                raise ValueError(f"the action {fields['action']} is unknown")
            place = os.path.abspath(folder / fields["path"])  # noqa: PTH100
            yield _Entry(
                str(fields["time"]),
                place,
                fields["action"],
                labels(fields["labels"]),
                labels(fields["was"]),
                fields["size"],
            )
        except (KeyError, RecursionError, TypeError, ValueError) as error:
            raise DataError(
                f"{path}, line {number}: is not a correction ({error}). Mend or delete that line."
            ) from error
