"""How far a measured share can be trusted."""

import numpy as np

from keenlens.results import Score

_Z = 1.96


def share_with_interval(successes: np.ndarray, groups: np.ndarray) -> Score:
    """The mean of bool `successes` with Wilson's 95% interval, widened as far as a group's rows succeed together."""
    share = float(successes.mean())
    _, group = np.unique(groups, return_inverse=True)
    size = float(group.max() + 1)
    if 0 < share < 1 and 1 < size < len(successes):
        variance = np.square(np.bincount(group, successes - share)).sum() / len(successes) ** 2 * size / (size - 1)
        # A few groups can agree by luck, so together they never count for more than four times their number.
        size = float(min(share * (1 - share) / max(variance, 1e-12), len(successes), 4 * size))
    centre = (share + _Z**2 / (2 * size)) / (1 + _Z**2 / size)
    reach = _Z * (share * (1 - share) / size + _Z**2 / (4 * size**2)) ** 0.5 / (1 + _Z**2 / size)
    return Score(share, min(max(centre - reach, 0.0), share), max(min(centre + reach, 1.0), share))


def paired_difference(successes: np.ndarray, others: np.ndarray, groups: np.ndarray) -> tuple[float, float]:
    """The gain in the share of bool `successes` over `others` on the same rows, and its two-sided p-value.

    The p-value is exact: if neither is better, each group's lead is as likely to have gone the other way.
    """
    leads = np.bincount(np.unique(groups, return_inverse=True)[1], successes.astype(int) - others).astype(int)
    chances = np.ones(1)
    for lead in np.abs(leads[leads != 0]):
        chances = (np.pad(chances, (0, lead)) + np.pad(chances, (lead, 0))) / 2
    totals = 2 * np.arange(len(chances)) - (len(chances) - 1)
    return float(leads.sum() / len(groups)), float(chances[np.abs(totals) >= abs(leads.sum())].sum())
