"""The evidence that a keypoint model's report shows."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from keenlens.media.thumbnails import make_thumbnail
from keenlens.report.charts import Chart, curves, line_chart
from keenlens.report.page import Step, render
from keenlens.results import Finding, Run
from keenlens.tasks.points.drawing import close_up, draw_points, labelled_thumbnails, own_colours
from keenlens.tasks.points.exam import Exam
from keenlens.tasks.points.lesson import Lesson
from keenlens.tasks.points.networks import list_layers
from keenlens.tasks.points.shapes import known_mean
from keenlens.tasks.points.shipping import Shipment
from keenlens.training.networks import first_filters
from keenlens.wording import count

_CASES = 8
_EXAMPLE_SIDE = 240


@dataclass(frozen=True)
class Case:
    path: Path
    picture: bytes
    error: float
    pixels: float


def render_report(run: Run, lesson: Lesson, shipment: Shipment, exam: Exam | None, findings: list[Finding]) -> str:
    placer, evidence = shipment.placer, {}
    if exam and "nme" in run.scores:
        ranked = np.argsort(exam.errors)[: (~np.isnan(exam.errors)).sum()]
        shown = min(_CASES, max(1, len(ranked) // 2))
        each = zip(
            lesson.names, known_mean(exam.pixels, 0), known_mean(exam.pixels / exam.units[:, None], 0), strict=True
        )
        evidence = {
            "cases": {"Worst": _cases(exam, ranked[::-1][:shown]), "Best": _cases(exam, ranked[:shown])},
            "cumulative": _cumulative_errors(exam),
            "each_point": sorted((one for one in each if not np.isnan(one[1])), key=lambda one: -one[2]),
        }
    return render(
        "points/report.html",
        lesson.study.labels.source,
        labelled_thumbnails(lesson.study),
        result=run,
        scored=bool(evidence),
        steps=_next_steps(run, findings, lesson),
        findings=findings,
        charts=curves({"": run.details["training"]}),
        filters=first_filters(placer.network),
        layers=list_layers(placer.network, lesson.recipe.shape),
        examples=[_example(*pair) for pair in zip(*placer.examples, strict=True)],
        metadata=shipment.stages.model.metadata,
        lesson=lesson,
        **evidence,
    )


def _next_steps(run: Run, findings: Sequence[Finding], lesson: Lesson) -> list[Step]:
    steps, source = [], lesson.study.labels.source
    if doubts := sum(finding.kind != "unreadable" for finding in findings):
        steps.append(Step(f"Go through {count(doubts, 'finding')} in the labels.", ["review", run.folder]))
    if run.details["settings"]["minutes"] is None and lesson.recipe.head == "heat-maps":
        steps.append(Step("More time makes the points more exact.", ["train", source, "--minutes", 5]))
    return [
        *steps,
        Step("Label the pictures or frames that it is least sure of.", ["review", "NEW", "--model", run.folder]),
        Step("Use the model on new pictures or videos.", ["predict", run.folder, "INPUT", "--out", "points.csv"]),
    ]


def _cases(exam: Exam, places: np.ndarray) -> list[Case]:
    cases = []
    for place in places:
        path, box = exam.study.scenes[exam.study.scene_of[row := exam.rows[place]]].path, exam.study.boxes[row]
        picture = close_up(path, box, exam.truth[place], exam.answers[place])
        cases.append(Case(path, picture, exam.errors[place], np.nanmean(exam.pixels[place])))
    return cases


def _cumulative_errors(exam: Exam) -> Chart:
    """A subject that was not found is never within any error."""
    kinds = {"model": exam.answers, "model without boxes": exam.unaided, "mean shape": exam.baseline}
    limits = np.linspace(0, max(2.5 * np.nanquantile(exam.errors, 0.9), 1e-4), 80)
    lines = {
        name: list(zip(100 * limits, 100 * (exam.errors_of(answers) <= limits[:, None]).mean(1), strict=True))
        for name, answers in kinds.items()
        if answers is not None
    }
    return line_chart(lines, "Error (%)", "Subjects within that error (%)")


def _example(pixels: np.ndarray, points: np.ndarray) -> bytes:
    size = np.array(pixels.shape[1::-1]) * _EXAMPLE_SIDE // max(pixels.shape[:2])
    image = Image.fromarray(pixels).resize(tuple(size.tolist()), Image.Resampling.BICUBIC)
    draw_points(image, (points + 1) * size / 2 - 0.5, own_colours(len(points)), _EXAMPLE_SIDE)
    return make_thumbnail(image, _EXAMPLE_SIDE)
