"""Telling whether a Dask frame gives the same rows on each pass. Their order may differ, as it does after a shuffle."""

from collections.abc import Iterable
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from pyreg.base.errors import DataError

# A sum over the rows for each column, and one for the set of them, which shows which values share a row.
Fingerprint = dict[Any, int]
_MODULUS = 2**64
_ROWS_IN_CACHE = 32_768
_MISSING = np.uint64(0x9E3779B97F4A7C15)


def rows_changed() -> NoReturn:
    raise DataError(
        "the Dask frame gave other rows than on an earlier pass, as when its files change or its graph draws random "
        "numbers; fix the rows with data.persist() or a seed, and fit again"
    )


def fingerprint(partition: pd.DataFrame) -> Fingerprint:
    columns = [_bits(column) for _, column in partition.items()]
    sums = np.zeros(len(columns) + 1, np.uint64)
    for start in range(0, len(partition), _ROWS_IN_CACHE):
        parts = [bits[start : start + _ROWS_IN_CACHE] for bits in columns]
        rows, found = np.zeros(min(_ROWS_IN_CACHE, len(partition) - start), np.uint64), []
        for part in parts:
            rows += part
            found.append(np.einsum("i->", part))
        sums += np.array([*found, pd.util.hash_array(rows).sum()], np.uint64)
    return dict(zip([*partition.columns, frozenset(partition.columns)], sums.tolist(), strict=True))


def add_fingerprints(parts: Iterable[Fingerprint]) -> Fingerprint:
    total: Fingerprint = {}
    for part in parts:
        total |= {key: (total.get(key, 0) + value) % _MODULUS for key, value in part.items()}
    return total


def hash_of(found: Fingerprint) -> int:
    return sum(found.values()) % _MODULUS


def _bits(column: pd.Series) -> np.ndarray:
    if column.dtype.kind in "fiub":
        numbers = (
            column.to_numpy(float) if isinstance(column.dtype, np.dtype) else column.to_numpy(float, na_value=np.nan)
        )
        return numbers.view(np.uint64)
    if column.dtype.kind in "Mm":
        return pd.util.hash_pandas_object(column, index=False).to_numpy()
    is_coded = isinstance(column.dtype, pd.CategoricalDtype)
    codes, distinct = (column.array.codes, column.dtype.categories) if is_coded else pd.factorize(column)
    return np.append(pd.util.hash_array(np.asarray(distinct, object), categorize=False), _MISSING).take(codes)
