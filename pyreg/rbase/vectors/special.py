"""Less common functions of numbers, and robust summaries."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_positive, checked
from pyreg.base.errors import DataError
from pyreg.base.labels import same_order
from pyreg.rbase.results import as_result, check_function
from pyreg.rbase.vectors.helpers import run, shaped_like
from pyreg.report.arrays import printed
from pyreg.values.convert import as_numbers
from pyreg.values.vectors import as_classes, as_vector


@printed
def tan(x: Any) -> Any:
    """The tangent of an angle in radians.

    >>> tan(0)
    0.0
    """
    return shaped_like(run("tan", x), x)


@printed
def atan(x: Any) -> Any:
    """The angle, in radians, with this tangent.

    >>> atan(0)
    0.0
    """
    return shaped_like(run("atan", x), x)


@printed
def asin(x: Any) -> Any:
    """The angle, in radians, with this sine.

    >>> asin(0)
    0.0
    """
    return shaped_like(run("asin", x), x)


@printed
def trunc(x: Any) -> Any:
    """The whole part, towards zero.

    >>> trunc(-1.7)
    -1.0
    """
    return shaped_like(run("trunc", x), x)


@printed
def gamma(x: Any) -> Any:
    """The gamma function; the family is `Gamma`.

    >>> gamma(4)
    6.0
    """
    return shaped_like(run("gamma", x), x)


@printed
def lgamma(x: Any) -> Any:
    """The logarithm of the gamma function.

    >>> lgamma(2)
    0.0
    """
    return shaped_like(run("lgamma", x), x)


@printed
def factorial(x: Any) -> Any:
    """The product of the whole numbers up to `x`.

    >>> factorial(4)
    24.0
    """
    return shaped_like(run("factorial", x), x)


@printed
def choose(n: Any, k: Any) -> Any:
    """The number of ways to pick `k` of `n`.

    >>> choose(5, 2)
    10.0
    """
    return shaped_like(run("choose", n, k), n, k)


@checked
def mad(x: Any, center: float | None = None, constant: float = 1.4826, na_rm: bool = False) -> float:
    """The median absolute deviation from `center`, by default the median, scaled to estimate a normal sd.

    >>> mad([1, 2, 4])
    1.4826
    """
    values = _numbers(x, na_rm)
    if not len(values):
        return np.nan
    gaps = np.abs(values - (np.median(values) if center is None else center))
    return check_positive("constant", constant) * float(np.median(gaps))


@printed
@checked
def fivenum(x: Any, na_rm: bool = True) -> Any:
    """Tukey's five numbers: the least, the lower hinge, the median, the upper hinge and the greatest.

    >>> fivenum([1, 3, 4, 9])
    [1] 1.0 2.0 3.5 6.5 9.0
    """
    values = np.sort(_numbers(x, na_rm))
    if not (count := len(values)) or np.isnan(values[-1]):
        return as_result(np.full(5, np.nan))
    hinge = (count + 3) // 2 / 2
    places = np.array([1, hinge, (count + 1) / 2, count + 1 - hinge, count]) - 1
    return as_result((values[np.floor(places).astype(int)] + values[np.ceil(places).astype(int)]) / 2)


@printed
def ave(x: Any, *groups: Any, FUN: Callable[..., Any] = np.mean) -> Any:
    """Each value replaced by `FUN` of its group, by default the mean; one whose group is missing stays.

    >>> ave([1, 2, 6], ["a", "a", "b"])
    [1] 1.5 1.5 6.0
    """
    check_function(FUN)
    same_order((None, each) for each in (x, *groups))
    values, codes = _numbers(x, False).copy(), [as_classes("a grouping", group).codes for group in groups]
    if any(len(each) != len(values) for each in codes):
        raise DataError("each grouping should be as long as x")
    keys = [np.where(each < 0, np.nan, each) for each in codes] or np.zeros(len(values))
    for key, rows in pd.Series(values).groupby(keys).indices.items():
        if not np.isnan(key).any():
            found = np.asarray(FUN(as_result(values[rows])), dtype=float).ravel()
            if len(found) not in (1, len(rows)):
                raise DataError("FUN should give one number, or one for each value of the group")
            values[rows] = found
    return shaped_like(values, x)


def _numbers(x: Any, na_rm: bool) -> Any:
    values = as_numbers(as_vector("x", x), "x")
    return values[~np.isnan(values)] if na_rm else values
