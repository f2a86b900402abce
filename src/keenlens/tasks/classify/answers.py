"""What a classifier's model file gives back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np


@dataclass(frozen=True)
class Answers:
    """For n pictures: `probabilities` and bool `chosen` [n, classes]; the `best` class and bool `unsure` [n]."""

    probabilities: np.ndarray
    chosen: np.ndarray
    best: np.ndarray
    unsure: np.ndarray

    @classmethod
    def from_outputs(cls, outputs: Sequence[Mapping[str, np.ndarray]]) -> Self:
        """Join the outputs of several calls, each for one picture or for a batch."""
        return cls(
            np.vstack([output["probabilities"] for output in outputs]),
            np.vstack([output["chosen"] for output in outputs]),
            np.hstack([output["best"] for output in outputs]),
            np.hstack([output["unsure"] for output in outputs]),
        )

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    @property
    def confidence(self) -> np.ndarray:
        return self.probabilities[np.arange(len(self.best)), self.best]
