"""The head on frozen features: kernel ridge regression, with its settings chosen by leaving out each group."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from keenlens.datasets.splits import balanced_sample, in_several_groups
from keenlens.features.kernel import Metric, append_gaussian_kernel, exact_ridge, gaussian_kernel, prepare_ridge
from keenlens.features.looks import CLASS_TOKEN, EARLIER_CLASS_TOKEN, MEAN_PATCH, PART_NAMES, STRONGEST_PATCH
from keenlens.model.graph import Graph
from keenlens.tasks.classify.calibration import calibrate

# From what the picture is of, through its textures, to the one patch that stands out.
_MIXES = (
    (CLASS_TOKEN,),
    (CLASS_TOKEN, EARLIER_CLASS_TOKEN),
    (CLASS_TOKEN, EARLIER_CLASS_TOKEN, MEAN_PATCH),
    (CLASS_TOKEN, MEAN_PATCH, STRONGEST_PATCH),
)
_PENALTIES = (0.01, 0.1, 0.5)
# Choosing is cubic in its rows, and more than these rarely change the choice.
_CHOOSING_ROWS = 600
# Pictures that the model file remembers. Each adds 2 kB to it, and fitting is quadratic in their number.
LANDMARKS = 1500


@dataclass(frozen=True)
class Settings:
    parts: tuple[int, ...] = _MIXES[1]
    penalty: float = _PENALTIES[1]


@dataclass(frozen=True)
class Head:
    """`landmarks` are features, [m, parts, width]. `held_out` [n, classes] scores each row without its group."""

    settings: Settings
    metric: Metric
    landmarks: np.ndarray
    weights: np.ndarray
    held_out: np.ndarray

    def describe(self) -> dict[str, Any]:
        return {"features": ", ".join(PART_NAMES[part] for part in self.metric.parts), "penalty": self.settings.penalty}

    def append_to(self, graph: Graph, values: Mapping[str, str]) -> str:
        """float16 `values["features"]` [n, PARTS, WIDTH] to scores [n, classes]."""
        op, metric = graph.op, self.metric

        def place(value: str) -> str:
            return op("Flatten", op("Mul", op("Sub", graph.cast(value, np.float32), metric.centre), metric.scale))

        points = place(op("Gather", values["features"], list(metric.parts), axis=1))
        landmarks = place(graph.constant(self.landmarks[:, metric.parts]))
        return op("MatMul", append_gaussian_kernel(graph, points, landmarks), self.weights.astype(np.float32))


def fit_chosen_head(
    outputs: Mapping[str, np.ndarray], targets: np.ndarray, groups: np.ndarray, multi_label: bool
) -> Head:
    features = outputs["features"]
    return fit_head(features, targets, groups, choose_settings(features, targets, groups, multi_label))


def choose_settings(features: np.ndarray, targets: np.ndarray, groups: np.ndarray, multi_label: bool) -> Settings:
    rows = balanced_sample(targets, _CHOOSING_ROWS, seed=0)
    features, targets, groups = features[rows], targets[rows], groups[rows]
    judged = in_several_groups(targets, groups)
    if not judged.any():
        return Settings()
    losses = {}
    for parts in _MIXES:
        points = Metric.measure(features, parts).points(features)
        kernel = gaussian_kernel(points, points)
        for penalty in _PENALTIES:
            held_out = exact_ridge(kernel, groups, penalty)(targets).held_out
            losses[Settings(parts, penalty)] = calibrate(held_out[judged], targets[judged], multi_label).loss
    return min(losses, key=losses.__getitem__)


def fit_head(features: np.ndarray, targets: np.ndarray, groups: np.ndarray, settings: Settings) -> Head:
    """`features` [n, PARTS, WIDTH], bool `targets` [n, classes] and int `groups` [n]."""
    rows = balanced_sample(targets, LANDMARKS, seed=0)
    metric = Metric.measure(features[rows], settings.parts)
    solution = prepare_ridge(features, metric, rows, groups, settings.penalty)(targets)
    return Head(settings, metric, features[rows], solution.weights, solution.held_out)
