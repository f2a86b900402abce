"""How far a measured share or mean can be trusted."""

import numpy as np

from keenlens.results import Score

_Z = 1.96
_FLIPS = 4000


def share_with_interval(successes: np.ndarray, groups: np.ndarray) -> Score:
    """The mean of bool `successes` with Wilson's 95% interval, widened as far as a group's rows succeed together."""
    share = float(successes.mean())
    _, group = np.unique(groups, return_inverse=True)
    size = float(group.max() + 1)
    if 0 < share < 1 and 1 < size < len(successes):
        variance = np.square(np.bincount(group, successes - share)).sum() / len(successes) ** 2 * size / (size - 1)
        # A few groups can agree by luck, so together they never count for more than four times their number.
        size = float(min(share * (1 - share) / max(variance, 1e-12), len(successes), 4 * size))
    return _wilson(share, size)


def rate_with_interval(errors: np.ndarray, lengths: np.ndarray, groups: np.ndarray) -> Score:
    """The sum of `errors` over that of `lengths`, with Wilson's 95% interval widened as far as errors cluster."""
    rate, size = float(errors.sum() / lengths.sum()), float(lengths.sum())
    excess = np.bincount(np.unique(groups, return_inverse=True)[1], errors - rate * lengths)
    if rate >= 1:
        return Score(rate, _wilson(1.0, len(excess)).low, rate)
    variance = np.square(excess).sum() / size**2 * len(excess) / max(len(excess) - 1, 1)
    return _wilson(rate, min(size, float(rate * (1 - rate) / variance)) if variance > 1e-18 else size)


def _wilson(share: float, size: float) -> Score:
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


def mean_with_interval(errors: np.ndarray, groups: np.ndarray) -> Score:
    """The mean of positive `errors` with a 95% interval, widened as far as a group's rows err together."""
    mean, group = float(errors.mean()), np.unique(groups, return_inverse=True)[1]
    variance = 0.0
    for sums in (errors - mean, np.bincount(group, errors - mean)):
        if (free := len(sums) - 1) > 0:
            # Student's quantile, to 2% from three groups up.
            student = _Z + 2.4 / free + 4.2 / free**2
            variance = max(variance, student**2 * np.square(sums).sum() * len(sums) / free)
    # Errors have a long tail, so the interval is symmetric in their logarithm. One sample gives a factor of 3.
    ratio = np.exp(min(variance**0.5 / max(errors.sum(), 1e-12), 3)) if len(errors) > 1 else 3
    return Score(mean, float(mean / ratio), float(mean * ratio))


def paired_mean(gains: np.ndarray, groups: np.ndarray) -> tuple[float, float]:
    """The mean of `gains`, and its two-sided p-value from random flips of each group's sign."""
    leads, random = np.bincount(np.unique(groups, return_inverse=True)[1], gains), np.random.default_rng(0)
    totals = np.array([leads @ random.choice((-1, 1), len(leads)) for _ in range(_FLIPS)])
    return float(gains.mean()), float((1 + (np.abs(totals) >= abs(leads.sum()) - 1e-12).sum()) / (1 + _FLIPS))


def correlation_with_interval(first: np.ndarray, second: np.ndarray, groups: np.ndarray) -> Score:
    """Pearson's, with Fisher's 95% interval for as many rows as there are groups. It is 0 if either never varies."""
    value = float(np.corrcoef(first, second)[0, 1]) if min(first.std(), second.std()) > 1e-9 else 0.0
    centre, reach = np.arctanh(np.clip(value, -0.999, 0.999)), _Z / max(len(set(groups)) - 3, 0.1) ** 0.5
    return Score(value, min(float(np.tanh(centre - reach)), value), max(float(np.tanh(centre + reach)), value))
