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
