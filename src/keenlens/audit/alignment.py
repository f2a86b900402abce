"""Whether one picture is a copy of another: resized, recompressed, cropped or mirrored.

Features cannot tell a copy from the next frame of a fixed camera. So the two thumbnails are laid over each
other, by a coarse search and then Gauss-Newton steps, and must agree everywhere, not only on average.
"""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np
from PIL import Image, ImageOps

from keenlens.media.thumbnails import open_thumbnail

_SKETCH_SIDE = 32
_CELLS = 6
# Crops keep at least half of each side. Windows are (start, length), a fourteenth of the side apart.
_WINDOWS = np.array([(start / 14, length / 14) for length in range(14, 6, -1) for start in range(15 - length)])

# Each stage stops most of what is no copy before the dearer next one: (side, steps, least correlation).
_COARSE_CORRELATION = 0.9
_REFINEMENTS = ((16, 6, 0.95), (40, 6, 0.96))
_COMPARED_SIDE = 96
# Grey levels by which a spot may differ, on top of what recompression does to the rest of the picture.
_SPOT_ALLOWANCE = 13.0
_MEAN_ALLOWANCE = 5.0
# A crop must hold this share of detail: any two plain discs on white are crops of each other.
_LEAST_DETAIL = 0.08


def _window_means() -> np.ndarray:
    """[windows * cells, sketch side]: the weights that average each cell of each window along one axis."""
    edges = (_WINDOWS[:, :1] + _WINDOWS[:, 1:] * np.linspace(0, 1, _CELLS + 1)) * _SKETCH_SIDE
    covered = np.diff(np.clip(edges[:, :, None] - np.arange(_SKETCH_SIDE), 0, 1), axis=1)
    return (covered / covered.sum(2, keepdims=True)).reshape(-1, _SKETCH_SIDE).astype(np.float32)


_WINDOW_MEANS = _window_means()
_CENTRING = np.eye(_CELLS**2, dtype=np.float32) - np.float32(1 / _CELLS**2)
_LUMINANCE = np.array([0.299, 0.587, 0.114], np.float32)


class Likeness(IntEnum):
    UNRELATED = 0
    SAME_SCENE = 1  # They line up, but differ somewhere.
    CROPPED_COPY = 2
    WHOLE_COPY = 3


@dataclass(frozen=True)
class Match:
    """`gap` is the mean difference, in grey levels, between two copies laid over each other."""

    likeness: Likeness
    gap: float = np.inf


class Comparable:
    """A thumbnail, with the forms of it that comparisons need."""

    def __init__(self, thumbnail: bytes) -> None:
        self.thumbnail = thumbnail
        self.colour = open_thumbnail(thumbnail)
        self.grey = self.colour.convert("L")

    @cached_property
    def crops(self) -> np.ndarray:
        """[windows², cells²]: every window of the picture, centred and of length one. The first is the whole."""
        sketch = np.asarray(self.grey.resize((_SKETCH_SIDE,) * 2, Image.Resampling.BOX), np.float32)
        cells = (_WINDOW_MEANS @ sketch @ _WINDOW_MEANS.T).reshape(len(_WINDOWS), _CELLS, -1, _CELLS)
        crops = cells.transpose(0, 2, 1, 3).reshape(-1, _CELLS**2) @ _CENTRING
        crops /= np.sqrt(np.einsum("ij,ij->i", crops, crops) + 1e-3)[:, None]
        return crops

    @cached_property
    def outlines(self) -> np.ndarray:
        """[2, cells²]: the whole picture and its mirror image, as in `crops`."""
        whole = self.crops[0].reshape(_CELLS, _CELLS)
        return np.array([whole.ravel(), whole[:, ::-1].ravel()])


def compare_pictures(first: Comparable, second: Comparable) -> Match:
    if first.thumbnail == second.thumbnail:
        return Match(Likeness.WHOLE_COPY, 0)
    guesses = []
    for outer, inner in ((first, second), (second, first)):
        for mirrored in (False, True):
            scores = outer.crops @ inner.outlines[int(mirrored)]
            if scores[best := int(scores.argmax())] >= _COARSE_CORRELATION:
                guesses.append((float(scores[best]), best, mirrored, outer, inner))
    guesses.sort(key=lambda guess: -guess[0])
    # Only the best guess is followed, and the best of the other handedness: some subjects are symmetric.
    best_match, followed = Match(Likeness.UNRELATED), set()
    for _, window, mirrored, outer, inner in guesses:
        if mirrored not in followed and best_match.likeness <= Likeness.SAME_SCENE:
            followed.add(mirrored)
            best_match = max(best_match, _follow(outer, inner, window, mirrored), key=lambda match: match.likeness)
    return best_match


def same_pixels(first: Comparable, second: Comparable) -> bool:
    """Whether two pictures of one size agree as they lie, or mirrored, with nothing moved and no edge excused."""
    seen = np.asarray(first.grey, np.float32)
    for wanted in (np.asarray(second.grey, np.float32), np.asarray(second.grey, np.float32)[:, ::-1]):
        gap = np.abs(wanted - wanted.mean() - (seen - seen.mean()) * (wanted.std() / (seen.std() + 1e-6)))
        if gap.max() < _SPOT_ALLOWANCE + 4 * min(float(np.quantile(gap, 0.9)), 2):
            return True
    return False


