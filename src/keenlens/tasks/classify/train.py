"""From labelled pictures to a run folder's model, predictions and report."""

from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from keenlens.audit.findings import audit
from keenlens.datasets import Dataset
from keenlens.features.library import Library
from keenlens.model.file import MODEL_NAME, Metadata, fingerprint, serialise_model
from keenlens.model.run_folder import begin_writing
from keenlens.results import Inputs, Run
from keenlens.storage import write_csv, write_whole
from keenlens.tasks.classify.doubts import find_doubts
from keenlens.tasks.classify.exam import Exam, Exams, mark
from keenlens.tasks.classify.fitting import Fit, fit_frozen
from keenlens.tasks.classify.lesson import Lesson, plan_lesson
from keenlens.tasks.classify.report import render_report
from keenlens.tasks.classify.study import study_labelled
from keenlens.tasks.classify.verdict import judge
from keenlens.tasks.options import Options
from keenlens.wording import percent


def train(dataset: Dataset, folder: Path, options: Options) -> Run:
    with Library() as library:
        study = study_labelled(dataset, library)
        lesson = plan_lesson(study, options)
        fit = fit_frozen(lesson, library, options.seed)
        exams = Exams(None)
        if fit.answers:
            samples = [study.samples[row] for row in fit.rows]
            exams = mark(samples, study.groups.numbers[fit.rows], fit.answers, lesson.classes, study.multi_label)
        findings = audit(study.samples, study.survey, study.groups, find_doubts(study))
        evaluation = judge(
            exams,
            method=fit.method,
            asked=lesson.recall_class,
            inputs=_inputs(lesson),
            notes=[*dataset.notes, *lesson.holdout.notes, *_recall_notes(lesson, fit)],
        )
        details = {"labels": lesson.classes, "settings": fit.settings, "findings": [*map(asdict, findings)]}
        run = Run(folder=folder, **vars(replace(evaluation, details=evaluation.details | details)))
        page = render_report(run, lesson, fit, exams.corrected, findings, library)
    begin_writing(folder)
    write_whole(folder / MODEL_NAME, serialise_model(fit.model, _metadata(lesson, fit)))
    _write_predictions(folder / "predictions.csv", exams.corrected)
    write_whole(run.report, page)
    return run


def _inputs(lesson: Lesson) -> Inputs:
    study = lesson.study
    skipped = (*study.skipped, *lesson.holdout.left_out)
    return Inputs(int(study.kept.sum()) - len(lesson.holdout.left_out), skipped)


def _recall_notes(lesson: Lesson, fit: Fit) -> list[str]:
    if not lesson.goal:
        return []
    note = (
        f'The model answers "{lesson.recall_class}" from a probability of {fit.settings["threshold"]:.3g}, '
        f"to find {percent(lesson.goal.recall)} of them."
    )
    examples = lesson.targets[fit.learned, lesson.goal.column].sum()
    if (examples + 1) * (1 - lesson.goal.recall) < 1 - 1e-9:
        note += f" {examples} examples are too few to promise that, so the threshold is set well below them all."
    return [note]


def _metadata(lesson: Lesson, fit: Fit) -> Metadata:
    facts = lesson.study.survey.facts
    return Metadata(
        task="classify",
        labels=lesson.classes,
        backbone=fit.backbone,
        backbone_licence=fit.licence,
        least_side=fit.least_side,
        multi_label=lesson.study.multi_label,
        recall_class=lesson.recall_class,
        trained_on=sorted({fingerprint(facts[row].digest) for row in np.flatnonzero(fit.learned)}),
    )


def _write_predictions(path: Path, exam: Exam | None) -> None:
    rows: list[tuple[object, ...]] = [("path", "truth", "answer", "confidence", "unsure", "right", "loss", "group")]
    if exam:
        answers, confidence = exam.answers, exam.answers.confidence
        rows += [
            (
                str(exam.paths[row]),
                ";".join(exam.names(exam.targets[row])),
                ";".join(exam.names(answers.chosen[row])),
                round(float(confidence[row]), 4),
                bool(answers.unsure[row]),
                bool(exam.right[row]),
                round(float(exam.losses[row]), 4) + 0.0,
                int(exam.groups[row]),
            )
            for row in sorted(range(len(exam.paths)), key=exam.paths.__getitem__)
        ]
    write_csv(path, rows)
