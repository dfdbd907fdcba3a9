"""dplyr's ranks and replacements of missing values, and ggplot2's ways to cut a number."""

from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.errors import DataError
from pyreg.porting.runtime.arithmetic import combined
from pyreg.porting.runtime.cells import Elements, cells_of
from pyreg.porting.runtime.columns import as_series, with_gaps, without_gaps
from pyreg.porting.runtime.replacement import replaced
from pyreg.rbase.vectors.factors import cut
from pyreg.report.series import RColumn

__all__ = [
    *("coalesce", "cume_dist", "cummean", "cut_interval", "cut_number", "cut_width", "dense_rank", "desc", "min_rank"),
    *("lag_values", "lead_values", "na_if", "near", "nth", "ntile", "percent_rank", "replace_na", "row_number"),
]


def _ranks(x: Any, method: str) -> np.ndarray:
    return pd.Series(cells_of(x).data).rank(method=method).to_numpy(float)


def _like(x: Any, numbers: np.ndarray, type: str = "double") -> Any:
    if type == "integer" and np.isnan(numbers).any():
        return RColumn(pd.array(numbers, "Int64"), cells_of(x).rows)
    return Elements(numbers, type, rows=cells_of(x).rows).value()


def _count(x: Any) -> int:
    return int((~cells_of(x).missing()).sum())


def desc(x: Any) -> Any:
    cells = cells_of(x)
    return _like(x, -(_ranks(x, "min") if cells.type == "character" else cells.converted("double").data))


def row_number(x: Any) -> Any:
    return _like(x, _ranks(x, "first"), "integer")


def min_rank(x: Any) -> Any:
    return _like(x, _ranks(x, "min"), "integer")


def dense_rank(x: Any) -> Any:
    return _like(x, _ranks(x, "dense"), "integer")


def percent_rank(x: Any) -> Any:
    return _like(x, (_ranks(x, "min") - 1) / (_count(x) - 1))


def cume_dist(x: Any) -> Any:
    return _like(x, _ranks(x, "max") / _count(x))


def ntile(x: Any, n: int) -> Any:
    """The number of each value's bucket. The first buckets take any values that are over."""
    size, over = divmod(_count(x), int(n))
    ends, ranks = np.cumsum([size + 1] * over + [size] * (int(n) - over)), _ranks(x, "first")
    return _like(x, np.where(np.isnan(ranks), np.nan, np.searchsorted(ends, ranks) + 1), "integer")


def cummean(x: Any) -> Any:
    data = cells_of(x).data
    return _like(x, np.cumsum(data) / np.arange(1, len(data) + 1))


def nth(x: Any, n: int) -> Any:
    cells = cells_of(x).but(names=None, rows=None)
    return cells.taken(np.array([int(n) - 1 if n > 0 else len(cells) + int(n)])).value()


def lag_values(x: Any, n: int = 1, default: Any = None) -> Any:
    """dplyr's `lag`."""
    column = with_gaps(as_series(x).to_frame("x")).shift(int(n), **({} if default is None else {"fill_value": default}))
    return RColumn(without_gaps(column)["x"].array, getattr(x, "index", None) if isinstance(x, pd.Series) else None)


def lead_values(x: Any, n: int = 1, default: Any = None) -> Any:
    return lag_values(x, -n, default)


def near(x: Any, y: Any, tol: float = np.finfo(float).eps ** 0.5) -> Any:
    return combined("lt", abs(combined("sub", x, y)), tol)


def coalesce(x: Any, *others: Any) -> Any:
    """The first value that is not missing."""
    for other in others:
        gaps, cells = cells_of(x).missing(), cells_of(other)
        x = replaced(x, gaps, value=other if len(cells) == 1 else cells.taken(np.flatnonzero(gaps)).value())
    return x


def replace_na(data: Any, replace: Any) -> Any:
    """In a vector, which keeps its type; or, given a dict, in a frame's columns."""
    if isinstance(data, pd.DataFrame):
        return data.assign(**{name: replace_na(data[name], x) for name, x in replace.items() if name in data})
    is_whole = cells_of(data).type == "integer" and not isinstance(replace, str) and replace == int(replace)
    return coalesce(data, int(replace) if is_whole else replace)


def na_if(x: Any, y: Any) -> Any:
    cells, is_same = cells_of(x), cells_of(combined("eq", x, y)).data == 1
    if cells.type == "integer":
        return _like(x, np.where(is_same, np.nan, cells.data), "integer")
    gap: Any = None if cells.type == "character" else np.nan
    return cells.but(data=np.where(is_same, gap, cells.data)).value()


def cut_number(x: Any, n: int, **options: Any) -> Any:
    """Into groups of about equal counts."""
    breaks = np.nanquantile(cells_of(x).data, np.linspace(0, 1, int(n) + 1))
    if len(set(breaks)) < len(breaks):
        raise DataError(f"there are too few different values for {n} groups")
    return cut(x, breaks, include_lowest=True, **options)


def cut_interval(x: Any, n: int, **options: Any) -> Any:
    """Into groups of equal range."""
    data = cells_of(x).data
    return cut(x, np.linspace(np.nanmin(data), np.nanmax(data), int(n) + 1), include_lowest=True, **options)


def cut_width(
    x: Any,
    width: float,
    center: float | None = None,
    boundary: float | None = None,
    closed: str = "right",
    **options: Any,
) -> Any:
    """Into groups of this width, one of which is centred on 0 unless `center` or `boundary` says otherwise."""
    data = cells_of(x).data
    boundary = (center or 0) - width / 2 if boundary is None else boundary
    first = boundary + np.floor((np.nanmin(data) - boundary) / width) * width
    breaks = np.arange(first, np.nanmax(data) + (1 - 1e-8) * width, width)
    return cut(x, breaks, include_lowest=True, right=closed == "right", **options)
