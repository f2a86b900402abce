"""Finding, reading and saving the files that may be pictures."""

import hashlib
import itertools
import os
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from keenlens.errors import DataError, PictureError
from keenlens.storage import StrPath, write_whole

MAX_FILE_BYTES = 512 * 2**20
RUN_MARKER = "keenlens-run.json"
# The table in which a discover run keeps the labels that follow from its named concepts.
CONCEPT_LABELS = "labels.csv"

_CLUTTER = {"__macosx", "thumbs.db", "desktop.ini", "@eadir", "$recycle.bin", "system volume information"}
_PICTURE_NAME = re.compile(r"\.(jpe?g|png|webp|tiff?|bmp|gif|hei[cf]|avif|p[bgp]m|mpo)$", re.IGNORECASE)
_VIDEO_NAME = re.compile(r"\.(mp4|m4v|mov|avi|mkv|webm|mpe?g|wmv|mts|m2ts|ogv|flv|3gp)$", re.IGNORECASE)
_SOUND_NAME = re.compile(
    r"\.(wav|w64|mp3|flac|og[ag]|opus|m4a|aac|aiff?|au|caf|amr|ac3|wv|wma|weba|mka)$", re.IGNORECASE
)


def is_picture(name: StrPath) -> bool:
    """By the suffix alone."""
    return bool(_PICTURE_NAME.search(os.fspath(name)))


def is_video(name: StrPath) -> bool:
    """By the suffix alone."""
    return bool(_VIDEO_NAME.search(os.fspath(name)))


def is_sound(name: StrPath) -> bool:
    """By the suffix alone."""
    return bool(_SOUND_NAME.search(os.fspath(name)))


def require_path(path: Path) -> None:
    if not path.exists():
        raise DataError(f"{path}: does not exist. Check the spelling; relative paths start at {Path.cwd()}.")


def is_clutter(name: str) -> bool:
    """Whether the name is one that an operating system, or keenlens itself, leaves among pictures."""
    return name.startswith((".", "keenlens-")) or name.lower() in _CLUTTER


def list_folder(folder: Path) -> tuple[list[Path], list[Path]]:
    """The files and the subfolders, each in name order, without clutter. A run folder counts as empty."""
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        raise DataError(f"{folder}: cannot be listed ({error.strerror}). Check its permissions.") from error
    files: list[Path] = []
    folders: list[Path] = []
    for entry in entries:
        if entry.name == RUN_MARKER:
            return [], []
        if not is_clutter(entry.name):
            # Path.is_dir is asked about links because it does not raise on one that points at itself.
            path = folder / entry.name
            (folders if (path if entry.is_symlink() else entry).is_dir() else files).append(path)
    return files, folders


def walk_files(folder: Path) -> Iterator[Path]:
    """Every file below `folder`. Links are followed, but never into a folder already seen or above it."""
    seen = set(folder.resolve().parents)
    waiting = [folder]
    while waiting:
        current = waiting.pop()
        if (real := current.resolve()) not in seen:
            seen.add(real)
            files, folders = list_folder(current)
            yield from files
            waiting.extend(reversed(folders))


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def file_digest(path: Path) -> str:
    """Of a file of any size."""
    try:
        if not path.is_file():
            raise PictureError("not a regular file")
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise PictureError(f"cannot be read: {error.strerror}") from error


def read_file(path: Path) -> bytes:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise PictureError("not a regular file")
        if status.st_size > MAX_FILE_BYTES:
            raise PictureError(f"too large: over {MAX_FILE_BYTES >> 20} MB. Save a smaller copy.")
        return path.read_bytes()
    except OSError as error:
        raise PictureError(f"cannot be read: {error.strerror}") from error


def save_picture(folder: Path, stem: str, suffix: str, content: bytes) -> Path:
    """Nothing is overwritten. A file with the same bytes, as a killed job may leave, is taken over."""
    for number in itertools.count(1):
        path = folder / (f"{stem}{suffix}" if number == 1 else f"{stem}-{number}{suffix}")
        if not os.path.lexists(path):
            write_whole(path, content, durable=False)
            break
        with suppress(PictureError):
            if read_file(path) == content:
                break
    return path
