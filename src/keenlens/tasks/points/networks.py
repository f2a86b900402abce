"""The networks that place points. Each maps pixels from 0 to 255 to [n, K, 2 or more], with x and y first."""

import copy
from collections import OrderedDict
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from keenlens.datasets.points.records import name_key
from keenlens.errors import UsageError
from keenlens.tasks.points.heat_maps import HeatMapHead
from keenlens.tasks.points.recipes import PLAIN_NETWORK, PointsRecipe
from keenlens.tasks.points.shapes import known_mean
from keenlens.tasks.points.trunks import FeatureMaps
from keenlens.training.networks import Normalise, load_trunk

_PLAIN_WIDTHS = (12, 20, 28, 32, 48, 64, 64, 64)
_DENSE_WIDTH = 256


class Grey(nn.Module):
    def forward(self, pixels: Tensor) -> Tensor:
        return 0.299 * pixels[:, :1] + 0.587 * pixels[:, 1:2] + 0.114 * pixels[:, 2:]


class DenseHead(nn.Module):
    """It starts out near where the `examples` [n, K, 2] usually have each point."""

    def __init__(self, width: int, examples: np.ndarray) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(*examples.shape[1:], width) * 0.1 / width**0.5)
        self.bias = nn.Parameter(torch.tensor(known_mean(examples, 0), dtype=torch.float32))

    def forward(self, vectors: Tensor) -> Tensor:
        with torch.autocast(vectors.device.type, enabled=False):
            return (vectors.float() @ self.weight.flatten(0, 1).T).view(-1, *self.bias.shape) + self.bias


@dataclass(frozen=True)
class Layer:
    name: str
    output: str
    weights: int
    learns: bool


def build_placer(recipe: PointsRecipe, examples: np.ndarray, own: nn.Module | None, *, fresh: bool) -> nn.Sequential:
    """`examples` [n, K, 2] are training points in their frames. Unless `fresh`, weights are to be loaded into it."""
    layers: dict[str, nn.Module] = {"grey": Grey()} if recipe.grey else {}
    if own is not None or recipe.network == PLAIN_NETWORK:
        trunk = _plain_trunk(recipe) if own is None else copy.deepcopy(own).cpu()
    else:
        trunk = load_trunk(recipe.network, recipe.size, pretrained=recipe.pretrained and fresh, grey=recipe.grey)
    if recipe.head == "heat-maps":
        features = FeatureMaps(trunk, recipe.fixed_stride if recipe.pretrained else 0, grey=recipe.grey)
        layers |= {"trunk": features, "head": HeatMapHead(features.widths, examples)}
    else:
        layers |= {"normalise": Normalise(trunk, grey=recipe.grey), "trunk": trunk, "flatten": nn.Flatten()}
        with torch.no_grad():
            width = nn.Sequential(*layers.values()).eval()(torch.zeros(1, 3, *recipe.shape)).shape[1]
        layers["head"] = DenseHead(width, examples)
    return nn.Sequential(OrderedDict(layers))


def inherit(network: nn.Module, weights: Mapping[str, Tensor], old_names: list[str], names: list[str]) -> None:
    """Take an earlier run's weights. Those that belong to one point go to the point of the same name."""
    old = {name_key(name): place for place, name in enumerate(old_names)}
    pairs = [(place, old[name_key(name)]) for place, name in enumerate(names) if name_key(name) in old]
    for key, value in network.state_dict().items():
        if key.startswith("head.") and key.count(".") == 1:
            value[[new for new, _ in pairs]] = weights[key][[former for _, former in pairs]]
        else:
            value.copy_(weights[key])


@torch.no_grad()
def list_layers(network: nn.Module, shape: tuple[int, int]) -> list[Layer]:
    """Each convolution, pooling and dense layer, in the order that a picture meets them."""
    layers: list[Layer] = []

    def note(layer: nn.Module, _: object, made: Tensor) -> None:
        name, weights = type(layer).__name__, list(layer.parameters(recurse=False))
        if isinstance(layer, nn.Conv2d):
            name = f"Convolution {' × '.join(map(str, layer.kernel_size))}{', depthwise' * (layer.groups > 1)}"
        held = [value for value in layer.buffers(recurse=False) if not weights]
        size = " × ".join(map(str, made.shape[1:]))
        layers.append(Layer(name, size, sum(value.numel() for value in weights or held), bool(weights)))

    shown = (nn.Conv2d, nn.MaxPool2d, nn.Linear, DenseHead, HeatMapHead)
    hooks = [layer.register_forward_hook(note) for layer in network.modules() if isinstance(layer, shown)]
    network.eval()(torch.zeros(1, 3, *shape))
    for hook in hooks:
        hook.remove()
    return layers


def _plain_trunk(recipe: PointsRecipe) -> nn.Sequential:
    """Convolutions, each with ReLU and max-pooling, and the first of two dense layers."""
    height, width = (side >> recipe.layers for side in recipe.shape)
    if not height * width:
        raise UsageError(f"{recipe.layers} layers pool a picture of size {recipe.size} to nothing. Use fewer.")
    widths = (1 if recipe.grey else 3, *_PLAIN_WIDTHS[: recipe.layers])
    layers: list[nn.Module] = []
    for before, after in pairwise(widths):
        layers += [nn.Conv2d(before, after, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)]
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(widths[-1] * height * width, _DENSE_WIDTH), nn.ReLU())
