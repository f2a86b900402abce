"""Finding a page's lines in reading order: its ink is straightened, cut at gutters, and parted into rows."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from keenlens.media.masks import blur, dilate, label_blots
from keenlens.tasks.text.ink import BODY
from keenlens.tasks.text.outlines import axes

MOST_SKEW = 15
# Lengths are in letters, which is the height of the page's typical blot of ink.
_SPECK, _LEAST_LETTER, _TALLEST, _LONGEST_RULE = 0.14, 0.55, 6, 12
# A gutter is this wide with text on both sides for this long. A wide one needs fewer lines to show that it is one.
_GUTTERS = ((1.3, 7), (3.0, 3))
_NARROWEST_COLUMN, _TABLE_GAP = 5, 4
# No letter is this many times as high as wide, and no debris covers more than this share of the inked area.
_STREAK, _MOST_DEBRIS = 9, 0.2
_MOST_BLOTS, _DEEPEST = 100_000, 12
_SAMPLED = 20_000

FLAGS = {
    "figures": "It has pictures, rules or frames, which were left out.",
    "table": "It looks like a table or has marginal notes, so the reading order may be wrong.",
    "crooked": "Its lines are curved, crowded or sideways, so some may be cut wrongly.",
    "noise": "It has too many specks to find lines among.",
}


@dataclass(frozen=True)
class Row:
    """A line of the numbered `block`, measured on `axes(angle)`. Its body is `body` high, and all its ink `height`."""

    block: int
    angle: float
    left: float
    right: float
    middle: float
    body: float
    height: float
    at_edge: bool


@dataclass
class Layout:
    """`owners` [height, width] has for each pixel of ink the place of its row from 1, or -1, and for paper 0."""

    owners: np.ndarray
    rows: list[Row] = field(default_factory=list)
    flags: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class _Ink:
    """Pixels' centres [n, 2] as x and y, sorted by blot. `starts` is where each blot begins."""

    pixels: np.ndarray
    starts: np.ndarray

    @property
    def sizes(self) -> np.ndarray:
        return np.diff(self.starts, append=len(self.pixels))

    def only(self, blots: np.ndarray) -> _Ink:
        sizes = self.sizes[blots]
        return _Ink(self.pixels[np.repeat(blots, self.sizes)], np.cumsum(sizes) - sizes)

    def bounds(self, turned: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each blot's lowest and highest coordinates [blots, 2]."""
        return np.minimum.reduceat(turned, self.starts) - 0.5, np.maximum.reduceat(turned, self.starts) + 0.5


def find_layout(inked: np.ndarray, *, from_right: bool = False) -> Layout:
    labels, count = label_blots(inked, diagonal=True)
    layout = Layout(-inked.astype(np.int32), flags={"noise"} if count > _MOST_BLOTS else set())
    if not 0 < count <= _MOST_BLOTS:
        return layout
    flat = np.flatnonzero(inked)
    flat = flat[np.argsort(labels.ravel()[flat], kind="stable")]
    pixels = np.stack(np.divmod(flat, inked.shape[1])[::-1], 1).astype(np.float32) + 0.5
    ink = _Ink(pixels, np.flatnonzero(np.diff(labels.ravel()[flat], prepend=0)))
    low, high = ink.bounds(pixels)
    widths, heights = (high - low).T
    # Counting each blot by its height, up to a limit, keeps both dust and a picture from setting the size.
    order = np.argsort(heights)
    weights = np.cumsum(np.minimum(np.minimum(heights, widths)[order] ** 2, np.quantile(heights, 0.98) ** 2))
    letter = max(4.0, float(heights[order][np.searchsorted(weights, weights[-1] / 2)]))
    ruled = (widths > _LONGEST_RULE * letter) & (ink.sizes < 0.25 * letter * widths)
    tall = (heights > _TALLEST * letter) | ((heights > 2 * letter) & (heights > _STREAK * widths))
    inside = (low > 1).all(1) & (high < np.array(inked.shape[::-1]) - 1).all(1)
    if (inside & (np.minimum(widths, heights) > _TALLEST * letter)).any():
        layout.flags.add("figures")
    kept = ~tall & ~ruled & (np.maximum(widths, heights) > _SPECK * letter)
    text = ink.only(kept & ~_find_debris(ink, kept, tall, letter, inked.shape[1]))
    for number, (block, angle) in enumerate(_blocks(text, letter, from_right, MOST_SKEW, 0.0, 0), 1):
        _add_rows(layout, block, number, angle, letter)
    return layout


def _find_debris(ink: _Ink, text: np.ndarray, tall: np.ndarray, letter: float, width: int) -> np.ndarray:
    """bool [blots]: the crumbs around a book's edge or a picture, apart from the main text."""
    xs, ys = (ink.pixels / letter).astype(int).T
    counted = np.repeat(text | tall, ink.sizes)
    cells = np.zeros((ys.max() + 1, xs.max() + 1), bool)
    cells[ys[counted], xs[counted]] = True
    land = label_blots(dilate(cells, 4, 2), diagonal=False)[0]
    islands, areas = land[ys[ink.starts], xs[ink.starts]], np.bincount(land.ravel(), land.ravel() > 0)
    inset = np.minimum(ink.pixels[ink.starts, 0], width - ink.pixels[ink.starts, 0])
    written, drawn, at_side = (
        np.bincount(islands, weights, len(areas))
        for weights in (ink.sizes * text, ink.sizes * tall, (text | tall) & (inset < 2 * letter))
    )
    # Where the main text keeps a margin, nothing at the picture's very side is text.
    outside = (at_side > 0) & (at_side[areas.argmax()] == 0)
    return ((outside | (2 * drawn > written)) & (areas < _MOST_DEBRIS * areas.sum()))[islands]


def find_skew(pixels: np.ndarray, around: float = 0.0, degrees: float = MOST_SKEW) -> float:
    """The angle at which the ink falls into the sharpest rows."""
    sample = pixels[:: len(pixels) // _SAMPLED + 1]
    # Without the jitter, the pixels' own grid would make the level angle sharpest.
    sample = sample + np.random.default_rng(0).random(sample.shape, np.float32)
    step = max(1.0, float(np.ptp(sample, axis=0).max()) / 1000)

    def sharpness(angle: float) -> float:
        down = sample @ axes(angle)[:, 1].astype(np.float32)
        counts = np.bincount(((down - down.min()) / step).astype(np.int32)).astype(float)
        return float(counts @ counts)

    for reach, tries in ((degrees, int(5 * degrees) + 1), (0.4, 17)):
        around = max(around + np.radians(np.linspace(-reach, reach, tries)), key=sharpness)
    return around


def _blocks(
    ink: _Ink, letter: float, from_right: bool, degrees: float, angle: float, depth: int
) -> Iterator[tuple[_Ink, float]]:
    """Columns, and what spans them, in reading order. Each has its own angle, as a spread's pages do."""
    if not len(ink.starts):
        return
    if not depth or np.ptp(ink.pixels[:, 0]) > 2 * _NARROWEST_COLUMN * letter:
        angle = find_skew(ink.pixels, angle, degrees)
    low, high = ink.bounds(ink.pixels @ axes(angle).astype(np.float32))
    letters = high[:, 1] - low[:, 1] > _LEAST_LETTER * letter
    gutter = _find_gutter(low[letters], high[letters], letter) if letters.any() and depth < _DEEPEST else None
    if gutter is None:
        yield ink, angle
        return
    (across, top, bottom), (xs, ys) = gutter, ((low + high) / 2).T
    beside, first = (ys >= top) & (ys <= bottom), (xs < across) != from_right
    for part in (ys < top, beside & first, beside & ~first, ys > bottom):
        yield from _blocks(ink.only(part), letter, from_right, 6, angle, depth + 1)


def _find_gutter(low: np.ndarray, high: np.ndarray, letter: float) -> tuple[float, float, float] | None:
    """The x, top and bottom of the empty upright strip that has the most text on both sides."""
    cell, origin = letter / 3, low.min(0)
    first, last = ((low - origin) / cell).astype(int), np.ceil((high - origin) / cell).astype(int)
    corners = np.zeros(last.max(0)[::-1] + 1, np.int32)
    for xs, ys, sign in ((first, first, 1), (last, first, -1), (first, last, -1), (last, last, 1)):
        np.add.at(corners, (ys[:, 1], xs[:, 0]), sign)
    filled = corners.cumsum(0).cumsum(1) > 0
    # The two pages' lines need not be level with each other.
    near = dilate(filled, 5, 1)
    before, enough = near.cumsum(1), 3 * _NARROWEST_COLUMN
    flanked = (before >= enough) & (before[:, -1:] - before >= enough)
    best, gutter = 0.0, None
    for width, least in _GUTTERS:
        clear = ~dilate(filled, 1, round(3 * width))
        # Blank columns keep each run down the page apart from its neighbours.
        spaced, count = label_blots(np.kron(clear, [True, False]), diagonal=False)
        runs = spaced[:, ::2]
        support = np.bincount(runs[flanked & clear], minlength=count + 1) / 3 - 4 / 3
        if support[run := int(support.argmax())] > max(least, best):
            ys, xs = np.nonzero(runs == run)
            best = support[run]
            gutter = tuple(origin[[0, 1, 1]] + cell * np.array([xs[0] + 0.5, ys[0], ys[-1] + 1]))
    return gutter


def _add_rows(layout: Layout, ink: _Ink, block: int, angle: float, letter: float) -> None:
    turned = ink.pixels @ axes(angle).astype(np.float32)
    low, high = ink.bounds(turned)
    letters = high[:, 1] - low[:, 1] > _LEAST_LETTER * letter
    if not letters.any():
        return
    middles, heights = _find_middles(low[letters], high[letters], letter)
    borders, centres = (middles[1:] + middles[:-1]) / 2, (low + high)[:, 1] / 2
    of_blot = np.searchsorted(borders, centres)
    # A blot that reaches the middles of two lines is letters that touch, and is parted between them.
    shared = np.searchsorted(middles, high[:, 1]) - np.searchsorted(middles, low[:, 1]) > 1
    of_pixel = np.where(
        np.repeat(shared, ink.sizes), np.searchsorted(borders, turned[:, 1]), np.repeat(of_blot, ink.sizes)
    )
    offsets = np.abs(centres - middles[of_blot]) / heights[of_blot]
    if ((offsets > 0.45) | shared)[letters].mean() > 0.15:
        layout.flags.add("crooked")
    near, gapped = np.repeat((offsets < 1.5) | shared, ink.sizes), 0
    order = np.argsort(of_pixel.astype(np.int16), kind="stable")
    for place, own in enumerate(np.split(order, np.searchsorted(of_pixel[order], range(1, len(middles))))):
        if not (mine := letters & (of_blot == place)).any():
            continue
        starts, ends = np.sort(low[mine, 0]), np.sort(high[mine, 0])
        gapped += (starts[1:] - ends[:-1] > _TABLE_GAP * heights[place]).any()
        # Stops and hyphens beyond the letters belong to the line, and dust further out does not.
        own = own[near[own] & (np.abs(2 * turned[own, 0] - starts[0] - ends[-1]) < ends[-1] - starts[0] + 4 * letter)]
        if len(own) < letter:
            continue
        (xs, ys), (columns, rows) = turned[own].T, ink.pixels[own].astype(int).T
        top, bottom = np.quantile(ys, BODY).tolist()
        at_edge = rows.min() == 0 or rows.max() == len(layout.owners) - 1
        left, right, height = float(xs.min()) - 0.5, float(xs.max()) + 0.5, float(np.ptp(ys))
        layout.rows.append(Row(block, angle, left, right, (top + bottom) / 2, max(bottom - top, 1), height, at_edge))
        layout.owners[rows, columns] = len(layout.rows)
    if gapped >= max(3, len(middles) / 5) or (block > 2 and len(middles) > 2 and np.ptp(turned[:, 0]) < 12 * letter):
        layout.flags.add("table")


def _find_middles(low: np.ndarray, high: np.ndarray, letter: float) -> tuple[np.ndarray, np.ndarray]:
    """Each line's middle and its letters' height, from the top. The fullest lines claim their blots first."""
    centres, (widths, heights) = (low + high)[:, 1] / 2, (high - low).T
    step, origin = letter / 8, centres.min()
    places, free = ((centres - origin) / step).astype(int), np.ones(len(centres), bool)
    lines: list[tuple[float, float]] = []
    while free.any():
        density = np.bincount(places[free], widths[free] * np.minimum(letter / heights[free], 1))
        peak = origin + step * (blur(density, 2, mirrored=False).argmax() + 0.5)
        distance = np.where(free, np.abs(centres - peak), np.inf)
        core = distance <= max(letter / 2, distance.min())
        middle, height = float(np.median(centres[core])), float(np.median(heights[core]))
        # Tails, accents and touching letters lie between lines, and are none themselves.
        reach = (np.abs(middle - other) < 0.55 * (height + its) for other, its in lines)
        if not any(reach):
            lines.append((middle, height))
        free &= ~core & (np.abs(centres - middle) > 0.6 * min(height, 2 * letter))
    middles, tall = np.array(sorted(lines)).T
    return middles, tall
