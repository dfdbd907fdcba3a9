"""Python's containers to R's values and back, and what all values can do."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base import hooks
from pyreg.base.arguments import quoted
from pyreg.base.arrays import Booleans, Floats, Integers
from pyreg.base.errors import DataError, LimitError, UnsupportedError
from pyreg.base.type_names import type_name
from pyreg.report.arrays import RVector
from pyreg.report.numbers import number_text
from pyreg.values import times
from pyreg.values.collation import sort_texts
from pyreg.values.kinds import Factor, Logical, Matrix, Text, Value

MAX_LENGTH = 10_000_000
MAX_LEVELS = 1_000_000
_FLOAT = np.dtype(np.float64)
_NUMBER_KINDS = ("floating", "integer", "mixed-integer-float", "decimal")
_FEW = 200  # below this, a dict beats the set-up cost of pandas' hash table


def to_value(obj: Any, name: str) -> Value:
    """`obj` as an R value, sharing its memory where it can. `name` is for messages."""
    # `_values` is a tenth of the cost of `to_numpy`, and keeps extension types.
    array = hooks.bare_array(obj) if isinstance(obj, pd.Series | pd.Index) else obj
    if type(array) is RVector:
        array = array.view(np.ndarray)
    if type(array) is np.ndarray and array.dtype is _FLOAT and array.ndim == 1:
        return array
    if isinstance(array, np.ndarray):
        return _from_numpy(array, name)
    if isinstance(array, pd.Categorical):
        return _from_categorical(array, name)
    if isinstance(array, pd.api.extensions.ExtensionArray):
        return _from_extension(array, name)
    if isinstance(obj, Logical | Text | Factor | Matrix):
        return obj
    if isinstance(obj, str):
        return Text(np.zeros(1, np.intp), (str(obj),))
    if isinstance(obj, pd.DataFrame):
        return _from_frame(obj, name)
    if isinstance(obj, range):
        if len(obj[: 10 * MAX_LENGTH + 1]) > 10 * MAX_LENGTH:
            raise LimitError(f"{name!r} has more than {10 * MAX_LENGTH:,} values")
        return np.arange(obj.start, obj.stop, obj.step, dtype=float)
    if isinstance(obj, list | tuple):
        return _from_list(obj, name)
    if obj is None or obj is pd.NA or isinstance(obj, (Real, Decimal, np.generic, *times.SCALARS)):
        return _from_list([obj], name)
    return _from_foreign(obj, name)


def foreign_as_pandas(obj: Any) -> Any:
    """A Polars or Arrow container as pandas; anything else as it is."""
    library = type(obj).__module__.partition(".")[0]
    if library not in ("polars", "pyarrow", "narwhals") or not hasattr(obj, "to_pandas"):
        return obj
    if library == "narwhals" and obj.implementation.is_polars():
        return foreign_as_pandas(obj.to_native())
    if library != "polars":
        return obj.to_pandas()
    if hasattr(obj, "columns"):
        return pd.DataFrame({column.name: foreign_as_pandas(column) for column in obj.get_columns()})
    kind = type(obj.dtype).__name__
    if kind == "Categorical":  # Polars lists these levels as the process first met them, so they sort as text.
        import polars

        texts = obj.cast(str)
        return foreign_as_pandas(texts.cast(polars.Enum(sort_texts(set(texts.drop_nulls().unique())))))
    if kind == "Enum":  # Polars' only way to choose a reference level, so it does not mean an ordered factor.
        codes = obj.to_physical().cast(int).fill_null(-1).to_numpy()
        return pd.Series(pd.Categorical.from_codes(codes, list(obj.dtype.categories)), name=obj.name)
    try:
        return obj.to_list() if kind == "String" and 0 < len(obj) < _FEW else obj.to_pandas()
    except ImportError:  # Polars converts through pyarrow, which may be absent
        return obj.to_list()


def is_dask(obj: Any) -> bool:
    return hasattr(type(obj), "__dask_graph__")


def _from_foreign(obj: Any, name: str) -> Value:
    if is_dask(obj):
        raise UnsupportedError(f"this needs all the rows of {name!r} in memory, but it is lazy; call .compute() first")
    if (native := foreign_as_pandas(obj)) is not obj:
        return to_value(native, name)
    if hasattr(obj, "__array__") and not isinstance(obj, type):
        return _from_numpy(np.asarray(obj), name)
    kind = "function" if callable(obj) else type_name(obj)
    raise DataError(f"{name!r} is a {kind}, not a vector of numbers, text or logicals")


def _from_list(items: Sequence[Any], name: str) -> Value:
    if set(map(type, items)) == {float}:
        return np.array(items)
    if len(items) and isinstance(items[0], list | tuple | np.ndarray):
        try:
            return _from_numpy(np.array(items, dtype=float), name)
        except (TypeError, ValueError):
            raise DataError(f"{name!r} should be a flat list, or rows of numbers of one length") from None
    return _from_objects(np.fromiter(items, object, len(items)), name) if len(items) else np.empty(0)


def _from_numpy(array: np.ndarray, name: str) -> Value:
    if isinstance(array, np.ma.MaskedArray):
        array = np.where(np.ma.getmaskarray(array), np.array(None), array.data)
    array, kind = np.asarray(array), array.dtype.kind
    if array.ndim > 2 or kind in "cV":
        raise DataError(f"{name!r} should be a vector or matrix of real numbers, not {array.ndim}-d {array.dtype}")
    if array.ndim == 2:
        flat = _from_numpy(array.ravel("F"), name)
        if array.shape[1] == 1 and isinstance(flat, Text):
            return flat
        return Matrix(as_numbers(flat, f"the matrix {name!r}").reshape(array.shape, order="F"))
    if array.ndim == 0:
        array = array.reshape(1)
    if kind in "fiu":
        return array.astype(float, copy=False)
    if kind == "b":
        return Logical(array.view(np.int8))
    if kind == "O" and len(array) and hasattr(type(array[0]), "column_matrix"):  # a Surv in a model frame
        return array[0].column_matrix(array)
    return _from_objects(array if kind in "OMm" else array.astype(object), name)


def _from_extension(array: Any, name: str) -> Value:
    kind = array.dtype.kind
    if isinstance(array.dtype, pd.StringDtype):
        return _from_strings(array)
    if isinstance(array.dtype, pd.SparseDtype):
        return _from_numpy(np.asarray(array), name)
    if kind in "fiu":
        return array.to_numpy(dtype=float, na_value=np.nan)
    if kind == "b":
        return logical_of(array.to_numpy(dtype=bool, na_value=False), np.asarray(array.isna()))
    if isinstance(array.dtype, pd.ArrowDtype):
        if str(array.dtype).startswith("dictionary"):
            return to_value(array.__arrow_array__().to_pandas(), name)
        if kind == "U":
            return _from_strings(array)
    return _from_objects(array if kind in "Mm" else array.to_numpy(dtype=object), name)


def _from_objects(array: Any, name: str) -> Value:
    inferred = pd.api.types.infer_dtype(array, skipna=True)
    if inferred == "string":
        return _from_strings(array)
    if inferred not in _NUMBER_KINDS and (seconds := times.seconds_of(array)) is not None:
        return seconds / times.DAY if times.whole_days(seconds) else seconds
    missing = pd.isna(array)
    present = array[~missing]
    if inferred == "boolean" or (len(array) and not len(present) and inferred not in _NUMBER_KINDS):
        return Logical(np.where(missing, -1, array).astype(np.int8))
    if inferred in _NUMBER_KINDS or all(isinstance(item, Real | Decimal | np.bool_) for item in present):
        try:
            return np.where(missing, np.nan, array).astype(float)
        except OverflowError:
            raise DataError(f"{name!r} holds a number too large for floating point") from None
    return text_of([None if gone else _label(item, name) for item, gone in zip(array, missing, strict=True)])


def _from_strings(array: Any) -> Text:
    if len(array) < _FEW:
        return text_of([item if isinstance(item, str) else None for item in array.tolist()])
    codes, distinct = pd.factorize(array)
    return text_from_codes(codes, distinct.tolist())


def _from_categorical(array: pd.Categorical, name: str) -> Factor:
    categories = array.dtype.categories
    labels = hooks.bare_array(categories).tolist()
    if not all(type(label) is str for label in labels):
        dates = isinstance(categories, pd.DatetimeIndex)
        seconds = times.seconds_of(categories.tz_localize(None)) if dates else None
        labels = [_label(label, name) for label in categories] if seconds is None else times.time_texts(seconds)
        factor = factor_from_codes(array.codes, labels)
        return replace(factor, ordered=bool(array.ordered), contrasts=contrasts_of(array))
    return Factor(array.codes.astype(np.intp), tuple(labels), bool(array.ordered), contrasts_of(array))


class _CodedLevels(str):
    """The name of a factor's categories, which carries its contrasts: pandas keeps it through subsets and pickles."""

    levels: list[Any]
    contrasts: Matrix | str


