"""A finished run that another starts from."""

from dataclasses import dataclass
from pathlib import Path

from keenlens.model.file import Metadata, open_model
from keenlens.model.run_folder import folder_of, read_metrics
from keenlens.training.recipe import Recipe


@dataclass(frozen=True)
class Earlier[Settings: Recipe]:
    folder: Path
    recipe: Settings
    metadata: Metadata


def read_earlier[Settings: Recipe](run: Path | None, task: str, kind: type[Settings]) -> Earlier[Settings] | None:
    if run is None:
        return None
    folder = folder_of(run)
    metadata = open_model(folder, task).metadata
    return Earlier(folder, kind().override(read_metrics(folder)["recipe"]), metadata)
