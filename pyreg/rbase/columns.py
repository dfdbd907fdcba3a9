"""How R's columns and row names are held in pandas."""

import re
from collections.abc import Iterable, Iterator, KeysView, Mapping, Sequence, ValuesView
from itertools import repeat
from operator import is_
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base import hooks
from pyreg.base.arguments import quoted
from pyreg.base.caller import user_scope
from pyreg.base.errors import DataError, UnsupportedError, needs_memory
from pyreg.base.labels import same_order
from pyreg.base.type_names import type_name
from pyreg.report.arrays import RVector
from pyreg.report.base import Report
from pyreg.report.numbers import number_text
from pyreg.values.convert import as_factor, foreign_as_pandas, is_dask, to_value, with_contrasts
from pyreg.values.kinds import Factor

_BEFORE_PANDAS_3_1 = tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1)
# The options with which pandas reads decimals exactly; from 3.1 it always does, and deprecates being asked.
EVERY_DIGIT: dict[str, Any] = {"float_precision": "round_trip"} if _BEFORE_PANDAS_3_1 else {}
_R_CLASSES = {"f": "numeric", "i": "integer", "u": "integer", "b": "logical", "m": "difftime"}
_KINDS_OF_OBJECTS = {"floating": "f", "mixed-integer-float": "f", "decimal": "f", "integer": "i", "boolean": "b"}
_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,17}")


def numbered_rows(count: int) -> pd.RangeIndex:
    """R's automatic row names, 1 to n."""
    return pd.RangeIndex.from_range(range(1, count + 1))


def row_labels(names: Iterable[object]) -> pd.Index:
    """R's row names as an index: integers if all of them spell integers, so that row "21" is `.loc[21]`."""
    texts = [number_text(name) if isinstance(name, float) else str(name) for name in names]
    if not all(map(_WHOLE_NUMBER.fullmatch, texts)):
        return pd.Index(texts)
    numbers = pd.Index(np.array(texts, dtype=np.int64))
    return numbered_rows(len(texts)) if numbers.equals(numbered_rows(len(texts))) else numbers


def assemble(names: Sequence[Any], columns: Iterable[Any], index: pd.Index, kind: Any = pd.DataFrame) -> pd.DataFrame:
    """A frame that owns these arrays; names may repeat."""
    if len(names) and all(type(name) is str for name in names) and len(set(names)) == len(names):
        return hooks.frame_of(kind, names, list(columns), index)
    frame = kind(dict(enumerate(columns)), index=index, copy=False)
    frame.columns = pd.Index(names)
    return frame


def with_missing(values: np.ndarray, missing: np.ndarray) -> Any:
    """Integers or logicals in NumPy's own type, or in pandas' nullable one where some are missing."""
    if not missing.any():
        return values
    return (pd.arrays.BooleanArray if values.dtype == bool else pd.arrays.IntegerArray)(values, missing)


def integer_column(numbers: np.ndarray) -> Any:
    """Whole numbers, NaN where missing, as R's integer."""
    missing = np.isnan(numbers)
    return with_missing(np.where(missing, 0, numbers).astype(np.int64), missing)


def factor_column(codes: np.ndarray, levels: Sequence[str], ordered: bool) -> pd.Categorical:
    """R's codes, from 1 and NaN where missing, as a factor."""
    from_zero = np.where(np.isnan(codes), 0, codes).astype(np.int32) - 1
    return pd.Categorical.from_codes(from_zero, dtype=pd.CategoricalDtype(levels, ordered))


def date_column(days: np.ndarray) -> Any:
    """Days since 1970 as dates."""
    return pd.to_datetime(np.floor(days), unit="D").as_unit("s").array


def time_column(seconds: np.ndarray, zone: str | None) -> Any:
    """Seconds since 1970 as times in `zone`, or in UTC if R recorded none."""
    return pd.to_datetime(np.round(seconds * 1e6), unit="us", utc=True).tz_convert(zone or "UTC").array


