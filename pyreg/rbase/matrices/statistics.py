"""Correlations, covariances, and sums over the rows or columns of a frame."""

from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import checked, match_option
from pyreg.base.errors import ArgumentError, DataError, DataWarning, warn
from pyreg.base.labels import same_order
from pyreg.numerics.summation import accurate_sum
from pyreg.rbase.columns import as_frame, is_tabular, numeric_matrix
from pyreg.rbase.results import names_of
from pyreg.rbase.vectors.position import Position
from pyreg.report.arrays import printed
from pyreg.report.tables import RMatrix

_USES = ("everything", "all.obs", "complete.obs", "na.or.complete", "pairwise.complete.obs")
_FEW_PRODUCTS = 100_000
_METHODS = ("pearson", "kendall", "spearman")


@printed
def cor(x: Any, y: Any = None, use: str = "everything", method: str = "pearson") -> Any:
    """The correlation of two vectors, or a matrix of them for frames.

    A missing value gives NaN, unless `use` is "complete.obs" or "pairwise.complete.obs". `method` may also be
    "spearman" or "kendall".

    >>> cor(data("cars"))
              speed      dist
    speed 1.0000000 0.8068949
    dist  0.8068949 1.0000000
    """
    return _association(x, y, use, method, "cor")


@printed
def cov(x: Any, y: Any = None, use: str = "everything", method: str = "pearson") -> Any:
    """The covariance of two vectors, or a matrix of them for frames; the options are those of `cor`.

    >>> cov([1, 2, 3], [2, 4, 9])
    3.5
    """
    return _association(x, y, use, method, "cov")


@printed
@checked
def colSums(x: Any, na_rm: bool = False) -> pd.Series:
    """The sum of each column.

    >>> colSums(data("airquality").isna())["Ozone"].item()
    37.0
    """
    return _totals(x, 0, na_rm, "colSums")


@printed
@checked
def rowSums(x: Any, na_rm: bool = False) -> pd.Series:
    """The sum of each row.

    >>> rowSums(data_frame(a=[1, 2], b=10)).tolist()
    [11.0, 12.0]
    """
    return _totals(x, 1, na_rm, "rowSums")


@printed
@checked
def colMeans(x: Any, na_rm: bool = False) -> pd.Series:
    """The mean of each column.

    >>> colMeans(data("cars")).tolist()
    [15.4, 42.98]
    """
    return _totals(x, 0, na_rm, "colMeans")


@printed
@checked
def rowMeans(x: Any, na_rm: bool = False) -> pd.Series:
    """The mean of each row.

    >>> rowMeans(data_frame(a=[1, None], b=10), na_rm=True).tolist()
    [5.5, 10.0]
    """
    return _totals(x, 1, na_rm, "rowMeans")


@checked
def which_min(x: Any) -> float:
    """The position of the first minimum, counted from 1 as in R. It indexes a Series by place, whatever its labels.

    To index an array or a list, use `.argmin()` instead; for the label, as `.drop` and `.at` take it, `.idxmin()`.

    >>> which_min([5, 2, 7])
    2
    """
    return _first_greatest(x, -1, "which_min")


@checked
def which_max(x: Any) -> float:
    """The position of the first maximum, counted from 1 as in R. It indexes a Series by place, whatever its labels.

    To index an array or a list, use `.argmax()` instead; for the label, as `.drop` and `.at` take it, `.idxmax()`.

    >>> which_max([5, 2, 7])
    3
    """
    return _first_greatest(x, 1, "which_max")


def _first_greatest(x: Any, sign: int, verb: str) -> Position:
    values = sign * numeric_matrix(x, verb).ravel(order="F")
    if np.isnan(values).all():
        raise DataError(f"{verb} needs at least one number that is not missing")
    position = Position(np.argmax(values == np.nanmax(values)) + 1)
    position.labels = x.index if isinstance(x, pd.Series) else None
    position.name = None if names_of(x) is None else position[0]
    return position


def _totals(x: Any, axis: int, na_rm: bool, verb: str) -> pd.Series:
    frame = as_frame(x, verb)
    values = numeric_matrix(frame, verb)
    if axis == 0:
        columns = (column[~np.isnan(column)] if na_rm else column for column in values.T)
        sums = [accurate_sum(column, len(column) if verb == "colMeans" else 1) for column in columns]
        return pd.Series(sums, index=frame.columns, dtype=float)
    with np.errstate(invalid="ignore"):
        counted = ~np.isnan(values) if na_rm else True
        totals = values.sum(axis, where=counted)
        if verb.endswith("Means"):
            totals /= np.sum(counted, axis) if na_rm else values.shape[axis]
    return pd.Series(totals, index=frame.index)


