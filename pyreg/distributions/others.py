"""R's density, distribution and quantile functions for ten more distributions, on SciPy's.

A parameter outside its range gives NaN and a warning, as in R.
"""

from typing import Any

from pyreg.base.arguments import checked
from pyreg.base.errors import ArgumentError
from pyreg.distributions import laws
from pyreg.report.arrays import printed


def _gamma(shape: Any, rate: Any, scale: Any) -> tuple[laws.Law, dict[str, Any]]:
    if rate is None:
        return laws.GAMMA, {"shape": shape, "scale": 1 if scale is None else scale}
    if scale is not None:
        raise ArgumentError("give rate or scale, not both")
    return laws.GAMMA_BY_RATE, {"shape": shape, "rate": rate}


def _nbinom(size: Any, prob: Any, mu: Any) -> tuple[laws.Law, dict[str, Any]]:
    if (prob is None) == (mu is None):
        raise ArgumentError("give either prob or mu")
    return (
        (laws.NBINOM, {"size": size, "prob": prob}) if mu is None else (laws.NBINOM_BY_MEAN, {"size": size, "mu": mu})
    )


@printed
@checked
def dexp(x: Any, rate: Any = 1, log: bool = False) -> Any:
    """The exponential density.

    >>> round(dexp(0.5, 2), 4)
    0.7358
    """
    return laws.EXP.d(x, log, rate=rate)


