"""Which pictures must stay on one side of every split: one person, one photo or one stretch of video."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from keenlens.datasets.points import Scene
from keenlens.datasets.samples import SPLIT_NAMES
from keenlens.datasets.splits import join_groups, link_equal

# A family of names is a numbered sequence, not a person, above this share of the set or this many pictures.
_FAMILY_SHARE, _FAMILY_PICTURES = 1 / 3, 100
_STRETCHES, _LONGEST_STRETCH = 14, 50
_LAST_PART = re.compile(r"[-_. ][^-_. ]*$|\d+$")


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
