"""A review of a classification set: what to show next, and the decisions made so far."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from keenlens.audit.findings import audit
from keenlens.datasets import Dataset, Sample
from keenlens.datasets.corrections import decide, record
from keenlens.datasets.samples import Action, class_names, label_key
from keenlens.errors import UsageError
from keenlens.features.library import Library
from keenlens.model.run_folder import PREDICTIONS_NAME, read_predictions
from keenlens.tasks.classify.doubts import LEAST_CHANCE, find_doubts
from keenlens.tasks.classify.proposals import Proposer
from keenlens.tasks.classify.study import Study, study_dataset
from keenlens.wording import listing

GRID_PICTURES = 40
_CARD_PICTURES = 24
_TOP_LOSSES = 30
_LONGEST_LABEL = 200


@dataclass(frozen=True)
class Card:
    """Pictures to decide on together. `suggestion` is what a model proposed for them."""

    title: str
    message: str
    rows: Sequence[int]
    suggestion: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Choice:
    """`action` None withdraws the earlier decision."""

    row: int
    action: Action | None
    labels: tuple[str, ...] | None = None


@dataclass
class Desk:
    """Row i is `samples[i]`, as it stands after every decision."""

    study: Study
    cards: list[Card]
    samples: list[Sample]
    classes: list[str]
    _history: list[dict[int, Sample]] = field(default_factory=list)

    def summary(self) -> dict[str, Any]:
        return {
            "name": self.study.dataset.source.resolve().name,
            "classes": self.classes,
            "multi_label": self.study.multi_label,
            "findings": len(self.cards),
            "unlabelled": sum(sample.labels is None and not sample.dropped for sample in self.samples),
            "decided": len(self._decided()),
            "can_undo": bool(self._history),
        }

    def card(self, queue: str, place: int) -> Card | None:
        if queue == "findings":
            return self.cards[place] if 0 <= place < len(self.cards) else None
        rows = self._decided()[place : place + 1]
        return Card("Decided", "Change the decision, or withdraw it.", rows) if rows else None

    def question(self, passed: Sequence[int]) -> Card | None:
        """The unlabelled picture that teaches most. No label is suggested, so that the answer can be scored."""
        row = self._proposer.question(self.samples, passed)
        return None if row is None else Card("Which class is this?", "", [row])

    def grid(self, passed: Sequence[int]) -> Card | None:
        label, rows = self._proposer.grid(self.samples, passed, GRID_PICTURES)
        return Card(f'Are these all "{label}"?', "Untick the ones that are not.", rows, (label,)) if rows else None

    def describe(self, row: int) -> dict[str, Any]:
        sample, facts = self.samples[row], self.study.survey.facts[row]
        return {
            "row": row,
            "path": "/".join(sample.path.parts[-3:]),
            "size": [facts.width, facts.height],
            "labels": sample.labels,
            "action": sample.correction and sample.correction.action,
        }

    def name_class(self, name: str) -> str:
        """The class of this name, in its known spelling. A new one is added."""
        if not (name := " ".join(name.split())) or len(name) > _LONGEST_LABEL or not name.isprintable():
            raise UsageError(f"A class needs a name of 1 to {_LONGEST_LABEL} printable characters.")
        known = next((known for known in self.classes if label_key(" ".join(known.split())) == label_key(name)), None)
        if known is None:
            self.classes.append(name)
        return known or name

    def choose(self, choices: Sequence[Choice]) -> None:
        """Save the choices as one step. Nothing changes unless all of them are on the disk."""
        changed = {choice.row: self._after(choice) for choice in choices}
        before = {row: self.samples[row] for row in changed}
        self._store(changed)
        self._history.append(before)

    def undo(self) -> None:
        if self._history:
            self._store(self._history[-1])
            self._history.pop()

    def _after(self, choice: Choice) -> Sample:
        if not 0 <= choice.row < len(self.samples):
            raise UsageError(f"There is no picture {choice.row}. Reload the page.")
        sample, action, labels = self.samples[choice.row], choice.action, None
        if action in ("label", "confirm"):
            labels = choice.labels
            if (
                labels is None
                or not set(labels) <= set(self.classes)
                or not (self.study.multi_label or len(labels) == 1)
            ):
                raise UsageError("Choose one of the named classes. Reload the page if it is missing.")
        # Whichever key says so, agreeing with a model's proposal does not make it independent truth.
        final = set(labels if labels is not None else sample.labels or ())
        if action in ("label", "keep") and final != set(sample.original_labels or ()):
            agreed = final == self._suggested.get(choice.row) or (sample.proposed and final == set(sample.labels or ()))
            action = "confirm" if agreed else "label"
        elif action == "label":
            action = "keep"
        return decide(sample, action, labels)

    def _store(self, changed: Mapping[int, Sample]) -> None:
        dataset = self.study.dataset
        for source in {dataset.source_of(sample) for sample in changed.values()}:
            record(source, [sample for sample in changed.values() if dataset.source_of(sample) == source])
        for row, sample in changed.items():
            self.samples[row] = sample

    def _decided(self) -> list[int]:
        return [row for row, sample in enumerate(self.samples) if sample.correction]

    @cached_property
    def _suggested(self) -> dict[int, set[str]]:
        return {row: set(card.suggestion) for card in self.cards if card.suggestion is not None for row in card.rows}

    @cached_property
    def _proposer(self) -> Proposer:
        return Proposer(self.study.survey.features)


def review(dataset: Dataset, library: Library, run: Path | None = None) -> Desk:
    """The top losses are those of `run`, if it has any."""
    study = study_dataset(dataset, library)
    rows = {str(sample.path): row for row, sample in enumerate(study.samples)}
    doubts = sorted(find_doubts(study, least_chance=0), key=lambda doubt: -doubt.chance)
    suspects = [doubt for doubt in doubts if doubt.chance >= LEAST_CHANCE]
    cards: dict[tuple[int, ...], Card] = {}
    for finding in audit(study.samples, study.survey, study.groups, suspects):
        if shown := tuple(rows[path] for path in finding.paths[:_CARD_PICTURES] if path in rows):
            card = Card(finding.kind.replace("_", " ").capitalize(), finding.message, shown, finding.suggestion)
            if first := cards.get(shown):
                card = Card(first.title, f"{first.message} {card.message}", shown, first.suggestion or card.suggestion)
            cards[shown] = card
    losses = _run_losses(run, study) or [(doubt.row, doubt.suggestion) for doubt in doubts]
    for row, answer in losses[:_TOP_LOSSES]:
        if not study.samples[row].correction:
            differs = set(answer) != set(study.samples[row].labels or ())
            message = f"A model finds it hard{f', and leans towards {listing(answer)}' if differs and answer else ''}."
            cards.setdefault((row,), Card("Top loss", message, [row], answer if differs else None))
    return Desk(study, list(cards.values()), list(study.samples), class_names(study.samples))


def _run_losses(run: Path | None, study: Study) -> list[tuple[int, tuple[str, ...]]]:
    if run is None or not (run / PREDICTIONS_NAME).exists():
        return []
    rows = {facts.digest: row for row, facts in enumerate(study.survey.facts)}
    return [
        (rows[entry["sha256"]], tuple(filter(None, entry["answer"].split(";"))))
        for entry in sorted(read_predictions(run, "sha256", "answer", "loss"), key=lambda entry: -float(entry["loss"]))
        if entry["sha256"] in rows
    ]
