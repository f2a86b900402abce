"""Labelling a pile from a few answers: which picture to ask about next, and what the rest probably are."""

from collections.abc import Sequence

import numpy as np

from keenlens.datasets import Sample
from keenlens.datasets.samples import class_names, encode_labels
from keenlens.datasets.splits import balanced_sample
from keenlens.features.kernel import gaussian_kernel
from keenlens.features.looks import CLASS_TOKEN
from keenlens.features.neighbours import nearest_others, unit

# Each picture is pulled towards its neighbours, so that one answer speaks for a whole cluster.
_NEIGHBOURS = 10
_PULL = 0.6
_PULLS = 2
_DIMENSIONS = 48
_NOISE = 0.1
# A lead of this much over the second class makes a picture a third as worth asking about.
_MARGIN_SCALE = 0.15
# Caps that keep an answer under a fifth of a second, however large the pile.
_MOST_TAUGHT = 400
_MOST_WEIGHED = 1500
_MOST_PROPOSED = 8000


class Proposer:
    """A Gaussian process on smoothed features. Row i is `samples[i]` in every call."""

    def __init__(self, features: np.ndarray) -> None:
        own = features[:, CLASS_TOKEN].astype(np.float32)
        own = smoothed = unit(own - own.mean(0))
        near = nearest_others(own, _NEIGHBOURS)
        weights = np.maximum(near.similarity, 0) ** 3
        weights /= weights.sum(1, keepdims=True) + 1e-9
        for _ in range(_PULLS):
            pull = sum(weight[:, None] * smoothed[rows] for weight, rows in zip(weights.T, near.rows.T, strict=True))
            smoothed = (1 - _PULL) * own + _PULL * pull
        axes = np.linalg.eigh(smoothed.T @ smoothed)[1][:, -_DIMENSIONS:]
        self._points = unit(smoothed @ axes) * np.float32(0.5**0.5)
        self._order = np.random.default_rng(0).permutation(len(own))

    def question(self, samples: Sequence[Sample], passed: Sequence[int]) -> int | None:
        """The picture whose label would most reduce the uncertainty of the others, counting close calls most."""
        if not len(rows := self._open_rows(samples, passed)[:_MOST_WEIGHED]):
            return None
        classes, taught, targets = _lesson(samples)
        across, inverse = self._kernels(rows, taught)
        covariance = gaussian_kernel(self._points[rows], self._points[rows]) - across @ inverse @ across.T
        worth = (
            np.exp(-_margins(across @ (inverse @ targets)) / _MARGIN_SCALE) if len(classes) > 1 else np.ones(len(rows))
        )
        gain = np.square(covariance) @ worth.astype(np.float32) / (np.diag(covariance) + _NOISE)
        # Until each class has a few answers, breadth matters more than the picture's own close call.
        return int(rows[(gain * worth if len(taught) >= 2.5 * len(classes) else gain).argmax()])

    def grid(self, samples: Sequence[Sample], passed: Sequence[int], most: int) -> tuple[str, list[int]]:
        """The class with the most confident proposals, and those pictures, surest first."""
        rows = self._open_rows(samples, passed)[:_MOST_PROPOSED]
        classes, taught, targets = _lesson(samples)
        if len(classes) < 2 or not len(rows):
            return "", []
        across, inverse = self._kernels(rows, taught)
        scores = across @ (inverse @ targets)
        margins, best = _margins(scores), scores.argmax(1)
        ranked = np.argsort(-margins)
        grids = [ranked[best[ranked] == column][:most] for column in range(len(classes))]
        column = int(np.argmax([margins[grid].sum() + 1e-6 * len(grid) for grid in grids]))
        return classes[column], rows[grids[column]].tolist()

    def _open_rows(self, samples: Sequence[Sample], passed: Sequence[int]) -> np.ndarray:
        is_open = np.array([sample.labels is None and not sample.dropped for sample in samples], bool)
        is_open[list(passed)] = False
        return self._order[is_open[self._order]]

    def _kernels(self, rows: np.ndarray, taught: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        points = self._points[taught]
        inverse = np.linalg.inv(gaussian_kernel(points, points) + _NOISE * np.eye(len(taught))).astype(np.float32)
        return gaussian_kernel(self._points[rows], points), inverse


def _lesson(samples: Sequence[Sample]) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The classes, the rows to learn from, and their targets. Labels given by hand come before confirmed ones."""
    labelled = np.array([row for row, sample in enumerate(samples) if sample.usable], int)
    classes = class_names(samples[row] for row in labelled)
    targets = encode_labels([samples[row].labels for row in labelled], classes)
    proposed = np.array([samples[row].proposed for row in labelled], bool)
    room = max(_MOST_TAUGHT, 2 * len(classes)) // 2
    places = np.concatenate(
        [part[balanced_sample(targets[part], room, seed=0)] for part in map(np.flatnonzero, (~proposed, proposed))]
    )
    return classes, labelled[places], targets[places].astype(np.float32)


def _margins(scores: np.ndarray) -> np.ndarray:
    return np.diff(np.partition(scores, -2, axis=1)[:, -2:], axis=1)[:, 0]
