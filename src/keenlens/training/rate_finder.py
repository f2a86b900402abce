"""The learning-rate range test (Smith 2017), for any task's network."""

import math

import numpy as np
from torch import nn

from keenlens.progress import log, progress_bar
from keenlens.training import team
from keenlens.training.hardware import Hardware
from keenlens.training.history import RangeTest
from keenlens.training.randomness import seeded
from keenlens.training.recipe import Rate, Recipe
from keenlens.training.schedule import Phase, make_optimiser, set_rates
from keenlens.training.stepper import Exercise, Stepper

_RATES = np.geomspace(1e-6, 1, 48).tolist()
_SMOOTHING = 0.8
# The test ends once the loss is this many times its lowest, and above where it began.
_BLOWN_UP = 3


def find_rate(network: nn.Module, exercise: Exercise, recipe: Recipe, hardware: Hardware, seed: int) -> RangeTest:
    """Train a copy at rising rates. The suggested range ends a decade below the rate at which the loss turns up."""
    trial = hardware.copy_of(network)
    stepper = Stepper(trial, exercise, hardware, recipe.batch, seed)
    optimiser = make_optimiser(trial, recipe, Phase(0, 1, Rate(1, 1), recipe.freeze if recipe.epochs else 1))
    losses: list[float] = []
    running = 0.0
    with seeded(seed), progress_bar("Trying learning rates", len(_RATES)) as show:
        for step, rate in enumerate(_RATES):
            set_rates(optimiser, rate)
            (loss,) = team.total([stepper.step(optimiser, step)])
            if not math.isfinite(loss):
                break
            running = _SMOOTHING * running + (1 - _SMOOTHING) * loss
            losses.append(running / (1 - _SMOOTHING ** (step + 1)))
            if step > 8 and losses[-1] > max(_BLOWN_UP * min(losses), 1.5 * losses[4]):
                break
            show(step + 1)
    high = _round(_RATES[turning_point(losses)] / 10)
    return RangeTest(_RATES[: len(losses)], losses, _round(high / 10), high)


def settle_rate(network: nn.Module, exercise: Exercise, recipe: Recipe, hardware: Hardware, seed: int) -> Rate:
    """The recipe's own, or else the range test's."""
    if recipe.rate:
        return recipe.rate
    found = find_rate(network, exercise, recipe, hardware, seed)
    log.info("The range test chose the rate %s", rate := Rate(found.low, found.high))
    return rate


def turning_point(losses: list[float]) -> int:
    """The last step that is nearly as low as the lowest. A network that already fits has a long, flat valley."""
    if len(losses) < 6:
        return 0
    settled = np.array(losses[4:])
    lowest = int(settled.argmin())
    return 4 + int(np.flatnonzero(settled <= settled[lowest] + 0.1 * (settled.max() - settled[lowest]))[-1])


def _round(rate: float) -> float:
    return float(f"{rate:.0e}")
