"""Pictures of single characters: MNIST's idx files, or one folder a character."""

import gzip
import math
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from keenlens.datasets.locate import split_by_names
from keenlens.datasets.samples import Split
from keenlens.errors import DataError, PictureError
from keenlens.media.decode import load_picture
from keenlens.media.files import is_picture
from keenlens.progress import map_on_cores
from keenlens.results import Skipped
from keenlens.tasks.text.script import clusters, composed

_IDX_IMAGES = re.compile(r"images[-.]idx3-ubyte(\.gz)?$", re.IGNORECASE)
_MOST_IDX_BYTES = 2**30
_CODE_POINT = re.compile(r"U\+([0-9A-F]{4,5})", re.IGNORECASE)
_TALLEST = 64
# Where the source has no such split, one training glyph in this many goes to it.
_HELD_OUT: dict[Split, int] = {"test": 7, "val": 30}


@dataclass(frozen=True)
class Glyphs:
    """For each split and character, grey pictures [height, width] of one height."""

    splits: dict[Split, dict[str, list[np.ndarray]]]
    skipped: tuple[Skipped, ...]


def read_glyphs(folder: Path, files: Sequence[Path], height: int | None) -> Glyphs:
    found: dict[Split, dict[str, list[np.ndarray]]] = defaultdict(lambda: defaultdict(list))
    skipped: list[Skipped] = []
    packed = {re.sub(r"\.gz$", "", str(path)): path for path in files if _IDX_IMAGES.search(path.name)}
    glyphs = list(_from_idx(list(packed.values())) if packed else _from_folders(folder, files, skipped))
    if not glyphs:
        cause = f" ({skipped[0].path}: {skipped[0].reason})" if skipped else ""
        raise DataError(f"{folder}: has no glyphs{cause}. Give MNIST's idx files, one folder a character, or fonts.")
    height = height or min(_TALLEST, int(np.median([len(pixels) for _, _, pixels in glyphs])))
    # The test split chooses first, so that a copy of one of its glyphs is in no other.
    seen: set[tuple[str, bytes]] = set()
    for split, character, pixels in sorted(glyphs, key=lambda glyph: ("test", "val", "train").index(glyph[0])):
        if (identity := (character, pixels.tobytes())) not in seen:
            seen.add(identity)
            found[split][character].append(pixels if len(pixels) == height else _scaled(pixels, height))
    for split, every in _HELD_OUT.items():
        for character, own in found["train"].items() if not found.get(split) else ():
            if len(own) > 2:
                found[split][character] = own[1::every]
                del own[1::every]
    return Glyphs({split: dict(own) for split, own in found.items() if own}, tuple(skipped))


def _scaled(pixels: np.ndarray, height: int) -> np.ndarray:
    width = min(8 * height, max(1, round(pixels.shape[1] * height / len(pixels))))
    return np.asarray(Image.fromarray(pixels).resize((width, height), Image.Resampling.BICUBIC))


def _from_idx(files: Sequence[Path]) -> Iterator[tuple[Split, str, np.ndarray]]:
    for path in files:
        labels_path = path.with_name(re.sub("images(.)idx3", r"labels\1idx1", path.name, flags=re.IGNORECASE))
        images, labels = read_idx(path, 3), read_idx(labels_path, 1)
        if len(images) != len(labels) or labels.max(initial=0) > 9:
            raise DataError(f"{labels_path}: does not give one digit for each picture. Use one folder a character.")
        split: Split = "test" if re.search("t10k|test", path.name.lower()) else "train"
        yield from ((split, str(label), pixels) for label, pixels in zip(labels.tolist(), images, strict=True))


def read_idx(path: Path, axes: int) -> np.ndarray:
    """uint8, plain or gzipped."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            if file.read(4) != bytes([0, 0, 8, axes]):
                raise ValueError("its header is another format's")
            shape = [int.from_bytes(file.read(4)) for _ in range(axes)]
            if not 0 < math.prod(shape) <= _MOST_IDX_BYTES:
                raise ValueError(f"it claims to hold nothing, or over {_MOST_IDX_BYTES >> 30} GB")
            return np.frombuffer(file.read(math.prod(shape)), np.uint8).reshape(shape)
    except (EOFError, OSError, ValueError, zlib.error) as error:
        raise DataError(f"{path}: cannot be read as an idx file ({error}). Download it again.") from error


def _from_folders(
    folder: Path, files: Sequence[Path], skipped: list[Skipped]
) -> Iterator[tuple[Split, str, np.ndarray]]:
    def load(path: Path) -> tuple[Split, str, np.ndarray] | Skipped:
        name = path.parent.name
        character = chr(int(code[1], 16)) if (code := _CODE_POINT.fullmatch(name)) else composed(name)
        if len(clusters(character)) != 1:
            return Skipped(str(path), 'its folder is not named by one character, or by a code such as "U+002F"')
        try:
            image = load_picture(path, _TALLEST).image.convert("L")
        except PictureError as error:
            return Skipped(str(path), str(error))
        return split_by_names(path, path, folder, sidecar=True), character, np.asarray(image)

    for glyph in map_on_cores(load, list(filter(is_picture, files)), "Opening glyphs"):
        if isinstance(glyph, Skipped):
            skipped.append(glyph)
        else:
            yield glyph
