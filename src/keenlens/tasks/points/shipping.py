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
from keenlens.tasks.points.budget import plan_budget
from keenlens.tasks.points.finder_fitting import train_finder
from keenlens.tasks.points.finder_graph import Search, build_finder
from keenlens.tasks.points.finding import FINDER, Finder
from keenlens.tasks.points.fitting import Placer, plan_job, train_placer
from keenlens.tasks.points.lesson import Lesson
from keenlens.tasks.points.placer_graph import build_placer_graph
from keenlens.tasks.points.recipes import HEAT_MAPS
from keenlens.tasks.points.shapes import distances, into_box, known_mean, longer_side
from keenlens.tasks.points.stages import Details, Stages
from keenlens.training.checkpoint import Stored, serialise_tensors
from keenlens.training.export import export_network
from keenlens.training.networks import licence_of
from keenlens.training.options import OWN_NETWORK, Options

# A subject is taken to be there from this share of the confidence that nine in ten validation subjects reach.
# A lone subject is expected in every picture, so it takes less.
_PRESENT, _LONE_PRESENT = 0.72, 0.55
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
    recipe, training, validation = lesson.recipe, lesson.training, lesson.rows_of(lesson.partition.validation)
    job, reserve = plan_job(lesson, rows := np.concatenate([training, validation]), len(training), options), 0.0
    if recipe.network != HEAT_MAPS.network:
        # An unknown network may not export, which is better learned before training than after.
        started = time.monotonic()
        _export(job.start, lesson)
        reserve = time.monotonic() - started
    budget = plan_budget(lesson, options.seconds_left - reserve)
    asked = np.arange(0 if budget.rereads or not len(validation) else len(training), len(rows))
    placer = train_placer(job, folder / CHECKPOINT_NAME, budget.placer, asked)
    weights, files, identity, session = {"placer": placer.network.state_dict()}, {}, None, None
    if lesson.finds:
        search = Search.of(lesson.framing.boxes[training], lesson.study.pictures[training])
        finder = train_finder(lesson, search, budget.finder, options.seed)
        graph = build_finder(export_network(finder, (1, 3, 64, 64), free=(2, 3)), search, single=lesson.single)
        identity, session = fingerprint(digest(graph.SerializeToString())), Session(graph)
        weights["finder"] = finder.state_dict()
        files[FINDER_NAME] = serialise_model(graph, _describe_finder(finder, search, identity))
    graph, metadata = _placer_graph(lesson, placer, rows[asked], len(validation)), _describe(lesson, placer, identity)
    files |= {MODEL_NAME: serialise_model(graph, metadata), WEIGHTS_NAME: serialise_tensors(Stored(weights, {}))}
    model = ModelFile(folder / MODEL_NAME, metadata, Session(graph))
    return Shipment(Stages(model, session), files, placer, rows[asked])


def _placer_graph(lesson: Lesson, placer: Placer, answered: np.ndarray, validating: int) -> onnx.ModelProto:
    """The last of the `answered` rows are `validating`, and set its confidence. If there are none, all do."""
    recipe, judged, confidence, least = lesson.recipe, slice(-validating, None), None, 0.0
    if recipe.head == "dense":
        errors = distances(placer.answers, lesson.points[answered]) / longer_side(lesson.study.boxes[answered])[:, None]
        confidence = np.nan_to_num(known_mean(np.where(np.isnan(errors), np.nan, errors < _NEAR)[judged], 0))
    else:
        least = (_LONE_PRESENT if lesson.single else _PRESENT) * float(np.quantile(placer.confidence[judged], 0.1))
    network = _export(placer.network, lesson)
    return build_placer_graph(network, lesson.framing, recipe.shape, recipe.views, lesson.mirror, confidence, least)


def _describe_finder(finder: Finder, search: Search, identity: str) -> Metadata:
    return Metadata(
        task="points finder",
        labels=[],
        backbone=FINDER.network,
        backbone_licence=licence_of(finder.trunk.trunk),
        least_side=search.top_side,
        trained_on=[],
        details={"identity": identity},
    )


def _export(network: nn.Module, lesson: Lesson) -> onnx.ModelProto:
    recipe = lesson.recipe
    return export_network(_FirstColumns(network), (1, 3, *recipe.shape), traced=recipe.network != OWN_NETWORK)


def _describe(lesson: Lesson, placer: Placer, finder: str | None) -> Metadata:
    study, partition, rows = lesson.study, lesson.partition, lesson.training
    boxed = bool(study.boxed.any()) and not lesson.framing.whole
    boxes = (study.boxes if boxed else study.pictures)[rows]
    details = Details(
        layout=list(study.labels.names),
        eye_corners=study.eye_corners,
        mean_shape=known_mean(into_box(lesson.points[rows], boxes), 0).round(4).tolist(),
        boxed=boxed,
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