@printed
@checked
def pexp(q: Any, rate: Any = 1, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The exponential probability of a value up to `q`, or above it.

    >>> round(pexp(0.5, 2), 4)
    0.6321
    """
    return laws.EXP.p(q, lower_tail, log_p, rate=rate)


@printed
@checked
def qexp(p: Any, rate: Any = 1, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The exponential quantile.

    >>> round(qexp(0.9, 2), 4)
    1.1513
    """
    return laws.EXP.q(p, lower_tail, log_p, rate=rate)


@printed
@checked
def dunif(x: Any, min: Any = 0, max: Any = 1, log: bool = False) -> Any:
    """The uniform density.

    >>> round(dunif(1, 0, 4), 4)
    0.25
    """
    return laws.UNIF.d(x, log, min=min, max=max)


@printed
@checked
def punif(q: Any, min: Any = 0, max: Any = 1, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The uniform probability of a value up to `q`, or above it.

    >>> round(punif(1, 0, 4), 4)
    0.25
    """
    return laws.UNIF.p(q, lower_tail, log_p, min=min, max=max)


@printed
@checked
def qunif(p: Any, min: Any = 0, max: Any = 1, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The uniform quantile.

    >>> round(qunif(0.9, 0, 4), 4)
    3.6
    """
    return laws.UNIF.q(p, lower_tail, log_p, min=min, max=max)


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
    return laws.BETA.d(x, log, shape1=shape1, shape2=shape2)


@printed
@checked
def pbeta(q: Any, shape1: Any, shape2: Any, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The beta probability of a value up to `q`, or above it.

    >>> round(pbeta(0.4, 2, 3), 4)
    0.5248
    """
    return laws.BETA.p(q, lower_tail, log_p, shape1=shape1, shape2=shape2)


@printed
@checked
def qbeta(p: Any, shape1: Any, shape2: Any, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The beta quantile.

    >>> round(qbeta(0.9, 2, 3), 4)
    0.6795
    """
    return laws.BETA.q(p, lower_tail, log_p, shape1=shape1, shape2=shape2)


@printed
@checked
def dlnorm(x: Any, meanlog: Any = 0, sdlog: Any = 1, log: bool = False) -> Any:
    """The log-normal density.

    >>> round(dlnorm(2, 1, 2), 4)
    0.0986
    """
    return laws.LNORM.d(x, log, meanlog=meanlog, sdlog=sdlog)


@printed
@checked
def plnorm(q: Any, meanlog: Any = 0, sdlog: Any = 1, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The log-normal probability of a value up to `q`, or above it.

    >>> round(plnorm(2, 1, 2), 4)
    0.439
    """
    return laws.LNORM.p(q, lower_tail, log_p, meanlog=meanlog, sdlog=sdlog)


@printed
@checked
def qlnorm(p: Any, meanlog: Any = 0, sdlog: Any = 1, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The log-normal quantile.

    >>> round(qlnorm(0.9, 1, 2), 4)
    35.2725
    """
    return laws.LNORM.q(p, lower_tail, log_p, meanlog=meanlog, sdlog=sdlog)


@printed
@checked
def dweibull(x: Any, shape: Any, scale: Any = 1, log: bool = False) -> Any:
    """The Weibull density.

    >>> round(dweibull(1, 2), 4)
    0.7358
    """
    return laws.WEIBULL.d(x, log, shape=shape, scale=scale)


@printed
@checked
def pweibull(q: Any, shape: Any, scale: Any = 1, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The Weibull probability of a value up to `q`, or above it.

    >>> round(pweibull(1, 2), 4)
    0.6321
    """
    return laws.WEIBULL.p(q, lower_tail, log_p, shape=shape, scale=scale)


@printed
@checked
def qweibull(p: Any, shape: Any, scale: Any = 1, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The Weibull quantile.

    >>> round(qweibull(0.9, 2), 4)
    1.5174
    """
    return laws.WEIBULL.q(p, lower_tail, log_p, shape=shape, scale=scale)


@printed
@checked
def dcauchy(x: Any, location: Any = 0, scale: Any = 1, log: bool = False) -> Any:
    """The Cauchy density.

    >>> round(dcauchy(1, 0, 2), 4)
    0.1273
    """
    return laws.CAUCHY.d(x, log, location=location, scale=scale)


@printed
@checked
def pcauchy(q: Any, location: Any = 0, scale: Any = 1, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The Cauchy probability of a value up to `q`, or above it.

    >>> round(pcauchy(1, 0, 2), 4)
    0.6476
    """
    return laws.CAUCHY.p(q, lower_tail, log_p, location=location, scale=scale)


@printed
@checked
def qcauchy(p: Any, location: Any = 0, scale: Any = 1, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The Cauchy quantile.

    >>> round(qcauchy(0.9, 0, 2), 4)
    6.1554
    """
    return laws.CAUCHY.q(p, lower_tail, log_p, location=location, scale=scale)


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
    return laws.GEOM.d(x, log, prob=prob)


@printed
@checked
def pgeom(q: Any, prob: Any, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The geometric probability of a count up to `q`, or above it.

    >>> round(pgeom(2, 0.2), 4)
    0.488
    """
    return laws.GEOM.p(q, lower_tail, log_p, prob=prob)


@printed
@checked
def qgeom(p: Any, prob: Any, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The smallest count whose `pgeom` reaches `p`.

    >>> round(qgeom(0.9, 0.2), 4)
    10.0
    """
    return laws.GEOM.q(p, lower_tail, log_p, prob=prob)


@printed
@checked
def dhyper(x: Any, m: Any, n: Any, k: Any, log: bool = False) -> Any:
    """The hypergeometric probability of `x` white balls among `k` drawn from `m` white and `n` black.

    >>> round(dhyper(4, 10, 7, 8), 4)
    0.3023
    """
    return laws.HYPER.d(x, log, m=m, n=n, k=k)


@printed
@checked
def phyper(q: Any, m: Any, n: Any, k: Any, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The hypergeometric probability of a count up to `q`, or above it.

    >>> round(phyper(4, 10, 7, 8), 4)
    0.4194
    """
    return laws.HYPER.p(q, lower_tail, log_p, m=m, n=n, k=k)


@printed
@checked
def qhyper(p: Any, m: Any, n: Any, k: Any, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The smallest count whose `phyper` reaches `p`.

    >>> round(qhyper(0.9, 10, 7, 8), 4)
    6.0
    """
    return laws.HYPER.q(p, lower_tail, log_p, m=m, n=n, k=k)
