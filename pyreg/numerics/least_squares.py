"""Least squares from one small factor of sqrt(W) [X y], with R's rule for aliased columns.

Cholesky of the cross-products gives the factor in one fast pass, but squares the condition number. It is used only
where an error estimate shows that no printed digit is at stake; otherwise blocked Householder QR gives it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from math import copysign, sqrt

import numpy as np
from scipy.linalg import blas, lapack

from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import DataError, LimitError
from pyreg.numerics.blocks import Block, Source

# A block's response and weights.
Problem = Callable[[Block], tuple[Floats, Floats | None]]

# Cross-products lose about log10 of the summed variance inflation in digits.
MOST_INFLATION = 1e6
# On small problems refinement is cheap, and wins back digits that are not printed too.
_REFINED_INFLATION, _SMALL_CELLS = 1e3, 20_000
# Keeps the estimates' rounding error below 1e-9 standard errors.
_MOST_ERROR_GROWTH = 1e7
_SUSPECT_PIVOT = 1e-10
# QR and refinement hold some twenty square matrices at once, which up to here take under 4 GB.
_MOST_QR_COLUMNS = 4500


@dataclass
class Solution:
    """The least-squares fit on the `kept` columns, in the coordinates of the shifted blocks.

    `triangle` is R of their QR decomposition and `effects` is Q'y. `coefficients` has an entry for every column,
    zero for the aliased; `projections` is Q' times the aliased columns.
    """

    kept: Integers
    triangle: Floats
    inverse: Floats
    effects: Floats
    rss: float
    coefficients: Floats
    projections: Floats

    @property
    def rank(self) -> int:
        return len(self.kept)

    @property
    def aliased(self) -> Integers:
        return np.flatnonzero(np.bincount(self.kept, minlength=len(self.coefficients)) == 0)

    @cached_property
    def inflation(self) -> float:
        """The summed variance inflation of the kept columns."""
        return float(
            np.einsum("ij,ij->i", self.inverse, self.inverse).dot(np.einsum("ij,ij->j", self.triangle, self.triangle))
        )

    def variances(self, block: Block) -> Floats:
        """The unscaled variance of each row's linear predictor; times the row's weight, its leverage."""
        return block.squared_norms(self.whitener(), bool(block.cells) and self.inflation < MOST_INFLATION)

    def whitener(self) -> Floats:
        """The matrix that takes a block's rows to rows of Q, up to their weights."""
        if self.rank == len(self.coefficients):
            return self.inverse
        padded = np.zeros((len(self.coefficients), self.rank))
        padded[self.kept] = self.inverse
        return padded

    def null_directions(self) -> Floats:
        """One column for each aliased column: the combination with the kept ones that is zero on every row."""
        directions = -self.whitener() @ self.projections
        directions[self.aliased, np.arange(directions.shape[1])] = 1
        return directions


@dataclass(slots=True)
class Triangle:
    """`root` has the cross-products of the shifted sqrt(W) [X y], so any subset of columns can be fitted from it."""

    root: Floats
    shift: Floats
    by_qr: bool
    worth_refining: bool = False

    def column_norms(self) -> Floats:
        """The lengths of the columns before shifting, which is what R measures aliasing against."""
        columns = self.root[:, :-1]
        unshifted = columns + columns[:, :1] * self.shift
        return np.hypot.reduce(unshifted, axis=0, initial=0)

    def select(self, columns: Integers) -> "Triangle":
        return Triangle(self.root[:, np.append(columns, -1).astype(int)], self.shift[columns], self.by_qr)

    def solve(self, tolerance: float) -> Solution:
        """Go left to right, and alias each column that lies within `tolerance` of the span of those before it."""
        return self.solve_within(tolerance * self.column_norms())

    def solve_within(self, limits: Floats) -> Solution:
        """The same, given the length at or below which each column's remainder counts as nothing."""
        width, root = len(limits), upper_triangle(self.root)
        pivots = np.abs(root.diagonal()[:width])
        if len(pivots) == width and (pivots > limits).all():
            kept = np.arange(width)
        else:
            kept = _pass_over_aliased(root, limits)
        rank = len(kept)
        return _solution(kept, root[:rank], float(root[rank:, -1] @ root[rank:, -1]), substitute=True)


def unshift(shifted: Floats, shift: Floats) -> Floats:
    """Coefficients (or the rows of any matrix) for the columns of X, from those for the shifted columns."""
    raw = shifted.copy()
    if len(raw):
        raw[0] -= shift @ shifted
    return raw


def upper_triangle(matrix: Floats) -> Floats:
    """R of the QR decomposition."""
    if matrix.shape[0] > 1000:
        return np.asarray(np.linalg.qr(matrix, mode="r"))  # Slower to call, but lets other threads run.
    packed = lapack.dgeqrf(matrix, lwork=64 * matrix.shape[1])[0][: matrix.shape[1]]
    return packed * np.tri(packed.shape[1], packed.shape[0]).T


def least_squares(
    source: Source, problem: Problem, tolerance: float, gram: Floats | None = None, needs_rss: bool = True
) -> tuple[Triangle, Solution]:
    """Factor and solve. Pass the `gram` of this problem if a pass has already made it."""
    if source.rows > source.width > 0:
        if gram is None:
            gram = source.total(lambda block: block.gram(*problem(block)))
        found = _from_cross_products(gram, source, problem, tolerance, needs_rss)
        if found is not None:
            return found
    if min(source.rows, source.width) > _MOST_QR_COLUMNS:
        raise LimitError(
            f"the {source.width:,} columns are nearly collinear or fit almost perfectly, and too many to solve exactly "
            "in memory; merge rare levels, make a common level the first, or centre the variables in interactions"
        )

    def block_root(block: Block) -> Floats:
        y, weights = problem(block)
        columns = np.vstack([block.dense[:-1], y])
        return upper_triangle((columns if weights is None else columns * np.sqrt(weights)).T)

    root = source.densified().total(block_root, lambda first, second: upper_triangle(np.vstack([first, second])))
    if not np.isfinite(root).all():
        raise DataError("a product of variables is too large for floating point; rescale them")
    factor = Triangle(root, source.shift, by_qr=True, worth_refining=True)
    return factor, factor.solve(tolerance)


