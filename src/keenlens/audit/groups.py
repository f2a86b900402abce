"""Which pictures must stay on one side of every split."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from keenlens.audit.copies import Copies, find_copies
from keenlens.datasets.splits import join_groups, link_equal
from keenlens.features.library import Facts, Library, Survey

BURST_SECONDS = 10


@dataclass(frozen=True)
class Groups:
    """`numbers` [n] is each row's group. `causes` names, for a verdict, the kinds of link that made them."""

    numbers: np.ndarray
    copies: Copies
    causes: tuple[str, ...]


def find_groups(survey: Survey, names: Sequence[str | None], library: Library) -> Groups:
    """Join copies, bursts of shots, and pictures with the same group name."""
    copies = find_copies(survey, library)
    links = {
        "near-copies": link_equal(copies.sets.tolist()),
        "shots taken seconds apart": _bursts(survey.facts),
        "named groups": link_equal([name and name.casefold() for name in names]),
    }
    numbers = join_groups(len(names), (link for kind in links.values() for link in kind))
    return Groups(numbers, copies, tuple(cause for cause, kind in links.items() if kind))


def _bursts(facts: Sequence[Facts]) -> list[tuple[int, int]]:
    shots = sorted((shot.camera, shot.taken, row) for row, shot in enumerate(facts) if shot.taken is not None)
    return [
        (row, next_row)
        for (camera, taken, row), (next_camera, next_taken, next_row) in pairwise(shots)
        if camera == next_camera and next_taken - taken <= BURST_SECONDS
    ]
