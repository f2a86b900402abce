"""What every point-label format is read into.

Coordinates are pixels of the upright picture, with (0, 0) the centre of its top-left pixel. A box is
[left, top, right, bottom].
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from keenlens.datasets.samples import Action, Split, label_key, split_to_score
from keenlens.errors import PictureError
from keenlens.results import Skipped

# The size of a picture whose labels are fractions of its width and height.
FRACTIONS = (1.0, 1.0)
# Resizing rounds each side, which changes the proportions by up to this much.
_SAME_SHAPE = 0.02


@dataclass(frozen=True, eq=False)
class Subject:
    """`points` is [K, 2], with NaN for a point that is not labelled."""

    points: np.ndarray
    box: np.ndarray | None = None

    @property
    def labelled(self) -> np.ndarray:
        """bool [K]."""
        return ~np.isnan(self.points[:, 0])

    def scaled(self, factors: np.ndarray) -> Subject:
        """In a picture whose width and height are `factors` times this one's."""
        return Subject(rescale(self.points, factors), None if self.box is None else rescale(self.box, factors))


def rescale(coordinates: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """Points or boxes of a picture, in a copy whose width and height are `factors` times its own."""
    return ((coordinates.reshape(-1, 2) + 0.5) * factors - 0.5).reshape(coordinates.shape)


@dataclass(frozen=True, eq=False)
class Scene:
    """One picture. `subjects` is None if it is not labelled yet, and empty if there is nothing in it.

    `size` is the picture's size as the labels know it, if they say. `action` is what review decided, and `was` a
    hash of the labels that it decided on.
    """

    path: Path
    subjects: tuple[Subject, ...] | None = None
    split: Split = "train"
    group: str | None = None
    size: tuple[float, float] | None = None
    action: Action | None = None
    was: str | None = None

    @property
    def usable(self) -> bool:
        return self.subjects is not None and self.action != "drop"

    def fitted(self, size: tuple[int, int]) -> Scene:
        """With its labels in the pixels of the picture, which has this `size`."""
        if self.size is None or self.subjects is None:
            return replace(self, size=size)
        factors = np.divide(size, self.size)
        if self.size != FRACTIONS and abs(factors[0] / factors[1] - 1) > _SAME_SHAPE:
            raise PictureError(
                f"is {size[0]} x {size[1]} when upright, but was labelled at {self.size[0]:g} x {self.size[1]:g}. "
                "Use the picture that was labelled"
            )
        return replace(self, size=size, subjects=tuple(subject.scaled(factors) for subject in self.subjects))


@dataclass(frozen=True)
class PointSet:
    """`mirror`, if the labels state it, gives each point the place of its mirror image among the `names`."""

    source: Path
    names: tuple[str, ...]
    scenes: tuple[Scene, ...]
    skipped: tuple[Skipped, ...] = ()
    notes: tuple[str, ...] = ()
    mirror: tuple[int, ...] | None = None
    videos: tuple[Path, ...] = ()
    test_source: Path | None = None

    def source_of(self, scene: Scene) -> Path:
        return self.test_source if self.test_source and scene.split == "test" else self.source

    @property
    def held_out_split(self) -> Split | None:
        return split_to_score({scene.split for scene in self.scenes if scene.usable})

    @property
    def unusable(self) -> list[Skipped]:
        return [
            Skipped(str(scene.path), "dropped in review" if scene.action == "drop" else "has no points")
            for scene in self.scenes
            if not scene.usable
        ]

    def with_names(self, names: tuple[str, ...]) -> PointSet:
        """The same labels with their points in this order."""
        if names == self.names:
            return self
        reorder = reordering(self.names, names)
        scenes = (replace(one, subjects=one.subjects and tuple(map(reorder, one.subjects))) for one in self.scenes)
        return replace(self, names=names, scenes=tuple(scenes), mirror=None)


def reordering(old: Sequence[str], new: Sequence[str]) -> Callable[[Subject], Subject]:
    """From a subject whose points have the `old` names to one with the `new`. Those that it lacks are unlabelled."""
    own = {name_key(name): place for place, name in enumerate(old)}
    places = [own.get(name_key(name), -1) for name in new]
    return lambda subject: replace(subject, points=np.vstack([subject.points, [np.nan] * 2])[places])


def name_key(name: str) -> str:
    """Equal for spellings of one point's name: "Left ear" and "left_ear", or "07" and "7"."""
    return (name.lstrip("0") or "0") if name.isdigit() else label_key(re.sub(r"[\s_]+", "_", name.strip()))
