"""Reading new lines and pages."""

from collections.abc import Sequence
from typing import get_args

from keenlens.errors import PictureError, UsageError
from keenlens.media.pages import PAGE_SIDE, Leaf, open_pages
from keenlens.model.file import ModelFile
from keenlens.model.inference import Input
from keenlens.progress import map_on_cores
from keenlens.results import Inputs, Page, Reading, Readings, Skipped
from keenlens.tasks.text.pages import Kind, read_page
from keenlens.wording import count


def predict(model: ModelFile, inputs: Sequence[Input], layout: Kind = "auto") -> Readings:
    if layout not in get_args(Kind):
        raise UsageError(f'The layout "{layout}" is unknown. Choose among {", ".join(get_args(Kind))}.')

    def read(job: tuple[int, Leaf]) -> tuple[int, Page | Skipped]:
        (place, leaf), name = job, inputs[job[0]].name
        try:
            lines, flags = read_page(model, picture := leaf.load(), layout)
        except PictureError as error:
            return place, Skipped(name, f"page {leaf.number}: {error}" if leaf.number else str(error))
        page = leaf.number or (None if lines and lines[0][1] is None else 1)
        readings = (
            Reading(name, answer.text, answer.confidence, page, *((cut.block, cut.outline) if cut else ()))
            for answer, cut in lines
        )
        return place, Page(name, page, picture.size, tuple(readings), flags)

    side = PAGE_SIDE if layout == "page" else model.metadata.least_side
    leaves = ((place, leaf) for place, item in enumerate(inputs) for leaf in open_pages(item.source, side))
    outcomes = list(map_on_cores(read, leaves, f"Reading {count(len(inputs), 'file')}", len(inputs)))
    pages = [one for _, one in outcomes if isinstance(one, Page)]
    used = len({place for place, one in outcomes if isinstance(one, Page)})
    skipped = tuple(one for _, one in outcomes if isinstance(one, Skipped))
    return Readings([line for page in pages for line in page.lines], Inputs(used, skipped), pages)
