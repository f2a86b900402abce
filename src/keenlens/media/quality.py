"""How much there is to see in a picture."""

from dataclasses import dataclass

import numpy as np
from PIL import Image


@dataclass(frozen=True)
class Quality:
    """`contrast` is the range of levels, 0 to 255. `sharpness` is near 1 for crisp edges and near 0 for none."""

    contrast: float
    sharpness: float


def measure_quality(small: Image.Image) -> Quality:
    """Measured on the strongest edges of a thumbnail, so a sharp subject on a plain or soft background is sharp."""
    contrast = max(high - low for low, high in small.getextrema())  # type: ignore[misc]
    grey = np.asarray(small.convert("L"), np.int16)
    if min(grey.shape) < 8:
        return Quality(contrast, 1.0)
    ratios = []
    for lines in (grey, grey.T):
        bends = np.abs(lines[2:] - 2 * lines[1:-1] + lines[:-2])
        rises = np.abs(lines[4:] - lines[:-4])
        ratios.append((_strongest(bends) + 0.5) / (_strongest(rises) + 0.5))
    return Quality(contrast, round(min(ratios), 3))


def _strongest(values: np.ndarray) -> float:
    """The mean of the top half percent of small whole numbers."""
    wanted = max(values.size / 200, 1)
    at_least = np.bincount(values.ravel(order="K"))[:0:-1].cumsum()
    return float(np.minimum(at_least, wanted).sum() / wanted)
