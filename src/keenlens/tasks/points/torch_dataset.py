"""Point labels for a user's own PyTorch code."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from PIL import Image

from keenlens.datasets.points import PointSet
from keenlens.datasets.samples import Split
from keenlens.media.decode import load_picture
from keenlens.tasks.points.drawing import cut_patch
from keenlens.tasks.points.shapes import box_around, centres, into_box, longer_side
from keenlens.tasks.points.study import study_points

Transform = Callable[[Image.Image], Any]


class Subjects(torch.utils.data.Dataset[tuple[Any, Any]]):
    """A picture is a square around a subject's box, or the whole picture if the labels give no box.

    Its target is [K, 2] as shares of its width and height, with NaN for unlabelled points. `classes` names them.
    """

    def __init__(self, labels: PointSet, split: Split | None, size: int, transform: Transform | None) -> None:
        study = study_points(replace(labels, scenes=tuple(one for one in labels.scenes if split in (None, one.split))))
        squares = box_around(centres(study.boxes), 1.2 * longer_side(study.boxes)[:, None])
        self._frames = np.where(study.boxed[:, None], squares, study.pictures)[study.marked]
        self._targets = torch.from_numpy((into_box(study.points[study.marked], self._frames) + 1) / 2).float()
        self._size, self._transform = size, transform
        self.classes, self.skipped = list(labels.names), study.skipped
        self.paths = [study.scenes[scene].path for scene in study.scene_of[study.marked]]

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> tuple[Any, torch.Tensor]:
        image = cut_patch(load_picture(self.paths[index], 4 * self._size), self._frames[index], (self._size,) * 2)
        pixels = self._transform(image) if self._transform else torch.from_numpy(np.array(image)).permute(2, 0, 1) / 255
        return pixels, self._targets[index]


def torch_dataset(labels: PointSet, split: Split | None, size: int, transform: Transform | None) -> Subjects:
    return Subjects(labels, split, size, transform)
