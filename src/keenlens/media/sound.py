"""Any recording, or a video's sound track, to 16 kHz mono."""

import io
from pathlib import Path

import numpy as np

from keenlens.errors import PictureError
from keenlens.media.video import open_container

RATE = 16_000
# As for videos, no playlist is ever followed.
_CONTAINERS = "wav,w64,mp3,flac,ogg,aac,aiff,au,caf,amr,ac3,wv,mov,matroska,avi,mpeg,mpegts,asf,flv"


def load_sound(source: Path | bytes, seconds: float, start: float = 0.0) -> np.ndarray:
    """float32 from -1 to 1: up to so many `seconds`, from the second `start`. The channels are averaged."""
    with open_container(source, _CONTAINERS, "recording") as container:
        import av

        if not container.streams.audio:
            raise PictureError("has no sound")
        # A part is a second long, as converting each short frame costs more than decoding it.
        resampler = av.AudioResampler("fltp", rate=RATE, frame_size=RATE)
        parts: list[np.ndarray] = [np.zeros(0, np.float32)]
        begin, early = (container.start_time or 0) / 1e6 + start, None
        try:
            if start:
                container.seek(round(begin * 1e6))
            for frame in container.decode(container.streams.audio[0]):
                if early is None:
                    early = max(begin - (frame.time or 0), 0) if start else 0
                parts += [part.to_ndarray().mean(0) for part in resampler.resample(frame)]
                if len(parts) > early + seconds + 1:
                    break
            parts += [part.to_ndarray().mean(0) for part in resampler.resample(None)]
        except (av.FFmpegError, ValueError) as error:
            if len(parts) == 1:
                raise PictureError(f"has damaged sound ({error})") from error
    return np.nan_to_num(np.concatenate(parts)[round((early or 0) * RATE) :][: round(seconds * RATE)]).clip(-4, 4)


def encode_sound(samples: np.ndarray) -> bytes:
    """A small MP3, which every browser plays."""
    import av

    content = io.BytesIO()
    with av.open(content, "w", format="mp3") as container:
        stream = container.add_stream("libmp3lame", rate=RATE, layout="mono", bit_rate=32_000)
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples[None], np.float32), "fltp", "mono")
        frame.sample_rate = RATE
        container.mux([*stream.encode(frame), *stream.encode()])
    return content.getvalue()
