"""Which part of a picture the placer is shown for a subject."""

from dataclasses import dataclass

import numpy as np

from keenlens.errors import DataError
from keenlens.tasks.points.recipes import PointsRecipe
from keenlens.tasks.points.shapes import box_around, centres, longer_side
from keenlens.tasks.points.study import Study

# The frame's side over the box's: less shows more detail, and more forgives a poor box.
_MARGIN = 1.2
_MOST_MARGIN = 3.0
# Boxes are taken for the points' extent if their place and size usually differ by less than this share.
_LIKE_EXTENT = 0.2
# A subject that is a small part of a large photo still gets this many pixels across the photo's shorter side.
_LEAST_SIDE = 720


@dataclass(frozen=True)
class Framing:
    """`boxes` [n, 4] are those that training frames. With `reframe`, a first look's points give a better box."""

    boxes: np.ndarray
    margin: float
    reframe: bool
    whole: bool
    aspect: float
    least_side: int

    def frames(self, boxes: np.ndarray) -> np.ndarray:
        """[n, 4]: what the network sees of each box."""
        if self.whole:
            return boxes
        return box_around(centres(boxes), self.margin * longer_side(boxes)[:, None] * [1, self.aspect])


def plan_framing(study: Study, rows: np.ndarray, chosen: list[int], recipe: PointsRecipe) -> Framing:
    """From the training `rows` and their `chosen` points."""
    if recipe.crop == "picture":
        if (crowded := np.flatnonzero(np.bincount(study.scene_of) > 1)).size:
            raise DataError(
                f"{study.scenes[crowded[0]].path}: has several subjects, and this recipe sees the whole picture. "
                "Add --set crop=box --set finder=0.2."
            )
        return Framing(study.pictures, 1.0, False, True, recipe.aspect, max(recipe.shape) * 2)
    points, given, extents = study.points[rows], study.boxes[rows], study.extents[rows]
    mismatch = np.abs(np.median((given - extents) / longer_side(extents)[:, None], 0)).max()
    complete = len(chosen) == points.shape[1] >= 3 and np.isnan(points).mean() < 0.03
    reframe = bool(recipe.head == "heat-maps" and complete and mismatch < _LIKE_EXTENT)
    boxes = np.where(study.marked[:, None] & reframe, study.extents, study.boxes)
    size = longer_side(boxes[rows])
    offsets = np.abs(points[:, chosen] - centres(boxes[rows])[:, None]) / [1, recipe.aspect]
    reach = np.quantile(2 * np.fmax.reduce(offsets, (1, 2)) / size, 0.9)
    shorter = (study.pictures[rows, 2:] + 0.5).min(1)
    least_side = max(_LEAST_SIDE, round(np.quantile(recipe.size * shorter / size, 0.9)))
    return Framing(
        boxes, float(np.clip(_MARGIN * reach, _MARGIN, _MOST_MARGIN)), reframe, False, recipe.aspect, least_side
    )
