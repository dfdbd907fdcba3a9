"""Vectors and matrices of each type as R prints them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pyreg.report.layout import (
    Quoted,
    column_texts,
    display_width,
    entries_shown,
    frame_cells,
    indexed_lines,
    label_texts,
    matrix_lines,
    omission,
    time_unit,
    vector_lines,
    visible,
)
from pyreg.report.settings import SETTINGS

_TYPES = {"f": "numeric", "i": "integer", "u": "integer", "b": "logical", "c": "complex"}


def value_texts(values: pd.Series, quote: bool = True) -> list[str]:
    """Each value's text. Unlike a frame's column, a vector has its text and dates in quotes."""
    if isinstance(values.dtype, pd.CategoricalDtype) or not quote:
        return column_texts(values)
    if values.dtype.kind == "m":
        return column_texts(values / time_unit(values)[1])
    texts, missing = column_texts(values), values.isna().tolist()
    if not _is_text(values):
        return ["NA" if absent else text for text, absent in zip(texts, missing, strict=True)]
    zone = [""] * len(texts)
    if values.dtype.kind == "M" and values.dt.tz is not None:
        zone = values.dt.strftime(" %Z").tolist()
    return ["NA" if absent else Quoted.of(text + end) for text, end, absent in zip(texts, zone, missing, strict=True)]


def series_lines(values: pd.Series, named: bool, quote: bool = True) -> list[str]:
    """A vector beneath its names or after `[1]`; a factor has its levels below."""
    is_factor, kind = isinstance(values.dtype, pd.CategoricalDtype), values.dtype.kind
    levels = [_levels_line(values.dtype)] if is_factor else []
    if values.empty:
        empty = "Date of length 0" if kind == "M" else f"{'named ' * named}{_TYPES.get(kind, 'character')}(0)"
        return ["factor()" if is_factor else empty, *levels]
    count = len(values)
    shown = values if count <= SETTINGS.max_print + 1 else values.iloc[: entries_shown()]
    texts = value_texts(shown, quote)
    if named:
        lines = vector_lines(label_texts(shown.index), texts)
    else:
        lines = indexed_lines(texts, 1, right=not (is_factor or _is_text(shown)))
    if kind == "m":
        unit = time_unit(shown)[0]
        lines = [f"Time difference of {texts[0]} {unit}"] if count == 1 else [f"Time differences in {unit}", *lines]
    return [*lines, *omission(count - len(shown), "entries"), *levels]


def array_lines(array: np.ndarray, quote: bool = True) -> list[str]:
    """An array without names: a vector, a matrix, or a matrix for each slice."""
    array = np.asarray(array)
    if array.ndim < 2:
        return series_lines(pd.Series(array.ravel(), copy=False), False, quote)
    if array.ndim == 2:
        return table_lines(pd.DataFrame(array, copy=False), quote=quote)
    lines, size = [], max(array.shape[0] * array.shape[1], 1)
    count = int(np.prod(array.shape[2:]))
    shown = count if count * size <= SETTINGS.max_print else max(entries_shown() // size, 1)
    for number in range(shown):
        place: Any = np.unravel_index(number, array.shape[2:], order="F")
        heading = ", , " + ", ".join(str(i + 1) for i in place)
        lines += [heading, "", *array_lines(array[(..., *place)], quote), ""]
    return lines + omission(count - shown, "slices")


def table_lines(table: pd.DataFrame, keeps_rows: bool = False, quote: bool = True) -> list[str]:
    """A frame as an R matrix. A side that has pandas' default labels has no names, but for rows with `keeps_rows`."""
    count, width = table.shape
    if not count and not width:
        return ["<0 x 0 matrix>"]
    shown = table if count * width <= SETTINGS.max_print else table.iloc[: max(entries_shown() // width, 1)]
    rows = label_texts(shown.index)
    if is_unnamed(table.index) and not keeps_rows:
        rows = [f"[{i + 1},]".rjust(len(f"[{count + 1},]")) for i in range(len(shown))]
    elif all(row.startswith("[") and row.endswith(",]") for row in rows):
        margin = max(map(len, rows), default=0)
        rows = [row.rjust(margin) for row in rows]
    names = None if is_unnamed(table.columns) else label_texts(table.columns)
    is_text = all(_is_text(column) for _, column in shown.items())
    columns: Sequence[Sequence[str]]
    columns = [value_texts(column, quote) for _, column in shown.items()] if is_text else frame_cells(shown).columns
    if not count:
        return [" ".join(["    ", *(names or (f"[,{j + 1}]" for j in range(width)))])]
    return matrix_lines(rows, names, columns, right=not is_text) + omission(count - len(shown), "rows")


def is_unnamed(labels: pd.Index) -> bool:
    """Whether these are the labels that pandas gives when it is given none."""
    return isinstance(labels, pd.RangeIndex) and (labels.start, labels.step, labels.name) == (0, 1, None)


def _is_text(values: pd.Series) -> bool:
    if values.dtype.kind != "O" or isinstance(values.dtype, pd.CategoricalDtype):
        return bool(values.dtype.kind in "MSU")
    return pd.api.types.infer_dtype(values) in ("string", "date")


def _levels_line(dtype: Any) -> str:
    count, between = len(dtype.categories), " < " if dtype.ordered else " "
    room = SETTINGS.width - 16
    first = [visible(text) for text in label_texts(dtype.categories[:room])]
    used = np.cumsum([display_width(text) + len(between) for text in first])
    if count <= 1 or (count == len(first) and used[-1] <= room):
        return "Levels: " + between.join(first)
    kept = max(1, int((used <= room).sum()))
    last = label_texts(dtype.categories[-1:]) if kept > 1 else []
    return f"{count} Levels: " + between.join([*first[: max(1, kept - 1)], "...", *map(visible, last)])
