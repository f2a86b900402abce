"""A face's landmarks as they would lie if it looked straight ahead, and their proportions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from keenlens.tasks.voice.alignment import LAYOUTS, Layout

# Points around the portrait, which hold the hair and the neck in place when a face is warped.
FRAME = np.array(
    [(x, y) for x in (-0.05, 0.5, 1.05) for y in (-0.05, 0.25, 0.5, 0.75, 1.05) if x != 0.5 or y * (1 - y) < 0]
)
# A face whose halves differ in width by this share counts half in an average.
_HALVING_SKEW = 0.25


@dataclass(frozen=True)
class Pose:
    """`shape` [K, 2] is frontal and symmetric. `frame` is where `FRAME` lies in this portrait.

    `skew` is from -1 to 1, and positive if the picture's left half of the face is the wider. `nuisances` are all 0
    for a frontal, neutral face.
    """

    shape: np.ndarray
    frame: np.ndarray
    skew: float
    nuisances: np.ndarray

    @property
    def frontality(self) -> float:
        return 1 / (1 + (self.skew / _HALVING_SKEW) ** 2)

    @property
    def left_share(self) -> float:
        """The half that faces the camera has the detail."""
        return float(np.clip(0.5 + 1.5 * self.skew, 0, 1))


@dataclass(frozen=True)
class Frontal:
    """The `mean` landmarks [K, 3] around the origin, and each one's `partner` in the other half of the face."""

    mean: np.ndarray
    partners: np.ndarray

    @classmethod
    def fit(cls, faces: Sequence[np.ndarray]) -> Self:
        mean = np.mean([face - face.mean(0) for face in faces], axis=0)
        # Unless the faces are turned both ways alike, their mean is turned too.
        for _ in range(3):
            partners = linear_sum_assignment(cdist(mean, mean * [-1, 1, 1], "sqeuclidean"))[1]
            mean = (mean + mean[partners] * [-1, 1, 1]) / 2
        return cls(mean, partners)

    def pose(self, landmarks: np.ndarray) -> Pose:
        centred = landmarks - landmarks.mean(0)
        left, _, right = np.linalg.svd(centred.T @ self.mean)
        turn = left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right if self.mean[:, 2].any() else np.eye(3)
        shape = (centred @ turn)[:, :2]
        shape = (shape + shape[self.partners] * [-1, 1]) / 2
        middle, (first, last) = np.abs(self.mean[:, 0]) < 0.02, np.quantile(landmarks[:, 0], [0, 1])
        skew = (2 * landmarks[middle if middle.any() else slice(None), 0].mean() - first - last) / (last - first)
        gap = _length(shape, layout.lips) if (layout := LAYOUTS.get(len(shape))) else 0.0
        # The head's outline lies as deep as its furthest landmarks.
        behind = np.array([0, 0, self.mean[:, 2].max()]) @ turn.T
        return Pose(shape + 0.5, FRAME + behind[:2] * [1, 0], float(skew), np.array([skew**2, turn[1, 2], gap]))


def proportions(shape: np.ndarray) -> dict[str, float]:
    """Lengths in a frontal face [K, 2], over that between the eyes' outer corners. Empty for an unknown layout."""
    layout: Layout | None = LAYOUTS.get(len(shape))
    if not layout:
        return {}
    pairs = {
        "gap between the eyes": layout.inner_eyes,
        "nose width": layout.nose_width,
        "nose height": layout.nose_height,
        "upper lip height": layout.upper_lip,
        "mouth width": layout.mouth,
        "jaw width": layout.jaw,
        "face width": layout.cheeks,
        "face height": layout.height,
    }
    return {name: _length(shape, pair) / _length(shape, layout.eyes) for name, pair in pairs.items()}


def _length(shape: np.ndarray, pair: tuple[int, int]) -> float:
    return float(np.linalg.norm(shape[pair[0]] - shape[pair[1]]))
