"""The QR and singular value decompositions, and triangular systems."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pyreg.base.arguments import check_positive, checked
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, DataError, LimitError
from pyreg.numerics.least_squares import upper_triangle
from pyreg.rbase.columns import numeric_matrix
from pyreg.rbase.results import as_result, matrix_result, sides_of
from pyreg.report.arrays import printed
from pyreg.report.base import Report
from pyreg.report.tables import RMatrix
from pyreg.report.values import array_lines

_MOST_COMPLETE = 10_000


def _finite(x: Any, verb: str) -> Floats:
    matrix = numeric_matrix(x, verb)
    if not matrix.size or not np.isfinite(matrix).all():
        raise DataError(f"{verb}() needs a matrix of finite numbers")
    return matrix


def _like(y: Any, values: Floats, rows: Any) -> Any:
    return matrix_result(values, rows, sides_of(y)[1]) if np.ndim(y) > 1 else as_result(values[:, 0], rows)


class QrDecomposition(Report):
    """The result of `qr`: the `rank`, and the columns' order `pivot`. `qr_Q` and `qr_R` give the factors."""

    def __init__(self, x: Floats, rows: Any, names: Any, tol: float) -> None:
        order, rank, sizes = list(range(x.shape[1])), x.shape[1], np.linalg.norm(x, axis=0)
        triangle = upper_triangle(x)
        # As in a fit, a column that adds little to those before it moves to the end.
        while True:
            left = np.abs(upper_triangle(triangle[:, order]).diagonal())[:rank]
            if not (weak := left <= tol * sizes[order][: len(left)]).any():
                break
            order.append(order.pop(int(weak.argmax())))
            rank -= 1
        self.rank, self.pivot = min(rank, len(x)), as_result(np.array(order) + 1)
        self._x, self._order, self._names = x[:, order], order, names
        self._q, self._r = np.linalg.qr(self._x)
        self._rows = None if rows is None else rows[: len(self._r)]

    def lines(self) -> list[str]:
        return ["$rank", *array_lines(np.array([self.rank])), "", "$pivot", *array_lines(self.pivot), ""]


@checked
def qr(x: Any, tol: float = 1e-7) -> QrDecomposition:
    """The QR decomposition, with any column within `tol` of the span of earlier ones put last.

    >>> qr(cbind([1, 2, 3], [2, 4, 6])).rank
    1
    """
    rows, names = sides_of(x)
    return QrDecomposition(_finite(x, "qr"), rows, names, check_positive("tol", tol, or_zero=True))


def _decomposition(qr: Any, verb: str) -> QrDecomposition:
    if not isinstance(qr, QrDecomposition):
        raise ArgumentError(f"{verb}() takes the result of qr(), as in qr(model_matrix(fit))")
    return qr


@checked
def qr_Q(qr: QrDecomposition, complete: bool = False) -> RMatrix:
    """The orthonormal factor; with `complete`, a square one.

    >>> qr_Q(qr([3, 4])).round(1).to_numpy().tolist()
    [[-0.6], [-0.8]]
    """
    found = _decomposition(qr, "qr_Q")
    if complete and len(found._x) > _MOST_COMPLETE:
        raise LimitError(f"complete=True takes at most {_MOST_COMPLETE:,} rows")
    return matrix_result(np.linalg.qr(found._x, mode="complete")[0] if complete else found._q.copy())


@checked
def qr_R(qr: QrDecomposition) -> RMatrix:
    """The upper triangular factor.

    >>> qr_R(qr([3, 4])).to_numpy().tolist()
    [[-5.0]]
    """
    found = _decomposition(qr, "qr_R")
    return matrix_result(found._r.copy(), found._rows, None if found._names is None else found._names[found._order])


@printed
def qr_coef(qr: QrDecomposition, y: Any) -> Any:
    """The least-squares coefficients of `y`; those of aliased columns are NaN.

    >>> qr_coef(qr([1, 1]), [2, 4]).round(6)
    [1] 3
    """
    found, right = _decomposition(qr, "qr_coef"), _finite(y, "qr_coef")
    if len(right) != len(found._x):
        raise DataError(f"y has {len(right)} rows, but the decomposition has {len(found._x)}")
    rank, values = found.rank, np.full((len(found._order), right.shape[1]), np.nan)
    values[found._order[:rank]] = np.linalg.solve(found._r[:rank, :rank], found._q[:, :rank].T @ right)
    return _like(y, values, found._names)


@printed
@checked
def backsolve(r: Any, x: Any, *, upper_tri: bool = True, transpose: bool = False) -> Any:
    """Solve a triangular system, or its transpose; the other triangle of `r` is not read.

    >>> backsolve(cbind([1, 0], [1, 2]), [3, 4])
    [1] 1 2
    """
    from scipy.linalg import solve_triangular

    matrix, right = _finite(r, "backsolve"), _finite(x, "backsolve")
    count = matrix.shape[1]
    if min(len(matrix), len(right)) < count or not matrix.diagonal().all():
        raise DataError("backsolve() needs a row of r and of x for each column of r, and no zero on the diagonal")
    values = solve_triangular(matrix[:count], right[:count], int(transpose), not upper_tri)
    return matrix_result(values) if np.ndim(x) > 1 else as_result(values[:, 0])


@dataclass(repr=False, eq=False)
class SingularValues(Report):
    """The values `d`, largest first, and the left and right vectors `u` and `v`."""

    d: Any
    u: RMatrix
    v: RMatrix

    def lines(self) -> list[str]:
        return ["$d", *array_lines(self.d), "", "$u", *self.u.lines(), "", "$v", *self.v.lines(), ""]


@checked
def svd(x: Any) -> SingularValues:
    """The singular value decomposition.

    >>> svd(diag([3, 4])).d
    [1] 4 3
    """
    u, d, v = np.linalg.svd(_finite(x, "svd"), full_matrices=False)
    return SingularValues(as_result(d), matrix_result(u), matrix_result(v.T))
