"""R's density, distribution and quantile functions for ten more distributions, on SciPy's.

A parameter outside its range gives NaN and a warning, as in R.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy  # its stats are slow to load, and wait for their first use

from pyreg.base.arguments import checked
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError
from pyreg.distributions.counts import SLACK, first_count, whole_counts
from pyreg.distributions.tails import beta_probability, elementwise, gamma_probability, positive, probability, quantile
from pyreg.report.arrays import printed


class _Law:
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


class _Cauchy(_Law):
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


_EXP = _Law("expon", lambda rate: (0, 1 / rate))
_UNIF = _Law("uniform", lambda low, high: (low, high - low))
_GAMMA = _Law("gamma", lambda shape, scale: (shape, 0, scale), _gamma_tail)
_GAMMA_BY_RATE = _Law("gamma", lambda shape, rate: (shape, 0, 1 / rate), _gamma_tail)
_BETA = _Law("beta", lambda a, b: (a, b), _beta_tail)
_LNORM = _Law("lognorm", lambda mean, sd: (sd, 0, np.exp(mean)))
_WEIBULL = _Law("weibull_min", lambda shape, scale: (shape, 0, scale))
_CAUCHY = _Cauchy("cauchy", lambda location, scale: (location, scale))
_NBINOM = _Law("nbinom", lambda size, prob: (size, prob), _failures_tail)
_NBINOM_BY_MEAN = _Law("nbinom", lambda size, mu: (size, size / (size + mu)), _failures_tail)
_GEOM = _Law("nbinom", lambda prob: (np.ones_like(prob), prob), _failures_tail)
_HYPER = _Law("hypergeom", lambda m, n, k: (np.rint(m) + np.rint(n), np.rint(m), np.rint(k)))


def _gamma(shape: Any, rate: Any, scale: Any) -> tuple[_Law, dict[str, Any]]:
    if rate is None:
        return _GAMMA, {"shape": shape, "scale": 1 if scale is None else scale}
    if scale is not None:
        raise ArgumentError("give rate or scale, not both")
    return _GAMMA_BY_RATE, {"shape": shape, "rate": rate}


def _nbinom(size: Any, prob: Any, mu: Any) -> tuple[_Law, dict[str, Any]]:
    if (prob is None) == (mu is None):
        raise ArgumentError("give either prob or mu")
    return (_NBINOM, {"size": size, "prob": prob}) if mu is None else (_NBINOM_BY_MEAN, {"size": size, "mu": mu})


@printed
@checked
def dexp(x: Any, rate: Any = 1, log: bool = False) -> Any:
    """The exponential density.

    >>> round(dexp(0.5, 2), 4)
    0.7358
    """
    return _EXP.d(x, log, rate=rate)


@printed
@checked
def pexp(q: Any, rate: Any = 1, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The exponential probability of a value up to `q`, or above it.

    >>> round(pexp(0.5, 2), 4)
    0.6321
    """
    return _EXP.p(q, lower_tail, log_p, rate=rate)


