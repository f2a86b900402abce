"""From point labels to a run folder's models, predictions and report."""

from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from keenlens.datasets.points import PointSet
from keenlens.media.files import digest
from keenlens.model.run_folder import PREDICTIONS_NAME, begin_writing
from keenlens.results import Inputs, Run
from keenlens.storage import write_csv, write_whole
from keenlens.tasks.points.doubts import find_faults
from keenlens.tasks.points.exam import Exam, judge, sit_exam
from keenlens.tasks.points.lesson import plan_lesson
from keenlens.training import require_torch
from keenlens.training.options import Options


def train(labels: PointSet, folder: Path, options: Options) -> Run:
    require_torch()
    lesson = plan_lesson(labels, options)
    from keenlens.tasks.points.report import render_report
    from keenlens.tasks.points.shipping import ship

    study, partition, shipment = lesson.study, lesson.partition, ship(lesson, options, folder)
    placer, exam = shipment.placer, sit_exam(shipment.stages, study, partition.scored, lesson.chosen)
    expected = np.full(study.points.shape, np.nan)
    expected[shipment.answered[:, None], lesson.chosen] = placer.answers
    if exam:
        expected[exam.rows[:, None], lesson.chosen] = exam.answers
    findings = find_faults(study, expected)
    inputs = Inputs(len(study.scenes) - len(partition.left_out), (*study.skipped, *partition.left_out))
    evaluation = judge(exam, shipment.stages, partition.method, inputs, [*lesson.notes, *placer.history.notes])
    settled = {"augment": lesson.augment, "mirror": lesson.mirror is not None}
    details = {
        "labels": lesson.names,
        "settings": placer.recipe.describe() | settled | options.describe(),
        "recipe": placer.recipe.describe(),
        # A sweep ranks its runs by this, and the error compares across losses and sizes.
        "validation_loss": next(point.error for point in placer.history.points if point.step == placer.history.kept),
        "training": placer.history.describe(placer.hardware),
        "findings": [asdict(finding) for finding in findings],
    }
    run = Run(folder=folder, **vars(replace(evaluation, details=evaluation.details | details)))
    page = render_report(run, lesson, shipment, exam, findings)
    begin_writing(folder)
    for name, content in shipment.files.items():
        write_whole(folder / name, content)
    _write_predictions(folder / PREDICTIONS_NAME, exam, lesson.names)
    write_whole(run.report, page)
    return run


def _write_predictions(path: Path, exam: Exam | None, names: list[str]) -> None:
    """`truth` is a hash of the subject's labels, by which `compare` pairs the runs' answers."""
    rows = [
        ["path", "error", "pixels", "group", "sha256", "truth", *(f"{name}_{axis}" for name in names for axis in "xy")]
    ]
    for place in np.flatnonzero(~np.isnan(exam.errors)) if exam else ():
        assert exam is not None
        scene = exam.study.scene_of[exam.rows[place]]
        figures = [round(exam.errors[place], 6), round(np.nanmean(exam.pixels[place]), 3), exam.groups[place]]
        identity = [exam.study.digests[scene], digest(np.nan_to_num(exam.truth[place]).round(1).tobytes())[:12]]
        rows.append([str(exam.study.scenes[scene].path), *figures, *identity, *exam.answers[place].round(2).ravel()])
    write_csv(path, rows)
