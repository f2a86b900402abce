"""Finding the exact and near copies in a set of pictures."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from PIL import Image

from keenlens.audit.alignment import Comparable, Likeness, Match, compare_pictures, same_pixels
from keenlens.datasets.splits import join_groups, link_equal, members
from keenlens.features.library import Library, Survey
from keenlens.features.looks import CLASS_TOKEN, MEAN_PATCH, STRONGEST_PATCH
from keenlens.features.neighbours import nearest_others, unit

# The cosine that a picture's first, second and third neighbour must reach to be compared pixel by pixel.
_LEAST_SIMILARITY = np.array([0.75, 0.85, 0.9])
# With this share of pictures lining up with a different one, the camera is taken to be fixed.
_FIXED_CAMERA_SHARE = 0.1
# Searching every crop of every picture is quadratic, so it is done within runs of this many.
_CROP_SEARCH_ROWS = 1000
_CROP_CANDIDATES = 32
# A crop is this close to its own frame, in grey levels, and at least half as far again from a look-alike.
_CLOSE_GAP = 1.2
_CLEAR_LEAD = 1.5
_CROWD = 20

Link = tuple[int, int]


@dataclass(frozen=True)
class Copies:
    """`sets` [n] gives each row the lowest row among its copies."""

    sets: np.ndarray

    @property
    def clusters(self) -> list[np.ndarray]:
        return [rows for rows in members(self.sets) if len(rows) > 1]


def find_copies(survey: Survey, library: Library) -> Copies:
    search = _Search(survey, library)
    vectors = unit(survey.features[:, (CLASS_TOKEN, MEAN_PATCH, STRONGEST_PATCH)]).reshape(search.count, -1)
    vectors /= np.sqrt(3)
    search.compare_neighbours(vectors, _LEAST_SIMILARITY)
    in_scenes = {row for link in search.links(Likeness.SAME_SCENE) for row in link}
    if len(in_scenes) >= _FIXED_CAMERA_SHARE * search.count:
        # One camera's frames have nearly equal features, so their copies are looked for by pixels.
        search.compare_neighbours(search.sketches(), np.array([0.5]))
        search.compare_crops()
    search.tell_frames_apart()
    return Copies(
        _without_crowds(search.sizes, search.exact, search.links(Likeness.WHOLE_COPY), search.telling_crops())
    )


class _Search:
    """Compares pairs of pictures, each once."""

    def __init__(self, survey: Survey, library: Library) -> None:
        self.count = len(survey.paths)
        self.sizes = [(facts.width, facts.height) for facts in survey.facts]
        self.exact = link_equal([facts.digest for facts in survey.facts])
        self._compared = dict.fromkeys(self.exact, Match(Likeness.WHOLE_COPY, 0))
        self._picture = lru_cache(maxsize=400)(lambda row: Comparable(library.thumbnail(survey.paths[row])))

    def links(self, *kinds: Likeness) -> list[Link]:
        return [link for link, match in self._compared.items() if match.likeness in kinds]

    def match(self, first: int, second: int) -> Match:
        if (link := (min(first, second), max(first, second))) not in self._compared:
            self._compared[link] = compare_pictures(self._picture(first), self._picture(second))
        return self._compared[link]

    def compare_neighbours(self, vectors: np.ndarray, least_similarity: np.ndarray) -> None:
        """A set of many copies fills its members' lists of neighbours, so it looks again outside itself."""
        asking, sets = np.ones(self.count, bool), self._sets()
        while asking.any():
            near = nearest_others(vectors, len(least_similarity), sets)
            rows, ranks = np.nonzero((near.similarity >= least_similarity) & asking[:, None])
            for pair in zip(rows.tolist(), near.rows[rows, ranks].tolist(), strict=True):
                self.match(*pair)
            before, sets = np.bincount(sets)[sets], self._sets()
            asking = np.bincount(sets)[sets] > np.maximum(before, len(least_similarity))

    def sketches(self) -> np.ndarray:
        """Unit vectors of how each picture differs from the usual one, the same for its mirror image."""
        small = np.array(
            [self._picture(row).grey.resize((24, 24), Image.Resampling.BOX) for row in range(self.count)],
            np.float32,
        )
        folded = (small + small[:, :, ::-1])[:, :, :12].reshape(self.count, -1)
        return unit(folded - np.median(folded, axis=0))

    def compare_crops(self) -> None:
        """Compare each picture of an unusual size with the frames in which some window looks most like it."""
        usual = Counter(self.sizes).most_common(1)[0][0]
        for rows in np.array_split(np.arange(self.count), -(-self.count // _CROP_SEARCH_ROWS)):
            frames = [row for row in rows.tolist() if self.sizes[row] == usual]
            others = [row for row in rows.tolist() if self.sizes[row] != usual]
            if frames and others:
                outlines = np.concatenate([self._picture(row).outlines for row in others]).T
                fits = np.array([(self._picture(row).crops @ outlines).max(0) for row in frames])
                for row, fit in zip(others, fits.reshape(len(frames), -1, 2).max(2).T, strict=True):
                    for best in np.argsort(-fit)[:_CROP_CANDIDATES]:
                        if self.match(row, frames[best]).gap < _CLOSE_GAP:
                            break

    def tell_frames_apart(self) -> None:
        """In a crowd that all line up, two pictures of one size are two shots unless they agree pixel for pixel."""
        scenes = join_groups(self.count, self.links(Likeness.SAME_SCENE, Likeness.CROPPED_COPY, Likeness.WHOLE_COPY))
        crowded = np.bincount(scenes)[scenes] > _CROWD
        for first, second in self.links(Likeness.CROPPED_COPY, Likeness.WHOLE_COPY):
            alike = crowded[first] and self.sizes[first] == self.sizes[second]
            if alike and not same_pixels(self._picture(first), self._picture(second)):
                self._compared[first, second] = Match(Likeness.SAME_SCENE)

    def telling_crops(self) -> list[Link]:
        """The crop links. One that fits two different frames keeps the clearly closer, or else neither."""
        crops = self.links(Likeness.CROPPED_COPY)
        partners = defaultdict(list)
        for first, second in crops:
            partners[first].append(second)
            partners[second].append(first)
        doubtful = set()
        for row, fitting in partners.items():
            (least_gap, closest), *others = sorted((self.match(row, other).gap, other) for other in fitting)
            for gap, other in others:
                frames = self.sizes[closest] == self.sizes[other] != self.sizes[row]
                if frames and self.match(closest, other).likeness < Likeness.CROPPED_COPY:
                    doubtful |= {(row, other)} if gap > _CLEAR_LEAD * least_gap else {(row, other), (row, closest)}
        return [link for link in crops if doubtful.isdisjoint((link, link[::-1]))]

    def _sets(self) -> np.ndarray:
        return join_groups(self.count, self.links(Likeness.WHOLE_COPY, Likeness.CROPPED_COPY))


def _without_crowds(
    sizes: list[tuple[int, int]], exact: list[Link], whole: list[Link], crops: list[Link]
) -> np.ndarray:
    """Join the links into sets, except where a crowd of look-alikes is better explained otherwise.

    Most of a data set at one size, all alike, is a fixed camera on good parts. Dozens of pictures that are
    crops of each other are a repeating pattern.
    """
    count = len(sizes)
    sets = join_groups(count, whole + crops)
    patterned = np.bincount(sets)[sets] > max(_CROWD, count // 20)
    kept = whole + [link for link in crops if not patterned[link[0]]]
    sets = join_groups(count, kept)
    largest = max(members(sets), key=len).tolist()
    if max(Counter(sizes[row] for row in largest).values()) > max(_CROWD, count // 2):
        return join_groups(count, exact + [link for link in kept if sets[link[0]] != largest[0]])
    return sets
