"""Which ways a set's pictures can be turned and stay what they are."""

from typing import Literal

import numpy as np

from keenlens.datasets.splits import balanced_sample
from keenlens.features.library import Library
from keenlens.features.looks import CLASS_TOKEN
from keenlens.features.neighbours import unit
from keenlens.media.decode import load_picture
from keenlens.model.runtime import Session
from keenlens.progress import map_on_cores
from keenlens.tasks.classify.lesson import Lesson

_TRIED_PICTURES = 60
_COMPARED_PICTURES = 2000
# A turn is harmless if it adds under this share to a picture's distance from its class, against the others.
_MOST_ESTRANGEMENT = 0.05


def choose_augmentation(lesson: Lesson, library: Library, chosen: np.ndarray) -> Literal["none", "photo", "any-way-up"]:
    """Cells look as usual upside down, dogs only mirrored, and letters neither way."""
    survey, groups, rows = lesson.study.survey, lesson.study.groups.numbers, np.flatnonzero(chosen)
    tried, others = (
        rows[balanced_sample(lesson.targets[rows], size, 0)] for size in (_TRIED_PICTURES, _COMPARED_PICTURES)
    )
    session = Session(library.backbone(survey.look))

    def turn(row: int) -> list[np.ndarray]:
        pixels = load_picture(survey.paths[row], survey.look.least_side).pixels
        turned = (session.run(np.ascontiguousarray(view))["features"] for view in (pixels[:, ::-1], pixels[::-1, ::-1]))
        return [features[CLASS_TOKEN] for features in (survey.features[row], *turned)]

    views = unit(np.array(list(map_on_cores(turn, tried.tolist(), "Seeing which way up the pictures go"))))
    alike, apart = (lesson.targets[tried, None] == lesson.targets[others]).all(2), groups[tried, None] != groups[others]
    distances = 1 - views @ unit(survey.features[others, CLASS_TOKEN]).T
    # Against the other classes, since a turn also moves what no class owns, such as a microscope's shading.
    own, foreign = (np.where((mask & apart)[:, None], distances, 1).min(2) for mask in (alike, ~alike))
    upright, mirrored, upside_down = np.exp(np.log((own + 1e-3) / (foreign + 1e-3)).mean(0))
    if mirrored > upright * (1 + _MOST_ESTRANGEMENT):
        return "none"
    return "photo" if upside_down > upright * (1 + _MOST_ESTRANGEMENT) else "any-way-up"
