"""The main job, on pictures that keenlens draws itself."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from keenlens.api.training import train_into
from keenlens.datasets import Origin
from keenlens.model.run_folder import claim_run_folder
from keenlens.results import Run
from keenlens.storage import StrPath, unwritable
from keenlens.training.options import Options

_SIDE = 224
_PICTURES_A_CLASS = 30
# Each outline is its distance from the centre at an angle, in the range of about 0.4 to 1.
_OUTLINES = {
    "flower": lambda angle: 0.45 + 0.55 * np.abs(np.cos(3 * angle)) ** 0.6,
    "gear": lambda angle: 0.88 + 0.12 * np.clip(4 * np.sin(12 * angle), -1, 1),
    "leaf": lambda angle: 1 / (1 + 1.5 * np.abs(np.sin(angle))),
    "star": lambda angle: 1 / (1 + 1.4 * np.abs((2.5 * angle / np.pi) % 1 * 2 - 1)),
}


def demo(*, out: StrPath | None = None, overwrite: bool = False) -> Run:
    """Draw four kinds of shape into the run's `pictures` folder, and train on them."""
    with claim_run_folder(out, "demo", overwrite=overwrite) as folder:
        draw_shapes(folder / "pictures")
        return train_into(folder, Origin(folder / "pictures"), "classify", Options())


def draw_shapes(folder: Path, pictures_a_class: int = _PICTURES_A_CLASS, seed: int = 0) -> None:
    random = np.random.default_rng(seed)
    try:
        for name in _OUTLINES:
            (folder / name).mkdir(parents=True, exist_ok=True)
            for number in range(pictures_a_class):
                _draw(name, random).save(folder / name / f"{name}-{number:02}.jpg", quality=90)
    except OSError as error:
        raise unwritable(folder, error) from error


def _draw(name: str, random: np.random.Generator) -> Image.Image:
    side = 2 * _SIDE
    picture = Image.fromarray(random.integers(150, 256, (4, 4, 3), np.uint8)).resize(
        (side, side), Image.Resampling.BICUBIC
    )
    pen = ImageDraw.Draw(picture)
    for _ in range(8):
        pen.line(random.integers(0, side, 4).tolist(), tuple(random.integers(120, 256, 3)), int(random.integers(2, 9)))
    angles = np.linspace(0, 2 * np.pi, 360)
    outline = _OUTLINES[name](angles) * np.exp(1j * (angles + random.uniform(0, 2 * np.pi)))
    points = side * (outline * random.uniform(0.22, 0.38) + complex(*random.uniform(0.4, 0.6, 2)))
    pen.polygon(list(zip(points.real, points.imag, strict=True)), tuple(random.integers(0, 170, 3)))
    return picture.reduce(2).filter(ImageFilter.GaussianBlur(random.uniform(0, 0.6)))
