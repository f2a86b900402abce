"""A map of the pile: pictures on a grid, with like ones side by side."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from lap import lapjv
from PIL import Image, ImageOps

from keenlens.features.neighbours import unit
from keenlens.media.masks import blur
from keenlens.media.thumbnails import make_thumbnail, open_thumbnail
from keenlens.tasks.discover.concepts import CUT
from keenlens.tasks.discover.pile import capped_rows

_COLUMNS, _ROWS, _TILE = 30, 20, 48
_ROUNDS = 14
_MOST_PINS = 30


@dataclass(frozen=True)
class Atlas:
    """`pins` has the middle of each leading concept's region, by its number, as shares of the width and height."""

    jpeg: bytes
    pictures: int
    pins: dict[int, tuple[float, float]]


def draw_atlas(activations: np.ndarray, thumbnail: Callable[[int], bytes], seed: int) -> Atlas:
    columns = min(_COLUMNS, max(round((len(activations) * _COLUMNS / _ROWS) ** 0.5), 2))
    shape = (min(_ROWS, len(activations) // columns), columns)
    rows = capped_rows(len(activations), shape[0] * shape[1], seed)
    grid = rows[arrange(unit(np.maximum(activations[rows].astype(np.float32), 0) ** 2), shape, seed)]
    sheet = Image.new("RGB", (shape[1] * _TILE, shape[0] * _TILE))
    for (down, across), row in np.ndenumerate(grid):
        sheet.paste(ImageOps.fit(open_thumbnail(thumbnail(row)), (_TILE, _TILE)), (across * _TILE, down * _TILE))
    pins: dict[int, tuple[float, float]] = {}
    for concept in range(min(_MOST_PINS, activations.shape[1])):
        strength = activations[grid, concept].astype(np.float32)
        down, across = np.unravel_index((blur(strength, 1, 2) + (strength >= CUT)).argmax(), shape)
        if (place := ((across + 0.5) / shape[1], (down + 0.5) / shape[0])) not in pins.values():
            pins[concept + 1] = place
    return Atlas(make_thumbnail(sheet, max(sheet.size), 75), grid.size, pins)


def arrange(vectors: np.ndarray, shape: tuple[int, int], seed: int) -> np.ndarray:
    """int `shape`: the row of `vectors` in each cell. Each round moves them to where a blur of the grid fits best."""
    grid = np.random.default_rng(seed).permutation(len(vectors)).reshape(shape)
    for deviation in np.geomspace(max(shape) / 4, 0.9, _ROUNDS):
        surroundings = blur(vectors[grid] - vectors.mean(0), deviation, 2).reshape(len(vectors), -1)
        grid = lapjv((1 - unit(surroundings) @ vectors.T).astype(float))[1].reshape(shape)
    return grid
