"""The evidence that a reader's report shows."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image, ImageFilter
from rapidfuzz.distance import Levenshtein

from keenlens.model.file import ModelFile
from keenlens.report.charts import Chart, curves, line_chart
from keenlens.report.page import Step, render
from keenlens.results import Finding, Run
from keenlens.tasks.text.doubts import RARE
from keenlens.tasks.text.exam import Exam
from keenlens.tasks.text.lesson import Lesson
from keenlens.tasks.text.reader import Answer, read_line
from keenlens.tasks.text.script import clusters, is_mark
from keenlens.tasks.text.study import Study
from keenlens.wording import count

if TYPE_CHECKING:
    from keenlens.tasks.text.fitting import Fitted

_WORST = 12
# Gaussian blurs, with the standard deviation as a share of the line's height, tried on about this many characters.
BLURS, _BLURRED_CHARACTERS = (0, 0.02, 0.04, 0.06, 0.08, 0.11), 600


@dataclass(frozen=True)
class Case:
    """`truth` and `answer` are stretches of text, each with whether it differs from the other's."""

    name: str
    truth: list[tuple[str, bool]]
    answer: list[tuple[str, bool]]
    confidence: float


def render_report(
    run: Run, lesson: Lesson, fitted: Fitted, model: ModelFile, exam: Exam | None, findings: list[Finding]
) -> str:
    study = lesson.study
    counts = Counter("".join(study.texts[row] for row in (*lesson.training, *lesson.validation)))
    needed = counts.keys() | {one for row in (exam.rows if exam else ()) for one in study.texts[row]}
    rare = [] if lesson.press else sorted((counts[one], one) for one in needed if counts[one] < RARE)
    return render(
        "text/report.html",
        study.labels.source,
        study.thumbnail,
        lines=True,
        result=run,
        lesson=lesson,
        steps=_next_steps(run, findings, lesson, len(rare)),
        cases=_worst(exam) if exam else None,
        blur=_against_blur(model, exam) if exam else None,
        rare=rare,
        describe=_describe,
        examples=fitted.examples,
        charts=curves({"": run.details["training"]}),
        findings=findings,
        weights=sum(weight.numel() for weight in fitted.network.parameters()),
    )


def blurred_rows(study: Study, scored: np.ndarray) -> np.ndarray:
    """The rows that each blur is tried on."""
    step = sum(len(study.texts[row]) for row in scored) // _BLURRED_CHARACTERS
    return scored[:: max(1, min(step, len(scored) // 8))]


def mark_differences(truth: str, answer: str) -> tuple[list[tuple[str, bool]], list[tuple[str, bool]]]:
    """A combining mark stays with its letter."""
    first, second = clusters(truth), clusters(answer)
    changes = Levenshtein.opcodes(first, second)
    return (
        [("".join(first[one.src_start : one.src_end]), one.tag != "equal") for one in changes],
        [("".join(second[one.dest_start : one.dest_end]), one.tag != "equal") for one in changes],
    )


def _next_steps(run: Run, findings: Sequence[Finding], lesson: Lesson, rare: int) -> list[Step]:
    steps = []
    if doubts := sum(finding.kind != "unreadable" for finding in findings):
        steps.append(Step(f"Go through {count(doubts, 'finding')} in the transcriptions.", ["review", run.folder]))
    if run.details["settings"]["minutes"] is None and not lesson.framing.width:
        steps.append(Step("More time makes fewer mistakes.", ["train", lesson.study.labels.source, "--minutes", 5]))
    advice = f"Transcribe more lines{', above all with the rare characters below' * bool(rare)}. The model types ahead."
    return [
        *steps,
        Step(advice, ["review", "NEW", "--model", run.folder]),
        Step("Read new lines or pages.", ["predict", run.folder, "INPUT", "--out", "text"]),
    ]


def _worst(exam: Exam) -> list[Case]:
    ranked = np.lexsort((-exam.edits, -exam.edits / exam.lengths))[: min(_WORST, np.count_nonzero(exam.edits))]
    return [
        Case(exam.study.lines[exam.rows[at]].name, *mark_differences(*exam.pairs[at]), exam.answers[at].confidence)
        for at in ranked
    ]


def _against_blur(model: ModelFile, exam: Exam) -> Chart:
    def read_blurred(_: int, image: Image.Image) -> list[Answer]:
        return [read_line(model, image.filter(ImageFilter.GaussianBlur(blur * image.height))) for blur in BLURS]

    rows = blurred_rows(exam.study, exam.rows)
    answers = zip(*exam.study.visit(rows, read_blurred, "Trying blurs"), strict=True)
    exams = dict(zip(100 * np.array(BLURS), (Exam(exam.study, rows, list(one)) for one in answers), strict=True))
    lines = {
        "characters": [(x, 100 * max(0, 1 - one.edits.sum() / one.lengths.sum())) for x, one in exams.items()],
        "whole lines": [(x, 100 * (one.edits == 0).mean()) for x, one in exams.items()],
    }
    return line_chart(lines, "Gaussian blur: standard deviation (% of the line's height)", "Right (%)")


def _describe(character: str) -> tuple[str, str]:
    """How to show it, and its name."""
    if not character:
        return "", "nothing"
    return "◌" * is_mark(character) + character, unicodedata.name(character, f"U+{ord(character):04X}").capitalize()
