"""The default classifier: a frozen backbone, a kernel head and a decision."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import onnx

from keenlens.features.looks import CLASS_TOKEN
from keenlens.model.graph import Graph
from keenlens.model.runtime import Session
from keenlens.tasks.classify.decision import Decision, RecallGoal, add_outputs, fit_decision
from keenlens.tasks.classify.head import Head, choose_settings, fit_head

_BATCH_ROWS = 2048


@dataclass(frozen=True)
class FrozenClassifier:
    head: Head
    decision: Decision

    @classmethod
    def fit(
        cls, features: np.ndarray, targets: np.ndarray, groups: np.ndarray, multi_label: bool, goal: RecallGoal | None
    ) -> "FrozenClassifier":
        head = fit_head(features, targets, groups, choose_settings(features, targets, groups, multi_label))
        embeddings = features[:, CLASS_TOKEN]
        return cls(head, fit_decision(head.held_out, embeddings, targets, groups, multi_label=multi_label, goal=goal))

    def run(self, features: np.ndarray) -> list[dict[str, np.ndarray]]:
        """The model file's own operators, on features that its backbone gave earlier. One entry a batch."""
        graph = Graph()
        answers = self._append_to(graph, graph.input("features", np.float16, ["n", *features.shape[1:]]))
        for name, dtype in (
            ("probabilities", np.float32),
            ("chosen", np.bool_),
            ("best", np.int64),
            ("unsure", np.bool_),
        ):
            graph.output(name, answers[name], dtype, None)
        session = Session(graph.proto)
        return [session.run(features[start : start + _BATCH_ROWS]) for start in range(0, len(features), _BATCH_ROWS)]

    def export(self, backbone: onnx.ModelProto, classes: Sequence[str]) -> onnx.ModelProto:
        graph = Graph(backbone)
        add_outputs(graph, self._append_to(graph, graph.op("Unsqueeze", "features", [0])), classes)
        graph.output("attention", "attention", np.float16, ["rows", "columns"])
        return graph.proto

    def _append_to(self, graph: Graph, features: str) -> dict[str, str]:
        embedding = graph.cast(graph.op("Gather", features, np.array(CLASS_TOKEN), axis=1), np.float32)
        return self.decision.append_to(graph, self.head.append_to(graph, features), embedding)
