"""A network and an exercise that train in a moment."""

import numpy as np
import torch
from torch import nn

from keenlens.tasks.classify.network import Classifier, Classifying
from keenlens.tasks.classify.settings import ClassifierRecipe
from keenlens.training.hardware import Hardware

CPU = Hardware(torch.device("cpu"), None)
QUICK = {"size": 32, "epochs": 2, "batch": 8, "precision": "float32"}


def tiny_trunk(*extra):
    """It has no batch normalisation, so a batch can be shared among processes without changing the result."""
    torch.manual_seed(0)
    return nn.Sequential(nn.Conv2d(3, 8, 3, 2), *extra, nn.ReLU(), nn.AdaptiveAvgPool2d(2), nn.Flatten())


def colours(**settings):
    """A network, and the exercise of telling reddish noise from greenish."""
    recipe = ClassifierRecipe(size=16, batch=8, epochs=4).override(settings)
    targets = np.eye(2, dtype=bool)[np.arange(64) % 2]
    pictures = np.random.default_rng(0).integers(0, 200, (64, 16, 16, 3), np.uint8)
    pictures[..., :2] += (40 * targets[:, None, None]).astype(np.uint8)
    network = Classifier(tiny_trunk(nn.BatchNorm2d(8), nn.Dropout(0.1)), 16, 2)
    return network, Classifying(pictures, targets, np.arange(48), np.arange(48, 64), False, recipe)


def weights_of(network):
    return torch.cat([value.flatten().float() for value in network.state_dict().values()])
