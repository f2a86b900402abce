import json
import shlex
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from drawing import cli_here
from hypothesis import given
from hypothesis import strategies as st
from tiny import QUICK, tiny_trunk

import keenlens
from keenlens.intervals import paired_difference


@given(st.lists(st.tuples(st.booleans(), st.booleans(), st.integers(0, 6)), min_size=1, max_size=20))
def test_the_p_value_equals_trying_every_swap_of_groups(rows):
    first, second, groups = map(np.array, zip(*rows, strict=True))
    leads = np.bincount(groups, first.astype(int) - second)
    swapped = np.array(list(product((1, -1), repeat=len(leads)))) @ leads
    expected = (first.mean() - second.mean(), np.mean(np.abs(swapped) >= abs(leads.sum())))
    assert paired_difference(first, second, groups) == pytest.approx(expected)


def test_a_sweep_survives_a_diverging_run_and_compares_the_rest(drawn, page):
    settings = QUICK | {"optimiser": "sgd", "rate": [1e-4, 1e-2, 1e6]}
    result = keenlens.train(drawn, out="sweep", network=tiny_trunk(), settings=settings)
    losses = [run.details["validation_loss"] for run in result.runs]
    assert len(losses) == 2 and losses == sorted(losses) and result.folder == result.runs[0].folder
    assert "diverged" in result.notes[-1]
    assert {key for settings in result.comparison.settings.values() for key in settings} == {"rate"}
    page.goto(result.comparison.report.absolute().as_uri())
    assert page.locator(".chart > svg polyline").count() == 6


def test_another_seed_is_within_noise(drawn, run):
    again = keenlens.train(drawn, out="again", seed=1)
    (level,) = keenlens.compare([run, again]).differences
    assert (level.samples, level.more_than_noise) == (48, False)


def test_compare_finds_a_weak_model_worse_on_the_same_pictures(drawn, unseen):
    keenlens.train(drawn, test=unseen, out="good")
    keenlens.train(drawn, test=unseen, out="poor", network=tiny_trunk(), settings=QUICK | {"fit_head": False})
    (difference,) = json.loads(cli_here("compare", "good", "poor", "--json").stdout)["differences"]
    assert (difference["samples"], difference["more_than_noise"]) == (20, True)
    assert difference["gain"] < 0


def test_find_lr_plots_a_range_and_its_next_command_trains(drawn, page):
    found = cli_here("find-lr", drawn, "--out", "rates", "--set", "size=32", "--set", "epochs=1", "--set", "batch=4")
    page.goto(Path("rates/report.html").absolute().as_uri())
    assert page.locator(".chart rect").count() == 1
    assert "Right on" in cli_here(*shlex.split(found.stdout.splitlines()[-1])[2:]).stdout
