"""Where the faces drawn from voices go."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from keenlens.api.sorting import check_outputs, distinct_stems, write_predictions
from keenlens.errors import OutputError, UsageError
from keenlens.model.inference import Input
from keenlens.results import Drawing, Predictions
from keenlens.storage import write_whole
from keenlens.tasks.voice.marking import is_marked, marked_file

_PICTURES = (".png", ".jpg", ".jpeg")
_TABLES = (".csv", ".json")


class Faces:
    """The files for these `inputs`. Making it refuses, before the work is done, what must not be written.

    `out` is one picture, a folder, or a table whose faces go into a folder of its name.
    """

    def __init__(self, inputs: Sequence[Input], out: Path, *, overwrite: bool) -> None:
        suffix = "" if out.is_dir() else out.suffix.lower()
        self._table = out if suffix in _TABLES else None
        check_outputs(self._table, overwrite)
        folder, stems = out.with_suffix("") if self._table else out, distinct_stems([item.name for item in inputs])
        if suffix in _PICTURES and len(stems) > 1:
            raise UsageError(f"{out}: is one picture, and there are {len(stems):,} recordings. Give a folder.")
        self._files = {name: out if suffix in _PICTURES else folder / f"{stem}.png" for name, stem in stems.items()}
        for file in filter(Path.exists, self._files.values()):
            if not overwrite and not is_marked(file):
                raise OutputError(f"{file}: exists and is no drawn face. Choose another name, or pass --overwrite.")

    def write(self, result: Predictions[Drawing]) -> Predictions[Drawing]:
        for entry in result:
            file = self._files[entry.path]
            write_whole(
                file, entry.png if file.suffix.lower() == ".png" else marked_file(np.array(entry.image), "JPEG")
            )
        result = replace(result, predictions=[replace(entry, drawn=self._files[entry.path]) for entry in result])
        if self._table:
            write_predictions(self._table, result)
        return result