def with_contrasts(factor: pd.Categorical, contrasts: pd.DataFrame | Matrix | str | None) -> pd.Categorical:
    """`factor` with R's `contrasts` attribute: a matrix with a row for each level, a name such as "contr.sum", or none.

    A matrix whose columns are integers has no column names.
    """
    if isinstance(contrasts, pd.DataFrame):
        names = None if contrasts.columns.inferred_type == "integer" else tuple(map(str, contrasts.columns))
        contrasts = Matrix(contrasts.to_numpy(dtype=float, copy=True), names)
    name = None
    if contrasts is not None:
        name = _CodedLevels("levels")
        name.levels, name.contrasts = factor.categories.tolist(), contrasts
    return pd.Categorical.from_codes(factor.codes.copy(), factor.categories.rename(name), factor.ordered)


def contrasts_of(factor: pd.Categorical) -> Matrix | str | None:
    """What `with_contrasts` attached, unless the levels have changed since."""
    name = factor.dtype.categories.name
    return name.contrasts if isinstance(name, _CodedLevels) and name.levels == factor.categories.tolist() else None


def _from_frame(frame: pd.DataFrame, name: str) -> Matrix:
    values = np.empty(frame.shape, order="F")
    for place, (label, column) in enumerate(frame.items()):
        values[:, place] = as_numbers(to_value(column, name), f"the column {label!r} of {name!r}")
    return Matrix(values, tuple(map(str, frame.columns)))


