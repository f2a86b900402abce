"""Placing points on new pictures and videos."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from keenlens.errors import DataError, PictureError, UsageError
from keenlens.media.decode import Picture, load_picture
from keenlens.media.files import is_video
from keenlens.media.video import Frame, open_video
from keenlens.model.file import ModelFile
from keenlens.model.inference import Input
from keenlens.progress import map_on_cores
from keenlens.results import Inputs, Placement, Placements, Skipped
from keenlens.tasks.points.shapes import sides
from keenlens.tasks.points.stages import Found, stages_of
from keenlens.tasks.points.tracking import Tracker

# For an input and its picture: its subjects' boxes, or None to find them.
BoxSource = Callable[[Input, Picture], Sequence[np.ndarray] | None]


def predict(model: ModelFile, inputs: Sequence[Input], boxes: object = None) -> Placements:
    """`boxes` is one or more boxes for every input, or labels that have each picture's own."""
    stages, boxes_of = stages_of(model), _box_source(boxes)

    def place(item: Input, frame: np.ndarray | None = None) -> list[Found]:
        picture = load_picture(item.source if frame is None else frame, model.metadata.least_side)
        return stages.place(picture, boxes_of(item, picture))

    def on_picture(item: Input) -> list[Found] | Skipped | None:
        try:
            return None if isinstance(item.source, Path) and is_video(item.source) else place(item)
        except PictureError as error:
            return Skipped(item.name, str(error))

    entries: list[Placement] = []
    skipped, pictures, videos = [], [], dict[str, list[float]]()
    outcomes = list(map_on_cores(on_picture, inputs, f"Looking at {len(inputs):,} files"))
    for item, outcome in zip(inputs, outcomes, strict=True):
        if isinstance(outcome, Skipped):
            skipped.append(outcome)
        elif outcome is not None:
            pictures.append(item.name)
            entries += [_entry(item, one) for one in outcome]
        else:
            times, fault = _follow(item, place, entries, numbered=stages.details.single or boxes is not None)
            videos |= {item.name: times} if times else {}
            skipped += (
                [Skipped(item.name, f"from frame {len(times):,} on: {fault}" if times else fault)] if fault else []
            )
    return Placements(
        entries, Inputs(len(pictures) + len(videos), tuple(skipped)), tuple(model.metadata.labels), pictures, videos
    )


def _follow(
    item: Input, place: Callable[[Input, np.ndarray], list[Found]], entries: list[Placement], *, numbered: bool
) -> tuple[list[float], str]:
    """Add a video's entries. Returns its frames' times, and why it could not be read to the end, if so.

    `numbered` subjects come in the same order in every frame.
    """

    def on_frame(frame: Frame) -> tuple[float, list[Found]]:
        return frame.time, place(item, frame.pixels)

    times: list[float] = []
    tracker = Tracker()
    try:
        with open_video(Path(item.name)) as video:
            for time, found in map_on_cores(on_frame, video.frames(), f"Watching {item.name}", video.frame_count):
                numbers = range(len(found)) if numbered else tracker.follow(time, found)
                entries += [
                    _entry(item, one, len(times), round(time, 6), n) for one, n in zip(found, numbers, strict=True)
                ]
                times.append(round(time, 6))
    except PictureError as error:
        return times, str(error)
    return times, video.fault or ("" if times else "has no frames")


def _entry(
    item: Input, found: Found, frame: int | None = None, time: float | None = None, subject: int | None = None
) -> Placement:
    return Placement(
        item.name, tuple(found.box.astype(float).round(2).tolist()), found.points, found.unsure, frame, time, subject
    )


def _box_source(boxes: object) -> BoxSource:
    if boxes is None:
        return lambda item, picture: None
    if isinstance(boxes, str | os.PathLike):
        return _boxes_in_labels(Path(boxes))
    wrong = UsageError("A box is four numbers: left, top, right and bottom, with the right beyond the left.")
    try:
        fixed = np.array(boxes, float, ndmin=2)
    except (TypeError, ValueError) as error:
        raise wrong from error
    fixed = fixed.reshape(0, 4) if not fixed.size else fixed
    if fixed.shape[1:] != (4,) or not (sides(fixed) > 0).all() or not np.isfinite(fixed).all():
        raise wrong
    return lambda item, picture: list(fixed)


def _boxes_in_labels(source: Path) -> BoxSource:
    from keenlens.datasets.points import read_points

    labelled = (
        one for one in read_points(source).scenes if one.subjects and all(s.box is not None for s in one.subjects)
    )
    if not (scenes := {scene.path.resolve(): scene for scene in labelled}):
        raise DataError(f"{source}: has no boxes. Leave it out, and the subjects are found.")

    def boxes_of(item: Input, picture: Picture) -> list[np.ndarray] | None:
        scene = scenes.get(item.source.resolve()) if isinstance(item.source, Path) else None
        return [one.box for one in scene.fitted(picture.size).subjects or () if one.box is not None] if scene else None

    return boxes_of
