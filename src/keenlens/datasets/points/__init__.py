"""Reading point labels, in any of the formats in `formats.FORMATS`."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from keenlens.datasets import journal
from keenlens.datasets.points.formats import format_of, formats_among
from keenlens.datasets.points.gather import distinct_names, gather
from keenlens.datasets.points.records import PointSet, Scene, Subject
from keenlens.datasets.points.reviewed import KIND, apply_decisions
from keenlens.errors import DataError
from keenlens.media.files import is_picture, is_video, require_path, walk_files
from keenlens.wording import count, listing

__all__ = ["PointSet", "Scene", "Subject", "holds_points", "read_points", "require_same_layout"]

# Below this share of the pictures, files of points beside them are strays in a set of classes.
_LEAST_LABELLED = 0.1


def holds_points(source: Path, files: Sequence[Path]) -> bool:
    """Whether `source`, which has these `files`, is labelled with points."""
    if _project_of(source) != source:
        return True
    pictures = sum(map(is_picture, files))
    for kind in formats_among(files):
        own = sum(path.suffix.lower() in kind.suffixes for path in files)
        if not kind.sidecar or own >= _LEAST_LABELLED * pictures:
            return True
    reviewed = [source] if pictures else [source, *filter(is_video, files)]
    return any(journal.find_journals(one, KIND) for one in reviewed)


def read_points(source: Path) -> PointSet:
    """Read a label file, or all the label files of one format in a folder, with the decisions made in review."""
    require_path(source)
    source = _project_of(source)
    if source.is_dir():
        labels = _read_folder(source)
    elif is_video(source):
        labels = PointSet(source, (), (), videos=(source,))
    else:
        kind = format_of(source)
        labels = gather(source, {source: kind.read(source)}, sidecar=kind.sidecar)
    if labels.skipped and not any(scene.usable for scene in labels.scenes):
        raise DataError(f"{labels.skipped[0].path}: {labels.skipped[0].reason.rstrip('.')}. No picture can be used.")
    return apply_decisions(labels)


def require_same_layout(names: tuple[str, ...], labels: PointSet) -> None:
    """Refuse labels that share no point with a model's `names`, or that number their points in another way."""
    numbered = all(name.isdigit() for name in names) and names[0] == "0" and labels.names[:1] == ("0",)
    shared = len(names) + len(labels.names) - len(distinct_names([*names, *labels.names]))
    if not shared or (numbered and len(names) != len(labels.names)):
        raise DataError(
            f"{labels.source}: has {count(len(labels.names), 'point')} ({listing(labels.names) or 'no labels'}), "
            f"where training has {len(names)} ({listing(names)}). Give labels of the same layout."
        )


def _project_of(source: Path) -> Path:
    """DeepLabCut's users name a project by its settings."""
    return source.parent if source.name == "config.yaml" and (source.parent / "labeled-data").is_dir() else source


def _read_folder(folder: Path) -> PointSet:
    files = list(walk_files(folder))
    kinds = list(formats_among(files))
    labels = PointSet(folder, (), ())
    if kinds:
        sheets = {path: kinds[0].read(path) for path in files if kinds[0].fits(path)}
        labels = gather(folder, sheets, sidecar=kinds[0].sidecar)
    if len(kinds) > 1:
        others = " and ".join(kind.name for kind in kinds[1:])
        labels = replace(labels, notes=(f"The labels were read as {kinds[0].name}. Those in {others} were not used.",))
    paths = [*(scene.path for scene in labels.scenes), *(Path(entry.path) for entry in labels.skipped)]
    named = {os.path.abspath(path) for path in paths}  # noqa: PTH100
    rest = (Scene(path) for path in filter(is_picture, files) if os.path.abspath(path) not in named)  # noqa: PTH100
    return replace(labels, scenes=(*labels.scenes, *rest), videos=tuple(filter(is_video, files)))
