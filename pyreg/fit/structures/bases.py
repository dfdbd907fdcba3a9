"""The bases of smooths, as plain arrays that can be evaluated anywhere and stored."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import product
from math import factorial, gamma, pi
from typing import Any

import numpy as np

from pyreg.base.arrays import Floats

_FEW_ROWS, _FEW_BREAKS, _CHUNK_CELLS = 2000, 40, 200_000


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
        if len(x) > _FEW_ROWS and len(self.breaks) <= _FEW_BREAKS:  # A search mispredicts its branches.
            pieces = (x >= self.breaks[:, None]).view(np.uint8).sum(axis=0, dtype=np.uint8).astype(np.intp)
        else:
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
        values = monomials(points, self.order) @ self.weights[count:]
        for rows in chunks(len(points), count):
            values[rows] += radial_kernel(points[rows], self.knots, self.order) @ self.weights[:count]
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


def radial_kernel(points: Floats, knots: Floats, order: int) -> Floats:
    from scipy.spatial.distance import cdist

    half, squares = knots.shape[1] / 2, cdist(points, knots, "sqeuclidean")
    scale = 4**order * pi**half * factorial(order - 1)
    if half % 1:
        return squares ** (order - half) * (gamma(half - order) / scale)
    values = np.log(np.maximum(squares, 1e-300))
    values *= squares if order - half == 1 else squares ** (order - half)
    values *= (-1) ** (order + 1 + int(half)) / (scale * factorial(order - int(half)))
    return values


def monomials(points: Floats, order: int) -> Floats:
    """The monomials of degree below `order`, which the penalty leaves alone."""
    powers = [each[::-1] for each in product(range(order), repeat=points.shape[1]) if sum(each) < order]
    return np.prod(points[:, None] ** np.array(powers), axis=2)
