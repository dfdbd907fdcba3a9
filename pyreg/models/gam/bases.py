"""The bases of smooths, with their penalties (Wood 2017, chapter 5). A basis is plain arrays and holds no rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import product
from math import factorial, gamma, pi
from typing import Any

import numpy as np
from scipy import linalg

from pyreg.base.arrays import Floats

_FEW_ROWS, _FEW_KNOTS, _CHUNK_CELLS = 2000, 60, 200_000


@dataclass(frozen=True)
class Piecewise:
    """`table[i, p]` multiplies (x - start)^p on piece i; piece 0 runs back from the first of the `breaks`."""

    breaks: Floats
    table: Floats
    cyclic: bool = False

    def at(self, columns: Sequence[Any]) -> Floats:
        x, first = columns[0], self.breaks[0]
        if self.cyclic:
            x = first + (x - first) % (self.breaks[-1] - first)
        pieces = self.breaks.searchsorted(x, "right")
        powers = np.empty((len(x), 4))
        step = x - np.append(first, self.breaks).take(pieces)
        powers[:, 0], powers[:, 1], powers[:, 2] = 1, step, step * step
        np.multiply(powers[:, 2], step, out=powers[:, 3])
        if len(x) <= _FEW_ROWS:
            return (powers[:, None] @ self.table[pieces])[:, 0]
        from scipy.sparse import bsr_array

        stacked = self.table.reshape(-1, self.table.shape[2])
        return bsr_array((powers[:, None], pieces, np.arange(len(x) + 1)), shape=(len(x), len(stacked))) @ stacked

    def times(self, matrix: Floats) -> "Piecewise":
        return Piecewise(self.breaks, self.table @ matrix, self.cyclic)


@dataclass(frozen=True)
class Radial:
    """`weights` multiply the thin plate kernel about each of the `knots`, and then the polynomials."""

    knots: Floats
    centre: Floats
    order: int
    weights: Floats

    def at(self, columns: Sequence[Any]) -> Floats:
        points, count = np.column_stack(columns) - self.centre, len(self.knots)
        values = _polynomials(points, self.order) @ self.weights[count:]
        for rows in chunks(len(points), count):
            values[rows] += _kernel(points[rows], self.knots, self.order) @ self.weights[:count]
        return values

    def times(self, matrix: Floats) -> "Radial":
        return replace(self, weights=self.weights @ matrix)


@dataclass(frozen=True)
class Levels:
    """A dummy for each of `count` levels; or, if that is zero, the number itself."""

    count: int

    def at(self, columns: Sequence[Any]) -> Floats:
        return (columns[0][:, None] == np.arange(self.count)).astype(float) if self.count else columns[0][:, None]


@dataclass(frozen=True)
class Tensor:
    """All products of the `margins`, one for each variable, with the last varying fastest."""

    margins: tuple[Any, ...]
    mixture: Floats | None = None

    def at(self, columns: Sequence[Any]) -> Floats:
        values = reduce(_row_products, [margin.at([x]) for margin, x in zip(self.margins, columns, strict=True)])
        return values if self.mixture is None else values @ self.mixture

    def times(self, matrix: Floats) -> "Tensor":
        return Tensor(self.margins, matrix if self.mixture is None else self.mixture @ matrix)


Basis = Piecewise | Radial | Tensor


def _row_products(left: Floats, right: Floats) -> Floats:
    return (left[:, :, None] * right[:, None]).reshape(len(left), left.shape[1] * right.shape[1])


def chunks(rows: int, width: int) -> Iterator[slice]:
    step = max(_CHUNK_CELLS // width, 256)
    return (slice(start, start + step) for start in range(0, rows, step))


def cubic_spline(knots: Floats, cyclic: bool) -> tuple[Piecewise, Floats]:
    """The natural or periodic spline whose coefficients are its values at the knots; and its integrated curvature."""
    gaps, count = knots[1:] - knots[:-1], len(knots) - cyclic
    values = np.eye(count)[np.arange(len(knots)) % count]
    left, right, widths = values[:-1], values[1:], gaps[:, None]
    slopes = (right - left) / widths
    # Continuity of the slope ties the second derivatives to the values.
    jumps = (left - right).T @ slopes
    overlap = (left.T @ ((2 * left + right) * widths) + right.T @ ((left + 2 * right) * widths)) / 6
    free = slice(None) if cyclic else slice(1, -1)
    bends = np.zeros((count, count))
    bends[free] = np.linalg.solve(overlap[free, free], jumps[free])
    low, high, table = left @ bends, right @ bends, np.zeros((len(knots) + 1, 4, count))
    table[1:, 0], table[1:-1, 1] = values, slopes - widths * (2 * low + high) / 6
    table[1:-1, 2], table[1:-1, 3] = low / 2, (high - low) / (6 * widths)
    table[0, :2], table[-1, 1] = table[1, :2], slopes[-1] + gaps[-1] * (low[-1] + 2 * high[-1]) / 6
    return Piecewise(knots, table, cyclic), jumps.T @ bends


def thin_plate(knots: Floats, centre: Floats, order: int, size: int) -> tuple[Piecewise | Radial, Floats]:
    """The best approximation of rank `size` to the thin plate spline on these knots (Wood 2003)."""
    points, is_cubic = knots - centre, knots.shape[1] == 1 and order == 2
    if is_cubic and len(points) > 4 * _FEW_KNOTS:
        times: Callable[[Floats], Floats] = partial(_cubic_sums, points[:, 0], power=3)
    else:
        times = _kernel(points, points, order).dot
    sizes, vectors = _leading_eigen(times, len(points), size)
    polynomials = _polynomials(points, order)
    free = size - polynomials.shape[1]
    within = linalg.rq((polynomials.T @ vectors)[::-1], check_finite=False)[1][:free].T
    penalty, weights = np.zeros((size, size)), linalg.block_diag(vectors @ within, np.eye(size - free))
    penalty[:free, :free] = within.T * sizes @ within
    if not is_cubic:
        return Radial(points, centre, order, weights), penalty
    x, radial, table = points[:, 0], weights[:-2], np.zeros((len(points) + 1, 4, size))
    for power, factor in enumerate((1, 3, 3, 1)):
        table[1:, power] = factor * _cubic_sums(x, radial, 3 - power)
    table[1:, 0] += polynomials @ weights[-2:]
    table[1:, 1] += weights[-1]
    table[0, :2], table[-1, 2:] = table[1, :2], 0
    return Piecewise(knots[:, 0], table), penalty


def _cubic_sums(x: Floats, weights: Floats, power: int) -> Floats:
    """At each rising x, the sum of weights times sign(x - knot) (x - knot)^power / 12, in linear time."""
    x, total = x.reshape(-1, *[1] * (weights.ndim - 1)), np.zeros(weights.shape)
    for j in range(power + 1):
        below = weights.cumsum(axis=0)
        total = total * x + factorial(power) / factorial(j) / factorial(power - j) * (2 * below - below[-1])
        weights = weights * -x
    return total / 12


def _leading_eigen(times: Callable[[Floats], Floats], count: int, size: int) -> tuple[Floats, Floats]:
    """The eigenvalues of greatest magnitude, falling, and their vectors with the first entry positive."""
    if count <= max(_FEW_KNOTS, 3 * size):
        sizes, vectors = np.linalg.eigh(times(np.eye(count)))
    else:
        from scipy.sparse.linalg import LinearOperator, eigsh

        start = np.random.default_rng(0).standard_normal(count)
        sizes, vectors = eigsh(LinearOperator((count, count), times, dtype=float), size, v0=start)
    chosen = np.argsort(-np.abs(sizes))[:size]
    chosen = chosen[np.argsort(-sizes[chosen])]
    return sizes[chosen], vectors[:, chosen] * np.copysign(1, vectors[0, chosen])


def _kernel(points: Floats, knots: Floats, order: int) -> Floats:
    from scipy.spatial.distance import cdist

    half, squares = knots.shape[1] / 2, cdist(points, knots, "sqeuclidean")
    scale = 4**order * pi**half * factorial(order - 1)
    if half % 1:
        return squares ** (order - half) * (gamma(half - order) / scale)
    values = np.log(np.maximum(squares, 1e-300))
    values *= squares if order - half == 1 else squares ** (order - half)
    values *= (-1) ** (order + 1 + int(half)) / (scale * factorial(order - int(half)))
    return values


def _polynomials(points: Floats, order: int) -> Floats:
    """The monomials of degree below `order`, which the penalty leaves alone."""
    powers = [each[::-1] for each in product(range(order), repeat=points.shape[1]) if sum(each) < order]
    return np.prod(points[:, None] ** np.array(powers), axis=2)


def summing_to_zero(sums: Floats) -> Floats:
    """An orthonormal basis of the coefficients under which columns with these sums add up to zero."""
    mirror = sums.copy()
    mirror[0] += np.copysign(np.sqrt(sums @ sums), sums[0])
    return np.eye(len(sums))[:, 1:] - np.outer(mirror, mirror[1:] * (2 / (mirror @ mirror)))
