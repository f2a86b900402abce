"""Printing random lines from glyphs or fonts."""

import string
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import get_args

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont, features

from keenlens.datasets.locate import split_by_names
from keenlens.datasets.samples import Split
from keenlens.errors import DataError
from keenlens.media.files import require_path, walk_files
from keenlens.results import Skipped
from keenlens.tasks.text.glyphs import read_glyphs
from keenlens.tasks.text.plans import Plan
from keenlens.tasks.text.script import Script, clusters, composed

_FONT_SUFFIXES = (".ttf", ".otf", ".ttc")
_FONT_HEIGHT = 48
# No font has this character, so each shows for it what it shows for any that it lacks.
_NO_CHARACTER = "\U0010ffff"


@dataclass(frozen=True)
class GlyphCase:
    glyphs: dict[str, list[np.ndarray]]

    @property
    def alphabet(self) -> list[str]:
        return sorted(self.glyphs.keys() - {" "})

    def __len__(self) -> int:
        return sum(map(len, self.glyphs.values()))

    def has(self, text: str) -> bool:
        return all(one == " " or one in self.glyphs for one in clusters(composed(text)))

    def set_line(self, text: str, random: np.random.Generator) -> Image.Image:
        """Side by side. Without a glyph of its own, a space is half a square of paper."""
        characters = clusters(composed(text))
        if not text.isascii() and (script := Script.of([text])).from_right:
            met = "".join(script.alphabet[number - 1] for number in script.encode(text))
            characters = clusters(composed(met))[::-1]
        choices = [self.glyphs.get(character) or [self._space] for character in characters]
        picks = random.random(len(choices)).tolist()
        return Image.fromarray(np.hstack([own[int(pick * len(own))] for own, pick in zip(choices, picks, strict=True)]))

    @cached_property
    def _space(self) -> np.ndarray:
        some = [own[0] for own in self.glyphs.values()]
        return np.full((len(some[0]), len(some[0]) // 2), np.median([one[0, 0] for one in some]), np.uint8)


@dataclass(frozen=True)
class FontCase:
    fonts: list[Path]
    height: int
    alphabet = tuple(string.digits + string.ascii_letters)

    def __len__(self) -> int:
        return len(self.fonts)

    def has(self, text: str) -> bool:
        return any(self._able(text))

    def set_line(self, text: str, random: np.random.Generator) -> Image.Image:
        """Black on white, in one of the fonts that have every character."""
        able = list(self._able(text))
        font, margin = _open_font(able[random.integers(len(able))], self.height), self.height // 8
        (ascent, descent), (left, _, right, _) = font.getmetrics(), font.getbbox(text, anchor="ls")
        image = Image.new("L", (int(right - left) + 2 * margin, self.height), 255)
        ImageDraw.Draw(image).text((margin - left, self.height * ascent / (ascent + descent)), text, 0, font, "ls")
        return image

    def _able(self, text: str) -> Iterator[Path]:
        return (font for font in self.fonts if all(_covers(font, character) for character in set(text) - {" "}))


Case = GlyphCase | FontCase


@dataclass(frozen=True)
class Press:
    """It prints lines of `texts`, which are the plan's words or else characters, as far as its `case` has them."""

    plan: Plan
    case: Case

    @classmethod
    def of(cls, plan: Plan, split: Split) -> Press:
        return cls(plan, open_cases(plan)[0][split])

    @cached_property
    def wanted(self) -> list[str]:
        return self.plan.words or list(
            dict.fromkeys(clusters(self.plan.alphabet.replace(" ", "")) or self.case.alphabet)
        )

    @cached_property
    def texts(self) -> list[str]:
        return list(filter(self.case.has, self.wanted))

    @property
    def alphabet(self) -> str:
        return "".join(sorted({*"".join(self.texts), *" " * (bool(self.plan.words) and self.plan.longest > 1)}))

    def print_line(self, random: np.random.Generator) -> tuple[Image.Image, str]:
        plan = self.plan
        for _ in range(100):
            picks = random.integers(len(self.texts), size=random.integers(plan.shortest, plan.longest + 1)).tolist()
            text = (" " if plan.words else "").join(self.texts[pick] for pick in picks)
            # Each font may have only some of the characters.
            if isinstance(self.case, GlyphCase) or self.case.has(text):
                break
        else:
            text = self.texts[picks[0]]
        image = self.case.set_line(text, random)
        if plan.distort:
            image = _bend(image, plan.distort * random.random(), random)
        if plan.blur:
            image = image.filter(ImageFilter.GaussianBlur(plan.blur * random.random()))
        if plan.noise:
            noise = random.standard_normal(image.size[::-1], np.float32) * (255 * plan.noise * random.random())
            image = Image.fromarray((np.asarray(image) + noise).round().clip(0, 255).astype(np.uint8))
        return image, text


def open_cases(plan: Plan) -> tuple[dict[Split, Case], Sequence[Skipped]]:
    """What each split is printed with, and the files that cannot be used."""
    require_path(source := Path(plan.source))
    files = list(walk_files(source)) if source.is_dir() else [source]
    if not (fonts := [path for path in files if path.suffix.lower() in _FONT_SUFFIXES]):
        glyphs = read_glyphs(source, files, plan.height)
        if "train" not in glyphs.splits:
            raise DataError(f"{source}: has only held-out glyphs. Give the folder that has the training ones too.")
        return {split: GlyphCase(own) for split, own in glyphs.splits.items()}, glyphs.skipped
    if Script.of([*plan.words, plan.alphabet]).from_right and not features.check("raqm"):
        raise DataError(
            f"{source}: Pillow cannot set right-to-left text here. Install FriBiDi, which it needs for that."
        )
    splits = {font: split_by_names(font, font, source, sidecar=True) for font in fonts}
    own = {split: [font for font in fonts if splits[font] == split] for split in get_args(Split)}
    usual = FontCase(own.pop("train") or fonts, plan.height or _FONT_HEIGHT)
    return {"train": usual, **{split: replace(usual, fonts=some) if some else usual for split, some in own.items()}}, ()


@cache
def _open_font(path: Path, height: int) -> ImageFont.FreeTypeFont:
    """At the size whose ascent and descent fill `height`."""
    try:
        return ImageFont.truetype(path, max(1, height * 100 / max(1, sum(ImageFont.truetype(path, 100).getmetrics()))))
    except OSError as error:
        raise DataError(f"{path}: cannot be read as a font ({error}). Remove it, or copy it again.") from error


@cache
def _covers(path: Path, character: str) -> bool:
    font = _open_font(path, _FONT_HEIGHT)
    return bytes(font.getmask(character)) != bytes(font.getmask(_NO_CHARACTER))


def _bend(image: Image.Image, strength: float, random: np.random.Generator) -> Image.Image:
    """Move the corners of each square by a deviation of up to an eighth of the height."""
    width, height = image.size
    edges = np.linspace(0, width, max(1, width // height) + 1).round().astype(int)
    corners = np.stack(np.meshgrid(edges, [0, height]), 2) + random.normal(0, strength * height / 8, (2, len(edges), 2))
    corners[:, [0, -1], 0] = 0, width
    mesh = [
        ((edges[at], 0, edges[at + 1], height), corners[[0, 1, 1, 0], [at, at, at + 1, at + 1]].ravel().tolist())
        for at in range(len(edges) - 1)
    ]
    paper = int(np.median(np.asarray(image)[[0, -1]]))
    return image.transform(image.size, Image.Transform.MESH, mesh, Image.Resampling.BILINEAR, fillcolor=paper)
