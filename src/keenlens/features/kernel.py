"""Ridge regression with a Gaussian kernel, with each group's held-out fit in closed form."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from keenlens.datasets.splits import members
from keenlens.model.graph import Graph

# The kernel is exp(-distance² / 2) where the mean squared distance is 2. Half or twice this width scores alike.
_SHARPNESS = 0.5
_BLOCK_ROWS = 4096


@dataclass(frozen=True)
class Metric:
    """Maps features [n, parts, width] to points, weighing the chosen `parts` equally."""

    parts: tuple[int, ...]
    centre: np.ndarray
    scale: np.ndarray

    @classmethod
    def measure(cls, features: np.ndarray, parts: tuple[int, ...]) -> Metric:
        chosen = features[:, parts].astype(np.float32)
        centre = chosen.mean(0)
        spread = np.square(chosen - centre).sum(2, keepdims=True).mean(0)
        return cls(parts, centre, np.sqrt(_SHARPNESS / len(parts) / np.maximum(spread, 1e-6)))

    def points(self, features: np.ndarray) -> np.ndarray:
        return ((features[:, self.parts] - self.centre) * self.scale).reshape(len(features), -1)


@dataclass(frozen=True)
class Solution:
    """`weights` [landmarks, outputs]; `held_out` [n, outputs] is each row as fitted without its group."""

    weights: np.ndarray
    held_out: np.ndarray


# Takes targets [n, outputs]. The costly part is done before, so that other targets come cheaply.
Solver = Callable[[np.ndarray], Solution]


def gaussian_kernel(points: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    exponent = 2 * points @ landmarks.T
    exponent -= np.square(points).sum(1)[:, None]
    exponent -= np.square(landmarks).sum(1)
    return np.exp(exponent, out=exponent)


def append_gaussian_kernel(graph: Graph, points: str, landmarks: str) -> str:
    """`gaussian_kernel` in a model file: `points` [..., width] and `landmarks` [m, width] to [..., m]."""
    op = graph.op
    products = op("MatMul", points, op("Transpose", op("Mul", landmarks, 2.0)))
    lengths = op("Add", op("ReduceSumSquare", points, [-1]), op("ReduceSumSquare", landmarks, [1], keepdims=0))
    return op("Exp", op("Sub", products, lengths))


def prepare_ridge(
    features: np.ndarray, metric: Metric, landmarks: np.ndarray, groups: np.ndarray, penalty: float
) -> Solver:
    """`landmarks` are rows of `features`. With fewer than all of them, time and memory are linear in n."""
    points = metric.points(features[landmarks])
    if len(landmarks) == len(features):
        return exact_ridge(gaussian_kernel(points, points), groups, penalty)
    return nystrom_ridge(
        lambda rows: gaussian_kernel(metric.points(features[rows]), points), landmarks, groups, penalty
    )


def exact_ridge(kernel: np.ndarray, groups: np.ndarray, penalty: float) -> Solver:
    """Every row is a landmark: `kernel` is [n, n]."""
    inverse = np.linalg.inv(kernel + penalty * np.eye(len(kernel)))

    def solve(targets: np.ndarray) -> Solution:
        weights = inverse @ targets
        errors = weights / np.diag(inverse)[:, None]
        for rows in _shared_groups(groups):
            errors[rows] = np.linalg.solve(inverse[np.ix_(rows, rows)], weights[rows])
        return Solution(weights, targets - errors)

    return solve


def nystrom_ridge(
    kernel_rows: Callable[[np.ndarray], np.ndarray], landmarks: np.ndarray, groups: np.ndarray, penalty: float
) -> Solver:
    """`kernel_rows(rows)` is [len(rows), len(landmarks)]."""
    count = len(landmarks)
    among = kernel_rows(landmarks).astype(np.float64)
    whiten = np.linalg.inv(np.linalg.cholesky(among + 1e-3 * np.eye(count))).T.astype(np.float32)
    blocks = np.array_split(np.arange(len(groups)), -(-len(groups) // _BLOCK_ROWS))
    basis = np.empty((len(groups), count), np.float32)
    gram = penalty * np.eye(count)
    for rows in blocks:
        basis[rows] = block = kernel_rows(rows) @ whiten
        gram += block.T @ block
    # After this change of basis the fit is basis @ basis.T @ targets.
    shrink = np.linalg.inv(np.linalg.cholesky(gram)).T.astype(np.float32)
    for rows in blocks:
        basis[rows] = basis[rows] @ shrink

    def solve(targets: np.ndarray) -> Solution:
        projected = basis.T @ targets.astype(np.float32)
        residuals = targets - basis @ projected
        errors = residuals / (1 - np.einsum("ij,ij->i", basis, basis))[:, None]
        for rows in _shared_groups(groups):
            own = basis[rows].astype(np.float64)
            if len(rows) <= count:
                errors[rows] = np.linalg.solve(np.eye(len(rows)) - own @ own.T, residuals[rows])
            else:
                inner = np.linalg.solve(np.eye(count) - own.T @ own, own.T @ residuals[rows])
                errors[rows] = residuals[rows] + own @ inner
        return Solution(whiten @ (shrink @ projected), targets - errors)

    return solve


def _shared_groups(groups: np.ndarray) -> list[np.ndarray]:
    shared = np.flatnonzero(np.bincount(groups)[groups] > 1)
    return [shared[rows] for rows in members(groups[shared])]
