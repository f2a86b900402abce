import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from keenlens.datasets.splits import assign_folds, balanced_sample, in_several_groups, join_groups
from keenlens.intervals import share_with_interval

ROWS = st.lists(st.tuples(st.integers(0, 3), st.integers(0, 12)), min_size=1, max_size=60)


def unpack(rows):
    labels, groups = np.array(rows).T
    return np.eye(4, dtype=bool)[labels], groups


@given(ROWS, st.integers(0, 9))
def test_folds_never_cut_a_group(rows, seed):
    targets, groups = unpack(rows)
    folds = assign_folds(targets, groups, 5, seed)
    assert len(set(zip(groups, folds, strict=True))) == len(set(groups))


def test_folds_spread_a_rare_class():
    targets = np.eye(2, dtype=bool)[[0] * 95 + [1] * 5]
    assert sorted(assign_folds(targets, np.arange(100), 5, 0)[95:]) == [0, 1, 2, 3, 4]


@given(ROWS)
def test_a_row_can_be_held_out_if_its_class_is_in_another_group(rows):
    expected = [any(label == other and group != apart for other, apart in rows) for label, group in rows]
    assert in_several_groups(*unpack(rows)).tolist() == expected


@given(st.lists(st.tuples(st.integers(0, 19), st.integers(0, 19))))
def test_linked_rows_share_a_group(links):
    groups = join_groups(20, links)
    assert all(groups[first] == groups[second] for first, second in links)
    assert len(set(groups)) >= 20 - len(links)


def test_balanced_sample_keeps_a_rare_class_whole():
    rows = balanced_sample(np.eye(2, dtype=bool)[[0] * 95 + [1] * 5], 20, seed=0)
    assert (len(rows), rows[-5:].tolist()) == (20, [95, 96, 97, 98, 99])


def test_interval_of_independent_pictures_is_wilsons():
    score = share_with_interval(np.arange(100) < 90, np.arange(100))
    assert np.allclose([score.low, score.high], [0.8256, 0.9448], atol=1e-4)


def test_copies_do_not_narrow_an_interval():
    right, groups = np.arange(20) < 15, np.arange(20)
    once, often = share_with_interval(right, groups), share_with_interval(right.repeat(10), groups.repeat(10))
    assert often.high - often.low >= once.high - once.low
