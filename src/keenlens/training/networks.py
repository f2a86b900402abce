"""Pretrained trunks from timm, and what can be shown of any network."""

import os

import numpy as np
import torch
from torch import Tensor, nn

from keenlens.errors import ModelError, UsageError
from keenlens.features.weights import Weights

_MOST_FILTERS = 64


def load_trunk(
    name: str, size: int, *, pretrained: bool, grey: bool = False, weights: Weights | None = None
) -> nn.Module:
    """The timm network `name` without its classifier, for pictures `size` pixels square. `weights` pins a revision."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    import timm

    name = name.removeprefix("timm/")
    try:
        about = timm.models.get_pretrained_cfg(name) if timm.is_model(name) and ":" not in name else None
    except RuntimeError:
        about = None
    if about is None or (pretrained and not about.hf_hub_id):
        near = ", ".join(timm.list_pretrained(f"{name.partition('.')[0][:6]}*")[:5]) or "resnet18.tv_in1k"
        raise UsageError(f'timm has no pretrained network "{name}". Try {near}.')
    options: dict[str, object] = {"img_size": size} if about.fixed_input_size else {}
    if grey:
        options["in_chans"] = 1
    if pretrained:
        file = (weights or Weights(str(about.hf_hub_id), "main", about.license or "")).locate()
        options["pretrained_cfg_overlay"] = {"file": str(file), "custom_load": False}
    try:
        trunk: nn.Module = timm.create_model(name, pretrained=pretrained, num_classes=0, **options)  # type: ignore[arg-type]
    except Exception as error:  # Each architecture objects to a size, or to damaged weights, in its own way.
        raise ModelError(
            f"{name} cannot be built for {size} px ({error}). Try --set size={about.input_size[-1]}."
        ) from error
    return trunk


def licence_of(trunk: nn.Module) -> str:
    about = getattr(trunk, "pretrained_cfg", {})
    imagenet = (
        "; trained on ImageNet, whose pictures are for research only"
        if "in1k" in about.get("tag", "") or "in2" in about.get("tag", "")
        else ""
    )
    return f"{about.get('license') or 'licence unknown'}{imagenet}"


class Normalise(nn.Module):
    """Pixels from 0 to 255 to the range that `trunk` was trained on; ImageNet's, if it does not say."""

    scale: Tensor
    shift: Tensor

    def __init__(self, trunk: nn.Module, *, grey: bool = False) -> None:
        super().__init__()
        about = getattr(trunk, "pretrained_cfg", {"mean": (0.485, 0.456, 0.406), "std": (0.229, 0.224, 0.225)})
        mean, deviation = (torch.tensor(about[key]).view(1, -1, 1, 1) for key in ("mean", "std"))
        if grey:
            mean, deviation = mean.mean(1, keepdim=True), deviation.mean(1, keepdim=True)
        self.register_buffer("scale", 1 / (255 * deviation), persistent=False)
        self.register_buffer("shift", -mean / deviation, persistent=False)

    def forward(self, pixels: Tensor) -> Tensor:
        return pixels * self.scale + self.shift


def first_filters(network: nn.Module) -> np.ndarray | None:
    """uint8 [filters, height, width, 3]: the first convolution's weights, each filter scaled around mid grey."""
    first = next((layer for layer in network.modules() if isinstance(layer, nn.Conv2d)), None)
    if first is None or first.weight.shape[1] not in (1, 3):
        return None
    weights = first.weight.detach()[:_MOST_FILTERS].float().cpu().permute(0, 2, 3, 1).expand(-1, -1, -1, 3).numpy()
    largest = np.abs(weights).max((1, 2, 3), keepdims=True)
    return (127.5 + 127.5 * weights / np.maximum(largest, 0.05 * largest.max() + 1e-12)).astype(np.uint8)
