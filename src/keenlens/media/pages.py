"""Every page of a TIFF or PDF file. Any other picture is one page."""

import io
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PIL import Image

from keenlens.errors import PictureError
from keenlens.media.decode import Picture, PictureSource, load_picture
from keenlens.media.files import read_file
from keenlens.storage import StrPath

MOST_PAGES = 5000
# The shrinking rule's setting for a page: a scan at 300 dpi stays whole, and one at 600 dpi is halved.
PAGE_SIDE = 2000

_TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_SUBFILE_TYPE, _REDUCED = 254, 1
_DPI, _LONGEST_DRAWN = 300, 7000
# PDFium may be used by one thread at a time, even for different files.
_PDFIUM = threading.Lock()


@dataclass(frozen=True)
class Leaf:
    """`number` counts from 1, and is None in a file of one page. `load` raises a `PictureError` if it is damaged."""

    number: int | None
    load: Callable[[], Picture]


def is_pdf(name: StrPath) -> bool:
    """By the suffix alone."""
    return Path(name).suffix.lower() == ".pdf"


def open_pages(source: PictureSource, least_side: int, only: Collection[int | None] = ()) -> Iterator[Leaf]:
    """All pages, or `only` some. A page is held in memory from when it is yielded."""
    start = source[:4] if isinstance(source, bytes) else b""
    with suppress(OSError):
        if isinstance(source, Path) and source.is_file():
            with source.open("rb") as file:
                start = file.read(4)
    if start not in (b"%PDF", *_TIFF_STARTS):
        yield Leaf(None, partial(load_picture, source, least_side))
        return
    try:
        content = source if isinstance(source, bytes) else read_file(Path(str(source)))
        total, draw = (_open_pdf if start == b"%PDF" else _open_tiff)(content)
        if total > MOST_PAGES:
            raise PictureError(f"has over {MOST_PAGES:,} pages. Split it.")
    except Exception as error:  # On damaged bytes the libraries raise nearly every built-in type.
        yield Leaf(None, partial(_fail, error))
        return
    for place in range(total):
        number = place + 1 if total > 1 else None
        if not only or number in only:
            try:
                yield Leaf(number, partial(load_picture, draw(place), least_side))
            except Exception as error:
                yield Leaf(number, partial(_fail, error))


def count_pages(source: PictureSource) -> int:
    """Of a file's bytes. Anything that is damaged counts as one, and fails when it is opened."""
    if isinstance(source, bytes) and source.startswith((b"%PDF", *_TIFF_STARTS)):
        with suppress(Exception):
            return (_open_pdf if source.startswith(b"%PDF") else _open_tiff)(source)[0]
    return 1


def _fail(error: Exception) -> Picture:
    raise error if isinstance(error, PictureError) else PictureError(f"broken, truncated or locked: {error}")


def _open_tiff(content: bytes) -> tuple[int, Callable[[int], PictureSource]]:
    image, frames = Image.open(io.BytesIO(content), formats=["TIFF"]), list[int]()
    with suppress(EOFError):
        for frame in range(2 * MOST_PAGES + 2):
            image.seek(frame)
            # Scanners add previews, which are no pages.
            if not frame or not image.getexif().get(_SUBFILE_TYPE, 0) & _REDUCED:
                frames.append(frame)

    def draw(place: int) -> PictureSource:
        image.seek(frames[place])
        return load_picture(image, least_side=max(image.size)).image.copy()

    return len(frames), draw if len(frames) > 1 else lambda _: content


def _open_pdf(content: bytes) -> tuple[int, Callable[[int], PictureSource]]:
    import pypdfium2

    def draw(place: int) -> PictureSource:
        """A scanned page is drawn at its scan's own resolution."""
        with _PDFIUM, pypdfium2.PdfDocument(content) as document:
            page = document[place]
            (width, height), scale = page.get_size(), _DPI / 72
            for scan in page.get_objects(filter=[pypdfium2.raw.FPDF_PAGEOBJ_IMAGE], max_depth=1):
                (left, bottom, right, top), (across, down) = scan.get_bounds(), scan.get_px_size()
                if (area := (right - left) * (top - bottom)) > width * height / 2 and across * down > 0.99 * area:
                    scale = (across * down / area) ** 0.5
            bitmap = page.render(min(scale, _LONGEST_DRAWN / max(width, height)) - 1e-6)
            image: Image.Image = bitmap.to_pil().copy()
            bitmap.close()
            return image

    with _PDFIUM, pypdfium2.PdfDocument(content) as document:
        return len(document), draw
