"""The one decoder: any supported picture to upright RGB, as a person sees it."""

import io
import os
import warnings
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from keenlens.errors import PictureError
from keenlens.media.files import read_file
from keenlens.storage import StrPath

PictureSource = StrPath | bytes | Image.Image | np.ndarray

MAX_PIXELS = 150_000_000
# Twice the side that the default backbone sees. A 12-megapixel JPEG then decodes at an eighth of its size.
LEAST_SIDE = 336

# Pillow knows more formats, some through outside programs. Only these are ever tried.
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "PPM", "AVIF")
_HEIC_BRANDS = {b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx"}
_TOO_LARGE = f"too large: over {MAX_PIXELS // 10**6} megapixels. Save a smaller copy."

# MAX_PIXELS replaces Pillow's size warning, and damaged EXIF data is no reason to trouble anyone.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", category=UserWarning, module="PIL.TiffImagePlugin")


@dataclass(frozen=True)
class Picture:
    """`image` is upright RGB, perhaps shrunk; `size` is the upright original's (width, height).

    `taken` is the camera clock's time in seconds.
    """

    image: Image.Image
    size: tuple[int, int]
    camera: str = ""
    taken: float | None = None

    @property
    def scale(self) -> np.ndarray:
        """[2]: the width and height of `image` as shares of the original's."""
        return np.divide(self.image.size, self.size)

    @property
    def pixels(self) -> np.ndarray:
        """uint8 [height, width, 3]."""
        return np.asarray(self.image)


def shrink_factor(size: tuple[int, int], least_side: int) -> int:
    """The largest power of two that leaves the shorter side at least `least_side` long."""
    return 1 << (max(min(size) // least_side, 1).bit_length() - 1)


def load_picture(source: PictureSource, least_side: int = LEAST_SIDE) -> Picture:
    if isinstance(source, str | os.PathLike):
        source = read_file(Path(source))
    try:
        if isinstance(source, np.ndarray):
            return _prepare(_from_array(source), least_side)
        if isinstance(source, Image.Image):
            return _prepare(source, least_side)
        return _prepare(_open(source), least_side, may_draft=True)
    except UnidentifiedImageError as error:
        raise PictureError("not a JPEG, PNG, WebP, TIFF, BMP, GIF, HEIC or AVIF picture") from error
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise PictureError(_TOO_LARGE) from error
    except PictureError:
        raise
    except Exception as error:
        # On damaged bytes the codecs raise nearly every built-in type, from SyntaxError to KeyError.
        raise PictureError(f"broken or truncated: {str(error).strip()}") from error


def _open(content: bytes) -> Image.Image:
    if not content:
        raise PictureError("empty file")
    brands = {content[start : start + 4] for start in range(8, 40, 4)}
    if content[4:8] == b"ftyp" and brands & _HEIC_BRANDS:
        return Image.open(io.BytesIO(content), formats=[_heic_format()])
    return Image.open(io.BytesIO(content), formats=_FORMATS)


@cache
def _heic_format() -> str:
    try:
        import pillow_heif
    except ImportError as error:
        raise PictureError("HEIC needs an extra. Install it with: pip install pillow-heif") from error
    pillow_heif.register_heif_opener()
    return "HEIF"


def _from_array(array: np.ndarray) -> Image.Image:
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if not (array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (3, 4))) or array.dtype.kind not in "buif":
        raise PictureError(
            f"an array must hold numbers, as [height, width] or [height, width, 3 or 4], not {array.shape}"
        )
    return Image.fromarray(array if array.dtype == np.uint8 else _to_eight_bits(array))


def _prepare(image: Image.Image, least_side: int, *, may_draft: bool = False) -> Picture:
    width, height = image.size
    if width * height > MAX_PIXELS:
        raise PictureError(_TOO_LARGE)
    if width * height == 0:
        raise PictureError("has no pixels")
    factor = shrink_factor(image.size, least_side)
    if may_draft and factor > 1:
        image.draft(None, (width // factor, height // factor))
    # Loading a TIFF turns it upright and drops its orientation tag, so the tags are read afterwards.
    image.load()
    tags = image.getexif()
    orientation = tags.get(ExifTags.Base.Orientation)
    image = _to_rgb(image)
    if (rest := factor // round(max(width, height) / max(image.size))) > 1:
        image = image.reduce(rest)
    if orientation in _TURNS:
        image = image.transpose(_TURNS[orientation])
    size = (height, width) if orientation in (5, 6, 7, 8) else (width, height)
    return Picture(image, size, *_read_shot(tags))


_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def _to_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        image = Image.fromarray(_to_eight_bits(np.asarray(image)))
    if image.has_transparency_data:
        return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA")).convert("RGB")
    if image.mode == "CMYK" and (profile := image.info.get("icc_profile")):
        from PIL import ImageCms

        with suppress(ImageCms.PyCMSError):  # Viewers ignore a profile that they cannot use.
            return (
                ImageCms.profileToProfile(image, io.BytesIO(profile), ImageCms.createProfile("sRGB"), outputMode="RGB")
                or image
            )
    return image if image.mode == "RGB" else image.convert("RGB")


def _to_eight_bits(values: np.ndarray) -> np.ndarray:
    """Scale by the smallest usual range that holds the values, so 12-bit data in a 16-bit file is not black."""
    usual_tops = (1, 255, 4095, 65535) if values.dtype.kind in "bf" else (255, 4095, 65535)
    values = np.nan_to_num(values.astype(np.float32), posinf=0, neginf=0)
    low, high = min(float(values.min()), 0.0), float(values.max())
    top = next((top for top in usual_tops if high <= top), high) if low == 0 else max(high, low + 1e-6)
    return np.rint((values - low) * (255 / (top - low))).astype(np.uint8)


def _read_shot(tags: Image.Exif) -> tuple[str, float | None]:
    details = tags.get_ifd(ExifTags.IFD.Exif)
    try:
        taken = datetime.strptime(str(details.get(ExifTags.Base.DateTimeOriginal))[:19], "%Y:%m:%d %H:%M:%S")
    except ValueError:
        return "", None
    names = (
        tags.get(ExifTags.Base.Make),
        tags.get(ExifTags.Base.Model),
        details.get(ExifTags.Base.BodySerialNumber),
    )
    return " ".join(str(name) for name in names if name), taken.replace(tzinfo=UTC).timestamp()
