"""R's `[`, `[[` and `$`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import did_you_mean
from pyreg.base.errors import DataError, LimitError
from pyreg.base.type_names import type_name
from pyreg.fit.call import CallLine
from pyreg.porting.runtime.cells import Elements, cells_of, is_frame, is_list, labels_of, like, taken_labels
from pyreg.rbase.frames.shape import names as names_of
from pyreg.report.layout import label_texts
from pyreg.report.series import RColumn
from pyreg.report.tables import RFrame

_LONGEST = 2**31


def is_everything(index: Any) -> bool:
    return index is ... or (isinstance(index, slice) and index == slice(None))


def places(index: Any, count: int, labels: Any = None) -> tuple[np.ndarray, list[str]]:
    """The places from 0 that `index` picks, with -1 for NA; and the names that `labels` lacks, placed past the end."""
    if is_everything(index):
        return np.arange(count), []
    cells = cells_of(index)
    if cells.type == "character":
        texts = [] if labels is None else label_texts(pd.Index(labels))
        known = {name: place for place, name in reversed(list(enumerate(texts)))}
        new = [name for name in dict.fromkeys(cells.data) if name not in known]
        known |= {name: count + place for place, name in enumerate(new)}
        return np.array([known[name] for name in cells.data], dtype=np.intp), new
    if cells.type == "logical":
        flags = np.resize(cells.data, max(count, len(cells))) if len(cells) else cells.data
        picked = np.flatnonzero(flags)
        return np.where(np.isnan(flags[picked]), -1, picked), []
    numbers = np.trunc(cells.data + (cells.type == "factor"))
    if len(numbers) and numbers.min() >= 1 and numbers.max() <= _LONGEST:
        return numbers.astype(np.intp) - 1, []
    if (numbers < 0).any():
        if not (numbers <= 0).all():
            raise DataError("an index cannot mix negative numbers with positive or missing ones")
        return np.flatnonzero(~np.isin(np.arange(1, count + 1), -numbers)), []
    if (numbers > _LONGEST).any():
        raise LimitError(f"an index is over {_LONGEST:,}")
    return np.nan_to_num(numbers[numbers != 0]).astype(np.intp) - 1, []


def places_within(index: Any, count: int, labels: Any) -> np.ndarray:
    found, new = places(index, count, labels)
    if new:
        raise DataError(f"there is no {new[0]!r}{did_you_mean(str(new[0]), [] if labels is None else labels)}")
    if (found >= count).any():
        raise DataError(f"the index {found.max() + 1} is past the end: there are {count}")
    return found


def cell_places(cells: Elements, indices: tuple[Any, ...]) -> tuple[np.ndarray, list[np.ndarray]]:
    """Where in `cells.data` a block lies, in column order, and its places along each side."""
    if cells.shape is None or len(indices) != len(cells.shape):
        raise DataError(f"{len(indices)} indices are given for {len(cells.shape or [0])} dimensions")
    along = [places_within(*each) for each in zip(indices, cells.shape, cells.sides, strict=True)]
    grid = np.meshgrid(*along, indexing="ij")
    flat = np.ravel_multi_index(grid, cells.shape, mode="clip", order="F") if len(cells) else grid[0]
    return np.where(np.min(grid, axis=0) < 0, -1, flat).ravel(order="F"), along


def vector_places(cells: Elements, index: Any) -> tuple[np.ndarray, list[str]]:
    """A matrix of numbers with a column for each dimension picks one cell with each row."""
    if cells.shape and np.shape(index)[1:] == (len(cells.shape),) and cells_of(index).type != "logical":
        return np.ravel_multi_index(tuple(np.asarray(index, dtype=np.intp).T - 1), cells.shape, order="F"), []
    return places(index, len(cells), cells.names)


def part(x: Any, indices: tuple[Any, ...], drop: bool = True) -> Any:
    if is_frame(x) and not (len(indices) == 1 and np.ndim(indices[0]) == 2):
        return _of_frame(x, indices, drop)
    if is_list(x) and len(indices) == 1:
        keys = list(x) if isinstance(x, Mapping) else None
        found = places_within(indices[0], len(x), keys)
        return [x[i] for i in found] if keys is None else {keys[i]: x[keys[i]] for i in found}
    cells = cells_of(x)
    if len(indices) == 1:
        if is_everything(indices[0]):
            return x
        taken = cells.taken(vector_places(cells, indices[0])[0]).value()
        return like(x, taken) if np.size(taken) > 1 else taken
    if cells.shape is None and len(indices) == 2:  # pyreg gives a vector where R has a matrix of one column
        cells = cells.but(shape=(len(cells), 1), sides=(cells.names, None), names=None, rows=None)
    flat, along = cell_places(cells, indices)
    sides = [taken_labels(labels, found) for labels, found in zip(cells.sides, along, strict=True)]
    kept = [k for k, found in enumerate(along) if len(found) != 1 or not drop]
    block = cells.taken(flat)
    if len(kept) > 1:
        return like(x, block.but(shape=tuple(len(along[k]) for k in kept), sides=tuple(sides[k] for k in kept)).value())
    labelled = [sides[k] for k in kept] or [side for side in sides if side is not None]
    names = labelled[0] if len(labelled) == 1 else None
    return block.but(names=None if names is None else names.rename(None)).value()


def _of_frame(frame: pd.DataFrame, indices: tuple[Any, ...], drop: bool) -> Any:
    if len(indices) > 2:
        raise DataError("a data frame takes one or two indices")
    chosen = frame.iloc[:, places_within(indices[-1], frame.shape[1], frame.columns)]
    if len(indices) == 2 and not is_everything(indices[0]):
        rows = places(indices[0], len(frame), frame.index)[0]
        rows = np.where(rows < len(frame), rows, -1)
        chosen = chosen.iloc[rows] if (rows >= 0).all() else chosen.reset_index(drop=True).reindex(rows)
        if (rows < 0).any() or not chosen.index.is_unique:
            labels = np.array([*label_texts(frame.index), "NA"], dtype=object)[rows]
            repeats = pd.Series(labels).groupby(labels).cumcount()
            chosen = chosen.set_axis([f"{name}.{k}" if k else name for name, k in zip(labels, repeats, strict=True)])
    if type_name(frame) == "Tibble":  # which has no row names, and stays a frame
        return chosen.set_axis(pd.RangeIndex(1, len(chosen) + 1))
    if len(indices) == 2 and drop and chosen.shape[1] == 1:
        column = RColumn(chosen.iloc[:, 0])
        return cells_of(column).value() if len(column) == 1 else column
    return RFrame(chosen) if type(chosen) is pd.DataFrame else chosen


def element(x: Any, indices: tuple[Any, ...]) -> Any:
    if len(indices) != 1:
        return part(RFrame(x) if type_name(x) == "Tibble" else x, indices)
    index = cells_of(indices[0])
    if len(index) != 1:
        raise DataError(f"[[ takes one index, not {len(index)}")
    if index.type == "character" and not isinstance(x, pd.Series):
        return field(x, index.data[0])
    if hasattr(x, "lines") and type_name(x).endswith("Summary") and is_frame(x) and indices[0] == 1:
        return x  # R's summary of an aov is a list of one table
    if isinstance(x, CallLine):
        given = [x.function, *(value for value in x.arguments.values() if value is not None)]
        return given[places_within(indices[0], len(given), None)[0]]
    if is_frame(x):
        return RColumn(x.iloc[:, places_within(indices[0], x.shape[1], None)[0]])
    if is_list(x):
        return list(x.values() if isinstance(x, Mapping) else x)[places_within(indices[0], len(x), None)[0]]
    cells = cells_of(x)
    return cells.taken(places_within(indices[0], len(cells), cells.names)).but(names=None).value()


def field(x: Any, name: str) -> Any:
    """R's `x$name`: the column, entry or field of that name, or the only one that begins so.

    >>> field({"estimate": 2.5}, "est")
    2.5
    """
    if isinstance(x, pd.DataFrame | Mapping):
        keys = [key for key in x if str(key) == name] or [key for key in x if str(key).startswith(name)]
        if len(keys) == 1:
            return x[keys[0]] if isinstance(x, Mapping) or labels_of(x.index) is None else RColumn(x[keys[0]])
        if isinstance(x, Mapping) and name.replace(".", "_") not in x:
            return None
    text = name.replace(".", "_")
    if isinstance(x, Mapping):
        return x[text]
    if text in getattr(type(x), "called_fields", ()):  # a field in R, and here a verb's method
        return getattr(x, text)()
    known = [each for each in dir(x) if each[0] != "_" and not callable(getattr(type(x), each, None))]
    known += [each for each in getattr(x, "__dict__", ()) if each[0] != "_" and each not in known]
    begun = [each for each in (text, text + "_") if each in known] or [k for k in known if k.startswith(text)]
    if begun and all(each.startswith(min(begun, key=len)) for each in begun):
        return getattr(x, min(begun, key=len))
    choices = names_of(x) if isinstance(x, pd.DataFrame) else known
    raise DataError(f"this {type_name(x)} has no {name!r}{did_you_mean(text, map(str, choices))}")
