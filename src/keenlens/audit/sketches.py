"""Finding copies by tiny grey sketches, where no backbone has looked at the pictures."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from keenlens.datasets.splits import join_groups, link_equal
from keenlens.features.neighbours import nearest_others, unit

_SKETCH_SIDE = 24
# Sketches of a resized or recompressed copy correlate at least this well.
_COPY = 0.995
# No picture has more copies than one in this many of the set.
_CROWD = 14


def sketch(image: Image.Image, box: np.ndarray) -> np.ndarray:
    """A unit vector of what is in `box`."""
    left, top, right, bottom = np.round(box + 0.5).astype(int).clip(0, [*image.size] * 2).tolist()
    part = image.crop((left, top, max(right, left + 1), max(bottom, top + 1)))
    grey = np.asarray(part.convert("L").resize((_SKETCH_SIDE,) * 2, Image.Resampling.BILINEAR), np.float32).ravel()
    return unit((grey - grey.mean())[None])[0]


def find_copies(digests: Sequence[str], sketches: np.ndarray) -> np.ndarray:
    """int [n]: for each picture, the first of those that are the same file or show the same subject alike."""
    links = link_equal(digests)
    if len(digests) > 1:
        near = nearest_others(sketches, 2)
        rows, ranks = np.nonzero(near.similarity >= _COPY)
        alike = join_groups(len(digests), zip(rows.tolist(), near.rows[rows, ranks].tolist(), strict=True))
        # Many pictures that all look alike are a fixed camera's.
        crowded = np.bincount(alike)[alike] > max(4, len(digests) // _CROWD)
        links += link_equal([None if many else number for number, many in zip(alike.tolist(), crowded, strict=True)])
    return join_groups(len(digests), links)
