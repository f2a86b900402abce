"""New lines made of pieces of the real ones, cut between characters where a partly trained reader finds them.

They show each character beside new neighbours and rare ones more often, so that a few lines are not learned by heart.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from rapidfuzz.distance import Levenshtein

from keenlens.tasks.text.framing import MARGIN, STRIDE

# A line that is read worse than this gives no cuts, as its text or the reader's places may be wrong.
_MOST_WRONG = 0.3
# A piece has this many characters on average.
_PIECE = 4
# The chance that a piece of one character comes once more.
_REPEATED = 0.3
# A character is picked in proportion to its count to this power: 1 is as in the text, and 0 is all alike.
_EVENNESS = 0.5


@dataclass(frozen=True)
class Cuts:
    """Where line `row` can be cut, ends included: before these `characters`, at these `columns`."""

    row: int
    characters: list[int]
    columns: list[int]


@dataclass(frozen=True)
class Piece:
    row: int
    characters: slice
    columns: slice


def find_cuts(row: int, pixels: np.ndarray, numbers: np.ndarray, best: np.ndarray, marks: np.ndarray) -> Cuts | None:
    """`best` is the likeliest number at each step, and bool `marks` tells combining marks, which are never cut off."""
    starts = np.flatnonzero(np.diff(best, prepend=-1))
    middles = ((starts + np.append(starts[1:], len(best)) - 1) / 2)[best[starts] > 0] * STRIDE + 1 - MARGIN
    edits = Levenshtein.editops(numbers.tolist(), best[starts][best[starts] > 0].tolist())
    if len(edits) > _MOST_WRONG * len(numbers):
        return None
    margin = pixels.shape[1] // 6
    ink = pixels[:, margin:-margin].std(1, dtype=np.float32).mean(1)
    cuts, usual = Cuts(row, [0], [0]), ink.mean()
    for block in edits.as_matching_blocks():
        for step in range(1, block.size):
            before, after = middles[block.b + step - 1 : block.b + step + 1]
            columns = np.arange(max(int(before), cuts.columns[-1] + 1), min(int(after) + 1, len(ink) - 1))
            if len(columns) and not marks[numbers[block.a + step]]:
                # The emptiest column, unless it is far from halfway.
                cost = ink[columns] + 0.5 * usual * ((2 * columns - before - after) / (after - before)) ** 2
                cuts.characters.append(block.a + step)
                cuts.columns.append(int(columns[cost.argmin()]))
    return Cuts(row, [*cuts.characters, len(numbers)], [*cuts.columns, len(ink)])


class Splicer:
    def __init__(self, cuts: Sequence[Cuts], numbers: Sequence[np.ndarray]) -> None:
        counts = np.bincount(np.concatenate([numbers[one.row] for one in cuts])).clip(1)
        self._atoms = [(one, place) for one in cuts for place in range(len(one.columns) - 1)]
        weights = [
            np.maximum.reduceat(counts[numbers[one.row]] ** (_EVENNESS - 1), one.characters[:-1]) for one in cuts
        ]
        self._chances = np.cumsum(np.concatenate(weights))

    def pieces(self, width: int, random: np.random.Generator) -> Iterator[Piece]:
        """As many as fill most of `width` columns."""
        picks = np.searchsorted(self._chances, random.random(12) * self._chances[-1]).tolist()
        for pick, length, before in zip(picks, random.geometric(1 / _PIECE, 12), random.random(12), strict=True):
            cuts, place = self._atoms[pick]
            first = max(0, place - int(before * length))
            last = min(first + length, len(cuts.columns) - 1)
            while cuts.columns[last] - cuts.columns[first] > width:
                last -= 1
            # Few lines show few runs such as "000", which CTC is apt to shorten.
            for _ in range(random.geometric(1 - _REPEATED) if last - first == 1 else min(last - first, 1)):
                if cuts.columns[last] - cuts.columns[first] > width:
                    break
                width -= cuts.columns[last] - cuts.columns[first]
                yield Piece(cuts.row, *(slice(one[first], one[last]) for one in (cuts.characters, cuts.columns)))