def _follow(outer: Comparable, inner: Comparable, window: int, mirrored: bool) -> Match:
    down, across = divmod(window, len(_WINDOWS))
    # A point of `inner` at the fractions (x, y) lies in `outer` at shift + scale * (x, y).
    shift, scale = np.array([_WINDOWS[across], _WINDOWS[down]]).T
    grey = ImageOps.mirror(inner.grey) if mirrored else inner.grey
    likeness = Likeness.UNRELATED
    for side, steps, least_correlation in _REFINEMENTS:
        for _ in range(steps):
            if (overlap := _overlap(shift, scale)) is None:
                return Match(likeness)
            seen, wanted = _cut(outer.grey, shift + scale * overlap, side), _cut(grey, overlap, side)
            move, stretch, correlation = _step(seen, wanted)
            extent = overlap[1] - overlap[0]
            shift, scale = shift + scale * (move * extent - stretch * overlap.mean(0)), scale * (1 + stretch)
            if (np.abs(move).max() + np.abs(stretch).max()) * side < 0.15:
                break
        if correlation < least_correlation:
            return Match(likeness)
        likeness = Likeness.SAME_SCENE
    if (overlap := _overlap(shift, scale)) is None:
        return Match(likeness)
    uncropped = bool(np.abs(shift).max() < 0.01 and np.abs(scale - 1).max() < 0.02)
    pixels = min(*(outer.grey.size * scale), *inner.grey.size)
    side = int(np.clip(pixels * 0.7, 16, _COMPARED_SIDE))
    seen = _cut(outer.colour, shift + scale * overlap, side)
    wanted = _cut(ImageOps.mirror(inner.colour) if mirrored else inner.colour, overlap, side)
    if (gap := _agreement(seen, wanted, 0 if uncropped else _LEAST_DETAIL)) is None:
        return Match(likeness)
    return Match(Likeness.WHOLE_COPY if uncropped else Likeness.CROPPED_COPY, gap)


def _overlap(shift: np.ndarray, scale: np.ndarray) -> np.ndarray | None:
    """[[left, top], [right, bottom]] of the inner picture's part that lies in the outer, if that is most of it."""
    if scale.min() < 0.3:
        return None
    overlap = np.array([np.maximum(-shift / scale, 0), np.minimum((1 - shift) / scale, 1)])
    return overlap if (overlap[1] - overlap[0]).min() > 0.8 else None


def _cut(image: Image.Image, box: np.ndarray, side: int) -> np.ndarray:
    left, top, right, bottom = (box.clip(0, 1) * image.size).ravel()
    return np.asarray(image.resize((side, side), Image.Resampling.BILINEAR, (left, top, right, bottom)), np.float32)


def _step(seen: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """The move and the stretch about the centre, as fractions (x, y), that bring `seen` nearer to `wanted`."""
    side = len(seen)
    seen, wanted = seen - seen.mean(), wanted - wanted.mean()
    seen, wanted = (picture / np.sqrt(np.vdot(picture, picture) + 1e-3) for picture in (seen, wanted))
    both = (seen + wanted) * (side / 4)
    across, down = both[1:-1, 2:] - both[1:-1, :-2], both[2:, 1:-1] - both[:-2, 1:-1]
    place = (np.arange(1, side - 1, dtype=np.float32) + 0.5) / side - 0.5
    slopes = np.array([across, down, across * place, down * place[:, None]]).reshape(4, -1)
    step = np.linalg.solve(slopes @ slopes.T + 1e-2 * np.eye(4), slopes @ (wanted - seen)[1:-1, 1:-1].ravel())
    return step[:2], step[2:], float(np.vdot(seen, wanted))


def _agreement(seen: np.ndarray, wanted: np.ndarray, least_detail: float) -> float | None:
    """The mean gap, if both float [side, side, 3] agree. A small change of brightness or contrast is forgiven."""
    grey_seen, grey_wanted = seen @ _LUMINANCE, wanted @ _LUMINANCE
    gain = np.clip(grey_wanted.std() / (grey_seen.std() + 1e-6), 0.75, 1.33)
    difference = wanted - gain * seen
    grey_difference = difference @ _LUMINANCE
    offset = grey_difference.mean()
    # JPEG stores colour at half the resolution and coarsely, so it counts for less than brightness.
    tint = np.abs(difference - grey_difference[..., None])
    tint = np.maximum(np.maximum(tint[..., 0], tint[..., 1]), tint[..., 2])
    gap = np.maximum(np.abs(grey_difference - offset), 0.4 * tint)
    # Only an edge that both pictures have may excuse a difference beside it.
    edges = np.minimum(_edges(grey_seen), _edges(grey_wanted))
    excess = (gap[1:-1, 1:-1] - 0.3 * edges).ravel()
    typical = np.partition(excess, -len(excess) // 10)[-len(excess) // 10]
    agree = (
        abs(offset) < 40
        and gap.mean() < _MEAN_ALLOWANCE
        and excess.max() < _SPOT_ALLOWANCE + 4 * np.clip(typical, 0, 4)
        and (edges > 8).mean() >= least_detail
    )
    return float(gap.mean()) if agree else None


def _edges(grey: np.ndarray) -> np.ndarray:
    """[side - 2, side - 2]: the range of grey levels around each inner pixel."""
    high, low = grey, grey
    for _ in range(2):
        high, low = np.maximum(high[:-1], high[1:]), np.minimum(low[:-1], low[1:])
        high, low = np.maximum(high[:-1], high[1:]).T, np.minimum(low[:-1], low[1:]).T
    return high - low
