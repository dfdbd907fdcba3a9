"""The few of dplyr's and tidyr's verbs whose rows no single method of pandas gives in the same order."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.errors import DataError
from pyreg.porting.runtime.parts import places


def by_position(values: Any) -> Any:
    """Without the labels on which pandas would align them."""
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        values = values.iloc[:, 0]
    return values if not isinstance(values, pd.Series) else values.array if len(values) != 1 else values.iloc[0]


def sliced(frame: pd.DataFrame, rows: Any) -> pd.DataFrame:
    """dplyr's `slice`, which passes over rows that are not there."""
    found = places(rows, len(frame))[0]
    return frame.iloc[found[(found >= 0) & (found < len(frame))]]


def joined(x: pd.DataFrame, y: pd.DataFrame, how: str, by: Any = None) -> pd.DataFrame:
    """dplyr's joins: the rows of `x` in their order, then any that only `y` has."""
    by = [name for name in x if name in y] if by is None else by
    y = y.rename(columns={theirs: ours for ours, theirs in by.items()}) if isinstance(by, Mapping) else y
    keys = list(by)

    def has_match(a: pd.DataFrame, b: pd.DataFrame) -> np.ndarray:
        return a[keys].merge(b[keys].drop_duplicates(), how="left", indicator=True)["_merge"].eq("both").to_numpy()

    if how in ("semi", "anti"):
        return x[has_match(x, y) == (how == "semi")]
    options = {"on": keys, "suffixes": (".x", ".y")}
    matched = (x if how in ("left", "full") else x[has_match(x, y)]).merge(y, how="left", **options)
    if how in ("left", "inner") or (found := has_match(y, x)).all():
        return matched.reset_index(drop=True)
    return pd.concat([matched, x.iloc[:0].merge(y[~found], how="right", **options)], ignore_index=True)


def lengthened(frame: pd.DataFrame, columns: Any, names: str, values: str, by_column: bool = False) -> pd.DataFrame:
    """tidyr's `pivot_longer`, which goes row by row; with `by_column`, its `gather`."""
    columns = columns(frame) if callable(columns) else columns
    long = frame.reset_index(drop=True).melt(frame.columns.drop(columns), columns, names, "\0", ignore_index=False)
    return (long if by_column else long.sort_index(kind="stable")).rename(columns={"\0": values})


def widened(frame: pd.DataFrame, names: str, values: str, sort: bool = False) -> pd.DataFrame:
    """tidyr's `pivot_wider`, with rows and columns in the order of first appearance; with `sort`, its `spread`."""
    keys = [name for name in frame if name not in (names, values)]
    if frame.duplicated([*keys, names]).any():
        raise DataError(f"some rows have more than one {values!r} for the same {names!r}")
    rows = frame.groupby(keys, sort=sort, observed=True, dropna=False).ngroup() if keys else np.zeros(len(frame), int)
    long = frame.set_axis(np.asarray(rows))
    wide = long.pivot(columns=names, values=values)
    wide = (wide if sort else wide[list(pd.unique(frame[names]))]).rename(columns=str).rename_axis(columns=None)
    return pd.concat([long.loc[~long.index.duplicated(), keys].sort_index(), wide], axis=1)


def _groups(frame: pd.DataFrame, keys: list[str]) -> list[np.ndarray]:
    """The places of each group's rows, in dplyr's order."""
    codes = frame.groupby(keys, observed=True, dropna=False).ngroup().to_numpy()
    order = np.argsort(codes, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)


def each_group(frame: pd.DataFrame, keys: list[str], make: Callable[[pd.DataFrame], pd.DataFrame]) -> pd.DataFrame:
    """The frames that `make` gives for each group, one below the other, with the keys in front if they lack them."""
    made = []
    for rows in _groups(frame, keys):
        part = make(frame.iloc[rows])
        if absent := [key for key in keys if key not in part]:
            part = pd.concat([frame[absent].iloc[rows[:1].repeat(len(part))].set_axis(part.index), part], axis=1)
        made.append(part)
    return pd.concat(made)


def within_groups(frame: pd.DataFrame, keys: list[str], compute: Callable[[pd.DataFrame], Any]) -> pd.Series:
    """A column that is computed for each group apart."""
    groups = _groups(frame, keys)
    parts = [pd.Series(by_position(compute(frame.iloc[rows])), rows) for rows in groups]
    return pd.concat(parts).sort_index().set_axis(frame.index)