def _label(item: Any, name: str) -> str:
    if isinstance(item, bool | np.bool_):
        return "TRUE" if item else "FALSE"
    if isinstance(item, Real | Decimal) and not isinstance(item, int | np.integer):
        return number_text(float(item))
    if isinstance(item, bytes):
        return item.decode(errors="replace")
    if not isinstance(item, str) and (isinstance(item, Iterable | complex) or callable(item)):
        raise DataError(f"{name!r} has a {type_name(item)} in a cell; each cell should be one real number or text")
    return str(item)


def recode(codes: Integers, new_codes: Iterable[int]) -> Integers:
    """`new_codes[codes]`, where -1 stays -1."""
    return np.array([*new_codes, -1], dtype=np.intp)[codes]


def factor_from_codes(codes: Integers, labels: Sequence[str | None], levels: Iterable[str] | None = None) -> Factor:
    """The factor whose values are `labels[codes]`. Equal labels merge; a label not among `levels` is NA."""
    if levels is None:
        levels = dict.fromkeys(label for label in labels if label is not None)
    place: dict[Any, int] = {level: code for code, level in enumerate(levels)}
    return Factor(recode(codes, [place.get(label, -1) for label in labels]), tuple(place))


def text_from_codes(codes: Integers, labels: Sequence[str | None]) -> Text:
    """The text whose values are `labels[codes]`."""
    factor = factor_from_codes(codes, labels, sort_texts({str(label) for label in labels if label is not None}))
    return Text(factor.codes, factor.levels)


def text_of(strings: Sequence[str | None]) -> Text:
    """A text vector; None is NA."""
    return text_from_codes(np.arange(len(strings)), strings)


def logical_of(truth: Booleans, missing: Booleans | None = None) -> Logical:
    """A logical vector, NA where `missing`."""
    codes = truth.view(np.int8)
    return Logical(codes if missing is None or not missing.any() else np.where(missing, np.int8(-1), codes))


def to_python(value: Value, index: Any = None) -> Any:
    """A fresh array, Categorical or (for a matrix with names) DataFrame; with `index`, a Series or DataFrame."""
    if isinstance(value, Matrix):
        if index is None and value.names is None:
            return value.values.copy()
        return pd.DataFrame(value.values, index=index, columns=value.names, copy=True)
    if isinstance(value, Factor):
        array = pd.Categorical.from_codes(value.codes, list(value.levels), ordered=value.ordered)
        array = array if value.contrasts is None else with_contrasts(array, value.contrasts)
    elif isinstance(value, Text):
        array = np.array([*value.levels, None], dtype=object)[value.codes]
    elif isinstance(value, Logical):
        missing = value.codes < 0
        array = pd.arrays.BooleanArray(value.codes > 0, missing) if missing.any() else value.codes > 0
    else:
        array = value.copy()
    return array if index is None else pd.Series(array, index=index, copy=False)


def as_numbers(value: Value, what: str) -> Floats:
    """Numbers from numbers, logicals or a matrix of one column. `what` starts the message otherwise."""
    if isinstance(value, np.ndarray):
        return value
    if isinstance(value, Logical):
        return np.array([0.0, 1.0, np.nan])[value.codes]
    if isinstance(value, Matrix):
        if value.values.shape[1] == 1:
            return value.values[:, 0]
        raise DataError(f"{what} should be one column of numbers, but has {value.values.shape[1]} columns")
    kind, mend = ("a factor", "as.numeric(as.character(x))") if isinstance(value, Factor) else ("text", "as.numeric(x)")
    raise DataError(f"{what} should be numbers, but is {kind} ({quoted(value.levels, 4)}); {mend} reads digits")


