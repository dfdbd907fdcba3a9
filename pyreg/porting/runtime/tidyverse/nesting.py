"""Frames within frames."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pyreg.base.errors import DataError
from pyreg.porting.runtime.cells import is_frame
from pyreg.porting.runtime.columns import Selection, is_list_column, list_column, selected, stacked
from pyreg.porting.runtime.tibbles import Tibble, as_tibble
from pyreg.porting.runtime.tidyverse.building import tibble
from pyreg.porting.runtime.verbs import group_rows

__all__ = ["group_split", "nest", "nest_by", "unnest"]


class _TypedItem(Tibble):
    """One of the frames of `nest_by`, whose column tells their width."""

    @property
    def list_type(self) -> str:
        return f"list<tibble[,{self.shape[1]}]>"


def nest(frame: pd.DataFrame, by: Selection, name: str = "data", sort: bool = False) -> Tibble:
    """A row for each group, whose other columns are a tibble in the column `name`."""
    keys = [key for key in frame if key in selected(frame, by)] if not sort else selected(frame, by)
    groups, inner = group_rows(frame, keys, sort), frame.drop(columns=keys)
    items = list_column([as_tibble(inner.iloc[rows]) for rows in groups])
    return tibble(frame[keys].iloc[[rows[0] for rows in groups]], {name: items})


def nest_by(frame: pd.DataFrame, by: Sequence[str]) -> Tibble:
    nested = nest(frame, by, sort=True)
    return nested.assign(data=list_column([_TypedItem(item) for item in nested["data"]]))


def group_split(frame: pd.DataFrame, by: Sequence[str], keep: bool = True) -> list[Tibble]:
    shown = frame if keep else frame.drop(columns=list(by))
    return [as_tibble(shown.iloc[rows]) for rows in group_rows(frame, by)]


def unnest(frame: pd.DataFrame, columns: Selection | None = None, names_sep: str | None = None) -> Tibble:
    """With the rows of the frames or vectors in these columns, or in all list columns, spread out in their place."""
    lists = [name for name, column in frame.items() if is_list_column(column)]
    picked = [name for name in lists if columns is None or name in selected(frame, columns)]
    items = {name: [x if is_frame(x) else tibble({name: x}) for x in frame[name]] for name in picked}
    sizes = np.array([[len(x) if x.shape[1] else 0 for x in each] for each in items.values()] or [[1] * len(frame)])
    counts = np.where(sizes.min(axis=0) == 0, 0, sizes.max(axis=0))
    if ((sizes != counts) & (sizes > 1)).any():
        raise DataError(f"the items of {picked} in one row differ in length")
    parts = []
    for name in frame:
        if name not in items:
            parts.append(frame[[name]].iloc[np.repeat(np.arange(len(frame)), counts)])
            continue
        part = stacked(x.iloc[np.arange(n) % max(len(x), 1)] for x, n in zip(items[name], counts, strict=True) if n)
        parts.append(part.add_prefix(name + names_sep) if names_sep and is_frame(frame[name].iloc[0]) else part)
    names = [name for part in parts for name in part]
    if len(set(names)) < len(names):
        raise DataError(f"unnest would repeat {max(names, key=names.count)!r}")
    return tibble(*parts)
