"""The user's table, held so that later changes to it cannot reach a fit."""

import copy
from collections.abc import Collection, Container, Iterable, Mapping
from math import prod
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from pyreg.base import hooks
from pyreg.base.arrays import Integers
from pyreg.base.errors import DataError, UnsupportedError, needs_memory
from pyreg.base.labels import own_labels
from pyreg.base.type_names import type_name
from pyreg.design.loans import THREADED_ROWS, Loan, check_loans
from pyreg.design.partitions.fingerprints import Fingerprint
from pyreg.design.partitions.table import Partitions
from pyreg.numerics.threads import ordered_map
from pyreg.values.convert import foreign_as_pandas, is_dask, length, take, to_python, to_value

_COPIED_CELLS = 200_000
_FEWEST_LENT_ROWS = 20_000
_DASK_ADVICE = 'dask.dataframe.read_parquet (in the checkout, pip install ".[dask]" adds the extra pyreg[dask])'
_ALWAYS_COPIES_ON_WRITE = int(pd.__version__.partition(".")[0]) >= 3


class Table:
    """Named columns. `rows` is None for a dict, whose columns may differ in length.

    A `shared` table lies in the user's memory, so a column is copied when it is first read, unless it is on loan.
    """

    partitioned = shared = False

    def __init__(self, source: Any, keys: list[Any], rows: int | None, index: pd.Index | None = None) -> None:
        self.source, self.rows, self.index = source, rows, index
        self.names = [key if type(key) is str else str(key) for key in keys]
        self.keys = dict(zip(self.names, keys, strict=True))
        self.read: dict[str, Any] = {}
        self.loans: dict[str, Loan] = {}

    def __contains__(self, name: str) -> bool:
        return name in self.keys

    def column(self, name: str) -> Any:
        if len(self.keys) < len(self.names) and self.names.count(name) > 1:
            raise DataError(f"the data have {self.names.count(name)} columns named {name!r}; rename or drop the others")
        if name not in self.read:
            if name in self.loans:
                return self.loans[name].checked()
            self.read[name] = snapshot(self._fetch(name)) if self.shared else self._fetch(name)
        return self.read[name]

    def _fetch(self, name: str) -> Any:
        if self.keys[name] not in self.source:
            raise DataError(
                f"the column {name!r} was left behind when the fit was pickled, as the model did not use it; "
                "give the frame again, with update(fit, data=...)"
            )
        return self.source[self.keys[name]]

    def lend(self, streamed: Iterable[str], others: Collection[str]) -> None:
        """Ready the columns for a frame: `streamed` ones may stay where they lie, but not if among the `others`."""

    def _held(self) -> list[str]:
        return [name for name, key in self.keys.items() if not isinstance(self.source, Mapping) or key in self.source]

    def take(self, positions: Integers, rows: int) -> "Table":
        """Some of the `rows` rows; what has another length, in a dict, stays whole."""
        columns = {name: take_rows(self.column(name), positions, rows) for name in self._held()}
        return Table(columns, list(self.keys), len(positions), row_labels(self.index, rows)[positions])

    def holding(self, names: Container[str]) -> "Table":
        """With the values of only these columns. The others keep their names, lest a variable stand in for one."""
        columns = {name: self.column(name) for name in self._held() if name in names}
        return Table(columns, list(self.keys), self.rows, self.index)

    def without(self, names: Container[str]) -> "Table":
        hidden = copy.copy(self)
        hidden.keys = {name: key for name, key in self.keys.items() if name not in names}
        return hidden

    def to_pandas(self) -> pd.DataFrame:
        columns = {name: to_python(to_value(self.column(name), name)) for name in self._held()}
        rows = max(map(len, columns.values()), default=0)
        plain = {name: column for name, column in columns.items() if len(column) == rows and np.ndim(column) == 1}
        return pd.DataFrame(plain, index=row_labels(self.index, rows))


