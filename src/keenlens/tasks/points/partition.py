"""Which pictures are learned from, which validate, and which are scored."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from keenlens.datasets.splits import members
from keenlens.model.file import fingerprint
from keenlens.results import Skipped
from keenlens.tasks.points.study import Study
from keenlens.wording import count

_SCORED_SHARE = 1 / 7
# If keeping groups out of the test split costs more of the training pictures than this, the groups are doubted.
_MOST_LEAKED = 0.2
_LEAST_GROUPS = 4


@dataclass(frozen=True)
class Partition:
    """bool [scenes] each. The `scored` pictures choose nothing."""

    training: np.ndarray
    validation: np.ndarray
    scored: np.ndarray
    method: str
    left_out: tuple[Skipped, ...]
    notes: tuple[str, ...]


def plan_partition(study: Study, share: float, most: int, seen: Collection[str], seed: int) -> Partition:
    """A `share` of the pictures, up to `most`, validates. What an earlier model has `seen` is only learned from."""
    groups, kin, split = study.groups.numbers, study.groups.kin, study.labels.held_out_split
    splits = np.array([scene.split for scene in study.scenes])
    known = np.isin(kin, kin[[fingerprint(digest) in seen for digest in study.digests]])
    # A model would be marking its own work on points that began as its proposal.
    fair = ~known & np.array([scene.action != "confirm" for scene in study.scenes])
    fair &= np.isin(np.arange(len(groups)), study.scene_of[study.marked]) | (splits == split)
    aside, notes = splits == split, []
    if aside.all() or not aside.any():
        aside = _take_groups(groups, fair, _SCORED_SHARE * len(groups), seed)
        method = "Held out: {} that chose nothing, with each person, photo or stretch of video on one side."
    else:
        method = f"Held out: the {split} split, {{}}."
    leaked = ~aside & np.isin(kin, kin[aside])
    if leaked.sum() > _MOST_LEAKED * (~aside).sum():
        notes.append(
            f"{count(leaked.sum(), 'training picture')} may show the {split} split's subjects, and flatter the score."
        )
        leaked &= np.isin(study.digests, np.array(study.digests)[aside]) & ~leaked[~aside].all()
    reason = f"left out of training: one person or photo with a picture of the {split} split"
    if leaked.any():
        notes.append(f"{count(leaked.sum(), 'picture')} {reason}.")
    learned = ~aside & ~leaked
    validation = learned & fair & (splits == "val")
    if not validation.any() or validation[learned].all():
        validation = _take_groups(groups, learned & fair, min(share * learned.sum(), most), seed + 1)
    left_out = tuple(Skipped(str(study.scenes[scene].path), reason) for scene in np.flatnonzero(leaked))
    scored = aside & fair
    return Partition(
        learned & ~validation, validation, scored, method.format(count(scored.sum(), "picture")), left_out, tuple(notes)
    )


def _take_groups(groups: np.ndarray, allowed: np.ndarray, wanted: float, seed: int) -> np.ndarray:
    """bool [n]: whole groups of `allowed` rows, at random, that come to about `wanted` rows."""
    blocks = [np.flatnonzero(allowed)[places] for places in members(groups[allowed])]
    taken = np.zeros(len(groups), bool)
    if len(blocks) >= _LEAST_GROUPS and wanted:
        total = 0
        for block in np.random.default_rng(seed).permutation(len(blocks)):
            if total + len(blocks[block]) / 2 <= wanted:
                taken[blocks[block]] = True
                total += len(blocks[block])
        taken[min(blocks, key=len)] |= not total
    return taken
