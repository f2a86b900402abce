"""Pictures decoded once, at the size that a network trains on."""

import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from keenlens.errors import DataError, PictureError
from keenlens.features.views import Window, least_side_for
from keenlens.media.decode import load_picture
from keenlens.model.graph import Graph
from keenlens.model.runtime import Session
from keenlens.progress import map_on_cores
from keenlens.storage import cache_folder, unwritable

# Above this many bytes the pixels live in a file, and the system keeps what it has room for.
MOST_IN_MEMORY = 2**30


def allocate(shape: tuple[int, ...], dtype: type) -> np.ndarray:
    """An array that may be larger than memory. Its file has no name, so not even a kill leaves it behind."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    if size <= MOST_IN_MEMORY:
        return np.empty(shape, dtype)
    try:
        cache_folder().mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=cache_folder()) as file:
            # Writing reserves the space, so a full disk is an error here and not a crash later.
            for start in range(0, size, 2**24):
                file.write(bytes(min(2**24, size - start)))
            file.flush()
            return np.memmap(file, dtype, "r+", shape=shape)
    except OSError as error:
        raise unwritable(cache_folder(), error) from error


def hold_pictures(
    paths: Sequence[Path], prepare: Callable[[Path, list[int]], ArrayLike], shape: tuple[int, ...]
) -> np.ndarray:
    """uint8 [len(paths), *shape]. `prepare` is called once for each file, with the rows that it fills."""
    held, rows = allocate((len(paths), *shape), np.uint8), defaultdict(list)
    for row, path in enumerate(paths):
        rows[path].append(row)

    def hold(path: Path) -> None:
        with staying_readable(path):
            held[rows[path]] = prepare(path, rows[path])

    for _ in map_on_cores(hold, list(rows), f"Decoding {len(rows):,} pictures"):
        pass
    return held


def hold_windows(paths: Sequence[Path], size: int, zoom: float = 1) -> np.ndarray:
    """uint8 [len(paths), size, size, 3]. A model file's own operators cut and resize, as they will when it runs."""
    graph = Graph()
    pixels = graph.op("Round", graph.op("Clip", Window(graph, size, zoom).pixels, 0.0, 255.0))
    graph.output("window", graph.cast(graph.op("Transpose", pixels, perm=[0, 2, 3, 1]), np.uint8), np.uint8, None)
    session, least_side = Session(graph.proto), least_side_for(size, zoom)
    return hold_pictures(
        paths, lambda path, _: session.run(load_picture(path, least_side).pixels)["window"][0], (size, size, 3)
    )


@contextmanager
def staying_readable(path: Path) -> Iterator[None]:
    """For a picture that has been read once already."""
    try:
        yield
    except PictureError as error:
        raise DataError(f"{path}: {error}. It must stay readable, on every machine that trains.") from error
