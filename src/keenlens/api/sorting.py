"""Where predictions go: into a table, or with their pictures into one folder a label."""

import itertools
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from keenlens.errors import OutputError, UsageError
from keenlens.media.files import read_file, save_picture
from keenlens.media.folder_names import name_folders
from keenlens.results import Prediction, Predictions
from keenlens.storage import StrPath, write_csv, write_json

_OWN_BEGINNINGS = (
    b"path,label,confidence,unsure,labels",
    b'{\n  "predictions"',
    b"path,unsure,left,",
    b"scorer,keenlens,",
    b"path,text,confidence,page",
    b"path,drawn,seconds",
)
_UNSURE, _NO_LABEL = "unsure", "no label"


def check_outputs(out: StrPath | None, overwrite: bool) -> None:
    """Refuse before the work is done. Only a file of earlier predictions is replaced unasked."""
    if out is None:
        return
    path = Path(out)
    if path.suffix.lower() not in (".csv", ".json"):
        raise UsageError(
            f"{path}: predictions are written as .csv or .json. To sort pictures into folders, use --copy-to."
        )
    if path.is_file() and not overwrite:
        with path.open("rb") as file:
            if file.read(64).startswith(_OWN_BEGINNINGS) or not file.tell():
                return
        raise OutputError(f"{path}: exists and does not hold predictions. Choose another name, or pass --overwrite.")


def write_predictions(path: Path, result: Predictions[Any]) -> None:
    if path.suffix.lower() == ".json":
        write_json(path, result.to_dict())
        return
    rows = ([round(cell, 4) if isinstance(cell, float) else cell for cell in row.values()] for row in result.rows())
    write_csv(path, itertools.chain([list(result[0].to_row())], rows))


def sort_pictures(result: Predictions[Prediction], destination: Path) -> None:
    """Copy, never move or replace. A picture that is already in its place is left there."""
    if not all(Path(entry.path).is_file() for entry in result):
        raise UsageError("Only files can be copied into folders. Give paths, not pictures in memory.")
    folders = name_folders(result[0].probabilities, {"\0": _UNSURE, "": _NO_LABEL})
    for entry in result:
        source = Path(entry.path)
        content = read_file(source)
        for folder in [_UNSURE] if entry.unsure else [folders[label] for label in entry.labels] or [_NO_LABEL]:
            save_picture(destination / folder, source.stem, source.suffix, content)


def distinct_stems(names: Sequence[str]) -> dict[str, str]:
    stems: dict[str, str] = {}
    uses: Counter[str] = Counter()
    for name in dict.fromkeys(names):
        stem = Path(name).stem
        while uses[key := stem.casefold()]:
            uses[key] += 1
            stem = f"{stem}-{uses[key]}"
        uses[key], stems[name] = 1, stem
    return stems
