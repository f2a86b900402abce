"""The stretch of a recording that a model listens to."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from keenlens.errors import PictureError
from keenlens.media.decode import PictureSource
from keenlens.media.sound import RATE, load_sound

SPEECH_SECONDS = 10
_SEARCHED_SECONDS = 120
_FRAME = RATE // 50
# A recording is silent below -66 dB of full scale. A frame is part of the speech within 26 dB of the loud ones.
_SILENT, _QUIETER = 5e-4, 0.05
_LEAST_SECONDS, _LEAST_SPOKEN_SECONDS = 1.0, 0.4
_MARGIN_FRAMES = 10


@dataclass(frozen=True)
class Speech:
    """`sound` is float32 at 16 kHz, and begins at the second `start` of its file."""

    sound: np.ndarray
    start: float

    @property
    def seconds(self) -> float:
        return len(self.sound) / RATE


def load_speech(source: PictureSource, start: float = 0.0, seconds: float = math.inf) -> Speech:
    """The fullest ten seconds within the first two minutes, without the silence around. An array is 16 kHz mono."""
    if isinstance(source, Path | bytes):
        sound = load_sound(source, min(seconds, _SEARCHED_SECONDS), start)
    elif isinstance(source, np.ndarray) and source.ndim == 1 and source.dtype.kind in "if":
        full_scale = np.iinfo(source.dtype).max if source.dtype.kind == "i" else 1
        sound = np.nan_to_num((source[: _SEARCHED_SECONDS * RATE] / full_scale).astype(np.float32)).clip(-1e6, 1e6)
    else:
        raise PictureError("not a recording. Give a file, its bytes, or one array of samples at 16 kHz.")
    if len(sound) < _LEAST_SECONDS * RATE:
        raise PictureError(f"too short: {len(sound) / RATE:.1f} s of sound, and {_LEAST_SECONDS:g} s is the least")
    levels = sound[: len(sound) // _FRAME * _FRAME].reshape(-1, _FRAME).std(1)
    if (loud := np.sort(levels)[-5]) < _SILENT:
        raise PictureError("silent")
    spoken, span = levels > _QUIETER * loud, min(SPEECH_SECONDS * RATE // _FRAME, len(levels))
    first = int(np.convolve(spoken, np.ones(span), "valid").argmax())
    frames = first + np.flatnonzero(spoken[first : first + span])
    if (length := len(frames) * _FRAME / RATE) < _LEAST_SPOKEN_SECONDS:
        raise PictureError(f"too short: silent but for {length:.1f} s")
    begin = max(int(frames[0]) - _MARGIN_FRAMES, 0) * _FRAME
    return Speech(sound[begin : (frames[-1] + _MARGIN_FRAMES) * _FRAME][: SPEECH_SECONDS * RATE], start + begin / RATE)
