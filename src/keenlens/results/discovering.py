"""What `discover` gives."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from keenlens.results.scoring import Run, Score
from keenlens.results.tabular import Row


@dataclass(frozen=True)
class Concept:
    """`number` is its rank, from 1. `coherence` is the mean cosine between two of its `pictures`."""

    number: int
    pictures: int
    coherence: float
    strongest: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Discovery(Run):
    """`faces` is the share of samples in which a detector sees a frontal face, or None without the `faces` extra."""

    concepts: Sequence[Concept] = field(repr=False)
    faces: Score | None

    def rows(self) -> Iterator[Row]:
        return map(asdict, self.concepts)

    def to_dict(self) -> dict[str, Any]:
        found = {"concepts": [asdict(one) for one in self.concepts], "faces": self.faces and asdict(self.faces)}
        return super().to_dict() | found
