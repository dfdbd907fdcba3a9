"""Nearest neighbours and their votes, with ties treated as R's `class::knn` treats them."""

from bisect import insort
from collections.abc import Iterable, Iterator
from functools import reduce
from typing import Any

import numpy as np

from pyreg.base.arrays import Floats, Integers
from pyreg.base.progress import progress
from pyreg.distributions.random.stream import STREAM

# Squared distances within this factor of the k-th count as tied with it.
TIED = 1 + 1e-4
_BLOCK_CELLS = 1 << 19
_TREE_BLOCK = 1 << 14
_MANY_PAIRS, _DIRECT_ROWS = 4e6, 1000
# Some test rows, and pairs of a place among them and a training row that may be among its nearest.
Shortlists = Iterator[tuple[Integers, Integers, Integers]]


def neighbour_votes(train: Floats, classes: Integers, class_count: int, test: Floats, k: int) -> Integers:
    """For each test row, how many of its `k` nearest training rows, and of those tied with them, are in each class."""
    # Equal rows are measured once, or the tied pairs would grow as the square of the rows.
    merges = len(train) * len(test) > _MANY_PAIRS
    first, copies = _distinct([*train.T, classes], merges)
    asked, answers = _distinct(list(test.T), merges)
    points, sizes, queries = train[first], np.bincount(copies), test[asked]
    uses_tree = _tree_is_faster(points, queries, k)
    votes, scan = np.zeros((len(queries), class_count), dtype=np.int64), _Scan(train, k, uses_tree)
    columns, point_classes = np.ascontiguousarray(points.T), classes[first]
    shortlists = _by_tree if uses_tree else _by_products
    for block, rows, listed in shortlists(points, queries, min(k, len(points))):
        rows, listed, unsettled = _nearest_of(columns, sizes, queries[block], rows, listed, k)
        tally = np.bincount(rows * class_count + point_classes[listed], sizes[listed], len(block) * class_count)
        votes[block] = tally.reshape(-1, class_count)
        for row in block[unsettled].tolist():
            votes[row] = np.bincount(classes[scan.voters(queries[row])], minlength=class_count)
    return votes[answers]


def _distinct(columns: list[Floats], merges: bool) -> tuple[Integers | slice, Integers]:
    """One position for each set of equal rows, and each row's set. Unless `merges`, each row is its own."""
    if merges:
        keys = reduce(np.add, (column * np.cos(j) for j, column in enumerate(columns)))
        if not np.diff(np.sort(keys)).all():
            _, first, sets = np.unique(keys, return_index=True, return_inverse=True)
            # Unequal rows may share a key.
            strays = np.flatnonzero(reduce(np.logical_or, (column != column[first][sets] for column in columns)))
            sets[strays] = len(first) + np.arange(len(strays))
            return np.append(first, strays), sets
    return slice(None), np.arange(len(columns[0]))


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
    return p <= 12 and n > 2 * k * 4**p and len(test) > 200 and n * len(test) > _MANY_PAIRS


def _by_tree(train: Floats, test: Floats, k: int) -> Shortlists:
    """Shortlist the k nearest, or where the next is as near, all within that distance."""
    tree = _tree(train)
    for start in progress(range(0, len(test), _TREE_BLOCK), "neighbours"):
        distances, nearest = tree.query(test[start : start + _TREE_BLOCK], k + 1)
        reach = distances[:, k - 1] * TIED
        clear, tied = np.flatnonzero(distances[:, k] > reach), np.flatnonzero(distances[:, k] <= reach)
        yield start + clear, np.repeat(np.arange(len(clear)), k), nearest[clear, :k].ravel()
        if len(tied):
            balls = tree.query_ball_point(test[start + tied], reach[tied])
            yield start + tied, np.repeat(np.arange(len(tied)), list(map(len, balls))), np.concatenate(balls)


def _tree(points: Floats) -> Any:
    from scipy.spatial import cKDTree

    return cKDTree(points, balanced_tree=False)


