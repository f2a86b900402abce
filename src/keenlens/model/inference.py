"""Running a model file on pictures."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from keenlens.errors import PictureError, UsageError
from keenlens.media.decode import PictureSource, load_picture
from keenlens.media.files import digest, read_file, require_path, walk_files
from keenlens.model.runtime import Session
from keenlens.progress import map_on_cores
from keenlens.results import Skipped


@dataclass(frozen=True)
class Input:
    """`name` is a file's path, or "input 1", "input 2"... for a picture in memory."""

    name: str
    source: PictureSource


@dataclass(frozen=True)
class Outcome:
    """`digest` is empty for a picture that was not a file."""

    outputs: dict[str, np.ndarray]
    digest: str


def list_inputs(sources: PictureSource | Iterable[PictureSource]) -> list[Input]:
    """Folders are replaced by the files below them."""
    batch = isinstance(sources, np.ndarray) and sources.ndim == 4
    single = not batch and (isinstance(sources, str | bytes | np.ndarray) or not isinstance(sources, Iterable))
    inputs: list[Input] = []
    for number, source in enumerate([sources] if single else sources, 1):  # type: ignore[arg-type]
        if isinstance(source, str | os.PathLike):
            require_path(path := Path(source))
            inputs.extend(Input(str(file), file) for file in (walk_files(path) if path.is_dir() else [path]))
        elif isinstance(source, bytes | np.ndarray | Image.Image):
            inputs.append(Input(f"input {number}", source))
        else:
            raise UsageError(
                f"Input {number} is a {type(source).__name__}. Give paths, bytes, Pillow images or arrays."
            )
    return inputs


def run_on_pictures(session: Session, least_side: int, inputs: Sequence[Input]) -> Iterator[Outcome | Skipped]:
    """One picture a call, so that no answer depends on its neighbours."""

    def run(item: Input) -> Outcome | Skipped:
        try:
            source = read_file(item.source) if isinstance(item.source, Path) else item.source
            pixels = load_picture(source, least_side).pixels
        except PictureError as error:
            return Skipped(item.name, str(error))
        return Outcome(session.run(pixels), digest(source) if isinstance(source, bytes) else "")

    return map_on_cores(run, inputs, f"Looking at {len(inputs):,} pictures")
