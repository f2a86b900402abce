"""Finding frontal faces with the cascade that OpenCV ships (Viola and Jones)."""

import threading
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np
from PIL import Image

INSTALL_FACES = 'In the keenlens folder, run: pip install ".[faces]"'
# The cascade needs some room around a face, which a tight crop lacks.
_MARGIN = 0.2
_SMALLEST = 24

_own = threading.local()


def has_opencv() -> bool:
    """Another program may have installed OpenCV's plain build, which has no cascades."""
    return find_spec("cv2") is not None and hasattr(import_module("cv2"), "CascadeClassifier")


def find_faces(image: Image.Image, *, least_share: float = 0.0) -> np.ndarray:
    """[faces, 4] as left, top, right and bottom. Faces below `least_share` of the shorter side are not looked for."""
    margin, least = round(_MARGIN * min(image.size)), max(_SMALLEST, round(least_share * min(image.size)))
    grey = np.pad(np.asarray(image.convert("L")), margin, "edge")
    found = _cascade().detectMultiScale(grey, scaleFactor=1.15, minNeighbors=4, minSize=(least, least))
    corners, sides = np.split(np.reshape(found, (-1, 4)), 2, axis=1)
    return np.concatenate([corners, corners + sides], axis=1) - margin


def _cascade() -> Any:
    """One for each thread, as it keeps the picture that it is working on."""
    if not hasattr(_own, "cascade"):
        import cv2.data

        _own.cascade = cv2.CascadeClassifier(cv2.data.haarcascades + "haarcascade_frontalface_alt2.xml")
    return _own.cascade
