"""Nearest neighbours and their votes, with ties treated as R's `class::knn` treats them."""

from bisect import insort
from collections.abc import Iterable, Iterator
from functools import reduce

import numpy as np

from pyreg.base.arrays import Floats, Integers
from pyreg.base.progress import progress
from pyreg.numerics.random_stream import STREAM

# Squared distances within this factor of the k-th count as tied with it.
TIED = 1 + 1e-4
_BLOCK_CELLS = 1 << 19
_TREE_BLOCK = 1 << 14


def neighbour_votes(train: Floats, classes: Integers, class_count: int, test: Floats, k: int) -> Integers:
    """For each test row, how many of its `k` nearest training rows, and of those tied with them, are in each class."""
    votes = np.zeros((len(test), class_count), dtype=np.int64)
    for rows, neighbours in (_by_tree if _tree_is_faster(train, test, k) else _by_products)(train, test, k):
        if len(rows):
            first, last = rows.min(), rows.max() + 1
            cells = (rows - first) * class_count + classes[neighbours]
            votes[first:last] += np.bincount(cells, minlength=(last - first) * class_count).reshape(-1, class_count)
    return votes


def winners(votes: Integers, k: int, least: int = 0) -> Integers:
    """The class with most votes, or -1 where more than `k - least` dissent. Ties take R's draws from the stream."""
    needed = least - 1 + votes.sum(axis=1) - k if least else np.zeros(len(votes), dtype=np.int64)
    to_beat = np.maximum.accumulate(np.column_stack([needed, votes[:, :-1]]), axis=1)
    level = (votes == to_beat) & (votes >= least)
    draws = np.ones(votes.shape)
    draws[level] = STREAM.uniforms(int(level.sum()))
    chosen, sharing = np.full(len(votes), -1), np.ones(len(votes))
    for j in range(votes.shape[1]):
        ahead = votes[:, j] > to_beat[:, j]
        sharing = np.where(ahead, 1, sharing + level[:, j])
        chosen[ahead | (sharing * draws[:, j] < 1)] = j
    return chosen


def _tree_is_faster(train: Floats, test: Floats, k: int) -> bool:
    """A tree prunes only when rows far outnumber the 2^p corners, and repays its building only over many queries."""
    n, p = train.shape
    return p <= 12 and n > 2 * k * 4**p and len(test) > 200 and n * len(test) > 4e6


def _by_tree(train: Floats, test: Floats, k: int) -> Iterator[tuple[Integers, Integers]]:
    from scipy.spatial import cKDTree

    tree, tied = cKDTree(train, balanced_tree=False), []
    for start in progress(range(0, len(test), _TREE_BLOCK), "neighbours"):
        distances, nearest = tree.query(test[start : start + _TREE_BLOCK], k + 1)
        clear = distances[:, k] > distances[:, k - 1] * TIED
        tied.append(start + np.flatnonzero(~clear))
        yield np.repeat(start + np.flatnonzero(clear), k), nearest[clear, :k].ravel()
    unclear = np.concatenate(tied)
    for rows, neighbours in _by_products(train, test[unclear], k):
        yield unclear[rows], neighbours


def _by_products(train: Floats, test: Floats, k: int) -> Iterator[tuple[Integers, Integers]]:
    """Shortlist by one matrix product a block, in single precision; then decide on the shortlist's exact distances."""
    n, p = train.shape
    centre = train.mean(axis=0)
    unit = max(np.abs(train - centre).max(), np.abs(test - centre).max(initial=0)) or 1.0
    points, queries = (train - centre) / unit, (test - centre) / unit
    lengths, query_lengths = np.einsum("ij,ij->i", points, points), np.einsum("ij,ij->i", queries, queries)
    # Rounding is relative to the squared lengths, so a training row's share of it is taken off beforehand.
    rounding = (p + 8) * 2.0**-22
    groups = min(n, max(4 * k, int(np.sqrt(8 * n))))
    depth = -(-n // groups)
    right = np.zeros((p + 1, depth * groups), dtype=np.float32)
    right[:p, :n], right[p, :n], right[p, n:] = -2 * points.T, lengths * (1 - rounding), 1e30
    left = np.column_stack([queries, np.ones(len(test))]).astype(np.float32)
    columns, step = np.ascontiguousarray(train.T), max(_BLOCK_CELLS // n, 16)
    for start in progress(range(0, len(test), step), "neighbours"):
        block = slice(start, start + step)
        rough = (left[block] @ right).reshape(-1, depth, groups)
        # The k-th smallest of the groups' minima is at least the k-th smallest distance.
        minima, own = rough.min(axis=1), query_lengths[block]
        kth = np.maximum(np.partition(minima, k - 1, axis=1)[:, k - 1] + own, 0)
        reach = (kth * (1 + 8 * rounding) + 16 * rounding * own) * TIED - own + 1e-30
        rows, group = np.nonzero(minima <= reach[:, None])
        pair, layer = np.nonzero(rough[rows, :, group] <= reach[rows, None])
        rows, neighbours = _nearest_of(columns, test[block], rows[pair], layer * groups + group[pair], k)
        yield start + rows, neighbours


def _nearest_of(columns: Floats, test: Floats, rows: Integers, listed: Integers, k: int) -> tuple[Integers, Integers]:
    """Of the pairs of a test row and a listed training row, those that vote."""
    distances = _squared_distances((column[listed] for column in columns), (column[rows] for column in test.T))
    firsts = np.searchsorted(rows, np.arange(len(test)))
    kth = distances[np.lexsort((distances, rows))[firsts + k - 1]][rows]
    keep = distances <= kth
    nearly = ~keep & (distances <= kth * TIED)
    ends = np.append(firsts[1:], len(rows))
    for row in np.unique(rows[nearly]).tolist():
        span = slice(firsts[row], ends[row])
        keep[span] = np.isin(listed[span], _scan(_squared_distances(columns, test[row, :, None]), k))
    return rows[keep], listed[keep]


def _squared_distances(columns: Iterable[Floats], others: Iterable[Floats]) -> Floats:
    """Summed column by column, since the last bit decides which distances are exactly equal."""
    return reduce(np.add, ((column - other) ** 2 for column, other in zip(columns, others, strict=True)))


def _scan(distances: Floats, k: int) -> list[int]:
    """The voters when some are nearly, but not exactly, tied with the k-th.

    R meets the training rows in order, and its list of the nearest grows past 2k - 1 only on an exact tie; so whether
    a near tie still has a place at the end depends on the ties met on the way.
    """
    nearest = sorted(zip(distances[:k].tolist(), range(k), strict=True)) + [(np.inf, -1)] * (k - 1)
    start = k
    while start < len(distances):
        chunk = distances[start : 4 * start]
        near = np.flatnonzero(chunk <= nearest[k - 1][0] * TIED)
        for entry in zip(chunk[near].tolist(), (start + near).tolist(), strict=True):
            if entry[0] <= nearest[k - 1][0] * TIED:
                insort(nearest, entry)
                if nearest[-1][0] > nearest[k - 1][0]:
                    nearest.pop()
        start *= 4
    return [row for distance, row in nearest if distance <= nearest[k - 1][0] * TIED]
