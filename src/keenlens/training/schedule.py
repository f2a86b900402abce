"""Which weights learn, and how fast, at each moment of a run."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from keenlens.training.muon import Muon
from keenlens.training.recipe import Rate, Recipe

_DEPTHS = 6


@dataclass(frozen=True)
class Phase:
    """A stretch of the run with its own cycle of rates. `start` and `end` are shares of the whole run."""

    start: float
    end: float
    rate: Rate
    freeze: float


def plan_phases(recipe: Recipe, rate: Rate) -> list[Phase]:
    turn = recipe.head_epochs / (recipe.head_epochs + recipe.epochs)
    phases = [Phase(0, turn, Rate(recipe.head_rate, recipe.head_rate), 1.0), Phase(turn, 1, rate, recipe.freeze)]
    return [phase for phase in phases if phase.end > phase.start]


def rate_factor(recipe: Recipe, done: float) -> float:
    """The share of the peak rate, once the share `done` of a phase is over."""
    if done < recipe.warm_up:
        rise = done / recipe.warm_up
        return 0.04 + 0.96 * ((1 - math.cos(math.pi * rise)) / 2 if recipe.schedule == "one-cycle" else rise)
    if recipe.schedule == "constant":
        return 1.0
    fallen = (done - recipe.warm_up) / (1 - recipe.warm_up)
    return 1 - fallen if recipe.schedule == "linear" else (1 + math.cos(math.pi * fallen)) / 2


def make_optimiser(network: nn.Module, recipe: Recipe, phase: Phase) -> torch.optim.Optimizer:
    """Freeze the first layers, and spread the phase's range of rates over the rest, with the top for `network.head`.

    Depth is the order in which a module lists its weights, which is from input to output in timm's networks.
    """
    head = [weight for name, weight in network.named_parameters() if name.startswith("head.")]
    trunk = [weight for name, weight in network.named_parameters() if not name.startswith("head.")]
    frozen = round(phase.freeze * len(trunk)) if head else 0
    for place, weight in enumerate(trunk):
        weight.requires_grad_(place >= frozen)
    layers = [[trunk[place] for place in part] for part in np.array_split(np.arange(frozen, len(trunk)), _DEPTHS)]
    rates = np.geomspace(phase.rate.low, phase.rate.high, _DEPTHS + 1).tolist()
    groups = [
        {"params": weights, "peak": rate, "weight_decay": recipe.weight_decay * decays}
        for layer, rate in zip([*layers, head], rates, strict=True)
        for decays in (False, True)
        if (weights := [weight for weight in layer if (weight.ndim > 1) == decays])
    ]
    if recipe.optimiser == "sgd":
        return torch.optim.SGD(groups, momentum=0.9, fused=True)
    return (Muon if recipe.optimiser == "muon" else torch.optim.AdamW)(groups, betas=(0.9, 0.99), fused=True)


def set_rates(optimiser: torch.optim.Optimizer, factor: float, one_cycle: bool = False) -> None:
    """In the one-cycle policy, momentum falls as the rate rises."""
    momentum = 0.95 - 0.1 * factor if one_cycle else 0.9
    for group in optimiser.param_groups:
        group["lr"] = group["peak"] * factor
        group.update({"betas": (momentum, group["betas"][1])} if "betas" in group else {"momentum": momentum})
