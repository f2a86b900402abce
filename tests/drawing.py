"""Pictures and commands for tests."""

import io
import subprocess
import sys

import numpy as np
from click.testing import CliRunner
from PIL import ExifTags, Image, ImageDraw

from keenlens.cli import main


def scene(seed, size=(320, 240)):
    """A busy picture, different for each seed."""
    random = np.random.default_rng(seed)
    picture = Image.fromarray(random.integers(40, 220, (5, 6, 3), np.uint8)).resize(size, Image.Resampling.BICUBIC)
    pen = ImageDraw.Draw(picture)
    for _ in range(40):
        corner = random.uniform(0, 1, 2) * size
        box = [*corner, *(corner + random.uniform(0.04, 0.2, 2) * size)]
        (pen.ellipse if random.random() < 0.5 else pen.rectangle)(box, tuple(random.integers(0, 256, 3)))
    return picture


def encoded(picture, kind="PNG", **options):
    content = io.BytesIO()
    picture.save(content, kind, **options)
    return content.getvalue()


def shot_at(second, camera="Pinhole 1"):
    tags = Image.Exif()
    tags[ExifTags.Base.Model] = camera
    moment = f"2020:01:01 {second // 3600:02}:{second // 60 % 60:02}:{second % 60:02}"
    tags.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = moment
    return tags


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(b"x")
    return root


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def python(*arguments):
    return subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True, check=False)


def cli(*arguments):
    return python("-m", "keenlens", *arguments)


def cli_here(*arguments):
    """A command that succeeds, in this process, which saves importing PyTorch again."""
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result
