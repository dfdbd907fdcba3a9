"""Labels for the small Series and DataFrames that results are made of."""

from collections.abc import Iterable

import pandas as pd


def label_index(labels: Iterable[object]) -> pd.Index:
    """An Index of names or numbers. Names are held as objects, as inferring pandas' text type is slow."""
    if isinstance(labels, range):
        return pd.RangeIndex.from_range(labels)
    items = list(labels)
    return pd.Index(items, dtype=object if items and isinstance(items[0], str) else None)
