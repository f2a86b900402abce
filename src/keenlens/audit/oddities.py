"""Single pictures that do not fit: blank, tiny, blurred, or unlike all the others."""

from collections.abc import Iterator

import numpy as np

from keenlens.audit.groups import Groups
from keenlens.features.library import Survey
from keenlens.features.looks import CLASS_TOKEN
from keenlens.features.neighbours import nearest_others, unit
from keenlens.results import Finding

_BLANK_CONTRAST = 12
# Tiny and blurred are judged against the set too: 28 px digits and soft microscope frames are as they should be.
_TINY_SIDE = 64
_BLURRED_SHARPNESS = 0.2
_SHARE_OF_USUAL = 0.5
_NEIGHBOURS = 3
# An outlier is this many robust deviations less like its neighbours than is usual, and under half as like them.
_OUTLIER_DEVIATIONS = 3.0
_LEAST_PICTURES = 12


def find_poor_pictures(survey: Survey, present: np.ndarray) -> Iterator[Finding]:
    if not present.any():
        return
    tiny = min(_TINY_SIDE, _SHARE_OF_USUAL * np.median([min(facts.width, facts.height) for facts in survey.facts]))
    blurred = min(_BLURRED_SHARPNESS, _SHARE_OF_USUAL * np.median([facts.sharpness for facts in survey.facts]))
    for row in np.flatnonzero(present):
        facts, paths = survey.facts[row], (str(survey.paths[row]),)
        if min(facts.width, facts.height) < tiny:
            yield Finding("tiny", paths, 0.9, f"Only {facts.width} × {facts.height} pixels.")
        if facts.contrast <= _BLANK_CONTRAST:
            yield Finding("blank", paths, 0.98, "Nearly one flat colour.")
        elif facts.sharpness < blurred:
            certainty = float(0.9 - 0.5 * facts.sharpness / blurred)
            yield Finding("blurred", paths, certainty, "Much less sharp than the other pictures.")


def find_outliers(survey: Survey, groups: Groups, present: np.ndarray) -> Iterator[Finding]:
    rows = np.flatnonzero(present)
    if len(np.unique(groups.copies.sets[rows])) < _LEAST_PICTURES:
        return
    near = nearest_others(unit(survey.features[rows, CLASS_TOKEN]), _NEIGHBOURS, groups.copies.sets[rows])
    likeness = np.maximum(near.similarity, 0).mean(1)
    usual = np.median(likeness)
    spread = 1.48 * np.median(np.abs(likeness - usual))
    limit = min(max(usual - _OUTLIER_DEVIATIONS * spread, 0.4 * usual), 0.6 * usual)
    for row, value in zip(rows[likeness < limit], likeness[likeness < limit], strict=True):
        yield Finding(
            "outlier", (str(survey.paths[row]),), float(0.9 - 0.5 * value / limit), "Unlike the other pictures."
        )
