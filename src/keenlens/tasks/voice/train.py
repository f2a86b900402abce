"""From clips to a run folder's models, predictions and report."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from keenlens.datasets.voice import ClipSet
from keenlens.features.cache import Cache
from keenlens.features.dinov2 import DINOV2_BASE
from keenlens.model.file import Metadata, fingerprint, serialise_model
from keenlens.model.graph import Graph
from keenlens.model.run_folder import CHECKPOINT_NAME, FACE_NAME, PREDICTIONS_NAME, SAMPLES_NAME, begin_writing
from keenlens.progress import log
from keenlens.results import Inputs, Run
from keenlens.storage import write_csv, write_whole
from keenlens.tasks.voice.exam import Exam, judge
from keenlens.tasks.voice.faces import FEATURES, PretrainedEncoder
from keenlens.tasks.voice.frozen import fit_frozen
from keenlens.tasks.voice.landmarks import Keypoints, open_landmarker
from keenlens.tasks.voice.marking import NOTICE
from keenlens.tasks.voice.portraits import SIDE
from keenlens.tasks.voice.recipes import choose_recipe
from keenlens.tasks.voice.report import render_report, sample_sheet
from keenlens.tasks.voice.study import study_clips
from keenlens.training import require_torch
from keenlens.training.options import Options


def train(labels: ClipSet, folder: Path, options: Options) -> Run:
    if recipe := choose_recipe(options):
        require_torch()
    elif options.minutes:
        log.warning("The default needs no more time than it takes, so --minutes has no effect without a recipe.")
    landmarker, encoder = open_landmarker(options.landmarks), PretrainedEncoder()
    with closing(Cache()) as store:
        study = study_clips(labels, landmarker, encoder, store)
        if recipe:
            from keenlens.tasks.voice.tuned import fit_tuned

            store.commit()
            fitted = fit_tuned(study, encoder, recipe, options, folder / CHECKPOINT_NAME)
        else:
            fitted = fit_frozen(study, encoder, store, options)
    plan, learned = fitted.plan, np.flatnonzero(fitted.plan.training | fitted.plan.validation)
    inputs = Inputs(len(learned) + int(plan.scored.sum()), study.skipped + plan.left_out, "clip")
    evaluation = judge(fitted.exam, plan.method, inputs, (*plan.notes, *fitted.notes))
    details = fitted.details | {"settings": fitted.settings | options.describe(), "findings": []}
    run = Run(folder=folder, **vars(replace(evaluation, details=evaluation.details | details)))
    metadata = Metadata(
        task="voice",
        labels=[],
        backbone=f"{fitted.backbone}; {DINOV2_BASE.repository}",
        backbone_licence=f"{fitted.licence}; {DINOV2_BASE.licence}",
        least_side=SIDE,
        trained_on=sorted({fingerprint(study.digests[row]) for row in learned}),
        details={
            "notice": NOTICE,
            "own_landmarks": options.landmarks is not None,
            "mean_face": fitted.side.mean_face(encoder).tolist(),
        },
    )
    faces = Graph(encoder.graph())
    faces.output("features", "features", np.float16, list(FEATURES))
    faces.output("embedding", fitted.embedding.append(faces, "features"), np.float32, None)
    page = render_report(run, fitted, metadata)
    begin_writing(folder)
    write_whole(run.model, serialise_model(fitted.graph, metadata))
    write_whole(folder / FACE_NAME, faces.proto.SerializeToString())
    if isinstance(landmarker, Keypoints):
        landmarker.copy_into(folder)
    if sheet := sample_sheet(fitted.exam):
        write_whole(folder / SAMPLES_NAME, sheet)
    _write_predictions(folder / PREDICTIONS_NAME, fitted.exam)
    write_whole(run.report, page)
    return run


def _write_predictions(path: Path, exam: Exam) -> None:
    """`error` is the share of other speakers' faces that fitted the voice better than its own."""
    rows: list[list[object]] = [["path", "truth", "rank", "gallery", "error", "group", "sha256"]]
    for place in np.flatnonzero(exam.ranks.contested) if exam.answers else ():
        row, ranks = exam.rows[place], exam.ranks
        figures = [f"{ranks.ahead[place] + 1:g}", ranks.others[place] + 1, round(1 - ranks.wins[place], 6)]
        clip = exam.study.clips[row]
        rows.append([clip.name, clip.speaker, *figures, ranks.speakers[place], exam.study.digests[row]])
    write_csv(path, rows)
