import signal
from itertools import count

import numpy as np
import pytest
import torch
from tiny import CPU, colours, weights_of
from torch import nn

from keenlens import TrainingError
from keenlens.training import loop, pictures
from keenlens.training.loop import Course, run_loop
from keenlens.training.rate_finder import find_rate
from keenlens.training.recipe import Rate


class KilledError(Exception):
    pass


def train(seed=0, at_step=None, action=None, course=None, **settings):
    network, exercise = colours(**{"rate": "1e-2"} | settings)
    steps, batch = count(1), exercise.batch

    def watched_batch(*arguments):
        if next(steps) == at_step:
            action()
        return batch(*arguments)

    exercise.batch = watched_batch
    history = run_loop(network, exercise, Course(exercise.recipe, exercise.recipe.rate, seed, **course or {}), CPU)
    return network, exercise, history


def kill():
    raise KilledError


@pytest.mark.parametrize("optimiser", ["adamw", "sgd"])
def test_it_learns_and_records_each_epoch(optimiser):
    _, _, history = train(optimiser=optimiser, rate=0.05)
    assert [point.epoch for point in history.points] == [0, 1, 2, 3, 4]
    assert history.points[-1].validation_loss < history.points[0].validation_loss
    assert history.points[-1].error == 0


def test_an_epoch_budget_repeats_exactly_and_follows_its_seed():
    first, again, other = (weights_of(train(seed)[0]) for seed in (0, 0, 1))
    assert torch.equal(first, again)
    assert not torch.equal(first, other)


@pytest.mark.parametrize("step", [4, 9, 20])
def test_a_killed_run_resumes_to_the_same_weights(step, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    course = {"checkpoint": tmp_path / "checkpoint", "key": "one"}
    with pytest.raises(KilledError):
        train(at_step=step, action=kill, course=course, head_epochs=1)
    resumed, _, history = train(course=course, head_epochs=1)
    assert history.resumed_from == step - 1
    assert torch.equal(weights_of(resumed), weights_of(train(head_epochs=1)[0]))


def test_muon_learns_and_resumes_to_the_same_weights(tmp_path, monkeypatch):
    def train(course):
        network, exercise = colours(optimiser="muon", schedule="linear")
        network.trunk = nn.Sequential(nn.Conv2d(3, 12, 1), nn.Conv2d(12, 12, 3), nn.Conv2d(12, 3, 1), network.trunk)
        history = run_loop(network, exercise, Course(exercise.recipe, Rate(0.02, 0.02), 0, **course), CPU)
        return weights_of(network), history

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    (whole, history), (resumed, again) = (train({"checkpoint": tmp_path / "checkpoint"}) for _ in range(2))
    assert history.points[-1].error == 0 and again.resumed_from == history.steps - 1
    assert torch.equal(whole, resumed)


def test_another_jobs_checkpoint_is_not_resumed(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    train(course={"checkpoint": tmp_path / "checkpoint", "key": "one"})
    assert train(course={"checkpoint": tmp_path / "checkpoint", "key": "two"})[2].resumed_from == 0


def test_ctrl_c_keeps_the_best_weights_so_far():
    network, exercise, history = train(at_step=15, action=lambda: signal.raise_signal(signal.SIGINT), keep="last")
    assert (history.interrupted, history.steps) == (True, 15)
    with torch.no_grad():
        assert exercise.validate(network.eval(), CPU).loss == min(point.validation_loss for point in history.points)


def test_a_time_budget_sets_the_number_of_steps(monkeypatch):
    ticks = count()
    monkeypatch.setattr(loop.time, "perf_counter", lambda: next(ticks) / 100)
    short, long = (train(course={"seconds": seconds}, epochs=1)[2] for seconds in (1, 3))
    assert long.steps == pytest.approx(3 * short.steps, rel=0.2)
    assert long.seconds == pytest.approx(3, rel=0.1)
    assert long.points[-1].step == long.steps


def test_a_time_budget_ends_early_at_its_most_epochs():
    assert train(course={"seconds": 1e6}, most_epochs=3)[2].points[-1].epoch == 3


def test_divergence_stops_with_a_remedy():
    with pytest.raises(TrainingError, match=r"diverged at step .* rate=auto"):
        train(rate=1e4, optimiser="sgd")


def test_head_epochs_leave_the_trunk_alone():
    start, trained = colours()[0], train(head_epochs=2, epochs=0)[0]
    assert all(map(torch.equal, start.trunk.parameters(), trained.trunk.parameters(), strict=True))
    assert not torch.equal(start.head.weight, trained.head.weight)


def test_the_range_test_leaves_the_weights_and_suggests_rates_that_learn():
    network, exercise = colours()
    before = weights_of(network)
    found = find_rate(network, exercise, exercise.recipe, CPU, seed=0)
    assert torch.equal(before, weights_of(network))
    assert train(rate=Rate(found.low, found.high))[2].points[-1].error == 0


def test_pictures_beyond_the_memory_limit_go_to_a_file(monkeypatch):
    monkeypatch.setattr(pictures, "MOST_IN_MEMORY", 100)
    held = pictures.hold_pictures(range(5), lambda number, _: np.full((4, 4, 3), number), (4, 4, 3))
    assert isinstance(held, np.memmap)
    assert held.mean((1, 2, 3)).tolist() == [0, 1, 2, 3, 4]
