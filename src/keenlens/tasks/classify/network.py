"""A classifier that learns by gradients: a trunk, a linear head, and the exercise that trains them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from keenlens.datasets.splits import balanced_sample
from keenlens.errors import UsageError
from keenlens.features.kernel import exact_ridge
from keenlens.tasks.classify.calibration import calibrate
from keenlens.tasks.classify.settings import ClassifierRecipe
from keenlens.training.augment import AUGMENTATIONS, augment
from keenlens.training.hardware import Hardware
from keenlens.training.history import Validation
from keenlens.training.networks import Normalise

_HEAD_ROWS = 1000
_HEAD_PENALTY = 0.5
_MOST_REPEATS = 4


class Classifier(nn.Module):
    """`trunk` maps normalised pictures to vectors. If those have one number a class, they are the scores."""

    def __init__(self, trunk: nn.Module, size: int, classes: int) -> None:
        super().__init__()
        self.normalise, self.trunk = Normalise(trunk), trunk
        with torch.no_grad():
            try:
                width = trunk.eval()(torch.zeros(2, 3, size, size)).flatten(1).shape[1]
            except (AssertionError, AttributeError, RuntimeError) as error:
                raise UsageError(
                    f"The network gives no vector for {size} px RGB pictures ({error}). Set its size."
                ) from error
        self.head = nn.Identity() if width == classes else nn.Linear(width, classes)

    def forward(self, pixels: Tensor) -> Tensor:
        """Float [n, 3, size, size] from 0 to 255, to scores [n, classes]."""
        return self.head(self.embed(pixels))

    def embed(self, pixels: Tensor) -> Tensor:
        pixels = self.normalise(pixels)
        # Convolutions are far faster with the channels last. A user's module may rely on the usual layout.
        fast = pixels.contiguous(memory_format=torch.channels_last) if self.is_timm else pixels
        return self.trunk(fast).flatten(1)

    def inherit(self, state: Mapping[str, Tensor], earlier_classes: list[str], classes: list[str]) -> np.ndarray:
        """Take an earlier network's trunk, and its head for the classes that it knew: bool [classes]."""
        try:
            self.trunk.load_state_dict({name[6:]: value for name, value in state.items() if name.startswith("trunk.")})
        except RuntimeError as error:
            raise UsageError("The earlier run's weights do not fit this network. Keep its size and module.") from error
        known = np.isin(classes, earlier_classes)
        for name, weights in self.head.state_dict().items():
            for column in np.flatnonzero(known) if f"head.{name}" in state else ():
                weights[column] = state[f"head.{name}"][earlier_classes.index(classes[column])]
        return known

    @property
    def is_timm(self) -> bool:
        return hasattr(self.trunk, "pretrained_cfg")


