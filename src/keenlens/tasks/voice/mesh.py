"""Finding faces and their 468 landmarks with MediaPipe's two networks, run by OpenCV."""

import threading
from typing import Any

import cv2
import numpy as np
from PIL import Image

from keenlens.features.mediapipe import FINDER, MESH, load_face_models
from keenlens.tasks.voice.alignment import Window, window_around

_FINDER_SIDE, _MESH_SIDE = 128, 192
# Each of the finder's answers is relative to the centre of a cell: two for each of 16², then six for each of 8².
_ANCHORS = np.concatenate(
    [
        np.repeat((np.indices((cells, cells))[::-1].reshape(2, -1).T + 0.5) / cells, each, 0)
        for cells, each in ((16, 2), (8, 6))
    ]
)
# The mesh expects a quarter of the face's size as a margin on each side.
_BOX_MARGIN, _MESH_RADII = 1.5, 4.75
_MOST_FACES = 4
# The mesh has the last word on what is a face, so the finder may be lenient.
_LEAST_LOGIT = -0.5


class Mesh:
    """Call it with a picture for its faces' landmarks. Many threads may do so at once."""

    key = "mediapipe.1"

    def __init__(self) -> None:
        self._models, self._own = load_face_models(), threading.local()

    def __call__(self, image: Image.Image) -> list[np.ndarray]:
        faces: list[np.ndarray] = []
        for window in self._candidates(image):
            if len(faces) < _MOST_FACES and not any(_holds(face, window.centre) for face in faces):
                landmarks = self._place(image, window)
                landmarks = None if landmarks is None else self._place(image, window_around(landmarks, _MESH_RADII))
                if landmarks is not None and not any(_holds(face, landmarks[:, :2].mean(0)) for face in faces):
                    faces.append(landmarks)
        return faces

    def _candidates(self, image: Image.Image) -> list[Window]:
        """The surest first. The finder misses a face under a sixth of its view, so it also sees parts."""
        size = np.array(image.size)
        views = [Window((size - 1) / 2, 1.1 * size.max())]
        if size.min() > 2 * _FINDER_SIDE:
            side = 0.65 * size.min()
            xs, ys = (np.linspace(side / 2, length - side / 2, min(round(1.5 * length / side), 6)) for length in size)
            views += [Window(np.array([x, y]), side) for x in xs for y in ys]
        found = []
        for view in views:
            logits, boxes = self._run(FINDER, view.cut(image, _FINDER_SIDE) / 127.5 - 1)
            for row in np.flatnonzero(logits > _LEAST_LOGIT):
                box = boxes.reshape(len(logits), -1, 2)[row] / _FINDER_SIDE
                (across, down), side = box[3] - box[2], _BOX_MARGIN * view.side * box[1].max()
                found.append(
                    (logits[row], Window(view.to_picture(_ANCHORS[row] + box[0]), side, np.arctan2(down, across)))
                )
        kept: list[Window] = []
        for _, window in sorted(found, key=lambda one: -one[0]):
            if all(np.linalg.norm(window.centre - other.centre) > other.side / 4 for other in kept):
                kept.append(window)
        return kept

    def _place(self, image: Image.Image, window: Window) -> np.ndarray | None:
        (presence,), points = self._run(MESH, window.cut(image, _MESH_SIDE) / 255)
        shares = points.reshape(-1, 3) / _MESH_SIDE
        return np.column_stack([window.to_picture(shares[:, :2]), shares[:, 2] * window.side]) if presence > 0 else None

    def _run(self, name: str, pixels: np.ndarray) -> list[np.ndarray]:
        """The outputs, flat and with the smaller first. A network keeps its input, so each thread has its own."""
        networks: dict[str, Any] = vars(self._own)
        if name not in networks:
            networks[name] = cv2.dnn.readNetFromTFLite(np.frombuffer(self._models[name], np.uint8))
        networks[name].setInput(np.ascontiguousarray(pixels.transpose(2, 0, 1)[None], np.float32))
        outputs = networks[name].forward(networks[name].getUnconnectedOutLayersNames())
        return sorted((output.flatten() for output in outputs), key=len)


def _holds(landmarks: np.ndarray, point: np.ndarray) -> bool:
    return bool(((landmarks[:, :2].min(0) < point) & (point < landmarks[:, :2].max(0))).all())
