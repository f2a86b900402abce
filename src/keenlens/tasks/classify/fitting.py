"""Fitting the default classifier, and getting honest answers from it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import onnx

from keenlens.datasets.splits import assign_folds
from keenlens.features.dinov2 import DINOV2_SMALL
from keenlens.features.library import Library
from keenlens.tasks.classify.answers import Answers
from keenlens.tasks.classify.frozen import FrozenClassifier
from keenlens.tasks.classify.lesson import Lesson
from keenlens.wording import count

FOLDS = 5


@dataclass(frozen=True, kw_only=True)
class Fit:
    """A trained model, with its `answers` and `attention` for the study's `rows`, which it did not learn from.

    `method` says how those were held out, and `learned` [n] marks the rows that the model did learn from.
    """

    model: onnx.ModelProto
    backbone: str
    licence: str
    least_side: int
    learned: np.ndarray
    rows: np.ndarray
    answers: Answers | None
    attention: np.ndarray
    method: str
    settings: dict[str, Any] = field(default_factory=dict)


def fit_frozen(lesson: Lesson, library: Library, seed: int) -> Fit:
    study, holdout = lesson.study, lesson.holdout
    features, groups, look = study.survey.features, study.groups.numbers, study.survey.look

    def fit(chosen: np.ndarray) -> FrozenClassifier:
        return FrozenClassifier.fit(
            features[chosen], lesson.targets[chosen], groups[chosen], study.multi_label, lesson.goal
        )

    classifier = fit(holdout.fitted)
    rows, outputs, method = np.flatnonzero(holdout.scored), [], ""
    if holdout.split:
        outputs = classifier.run(features[rows])
        method = f"Held out: the {holdout.split} split, {count(study.kept[rows].sum(), 'picture')}."
    elif len(rows):
        folds = assign_folds(lesson.targets, groups, FOLDS, seed)
        rows = rows[np.argsort(folds[rows], kind="stable")]
        for fold in np.unique(folds[rows]):
            outputs += fit(holdout.fitted & (folds != fold)).run(features[rows[folds[rows] == fold]])
        method = (
            f"Held out: each picture in turn, by {len(np.unique(folds[rows]))}-fold cross-validation"
            f"{lesson.kept_together}; the model then learned from all of them."
        )
    return Fit(
        model=classifier.export(library.backbone(look), lesson.classes),
        backbone=DINOV2_SMALL.repository,
        licence=DINOV2_SMALL.licence,
        least_side=look.least_side,
        learned=holdout.fitted,
        rows=rows,
        answers=Answers.from_outputs(outputs) if outputs else None,
        attention=study.survey.attention[rows],
        method=method,
        settings={**look.describe(), **classifier.head.settings.describe(), **classifier.decision.describe()},
    )
