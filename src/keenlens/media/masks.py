"""Blots and filters on arrays. SciPy has these, but would make the base installation half as large again."""

import numpy as np


def dilate(mask: np.ndarray, height: int, width: int) -> np.ndarray:
    """True wherever a box of this size around a pixel holds a true one."""
    for length in (height, width):
        mask, covered = np.pad(mask, ((length // 2, (length - 1) // 2), (0, 0))), 1
        while step := min(covered, length - covered):
            mask, covered = mask[step:] | mask[:-step], covered + step
        mask = mask.T
    return mask


def label_blots(mask: np.ndarray, *, diagonal: bool) -> tuple[np.ndarray, int]:
    """Number the connected blots from 1 in reading order, and count them. `diagonal` neighbours may connect too."""
    # With a blank column, each run of true pixels ends within its row.
    width, flat = mask.shape[1] + 1, np.pad(mask, ((0, 0), (0, 1))).ravel()
    starts, ends = np.flatnonzero(np.diff(flat, prepend=False)).reshape(-1, 2).T
    first, beyond = ends.searchsorted(starts - width - diagonal, "right"), starts.searchsorted(ends - width + diagonal)
    touching = np.maximum(beyond - first, 0)
    lower = np.repeat(np.arange(len(starts)), touching)
    upper = np.arange(len(lower)) + np.repeat(first - (touching.cumsum() - touching), touching)
    leaders = np.arange(len(starts))
    while (apart := leaders[lower] != leaders[upper]).any():
        lower, upper = leaders[lower[apart]], leaders[upper[apart]]
        np.minimum.at(leaders, np.maximum(lower, upper), np.minimum(lower, upper))
        while (leaders != (further := leaders[leaders])).any():
            leaders = further
    numbers, labels = np.cumsum(leaders == np.arange(len(starts))), np.zeros(mask.shape, np.int32)
    labels[mask] = np.repeat(numbers[leaders], ends - starts)
    return labels, int(numbers[-1]) if len(numbers) else 0


def blur(values: np.ndarray, deviation: float, axes: int = 1, *, mirrored: bool = True) -> np.ndarray:
    """By a Gaussian along the first `axes`. Beyond the edges, the values are `mirrored` or else 0."""
    reach = int(4 * deviation + 0.5)
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / deviation) ** 2)
    for axis in range(axes):
        margins = [(reach, reach) if other == axis else (0, 0) for other in range(values.ndim)]
        padded = np.pad(values, margins, "symmetric") if mirrored else np.pad(values, margins)
        values = np.lib.stride_tricks.sliding_window_view(padded, len(weights), axis) @ (weights / weights.sum())
    return values
