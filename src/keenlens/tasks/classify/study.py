"""A data set as a classifier sees it: readable pictures with their features, labels and groups."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from keenlens.audit.groups import Groups, find_groups
from keenlens.datasets import Dataset, Sample
from keenlens.datasets.samples import class_names, encode_labels
from keenlens.errors import DataError
from keenlens.features.library import Library, Survey
from keenlens.features.looks import Look
from keenlens.results import Skipped
from keenlens.tasks.classify.effort import choose_look

_LAYOUT = "Put the pictures in one folder a class, or give a table with the columns path and label."


@dataclass(frozen=True)
class Study:
    """Row i is `samples[i]`, and row i of `survey` and of `groups`."""

    dataset: Dataset
    samples: list[Sample]
    survey: Survey
    groups: Groups

    @cached_property
    def kept(self) -> np.ndarray:
        """bool [n]: labelled, and not dropped in review."""
        return np.array([sample.usable for sample in self.samples], bool)

    @cached_property
    def classes(self) -> list[str]:
        return class_names([sample for sample in self.samples if sample.usable])

    @cached_property
    def targets(self) -> np.ndarray:
        return encode_labels([sample.labels for sample in self.samples], self.classes)

    @property
    def skipped(self) -> list[Skipped]:
        """Each file that is no training material, once."""
        reasons = {entry.path: entry for entry in (*self.dataset.unusable, *self.survey.unreadable)}
        return [*self.dataset.skipped, *reasons.values()]

    @cached_property
    def multi_label(self) -> bool:
        return bool((self.targets[self.kept].sum(1) != 1).any())


def study_dataset(
    dataset: Dataset, library: Library, samples: Sequence[Sample] | None = None, look: Look | None = None
) -> Study:
    """Look at `samples`, by default all of the data set's."""
    by_path = {sample.path: sample for sample in (dataset.samples if samples is None else samples)}
    held_out = dataset.held_out_split
    look = look or choose_look(
        [sample for sample in by_path.values() if sample.usable and sample.split != held_out], library
    )
    survey = library.survey(list(by_path), look)
    readable = [by_path[path] for path in survey.paths]
    return Study(dataset, readable, survey, find_groups(survey, [sample.group for sample in readable], library))


def study_labelled(dataset: Dataset, library: Library, look: Look | None = None) -> Study:
    """Look at the labelled pictures, and refuse a set that no classifier can be trained on."""
    labelled = [sample for sample in dataset.samples if sample.labels is not None]
    _require_classes(dataset.source, labelled, ())
    study = study_dataset(dataset, library, labelled, look)
    _require_classes(dataset.source, study.samples, study.survey.unreadable)
    return study


def _require_classes(source: Path, samples: Sequence[Sample], unreadable: Sequence[Skipped]) -> None:
    label_sets = {frozenset(sample.labels or ()) for sample in samples if sample.usable}
    if len(label_sets) > 1:
        return
    cause = (
        f" {len(unreadable)} files cannot be read, such as {unreadable[0].path} ({unreadable[0].reason})."
        if unreadable
        else ""
    )
    if names := class_names([sample for sample in samples if sample.usable]):
        raise DataError(
            f'{source}: has only one class, "{" and ".join(names)}", and training needs two.{cause} {_LAYOUT}'
        )
    raise DataError(f"{source}: has no labelled pictures.{cause} {_LAYOUT} To label them, run: keenlens review FOLDER")
