"""Augmenting a batch of normalised lines."""

import math

import torch
from torch import Tensor
from torch.nn import functional

# The largest changes at a strength of 1. Sizes and shifts are shares of the height.
_STRETCH, _SLANT, _SCALE, _SHIFT, _TILT, _WAVE = 0.13, 0.15, 0.12, 0.06, 0.12, 0.0375
_BLUR, _WEIGHT, _LIGHT, _NOISE = 0.33, 0.8, 0.3, 0.25
# As shares of the way from dark to light: a threshold's distance from halfway, its unevenness, and an edge's softness.
_THRESHOLD, _PATCHY, _EDGE = 0.35, 0.4, 0.25
# One blot for each this many heights of width, and the share of photos with dark and light traded.
_BLOT_EVERY, _INVERTED = 3.5, 0.3


def distort(lines: Tensor, strength: float, *, photos: bool, bitonal: float) -> Tensor:
    """[n, channels, height, width], where the width changes too. It draws from PyTorch's generator.

    About the share `bitonal` of the lines are made black and white.
    """
    count, channels, height, _ = lines.shape

    def chance(power: float = 1) -> Tensor:
        return torch.rand(count, 1, 1, 1, device=lines.device) ** power

    def either_way(most: float) -> Tensor:
        return (2 * chance() - 1) * most * strength

    # Few different widths, since the processor's kernels are compiled for each.
    width = 8 * round(lines.shape[3] * math.exp(float(either_way(_STRETCH)[0])) / 8)
    ys, xs = (torch.linspace(1 / side - 1, 1 - 1 / side, side, device=lines.device) for side in (height, width))
    waves = torch.randn(count, 2, 4, 3 * width // height + 2, device=lines.device) * chance() * 2 * _WAVE * strength
    grid = functional.interpolate(waves, (height, width), mode="bilinear", align_corners=True)
    grid[:, :1].add_(ys[:, None] * either_way(_SLANT)).mul_(height / width).add_(xs)
    grid[:, 1:].add_(ys[:, None] * (1 + either_way(_SCALE)) + either_way(2 * _SHIFT)).add_(xs * either_way(_TILT))
    lines = functional.grid_sample(lines, grid.permute(0, 2, 3, 1), padding_mode="border", align_corners=False)

    if bitonal and (chosen := torch.rand(count) < bitonal).any():
        lines[chosen] = _make_bitonal(lines[chosen])
    _blur(lines, (chance(3) * _BLUR * strength).clamp_(max=0.4))
    if channels == 3:
        traded = torch.eye(3, device=lines.device)[torch.rand(count, 3).argsort(1)]
        lines = ((traded + 0.2 * torch.randn_like(traded)) @ lines.flatten(2)).view(lines.shape)
    # Shifting only the middle greys makes strokes bolder or thinner.
    lines -= torch.tanh(0.7 * lines).square_().mul_(either_way(_WEIGHT))
    lines -= lines.mean((2, 3), keepdim=True)
    gain = either_way(_LIGHT).exp() * torch.where(chance() < _INVERTED * photos, -1, 1)
    noise = torch.rand(1, 1, height, width, device=lines.device).sub_(0.5) * (chance(2) * _NOISE * 12**0.5 * strength)
    lines.mul_(gain).add_(noise.add_(either_way(_LIGHT)))
    for line, top, left, down, across, source in torch.rand(int(count * width / height / _BLOT_EVERY), 6).tolist():
        own, y, x = lines[int(line * count)], int(top * height), int(left * width)
        colour = float(own[0, y, int(source * width)])
        own[:, y : y + 3 + int(down * height / 8), x : x + 2 + int(across * height / 6)] = colour
    return lines


def _blur(lines: Tensor, neighbours: Tensor) -> None:
    """In place. `neighbours` [n, 1, 1, 1] is the weight of the pixel on each side."""
    lines[..., 1:-1] = lines[..., 1:-1].lerp((lines[..., 2:] + lines[..., :-2]) / 2, 2 * neighbours)
    lines[:, :, 1:-1] = lines[:, :, 1:-1].lerp((lines[:, :, 2:] + lines[:, :, :-2]) / 2, 2 * neighbours)


def _make_bitonal(lines: Tensor) -> Tensor:
    """As a scanner's threshold does, under uneven inking: strokes run together in some places and break in others."""
    count, _, height, width = lines.shape
    inside = lines != 0
    dark, light = (
        (lines * side).sum((2, 3), keepdim=True) / side.sum((2, 3), keepdim=True).clamp(min=1)
        for side in (lines < 0, lines > 0)
    )
    spread, level = torch.rand(2, count, 1, 1, 1, device=lines.device)
    _blur(lines, _BLUR * spread)
    patches = torch.rand(count, 1, 6, 5 * width // height + 2, device=lines.device) - 0.5
    threshold = functional.interpolate(_PATCHY * patches, (height, width), mode="bilinear") + 0.5
    threshold = (threshold + (2 * level - 1) * _THRESHOLD).clamp_(0.1, 0.9)
    shade = ((lines - dark) / (light - dark + 1e-3) - threshold) / torch.minimum(threshold, 1 - threshold).clamp_(
        max=_EDGE
    )
    return (shade.clamp_(-1, 1) * (light - dark) + light + dark) / 2 * inside
