"""A head that learns what a class's mark looks like, knowing only which pictures hold one."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from keenlens.datasets.splits import assign_folds, balanced_sample
from keenlens.features.kernel import append_gaussian_kernel, gaussian_kernel
from keenlens.model.graph import Graph

_FOLDS = 5
_MOST_PICTURES = 500
_PENALTY = 0.3
_ROUNDS = 3


@dataclass(frozen=True)
class SpotHead:
    """A picture's score for a class is that of its best spot. The landmarks are spots, times `scale`."""

    scale: float
    landmarks: np.ndarray
    weights: np.ndarray
    held_out: np.ndarray

    def describe(self) -> dict[str, Any]:
        return {"features": "unusual spots"}

    def append_to(self, graph: Graph, values: Mapping[str, str]) -> str:
        points = graph.op("Mul", graph.cast(values["spots"], np.float32), self.scale)
        kernel = append_gaussian_kernel(graph, points, graph.constant(self.landmarks))
        return graph.op("ReduceMax", graph.op("MatMul", kernel, self.weights), [1], keepdims=0)


def fit_spot_head(
    outputs: Mapping[str, np.ndarray], targets: np.ndarray, groups: np.ndarray, multi_label: bool
) -> SpotHead:
    """`outputs["spots"]` is [n, spots, width], the most unusual first. The largest class is the one without marks."""
    spots = outputs["spots"].astype(np.float32)
    scale = float(1 / np.sqrt(2 * spots[:, 0].var(0).sum() + 1e-9))
    spots *= scale
    marked = targets.copy()
    if not multi_label:
        marked[:, targets.sum(0).argmax()] = False
    folds, held_out = assign_folds(targets, groups, _FOLDS, seed=0), np.zeros(targets.shape)
    for fold in np.unique(folds):
        held_out[folds == fold] = _score(
            spots[folds == fold], *_learn(spots[folds != fold], marked[folds != fold])
        ).max(1)
    return SpotHead(scale, *_learn(spots, marked), held_out)


def _learn(spots: np.ndarray, marked: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Landmarks [m, width] and weights [m, classes]: one spot of each marked picture against the others' worst."""
    if not marked.any():
        return np.zeros((1, spots.shape[2]), np.float32), np.zeros((1, marked.shape[1]), np.float32)
    rows = balanced_sample(marked, _MOST_PICTURES, seed=0)
    spots, marked = spots[rows], marked[rows]
    wanted = np.zeros((*spots.shape[:2], marked.shape[1]), bool)
    for column in np.flatnonzero((marked.sum(0) > 0) & ~marked.all(0)):
        having = np.flatnonzero(marked[:, column])
        wanted[having, _likeliest_marks(spots[having], spots[~marked[:, column]]), column] = True
    used = wanted.sum(2) > 0
    used[~marked.any(1), 0] = True
    for _ in range(_ROUNDS):
        landmarks = spots[used]
        kernel = gaussian_kernel(landmarks, landmarks) + _PENALTY * np.eye(len(landmarks), dtype=np.float32)
        weights = np.linalg.solve(kernel, wanted[used].astype(np.float32))
        pictures, columns = np.nonzero(~marked & marked.any(0))
        used[pictures, _score(spots, landmarks, weights).argmax(1)[pictures, columns]] = True
    return landmarks, weights


def _score(spots: np.ndarray, landmarks: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """[n, spots, classes]."""
    blocks = np.array_split(spots, 1 + len(spots) // _MOST_PICTURES)
    scores = [gaussian_kernel(block.reshape(-1, spots.shape[2]), landmarks) @ weights for block in blocks]
    return np.concatenate(scores).reshape(*spots.shape[:2], -1)


def _likeliest_marks(having: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each picture that has a mark, the spot most unlike the other pictures' and most like its fellows'."""

    def distance(pictures: np.ndarray, nearest: int, *, same: bool = False) -> np.ndarray:
        by_rank = pictures.transpose(1, 0, 2).reshape(-1, pictures.shape[2])
        likeness = np.array(
            [gaussian_kernel(spots, by_rank).reshape(len(spots), -1, len(pictures)).max(1) for spots in having]
        )
        if same:
            likeness[np.arange(len(having)), :, np.arange(len(having))] = 0
        return np.sqrt(-np.log(np.sort(likeness)[..., -nearest:].clip(1e-30, 1))).mean(2)

    return (distance(others, 8) - 0.5 * distance(having, 2, same=True)).argmax(1)
