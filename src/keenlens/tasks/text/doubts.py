"""What is worth a second look among transcribed lines."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from statistics import median

import numpy as np
from rapidfuzz.distance import Levenshtein

from keenlens.datasets.splits import members
from keenlens.results import Finding
from keenlens.tasks.text.study import Study
from keenlens.wording import listing

# A character with fewer examples than this is seldom learned.
RARE = 5
# A line is doubted from this margin in nats, or from this many times the median line's.
_MARGIN, _UNUSUAL = 7.0, 2.0


@dataclass(frozen=True)
class Opinion:
    """What a network reads in a line, and by how many nats it finds that likelier than the transcription."""

    text: str
    margin: float


def find_faults(study: Study, opinions: Mapping[int, Opinion]) -> list[Finding]:
    """What review has settled is not raised again."""
    settled = {line.name for line in study.lines if line.action in ("keep", "label")}
    findings = [
        *map(Finding.unreadable, (*study.unreadable, *study.labels.skipped)),
        *_shared_pictures(study),
        *_suspects(study, opinions),
    ]
    return sorted((one for one in findings if not settled.issuperset(one.paths)), key=lambda one: -one.certainty)


def _shared_pictures(study: Study) -> Iterator[Finding]:
    def names(rows: np.ndarray) -> tuple[str, ...]:
        return tuple(study.lines[row].name for row in rows)

    for rows in members(study.copies):
        if len(texts := sorted({study.texts[row] for row in rows})) > 1:
            yield Finding("conflicting_labels", names(rows), 1.0, f"One picture is transcribed as {listing(texts)}.")
        elif len(rows) > 1:
            yield Finding("duplicate", names(rows), 0.97, f"{len(rows)} copies of one line.")
    for rows in members(study.pool.kin):
        if len(splits := sorted({study.lines[row].split for row in rows})) > 1:
            yield Finding("leak", names(rows), 0.97, f"One picture or group is in {' and '.join(splits)}.")


def _suspects(study: Study, opinions: Mapping[int, Opinion]) -> Iterator[Finding]:
    counts = Counter("".join(study.texts))
    edits = {row: Levenshtein.editops(study.texts[row], opinion.text) for row, opinion in opinions.items()}
    # One confident disagreement says more than a long line's many hesitant ones.
    margins = {row: opinion.margin / max(1, len(edits[row])) ** 0.5 for row, opinion in opinions.items()}
    least = max(_MARGIN, _UNUSUAL * median(margins.values() or [0]))
    for row, margin in margins.items():
        text, reading = study.texts[row], opinions[row].text
        # Misreading a rare character, or a narrow space, says more about the reader than about the transcription.
        telling = (text[edit.src_pos] if edit.tag != "insert" else reading[edit.dest_pos] for edit in edits[row])
        if margin > least and any(one != " " and counts[one] >= 2 * RARE for one in telling):
            certainty, message = 0.96 * margin / (margin + least), f'Transcribed as "{text}", but reads as "{reading}".'
            yield Finding("suspect_label", (study.lines[row].name,), round(certainty, 4), message, (reading,))
