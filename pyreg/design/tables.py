"""The user's table, held so that later changes to it cannot reach a fit."""

import copy
from collections.abc import Container, Mapping
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arrays import Integers
from pyreg.base.errors import DataError, UnsupportedError
from pyreg.formula.convert import foreign_as_pandas, is_dask, length, take, to_python, to_value

_COPIED_CELLS = 200_000
_DASK_ADVICE = 'dask.dataframe.read_parquet (in the checkout, pip install ".[dask]" adds the extra pyreg[dask])'
_ALWAYS_COPIES_ON_WRITE = int(pd.__version__.partition(".")[0]) >= 3


class Table:
    """Named columns. `rows` is None for a dict, whose columns may differ in length."""

    partitioned = False

    def __init__(self, source: Any, keys: list[Any], rows: int | None, index: pd.Index | None = None) -> None:
        self.source, self.rows, self.index = source, rows, index
        self.names = [key if type(key) is str else str(key) for key in keys]
        self.keys = dict(zip(self.names, keys, strict=True))

    def __contains__(self, name: str) -> bool:
        return name in self.keys

    def column(self, name: str) -> Any:
        if len(self.keys) < len(self.names) and self.names.count(name) > 1:
            raise DataError(f"the data have {self.names.count(name)} columns named {name!r}; rename or drop the others")
        return self._fetch(name)

    def _fetch(self, name: str) -> Any:
        return self.source[self.keys[name]]

    def take(self, positions: Integers, rows: int) -> "Table":
        """Some of the `rows` rows; what has another length, in a dict, stays whole."""
        columns = {name: take_rows(self.column(name), positions, rows) for name in self.keys}
        return Table(columns, list(columns), len(positions), row_labels(self.index, rows)[positions])

    def without(self, names: Container[str]) -> "Table":
        hidden = copy.copy(self)
        hidden.keys = {name: key for name, key in self.keys.items() if name not in names}
        return hidden

    def to_pandas(self) -> pd.DataFrame:
        columns = {name: to_python(to_value(self.column(name), name)) for name in self.keys}
        rows = max(map(len, columns.values()), default=0)
        plain = {name: column for name, column in columns.items() if len(column) == rows and np.ndim(column) == 1}
        return pd.DataFrame(plain, index=row_labels(self.index, rows))


class PandasTable(Table):
    def __init__(self, frame: pd.DataFrame) -> None:
        super().__init__(frame, frame.columns.tolist(), len(frame.index), frame.index)
        self.positions = {name: position for position, name in enumerate(self.names)}

    def _fetch(self, name: str) -> Any:
        # The bare array costs 1 microsecond where a Series costs 25, which counts in a small fit.
        return self.source._get_column_array(self.positions[name])

    def take(self, positions: Integers, rows: int) -> Table:
        return PandasTable(self.source.take(positions))

    def to_pandas(self) -> pd.DataFrame:
        return snapshot(self.source)


class ForeignTable(Table):
    """A Polars frame, an Arrow table, or any other that narwhals knows."""

    def __init__(self, frame: Any, index: pd.Index | None = None, copies: dict[str, Any] | None = None) -> None:
        super().__init__(frame, frame.columns, len(frame), index)
        # Such a table shares the memory of the arrays that it was made from, so a kept one copies what it uses.
        self.copies = copies

    def _fetch(self, name: str) -> Any:
        if self.copies and name in self.copies:
            return self.copies[name]
        column = self.source.get_column(name)
        if not (column.dtype.is_float() or column.dtype.is_integer()):
            return column.to_native()
        if self.copies is None:
            return column.to_numpy()
        return self.copies.setdefault(name, np.require(column.to_numpy(), requirements="O"))

    def take(self, positions: Integers, rows: int) -> Table:
        copies = {name: column[positions] for name, column in (self.copies or {}).items()}
        return ForeignTable(self.source[positions], row_labels(self.index, rows)[positions], copies)

    def __reduce__(self) -> tuple[Any, ...]:
        return _foreign_table, (self.source.to_native(), self.index, self.copies)


def _foreign_table(native: Any, *others: Any) -> ForeignTable:
    import narwhals

    return ForeignTable(narwhals.from_native(native, eager_only=True), *others)


