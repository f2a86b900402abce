"""Groups and folds. A group is a number shared by rows that must stay on one side of every split."""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np


def join_groups(count: int, links: Iterable[tuple[int, int]]) -> np.ndarray:
    """int [count]: for each row, the lowest row that a chain of links reaches from it."""
    leader = list(range(count))

    def find(row: int) -> int:
        while leader[row] != row:
            leader[row] = leader[leader[row]]
            row = leader[row]
        return row

    for first, second in links:
        low, high = sorted((find(first), find(second)))
        leader[high] = low
    return np.array([find(row) for row in range(count)], dtype=np.int64)


def link_equal(names: Sequence[Hashable | None]) -> list[tuple[int, int]]:
    """Links from the first row with each name to the later ones. None is no name."""
    first: dict[Hashable, int] = {}
    return [
        (first[name], row) for row, name in enumerate(names) if name is not None and first.setdefault(name, row) != row
    ]


def members(groups: np.ndarray) -> list[np.ndarray]:
    """The rows of each group, by ascending group number."""
    order = np.argsort(groups, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(groups[order])) + 1) if len(order) else []


def in_several_groups(targets: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """bool [n]: the rows that can be held out fairly, since another group has each of their classes."""
    rows, columns = np.nonzero(targets)
    some_group = np.zeros(targets.shape[1], groups.dtype)
    some_group[columns] = groups[rows]
    spread = np.bincount(columns, groups[rows] != some_group[columns], targets.shape[1]) > 0
    return ~targets[:, ~spread].any(1) & (groups != groups[:1]).any()


def assign_folds(targets: np.ndarray, groups: np.ndarray, count: int, seed: int) -> np.ndarray:
    """int [n]: a fold for each row of bool `targets` [n, classes], with groups whole and classes spread evenly."""
    blocks = members(groups)
    shuffled = [blocks[index] for index in np.random.default_rng(seed).permutation(len(blocks))]
    totals = np.maximum(targets.sum(0), 1)
    shares = np.zeros((count, targets.shape[1]))
    sizes = np.zeros(count)
    folds = np.zeros(len(groups), dtype=np.int64)
    for rows in sorted(shuffled, key=len, reverse=True):
        share = targets[rows].sum(0) / totals
        fold = np.lexsort((sizes, np.round(shares @ share, 12)))[0]
        folds[rows] = fold
        shares[fold] += share
        sizes[fold] += len(rows)
    return folds


def balanced_sample(targets: np.ndarray, size: int, seed: int) -> np.ndarray:
    """Up to `size` rows in ascending order, taken from each class in turn so that rare ones are kept whole."""
    if len(targets) <= size:
        return np.arange(len(targets))
    rarest = np.where(targets, targets.sum(0, dtype=np.int32), np.int32(len(targets) + 1)).argmin(1)
    order = np.random.default_rng(seed).permutation(len(targets))
    turn = np.empty(len(targets), dtype=np.int64)
    for rows in members(np.where(targets.any(1), rarest, -1)[order]):
        turn[rows] = np.arange(len(rows))
    return np.sort(order[np.argsort(turn, kind="stable")[:size]])
