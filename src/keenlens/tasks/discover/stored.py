"""What a run keeps of its pile, and what its model file says of its neurons."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from keenlens.model.arrays import reading_arrays, serialise_arrays
from keenlens.model.file import Metadata

PILE_NAME = "pile.safetensors"
UNTRAINED_NAME = "untrained.onnx"


@dataclass(frozen=True)
class Details:
    """`names` and `cuts` are by concept, and a concept without a name has "". The other lists are by neuron.

    `homes` is the concept that a neuron is or repeats, or -1, and `sources` its place in the stored weights.
    """

    names: list[str]
    cuts: list[float]
    homes: list[int]
    stages: list[int]
    sources: list[int]

    @classmethod
    def of(cls, metadata: Metadata) -> Details:
        return cls(**metadata.details)

    @property
    def titles(self) -> list[str]:
        return [name or f"concept {number}" for number, name in enumerate(self.names, 1)]

    def by_title(self) -> dict[str, list[int]]:
        """The concepts that answer under each name. Until one is named, each answers under its number."""
        concepts: dict[str, list[int]] = {}
        for concept, title in enumerate(self.names if any(self.names) else self.titles):
            if title:
                concepts.setdefault(title, []).append(concept)
        return concepts


@dataclass(frozen=True)
class StoredPile:
    """float16 `activations` [n, concepts] of the files at `paths`, and uint8 `miniatures` of some of them."""

    paths: list[Path]
    activations: np.ndarray
    miniatures: np.ndarray

    def serialise(self, folder: Path) -> bytes:
        """Frames are stored by their place in the run, so that it can be moved."""
        paths = b"\0".join(os.fsencode(from_folder(path, folder)) for path in self.paths)
        return serialise_arrays(vars(self) | {"paths": np.frombuffer(paths, np.uint8)})


def from_folder(path: Path, folder: Path) -> str:
    """Relative to `folder` if it lies in it, and else absolute."""
    path, folder = path.absolute(), folder.absolute()
    return str(path.relative_to(folder) if path.is_relative_to(folder) else path)


def read_pile(folder: Path) -> StoredPile:
    with reading_arrays(folder / PILE_NAME, "Run discover again.") as stored:
        paths = [folder / os.fsdecode(name) for name in stored["paths"].tobytes().split(b"\0")]
        return StoredPile(paths, stored["activations"], stored["miniatures"])
