"""Parts of pictures, and points drawn on them for pages and for `predict --draw`."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from keenlens.datasets.points.records import rescale
from keenlens.media.decode import Picture, load_picture
from keenlens.media.thumbnails import make_thumbnail
from keenlens.tasks.points.shapes import box_around, centres, extent, into_box, longer_side
from keenlens.tasks.points.study import Study

# Okabe and Ito's colours.
TRUTH, ANSWER = "#56b4e9", "#e69f00"
PALETTE = (ANSWER, TRUTH, "#009e73", "#f0e442", "#cc79a7", "#d55e00", "#0072b2", "#ffffff")
_CLOSE_UP = 300


def cut_patch(picture: Picture, box: np.ndarray, size: tuple[int, int]) -> Image.Image:
    """What `box` shows of the picture, to a fraction of a pixel, and black beyond it."""
    image, region = picture.image, rescale(box, picture.scale) + 0.5
    if longer_side(region) > 3 * max(image.size):
        # A stray label can make a box far larger than its picture, too large to cut out.
        return image.transform(size, Image.Transform.EXTENT, region.tolist(), Image.Resampling.BILINEAR)
    outer = np.concatenate([np.floor(region[:2]), np.ceil(region[2:])]).astype(int)
    left, top, right, bottom = (region - np.tile(outer[:2], 2)).tolist()
    return image.crop(tuple(outer.tolist())).resize(size, Image.Resampling.BILINEAR, (left, top, right, bottom))


def draw_points(image: Image.Image, points: np.ndarray, colours: Sequence[str], size: float) -> None:
    """`points` [K, 2] of a subject `size` pixels across. The colours repeat, and NaN is left out."""
    pen, radius = ImageDraw.Draw(image), float(np.clip(size / 16 / len(points) ** 0.5, 1.5, max(image.size) / 80 + 1.5))
    for place, (x, y) in enumerate(points.tolist()):
        if not np.isnan(x):
            pen.circle((x, y), radius, colours[place % len(colours)], "black" if radius > 2.5 else None)


def own_colours(count: int) -> Sequence[str]:
    """A colour for each point, where they are few enough to tell apart."""
    return PALETTE if count <= 2 * len(PALETTE) else [TRUTH]


def close_up(path: Path, box: np.ndarray, truth: np.ndarray, answer: np.ndarray | None = None) -> bytes:
    """A square JPEG of the subject in `box`. With an `answer`, a line joins each of its points to the true one."""
    picture = load_picture(path, _CLOSE_UP * 2)
    whole = np.array([0, 0, *picture.size])
    region = extent(
        np.concatenate([box.reshape(2, 2), truth, *([] if answer is None else [answer])]).clip(
            -0.2 * whole[2:], 1.2 * whole[2:]
        )
    )
    region = box_around(centres(region), np.full(2, 1.25 * longer_side(region).clip(8)))
    image = cut_patch(picture, region, (_CLOSE_UP,) * 2)

    def seen(points: np.ndarray) -> np.ndarray:
        return (into_box(points, region) + 1) * _CLOSE_UP / 2 - 0.5

    if answer is not None:
        for line in np.hstack([seen(truth), seen(answer)]):
            if not np.isnan(line).any():
                ImageDraw.Draw(image).line(line.tolist(), "white")
    draw_points(image, seen(truth), own_colours(len(truth)) if answer is None else [TRUTH], _CLOSE_UP)
    if answer is not None:
        draw_points(image, seen(answer), [ANSWER], _CLOSE_UP)
    return make_thumbnail(image, _CLOSE_UP)


def labelled_thumbnails(study: Study) -> Callable[[Path], bytes]:
    """For a page: each picture with its labels drawn."""
    scenes = {scene.path: place for place, scene in enumerate(study.scenes)}

    def thumbnail(path: Path) -> bytes:
        if not len(rows := study.rows_in(scenes[path])):
            return make_thumbnail(load_picture(path).image)
        return close_up(path, extent(study.boxes[rows].reshape(-1, 2)), study.points[rows].reshape(-1, 2))

    return thumbnail
