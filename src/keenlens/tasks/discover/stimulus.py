"""The picture that excites a neuron most, by projected gradient ascent."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from keenlens.features.dinov2 import DINOV2_SMALL
from keenlens.model.arrays import reading_arrays
from keenlens.model.file import ModelFile
from keenlens.model.run_folder import WEIGHTS_NAME
from keenlens.progress import log
from keenlens.tasks.discover.dictionary import LOOK
from keenlens.tasks.discover.stored import Details
from keenlens.tasks.discover.trunks import read_trunk
from keenlens.training.networks import load_trunk
from keenlens.training.randomness import seeded

_STEPS, _STEP_LENGTH = 60, 0.35
# Through a pretrained network, plain ascent finds noise that means nothing to a person. So it paints at a
# third of the size in muted colours, and the picture is shaken by up to this many pixels at each step.
_COARSENESS, _CHROMA, _SHAKE = 3, 0.3, 7


def optimal_stimulus(model: ModelFile, neuron: int) -> np.ndarray:
    """uint8 [side, side, 3]. The input keeps a variance of one, as whitened or normalised pictures have."""
    log.info("Finding the optimal stimulus")
    source = Details.of(model.metadata).sources[neuron]
    with seeded(0):
        if model.metadata.backbone == "rica":
            network = read_trunk(model.path.parent).network
            planes = ascend(lambda white: network(white)[0, source], network.recipe.size)
        else:
            respond = _dictionary_neuron(model, source)
            planes = _enlarge(ascend(lambda coarse: respond(_shake(_enlarge(coarse))), LOOK.side // _COARSENESS))
    return (128 + 45 * planes[0].permute(1, 2, 0)).clamp(0, 255).byte().numpy()


def ascend(respond: Callable[[Tensor], Tensor], side: int) -> Tensor:
    """[1, 3, side, side] with a mean square of one."""
    planes = 0.1 * torch.randn(1, 3, side, side)
    for step in range(_STEPS):
        (slope,) = torch.autograd.grad(respond(planes.requires_grad_()), planes)
        planes = planes.detach() + _STEP_LENGTH * (1 - step / _STEPS) * slope / (_strength(slope) + 1e-12)
        planes /= _strength(planes).clamp(min=1)
    return planes / _strength(planes)


def _dictionary_neuron(model: ModelFile, source: int) -> Callable[[Tensor], Tensor]:
    """The model file's operators again, as it gives no gradients."""
    with reading_arrays(model.path.parent / WEIGHTS_NAME, "Run discover again.") as stored:
        centre, weights = torch.tensor(stored["centre"]), torch.tensor(stored["encoder"][:, source])
    trunk = load_trunk(DINOV2_SMALL.repository, LOOK.side, pretrained=True, weights=DINOV2_SMALL).requires_grad_(False)
    del trunk.blocks[-1]  # type: ignore[union-attr, operator]

    def respond(pixels: Tensor) -> Tensor:
        (tokens,) = trunk.forward_features(pixels)  # type: ignore[operator]
        parts = functional.normalize(torch.stack([tokens[0], tokens[1:].mean(0)]))
        return functional.normalize(parts.flatten() - centre, dim=0) @ weights

    return respond


def _strength(values: Tensor) -> Tensor:
    return values.square().mean().sqrt()


def _enlarge(coarse: Tensor) -> Tensor:
    grey = coarse.mean(1, keepdim=True)
    return functional.interpolate(grey.lerp(coarse, _CHROMA), LOOK.side, mode="bilinear")


def _shake(pixels: Tensor) -> Tensor:
    return pixels.roll(torch.randint(-_SHAKE, _SHAKE + 1, (2,)).tolist(), (2, 3))
