"""The Shapiro-Wilk test, by Royston's approximations (1992, 1995)."""

from math import asin, log, pi, sqrt
from typing import Any

import numpy as np
from scipy import special

from pyreg.base.arguments import checked
from pyreg.base.arrays import Floats
from pyreg.base.call_site import argument_texts
from pyreg.base.errors import DataError, LimitError
from pyreg.htests.samples.inputs import observed, sample
from pyreg.report.htest import HTest

_MOST_VALUES = 5000
# Polynomials in 1 / sqrt(n) that correct the two outermost weights.
_CORRECTIONS = (
    (0, 0.221157, -0.147981, -2.07119, 4.434685, -2.706056),
    (0, 0.042981, -0.293762, -1.752461, 5.682633, -3.582633),
)


@checked
def shapiro_test(x: Any) -> HTest:
    """Test whether 3 to 5,000 values come from a normal distribution. Missing values are left out.

    >>> round(shapiro_test(data("mtcars")["mpg"]).p_value, 4)
    0.1229
    """
    name = argument_texts("shapiro_test", {"x": x})["x"]
    values = np.sort(observed(sample(x, name), name))
    if (n := len(values)) > _MOST_VALUES:
        raise LimitError(f"{name!r} has {n:,} values, but the test holds for at most 5,000; look at qqnorm instead")
    if n < 3:
        raise DataError(f"{name!r} has {n} values that are not missing; the test needs at least 3")
    if values[0] == values[-1]:
        raise DataError(f"all the values of {name!r} are the same, so their shape cannot be tested")
    centred = (values - values.sum() / n) / (values[-1] - values[0])
    spans = centred[: -(n // 2) - 1 : -1] - centred[: n // 2]
    w = min(1.0, float(_weights(n) @ spans) ** 2 / float(centred @ centred))
    return HTest(method="Shapiro-Wilk normality test", data_name=name, statistic={"W": w}, p_value=_pvalue(w, n))


def _polynomial(coefficients: tuple[float, ...], x: float) -> float:
    return sum(coefficient * x**power for power, coefficient in enumerate(coefficients))


def _weights(n: int) -> Floats:
    """The weights of the upper half of the order statistics, from the largest down."""
    if n == 3:
        return np.array([sqrt(0.5)])
    scores = -special.ndtri((np.arange(n // 2) + 0.625) / (n + 0.25))
    size, ends = sqrt(2 * scores @ scores), 2 if n > 5 else 1
    outer = [scores[i] / size + _polynomial(_CORRECTIONS[i], 1 / sqrt(n)) for i in range(ends)]
    inner = scores[ends:]
    return np.concatenate([outer, inner * sqrt((0.5 - sum(weight**2 for weight in outer)) / (inner @ inner))])


def _pvalue(w: float, n: int) -> float:
    if n == 3:
        return max(0.0, 6 / pi * (asin(sqrt(w)) - pi / 3))
    if w == 1:
        return 1.0
    y = log(1 - w)
    if n <= 11:
        y = -log(-2.273 + 0.459 * n - y)
        mean = _polynomial((0.544, -0.39978, 0.025054, -6.714e-4), n)
        log_sd = _polynomial((1.3822, -0.77857, 0.062767, -0.0020322), n)
    else:
        mean = _polynomial((-1.5861, -0.31082, -0.083751, 0.0038915), log(n))
        log_sd = _polynomial((-0.4803, -0.082676, 0.0030302), log(n))
    return float(special.ndtr((mean - y) / np.exp(log_sd)))
