"""Row blocks of a model matrix, known by their operations, and the sources that yield them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import reduce
from math import prod
from typing import Any, TypeVar

import numpy as np

from pyreg.base.arrays import Floats, Integers

T = TypeVar("T")
_FEW_COLUMNS, _MANY_ROWS = 9, 8000
_PRODUCT_CELLS = 1_000_000


@dataclass(slots=True)
class CellCodes:
    """Columns that are `multiplier` times a coding of each row's cell. A wide factor's dummies are never stored.

    `coding` is either the cells whose indicators are the columns, or a matrix of cells by columns.
    """

    codes: Integers
    count: int
    multiplier: Floats | None
    coding: Floats | Integers
    columns: Integers

    def sums(self, values: Floats) -> Floats:
        return np.bincount(self.codes, values, self.count)

    def coded(self, by_cell: Floats) -> Floats:
        """Take rows indexed by cell to rows indexed by column."""
        return by_cell[self.coding] if self.coding.ndim == 1 else self.coding.T @ by_cell

    def times(self, coefficients: Floats) -> Floats:
        if self.coding.ndim == 1:
            by_cell = np.zeros((self.count, *coefficients.shape[1:]))
            by_cell[self.coding] = coefficients[self.columns]
        else:
            by_cell = self.coding @ coefficients[self.columns]
        values = by_cell.take(self.codes, axis=0)
        return values if self.multiplier is None else (values.T * self.multiplier).T


@dataclass(slots=True)
class Block:
    """Some rows of the shifted model matrix X, with their response, prior weights, offset and binomial trials.

    `dense` holds the stored columns as its rows, then one spare row; `dense_columns` says which columns they are, or
    is None when they are all of them. A `shared` block outlives the pass, so its spare row is left alone.
    """

    width: int
    dense: Floats
    dense_columns: Integers | None
    cells: list[CellCodes]
    shared: bool
    y: Any = None
    weights: Floats | None = None
    offset: Floats | None = None
    trials: Floats | None = None
    extra: Any = None

    @property
    def rows(self) -> int:
        return int(self.dense.shape[1])

    def times(self, coefficients: Floats) -> Floats:
        """X @ coefficients, for a vector or a matrix."""
        stored = coefficients if self.dense_columns is None else coefficients[self.dense_columns]
        product = (stored.T @ self.dense[:-1]).T
        for group in self.cells:
            product += group.times(coefficients)
        return product

    def transposed_times(self, values: Floats) -> Floats:
        """X' @ values, for a vector."""
        if self.dense_columns is None:
            return np.dot(self.dense[:-1], values)
        product = np.empty(self.width)
        product[self.dense_columns] = np.dot(self.dense[:-1], values)
        for group in self.cells:
            product[group.columns] = group.coded(group.sums(_product(group.multiplier, values)))
        return product

    def matrix(self) -> Floats:
        """X itself, rows by columns. Do not write to it."""
        if self.dense_columns is None:
            return self.dense[:-1].T
        columns = np.zeros((self.width, self.rows))
        columns[self.dense_columns] = self.dense[:-1]
        for group in self.cells:
            by_row = group.coded(np.eye(group.count)).take(group.codes, axis=1)
            columns[group.columns] = _product(group.multiplier, by_row)
        return columns.T

    def squared_norms(self, transform: Floats, may_expand: bool = False) -> Floats:
        """The squared length of each row of X @ transform. `may_expand` is faster, but squares the condition number."""
        if self.dense_columns is None or not may_expand:
            norms, step = np.zeros(self.rows), max(_PRODUCT_CELLS // max(self.rows, 1), len(self.dense))
            for start in range(0, transform.shape[1], step):
                product = self.times(transform[:, start : start + step])
                norms += np.einsum("ij,ij->i", product, product)
            return norms
        # Expanding the square reads a few entries for each row, where the product would fill all its columns.
        inner, stored = transform @ transform.T, self.dense[:-1]
        norms = np.einsum("ji,ji->i", inner[np.ix_(self.dense_columns, self.dense_columns)] @ stored, stored)
        for i, group in enumerate(self.cells):
            by_cell = _by_cell(group, inner[group.columns])
            part = 2 * np.einsum("ij,ji->i", by_cell[:, self.dense_columns].take(group.codes, axis=0), stored)
            for other in self.cells[: i + 1]:
                pairs = _by_cell(other, by_cell[:, other.columns].T)[other.codes, group.codes]
                part += _product(other.multiplier, pairs if other is group else 2 * pairs)
            norms += _product(group.multiplier, part)
        return norms

    def gram(self, y: Floats, weights: Floats | None = None) -> Floats:
        """The cross-products [X y]' W [X y], for weights that are not negative."""
        if self.dense_columns is None and weights is not None:
            root, scaled = np.sqrt(weights), np.empty_like(self.dense)
            np.multiply(self.dense[:-1], root, out=scaled[:-1])
            np.multiply(y, root, out=scaled[-1])
            return _symmetric_product(scaled, scaled)
        columns = self.dense.copy() if self.shared else self.dense
        columns[-1] = y
        weighted = columns if weights is None else columns * weights
        stored = _symmetric_product(weighted, columns)
        if self.dense_columns is None:
            return stored
        gram = np.empty((self.width + 1, self.width + 1))
        places = np.append(self.dense_columns, self.width)
        gram[np.ix_(places, places)] = stored
        cells, weighted, weights = _pooled(self.cells, weighted, weights)
        for i, group in enumerate(cells):
            sums = np.column_stack([group.sums(_product(group.multiplier, column)) for column in weighted])
            _set_symmetric(gram, group.columns, places, group.coded(sums))
            own = _product(group.multiplier, weights)
            for other in cells[: i + 1]:
                pairs = _pair_sums(group, other, _product(other.multiplier, own))
                _set_symmetric(gram, other.columns, group.columns, other.coded(group.coded(pairs).T))
        return gram


def _product(first: Floats | None, second: Any) -> Any:
    """The product of two vectors, where None stands for ones."""
    if first is None:
        return second
    return first if second is None else first * second


def _symmetric_product(left: Floats, right: Floats) -> Floats:
    """left @ right.T. For a few long rows BLAS spends most of its time packing them, which a row at a time avoids."""
    if len(left) > _FEW_COLUMNS or left.shape[1] < _MANY_ROWS:
        return np.dot(left, right.T)
    product = np.empty((len(left), len(left)))
    for i, row in enumerate(right):
        product[i, : i + 1] = product[: i + 1, i] = np.dot(left[: i + 1], row)  # Unlike @, it lets other threads run.
    return product


def _pooled(
    cells: list[CellCodes], columns: Floats, weights: Floats | None
) -> tuple[list[CellCodes], Floats, Floats | None]:
    """If the factors have few combinations, the same sums with one row for each, so rows are counted only once."""
    counts = [group.count for group in cells]
    size = prod(counts)
    if len(cells) < 2 or 2 * size > columns.shape[1] or any(group.multiplier is not None for group in cells):
        return cells, columns, weights
    joint = cells[0].codes
    for group in cells[1:]:
        joint = joint * group.count + group.codes
    pooled = [replace(group, codes=codes.ravel()) for group, codes in zip(cells, np.indices(counts), strict=True)]
    sums = np.array([np.bincount(joint, column, size) for column in columns])
    return pooled, sums, np.bincount(joint, weights, size).astype(float, copy=False)


def _by_cell(group: CellCodes, by_column: Floats) -> Floats:
    if group.coding.ndim == 2:
        return group.coding @ by_column
    by_cell = np.zeros((group.count, by_column.shape[1]))
    by_cell[group.coding] = by_column
    return by_cell


def _pair_sums(first: CellCodes, second: CellCodes, values: Floats | None) -> Floats:
    if first.codes is second.codes:
        return np.diag(np.bincount(first.codes, values, first.count))
    pairs = np.bincount(first.codes * second.count + second.codes, values, first.count * second.count)
    return pairs.reshape(first.count, second.count)


def _set_symmetric(gram: Floats, rows: Integers, columns: Integers, values: Floats) -> None:
    down, across = _as_slice(rows), _as_slice(columns)
    if not isinstance(down, slice) and not isinstance(across, slice):
        down, across = np.ix_(rows, columns)
        gram[across.T, down.T] = values.T
    else:
        gram[across, down] = values.T
    gram[down, across] = values


def _as_slice(rising: Integers) -> Any:
    """Writing to a slice is many times faster than to listed places."""
    return slice(rising[0], rising[-1] + 1) if rising[-1] - rising[0] == len(rising) - 1 else rising


def add_results(first: Any, second: Any) -> Any:
    """Merge two blocks' results: numbers and arrays add, lists join, and tuples merge item by item."""
    if isinstance(first, tuple):
        return tuple(map(add_results, first, second))
    return first + second


class Source(ABC):
    """All the rows of a model matrix, as blocks. Each call of `map` or `total` is one pass over them.

    Blocks hold X minus `shift`, which is near the column means when column 0 is an intercept and zero otherwise.
    That spans the same space as X, and keeps large offsets from costing digits.
    """

    rows: int
    shift: Floats

    @property
    def width(self) -> int:
        return len(self.shift)

    @abstractmethod
    def map(self, function: Callable[[Block], T]) -> Iterator[T]:
        """The result for each block, in row order."""

    @abstractmethod
    def densified(self, shifted: bool = True) -> "Source":
        """The same rows in blocks that store every column, and are small enough for that."""

    @abstractmethod
    def select(self, columns: Integers) -> "Source":
        """The same rows with only some of the columns."""

    def total(self, function: Callable[[Block], T], merge: Callable[[Any, Any], Any] = add_results) -> T:
        """The blocks' results merged in a fixed order, so that rounding does not depend on the threads."""
        return reduce(merge, self.map(function))
