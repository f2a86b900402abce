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
from keenlens.results import Evaluation, Placements, Predictions
from keenlens.storage import StrPath
from keenlens.tasks import task_function

Pictures = PictureSource | Iterable[PictureSource]
Boxes = StrPath | Sequence[float] | Sequence[Sequence[float]]


class Model:
    """An open model file. Many threads may use it at once."""

    def __init__(self, path: StrPath) -> None:
        self._file = open_model(Path(path))
        self.path = self._file.path
        self.task = self._file.metadata.task
        self.labels = tuple(self._file.metadata.labels)

    def __repr__(self) -> str:
        return f"Model({str(self.path)!r})"

    def predict(self, pictures: Pictures, *, boxes: Boxes | None = None) -> Predictions[Any]:
        """Answer for one picture or several: files, folders, bytes, Pillow images or RGB arrays.

        A keypoint model also reads videos. It finds the subjects, unless `boxes` gives them: as (left, top, right,
        bottom) for every input, or as a file of labels with each picture's own.

        An unreadable picture is listed in `inputs.skipped`. If none can be read, that is an error.
        """
        return self._answer(list_inputs(pictures), boxes)

    def _answer(self, inputs: list[Input], boxes: Boxes | None) -> Predictions[Any]:
        if boxes is not None and self.task != "points":
            raise UsageError(f"{self.path}: is a classifier, which takes no boxes. Leave them out.")
        result = task_function(self.task, "predict")(self._file, inputs, *([] if boxes is None else [boxes]))
        if result.inputs.skipped and not result.inputs.used:
            first = result.inputs.skipped[0]
            raise DataError(f"{first.path}: {first.reason.rstrip('.')}. No input could be read as a picture.")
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
    model: StrPath,
    pictures: Pictures,
    *,
    out: StrPath | None = None,
    copy_to: StrPath | None = None,
    boxes: Boxes | None = None,
    draw: StrPath | None = None,
    overwrite: bool = False,
) -> Predictions[Any]:
    """See `Model.predict`. `out` is a .csv or .json file to write, and `copy_to` gets one folder a label.

    `draw` is a folder for copies with a keypoint model's points drawn on, or the file for a single input.
    """
    check_outputs(out, overwrite)
    opened, inputs = Model(model), list_inputs(pictures)
    if not inputs:
        raise DataError("The input holds no files. Give pictures, or a folder with pictures in it.")
    if (copy_to if opened.task == "points" else draw) is not None:
        raise UsageError(f"{opened.path}: --copy-to is for classifiers, and --draw for keypoint models. Leave it out.")
    if opened.task == "points":
        from keenlens.api.placing import Outputs

        outputs = Outputs(inputs, *(None if one is None else Path(one) for one in (out, draw)), overwrite=overwrite)
        placed = opened._answer(inputs, boxes)
        assert isinstance(placed, Placements)
        return replace(placed, tables=outputs.write(placed))
    result = opened._answer(inputs, boxes)
    if out is not None:
        write_predictions(Path(out), result)
    if copy_to is not None:
        sort_pictures(result, Path(copy_to))
    return result
