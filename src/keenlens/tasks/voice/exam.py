"""A model's answers on clips whose faces are known, and their scores."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from keenlens.intervals import correlation_with_interval, share_with_interval
from keenlens.media.sound import RATE
from keenlens.model.runtime import Session
from keenlens.progress import map_on_cores
from keenlens.results import Evaluation, Inputs
from keenlens.tasks.voice.faces import FaceEncoder
from keenlens.tasks.voice.ranks import Ranks
from keenlens.tasks.voice.shapes import Frontal, proportions
from keenlens.tasks.voice.study import Study
from keenlens.wording import count, percent

SHORT_SECONDS = 3
SHOWN = 24
# Only so many drawn faces go through the face network, which takes longer than drawing them.
_MOST_LOOKED_AT = 250
_MOST_TRAIT_VALUES, _LEAST_IN_GROUP = 40, 3

# For a study's row: the model's outputs for all of it, and for its first seconds.
Listener = Callable[[int], list[dict[str, np.ndarray]]]


@dataclass(frozen=True)
class Answer:
    """`voice`, `short` and `face` are embeddings. `drawn` is kept only for the clips that a report may show.

    `nearer` tells whether the face network sees the drawn face as nearer the true one than the mean face is.
    """

    row: int
    fold: int
    voice: np.ndarray
    short: np.ndarray
    face: np.ndarray
    landmarks: np.ndarray
    nearer: bool | None
    drawn: np.ndarray | None


@dataclass(frozen=True)
class Exam:
    study: Study
    answers: list[Answer]

    @cached_property
    def rows(self) -> np.ndarray:
        return np.array([one.row for one in self.answers], int)

    @cached_property
    def ranks(self) -> Ranks:
        return self.rank(np.ones(len(self.answers), bool))

    def rank(self, among: np.ndarray, heard: str = "voice") -> Ranks:
        """Each fold has its own embeddings, whose length may differ."""
        answers = [self.answers[place] for place in np.flatnonzero(among)]
        length = max((len(one.face) for one in answers), default=0)
        voices, faces = (
            np.array([np.pad(getattr(one, name), (0, length - len(one.face))) for one in answers])
            for name in (heard, "face")
        )
        return Ranks.of(voices, faces, self.study.speakers[self.rows[among]], np.array([one.fold for one in answers]))


def listening_to(session: Session, study: Study) -> Listener:
    def listen(row: int) -> list[dict[str, np.ndarray]]:
        sound = study.speech(row).sound
        return [session.run(sound), session.run(sound[: SHORT_SECONDS * RATE])]

    return listen


def sit_exam(
    study: Study,
    rows: np.ndarray,
    listen: Listener,
    embed: Callable[[int], np.ndarray],
    encoder: FaceEncoder,
    mean_face: np.ndarray,
    fold: int = 0,
    folds: int = 1,
) -> list[Answer]:
    """`embed` gives a row's true face's embedding, and `mean_face` is that face's features."""
    places = np.argsort(np.argsort(np.array(study.digests)[rows]))
    shown, looked_at = (set(rows[places < most].tolist()) for most in (SHOWN, _MOST_LOOKED_AT / folds))

    def answer(row: int) -> Answer:
        (outputs, short), true, nearer = listen(row), study.features[row].astype(np.float32), None
        if row in looked_at:
            drawn = encoder.run(outputs["face"])["features"]
            nearer = bool(np.linalg.norm(drawn - true) < np.linalg.norm(mean_face - true))
        embeddings, face = (outputs["embedding"], short["embedding"], embed(row)), outputs["face"]
        return Answer(row, fold, *embeddings, outputs["landmarks"], nearer, face if row in shown else None)

    return list(map_on_cores(answer, rows.tolist(), f"Scoring on {count(len(rows), 'clip')}"))


def judge(exam: Exam, method: str, inputs: Inputs, notes: Sequence[str]) -> Evaluation:
    if not exam.answers or not (scores := exam.ranks.scores()):
        verdict = "Too few speakers are held out to set one's face against another's, so there is no score. Add more."
        return Evaluation(task="voice", verdict=verdict, scores={}, inputs=inputs, notes=tuple(notes))
    match, top, chances = scores["match"], scores["top_10"], exam.ranks.chances()
    nearer = {one.row: one.nearer for one in exam.answers if one.nearer is not None}
    scores["nearer_than_mean"] = share_with_interval(np.array([*nearer.values()]), exam.study.speakers[[*nearer]])
    verdict = (
        f"Given a voice, it picks the speaker's face over another's {match.rounded} of the time ({match.interval}), "
        f"where chance is 50%. The true face is in the top tenth {top.rounded} of the time, against "
        f"{percent(chances['top_10'])}. {method}"
    )
    if match.low <= 0.5:
        notes = [*notes, "This is within reach of chance, so the drawn faces may say nothing about a voice."]
    details = {
        "chance": chances,
        "speakers": len(set(exam.ranks.speakers)),
        "first_3_seconds": _describe(exam.rank(np.ones(len(exam.answers), bool), "short")),
        "proportions": compare_proportions(
            [one.landmarks for one in exam.answers],
            [exam.study.portraits[row].landmarks for row in exam.rows],
            exam.ranks.speakers,
        ),
        "groups": _within_groups(exam),
    }
    return Evaluation(task="voice", verdict=verdict, scores=scores, inputs=inputs, notes=tuple(notes), details=details)


def compare_proportions(drawn: list[np.ndarray], true: list[np.ndarray], speakers: np.ndarray) -> dict[str, Any]:
    """Each proportion's correlation between `drawn` frontal landmarks and `true` ones. Chance is 0."""
    frontal = Frontal.fit(true)
    own, real = [proportions(one) for one in drawn], [proportions(frontal.pose(one).shape) for one in true]
    columns = {name: np.array([[one[name] for one in side] for side in (own, real)]) for name in own[0]}
    return {name: asdict(correlation_with_interval(both[0], both[1], speakers)) for name, both in columns.items()}


def _within_groups(exam: Exam) -> dict[str, dict[str, Any]]:
    """By a table's column and its value. A face is set only against those of its own group."""
    traits, groups = [exam.study.clips[row].traits for row in exam.rows], dict[str, dict[str, Any]]()
    for name in dict.fromkeys(name for one in traits for name in one):
        values = Counter(one[name] for one in traits if name in one)
        common = [value for value, number in values.most_common(_MOST_TRAIT_VALUES) if number >= _LEAST_IN_GROUP]
        # A column of lengths or file names is no grouping.
        if 2 * sum(values[value] for value in common) > values.total():
            ranks = {value: exam.rank(np.array([one.get(name) == value for one in traits])) for value in common}
            groups[name] = {value: _describe(one) for value, one in ranks.items() if one.contested.any()}
    return {name: values for name, values in groups.items() if values}


def _describe(ranks: Ranks) -> dict[str, Any]:
    scores = {name: asdict(score) for name, score in ranks.scores().items()}
    return {"clips": int(ranks.contested.sum()), "scores": scores, "chance": ranks.chances()}