def _association(x: Any, y: Any, use: str, method: str, verb: str) -> Any:
    use, method = match_option("use", use, _USES), match_option("method", method, _METHODS)
    same_order([("x", x), ("y", y)])
    x, y = (as_frame(side, verb) if is_tabular(side) or isinstance(side, dict) else side for side in (x, y))
    if y is None and not is_tabular(x):
        raise ArgumentError(f"{verb} needs two vectors, x and y, or one frame")
    left = numeric_matrix(x, verb)
    right = left if y is None else numeric_matrix(y, verb)
    if len(left) != len(right):
        raise DataError(f"x has {len(left)} rows but y has {len(right)}")
    if use in ("all.obs", "complete.obs", "na.or.complete"):
        complete = ~(np.isnan(left).any(1) | np.isnan(right).any(1))
        if use == "all.obs" and not complete.all():
            raise DataError('there are missing values; use="complete.obs" leaves out their rows')
        if use == "complete.obs" and not complete.any():
            raise DataError('every row has a missing value; try use="pairwise.complete.obs"')
        left = left[complete]
        right = left if y is None else right[complete]
    pairwise = use == "pairwise.complete.obs"
    with np.errstate(all="ignore"):
        if pairwise or method == "kendall":
            values = _pair_by_pair(left, right, method, verb == "cor", pairwise)
        else:
            values = _all_pairs(left, right, method, verb == "cor")
    if verb == "cor":
        if y is None and not pairwise and len(left) > 1:
            np.fill_diagonal(values, 1)
        if np.isnan(values).any() and len(left) > 1 and (_has_constant(left) or _has_constant(right)):
            warn("a variable is constant, so its correlations are NaN", DataWarning)
    if not (is_tabular(x) or is_tabular(y)):
        return float(values[0, 0])
    return RMatrix(values, index=_labels(x, "[1,]"), columns=_labels(x if y is None else y, "[,1]"))


def _labels(x: Any, unnamed: str) -> pd.Index:
    return x.columns if is_tabular(x) else pd.Index([unnamed])


def _has_constant(values: np.ndarray) -> bool:
    return bool((np.fmax.reduce(values) == np.fmin.reduce(values)).any())


def _centred(values: np.ndarray, method: str) -> np.ndarray:
    if method == "spearman":
        values = pd.DataFrame(values).rank().to_numpy()
    shifted = values - values[0]  # a constant column becomes exactly zero
    shifted -= shifted.mean(0)
    return shifted


def _extended_covariances(values: np.ndarray) -> np.ndarray:
    """In long doubles, which give R's last bit; the signs of `eigen(cor(x))` hang on it."""
    wide = values.astype(np.longdouble)
    means = wide.mean(0)
    wide -= (means + (wide - means).mean(0)).astype(float)
    return (wide.T @ wide / (len(wide) - 1)).astype(float)


def _all_pairs(left: np.ndarray, right: np.ndarray, method: str, scaled: bool) -> np.ndarray:
    if len(left) < 2:
        return np.full((left.shape[1], right.shape[1]), np.nan)
    if right is left and method == "pearson" and left.size * left.shape[1] <= _FEW_PRODUCTS:
        covariances = _extended_covariances(left)
        spreads = np.sqrt(covariances.diagonal())
        return np.clip(covariances / np.outer(spreads, spreads), -1, 1) if scaled else covariances
    a = _centred(left, method)
    b = a if right is left else _centred(right, method)
    products = a.T @ b
    if not scaled:
        return products / (len(a) - 1)
    squares = [products.diagonal()] * 2 if a is b else [np.einsum("ij,ij->j", side, side) for side in (a, b)]
    return np.clip(products / np.outer(np.sqrt(squares[0]), np.sqrt(squares[1])), -1, 1)


def _pair_by_pair(left: np.ndarray, right: np.ndarray, method: str, scaled: bool, drop_missing: bool) -> np.ndarray:
    values = np.full((left.shape[1], right.shape[1]), np.nan)
    for i, j in np.ndindex(values.shape):
        if right is left and j < i:
            values[i, j] = values[j, i]
            continue
        both = ~(np.isnan(left[:, i]) | np.isnan(right[:, j]))
        if both.sum() > 1 and (drop_missing or both.all()):
            a, b = left[:, i][both], right[:, j][both]
            is_kendall = method == "kendall"
            values[i, j] = (
                _kendall(a, b, scaled) if is_kendall else _all_pairs(a[:, None], b[:, None], method, scaled)[0, 0]
            )
    return values


def _kendall(a: np.ndarray, b: np.ndarray, scaled: bool) -> float:
    """Tau-b or, unscaled, the sum over ordered pairs of the products of the signs of their differences."""
    from scipy.stats import kendalltau

    untied = [float(len(x)) ** 2 - np.square(np.unique(x, return_counts=True)[1], dtype=float).sum() for x in (a, b)]
    if not all(untied):
        return np.nan if scaled else 0.0
    tau = kendalltau(a, b).statistic
    return tau if scaled else np.round(tau * np.sqrt(untied[0] * untied[1]))
