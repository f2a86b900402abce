"""Text typed in review, kept as a journal beside the data and applied whenever it is read."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from keenlens.datasets import journal
from keenlens.datasets.text.records import Line, LineSet, Place, fault_in, outline_of

KIND = "text"
_OUTCOMES = {"drop": "dropped", "label": "typed", "confirm": "begun from proposals", "keep": "kept"}


def journal_path(source: Path) -> Path:
    return journal.writable_home(source, KIND)


def record(source: Path, line: Line) -> None:
    """A line on a page is stored with its place, since no label file may have it."""
    facts: dict[str, Any] = {"action": line.action, "text": line.text, "was": line.was}
    if line.place:
        facts |= {"part": line.place.id, "outline": line.place.outline, "page": line.place.page}
    journal.append(journal_path(source), [(line.path, facts)], journal.base_folder(source))


def journals_of(source: Path, files: Sequence[Path]) -> dict[Path, Path]:
    """A folder also has what was typed by reviewing one of its `files` alone."""
    folders = {file.parent for file in files} if source.is_dir() else ()
    alone = sorted(path for folder in folders for path in folder.glob(f"keenlens-{KIND}-*.jsonl"))
    return journal.find_journals(source, KIND) | {path: path.parent for path in alone}


def apply_decisions(labels: LineSet, files: Sequence[Path]) -> LineSet:
    if not (journals := journals_of(labels.source, files)):
        return labels
    lines = {os.path.abspath(line.name): line for line in labels.lines}  # noqa: PTH100
    applied = Counter[str]()
    for name, (decided, size) in journal.read_latest(journals, _parse).items():
        line = lines.get(name)
        if line is None and decided.place and (scan := lines.get(name.removesuffix(f"#{decided.place.id}"))):
            line = replace(scan, place=decided.place)
        if line is None or decided.action is None:
            continue
        same_file = journal.same_file(line.path, size)
        if current := same_file and (decided.action == "drop" or decided.was == line.was):
            lines[name] = replace(line, text=decided.text, action=decided.action)
        applied[decided.action if current else "lapsed"] += 1
    notes = journal.summarise("Review", journals, applied, _OUTCOMES)
    return replace(labels, lines=tuple(lines.values()), notes=(*labels.notes, *notes))


def _parse(fields: dict[str, Any]) -> tuple[Line, int]:
    if fields["text"] is not None and (fault := fault_in(fields["text"].strip())):
        raise ValueError(fault)
    place = None
    if "part" in fields:
        place = Place(fields["part"], outline_of(chain.from_iterable(fields["outline"])), fields["page"])
    line = Line(Path(), fields["text"], place=place, action=journal.read_action(fields), was=fields["was"])
    return line, fields["size"]
