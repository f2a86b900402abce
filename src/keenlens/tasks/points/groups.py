"""Which pictures must stay on one side of every split: one person, one photo or one stretch of video."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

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
_STRETCHES, _LONGEST_STRETCH = 14, 50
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
        near = nearest_others(sketches, 2)
        rows, ranks = np.nonzero(near.similarity >= _COPY)
        alike = join_groups(len(digests), zip(rows.tolist(), near.rows[rows, ranks].tolist(), strict=True))
        # Many pictures that all look alike are a fixed camera's.
        crowded = np.bincount(alike)[alike] > max(4, len(digests) // _STRETCHES)
        links += link_equal([None if many else number for number, many in zip(alike.tolist(), crowded, strict=True)])
    return join_groups(len(digests), links)


@dataclass(frozen=True)
class Groups:
    """int [n] each. `kin` joins what shows one subject, and `numbers` also joins the stretches of a sequence."""

    kin: np.ndarray
    numbers: np.ndarray


def find_groups(scenes: Sequence[Scene], copies: np.ndarray) -> Groups:
    """Groups that the labels name take the place of those that file names suggest."""
    named = [scene.group and scene.group.casefold() for scene in scenes]
    kin, stretches = link_equal(copies.tolist()) + link_equal(named), []
    for rows in () if any(named) else _families(scenes):
        if len(rows) <= min(_FAMILY_PICTURES, _FAMILY_SHARE * len(scenes)):
            kin += pairwise(rows)
        else:
            length = max(1, min(len(scenes) // _STRETCHES, _LONGEST_STRETCH))
            stretches += [link for place, link in enumerate(pairwise(rows), 1) if place % length]
    return Groups(join_groups(len(scenes), kin), join_groups(len(scenes), kin + stretches))


def _families(scenes: Sequence[Scene]) -> Iterable[list[int]]:
    """The rows whose names differ only in their last part, as 07-1.jpg and 07-2.jpg do, in the order of numbers."""
    families = defaultdict(list)
    for row, scene in sorted(enumerate(scenes), key=lambda pair: (len(pair[1].path.stem), pair[1].path.stem)):
        stem = _LAST_PART.sub("", scene.path.stem)
        # A stem with digits is an identity in any split; "image" is not.
        identity = bool(re.search(r"\d", stem))
        folder = tuple(part for part in scene.path.parent.parts if not identity or part.lower() not in SPLIT_NAMES)
        families[folder, stem, identity or scene.split].append(row)
    return families.values()
