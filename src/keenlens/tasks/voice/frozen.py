"""The default: a head on frozen speech features, scored on the test split or by nested cross-validation."""

from dataclasses import replace
from functools import partial

import numpy as np
import onnx

from keenlens.audit.partition import Partition
from keenlens.datasets.splits import assign_folds
from keenlens.features.cache import Cache
from keenlens.features.whisper import WHISPER_BASE
from keenlens.model.graph import Graph
from keenlens.model.runtime import Session
from keenlens.progress import map_on_cores
from keenlens.tasks.voice.correlation import Head, fit_head
from keenlens.tasks.voice.exam import Answer, Exam, sit_exam
from keenlens.tasks.voice.face_side import FaceSide, fit_face_side, require_speakers
from keenlens.tasks.voice.faces import FaceEncoder
from keenlens.tasks.voice.fitted import Fitted
from keenlens.tasks.voice.hearing import ELSEWHERE, SHORT, WHOLE, Hearing
from keenlens.tasks.voice.study import Study
from keenlens.training.options import Options
from keenlens.wording import count

_FOLDS = 5


def fit_frozen(study: Study, encoder: FaceEncoder, store: Cache, options: Options) -> Fitted:
    plan, hearing = _plan(study, options.seed), Hearing(study, store)
    rows = np.flatnonzero(plan.training)
    require_speakers(study, rows)
    title = f"Listening to {count(len(rows), 'clip')}, as recorded and in another room"
    takes = np.array(list(map_on_cores(partial(hearing.features, takes=(WHOLE, ELSEWHERE)), rows.tolist(), title)))

    def fit(among: np.ndarray) -> tuple[FaceSide, Head]:
        side = fit_face_side(study, rows[among])
        return side, fit_head(study, rows[among], takes[among], side, options.seed)

    side, head = fit(np.ones(len(rows), bool))
    examine = partial(_examine, study, hearing, encoder)
    answers = examine(np.flatnonzero(plan.scored), side, head, 0, 1) if plan.scored.any() else []
    if not answers and (number := min(_FOLDS, len(set(study.speakers)) // 3)) > 1:
        folds = assign_folds(np.ones((len(rows), 1), bool), study.speakers[rows], number, options.seed)
        for fold in range(number):
            answers += examine(rows[folds == fold], *fit(folds != fold), fold, number)
        method = f"Scored by nested cross-validation over {len(set(study.speakers)):,} speakers, then refitted."
        plan = replace(plan, method=method)
    return Fitted(
        graph=_append(Graph(hearing.backbone), "features", side, head),
        side=side,
        embedding=head.face,
        plan=plan,
        exam=Exam(study, answers),
        backbone=WHISPER_BASE.repository,
        licence=WHISPER_BASE.licence,
        settings={"network": WHISPER_BASE.repository, **head.settings},
    )


def _plan(study: Study, seed: int) -> Partition:
    aside = study.pool.splits == study.labels.held_out_split
    if aside.all() or not aside.any():
        every = np.ones(len(study.clips), bool)
        return Partition(every, ~every, ~every, "", (), ())
    plan = study.partition(seed)
    return replace(plan, training=plan.training | plan.validation, validation=np.zeros_like(aside))


def _append(graph: Graph, features: str, side: FaceSide, head: Head) -> onnx.ModelProto:
    side.decoder.append(graph, head.code.append(graph, features))
    graph.output("embedding", head.voice.append(graph, features), np.float32, [head.face.matrix.shape[1]])
    return graph.proto


def _examine(
    study: Study,
    hearing: Hearing,
    encoder: FaceEncoder,
    rows: np.ndarray,
    side: FaceSide,
    head: Head,
    fold: int,
    folds: int,
) -> list[Answer]:
    """By the model's own operators, on the cached features."""
    graph = Graph()
    session = Session(_append(graph, graph.input("features", np.float16, ["width"]), side, head))
    return sit_exam(
        study,
        rows,
        lambda row: [session.run(one) for one in hearing.features(row, (WHOLE, SHORT))],
        lambda row: head.face(study.features[[row]])[0],
        encoder,
        side.mean_face(encoder),
        fold,
        folds,
    )
