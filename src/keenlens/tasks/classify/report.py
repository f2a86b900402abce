"""The evidence that a classifier's report shows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from keenlens.features.library import Library
from keenlens.report.charts import curves
from keenlens.report.page import Step, render
from keenlens.results import Finding, Run
from keenlens.tasks.classify.exam import Confusion, Exam
from keenlens.tasks.classify.fitting import Fit
from keenlens.tasks.classify.lesson import Lesson
from keenlens.wording import count, listing

# These keep a page of 200 classes readable, and under a few megabytes.
_TOP_LOSSES = 12
_CONFUSED_PAIRS = 8
_MATRIX_CLASSES = 16
_GRID_PICTURES = 400
_GOOD_ENOUGH = 0.9


@dataclass(frozen=True)
class Loss:
    path: Path
    truth: tuple[str, ...]
    answer: tuple[str, ...]
    confidence: float
    attention: np.ndarray


@dataclass(frozen=True)
class Examples:
    name: str
    pictures: int
    paths: list[Path]


def render_report(
    run: Run, lesson: Lesson, fit: Fit, exam: Exam | None, findings: list[Finding], library: Library
) -> str:
    evidence = {}
    if exam:
        shown = _most_confused_classes(exam)
        evidence = {
            "losses": _top_losses(exam, lesson, fit),
            "pairs": [(pair, _confused_paths(exam, pair)) for pair in exam.confusions[:_CONFUSED_PAIRS]],
            "matrix_names": [exam.classes[column] for column in shown],
            "matrix": exam.matrix[np.ix_(shown, shown)].tolist(),
            "class_scores": sorted(exam.class_scores, key=lambda score: score.recall.value if score.recall else 2),
        }
    return render(
        "classify/report.html",
        lesson.study.dataset.source,
        library.thumbnail,
        charts=curves({"": run.details["training"]}) if "training" in run.details else [],
        result=run,
        fit=fit,
        exam=exam,
        findings=findings,
        steps=next_steps(run, exam, findings, lesson),
        examples=_examples(lesson),
        **evidence,
    )


def next_steps(run: Run, exam: Exam | None, findings: Sequence[Finding], lesson: Lesson) -> list[Step]:
    steps = []
    kinds = Counter(finding.kind for finding in findings if finding.paths and finding.kind != "unreadable")
    if kinds:
        steps.append(Step(f"Go through {count(kinds.total(), 'finding')} in the data.", ["review", run.folder]))
    if exam:
        if "recall" in run.scores and not lesson.goal and run.scores["recall"].value < 0.95:
            again = ["train", lesson.study.dataset.source, "--recall", 0.95, "--positive", run.details["recall_class"]]
            steps.append(Step("If a miss costs more than a false alarm, ask for the recall you need.", again))
        if more_time_may_help(run):
            again = ["train", lesson.study.dataset.source, "--minutes", 5]
            steps.append(Step("More time is likely to help: these pictures are hard for a quick look.", again))
        scored = sorted((score.recall.value, score.name) for score in exam.class_scores if score.recall)
        if weak := [name for recall, name in scored if recall < 0.8]:
            steps.append(Step(f"Add pictures of {listing(weak)}, where the model finds under 80%."))
    return [*steps, Step("Use the model on new pictures.", ["predict", run.folder, "PICTURES"])]


def more_time_may_help(run: Run) -> bool:
    """Closer looks and fine-tuning gain little once the quick model makes few mistakes."""
    quick = run.details["settings"]["minutes"] is None and "recipe" not in run.details
    alarms = run.scores["false_alarms"].value if "false_alarms" in run.scores else 0
    return (
        quick
        and min(run.scores[name].value for name in ("accuracy", "recall") if name in run.scores) - alarms < _GOOD_ENOUGH
    )


def _top_losses(exam: Exam, lesson: Lesson, fit: Fit) -> list[Loss]:
    places = {lesson.study.samples[row].path: place for place, row in enumerate(fit.rows)}
    return [
        Loss(
            exam.paths[row],
            exam.names(exam.targets[row]),
            exam.names(exam.answers.chosen[row]),
            float(exam.answers.confidence[row]),
            fit.attention[places[exam.paths[row]]],
        )
        for row in np.argsort(-exam.losses)[:_TOP_LOSSES]
    ]


def _confused_paths(exam: Exam, pair: Confusion) -> list[Path]:
    truth, answer = exam.classes.index(pair.truth), exam.classes.index(pair.answer)
    rows = np.flatnonzero(exam.targets[:, truth] & exam.answers.chosen[:, answer] & ~exam.right)
    return [exam.paths[row] for row in rows[:4]]


def _most_confused_classes(exam: Exam) -> list[int]:
    ranked = dict.fromkeys([*(name for pair in exam.confusions for name in (pair.truth, pair.answer)), *exam.classes])
    return sorted(exam.classes.index(name) for name in list(ranked)[:_MATRIX_CLASSES])


def _examples(lesson: Lesson) -> list[Examples]:
    study = lesson.study
    each = int(np.clip(64 // len(study.classes), 2, 8)) if len(study.classes) <= _GRID_PICTURES // 2 else 1
    grid = []
    for name, column in list(zip(study.classes, study.targets.T, strict=True))[:_GRID_PICTURES]:
        rows = np.flatnonzero(column & study.kept)
        spread = np.unique(np.linspace(0, len(rows) - 1, each).astype(int))
        grid.append(Examples(name, len(rows), [study.samples[row].path for row in rows[spread]]))
    return grid