class PandasTable(Table):
    def __init__(self, frame: pd.DataFrame, shared: bool = False) -> None:
        super().__init__(frame, hooks.label_list(frame.columns), len(frame.index), frame.index)
        self.positions, self.shared = {name: position for position, name in enumerate(self.names)}, shared
        # A named level of the index can be asked for, but `.` does not stand for it.
        self.levels = [name for name in frame.index.names if isinstance(name, str) and name not in self.keys]

    def __contains__(self, name: str) -> bool:
        return name in self.keys or name in self.levels

    def _held(self) -> list[str]:
        return [*self.keys, *self.levels]

    def holding(self, names: Container[str]) -> Table:
        held = super().holding(names)
        held.keys |= {name: name for name in self.levels}
        return held

    def without(self, names: Container[str]) -> Table:
        hidden: Any = super().without(names)
        hidden.levels = [name for name in self.levels if name not in names]
        return hidden

    def _fetch(self, name: str) -> Any:
        if name in self.levels:
            return hooks.column_array(self.source.index.get_level_values(name).to_frame(index=False), 0)
        return hooks.column_array(self.source, self.positions[name])

    def lend(self, streamed: Iterable[str], others: Collection[str]) -> None:
        for name in self.loans.keys() & others - self.read.keys():
            self.read[name] = self.loans[name].checked().copy()
        if len(self.source) < _FEWEST_LENT_ROWS:
            return
        new = [name for name in streamed if name in self and name not in others and name not in self.read]
        columns = {name: self._fetch(name) for name in new if name not in self.loans}
        plain = [(name, x) for name, x in columns.items() if type(x) is np.ndarray and x.dtype in (float, np.int64)]
        for loan in (ordered_map if len(self.source) > THREADED_ROWS else map)(lambda item: Loan(*item), plain):
            self.loans.setdefault(loan.name, loan)

    def _as_read(self, part: pd.DataFrame, positions: Integers | slice) -> pd.DataFrame:
        """`part` of the frame, with each column as it was when first read."""
        check_loans(self.loans.values())
        for name, column in list(self.read.items()) if self.shared else ():
            if name in self.levels:
                continue
            part.isetitem(self.positions[name], pd.Series(column[positions], part.index, column.dtype, copy=True))
        return part

    def take(self, positions: Integers, rows: int) -> Table:
        return PandasTable(self._as_read(self.source.take(positions), positions))

    def to_pandas(self) -> pd.DataFrame:
        return self._as_read(snapshot(self.source), slice(None))


class ForeignTable(Table):
    """A Polars frame, an Arrow table, or any other that narwhals knows."""

    def __init__(self, frame: Any, index: pd.Index | None, shared: bool, read: dict[str, Any] | None = None) -> None:
        super().__init__(frame, frame.columns, len(frame), index)
        self.shared, self.read = shared, read or {}

    def _fetch(self, name: str) -> Any:
        column = self.source.get_column(name)
        return column.to_numpy() if column.dtype.is_float() or column.dtype.is_integer() else column.to_native()

    def take(self, positions: Integers, rows: int) -> Table:
        read = {name: take_rows(x, positions, rows) for name, x in list(self.read.items())} if self.shared else {}
        return ForeignTable(self.source[positions], row_labels(self.index, rows)[positions], self.shared, read)

    def __reduce__(self) -> tuple[Any, ...]:
        return _foreign_table, (self.source.to_native(), self.index, self.shared, self.read)


def _foreign_table(native: Any, *others: Any) -> ForeignTable:
    import narwhals

    return ForeignTable(narwhals.from_native(native, eager_only=True), *others)


