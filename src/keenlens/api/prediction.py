"""Using a trained model. Nothing here needs PyTorch or the network."""

from collections.abc import Iterable
from pathlib import Path

from keenlens.api.sorting import check_outputs, sort_pictures, write_predictions
from keenlens.errors import DataError
from keenlens.media.decode import PictureSource
from keenlens.model.file import open_model
from keenlens.model.inference import list_inputs
from keenlens.results import Evaluation, Predictions
from keenlens.storage import StrPath
from keenlens.tasks import task_function

Pictures = PictureSource | Iterable[PictureSource]


class Model:
    """An open model file. Many threads may use it at once."""

    def __init__(self, path: StrPath) -> None:
        self._file = open_model(Path(path))
        self.path = self._file.path
        self.task = self._file.metadata.task
        self.labels = tuple(self._file.metadata.labels)

    def __repr__(self) -> str:
        return f"Model({str(self.path)!r})"

    def predict(self, pictures: Pictures) -> Predictions:
        """Answer for one picture or several: files, folders, bytes, Pillow images or RGB arrays.

        An unreadable picture is listed in `inputs.skipped`. If none can be read, that is an error.
        """
        result: Predictions = task_function(self.task, "predict")(self._file, list_inputs(pictures))
        if result.inputs.skipped and not result.predictions:
            first = result.inputs.skipped[0]
            raise DataError(f"{first.path}: {first.reason.rstrip('.')}. No input could be read as a picture.")
        return result

    def evaluate(self, data: StrPath) -> Evaluation:
        """Score on labelled pictures: the test or validation split if `data` has one, and never on training files."""
        from keenlens.datasets import read_dataset

        return task_function(self.task, "evaluate")(self._file, read_dataset(Path(data)))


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
    overwrite: bool = False,
) -> Predictions:
    """See `Model.predict`. `out` is a .csv or .json file to write, and `copy_to` gets one folder a label."""
    check_outputs(out, overwrite)
    result = Model(model).predict(pictures)
    if not result.predictions:
        raise DataError("The input holds no files. Give pictures, or a folder with pictures in it.")
    if out is not None:
        write_predictions(Path(out), result)
    if copy_to is not None:
        sort_pictures(result, Path(copy_to))
    return result
