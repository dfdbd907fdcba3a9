"""Names for the array types that the layers pass to each other, and grouping and matching rows."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyreg.base.errors import DataError

Floats = NDArray[Any]
Integers = NDArray[Any]
Booleans = NDArray[Any]


def rows_by_code(codes: Integers, count: int) -> list[Integers]:
    """The positions that hold each code from 0 to `count` - 1."""
    # NumPy sorts 16-bit keys by radix, in linear time.
    order = np.argsort(codes.astype(np.int16) if count < 2**15 else codes, kind="stable")
    ends = np.bincount(codes, minlength=count).cumsum().tolist()
    return [order[start:end] for start, end in zip([0, *ends], ends, strict=False)]


def same_order(values: Any, labels: pd.Index, name: str) -> None:
    """Refuse a Series or DataFrame that has the rows' labels in another order.

    R would match it by position and pandas by label, and nothing says which was meant.
    """
    if isinstance(values, pd.Series | pd.DataFrame) and _reordered(values.index, labels):
        raise DataError(
            f"{name} has the labels of the data's rows in another order; to match by label, put it in the data's"
            " order with .loc[data.index] or .reindex(data.index), or to match by position, use .to_numpy()"
        )


def _reordered(one: pd.Index, other: pd.Index) -> bool:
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
