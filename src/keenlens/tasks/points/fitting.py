"""Training the placer on the shared loop, in one process or several."""

import json
import time
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from torch import nn

from keenlens.media.files import digest
from keenlens.model.run_folder import WEIGHTS_NAME
from keenlens.tasks.points.layout import error_units
from keenlens.tasks.points.lesson import Lesson
from keenlens.tasks.points.networks import build_placer, inherit
from keenlens.tasks.points.placing import Placing, Subjects
from keenlens.tasks.points.recipes import PointsRecipe
from keenlens.tasks.points.shapes import into_box, out_of_box
from keenlens.tasks.points.windows import WOBBLES, Wobble
from keenlens.training import team
from keenlens.training.checkpoint import read_tensors
from keenlens.training.hardware import Hardware, move_to_hardware
from keenlens.training.history import History, RangeTest
from keenlens.training.loop import Course, run_loop
from keenlens.training.options import OWN_NETWORK, Options
from keenlens.training.randomness import seeded
from keenlens.training.rate_finder import find_rate, settle_rate

_EXAMPLES = 12


@dataclass(frozen=True)
class Job:
    """All that a process needs for the placer. The first `training` of the `subjects` train, and the rest validate."""

    recipe: PointsRecipe
    subjects: Subjects
    training: int
    wobble: Wobble
    mirror: np.ndarray | None
    start: nn.Sequential
    seed: int
    key: str


@dataclass(frozen=True)
class Placer:
    """A trained one. `answers` [n, K, 2] are in pixels, with a mean `confidence` [n], for the subjects asked about."""

    network: nn.Sequential
    recipe: PointsRecipe
    history: History
    hardware: Hardware
    answers: np.ndarray
    confidence: np.ndarray
    examples: tuple[np.ndarray, np.ndarray]


def plan_job(lesson: Lesson, rows: np.ndarray, training: int, options: Options) -> Job:
    study, framing, earlier = lesson.study, lesson.framing, lesson.earlier
    subjects = Subjects(
        [study.scenes[scene].path for scene in study.scene_of[rows]],
        framing.frames(framing.boxes[rows]),
        lesson.points[rows],
        error_units(study.points[rows], study.boxes[rows], study.eye_corners),
        framing.least_side,
    )
    examples = into_box(subjects.points, subjects.frames)
    if lesson.augment == "any-way-up":
        examples = np.concatenate([examples, -examples])
    with seeded(options.seed):
        network = build_placer(lesson.recipe, examples, options.network, fresh=not earlier)
    if earlier:
        weights = read_tensors(earlier.folder / WEIGHTS_NAME).sets["placer"]
        inherit(network, weights, earlier.metadata.labels, lesson.names)
    identity = (lesson.recipe.describe(), options.seed, options.minutes, training, str(options.from_run))
    data = json.dumps([identity, [study.digests[scene] for scene in study.scene_of[rows]]]).encode()
    key = digest(data + subjects.points.tobytes() + subjects.frames.tobytes())
    return Job(lesson.recipe, subjects, training, WOBBLES[lesson.augment], lesson.mirror, network, options.seed, key)


def train_placer(job: Job, checkpoint: Path | None, seconds: float, asked: np.ndarray) -> Placer:
    """Within `seconds`, if finite. Afterwards it answers for the job's subjects at the places `asked`."""
    return team.together(partial(_train_placer, job, checkpoint, seconds, asked))


def range_test(job: Job) -> RangeTest:
    return team.together(partial(_range_test, job))


def _range_test(job: Job) -> RangeTest:
    exercise, hardware = _prepare(job)
    return find_rate(job.start, exercise, job.recipe, hardware, job.seed)


def _train_placer(job: Job, checkpoint: Path | None, seconds: float, asked: np.ndarray) -> Placer:
    deadline, recipe, network = time.monotonic() + seconds, job.recipe, job.start
    exercise, hardware = _prepare(job)
    rate = settle_rate(network, exercise, recipe, hardware, job.seed)
    course = Course(recipe, rate, job.seed, team.seconds_until(deadline), checkpoint, job.key)
    history = run_loop(network, exercise, course, hardware)
    outputs = exercise.answer(network, asked, hardware, 3).numpy()
    answers, confidence = out_of_box(outputs[..., :2], job.subjects.frames[asked]), outputs[..., -1].mean(1)
    examples = exercise.examples(_EXAMPLES)
    return Placer(network.cpu(), replace(recipe, rate=rate), history, hardware, answers, confidence, examples)


def _prepare(job: Job) -> tuple[Placing, Hardware]:
    rows, patches = np.arange(len(job.subjects.paths)), job.subjects.hold(job.recipe.shape)
    exercise = Placing(
        job.subjects, patches, job.recipe, job.wobble, job.mirror, rows[: job.training], rows[job.training :]
    )
    return exercise, move_to_hardware(job.start, job.recipe.precision, channels_last=job.recipe.network != OWN_NETWORK)
