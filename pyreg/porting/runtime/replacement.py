"""R's `x[i] <- value`, which makes a new `x`."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.errors import DataError, DataWarning, UnsupportedError
from pyreg.base.type_names import type_name
from pyreg.porting.runtime.cells import TYPES, Elements, cells_of, is_frame, is_list, is_scalar, like
from pyreg.porting.runtime.parts import cell_places, is_everything, places, vector_places
from pyreg.rbase.columns import flattened, numbered_rows
from pyreg.report.layout import label_texts
from pyreg.report.tables import RFrame


def replaced(x: Any, *indices: Any, value: Any, item: bool = False) -> Any:
    """What `x` is after R's `x[indices] <- value`, or with `item`, `x[[index]] <- value`. `...` is an empty index.

    >>> replaced([1, 2, 3], -1, value=0)
    [1] 1 0 0
    """
    if is_frame(x):
        return _in_frame(x, indices, value)
    is_single = is_scalar(value) or (isinstance(value, pd.Series | np.ndarray) and value.size == 1)
    if is_list(x) or (item and (not is_single or (x is None and isinstance(indices[0], str)))):
        return _in_list(x, indices[0], value, item)
    if not (is_scalar(x) or hasattr(x, "__len__")):
        raise UnsupportedError(f"the fields of a {type_name(x)} cannot be changed")
    cells = cells_of(x)
    if len(indices) == 1 and not is_everything(indices[0]) and (index := cells_of(indices[0])).type == "logical":
        cells = cells.taken(np.arange(len(index))) if len(index) > len(cells) else cells
    found, new = vector_places(cells, indices[0]) if len(indices) == 1 else (cell_places(cells, indices)[0], [])
    return like(x, _written(cells, found, cells_of(value), new).value())


def _written(cells: Elements, found: np.ndarray, given: Elements, new: list[str]) -> Elements:
    if (found < 0).any() and len(given) > 1:
        raise DataError("an index with missing values takes a single new value")
    found = found[found >= 0]
    if len(found) and not len(given):
        raise DataError("the new value is empty")
    if len(found) and len(found) % len(given):
        warnings.warn(f"{len(given)} values do not fit {len(found)} places evenly", DataWarning, stacklevel=3)
    if cells.type == "factor":
        texts = given.converted("character").data
        codes = pd.Index(label_texts(cells.levels.categories)).get_indexer(texts)
        if ((codes < 0) & ~given.missing()).any():
            warnings.warn("a value that is no level of the factor becomes NA", DataWarning, stacklevel=3)
        given = given.but(data=np.where(codes < 0, np.nan, codes))
    else:
        # A port writes NA as NaN, which must not make a logical vector numeric.
        types = [side.type for side in (cells, given) if side.type == "character" or not side.missing().all()]
        type = max((each if each in TYPES else "integer" for each in types), key=TYPES.index, default="double")
        cells, given = cells.converted(type), (given.converted("integer") if given.levels else given).converted(type)
    if (count := int(found.max(initial=-1)) + 1) > len(cells):
        names = (
            None
            if cells.names is None and not new
            else [""] * len(cells)
            if cells.names is None
            else label_texts(cells.names)
        )
        longer = None if names is None else pd.Index([*names, *(new or [""] * (count - len(cells)))])
        cells = cells.taken(np.arange(count)).but(names=longer)
    data = cells.data.copy()
    data[found] = np.resize(given.data, len(found))
    return cells.but(data=data)


def _in_list(x: Any, index: Any, value: Any, item: bool) -> Any:
    keys = list(x) if isinstance(x, Mapping) else None
    items = list(x.values() if keys is not None else () if x is None else x)
    found, new = places(index, len(items), keys)
    given = (
        [value]
        if item or value is None
        else list(value.values() if isinstance(value, Mapping) else value)
        if not is_scalar(value)
        else [value]
    )
    if new:
        keys = [*(range(1, len(items) + 1) if keys is None else keys), *new]
    items += [None] * (int(found.max(initial=-1)) + 1 - len(items))
    for turn, place in enumerate(found):
        items[place] = given[turn % len(given)]
    kept = [place for place in range(len(items)) if value is not None or place not in found]
    if keys is None:
        return [items[place] for place in kept]
    return {keys[place] if place < len(keys) else place + 1: items[place] for place in kept}


def _in_frame(frame: pd.DataFrame, indices: tuple[Any, ...], value: Any) -> pd.DataFrame:
    result = frame.copy() if type_name(frame) == "Tibble" else RFrame(frame.copy())
    if len(indices) == 1 and np.ndim(indices[0]) == 2:  # as in d[is.na(d)] <- 0
        if not is_scalar(value):
            raise UnsupportedError("a matrix picks cells of a frame for a single value only")
        picked = np.asarray(indices[0], dtype=object)
        if picked.shape != frame.shape or (picked.shape[1] == 2 and np.nanmax(cells_of(picked).data, initial=0) > 1):
            picked = np.asarray(replaced(np.zeros(frame.shape, bool), indices[0], value=True))  # by row and column
        for j, flags in enumerate(picked.T):
            if len(rows := places(flags, len(frame))[0]):
                result.isetitem(j, _written(cells_of(frame.iloc[:, j]), rows, cells_of(value), []).array())
        return result
    columns, new = places(indices[-1], frame.shape[1], frame.columns)
    if len(indices) == len(new) == 1 and np.ndim(value) == 2 and np.shape(value)[1] > 1:
        for name, column in flattened(new[0], value):  # R keeps the matrix whole, and prints it so
            result = _in_frame(result, (name,), column)
        return result
    if value is None:
        return result.iloc[:, [j for j in range(frame.shape[1]) if j not in columns]]
    is_whole = len(indices) == 1 or is_everything(indices[0])
    rows, new_rows = places(... if is_whole else indices[0], len(frame), frame.index)
    if frame.shape == (0, 0) and is_whole:
        rows = np.arange(len(cells_of(value)))
    if (count := int(rows.max(initial=-1)) + 1) > len(frame):
        labels = [*frame.index, *(new_rows or numbered_rows(count)[len(frame) :])]
        result = result.reset_index(drop=True).reindex(range(count)).set_axis(labels)
    for place in range(frame.shape[1], int(columns.max(initial=-1)) + 1):
        result[new[place - frame.shape[1]] if new else f"V{place + 1}"] = np.nan
    for place, given in zip(columns, _by_column(value, len(rows), len(columns)), strict=True):
        if is_whole and len(getattr(given, "shape", ())) == 1 and len(given) == len(rows):
            result.isetitem(place, given.array if isinstance(given, pd.Series) else given)
            continue
        cells = cells_of(given)
        if len(rows) and (not len(cells) or len(rows) % len(cells)):
            raise DataError(f"{len(cells)} values do not fit {len(rows)} rows")
        whole = cells.taken(rows % max(len(cells), 1)) if is_whole else None
        column = _written(cells_of(result.iloc[:, place]), rows, cells, []) if whole is None else whole
        result.isetitem(place, column.array())
    return result


def _by_column(value: Any, rows: int, count: int) -> list[Any]:
    if isinstance(value, pd.DataFrame) and (is_frame(value) or value.shape[1] == count):
        parts = [column for _, column in value.items()]
    elif is_list(value):
        parts = list(value.values() if isinstance(value, Mapping) else value)
    elif count == 1:
        parts = [value]
    else:
        cells = cells_of(value)
        if not len(cells) or rows * count % len(cells):
            raise DataError(f"{len(cells)} values do not fit {rows} rows of {count} columns")
        parts = [cells.taken((j * rows + np.arange(rows)) % len(cells)).array() for j in range(count)]
    if len(parts) > count:
        raise DataError(f"{len(parts)} columns do not fit {count}")
    return [parts[j % len(parts)] for j in range(count)]
