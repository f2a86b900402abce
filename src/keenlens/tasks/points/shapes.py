"""The geometry of sets of points. NaN marks a point that is not labelled."""

import numpy as np

_ROUNDS = 5


def extent(points: np.ndarray) -> np.ndarray:
    """[..., K, 2] to the boxes [..., 4] around the labelled points."""
    return np.concatenate([np.fmin.reduce(points, -2), np.fmax.reduce(points, -2)], -1)


def centres(boxes: np.ndarray) -> np.ndarray:
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def sides(boxes: np.ndarray) -> np.ndarray:
    """[..., 2]: width and height."""
    return boxes[..., 2:] - boxes[..., :2]


def longer_side(boxes: np.ndarray) -> np.ndarray:
    return sides(boxes).max(-1)


def box_around(centre: np.ndarray, size: np.ndarray) -> np.ndarray:
    return np.concatenate([centre - size / 2, centre + size / 2], -1)


def into_box(points: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """[..., K, 2] in a frame where each of the `boxes` [..., 4] runs from -1 to 1."""
    return 2 * (points - centres(boxes)[..., None, :]) / sides(boxes)[..., None, :]


def out_of_box(points: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    return points * sides(boxes)[..., None, :] / 2 + centres(boxes)[..., None, :]


def known_mean(values: np.ndarray, axis: int) -> np.ndarray:
    """The mean of what is not NaN, and NaN where nothing is."""
    with np.errstate(invalid="ignore"):
        return np.nansum(values, axis) / (~np.isnan(values)).sum(axis)


def distances(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.linalg.norm(points - others, axis=-1)


def fit_similarity(source: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Move, turn and scale `source` onto `target`, both [..., K, 2]. Returns the result, and the turn in radians."""
    moving, fixed = np.broadcast_arrays(source @ [1, 1j], target @ [1, 1j])
    shared = np.where(np.isnan(moving + fixed), np.nan, 0)
    moving = moving - known_mean(moving + shared, -1)[..., None]
    middle = known_mean(fixed + shared, -1)[..., None]
    spread = np.nansum(np.abs(moving + shared) ** 2, -1)
    factor = np.nansum(moving.conj() * (fixed - middle), -1) / np.maximum(spread, 1e-12)
    moved = moving * factor[..., None] + middle
    return np.stack([moved.real, moved.imag], -1), np.angle(factor)


def mean_shape(points: np.ndarray) -> np.ndarray:
    """[n, K, 2] to their Procrustes mean [K, 2], turned as they usually are, centred, and about 1 across."""
    mean = points[(~np.isnan(points[..., 0])).sum(1).argmax()]
    points = points[(~np.isnan(points[..., 0])).sum(1) >= min(2, (~np.isnan(mean[:, 0])).sum())]
    for _ in range(_ROUNDS):
        aligned, turns = fit_similarity(points, mean)
        centred = known_mean(aligned, 0) - known_mean(known_mean(aligned, 0), 0)
        usual = (centred @ [1, 1j]) * np.exp(-1j * np.angle(np.exp(1j * turns).sum()))
        mean = np.stack([usual.real, usual.imag], -1)
        mean = mean / max(float(longer_side(extent(mean))), 1e-12)
    return mean


def turn_spread(points: np.ndarray) -> float:
    """Degrees: nine in ten of the shapes [n, K, 2] are turned less than this from the usual."""
    return float(np.degrees(np.quantile(np.abs(fit_similarity(points, mean_shape(points))[1]), 0.9)))
