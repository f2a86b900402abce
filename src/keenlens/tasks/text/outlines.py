"""Cutting a line out of its page, upright."""

import numpy as np
from PIL import Image, ImageDraw

_TURNS = np.radians(np.arange(-45, 45.01, 0.1))


def axes(angle: float) -> np.ndarray:
    """[2, 2]: points times this are measured along and across a line that falls to the right by `angle` radians."""
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])


def rectangle(left: float, top: float, right: float, bottom: float, angle: float) -> np.ndarray:
    """[4, 2]: the page's own coordinates, clockwise from the top left, of a box that is measured on `axes(angle)`."""
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]]) @ axes(angle).T


def rectangle_around(outline: np.ndarray) -> np.ndarray:
    """The smallest that leans by up to 45 degrees."""
    along = outline @ np.stack([np.cos(_TURNS), np.sin(_TURNS)])
    across = outline @ np.stack([-np.sin(_TURNS), np.cos(_TURNS)])
    best = (np.ptp(along, axis=0) * np.ptp(across, axis=0) * (1 + 0.02 * np.abs(_TURNS))).argmin()
    (left, right), (top, bottom) = ((one[:, best].min(), one[:, best].max()) for one in (along, across))
    return rectangle(left, top, right, bottom, _TURNS[best])


def size_of(corners: np.ndarray) -> tuple[int, int]:
    width, height = np.linalg.norm(corners[[1, 3]] - corners[0], axis=1).round().clip(1).astype(int).tolist()
    return width, height


def straighten(image: Image.Image, corners: np.ndarray, size: tuple[int, int], *, smooth: bool = True) -> Image.Image:
    """What the rectangle shows. Beyond the picture it is 0."""
    steps = (corners[[1, 3]] - corners[0]) / np.array(size)[:, None]
    resampling = Image.Resampling.BICUBIC if smooth else Image.Resampling.NEAREST
    return image.transform(size, Image.Transform.AFFINE, np.c_[steps.T, corners[0]].ravel().tolist(), resampling)


def cut_line(page: Image.Image, corners: np.ndarray, wanted: np.ndarray | None = None) -> Image.Image:
    """The paper's colour stands for what is beyond the page, or not `wanted` (bool [height, width])."""
    pixels = np.array(straighten(page, corners, size := size_of(corners)))
    steps = (corners[[1, 3]] - corners[0]) / np.array(size)[:, None]
    across, down = np.arange(size[0]) + 0.5, np.arange(size[1])[:, None] + 0.5
    kept = np.ones(size[::-1], bool) if wanted is None else wanted.copy()
    for axis, side in enumerate(page.size):
        if corners[:, axis].min() < 0 or corners[:, axis].max() > side:
            place = corners[0, axis] + steps[0, axis] * across + steps[1, axis] * down
            kept &= (place >= 0) & (place < side)
    if kept.any() and not kept.all():
        sample = pixels[::2, ::5].reshape(-1, 3)[kept[::2, ::5].ravel()]
        pixels[~kept] = paper_colour(sample if len(sample) else pixels[kept])
    return Image.fromarray(pixels)


def paper_colour(colours: np.ndarray) -> np.ndarray:
    """Of [n, 3]: the median of the half that is on the other side of the median from the ink."""
    grey = colours.mean(1)
    middle = np.median(grey)
    return np.median(colours[grey >= middle if grey.mean() < middle else grey <= middle], 0)


def cut_outline(page: Image.Image, outline: np.ndarray) -> Image.Image:
    corners = rectangle_around(outline)
    if len(outline) <= 4:
        return cut_line(page, corners)
    mask, sides = Image.new("1", size_of(corners)), corners[[1, 3]] - corners[0]
    own = (outline - corners[0]) @ (sides / np.maximum(np.linalg.norm(sides, axis=1, keepdims=True), 1e-9)).T
    ImageDraw.Draw(mask).polygon(own.ravel().tolist(), 1)
    return cut_line(page, corners, np.asarray(mask))
