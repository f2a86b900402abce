"""A folder name for each label that is safe on Linux, macOS and Windows."""

import itertools
import re
import unicodedata
from collections.abc import Iterable, Mapping

from keenlens.media.files import is_clutter
from keenlens.progress import log

_MAX_NAME_BYTES = 120
_FORBIDDEN = re.compile(r'[<>:"/\\|?*]')
_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|$)", re.IGNORECASE)


def safe_name(label: str) -> str:
    name = "".join(character if character.isprintable() else "_" for character in _FORBIDDEN.sub("_", label))
    if is_clutter(name := name.strip(". ")) or _DEVICE.match(name):
        name = f"_{name}"
    cut = name.encode()[:_MAX_NAME_BYTES].decode(errors="ignore")
    return cut.rstrip(". ") or "_"


def name_folders(labels: Iterable[str], earlier: Mapping[str, str]) -> dict[str, str]:
    """Extend `earlier` so that no two labels share a folder, even on a disk that ignores letter case."""
    folders = dict(earlier)
    taken = {_as_compared(folder) for folder in folders.values()}
    new = [label for label in dict.fromkeys(labels) if label not in folders]
    # Labels that need no change choose first, so that they keep their own names.
    for label in sorted(new, key=lambda label: safe_name(label) != label):
        name = safe_name(label)
        numbered = (f"{name[:24]}-{number}" for number in itertools.count(2))
        folder = next(
            choice for choice in map(safe_name, itertools.chain([name], numbered)) if _as_compared(choice) not in taken
        )
        if folder != label:
            why = "cannot name a folder" if folder == name else "is too like another one"
            log.warning(f'The label {label!r} {why}, so its pictures go into "{folder}".')
        folders[label] = folder
        taken.add(_as_compared(folder))
    return folders


def _as_compared(name: str) -> str:
    return unicodedata.normalize("NFD", name).casefold()
