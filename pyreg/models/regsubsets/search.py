"""Best subsets of regressors, found from the triangular factor of `[X y]` without going back to the rows."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg import qr_delete
from scipy.linalg.lapack import dgeqrf, dtrtri

from pyreg.base.arrays import Floats
from pyreg.base.progress import progress
from pyreg.models.regsubsets.tree import search_tree
from pyreg.numerics.least_squares import Triangle, upper_triangle

TOLERANCE = 1e-7


@dataclass(frozen=True, slots=True)
class Subset:
    """Columns, in rising order, and the residual sum of squares that they leave."""

    columns: list[int]
    rss: float


def best_subsets(
    factor: Triangle, forced: list[int], free: list[int], method: str, largest: int, nbest: int
) -> list[Subset]:
    """Up to `nbest` subsets for each number of `free` columns up to `largest`, by size and then by fit."""
    if method == "backward":  # it starts from the whole model, which must be estimable
        kept = factor.select(np.array(forced + free)).solve(TOLERANCE).kept
        free = [free[j] for j in kept[len(forced) :] - len(forced)]
    rows = upper_triangle(factor.root[:, [*forced, *free, -1]])[len(forced) :, len(forced) :]
    rest = np.zeros((len(free) + 1, len(free) + 1))
    rest[: len(rows)] = rows
    tiny = np.maximum(TOLERANCE * factor.column_norms()[free], 1e-100)
    if method == "exhaustive":
        found = search_tree(rest, tiny, largest, nbest)
    else:
        visited = _forward(rest, tiny, largest, nbest) if method == "forward" else _backward(rest, largest, nbest)
        found = [list(columns) for columns in dict.fromkeys(tuple(sorted(columns)) for columns in visited)]
    by_size: dict[int, list[Subset]] = {}
    for columns in found:
        rss = float(dgeqrf(rest[:, [*columns, -1]])[0][len(columns), -1] ** 2)
        by_size.setdefault(len(columns), []).append(Subset(sorted(forced + [free[j] for j in columns]), rss))
    return [subset for size in sorted(by_size) for subset in sorted(by_size[size], key=lambda s: s.rss)[:nbest]]


def _forward(factor: Floats, tiny: Floats, largest: int, nbest: int) -> Iterator[list[int]]:
    """The best few additions at each step. With several of a size, leaps also weighs the columns in their own order."""
    rest = factor.copy()
    chosen: list[int] = []
    if nbest > 1 and (np.abs(factor.diagonal()[:-1]) > tiny).all():
        yield from _leading(list(range(len(tiny))), largest)
    for _ in progress(range(largest), "subsets"):
        squares = np.einsum("ij,ij->j", rest, rest)[:-1]
        usable = np.flatnonzero(squares > tiny**2)
        if not len(usable):
            return
        gains = (rest[:, -1] @ rest)[usable] ** 2 / squares[usable] * (1 - 1e-12 * usable)
        ranked = usable[np.argsort(-gains, kind="stable")[:nbest]].tolist()
        yield from ([*chosen, column] for column in ranked)
        chosen.append(ranked[0])
        direction = rest[:, ranked[0]] / np.sqrt(squares[ranked[0]])
        rest -= np.outer(direction, direction @ rest)
        rest[:, ranked[0]] = 0


def _backward(factor: Floats, largest: int, nbest: int) -> Iterator[list[int]]:
    """What is left after each deletion; with several of a size, leaps' runners-up are its leading columns."""
    left = list(range(len(factor) - 1))
    for size in progress(range(len(left), 0, -1), "subsets"):
        yield from _leading(left, largest) if nbest > 1 else [list(left)] if size <= largest else []
        inverse = dtrtri(factor[:size, :size])[0]
        weakest = int(np.argmin((inverse @ factor[:size, -1]) ** 2 / np.einsum("ij,ij->i", inverse, inverse)))
        factor = qr_delete(np.eye(size + 1), factor, weakest, which="col", check_finite=False)[1][:size]
        del left[weakest]


def _leading(columns: list[int], largest: int) -> list[list[int]]:
    return [columns[:size] for size in range(1, min(largest, len(columns)) + 1)]
