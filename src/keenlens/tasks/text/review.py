"""A review of transcriptions: which lines to show, and the decisions made so far."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from keenlens.datasets.samples import Action
from keenlens.datasets.text import Line, LineSet, Place
from keenlens.datasets.text.records import fault_in, whole_outline
from keenlens.datasets.text.reviewed import journal_path, record
from keenlens.errors import DataError, PictureError, UsageError
from keenlens.media.pages import PAGE_SIDE, Leaf, is_pdf, open_pages
from keenlens.model.file import ModelFile, open_model
from keenlens.model.run_folder import read_metrics
from keenlens.progress import log, map_on_cores
from keenlens.results.cleaning import Finding, messages_by_picture
from keenlens.tasks.text.doubts import find_faults
from keenlens.tasks.text.ink import Margins
from keenlens.tasks.text.line_pictures import LinePictures, show_line
from keenlens.tasks.text.pages import cut_page
from keenlens.tasks.text.reader import Details, read_line
from keenlens.tasks.text.study import study_lines

# Pages are cut until there are this many lines to type. The later ones follow in the next review.
_MOST_TO_TYPE = 2000


@dataclass
class Card:
    """`proposal` is a model's reading of a line that had no text."""

    line: Line
    queue: str
    message: str = ""
    proposal: str | None = None


@dataclass
class Desk:
    labels: LineSet
    cards: list[Card]
    model: ModelFile | None
    pictures: LinePictures

    @property
    def corrected(self) -> int:
        return sum(card.line.action is not None for card in self.cards)

    @property
    def journal(self) -> Path:
        return journal_path(self.labels.source)

    def summary(self) -> dict[str, Any]:
        """`keys` are the characters that a keyboard may lack."""
        known = {
            *"".join(card.line.text or "" for card in self.cards),
            *(self.model.metadata.labels if self.model else ()),
        }
        return {
            "name": self.labels.source.resolve().name,
            "cards": [{"queue": card.queue, "action": card.line.action} for card in self.cards],
            "keys": sorted(one for one in known if not one.isascii())[:200],
        }

    def picture(self, row: int) -> bytes:
        return show_line(self.pictures.of(self.cards[row].line))

    def describe(self, row: int) -> dict[str, Any]:
        card, line = self.cards[row], self.cards[row].line
        try:
            if self.model and line.text is None and card.proposal is None:
                card.proposal = read_line(self.model, self.pictures.of(line)).text
        except PictureError as error:
            card.message = str(error)
        return {
            "row": row,
            "title": "/".join(Path(line.name).parts[-2:]),
            "message": card.message,
            "text": line.text or card.proposal or "",
            "proposed": line.text is None and bool(card.proposal),
            "action": line.action,
        }

    def decide(self, row: int, text: str | None) -> None:
        """Without a `text`, the line is dropped."""
        card, text = self.cards[row], text and text.strip()
        if text is not None and (fault := fault_in(text) or ("" if text else "it is empty. Type it, or drop the line")):
            raise UsageError(f"Not saved: {fault}.")
        proposed = card.line.action == "confirm" or bool(card.proposal)
        action: Action = (
            "drop" if text is None else "confirm" if proposed else "keep" if text == card.line.was else "label"
        )
        record(self.labels.source_of(card.line), line := replace(card.line, text=text or card.line.text, action=action))
        card.line = line


def review(labels: LineSet, run: Path | None, model: Path | None) -> Desk:
    """The findings are those of `run`, or else the copies among the lines. `model` types ahead."""
    reader, messages = open_model(model, "text") if model else None, messages_by_picture(_findings(labels, run))
    decided = {Path(one.name).absolute(): one for one in labels.lines if one.text is not None or one.action}
    doubted = {name: decided.pop(name) for name in messages if name in decided and not decided[name].action}
    cards = [
        *(Card(line, "findings", messages[name]) for name, line in doubted.items()),
        *(Card(line, "unlabelled") for line in _lines_to_type(labels, Details.of(reader) if reader else None)),
        *(Card(line, "labelled") for line in decided.values()),
    ]
    if not cards:
        raise DataError(f"{labels.source}: has no readable line or page. Give a folder that holds some.")
    return Desk(labels, cards, reader, LinePictures())


def _findings(labels: LineSet, run: Path | None) -> list[Finding]:
    if run:
        return [Finding(**one) for one in read_metrics(run)["findings"]]
    return find_faults(study_lines(labels), {}) if any(line.usable for line in labels.lines) else []


def _lines_to_type(labels: LineSet, details: Details | None) -> Iterator[Line]:
    """A picture that looks like a page gives its lines, and any other is one line."""
    waiting = [line for line in labels.lines if line.text is None and not line.action]
    yield from (line for line in waiting if line.place)
    margins, from_right = (details.margins, details.from_right) if details else (Margins(), False)

    def cut(job: tuple[Line, Leaf]) -> list[Line]:
        scan, leaf = job
        try:
            picture = leaf.load()
        except PictureError as error:
            log.warning("%s: %s", scan.path, error)
            return []
        sheet = None if details and details.photos else cut_page(picture, margins, from_right=from_right)
        if sheet and sheet.cuttings and (sheet.certain or (sheet.likely and (leaf.number or is_pdf(scan.path)))):
            outlines = {one.spot: one.outline for one in sheet.cuttings}
        elif leaf.number:
            outlines = {"whole": whole_outline(picture.size)}
        else:
            return [scan]
        places = (Place(f"p{leaf.number or 1}-{spot}", outline, leaf.number) for spot, outline in outlines.items())
        return [replace(scan, place=place) for place in places]

    known, total = {line.name for line in labels.lines if line.place}, 0
    scans = [line for line in waiting if not line.place]
    leaves = ((scan, leaf) for scan in scans for leaf in open_pages(scan.path, PAGE_SIDE))
    for lines in map_on_cores(cut, leaves, "Finding lines", len(scans)):
        yield from (new := [line for line in lines if line.name not in known])
        if (total := total + len(new)) >= _MOST_TO_TYPE:
            log.warning(f"The first {total:,} lines are shown. The next review goes on from there.")
            return
