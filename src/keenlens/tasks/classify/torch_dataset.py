"""A classification set for a user's own PyTorch code."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from PIL import Image

from keenlens.datasets import Dataset, Sample
from keenlens.datasets.samples import Split, class_names, encode_labels
from keenlens.errors import DataError, PictureError
from keenlens.features.views import least_side_for
from keenlens.media.decode import load_picture
from keenlens.progress import map_on_cores
from keenlens.results import Skipped

Transform = Callable[[Image.Image], Any]


class LabelledPictures(torch.utils.data.Dataset[tuple[Any, Any]]):
    """A target is a class's place in `classes` or, where pictures have several labels, a float vector of 0 and 1."""

    def __init__(self, dataset: Dataset, split: Split | None, size: int, transform: Transform | None) -> None:
        usable = [sample for sample in dataset.samples if sample.usable]
        wanted = [sample for sample in usable if split in (None, sample.split)]
        faults = list(map_on_cores(_fault, wanted, f"Opening {len(wanted):,} pictures"))
        samples = [sample for sample, fault in zip(wanted, faults, strict=True) if not fault]
        if not samples:
            raise DataError(f"{dataset.source}: has no readable, labelled pictures in the split {split or 'train'}.")
        self.classes = class_names(usable)
        self.paths = [sample.path for sample in samples]
        self.skipped = [*dataset.skipped, *dataset.unusable, *filter(None, faults)]
        flags = torch.from_numpy(encode_labels([sample.labels for sample in samples], self.classes)).float()
        self._targets = flags if any(len(sample.labels or ()) != 1 for sample in usable) else flags.argmax(1)
        self._size, self._transform = size, transform

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> tuple[Any, torch.Tensor]:
        image = load_picture(self.paths[index], least_side_for(self._size)).image
        if self._transform:
            return self._transform(image), self._targets[index]
        pixels = np.array(image.resize((self._size, self._size), Image.Resampling.BICUBIC))
        return torch.from_numpy(pixels).permute(2, 0, 1) / 255, self._targets[index]


def torch_dataset(dataset: Dataset, split: Split | None, size: int, transform: Transform | None) -> LabelledPictures:
    return LabelledPictures(dataset, split, size, transform)


def _fault(sample: Sample) -> Skipped | None:
    try:
        load_picture(sample.path, least_side=1)
    except PictureError as error:
        return Skipped(str(sample.path), str(error))
    return None
