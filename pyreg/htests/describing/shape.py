"""Skewness and kurtosis, in the three types of Joanes and Gill (1998)."""

from math import nan, sqrt
from typing import Any

import numpy as np

from pyreg.base.arguments import checked
from pyreg.base.errors import ArgumentError, DataError
from pyreg.htests.samples.inputs import sample


@checked
def skewness(x: Any, na_rm: bool = False, type: int = 3) -> float:
    """The skewness, as in e1071. `type` 1 is the plain ratio of moments, as in the moments package, and 2 is SPSS's.

    >>> round(skewness(data("mtcars")["mpg"]), 4)
    0.6107
    """
    ratio, n = _moment_ratio(x, 3, na_rm, type)
    return ratio * sqrt(n * (n - 1)) / (n - 2) if type == 2 else ratio * (1 - (type == 3) / n) ** 1.5


@checked
def kurtosis(x: Any, na_rm: bool = False, type: int = 3) -> float:
    """The kurtosis less 3, as in e1071; `type` is as in `skewness`.

    >>> round(kurtosis(data("mtcars")["mpg"]), 4)
    -0.3728
    """
    ratio, n = _moment_ratio(x, 4, na_rm, type)
    if type == 2:
        return ((n + 1) * (ratio - 3) + 6) * (n - 1) / ((n - 2) * (n - 3))
    return ratio * (1 - (type == 3) / n) ** 2 - 3


def _moment_ratio(x: Any, power: int, na_rm: bool, type: int) -> tuple[float, int]:
    if type not in (1, 2, 3):
        raise ArgumentError(f"type={type!r} should be 1, 2 or 3")
    values = sample(x, "x")
    values = values[values == values] if na_rm else values
    if type == 2 and len(values) < power:
        raise DataError(f"type=2 needs at least {power} values, but there are {len(values)}")
    if not len(values) or not np.isfinite(values).all() or not np.ptp(values):
        return nan, max(len(values), 1)
    scaled = (values - values.mean()) / values.std()
    return float((scaled**power).mean()), len(values)
