"""A classifier on a frozen network: a front that nothing trains, a head and a decision."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
import onnx

from keenlens.features.dinov2 import DINOV2_SMALL
from keenlens.features.library import Library, Survey
from keenlens.features.looks import CLASS_TOKEN
from keenlens.model.graph import Graph
from keenlens.model.runtime import Session
from keenlens.tasks.classify.decision import Decision, RecallGoal, add_outputs, fit_decision
from keenlens.tasks.classify.head import fit_chosen_head

_BATCH_ROWS = 2048

Outputs = Mapping[str, np.ndarray]


class AnyHead(Protocol):
    @property
    def held_out(self) -> np.ndarray: ...

    def append_to(self, graph: Graph, values: Mapping[str, str]) -> str: ...

    def describe(self) -> dict[str, Any]: ...


@dataclass(frozen=True, kw_only=True)
class Front:
    """A frozen graph with its `outputs` for every row, `features` among them, and the kind of head that reads them."""

    name: str
    graph: Callable[[], onnx.ModelProto]
    least_side: int
    outputs: Outputs
    attention: np.ndarray
    fit_head: Callable[[Outputs, np.ndarray, np.ndarray, bool], AnyHead] = fit_chosen_head
    backbone: str = DINOV2_SMALL.repository
    licence: str = DINOV2_SMALL.licence
    settings: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, survey: Survey, library: Library) -> Front:
        return cls(
            name=f"frozen features at {survey.look}",
            graph=lambda: library.backbone(survey.look),
            least_side=survey.look.least_side,
            outputs={"features": survey.features},
            attention=survey.attention,
            settings=survey.look.describe(),
        )

    def take(self, rows: np.ndarray) -> Outputs:
        return {name: values[rows] for name, values in self.outputs.items()}


@dataclass(frozen=True)
class FrozenClassifier:
    front: Front
    head: AnyHead
    decision: Decision

    @classmethod
    def fit(
        cls,
        front: Front,
        outputs: Outputs,
        targets: np.ndarray,
        groups: np.ndarray,
        multi_label: bool,
        goal: RecallGoal | None,
    ) -> FrozenClassifier:
        head, embeddings = front.fit_head(outputs, targets, groups, multi_label), outputs["features"][:, CLASS_TOKEN]
        return cls(
            front, head, fit_decision(head.held_out, embeddings, targets, groups, multi_label=multi_label, goal=goal)
        )

    @property
    def loss(self) -> float:
        return self.decision.calibration.loss

    def run(self, outputs: Outputs) -> list[dict[str, np.ndarray]]:
        """The model file's own operators, on what its front gave earlier. One entry a batch."""
        graph = Graph()
        values = {name: graph.input(name, np.float16, ["n", *array.shape[1:]]) for name, array in outputs.items()}
        answers = self.decision.append_to(graph, *self._scores(graph, values))
        for name, dtype in (
            ("probabilities", np.float32),
            ("chosen", np.bool_),
            ("best", np.int64),
            ("unsure", np.bool_),
        ):
            graph.output(name, answers[name], dtype, None)
        session = Session(graph.proto)
        return [
            session.run(*(array[start : start + _BATCH_ROWS] for array in outputs.values()))
            for start in range(0, len(outputs["features"]), _BATCH_ROWS)
        ]

    def export(self, classes: Sequence[str]) -> onnx.ModelProto:
        graph, scores, embedding = self.start_graph()
        add_outputs(graph, self.decision.append_to(graph, scores, embedding), classes, "attention")
        return graph.proto

    def start_graph(self) -> tuple[Graph, str, str]:
        """A graph from a picture as far as its scores [1, classes] and embedding [1, width], and their names."""
        graph = Graph(self.front.graph())
        return graph, *self._scores(graph, {name: graph.op("Unsqueeze", name, [0]) for name in self.front.outputs})

    def _scores(self, graph: Graph, values: Mapping[str, str]) -> tuple[str, str]:
        embedding = graph.cast(graph.op("Gather", values["features"], np.array(CLASS_TOKEN), axis=1), np.float32)
        return self.head.append_to(graph, values), embedding
