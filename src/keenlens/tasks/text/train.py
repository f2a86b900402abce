"""From transcriptions to a run folder's model, predictions and report."""

from collections import Counter
from dataclasses import asdict, replace
from pathlib import Path
from statistics import median_low

import numpy as np

from keenlens.datasets.text import LineSet
from keenlens.media.pages import PAGE_SIDE
from keenlens.model.file import MODEL_NAME, Metadata, ModelFile, fingerprint, serialise_model
from keenlens.model.run_folder import CHECKPOINT_NAME, PREDICTIONS_NAME, WEIGHTS_NAME, begin_writing
from keenlens.model.runtime import Session
from keenlens.results import Inputs, Run
from keenlens.storage import write_csv, write_whole
from keenlens.tasks.text.doubts import find_faults
from keenlens.tasks.text.exam import Exam, judge, sit_exam
from keenlens.tasks.text.ink import measure_margins
from keenlens.tasks.text.lesson import Lesson, plan_lesson
from keenlens.tasks.text.line_pictures import LINE_SIDE
from keenlens.tasks.text.reader import Details
from keenlens.tasks.text.report import BLURS, blurred_rows, render_report
from keenlens.training import require_torch
from keenlens.training.options import Options

# Seconds for the export and the report, and for reading a column of the default network's input.
_FINISHING, _A_COLUMN = 0.7, 5e-6
# Looking for mistakes among the transcriptions may take this share of the time.
_REREADING_SHARE = 0.02
_MEASURED_LINES = 60
# Longer lines are from pages, however much their paper varies.
_LONGEST_ON_A_THING = 20


def train(labels: LineSet, folder: Path, options: Options) -> Run:
    require_torch()
    lesson = plan_lesson(labels, options)
    from keenlens.tasks.text.fitting import fit
    from keenlens.tasks.text.reader_graph import build_reader_graph
    from keenlens.training.checkpoint import Stored, serialise_tensors
    from keenlens.training.export import export_network

    study, framing, metadata = lesson.study, lesson.framing, _describe(lesson)
    scored, reread = np.flatnonzero(lesson.partition.scored), np.arange(len(study.lines))
    costs = _A_COLUMN * np.array([framing.width_for(aspect) for aspect in study.aspects])
    reread = reread if costs.sum() < _REREADING_SHARE * options.seconds_left else lesson.validation
    reserve = _FINISHING + costs[np.concatenate([scored, reread, *[blurred_rows(study, scored)] * len(BLURS)])].sum()
    fitted = fit(lesson, options, reread, options.seconds_left - reserve, folder / CHECKPOINT_NAME)
    shape = (1, framing.channels, framing.height, framing.width or 64)
    network = export_network(fitted.network, shape, free=() if framing.width else (3,))
    graph = build_reader_graph(network, framing, lesson.script)
    model = ModelFile(folder / MODEL_NAME, metadata, Session(graph))
    exam, findings, history = sit_exam(model, study, scored), find_faults(study, fitted.opinions), fitted.history
    inputs = Inputs(len(lesson.training) + len(lesson.validation) + len(scored), lesson.skipped)
    evaluation = judge(exam, model, lesson.partition.method, inputs, [*lesson.notes, *history.notes])
    details = {
        "labels": metadata.labels,
        "settings": fitted.recipe.describe() | {"fresh": lesson.press is not None} | options.describe(),
        "recipe": fitted.recipe.describe(),
        "validation_loss": history.kept_loss,
        "training": history.describe(fitted.hardware),
        "findings": [asdict(finding) for finding in findings],
    }
    run = Run(folder=folder, **vars(replace(evaluation, details=evaluation.details | details)))
    page = render_report(run, lesson, fitted, model, exam, findings)
    begin_writing(folder)
    write_whole(run.model, serialise_model(graph, metadata))
    write_whole(folder / WEIGHTS_NAME, serialise_tensors(Stored({"reader": fitted.network.state_dict()}, {})))
    _write_predictions(folder / PREDICTIONS_NAME, exam)
    write_whole(run.report, page)
    return run


def _describe(lesson: Lesson) -> Metadata:
    study, rows = lesson.study, lesson.training
    texts = [study.texts[row] for row in rows]
    measured = study.visit(rows[:: -(-len(rows) // _MEASURED_LINES)], lambda _, image: image, "Measuring margins")
    usual = median_low(map(len, texts))
    details = Details(
        from_right=lesson.script.from_right,
        photos=lesson.photos and usual <= _LONGEST_ON_A_THING,
        margins=measure_margins(measured),
        width=lesson.framing.width,
        guess=Counter("".join(texts)).most_common(1)[0][0] * usual,
    )
    learned = {fingerprint(study.glances[row].digest) for row in (*rows, *lesson.validation)}
    return Metadata(
        task="text",
        labels=list(lesson.script.alphabet),
        backbone=lesson.recipe.network,
        backbone_licence="no pretrained weights",
        least_side=LINE_SIDE if details.photos else PAGE_SIDE,
        trained_on=sorted(learned.union(lesson.earlier.metadata.trained_on if lesson.earlier else ())),
        details=asdict(details),
    )


def _write_predictions(path: Path, exam: Exam | None) -> None:
    """`error` is a line's edits over its length."""
    rows: list[list[object]] = [["path", "truth", "text", "confidence", "error", "group", "sha256"]]
    for place, row in enumerate(exam.rows) if exam else ():
        assert exam is not None
        answer, error = exam.answers[place], exam.edits[place] / exam.lengths[place]
        figures = [round(answer.confidence, 4), round(error, 6), exam.study.pool.groups[row]]
        name, identity = exam.study.lines[row].name, exam.study.glances[row].digest
        rows.append([name, exam.study.texts[row], answer.text, *figures, identity])
    write_csv(path, rows)
