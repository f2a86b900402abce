"""What is worth a second look in a set of point labels."""

from collections.abc import Iterator, Sequence

import numpy as np

from keenlens.datasets.splits import members
from keenlens.results import Finding
from keenlens.tasks.points.shapes import distances, fit_similarity, into_box, known_mean, longer_side, mean_shape
from keenlens.tasks.points.study import Study
from keenlens.wording import listing

_LEAST_SUBJECTS = 8
# A point is suspect at this many times its usual error, and never within this share of the subject's size.
_UNUSUAL, _CLOSE_ENOUGH = 7.0, 0.15
# Left and right are swapped if trading them leaves less than this share of the error.
_BETTER_SWAPPED = 0.5
_FITS = 3


def expect_from_shape(study: Study) -> np.ndarray:
    """[n, K, 2]: the mean shape, fitted to each subject's better half of points, or to those of their mirror image."""
    shape = mean_shape(study.points[study.marked])

    def fitted(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        trusted = points
        for _ in range(_FITS):
            errors = distances(expected := fit_similarity(shape, trusted)[0], points)
            trusted = np.where((errors <= 2 * known_mean(errors, 1)[:, None])[..., None], points, np.nan)
        return expected, known_mean(errors, 1)

    expected, error = fitted(study.points)
    if study.mirror is not None:
        traded, traded_error = fitted(study.points[:, study.mirror])
        expected = np.where((traded_error < _BETTER_SWAPPED * error)[:, None, None], traded, expected)
    # Two points fit any shape.
    return np.where(((~np.isnan(study.points[..., 0])).sum(1) > 2)[:, None, None], expected, np.nan)


def find_faults(study: Study, expected: np.ndarray) -> list[Finding]:
    """`expected` [n, K, 2] is where a model puts each point, or NaN. What review has settled is not raised again."""
    settled = {str(scene.path) for scene in study.scenes if scene.action in ("keep", "label")}
    findings = [
        *map(Finding.unreadable, (*study.unreadable, *study.labels.skipped)),
        *_shared_pictures(study),
        *_outside(study),
        *(_unexpected(study, expected) if study.marked.sum() >= _LEAST_SUBJECTS else ()),
    ]
    return sorted((one for one in findings if not settled.issuperset(one.paths)), key=lambda one: -one.certainty)


def _shared_pictures(study: Study) -> Iterator[Finding]:
    def paths(scenes: Sequence[int]) -> tuple[str, ...]:
        return tuple(str(study.scenes[scene].path) for scene in scenes)

    for scenes in members(study.copies):
        if len(scenes) > 1:
            yield Finding("duplicate", paths(scenes.tolist()), 0.8, f"{len(scenes)} copies of one picture.")
    for scenes in members(study.groups.kin):
        if len(splits := sorted({study.scenes[scene].split for scene in scenes})) > 1:
            message = f"One person or photo is in {' and '.join(splits)}."
            yield Finding("leak", paths(scenes.tolist()), 0.8, message)


def _outside(study: Study) -> Iterator[Finding]:
    # Half a pixel's grace, for tools that count from the picture's edge.
    beyond = (np.abs(into_box(study.points, study.pictures + np.array([-1, -1, 1, 1]) / 2)) > 1).any(2)
    for row in np.flatnonzero(beyond.any(1)).tolist():
        yield _finding(study, row, "point_outside", 0.9, "Outside the picture: {}.", beyond[row])


def _unexpected(study: Study, expected: np.ndarray) -> Iterator[Finding]:
    size = longer_side(study.boxes)[:, None]
    errors = distances(expected, study.points) / size
    usual = np.array([np.median(known) if len(known := one[~np.isnan(one)]) else np.inf for one in errors.T])
    swapped = np.zeros(errors.shape, bool)
    if (mirror := study.mirror) is not None:
        traded = distances(expected, study.points[:, mirror]) / size
        both, both_traded = errors + errors[:, mirror], traded + traded[:, mirror]
        # Each of a pair is far from its own place, and as near to its partner's as points usually are to theirs.
        swapped = (both_traded < _BETTER_SWAPPED * both) & (both > 3 * (usual + usual[mirror]))
        swapped &= both_traded < 3 * (usual + usual[mirror])
        # Close neighbours, as on a lip, trade places by chance. A real swap explains much of the subject's error.
        swapped &= np.nansum((errors - traded) * swapped, 1, keepdims=True) > 0.2 * np.nansum(errors, 1, keepdims=True)
    excess = np.nan_to_num(errors / np.maximum(_UNUSUAL * usual, _CLOSE_ENOUGH))
    for row in np.flatnonzero(swapped.any(1) | (excess > 1).any(1)).tolist():
        if swapped[row].any():
            yield _finding(study, row, "left_right_swapped", 0.95, "Left and right look swapped: {}.", swapped[row])
        else:
            message = f"Up to {np.nanmax(errors[row]) * size[row, 0]:.0f} px from where the model expects: {{}}."
            yield _finding(study, row, "suspect_label", 0.94 - 0.6 / excess[row].max(), message, excess[row] > 1)


def _finding(study: Study, row: int, kind: str, certainty: float, message: str, points: np.ndarray) -> Finding:
    names = listing([study.labels.names[place] for place in np.flatnonzero(points)])
    return Finding(kind, (str(study.scenes[study.scene_of[row]].path),), float(certainty), message.format(names))
