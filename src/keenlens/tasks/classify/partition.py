"""The three parts that a gradient-trained classifier needs: to learn from, to choose by, and to be scored on."""

from dataclasses import dataclass

import numpy as np

from keenlens.datasets.splits import assign_folds
from keenlens.errors import DataError
from keenlens.model.file import fingerprint
from keenlens.tasks.classify.lesson import Lesson
from keenlens.wording import count

# One part in this many validates and, without a test split, another is held out.
_PARTS = 7


@dataclass(frozen=True)
class Partition:
    """Row numbers. The `scored` rows choose nothing."""

    training: np.ndarray
    validation: np.ndarray
    scored: np.ndarray
    method: str

    @property
    def validation_places(self) -> np.ndarray:
        """Where the validation rows stand among the learned ones."""
        return np.searchsorted(np.union1d(self.training, self.validation), self.validation)

    def learned(self, rows: int) -> np.ndarray:
        """bool [rows]."""
        return np.isin(np.arange(rows), np.concatenate([self.training, self.validation]))


def require_partition(lesson: Lesson, seed: int) -> Partition:
    if partition := plan_partition(lesson, seed):
        return partition
    unseen = f" that {lesson.earlier.folder} did not learn from" if lesson.earlier else ""
    raise DataError(
        f"{lesson.study.dataset.source}: has too few separate pictures{unseen} to validate and score a network. "
        "Add pictures, or train without a recipe."
    )


def plan_partition(lesson: Lesson, seed: int) -> Partition | None:
    """None if there are too few groups. What an earlier network learned from neither validates nor is scored."""
    study, holdout, groups = lesson.study, lesson.holdout, lesson.study.groups.numbers
    trained_on = lesson.earlier.trained_on if lesson.earlier and lesson.earlier.recipe else ()
    unseen = ~np.isin(groups, groups[[fingerprint(facts.digest) in trained_on for facts in study.survey.facts]])
    pool = np.flatnonzero(unseen & (holdout.fitted | (holdout.scored & (holdout.split is None))))
    parts = min(int(np.clip(round(_PARTS * len(pool) / holdout.fitted.sum()), 2, _PARTS)), len(set(groups[pool])))
    folds = np.full(len(groups), -1)
    folds[pool] = assign_folds(lesson.targets[pool], groups[pool], max(parts, 1), seed)
    validating = holdout.fitted & (folds == parts - 1)
    given = holdout.fitted & unseen & np.array([sample.split == "val" for sample in study.samples])
    if given.any():
        validating = holdout.fitted & np.isin(groups, groups[given])
    scored = (
        holdout.scored
        & (unseen if holdout.split else (folds == parts - 2) & ~validating)
        & (parts > 0 or bool(holdout.split))
    )
    aside = validating | np.isin(groups, groups[scored]) & (holdout.split is None)
    # A class that would be left with nothing to learn from gives up no picture.
    untaught = ~lesson.targets[holdout.fitted & ~aside].any(0)
    needed = np.isin(groups, groups[holdout.fitted & lesson.targets[:, untaught].any(1)]) & aside
    training, validation = np.flatnonzero(holdout.fitted & (needed | ~aside)), np.flatnonzero(validating & ~needed)
    rows = np.flatnonzero(scored & ~needed)
    if len(training) < 2 or not len(validation) or not study.kept[rows].any():
        return None
    if holdout.split:
        return Partition(training, validation, rows, lesson.split_method(rows))
    pictures = count(study.kept[rows].sum(), "picture")
    return Partition(
        training,
        validation,
        rows,
        f"Held out: {pictures} that chose nothing, in a split{lesson.kept_together or ' at random'}.",
    )
