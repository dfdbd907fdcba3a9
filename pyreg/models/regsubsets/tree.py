"""Branch and bound over all subsets, on the dropping-column tree of Gatu and Kontoghiorghes (2006).

A node is a triangular factor of some columns and the response. Its first `fixed` columns are in all its subsets; it
gives the residual sums of its leading subsets for free, and child j drops column j and fixes those before it. No subset
beneath a node fits better than the node's whole, which is the bound. Sorting a large node's free columns, the most
needed first (Hofmann, Gatu and Kontoghiorghes 2007), puts the largest subtrees behind the strongest bounds.
"""

from itertools import count
from math import sqrt

import numpy as np

from pyreg.base.arrays import Floats, Integers
from pyreg.base.progress import progress
from pyreg.numerics.compiled import Loop, helper

_SORT_FROM = 9
# Of subsets that fit alike, as dependent columns make them, the one with the earlier columns wins.
_LATENESS = 1e-12
_FIRST_STEPS, _LATER_STEPS = 30_000, 20_000_000


def search_tree(factor: Floats, tiny: Floats, largest: int, nbest: int) -> list[list[int]]:
    """The `nbest` best subsets of each size up to `largest`. A column whose pivot is below `tiny` is dependent."""
    p = len(tiny)
    factors, columns = np.zeros((p + 1, p + 1, p + 1)), np.zeros((p + 1, p), dtype=np.int64)
    factors[0], columns[0] = factor, np.arange(p)
    fixed, child = np.zeros(p + 1, dtype=np.int64), np.full(p + 1, p)
    scores, subsets = np.full((largest, nbest), np.inf), np.zeros((largest, nbest, largest), dtype=np.int64)
    depth = 0
    for turn in progress(count(), "subsets"):  # Ctrl-C gets through between turns
        steps = _LATER_STEPS if turn else _FIRST_STEPS
        depth = _WALK.sized(steps)(factors, columns, fixed, child, tiny, scores, subsets, depth, steps)
        if depth < 0:
            break
    return [subsets[size, rank, : size + 1].tolist() for size, rank in np.argwhere(scores < np.inf)]


def _walk(
    factors: Floats,
    columns: Integers,
    fixed: Integers,
    child: Integers,
    tiny: Floats,
    scores: Floats,
    subsets: Integers,
    depth: int,
    steps: int,
) -> int:
    """Go on for about `steps` steps; return the depth reached, or -1 at the end. Column p is the response."""
    p, largest = len(tiny), len(scores)
    while depth >= 0 and steps > 0:
        r, names, n, k = factors[depth], columns[depth], p - depth, fixed[depth]
        if child[depth] == p:
            if k == largest - 1:
                _try_each(r, names, k, n, tiny, scores, subsets)
                steps -= (n - k) ** 2
                depth -= 1
                continue
            if n - k >= _SORT_FROM:
                _sort(r, names, k, n, tiny, factors[depth + 1])
                steps -= (n - k) ** 3
            child[depth] = min(_try_leading(r, names, k, n, tiny, scores, subsets), n - 2, largest - 1)
        j, top = child[depth], min(n - 1, largest)
        if j < k:
            depth -= 1
            continue
        child[depth] -= 1
        worst = 0.0
        for size in range(j, top):
            worst = max(worst, scores[size, -1])
        if r[n, p] ** 2 < worst:
            _drop(r, factors[depth + 1], j, n)
            steps -= (n - j) ** 2
            if factors[depth + 1, n - 1, p] ** 2 < worst:
                depth += 1
                for i in range(n - 1):
                    columns[depth, i] = names[i + 1 if i >= j else i]
                fixed[depth], child[depth] = j, p
    return depth


@helper
def _rotate(r: Floats, row: int, column: int, end: int) -> None:
    """Clear the cell beneath (row, column) by a Givens rotation of columns up to `end` and the response."""
    a, b = r[row, column], r[row + 1, column]
    if b != 0:
        length = sqrt(a * a + b * b)
        c, s = a / length, b / length
        r[row, column], r[row + 1, column] = length, 0.0
        for i in range(column + 1, end):
            a, b = r[row, i], r[row + 1, i]
            r[row, i], r[row + 1, i] = c * a + s * b, c * b - s * a
        a, b = r[row, -1], r[row + 1, -1]
        r[row, -1], r[row + 1, -1] = c * a + s * b, c * b - s * a


