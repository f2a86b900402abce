"""How results look in a notebook: a sentence, some pictures and the start of a table."""

import math
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from keenlens.errors import PictureError
from keenlens.media.files import is_video
from keenlens.media.pages import PAGE_SIDE, open_pages
from keenlens.media.thumbnails import make_thumbnail, shrink
from keenlens.media.video import open_video
from keenlens.report.page import render
from keenlens.results import Data, Drawing, Predictions
from keenlens.results.scoring import Reported
from keenlens.results.tabular import Row, Tabular
from keenlens.wording import count, percent

_PICTURES, _ROWS, _COLUMNS = 12, 10, 10
_SIDE, _LINE_WIDTH = 240, 480
# A notebook's file holds all that it shows.
_LARGEST_PAGE = 5 * 2**20


@dataclass(frozen=True)
class Figure:
    jpeg: bytes
    caption: str


def show(result: Tabular) -> str:
    rows, page, figures = list(islice(result.rows(), _ROWS)), None, []
    title = getattr(result, "verdict", "")
    if isinstance(result, Reported):
        with suppress(OSError):
            page = result.report.read_text(encoding="utf-8") if result.report.stat().st_size < _LARGEST_PAGE else None
    elif isinstance(result, Data):
        title = (
            f"{count(len(result), 'sample')} for the task {result.task}, and {len(result.inputs.skipped):,} skipped."
        )
        figures = [_figure(row) for row in result.samples[:: math.ceil(len(result) / _PICTURES) or 1]]
    elif isinstance(result, Predictions):
        title = f"{count(len(result), 'answer')}, and {count(len(result.inputs.skipped), 'input')} skipped."
        for entry, row in islice(zip(result, result.rows(), strict=True), _PICTURES):
            figures.append(
                Figure(make_thumbnail(entry.image, 256), Path(entry.path).name)
                if isinstance(entry, Drawing)
                else _figure(row)
            )
    columns = list(dict.fromkeys(name for row in rows for name in row))[:_COLUMNS]
    return render(
        "notebook.html", Path(), title=title, figures=list(filter(None, figures)), rows=rows, columns=columns, page=page
    )


def _figure(row: Row) -> Figure | None:
    """None for a picture that was given in memory, or is gone."""
    try:
        image, size = _open(Path(row.get("face") or row["path"]), row)
    except PictureError:
        return None
    if row.get("outline"):
        corners = np.array(row["outline"]) * image.width / size[0]
        image = image.crop((*corners.min(0), *corners.max(0) + 1))
    small = shrink(image, _LINE_WIDTH if "text" in row else _SIDE)
    for x, y in ((row[name], row.get(f"{name[:-1]}y")) for name in row if name.endswith("_x")):
        if isinstance(x, float) and isinstance(y, float) and math.isfinite(x + y):
            centre = ((x + 0.5) * small.width / size[0], (y + 0.5) * small.height / size[1])
            ImageDraw.Draw(small).circle(centre, 2, "#f0a030")
    words = [row.get("label") or row.get("text") or row.get("speaker") or Path(row["path"]).name]
    words += [percent(row["confidence"])] if "confidence" in row else []
    return Figure(make_thumbnail(small, _LINE_WIDTH), " · ".join([*words, *["unsure"] * bool(row.get("unsure"))]))


def _open(path: Path, row: Row) -> tuple[Image.Image, tuple[int, int]]:
    """The picture, page or frame, and its full size."""
    if is_video(path):
        with open_video(path) as video:
            for frame in video.at([(row.get("time") or row.get("start") or 0) - 1e-4]):
                return (image := Image.fromarray(frame.pixels)), image.size
    else:
        for leaf in open_pages(path, PAGE_SIDE if row.get("outline") else _SIDE, {None, row.get("page") or 1}):
            return (picture := leaf.load()).image, picture.size
    raise PictureError("has no such page or frame")
