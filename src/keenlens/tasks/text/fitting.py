"""Training a reader on the shared loop, in one process or several."""

import json
import math
import time
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from torch import nn

from keenlens.media.files import digest
from keenlens.model.run_folder import WEIGHTS_NAME
from keenlens.tasks.text.doubts import Opinion
from keenlens.tasks.text.exercise import Practice
from keenlens.tasks.text.lesson import Lesson
from keenlens.tasks.text.networks import build_reader, inherit
from keenlens.tasks.text.recipes import TextRecipe
from keenlens.training import team
from keenlens.training.checkpoint import read_tensors
from keenlens.training.hardware import Hardware, move_to_hardware
from keenlens.training.history import History, RangeTest
from keenlens.training.loop import Course, run_loop
from keenlens.training.options import Options
from keenlens.training.randomness import seeded
from keenlens.training.rate_finder import find_rate, settle_rate

# Lines are first cut after this many steps, or this share of the run, and again at the later shares.
_FIRST_CUT_STEPS, _FIRST_CUT, _LATER_CUTS = 400, 0.25, (0.5, 0.75)
# From here on, few lines' validation is learned from too.
_ADMISSION = 0.75
_EXAMPLES = 10


@dataclass(frozen=True)
class Fitted:
    """`history` has only the validations that were still honest. `opinions` are on the rows asked about."""

    network: nn.Module
    recipe: TextRecipe
    history: History
    hardware: Hardware
    opinions: dict[int, Opinion]
    examples: list[tuple[np.ndarray, str]]


def fit(lesson: Lesson, options: Options, asked: np.ndarray, seconds: float, checkpoint: Path | None) -> Fitted:
    """Within `seconds`, if finite."""
    study, rows = lesson.study, np.concatenate([lesson.training, lesson.validation])
    identity = (lesson.recipe.describe(), options.seed, options.minutes, len(lesson.training), str(options.from_run))
    key = digest(json.dumps([identity, [(study.glances[row].digest, study.texts[row]) for row in rows]]).encode())
    start = _start(lesson, options.seed)
    return team.together(partial(_fit, lesson, start, options.seed, asked, seconds, checkpoint, key))


def range_test(lesson: Lesson, seed: int) -> RangeTest:
    return team.together(partial(_range_test, lesson, _start(lesson, seed), seed))


def _start(lesson: Lesson, seed: int) -> nn.Module:
    with seeded(seed):
        network = build_reader(lesson.recipe, lesson.framing, len(lesson.script.alphabet))
    if earlier := lesson.earlier:
        weights = read_tensors(earlier.folder / WEIGHTS_NAME).sets["reader"]
        inherit(network, weights, earlier.metadata.labels, lesson.script.alphabet)
    return network


def _range_test(lesson: Lesson, network: nn.Module, seed: int) -> RangeTest:
    hardware = move_to_hardware(network, lesson.recipe.precision)
    return find_rate(network, Practice(lesson, lesson.training), lesson.recipe, hardware, seed)


def _fit(
    lesson: Lesson, network: nn.Module, seed: int, asked: np.ndarray, seconds: float, checkpoint: Path | None, key: str
) -> Fitted:
    deadline, recipe = time.monotonic() + seconds, lesson.recipe
    exercise = Practice(lesson, np.union1d(np.concatenate([lesson.training, lesson.validation]), asked).astype(int))
    hardware, cuts, admitted = move_to_hardware(network, recipe.precision), 0, math.inf

    def before_step(done: float, history: History) -> None:
        nonlocal cuts, admitted
        if lesson.admits and done >= _ADMISSION and admitted == math.inf:
            exercise.admit_validation()
            admitted = _ADMISSION / done * history.steps + 1
        due = (done >= _FIRST_CUT or history.steps >= _FIRST_CUT_STEPS) + sum(done >= share for share in _LATER_CUTS)
        if recipe.splice and not lesson.framing.width and due > cuts:
            exercise.cut(network, hardware)
            cuts = due

    rate = settle_rate(network, exercise, recipe, hardware, seed)
    course = Course(recipe, rate, seed, team.seconds_until(deadline), checkpoint, key, before_step=before_step)
    history = run_loop(network, exercise, course, hardware)
    history.points = [point for point in history.points if point.step <= admitted] or history.points
    opinions, examples = exercise.opinions(network, asked, hardware), exercise.examples(_EXAMPLES)
    return Fitted(network.cpu(), replace(recipe, rate=rate), history, hardware, opinions, examples)
