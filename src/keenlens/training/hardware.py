"""The device to train on, and its fastest safe precision."""

import copy
import os
from dataclasses import dataclass

import torch
from torch import nn

from keenlens.errors import UsageError


@dataclass(frozen=True)
class Hardware:
    """`half` is the type that the network computes in, or None for float32. Weights always stay float32."""

    device: torch.device
    half: torch.dtype | None

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, self.half, enabled=self.half is not None)

    def scaler(self) -> torch.amp.GradScaler:
        """Only float16 is narrow enough for gradients to vanish."""
        return torch.amp.GradScaler(self.device.type, enabled=self.half == torch.float16)

    def copy_of(self, network: nn.Module) -> nn.Module:
        """Moving the copy packs an LSTM's weights together again, as cuDNN needs them."""
        return copy.deepcopy(network).to(self.device)

    def __str__(self) -> str:
        return f"{self.device.type}, {str(self.half or torch.float32).removeprefix('torch.')}"


def find_hardware(network: nn.Module, precision: str) -> Hardware:
    best = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    kind = os.environ.get("KEENLENS_DEVICE") or best
    if kind not in (best, "cpu"):
        raise UsageError(f'KEENLENS_DEVICE is "{kind}", but this machine offers {" and ".join({best, "cpu"})}.')
    half: torch.dtype | None
    if kind == "cuda":
        device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", "0")) % torch.cuda.device_count())
        torch.cuda.set_device(device)
        half = torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    elif kind == "mps":
        device, half = torch.device("mps"), torch.float16
    else:
        # Without the processor's own instructions bfloat16 is slower than float32, and for depthwise filters always.
        depthwise = any(isinstance(layer, nn.Conv2d) and layer.groups > 1 for layer in network.modules())
        device = torch.device("cpu")
        half = torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() and not depthwise else None
    return Hardware(device, half if precision == "auto" else None)


def move_to_hardware(network: nn.Module, precision: str, *, channels_last: bool = True) -> Hardware:
    """`channels_last` is faster, but a module that reshapes by `view` may not work in it."""
    if channels_last:
        network.to(memory_format=torch.channels_last)
    hardware = find_hardware(network, precision)
    network.to(hardware.device)
    return hardware
