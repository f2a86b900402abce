"""From labelled pictures to a run folder's model, predictions and report."""

from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from keenlens.audit.findings import audit
from keenlens.datasets import Dataset
from keenlens.features.library import Library
from keenlens.model.file import MODEL_NAME, Metadata, fingerprint, serialise_model
from keenlens.model.run_folder import PREDICTIONS_NAME, begin_writing
from keenlens.results import Inputs, Run
from keenlens.storage import write_csv, write_whole
from keenlens.tasks.classify.doubts import find_doubts
from keenlens.tasks.classify.earlier import read_earlier
from keenlens.tasks.classify.exam import Exam, Exams, mark
from keenlens.tasks.classify.fitting import Fit, fit_frozen
from keenlens.tasks.classify.frozen import Front
from keenlens.tasks.classify.lesson import Lesson, plan_lesson
from keenlens.tasks.classify.partition import require_partition
from keenlens.tasks.classify.recipes import choose_recipe
from keenlens.tasks.classify.report import render_report
from keenlens.tasks.classify.settings import ClassifierRecipe
from keenlens.tasks.classify.study import Study
from keenlens.tasks.classify.verdict import judge
from keenlens.training import require_torch
from keenlens.training.options import Options
from keenlens.wording import percent


def train(dataset: Dataset, folder: Path, options: Options) -> Run:
    earlier = read_earlier(options.from_run) if options.from_run else None
    recipe = choose_recipe(options, earlier)
    if recipe or options.minutes:
        require_torch()
    with Library() as library:
        lesson = plan_lesson(dataset, library, options, earlier, glance=recipe is not None)
        study = lesson.study
        findings = audit(study.samples, study.survey, study.groups, find_doubts(study))
        library.commit()
        fit = _fit(lesson, library, recipe, options, folder)
        exams = Exams(None)
        if fit.answers:
            samples = [study.samples[row] for row in fit.rows]
            exams = mark(samples, study.groups.numbers[fit.rows], fit.answers, lesson.classes, study.multi_label)
        evaluation = judge(
            exams,
            method=fit.method,
            asked=lesson.recall_class,
            inputs=_inputs(lesson),
            notes=[*study.dataset.notes, *lesson.holdout.notes, *fit.notes, *_recall_notes(lesson, fit)],
        )
        details = {"labels": lesson.classes, "settings": {**fit.settings, **options.describe()}, **fit.details}
        details["findings"] = [asdict(finding) for finding in findings]
        run = Run(folder=folder, **vars(replace(evaluation, details=evaluation.details | details)))
        page = render_report(run, lesson, fit, exams.corrected, findings, library)
    begin_writing(folder)
    write_whole(folder / MODEL_NAME, serialise_model(fit.model, _metadata(lesson, fit)))
    for name, content in fit.files.items():
        write_whole(folder / name, content)
    _write_predictions(folder / PREDICTIONS_NAME, exams.corrected, study)
    write_whole(run.report, page)
    return run


def _fit(lesson: Lesson, library: Library, recipe: ClassifierRecipe | None, options: Options, folder: Path) -> Fit:
    if recipe:
        from keenlens.tasks.classify.tuned import tune

        partition = require_partition(lesson, options.seed)
        return tune(lesson, partition, recipe, options, folder).answer(lesson, partition)
    if options.minutes:
        from keenlens.tasks.classify.ladder import fit_within

        return fit_within(lesson, library, options, folder)
    return fit_frozen(lesson, [Front.of(lesson.study.survey, library)], options.seed)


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
    learned = {fingerprint(lesson.study.survey.facts[row].digest) for row in np.flatnonzero(fit.learned)}
    return Metadata(
        task="classify",
        labels=lesson.classes,
        backbone=fit.backbone,
        backbone_licence=fit.licence,
        least_side=fit.least_side,
        multi_label=lesson.study.multi_label,
        recall_class=lesson.recall_class,
        trained_on=sorted(learned.union(lesson.earlier.trained_on if lesson.earlier else ())),
    )


def _write_predictions(path: Path, exam: Exam | None, study: Study) -> None:
    rows: list[tuple[object, ...]] = [
        ("path", "truth", "answer", "confidence", "unsure", "right", "loss", "group", "sha256")
    ]
    if exam:
        digests = {path: facts.digest for path, facts in zip(study.survey.paths, study.survey.facts, strict=True)}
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
                digests[exam.paths[row]],
            )
            for row in sorted(range(len(exam.paths)), key=exam.paths.__getitem__)
        ]
    write_csv(path, rows)