def as_table(data: Any, argument: str = "data", keep: bool = True) -> Table:
    """`data` as a table. Unless it is to be kept past this call, it is not protected from change."""
    if isinstance(data, Table):
        return data
    if isinstance(data, list | tuple) and data and all(isinstance(record, Mapping) for record in data):
        data = pd.DataFrame(list(data), index=pd.RangeIndex(1, len(data) + 1))
    if isinstance(data, pd.DataFrame):
        if (
            keep
            and prod(data.shape) > _COPIED_CELLS
            and (_ALWAYS_COPIES_ON_WRITE or pd.options.mode.copy_on_write is True)
        ):
            return PandasTable(data.copy(deep=False), shared=True)  # Copy-on-write stops all but writes to its arrays.
        return PandasTable(snapshot(data) if keep else data)
    if isinstance(data, np.ndarray) and data.dtype.names:
        data = {name: data[name] for name in data.dtype.names}
    if isinstance(data, Mapping):
        columns = {key: snapshot(column) for key, column in data.items()} if keep else data
        return Table(columns, list(columns), None, series_labels(columns.values()))
    if is_dask(data) and hasattr(type(data), "columns") and data.ndim == 2:
        return PartitionedTable(data)
    import narwhals

    frame = narwhals.from_native(data, pass_through=True)
    if isinstance(frame, narwhals.DataFrame):
        if keep and 0 < prod(frame.shape) <= _COPIED_CELLS:
            return ForeignTable(frame[np.arange(len(frame))], None, shared=False)  # Picking rows copies them.
        return ForeignTable(frame.clone(), None, shared=keep)
    raise UnsupportedError(f"{argument}= should be a data frame or a dict of columns, not {_advice(data, frame)}")


def _advice(data: Any, wrapped: Any) -> str:
    if isinstance(data, str):
        if data.lower().endswith(".parquet"):
            return f"a path; read it with pandas.read_parquet or, if it is larger than memory, {_DASK_ADVICE}"
        return f"text; load it first, with data({data!r}) or read_csv({data!r})"
    if type_name(wrapped) == "LazyFrame":
        return "a lazy frame; collect it first"
    if isinstance(data, pd.Series):
        return "a Series; for one row of a frame d, write d.loc[[label]]"
    if callable(data) and (getattr(data, "__module__", None) or "").startswith("pyreg"):
        name = getattr(data, "__name__", "data")
        return f"pyreg's own function {name}(): you have no frame called `{name}` yet, or a later import replaced it"
    return "a function" if callable(data) else f"a {type_name(data)}"


def snapshot(value: Any) -> Any:
    """A copy that the caller's later writes do not reach."""
    if isinstance(value, pd.DataFrame):
        return hooks.copied_frame(value)
    if isinstance(value, np.ndarray):
        return value.copy(order="F")
    if isinstance(value, pd.Series | pd.api.extensions.ExtensionArray):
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
    if hasattr(value, "codes") or type_name(value) == "Matrix":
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


def series_labels(values: Iterable[Any]) -> pd.Index | None:
    """The labels of the first Series, passing over those that sample() reordered if there is another."""
    series = [value for value in values if isinstance(value, pd.Series)]
    return min(series, key=lambda value: own_labels(value) is None).index if series else None


def row_labels(index: pd.Index | None, rows: int) -> pd.Index:
    """The table's own labels, or R's 1 to n."""
    return index if index is not None and len(index) == rows else pd.RangeIndex(1, rows + 1)


class PartitionedTable(Table):
    """Columns whose names are in parentheses were given as arguments, and `.` does not stand for them."""

    partitioned = True

    def __init__(self, frame: Any) -> None:
        super().__init__(frame.copy(), list(frame.columns), None)
        self.names = [name for name in self.names if name not in ("(subset)", "(weights)", "(offset)")]
        self.fingerprint: Fingerprint = {}

    def holding(self, names: Container[str]) -> Table:
        """A Dask frame is a recipe, whose columns cannot be cut out of it."""
        return self

    def _fetch(self, name: str) -> NoReturn:
        needs_memory()

    def only(self, names: Iterable[str]) -> Partitions:
        """The partitions with just these columns, so that no others are read."""
        keys = [self.keys[name] for name in dict.fromkeys(names) if name in self.keys]
        return Partitions(self.source[keys or list(self.keys.values())[:1]], self.fingerprint)
