"""Scoring a voice model on clips whose faces are known."""

from contextlib import closing
from dataclasses import replace

import numpy as np

from keenlens.audit.partition import plan_evaluation
from keenlens.datasets.samples import only_split
from keenlens.datasets.voice import ClipSet
from keenlens.errors import ModelError
from keenlens.features.cache import Cache
from keenlens.media.files import file_digest
from keenlens.model.file import ModelFile, open_graph
from keenlens.model.run_folder import FACE_NAME
from keenlens.results import Evaluation, Inputs
from keenlens.tasks.voice.exam import Exam, judge, listening_to, sit_exam
from keenlens.tasks.voice.faces import FaceEncoder
from keenlens.tasks.voice.landmarks import LANDMARKS_NAME, open_landmarker
from keenlens.tasks.voice.study import study_clips
from keenlens.wording import count


def evaluate(model: ModelFile, labels: ClipSet) -> Evaluation:
    if not (path := model.path.with_name(FACE_NAME)).is_file():
        raise ModelError(f"{path}: does not exist, and scoring needs it. Copy it from the model's run folder.")
    details, split, session = model.metadata.details, labels.held_out_split, open_graph(path)
    landmarker = open_landmarker(model.path.with_name(LANDMARKS_NAME) if details["own_landmarks"] else None)
    encoder = FaceEncoder(lambda: session, file_digest(path))
    wanted, elsewhere = only_split(labels.clips, split)
    with closing(Cache()) as store:
        study = study_clips(replace(labels, clips=wanted), landmarker, encoder, store)
    # Another clip of a speaker that the model has learned from is no test of it.
    plan = plan_evaluation(study.pool, model.metadata.trained_on)
    heard = plan.scored & np.isin(study.speakers, study.speakers[~plan.scored])
    answers = sit_exam(
        study,
        np.flatnonzero(plan.scored & ~heard),
        listening_to(model.session, study),
        lambda row: encoder.run(study.portraits[row].pixels)["embedding"],
        encoder,
        np.array(details["mean_face"], np.float32),
    )
    left_out = (*plan.left_out, *study.pool.skipping(heard, "the speaker was used in training"))
    inputs = Inputs(len(answers), (*study.skipped, *elsewhere, *left_out), "clip")
    method = f"Scored on {count(len(answers), 'clip')}{f' of the {split} split' if split else ''}."
    return judge(Exam(study, answers), method, inputs, plan.notes)
