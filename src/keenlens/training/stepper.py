"""One gradient step, shared by the loop and the rate finder."""

import time
from typing import Protocol

import numpy as np
import torch
from torch import Tensor, nn

from keenlens.training import team
from keenlens.training.augment import DRAWS
from keenlens.training.hardware import Hardware
from keenlens.training.history import Validation


class Exercise(Protocol):
    """What a task gives the loop. `rows` make up one epoch, and may repeat."""

    rows: np.ndarray

    def batch(self, rows: np.ndarray, draws: Tensor) -> tuple[Tensor, Tensor]:
        """Inputs and targets on the device of `draws`, [n, DRAWS] uniform numbers that are its only randomness."""

    def loss(self, outputs: Tensor, targets: Tensor) -> Tensor:
        """The mean over the batch."""

    def validate(self, network: nn.Module, hardware: Hardware) -> Validation: ...


class Stepper:
    """Everything random in a step follows from the seed and the step's number, so any step can be resumed."""

    def __init__(self, network: nn.Module, exercise: Exercise, hardware: Hardware, batch: int, seed: int) -> None:
        self._network, self._exercise, self._hardware, self._seed = network, exercise, hardware, seed
        self._scaler = hardware.scaler()
        network.train()
        # Batches are evened out, since a last small one would upset batch normalisation.
        self.steps_an_epoch = max(1, len(exercise.rows) // max(batch, 2 * team.size()))
        self.network_seconds = 0.0

    def step(self, optimiser: torch.optim.Optimizer, number: int) -> float:
        """Returns this process's share of the batch's mean loss."""
        epoch, place = divmod(number, self.steps_an_epoch)
        order = np.random.default_rng([self._seed, 0, epoch]).permutation(self._exercise.rows)
        rows = np.array_split(order, self.steps_an_epoch)[place]
        random = np.random.default_rng([self._seed, 1, number])
        draws = torch.from_numpy(random.random((len(rows), DRAWS), np.float32))
        torch.manual_seed(int(random.integers(2**31)) + team.rank())
        mine = slice(team.rank(), None, team.size())
        inputs, targets = self._exercise.batch(rows[mine], draws[mine].to(self._hardware.device))

        started = time.perf_counter()
        if not self._network.training:
            self._network.train()
        with self._hardware.autocast():
            outputs = self._network(inputs)
        loss = self._exercise.loss(outputs.float(), targets) * (len(rows[mine]) / len(rows))
        self._scaler.scale(loss).backward()  # type: ignore[no-untyped-call]
        value = loss.item()
        self.network_seconds += time.perf_counter() - started

        if team.size() > 1:
            _sum_over_processes([weight.grad for weight in self._network.parameters() if weight.grad is not None])
        self._scaler.step(optimiser)
        self._scaler.update()
        # Keeping the gradients' memory makes a small network's step a tenth faster on a processor.
        optimiser.zero_grad(set_to_none=False)
        return value


def _sum_over_processes(gradients: list[Tensor]) -> None:
    joined = torch.cat([gradient.reshape(-1) for gradient in gradients])
    torch.distributed.all_reduce(joined)
    for gradient, summed in zip(gradients, joined.split([each.numel() for each in gradients]), strict=True):  # type: ignore[no-untyped-call]
        gradient.copy_(summed.view(gradient.shape))
