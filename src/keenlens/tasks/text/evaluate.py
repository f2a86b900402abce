"""Scoring a reader on transcribed lines."""

from dataclasses import replace

import numpy as np

from keenlens.audit.partition import plan_evaluation
from keenlens.datasets.samples import only_split
from keenlens.datasets.text import LineSet
from keenlens.errors import DataError
from keenlens.model.file import ModelFile
from keenlens.results import Evaluation, Inputs
from keenlens.tasks.text.exam import judge, sit_exam
from keenlens.tasks.text.study import study_lines


def evaluate(model: ModelFile, labels: LineSet) -> Evaluation:
    wanted, elsewhere = only_split(labels.lines, labels.held_out_split)
    study = study_lines(replace(labels, lines=wanted))
    plan = plan_evaluation(study.pool, model.metadata.trained_on)
    if not (exam := sit_exam(model, study, np.flatnonzero(plan.scored))):
        raise DataError(f"{labels.source}: has no line that was typed without a model's help. Transcribe some.")
    inputs = Inputs(len(exam.rows), (*study.skipped, *elsewhere, *plan.left_out))
    return judge(exam, model, plan.method, inputs, (*labels.notes, *plan.notes))
