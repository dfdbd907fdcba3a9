"""The size, labels and ends of a frame or vector."""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import checked
from pyreg.base.errors import ArgumentError, UnsupportedError
from pyreg.base.type_names import type_name
from pyreg.rbase.columns import refuse_lazy
from pyreg.rbase.layouts import ManyWayTable
from pyreg.report.arrays import as_printed
from pyreg.report.series import RColumn, without_names
from pyreg.report.tables import RMatrix
from pyreg.report.values import is_unnamed

# The fields that R users look for come first, in R's order: those of a fit, then those of a summary of subsets.
_R_FIELDS = (
    *("coefficients", "residuals", "effects", "rank", "fitted_values", "assign", "df_residual", "xlevels", "call"),
    *("terms", "model", "which", "rsq", "rss", "adjr2", "cp", "bic", "outmat", "obj"),
)


@checked
def head(x: Any, n: int = 6) -> Any:
    """The first `n` rows or elements; with a negative `n`, all but the last `-n`.

    >>> head(data("cars"), 2)
      speed dist
    1     4    2
    2     4   10
    """
    return _rows(x, slice(None, _whole(n)), "head")


@checked
def tail(x: Any, n: int = 6) -> Any:
    """The last `n` rows or elements; with a negative `n`, all but the first `-n`.

    >>> tail([1, 2, 3], 2)
    [2, 3]
    """
    return _rows(x, slice(-_whole(n), None) if n != 0 else slice(0), "tail")


@checked
def dim(x: Any) -> Any:
    """The numbers of rows and columns; for survival curves, of strata and of rows of new data.

    >>> dim(data("cars"))
    (50, 2)
    """
    return x.dimensions() if hasattr(type(x), "dimensions") else _shape(x)


def _shape(x: Any) -> tuple[int, ...]:
    refuse_lazy(x, "counting rows")
    shape = x.index.levshape if isinstance(x, ManyWayTable) else getattr(x, "shape", ())
    if len(shape) < 2:
        raise UnsupportedError(f"a {type_name(x)} has no rows and columns; len(x) gives a vector's length")
    return tuple(shape)


@checked
def nrow(x: Any) -> int:
    """The number of rows.

    >>> nrow(data("cars"))
    50
    """
    return _shape(x)[0]


@checked
def ncol(x: Any) -> int:
    """The number of columns.

    >>> ncol(data("cars"))
    2
    """
    return len(x.columns) if hasattr(x, "columns") else _shape(x)[1]


@checked
def names(x: Any) -> list[Any]:
    """The names of a frame's columns, a named vector's elements, a dict's entries or a result's fields.

    >>> names(data("cars"))
    ['speed', 'dist']
    """
    if hasattr(x, "columns"):
        return list(x.columns)
    if hasattr(x, "keys"):
        return list(x.keys())
    if not type(x).__module__.startswith("pyreg."):
        raise UnsupportedError(f"a {type_name(x)} has no names")
    found = [name for name in dir(x) if not name.startswith("_") and not callable(getattr(type(x), name, None))]
    leading = [name for name in _R_FIELDS if name in found]
    return leading + [name for name in found if name not in leading]


@checked
def colnames(x: Any) -> list[Any]:
    """The names of the columns.

    >>> colnames(data("cars"))
    ['speed', 'dist']
    """
    if not hasattr(x, "columns"):
        raise UnsupportedError(f"a {type_name(x)} has no column names; colnames takes a frame")
    return list(x.columns)


@checked
def rownames(x: Any) -> list[Any]:
    """The labels of the rows, as `.loc` takes them.

    >>> rownames(data("mtcars"))[:2]
    ['Mazda RX4', 'Mazda RX4 Wag']
    """
    refuse_lazy(x, "rownames")
    if not isinstance(x, pd.DataFrame | pd.Series):
        raise UnsupportedError(f"a {type_name(x)} has no row names; rownames takes a pandas frame")
    return list(x.index)


def _whole(n: Any) -> int:
    if not isinstance(n, Real) or not float(n).is_integer():
        raise ArgumentError(f"n={n!r} should be a whole number")
    return int(float(n))


def _rows(x: Any, rows: slice, verb: str) -> Any:
    refuse_lazy(x, verb)
    x = as_printed(x)
    if isinstance(x, pd.DataFrame | pd.Series):
        part = x.iloc[rows].copy()
        if type(x) is RMatrix and is_unnamed(x.index) and not is_unnamed(part.index):
            part.index = [f"[{row + 1},]" for row in part.index]
        return without_names(part) if isinstance(x, RColumn) else part
    if isinstance(x, list | tuple | range) or len(getattr(x, "shape", [])) > 0:
        return x[rows].copy() if isinstance(x, np.ndarray | pd.Categorical) else x[rows]
    raise UnsupportedError(f"{verb} takes a frame or a vector, not a {type_name(x)}")
