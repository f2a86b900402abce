"""Telling whether downloaded bytes are a picture, and clearing away those that were half written."""

import io
from contextlib import suppress
from pathlib import Path

from PIL import Image

from keenlens.downloads.outcomes import SkipError
from keenlens.errors import PictureError
from keenlens.media.decode import load_picture

# The pixels are thrown away. Asking for few lets a JPEG be read through at an eighth of its size.
_LEAST_SIDE = 8
_SUFFIXES = {"JPEG": ".jpg", "MPO": ".jpg", "TIFF": ".tif", "HEIF": ".heic"}


def true_suffix(content: bytes) -> str:
    """Raises SkipError unless the whole picture decodes."""
    try:
        load_picture(content, _LEAST_SIDE)
    except PictureError as error:
        raise SkipError("not_a_picture", str(error)) from error
    kind = str(Image.open(io.BytesIO(content)).format)
    return _SUFFIXES.get(kind, f".{kind.lower()}")


def remove_partial_files(folder: Path) -> None:
    """Clear away what `write_whole` was writing when a job was killed."""
    with suppress(OSError):
        for path in folder.glob(".keenlens-*.partial"):
            path.unlink()