@printed
@checked
def qexp(p: Any, rate: Any = 1, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The exponential quantile.

    >>> round(qexp(0.9, 2), 4)
    1.1513
    """
    return _EXP.q(p, lower_tail, log_p, rate=rate)


@printed
@checked
def dunif(x: Any, min: Any = 0, max: Any = 1, log: bool = False) -> Any:
    """The uniform density.

    >>> round(dunif(1, 0, 4), 4)
    0.25
    """
    return _UNIF.d(x, log, min=min, max=max)


@printed
@checked
def punif(q: Any, min: Any = 0, max: Any = 1, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The uniform probability of a value up to `q`, or above it.

    >>> round(punif(1, 0, 4), 4)
    0.25
    """
    return _UNIF.p(q, lower_tail, log_p, min=min, max=max)


@printed
@checked
def qunif(p: Any, min: Any = 0, max: Any = 1, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The uniform quantile.

    >>> round(qunif(0.9, 0, 4), 4)
    3.6
    """
    return _UNIF.q(p, lower_tail, log_p, min=min, max=max)


@printed
@checked
def dgamma(x: Any, shape: Any, rate: Any = None, scale: Any = None, log: bool = False) -> Any:
    """The gamma density; give `rate` or its inverse, `scale`.

    >>> round(dgamma(1, 2, rate=3), 4)
    0.4481
    """
    law, parameters = _gamma(shape, rate, scale)
    return law.d(x, log, **parameters)


@printed
@checked
def pgamma(
    q: Any, shape: Any, rate: Any = None, scale: Any = None, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The gamma probability of a value up to `q`, or above it.

    >>> round(pgamma(1, 2, rate=3), 4)
    0.8009
    """
    law, parameters = _gamma(shape, rate, scale)
    return law.p(q, lower_tail, log_p, **parameters)


@printed
@checked
def qgamma(
    p: Any, shape: Any, rate: Any = None, scale: Any = None, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The gamma quantile.

    >>> round(qgamma(0.9, 2, rate=3), 4)
    1.2966
    """
    law, parameters = _gamma(shape, rate, scale)
    return law.q(p, lower_tail, log_p, **parameters)


@printed
@checked
def dbeta(x: Any, shape1: Any, shape2: Any, log: bool = False) -> Any:
    """The beta density.

    >>> round(dbeta(0.4, 2, 3), 4)
    1.728
    """
    return _BETA.d(x, log, shape1=shape1, shape2=shape2)


@printed
@checked
def pbeta(q: Any, shape1: Any, shape2: Any, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The beta probability of a value up to `q`, or above it.

    >>> round(pbeta(0.4, 2, 3), 4)
    0.5248
    """
    return _BETA.p(q, lower_tail, log_p, shape1=shape1, shape2=shape2)


@printed
@checked
def qbeta(p: Any, shape1: Any, shape2: Any, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The beta quantile.

    >>> round(qbeta(0.9, 2, 3), 4)
    0.6795
    """
    return _BETA.q(p, lower_tail, log_p, shape1=shape1, shape2=shape2)


@printed
@checked
def dlnorm(x: Any, meanlog: Any = 0, sdlog: Any = 1, log: bool = False) -> Any:
    """The log-normal density.

    >>> round(dlnorm(2, 1, 2), 4)
    0.0986
    """
    return _LNORM.d(x, log, meanlog=meanlog, sdlog=sdlog)


@printed
@checked
def plnorm(q: Any, meanlog: Any = 0, sdlog: Any = 1, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The log-normal probability of a value up to `q`, or above it.

    >>> round(plnorm(2, 1, 2), 4)
    0.439
    """
    return _LNORM.p(q, lower_tail, log_p, meanlog=meanlog, sdlog=sdlog)


@printed
@checked
def qlnorm(p: Any, meanlog: Any = 0, sdlog: Any = 1, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The log-normal quantile.

    >>> round(qlnorm(0.9, 1, 2), 4)
    35.2725
    """
    return _LNORM.q(p, lower_tail, log_p, meanlog=meanlog, sdlog=sdlog)


@printed
@checked
def dweibull(x: Any, shape: Any, scale: Any = 1, log: bool = False) -> Any:
    """The Weibull density.

    >>> round(dweibull(1, 2), 4)
    0.7358
    """
    return _WEIBULL.d(x, log, shape=shape, scale=scale)


@printed
@checked
def pweibull(q: Any, shape: Any, scale: Any = 1, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The Weibull probability of a value up to `q`, or above it.

    >>> round(pweibull(1, 2), 4)
    0.6321
    """
    return _WEIBULL.p(q, lower_tail, log_p, shape=shape, scale=scale)


@printed
@checked
def qweibull(p: Any, shape: Any, scale: Any = 1, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The Weibull quantile.

    >>> round(qweibull(0.9, 2), 4)
    1.5174
    """
    return _WEIBULL.q(p, lower_tail, log_p, shape=shape, scale=scale)


@printed
@checked
def dcauchy(x: Any, location: Any = 0, scale: Any = 1, log: bool = False) -> Any:
    """The Cauchy density.

    >>> round(dcauchy(1, 0, 2), 4)
    0.1273
    """
    return _CAUCHY.d(x, log, location=location, scale=scale)


@printed
@checked
def pcauchy(q: Any, location: Any = 0, scale: Any = 1, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The Cauchy probability of a value up to `q`, or above it.

    >>> round(pcauchy(1, 0, 2), 4)
    0.6476
    """
    return _CAUCHY.p(q, lower_tail, log_p, location=location, scale=scale)


@printed
@checked
def qcauchy(p: Any, location: Any = 0, scale: Any = 1, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The Cauchy quantile.

    >>> round(qcauchy(0.9, 0, 2), 4)
    6.1554
    """
    return _CAUCHY.q(p, lower_tail, log_p, location=location, scale=scale)


@printed
@checked
def dnbinom(x: Any, size: Any, prob: Any = None, mu: Any = None, log: bool = False) -> Any:
    """The negative binomial probability of `x` failures before `size` successes; give `prob` or the mean, `mu`.

    >>> round(dnbinom(2, 3, mu=2), 4)
    0.2074
    """
    law, parameters = _nbinom(size, prob, mu)
    return law.d(x, log, **parameters)


@printed
@checked
def pnbinom(q: Any, size: Any, prob: Any = None, mu: Any = None, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The negative binomial probability of a count up to `q`, or above it.

    >>> round(pnbinom(2, 3, mu=2), 4)
    0.6826
    """
    law, parameters = _nbinom(size, prob, mu)
    return law.p(q, lower_tail, log_p, **parameters)


@printed
@checked
def qnbinom(p: Any, size: Any, prob: Any = None, mu: Any = None, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The smallest count whose `pnbinom` reaches `p`.

    >>> round(qnbinom(0.9, 3, mu=2), 4)
    4.0
    """
    law, parameters = _nbinom(size, prob, mu)
    return law.q(p, lower_tail, log_p, **parameters)


@printed
@checked
def dgeom(x: Any, prob: Any, log: bool = False) -> Any:
    """The geometric probability of `x` failures before the first success.

    >>> round(dgeom(2, 0.2), 4)
    0.128
    """
    return _GEOM.d(x, log, prob=prob)


@printed
@checked
def pgeom(q: Any, prob: Any, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The geometric probability of a count up to `q`, or above it.

    >>> round(pgeom(2, 0.2), 4)
    0.488
    """
    return _GEOM.p(q, lower_tail, log_p, prob=prob)


@printed
@checked
def qgeom(p: Any, prob: Any, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The smallest count whose `pgeom` reaches `p`.

    >>> round(qgeom(0.9, 0.2), 4)
    10.0
    """
    return _GEOM.q(p, lower_tail, log_p, prob=prob)


@printed
@checked
def dhyper(x: Any, m: Any, n: Any, k: Any, log: bool = False) -> Any:
    """The hypergeometric probability of `x` white balls among `k` drawn from `m` white and `n` black.

    >>> round(dhyper(4, 10, 7, 8), 4)
    0.3023
    """
    return _HYPER.d(x, log, m=m, n=n, k=k)


@printed
@checked
def phyper(q: Any, m: Any, n: Any, k: Any, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The hypergeometric probability of a count up to `q`, or above it.

    >>> round(phyper(4, 10, 7, 8), 4)
    0.4194
    """
    return _HYPER.p(q, lower_tail, log_p, m=m, n=n, k=k)


@printed
@checked
def qhyper(p: Any, m: Any, n: Any, k: Any, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The smallest count whose `phyper` reaches `p`.

    >>> round(qhyper(0.9, 10, 7, 8), 4)
    6.0
    """
    return _HYPER.q(p, lower_tail, log_p, m=m, n=n, k=k)
