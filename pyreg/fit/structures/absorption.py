"""Sweeping the effects of groups out of columns, without their dummies; and least squares on what is left.

The grouping with the most levels is removed exactly, by its means. That leaves a smaller system for the others,
which is inverted if it is small and solved by conjugate gradients if not.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np

from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import FitError
from pyreg.numerics.blocks import Block, Source
from pyreg.numerics.least_squares import Solution, least_squares
from pyreg.numerics.threads import ordered_map

T = TypeVar("T")
ALIAS_TOLERANCE = 1e-7
_MOST_DENSE_LEVELS, _THREADED_ROWS, _BLOCK_ROWS = 300, 50_000, 32_768
_TOLERANCE, _MOST_STEPS = 1e-11, 20_000


class Absorber:
    """Each grouping's `codes` use all of 0 to its count less one, and each group has some weight."""

    def __init__(self, codes: Sequence[Integers], counts: Sequence[int], weights: Floats | None = None) -> None:
        self.codes, self.counts, self.weights = codes, counts, weights
        self.largest = int(np.argmax(counts))
        self.others = [k for k in range(len(codes)) if k != self.largest]
        self.totals = np.bincount(codes[self.largest], weights).astype(float)
        if self.others:
            self.starts = np.cumsum([0, *(counts[k] for k in self.others)])
            width = self.starts[-1]
            self.is_dense = width <= _MOST_DENSE_LEVELS and width * len(self.totals) <= 4 * len(codes[0]) + 10_000
            self.cross, self.inner = self._dense_tables() if self.is_dense else self._sparse_tables()

    def _table(self, first: int, second: int) -> Floats:
        rows, columns = self.counts[first], self.counts[second]
        cells = np.bincount(self.codes[first] * columns + self.codes[second], self.weights, rows * columns)
        return cells.reshape(rows, columns).astype(float, copy=False)

    def _dense_tables(self) -> tuple[Any, Any]:
        """The weight that the other groups share with those of the largest grouping, and with each other."""
        cross = np.hstack([self._table(self.largest, k) for k in self.others])
        return cross, np.block([[self._table(j, k) for k in self.others] for j in self.others])

    def _sparse_tables(self) -> tuple[Any, Any]:
        from scipy import sparse

        rows, each, width = len(self.codes[0]), len(self.others), self.starts[-1]
        weights = np.ones(rows) if self.weights is None else self.weights
        columns = np.empty((rows, each), np.int32)
        for j, k in enumerate(self.others):
            np.add(self.codes[k], self.starts[j], out=columns[:, j], casting="unsafe")
        steps = np.arange(rows + 1, dtype=np.int32)
        # Transposing sorts the rows by group in linear time. Products add repeated entries up, so those can stay.
        by_group = sparse.csr_array((weights, self.codes[self.largest].astype(np.int32), steps)).tocsc()
        entries = by_group.data.repeat(each), columns.take(by_group.indices, axis=0).ravel(), by_group.indptr * each
        cross = sparse.csr_array(entries, shape=(len(self.totals), width))
        if each == 1:
            return cross, sparse.diags_array(np.bincount(self.codes[self.others[0]], weights))
        dummies = sparse.csr_array((np.sqrt(weights).repeat(each), columns.ravel(), steps * each), shape=(rows, width))
        return cross, dummies.T @ dummies

    def sweep(self, columns: Floats) -> list[Floats]:
        """Replace each row of `columns` by its residuals. Returns each grouping's effects, as columns by levels."""
        run: Any = ordered_map if columns.shape[1] > _THREADED_ROWS else map
        means, sums, squares = map(np.array, zip(*run(self._centre, list(columns)), strict=True))
        if not self.others:
            return [means]
        found = self._invert(sums.T) if self.is_dense else self._descend(np.ascontiguousarray(sums.T), squares)
        effects = [np.ascontiguousarray(part.T) for part in np.split(found, self.starts[1:-1])]
        effects.insert(self.largest, np.ascontiguousarray((self.cross @ found).T / -self.totals))

        def remove(j: int) -> None:
            for codes, effect in zip(self.codes, effects, strict=True):
                _subtract(columns[j], effect[j], codes)

        list(run(remove, range(len(columns))))
        effects[self.largest] += means
        return effects

    def _centre(self, column: Floats) -> tuple[Floats, Floats, float]:
        codes, weights = self.codes[self.largest], self.weights
        means = np.bincount(codes, column if weights is None else column * weights) / self.totals
        _subtract(column, means, codes)
        if not self.others:
            return means, means[:0], 0.0
        weighted = column if weights is None else column * weights
        sums = np.concatenate([np.bincount(self.codes[k], weighted) for k in self.others])
        return means, sums, float(np.einsum("i,i", weighted, column))

    def _invert(self, sums: Floats) -> Floats:
        scales = np.sqrt(self.inner.diagonal())[:, None]
        sizes, directions = np.linalg.eigh((self.inner - self.cross.T / self.totals @ self.cross) / scales / scales.T)
        directions = directions[:, sizes > 1e-12] / scales
        return directions / sizes[sizes > 1e-12] @ (directions.T @ sums)

    def _descend(self, remainder: Floats, squares: Floats) -> Floats:
        """Conjugate gradients for all the columns at once; one that has converged stands still."""
        scales, back = self.inner.diagonal()[:, None], self.cross.T
        found, direction = np.zeros_like(remainder), remainder / scales
        size = np.einsum("ij,ij->j", remainder, direction)
        for _ in range(_MOST_STEPS):
            moving = size > _TOLERANCE**2 * squares
            if not moving.any():
                return found
            image = self.inner @ direction - back @ (self.cross @ direction / self.totals[:, None])
            curvature = np.einsum("ij,ij->j", direction, image)
            moving &= curvature > 0
            step = np.divide(size, curvature, out=np.zeros_like(size), where=moving)
            found += step * direction
            remainder -= step * image
            scaled = remainder / scales
            size, old = np.einsum("ij,ij->j", remainder, scaled) * moving, size
            direction = scaled + direction * np.divide(size, old, out=np.zeros_like(size), where=moving)
        raise FitError("the fixed effects did not converge, as very few rows link their groups; absorb fewer of them")


