"""Training rica on the shared loop, in one process or several."""

import json
import time
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from keenlens.features.views import Window, least_side_for
from keenlens.media.files import digest
from keenlens.model.graph import Graph
from keenlens.model.run_folder import CHECKPOINT_NAME, WEIGHTS_NAME
from keenlens.model.runtime import Session
from keenlens.tasks.discover.neurons import Neurons
from keenlens.tasks.discover.pile import Pile, capped_rows
from keenlens.tasks.discover.recipes import RicaRecipe
from keenlens.tasks.discover.rica import Objective, Rica, Whitener, untrained
from keenlens.tasks.discover.whitening import fit_whitening
from keenlens.training import team
from keenlens.training.checkpoint import Stored, serialise_tensors
from keenlens.training.export import append_network, export_network
from keenlens.training.hardware import Hardware, move_to_hardware
from keenlens.training.history import History, Validation
from keenlens.training.loop import Course, run_loop
from keenlens.training.options import Options
from keenlens.training.pictures import hold_windows
from keenlens.training.rate_finder import settle_rate

# An epoch is this many steps, however large the pile, so that validations are neither rare nor endless.
_EPOCH_STEPS = 250
_VALIDATION_SHARE, _MOST_VALIDATED = 0.03, 300
# Seconds for the export and the report, and for each picture's responses.
_FINISHING, _A_PICTURE = 5.0, 2e-4


@dataclass(frozen=True)
class Fitted:
    network: Rica
    whitener: Whitener
    recipe: RicaRecipe
    history: History
    hardware: Hardware
    pictures: np.ndarray


class Reconstructing:
    """The loop's rows are only slots: each draws its picture from all of `training`."""

    def __init__(self, pictures: np.ndarray, whitener: Whitener, batch: int, seed: int) -> None:
        self.pictures, self.whitener, self.rows = pictures, whitener, np.arange(_EPOCH_STEPS * batch)
        self.validation = capped_rows(
            len(pictures), min(1 + int(_VALIDATION_SHARE * len(pictures)), _MOST_VALIDATED), seed
        )
        self.training = np.delete(np.arange(len(pictures)), self.validation)

    def batch(self, rows: np.ndarray, draws: Tensor) -> tuple[Tensor, Tensor]:
        """Only mirrored. Shifts and zooms smear the aligned shapes that a concept's neuron forms on."""
        drawn = self.training[(draws[:, 0].cpu().double().numpy() * len(self.training)).astype(int)]
        pixels = as_planes(self.pictures[drawn]).to(draws.device)
        return self.whitener(torch.where(draws[:, 1, None, None, None] < 0.5, pixels.flip(3), pixels)), draws

    def loss(self, outputs: Tensor, targets: Tensor) -> Tensor:
        return outputs.sum((1, 2)).mean()

    def validate(self, network: nn.Module, hardware: Hardware) -> Validation:
        """The error is the share of the whitened pixels' variance that the first stage does not give back."""
        terms = network(self.whitener(as_planes(self.pictures[self.validation]).to(hardware.device)))
        return Validation(terms.sum((1, 2)).mean().item(), terms[:, 0, 0].mean().item())


def as_planes(pictures: np.ndarray) -> Tensor:
    return torch.from_numpy(pictures).permute(0, 3, 1, 2).contiguous().float()


def learn_neurons(pile: Pile, recipe: RicaRecipe, options: Options, folder: Path) -> Neurons:
    key = digest(json.dumps([recipe.describe(), options.seed, options.minutes, pile.digests]).encode())
    seconds = options.seconds_left - _FINISHING - _A_PICTURE * len(pile.paths)
    fitted = team.together(partial(_fit, pile.paths, recipe, options.seed, seconds, folder / CHECKPOINT_NAME, key))
    shape = (1, 3, recipe.size, recipe.size)

    def export(network: Rica) -> onnx.ModelProto:
        return export_network(network, (1, 3 * recipe.size**2), free=(0,))

    graph, network = Graph(), export(fitted.network)
    pixels = graph.op("Clip", Window(graph, recipe.size).pixels, 0.0, 255.0)
    (white,) = append_network(graph, export_network(fitted.whitener, shape), pixels, "whitening")
    embedding = graph.op("Flatten", white)
    graph.output("embedding", embedding, np.float32, [1, 3 * recipe.size**2])
    graph.output("responses", append_network(graph, network, embedding)[0], np.float32, None)
    session, weights = Session(network), {"network": fitted.network, "whitener": fitted.whitener}
    stored = Stored({name: module.state_dict() for name, module in weights.items()}, {})
    return Neurons(
        graph=graph.proto,
        untrained=export(untrained(recipe, options.seed)),
        embed=lambda rows: fitted.whitener(as_planes(fitted.pictures[rows])).flatten(1).numpy(),
        respond=lambda embeddings: next(iter(session.run(embeddings).values())),
        stages=np.repeat([1, 2, 3], [recipe.maps * one.output_side**2 for one in recipe.shapes]),
        backbone="rica",
        licence="no pretrained weights",
        least_side=least_side_for(recipe.size),
        settings=fitted.recipe.describe(),
        details={"recipe": fitted.recipe.describe(), "training": fitted.history.describe(fitted.hardware)},
        files={WEIGHTS_NAME: serialise_tensors(stored)},
        notes=fitted.history.notes,
    )


def _fit(paths: list[Path], recipe: RicaRecipe, seed: int, seconds: float, checkpoint: Path, key: str) -> Fitted:
    deadline, pictures = time.monotonic() + seconds, hold_windows(paths, recipe.size)
    objective = Objective(untrained(recipe, seed))
    hardware = move_to_hardware(objective, recipe.precision, channels_last=False)
    whitener = Whitener(fit_whitening(pictures)).to(hardware.device)
    exercise = Reconstructing(pictures, whitener, recipe.batch, seed)
    rate = settle_rate(objective, exercise, recipe, hardware, seed)
    course = Course(recipe, rate, seed, team.seconds_until(deadline), checkpoint, key, error="unexplained variance")
    history = run_loop(objective, exercise, course, hardware)
    return Fitted(objective.network.cpu(), whitener.cpu(), replace(recipe, rate=rate), history, hardware, pictures)
