"""The default placer: a heat map for each point, decoded to a fraction of a pixel."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from keenlens.tasks.points.shapes import known_mean
from keenlens.tasks.points.trunks import convolution

_WIDTH = 64
# How far, in halves of the frame, an offset of 1 moves a point.
_OFFSET = 0.1
# In cells: the spread of the heat that is taught, and of the window around the peak that is decoded.
_TAUGHT, _DECODED = 0.6, 2.0
# The heat's shape counts this much beside the distance. It speeds up the start, and grounds the confidence.
_HEAT_WEIGHT = 0.05


class HeatMapHead(nn.Module):
    """Feature maps to [n, K, 3 + cells]: x and y from -1 to 1, a confidence, and the logarithm of the heat."""

    usual: Tensor
    pull: Tensor

    def __init__(self, widths: list[int], examples: np.ndarray) -> None:
        """The heat starts out where the `examples` [n, K, 2] usually have each point."""
        super().__init__()
        self.lateral = nn.ModuleList(convolution(width, _WIDTH, 1) for width in widths)
        self.mixing = nn.ModuleList(nn.Sequential(nn.ReLU(), convolution(_WIDTH, _WIDTH, 3)) for _ in widths)
        usual = known_mean(examples, 0)
        spread = known_mean(np.square(examples - usual).mean(2), 0)
        self.register_buffer("usual", torch.tensor(usual, dtype=torch.float32))
        self.register_buffer("pull", torch.tensor(0.5 / (2.5 * spread + 0.02), dtype=torch.float32)[:, None])
        self.heat = nn.Parameter(torch.randn(len(usual), _WIDTH) * 0.007)
        self.offsets = nn.Parameter(torch.randn(len(usual), 2, _WIDTH) * 0.007)

    def forward(self, maps: list[Tensor]) -> Tensor:
        merged = None
        for features, lateral, mixing in zip(maps[::-1], self.lateral[::-1], self.mixing[::-1], strict=True):
            own = lateral(features)
            merged = own if merged is None else own + functional.interpolate(merged, own.shape[2:], mode="bilinear")
            merged = merged + mixing(merged)
        assert merged is not None
        with torch.autocast(merged.device.type, enabled=False):
            return self._decode(functional.relu(merged).float())

    def _decode(self, features: Tensor) -> Tensor:
        rows, columns = map(int, features.shape[2:])
        cells, features = _cells(rows, columns, features.device), features.flatten(2)
        lengths = cells.square().sum(1)
        # Up to a constant, minus the squared distance from a place to each cell is 2 place . cell - |cell|^2.
        logs = (self.heat @ features + self.pull * (2 * self.usual @ cells.T - lengths)).log_softmax(2)
        heat = logs.exp()
        confidence = heat[:, :, :1]
        if not self.training:
            # Heat far from the peak is another candidate, and must not drag the point towards it.
            peaks = cells[logs.argmax(2)]
            apart = (peaks.square().sum(2, keepdim=True) - 2 * peaks @ cells.T + lengths) * (columns / 2) ** 2
            heat = heat * (-(apart / (2 * _DECODED**2)).square()).exp()
            confidence = heat.sum(2, keepdim=True)
            heat = heat / confidence
        offsets = ((heat @ features.transpose(1, 2))[:, :, None] * self.offsets).sum(3)
        return torch.cat([heat @ cells + _OFFSET * offsets, confidence, logs], 2)


def heat_map_loss(outputs: Tensor, targets: Tensor, grid: tuple[int, int]) -> Tensor:
    """[n, K]: the distance to `targets` [n, K, 2], and how far the heat is from a small blob there."""
    down, across = (
        (
            -(((targets[..., axis, None] - _middles(side, targets.device)) * side / 2 / _TAUGHT).square()) / 2
        ).log_softmax(2)
        for axis, side in ((1, grid[0]), (0, grid[1]))
    )
    agreement = ((torch.unflatten(outputs[..., 3:], 2, grid) @ across.exp()[..., None])[..., 0] * down.exp()).sum(2)
    divergence = (down * down.exp()).sum(2) + (across * across.exp()).sum(2) - agreement
    return ((outputs[..., :2] - targets).square().sum(2) + 1e-6).sqrt() + _HEAT_WEIGHT * divergence


def _middles(side: int, device: torch.device) -> Tensor:
    return (2 * torch.arange(side, device=device) + 1) / side - 1


def _cells(rows: int, columns: int, device: torch.device) -> Tensor:
    """[rows * columns, 2]: x and y."""
    return torch.stack(torch.meshgrid(_middles(columns, device), _middles(rows, device), indexing="xy"), 2).view(-1, 2)
