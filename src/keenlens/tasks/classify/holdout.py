"""Which rows a classifier learns from, and which it is scored on."""

from dataclasses import dataclass

import numpy as np

from keenlens.datasets.splits import in_several_groups
from keenlens.results import Skipped
from keenlens.tasks.classify.study import Study
from keenlens.wording import count, listing

# If keeping groups out of the test split costs more of the training pictures than this, the split is the fault.
_MOST_LEAKED = 0.2


@dataclass(frozen=True)
class Holdout:
    """bool [n] each. With no `split`, the `scored` rows are cross-validated; otherwise none of them is `fitted`."""

    split: str | None
    fitted: np.ndarray
    scored: np.ndarray
    left_out: tuple[Skipped, ...] = ()
    notes: tuple[str, ...] = ()


def plan_holdout(study: Study) -> Holdout:
    split = study.dataset.held_out_split
    scored = np.array([sample.split == split for sample in study.samples], bool)
    if not (scored & study.kept).any():
        return _cross_validation(study, (f"No picture of the {split} split can be used.",) if split else ())
    groups, training = study.groups.numbers, study.kept & ~scored
    leaked = training & np.isin(groups, groups[scored & study.kept])
    fitted = training & ~leaked
    taught = study.targets[fitted].any(0)
    causes = " or ".join(study.groups.causes)
    if len(np.unique(study.targets[fitted], axis=0)) < 2 and not leaked.any():
        return _cross_validation(study, (f"The {split} split was not used, as the rest has fewer than two classes.",))
    if leaked.sum() > _MOST_LEAKED * training.sum() or (study.targets[leaked].any(0) & ~taught).any():
        linked = f"{leaked.sum()} of {count(training.sum(), 'training picture')}"
        return _cross_validation(study, (f"The {split} split was not used: {causes} link it to {linked}.",))
    reason = f"left out of training: linked to the {split} split by {causes}"
    notes = []
    if leaked.any():
        notes.append(f"{count(leaked.sum(), 'picture')} {reason}.")
    if untaught := [name for name, known in zip(study.classes, taught, strict=True) if not known]:
        notes.append(f"Only the {split} split has {listing(untaught)}, so those pictures count as mistakes.")
    notes.extend(_lone_classes(study, fitted, ""))
    left_out = tuple(Skipped(str(study.samples[row].path), reason) for row in np.flatnonzero(leaked))
    return Holdout(split, fitted, scored, left_out, tuple(notes))


def _cross_validation(study: Study, notes: tuple[str, ...]) -> Holdout:
    kept = study.kept
    scored = ~kept
    scored[kept] = in_several_groups(study.targets[kept], study.groups.numbers[kept])
    if len(np.unique(study.targets[scored & kept], axis=0)) < 2:
        scored[:] = False
    return Holdout(None, kept, scored, (), (*notes, *_lone_classes(study, kept, " and cannot be scored")))


def _lone_classes(study: Study, fitted: np.ndarray, consequence: str) -> list[str]:
    single, grouped = [], []
    for name, column in zip(study.classes, study.targets[fitted].T, strict=True):
        if column.sum() == 1:
            single.append(name)
        elif len(np.unique(study.groups.numbers[fitted][column])) == 1:
            grouped.append(name)
    notes = []
    if single:
        notes.append(f"A class with only one picture is barely learned{consequence}: {listing(single)}. Add more.")
    if grouped:
        notes.append(
            f"A class whose pictures all form one group ({' or '.join(study.groups.causes)}) is barely "
            f"learned{consequence}: {listing(grouped)}. Add pictures from other occasions."
        )
    return notes
