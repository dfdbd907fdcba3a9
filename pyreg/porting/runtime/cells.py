"""Any vector or matrix as R holds it: cells in column order, a type, and labels."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.errors import DataError
from pyreg.base.type_names import type_name
from pyreg.rbase.layouts import ManyWayTable, table_of, unpacked
from pyreg.report.arrays import as_printed
from pyreg.report.layout import label_texts
from pyreg.report.numbers import number_text
from pyreg.report.series import PrintedSeries, RColumn
from pyreg.report.tables import AnovaTable, RFrame, RMatrix
from pyreg.report.values import is_unnamed

TYPES = ("logical", "integer", "double", "character")  # a mixture takes the later
_TYPE_OF_KIND = {"b": "logical", "i": "integer", "f": "double"}


def is_frame(x: Any) -> bool:
    return type(x) is pd.DataFrame or isinstance(x, RFrame | AnovaTable)


def is_scalar(x: Any) -> bool:
    return x is None or pd.api.types.is_scalar(x)


def is_list(x: Any) -> bool:
    """pyreg gives names and dimensions as Python lists, so a list of single values of one type is a vector."""
    if isinstance(x, pd.Series) and x.dtype == object:  # a tibble's column may be a list
        return not all(map(is_scalar, x))
    if not isinstance(x, list | tuple):
        return isinstance(x, Mapping)
    return not x or not all(y is not None and is_scalar(y) for y in x) or len({isinstance(y, str) for y in x}) > 1


def labels_of(side: pd.Index) -> pd.Index | None:
    return None if is_unnamed(side) else side


@dataclass(frozen=True)
class Elements:
    """`data` holds text as objects with None, and all else as floats with NaN; a factor's count from 0."""

    data: np.ndarray
    type: str
    names: pd.Index | None = None
    rows: pd.Index | None = None  # a column's labels, which are no names
    levels: Any = None  # a factor's dtype
    shape: tuple[int, ...] | None = None
    sides: tuple[pd.Index | None, ...] = ()

    def __len__(self) -> int:
        return len(self.data)

    def but(self, **changes: Any) -> "Elements":
        return replace(self, **changes)

    def missing(self) -> np.ndarray:
        return np.asarray(pd.isna(self.data))

    def taken(self, places: np.ndarray) -> "Elements":
        """As a vector. A place that is negative or past the end gives NA."""
        places = np.where((places < 0) | (places >= len(self)), -1, places)
        data = np.append(self.data, [None if self.type == "character" else np.nan])[places]
        rows = None if self.rows is None or (places < 0).any() else self.rows[places]
        return Elements(data, self.type, taken_labels(self.names, places), rows, self.levels)

    def converted(self, type: str) -> "Elements":
        if type != "character" or self.type == type:
            return self.but(
                type=type, levels=None, data=self.data + (self.type == "factor") if self.levels else self.data
            )
        spell = {"logical": lambda x: "TRUE" if x else "FALSE", "integer": lambda x: str(int(x)), "double": number_text}
        levels = label_texts(self.levels.categories) if self.type == "factor" else []
        write: Any = spell.get(self.type) or (lambda code: levels[int(code)])
        texts = [None if x != x else write(x) for x in self.data.tolist()]
        return self.but(data=np.array(texts, dtype=object), type=type, levels=None)

    def array(self) -> Any:
        missing = self.missing()
        if self.type == "factor":
            return pd.Categorical.from_codes(np.where(missing, -1, self.data).astype(int), dtype=self.levels)
        if self.type == "logical" and missing.any():
            return pd.arrays.BooleanArray(self.data == 1, missing) if self.shape is None else self.data
        if self.type in ("logical", "integer") and not missing.any():
            return self.data.astype(bool if self.type == "logical" else np.int64)
        return self.data

    def value(self) -> Any:
        """What pyreg's functions would give: a number, an array, a Series or a matrix."""
        values = self.array()
        if self.shape is not None:
            grid = values.reshape(self.shape, order="F")
            if len(self.shape) > 2 and all(side is not None for side in self.sides):
                return table_of(grid, list(self.sides))
            return RMatrix(grid, *self.sides) if len(self.shape) == 2 else as_printed(grid)
        if self.names is not None:
            return PrintedSeries(values, self.names)
        if len(self) == 1 and self.type != "factor" and not (self.type == "character" and values[0] is None):
            return values[0]
        if self.rows is not None or isinstance(values, pd.arrays.BooleanArray):
            return RColumn(values, self.rows)
        return as_printed(values)


