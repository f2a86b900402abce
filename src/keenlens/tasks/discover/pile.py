"""The pictures and frames that concepts are learned from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from keenlens.audit.sketches import find_copies, sketch
from keenlens.errors import DataError, PictureError
from keenlens.features.library import Library
from keenlens.features.looks import Look
from keenlens.media.files import is_video
from keenlens.media.thumbnails import open_thumbnail
from keenlens.progress import map_on_cores
from keenlens.results import Inputs, Skipped
from keenlens.tasks.discover.frames import FRAMES_NAME, sample_video
from keenlens.wording import count

MINIATURE_SIDE = 24


@dataclass(frozen=True)
class Pile:
    """Row i is the file `paths[i]`. `miniatures` is uint8 [n, MINIATURE_SIDE, MINIATURE_SIDE, 3].

    `frames` gives the video and the second of each file that is a frame.
    """

    paths: list[Path]
    digests: list[str]
    miniatures: np.ndarray
    frames: dict[Path, tuple[Path, float]]
    inputs: Inputs
    notes: tuple[str, ...]

    @property
    def noun(self) -> str:
        return "sample" if self.frames else "picture"


def capped_rows(size: int, most: int, seed: int) -> np.ndarray:
    """Up to `most` of `size` rows, at random and in ascending order."""
    return np.sort(np.random.default_rng(seed).permutation(size)[:most])


def miniature(image: Image.Image) -> np.ndarray:
    return np.asarray(image.resize((MINIATURE_SIDE, MINIATURE_SIDE), Image.Resampling.BICUBIC))


def copies_among(digests: Sequence[str], miniatures: Iterable[np.ndarray]) -> np.ndarray:
    """int [n]: for each picture, the first that is the same but for its size and compression."""
    whole = np.array([0, 0, MINIATURE_SIDE, MINIATURE_SIDE]) - 0.5
    return find_copies(digests, np.array([sketch(Image.fromarray(one), whole) for one in miniatures]))


def gather(files: Sequence[Path], frames_each: int, folder: Path, library: Library, look: Look | None) -> Pile:
    """Frames are saved in the run's `folder`. With a `look`, the one decoding also leaves features in the cache."""
    videos = [path for path in files if is_video(path)]
    title = f"Sampling {count(len(videos), 'video')}"
    sampled = list(map_on_cores(lambda video: sample_video(video, frames_each, folder / FRAMES_NAME), videos, title))
    frames = {path: (one.video, time) for one in sampled for path, time in one.times.items()}
    candidates = [*(path for path in files if not is_video(path)), *frames]
    skipped = [one.skipped for one in sampled if one.skipped]

    def glimpse(path: Path) -> np.ndarray | Skipped:
        try:
            if look:
                library.examine(path, look)
            return miniature(open_thumbnail(library.thumbnail(path)))
        except PictureError as error:
            return Skipped(str(path), str(error))

    paths, miniatures = [], []
    title = f"Looking at {count(len(candidates), 'picture')}"
    for path, outcome in zip(candidates, map_on_cores(glimpse, candidates, title), strict=True):
        if isinstance(outcome, Skipped):
            skipped.append(outcome)
        else:
            paths.append(path)
            miniatures.append(outcome)
    digests = [library.digest(path) for path in paths]
    originals = copies_among(digests, miniatures)
    rows = np.flatnonzero(originals == np.arange(len(paths)))

    sources = [frames[path][0] if path in frames else path for path in paths]
    used = {sources[row] for row in rows}
    copies = {source: sources[originals[row]] for row, source in enumerate(sources) if source not in used}
    skipped += [Skipped(str(source), f"a near-copy of {original}") for source, original in copies.items()]
    if len(rows) < 2:
        cause = f" {skipped[0].path} was skipped: {skipped[0].reason.rstrip('.')}." if skipped else ""
        remedy = "Sample more frames with --frames, or give more files." if videos else "Give a folder with more."
        raise DataError(f"The input has {count(len(rows), 'usable picture')}, and concepts need two.{cause} {remedy}")
    kept = {paths[row] for row in rows}
    repeats = sum(one.repeats for one in sampled) + len(frames.keys() - kept)
    notes = [f"{count(repeats, 'frame')} dropped as nearly the same as another."] if repeats else []
    return Pile(
        [paths[row] for row in rows],
        [digests[row] for row in rows],
        np.array([miniatures[row] for row in rows]),
        {path: origin for path, origin in frames.items() if path in kept},
        Inputs(len(used), tuple(skipped)),
        tuple(notes),
    )
