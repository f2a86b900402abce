"""Scores, and the runs that earn them."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from keenlens.results.tabular import Row, Tabular
from keenlens.wording import percent


@dataclass(frozen=True)
class Skipped:
    path: str
    reason: str


@dataclass(frozen=True)
class Inputs:
    """Every input is counted in `used` or listed in `skipped`. `noun` is what to call one."""

    used: int
    skipped: tuple[Skipped, ...] = ()
    noun: str = field(default="picture", repr=False, compare=False)

    def to_dict(self) -> dict[str, Any]:
        return {"used": self.used, "skipped": [asdict(entry) for entry in self.skipped]}


@dataclass(frozen=True)
class Score:
    """A fraction with its 95% interval."""

    value: float
    low: float
    high: float

    @property
    def _decimals(self) -> int:
        """As many as it takes to tell the interval's ends apart."""
        width = self.high - self.low
        return (0 < width < 0.03 or 0 < self.low < self.high < 0.2) + (0 < width < 0.005)

    @property
    def rounded(self) -> str:
        return percent(self.value, self._decimals)

    @property
    def interval(self) -> str:
        return f"{percent(self.low, self._decimals)[:-1]}–{percent(self.high, self._decimals)}"

    def __str__(self) -> str:
        return f"{self.value:.{max(self._decimals, 1)}%} ({self.interval})"


@dataclass(frozen=True, kw_only=True)
class Evaluation(Tabular):
    """`scores` is empty when the data allows no honest split; `verdict` then says why."""

    task: str
    verdict: str
    scores: dict[str, Score]
    inputs: Inputs
    notes: tuple[str, ...] = ()
    details: dict[str, Any] = field(default_factory=dict, repr=False)

    def rows(self) -> Iterator[Row]:
        return ({"score": name, **asdict(score)} for name, score in self.scores.items())

    def to_dict(self) -> dict[str, Any]:
        return {
            "task": self.task,
            "verdict": self.verdict,
            "scores": {name: asdict(score) for name, score in self.scores.items()},
            "inputs": self.inputs.to_dict(),
            "notes": list(self.notes),
            **self.details,
        }


class Reported:
    """A result whose `folder` holds a page."""

    folder: Path

    @property
    def report(self) -> Path:
        return self.folder / "report.html"


@dataclass(frozen=True, kw_only=True)
class Run(Evaluation, Reported):
    """A finished training run. It can be passed wherever a run folder's path is expected."""

    folder: Path

    @property
    def model(self) -> Path:
        return self.folder / "model.onnx"

    def __fspath__(self) -> str:
        return str(self.folder)

    def to_dict(self) -> dict[str, Any]:
        paths = {"run": self.folder, "model": self.model, "report": self.report}
        return super().to_dict() | {name: str(path) for name, path in paths.items()}
