"""R's random numbers from the distributions that are drawn by way of simpler ones."""

from math import exp, inf, log, sqrt
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_count, checked
from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import ArgumentError
from pyreg.distributions.random.sampling import (
    FINITE,
    NOT_NEGATIVE,
    POSITIVE,
    Rule,
    checked_parameter,
    draw_arguments,
    rbinom,
    rnorm,
    scaled_draws,
)
from pyreg.distributions.random.stream import STREAM
from pyreg.distributions.random.variates import (
    Draw,
    exponential_variate,
    gamma_variate,
    poisson_variate,
    repeated,
    variates,
)
from pyreg.numerics.compiled import helper
from pyreg.report.arrays import printed, printed_matrix

_SHAPE: Rule = (lambda v: (v > 0) & (v < inf), "positive and finite")
# The bounds keep every count within an integer.
_CHANCE: Rule = (lambda v: (v >= 1e-15) & (v <= 1), "between 1e-15 and 1")
_LARGEST_MEAN = 1e15
_LOG_4, _LOG_5_PLUS_1 = 1.3862944, 2.609438  # as the paper rounds them


@helper
def _beta(u: Floats, at: int, first: float, second: float) -> Draw:
    """Cheng (1978): algorithm BB if both shapes are above 1, else BC."""
    low, high, total = min(first, second), max(first, second), first + second
    if low > 1:
        spread = sqrt((total - 2) / (2 * low * high - total))
        while True:
            u1, u2, at = u[at], u[at + 1], at + 2
            v = spread * log(u1 / (1 - u1))
            w, z, r = low * exp(v), u1 * u1 * u2, (low + 1 / spread) * v - _LOG_4
            s = low + r - w
            if s + _LOG_5_PLUS_1 >= 5 * z or s > log(z) or r + total * log(total / (high + w)) >= log(z):
                return (w if first == low else high) / (high + w), at
    delta = 1 + high - low
    k1, k2 = delta * (0.0138889 + 0.0416667 * low) / (high / low - 0.777778), 0.25 + (0.5 + 0.25 / delta) * low
    while True:
        u1, u2, at = u[at], u[at + 1], at + 2
        v, z = log(u1 / (1 - u1)) / low, u1 * u1 * u2
        w = min(high * exp(min(v, 709.0)), 1e308)
        if (0.25 * u2 + z - u1 * u2 >= k1) if u1 < 0.5 else (z > 0.25 and z >= k2):
            continue
        if (u1 >= 0.5 and z <= 0.25) or total * (log(total / (low + w)) + v) - _LOG_4 >= log(z):
            return (low if first == low else w) / (low + w), at


@helper
def _variance_ratio(u: Floats, at: int, df1: float, df2: float) -> Draw:
    above = below = 1.0
    if df1 < inf:
        above, at = gamma_variate(u, at, df1 / 2, 0.0)
        above = 2 * above / df1
    if df2 < inf:
        below, at = gamma_variate(u, at, df2 / 2, 0.0)
        below = 2 * below / df2
    return above / below if below > 0 else inf, at


@helper
def _negative_binomial(u: Floats, at: int, size: float, scale: float) -> Draw:
    if scale == 0:
        return 0.0, at
    mean, at = gamma_variate(u, at, size, 0.0)
    return poisson_variate(u, at, mean * scale, 0.0)


@helper
def _geometric(u: Floats, at: int, scale: float, _: float) -> Draw:
    mean, at = exponential_variate(u, at)
    return poisson_variate(u, at, mean * scale, 0.0)


_BETA, _RATIO, _NBINOM, _GEOM = map(repeated, (_beta, _variance_ratio, _negative_binomial, _geometric))


@printed
def rlnorm(n: Any, meanlog: Any = 0, sdlog: Any = 1) -> Floats:
    """`n` numbers whose logarithms are normal.

    >>> set_seed(1)
    >>> rlnorm(2).round(4)
    [1] 0.5345 1.2016
    """
    return np.exp(rnorm(*draw_arguments(n, meanlog=(meanlog, FINITE), sdlog=(sdlog, NOT_NEGATIVE))))


@printed
def rlogis(n: Any, location: Any = 0, scale: Any = 1) -> Floats:
    """`n` logistic numbers.

    >>> set_seed(1)
    >>> rlogis(2).round(4)
    [1] -1.0175 -0.5231
    """
    count, location, scale = draw_arguments(n, location=(location, FINITE), scale=(scale, NOT_NEGATIVE))
    return location + scaled_draws(count, scale, lambda k: np.log((u := STREAM.uniforms(k)) / (1 - u)))


