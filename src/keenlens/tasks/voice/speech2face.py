"""The voice encoder and the loss of Oh et al. 2019."""

from typing import cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from keenlens.features.whisper import HOP, WINDOW
from keenlens.tasks.voice.recipes import VoiceRecipe

FOURIER_SIZE, COMPRESSION = 512, 0.3
# Each convolution's channels as a multiple of the first's, which the paper has at 64.
_WIDTHS = (1, 1, 2, 2, 2, 4, 8, 8, 8)
_LAST_BANDS, _START_NOISE = 57, 0.1
_DIRECTION_WEIGHT, _DISTILLING_WEIGHT, _TEMPERATURE = 0.025, 200, 2


def compressed_spectrogram(sounds: Tensor) -> Tensor:
    """[n, samples] to [n, 2, frames, 257]."""
    frames = sounds.unfold(1, WINDOW, HOP) * torch.hann_window(WINDOW, device=sounds.device)
    parts = torch.view_as_real(torch.fft.rfft(frames, FOURIER_SIZE)).permute(0, 3, 1, 2)
    return parts.sign() * parts.abs() ** COMPRESSION


class VoiceEncoder(nn.Module):
    def __init__(self, recipe: VoiceRecipe, outputs: int) -> None:
        super().__init__()

        def settle(channels: int) -> list[nn.Module]:
            return [nn.ReLU(inplace=True), *([nn.BatchNorm2d(channels)] if recipe.batch_norm else [])]

        layers, channels = list[nn.Module](), 2
        for number, multiple in enumerate(_WIDTHS, 1):
            layers.append(nn.Conv2d(channels, channels := multiple * recipe.width, 4, stride=2 if number > 7 else 1))
            layers += settle(channels) if number < len(_WIDTHS) else []
            layers += [nn.MaxPool2d((2, 1))] if 3 <= number <= 6 else []
        self.convolutions, hidden = nn.Sequential(*layers), 64 * recipe.width
        dense = (nn.Linear(channels * _LAST_BANDS, hidden), nn.ReLU(), nn.Linear(hidden, outputs))
        self.head = nn.Sequential(*settle(channels), nn.Flatten(), *dense)
        _start_as_spectrum([layer for layer in layers if isinstance(layer, nn.Conv2d)])
        for weights in dense[-1].parameters():
            nn.init.zeros_(weights)
        # Face features have a total variance of one. Unscaled, Adam shrinks the outputs by silencing the hidden layer.
        self._scale = outputs**-0.5

    def forward(self, spectrograms: Tensor) -> Tensor:
        return self._scale * self.head(self.convolutions(spectrograms).mean(2, keepdim=True))


@torch.no_grad()
def _start_as_spectrum(convolutions: list[nn.Conv2d]) -> None:
    """Make the first rectify and the rest pass their inputs on. Random filters lose the lowest bands, and the pitch."""
    for number, layer in enumerate(convolutions):
        outputs = torch.arange(layer.out_channels)
        repeats, inputs = outputs // layer.in_channels % 2, outputs % layer.in_channels
        # Where a stride halves the bands, some channels take the odd ones.
        bands = outputs * layer.stride[1] // layer.out_channels
        layer.weight.mul_(_START_NOISE)[outputs, inputs, 1, bands] += 1 if number else 1 - 2 * repeats
        cast(Tensor, layer.bias).fill_(1 if number else 0)


def three_terms(predicted: Tensor, true: Tensor, decoding: Tensor, classes: Tensor) -> Tensor:
    """On face features [n, P]. `decoding` is the decoder's first layer, and `classes` the face network's last."""
    decoded = ((predicted - true) @ decoding).abs().sum(1)
    direction = (functional.normalize(predicted) - functional.normalize(true)).square().sum(1)
    soft = (true @ classes / _TEMPERATURE).softmax(1)
    distilled = functional.cross_entropy(predicted @ classes / _TEMPERATURE, soft, reduction="none")
    return (decoded + _DIRECTION_WEIGHT * direction + _DISTILLING_WEIGHT * distilled).mean()


def looped(sound: np.ndarray, samples: int, start: int = 0) -> np.ndarray:
    return sound[(start + np.arange(samples)) % len(sound)]
