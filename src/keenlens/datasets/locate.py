"""Finding the file that a label table means, and what files' names tell."""

import math
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product, takewhile
from pathlib import Path

from keenlens.datasets.samples import SPLIT_NAMES, Split
from keenlens.media.files import is_picture, walk_files
from keenlens.results import Skipped

# In a folder, this many files of a suffix are opened to see what they hold.
_TRIED = 50


@dataclass(frozen=True)
class Found:
    """`certainty` counts the folders at the end of the path that are as the labels say."""

    path: Path
    certainty: float


class Locator:
    """Resolves paths written on any system: either slash, any letter case, either form of accents."""

    def __init__(self, folder: Path, pictures: Callable[[Path], bool] = is_picture) -> None:
        self._folder, self._is_picture = folder, pictures

    def is_file(self, name: str) -> bool:
        # Unlike Path.is_file, this does not raise on a cell too long to be a name.
        return os.path.isfile(self._folder / name.replace("\\", "/"))  # noqa: PTH113

    def find(self, name: str) -> Path | None:
        """The file at this path, or else the only file below the folder whose path ends with it."""
        if self.is_file(name):
            return self._folder / name.replace("\\", "/")
        wanted = _fold(Path(name.replace("\\", "/")))
        if not wanted:
            return None
        matches = [path for path in self._by_name.get(wanted[-1], ()) if _fold(path)[-len(wanted) :] == wanted]
        return matches[0] if len(matches) == 1 else None

    def find_picture(self, names: Sequence[str], labels: Path) -> Found | None:
        """The picture that the file `labels` means by one of `names`, which may lack the suffix.

        A path may also start at a folder above, as a project's root, or on another machine.
        """
        near, part = labels.parent, labels.stem.rpartition("_")[2]
        starts = (
            near,
            self._folder,
            *(near / up for up in ("..", "../images", f"../{part}", f"../images/{part}", "../..")),
        )
        wanted = [Path(name.replace("\\", "/")) for name in names if name.strip("./\\")]
        for name, start in product(filter(self._is_picture, wanted), starts):
            if os.path.isfile(path := os.path.normpath(start / name)):  # noqa: PTH113
                return Found(Path(path), math.inf)
        for name in wanted:
            stem = _fold(name.with_suffix("") if self._is_picture(name) else name)[-1]
            candidates = self._pictures_by_stem.get(stem, ())
            ranked = sorted(((_likeness(path, near, name), path) for path in candidates), reverse=True)
            if len(ranked) == 1 or (ranked and ranked[0][0] > ranked[1][0]):
                return Found(ranked[0][1], ranked[0][0][0])
        return None

    def find_beside(self, names: Sequence[str], labels: Path) -> Found | None:
        """As `find_picture`, in the folder of `labels` alone."""
        for name in names:
            stem = _fold(Path(name).with_suffix(""))[-1]
            if beside := self._pictures_by_place.get((labels.parent, stem)):
                return Found(beside, math.inf)
        return None

    @cached_property
    def _pictures_by_place(self) -> dict[tuple[Path, str], Path]:
        return {(path.parent, stem): path for stem, paths in self._pictures_by_stem.items() for path in paths}

    @cached_property
    def _pictures_by_stem(self) -> dict[str, list[Path]]:
        index = defaultdict(list)
        for paths in self._by_name.values():
            for path in filter(self._is_picture, paths):
                index[_fold(path.with_suffix(""))[-1]].append(path)
        return index

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        index = defaultdict(list)
        for path in walk_files(self._folder):
            index[_fold(path)[-1]].append(path)
        return index


def surest_finds(finds: Iterable[Found | None]) -> set[Found]:
    """A missing picture must not be taken for its namesake in another folder, which has labels of its own."""
    return set({found.path: found for found in sorted(filter(None, finds), key=lambda one: one.certainty)}.values())


def missing_picture(labels: Path, name: str) -> Skipped:
    reason = f'{labels.name}: the picture "{name}" does not exist. Put it beside the labels or below them.'
    return Skipped(str(labels.parent / name), reason)


def some_of_each_suffix(files: Sequence[Path]) -> list[Path]:
    by_suffix = defaultdict(list)
    for path in files:
        by_suffix[path.suffix.lower()].append(path)
    return [path for paths in by_suffix.values() for path in paths[:: -(-len(paths) // _TRIED)]]


def split_by_names(labels: Path, picture: Path, root: Path, *, sidecar: bool) -> Split:
    """By the label file's name, unless it is one picture's `sidecar`, else by a folder above it or the picture."""
    words = [] if sidecar else re.findall(r"[a-z]+", labels.stem.lower())[::-1]
    folders = [part for path in (labels, picture) for part in Path(os.path.relpath(path.parent, root)).parts]
    words += [folder.lower().rstrip("0123456789") for folder in folders]
    return next((SPLIT_NAMES[word] for word in words if word in SPLIT_NAMES), "train")


def _fold(path: Path) -> tuple[str, ...]:
    return tuple(unicodedata.normalize("NFC", part).casefold() for part in path.parts)


def _likeness(path: Path, near: Path, name: Path) -> tuple[int, bool, bool]:
    """How many folders at the end of `name` match, whether it is beside the labels, and whether the suffix matches."""
    folders = zip(reversed(_fold(path.parent)), reversed(_fold(near / name.parent)), strict=False)
    shared = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], folders))
    return shared, path.parent == near, path.suffix.lower() == name.suffix.lower()
