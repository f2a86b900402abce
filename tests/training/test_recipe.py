import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tiny import colours

from keenlens import UsageError
from keenlens.training.recipe import Rate, Recipe, sweep
from keenlens.training.schedule import Phase, make_optimiser, rate_factor


@given(st.sampled_from(list(Recipe().describe())), st.text("0123456789.:e-autonf ", max_size=9))
def test_any_text_is_refused_or_survives_being_stored(name, text):
    try:
        recipe = Recipe().override({name: text})
    except UsageError as error:
        assert name in str(error)
    else:
        assert Recipe().override(recipe.describe()).describe() == recipe.describe()


def test_settings_are_read_as_typed():
    recipe = Recipe().override({"rate": "1e-4:1e-3", "weight-decay": "0", "average": "Off", "epochs": " 3"})
    assert (recipe.rate, recipe.weight_decay, recipe.average, recipe.epochs) == (Rate(1e-4, 1e-3), 0, False, 3)
    assert Recipe().override({"rate": "auto"}).rate is None


@pytest.mark.parametrize(
    "settings", [{"lr": 1}, {"rate": "1e-3:1e-4"}, {"epochs": 0}, {"size": "big"}, {"keep": "all"}]
)
def test_an_impossible_setting_is_named(settings):
    with pytest.raises(UsageError, match=next(iter(settings))):
        Recipe().override(settings)


def test_several_values_make_every_combination_up_to_a_limit():
    assert sweep({"size": "64,96", "epochs": [1], "batch": 8}) == [
        {"size": size, "epochs": 1, "batch": "8"} for size in ("64", "96")
    ]
    with pytest.raises(UsageError, match="400 runs"):
        sweep({"size": list(range(20)), "epochs": list(range(20))})


@given(st.sampled_from(["cosine", "one-cycle"]), st.floats(0.05, 0.9))
def test_the_rate_warms_up_to_its_peak_and_falls_to_nothing(schedule, warm_up):
    recipe = Recipe(schedule=schedule, warm_up=warm_up)
    rising, falling = (
        [rate_factor(recipe, done) for done in np.linspace(*ends)] for ends in ((0, warm_up), (warm_up, 1))
    )
    assert rising == sorted(rising) and falling == sorted(falling, reverse=True)
    assert [rising[0], rising[-1], falling[-1]] == pytest.approx([0.04, 1, 0])


def test_a_range_of_rates_runs_from_the_first_layer_to_the_head():
    network, exercise = colours()
    groups = make_optimiser(network, exercise.recipe, Phase(0, 1, Rate(1e-4, 1e-2), 0)).param_groups
    peaks = {id(weight): group["peak"] for group in groups for weight in group["params"]}
    rates = [peaks[id(weight)] for weight in network.parameters()]
    assert rates == sorted(rates)
    assert [rates[0], rates[-1]] == pytest.approx([1e-4, 1e-2])
