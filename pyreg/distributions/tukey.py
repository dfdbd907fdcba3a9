"""The studentized range, on which Tukey's intervals rest.

Both integrals are of smooth functions that die away at either end, where the trapezoid rule converges geometrically.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

from pyreg.base.arguments import checked
from pyreg.base.arrays import Floats
from pyreg.distributions.tails import elementwise, probability, quantile
from pyreg.report.arrays import printed

_KNOWN_VARIANCE_DF = 25_000  # with more degrees of freedom, R takes the variance as known
_NEGLECTED = 1e-17
_BLOCK = 2048


@printed
@checked
def ptukey(q: Any, nmeans: Any, df: Any, nranges: Any = 1, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The probability that the studentized range of `nmeans` means is at most `q`, or above it.

    >>> round(ptukey(3.5, nmeans=3, df=20), 6)
    0.944108
    """

    def compute(q: Floats, nmeans: Floats, df: Floats, nranges: Floats) -> Floats:
        def tail(lower: bool) -> Floats:
            return _by_parameters(_tail, q, lower, nmeans, df, nranges)

        return probability(tail, lower_tail, log_p)

    return elementwise(compute, q=q, nmeans=nmeans, df=df, nranges=nranges)


@printed
@checked
def qtukey(p: Any, nmeans: Any, df: Any, nranges: Any = 1, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The quantile of the studentized range.

    >>> round(qtukey(0.95, nmeans=3, df=20), 4)
    3.5779
    """

    def compute(p: Floats, nmeans: Floats, df: Floats, nranges: Floats) -> Floats:
        return quantile(lambda p, lower: _by_parameters(_point, p, lower, nmeans, df, nranges), p, lower_tail, log_p)

    return elementwise(compute, p=p, nmeans=nmeans, df=df, nranges=nranges)


def _by_parameters(compute: Callable[..., Floats], x: Floats, lower: bool, *parameters: Floats) -> Floats:
    """`compute` once for each distinct set of parameters, over blocks of the values that share it."""
    x, *spread = np.broadcast_arrays(x, *parameters)
    result = np.full(x.size, np.nan)
    for nmeans, df, nranges in set(np.broadcast(*parameters)):
        if 2 <= nmeans < np.inf and df >= 2 and 1 <= nranges < np.inf:
            chosen = np.flatnonzero((spread[0] == nmeans) & (spread[1] == df) & (spread[2] == nranges) & (x == x))
            for start in range(0, len(chosen), _BLOCK):
                block = chosen[start : start + _BLOCK]
                result[block] = compute(
                    x.flat[block], lower, nmeans, df if df <= _KNOWN_VARIANCE_DF else np.inf, nranges
                )
    return result.reshape(x.shape)


def _range_tail(width: Floats, lower: bool, nmeans: float, nranges: float) -> Floats:
    """A tail of the range of standard normal values, integrating over the largest of them."""
    largest = np.arange(-8, 12, 0.5 / np.sqrt(1 + np.log(nmeans)) ** 1.3)
    below = special.ndtr(largest)
    weights = np.exp(-(largest**2) / 2) * below ** (nmeans - 1)
    log_within = (nmeans - 1) * np.log1p(-np.minimum(special.ndtr(largest - width[:, None]) / below, 1))
    if lower:
        return (np.exp(log_within) @ (weights / weights.sum())) ** nranges
    return -np.expm1(nranges * np.log1p(np.maximum(np.expm1(log_within) @ (weights / weights.sum()), -1)))


def _tail(q: Floats, lower: bool, nmeans: float, df: float, nranges: float) -> Floats:
    """The range's tail averaged over the log of the estimated scale, on a lattice that all values of `q` share."""
    if df == np.inf:
        tail = _range_tail(np.maximum(q, 0), lower, nmeans, nranges)
    else:
        step = 0.55 / np.sqrt(2 * df + 10 + 4 * np.log(nmeans * nranges) ** 2)
        least, most = np.log([special.gammaincinv(df / 2, _NEGLECTED), special.gammainccinv(df / 2, _NEGLECTED)]) / 2
        centre = np.log(np.clip(q, 1e-100, 1e100))[:, None] - np.log(df / 2) / 2
        lattice = np.floor((centre + least) / step) + np.arange((most - least) / step + 2)
        log_variance = 2 * (lattice * step - centre - np.log(df / 2) / 2)
        weights = np.exp(df / 2 * (log_variance - np.expm1(log_variance)))
        points, places = np.unique(lattice.ravel(), return_inverse=True)
        tails = _range_tail(np.exp(points * step), lower, nmeans, nranges)[places].reshape(lattice.shape)
        tail = (tails * weights).sum(axis=1) / weights.sum(axis=1)
    return np.where(q <= 0, not lower, np.where(q == np.inf, lower, np.minimum(tail, 1)))


def _point(p: Floats, lower: bool, nmeans: float, df: float, nranges: float) -> Floats:
    """Secant steps in log q on the probit scale, where the tail is nearly straight, from Bonferroni's bound."""
    inside = np.where((p > 0) & (p < 1), p, 0.5)
    beyond = (1 - inside if lower else inside) / (nranges * nmeans * (nmeans - 1))
    bound = np.log(-np.sqrt(2) * special.stdtrit(min(df, 1e10), np.minimum(beyond, 0.49)))

    def miss(log_q: Floats) -> Floats:
        tail = np.clip(_tail(np.exp(log_q), lower, nmeans, df, nranges), 1e-300, 1 - 1e-16)
        return special.ndtri(tail) - special.ndtri(inside)

    previous, current = bound, bound - 0.02
    previous_miss = miss(previous)
    for _ in range(100):
        current_miss = miss(current)
        change = current_miss * (current - previous) / (current_miss - previous_miss)
        change = np.where(np.isfinite(change) & (np.abs(current - previous) > 1e-12), np.clip(change, -1, 1), 0)
        previous, previous_miss, current = current, current_miss, current - change
        if np.abs(change).max() < 1e-9:
            break
    return np.where(p == inside, np.exp(current), np.where(p == lower, np.inf, 0))