def taken_labels(labels: pd.Index | None, places: np.ndarray) -> pd.Index | None:
    if labels is None or (places >= 0).all():
        return (
            None
            if labels is None
            else labels[places]
            if not isinstance(labels, pd.RangeIndex)
            else pd.Index(np.asarray(labels)[places], name=labels.name)
        )
    return pd.Index(np.array([*label_texts(labels), "<NA>"], dtype=object)[places], name=labels.name)


def cells_of(x: Any) -> Elements:
    plain = np.asarray(x) if isinstance(x, float | int | np.generic | np.ndarray) else None
    if plain is not None and plain.ndim < 2 and plain.dtype.kind in _TYPE_OF_KIND:
        return Elements(plain.astype(float).ravel(), _TYPE_OF_KIND[plain.dtype.kind])
    if isinstance(x, str):
        return Elements(np.array([x], dtype=object), "character")
    if isinstance(x, pd.DataFrame):
        flat = cells_of(x.to_numpy().ravel(order="F"))
        rows = labels_of(x.index) if getattr(type(x), "has_row_names", True) else None
        return flat.but(shape=x.shape, sides=(rows, labels_of(x.columns)))
    if isinstance(x, ManyWayTable):
        values, sides = unpacked(x, "an index or operator")
        return cells_of(values).but(sides=tuple(sides))
    if isinstance(x, np.ndarray) and x.ndim > 1:
        return cells_of(x.ravel(order="F")).but(shape=x.shape, sides=(None,) * x.ndim)
    if isinstance(x, pd.Series):
        is_named = not isinstance(x, RColumn) and (isinstance(x, PrintedSeries) or x.name is None)
        labels = labels_of(x.index)
        return cells_of(x.values if x.dtype.kind in "bif" else x.array).but(**{"names" if is_named else "rows": labels})
    if isinstance(x, pd.Categorical):
        return Elements(np.where(x.codes < 0, np.nan, x.codes), "factor", levels=x.dtype)
    if x is None or (isinstance(x, list) and not x):
        return Elements(np.empty(0), "logical")
    if isinstance(x, Mapping) or not (is_scalar(x) or hasattr(x, "__len__")):
        raise DataError(f"a vector is needed here, not a {type_name(x)}")
    column = pd.Series([x] if is_scalar(x) else x, copy=False)
    found = pd.api.types.infer_dtype(column, skipna=True)
    kinds = {"boolean": "logical", "empty": "logical", "integer": "integer", "string": "character"}
    kind = kinds.get(found, "double" if found in ("floating", "mixed-integer-float") else None)
    if kind is None:
        raise DataError(f"numbers, text or logical values are needed here, not {found} ones")
    if kind == "character":
        return Elements(column.to_numpy(dtype=object, na_value=None), kind)
    return Elements(
        column.astype("Float64" if column.dtype == object else column.dtype).to_numpy(float, na_value=np.nan), kind
    )


def like(template: Any, result: Any) -> Any:
    """A table stays a table."""
    if isinstance(template, ManyWayTable) and np.ndim(result) == 2:
        return table_of(result.to_numpy(), list(result.axes), template)
    if isinstance(template, ManyWayTable):
        return result
    is_table = hasattr(type(template), "_like") and not isinstance(template, RColumn)
    return template._like(result) if is_table and getattr(result, "ndim", 0) == template.ndim else result
