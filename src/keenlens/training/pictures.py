"""Pictures decoded once, at the size that a network trains on."""

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from keenlens.errors import DataError, PictureError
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


def hold_pictures(paths: Sequence[Path], prepare: Callable[[Path], np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
    """uint8 [len(paths), *shape]."""
    held = allocate((len(paths), *shape), np.uint8)

    def hold(row: int) -> None:
        try:
            held[row] = prepare(paths[row])
        except PictureError as error:
            raise DataError(f"{paths[row]}: {error}. It must stay readable, on every machine that trains.") from error

    for _ in map_on_cores(hold, range(len(paths)), f"Decoding {len(paths):,} pictures"):
        pass
    return held
