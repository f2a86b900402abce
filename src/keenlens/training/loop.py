"""The gradient loop: a schedule fitted to a budget, with validation, averaging, resuming and Ctrl-C."""

import math
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from statistics import fmean

import torch
from torch import Tensor, nn

from keenlens.errors import TrainingError
from keenlens.progress import catching_interrupt, log, progress_bar
from keenlens.storage import write_whole
from keenlens.training import team
from keenlens.training.checkpoint import Stored, read_tensors, serialise_tensors
from keenlens.training.hardware import Hardware
from keenlens.training.history import History, Point
from keenlens.training.randomness import seeded
from keenlens.training.recipe import Rate, Recipe
from keenlens.training.schedule import Phase, make_optimiser, plan_phases, rate_factor, set_rates
from keenlens.training.stepper import Exercise, Stepper

# A kill loses at most this much work, and saving costs about 1% of the time.
CHECKPOINT_SECONDS = 30.0
# Under a time budget: at most this many validations, taking at most this share of it, by which weights are kept.
_VALIDATIONS = 12
_VALIDATING_SHARE = {"best": 0.1, "last": 0.03}
# The average follows about the last tenth of the steps so far, and is brought up to date every few steps.
_AVERAGE_POWER = 10
_AVERAGE_EVERY = 4
# Training has diverged once the smoothed loss is this many times both its start and a guess's.
_DIVERGED = 20


@dataclass(frozen=True)
class Course:
    """With `seconds`, the recipe's epochs only set the phases' proportions. `key` names the job in its `checkpoint`.

    `before_step` is told the share that is done, and the history so far. `error` names what validation measures.
    """

    recipe: Recipe
    rate: Rate
    seed: int
    seconds: float | None = None
    checkpoint: Path | None = None
    key: str = ""
    title: str = "Training"
    before_step: Callable[[float, History], None] | None = None
    error: str = "error rate"


def run_loop(network: nn.Module, exercise: Exercise, course: Course, hardware: Hardware) -> History:
    """Train `network` in place, and leave it with the weights to ship."""
    with seeded(course.seed):
        return _Loop(network, exercise, course, hardware).run()


