"""Scoring a keypoint model on labelled pictures."""

from dataclasses import replace

import numpy as np

from keenlens.datasets.points import PointSet, require_same_layout
from keenlens.errors import DataError
from keenlens.model.file import ModelFile, fingerprint
from keenlens.results import Evaluation, Inputs, Skipped
from keenlens.tasks.points.exam import judge, sit_exam
from keenlens.tasks.points.stages import stages_of
from keenlens.tasks.points.study import study_points
from keenlens.wording import count, listing


def evaluate(model: ModelFile, labels: PointSet) -> Evaluation:
    stages, split = stages_of(model), labels.held_out_split
    layout = tuple(stages.details.layout)
    require_same_layout(layout, labels)
    others = [scene for scene in labels.scenes if scene.usable and split not in (None, scene.split)]
    wanted = tuple(scene for scene in labels.scenes if not scene.usable or split in (None, scene.split))
    study = study_points(replace(labels, scenes=wanted).with_names(layout))
    skipped = [*study.skipped, *(Skipped(str(scene.path), f"not in the {split} split") for scene in others)]
    trained_on, notes = set(model.metadata.trained_on), list(labels.notes)
    seen = np.array([fingerprint(digest) in trained_on for digest in study.digests])
    proposed = np.array([scene.action == "confirm" for scene in study.scenes])
    if seen.all():
        notes.append("The model was trained on every one of these pictures, so this score flatters it.")
        seen[:] = False
    elif seen.any():
        notes.append(f"{count(seen.sum(), 'picture')} that the model was trained on did not count.")
    for scene in np.flatnonzero(seen | proposed):
        skipped.append(
            Skipped(str(study.scenes[scene].path), "used in training" if seen[scene] else "began as a proposal")
        )
    scored = ~seen & ~proposed
    if not (exam := sit_exam(stages, study, scored, [layout.index(name) for name in model.metadata.labels])):
        raise DataError(f"{labels.source}: has no picture to score {listing(model.metadata.labels)} on. Label some.")
    method = f"Scored on {count(scored.sum(), 'picture')}{f' of the {split} split' if split else ''}."
    return judge(exam, stages, method, Inputs(int(scored.sum()), tuple(skipped)), notes)
