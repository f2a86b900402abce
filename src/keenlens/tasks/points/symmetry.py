"""Which point each one becomes in a mirror."""

import re
from collections.abc import Sequence

import numpy as np

from keenlens.tasks.points.shapes import distances, mean_shape, turn_spread

UPRIGHT_DEGREES = 45
# A point's mirror image lies within this share of the mean shape's size of its partner.
_ASYMMETRY = 0.06
_SIDE_WORD = re.compile("left|right")
# A letter that surely names a side, as in l_eye and eyeL; and one that may, as in LT and lwrist.
_SIDE_LETTER = re.compile(r"(?<![A-Za-z])[lrLR](?![A-Za-z])|(?<=[a-z])[LR](?![a-z])")
_POSSIBLE_SIDE = re.compile(rf"{_SIDE_LETTER.pattern}|[LR](?![a-z])|^[lrLR]|[lr]$")


def mirror_pairs(names: Sequence[str], points: np.ndarray) -> np.ndarray | None:
    """int [K]: each point's partner, itself on the midline. None if neither names nor shapes [n, K, 2] tell."""
    places = {name.lower(): place for place, name in enumerate(names)}
    opposites = [[places[other] for other in _opposites(name) if other in places] for name in names]
    sided = [bool(_SIDE_WORD.search(name.lower()) or _SIDE_LETTER.search(name)) for name in names]
    if any(opposites) or any(sided):
        partners = np.array([found[0] if found else place for place, found in enumerate(opposites)])
        unpaired = (partners == np.arange(len(names))) & sided
        return partners if _is_mirror(partners) and not unpaired.any() else None
    by_shape = _by_shape(points) if len(names) >= 4 else None
    # A fish's head and tail may lie symmetrically too, so only points with like names are paired by shape.
    stems = np.array([re.sub(r"\d+|\b\w$|[\W_]", "", name.lower().replace("_", " ")) for name in names])
    return by_shape if by_shape is not None and (stems[by_shape] == stems).all() else None


def _opposites(name: str) -> list[str]:
    text = name.lower()
    if _SIDE_WORD.search(text):
        return [_SIDE_WORD.sub(lambda side: "left" if side[0] == "right" else "right", text)]
    return [
        (name[: letter.start()] + "lr"[letter[0] in "lL"] + name[letter.end() :]).lower()
        for letter in _POSSIBLE_SIDE.finditer(name)
    ]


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
