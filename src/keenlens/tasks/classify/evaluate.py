"""Scoring a model file on labelled pictures."""

import numpy as np

from keenlens.datasets import Dataset
from keenlens.datasets.samples import only_split, unify_spellings
from keenlens.datasets.splits import join_groups, link_equal
from keenlens.errors import DataError
from keenlens.model.file import ModelFile, fingerprint
from keenlens.model.inference import Input, run_on_pictures
from keenlens.results import Evaluation, Inputs, Skipped
from keenlens.tasks.classify.answers import Answers
from keenlens.tasks.classify.exam import mark
from keenlens.tasks.classify.verdict import judge
from keenlens.wording import count, listing


def evaluate(model: ModelFile, dataset: Dataset) -> Evaluation:
    metadata, split = model.metadata, dataset.held_out_split
    dataset = unify_spellings(dataset, metadata.labels)
    kept, elsewhere = only_split(dataset.samples, split)
    wanted = [sample for sample in kept if sample.labels is not None and split in (None, sample.split)]
    skipped = [*dataset.skipped, *dataset.unusable, *elsewhere]
    samples, outcomes = [], []
    for sample, outcome in zip(
        wanted,
        run_on_pictures(
            model.session, metadata.least_side, [Input(str(sample.path), sample.path) for sample in wanted]
        ),
        strict=True,
    ):
        if not isinstance(outcome, Skipped):
            samples.append(sample)
            outcomes.append(outcome)
        elif sample.usable:
            skipped.append(outcome)
    if not any(sample.usable and not sample.proposed for sample in samples):
        raise DataError(
            f"{dataset.source}: has no readable, labelled pictures to score. "
            "Give one folder a class or a table of labels; for unlabelled pictures, use predict."
        )

    trained_on, notes = set(metadata.trained_on), list(dataset.notes)
    seen = np.array([fingerprint(outcome.digest) in trained_on for outcome in outcomes])
    usable = np.array([sample.usable for sample in samples])
    if all_seen := bool(seen[usable].all()):
        notes.append("The model was trained on every one of these pictures, so this score flatters it.")
    elif seen.any():
        notes.append(f"{count(int(seen.sum()), 'picture')} that the model was trained on did not count.")
        skipped += [Skipped(str(samples[row].path), "used in training") for row in np.flatnonzero(seen & usable)]
    rows = np.flatnonzero(~seen | all_seen)
    samples, outcomes = [samples[row] for row in rows], [outcomes[row] for row in rows]

    links = link_equal([outcome.digest for outcome in outcomes]) + link_equal([sample.group for sample in samples])
    answers = Answers.from_outputs([outcome.outputs for outcome in outcomes])
    exams = mark(samples, join_groups(len(rows), links), answers, metadata.labels, metadata.multi_label)
    if exams.corrected and (unknown := exams.corrected.classes[len(metadata.labels) :]):
        if not exams.corrected.targets[:, : len(metadata.labels)].any():
            raise DataError(
                f"{dataset.source}: has {listing(unknown)}, but the model knows {listing(metadata.labels)}. "
                "Name the classes as in training."
            )
        notes.append(f"The model does not know {listing(unknown)}, so those pictures count as mistakes.")
    scored = len(exams.corrected.paths) if exams.corrected else 0
    return judge(
        exams,
        method=f"Scored on {count(scored, 'picture')}{f' of the {split} split' if split else ''}.",
        asked=metadata.recall_class,
        inputs=Inputs(int(usable[rows].sum()), tuple(skipped)),
        notes=notes,
        seen=all_seen,
    )
