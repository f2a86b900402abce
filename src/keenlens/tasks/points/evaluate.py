"""Scoring a keypoint model on labelled pictures."""

from dataclasses import replace

from keenlens.audit.partition import plan_evaluation
from keenlens.datasets.points import PointSet, require_same_layout
from keenlens.datasets.samples import only_split
from keenlens.errors import DataError
from keenlens.model.file import ModelFile
from keenlens.results import Evaluation, Inputs
from keenlens.tasks.points.exam import judge, sit_exam
from keenlens.tasks.points.stages import stages_of
from keenlens.tasks.points.study import study_points
from keenlens.wording import listing


def evaluate(model: ModelFile, labels: PointSet) -> Evaluation:
    stages = stages_of(model)
    layout = tuple(stages.details.layout)
    require_same_layout(layout, labels)
    wanted, elsewhere = only_split(labels.scenes, labels.held_out_split)
    study = study_points(replace(labels, scenes=wanted).with_names(layout))
    plan = plan_evaluation(study.pool, model.metadata.trained_on)
    if not (exam := sit_exam(stages, study, plan.scored, [layout.index(name) for name in model.metadata.labels])):
        raise DataError(f"{labels.source}: has no picture to score {listing(model.metadata.labels)} on. Label some.")
    inputs = Inputs(int(plan.scored.sum()), (*study.skipped, *elsewhere, *plan.left_out))
    return judge(exam, stages, plan.method, inputs, (*labels.notes, *plan.notes))
