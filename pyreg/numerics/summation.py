"""Sums and means that are rounded once, on any processor.

R adds in extended precision, and the last bit of a mean decides whether a row is above it. Here each number is split
into a leading part, on a grid so coarse that those add exactly, and a small remainder (Rump, Ogita and Oishi, 2008).
"""

from collections.abc import Iterable
from fractions import Fraction
from functools import reduce
from math import frexp, inf, isfinite, ldexp
from operator import add

import numpy as np

from pyreg.base.arrays import Floats

_CHUNK = 2**15  # fits in the cache
_HUGE = 2.0**1000


def wide_sum(x: Floats) -> Fraction | float:
    """The sum of a vector, to about 27 digits of its largest value; a float only if that is infinite or NaN."""
    sums = [_chunk_sum(x[start : start + _CHUNK]) for start in range(0, len(x), _CHUNK)]
    return reduce(add, sums) if sums else Fraction()


def _chunk_sum(x: Floats) -> Fraction | float:
    low, high = float(x[x.argmin()]), float(x[x.argmax()])
    if not (isfinite(low) and isfinite(high)):
        return low + high
    if (largest := max(high, -low)) > _HUGE:
        return _chunk_sum(x * 2.0**-64) * 2**64
    pivot = ldexp(2.0, frexp(largest)[1] + len(x).bit_length())
    parts = np.add(x, pivot, dtype=float)
    parts -= pivot
    leading, below = np.add.reduce(parts).as_integer_ratio()
    rest, under = np.add.reduce(np.subtract(x, parts, out=parts)).as_integer_ratio()
    return Fraction(leading * under + rest * below, below * under)


def rounded(sums: Iterable[Fraction | float], divisor: int = 1) -> float:
    """The nearest double to the total of some wide sums over `divisor`; NaN if that is zero."""
    total = reduce(add, list(sums) or [0.0])
    top, bottom = (total, 1) if isinstance(total, float) else total.as_integer_ratio()
    try:
        return top / (bottom * int(divisor)) if divisor else np.nan
    except OverflowError:
        return inf if total > 0 else -inf


def accurate_sum(x: Floats, divisor: int = 1) -> float:
    """The sum of a vector over `divisor`, which gives the mean if it is the length."""
    return rounded([wide_sum(x)], divisor)
