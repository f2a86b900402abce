"""The network of Le et al. 2012: stages of local filters, L2 pooling and local contrast normalisation."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from keenlens.tasks.discover.recipes import RicaRecipe, Shape
from keenlens.tasks.discover.whitening import gaussian_window, whiten
from keenlens.training.randomness import seeded

EPSILON = 1e-4


class LocalFilters(nn.Module):
    """Linear filters that share no weights, and their untied decoder.

    Both are [places², maps × block², channels × field²], and are stored at variance one, so one rate suits any field.
    """

    def __init__(self, shape: Shape, maps: int, stride: int) -> None:
        super().__init__()
        self.shape, self.maps, self.stride = shape, maps, stride
        weights = torch.randn(shape.places**2, maps * shape.block**2, shape.channels * shape.field**2)
        self.gain = weights.shape[2] ** -0.5
        cells_an_input = weights.shape[0] * weights.shape[1] / (shape.channels * shape.side**2)
        self.encoder = nn.Parameter(weights * 0.5 / max(cells_an_input, 1))
        self.decoder = nn.Parameter(weights)

    def forward(self, planes: Tensor) -> Tensor:
        """[n, channels, side, side] to [n, maps, places × block, places × block]."""
        places, block = self.shape.places, self.shape.block
        fields = functional.unfold(planes, self.shape.field, stride=self.stride).permute(2, 0, 1)
        cells = (fields @ self.encoder.transpose(1, 2)).reshape(places, places, -1, self.maps, block, block)
        return (
            self.gain * cells.permute(2, 3, 0, 4, 1, 5).reshape(-1, self.maps, places * block, places * block).float()
        )

    def decode(self, cells: Tensor) -> Tensor:
        """The reverse shapes. Where fields overlap, they add up."""
        places, block = self.shape.places, self.shape.block
        codes = (self.gain * cells).reshape(-1, self.maps, places, block, places, block).permute(2, 4, 0, 1, 3, 5)
        fields = (codes.reshape(places**2, len(cells), -1) @ self.decoder).permute(1, 2, 0)
        return functional.fold(fields.float(), self.shape.side, self.shape.field, stride=self.stride)

    @torch.no_grad()
    def bound_decoder(self) -> None:
        """Without this, a shrinking encoder and a growing decoder would make the codes small for free."""
        self.decoder.div_(self.gain * self.decoder.norm(dim=2, keepdim=True))


class Stage(nn.Module):
    window: Tensor

    def __init__(self, shape: Shape, recipe: RicaRecipe, sparsity: float) -> None:
        super().__init__()
        self.filters = LocalFilters(shape, recipe.maps, recipe.stride)
        self.recipe, self.sparsity = recipe, sparsity
        self.register_buffer("window", torch.from_numpy(gaussian_window(shape.output_side)), persistent=False)

    def forward(self, planes: Tensor) -> Tensor:
        return self.normalise(self.pool(self.filters(planes)))

    def pool(self, cells: Tensor) -> Tensor:
        return (EPSILON + functional.avg_pool2d(cells * cells, self.filters.shape.pool, stride=1)).sqrt()

    def normalise(self, pooled: Tensor) -> Tensor:
        if not self.recipe.normalise:
            return pooled
        centred = pooled - self._local_mean(pooled)
        return centred / self._local_mean(centred * centred).clamp(min=self.recipe.floor**2).sqrt()

    def objective(self, planes: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Each picture's squared error of reconstruction and its sparsity penalty, and the stage's output.

        The penalty is scaled as if every cell had a pool, so that its weight means the same for any pool's size.
        """
        pooled = self.pool(cells := self.filters(planes))
        error = (self.filters.decode(cells) - planes).square().sum((1, 2, 3))
        return error, self.sparsity * pooled.mean((1, 2, 3)) * cells[0].numel(), self.normalise(pooled)

    def _local_mean(self, values: Tensor) -> Tensor:
        return self.window @ values.mean(1, keepdim=True) @ self.window.T


class Rica(nn.Module):
    """Whitened pictures, flat or not, to the outputs of every stage: [n, neurons]."""

    def __init__(self, recipe: RicaRecipe) -> None:
        super().__init__()
        self.recipe = recipe
        self.stages = nn.ModuleList(
            Stage(shape, recipe, recipe.upper_sparsity if place else recipe.sparsity)
            for place, shape in enumerate(recipe.shapes)
        )

    def forward(self, white: Tensor) -> Tensor:
        planes, outputs = white.reshape(-1, 3, self.recipe.size, self.recipe.size), []
        for stage in self.stages:
            planes = stage(planes)
            outputs.append(planes.flatten(1))
        return torch.cat(outputs, 1)


def untrained(recipe: RicaRecipe, seed: int) -> Rica:
    with seeded(seed):
        return Rica(recipe)


class Objective(nn.Module):
    """Whitened pictures to [n, stages, 2]: each stage's error and penalty, over the number of its inputs."""

    def __init__(self, network: Rica) -> None:
        super().__init__()
        self.network = network

    def forward(self, planes: Tensor) -> Tensor:
        terms = []
        for stage in self.network.stages:
            assert isinstance(stage, Stage)
            if self.training:
                stage.filters.bound_decoder()
            error, penalty, output = stage.objective(planes)
            terms.append(torch.stack([error, penalty], 1) / planes[0].numel())
            planes = output if self.network.recipe.through else output.detach()
        return torch.stack(terms, 1)


class Whitener(nn.Module):
    """Float [n, 3, size, size] from 0 to 255, whitened."""

    def __init__(self, matrices: Mapping[str, np.ndarray | Tensor]) -> None:
        super().__init__()
        for name, matrix in matrices.items():
            self.register_buffer(name, torch.as_tensor(matrix))

    def forward(self, pixels: Tensor) -> Tensor:
        return whiten(pixels, dict(self.named_buffers()))
