"""Using a trained model. Nothing here needs PyTorch or the network."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from keenlens.api.sorting import check_outputs, sort_pictures, write_predictions
from keenlens.errors import DataError, UsageError
from keenlens.media.decode import PictureSource
from keenlens.model.file import open_model
from keenlens.model.inference import Input, list_inputs
from keenlens.results import Evaluation, Placements, Predictions, Readings
from keenlens.storage import StrPath
from keenlens.tasks import task_function

Pictures = PictureSource | Iterable[PictureSource]
Boxes = StrPath | Sequence[float] | Sequence[Sequence[float]]

_MODEL_KINDS = {
    "classify": "classifier",
    "points": "keypoint model",
    "text": "text reader",
    "voice": "voice model",
    "discover": "set of concepts",
}
_TASKS_OF_OPTION = {"copy_to": ("classify", "discover"), "boxes": ("points",), "draw": ("points",), "layout": ("text",)}


class Model:
    """An open model file. Many threads may use it at once."""

    def __init__(self, path: StrPath) -> None:
        self._file = open_model(Path(path))
        self.path = self._file.path
        self.task = self._file.metadata.task
        self.labels = tuple(self._file.metadata.labels)

    def __repr__(self) -> str:
        return f"Model({str(self.path)!r})"

    def predict(self, pictures: Pictures, *, boxes: Boxes | None = None, layout: str | None = None) -> Predictions[Any]:
        """Answer for one picture or several: files, folders, bytes, Pillow images or RGB arrays.

        A keypoint model also reads videos. It finds the subjects, unless `boxes` gives them: as (left, top, right,
        bottom) for every input, or as a file of labels with each picture's own.

        A text reader also reads every page of a PDF or TIFF. It tells a page from a picture of one line, unless
        `layout` is "page" or "line".

        A voice model takes recordings and videos: files, bytes, or arrays of samples at 16 kHz.

        An unreadable picture is listed in `inputs.skipped`. If none can be read, that is an error.
        """
        return self._answer(list_inputs(pictures), boxes=boxes, layout=layout)

    def _require_task(self, **options: object) -> dict[str, object]:
        """Returns the options that were given."""
        given = {name: value for name, value in options.items() if value is not None}
        for name in given:
            if self.task not in (tasks := _TASKS_OF_OPTION[name]):
                option, kind = name.replace("_", "-"), _MODEL_KINDS[self.task]
                raise UsageError(
                    f"{self.path}: is a {kind}, and --{option} is for a {_MODEL_KINDS[tasks[0]]}. Leave it out."
                )
        return given

    def _answer(self, inputs: list[Input], **options: object) -> Predictions[Any]:
        result = task_function(self.task, "predict")(self._file, inputs, **self._require_task(**options))
        if result.inputs.skipped and not result.inputs.used:
            first = result.inputs.skipped[0]
            raise DataError(
                f"{first.path}: {first.reason.rstrip('.')}. No input could be read as a {result.inputs.noun}."
            )
        return result

    def evaluate(self, data: StrPath) -> Evaluation:
        """Score on labelled pictures: the test or validation split if `data` has one, and never on training files."""
        from keenlens.datasets import Origin

        return task_function(self.task, "evaluate")(self._file, task_function(self.task, "read")(Origin(Path(data))))


def load(model: StrPath) -> Model:
    """Open a run folder or its `model.onnx`."""
    return Model(model)


def evaluate(model: StrPath, data: StrPath) -> Evaluation:
    """See `Model.evaluate`."""
    return Model(model).evaluate(data)


def predict(
    model: StrPath | Model,
    pictures: Pictures,
    *,
    out: StrPath | None = None,
    copy_to: StrPath | None = None,
    boxes: Boxes | None = None,
    draw: StrPath | None = None,
    layout: str | None = None,
    overwrite: bool = False,
) -> Predictions[Any]:
    """See `Model.predict`. `out` is a .csv or .json file to write, and `copy_to` gets one folder a label.

    `draw` is a folder for copies with a keypoint model's points drawn on, or the file for a single input. A text
    reader's `out` may also be a .txt or ALTO .xml file, or a folder that gets both for each input. A voice
    model's may be a .png or .jpg file, or a folder that gets a face for each input.
    """
    opened, inputs = model if isinstance(model, Model) else Model(model), list_inputs(pictures)
    if not inputs:
        raise DataError("The input holds no files. Give pictures, or a folder with pictures in it.")
    opened._require_task(copy_to=copy_to, draw=draw, boxes=boxes, layout=layout)
    if opened.task == "text":
        if out is None:
            return opened._answer(inputs, layout=layout)
        from keenlens.api.transcribing import Transcripts

        transcripts = Transcripts(inputs, Path(out), overwrite=overwrite)
        read = opened._answer(inputs, layout=layout)
        assert isinstance(read, Readings)
        return replace(read, files=transcripts.write(read))
    if opened.task == "voice" and out is not None:
        from keenlens.api.drawing import Faces

        return Faces(inputs, Path(out), overwrite=overwrite).write(opened._answer(inputs))
    check_outputs(out, overwrite)
    if opened.task == "points":
        from keenlens.api.placing import Outputs

        outputs = Outputs(inputs, *(None if one is None else Path(one) for one in (out, draw)), overwrite=overwrite)
        placed = opened._answer(inputs, boxes=boxes)
        assert isinstance(placed, Placements)
        return replace(placed, tables=outputs.write(placed))
    result = opened._answer(inputs)
    if out is not None:
        write_predictions(Path(out), result)
    if copy_to is not None:
        sort_pictures(result, Path(copy_to))
    return result