def _subtract(column: Floats, effects: Floats, codes: Integers) -> None:
    for start in range(0, len(column), _BLOCK_ROWS):
        column[start : start + _BLOCK_ROWS] -= effects.take(codes[start : start + _BLOCK_ROWS])


def squared_lengths(columns: Floats) -> Floats:
    return np.einsum("ij,ij->i", columns, columns)


def clear_absorbed(columns: Floats, squares_before: Floats) -> None:
    """Make zero each column of which only rounding error is left, so that least squares finds it aliased."""
    columns[squared_lengths(columns) <= (ALIAS_TOLERANCE / 100) ** 2 * squares_before] = 0


class ColumnSource(Source):
    """Columns in memory, as the rows of an array whose last is the response."""

    def __init__(self, columns: Floats, weights: Floats | None) -> None:
        self.columns, self.weights = columns, weights
        self.rows, self.shift = columns.shape[1], np.zeros(len(columns) - 1)

    def map(self, function: Callable[[Block], T]) -> Iterator[T]:
        def on_block(start: int) -> T:
            rows = slice(start, start + _BLOCK_ROWS)
            dense, weights = self.columns[:, rows], None if self.weights is None else self.weights[rows]
            return function(Block(self.width, dense, None, [], True, dense[-1], weights))

        return ordered_map(on_block, range(0, self.rows, _BLOCK_ROWS))

    def densified(self, shifted: bool = True) -> Source:
        return self

    def select(self, columns: Integers) -> Source:
        return ColumnSource(self.columns[[*columns, -1]], self.weights)


def regress(columns: Floats, weights: Floats | None = None) -> Solution:
    """Least squares of the last row of `columns` on the others."""
    with np.errstate(all="ignore"):
        return least_squares(ColumnSource(columns, weights), lambda block: (block.y, block.weights), ALIAS_TOLERANCE)[1]


def leftover(columns: Floats, solution: Solution) -> Floats:
    """The residuals of `regress`."""
    return np.append(-solution.coefficients, 1) @ columns


def cluster_meat(scores: Floats, codes: Integers) -> Floats:
    """The cross-products of each cluster's summed scores, which have a row for each coefficient."""
    sums = np.array([np.bincount(codes, row) for row in scores], ndmin=2)[: len(scores)]
    return sums @ sums.T
