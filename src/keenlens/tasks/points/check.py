"""Auditing a set of point labels."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from keenlens.audit.partition import Partition
from keenlens.datasets.points import PointSet
from keenlens.datasets.splits import assign_folds
from keenlens.model.run_folder import begin_writing
from keenlens.report.page import render
from keenlens.results import Audit, Inputs
from keenlens.storage import write_whole
from keenlens.tasks.points.doubts import expect_from_shape, find_faults
from keenlens.tasks.points.drawing import labelled_thumbnails
from keenlens.tasks.points.lesson import Lesson
from keenlens.tasks.points.recipes import HEAT_MAPS
from keenlens.tasks.points.study import Study, study_points
from keenlens.training import has_torch
from keenlens.training.options import Options

# Enough to learn the usual case, which is all that it takes to see an unusual one.
_BRIEF = replace(HEAT_MAPS, epochs=1, least_epoch=2000, views=1)
_LEAST_GROUPS = 8


def check(labels: PointSet, folder: Path) -> Audit:
    study, notes = study_points(labels), labels.notes
    if not has_torch():
        notes += (
            "Labels were compared with the mean shape only. With the torch extra, a model looks at the pictures.",
        )
    trains = has_torch() and len(set(study.groups.numbers[study.scene_of[study.marked]])) >= _LEAST_GROUPS
    findings = find_faults(study, _expect_from_pictures(study) if trains else expect_from_shape(study))
    result = Audit(findings, Inputs(len(study.scenes), tuple(study.skipped)), notes, folder)
    page = render("check.html", labels.source, labelled_thumbnails(study), result=result)
    begin_writing(folder)
    write_whole(result.report, page)
    return result


def _expect_from_pictures(study: Study) -> np.ndarray:
    """[n, K, 2]: each half of the set, as a model that briefly learned from the other half sees it."""
    from keenlens.tasks.points.fitting import plan_job, train_placer

    rows, expected = np.flatnonzero(study.marked), np.full(study.points.shape, np.nan)
    folds = assign_folds(np.ones((len(rows), 1), bool), study.groups.numbers[study.scene_of[rows]], 2, seed=0)
    for fold in range(2):
        taught, asked = rows[folds != fold][: _BRIEF.least_epoch], rows[folds == fold]
        scenes = np.isin(np.arange(len(study.scenes)), study.scene_of[taught])
        chosen = np.flatnonzero(~np.isnan(study.points[taught, :, 0]).all(0)).tolist()
        lesson = Lesson(study, Partition(scenes, ~scenes, scenes & ~scenes, "", (), ()), _BRIEF, chosen)
        asked = np.intersect1d(asked, lesson.rows_of(~scenes))
        job = plan_job(lesson, np.concatenate([taught, asked]), len(taught), Options())
        answers = train_placer(job, None, np.inf, len(taught) + np.arange(len(asked))).answers
        expected[asked[:, None], chosen] = answers
    return expected
