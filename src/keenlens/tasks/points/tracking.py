"""Keeping each subject's number from one frame to the next."""

from dataclasses import dataclass, field

import numpy as np

from keenlens.tasks.points.shapes import distances, extent, longer_side
from keenlens.tasks.points.stages import Found

# A subject that is out of sight for longer than this gets a new number.
_MEMORY_SECONDS = 3.0
# It is expected to keep moving for this long, and may turn up this many of its own sizes from where it is expected.
_COASTING_SECONDS = 0.5
_REACH, _REACH_A_SECOND = 1.0, 4.0


def closest_pairs(costs: np.ndarray, most: float) -> dict[int, int]:
    """A column for each row that gets one, cheapest first, each used once, and none at a cost of `most` or more."""
    pairs: dict[int, int] = {}
    rows, columns = np.nonzero(costs < most)
    for place in np.argsort(costs[rows, columns], kind="stable"):
        if (row := int(rows[place])) not in pairs and columns[place] not in pairs.values():
            pairs[row] = int(columns[place])
    return pairs


@dataclass
class _Track:
    number: int
    time: float
    points: np.ndarray
    size: float
    velocity: np.ndarray = field(default_factory=lambda: np.zeros(2))

    def cost(self, time: float, points: np.ndarray) -> np.ndarray:
        """For each of the subjects `points` [n, K, 2]: below 1 if it is within reach, and lower if it fits better."""
        gap = time - self.time
        apart = distances(points, self.points + self.velocity * min(gap, _COASTING_SECONDS)).mean(1) / self.size
        # One that was seen just now goes before one that was lost.
        rank = apart + gap
        return np.where(apart < _REACH + _REACH_A_SECOND * gap, rank / (1 + rank), 1)


class Tracker:
    """Subjects are told apart by where they are heading and by their pose, not by their looks."""

    def __init__(self) -> None:
        self._tracks: list[_Track] = []
        self._count = 0

    def follow(self, time: float, found: list[Found]) -> list[int]:
        """The number of each subject in this frame, from 0."""
        if not found:
            return []
        self._tracks = [track for track in self._tracks if time - track.time <= _MEMORY_SECONDS]
        points = np.array([one.points[:, :2] for one in found])
        costs = np.array([track.cost(time, points) for track in self._tracks]).reshape(-1, len(found)).T
        pairs, numbers = closest_pairs(costs, 1), []
        for place, one in enumerate(found):
            size = float(max(longer_side(one.box), longer_side(extent(points[place]))))
            if place in pairs:
                track = self._tracks[pairs[place]]
                moved = (points[place] - track.points).mean(0) / (time - track.time)
                track.velocity = (track.velocity + moved) / 2
                track.time, track.points, track.size = time, points[place], size
            else:
                self._tracks.append(track := _Track(self._count, time, points[place], size))
                self._count += 1
            numbers.append(track.number)
        return numbers
