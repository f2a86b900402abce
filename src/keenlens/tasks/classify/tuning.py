"""Training a classifier's network on the shared loop, in one process or several."""

import copy
import json
import time
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import nn

from keenlens.datasets.splits import balanced_sample
from keenlens.media.files import digest
from keenlens.tasks.classify.lesson import Lesson
from keenlens.tasks.classify.network import Classifier, Classifying
from keenlens.tasks.classify.partition import Partition
from keenlens.tasks.classify.settings import ClassifierRecipe
from keenlens.training import team
from keenlens.training.checkpoint import read_tensors
from keenlens.training.hardware import Hardware, move_to_hardware
from keenlens.training.history import History, RangeTest
from keenlens.training.loop import Course, run_loop
from keenlens.training.networks import load_trunk
from keenlens.training.options import Options
from keenlens.training.pictures import hold_windows
from keenlens.training.randomness import seeded
from keenlens.training.rate_finder import find_rate, settle_rate

# Training pictures that `unsure` compares with. Each costs a pass through the network.
_REFERENCES = 160


@dataclass(frozen=True)
class Job:
    """All that a process needs. Rows are places in `paths`: the first `training` of them train, the rest validate.

    `start` is the network's first state, and `known` marks the classes whose head it has learned already.
    """

    recipe: ClassifierRecipe
    paths: list[Path]
    targets: np.ndarray
    training: int
    multi_label: bool
    seed: int
    start: Classifier
    known: np.ndarray
    key: str


@dataclass(frozen=True)
class Trained:
    """`embeddings` belong to the training rows at the places `references`. `recipe` has the rate that was used."""

    network: Classifier
    recipe: ClassifierRecipe
    history: History
    hardware: Hardware
    references: np.ndarray
    embeddings: np.ndarray


def plan_job(lesson: Lesson, partition: Partition, recipe: ClassifierRecipe, options: Options) -> Job:
    study, earlier = lesson.study, lesson.earlier if lesson.earlier and lesson.earlier.recipe else None
    with seeded(options.seed):
        if options.network is None:
            trunk = load_trunk(recipe.network, recipe.size, pretrained=recipe.pretrained and not earlier)
        else:
            trunk = copy.deepcopy(options.network).cpu()
        network = Classifier(trunk, recipe.size, len(lesson.classes))
    known = np.zeros(len(lesson.classes), bool)
    if earlier:
        known = network.inherit(read_tensors(earlier.weights).sets["network"], earlier.classes, lesson.classes)
    rows = np.concatenate([partition.training, partition.validation])
    identity = (recipe.describe(), options.seed, options.minutes, len(partition.training), str(options.from_run))
    data = [study.survey.facts[row].digest for row in rows], lesson.targets[rows].nonzero()[1].tolist(), lesson.classes
    key = digest(json.dumps([identity, data, [list(weight.shape) for weight in network.parameters()]]).encode())
    paths = [study.samples[row].path for row in rows]
    return Job(
        recipe,
        paths,
        lesson.targets[rows],
        len(partition.training),
        study.multi_label,
        options.seed,
        network,
        known,
        key,
    )


def train_network(job: Job, checkpoint: Path, seconds: float, answers: int) -> Trained:
    """Within `seconds`, if finite, with time left over to run the model file on `answers` pictures."""
    return team.together(partial(_train, job, checkpoint, seconds, answers))


def range_test(job: Job) -> RangeTest:
    return team.together(partial(_range_test, job))


def _range_test(job: Job) -> RangeTest:
    network, exercise, hardware = _prepare(job)
    return find_rate(network, exercise, job.recipe, hardware, job.seed)


def _train(job: Job, checkpoint: Path, seconds: float, answers: int) -> Trained:
    deadline, recipe = time.monotonic() + seconds, job.recipe
    network, exercise, hardware = _prepare(job)
    rate = settle_rate(network, exercise, recipe, hardware, job.seed)
    references = balanced_sample(job.targets[: job.training], max(_REFERENCES, 2 * job.targets.shape[1]), seed=0)
    if seconds < np.inf:
        deadline -= _seconds_a_picture(network, recipe.size) * (answers * recipe.views + len(references))
    budget = team.seconds_until(deadline)
    history = run_loop(network, exercise, Course(recipe, rate, job.seed, budget, checkpoint, job.key), hardware)
    with torch.no_grad():
        embeddings = exercise.embed(network.eval(), references, hardware).cpu().numpy()
    return Trained(network.cpu(), replace(recipe, rate=rate), history, hardware, references, embeddings)


def _prepare(job: Job) -> tuple[Classifier, Classifying, Hardware]:
    recipe, network = job.recipe, job.start
    pictures = hold_windows(job.paths, recipe.size, recipe.zoom)
    rows = np.arange(len(job.paths))
    exercise = Classifying(pictures, job.targets, rows[: job.training], rows[job.training :], job.multi_label, recipe)
    hardware = move_to_hardware(network, recipe.precision, channels_last=network.is_timm)
    if recipe.fit_head and not job.known.all():
        with seeded(job.seed):
            exercise.fit_head(network, hardware)
        network.load_state_dict(team.from_leader({name: value.cpu() for name, value in network.state_dict().items()}))
    return network, exercise, hardware


@torch.no_grad()
def _seconds_a_picture(network: nn.Module, size: int) -> float:
    """In float32 on the processor, as the model file runs."""
    plain, batch, fastest = copy.deepcopy(network).cpu().eval(), torch.zeros(4, 3, size, size), np.inf
    for _ in range(2):
        started = time.perf_counter()
        plain(batch)
        fastest = min(fastest, time.perf_counter() - started)
    return fastest / len(batch)
