"""Running a keypoint model's two files on one picture."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from keenlens.datasets.points.records import rescale
from keenlens.errors import ModelError
from keenlens.media.decode import Picture
from keenlens.model.file import ModelFile, open_model
from keenlens.model.run_folder import FINDER_NAME
from keenlens.model.runtime import Session
from keenlens.tasks.points.shapes import distances, longer_side

# Below this score, the finder's best guess at a lone subject is unsure.
_SEEN = 0.25
# Two finds are one subject if their points are on average within this share of its size.
_REPEAT = 0.1


@dataclass(frozen=True)
class Details:
    """The task's own part of a model's metadata.

    `layout` names all the labels' points, of which the model's may be some. `finder` is the finder's identity,
    which its file repeats. `mean_shape` is where the points usually are, from -1 to 1: in
    their box if training had boxes (`boxed`), and otherwise in the picture.
    """

    layout: list[str]
    eye_corners: list[int] | None
    mean_shape: list[list[float]]
    boxed: bool
    single: bool
    whole_picture: bool
    finder: str | None


@dataclass(frozen=True)
class Found:
    """In the original picture's pixels: `box` [4], and `points` [K, 3] as x, y and confidence."""

    box: np.ndarray
    points: np.ndarray
    unsure: bool = False


class Stages:
    """The finder is opened when it is first needed, unless it is given."""

    def __init__(self, model: ModelFile, finder: Session | None = None) -> None:
        try:
            self.details = Details(**model.metadata.details)
        except TypeError as error:
            raise ModelError(f"{model.path}: has damaged metadata. Copy it again, or train again.") from error
        self.model, self._given_finder = model, finder

    @property
    def needs_boxes(self) -> bool:
        return not self.details.finder and not self.details.whole_picture

    def place(self, picture: Picture, boxes: Sequence[np.ndarray] | None = None) -> list[Found]:
        """One answer for each of the `boxes`, or else for each subject that is found."""
        pixels, shrunk, scores = picture.pixels, picture.scale, None
        if self.details.whole_picture and boxes is None:
            boxes = [np.array([0, 0, *picture.size]) - 0.5]
        if boxes is None:
            sighted = self._finder.run(pixels)
            boxes, scores = list(rescale(sighted["boxes"], 1 / shrunk)), sighted["scores"]
        found = []
        for index, box in enumerate(boxes):
            # Time and memory grow with a box, and nothing is to be seen far beyond the picture.
            near = rescale(box, shrunk).clip(-max(pixels.shape), 2 * max(pixels.shape)).astype(np.float32)
            given = () if self.details.whole_picture else (near,)
            answer = self.model.session.run(pixels, *given)
            points, present = answer["points"], bool(answer["present"])
            points[:, :2] = rescale(points[:, :2], 1 / shrunk)
            doubted = scores is not None and not (present and scores[index] >= _SEEN)
            if self.details.single or not doubted:
                found.append(Found(box, points, doubted))
        return found if scores is None else _without_repeats(found)

    @cached_property
    def _finder(self) -> Session:
        if self.needs_boxes:
            raise ModelError(f"{self.model.path}: was trained without a finder. Give boxes, or train it with one.")
        return self._given_finder or _open_finder(self.model.path.with_name(FINDER_NAME), self.details.finder)


def _without_repeats(found: list[Found]) -> list[Found]:
    """Different boxes can lead the placer to one subject. The first, which the finder was surest of, stays."""
    points = np.array([one.points[:, :2] for one in found])
    return [
        one
        for place, one in enumerate(found)
        if (distances(points[:place], points[place]).mean(1) > _REPEAT * longer_side(one.box)).all()
    ]


def stages_of(model: ModelFile) -> Stages:
    """The same for every call with one open model, so that its finder is opened once."""
    if "stages" not in model.companions:
        model.companions["stages"] = Stages(model)
    return model.companions["stages"]


def _open_finder(path: Path, identity: str | None) -> Session:
    remedy = f"Copy the run's {FINDER_NAME} beside its model, or give boxes."
    if not path.exists():
        raise ModelError(f"{path}: does not exist. {remedy}")
    if (finder := open_model(path)).metadata.details.get("identity") != identity:
        raise ModelError(f"{path}: belongs to another model. {remedy}")
    return finder.session
