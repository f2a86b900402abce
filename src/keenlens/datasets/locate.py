"""Finding the file that a label table means."""

import os
import unicodedata
from collections import defaultdict
from functools import cached_property
from pathlib import Path

from keenlens.media.files import walk_files


class Locator:
    """Resolves paths written on any system: either slash, any letter case, either form of accents."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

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

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        index = defaultdict(list)
        for path in walk_files(self._folder):
            index[_fold(path)[-1]].append(path)
        return index


def _fold(path: Path) -> tuple[str, ...]:
    return tuple(unicodedata.normalize("NFC", part).casefold() for part in path.parts)