@helper
def _drop(r: Floats, out: Floats, j: int, n: int) -> None:
    """Write the factor without column j; only its rows and columns from j on are needed."""
    for row in range(j, n):
        for i in range(max(row - 1, j), n - 1):
            out[row, i] = r[row, i + 1]
        out[row, -1] = r[row, -1]
    for row in range(j, n - 1):
        _rotate(out, row, row, n - 1)
    out[n - 1, -1] = sqrt(out[n - 1, -1] ** 2 + r[n, -1] ** 2)


@helper
def _sort(r: Floats, names: Integers, k: int, n: int, tiny: Floats, spare: Floats) -> None:
    """Order the free columns by what dropping each would cost, the dearest first."""
    solved, cost = spare[0], spare[1]
    for j in range(k, n):
        for i in range(j, n):
            solved[i] = 0.0
        solved[j], estimate, variance = 1.0, 0.0, 0.0
        for row in range(j, n):  # row j of the inverse factor
            entry = solved[row] / (r[row, row] if abs(r[row, row]) > tiny[names[row]] else tiny[names[row]])
            estimate += entry * r[row, -1]
            variance += entry * entry
            for i in range(row + 1, n):
                solved[i] -= entry * r[row, i]
        cost[j] = estimate * estimate / variance
    for j in range(k + 1, n):
        i = j
        while i > k and cost[i] > cost[i - 1]:
            cost[i], cost[i - 1] = cost[i - 1], cost[i]
            names[i], names[i - 1] = names[i - 1], names[i]
            r[i, i - 1] = 0.0
            for row in range(k, i + 1):
                r[row, i], r[row, i - 1] = r[row, i - 1], r[row, i]
            _rotate(r, i - 1, i - 1, n)
            i -= 1


@helper
def _try_leading(r: Floats, names: Integers, k: int, n: int, tiny: Floats, scores: Floats, subsets: Integers) -> int:
    """Offer each leading subset; return the place of the first dependent column."""
    sound = k
    while sound < n and abs(r[sound, sound]) > tiny[names[sound]]:
        sound += 1
    rss = r[n, -1] ** 2
    for last in range(n - 1, k - 1, -1):
        if last < min(sound, len(scores)) and rss < scores[last, -1]:
            _offer(rss, names, last, names[last], scores, subsets)
        rss += r[last, -1] ** 2
    return sound


@helper
def _try_each(r: Floats, names: Integers, k: int, n: int, tiny: Floats, scores: Floats, subsets: Integers) -> None:
    """With room for one more column only, offer each in turn."""
    below = r[n, -1] ** 2
    for j in range(n - 1, k - 1, -1):
        square, product = 0.0, 0.0
        for row in range(k, j + 1):
            square += r[row, j] ** 2
            product += r[row, j] * r[row, -1]
        if square > tiny[names[j]] ** 2:
            rss, slope = below, product / square
            for row in range(k, j + 1):
                rss += (r[row, -1] - slope * r[row, j]) ** 2
            if rss < scores[k, -1]:
                _offer(rss, names, k, names[j], scores, subsets)
        below += r[j, -1] ** 2


@helper
def _offer(rss: float, names: Integers, k: int, added: int, scores: Floats, subsets: Integers) -> None:
    """Rank the subset of the first `k` names and `added` among the best of its size."""
    lateness = added
    for i in range(k):
        lateness += names[i]
    score, rank = rss * (1 + _LATENESS * lateness), scores.shape[1] - 1
    if score < scores[k, rank]:
        while rank > 0 and score < scores[k, rank - 1]:
            scores[k, rank] = scores[k, rank - 1]
            for i in range(k + 1):
                subsets[k, rank, i] = subsets[k, rank - 1, i]
            rank -= 1
        scores[k, rank], subsets[k, rank, k] = score, added
        for i in range(k):
            subsets[k, rank, i] = names[i]


_WALK = Loop(_walk)
