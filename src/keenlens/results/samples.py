"""A data set, as keenlens reads it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from keenlens.results.scoring import Inputs
from keenlens.results.tabular import Row, Tabular


@dataclass(frozen=True)
class Data(Tabular):
    """`samples` has one record a picture, subject, line or clip. It can be passed wherever a path is expected."""

    source: Path
    task: str
    samples: Sequence[Row] = field(repr=False)
    inputs: Inputs

    def __fspath__(self) -> str:
        return str(self.source)

    def __len__(self) -> int:
        return len(self.samples)

    def rows(self) -> Iterator[Row]:
        return iter(self.samples)
