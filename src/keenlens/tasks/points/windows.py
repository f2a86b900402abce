"""Augmentation that moves the points with the picture.

A window [2, 3] maps the network's picture, from -1 to 1 edge to edge, into the subject's frame, which runs alike.
"""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from keenlens.training.augment import Augmentation


@dataclass(frozen=True)
class Wobble:
    """Standard deviations: degrees of `turn`, and shares of the frame's side. An `any_way_up` turn is uniform."""

    turn: float = 0.0
    shift: float = 0.0
    scale: float = 0.0
    stretch: float = 0.0
    any_way_up: bool = False
    colours: Augmentation = Augmentation()  # noqa: RUF009


_JITTER = Augmentation(light=0.25, saturation=0.5)
WOBBLES = {
    "none": Wobble(),
    "colour": Wobble(colours=_JITTER),
    "upright": Wobble(turn=10, shift=0.035, scale=0.07, stretch=0.03, colours=_JITTER),
    "any-way-up": Wobble(shift=0.035, scale=0.1, stretch=0.03, any_way_up=True, colours=_JITTER),
}


def draw_windows(draws: Tensor, wobble: Wobble, aspect: float, *, mirror: bool) -> Tensor:
    """[n, 2, 3], from draws 0 to 6. `aspect` is the frame's height over its width, so that a turn does not shear."""
    normal = math.sqrt(2) * torch.erfinv(0.997 * (2 * draws[:, :6] - 1))
    scale = (wobble.scale * normal[:, :1] + wobble.stretch * normal[:, 1:3]).exp()
    angle = 2 * math.pi * draws[:, 5] if wobble.any_way_up else math.radians(wobble.turn) * normal[:, 5]
    turn = torch.stack([angle.cos(), -angle.sin() * aspect, angle.sin() / aspect, angle.cos()], 1).view(-1, 2, 2)
    if mirror:
        scale[:, 0] *= torch.where(draws[:, 6] < 0.5, -1, 1)
    return torch.cat([turn * scale[:, None], 2 * wobble.shift * normal[:, 3:5, None]], 2)


def into_windows(points: Tensor, windows: Tensor, partners: Tensor | None) -> Tensor:
    """Where `points` [n, K, 2] of the frames appear. In a mirrored window, left and right trade names."""
    (a, b, across), (c, d, down) = (row.T[..., None] for row in windows.unbind(1))
    x, y, determinant = points[..., 0] - across, points[..., 1] - down, a * d - b * c
    seen = torch.stack([d * x - b * y, a * y - c * x], 2) / determinant[..., None]
    return seen if partners is None else torch.where(determinant[..., None] < 0, seen[:, partners], seen)


def cover(pixels: Tensor, draws: Tensor, chance: float) -> Tensor:
    """Hide part of some pictures [n, 3, height, width] under their own corner, so that points are told by the rest.

    It uses draws 10 and 11.
    """
    sides = np.array(pixels.shape[2:])
    for picture, (luck, seed) in zip(pixels, draws[:, 10:12].tolist(), strict=True):
        if luck < chance:
            random = np.random.default_rng(int(seed * 2**24))
            height, width = random.integers(sides // 8, sides // 2)
            top, left = random.integers(0, sides - (height, width))
            picture[:, top : top + height, left : left + width] = picture[:, :height, -width:].clone()
    return pixels
