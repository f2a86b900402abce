"""A reader's answers on transcribed lines, and their scores."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from rapidfuzz.distance import Levenshtein

from keenlens.intervals import rate_with_interval, share_with_interval
from keenlens.model.file import ModelFile
from keenlens.results import Evaluation, Inputs
from keenlens.tasks.text.reader import Answer, Details, read_line
from keenlens.tasks.text.script import composed
from keenlens.tasks.text.study import Study
from keenlens.wording import count, listing, percent

_MOST_CONFUSIONS = 20


@dataclass(frozen=True)
class Exam:
    """The `answers` for the study's `rows`."""

    study: Study
    rows: np.ndarray
    answers: list[Answer]

    @cached_property
    def pairs(self) -> list[tuple[str, str]]:
        """The truth and the answer, in one normal form."""
        return [
            (composed(self.study.texts[row]), composed(answer.text))
            for row, answer in zip(self.rows, self.answers, strict=True)
        ]

    @cached_property
    def edits(self) -> np.ndarray:
        return np.array([Levenshtein.distance(*pair) for pair in self.pairs])

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.array([len(truth) for truth, _ in self.pairs])

    @property
    def groups(self) -> np.ndarray:
        return self.study.pool.groups[self.rows]

    @cached_property
    def confusions(self) -> Counter[tuple[str, str]]:
        """What was written and what was read, where either may be nothing."""
        return Counter(
            ("" if edit.tag == "insert" else truth[edit.src_pos], "" if edit.tag == "delete" else answer[edit.dest_pos])
            for truth, answer in self.pairs
            for edit in Levenshtein.editops(truth, answer)
        )


def sit_exam(model: ModelFile, study: Study, rows: np.ndarray) -> Exam | None:
    title = f"Scoring on {count(len(rows), 'line')}"
    return Exam(study, rows, study.visit(rows, lambda _, image: read_line(model, image), title)) if len(rows) else None


def judge(exam: Exam | None, model: ModelFile, method: str, inputs: Inputs, notes: Sequence[str]) -> Evaluation:
    if exam is None:
        verdict = "There are too few separate lines to hold any out, so the model has no score. Transcribe more."
        return Evaluation(task="text", verdict=verdict, scores={}, inputs=inputs, notes=tuple(notes))
    cer = rate_with_interval(exam.edits, exam.lengths, exam.groups)
    exact = share_with_interval(exam.edits == 0, exam.groups)
    guess = Details.of(model).guess
    baseline = float(sum(Levenshtein.distance(truth, guess) for truth, _ in exam.pairs) / exam.lengths.sum())
    verdict = (
        f"Misreads {cer.rounded} of characters ({cer.interval}), and gets {exact.rounded} of lines exactly right "
        f"({exact.interval}). A blind guess would misread {percent(baseline)}. {method}"
    )
    known = set(unicodedata.normalize("NFD", "".join(model.metadata.labels)))
    written = {one for row in exam.rows for one in exam.study.texts[row]}
    if unknown := sorted(one for one in written if not known.issuperset(unicodedata.normalize("NFD", one))):
        notes = [*notes, f"No training line has {listing(unknown)}, so the model cannot read that."]
    confusions = [
        {"truth": truth, "read": read, "count": number}
        for (truth, read), number in exam.confusions.most_common(_MOST_CONFUSIONS)
    ]
    details = {"baseline": baseline, "characters": int(exam.lengths.sum()), "confusions": confusions}
    scores = {"cer": cer, "exact": exact}
    return Evaluation(task="text", verdict=verdict, scores=scores, inputs=inputs, notes=tuple(notes), details=details)
