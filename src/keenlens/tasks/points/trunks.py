"""A pretrained network as a source of feature maps, with its first layers fixed."""

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_weights

from keenlens.errors import UsageError
from keenlens.training.networks import Normalise

STRIDES = (8, 16)
_PROBE = 128


class FeatureMaps(nn.Module):
    """Pixels from 0 to 255 to a map at each of `STRIDES`. Deeper layers cost more time than they gain."""

    def __init__(self, trunk: nn.Module, fixed_stride: int, *, grey: bool = False) -> None:
        super().__init__()
        stages = {stage["reduction"]: place for place, stage in enumerate(getattr(trunk, "feature_info", ()))}
        if not hasattr(trunk, "forward_intermediates") or not stages.keys() >= {*STRIDES}:
            raise UsageError("That network has no feature maps at strides 8 and 16. Choose a convolutional one.")
        self.normalise, self.trunk, self._stages = (
            Normalise(trunk, grey=grey),
            trunk,
            [stages[stride] for stride in STRIDES],
        )
        trunk.prune_intermediate_layers(self._stages, prune_head=True)  # type: ignore[operator]
        self.widths = [maps.shape[1] for maps in self._fix_first_layers(fixed_stride)]

    def forward(self, pixels: Tensor) -> list[Tensor]:
        pixels = self.normalise(pixels).contiguous(memory_format=torch.channels_last)
        return self.trunk.forward_intermediates(pixels, indices=self._stages, stop_early=True, intermediates_only=True)  # type: ignore[operator]

    @torch.no_grad()
    def _fix_first_layers(self, stride: int) -> list[Tensor]:
        """Their maps are the largest, so a step is twice as fast without their gradients and batch statistics."""
        calls: list[tuple[str, nn.Module, Tensor, Tensor]] = []
        hooks = [
            layer.register_forward_hook(
                lambda layer, given, made, name=name: calls.append((name, layer, given[0], made))
            )
            for name, layer in self.trunk.named_modules()
            if isinstance(layer, nn.Conv2d | nn.BatchNorm2d)
        ]
        maps = self.eval()(torch.zeros(1, len(self.normalise.scale[0]), _PROBE, _PROBE))
        for hook in hooks:
            hook.remove()
        convolutions = {id(made): layer for _, layer, _, made in calls if isinstance(layer, nn.Conv2d)}
        for name, layer, given, made in calls:
            if made.shape[-1] * stride < _PROBE and made.shape[-1] > 1:
                break
            if isinstance(layer, nn.BatchNorm2d) and (before := convolutions.get(id(given))):
                assert layer.running_mean is not None and layer.running_var is not None
                statistics = (layer.running_mean, layer.running_var, layer.eps, layer.weight, layer.bias)
                _hold(before, *fuse_conv_bn_weights(before.weight, before.bias, *statistics))
                self.trunk.set_submodule(name, getattr(layer, "act", nn.Identity()))
            elif isinstance(layer, nn.Conv2d):
                _hold(layer, layer.weight, layer.bias)
        return maps


def _hold(layer: nn.Conv2d, weight: Tensor, bias: Tensor | None) -> None:
    """As buffers, the numbers are saved and exported, and no optimiser sees them."""
    del layer.weight, layer.bias
    layer.register_buffer("weight", weight.data)
    layer.register_buffer("bias", None if bias is None else bias.data)


def convolution(before: int, after: int, side: int) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(before, after, side, padding=side // 2, bias=False), nn.BatchNorm2d(after))
