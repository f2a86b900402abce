"""The records that the public functions return. `to_dict` gives what `--json` prints."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from keenlens.wording import count, percent


@dataclass(frozen=True)
class Skipped:
    path: str
    reason: str


@dataclass(frozen=True)
class Inputs:
    """Every input is counted in `used` or listed in `skipped`."""

    used: int
    skipped: tuple[Skipped, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        return {"used": self.used, "skipped": [asdict(entry) for entry in self.skipped]}


@dataclass(frozen=True)
class Score:
    """A fraction with its 95% interval."""

    value: float
    low: float
    high: float

    @property
    def interval(self) -> str:
        return f"{percent(self.low)[:-1]}–{percent(self.high)}"

    def __str__(self) -> str:
        return f"{self.value:.1%} ({self.interval})"


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """`scores` is empty when the data allows no honest split; `verdict` then says why."""

    task: str
    verdict: str
    scores: dict[str, Score]
    inputs: Inputs
    notes: tuple[str, ...] = ()
    details: dict[str, Any] = field(default_factory=dict, repr=False)

    def to_dict(self) -> dict[str, Any]:
        return {
            "task": self.task,
            "verdict": self.verdict,
            "scores": {name: asdict(score) for name, score in self.scores.items()},
            "inputs": self.inputs.to_dict(),
            "notes": list(self.notes),
            **self.details,
        }


@dataclass(frozen=True, kw_only=True)
class Run(Evaluation):
    """A finished training run. It can be passed wherever a run folder's path is expected."""

    folder: Path

    @property
    def model(self) -> Path:
        return self.folder / "model.onnx"

    @property
    def report(self) -> Path:
        return self.folder / "report.html"

    def __fspath__(self) -> str:
        return str(self.folder)

    def to_dict(self) -> dict[str, Any]:
        paths = {"run": self.folder, "model": self.model, "report": self.report}
        return super().to_dict() | {name: str(path) for name, path in paths.items()}


@dataclass(frozen=True)
class Finding:
    """`paths` names the files at fault. `certainty` ranks findings, and `suggestion` is the likelier labels."""

    kind: str
    paths: tuple[str, ...]
    certainty: float
    message: str
    suggestion: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Audit:
    """What `check` found, most certain first."""

    findings: Sequence[Finding]
    inputs: Inputs
    notes: tuple[str, ...]
    folder: Path

    @property
    def report(self) -> Path:
        return self.folder / "report.html"

    @property
    def verdict(self) -> str:
        kinds = Counter(finding.kind.replace("_", " ") for finding in self.findings)
        summary = ", ".join(f"{kind} ({number:,})" for kind, number in kinds.items())
        return f"{count(len(self.findings), 'finding')} in {count(self.inputs.used, 'picture')}{summary and ': '}{summary}."

    def __fspath__(self) -> str:
        return str(self.folder)

    def to_dict(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "findings": [asdict(finding) for finding in self.findings],
            "inputs": self.inputs.to_dict(),
            "notes": list(self.notes),
            "report": str(self.report),
        }


@dataclass(frozen=True)
class Reviewed:
    """`corrected` counts the pictures with a decision. `data_arguments` name the data on a command line."""

    corrected: int
    corrections: Path
    data_arguments: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        return {"corrected": self.corrected, "corrections": str(self.corrections)}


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
