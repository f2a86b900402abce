"""What a run leaves for a later one to start from: a network's weights, or the examples that its head remembers."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from keenlens.features.looks import CLASS_TOKEN, Look
from keenlens.features.neighbours import search, unit
from keenlens.model.arrays import reading_arrays, serialise_arrays
from keenlens.model.file import open_model
from keenlens.model.run_folder import EXAMPLES_NAME, WEIGHTS_NAME, folder_of, read_metrics
from keenlens.tasks.classify.settings import ClassifierRecipe

# An earlier example this like a present picture may be a copy of it, and would give its answer away.
_LIKELY_COPY = 0.85


@dataclass(frozen=True)
class Examples:
    """float16 `features` [n, PARTS, WIDTH] through `look`, and bool `targets` [n, classes]."""

    look: Look
    features: np.ndarray
    targets: np.ndarray
    classes: list[str]

    def serialise(self) -> bytes:
        arrays = {"features": self.features, "targets": self.targets}
        return serialise_arrays(arrays, look=vars(self.look), key=self.look.key, classes=self.classes)

    def beside(self, features: np.ndarray, classes: list[str]) -> Examples:
        """Those that add something to a set with these `features` and `classes`, and only have its classes."""
        known = [name in classes for name in self.classes]
        nearest = search(unit(self.features[:, CLASS_TOKEN]), unit(features[:, CLASS_TOKEN]), 1).similarity[:, 0]
        rows = (nearest < _LIKELY_COPY) & self.targets[:, known].any(1) & ~self.targets[:, np.logical_not(known)].any(1)
        columns = np.array([[old == new for new in classes] for old in self.classes])
        return Examples(self.look, self.features[rows], self.targets[rows] @ columns, classes)


@dataclass(frozen=True)
class Earlier:
    """A finished run. It has a `recipe` if it trained a network, and `examples` if not."""

    folder: Path
    classes: list[str]
    trained_on: frozenset[str]
    recipe: ClassifierRecipe | None
    examples: Examples | None

    @property
    def weights(self) -> Path:
        return self.folder / WEIGHTS_NAME


def read_earlier(run: Path) -> Earlier:
    folder = folder_of(run)
    metrics, metadata = read_metrics(folder), open_model(folder, "classify").metadata
    recipe = ClassifierRecipe().override(metrics["recipe"]) if metrics.get("recipe") else None
    examples = None if recipe else _read_examples(folder / EXAMPLES_NAME)
    return Earlier(folder, metadata.labels, frozenset(metadata.trained_on), recipe, examples)


def _read_examples(path: Path) -> Examples:
    with reading_arrays(path, "Train that run again, or leave out --from.") as stored:
        return Examples(Look(**stored["look"]), stored["features"], stored["targets"], stored["classes"])
