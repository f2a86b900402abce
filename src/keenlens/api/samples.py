"""Reading a data set without training on it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from keenlens.datasets import Dataset, Origin
from keenlens.datasets.points import PointSet
from keenlens.datasets.text import LineSet
from keenlens.datasets.voice import ClipSet
from keenlens.errors import PictureError
from keenlens.media.decode import load_picture
from keenlens.results import Data, Inputs, Skipped
from keenlens.results.tabular import Row
from keenlens.storage import StrPath
from keenlens.tasks import infer_task, task_function


def read(data: StrPath, *, task: str | None = None) -> Data:
    """The labelled samples of `data`, with corrections applied, as `train` would find them."""
    task = infer_task(Path(data), task)
    labels = task_function(task, "read")(Origin(Path(data)))
    listers: dict[str, Any] = {"classify": _pictures, "points": _subjects, "text": _lines, "voice": _clips}
    listed = list(listers[task](labels))
    samples, skipped = (
        [one for one in listed if isinstance(one, dict)],
        [one for one in listed if isinstance(one, Skipped)],
    )
    return Data(Path(data), task, samples, Inputs(len(samples), (*labels.skipped, *skipped), "sample"))


def _pictures(labels: Dataset) -> Iterator[Row | Skipped]:
    for one in (one for one in labels.samples if one.usable):
        yield {"path": str(one.path), "label": ";".join(one.labels or ()), "split": one.split, "group": one.group}
    yield from labels.unusable


def _subjects(labels: PointSet) -> Iterator[Row | Skipped]:
    for scene in (one for one in labels.scenes if one.usable):
        try:
            subjects = (scene.fitted(load_picture(scene.path, 1).size) if scene.size else scene).subjects
        except PictureError as error:
            yield Skipped(str(scene.path), str(error))
            continue
        for subject in subjects or ():
            box = (
                {}
                if subject.box is None
                else dict(zip(("left", "top", "right", "bottom"), subject.box.tolist(), strict=True))
            )
            places = zip(labels.names, subject.points.tolist(), strict=True)
            points = {
                f"{name}_{axis}": value for name, point in places for axis, value in zip("xy", point, strict=True)
            }
            yield {"path": str(scene.path), "split": scene.split, "group": scene.group, **box, **points}
    yield from labels.unusable


def _lines(labels: LineSet) -> Iterator[Row | Skipped]:
    for one in (one for one in labels.lines if one.usable):
        place = {"page": one.place.page, "outline": one.place.outline} if one.place else {}
        yield {"path": str(one.path), "text": one.text, "split": one.split, "group": one.group, **place}
    yield from labels.unusable


def _clips(labels: ClipSet) -> Iterator[Row]:
    for one in labels.clips:
        yield {
            **one.traits,
            "path": str(one.path),
            "face": one.face and str(one.face),
            "speaker": one.speaker,
            "split": one.split,
            "start": one.start,
        }
