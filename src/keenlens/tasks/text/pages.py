"""Deciding whether a picture is one line or a page, and reading a page line by line."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from PIL import Image

from keenlens.datasets.text.records import Outline
from keenlens.media.decode import Picture
from keenlens.media.masks import dilate
from keenlens.model.file import ModelFile
from keenlens.tasks.text.ink import Margins, find_ink
from keenlens.tasks.text.layout import FLAGS, find_layout
from keenlens.tasks.text.outlines import cut_line, rectangle, size_of, straighten
from keenlens.tasks.text.reader import Answer, Details, read_line

Kind = Literal["auto", "line", "page"]

# Lines are looked for in a copy of at most this many pixels.
_LOOKED_AT = 5_000_000
# A wide picture that is read this surely, for each character, is one line.
_SURE, _WIDE = 0.97, 3
# Fewer lines than this make a page only if they are of one size, and are read more surely apart than together.
_MANY_LINES, _LIKE_SIZE = 5, 1.8
# Without a model, such lines must be this many times as wide as high.
_LONG = 10
# A streak is no line if, with a line's margins, it would be this many times the picture's area.
_LARGEST_CUTTING = 8
# A lone line is cut out only if its picture is this many times too high for it.
_ROOMY = 2.5
# From this many rows, an upright picture or an empty one is a page.
_HIGHEST_LINE = 256
_UNSURE = 0.85
_UNSURE_FLAG = "The model is unsure of most lines. The page may be upside down, or unlike those that it learned from."


@dataclass(frozen=True)
class Cutting:
    """A line of a page. Its `outline` is in the original's pixels, and `spot` names it whatever the margins."""

    image: Image.Image
    outline: Outline
    block: int
    spot: str


@dataclass(frozen=True)
class Sheet:
    """`likely` is whether the picture looks like a page, and not like one line."""

    cuttings: list[Cutting]
    flags: tuple[str, ...]
    likely: bool

    @property
    def certain(self) -> bool:
        """Even with no model to ask. The small print around a plate's number makes a few short lines."""
        long = [one.image.width > _LONG * one.image.height for one in self.cuttings]
        return self.likely and (len(long) >= _MANY_LINES or 2 * sum(long) > len(long) > 1)


def cut_page(picture: Picture, margins: Margins, *, from_right: bool) -> Sheet:
    factor = int(np.ceil((picture.image.width * picture.image.height / _LOOKED_AT) ** 0.5))
    layout = find_layout(find_ink(picture.image.reduce(factor)), from_right=from_right)
    flags = tuple(message for name, message in FLAGS.items() if name in layout.flags)
    width, height = picture.image.size
    if not (rows := layout.rows):
        return Sheet([], flags, likely=height > max(_HIGHEST_LINE, width / _WIDE))
    owners, cuttings = Image.fromarray(layout.owners), []
    bodies, lengths = np.array([(row.body, row.right - row.left) for row in rows]).T
    usual, tallest = np.median(bodies[lengths >= np.median(lengths)]), max(row.height for row in rows)
    for number, row in enumerate(rows, 1):
        # What a line's picture shows of its neighbours is cut off by its edge.
        if row.at_edge and row.height < 0.7 * tallest:
            continue
        # A line of capitals, or of none but short letters, is still in the page's type.
        body = usual if 0.7 < row.body / usual < 1.45 else row.body
        top, bottom = row.middle - margins.above * body, row.middle + margins.below * body
        side = margins.side * body
        corners = factor * rectangle(row.left - side, top, row.right + side, bottom, row.angle)
        if np.prod(size_of(corners)) > _LARGEST_CUTTING * width * height:
            continue
        shown = np.asarray(straighten(owners, corners / factor, size_of(corners), smooth=False))
        foreign = dilate((shown != 0) & (shown != number), 2 * factor + 3, 2 * factor + 3) & (shown != number)
        x, y = factor * rectangle(row.left, row.middle, row.right, row.middle, row.angle)[0] / picture.scale
        image = cut_line(picture.image, corners, ~foreign)
        outline = tuple(map(tuple, (corners / picture.scale).round(1).tolist()))
        cuttings.append(Cutting(image, outline, row.block, f"{x:.0f}-{y:.0f}"))
    heights = [one.image.height for one in cuttings]
    alike = len(heights) > 1 and max(heights) < _LIKE_SIZE * min(heights)
    high = height > min(_ROOMY * max(heights, default=0), max(_HIGHEST_LINE, width))
    return Sheet(cuttings, flags, alike or len(heights) >= _MANY_LINES or high)


def read_page(
    model: ModelFile, picture: Picture, kind: Kind
) -> tuple[list[tuple[Answer, Cutting | None]], tuple[str, ...]]:
    """Each line in reading order, and the page's flags. A picture of one line has no cutting."""
    details, image = Details.of(model), picture.image
    whole = None if kind == "page" else read_line(model, image)
    if whole and (kind == "line" or details.photos or (whole.sureness > _SURE and image.width > _WIDE * image.height)):
        return [(whole, None)], ()
    sheet = cut_page(picture, details.margins, from_right=details.from_right)
    if whole and not sheet.likely:
        return [(whole, None)], ()
    lines = list(_read_cuttings(model, sheet))
    sureness = float(np.median([answer.sureness for answer, _ in lines])) if lines else 0.0
    # A whole page shrunk to a line's height may well look like one character.
    least = max(sureness, _SURE if whole and len(whole.text) <= 1 else 0)
    if whole and len(lines) < _MANY_LINES and len(whole.text) > bool(lines) and whole.sureness >= least:
        return [(whole, None)], ()
    doubts = ["No line was found."] if not lines else [_UNSURE_FLAG] if sureness < _UNSURE else []
    return list(lines), (*sheet.flags, *doubts)


def _read_cuttings(model: ModelFile, sheet: Sheet) -> Iterator[tuple[Answer, Cutting]]:
    for cutting in sheet.cuttings:
        if (answer := read_line(model, cutting.image)).text:
            yield answer, cutting
