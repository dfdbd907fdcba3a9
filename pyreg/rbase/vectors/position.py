"""What `which_min` and `which_max` give: a number that also picks its element out of a Series."""

import sys
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.errors import DataError

# Where pandas calls a key; it also calls the values given to `assign` or `where`, which should stay numbers.
_INDEXING = ("__getitem__", "__setitem__", "<genexpr>")


class Position(float):
    """A place counted from 1. It is no integer, so using it to index an array, which counts from 0, fails loudly.

    pandas calls a key that can be called, which lets `x[position]` and `x.loc[position]` go by place on any labels.
    """

    labels: pd.Index | None = None  # of the Series in which it was found
    name: Any = None  # its label, if that is a name in R

    def __repr__(self) -> str:
        return str(int(self))

    def __getitem__(self, place: int) -> Any:
        """`.drop` tries its argument as a list before it takes it for a label, and so gets the label that is meant."""
        return [float(self) if self.labels is None else self.labels[int(self) - 1]][place]

    def __call__(self, target: pd.Series | pd.DataFrame) -> Any:
        if sys._getframe(2).f_code.co_name not in _INDEXING:
            return float(self)
        place, found_in, labels = int(self) - 1, self.labels, target.index
        if found_in is not None and not found_in.equals(labels):
            labels = target.axes[-1] if found_in.equals(target.axes[-1]) else labels
            label = found_in[place]
            is_renumbered = len(found_in) == len(labels) and not found_in.isin(labels).all()
            if not is_renumbered and label in labels and label not in labels[place : place + 1]:
                raise DataError(
                    f"position {self!r} was found at the label {label}, which is elsewhere in these rows; to go by"
                    " label, use .loc[x.idxmax()] or .idxmin(), or to go by position, .iloc[int(position) - 1]"
                )
        if place >= len(labels):
            raise DataError(f"position {self!r} is past the end: there are {len(labels)}")
        label = labels[place]
        is_whole = isinstance(label, int | np.integer)
        if not labels.is_unique or labels.nlevels > 1 or (is_whole and abs(label) > 2**53):
            return np.arange(len(labels)) == place
        return float(label) if is_whole else label  # .iloc would take a whole number for a place
