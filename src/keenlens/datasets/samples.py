"""What every label format is read into."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Literal, Protocol

import numpy as np

from keenlens.results import Skipped

Split = Literal["train", "val", "test"]
Action = Literal["keep", "drop", "label", "confirm"]

SPLIT_NAMES: dict[str, Split] = {
    "train": "train",
    "training": "train",
    "val": "val",
    "valid": "val",
    "validation": "val",
    "dev": "val",
    "test": "test",
    "testing": "test",
}


class _InSplit(Protocol):
    @property
    def path(self) -> Path: ...

    @property
    def split(self) -> Split: ...

    @property
    def usable(self) -> bool: ...


@dataclass(frozen=True, slots=True)
class Correction:
    """What was decided in review: `label` gives labels by hand, and `confirm` accepts those a model proposed."""

    action: Action
    labels_before: tuple[str, ...] | None


@dataclass(frozen=True, slots=True)
class Sample:
    """`labels` is None for a picture not labelled yet, and empty for one to which no label applies."""

    path: Path
    labels: tuple[str, ...] | None
    split: Split = "train"
    group: str | None = None
    correction: Correction | None = None

    @property
    def dropped(self) -> bool:
        return self.correction is not None and self.correction.action == "drop"

    @property
    def proposed(self) -> bool:
        return self.correction is not None and self.correction.action == "confirm"

    @property
    def usable(self) -> bool:
        return self.labels is not None and not self.dropped

    @property
    def original_labels(self) -> tuple[str, ...] | None:
        return self.correction.labels_before if self.correction else self.labels


@dataclass(frozen=True)
class Dataset:
    source: Path
    samples: tuple[Sample, ...]
    skipped: tuple[Skipped, ...] = ()
    notes: tuple[str, ...] = ()
    test_source: Path | None = None

    def source_of(self, sample: Sample) -> Path:
        return self.test_source if self.test_source and sample.split == "test" else self.source

    @property
    def held_out_split(self) -> Split | None:
        return split_to_score({sample.split for sample in self.samples if sample.labels is not None})

    @property
    def unusable(self) -> list[Skipped]:
        return [
            Skipped(str(sample.path), "dropped in review" if sample.dropped else "has no label")
            for sample in self.samples
            if not sample.usable
        ]


def split_to_score(labelled: Collection[Split]) -> Split | None:
    """Of the splits that have labels: `test`, else `val`."""
    return "test" if "test" in labelled else "val" if "val" in labelled else None


def hold_out[Record: _InSplit](
    own: Iterable[Record], test: Iterable[Record], split: Split | None
) -> tuple[Record, ...]:
    """The records of `test`, or of its `split`, as the test split, after those of other files as the training one."""
    held_out = [replace(one, split="test") for one in test if split in (None, one.split)]  # type: ignore[type-var]
    resolve = cache(Path.resolve)
    paths = {resolve(one.path) for one in held_out}
    training = [replace(one, split="train") for one in own if resolve(one.path) not in paths]  # type: ignore[type-var]
    return (*training, *held_out)


def only_split[Record: _InSplit](
    records: Sequence[Record], split: Split | None
) -> tuple[tuple[Record, ...], list[Skipped]]:
    """The records to score, if that is one `split`, and the other usable ones as skipped."""
    others = (getattr(one, "name", one.path) for one in records if one.usable and split not in (None, one.split))
    wanted = tuple(one for one in records if not one.usable or split in (None, one.split))
    return wanted, [Skipped(str(name), f"not in the {split} split") for name in others]


def class_names(samples: Iterable[Sample]) -> list[str]:
    return sorted({label for sample in samples for label in sample.labels or ()})


def encode_labels(label_sets: Sequence[tuple[str, ...] | None], classes: Sequence[str]) -> np.ndarray:
    """bool [n, classes]. Labels that are not among the classes are left out."""
    columns = {name: column for column, name in enumerate(classes)}
    targets = np.zeros((len(label_sets), len(classes)), bool)
    for row, labels in enumerate(label_sets):
        for label in labels or ():
            if label in columns:
                targets[row, columns[label]] = True
    return targets


def label_key(label: str) -> str:
    """Equal for spellings of one label. Case counts in short ones, which may be letters or genotypes."""
    label = unicodedata.normalize("NFC", label)
    return label.casefold() if len(label) > 2 else label


def unify_spellings(dataset: Dataset, preferred: Iterable[str] = ()) -> Dataset:
    """Give each label one spelling: a preferred one, or else its commonest."""
    counts = Counter(label for sample in dataset.samples for label in sample.labels or ())
    spelling: dict[str, str] = {}
    for label in (*preferred, *(label for label, _ in counts.most_common())):
        spelling.setdefault(label_key(label), label)
    renamed = {label: spelling[label_key(label)] for label in counts if spelling[label_key(label)] != label}
    if not renamed:
        return dataset

    def respell(labels: tuple[str, ...] | None) -> tuple[str, ...] | None:
        return labels and tuple(dict.fromkeys(spelling.get(label_key(label), label) for label in labels))

    samples = tuple(
        replace(
            sample,
            labels=respell(sample.labels),
            correction=sample.correction and Correction(sample.correction.action, respell(sample.original_labels)),
        )
        for sample in dataset.samples
    )
    notes = (f'The label "{old}" was read as "{new}".' for old, new in renamed.items())
    return replace(dataset, samples=samples, notes=(*dataset.notes, *notes))
