"""Joining two frames on the columns that they share."""

from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import checked, did_you_mean
from pyreg.base.errors import ArgumentError, DataError, LimitError
from pyreg.rbase.columns import as_column, as_frame, assemble, factor_of, frame_columns, numbered_rows
from pyreg.rbase.frames.building import stacked
from pyreg.report.arrays import printed
from pyreg.report.tables import RFrame
from pyreg.values.collation import sort_texts

_MOST_CELLS = 500_000_000


@printed
@checked
def merge(
    x: Any,
    y: Any,
    by: Any = None,
    by_x: Any = None,
    by_y: Any = None,
    all: bool = False,
    all_x: bool | None = None,
    all_y: bool | None = None,
    sort: bool = True,
    suffixes: Any = (".x", ".y"),
) -> pd.DataFrame:
    """The pairs of rows that agree on `by`, which is by default every shared name. `all` keeps unmatched rows too.

    `by` holds names, numbers from 1, or "row.names". With no column to agree on, every pair is kept.

    >>> merge(data_frame(id=[2, 1], a=[5, 6]), data_frame(id=[1, 3], b=[7, 8]), all_x=True)
      id a  b
    1  1 6  7
    2  2 5 NA
    """
    x, y = as_frame(x, "merge"), as_frame(y, "merge")
    by = [name for name in x.columns if name in y.columns] if by is None else by
    (keys_x, rest_x), (keys_y, rest_y) = (
        _parted(x, by if by_x is None else by_x),
        _parted(y, by if by_y is None else by_y),
    )
    if len(keys_x) != len(keys_y) or len(suffixes) != 2:
        raise ArgumentError("by_x and by_y should name as many columns as each other, and suffixes should be two")
    keys = [stacked([left, right]) for (_, left), (_, right) in zip(keys_x, keys_y, strict=True)]
    codes = _key_codes(keys, len(x) + len(y), as_text=len(keys) > 1)
    own, other = codes[: len(x)], codes[len(x) :]
    pairs = np.bincount(own, minlength=len(codes) + 1) @ np.bincount(other, minlength=len(codes) + 1)
    if pairs * (x.shape[1] + y.shape[1]) > _MOST_CELLS:
        raise LimitError(f"the merge would have {pairs:,} rows; do the columns in by= identify the rows?")
    left, right = _matches(own, other) if keys else _matches(other, own)[::-1]
    lone_x = np.flatnonzero(~np.isin(own, other) & (all if all_x is None else all_x))
    lone_y = np.flatnonzero(~np.isin(other, own) & (all if all_y is None else all_y))
    left = np.concatenate([left, lone_x, np.full(len(lone_y), -1)])
    right = np.concatenate([right, np.full(len(lone_x), -1), lone_y])
    source = np.where(left < 0, right + len(x), left)
    if len(keys) > 1 and (all or all_x or all_y):  # R then sorts by the columns' values
        codes = _key_codes(keys, len(codes), as_text=False)
    order = np.argsort(codes[source], kind="stable") if sort else slice(None)
    columns = [(name, key[source[order]]) for (name, _), key in zip(keys_x, keys, strict=True)]
    sides = (rest_x, left, rest_y, suffixes[0]), (rest_y, right, keys_x + rest_x, suffixes[1])
    for rest, rows, others, suffix in sides:
        taken = {name for name, _ in others}
        columns += [(f"{name}{suffix}" if name in taken else name, _picked(v, rows[order])) for name, v in rest]
    return RFrame(assemble([name for name, _ in columns], [column for _, column in columns], numbered_rows(len(left))))


def _parted(frame: pd.DataFrame, by: Any) -> tuple[list[tuple[Any, Any]], list[tuple[Any, Any]]]:
    """The key columns, and the others."""
    columns, names, places = frame_columns(frame), list(frame.columns), []
    for key in by if isinstance(by, list | tuple) else as_column(by, "by").tolist():
        if key not in names and key in ("row.names", 0):
            columns.append(("Row.names", np.array(list(map(str, frame.index)), dtype=object)))
            places.append(len(columns) - 1)
        elif key in names or key in range(1, len(names) + 1):
            places.append(names.index(key) if key in names else int(key) - 1)
        else:
            raise DataError(f"{key!r} is not a column of both frames{did_you_mean(str(key), names)}")
    return [columns[place] for place in places], [pair for place, pair in enumerate(columns) if place not in places]


def _key_codes(keys: list[Any], count: int, as_text: bool) -> np.ndarray:
    """A number for each row's key, in the order of the columns' values or of their text. Missing values match."""
    codes = np.zeros(count, np.intp)
    for key in keys:
        if key.dtype.kind in "biufM" and not as_text:
            own, distinct = pd.factorize(key, sort=True)
            ranks = np.arange(len(distinct) + 1)
        else:
            own, levels = (factor := factor_of(key)).codes, [*factor.levels, "NA "]
            ranks = pd.Index(sort_texts(set(levels))).get_indexer(levels) if as_text else np.arange(len(levels))
        codes = np.unique(codes * len(ranks) + ranks[own], return_inverse=True)[1]
    return codes


def _matches(own: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows of each pair with equal keys, those of the second frame varying fastest."""
    rows = pd.DataFrame({"key": other, "y": range(len(other))}).merge(pd.DataFrame({"key": own, "x": range(len(own))}))
    order = np.lexsort((rows["y"], rows["x"], pd.Index(pd.unique(own)).get_indexer(rows["key"])))
    return rows["x"].to_numpy(np.intp)[order], rows["y"].to_numpy(np.intp)[order]


def _picked(column: Any, rows: np.ndarray) -> Any:
    """Row -1 is missing."""
    if not (rows < 0).any():
        return column[rows]
    return pd.api.extensions.take(pd.array(column) if column.dtype.kind in "biu" else column, rows, allow_fill=True)