@printed
def rcauchy(n: Any, location: Any = 0, scale: Any = 1) -> Floats:
    """`n` Cauchy numbers.

    >>> set_seed(1)
    >>> rcauchy(2).round(4)
    [1] 1.1025 2.3538
    """
    count, location, scale = draw_arguments(n, location=(location, FINITE), scale=(scale, NOT_NEGATIVE))
    return location + scaled_draws(count, scale, lambda k: np.tan(np.pi * STREAM.uniforms(k)))


@printed
def rweibull(n: Any, shape: Any, scale: Any = 1) -> Floats:
    """`n` Weibull numbers.

    >>> set_seed(1)
    >>> rweibull(2, shape=2).round(4)
    [1] 1.1516 0.9942
    """
    count, shape, scale = draw_arguments(n, shape=(shape, _SHAPE), scale=(scale, NOT_NEGATIVE))
    return scaled_draws(count, scale, lambda k, a: (-np.log(STREAM.uniforms(k))) ** (1 / a), shape)


@printed
def rf(n: Any, df1: Any, df2: Any) -> Floats:
    """`n` numbers from the F distribution.

    >>> set_seed(1)
    >>> rf(2, 3, 10).round(4)
    [1] 0.2025 1.6457
    """
    return variates(_RATIO, *draw_arguments(n, df1=(df1, POSITIVE), df2=(df2, POSITIVE)))


@printed
def rbeta(n: Any, shape1: Any, shape2: Any) -> Floats:
    """`n` beta numbers.

    >>> set_seed(1)
    >>> rbeta(2, 2, 5).round(4)
    [1] 0.1755 0.3243
    """
    return variates(_BETA, *draw_arguments(n, shape1=(shape1, _SHAPE), shape2=(shape2, _SHAPE)))


@printed
def rnbinom(n: Any, size: Any, prob: Any = None, mu: Any = None) -> Integers:
    """`n` counts of the failures before `size` successes; give `prob` or the mean, `mu`.

    >>> set_seed(1)
    >>> rnbinom(5, size=2, mu=4)
    [1] 3 2 2 2 2
    """
    if (prob is None) == (mu is None):
        raise ArgumentError("give either prob or mu")
    given = {"prob": (prob, _CHANCE)} if mu is None else {"mu": (mu, NOT_NEGATIVE)}
    count, size, other = draw_arguments(n, size=(size, _SHAPE), **given)
    scale = (1 - other) / other if mu is None else other / size
    if np.any(scale * np.maximum(size, 1) > _LARGEST_MEAN):
        raise ArgumentError(
            f"the counts would be too large; the mean, and mu / size, should be below {_LARGEST_MEAN:g}"
        )
    return variates(_NBINOM, count, size, scale).astype(np.int64)


@printed
def rgeom(n: Any, prob: Any) -> Integers:
    """`n` counts of the failures before the first success.

    >>> set_seed(1)
    >>> rgeom(5, 0.2)
    [1]  2  2 12  0  5
    """
    count, prob = draw_arguments(n, prob=(prob, _CHANCE))
    return variates(_GEOM, count, (1 - prob) / prob).astype(np.int64)


@printed_matrix
@checked
def rmultinom(n: int, size: int, prob: Any) -> Any:
    """A matrix of `n` columns, each of which shares out `size` trials in proportion to `prob`.

    >>> set_seed(1)
    >>> rmultinom(2, 10, [0.2, 0.3, 0.5]).tolist()
    [[1, 2], [3, 5], [6, 3]]
    """
    shares, size = checked_parameter("prob", prob, NOT_NEGATIVE), check_count("size", size, 0)
    if not shares.any():
        raise ArgumentError("prob should have a positive value")
    shares = shares / shares.sum()
    # A share of exactly one half is drawn otherwise than one just above, so the rest is kept in extended precision.
    rests = np.cumsum(np.append(shares.astype(np.longdouble).sum(), -shares[:-1]))
    counts = np.zeros((len(shares), check_count("n", n, 0)), np.int64)
    for column in counts.T:
        left = size
        for k in np.flatnonzero(shares[:-1]):
            if left:
                column[k] = rbinom(1, left, float(shares[k] / max(rests[k], shares[k])))[0]
                left -= int(column[k])
        column[-1] = left
    return pd.DataFrame(counts, index=prob.index) if isinstance(prob, pd.Series) else counts
