"""The page that shows what is in a pile."""

import os
from pathlib import Path

import numpy as np

from keenlens.features.library import Library
from keenlens.media.thumbnails import make_thumbnail, open_thumbnail
from keenlens.report.charts import curves
from keenlens.report.page import Step, render
from keenlens.results import Discovery
from keenlens.tasks.discover.atlas import draw_atlas
from keenlens.tasks.discover.neurons import Neurons
from keenlens.tasks.discover.pile import Pile

# A page holds up to 1,500 pictures, so they are smaller than other reports'.
SHOWN_SIDE = 112


def render_report(
    result: Discovery, pile: Pile, activations: np.ndarray, neurons: Neurons, library: Library, seed: int
) -> str:
    sources = [pile.frames[path][0] if path in pile.frames else path for path in pile.paths]
    steps = [
        Step("Name the concepts worth keeping:", ("review", result.folder)),
        Step("Look for them in new pictures:", ("predict", result.folder, "PICTURES")),
        Step("Or train a classifier on the names:", ("train", result.folder)),
    ]
    history = neurons.details.get("training")
    return render(
        "discover/report.html",
        _common_folder(sources),
        lambda path: make_thumbnail(open_thumbnail(library.thumbnail(path)), SHOWN_SIDE, 75),
        result=result,
        steps=steps,
        noun=pile.noun,
        neurons=neurons,
        atlas=draw_atlas(activations, lambda row: library.thumbnail(pile.paths[row]), seed),
        history=history,
        charts=curves({"run": history}) if history else [],
    )


def _common_folder(paths: list[Path]) -> Path:
    folders = [folder.absolute() for folder in {path.parent for path in paths}]
    return Path(os.path.commonpath([folder for folder in folders if folder.anchor == folders[0].anchor]))
