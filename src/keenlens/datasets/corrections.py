"""Decisions made in review, kept as a journal beside the data and applied whenever it is read."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from keenlens.datasets import journal
from keenlens.datasets.samples import Action, Correction, Dataset, Sample, label_key

_KIND = "corrections"
_OUTCOMES = {"drop": "dropped", "label": "labelled", "confirm": "confirmed from proposals", "keep": "kept"}


@dataclass(frozen=True)
class _Entry:
    """`size` and `was` describe the file when it was decided on, so that a replaced picture is not judged by them."""

    action: Action | None
    labels: tuple[str, ...] | None
    was: tuple[str, ...] | None
    size: int


def journal_path(source: Path) -> Path:
    """Where new decisions go: beside the data, or in the user's data folder if that cannot be written."""
    return journal.writable_home(source, _KIND)


def decide(sample: Sample, action: Action | None, labels: tuple[str, ...] | None = None) -> Sample:
    """The sample after a decision. None withdraws every earlier one; keeping and dropping leave its labels alone."""
    before = sample.original_labels
    if action is None:
        return replace(sample, labels=before, correction=None)
    return replace(sample, labels=sample.labels if labels is None else labels, correction=Correction(action, before))


def record(source: Path, samples: Sequence[Sample]) -> None:
    """Append the present state of each sample."""
    entries = [
        (
            one.path,
            {"action": one.correction and one.correction.action, "labels": one.labels, "was": one.original_labels},
        )
        for one in samples
    ]
    journal.append(journal_path(source), entries, journal.base_folder(source))


def apply_corrections(dataset: Dataset) -> Dataset:
    if not (journals := journal.find_journals(dataset.source, _KIND)):
        return dataset
    latest = journal.read_latest(journals, _parse)
    samples, outdated = [], 0
    for sample in dataset.samples:
        if (entry := latest.get(os.path.abspath(sample.path))) and entry.action:  # noqa: PTH100
            same_file = journal.same_file(sample.path, entry.size)
            if same_file and _keys(entry.was) == _keys(sample.labels):
                sample = decide(sample, entry.action, entry.labels)
            elif same_file and entry.action == "drop":
                sample = decide(sample, "drop")
            else:
                outdated += 1
        samples.append(sample)
    actions = Counter(str(sample.correction.action) for sample in samples if sample.correction)
    notes = journal.summarise("Corrections", journals, actions + Counter(lapsed=outdated), _OUTCOMES)
    return replace(dataset, samples=tuple(samples), notes=(*dataset.notes, *notes))


def _keys(labels: tuple[str, ...] | None) -> set[str] | None:
    return None if labels is None else set(map(label_key, labels))


def _parse(fields: dict[str, Any]) -> _Entry:
    def labels(value: Any) -> tuple[str, ...] | None:
        if value is not None and not (isinstance(value, list) and all(isinstance(label, str) for label in value)):
            raise ValueError("labels must be a list of text")
        return None if value is None else tuple(value)

    return _Entry(journal.read_action(fields), labels(fields["labels"]), labels(fields["was"]), fields["size"])
