"""Telling ink from paper, and where a line's ink lies in its picture."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from PIL import Image

# A line's body holds the middle 70% of its ink. Ascenders and neighbours' tails hardly move it.
BODY = (0.15, 0.85)
# Ink is at least this share darker than its paper.
_FAINTEST = 0.12
# The paper's shade is followed in cells, of which the picture's longer side has this many.
_CELLS = 48


@dataclass(frozen=True)
class Margins:
    """From the middle of a line's body to its picture's edges, and from its ends to the sides, in bodies' heights."""

    above: float = 1.4
    below: float = 1.3
    side: float = 0.3


def find_ink(image: Image.Image) -> np.ndarray:
    """bool [height, width], for dark on light or light on dark, under any even or uneven light."""
    picture = image.convert("L")
    grey, cell = np.asarray(picture), max(8, max(picture.size) // _CELLS)
    usual = np.asarray(picture.reduce(cell).resize(picture.size, Image.Resampling.BILINEAR))
    # Ink is the rarer of the two, so most pixels lie on the paper's side of the mean around them.
    excess = grey[::2, ::3].astype(np.int16) - usual[::2, ::3]
    if (excess > 8).sum() < (excess < -8).sum():
        grey = 255 - grey
    filled = np.pad(grey, [(0, -side % cell) for side in grey.shape], mode="edge")
    lightest = filled.reshape(-1, cell, filled.shape[1]).max(1).reshape(len(filled) // cell, -1, cell).max(2)
    paper = np.asarray(Image.fromarray(lightest).resize(filled.shape[::-1], Image.Resampling.BILINEAR))
    shade = np.minimum(grey.astype(np.uint16) * 255 // np.maximum(paper[: len(grey), : grey.shape[1]], 32), 255)
    counts = np.bincount(shade[::2, ::3].ravel(), minlength=256)
    threshold, lighter = _part(counts), int(np.searchsorted(np.cumsum(counts), 0.6 * counts.sum()))
    return shade < min(threshold + 1, (1 - _FAINTEST) * lighter)


def measure_margins(lines: Iterable[Image.Image]) -> Margins:
    """The median line's."""
    found = []
    for image in lines:
        rows, columns = np.nonzero(find_ink(image))
        if len(rows):
            top, bottom = np.quantile(rows + 0.5, BODY)
            side = (columns.min() + image.width - 1 - columns.max()) / 2
            found.append(np.array([(top + bottom) / 2, image.height - (top + bottom) / 2, side]) / max(bottom - top, 1))
    return Margins(*np.median(found, 0).clip(0.1, 4).round(3).tolist()) if found else Margins()


def _part(counts: np.ndarray) -> int:
    """Otsu's threshold: the level up to which the darker of two classes reaches."""
    darker, sums = np.cumsum(counts, dtype=float), np.cumsum(counts * np.arange(len(counts)), dtype=float)
    apart = (sums[-1] * darker - sums * darker[-1]) ** 2 / np.maximum(darker * (darker[-1] - darker), 1)
    return int(np.flatnonzero(apart >= apart.max() * (1 - 1e-9)).mean())
