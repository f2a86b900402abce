"""Placing points as an exercise for the gradient loop."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from keenlens.media.decode import load_picture
from keenlens.tasks.points.drawing import cut_patch
from keenlens.tasks.points.heat_maps import heat_map_loss
from keenlens.tasks.points.recipes import PointsRecipe
from keenlens.tasks.points.shapes import box_around, centres, distances, into_box, known_mean, out_of_box, sides
from keenlens.tasks.points.trunks import STRIDES
from keenlens.tasks.points.windows import Wobble, cover, draw_windows, into_windows
from keenlens.training.augment import DRAWS, recolour, resample
from keenlens.training.hardware import Hardware
from keenlens.training.history import Validation
from keenlens.training.pictures import hold_pictures

# A held patch is this many frames wide, so that a turned or shifted window still finds picture.
ROOM = 1.5
# It has a little more detail than the network sees, as resampling blurs.
_DETAIL = 1.15
_BATCH = 32


@dataclass(frozen=True)
class Subjects:
    """For each: its picture, its `frames` [n, 4] and `points` [n, K, 2] in pixels, and the `units` [n] of its error."""

    paths: Sequence[Path]
    frames: np.ndarray
    points: np.ndarray
    units: np.ndarray
    least_side: int

    def hold(self, shape: tuple[int, int]) -> np.ndarray:
        """uint8 [n, height, width, 3]: each frame with room around it, and black beyond the picture."""
        height, width = (round(side * ROOM * _DETAIL) for side in shape)
        regions = box_around(centres(self.frames), ROOM * sides(self.frames))

        def cut(path: Path, rows: list[int]) -> list[np.ndarray]:
            picture = load_picture(path, self.least_side)
            return [np.asarray(cut_patch(picture, regions[row], (width, height))) for row in rows]

        return hold_pictures(self.paths, cut, (height, width, 3))


class Placing:
    """Rows are places among the `subjects`."""

    def __init__(
        self,
        subjects: Subjects,
        patches: np.ndarray,
        recipe: PointsRecipe,
        wobble: Wobble,
        mirror: np.ndarray | None,
        training: np.ndarray,
        validation: np.ndarray,
    ) -> None:
        self._subjects, self._patches, self._recipe, self._wobble = subjects, patches, recipe, wobble
        self._partners = None if mirror is None else torch.from_numpy(mirror)
        self._targets = torch.from_numpy(into_box(subjects.points, subjects.frames)).float()
        self._aspects = np.divide(*sides(subjects.frames).T[::-1])
        self._validation = (validation if len(validation) else training[:_BATCH])[: recipe.most_validation]
        self.rows = np.resize(training, max(len(training), recipe.least_epoch, 2))

    def batch(self, rows: np.ndarray, draws: Tensor) -> tuple[Tensor, Tensor]:
        aspect = float(self._aspects[rows].mean())
        windows = draw_windows(draws, self._wobble, aspect, mirror=self._partners is not None)
        targets = into_windows(self._targets[rows].to(draws.device), windows, self._partners)
        pixels = recolour(self._show(rows, windows), draws, self._wobble.colours)
        return cover(pixels, draws, self._recipe.cover), targets

    def loss(self, outputs: Tensor, targets: Tensor) -> Tensor:
        # A label far outside the frame is a mistake or cannot be seen, and would swamp the rest.
        taught = (targets.abs() < ROOM).all(2)
        targets = torch.where(taught[..., None], targets, 0)
        if self._recipe.head == "dense":
            losses = (outputs - targets).square().mean(2)
        else:
            rows, columns = (-(-side // STRIDES[0]) for side in self._recipe.shape)
            losses = heat_map_loss(outputs, targets, (rows, columns))
        return (losses * taught).sum() / taught.sum().clamp(min=1)

    def validate(self, network: nn.Module, hardware: Hardware) -> Validation:
        rows, subjects = self._validation, self._subjects
        outputs = self.answer(network, rows, hardware)
        pixels = distances(out_of_box(outputs[..., :2].numpy(), subjects.frames[rows]), subjects.points[rows])
        error = known_mean(pixels, 1) / subjects.units[rows]
        return Validation(self.loss(outputs, self._targets[rows]).item(), float(error.mean()))

    @torch.no_grad()
    def answer(self, network: nn.Module, rows: np.ndarray, hardware: Hardware, columns: int | None = None) -> Tensor:
        """The first `columns` of the network's outputs for these rows' frames."""
        outputs = []
        for part in np.array_split(rows, -(-len(rows) // _BATCH)):
            with hardware.autocast():
                pixels = self._show(part, torch.eye(2, 3, device=hardware.device).expand(len(part), 2, 3))
                outputs.append(network.eval()(pixels)[..., :columns].float().cpu().clone())
        return torch.cat(outputs)

    def examples(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Augmented uint8 pictures [count, height, width, 3], and their points from -1 to 1."""
        random = np.random.default_rng(0)
        pixels, targets = self.batch(
            random.choice(self.rows, count), torch.from_numpy(random.random((count, DRAWS), np.float32))
        )
        return pixels.permute(0, 2, 3, 1).byte().numpy(), targets.numpy()

    def _show(self, rows: np.ndarray, windows: Tensor) -> Tensor:
        patches = torch.from_numpy(self._patches[rows]).to(windows.device).permute(0, 3, 1, 2).float()
        return resample(patches, windows.float() / ROOM, self._recipe.shape, "zeros")
