"""Augmenting a whole batch with one resampling."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

# Uniform numbers that one picture's augmentation may use.
DRAWS = 12


@dataclass(frozen=True)
class Augmentation:
    """Each is the largest change: degrees of `turn`, and shares of the side, of the light and of the saturation."""

    mirror: bool = False
    turn: float = 0.0
    crop: float = 0.0
    shift: float = 0.0
    light: float = 0.0
    saturation: float = 0.0


AUGMENTATIONS = {
    "none": Augmentation(),
    "mirror": Augmentation(mirror=True),
    "photo": Augmentation(mirror=True, turn=10, crop=0.3, light=0.2),
    "any-way-up": Augmentation(mirror=True, turn=180, crop=0.15, shift=0.05, light=0.15, saturation=0.2),
}


def draw_windows(draws: Tensor, augmentation: Augmentation) -> Tensor:
    """[n, 2, 3]: where each point of the result lies in its picture. Both run from -1 to 1, edge to edge."""
    signed = 2 * draws - 1
    scale = 1 - augmentation.crop * draws[:, :1] * (0.75 + 0.25 * signed[:, 1:3])
    shift = signed[:, 3:5] * (1 - scale + 2 * augmentation.shift)
    angle = signed[:, 5] * math.radians(augmentation.turn)
    turn = torch.stack([angle.cos(), -angle.sin(), angle.sin(), angle.cos()], 1).view(-1, 2, 2)
    if augmentation.mirror:
        scale = scale * torch.stack([torch.where(draws[:, 6] < 0.5, -1, 1), torch.ones_like(angle)], 1)
    return torch.cat([turn * scale[:, None], shift[:, :, None]], 2)


def augment(pictures: Tensor, draws: Tensor, augmentation: Augmentation) -> Tensor:
    """uint8 [n, height, width, 3] to float [n, 3, height, width] from 0 to 255."""
    pixels = pictures.permute(0, 3, 1, 2).contiguous().float()
    if augmentation == Augmentation():
        return pixels
    return recolour(
        resample(pixels, draw_windows(draws, augmentation), pixels.shape[2:], "reflection"), draws, augmentation
    )


def resample(pixels: Tensor, windows: Tensor, shape: Sequence[int], outside: str) -> Tensor:
    """What `windows` [n, 2, 3] show of float `pixels` [n, 3, rows, columns], at this height and width."""
    down, across = ((2 * torch.arange(side, device=windows.device) + 1) / side - 1 for side in shape)
    by_x, by_y, shift = windows.unbind(2)
    # The grid as a sum of a row and a column, which is several times faster than affine_grid's matrix product.
    grid = (by_x[..., None] * across)[:, :, None] + (by_y[..., None] * down + shift[..., None])[..., None]
    return functional.grid_sample(pixels, grid.permute(0, 2, 3, 1), padding_mode=outside, align_corners=False)


def recolour(pixels: Tensor, draws: Tensor, augmentation: Augmentation) -> Tensor:
    """Change the brightness, contrast and saturation of float [n, 3, height, width]. It uses draws 7 to 9."""
    brightness, contrast = (1 + augmentation.light * (2 * draws[:, 7:9] - 1)).view(-1, 2, 1, 1).unbind(1)
    saturation = (1 + augmentation.saturation * (2 * draws[:, 9] - 1)).view(-1, 1, 1)
    # Together they are one affine map of the colours.
    colours = brightness * contrast * (saturation * torch.eye(3, device=draws.device) + (1 - saturation) / 3)
    offset = brightness * (1 - contrast) * 128
    return torch.baddbmm(offset, colours, pixels.flatten(2)).clamp_(0, 255).view(pixels.shape)
