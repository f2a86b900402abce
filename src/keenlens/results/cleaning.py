"""What making, checking and reviewing a data set give."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from keenlens.results.scoring import Inputs, Reported, Skipped
from keenlens.results.tabular import Row, Tabular
from keenlens.wording import count


@dataclass(frozen=True)
class Finding:
    """`paths` names the files at fault. `certainty` ranks findings, and `suggestion` is the likelier labels."""

    kind: str
    paths: tuple[str, ...]
    certainty: float
    message: str
    suggestion: tuple[str, ...] | None = None

    @classmethod
    def unreadable(cls, entry: Skipped) -> Finding:
        return cls("unreadable", (entry.path,), 1.0, f"Cannot be used: {entry.reason}")


def messages_by_picture(findings: Iterable[Finding]) -> dict[Path, str]:
    """By absolute path, in the findings' order, for the pictures that can be shown."""
    messages: dict[Path, str] = {}
    for finding in findings:
        for path in (Path(one).absolute() for one in finding.paths if finding.kind != "unreadable"):
            messages[path] = f"{messages.get(path, '')} {finding.message}".strip()
    return messages


@dataclass(frozen=True)
class Audit(Reported, Tabular):
    """What `check` found, most certain first. `fixable` tells whether `review` has a page for such data."""

    findings: Sequence[Finding]
    inputs: Inputs
    notes: tuple[str, ...]
    folder: Path
    fixable: bool = True

    @property
    def verdict(self) -> str:
        kinds = Counter(finding.kind.replace("_", " ") for finding in self.findings)
        summary = ", ".join(f"{kind} ({number:,})" for kind, number in kinds.items())
        found = f"{count(len(self.findings), 'finding')} in {count(self.inputs.used, self.inputs.noun)}"
        return f"{found}: {summary}." if summary else f"{found}."

    def __fspath__(self) -> str:
        return str(self.folder)

    def rows(self) -> Iterator[Row]:
        return map(asdict, self.findings)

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
class Synthesised:
    """`lines` counts those written for each split. It can be passed wherever a data set's path is expected."""

    folder: Path
    lines: dict[str, int]
    alphabet: str
    inputs: Inputs
    notes: tuple[str, ...]

    def __fspath__(self) -> str:
        return str(self.folder)

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"folder": str(self.folder), "inputs": self.inputs.to_dict(), "notes": list(self.notes)}
