"""A trained rica network, as the trunk of a classifier."""

from pathlib import Path

import torch
from torch import Tensor, nn

from keenlens.errors import ModelError
from keenlens.features.dinov2 import DEVIATION, MEAN
from keenlens.model.run_folder import WEIGHTS_NAME, read_metrics
from keenlens.tasks.discover.recipes import RicaRecipe
from keenlens.tasks.discover.rica import Rica, Whitener, untrained
from keenlens.training.checkpoint import read_tensors

# What suits so small a network better than the recipe's own settings.
CLASSIFIER_SETTINGS = {"augment": "mirror", "rate": "3e-3", "epochs": 30}


class Trunk(nn.Module):
    """Pictures, normalised as for ImageNet, to the outputs of every stage."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, whitener: Whitener, network: Rica) -> None:
        super().__init__()
        self.whitener, self.network = whitener, network
        for name, values in (("mean", MEAN), ("deviation", DEVIATION)):
            self.register_buffer(name, torch.from_numpy(255 * values).view(3, 1, 1), persistent=False)

    def forward(self, pictures: Tensor) -> Tensor:
        return self.network(self.whitener(pictures * self.deviation + self.mean))


def read_trunk(run: Path, *, pretrained: bool = True, seed: int = 0) -> Trunk:
    """Unless `pretrained`, only the shape and the whitening are the run's."""
    stored, network = (
        read_tensors(run / WEIGHTS_NAME).sets,
        untrained(RicaRecipe().override(read_metrics(run)["recipe"]), seed),
    )
    try:
        if pretrained:
            network.load_state_dict(stored["network"])
        return Trunk(Whitener(stored["whitener"]), network)
    except (KeyError, RuntimeError) as error:
        raise ModelError(f"{run / WEIGHTS_NAME}: is not this run's network. Run discover again.") from error
