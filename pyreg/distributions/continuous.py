"""R's density, distribution and quantile functions for the normal, logistic, t, F and chi-squared distributions.

Each takes numbers, lists, arrays or pandas objects. A parameter outside its range gives NaN and a warning, as in R.
"""

from typing import Any

import numpy as np
from scipy import special

from pyreg.base.arguments import checked
from pyreg.base.arrays import Floats
from pyreg.distributions.tails import (
    beta_probability,
    density,
    elementwise,
    far_beta,
    gamma_probability,
    positive,
    probability,
    quantile,
)
from pyreg.report.arrays import printed

_CHISQ_LIMIT = 4e5  # with more degrees of freedom, R takes F's quantile from the chi-squared
_ENDLESS = 1e17  # degrees of freedom that no double can tell from infinitely many


@printed
@checked
def dnorm(x: Any, mean: Any = 0, sd: Any = 1, log: bool = False) -> Any:
    """The normal density.

    >>> round(dnorm(0), 7)
    0.3989423
    """

    def compute(x: Floats, mean: Floats, sd: Floats) -> Floats:
        spread = -0.5 * ((x - mean) / sd) ** 2 - np.log(sd * np.sqrt(2 * np.pi))
        return density(np.where(sd == 0, np.where(x == mean, np.inf, -np.inf * (x - mean) ** 2), spread), log)

    return elementwise(compute, x=x, mean=mean, sd=sd)


