"""What the finder learns from: small pictures pasted together from the training pictures, at many sizes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from keenlens.datasets.points.records import rescale
from keenlens.media.decode import load_picture
from keenlens.media.thumbnails import shrink
from keenlens.progress import map_on_cores
from keenlens.tasks.points.shapes import box_around, centres, extent, longer_side, sides
from keenlens.training.pictures import staying_readable

SIDE = 128
CELL = 16
# The finder looks at a picture in halving sizes, and in each for subjects of a little over an octave.
SMALLEST, LARGEST = 28, 80
# Beyond that range by less than this factor, a subject is neither asked for nor held against it.
_DOUBTFUL = 1.35
_HELD_BYTES = 2**29
# The rows of a target: how much the cell counts, whether a subject is there, and whether it is taught a box.
COUNTS, PRESENT, BOXED = range(3)


@dataclass(frozen=True)
class Source:
    """A picture's subjects, as `boxes` [n, 4] and as the `outlines` [n, K, 2] that those are the extent of, if any."""

    path: Path
    boxes: np.ndarray
    outlines: np.ndarray | None


class Sheet:
    """A source's picture in halving sizes. Its coordinates are those of the largest, counted from the edge."""

    def __init__(self, source: Source, top_side: int) -> None:
        with staying_readable(source.path):
            picture = load_picture(source.path, top_side * 3 // 4)
        self.levels = [shrink(picture.image, top_side)]
        while min(self.levels[-1].size) > 32:
            self.levels.append(self.levels[-1].reduce(2))
        self.size = np.array(self.levels[0].size)
        self.boxes = rescale(source.boxes, self.size / picture.size) + 0.5
        self.outlines = None if source.outlines is None else rescale(source.outlines, self.size / picture.size) + 0.5

    def cut(self, forward: np.ndarray, shift: np.ndarray, size: tuple[int, int]) -> Image.Image:
        """The picture in which each point p of this one lies at forward @ p + shift."""
        level = int(np.clip(round(-math.log2(abs(np.linalg.det(forward))) / 2), 0, len(self.levels) - 1))
        back = np.linalg.inv(forward) / 2**level
        matrix = np.column_stack([back, -back @ shift]).ravel().tolist()
        return self.levels[level].transform(size, Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR)

    def moved_boxes(self, forward: np.ndarray, shift: np.ndarray) -> np.ndarray:
        if self.outlines is None:
            # A turned subject is taken for the ellipse in its box.
            return box_around(centres(self.boxes) @ forward.T + shift, np.sqrt(sides(self.boxes) ** 2 @ forward.T**2))
        boxes = extent(self.outlines @ forward.T + shift)
        return box_around(centres(boxes), np.maximum(sides(boxes), longer_side(boxes)[:, None] / 8))


def load_sheets(sources: Sequence[Source], top_side: int, most: int) -> list[Sheet]:
    """Of the first `most`, as many as memory allows."""
    sheets, held = [], 0
    for sheet in map_on_cores(
        lambda source: Sheet(source, top_side), sources[:most], "Preparing the finder's pictures"
    ):
        sheets.append(sheet)
        if (held := held + 5 * sheet.size.prod()) > _HELD_BYTES:
            break
    return sheets


def make_collage(sheets: Sequence[Sheet], turn: float, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """uint8 [SIDE, SIDE, 3], and its targets. `turn` is the subjects' largest, in degrees.

    A background and a scrap of anything come first, so that the edge of a pasted picture is no sign of a subject.
    """
    canvas, owner = Image.new("RGB", (SIDE, SIDE)), np.zeros((SIDE, SIDE), np.int8)
    placed = []
    for layer in range(2 + (random.random() < 0.75)):
        sheet = sheets[int(random.integers(len(sheets)))]
        middle, angle = random.uniform(8, SIDE - 8, 2), random.uniform(-turn, turn)
        if layer == 2 and len(sheet.boxes):
            box, side = (
                sheet.boxes[random.integers(len(sheet.boxes))],
                SMALLEST * (LARGEST / SMALLEST) ** random.random(),
            )
            anchor, scale, reach = centres(box), side / longer_side(box), side * random.uniform(0.55, 2, 4)
        else:
            anchor, reach = random.random(2) * sheet.size, random.uniform(12, 64, 4) if layer else np.full(4, SIDE)
            scale = 2 ** random.uniform(min(math.log2(SIDE / sheet.size.min()), 0), 1)
        forward = scale * np.array([[math.cos(r := math.radians(angle)), -math.sin(r)], [math.sin(r), math.cos(r)]])
        forward[0] *= random.choice((-1, 1))
        shift = middle - forward @ anchor
        left, top, right, bottom = (np.tile(middle, 2) + reach * (-1, -1, 1, 1)).clip(0, SIDE).astype(int).tolist()
        scrap = sheet.cut(forward, shift - (left, top), (right - left, bottom - top))
        if layer < 2 and random.random() < 0.5:
            # Other colours make more of the few backgrounds that there are.
            scrap = Image.merge("RGB", [scrap.getchannel(int(channel)) for channel in random.permutation(3)])
        canvas.paste(scrap, (left, top))
        owner[top:bottom, left:right] = layer
        placed += [(box, layer) for box in sheet.moved_boxes(forward, shift)]
    return np.asarray(canvas), cell_targets([(box, _visible_share(box, owner, layer)) for box, layer in placed])


def _visible_share(box: np.ndarray, owner: np.ndarray, layer: int) -> float:
    left, top, right, bottom = box.round().clip(0, SIDE).astype(int).tolist()
    return float((owner[top:bottom, left:right] == layer).sum() / max(sides(box).prod(), 1))


def cell_targets(subjects: Sequence[tuple[np.ndarray, float]]) -> np.ndarray:
    """[7, cells, cells] for boxes with the share of each that shows.

    The last four rows lead from a cell to its box: the shift in cells, and the logarithm of each side in cells.
    """
    places = np.arange(SIDE // CELL) * CELL + 0.5
    cells = np.stack(np.meshgrid(places, places), -1)
    targets = np.zeros((7, *cells.shape[:2]), np.float32)
    targets[COUNTS], nearest = 1, np.full(cells.shape[:2], np.inf)
    for box, visible in subjects:
        if visible < 0.25 or (side := longer_side(box)) > LARGEST * _DOUBTFUL:
            continue
        apart = np.abs(centres(box) - cells).max(2)
        core = max(CELL / 2, side / 6)
        near = (apart < core + CELL * 0.6) & (apart < nearest)
        targets[COUNTS, near] = 0
        if visible > 0.7 and SMALLEST <= side <= LARGEST:
            nearest[near] = apart[near]
            targets[COUNTS, near] = targets[PRESENT, near] = apart[near] <= core
            targets[BOXED, near] = 1
            targets[3:5, near] = ((centres(box) - cells[near]) / CELL).T
            targets[5:, near] = np.log(sides(box) / CELL)[:, None]
    targets[COUNTS] = np.maximum(targets[COUNTS], targets[PRESENT])
    return targets
