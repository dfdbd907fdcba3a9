"""Linear algebra that keeps the labels of rows and columns. Matrices are matched by position, as in R."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pyreg.base.arguments import checked
from pyreg.base.arrays import Floats
from pyreg.base.errors import DataError, UnsupportedError
from pyreg.rbase.columns import is_tabular, numeric_matrix
from pyreg.rbase.matrices import products  # noqa: F401  (it defines @)
from pyreg.rbase.results import as_result, matrix_result, sides_of
from pyreg.report.arrays import printed
from pyreg.report.base import Report
from pyreg.report.tables import RMatrix
from pyreg.report.values import array_lines

_EPSILON = float(np.finfo(float).eps)


@checked
def crossprod(x: Any, y: Any = None) -> RMatrix:
    """`t(x) @ y`, or `t(x) @ x`.

    >>> crossprod(data("cars"))
          speed   dist
    speed 13228  38482
    dist  38482 124903
    """
    y = x if y is None else y
    left, right = numeric_matrix(x, "crossprod"), numeric_matrix(y, "crossprod")
    if len(left) != len(right):
        raise DataError(f"crossprod needs the same number of rows, not {len(left)} and {len(right)}")
    return matrix_result(left.T @ right, sides_of(x)[1], sides_of(y)[1])


@checked
def tcrossprod(x: Any, y: Any = None) -> RMatrix:
    """`x @ t(y)`, or `x @ t(x)`.

    >>> tcrossprod([1, 2]).to_numpy().tolist()
    [[1.0, 2.0], [2.0, 4.0]]
    """
    y = x if y is None else y
    left, right = numeric_matrix(x, "tcrossprod"), numeric_matrix(y, "tcrossprod")
    if left.shape[1] != right.shape[1]:
        raise DataError(f"tcrossprod needs the same number of columns, not {left.shape[1]} and {right.shape[1]}")
    return matrix_result(left @ right.T, *(sides_of(side)[0] if is_tabular(side) else None for side in (x, y)))


@printed
def solve(a: Any, b: Any = None, tol: float = _EPSILON) -> Any:
    """The `x` for which `a @ x` is `b`, or the inverse of `a`. A reciprocal condition number below `tol` is refused.

    >>> solve(diag([2, 4]), [1, 1]).tolist()
    [0.5, 0.25]
    """
    from scipy.linalg import lapack

    square = _square(a, "solve")
    right = np.eye(len(square)) if b is None else numeric_matrix(b, "solve")
    if len(right) != len(square):
        raise DataError(f"a has {len(square)} rows, but b has {len(right)}")
    factors, _, solution, singular = lapack.dgesv(square, right)
    condition = 0.0 if singular else lapack.dgecon(factors, np.abs(square).sum(axis=0).max())[0]
    if singular or condition < tol:
        raise DataError(f"the matrix is singular: its reciprocal condition number is {condition:.6g}")
    rows, columns = sides_of(a)
    if b is None or is_tabular(b):
        return matrix_result(solution, columns, rows if b is None else sides_of(b)[1])
    return as_result(solution[:, 0], columns)


@checked
def det(x: Any) -> float:
    """The determinant.

    >>> round(det(diag([2, 4])), 9)
    8.0
    """
    square = _square(x, "det", finite=False)
    return np.nan if np.isnan(square).any() else float(np.linalg.det(square))


@checked
def chol(x: Any) -> RMatrix:
    """The upper triangular `R` for which `t(R) @ R` is `x`. Only the upper triangle of `x` is read.

    >>> chol(diag([4, 9])).to_numpy().tolist()
    [[2.0, 0.0], [0.0, 3.0]]
    """
    from scipy.linalg import lapack

    upper, failed = lapack.dpotrf(_square(x, "chol"))
    if failed:
        raise DataError(f"the matrix is not positive definite: its leading minor of order {failed} is not positive")
    return matrix_result(upper, *sides_of(x))


@checked
def chol2inv(x: Any) -> RMatrix:
    """The inverse of the matrix whose `chol` is `x`.

    >>> chol2inv(diag([2, 4])).to_numpy().tolist()
    [[0.25, 0.0], [0.0, 0.0625]]
    """
    return tcrossprod(solve(np.triu(_square(x, "chol2inv")), tol=0))


@dataclass(repr=False, eq=False)
class Eigen(Report):
    """The eigenvalues, largest first, and a column of `vectors` for each."""

    values: Any
    vectors: RMatrix | None

    def lines(self) -> list[str]:
        values = ["$values", *array_lines(self.values), "", "$vectors"]
        if self.vectors is None:
            return [*values, "NULL", ""]
        return ["eigen() decomposition", *values, *self.vectors.lines(), ""]


@checked
def eigen(x: Any, symmetric: bool | None = None, only_values: bool = False) -> Eigen:
    """Eigenvalues and unit eigenvectors, with R's signs for the same matrix. Complex ones are refused.

    >>> eigen(diag([2, 5])).values.tolist()
    [5.0, 2.0]
    """
    from scipy import linalg

    square = _square(x, "eigen")
    if symmetric is None:
        symmetric = np.abs(square - square.T).sum() <= 100 * _EPSILON * np.abs(square).sum()
    if symmetric:
        values, vectors = linalg.eigh(square, driver="evr")
        order = np.arange(len(values))[::-1]
    else:
        values, vectors = linalg.eig(square)
        if (np.abs(values.imag) > 10 * _EPSILON * np.abs(values.real)).any():
            raise UnsupportedError("the eigenvalues are complex; numpy.linalg.eig gives them")
        order = np.argsort(-np.abs(values), kind="stable")
    return Eigen(as_result(values.real[order]), None if only_values else matrix_result(vectors.real[:, order]))


@printed
@checked
def mahalanobis(x: Any, center: Any, cov: Any, inverted: bool = False) -> Any:
    """The squared distance of each row from `center`, in the metric of the covariance matrix `cov`.

    >>> mahalanobis([3, 0], [1, 0], diag(2)).tolist()
    [4.0]
    """
    rows, middle = numeric_matrix(x, "mahalanobis"), numeric_matrix(center, "mahalanobis").ravel()
    rows = rows if is_tabular(x) else rows.T
    precision = _square(cov if inverted else solve(cov), "mahalanobis")
    if rows.shape[1] != len(precision) or len(middle) not in (1, len(precision)):
        raise DataError(f"x has {rows.shape[1]} columns, center {len(middle)} values and cov {len(precision)} rows")
    gaps = rows - middle
    return as_result((gaps @ precision * gaps).sum(axis=1), sides_of(x)[0] if is_tabular(x) else None)


@checked
def cov2cor(V: Any) -> RMatrix:
    """The correlation matrix of a covariance matrix.

    >>> round(float(cov2cor(cov(data("cars"))).iloc[0, 1]), 4)
    0.8069
    """
    square = _square(V, "cov2cor", finite=False)
    if (square.diagonal() <= 0).any():
        raise DataError("cov2cor needs variances above zero on the diagonal")
    scales = np.sqrt(1 / square.diagonal())
    correlations = scales[:, None] * square * scales
    np.fill_diagonal(correlations, 1)
    return matrix_result(correlations, *sides_of(V))


def _square(x: Any, verb: str, finite: bool = True) -> Floats:
    values = numeric_matrix(x, verb)
    if values.shape[0] != values.shape[1] or not values.size:
        raise DataError(f"{verb} needs a square matrix, not one of {values.shape[0]} by {values.shape[1]}")
    if finite and not np.isfinite(values).all():
        raise DataError(f"{verb} needs finite numbers, but the matrix has missing or infinite ones")
    return values
