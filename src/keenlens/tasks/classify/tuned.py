"""From a trained network, alone or blended with a frozen classifier, to a model file and its honest answers."""

import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx

from keenlens.errors import DataError
from keenlens.features.looks import CLASS_TOKEN
from keenlens.features.views import Window, least_side_for, turned_views
from keenlens.model.graph import Graph
from keenlens.model.inference import Input, run_on_pictures
from keenlens.model.run_folder import CHECKPOINT_NAME, WEIGHTS_NAME
from keenlens.model.runtime import Session
from keenlens.results import Skipped
from keenlens.tasks.classify.answers import Answers
from keenlens.tasks.classify.decision import Decision, add_outputs, fit_decision
from keenlens.tasks.classify.fitting import Fit
from keenlens.tasks.classify.frozen import FrozenClassifier
from keenlens.tasks.classify.lesson import Lesson
from keenlens.tasks.classify.network import Classifier, Explained
from keenlens.tasks.classify.partition import Partition
from keenlens.tasks.classify.settings import ClassifierRecipe
from keenlens.tasks.classify.tuning import Trained, plan_job, train_network
from keenlens.training.checkpoint import Stored, serialise_tensors
from keenlens.training.export import append_network, export_network
from keenlens.training.networks import first_filters, licence_of
from keenlens.training.options import Options

# Exporting, opening the model twice, and writing it with the report.
_FINISHING_SECONDS = 2.5


@dataclass(frozen=True)
class Tuned:
    """A finished model that has not met the scored rows yet.

    `validation_scores` are its raw scores, and `own_scores` the network's part of them.
    """

    trained: Trained
    partner: FrozenClassifier | None
    model: onnx.ModelProto
    least_side: int
    decision: Decision
    validation_scores: np.ndarray
    own_scores: np.ndarray

    def answer(self, lesson: Lesson, partition: Partition) -> Fit:
        trained, front = self.trained, self.partner and self.partner.front
        outputs = _run(self.model, self.least_side, lesson, partition.scored)
        return Fit(
            model=self.model,
            backbone=" + ".join([trained.recipe.network, *([front.backbone] if front else [])]),
            licence=" + ".join([licence_of(trained.network.trunk), *([front.licence] if front else [])]),
            least_side=self.least_side,
            learned=partition.learned(len(lesson.targets)),
            rows=partition.scored,
            answers=Answers.from_outputs(outputs),
            attention=[output["attention"] for output in outputs],
            method=partition.method,
            settings=trained.recipe.describe()
            | ({"blended_with": front.name} if front else {})
            | self.decision.describe(),
            notes=trained.history.notes,
            details={
                "recipe": trained.recipe.describe(),
                "validation_loss": self.decision.calibration.loss,
                **describe_training(trained),
            },
            files={WEIGHTS_NAME: serialise_tensors(Stored({"network": trained.network.state_dict()}, {}))},
            filters=first_filters(trained.network),
        )


def describe_training(trained: Trained) -> dict[str, object]:
    return {"training": trained.history.describe(trained.hardware)}


def tune(
    lesson: Lesson,
    partition: Partition,
    recipe: ClassifierRecipe,
    options: Options,
    folder: Path,
    partner: FrozenClassifier | None = None,
    reserve: float = 0,
) -> Tuned:
    """`partner` was fitted on the partition's learned rows. `reserve` is seconds of the budget to leave unused."""
    job = plan_job(lesson, partition, recipe, options)
    if partner is None and recipe.network != ClassifierRecipe.network:
        # An unknown network may not export, which is better learned before training than after.
        started = time.monotonic()
        _export(job.start, recipe)
        reserve += time.monotonic() - started
    answers = len(partition.validation) + len(partition.scored)
    trained = train_network(job, folder / CHECKPOINT_NAME, options.seconds_left - reserve - _FINISHING_SECONDS, answers)

    graph, frozen_scores, frozen_embedding = partner.start_graph() if partner else (Graph(), "", "")
    window = Window(graph, recipe.size, recipe.zoom)
    views = graph.op("Concat", *turned_views(graph, window.pixels, recipe.views), axis=0)
    scores, embedding, heat = append_network(graph, _export(trained.network, recipe), views)
    least_side = max(least_side_for(recipe.size, recipe.zoom), partner.front.least_side if partner else 0)

    raw = Graph(graph.proto)
    raw.output("scores", scores, np.float32, None)
    raw.output("embedding", embedding, np.float32, None)
    outputs = _run(raw.proto, least_side, lesson, partition.validation)
    validation_scores = own_scores = np.concatenate([output["scores"] for output in outputs])
    rows = np.concatenate([partition.training[trained.references], partition.validation])
    embeddings = np.concatenate([trained.embeddings, *(output["embedding"] for output in outputs)])
    if partner:
        calibration = partner.decision.calibration
        validation_scores = own_scores + calibration.logits(partner.head.held_out[partition.validation_places])
        scores = graph.op("Add", scores, calibration.append_to(graph, frozen_scores))
        embedding, embeddings = frozen_embedding, partner.front.outputs["features"][rows, CLASS_TOKEN]
    judged = np.arange(len(rows)) >= len(trained.references)
    held_out = np.zeros(lesson.targets[rows].shape)
    held_out[judged] = validation_scores
    decision = fit_decision(
        held_out,
        embeddings,
        lesson.targets[rows],
        lesson.study.groups.numbers[rows],
        multi_label=lesson.study.multi_label,
        goal=lesson.goal,
        judged=judged,
    )
    graph.rename("attention", "frozen_attention")
    add_outputs(graph, decision.append_to(graph, scores, embedding), lesson.classes, window.on_whole_picture(heat))
    return Tuned(trained, partner, graph.proto, least_side, decision, validation_scores, own_scores)


def _export(network: Classifier, recipe: ClassifierRecipe) -> onnx.ModelProto:
    return export_network(Explained(network), (recipe.views, 3, recipe.size, recipe.size), traced=network.is_timm)


def _run(model: onnx.ModelProto, least_side: int, lesson: Lesson, rows: np.ndarray) -> list[dict[str, np.ndarray]]:
    paths = [lesson.study.samples[row].path for row in rows]
    outputs = []
    for outcome in run_on_pictures(Session(model), least_side, [Input(str(path), path) for path in paths]):
        if isinstance(outcome, Skipped):
            raise DataError(f"{outcome.path}: changed during training ({outcome.reason}). Restore it and run again.")
        outputs.append(outcome.outputs)
    return outputs