def as_factor(value: Value) -> Factor:
    """R's `factor(x)`: the levels are the values that occur, in order."""
    if isinstance(value, Logical):
        value = Text(value.codes.astype(np.intp), ("FALSE", "TRUE"))
    if isinstance(value, Text | Factor):
        factor = value if isinstance(value, Factor) else Factor(value.codes, value.levels)
        used = np.bincount(factor.codes.astype(np.intp, copy=False) + 1, minlength=len(factor.levels) + 1)[1:] > 0
        if used.all():
            return factor
        levels = tuple(level for level, occurs in zip(factor.levels, used, strict=True) if occurs)
        return Factor(recode(factor.codes, np.cumsum(used) - 1), levels, factor.ordered)
    codes, distinct = distinct_numbers(as_numbers(value, "a factor's values"))
    if len(distinct) > MAX_LEVELS:
        raise LimitError(f"{len(distinct):,} distinct numbers are too many to be levels or text; is this an ID?")
    return factor_from_codes(codes, [number_text(number) for number in distinct.tolist()])


def distinct_numbers(numbers: Floats) -> tuple[Integers, Floats]:
    """Codes (-1 for NaN) into the sorted distinct values."""
    if len(numbers) >= _FEW:
        return pd.factorize(numbers, sort=True)
    missing = np.isnan(numbers)
    distinct = np.array(sorted(set(numbers[~missing].tolist())))
    return np.where(missing, -1, distinct.searchsorted(numbers)), distinct


def strings_of(value: Value) -> list[str | None]:
    """R's `as.character`, as a list; None is NA."""
    coded = value if isinstance(value, Text | Factor) else as_factor(value)
    labels = [*coded.levels, None]
    return [labels[code] for code in coded.codes.tolist()]


def length(value: Value) -> int:
    """The number of rows."""
    if isinstance(value, np.ndarray):
        return len(value)
    return len(value.values if isinstance(value, Matrix) else value.codes)


def take(value: Value, rows: Any) -> Value:
    """The rows of `value` that a NumPy index picks. Levels stay."""
    if isinstance(value, np.ndarray):
        return value[rows]
    if isinstance(value, Matrix):
        return Matrix(value.values.T[:, rows].T, value.names)
    if isinstance(value, Factor):
        return Factor(value.codes[rows], value.levels, value.ordered, value.contrasts)
    return Text(value.codes[rows], value.levels) if isinstance(value, Text) else Logical(value.codes[rows])


def is_missing(value: Value) -> Booleans:
    """Which rows hold an NA."""
    if isinstance(value, np.ndarray):
        return np.isnan(value)
    return np.asarray(np.isnan(value.values).any(axis=1)) if isinstance(value, Matrix) else value.codes < 0


def select_rows(value: Value, n: int, row_names: Iterable[Any] | None = None, *, keep_na: bool = False) -> Integers:
    """The positions, from 0, that an R index picks out of `n`. An NA picks nothing, or gives -1 if `keep_na`."""
    if isinstance(value, Logical):
        if len(value.codes) != n and (not len(value.codes) or n % len(value.codes)):
            raise DataError(f"a logical index has {len(value.codes)} values, but there are {n} to choose from")
        codes = value.codes if len(value.codes) == n else np.resize(value.codes, n)
        rows = np.flatnonzero(codes if keep_na else codes > 0)
        return np.where(codes[rows] < 0, -1, rows) if keep_na else rows
    if isinstance(value, Text):
        rows = recode(value.codes, _positions_by_name(value.levels, row_names))
        return rows if keep_na else rows[rows >= 0]
    numbers = np.trunc(as_numbers(value, "an index"))
    if (numbers < 0).any():
        if not (numbers <= 0).all():
            raise DataError("an index cannot mix negative numbers with positive or missing ones")
        kept = np.ones(n + 1, dtype=bool)
        kept[(-numbers[numbers >= -n]).astype(np.intp)] = False
        return np.flatnonzero(kept[1:])
    if (numbers > n).any():
        raise DataError(f"the index {number_text(float(np.nanmax(numbers)))} is past the end: there are {n}")
    return np.nan_to_num(numbers[numbers != 0] if keep_na else numbers[numbers > 0]).astype(np.intp) - 1


def _positions_by_name(wanted: tuple[str, ...], names: Iterable[Any] | None) -> list[int]:
    place: dict[str, int] = {}
    for position, name in enumerate(() if names is None else names):
        place.setdefault(str(name), position)
    if unknown := [name for name in wanted if name not in place]:
        raise DataError(f"the index asks for {quoted(unknown)}, but nothing has that name")
    return [place[name] for name in wanted]
