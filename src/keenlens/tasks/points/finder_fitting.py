"""Training the finder on the shared loop, in one process or several."""

import time
from functools import partial

import numpy as np

from keenlens.model.run_folder import WEIGHTS_NAME
from keenlens.tasks.points.collages import Source, load_sheets
from keenlens.tasks.points.finder_graph import Search
from keenlens.tasks.points.finding import FINDER, Finder, Finding
from keenlens.tasks.points.lesson import Lesson
from keenlens.training import team
from keenlens.training.checkpoint import read_tensors
from keenlens.training.hardware import move_to_hardware
from keenlens.training.loop import Course, run_loop
from keenlens.training.randomness import seeded

# Without a budget: the collages that it sees for a share of 1, and the fewest.
_COLLAGES, _LEAST_COLLAGES = 16_000, 320


def train_finder(lesson: Lesson, search: Search, seconds: float, seed: int) -> Finder:
    """It learns from the validation pictures too, as it chooses nothing by them."""
    study, framing, partition = lesson.study, lesson.framing, lesson.partition
    sources = []
    for scene in np.random.default_rng(seed).permutation(np.flatnonzero(partition.training | partition.validation)):
        rows = study.rows_in(int(scene))
        outlined = framing.reframe and len(rows) and study.marked[rows].all()
        sources.append(Source(study.scenes[scene].path, framing.boxes[rows], study.points[rows] if outlined else None))
    earlier = read_tensors(lesson.earlier.folder / WEIGHTS_NAME).sets.get("finder") if lesson.earlier else None
    with seeded(seed):
        network = Finder(fresh=not earlier)
    if earlier:
        network.load_state_dict(earlier)
    turn = 180 if lesson.augment == "any-way-up" else 25
    collages = max(round(_COLLAGES * lesson.recipe.finder), _LEAST_COLLAGES)
    return team.together(partial(_train_finder, network, sources, search.top_side, turn, collages, seconds, seed))


def _train_finder(
    network: Finder, sources: list[Source], top_side: int, turn: float, collages: int, seconds: float, seed: int
) -> Finder:
    deadline = time.monotonic() + seconds
    # Under a budget, decoding takes no more than about a tenth of it.
    sheets = load_sheets(sources, top_side, max(100, round(min(collages / 2, 100 * seconds))))
    assert FINDER.rate is not None
    course = Course(FINDER, FINDER.rate, seed, team.seconds_until(deadline), title="Training the finder")
    run_loop(network, Finding(sheets, turn, collages), course, move_to_hardware(network, "auto"))
    return network.cpu()
