"""Values as the columns of a tibble, which may be lists, and frames put one below another."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.errors import UnsupportedError
from pyreg.porting.runtime.cells import is_list, is_scalar

Selection = Sequence[str] | Callable[[Any], Sequence[str]]  # columns' names, or a function of the frame that gives them


def selected(frame: Any, columns: Selection) -> list[str]:
    return list(columns(frame) if callable(columns) else columns)


def list_column(items: Any) -> np.ndarray:
    """A column with one of these in each row, be it a frame, a fit or a vector."""
    items = items.values() if isinstance(items, Mapping) else items
    return np.fromiter(items, dtype=object, count=len(items))


def is_list_column(column: Any) -> bool:
    if getattr(column, "dtype", None) != np.dtype(object):
        return False
    return not all(x is None or x is pd.NA or x is np.nan or isinstance(x, str | bool | np.bool_) for x in column)


def by_position(values: Any) -> Any:
    """Without the labels on which pandas would align them."""
    if isinstance(values, pd.DataFrame):
        if values.shape[1] != 1:
            raise UnsupportedError("a column that is itself a frame or a matrix is not ported")
        values = values.iloc[:, 0]
    if is_list(values):
        return list_column(values)
    if isinstance(values, np.ndarray) and values.shape[1:] == (1,):
        values = values[:, 0]
    if isinstance(values, pd.Series):
        values = values.array
    is_one = isinstance(values, np.ndarray | pd.arrays.NumpyExtensionArray | list) and len(values) == 1
    return values[0] if is_one and not is_list_column(np.asarray(values)) else values


def as_series(values: Any) -> pd.Series:
    values = by_position(values)
    if not is_scalar(values) and not hasattr(values, "dtype") and not isinstance(values, list | tuple | range):
        raise UnsupportedError(f"a {type(values).__name__} is no column; put it in a list")
    values = [values] if is_scalar(values) else values
    return pd.Series(values, dtype=object if is_list_column(values) else None)


def with_gaps(frame: pd.DataFrame) -> pd.DataFrame:
    """With integers and flags in the types that can hold NA, so that new rows do not turn them into floats."""
    types = {"i": "Int64", "b": "boolean"}
    return frame.astype({name: types[dtype.kind] for name, dtype in frame.dtypes.items() if dtype.kind in types})


def without_gaps(frame: pd.DataFrame) -> pd.DataFrame:
    """With NumPy's types wherever they will do."""
    masked = {name: column for name, column in frame.items() if hasattr(column.dtype, "numpy_dtype")}
    plain = {name: x.dtype.numpy_dtype for name, x in masked.items() if x.dtype.kind == "f" or not x.hasnans}
    return frame.astype(plain) if plain else frame


def stacked(frames: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """Columns are matched by name, and a factor gets the levels of all its parts."""
    parts = list(frames)
    if not parts:
        return pd.DataFrame()
    if all(part.dtypes.equals(parts[0].dtypes) for part in parts):
        return pd.concat(parts)
    whole = without_gaps(pd.concat([with_gaps(pd.DataFrame(part)) for part in parts]))
    for name in whole:
        types = [part[name].dtype for part in parts if name in part]
        if all(isinstance(each, pd.CategoricalDtype) for each in types):
            levels = list(dict.fromkeys(level for each in types for level in each.categories))
            whole[name] = pd.Categorical(whole[name], levels, ordered=types[0].ordered)
        elif whole[name].dtype == object and not is_list_column(whole[name]):
            whole[name] = whole[name].infer_objects()
    return whole
