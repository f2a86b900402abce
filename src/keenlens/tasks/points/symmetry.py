"""Which point each one becomes in a mirror."""

import re
from collections.abc import Sequence

import numpy as np

from keenlens.tasks.points.shapes import distances, mean_shape, turn_spread

UPRIGHT_DEGREES = 45
# A point's mirror image lies within this share of the mean shape's size of its partner.
_ASYMMETRY = 0.06
_SIDE_WORD = re.compile("left|right")
# A letter alone, as in l_eye, eyeL, LEar and LT; or, with less certainty, at either end, as in lwrist.
_SIDE_LETTER = re.compile(r"(?<![A-Za-z])[lr](?![a-z])|[LR](?![a-z])|^[lrLR]|[lr]$")


def mirror_pairs(names: Sequence[str], points: np.ndarray) -> np.ndarray | None:
    """int [K]: each point's partner, itself on the midline. None if neither names nor shapes [n, K, 2] tell."""
    if len({re.sub(r"\d", "", name) for name in names}) > 1:
        return _by_names(names)
    return _by_shape(points) if len(names) >= 4 else None


def _by_names(names: Sequence[str]) -> np.ndarray | None:
    places = {name.lower(): place for place, name in enumerate(names)}
    partners = np.arange(len(names))
    for place, name in enumerate(names):
        text = name.lower()
        opposites = [_SIDE_WORD.sub(lambda side: "left" if side[0] == "right" else "right", text)]
        if opposites == [text]:
            letters = (match.start() for match in _SIDE_LETTER.finditer(name))
            opposites = [text[:at] + "lr"[text[at] == "l"] + text[at + 1 :] for at in letters]
        elif opposites[0] not in places:
            return None
        partners[place] = next((places[other] for other in opposites if other in places), place)
    return partners if _is_mirror(partners) else None


def _by_shape(points: np.ndarray) -> np.ndarray | None:
    """Upright shapes are mirrored about the vertical. Others must have one axis only, unlike a rectangle."""
    shape = mean_shape(points)
    if np.isnan(shape).any() or np.linalg.svd(shape, compute_uv=False)[1] < _ASYMMETRY * len(shape) ** 0.5:
        return None
    upright = turn_spread(points) < UPRIGHT_DEGREES
    found: dict[tuple[int, ...], float] = {}
    for angle in np.radians(np.arange(-20, 21) if upright else np.arange(180)):
        normal = np.array([np.cos(angle), np.sin(angle)])
        gaps = distances((shape - 2 * np.outer(shape @ normal, normal))[:, None], shape)
        if gaps.min(1).max() < _ASYMMETRY and _is_mirror(partners := gaps.argmin(1)):
            found[tuple(partners)] = min(found.get(tuple(partners), np.inf), gaps.min(1).mean())
    ranked = np.array(sorted(found, key=found.__getitem__))
    return ranked[0] if found and (ranked != ranked[0]).mean(1).max() <= 0.5 else None


def _is_mirror(partners: np.ndarray) -> bool:
    same = np.arange(len(partners))
    return bool((partners[partners] == same).all() and (partners != same).any())
