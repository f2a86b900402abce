"""One clear, aligned face from a picture or a stretch of video."""

from collections import Counter
from dataclasses import dataclass
from typing import Self

import numpy as np
from PIL import Image

from keenlens.datasets.voice import Clip
from keenlens.errors import PictureError
from keenlens.media.decode import load_picture
from keenlens.media.thumbnails import make_thumbnail, open_thumbnail
from keenlens.media.video import open_video
from keenlens.tasks.voice.alignment import LAYOUTS, radius, window_around
from keenlens.tasks.voice.landmarks import Landmarker
from keenlens.tasks.voice.speech import Speech

SIDE, RADII = 256, 5.0
_BACKGROUND = (124, 116, 104)
_LEAST_SIDE = 480
_FRAMES = 4
# A face under this share of the largest one's size is a bystander's, or a picture on the wall.
_BYSTANDER = 0.6
_FURTHEST_FROM_CENTRE = 0.2


@dataclass(frozen=True)
class Portrait:
    """An upright square around a face, as a JPEG. `landmarks` [K, 3] run from 0 to 1 across it."""

    content: bytes
    landmarks: np.ndarray

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        cut = 4 + int.from_bytes(stored[:4])
        return cls(stored[4:cut], np.frombuffer(stored[cut:], np.float32).reshape(-1, 3))

    def to_bytes(self) -> bytes:
        return len(self.content).to_bytes(4) + self.content + self.landmarks.tobytes()

    @property
    def pixels(self) -> np.ndarray:
        return np.asarray(open_thumbnail(self.content))


def take_portrait(clip: Clip, speech: Speech, landmarker: Landmarker) -> Portrait:
    """From a video: the most frontal and closed face among a few frames of the `speech`."""
    if clip.face:
        try:
            return portrait_of(load_picture(clip.face, _LEAST_SIDE).image, landmarker)
        except PictureError as error:
            raise PictureError(f"{clip.face.name}: {error}") from error
    portraits, reasons = [], Counter[str]()
    with open_video(clip.path) as video:
        for frame in video.at(speech.start + speech.seconds * (np.arange(_FRAMES) + 0.5) / _FRAMES):
            try:
                portraits.append(portrait_of(load_picture(frame.pixels, _LEAST_SIDE).image, landmarker, clip.centre))
            except PictureError as error:
                reasons[str(error)] += 1
    if not portraits or reasons["shows several faces"] >= len(portraits):
        raise PictureError(max(reasons, key=lambda one: ("several" in one, reasons[one]), default="has no frames"))
    return min(portraits, key=_unclearness)


def portrait_of(image: Image.Image, landmarker: Landmarker, centre: tuple[float, float] | None = None) -> Portrait:
    faces = landmarker(image)
    if centre:
        away = [float(np.linalg.norm(face[:, :2].mean(0) / image.size - centre)) for face in faces]
        faces = [faces[int(np.argmin(away))]] if min(away, default=1) < _FURTHEST_FROM_CENTRE else []
    if not (faces := [face for face in faces if radius(face) > _BYSTANDER * max(map(radius, faces))]):
        raise PictureError("shows no clear face" + (" at the listed place" if centre else ""))
    if len(faces) > 1:
        raise PictureError("shows several faces")
    window = window_around(faces[0], RADII)
    landmarks = np.column_stack([window.from_picture(faces[0][:, :2]), faces[0][:, 2] / window.side])
    content = make_thumbnail(Image.fromarray(window.cut(image, SIDE, _BACKGROUND)), SIDE, quality=95)
    return Portrait(content, landmarks.astype(np.float32))


def _unclearness(portrait: Portrait) -> float:
    """A turned head's landmarks crowd to one side of its outline."""
    points = portrait.landmarks
    lips = points[list(layout.lips), 1] if (layout := LAYOUTS.get(len(points))) else np.zeros(2)
    return float(abs(points[:, 0].mean() - (points[:, 0].min() + points[:, 0].max()) / 2) + np.ptp(lips))
