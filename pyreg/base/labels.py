"""Labels: those of the small Series and DataFrames that results are made of, and those of rows that meet."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base import hooks
from pyreg.base.errors import DataError

_REORDERED = "pyreg.sampled"  # the key in `attrs`


def label_index(labels: Iterable[object]) -> pd.Index:
    """An Index of names or numbers. Names are held as objects, as inferring pandas' text type is slow."""
    if isinstance(labels, range):
        return pd.RangeIndex.from_range(labels)
    items = list(labels)
    if items and isinstance(items[0], str):
        return hooks.object_index(np.fromiter(items, object, len(items)))
    return pd.Index(items)


def reordered(values: Any) -> Any:
    """Mark a fresh Series that R's `sort` or `sample` put in another order: its positions are meant, as in R."""
    if isinstance(values, pd.Series):
        values.attrs[_REORDERED] = True
    return values


def own_labels(values: Any) -> pd.Index | None:
    """The labels that say which rows `values` belong to, if they have any."""
    return values.index if isinstance(values, pd.Series | pd.DataFrame) and _REORDERED not in values.attrs else None


def same_labels(own: pd.Index | None, labels: pd.Index | None, name: str) -> None:
    """Refuse the rows' `labels` in another order: R would match them by position, and pandas by label."""
    if own is not None and labels is not None and _in_another_order(own, labels):
        raise DataError(
            f"{name} has the labels of the data's rows in another order; to match by label, put it in the data's"
            " order with .loc[data.index] or .reindex(data.index), or to match by position, use .to_numpy()"
        )


def same_order(named: Iterable[tuple[Any, Any]]) -> None:
    """Refuse named arguments, about to be matched by position, that have the same labels in different orders."""
    seen: list[pd.Index] = []
    for name, values in named:
        if (own := own_labels(values)) is not None and not any(own.equals(labels) for labels in seen):
            for labels in seen:
                same_labels(own, labels, repr(name) if name else "an argument")
            seen.append(own)


def _in_another_order(one: pd.Index, other: pd.Index) -> bool:
    """Whether the longer index holds all of the shorter, in another order."""
    short, long = (one, other) if len(one) <= len(other) else (other, one)
    if short.nlevels != long.nlevels or short.equals(long):
        return False
    if short.is_monotonic_increasing and long.is_monotonic_increasing:
        return False
    if short.is_unique and long.is_unique:
        places = long.get_indexer(short)
        return bool((places >= 0).all() and (np.diff(places) < 0).any())
    if len(short) < len(long):
        return False
    codes, _ = short.append(long).factorize()  # repeated labels are the same rows only if each repeats as often
    first, second = np.split(codes, 2)
    return not np.array_equal(first, second) and np.array_equal(np.sort(first), np.sort(second))