class _Loop:
    def __init__(self, network: nn.Module, exercise: Exercise, course: Course, hardware: Hardware) -> None:
        started = time.perf_counter()
        self.network, self.exercise, self.course, self.hardware = network, exercise, course, hardware
        self.recipe = recipe = course.recipe
        self.stepper = Stepper(network, exercise, hardware, recipe.batch, course.seed)
        self.phases = plan_phases(recipe, course.rate)
        self.averaged = hardware.copy_of(network) if recipe.average else network
        self.followed = list(zip(self.averaged.state_dict().values(), network.state_dict().values(), strict=True))
        self.history = History()
        self.done = self.validation_seconds = 0.0
        self.losses: list[float] = []
        self.best: dict[str, Tensor] = {}
        self._begin(self.phases[0])
        if course.seconds:
            # A process's first optimiser imports a second's worth of PyTorch.
            left = course.seconds - team.from_leader(time.perf_counter() - started)
            self.course = replace(course, seconds=max(left, course.seconds / 2))

    def run(self) -> History:
        self._resume()
        history = self.history
        started = saved = time.perf_counter()
        if self.recipe.keep == "best" and not history.steps:
            # The start may be the best there is: a fitted head, or an earlier run.
            self._validate()
        earlier, first_loss, smooth_loss = history.seconds, None, 0.0
        with catching_interrupt() as interrupted, progress_bar(f"{self.course.title} on {self.hardware}", 1) as show:
            while self.done < 1 and not history.interrupted:
                if self.done >= self.phase.end - 1e-9:
                    self._begin(self.phases[-1])
                if self.course.before_step:
                    self.course.before_step(self.done, history)
                within = (self.done - self.phase.start) / (self.phase.end - self.phase.start)
                set_rates(self.optimiser, rate_factor(self.recipe, max(within, 0)), self.recipe.schedule == "one-cycle")
                own_loss = self.stepper.step(self.optimiser, history.steps)
                history.steps += 1
                # Every process goes by the leader's clock, and stops if any was interrupted.
                clock = earlier + time.perf_counter() - started if team.rank() == 0 else 0
                loss, history.seconds, stops = team.total([own_loss, clock, interrupted()])
                history.interrupted = stops > 0
                self.losses.append(loss)
                first_loss, smooth_loss = first_loss or loss, 0.8 * smooth_loss + 0.2 * loss
                if not smooth_loss < _DIVERGED * max(first_loss, 1):
                    raise self._diverged(loss)
                before, self.done = self.done, self._share_done()
                if self.averaged is not self.network and (history.steps - 1) % _AVERAGE_EVERY == 0:
                    self._average()
                if history.interrupted or self._validation_due(before):
                    self._validate()
                if self.done < 1 and time.perf_counter() - saved > CHECKPOINT_SECONDS:
                    self._save()
                    saved = time.perf_counter()
                show(self.done)
        if self.recipe.keep == "best" or history.interrupted:
            self.network.load_state_dict(self.best)
        else:
            self.network.load_state_dict(self.averaged.state_dict())
            history.kept = history.steps
        history.seconds = earlier + time.perf_counter() - started
        history.network_seconds += self.stepper.network_seconds
        return history

    def _begin(self, phase: Phase) -> None:
        self.phase, self.optimiser = phase, make_optimiser(self.network, self.recipe, phase)

    def _share_done(self) -> float:
        epochs, recipe = self.history.steps / self.stepper.steps_an_epoch, self.recipe
        if self.course.seconds:
            return max(self.history.seconds / self.course.seconds, epochs / recipe.most_epochs)
        return epochs / (recipe.head_epochs + recipe.epochs)

    def _validation_due(self, done_before: float) -> bool:
        if self.course.seconds:
            since = self.history.seconds - (self.history.points[-1].seconds if self.history.points else 0)
            reached = int(self.done * _VALIDATIONS) > int(done_before * _VALIDATIONS)
            return self.done >= 1 or (reached and since * _VALIDATING_SHARE[self.recipe.keep] > self.validation_seconds)
        return self.history.steps % self.stepper.steps_an_epoch == 0

    @torch.no_grad()
    def _average(self) -> None:
        steps = self.history.steps
        weight = 1 - (max(steps - _AVERAGE_EVERY, 0) / steps) ** _AVERAGE_POWER
        for mean, latest in self.followed:
            mean.lerp_(latest, weight) if mean.is_floating_point() else mean.copy_(latest)

    @torch.no_grad()
    def _validate(self) -> None:
        history, started = self.history, time.perf_counter()
        result = team.from_leader(
            self.exercise.validate(self.averaged.eval(), self.hardware) if not team.rank() else None
        )
        assert result is not None
        self.validation_seconds = team.from_leader(time.perf_counter() - started)
        history.network_seconds += self.validation_seconds
        if not math.isfinite(result.loss):
            raise self._diverged(result.loss)
        if all(result.loss < point.validation_loss for point in history.points):
            self.best = {name: tensor.clone() for name, tensor in self.averaged.state_dict().items()}
            history.kept = history.steps
        epoch, training_loss = history.steps / self.stepper.steps_an_epoch, fmean(self.losses) if self.losses else None
        history.points.append(Point(history.steps, epoch, history.seconds, training_loss, result.loss, result.error))
        self.losses = []
        if not team.rank():
            log.info(f"Epoch {epoch:.3g}: {self.course.error} {result.error:.1%}, validation loss {result.loss:.3f}")

    def _diverged(self, loss: float) -> TrainingError:
        return TrainingError(
            f"Training diverged at step {self.history.steps}: the loss is {loss:.3g} at a rate of {self.phase.rate}. "
            "Lower the rate, or let the range test choose it with --set rate=auto."
        )

    def _save(self) -> None:
        if not self.course.checkpoint or team.rank():
            return
        state = self.optimiser.state_dict()["state"]
        sets = {
            "network": self.network.state_dict(),
            "averaged": self.averaged.state_dict() if self.recipe.average else {},
            "best": self.best,
            "optimiser": {f"{place}/{name}": value for place, entry in state.items() for name, value in entry.items()},
        }
        history = asdict(self.history)
        history["network_seconds"] += self.stepper.network_seconds
        facts = {"done": self.done, "phase": self.phases.index(self.phase), "losses": self.losses, "history": history}
        write_whole(self.course.checkpoint, serialise_tensors(Stored(sets, {"key": self.course.key, **facts})))

    def _resume(self) -> None:
        path = self.course.checkpoint
        stored = team.from_leader(read_tensors(path) if path and not team.rank() and path.exists() else None)
        if stored is None or stored.facts["key"] != self.course.key:
            return
        facts, history = stored.facts, stored.facts["history"]
        points = [Point(**point) for point in history["points"]]
        self.history = History(**history | {"points": points, "resumed_from": history["steps"], "interrupted": False})
        self.done, self.losses, self.best = facts["done"], facts["losses"], dict(stored.sets.get("best", {}))
        self.averaged.load_state_dict(stored.sets.get("averaged", stored.sets["network"]))
        self.network.load_state_dict(stored.sets["network"])
        self._begin(self.phases[facts["phase"]])
        weights = [weight for group in self.optimiser.param_groups for weight in group["params"]]
        for key, value in stored.sets["optimiser"].items():
            place, _, name = key.partition("/")
            weight = weights[int(place)]
            # The fused optimisers pair numbers by their place in memory, so a state is laid out as its weight is.
            restored = torch.empty_like(weight).copy_(value) if value.shape == weight.shape else value.to(weight.device)
            self.optimiser.state[weight][name] = restored
        if not team.rank():
            log.info("Resuming from step %d", self.history.steps)
