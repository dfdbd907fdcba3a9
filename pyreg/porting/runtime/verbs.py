"""The few of dplyr's verbs whose rows no single method of pandas gives in the same order."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.errors import DataError
from pyreg.porting.runtime.cells import is_frame
from pyreg.porting.runtime.columns import as_series, stacked, with_gaps, without_gaps
from pyreg.porting.runtime.parts import places


def sliced(frame: pd.DataFrame, rows: Any) -> pd.DataFrame:
    """dplyr's `slice`, which passes over rows that are not there."""
    found = places(rows, len(frame))[0]
    return frame.iloc[found[(found >= 0) & (found < len(frame))]]


def joined(
    x: pd.DataFrame, y: pd.DataFrame, how: str, by: Any = None, suffix: Sequence[str] = (".x", ".y")
) -> pd.DataFrame:
    """dplyr's joins: the rows of `x` in their order, then any that only `y` has."""
    by = [name for name in x if name in y] if by is None else by
    y = y.rename(columns={theirs: ours for ours, theirs in by.items()}) if isinstance(by, Mapping) else y
    keys = [by] if isinstance(by, str) else list(by)

    def has_match(a: pd.DataFrame, b: pd.DataFrame) -> np.ndarray:
        return a[keys].merge(b[keys].drop_duplicates(), how="left", indicator=True)["_merge"].eq("both").to_numpy()

    if how in ("semi", "anti"):
        return x[has_match(x, y) == (how == "semi")]
    x, y, options = with_gaps(x), with_gaps(y), {"on": keys, "suffixes": tuple(suffix)}
    rows = (x if how in ("left", "full") else x[has_match(x, y)]).merge(y, how="left", **options)
    if how in ("right", "full") and not (found := has_match(y, x)).all():
        rows = pd.concat([rows, x.iloc[:0].merge(y[~found], how="right", **options)])
    return without_gaps(rows.reset_index(drop=True))


def group_rows(frame: pd.DataFrame, keys: Sequence[str], sort: bool = True) -> list[np.ndarray]:
    """The places of each group's rows: in the order of the keys, or without `sort` in that of first appearance."""
    if not keys:
        return [np.arange(len(frame))]
    codes = frame.groupby(list(keys), observed=True, dropna=False, sort=sort).ngroup().to_numpy()
    order = np.argsort(codes, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)


def _pieces(frame: pd.DataFrame, keys: Sequence[str], sort: bool, rowwise: bool) -> list[tuple[np.ndarray, Any]]:
    """Each group's places and rows. A row of a `rowwise` frame is a dict, in which each value stands alone."""
    if not rowwise:
        return [(rows, frame.iloc[rows]) for rows in group_rows(frame, keys, sort)]
    # Only a column can hold a factor's levels.
    cells = {
        name: [x.iloc[[row]] for row in range(len(x))] if x.dtype == "category" else x.tolist()
        for name, x in frame.items()
    }
    return [(np.array([row]), {name: values[row] for name, values in cells.items()}) for row in range(len(frame))]


def with_keys(keys: pd.DataFrame, part: pd.DataFrame) -> pd.DataFrame:
    """`part`, after those columns of the one row `keys` that it lacks."""
    absent = [key for key in keys if key not in part]
    front = keys[absent].iloc[np.zeros(len(part), int)].set_axis(part.index)
    return pd.concat([front, part], axis=1) if absent else part


def each_group(
    frame: pd.DataFrame,
    keys: list[str],
    make: Callable[[Any], Any],
    sort: bool = True,
    rowwise: bool = False,
    hide_keys: bool = False,
) -> pd.DataFrame:
    """The frames that `make` gives for each group, one below the other, with the keys in front if they lack them."""
    return stacked(
        with_keys(frame[keys].iloc[rows[:1]], make(piece.drop(columns=keys) if hide_keys else piece))
        for rows, piece in _pieces(frame, keys, sort, rowwise)
    )


def within_groups(frame: pd.DataFrame, keys: list[str], compute: Callable[[Any], Any], rowwise: bool = False) -> Any:
    """A column, or a frame of them, that is computed for each group apart."""
    parts, is_column = [], True
    for rows, piece in _pieces(frame, keys, True, rowwise):
        values = compute(piece)
        is_column = not is_frame(values)
        part = as_series(values).to_frame("values") if is_column else values
        if len(part) not in (1, len(rows)):
            raise DataError(f"a group of {len(rows)} rows cannot take {len(part)} values")
        parts.append(part.iloc[np.arange(len(rows)) % max(len(part), 1)].set_axis(rows))
    whole = stacked(parts).sort_index().set_axis(frame.index)
    return whole["values"] if is_column else whole
