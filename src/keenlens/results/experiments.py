"""What the range test, comparisons and sweeps give."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from keenlens.results.scoring import Reported, Run, Score
from keenlens.results.tabular import Row, Tabular
from keenlens.wording import count


@dataclass(frozen=True)
class Rates(Reported, Tabular):
    """The suggested range, and the smoothed `losses` at each of the `rates`. `arguments` train with that range."""

    low: float
    high: float
    rates: list[float] = field(repr=False)
    losses: list[float] = field(repr=False)
    arguments: tuple[str, ...]
    folder: Path

    @property
    def verdict(self) -> str:
        return f"Use rates from {self.low:g} for the first layers to {self.high:g} for the last."

    def rows(self) -> Iterator[Row]:
        return ({"rate": rate, "loss": loss} for rate, loss in zip(self.rates, self.losses, strict=True))

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("low", "high", "rates", "losses")} | {"report": str(self.report)}


@dataclass(frozen=True)
class Difference:
    """How much better `run` is on the `samples` that both held out. Without any, `gain` and `p_value` are None."""

    run: str
    against: str
    samples: int
    gain: float | None
    p_value: float | None
    measure: str = "accuracy"

    @property
    def more_than_noise(self) -> bool:
        return self.p_value is not None and self.p_value < 0.05

    @property
    def verdict(self) -> str:
        if self.gain is None:
            return f"{self.run} and {self.against} held out no picture in common, so they cannot be tested."
        if not self.gain:
            lead = "is level with"
        elif self.measure == "accuracy":
            lead = f"is {abs(100 * self.gain):.1f} points {'above' if self.gain > 0 else 'below'}"
        else:
            lead = f"has {abs(100 * self.gain):.2f} points {'less' if self.gain > 0 else 'more'} error than"
        outcome = "more than noise" if self.more_than_noise else "within noise"
        pictures = count(self.samples, "picture" if self.measure == "accuracy" else "sample")
        return f"{self.run} {lead} {self.against} on the same {pictures}: {outcome} (p = {self.p_value:.2g})."


@dataclass(frozen=True)
class Comparison(Reported, Tabular):
    """By the name of each run: its `scores`, and its values of the `settings` that differ."""

    scores: dict[str, dict[str, Score]]
    settings: dict[str, dict[str, Any]]
    differences: list[Difference]
    folder: Path

    def rows(self) -> Iterator[Row]:
        for name, scores in self.scores.items():
            yield {"run": name, **{kind: score.value for kind, score in scores.items()}, **self.settings[name]}

    def to_dict(self) -> dict[str, Any]:
        runs = [
            {
                "name": name,
                "scores": {key: asdict(score) for key, score in scores.items()},
                "settings": self.settings[name],
            }
            for name, scores in self.scores.items()
        ]
        differences = [asdict(one) | {"more_than_noise": one.more_than_noise} for one in self.differences]
        return {"runs": runs, "differences": differences, "report": str(self.report)}


@dataclass(frozen=True, kw_only=True)
class Sweep(Run):
    """The run that validated best, with all the `runs`, best first, and their `comparison` if several finished."""

    runs: Sequence[Run]
    comparison: Comparison | None

    def to_dict(self) -> dict[str, Any]:
        others = {
            "runs": [str(run.folder) for run in self.runs],
            "comparison": self.comparison and self.comparison.to_dict(),
        }
        return super().to_dict() | others
