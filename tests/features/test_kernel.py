import numpy as np
import pytest

from keenlens.features.kernel import exact_ridge, gaussian_kernel, nystrom_ridge
from keenlens.features.neighbours import nearest_others, unit

RANDOM = np.random.default_rng(0)
POINTS = RANDOM.normal(size=(60, 5)).astype(np.float32) / 3
TARGETS = RANDOM.normal(size=(60, 2))
GROUPS = np.r_[np.zeros(25, int), RANDOM.integers(1, 30, 35)]
KERNEL = gaussian_kernel(POINTS, POINTS).astype(np.float64)


def refitted_without_each_group(kernel):
    held_out = np.empty_like(TARGETS)
    for group in set(GROUPS):
        out, rest = group == GROUPS, group != GROUPS
        weights = np.linalg.solve(kernel[np.ix_(rest, rest)] + 0.1 * np.eye(rest.sum()), TARGETS[rest])
        held_out[out] = kernel[np.ix_(out, rest)] @ weights
    return held_out


def test_closed_form_equals_refitting_without_each_group():
    assert np.allclose(exact_ridge(KERNEL, GROUPS, 0.1)(TARGETS).held_out, refitted_without_each_group(KERNEL))


def test_landmark_form_equals_refitting_on_its_approximate_kernel():
    across = KERNEL[:, :20]
    approximate = across @ np.linalg.solve(KERNEL[:20, :20] + 1e-3 * np.eye(20), across.T)
    solution = nystrom_ridge(lambda rows: across[rows], np.arange(20), GROUPS, 0.1)(TARGETS)
    assert np.allclose(solution.held_out, refitted_without_each_group(approximate), atol=1e-3)
    assert np.allclose(
        across @ solution.weights, approximate @ np.linalg.solve(approximate + 0.1 * np.eye(60), TARGETS), atol=1e-3
    )


@pytest.mark.parametrize("count", [300, 4000])
def test_near_twins_find_each_other_in_small_and_large_sets(count):
    vectors = RANDOM.normal(size=(count, 32))
    vectors = unit(np.r_[vectors, vectors + 0.05 * RANDOM.normal(size=vectors.shape)])
    assert np.mean(nearest_others(vectors, 1).rows[:count, 0] == np.arange(count) + count) > 0.99
