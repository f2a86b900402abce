"""An exam in words and numbers."""

from dataclasses import asdict
from typing import Any

from keenlens.results import Evaluation, Inputs, Score
from keenlens.tasks.classify.exam import Exam, Exams
from keenlens.wording import count, percent

NO_HONEST_SPLIT = (
    "The model was trained, but no honest split exists, so it has no score. "
    "At least two classes each need pictures from two separate groups, with labels that no model proposed."
)


def judge(exams: Exams, *, method: str, asked: str, inputs: Inputs, notes: list[str], seen: bool = False) -> Evaluation:
    """`method` says what was held out. `asked` is the class with a recall threshold, if any."""
    if (exam := exams.corrected) is None:
        return Evaluation(task="classify", verdict=NO_HONEST_SPLIT, scores={}, inputs=inputs, notes=tuple(notes))
    watched = exam.watched_class(asked)
    scores = exam.scores(watched)
    sentences = [*_results(exam, scores, watched, seen), method]
    if exams.original:
        scores["accuracy_uncorrected"] = before = exams.original.accuracy
        sentences.append(f"Without the corrections, on every picture as first labelled: {_phrase(before)}.")
    return Evaluation(
        task="classify",
        verdict=" ".join(sentences),
        scores=scores,
        inputs=inputs,
        notes=tuple(notes),
        details=_details(exam, watched),
    )


def _results(exam: Exam, scores: dict[str, Score], watched: str | None, seen: bool) -> list[str]:
    sentences = []
    if watched:
        found = _phrase(scores["recall"], f'of "{watched}" pictures')
        sentences.append(f"Finds {found}, with false alarms on {_phrase(scores['false_alarms'], 'of the others')}.")
    pictures = "of the pictures it was trained on" if seen else "of pictures it had not seen"
    sentences.append(
        f"{'Every label right' if exam.multi_label else 'Right'} on {_phrase(exam.accuracy, pictures)}; "
        f"always giving the commonest answer gets {percent(exam.baseline)}."
    )
    if not watched and len(exam.classes) > 2 and exam.confusions and (worst := exam.confusions[0]).pictures > 1:
        sentences.append(
            f'The commonest mistake takes "{worst.truth}" for "{worst.answer}" ({count(worst.pictures, "picture")}).'
        )
    return sentences


def _phrase(score: Score, of_what: str = "") -> str:
    return " ".join(filter(None, [percent(score.value), of_what, f"({score.interval})"]))


def _details(exam: Exam, watched: str | None) -> dict[str, Any]:
    return {
        "scored": len(exam.paths),
        "baseline": exam.baseline,
        "recall_class": watched,
        "calibration_error": exam.calibration_error,
        "unsure": float(exam.answers.unsure.mean()),
        "classes": [asdict(score) for score in exam.class_scores],
        "confusions": [asdict(confusion) for confusion in exam.confusions[:50]],
    }