def _from_cross_products(
    gram: Floats, source: Source, problem: Problem, tolerance: float, needs_rss: bool
) -> tuple[Triangle, Solution] | None:
    width, shift = source.width, source.shift
    # Columns are checked in plain Python: when they are few, that is several times quicker than NumPy.
    *squares, total = sizes = gram.diagonal().tolist()
    for size in sizes:
        if size and not 1e-250 < size < 1e250:
            return None
    root, stopped_at = lapack.dpotrf(gram)
    kept, pivots = np.arange(width), root.diagonal().tolist()
    for pivot, square in zip(pivots, squares, strict=False):
        if stopped_at or pivot * pivot <= _SUSPECT_PIVOT * square:
            root, kept = _cholesky_passing_over(gram)
            pivots = root[np.arange(len(kept)), kept].tolist()
            break
    if not (rank := len(kept)):
        return None
    columns, count, share = zip(squares, shift.tolist(), gram[0].tolist(), strict=False), squares[0], tolerance**2
    limits = [share * (square + centre * (2 * summed + centre * count)) for square, centre, summed in columns]
    for pivot, j in zip(pivots, kept.tolist(), strict=False):
        if pivot * pivot <= 1.1 * limits[j]:
            return None
    solution = _solution(kept, root[:rank], root.item(-1) ** 2, substitute=False)

    # The triangle's columns are as long as those of the data.
    lengths = gram.diagonal()[:width] if rank == width else gram.diagonal()[kept]
    solution.inflation = inflation = sum(lengths.dot(solution.inverse * solution.inverse).tolist())
    if not inflation < MOST_INFLATION:
        return None
    if needs_rss:
        size = total + float(np.square(solution.coefficients).dot(gram.diagonal()[:width]))
        if not size < MOST_INFLATION * solution.rss:
            return None
        if sqrt(source.rows * inflation * size / solution.rss) > _MOST_ERROR_GROWTH:
            return None
        inflation = max(inflation, size / solution.rss)
    if rank < width and not _are_aliased(solution, np.array(limits), source, problem):
        return None
    worth_refining = inflation > _REFINED_INFLATION and source.rows * width < _SMALL_CELLS
    return Triangle(root, shift, by_qr=False, worth_refining=worth_refining), solution


def _solution(kept: Integers, rows: Floats, rss: float, substitute: bool) -> Solution:
    """From the first `rank` rows of the triangularised [X y]."""
    rank, width = len(kept), rows.shape[1] - 1
    effects, coefficients = rows[:, width], np.zeros(width)
    if rank == width:
        triangle, projections = rows[:, :width], rows[:, :0]
    else:
        triangle, projections = rows[:, kept], np.delete(rows[:, :width], kept, axis=1)
    inverse = lapack.dtrtri(triangle)[0] if rank else triangle
    coefficients[kept] = lapack.dtrtrs(triangle, effects)[0] if substitute and rank else inverse @ effects
    return Solution(kept, triangle, inverse, effects, rss, coefficients, projections)


def _cholesky_passing_over(gram: Floats) -> tuple[Floats, Integers]:
    """Cholesky that gives no row to a column whose pivot is lost in rounding. The last row is the response's."""
    width = len(gram) - 1
    root = np.zeros_like(gram)
    kept: list[int] = []
    for j in range(width):
        rank = len(kept)
        remainder = gram[j, j:] - root[:rank, j] @ root[:rank, j:]
        if remainder[0] > _SUSPECT_PIVOT * gram[j, j]:
            root[rank, j:] = remainder / sqrt(remainder[0])
            kept.append(j)
    rank = len(kept)
    root[rank, width] = sqrt(max(gram[width, width] - root[:rank, width] @ root[:rank, width], 0))
    return root[: rank + 1], np.array(kept, dtype=int)


def _are_aliased(solution: Solution, limits: Floats, source: Source, problem: Problem) -> bool:
    """Cross-products cannot resolve R's tolerance, so measure what the suspect columns leave over on the rows.

    One pass measures a mixture of them all, with weights that follow no pattern in which they could cancel.
    """
    limits = limits[solution.aliased]
    # A column whose squares sum to zero may yet hold numbers too small to square.
    sizes = np.where(limits > 0, np.sqrt(limits), 1e-300)
    mixture = solution.null_directions() @ ((2 + np.sin(np.arange(len(sizes)))) / sizes)

    def leftover(block: Block) -> float:
        values, weights = block.times(mixture), problem(block)[1]
        values = values if weights is None else values * np.sqrt(weights)
        return float(np.einsum("i,i", values, values))

    return source.total(leftover) < 0.1


def _pass_over_aliased(root: Floats, limits: Floats) -> Integers:
    """Retriangularise `root` in place, giving no row to a column whose remaining length is within its limit."""
    kept: list[int] = []
    for j, limit in enumerate(limits):
        band = root[len(kept) : j + 1, j:]
        length = blas.dnrm2(band[:, 0]) if len(band) else 0.0
        if length <= limit:
            continue
        if len(band) > 1:
            mirror = band[:, 0] / length
            mirror[0] += copysign(1, mirror[0])
            band -= mirror[:, None] * (mirror @ band / abs(mirror[0]))
            band[1:, 0] = 0
        kept.append(j)
    return np.array(kept, dtype=int)