def _by_products(train: Floats, test: Floats, k: int) -> Shortlists:
    """Shortlist by one matrix product a block, in single precision."""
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
    step = max(_BLOCK_CELLS // n, 16)
    for start in progress(range(0, len(test), step), "neighbours"):
        block = slice(start, start + step)
        rough = (left[block] @ right).reshape(-1, depth, groups)
        # The k-th smallest of the groups' minima is at least the k-th smallest distance.
        minima, own = rough.min(axis=1), query_lengths[block]
        kth = np.maximum(np.partition(minima, k - 1, axis=1)[:, k - 1] + own, 0)
        reach = (kth * (1 + 8 * rounding) + 16 * rounding * own) * TIED - own + 1e-30
        rows, group = np.nonzero(minima <= reach[:, None])
        pair, layer = np.nonzero(rough[rows, :, group] <= reach[rows, None])
        yield start + np.arange(len(own)), rows[pair], layer * groups + group[pair]


def _nearest_of(
    columns: Floats, sizes: Integers, test: Floats, rows: Integers, listed: Integers, k: int
) -> tuple[Integers, Integers, Integers]:
    """Of the pairs of a test row and a point that stands for `sizes` training rows, those that vote.

    Third come the test rows with so many near ties that the order of the training rows decides.
    """
    if len(rows) == k * len(test) and (sizes[listed] == 1).all():
        return rows, listed, rows[:0]
    distances = _squared_distances((column[listed] for column in columns), (column[rows] for column in test.T))
    order, totals = np.lexsort((distances, rows)), np.bincount(rows, sizes[listed])
    kth = distances[order[sizes[listed[order]].cumsum().searchsorted(totals.cumsum() - totals + k)]][rows]
    keep = distances <= kth * TIED
    crowded = np.bincount(rows, sizes[listed] * keep) >= 2 * k
    return rows[keep], listed[keep], np.unique(rows[keep & (distances > kth) & crowded[rows]])


def _squared_distances(columns: Iterable[Floats], others: Iterable[Floats]) -> Floats:
    """Summed column by column, since the last bit decides which distances are exactly equal."""
    return reduce(np.add, ((column - other) ** 2 for column, other in zip(columns, others, strict=True)))


class _Scan:
    """Finds the voters when some are nearly, but not exactly, tied with the k-th.

    R meets the training rows in order, and its list of the nearest grows past 2k - 1 only on an exact tie; so whether
    a near tie still has a place at the end depends on the ties met on the way.
    """

    def __init__(self, train: Floats, k: int, uses_trees: bool) -> None:
        self.train, self.k, self.uses_trees = train, k, uses_trees
        self.trees: dict[int, Any] = {}

    def voters(self, query: Floats) -> list[int]:
        k = start = self.k
        nearest = sorted(self._within(query, 0, k, np.inf)) + [(np.inf, -1)] * (k - 1)
        while start < len(self.train):
            for entry in self._within(query, start, 4 * start, nearest[k - 1][0] * TIED):
                if entry[0] <= nearest[k - 1][0] * TIED:
                    insort(nearest, entry)
                    if nearest[-1][0] > nearest[k - 1][0]:
                        nearest.pop()
            start *= 4
        return [row for distance, row in nearest if distance <= nearest[k - 1][0] * TIED]

    def _within(self, query: Floats, start: int, end: int, reach: float) -> Iterable[tuple[float, int]]:
        """The squared distance and position of each row from `start` to `end` that is within `reach`, in order."""
        chunk = self.train[start:end]
        if self.uses_trees and start > _DIRECT_ROWS:
            if start not in self.trees:
                self.trees[start] = _tree(chunk)
            rows = np.array(self.trees[start].query_ball_point(query, np.sqrt(reach) * TIED, return_sorted=True), int)
            chunk = chunk[rows]
        else:
            rows = np.arange(len(chunk))
        distances = _squared_distances(chunk.T, query)
        near = distances <= reach
        return zip(distances[near].tolist(), (start + rows[near]).tolist(), strict=True)
