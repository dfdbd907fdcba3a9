"""Arrays and factors that print as R's, and the way from any plain result to its printing twin."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd

from pyreg.base.arguments import refuse_unknown
from pyreg.report.series import PrintedSeries, RColumn
from pyreg.report.tables import RFrame, RMatrix
from pyreg.report.values import array_lines, is_unnamed, series_lines

F = TypeVar("F", bound=Callable[..., Any])


class RVector(np.ndarray):
    """A NumPy array, indexed from 0, that prints as an R vector or matrix without names: `array.view(RVector)`."""

    def __repr__(self) -> str:
        return "\n".join(array_lines(self))

    __str__ = __repr__

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        # A sum or a mean is a number, as it is for a plain array.
        return array[()] if array.ndim == 0 else array if isinstance(array, RVector) else array.view(RVector)

    def __round__(self, decimals: int = 0) -> Any:
        return self.round(decimals)

    def round(self, decimals: Any = 0, out: Any = None) -> Any:
        return as_printed(np.asarray(self).round(decimals, out))


class RFactor(pd.Categorical):
    """A Categorical that prints as an R factor."""

    def __repr__(self) -> str:
        return "\n".join(series_lines(pd.Series(self), named=False))


def as_printed(x: Any, frame: type[pd.DataFrame] = RFrame) -> Any:
    """A plain array, Categorical, Series or DataFrame as one that prints as R's, with the same data."""
    kind = type(x)
    if kind is np.ndarray:
        return x.view(RVector) if x.ndim else x
    if kind is pd.Series:
        return (RColumn if is_unnamed(x.index) else PrintedSeries)(x, copy=False).__finalize__(x)
    if kind is pd.DataFrame:
        return frame(x, copy=False).__finalize__(x)
    if kind is pd.Categorical:
        x = x[:]
        x.__class__ = RFactor
    return x


def printed(function: F) -> F:
    """Make a function's vector or data frame print as R's. It has no names if it has the rows of a frame's column."""
    return _printing(function, RFrame)


def printed_matrix(function: F) -> F:
    """As `printed`, for a function whose DataFrame is a matrix in R."""
    return _printing(function, RMatrix)


def _printing(function: F, frame: type[pd.DataFrame]) -> F:
    @wraps(function)
    def with_printing(*args: Any, **options: Any) -> Any:
        try:
            result = function(*args, **options)
        except TypeError:
            refuse_unknown(function, options, function.__name__)
            raise
        if type(result) is pd.Series and any(type(x) is RColumn and x.index.is_(result.index) for x in args):
            return RColumn(result, copy=False).__finalize__(result)
        return as_printed(result, frame)

    return cast("F", with_printing)
