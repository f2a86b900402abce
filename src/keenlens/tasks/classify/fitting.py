"""Fitting a classifier on frozen features, and getting honest answers from it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import onnx

from keenlens.datasets.splits import assign_folds, balanced_sample
from keenlens.model.run_folder import EXAMPLES_NAME
from keenlens.tasks.classify.answers import Answers
from keenlens.tasks.classify.earlier import Examples
from keenlens.tasks.classify.frozen import Front, FrozenClassifier
from keenlens.tasks.classify.head import LANDMARKS
from keenlens.tasks.classify.lesson import Lesson
from keenlens.wording import count

FOLDS = 5
# A later front must lower the held-out loss by this share to replace an earlier one, so that luck rarely does.
CLEAR_GAIN = 0.05


@dataclass(frozen=True, kw_only=True)
class Fit:
    """A trained model, with its `answers` and `attention` for the study's `rows`, which it did not learn from.

    `method` says how those were held out, and `learned` [n] marks the rows that shaped the model. `details` go
    into the run's metrics, and `files` into its folder.
    """

    model: onnx.ModelProto
    backbone: str
    licence: str
    least_side: int
    learned: np.ndarray
    rows: np.ndarray
    answers: Answers | None
    attention: Sequence[np.ndarray]
    method: str
    settings: Mapping[str, Any]
    notes: tuple[str, ...] = ()
    details: Mapping[str, Any] = field(default_factory=dict)
    files: Mapping[str, bytes] = field(default_factory=dict)
    filters: np.ndarray | None = None


def fit_on(lesson: Lesson, front: Front, chosen: np.ndarray) -> FrozenClassifier:
    """Fit on the `chosen` rows, which come first in the head, and on an earlier run's examples through this front."""
    outputs, targets, groups = front.take(chosen), lesson.targets[chosen], lesson.study.groups.numbers[chosen]
    if (extra := lesson.remembered) and front.outputs["features"] is lesson.study.survey.features:
        outputs = {"features": np.concatenate([outputs["features"], extra.features])}
        targets = np.concatenate([targets, extra.targets])
        groups = np.concatenate([groups, len(chosen) + np.arange(len(extra.targets))])
    return FrozenClassifier.fit(front, outputs, targets, groups, lesson.study.multi_label, lesson.goal)


def best_of(classifiers: Sequence[FrozenClassifier]) -> FrozenClassifier:
    return min(classifiers, key=lambda each: each.loss * (1 if each is classifiers[0] else 1 + CLEAR_GAIN))


def fit_frozen(lesson: Lesson, fronts: Sequence[Front], seed: int) -> Fit:
    """Every fold chooses among the `fronts` for itself, so the score covers that choice too."""
    study, holdout = lesson.study, lesson.holdout
    outputs, attention, method = [], [], ""

    def fit(chosen: np.ndarray) -> FrozenClassifier:
        return best_of([fit_on(lesson, front, chosen) for front in fronts])

    def answer(classifier: FrozenClassifier, rows: np.ndarray) -> None:
        outputs.extend(classifier.run(classifier.front.take(rows)))
        attention.extend(classifier.front.attention[rows])

    shipped, rows = fit(holdout.fitted), np.flatnonzero(holdout.scored)
    if holdout.split:
        answer(shipped, rows)
        method = lesson.split_method(rows)
    elif len(rows):
        folds = assign_folds(lesson.targets, study.groups.numbers, FOLDS, seed)
        rows = rows[np.argsort(folds[rows], kind="stable")]
        for fold in np.unique(folds[rows]):
            answer(fit(holdout.fitted & (folds != fold)), rows[folds[rows] == fold])
        method = (
            f"Held out: each picture in turn, by {len(np.unique(folds[rows]))}-fold cross-validation"
            f"{lesson.kept_together}; the model then learned from all of them."
        )
    notes: tuple[str, ...] = ()
    if lesson.earlier and lesson.remembered:
        notes = (
            f"It also learned from {count(len(lesson.remembered.targets), 'example')} of {lesson.earlier.folder}.",
        )
    return Fit(
        model=shipped.export(lesson.classes),
        backbone=shipped.front.backbone,
        licence=shipped.front.licence,
        least_side=shipped.front.least_side,
        learned=holdout.fitted,
        rows=rows,
        answers=Answers.from_outputs(outputs) if outputs else None,
        attention=attention,
        method=method,
        settings={**shipped.front.settings, **shipped.head.describe(), **shipped.decision.describe()},
        notes=notes,
        files={EXAMPLES_NAME: _examples(lesson).serialise()},
    )


def _examples(lesson: Lesson) -> Examples:
    survey, rows = lesson.study.survey, np.flatnonzero(lesson.holdout.fitted)
    rows = rows[balanced_sample(lesson.targets[rows], LANDMARKS, seed=0)]
    features, targets = survey.features[rows], lesson.targets[rows]
    if extra := lesson.remembered:
        room = LANDMARKS - len(rows)
        features, targets = (
            np.concatenate([features, extra.features[:room]]),
            np.concatenate([targets, extra.targets[:room]]),
        )
    return Examples(survey.look, features, targets, lesson.classes)
