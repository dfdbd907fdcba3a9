"""Names for the array types that the layers pass to each other, and grouping rows by code."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[Any]
Integers = NDArray[Any]
Booleans = NDArray[Any]


def rows_by_code(codes: Integers, count: int) -> list[Integers]:
    """The positions that hold each code from 0 to `count` - 1."""
    # NumPy sorts 16-bit keys by radix, in linear time.
    order = np.argsort(codes.astype(np.int16) if count < 2**15 else codes, kind="stable")
    ends = np.bincount(codes, minlength=count).cumsum().tolist()
    return [order[start:end] for start, end in zip([0, *ends], ends, strict=False)]
