"""How a line's picture is scaled for the network."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from keenlens.errors import DataError
from keenlens.tasks.text.recipes import TextRecipe
from keenlens.tasks.text.study import Study

# Columns for each of the network's outputs, and the blank ones at each end of a line.
STRIDE = MARGIN = 4
# Added to a line's contrast, in grey levels, so that blank paper is not blown up into noise.
FAINTEST = 4.0
# A character's width as a share of the height. Narrow ones lack the outputs for CTC, and wide ones only cost time.
_NARROWEST, _WIDEST = 0.3, 0.8
_NO_ONE_LINE = 0.04
# Lines of up to this many characters are cheap, and often have wide margins, so they are looked at more closely.
_SHORT, _NARROWEST_IF_SHORT = 12, 0.45
# Photos differ in their background by more grey levels than this, and scans by fewer.
_VARIED = 22
_COLOURED = 10


@dataclass(frozen=True)
class Framing:
    """A line becomes `height` rows, and `stretch` times as wide as its shape makes it, unless `width` is fixed.

    It is mirrored if it is read `from_right`.
    """

    height: int
    stretch: float
    width: int | None
    channels: int
    from_right: bool

    def width_for(self, aspect: float) -> int:
        return self.width or max(STRIDE, round(aspect * self.height * self.stretch))

    def prepare(self, image: Image.Image) -> np.ndarray:
        """uint8 [width, height, channels], as the model file scales it."""
        size = self.width_for(image.width / image.height), self.height
        pixels = np.asarray(image.convert("L" if self.channels == 1 else "RGB").resize(size, Image.Resampling.BILINEAR))
        return pixels.reshape(*size[::-1], -1).swapaxes(0, 1)[:: -1 if self.from_right else 1]


def normalise(pixels: np.ndarray, like: np.ndarray | None = None) -> np.ndarray:
    """float32, with each channel's mean at 0 and a contrast near 1, by the `levels` of the whole line."""
    like = levels(pixels) if like is None else like
    return (pixels - like[:-1]) / like[-1]


def levels(pixels: np.ndarray) -> np.ndarray:
    """[channels + 1]: the means, then the contrast."""
    values = np.ascontiguousarray(pixels.reshape(-1, pixels.shape[-1]).T, np.float32)
    return np.append(values.mean(1), np.float32(values.var(1).mean() ** 0.5 + FAINTEST))


def are_photos(study: Study, rows: np.ndarray) -> bool:
    """Whether the lines are photos of things, such as plates, and not print on paper."""
    papers = np.array([study.glances[row].paper for row in rows])
    varied = np.ptp(np.quantile(papers, [0.16, 0.84], axis=0), axis=0).max() / 2 > _VARIED
    return bool(varied) and not any(study.lines[row].place for row in rows)


def plan_framing(study: Study, rows: np.ndarray, recipe: TextRecipe, photos: bool, from_right: bool) -> Framing:
    lengths = np.array([len(study.texts[row]) for row in rows])
    if recipe.network == "stacked":
        return Framing(recipe.size, 1.0, recipe.size * int(lengths[0]), 1, from_right)
    pitch = float(np.median(study.aspects[rows] / lengths))
    if pitch < _NO_ONE_LINE:
        raise DataError(
            f"{study.labels.source}: its pictures have far more text than one line holds. "
            "Give one picture a line, or PAGE or ALTO XML, or cut and type the pages with keenlens review."
        )
    wanted = np.clip(pitch, _NARROWEST_IF_SHORT if np.median(lengths) <= _SHORT else _NARROWEST, _WIDEST)
    coloured = photos and np.mean([study.glances[row].colour for row in rows]) > _COLOURED
    return Framing(
        recipe.size, round((recipe.pitch or float(wanted)) / pitch, 4), None, 3 if coloured else 1, from_right
    )
