"""What is known of a set's points as a whole: which are wanted, how they mirror, and what errors are measured by."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from keenlens.datasets.points.records import name_key
from keenlens.errors import UsageError
from keenlens.tasks.points.shapes import distances, longer_side, mean_shape
from keenlens.wording import listing


@dataclass(frozen=True)
class Face:
    """Places in a published layout. `eye` is the first and last point of the ring around one eye."""

    outer_eye_corners: tuple[int, int]
    nose_tip: int
    eye: tuple[int, int]


# iBUG, IMM and WFLW, by their number of points.
_FACES = {68: Face((36, 45), 30, (36, 41)), 58: Face((13, 21), 52, (13, 20)), 98: Face((60, 72), 54, (60, 67))}


def recognise_face(points: np.ndarray) -> Face | None:
    """From shapes [n, K, 2]. Another subject may have as many points, but not that closed ring among them."""
    if face := _FACES.get(points.shape[1]):
        ring = mean_shape(points)[face.eye[0] : face.eye[1] + 1]
        if distances(ring[0], ring[-1]) < 0.6 * distances(ring[0], ring).max():
            return face
    return None


def error_units(points: np.ndarray, boxes: np.ndarray, eye_corners: Sequence[int] | None) -> np.ndarray:
    """[n]: the pixels that an error is divided by. Without both eye corners it is the box's longer side."""
    size = longer_side(boxes)
    between = distances(points[:, eye_corners[0]], points[:, eye_corners[1]]) if eye_corners else size
    return np.where(between > 0, between, size)


def choose_points(names: Sequence[str], wanted: Sequence[str | int], face: Face | None) -> list[int]:
    """The places, in the labels' order, of points asked for by name, by number from 0, or as a range of numbers."""
    places = {str(place): place for place in range(len(names)) if not names[0].isdigit()}
    places |= {"nose": face.nose_tip, "nose_tip": face.nose_tip} if face else {}
    places |= {name_key(name): place for place, name in enumerate(names)}
    chosen: set[int] = set()
    for text in (str(one).strip() for one in wanted):
        span = None if name_key(text) in places else re.fullmatch(r"(\d{1,4})-(\d{1,4})", text)
        keys = list(map(str, range(int(span[1]), int(span[2]) + 1))) if span else [name_key(text)]
        if not keys or not places.keys() >= set(keys):
            raise UsageError(f'There is no point "{text}". Choose among {listing(names)}, by name or by number from 0.')
        chosen.update(places[key] for key in keys)
    return sorted(chosen) or list(range(len(names)))
