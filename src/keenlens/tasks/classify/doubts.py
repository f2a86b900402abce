"""Which labels are probably wrong.

Each picture's true class is treated as hidden. The other pictures' labels give a belief about it, the belief is
weighed against its own label, and the results serve as cleaner labels for the next round.
"""

import numpy as np

from keenlens.audit.findings import Doubt
from keenlens.datasets.splits import balanced_sample, in_several_groups
from keenlens.features.kernel import Metric, prepare_ridge
from keenlens.features.looks import CLASS_TOKEN, EARLIER_CLASS_TOKEN, MEAN_PATCH, STRONGEST_PATCH
from keenlens.tasks.classify.calibration import calibrate
from keenlens.tasks.classify.head import LANDMARKS
from keenlens.tasks.classify.study import Study

# One broad mix does better than one chosen with the very labels that are in doubt.
_PARTS = (CLASS_TOKEN, CLASS_TOKEN, CLASS_TOKEN, EARLIER_CLASS_TOKEN, MEAN_PATCH, STRONGEST_PATCH)
_PENALTY = 0.05
# The share of each class's labels taken to be wrong before any picture is seen.
_WRONG_SHARE = 0.05
# A needless look costs a second and a missed error stays in the model, so doubt is raised well before even odds.
LEAST_CHANCE = 0.25
_ROUNDS = 4


def find_doubts(study: Study, least_chance: float = LEAST_CHANCE) -> list[Doubt]:
    rows = np.flatnonzero(study.kept)
    targets, groups = study.targets[rows], study.groups.numbers[rows]
    judged = in_several_groups(targets, groups)
    if len(np.unique(np.packbits(targets[judged], axis=1), axis=0)) < 2:
        return []
    features = study.survey.features if study.kept.all() else study.survey.features[rows]
    beliefs = weigh_labels(features, targets, groups, judged, study.multi_label)
    gaps = np.abs(beliefs - targets)
    chances = gaps.max(1) if study.multi_label else gaps[targets]
    doubts = []
    for place in np.flatnonzero(chances >= least_chance):
        if study.multi_label:
            likely = np.flatnonzero(targets[place] ^ (gaps[place] >= LEAST_CHANCE))
        else:
            likely = np.argmax(np.where(targets[place], -1, beliefs[place]), keepdims=True)
        doubts.append(Doubt(int(rows[place]), float(chances[place]), tuple(study.classes[column] for column in likely)))
    return doubts


def weigh_labels(
    features: np.ndarray, targets: np.ndarray, groups: np.ndarray, judged: np.ndarray, multi_label: bool
) -> np.ndarray:
    """[n, classes]: the chance that each label truly applies. Rows that are not `judged` keep their own."""
    landmarks = balanced_sample(targets, LANDMARKS, seed=0)
    solve = prepare_ridge(features, Metric.measure(features[landmarks], _PARTS), landmarks, groups, _PENALTY)
    beliefs = targets.astype(np.float32)
    for _ in range(_ROUNDS):
        scores = solve(beliefs).held_out[judged]
        for _ in range(2):
            found = calibrate(scores, beliefs[judged], multi_label).probabilities(scores)
            beliefs[judged] = _given_labels(found, targets[judged], multi_label)
    return beliefs


def _given_labels(found: np.ndarray, targets: np.ndarray, multi_label: bool) -> np.ndarray:
    """Bayes' rule, with how common a class is divided out: a rare label is not doubted for being rare."""
    shares = (targets.sum(0) + 1) / (len(targets) + 2)
    if multi_label:
        # A tag is left off a picture as often as it is put on a wrong one.
        before = np.where(targets, 1 - _WRONG_SHARE, np.minimum(_WRONG_SHARE * shares / (1 - shares), _WRONG_SHARE))
        applies = before * found / shares
        return applies / (applies + (1 - before) * (1 - found) / (1 - shares))
    # Nor can a large class hide more pictures of a small one than that share of the small one.
    own = (targets @ shares)[:, None]
    weights = found * np.where(targets, (1 - _WRONG_SHARE) / own, _WRONG_SHARE / (1 - np.minimum(own, shares)))
    return weights / weights.sum(1, keepdims=True)
