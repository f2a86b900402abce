"""Bringing faces into one frame by their landmarks.

Landmarks are [K, 3] in pixels, with (0, 0) the centre of the top-left pixel. Depth is 0 where it is not known.
"""

from dataclasses import dataclass

import numpy as np
from PIL import Image


@dataclass(frozen=True)
class Layout:
    """Which points are which. Each pair runs from the picture's left to its right, or from the top down."""

    eyes: tuple[int, int]
    inner_eyes: tuple[int, int]
    nose_width: tuple[int, int]
    nose_height: tuple[int, int]
    upper_lip: tuple[int, int]
    lips: tuple[int, int]
    mouth: tuple[int, int]
    jaw: tuple[int, int]
    cheeks: tuple[int, int]
    height: tuple[int, int]


# By the number of points: MediaPipe's mesh, and iBUG's.
LAYOUTS = {
    468: Layout(
        (33, 263), (133, 362), (64, 294), (168, 2), (2, 0), (13, 14), (61, 291), (172, 397), (234, 454), (168, 152)
    ),
    68: Layout((36, 45), (39, 42), (31, 35), (27, 33), (33, 51), (62, 66), (48, 54), (4, 12), (1, 15), (27, 8)),
}  # fmt: skip


@dataclass(frozen=True)
class Window:
    """A square with this `centre` and `side` in a picture, turned clockwise by `angle` radians."""

    centre: np.ndarray
    side: float
    angle: float = 0.0

    @property
    def _axes(self) -> np.ndarray:
        """Its top and its left edge, as rows."""
        return self.side * np.array(
            [[np.cos(self.angle), np.sin(self.angle)], [-np.sin(self.angle), np.cos(self.angle)]]
        )

    def to_picture(self, shares: np.ndarray) -> np.ndarray:
        """[n, 2] from 0 to 1 across the window, to pixels."""
        return self.centre + (shares - 0.5) @ self._axes

    def from_picture(self, points: np.ndarray) -> np.ndarray:
        return (points - self.centre) @ self._axes.T / self.side**2 + 0.5

    def cut(self, image: Image.Image, size: int, fill: tuple[int, int, int] = (0, 0, 0)) -> np.ndarray:
        """uint8 [size, size, 3]."""
        factor = max(int(self.side / size), 1)
        across, down = self._axes / size / factor
        corner = (self.to_picture(np.zeros(2)) + 0.5) / factor
        mapping = (across[0], down[0], corner[0], across[1], down[1], corner[1])
        reduced = image.reduce(factor) if factor > 1 else image
        return np.asarray(
            reduced.transform((size, size), Image.Transform.AFFINE, mapping, Image.Resampling.BICUBIC, fillcolor=fill)
        )


def radius(landmarks: np.ndarray) -> float:
    """The root of the points' mean squared distance from their centre. With depth, a head's turn leaves it alone."""
    return float(np.sqrt(landmarks.var(0).sum()))


def window_around(landmarks: np.ndarray, radii: float) -> Window:
    """Upright by the eyes, and `radii` wide."""
    angle = 0.0
    if layout := LAYOUTS.get(len(landmarks)):
        across, down, _ = np.diff(landmarks[list(layout.eyes)], axis=0)[0]
        angle = float(np.arctan2(down, across))
    return Window(landmarks[:, :2].mean(0), radii * radius(landmarks), angle)
