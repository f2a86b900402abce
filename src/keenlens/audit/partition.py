"""Which samples are learned from, which validate, and which are scored."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from keenlens.datasets.samples import Split
from keenlens.datasets.splits import members
from keenlens.model.file import fingerprint
from keenlens.results import Skipped
from keenlens.wording import count

_SCORED_SHARE = 1 / 7
# If keeping groups out of the test split costs more of the training samples than this, the groups are doubted.
_MOST_LEAKED = 0.2
_LEAST_GROUPS = 4


@dataclass(frozen=True, kw_only=True)
class Pool:
    """n samples. `kin` joins those that show one `subject`, and `groups` all that is kept `together`.

    A `proposed` label began as a model's answer, so a model would be marking its own work on it. A `blank` sample
    has nothing to mark. `noun`, `subject` and `together` are words for sentences.
    """

    names: Sequence[str]
    digests: Sequence[str]
    splits: np.ndarray
    held_out_split: Split | None
    kin: np.ndarray
    groups: np.ndarray
    proposed: np.ndarray
    blank: np.ndarray
    noun: str
    subject: str
    together: str

    def among(self, fingerprints: Collection[str]) -> np.ndarray:
        """bool [n]."""
        known = set(fingerprints)
        return np.array([fingerprint(digest) in known for digest in self.digests])

    def skipping(self, rows: np.ndarray, reason: str) -> tuple[Skipped, ...]:
        return tuple(Skipped(self.names[row], reason) for row in np.flatnonzero(rows).tolist())


@dataclass(frozen=True)
class Partition:
    """bool [n] each. The `scored` samples choose nothing."""

    training: np.ndarray
    validation: np.ndarray
    scored: np.ndarray
    method: str
    left_out: tuple[Skipped, ...]
    notes: tuple[str, ...]


def plan_partition(pool: Pool, share: float, most: int, seen: Collection[str], seed: int) -> Partition:
    """A `share` of the samples, up to `most`, validates. What an earlier model has `seen` is only learned from."""
    groups, kin, split, noun = pool.groups, pool.kin, pool.held_out_split, pool.noun
    aside, notes = pool.splits == split, []
    fair = ~np.isin(kin, kin[pool.among(seen)]) & ~pool.proposed & (~pool.blank | aside)
    if aside.all() or not aside.any():
        aside = _take_groups(groups, fair, _SCORED_SHARE * len(groups), seed)
        method = f"Held out: {{}} that chose nothing, with each {pool.together} on one side."
    else:
        method = f"Held out: the {split} split, {{}}."
    leaked = ~aside & np.isin(kin, kin[aside])
    if leaked.sum() > _MOST_LEAKED * (~aside).sum():
        notes.append(
            f"{count(leaked.sum(), f'training {noun}')} may show the {split} split's subjects, and flatter the score."
        )
        leaked &= np.isin(pool.digests, np.array(pool.digests)[aside]) & ~leaked[~aside].all()
    reason = f"left out of training: one {pool.subject} with a {noun} of the {split} split"
    if leaked.any():
        notes.append(f"{count(leaked.sum(), noun)} {reason}.")
    learned = ~aside & ~leaked
    validation = learned & fair & (pool.splits == "val")
    if not validation.any() or validation[learned].all():
        validation = _take_groups(groups, learned & fair, min(share * learned.sum(), most), seed + 1)
    scored, left_out = aside & fair, pool.skipping(leaked, reason)
    return Partition(
        learned & ~validation, validation, scored, method.format(count(scored.sum(), noun)), left_out, tuple(notes)
    )


def plan_evaluation(pool: Pool, trained_on: Collection[str]) -> Partition:
    """Every sample is scored but those that a model was `trained_on`, unless that is all of them."""
    seen, split, notes = pool.among(trained_on), pool.held_out_split, []
    if seen.all():
        notes.append(f"The model was trained on every one of these {pool.noun}s, so this score flatters it.")
        seen[:] = False
    elif seen.any():
        notes.append(f"{count(seen.sum(), pool.noun)} that the model was trained on did not count.")
    scored, none = ~seen & ~pool.proposed, np.zeros_like(seen)
    left_out = pool.skipping(seen, "used in training") + pool.skipping(pool.proposed & ~seen, "began as a proposal")
    method = f"Scored on {count(scored.sum(), pool.noun)}{f' of the {split} split' if split else ''}."
    return Partition(none, none, scored, method, left_out, tuple(notes))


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
