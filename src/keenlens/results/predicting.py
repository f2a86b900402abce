"""A model's answers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from keenlens.results.scoring import Inputs


@dataclass(frozen=True)
class Prediction:
    """`label` is the best guess even when `unsure`. `labels` is every label that applies."""

    path: str
    label: str
    confidence: float
    probabilities: dict[str, float]
    unsure: bool
    labels: tuple[str, ...]


@dataclass(frozen=True)
class Predictions:
    """One prediction for each readable input, in order. It can be indexed and iterated."""

    predictions: Sequence[Prediction]
    inputs: Inputs

    def __len__(self) -> int:
        return len(self.predictions)

    def __getitem__(self, index: int) -> Prediction:
        return self.predictions[index]

    def __iter__(self) -> Iterator[Prediction]:
        return iter(self.predictions)

    def to_dict(self) -> dict[str, Any]:
        entries = [vars(entry) | {"labels": list(entry.labels)} for entry in self.predictions]
        return {"predictions": entries, "inputs": self.inputs.to_dict()}
