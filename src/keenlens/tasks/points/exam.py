"""A model's answers on labelled pictures, and their scores."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from keenlens.intervals import mean_with_interval, share_with_interval
from keenlens.media.decode import load_picture
from keenlens.progress import map_on_cores
from keenlens.results import Evaluation, Inputs
from keenlens.tasks.points.layout import error_units
from keenlens.tasks.points.shapes import distances, known_mean, longer_side, out_of_box
from keenlens.tasks.points.stages import Found, Stages
from keenlens.tasks.points.study import Study
from keenlens.tasks.points.tracking import closest_pairs
from keenlens.training.pictures import staying_readable
from keenlens.wording import count, percent

# An answer is about a subject if its points are on average within this share of the subject's size.
_SAME_SUBJECT = 0.5


@dataclass(frozen=True)
class Exam:
    """For the study's `rows`, each [n, K, 2]: the `truth`, the `answers` with any given boxes, and those without.

    An answer is NaN for a subject that was not found. `strays` counts answers about no labelled subject.
    """

    study: Study
    rows: np.ndarray
    truth: np.ndarray
    answers: np.ndarray
    unaided: np.ndarray | None
    baseline: np.ndarray
    units: np.ndarray
    strays: int

    @cached_property
    def pixels(self) -> np.ndarray:
        """[n, K]."""
        return distances(self.answers, self.truth)

    @cached_property
    def errors(self) -> np.ndarray:
        """[n]: each subject's mean error, over its unit."""
        return self.errors_of(self.answers)

    def errors_of(self, answers: np.ndarray) -> np.ndarray:
        return known_mean(distances(answers, self.truth), 1) / self.units

    @property
    def groups(self) -> np.ndarray:
        return self.study.groups.numbers[self.study.scene_of[self.rows]]


def sit_exam(stages: Stages, study: Study, scenes: np.ndarray, chosen: Sequence[int]) -> Exam | None:
    """On the pictures that bool `scenes` marks. None if they have none of the `chosen` points."""
    details, truth = stages.details, study.points[:, chosen]
    marked = ~np.isnan(truth).all((1, 2))
    answers, unaided = np.full((2, *truth.shape), np.nan)

    def answer(scene: int) -> int:
        rows = study.rows_in(scene)
        with staying_readable(path := study.scenes[scene].path):
            picture = load_picture(path, stages.model.metadata.least_side)
        given = rows[study.boxed[rows] & marked[rows]]
        found = [] if stages.needs_boxes and len(given) == marked[rows].sum() else stages.place(picture)
        pairs = _pair(found, truth[rows], study.boxes[rows], details.single)
        for place, one in pairs.items():
            answers[rows[place]] = unaided[rows[place]] = one.points[:, :2]
        for row, one in zip(given, stages.place(picture, list(study.boxes[given])), strict=True):
            answers[row] = one.points[:, :2]
        return max(0, sum(not one.unsure for one in found) - len(pairs) - int((~marked[rows]).sum()))

    if not len(rows := study.rows_of(scenes)[marked[study.rows_of(scenes)]]):
        return None
    strays = sum(map_on_cores(answer, np.flatnonzero(scenes).tolist(), f"Scoring on {count(scenes.sum(), 'picture')}"))
    baseline = out_of_box(np.array(details.mean_shape), (study.boxes if details.boxed else study.pictures)[rows])
    units = error_units(study.points[rows], study.boxes[rows], details.eye_corners)
    searched = details.finder is not None and study.boxed[rows].any()
    return Exam(study, rows, truth[rows], answers[rows], unaided[rows] if searched else None, baseline, units, strays)


def _pair(found: list[Found], truth: np.ndarray, boxes: np.ndarray, single: bool) -> dict[int, Found]:
    """Each subject's answer, closest pairs first. A lone subject's answer counts however wrong it is."""
    if not found or not len(truth):
        return {}
    costs = known_mean(distances(np.array([one.points[:, :2] for one in found]), truth[:, None]), 2)
    costs = costs / longer_side(boxes)[:, None]
    return {
        subject: found[place] for subject, place in closest_pairs(costs, np.inf if single else _SAME_SUBJECT).items()
    }


def judge(exam: Exam | None, stages: Stages, method: str, inputs: Inputs, notes: Sequence[str]) -> Evaluation:
    verdict = "There are too few separate pictures to hold any out, so the model has no score. Label more."
    unscored = Evaluation(task="points", verdict=verdict, scores={}, inputs=inputs, notes=tuple(notes))
    if exam is None:
        return unscored
    answered, groups = ~np.isnan(exam.errors), exam.groups
    unaided = exam.errors if exam.unaided is None else exam.errors_of(exam.unaided)
    found = ~np.isnan(unaided)
    if not answered.any():
        verdict = (
            f"It found none of the {count(len(found), 'subject')}. Train for longer, or on more pictures. {method}"
        )
        return replace(unscored, verdict=verdict, scores={"found": share_with_interval(found, groups)})
    scores = {"nme": (nme := mean_with_interval(exam.errors[answered], groups[answered]))}
    pixels, baseline = exam.pixels[~np.isnan(exam.pixels)], float(exam.errors_of(exam.baseline).mean())
    unit = "the distance between the outer eye corners" if stages.details.eye_corners else "the subject's size"
    sentences = [
        f"Off by {nme.rounded} of {unit} ({nme.interval}): {pixels.mean():.1f} px on average, and "
        f"{np.median(pixels):.1f} px for the median point. The mean shape is off by {percent(baseline, 1)}."
    ]
    if stages.details.finder and not stages.details.single:
        scores["found"] = share_with_interval(found, groups)
        sentences.append(f"With no boxes it finds {percent(found.mean())} of the subjects and {exam.strays:,} more")
        if exam.unaided is not None and found.any():
            scores["nme_without_boxes"] = mean_with_interval(unaided[found], groups[found])
            sentences[-1] += f", and is off by {scores['nme_without_boxes'].rounded}"
        sentences[-1] += "."
    per_point = known_mean(exam.pixels, 0).round(3).tolist()
    details = {
        "pixels": {"mean": float(pixels.mean()), "median": float(np.median(pixels))},
        "point_pixels": {
            name: None if np.isnan(one) else one
            for name, one in zip(stages.model.metadata.labels, per_point, strict=True)
        },
        "baseline": baseline,
        "unit": unit,
        "strays": exam.strays,
    }
    return replace(unscored, verdict=" ".join([*sentences, method]), scores=scores, details=details)
