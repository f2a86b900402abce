"""Videos to upright frames, and frames to a video."""

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from keenlens.errors import PictureError
from keenlens.storage import writing_whole

if TYPE_CHECKING:
    import av

# FFmpeg also reads playlists, which name other files and addresses. Only these containers are ever tried.
_CONTAINERS = "mov,matroska,avi,mpeg,mpegts,asf,ogg,flv"
# To reach a frame further ahead than this many seconds, seeking is quicker than decoding.
_SEEK_BEYOND = 4.0


@dataclass(frozen=True)
class Frame:
    """`time` is seconds from the video's start, and `pixels` is upright uint8 [height, width, 3]."""

    time: float
    pixels: np.ndarray


class Video:
    """Made by `open_video`. After reading, `fault` says why it ended early, if it did."""

    def __init__(self, container: av.container.InputContainer) -> None:
        if not container.streams.video:
            raise PictureError("has no video stream")
        self._container, self._stream = container, container.streams.video[0]
        self._rate = float(self._stream.guessed_rate or 25)
        self._start: float | None = None
        self.seconds = (container.duration or 0) / 1e6
        self.frame_count = self._stream.frames or round(self.seconds * self._rate)
        self.fault = ""

    def frames(self) -> Iterator[Frame]:
        time = -1.0
        for index, frame in enumerate(self._decode()):
            stamped = self._time(frame)
            # Some containers carry no times, or give them in the order of decoding.
            time = stamped if stamped is not None and stamped > time else max(index / self._rate, time + 1e-3)
            yield Frame(time, _upright(frame))
        # A file that was cut between two frames ends without an error.
        stream = self._stream
        stated = float(stream.duration * stream.time_base) if stream.duration and stream.time_base else self.seconds
        if not self.fault and 0 <= time < 0.9 * stated - max(1, 2 / self._rate):
            self.fault = f"its frames end at {time:.1f} s of {stated:.1f} s, so it may be cut short"

    def sample(self, count: int, start: float = 0.0) -> Iterator[Frame]:
        """Up to `count` frames, evenly spread. The first is at the share `start` of the gap between two."""
        return self.at((start + place) * (self.seconds or count) / count for place in range(count))

    def at(self, times: Iterable[float]) -> Iterator[Frame]:
        """The first frame at or after each of the rising `times`, and none twice."""
        frames, index, sought = self._decode(), 0, 0.0
        for due in times:
            while (frame := next(frames, None)) is not None:
                time, index = index / self._rate if (stamped := self._time(frame)) is None else stamped, index + 1
                if time >= due:
                    yield Frame(time, _upright(frame))
                    break
                if due > sought and due - time > _SEEK_BEYOND and frame.time is not None:
                    self._container.seek(round((due + (self._start or 0)) * 1e6))
                    frames, sought = self._decode(), due

    def _time(self, frame: av.VideoFrame) -> float | None:
        if self._start is None:
            self._start = frame.time or 0.0
        return None if frame.time is None else frame.time - self._start

    def _decode(self) -> Iterator[av.VideoFrame]:
        import av

        try:
            yield from self._container.decode(self._stream)
        except av.FFmpegError as error:
            self.fault = f"damaged or cut short ({error.strerror})"


@contextmanager
def open_video(path: Path) -> Iterator[Video]:
    with open_container(path, _CONTAINERS, "video") as container:
        yield Video(container)


def open_container(source: Path | bytes, formats: str, noun: str) -> av.container.InputContainer:
    """Only FFmpeg's `formats` are tried."""
    if not find_spec("av"):
        raise PictureError(f'a {noun} needs an extra. In the keenlens folder, run: pip install ".[video]"')
    import av

    if isinstance(source, Path) and not source.is_file():
        raise PictureError("not a regular file")
    try:
        file = io.BytesIO(source) if isinstance(source, bytes) else f"file:{source}"
        return av.open(file, "r", options={"format_whitelist": formats})
    except av.FFmpegError as error:
        raise PictureError(f"not a readable {noun} ({error.strerror})") from error


def write_video(path: Path, frames: Iterable[Frame]) -> None:
    """H.264 in MP4, with each frame at its own time."""
    import av

    tick = Fraction(1, 90_000)
    with writing_whole(path) as file, av.open(file, "w", format="mp4") as container:
        stream = container.add_stream("libx264", options={"preset": "veryfast", "crf": "20"})
        encoder = stream.codec_context
        encoder.time_base = stream.time_base = tick
        for index, frame in enumerate(frames):
            if not index:
                # The usual colour layout needs even sides.
                encoder.height, encoder.width = (side + side % 2 for side in frame.pixels.shape[:2])
            picture = av.VideoFrame.from_ndarray(frame.pixels, "rgb24")
            picture.pts, picture.time_base = round(frame.time / tick), tick
            container.mux(stream.encode(picture))
        container.mux(stream.encode())


def _upright(frame: av.VideoFrame) -> np.ndarray:
    return np.ascontiguousarray(np.rot90(frame.to_ndarray(format="rgb24"), round(frame.rotation / 90)))
