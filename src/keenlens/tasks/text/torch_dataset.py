"""Transcribed lines for a user's own PyTorch code."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from PIL import Image

from keenlens.datasets.samples import Split
from keenlens.datasets.text import LineSet
from keenlens.tasks.text.script import Script
from keenlens.tasks.text.study import study_lines

Transform = Callable[[Image.Image], Any]


class Lines(torch.utils.data.Dataset[tuple[Any, Any]]):
    """A picture is a line, `size` high and as wide as its shape makes it. Its target is its text.

    `classes` is the alphabet.
    """

    def __init__(self, labels: LineSet, split: Split | None, size: int, transform: Transform | None) -> None:
        self._study = study_lines(
            replace(labels, lines=tuple(one for one in labels.lines if split in (None, one.split)))
        )
        self._size, self._transform = size, transform
        self.classes, self.skipped = list(Script.of(self._study.texts).alphabet), self._study.skipped
        self.paths = [line.path for line in self._study.lines]

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> tuple[Any, str]:
        image, text = self._study.picture(index), self._study.texts[index]
        if self._transform:
            return self._transform(image), text
        image = image.resize((max(1, round(self._study.aspects[index] * self._size)), self._size))
        return torch.from_numpy(np.array(image)).permute(2, 0, 1) / 255, text


def torch_dataset(labels: LineSet, split: Split | None, size: int, transform: Transform | None) -> Lines:
    return Lines(labels, split, size, transform)
