"""SciPy's distributions with R's parameters, tails and edge cases."""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy  # its stats are slow to load, and wait for their first use

from pyreg.base.arrays import Floats
from pyreg.distributions.counts import SLACK, first_count, whole_counts
from pyreg.distributions.tails import beta_probability, elementwise, gamma_probability, positive, probability, quantile


class Law:
    """One of SciPy's distributions, whose arguments `convert` makes from R's.

    `tail(q, *arguments, lower_tail, log_p)` stands in where SciPy's logarithm of a far tail would underflow.
    """

    def __init__(self, name: str, convert: Callable[..., Any], tail: Callable[..., Floats] | None = None) -> None:
        self.name, self.convert, self.tail = name, convert, tail or self._own_tail

    @property
    def law(self) -> Any:
        return getattr(scipy.stats, self.name)

    @property
    def counts(self) -> bool:
        return isinstance(self.law, scipy.stats.rv_discrete)

    def _own_tail(self, q: Floats, *rest: Any) -> Floats:
        law, (*given, lower_tail, log_p) = self.law, rest
        far_log = law.logcdf if lower_tail else law.logsf
        return probability(
            lambda lower: (law.cdf if lower else law.sf)(q, *given), lower_tail, log_p, lambda: far_log(q, *given)
        )

    def d(self, x: Any, log: bool, **parameters: Any) -> Any:
        def compute(x: Floats, *given: Floats) -> Any:
            density = getattr(self.law, "log" * log + ("pmf" if self.counts else "pdf"))
            found = density(whole_counts(x) if self.counts else x, *self.convert(*given))
            return np.where(np.isinf(x), -np.inf if log else 0, found)

        return elementwise(compute, x=x, **parameters)

    def p(self, q: Any, lower_tail: bool, log_p: bool, **parameters: Any) -> Any:
        def compute(q: Floats, *given: Floats) -> Floats:
            return self.tail(np.floor(q + SLACK) if self.counts else q, *self.convert(*given), lower_tail, log_p)

        return elementwise(compute, q=q, **parameters)

    def q(self, p: Any, lower_tail: bool, log_p: bool, **parameters: Any) -> Any:
        def compute(p: Floats, *given: Floats) -> Floats:
            return quantile(lambda p, lower: self._inverse(p, lower, self.convert(*given)), p, lower_tail, log_p)

        return elementwise(compute, p=p, **parameters)

    def _inverse(self, p: Floats, lower: bool, given: Any) -> Any:
        if not self.counts:
            return (self.law.ppf if lower else self.law.isf)(p, *given)
        (first, last), mean = self.law.support(*given), self.law.mean(*given)
        # No count has a tail that a double can hold beyond the bound.
        beyond = last if self.name == "hypergeom" else np.ceil(2 * mean + 2000 / given[1])
        last = np.where(mean == 0, 0, last)
        return np.maximum(first_count(lambda k: self.tail(k, *given, lower, False), p, lower, beyond, last), first)


class _Cauchy(Law):
    def _inverse(self, p: Floats, lower: bool, given: Any) -> Any:
        """From the nearer tail; the SciPy releases that go by the centre lose a far quantile's digits."""
        (location, scale), side = given, np.sign(p - 0.5) * (1 if lower else -1)
        nearer = np.minimum(p, 1 - p)
        return location + side * positive(scale) / np.tan(np.pi * np.where(nearer < 0, np.nan, nearer))


def _gamma_tail(q: Floats, shape: Floats, _: float, scale: Floats, lower_tail: bool, log_p: bool) -> Floats:
    x = np.where(shape > 0, np.maximum(q, 0) / positive(scale), np.nan)
    return gamma_probability(positive(shape), x, lower_tail, log_p)


def _beta_tail(q: Floats, a: Floats, b: Floats, lower_tail: bool, log_p: bool) -> Floats:
    x = np.clip(q, 0, 1)
    return beta_probability(positive(a), positive(b), x / (1 - x), lower_tail, log_p)


def _failures_tail(k: Floats, size: Floats, prob: Floats, lower_tail: bool, log_p: bool) -> Floats:
    outside, prob = (k < 0) | (k == np.inf), np.where(prob <= 1, positive(prob), np.nan)
    odds = np.where(outside, np.where(k < 0, 0, np.inf) + 0 * prob, prob / (1 - prob))
    return beta_probability(positive(size), np.where(outside, 1, k + 1), odds, lower_tail, log_p)


EXP = Law("expon", lambda rate: (0, 1 / rate))
UNIF = Law("uniform", lambda low, high: (low, high - low))
GAMMA = Law("gamma", lambda shape, scale: (shape, 0, scale), _gamma_tail)
GAMMA_BY_RATE = Law("gamma", lambda shape, rate: (shape, 0, 1 / rate), _gamma_tail)
BETA = Law("beta", lambda a, b: (a, b), _beta_tail)
LNORM = Law("lognorm", lambda mean, sd: (sd, 0, np.exp(mean)))
WEIBULL = Law("weibull_min", lambda shape, scale: (shape, 0, scale))
CAUCHY = _Cauchy("cauchy", lambda location, scale: (location, scale))
NBINOM = Law("nbinom", lambda size, prob: (size, prob), _failures_tail)
NBINOM_BY_MEAN = Law("nbinom", lambda size, mu: (size, size / (size + mu)), _failures_tail)
GEOM = Law("nbinom", lambda prob: (np.ones_like(prob), prob), _failures_tail)
HYPER = Law("hypergeom", lambda m, n, k: (np.rint(m) + np.rint(n), np.rint(m), np.rint(k)))