def stored_column(values: np.ndarray, about: Mapping[str, Any]) -> Any:
    """The column whose bare values these are, given its R type and its levels, contrasts or time zone."""
    match about["type"]:
        case "integer":
            return integer_column(values)
        case "logical":
            return with_missing(values == 1, np.isnan(values))
        case "factor" | "ordered":
            factor, coding = factor_column(values, about["levels"], about["type"] == "ordered"), about.get("contrasts")
            if coding is None:
                return factor
            return with_contrasts(factor, coding if isinstance(coding, str) else pd.DataFrame(coding))
        case "Date":
            return date_column(values)
        case "POSIXct":
            return time_column(values, about["zone"])
    return values


def refuse_lazy(x: Any, needer: str = "this") -> None:
    if is_dask(x):
        needs_memory(needer)


def as_column(x: Any, name: str) -> Any:
    """A scalar or any vector as a NumPy or pandas array, which may share the caller's memory."""
    x = foreign_as_pandas(x)
    if isinstance(x, pd.Series | pd.Index):
        return x.to_numpy() if isinstance(x.dtype, np.dtype) else x.array
    if isinstance(x, RVector) and x.ndim == 1 and x.dtype.kind in "bif":
        return x
    if isinstance(x, pd.api.extensions.ExtensionArray):
        return x
    refuse_lazy(x)
    if isinstance(x, range):
        return np.arange(x.start, x.stop, x.step)
    if (
        isinstance(x, Mapping | set | frozenset)
        or (isinstance(x, Report) and not hasattr(x, "__len__") and not isinstance(x, float))
        or (callable(x) and not isinstance(x, float))
    ):
        raise DataError(f"{name!r} should be a vector or a single value, not a {type_name(x)}")
    if isinstance(x, np.ma.MaskedArray):
        x = x.tolist()
    try:
        array = np.atleast_1d(list(x) if isinstance(x, Iterator | KeysView | ValuesView) else x)
    except ValueError:
        raise DataError(f"{name!r} should be a vector, but holds lists of different lengths") from None
    if array.ndim > 1:
        raise DataError(f"{name!r} should be a vector, but has shape {array.shape}")
    if array.dtype.kind in "biufM":
        return array
    if array.dtype.kind == "U":  # NumPy spells a NaN among strings as "nan"
        return np.atleast_1d(np.array(x, dtype=object)) if isinstance(x, list | tuple) else array.astype(object)
    match "boolean" if pd.isna(array).all() else pd.api.types.infer_dtype(array):
        case "boolean":
            return pd.array(array, dtype="boolean")
        case "integer" | "floating" | "mixed-integer-float":
            return np.where(pd.isna(array), np.nan, array).astype(float)
        case "date" | "datetime":
            return pd.to_datetime(array).array
    return array


def as_frame(x: Any, verb: str) -> pd.DataFrame:
    """A pandas frame as it is; a dict of columns, a matrix, or a Polars or Arrow table as a pandas frame."""
    if isinstance(x, pd.DataFrame):
        return x
    refuse_lazy(x, verb)
    if isinstance(x, np.ndarray) and x.ndim == 2:
        return pd.DataFrame(x, index=numbered_rows(len(x)), columns=[f"V{j + 1}" for j in range(x.shape[1])])
    if is_foreign_frame(x):
        import narwhals

        frame = foreign_as_pandas(narwhals.from_native(x, eager_only=True))
        return frame.set_axis(numbered_rows(len(frame)))
    if not isinstance(x, Mapping):
        raise UnsupportedError(f"{verb} takes a frame or a matrix, not a {type_name(x)}")
    same_order(x.items())
    columns = [as_column(column, str(name)) for name, column in x.items()]
    if len(set(map(len, columns))) > 1:
        raise DataError(f"{verb} needs columns of one length, but they have {sorted(set(map(len, columns)))} rows")
    return assemble(list(x), columns, numbered_rows(len(columns[0]) if columns else 0))


