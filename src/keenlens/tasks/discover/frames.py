"""Sampling the frames that stand for a video."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from keenlens.errors import PictureError
from keenlens.media.files import save_picture
from keenlens.media.folder_names import safe_name
from keenlens.media.thumbnails import make_thumbnail
from keenlens.media.video import Frame, open_video
from keenlens.results import Skipped

FRAMES_NAME = "frames"
_SAVED_SIDE, _SAVED_QUALITY = 1280, 92
# Two frames are the same if no cell of a grid this fine differs by this many levels. A small animal in a fixed
# camera's view moves a cell by more.
_CELLS, _LEVELS = 32, 16


@dataclass(frozen=True)
class Sampled:
    """`times` has each saved frame's second in the video. `repeats` counts the frames that were dropped."""

    video: Path
    times: dict[Path, float]
    repeats: int
    skipped: Skipped | None


def sample_video(video: Path, count: int, folder: Path) -> Sampled:
    """Save up to `count` different frames into `folder`."""
    times: dict[Path, float] = {}
    kept: list[np.ndarray] = []
    repeats = 0
    try:
        for frame in spread_frames(video, count):
            image = Image.fromarray(frame.pixels)
            cells = np.asarray(image.resize((_CELLS, _CELLS), Image.Resampling.BOX), np.int16)
            if any(np.abs(cells - earlier).max() < _LEVELS for earlier in kept):
                repeats += 1
                continue
            kept.append(cells)
            content = make_thumbnail(image, _SAVED_SIDE, _SAVED_QUALITY)
            times[save_picture(folder, f"{safe_name(video.stem)}-{frame.time:.2f}s", ".jpg", content)] = frame.time
    except PictureError as error:
        reason = f"after {max(times.values()):.1f} s: {error}" if times else str(error)
        return Sampled(video, times, repeats, Skipped(str(video), reason))
    return Sampled(video, times, repeats, None)


def spread_frames(path: Path, count: int) -> Iterator[Frame]:
    """From the middle of each of `count` equal stretches, as a video's first frame is often black or a title."""
    for start in (0.5, 0.0):
        with open_video(path) as video:
            frames = video.sample(count, start)
            if (first := next(frames, None)) is None:
                continue
            yield first
            yield from frames
            if video.fault:
                raise PictureError(video.fault)
            return
    raise PictureError(video.fault or "has no frames")
