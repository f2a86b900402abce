"""Linear maps, and the principal components that make features small enough to fit them on."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from keenlens.model.graph import Graph

_MOST_ROWS = 2500


@dataclass(frozen=True)
class Projection:
    """(features - `centre`) times `matrix`. With `bounds`, each result is kept that near to 0."""

    centre: np.ndarray
    matrix: np.ndarray
    bounds: np.ndarray | None = None

    def __call__(self, features: np.ndarray) -> np.ndarray:
        projected = (features.reshape(-1, len(self.centre)) - self.centre) @ self.matrix
        return projected if self.bounds is None else projected.clip(-self.bounds, self.bounds)

    def then(self, matrix: np.ndarray, bounds: np.ndarray | None = None) -> Projection:
        return Projection(self.centre, (self.matrix @ matrix).astype(np.float32), bounds)

    def append(self, graph: Graph, features: str) -> str:
        flat = graph.op("Reshape", graph.cast(features, np.float32), [-1])
        projected = graph.op("MatMul", graph.op("Sub", flat, self.centre), self.matrix)
        return (
            projected if self.bounds is None else graph.op("Max", graph.op("Min", projected, self.bounds), -self.bounds)
        )


def principal_components(features: np.ndarray, count: int) -> Projection:
    """Up to `count`, strongest first, of features that are scaled alike and to a total variance of one."""
    sample = features[:: -(-len(features) // _MOST_ROWS)].astype(np.float32)
    sample = sample.reshape(len(sample), -1)
    centre, deviations = sample.mean(0), sample.std(0)
    scale = 1 / (deviations + 0.01 * deviations.mean() + 1e-9) / np.float32(len(centre) ** 0.5)
    sample = (sample - centre) * scale
    values, vectors = eigh(sample @ sample.T, driver="evd")
    kept = np.arange(len(values))[::-1][: max(min(count, int((values > 1e-5 * values[-1]).sum())), 1)]
    directions = sample.T @ (vectors[:, kept] / np.sqrt(np.maximum(values[kept], 1e-12)))
    return Projection(centre, (scale[:, None] * directions).astype(np.float32))