def is_foreign_frame(x: Any) -> bool:
    return not isinstance(x, pd.DataFrame | pd.Series) and hasattr(x, "schema") and hasattr(x, "columns")


def is_tabular(x: Any) -> bool:
    """Whether `x` has rows and columns."""
    if is_dask(x):
        return x.ndim == 2
    return isinstance(x, pd.DataFrame) or (isinstance(x, np.ndarray) and x.ndim == 2) or is_foreign_frame(x)


def frame_columns(frame: pd.DataFrame) -> list[tuple[Any, Any]]:
    """Each column's name and array; names may repeat."""
    return [(name, as_column(column, "")) for name, column in frame.items()]


def flattened(name: str, x: Any) -> list[tuple[str, Any]]:
    """A named vector as one column; a named matrix or frame as `name.1` or `name.part`, as in R's data.frame."""
    if not is_tabular(x):
        return [(name, as_column(x, name))]
    parts = list(enumerate(x.T, 1)) if isinstance(x, np.ndarray) else frame_columns(as_frame(x, name))
    return [(name if len(parts) == 1 else f"{name}.{part}", column) for part, column in parts]


def r_class(column: Any) -> str:
    """What R would call this array: numeric, integer, logical, factor, character, Date, POSIXct or difftime."""
    if isinstance(column, pd.Categorical):
        return "factor"
    kind = column.dtype.kind
    if kind == "M":
        times = pd.DatetimeIndex(column).dropna()
        return "Date" if times.tz is None and (times == times.normalize()).all() else "POSIXct"
    if column.dtype == object:
        kind = _KINDS_OF_OBJECTS.get(pd.api.types.infer_dtype(column), "O")
    return _R_CLASSES.get(kind, "character")


def as_floats(column: Any) -> np.ndarray:
    """Numbers or logicals as doubles, NaN where missing."""
    if not isinstance(column, np.ndarray):
        return column.to_numpy(dtype=float, na_value=np.nan)
    return (np.where(pd.isna(column), np.nan, column) if column.dtype == object else column).astype(float, copy=False)


def numeric_matrix(x: Any, verb: str) -> np.ndarray:
    """A frame, matrix or vector of numbers as rows by columns of doubles."""
    if isinstance(x, np.ndarray) and x.ndim == 2 and x.dtype.kind in "biuf":
        return x.astype(float, copy=False)
    if is_tabular(x) or isinstance(x, Mapping):
        x = as_frame(x, verb)
        if all(dtype.kind in "biuf" for dtype in x.dtypes):
            return x.to_numpy(dtype=float, na_value=np.nan)
        columns = frame_columns(x)
    else:
        columns = [(getattr(x, "name", None) or "x", as_column(x, "x"))]
    if others := [name for name, column in columns if r_class(column) not in ("numeric", "integer", "logical")]:
        raise DataError(f"{verb} needs numbers; leave out or convert {quoted(others)}")
    return np.array([as_floats(column) for _, column in columns]).T


def factor_of(column: Any) -> Factor:
    """The column as R's `as.factor` makes it: levels are text, and those of a factor stay, used or not."""
    value = to_value(pd.Categorical(column) if column.dtype.kind == "M" else column, "x")
    return value if isinstance(value, Factor) else as_factor(value)


def as_categorical(column: Any) -> pd.Categorical:
    factor = factor_of(column)
    return pd.Categorical.from_codes(factor.codes, dtype=pd.CategoricalDtype(factor.levels, factor.ordered))


def variable_name(x: Any) -> str | None:
    """The caller's variable that holds this very vector: R labels `table(x)` and `cbind(x, y)` with such names."""
    if np.isscalar(x):
        return None
    scopes = getattr(user_scope(), "maps", [])
    scopes = [scope for scope in scopes if any(map(is_, scope.values(), repeat(x)))]  # a quick pass, as most have none
    return next((name for scope in scopes for name, value in scope.items() if value is x and name[0] != "_"), None)
