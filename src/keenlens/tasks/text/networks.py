"""The readers' networks. Each takes [n, channels, height, width] and gives logits [heads, steps, n, numbers]."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from keenlens.tasks.text.framing import Framing
from keenlens.tasks.text.recipes import TextRecipe

# Most steps are blanks. Starting there saves the first hundred gradient steps.
_BLANK_BIAS = 3.0

Pair = int | tuple[int, int]


def _convolution(before: int, after: int, kernel: Pair = 3, stride: Pair = 1, padding: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(before, after, kernel, stride, padding, bias=False), nn.BatchNorm2d(after), nn.ReLU(inplace=True)
    )


class _Residual(nn.Sequential):
    def forward(self, input: Tensor) -> Tensor:
        return input + super().forward(input)  # type: ignore[no-untyped-call]


class LineReader(nn.Module):
    """Convolutions and a bidirectional LSTM.

    A second head reads the convolutions alone. It cannot guess from far context, so it shows where each character is.
    """

    def __init__(self, recipe: TextRecipe, channels: int, numbers: int) -> None:
        super().__init__()
        filters, features = recipe.filters, 2 * recipe.hidden
        self.convolutions = nn.Sequential(
            _convolution(channels, filters, 4, 2),
            _convolution(filters, 2 * filters, stride=2),
            _Residual(_convolution(2 * filters, 2 * filters)),
            _convolution(2 * filters, 3 * filters, stride=(2, 1)),
            _Residual(_convolution(3 * filters, 3 * filters)),
            _convolution(3 * filters, features, (recipe.size // 8, 1), padding=0),
        )
        self.lstm = nn.LSTM(features, recipe.hidden, bidirectional=True)
        self.dropout = recipe.dropout
        self.head = nn.ModuleList(nn.Linear(features, numbers) for _ in range(2))
        for name, bias in self.head.named_parameters():
            if name.endswith("bias"):
                bias.data[0] = _BLANK_BIAS

    def forward(self, pixels: Tensor) -> Tensor:
        near = self.convolutions(pixels)[:, :, 0].permute(2, 0, 1)
        dropped = self._drop(near)
        with torch.autocast(pixels.device.type, enabled=False):
            far = self.lstm(dropped.float())[0]
        both = self._drop(far + near)
        return torch.stack([self.head[0](both), self.head[1](dropped)])

    def _drop(self, features: Tensor) -> Tensor:
        """Dropout with one mask for a line's every fourth step, as drawing numbers is a tenth of a step's time."""
        if not (self.training and self.dropout):
            return features
        kept = (torch.rand(4, *features.shape[1:], device=features.device) >= self.dropout) / (1 - self.dropout)
        return features * kept.to(features.dtype).repeat(-(-len(features) // 4), 1, 1)[: len(features)]


class StackedReader(nn.Module):
    """The classic exercise: the last convolution has one filter a character, and each filter's map is one step."""

    def __init__(self, recipe: TextRecipe, length: int, numbers: int) -> None:
        super().__init__()
        filters, side = recipe.filters, recipe.size
        self.convolutions = nn.Sequential(
            _convolution(1, filters // 2),
            nn.MaxPool2d(2),
            _convolution(filters // 2, filters),
            nn.MaxPool2d(2),
            _convolution(filters, length),
        )
        self.lstm = nn.LSTM((side // 4) * (side * length // 4), recipe.hidden, num_layers=2, dropout=recipe.dropout)
        self.head = nn.Linear(recipe.hidden, numbers)

    def forward(self, pixels: Tensor) -> Tensor:
        steps = self.convolutions(pixels).flatten(2).transpose(0, 1)
        with torch.autocast(pixels.device.type, enabled=False):
            return self.head(self.lstm(steps.float())[0])[None]


def build_reader(recipe: TextRecipe, framing: Framing, characters: int) -> nn.Module:
    if framing.width:
        return StackedReader(recipe, framing.width // framing.height, characters + 1)
    return LineReader(recipe, framing.channels, characters + 1)


def inherit(network: nn.Module, weights: Mapping[str, Tensor], earlier: Sequence[str], now: Sequence[str]) -> None:
    """Take an earlier run's weights. Those that belong to one character go to the same character."""
    old = {character: number for number, character in enumerate(["", *earlier])}
    kept = {number: old[character] for number, character in enumerate(["", *now]) if character in old}
    for key, value in network.state_dict().items():
        if key.startswith("head."):
            value[list(kept)] = weights[key][list(kept.values())]
        elif key == "convolutions.0.0.weight" and value.shape != weights[key].shape:
            # From grey to colour or back, a grey line gives the same features.
            value.copy_(weights[key].sum(1, keepdim=True) / value.shape[1])
        else:
            value.copy_(weights[key])
