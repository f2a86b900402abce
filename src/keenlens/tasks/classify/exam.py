"""A model's answers beside the true labels, and the scores that follow."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from keenlens.datasets import Sample
from keenlens.datasets.samples import encode_labels
from keenlens.intervals import share_with_interval
from keenlens.results import Score
from keenlens.tasks.classify.answers import Answers

# With this share in one class, accuracy says little and the rarest class leads the verdict.
_DOMINANT_SHARE = 0.75


@dataclass(frozen=True)
class ClassScore:
    """`precision` is None for a class that was never answered, and `recall` for one with no pictures."""

    name: str
    pictures: int
    recall: Score | None
    precision: float | None


@dataclass(frozen=True)
class Confusion:
    truth: str
    answer: str
    pictures: int


@dataclass(frozen=True)
class Exam:
    """`classes` are the model's, followed by any that only the pictures have."""

    classes: list[str]
    multi_label: bool
    paths: list[Path]
    targets: np.ndarray
    groups: np.ndarray
    answers: Answers

    @cached_property
    def right(self) -> np.ndarray:
        return (self.answers.chosen == self.targets).all(1)

    @cached_property
    def accuracy(self) -> Score:
        return share_with_interval(self.right, self.groups)

    @cached_property
    def baseline(self) -> float:
        """The accuracy of always giving the commonest answer."""
        return float(
            np.unique(np.packbits(self.targets, axis=1), axis=0, return_counts=True)[1].max() / len(self.paths)
        )

    @cached_property
    def losses(self) -> np.ndarray:
        found = self.answers.probabilities.astype(np.float64)
        fit = np.where(self.targets, found, 1 - found if self.multi_label else 1)
        return -np.log(np.maximum(fit, 1e-12)).sum(1)

    @cached_property
    def calibration_error(self) -> float:
        """The mean gap between confidence and accuracy, over ten bins of confidence."""
        confidence, best = self.answers.confidence, self.answers.best
        gaps = self.targets[np.arange(len(best)), best] - confidence
        return float(np.abs(np.bincount(np.minimum(confidence * 10, 9).astype(int), gaps)).sum() / len(best))

    @cached_property
    def class_scores(self) -> list[ClassScore]:
        return [
            ClassScore(
                name,
                int(truth.sum()),
                share_with_interval(chosen[truth], self.groups[truth]) if truth.any() else None,
                float(truth[chosen].mean()) if chosen.any() else None,
            )
            for name, truth, chosen in zip(self.classes, self.targets.T, self.answers.chosen.T, strict=True)
        ]

    @cached_property
    def matrix(self) -> np.ndarray:
        """int [true, answered]. Off the diagonal, a label that was missed against one given in its place."""
        truth, chosen = self.targets, self.answers.chosen
        swaps = (truth & ~chosen).T.astype(np.float32) @ (chosen & ~truth).astype(np.float32)
        return swaps.astype(np.int64) + np.diag((truth & chosen).sum(0))

    @cached_property
    def confusions(self) -> list[Confusion]:
        """Commonest first."""
        found = [
            Confusion(self.classes[truth], self.classes[answer], int(self.matrix[truth, answer]))
            for truth, answer in np.argwhere(self.matrix)
            if truth != answer
        ]
        return sorted(found, key=lambda confusion: -confusion.pictures)

    def names(self, flags: np.ndarray) -> tuple[str, ...]:
        return tuple(self.classes[column] for column in np.flatnonzero(flags))

    def watched_class(self, asked: str) -> str | None:
        """The class whose recall matters most: the one `asked` for, or the rarest of a lopsided set."""
        sizes = {score.name: score.pictures for score in self.class_scores if 0 < score.pictures < len(self.paths)}
        if asked in sizes:
            return asked
        return min(sizes, key=sizes.__getitem__) if sizes and self.baseline >= _DOMINANT_SHARE else None

    def scores(self, watched: str | None) -> dict[str, Score]:
        if watched is None:
            return {"accuracy": self.accuracy}
        column = self.classes.index(watched)
        truth, chosen = self.targets[:, column], self.answers.chosen[:, column]
        return {
            "recall": share_with_interval(chosen[truth], self.groups[truth]),
            "false_alarms": share_with_interval(chosen[~truth], self.groups[~truth]),
            "accuracy": self.accuracy,
        }


@dataclass(frozen=True)
class Exams:
    """`corrected` follows the decisions made in review. `original` ignores them, and is None if they change nothing."""

    corrected: Exam | None
    original: Exam | None = None


def mark(
    samples: Sequence[Sample], groups: np.ndarray, answers: Answers, classes: list[str], multi_label: bool
) -> Exams:
    """A label that a model proposed is never taken for the truth, even once confirmed."""

    def exam(truths: list[tuple[str, ...] | None]) -> Exam | None:
        rows = np.flatnonzero([truth is not None for truth in truths])
        if not len(rows):
            return None
        unknown = sorted({label for truth in truths for label in truth or ()}.difference(classes))
        given, padding = answers.take(rows), ((0, 0), (0, len(unknown)))
        given = Answers(np.pad(given.probabilities, padding), np.pad(given.chosen, padding), given.best, given.unsure)
        targets = encode_labels([truths[row] for row in rows], classes + unknown)
        paths = [samples[row].path for row in rows.tolist()]
        return Exam(classes + unknown, multi_label, paths, targets, groups[rows], given)

    corrected = [sample.labels if sample.usable and not sample.proposed else None for sample in samples]
    original = [sample.original_labels for sample in samples]
    changed = any(before is not None and before != after for before, after in zip(original, corrected, strict=True))
    return Exams(exam(corrected), exam(original) if changed else None)
