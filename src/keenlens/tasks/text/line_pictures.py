"""Opening the picture of a line, which is a whole file or a place on a page."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image

from keenlens.datasets.text import Line, Place
from keenlens.errors import PictureError
from keenlens.media.decode import Picture
from keenlens.media.files import digest, read_file
from keenlens.media.pages import PAGE_SIDE, open_pages
from keenlens.media.thumbnails import make_thumbnail
from keenlens.progress import map_on_cores
from keenlens.tasks.text.outlines import cut_outline
from keenlens.tasks.text.reader import require_line_shape

# The shrinking rule's setting for a picture of one line.
LINE_SIDE = 192
_NO_PAGE = "is not on one page of its file. Give one picture a line, or a page that the file has"
_SHOWN = (1400, 96)


def visit[Result](
    lines: Sequence[Line], work: Callable[[int, Image.Image, str], Result], title: str
) -> Iterator[tuple[Line, Result | PictureError]]:
    """In order. `work` gets a line's row, its picture and a hash of where that came from. A file is decoded once."""
    pages: dict[Path, dict[int | None, list[int]]] = defaultdict(lambda: defaultdict(list))
    for row, line in enumerate(lines):
        pages[line.path][line.place.page if line.place else None].append(row)
    results: dict[int, Result | PictureError] = {}

    def on_line(row: int, picture: Picture, identity: str) -> None:
        try:
            place = lines[row].place
            require_line_shape(image := cut_place(picture, place))
            results[row] = work(row, image, digest(f"{identity}{place.outline}".encode()) if place else identity)
        except PictureError as error:
            results[row] = error

    def on_file(path: Path) -> None:
        wanted = pages[path]
        fault = PictureError(_NO_PAGE)
        try:
            identity, placed = digest(content := read_file(path)), any(lines[rows[0]].place for rows in wanted.values())
            for leaf in open_pages(content, PAGE_SIDE if placed else LINE_SIDE, wanted):
                picture = leaf.load()
                for row in wanted.get(leaf.number, ()):
                    on_line(row, picture, f"{identity}{leaf.number or ''}")
        except PictureError as error:
            fault = error
        results.update({row: fault for rows in wanted.values() for row in rows if row not in results})

    for _ in map_on_cores(on_file, list(pages), title):
        pass
    return ((line, results[row]) for row, line in enumerate(lines))


class LinePictures:
    """Lines' pictures one at a time, with the last few pages kept."""

    def __init__(self) -> None:
        self._page = lru_cache(4)(_load_page)

    def of(self, line: Line) -> Image.Image:
        place = line.place
        return cut_place(self._page(line.path, place and place.page, PAGE_SIDE if place else LINE_SIDE), place)

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return LinePictures, ()


def _load_page(path: Path, number: int | None, least_side: int) -> Picture:
    for leaf in open_pages(path, least_side, [number]):
        return leaf.load()
    raise PictureError(_NO_PAGE)


def show_line(image: Image.Image) -> bytes:
    """As a JPEG for a page."""
    return make_thumbnail(image, min(_SHOWN[0], max(_SHOWN[1], _SHOWN[1] * image.width // image.height)))


def cut_place(page: Picture, place: Place | None) -> Image.Image:
    if place is None:
        return page.image
    factors = np.divide(page.size, place.size or page.size)
    if abs(factors[0] / factors[1] - 1) > 0.05:
        raise PictureError("was labelled on a page of another shape. Use the picture that was labelled")
    size = np.array(page.image.size)
    outline = (np.array(place.outline) * factors * page.scale).clip(-0.25 * size, 1.25 * size)
    if np.ptp(outline.clip(0, size), axis=0).min() < 2:
        raise PictureError("lies outside its page. Use the picture that was labelled")
    return cut_outline(page.image, outline)
