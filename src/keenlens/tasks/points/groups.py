"""Which pictures must stay on one side of every split: one person, one photo or one stretch of video."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from PIL import Image

from keenlens.datasets.points import Scene
from keenlens.datasets.samples import SPLIT_NAMES
from keenlens.datasets.splits import join_groups, link_equal
from keenlens.features.neighbours import nearest_others, unit

_SKETCH_SIDE = 24
# Sketches of a resized or recompressed copy correlate at least this well.
_COPY = 0.995
# A family of names is a numbered sequence, not a person, above this share of the set or this many pictures.
_FAMILY_SHARE, _FAMILY_PICTURES = 1 / 3, 100
_STRETCHES = 14
_LAST_PART = re.compile(r"[-_. ][^-_. ]*$|\d+$")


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
        near = nearest_others(sketches, 2, np.arange(len(digests)))
        rows, ranks = np.nonzero(near.similarity >= _COPY)
        alike = join_groups(len(digests), zip(rows.tolist(), near.rows[rows, ranks].tolist(), strict=True))
        # Many pictures that all look alike are a fixed camera's.
        crowded = np.bincount(alike)[alike] > max(4, len(digests) // _STRETCHES)
        links += link_equal([None if many else number for number, many in zip(alike.tolist(), crowded, strict=True)])
    return join_groups(len(digests), links)


def find_groups(scenes: Sequence[Scene], copies: np.ndarray) -> np.ndarray:
    """int [n]. Groups that the labels name take the place of those that file names suggest."""
    named = [scene.group and scene.group.casefold() for scene in scenes]
    links = link_equal(copies.tolist()) + link_equal(named if any(named) else _families(scenes))
    return join_groups(len(scenes), links)


def _families(scenes: Sequence[Scene]) -> list[object]:
    """07-1.jpg and 07-2.jpg are one family. A long one, as a video's frames are, is cut into stretches."""
    families = defaultdict(list)
    for row, scene in enumerate(scenes):
        stem = _LAST_PART.sub("", scene.path.stem)
        # A stem with digits is an identity in any split; "image" is not.
        identity = bool(re.search(r"\d", stem))
        folder = tuple(part for part in scene.path.parent.parts if not identity or part.lower() not in SPLIT_NAMES)
        families[folder, stem, identity or scene.split].append(row)
    names: list[object] = [None] * len(scenes)
    for family, rows in families.items():
        long = len(rows) > min(_FAMILY_PICTURES, _FAMILY_SHARE * len(scenes))
        length = max(1, min(len(scenes) // _STRETCHES, _FAMILY_PICTURES)) if long else len(rows)
        for place, row in enumerate(sorted(rows, key=lambda row: (len(stem := scenes[row].path.stem), stem))):
            names[row] = (family, place // length, long and scenes[row].split)
    return names
