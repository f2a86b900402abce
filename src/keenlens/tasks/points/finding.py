"""The network that finds subjects, and finding them as an exercise for the gradient loop."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from keenlens.tasks.points.collages import BOXED, CELL, COUNTS, PRESENT, SIDE, Sheet, make_collage
from keenlens.tasks.points.trunks import FeatureMaps, convolution
from keenlens.training.augment import DRAWS, Augmentation, recolour
from keenlens.training.hardware import Hardware
from keenlens.training.history import Validation
from keenlens.training.networks import load_trunk
from keenlens.training.recipe import Rate, Recipe

# Half the time of the placer's network on a whole picture.
FINDER = Recipe(
    network="mobilenetv4_conv_small.e2400_r224_in1k",
    size=SIDE,
    batch=16,
    epochs=1,
    rate=Rate(1e-3, 1e-2),
    optimiser="muon",
    schedule="linear",
    warm_up=0.05,
    average=False,
    keep="last",
)
_WIDTH = 48
_COLOURS = Augmentation(light=0.3, saturation=0.7)


class Finder(nn.Module):
    """Pixels from 0 to 255, of any size, to [n, 5, rows, columns]: the logit of a subject in each cell, and its box."""

    def __init__(self, *, fresh: bool) -> None:
        super().__init__()
        self.trunk = FeatureMaps(load_trunk(FINDER.network, SIDE, pretrained=fresh), fixed_stride=8)
        last = nn.Conv2d(_WIDTH, 5, 1)
        with torch.no_grad():
            last.weight *= 0.1
            last.bias = nn.Parameter(torch.tensor([-3.5, 0, 0, math.log(48 / CELL), math.log(48 / CELL)]))
        self.head = nn.Sequential(
            convolution(self.trunk.widths[1], _WIDTH, 3), nn.ReLU(), convolution(_WIDTH, _WIDTH, 3), nn.ReLU(), last
        )

    def forward(self, pixels: Tensor) -> Tensor:
        return self.head(self.trunk(pixels)[1])


class Finding:
    """Every collage is new, so a row is only a count, and validation is on more of the same kind."""

    def __init__(self, sheets: Sequence[Sheet], turn: float, collages: int) -> None:
        self._sheets, self._turn, self.rows = sheets, turn, np.arange(collages)

    def batch(self, rows: np.ndarray, draws: Tensor) -> tuple[Tensor, Tensor]:
        seeds = draws.cpu().numpy().view(np.uint32)
        made = [make_collage(self._sheets, self._turn, np.random.default_rng(seed)) for seed in seeds]
        pixels, targets = (torch.from_numpy(np.stack(part)).to(draws.device) for part in zip(*made, strict=True))
        return recolour(pixels.permute(0, 3, 1, 2).contiguous().float(), draws, _COLOURS), targets

    def loss(self, outputs: Tensor, targets: Tensor) -> Tensor:
        counts, present, boxed = targets[:, COUNTS], targets[:, PRESENT], targets[:, BOXED]
        seeing = functional.binary_cross_entropy_with_logits(outputs[:, 0], present, counts, reduction="sum")
        framing = ((outputs[:, 1:] - targets[:, 3:]).abs().sum(1) * boxed).sum() / boxed.sum().clamp(min=1)
        return seeing / len(outputs) + framing

    def validate(self, network: nn.Module, hardware: Hardware) -> Validation:
        draws = torch.rand(FINDER.batch, DRAWS, generator=torch.Generator().manual_seed(0)).to(hardware.device)
        pixels, targets = self.batch(self.rows, draws)
        outputs = network(pixels).float()
        wrong = ((outputs[:, 0] > 0) != targets[:, PRESENT].bool()) * targets[:, COUNTS]
        return Validation(self.loss(outputs, targets).item(), wrong.mean().item())
