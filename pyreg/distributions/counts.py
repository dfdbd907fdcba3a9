"""R's probability, distribution and quantile functions for counts: binomial and Poisson."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

from pyreg.base.arguments import checked
from pyreg.base.arrays import Floats
from pyreg.base.errors import DataWarning, warn
from pyreg.distributions.tails import beta_probability, density, elementwise, gamma_probability, quantile
from pyreg.report.arrays import printed

SLACK = 1e-7  # how far from a whole number a count may lie


@printed
@checked
def dbinom(x: Any, size: Any, prob: Any, log: bool = False) -> Any:
    """The binomial probability of `x` successes in `size` trials.

    >>> round(dbinom(2, 10, 0.5), 8)
    0.04394531
    """

    def compute(x: Floats, size: Floats, prob: Floats) -> Floats:
        n, k = _trials(size, prob), whole_counts(x)
        ways = -np.log1p(n) - special.betaln(k + 1, n - k + 1)
        logs = np.where((k == 0) | (k == n), 0 * n, ways) + special.xlogy(k, prob) + special.xlog1py(n - k, -prob)
        return density(np.where((k < 0) | (k > n), 0 * n - np.inf, logs), log)

    return elementwise(compute, x=x, size=size, prob=prob)


@printed
@checked
def pbinom(q: Any, size: Any, prob: Any, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The binomial probability of at most `q` successes, or of more.

    >>> round(pbinom(2, 10, 0.5), 7)
    0.0546875
    """

    def compute(q: Floats, size: Floats, prob: Floats) -> Floats:
        return _binomial_tail(np.floor(q + SLACK), _trials(size, prob), prob, lower_tail, log_p)

    return elementwise(compute, q=q, size=size, prob=prob)


@printed
@checked
def qbinom(p: Any, size: Any, prob: Any, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The smallest number of successes whose `pbinom` reaches `p`.

    >>> qbinom(0.5, 10, 0.3)
    3.0
    """

    def compute(p: Floats, size: Floats, prob: Floats) -> Floats:
        n = _trials(size, prob)

        def inverse(p: Floats, lower: bool) -> Floats:
            return first_count(
                lambda k: _binomial_tail(k, n, prob, lower, False), p, lower, n, np.where(prob == 0, 0, n)
            )

        return quantile(inverse, p, lower_tail, log_p)

    return elementwise(compute, p=p, size=size, prob=prob)


@printed
@checked
def dpois(x: Any, lambda_: Any, log: bool = False) -> Any:
    """The Poisson probability of the count `x`.

    >>> round(dpois(2, lambda_=3), 7)
    0.2240418
    """

    def compute(x: Floats, lambda_: Floats) -> Floats:
        k, mean = whole_counts(x), np.where(lambda_ < 0, np.nan, lambda_)
        logs = special.xlogy(k, mean) - mean - special.gammaln(k + 1)
        return density(np.where((k < 0) | (k == np.inf), 0 * mean - np.inf, logs), log)

    return elementwise(compute, x=x, lambda_=lambda_)


@printed
@checked
def ppois(q: Any, lambda_: Any, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The Poisson probability of a count up to `q`, or above it.

    >>> round(ppois(2, 3), 7)
    0.4231901
    """

    def compute(q: Floats, lambda_: Floats) -> Floats:
        return _poisson_tail(np.floor(q + SLACK), lambda_, lower_tail, log_p)

    return elementwise(compute, q=q, lambda_=lambda_)


@printed
@checked
def qpois(p: Any, lambda_: Any, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The smallest count whose `ppois` reaches `p`.

    >>> qpois(0.95, 3)
    6.0
    """

    def compute(p: Floats, lambda_: Floats) -> Floats:
        beyond, last = np.ceil(lambda_ + 40 * np.sqrt(lambda_) + 500), np.where(lambda_ == 0, 0, np.inf)

        def inverse(p: Floats, lower: bool) -> Floats:
            return first_count(lambda k: _poisson_tail(k, lambda_, lower, False), p, lower, beyond, last)

        return quantile(inverse, p, lower_tail, log_p)

    return elementwise(compute, p=p, lambda_=lambda_)


def whole_counts(x: Floats) -> Floats:
    """`x` as whole numbers, with the impossible count -1 for any that is not one."""
    whole = np.rint(x)
    fractional = np.abs(x - whole) > SLACK * np.maximum(1, np.abs(x))
    if fractional.any():
        warn(f"x = {x[fractional].flat[0]:g} is not a whole number, so its probability is 0", DataWarning)
    return np.where(fractional, -1, whole)


def _trials(size: Floats, prob: Floats) -> Floats:
    """`size` as whole numbers, with NaN wherever either parameter is out of range."""
    whole = np.rint(size)
    return np.where((np.abs(size - whole) <= SLACK) & (size >= 0) & (prob >= 0) & (prob <= 1), whole, np.nan)


def _binomial_tail(k: Floats, n: Floats, prob: Floats, lower_tail: bool, log_p: bool) -> Floats:
    outside = (k < 0) | (k >= n)
    odds = np.where(outside, np.where(k < 0, np.inf, 0), prob / (1 - prob)) + 0 * n
    return beta_probability(np.where(outside, 1, k + 1), np.where(outside, 1, n - k), odds, not lower_tail, log_p)


def _poisson_tail(k: Floats, mean: Floats, lower_tail: bool, log_p: bool) -> Floats:
    outside = (k < 0) | (k == np.inf)
    point = np.where(outside & (mean >= 0), np.where(k < 0, np.inf, 0), mean)
    return gamma_probability(np.where(outside, 1, k + 1), point, not lower_tail, log_p)


def first_count(tail: Callable[[Floats], Floats], p: Floats, lower: bool, beyond: Floats, last: Floats) -> Floats:
    """By bisection up to `beyond`, the first count at which `tail` passes `p`; `last` if that takes all the mass."""
    high = beyond + 0 * p
    low, fuzz = np.full_like(high, -1), 8 * np.finfo(float).eps
    for _ in range(int(np.log2(np.max(high, initial=1, where=np.isfinite(high)))) + 2):
        middle = np.ceil((low + high) / 2)
        passed = tail(middle) >= p * (1 - fuzz) if lower else tail(middle) <= p * (1 + fuzz)
        low, high = np.where(passed, low, middle), np.where(passed, middle, high)
    return np.where(p == lower, last + 0 * high, high)
