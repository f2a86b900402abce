"""From any classifier's raw scores to its answers: probabilities, thresholds and `unsure`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from keenlens.datasets.splits import balanced_sample, in_several_groups
from keenlens.features.neighbours import search, unit
from keenlens.model.graph import Graph
from keenlens.tasks.classify.calibration import Calibration, calibrate

# A picture's familiarity is its mean cosine to this many training pictures.
_NEIGHBOURS = 5
_REFERENCES = 1500
# The share of a set's own pictures that may be called unsure, so that nearly all foreign ones are.
_OWN_UNSURE = 0.02
# With one group there is nothing to measure against. Pictures of different kinds rarely exceed this cosine.
_USUAL_FAMILIARITY = 0.3
_NEVER = 2.0


@dataclass(frozen=True)
class RecallGoal:
    """Catch this share of the class in column `column`."""

    column: int
    recall: float


@dataclass(frozen=True)
class Decision:
    """A class is chosen once its probability reaches its entry of `thresholds`; failing that, the likeliest is."""

    calibration: Calibration
    thresholds: np.ndarray
    references: np.ndarray
    least_familiarity: float
    goal: RecallGoal | None

    def describe(self) -> dict[str, float]:
        return {"recall": self.goal.recall, "threshold": float(self.thresholds[self.goal.column])} if self.goal else {}

    def append_to(self, graph: Graph, scores: str, embedding: str) -> dict[str, str]:
        """`scores` [n, classes] and float `embedding` [n, width] to the fields of `Answers`."""
        op, calibration = graph.op, self.calibration
        probabilities = op("Sigmoid" if calibration.multi_label else "Softmax", calibration.append_to(graph, scores))
        reached = op("GreaterOrEqual", probabilities, self.thresholds.astype(np.float32))
        best = op("ArgMax", op("Add", probabilities, graph.cast(reached, np.float32)), axis=1)
        chosen = reached if calibration.multi_label else op("Equal", best, list(range(len(self.thresholds))))
        references = graph.cast(self.references.T, np.float32)
        cosines = op("MatMul", op("LpNormalization", embedding), references)
        nearest = graph.op_with_results(2, "TopK", cosines, [_neighbour_count(len(self.references))])[0]
        unsure = op("Less", op("ReduceMean", nearest, [1], keepdims=0), self.least_familiarity)
        return {"probabilities": probabilities, "chosen": chosen, "best": op("Squeeze", best, [1]), "unsure": unsure}


def fit_decision(
    held_out: np.ndarray,
    embeddings: np.ndarray,
    targets: np.ndarray,
    groups: np.ndarray,
    *,
    multi_label: bool,
    goal: RecallGoal | None = None,
    judged: np.ndarray | None = None,
) -> Decision:
    """`held_out` [n, classes] need only be honest in the `judged` rows: by default, all that could be learned."""
    asked = np.arange(len(targets)) if judged is None else np.flatnonzero(judged)
    judged = in_several_groups(targets, groups) if judged is None else judged
    if judged.any():
        calibration = calibrate(held_out[judged], targets[judged], multi_label)
    else:
        calibration = Calibration(4.0, np.full(targets.shape[1], -2.0), multi_label, np.inf)
    thresholds = np.full(targets.shape[1], 0.5 if multi_label else _NEVER)
    if goal:
        positives = calibration.probabilities(held_out[judged & targets[:, goal.column]])[:, goal.column]
        thresholds[goal.column] = _threshold_for(positives, goal.recall)
    kept = balanced_sample(targets, _REFERENCES, seed=0)
    references = unit(embeddings[kept])
    asked = asked[:: 1 + len(asked) // (2 * _REFERENCES)]
    near = search(unit(embeddings[asked]), references, _neighbour_count(len(kept)), groups[asked], groups[kept])
    familiarity = near.similarity.mean(1)
    familiarity = familiarity[np.isfinite(familiarity)]
    least = float(np.quantile(familiarity, _OWN_UNSURE, method="weibull")) if len(familiarity) else _USUAL_FAMILIARITY
    return Decision(calibration, thresholds, references.astype(np.float16), least, goal)


def add_outputs(graph: Graph, answers: dict[str, str], classes: Sequence[str], attention: str) -> None:
    """Give a graph that answers for a batch of one the outputs of a model file."""
    one = {name: graph.op("Squeeze", value, [0]) for name, value in answers.items()}
    graph.output("label", graph.op("Gather", np.array(classes, object), one["best"]), object, [])
    graph.output("confidence", graph.op("Gather", one["probabilities"], one["best"]), np.float32, [])
    graph.output("probabilities", one["probabilities"], np.float32, [len(classes)])
    graph.output("unsure", one["unsure"], np.bool_, [])
    graph.output("chosen", one["chosen"], np.bool_, [len(classes)])
    graph.output("attention", attention, np.float16, ["rows", "columns"])
    graph.output("best", one["best"], np.int64, [])


def _neighbour_count(references: int) -> int:
    return int(np.clip(references // 6, 1, _NEIGHBOURS))


def _threshold_for(positives: np.ndarray, recall: float) -> float:
    """A new positive falls below the j-th lowest of m held-out ones with a chance of j / (m + 1)."""
    if not len(positives):
        return 0.5
    rank = int((len(positives) + 1) * (1 - recall) + 1e-9)
    # Too few positives to promise the recall: go well below the lowest.
    lowest = np.sort(positives)[rank - 1] if rank else positives.min() / 2
    return min(float(lowest) * (1 - 1e-4), 0.5)
