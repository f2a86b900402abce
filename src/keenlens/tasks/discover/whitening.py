"""Whitening small pictures. It uses only operators, so NumPy, PyTorch and the model file share it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

# Frequencies with less than this share of the mean power are mostly noise, and are not raised further.
_NOISE = 0.03
# Colour tells less about a shape than brightness does, and JPEG leaves blocks in it.
_CHROMA = 0.3
# Pictures, and parts of them, that are flatter than these are not stretched to full contrast.
_FLAT_LEVELS, _FLAT_SHARE = 10.0, 0.1
_MEASURED = 2000


def gaussian_window(side: int) -> np.ndarray:
    """[side, side]: `window @ plane @ window.T` is the Gaussian mean of the 5 by 5 cells around each."""
    distance = np.subtract.outer(np.arange(side), np.arange(side))
    weights = np.exp(-0.5 * (distance / 1.5) ** 2) * (np.abs(distance) <= 2)
    return (weights / weights.sum(1, keepdims=True)).astype(np.float32)


def fit_whitening(pictures: np.ndarray) -> dict[str, np.ndarray]:
    """The matrices that `whiten` needs, from uint8 [n, side, side, 3]. Cosines stand in for principal components."""
    side, pixels = pictures.shape[1], pictures[:: -(-len(pictures) // _MEASURED)].transpose(0, 3, 1, 2)
    colours, waves = _cosines(3), _cosines(side)
    matrices = {"colours": colours, "waves": waves, "window": gaussian_window(side)}
    weights = np.array([1, _CHROMA, _CHROMA], np.float32)[:, None, None]
    power = np.square(weights * _spectrum(pixels.astype(np.float32), matrices)).mean(0)
    return matrices | {"gains": weights / np.sqrt(power + _NOISE)}


def whiten(pixels: Any, matrices: Mapping[str, Any]) -> Any:
    """Float [n, 3, side, side] from 0 to 255, to equal power at every frequency and place, and variance one."""
    waves, window = matrices["waves"], matrices["window"]
    white = _mix(matrices["colours"].T, waves.T @ (_spectrum(pixels, matrices) * matrices["gains"]) @ waves)
    power = window @ (white * white).mean(1)[:, None] @ window.T
    white = white / (power + _FLAT_SHARE * _mean(power) + 1e-6) ** 0.5
    return white / (_mean(white * white) + 1e-6) ** 0.5


def _spectrum(pixels: Any, matrices: Mapping[str, Any]) -> Any:
    pixels = pixels - _mean(pixels)
    pixels = pixels / (_mean(pixels * pixels) + _FLAT_LEVELS**2) ** 0.5
    return matrices["waves"] @ _mix(matrices["colours"], pixels) @ matrices["waves"].T


def _mix(colours: Any, pixels: Any) -> Any:
    side = int(pixels.shape[2])
    return (colours @ pixels.reshape(-1, 3, side * side)).reshape(-1, 3, side, side)


def _mean(values: Any) -> Any:
    return values.mean((1, 2, 3))[:, None, None, None]


def _cosines(size: int) -> np.ndarray:
    """The orthonormal discrete cosine transform, with one wave a row."""
    waves = np.cos(np.pi * np.outer(np.arange(size), np.arange(size) + 0.5) / size)
    return (waves / np.linalg.norm(waves, axis=1, keepdims=True)).astype(np.float32)