class Explained(nn.Module):
    """Views of one picture to their mean scores [1, classes] and embedding [1, width], and a map of the first view.

    The map is each cell's vote for the answer or, where the head does not read cells directly, its strength.
    """

    def __init__(self, classifier: Classifier) -> None:
        super().__init__()
        self.classifier = classifier

    def forward(self, views: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        trunk, head = self.classifier.trunk, self.classifier.head
        if not self.classifier.is_timm:
            embedding = self.classifier.embed(views).mean(0, keepdim=True)
            return head(embedding), embedding, embedding[:, :1] * 0
        maps = trunk.forward_features(self.classifier.normalise(views))  # type: ignore[operator]
        embedding = trunk.forward_head(maps).mean(0, keepdim=True)  # type: ignore[operator]
        scores, cells = head(embedding), maps[0]
        if cells.ndim == 2:
            side = int(int(cells.shape[0]) ** 0.5)
            cells = cells[-side * side :].reshape(side, side, -1)
        elif cells.shape[0] == trunk.num_features:
            cells = cells.permute(1, 2, 0)
        if isinstance(head, nn.Linear) and cells.shape[2] == head.in_features:
            heat = cells @ head.weight[scores[0].argmax()]
        else:
            heat = cells.square().sum(2)
        return scores, embedding, heat - heat.min()


@dataclass
class Classifying:
    """`pictures` is uint8 [n, size, size, 3] and `targets` bool [n, classes]. The other arrays are row numbers."""

    pictures: np.ndarray
    targets: np.ndarray
    training: np.ndarray
    validation: np.ndarray
    multi_label: bool
    recipe: ClassifierRecipe

    def __post_init__(self) -> None:
        self.rows = self.training
        if self.recipe.balance:
            # Halfway to equal classes: further, and the few pictures of a rare class are learned by heart.
            sizes = self.targets[self.training].sum(0)
            repeats = (self.targets[self.training] * np.sqrt(sizes.max() / np.maximum(sizes, 1))).max(1)
            self.rows = np.repeat(self.training, np.clip(np.rint(repeats), 1, _MOST_REPEATS).astype(int))

    def batch(self, rows: np.ndarray, draws: Tensor) -> tuple[Tensor, Tensor]:
        pixels = augment(
            torch.from_numpy(self.pictures[rows]).to(draws.device), draws, AUGMENTATIONS[self.recipe.augment]
        )
        return pixels, torch.from_numpy(self.targets[rows]).to(draws.device, torch.float32)

    def loss(self, outputs: Tensor, targets: Tensor, smoothing: float | None = None) -> Tensor:
        smoothing = self.recipe.smoothing if smoothing is None else smoothing
        if self.multi_label:
            return functional.binary_cross_entropy_with_logits(outputs, targets * (1 - smoothing) + smoothing / 2)
        return functional.cross_entropy(outputs, targets, label_smoothing=smoothing)

    def validate(self, network: nn.Module, hardware: Hardware) -> Validation:
        assert isinstance(network, Classifier)
        scores = network.head(self.embed(network, self.validation, hardware)).cpu()
        targets = torch.from_numpy(self.targets[self.validation])
        chosen = scores > 0 if self.multi_label else functional.one_hot(scores.argmax(1), scores.shape[1]).bool()
        return Validation(
            self.loss(scores, targets.float(), 0).item(), (chosen != targets).any(1).float().mean().item()
        )

    @torch.no_grad()
    def fit_head(self, network: Classifier, hardware: Hardware) -> None:
        """Start from the best linear head, so that the first gradients do not tear up the pretrained trunk."""
        if not isinstance(network.head, nn.Linear):
            return
        rows = self.training[balanced_sample(self.targets[self.training], _HEAD_ROWS, seed=0)]
        rows = np.random.default_rng(0).permutation(rows)
        # A start that may ship keeps its pretrained batch statistics, which on photos beat a small set's own.
        # Any other is fitted to what batch normalisation will give in the first step.
        network.train(not (self.recipe.keep == "best" and self.recipe.pretrained and network.is_timm))
        embeddings, targets = self.embed(network, rows, hardware).cpu().numpy(), self.targets[rows]
        centre = embeddings.mean(0)
        spread = np.square(embeddings - centre).sum(1).mean() + 1e-9
        centred = embeddings - centre
        solution = exact_ridge(centred @ centred.T / spread, np.arange(len(rows)), _HEAD_PENALTY)(
            targets - targets.mean(0)
        )
        calibration = calibrate(solution.held_out, targets, self.multi_label)
        weights = calibration.gain * solution.weights.T @ centred / spread
        network.head.weight.copy_(torch.from_numpy(weights))
        network.head.bias.copy_(torch.from_numpy(calibration.bias - weights @ centre))

    def embed(self, network: Classifier, rows: np.ndarray, hardware: Hardware) -> Tensor:
        parts = []
        for part in np.array_split(rows, max(1, len(rows) // self.recipe.batch)):
            pictures = torch.from_numpy(self.pictures[part]).to(hardware.device)
            with hardware.autocast():
                parts.append(network.embed(pictures.permute(0, 3, 1, 2).contiguous().float()).float())
        return torch.cat(parts)