def as_table(data: Any, argument: str = "data", keep: bool = True) -> Table:
    """`data` as a table. Unless it is to be kept past this call, it is not protected from change."""
    if isinstance(data, Table):
        return data
    if isinstance(data, pd.DataFrame):
        return PandasTable(snapshot(data) if keep else data)
    if isinstance(data, np.ndarray) and data.dtype.names:
        data = {name: data[name] for name in data.dtype.names}
    if isinstance(data, Mapping):
        columns = {key: snapshot(column) for key, column in data.items()} if keep else data
        index = next((column.index for column in columns.values() if isinstance(column, pd.Series)), None)
        return Table(columns, list(columns), None, index)
    if is_dask(data) and hasattr(type(data), "columns") and data.ndim == 2:
        from pyreg.design.partitioned.table import PartitionedTable

        return PartitionedTable(data)
    import narwhals

    frame = narwhals.from_native(data, pass_through=True)
    if isinstance(frame, narwhals.DataFrame):
        return ForeignTable(frame.clone(), copies={} if keep else None)
    raise UnsupportedError(f"{argument}= should be a data frame or a dict of columns, not {_advice(data, frame)}")


def _advice(data: Any, wrapped: Any) -> str:
    if isinstance(data, str):
        if data.lower().endswith(".parquet"):
            return f"a path; read it with pandas.read_parquet or, if it is larger than memory, {_DASK_ADVICE}"
        return f"text; load it first, with data({data!r}) or read_csv({data!r})"
    if type(wrapped).__name__ == "LazyFrame":
        return "a lazy frame; collect it first"
    if isinstance(data, pd.Series):
        return "a Series; for one row of a frame d, write d.loc[[label]]"
    return "a function; name your frame something else than `data`" if callable(data) else f"a {type(data).__name__}"


def snapshot(value: Any) -> Any:
    """A copy that the caller's later writes do not reach. Copy-on-write makes it free for a large pandas object."""
    if isinstance(value, pd.DataFrame | pd.Series):
        if prod(value.shape) > _COPIED_CELLS and (_ALWAYS_COPIES_ON_WRITE or pd.options.mode.copy_on_write is True):
            return value.copy(deep=False)
        if isinstance(value, pd.Series):
            return value.copy()
        # DataFrame.copy would also merge the blocks, which takes a fifth of a small fit's time.
        return pd.DataFrame._from_mgr(value._mgr.apply("copy", deep=True), value.axes)
    if isinstance(value, np.ndarray):
        return value.copy(order="F")
    if isinstance(value, pd.api.extensions.ExtensionArray):
        return value.copy()
    if isinstance(value, dict):
        return {key: snapshot(item) for key, item in value.items()}
    if isinstance(value, list):
        return copy.deepcopy(value) if value and isinstance(value[0], list | np.ndarray) else value.copy()
    converted = foreign_as_pandas(value)
    if converted is not value and isinstance(converted, pd.DataFrame | pd.Series):
        return converted.set_axis(row_labels(None, len(converted))).copy()
    return converted


def row_count(value: Any) -> int | None:
    """How many rows a vector, matrix, frame or dict of columns has; None for anything else."""
    if is_dask(value):
        return None
    if isinstance(value, Mapping):
        return max((row_count(item) or 0 for item in value.values()), default=None)
    if hasattr(value, "codes") or type(value).__name__ == "Matrix":
        return len(value) if hasattr(value, "__len__") else length(value)
    is_scalar = isinstance(value, str) or getattr(value, "ndim", None) == 0
    return len(value) if hasattr(value, "__len__") and not is_scalar else None


def take_rows(value: Any, positions: Integers, rows: int) -> Any:
    """Those rows of `value` if it has `rows` of them, else all of it."""
    if row_count(value) != rows:
        return value
    if isinstance(value, Mapping):
        return {key: take_rows(item, positions, rows) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [value[position] for position in positions]
    if isinstance(value, np.ndarray):
        return value[positions]
    return value.take(positions) if hasattr(value, "take") else take(to_value(value, "a variable"), positions)


def row_labels(index: pd.Index | None, rows: int) -> pd.Index:
    """The table's own labels, or R's 1 to n."""
    return index if index is not None and len(index) == rows else pd.RangeIndex(1, rows + 1)
