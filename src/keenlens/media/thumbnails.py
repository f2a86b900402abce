"""Small JPEG copies, for pages and for comparing pictures."""

import io

from PIL import Image

# Large enough to show a mark 1% of the width, small enough to cache 50,000.
THUMBNAIL_SIDE = 192


def shrink(image: Image.Image, side: int = THUMBNAIL_SIDE) -> Image.Image:
    scale = min(1.0, side / max(image.size))
    size = (max(1, round(image.width * scale)), max(1, round(image.height * scale)))
    return image.resize(size, Image.Resampling.BILINEAR)


def make_thumbnail(image: Image.Image, side: int = THUMBNAIL_SIDE, quality: int = 85) -> bytes:
    small = shrink(image, side)
    small.info.clear()
    content = io.BytesIO()
    small.save(content, "JPEG", quality=quality)
    return content.getvalue()


def open_thumbnail(content: bytes) -> Image.Image:
    return Image.open(io.BytesIO(content), formats=["JPEG"])
