"""Labels: those of the small Series and DataFrames that results are made of, and those of rows that meet."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from pyreg.base.arrays import same_order

_REORDERED = "pyreg.sampled"  # the key in `attrs`


def label_index(labels: Iterable[object]) -> pd.Index:
    """An Index of names or numbers. Names are held as objects, as inferring pandas' text type is slow."""
    if isinstance(labels, range):
        return pd.RangeIndex.from_range(labels)
    items = list(labels)
    return pd.Index(items, dtype=object if items and isinstance(items[0], str) else None)


def reordered(values: Any) -> Any:
    """Mark a fresh Series that R's `sort` or `sample` put in another order: its positions are meant, as in R."""
    if isinstance(values, pd.Series):
        values.attrs[_REORDERED] = True
    return values


def check_row_order(named: Iterable[tuple[Any, Any]]) -> None:
    """Refuse pandas objects, about to be matched by position, that have the same labels in different orders."""
    seen: list[pd.Index] = []
    for name, values in named:
        if isinstance(values, pd.Series | pd.DataFrame) and not values.attrs.get(_REORDERED):
            if any(values.index.equals(labels) for labels in seen):
                continue
            for labels in seen:
                same_order(values, labels, repr(name) if name else "an argument")
            seen.append(values.index)
