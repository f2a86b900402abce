"""Where landmarks come from: MediaPipe's mesh, or a keenlens keypoint model."""

from pathlib import Path
from typing import Protocol

import numpy as np
from PIL import Image

from keenlens.errors import ModelError
from keenlens.media.files import file_digest
from keenlens.model.file import MODEL_NAME, open_model
from keenlens.model.inference import Input
from keenlens.model.run_folder import FINDER_NAME
from keenlens.storage import write_whole
from keenlens.tasks import task_function

# Where a run keeps its copy of a keypoint model.
LANDMARKS_NAME = "landmarks"
_LEAST_POINTS = 5


class Landmarker(Protocol):
    """Call it with a picture for each face's landmarks [K, 3]. `key` names it in the cache."""

    key: str

    def __call__(self, image: Image.Image) -> list[np.ndarray]: ...


class Keypoints:
    def __init__(self, path: Path) -> None:
        self._model = open_model(path, "points")
        if len(self._model.metadata.labels) < _LEAST_POINTS:
            raise ModelError(f"{path}: places too few points to align a face. Give a model of {_LEAST_POINTS} or more.")
        self.key = file_digest(self._model.path)[:16]

    def __call__(self, image: Image.Image) -> list[np.ndarray]:
        placed = task_function("points", "predict")(self._model, [Input("", image)])
        return [one.points * [1.0, 1.0, 0.0] for one in placed if not one.unsure]

    def copy_into(self, run: Path) -> None:
        for name, path in {MODEL_NAME: self._model.path, FINDER_NAME: self._model.path.with_name(FINDER_NAME)}.items():
            if path.exists():
                write_whole(run / LANDMARKS_NAME / name, path.read_bytes())


def open_landmarker(keypoints: Path | None) -> Landmarker:
    if keypoints:
        return Keypoints(keypoints)
    from keenlens.tasks.voice.mesh import Mesh

    return Mesh()
