"""Nearest neighbours by cosine, in memory that grows linearly."""

from dataclasses import dataclass

import numpy as np

# Up to this many rows every pair is compared. Above it, only rows that share a cell are.
_EXACT_ROWS = 6000
_CELL_ROWS = 400
_CELLS_A_ROW = 3
_BLOCK_ROWS = 512


@dataclass(frozen=True)
class Neighbours:
    """[n, count] each, nearest first. A missing neighbour has the similarity -inf."""

    rows: np.ndarray
    similarity: np.ndarray


def unit(vectors: np.ndarray) -> np.ndarray:
    """float32, scaled to length one along the last axis."""
    vectors = vectors.astype(np.float32)
    vectors /= np.maximum(np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None], 1e-12)
    return vectors


def search(
    queries: np.ndarray,
    keys: np.ndarray,
    count: int,
    query_groups: np.ndarray | None = None,
    key_groups: np.ndarray | None = None,
) -> Neighbours:
    """The nearest `keys` to each query, leaving out those of its own group. Both are unit vectors."""
    rows = np.zeros((len(queries), count), np.int64)
    similarity = np.full((len(queries), count), -np.inf, np.float32)
    for start in range(0, len(queries), _BLOCK_ROWS):
        block = slice(start, start + _BLOCK_ROWS)
        scores = queries[block] @ keys.T
        if query_groups is not None:
            scores[query_groups[block, None] == key_groups] = -np.inf
        # For a handful of neighbours, repeated argmax is several times faster than a partition.
        each = np.arange(len(scores))
        for rank in range(min(count, len(keys))):
            rows[block, rank] = best = scores.argmax(1)
            similarity[block, rank] = scores[each, best]
            scores[each, best] = -np.inf
    return Neighbours(rows, similarity)


def nearest_others(vectors: np.ndarray, count: int, groups: np.ndarray | None = None) -> Neighbours:
    """Each unit vector's nearest in other groups; by default each is a group of its own."""
    groups = np.arange(len(vectors)) if groups is None else groups
    if len(vectors) <= _EXACT_ROWS:
        return search(vectors, vectors, count, groups, groups)
    centres = vectors[np.random.default_rng(0).choice(len(vectors), len(vectors) // _CELL_ROWS, replace=False)]
    cells = search(vectors, centres, _CELLS_A_ROW).rows
    rows = np.zeros((len(vectors), count), np.int64)
    similarity = np.full((len(vectors), count), -np.inf, np.float32)
    # A row is searched for in its own cell, which holds every row that has that centre among its nearest.
    for cell in np.unique(cells[:, 0]):
        own, near = np.flatnonzero(cells[:, 0] == cell), np.flatnonzero((cells == cell).any(1))
        found = search(vectors[own], vectors[near], count, groups[own], groups[near])
        rows[own], similarity[own] = near[found.rows], found.similarity
    return Neighbours(rows, similarity)