@printed
@checked
def pnorm(q: Any, mean: Any = 0, sd: Any = 1, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The normal probability of a value up to `q`, or above it.

    >>> round(pnorm(1.96), 7)
    0.9750021
    """

    def compute(q: Floats, mean: Floats, sd: Floats) -> Floats:
        z = np.where((sd == 0) & (q == mean), np.inf, (q - mean) / np.where(sd < 0, np.nan, sd))
        return (special.log_ndtr if log_p else special.ndtr)(z if lower_tail else -z)

    return elementwise(compute, q=q, mean=mean, sd=sd)


@printed
@checked
def qnorm(p: Any, mean: Any = 0, sd: Any = 1, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The normal quantile.

    >>> round(qnorm(0.975), 6)
    1.959964
    """

    def compute(p: Floats, mean: Floats, sd: Floats) -> Floats:
        z = (special.ndtri_exp if log_p else special.ndtri)(p)
        return _rescaled(z if lower_tail else -z, mean, sd)

    return elementwise(compute, p=p, mean=mean, sd=sd)


@printed
@checked
def dlogis(x: Any, location: Any = 0, scale: Any = 1, log: bool = False) -> Any:
    """The logistic density.

    >>> round(dlogis(0), 7)
    0.25
    """

    def compute(x: Floats, location: Floats, scale: Floats) -> Floats:
        z = (x - location) / scale
        return density(special.log_expit(z) + special.log_expit(-z) - np.log(scale), log)

    return elementwise(compute, x=x, location=location, scale=scale)


@printed
@checked
def plogis(q: Any, location: Any = 0, scale: Any = 1, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The logistic distribution function, which turns log odds into a probability.

    >>> plogis(0)
    0.5
    """

    def compute(q: Floats, location: Floats, scale: Floats) -> Floats:
        z = (q - location) / positive(scale)
        return (special.log_expit if log_p else special.expit)(z if lower_tail else -z)

    return elementwise(compute, q=q, location=location, scale=scale)


@printed
@checked
def qlogis(p: Any, location: Any = 0, scale: Any = 1, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The logistic quantile, which turns a probability into log odds.

    >>> round(qlogis(0.75), 6)
    1.098612
    """

    def compute(p: Floats, location: Floats, scale: Floats) -> Floats:
        z = p - np.log(-np.expm1(p)) if log_p else special.logit(p)
        return _rescaled(z if lower_tail else -z, location, scale)

    return elementwise(compute, p=p, location=location, scale=scale)


@printed
@checked
def dt(x: Any, df: Any, ncp: Any = None, log: bool = False) -> Any:
    """The density of Student's t; `ncp` makes it noncentral.

    >>> round(dt(1, 5), 7)
    0.2196798
    """
    if ncp is not None:
        return _noncentral_density("nct", log, x=x, df=df, ncp=ncp)

    def compute(x: Floats, df: Floats) -> Floats:
        n = _degrees(df)
        return density(-(n + 1) / 2 * np.log1p(x * x / n) - np.log(n) / 2 - special.betaln(n / 2, 0.5), log)

    return elementwise(compute, x=x, df=df)


@printed
@checked
def pt(q: Any, df: Any, ncp: Any = None, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The probability of a t value up to `q`, or above it.

    >>> round(2 * pt(-2.5, df=10), 8)
    0.03144684
    """
    if ncp is not None:
        return _noncentral_probability("nct", lower_tail, log_p, q=q, df=df, ncp=ncp)

    def compute(q: Floats, df: Floats) -> Floats:
        n = _degrees(df)
        return probability(
            lambda lower: special.stdtr(n, q if lower else -q),
            lower_tail,
            log_p,
            lambda: far_beta(n / 2, 0.5, n / q / q) - np.log(2),
        )

    return elementwise(compute, q=q, df=df)


@printed
@checked
def qt(p: Any, df: Any, ncp: Any = None, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The quantile of Student's t.

    >>> round(qt(0.975, df=10), 6)
    2.228139
    """
    if ncp is not None:
        return _noncentral_quantile("nct", lower_tail, log_p, p=p, df=df, ncp=ncp)

    def compute(p: Floats, df: Floats) -> Floats:
        def inverse(p: Floats, lower: bool) -> Floats:
            size = np.where((p == 0) | (p == 1), np.inf, np.abs(special.stdtrit(_degrees(df), np.minimum(p, 1 - p))))
            return size * np.sign(p - 0.5 if lower else 0.5 - p) + 0 * _degrees(df)

        return quantile(inverse, p, lower_tail, log_p)

    return elementwise(compute, p=p, df=df)


@printed
@checked
def df(x: Any, df1: Any, df2: Any, ncp: Any = None, log: bool = False) -> Any:
    """The density of the F distribution.

    >>> round(df(1, 3, 10), 7)
    0.4041228
    """
    if ncp is not None:
        return _noncentral_density("ncf", log, x=x, df1=df1, df2=df2, ncp=ncp)

    def compute(x: Floats, df1: Floats, df2: Floats) -> Floats:
        a, b, inside = _degrees(df1) / 2, _degrees(df2) / 2, np.clip(x, 0, 1e290)
        odds = a * inside / b
        shape = np.where(odds > 1, (1 - a) * np.log1p(1 / odds), special.xlogy(a - 1, odds / (1 + odds)))
        logs = shape - (b + 1) * np.log1p(odds) + np.log(a / b) - special.betaln(a, b)
        return density(np.where((x < 0) | (x == np.inf), 0 * a * b - np.inf, logs), log)

    return elementwise(compute, x=x, df1=df1, df2=df2)


@printed
@checked
def pf(q: Any, df1: Any, df2: Any, ncp: Any = None, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The probability of an F value up to `q`, or above it.

    >>> round(pf(4, 2, 10, lower_tail=False), 8)
    0.05292215
    """
    if ncp is not None:
        return _noncentral_probability("ncf", lower_tail, log_p, q=q, df1=df1, df2=df2, ncp=ncp)

    def compute(q: Floats, df1: Floats, df2: Floats) -> Floats:
        a, b = _degrees(df1) / 2, _degrees(df2) / 2
        return beta_probability(a, b, a * np.maximum(q, 0) / b, lower_tail, log_p)

    return elementwise(compute, q=q, df1=df1, df2=df2)


@printed
@checked
def qf(p: Any, df1: Any, df2: Any, ncp: Any = None, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The quantile of the F distribution.

    >>> round(qf(0.95, 2, 10), 6)
    4.102821
    """
    if ncp is not None:
        return _noncentral_quantile("ncf", lower_tail, log_p, p=p, df1=df1, df2=df2, ncp=ncp)

    def compute(p: Floats, df1: Floats, df2: Floats) -> Floats:
        a, b = _degrees(df1) / 2, _degrees(df2) / 2

        def inverse(p: Floats, lower: bool) -> Floats:
            own, other = (special.betaincinv, special.betainccinv)[:: 1 if lower else -1]
            own_limit, other_limit = (special.gammaincinv, special.gammainccinv)[:: 1 if lower else -1]
            limit = np.where(a <= b, own_limit(a, p) / a, b / other_limit(b, p))
            return np.where(2 * np.maximum(a, b) > _CHISQ_LIMIT, limit, b * own(a, b, p) / (a * other(b, a, p)))

        return quantile(inverse, p, lower_tail, log_p)

    return elementwise(compute, p=p, df1=df1, df2=df2)


@printed
@checked
def dchisq(x: Any, df: Any, ncp: Any = None, log: bool = False) -> Any:
    """The chi-squared density.

    >>> round(dchisq(2, 3), 7)
    0.2075537
    """
    if ncp is not None:
        return _noncentral_density("ncx2", log, x=x, df=df, ncp=ncp)

    def compute(x: Floats, df: Floats) -> Floats:
        a = _gamma_shape(df)
        logs = special.xlogy(a - 1, x / 2) - x / 2 - special.gammaln(a) - np.log(2)
        return density(np.where((x < 0) | (x == np.inf), 0 * a - np.inf, logs), log)

    return elementwise(compute, x=x, df=df)


@printed
@checked
def pchisq(q: Any, df: Any, ncp: Any = None, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The probability of a chi-squared value up to `q`, or above it.

    >>> round(pchisq(3.84, 1, lower_tail=False), 8)
    0.05004352
    """
    if ncp is not None:
        return _noncentral_probability("ncx2", lower_tail, log_p, q=q, df=df, ncp=ncp)

    def compute(q: Floats, df: Floats) -> Floats:
        return gamma_probability(_gamma_shape(df), np.maximum(q, 0) / 2, lower_tail, log_p)

    return elementwise(compute, q=q, df=df)


@printed
@checked
def qchisq(p: Any, df: Any, ncp: Any = None, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The chi-squared quantile.

    >>> round(qchisq(0.95, 1), 6)
    3.841459
    """
    if ncp is not None:
        return _noncentral_quantile("ncx2", lower_tail, log_p, p=p, df=df, ncp=ncp)

    def compute(p: Floats, df: Floats) -> Floats:
        def inverse(p: Floats, lower: bool) -> Floats:
            return 2 * (special.gammaincinv if lower else special.gammainccinv)(_gamma_shape(df), p)

        return quantile(inverse, p, lower_tail, log_p)

    return elementwise(compute, p=p, df=df)


def _degrees(df: Floats) -> Floats:
    return np.minimum(positive(df), _ENDLESS)


def _gamma_shape(df: Floats) -> Floats:
    return np.where(df == 0, 1e-300, positive(df) / 2)  # with no degrees of freedom, the mass lies just above zero


def _rescaled(z: Floats, centre: Floats, spread: Floats) -> Floats:
    return np.where(spread < 0, np.nan, centre + np.where(np.isinf(z), z, z * spread))


def _noncentral(family: str) -> Any:
    from scipy import stats

    return getattr(stats, family)


def _noncentral_density(family: str, log: bool, **arguments: Any) -> Any:
    law = _noncentral(family)

    def compute(x: Floats, *parameters: Floats) -> Floats:
        return density(np.where(np.isinf(x), -np.inf, law.logpdf(x, *parameters)), log)

    return elementwise(compute, **arguments)


def _noncentral_probability(family: str, lower_tail: bool, log_p: bool, **arguments: Any) -> Any:
    law = _noncentral(family)

    def compute(*arrays: Floats) -> Floats:
        *values, ncp = arrays
        ncp = np.where(ncp == 0, 1e-100, ncp)  # SciPy's noncentral F has a negative upper tail at exactly zero
        return probability(lambda lower: (law.cdf if lower else law.sf)(*values, ncp), lower_tail, log_p)

    return elementwise(compute, **arguments)


def _noncentral_quantile(family: str, lower_tail: bool, log_p: bool, **arguments: Any) -> Any:
    law = _noncentral(family)

    def compute(p: Floats, *parameters: Floats) -> Floats:
        return quantile(lambda p, lower: (law.ppf if lower else law.isf)(p, *parameters), p, lower_tail, log_p)

    return elementwise(compute, **arguments)
