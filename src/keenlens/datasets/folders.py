"""One folder a class, with or without train/, val/ and test/ above."""

from pathlib import Path
from typing import Literal

from keenlens.datasets.samples import SPLIT_NAMES, Dataset, Sample, Split
from keenlens.media.files import list_folder, walk_files
from keenlens.results import Skipped

# Which folders name groups: those inside each class (class/site/x.jpg) or above it (site/class/x.jpg).
GroupBy = Literal["subfolder", "parent"]


def read_folders(root: Path, group_by: GroupBy | None = None) -> Dataset:
    root = _unwrap(root) if group_by is None else root
    splits = _split_folders(root)
    samples, skipped = [], []
    for path in walk_files(root):
        folders = path.parts[len(root.parts) : -1]
        if not splits:
            samples.append(_sample(path, folders, "train", group_by))
        elif folders and folders[0] in splits:
            samples.append(_sample(path, folders[1:], splits[folders[0]], group_by))
        else:
            skipped.append(Skipped(str(path), f"outside the folders {', '.join(splits)}"))
    used = {folder for sample in samples for folder in sample.path.parts[len(root.parts) : -1]}
    notes = [
        f"The folder {folder} is empty, so it is no class."
        for parent in ([root / name for name in splits] or [root])
        for folder in list_folder(parent)[1]
        if folder.name not in used and folder.name != "runs"
    ]
    return Dataset(root, tuple(samples), tuple(skipped), tuple(notes))


def _unwrap(root: Path) -> Path:
    """Step into the single folder that unpacking an archive leaves around the splits."""
    files, folders = list_folder(root)
    return folders[0] if not files and len(folders) == 1 and _split_folders(folders[0]) else root


def _split_folders(root: Path) -> dict[str, Split]:
    """The subfolders that are splits, by name. Beside `bus` and `car`, a `train` full of files is a class."""
    folders = list_folder(root)[1]
    named = [folder for folder in folders if folder.name.lower() in SPLIT_NAMES]
    holding_classes = [folder for folder in named if len((listing := list_folder(folder))[1]) > len(listing[0])]
    if not holding_classes or (len(named) == 1 and len(folders) > 2):
        return {}
    return {folder.name: SPLIT_NAMES[folder.name.lower()] for folder in named}


def _sample(path: Path, folders: tuple[str, ...], split: Split, group_by: GroupBy | None) -> Sample:
    group = None
    if group_by == "parent" and folders:
        group, folders = folders[0], folders[1:]
    elif group_by == "subfolder" and len(folders) > 1:
        group = folders[1]
    return Sample(path, folders[:1] or None, split, group)
