"""Copies of pictures and videos with the placed points drawn on."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from keenlens.media.decode import MAX_PIXELS, load_picture
from keenlens.media.video import Frame, open_video, write_video
from keenlens.progress import map_on_cores
from keenlens.results import Placement
from keenlens.storage import writing_whole
from keenlens.tasks.points.drawing import PALETTE, draw_points, own_colours
from keenlens.tasks.points.shapes import longer_side

# A point that the model is less sure of is left out.
_LEAST_CONFIDENCE = 0.1


def draw_picture(source: Path, entries: Sequence[Placement], destination: Path) -> None:
    image = _drawn(load_picture(source, MAX_PIXELS).image, entries, numbered=False)
    image.info.clear()
    with writing_whole(destination, durable=False) as file:
        image.save(file, "JPEG", quality=90)


def draw_video(source: Path, entries: Sequence[Placement], destination: Path) -> None:
    by_frame = defaultdict(list)
    for entry in entries:
        by_frame[entry.frame].append(entry)
    numbered = len({entry.subject for entry in entries}) > 1

    def draw(numbered_frame: tuple[int, Frame]) -> Frame:
        index, frame = numbered_frame
        return Frame(frame.time, np.asarray(_drawn(Image.fromarray(frame.pixels), by_frame[index], numbered=numbered)))

    with open_video(source) as video:
        write_video(
            destination, map_on_cores(draw, enumerate(video.frames()), f"Drawing {destination}", video.frame_count)
        )


def _drawn(image: Image.Image, entries: Sequence[Placement], *, numbered: bool) -> Image.Image:
    for entry in entries:
        if not entry.unsure:
            size, colour = float(longer_side(np.array(entry.box))), PALETTE[(entry.subject or 0) % len(PALETTE)]
            points = np.where(entry.points[:, 2:] < _LEAST_CONFIDENCE, np.nan, entry.points[:, :2])
            draw_points(image, points, [colour] if numbered else own_colours(len(points)), size)
            if numbered:
                ImageDraw.Draw(image).text(
                    (entry.box[0], entry.box[1]), str(entry.subject), colour, anchor="rb", font_size=max(12, size / 6)
                )
    return image
