"""What a classifier is asked to learn."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from keenlens.datasets import Dataset
from keenlens.datasets.samples import label_key, unify_spellings
from keenlens.errors import UsageError
from keenlens.features.library import Library
from keenlens.features.looks import GLANCE
from keenlens.tasks.classify.decision import RecallGoal
from keenlens.tasks.classify.earlier import Earlier, Examples
from keenlens.tasks.classify.holdout import Holdout, plan_holdout
from keenlens.tasks.classify.study import Study, study_labelled
from keenlens.training.options import Options
from keenlens.wording import count, listing


@dataclass(frozen=True)
class Lesson:
    """`classes` are those with training pictures, and `targets` is bool [the study's rows, classes]."""

    study: Study
    holdout: Holdout
    classes: list[str]
    targets: np.ndarray
    goal: RecallGoal | None
    earlier: Earlier | None

    @cached_property
    def remembered(self) -> Examples | None:
        examples = self.earlier and self.earlier.examples
        return examples.beside(self.study.survey.features, self.classes) if examples else None

    def split_method(self, rows: np.ndarray) -> str:
        return f"Held out: the {self.holdout.split} split, {count(self.study.kept[rows].sum(), 'picture')}."

    @property
    def recall_class(self) -> str:
        return self.classes[self.goal.column] if self.goal else ""

    @property
    def kept_together(self) -> str:
        causes = self.study.groups.causes
        return f" that keeps {' and '.join(causes)} together" if causes else ""


def plan_lesson(
    dataset: Dataset, library: Library, options: Options, earlier: Earlier | None, *, glance: bool
) -> Lesson:
    """A `glance` is enough where features serve only to find copies and mistakes."""
    look = earlier.examples.look if earlier and earlier.examples else GLANCE if glance else None
    study = study_labelled(unify_spellings(dataset, earlier.classes if earlier else ()), library, look)
    holdout = plan_holdout(study)
    sizes = study.targets[holdout.fitted].sum(0)
    classes = [name for name, size in zip(study.classes, sizes, strict=True) if size]
    goal = None
    if options.recall is not None:
        keys = [label_key(name) for name in classes]
        if options.positive is not None and label_key(options.positive) not in keys:
            raise UsageError(f'There is no class "{options.positive}" to find. Choose among {listing(classes)}.')
        column = keys.index(label_key(options.positive)) if options.positive else int(sizes[sizes > 0].argmin())
        goal = RecallGoal(column, options.recall)
    return Lesson(study, holdout, classes, study.targets[:, sizes > 0], goal, earlier)
