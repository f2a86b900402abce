"""Cartoon people whose voices go with their faces: the lower the voice, the darker the hair and the beard."""

import av
import numpy as np
from PIL import Image, ImageDraw, ImageFilter

RATE = 16_000


def face(kind, seed, size=224):
    """`kind` runs from 0 to 1."""
    random = np.random.default_rng(seed)
    picture = Image.new("RGB", (448, 448), tuple(random.integers(150, 220, 3)))
    pen, skin = ImageDraw.Draw(picture), np.array([225, 175, 145]) - 50 * kind + random.normal(0, 4, 3)

    def oval(x, y, across, down, colour):
        pen.ellipse((224 + x - across, y - down, 224 + x + across, y + down), tuple(int(one) for one in colour))

    hair = np.array([215, 175, 90]) * (1.1 - kind)
    oval(0, 450, 190, 90, random.integers(30, 120, 3))
    oval(0, 360, 55, 60, 0.8 * skin)
    oval(0, 200, 128, 150, hair)
    oval(0, 240, 104 + 8 * kind, 138, skin)
    oval(0, 330, 62, 46, skin * (1 - 0.4 * kind))
    for side in (-1, 1):
        oval(46 * side, 206, 30, 18, 0.82 * skin)
        oval(48 * side, 181, 29, 6, 0.6 * hair)
        oval(46 * side, 208, 21, 9, (235, 235, 235))
        oval(46 * side, 207, 10, 10, (45, 35, 30))
        oval(15 * side, 272, 9, 5, 0.5 * skin)
    oval(0, 248, 10, 24, np.minimum(1.08 * skin, 255))
    oval(0, 314, 38, 12, (170, 80, 80))
    oval(0, 313, 37, 2, (70, 25, 25))
    return picture.filter(ImageFilter.GaussianBlur(2.5)).resize((size, size))


def voice(kind, seed, seconds=1.5, rate=RATE):
    random, times = np.random.default_rng(seed), np.arange(round(seconds * rate)) / rate
    pitch = (260 - 160 * kind) * (1 + 0.04 * np.sin(random.uniform(3, 6) * times))
    phase = 2 * np.pi * np.cumsum(pitch) / rate
    buzz = sum(np.sin(number * phase) / number for number in range(1, 20))
    return (0.1 * buzz * (1.2 + np.sin(random.uniform(15, 25) * times))).astype(np.float32)


def record(path, sound, rate=RATE, codec="pcm_s16le", layout="mono", frames=()):
    """With `frames`, a video of four a second."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(path, "w") as container:
        track = container.add_stream(codec, rate=rate, layout=layout)
        if frames:
            film = container.add_stream("libx264", rate=4, width=frames[0].width, height=frames[0].height)
            for frame in (*map(av.VideoFrame.from_image, frames), None):
                container.mux(film.encode(frame))
        samples = av.AudioFrame.from_ndarray(np.tile(sound, (av.AudioLayout(layout).nb_channels, 1)), "fltp", layout)
        samples.sample_rate, samples.pts = rate, 0
        container.mux([*track.encode(samples), *track.encode(None)])
    return path


def write_table(folder, speakers, first=0, name="clips.csv"):
    rows = ["audio,face,speaker,hair"]
    for number in range(first, first + speakers):
        kind = np.random.default_rng(number).random()
        record(folder / f"sounds/{number}.wav", voice(kind, number))
        face(kind, number).save(folder / f"sounds/{number}.jpg")
        rows.append(f"sounds/{number}.wav,sounds/{number}.jpg,person {number},{'dark' if kind > 0.5 else 'fair'}")
    (folder / name).write_text("\n".join(rows))
    return folder / name
