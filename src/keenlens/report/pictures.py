"""Pictures inside a page."""

import base64
import io

import numpy as np
from PIL import Image


def data_uri(content: bytes, kind: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def png_uri(pixels: np.ndarray) -> str:
    content = io.BytesIO()
    Image.fromarray(pixels.astype(np.uint8)).save(content, "PNG")
    return data_uri(content.getvalue(), "image/png")


def heat_map(weights: np.ndarray) -> str:
    """An overlay for `weights` [rows, columns]: dark blue where low, and clear yellow where high."""
    weights = np.maximum(weights.astype(np.float32), 0)
    heat = np.clip(weights / max(float(np.quantile(weights, 0.97)), 1e-9), 0, 1)[..., None]
    stops = np.array([[10, 15, 70, 190], [200, 60, 90, 90], [255, 235, 40, 130]])
    colours = np.stack([np.interp(heat[..., 0], [0, 0.5, 1], channel) for channel in stops.T], axis=-1)
    return png_uri(colours)
