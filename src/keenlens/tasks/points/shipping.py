"""From a lesson to its two model files, within a budget."""

import time
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import onnx
from torch import Tensor, nn

from keenlens.media.files import digest
from keenlens.model.file import MODEL_NAME, Metadata, ModelFile, fingerprint, serialise_model
from keenlens.model.run_folder import CHECKPOINT_NAME, FINDER_NAME, WEIGHTS_NAME
from keenlens.model.runtime import Session
from keenlens.tasks.points.finder_graph import Search, build_finder
from keenlens.tasks.points.finding import FINDER
from keenlens.tasks.points.fitting import MOST_FINDER_SECONDS, Placer, plan_job, train_finder, train_placer
from keenlens.tasks.points.lesson import Lesson
from keenlens.tasks.points.placer_graph import build_placer_graph
from keenlens.tasks.points.recipes import HEAT_MAPS
from keenlens.tasks.points.shapes import distances, into_box, known_mean, longer_side
from keenlens.tasks.points.stages import Details, Stages
from keenlens.training.checkpoint import Stored, serialise_tensors
from keenlens.training.export import export_network
from keenlens.training.networks import licence_of
from keenlens.training.options import OWN_NETWORK, Options

# What a budget keeps back, in seconds: for each file's export, for scoring a subject, and for a second look at one.
_EXPORTING, _SCORING, _REREADING = 1.0, 0.004, 0.001
# Looking again at the training labels may take this share of a budget.
_REREADING_SHARE = 0.05
# A dense network's confidence is the share of its validation answers within this share of the subject's size.
_NEAR = 0.05


@dataclass(frozen=True)
class Shipment:
    """`files` go into the run folder by name. The placer's `answers` are for the study's rows `answered`."""

    stages: Stages
    files: dict[str, bytes]
    placer: Placer
    answered: np.ndarray


class _FirstColumns(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, pixels: Tensor) -> Tensor:
        return self.network(pixels)[..., :3]


def ship(lesson: Lesson, options: Options, folder: Path) -> Shipment:
    study, recipe, training = lesson.study, lesson.recipe, lesson.training
    rows = np.concatenate([training, lesson.rows_of(lesson.partition.validation)])
    job, finds = plan_job(lesson, rows, len(training), options), bool(recipe.finder) and recipe.crop == "box"
    exporting = _EXPORTING
    if recipe.network != HEAT_MAPS.network:
        # An unknown network may not export, which is better learned before training than after.
        started = time.monotonic()
        _export(job.start, lesson)
        exporting += time.monotonic() - started
    effort = (recipe.size / HEAT_MAPS.size) ** 2
    rereading = _REREADING * effort * len(rows)
    asked = np.arange(
        0 if rereading < _REREADING_SHARE * options.seconds_left else min(len(training), len(rows) - 1), len(rows)
    )
    scoring = _SCORING * effort * (1 + 2 * finds) * len(study.rows_of(lesson.partition.scored))
    seconds = options.seconds_left - exporting - finds * _EXPORTING - scoring - _REREADING * effort * len(asked)
    finder_seconds = finds and min(recipe.finder * seconds, MOST_FINDER_SECONDS)
    placer = train_placer(job, folder / CHECKPOINT_NAME, seconds - finder_seconds, asked)

    weights, files, identity, session = {"placer": placer.network.state_dict()}, {}, None, None
    if finds:
        search = Search.of(lesson.framing.boxes[training], study.pictures[training])
        finder = train_finder(lesson, search, finder_seconds if options.minutes else np.inf, options.seed)
        graph = build_finder(export_network(finder, (1, 3, 64, 64), free=(2, 3)), search, single=lesson.single)
        identity = fingerprint(digest(graph.SerializeToString()))
        metadata = Metadata(
            task="points finder",
            labels=[],
            backbone=FINDER.network,
            backbone_licence=licence_of(finder.trunk.trunk),
            least_side=search.top_side,
            trained_on=[],
            details={"identity": identity},
        )
        weights["finder"], files[FINDER_NAME], session = (
            finder.state_dict(),
            serialise_model(graph, metadata),
            Session(graph),
        )

    confidence = None
    if recipe.head == "dense":
        judged = asked >= min(len(training), len(rows) - 1)
        errors = distances(placer.answers, lesson.points[rows[asked]]) / longer_side(study.boxes[rows[asked]])[:, None]
        confidence = np.nan_to_num(known_mean(np.where(np.isnan(errors), np.nan, errors < _NEAR)[judged], 0))
    graph = build_placer_graph(
        _export(placer.network, lesson), lesson.framing, recipe.shape, recipe.views, lesson.mirror, confidence
    )
    metadata = _describe(lesson, placer, identity)
    files |= {MODEL_NAME: serialise_model(graph, metadata), WEIGHTS_NAME: serialise_tensors(Stored(weights, {}))}
    return Shipment(
        Stages(ModelFile(folder / MODEL_NAME, metadata, Session(graph)), session), files, placer, rows[asked]
    )


def _export(network: nn.Module, lesson: Lesson) -> onnx.ModelProto:
    recipe = lesson.recipe
    return export_network(_FirstColumns(network), (1, 3, *recipe.shape), traced=recipe.network != OWN_NETWORK)


def _describe(lesson: Lesson, placer: Placer, finder: str | None) -> Metadata:
    study, partition, rows = lesson.study, lesson.partition, lesson.training
    boxes = np.where(
        study.boxed[rows, None], study.boxes[rows], study.pictures[rows] if lesson.single else study.boxes[rows]
    )
    details = Details(
        layout=list(study.labels.names),
        eye_corners=study.eye_corners,
        mirror=None if lesson.mirror is None else lesson.mirror.tolist(),
        mean_shape=known_mean(into_box(lesson.points[rows], boxes), 0).round(4).tolist(),
        single=lesson.single,
        whole_picture=lesson.framing.whole,
        finder=finder,
    )
    learned = {fingerprint(study.digests[scene]) for scene in np.flatnonzero(partition.training | partition.validation)}
    trunk = placer.network.get_submodule("trunk")
    return Metadata(
        task="points",
        labels=lesson.names,
        backbone=lesson.recipe.network,
        backbone_licence=licence_of(getattr(trunk, "trunk", trunk))
        if lesson.recipe.pretrained
        else "no pretrained weights",
        least_side=lesson.framing.least_side,
        trained_on=sorted(learned.union(lesson.earlier.metadata.trained_on if lesson.earlier else ())),
        details=asdict(details),
    )
