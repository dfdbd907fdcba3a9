"""Each row's log probability, with its first and second derivatives in the linear predictors and in log(theta)."""

from typing import NamedTuple

import numpy as np
from scipy.special import digamma, gammaln, log_ndtr, zeta

from pyreg.base.arrays import Floats

_MOST_TABLED = 1000
_LARGEST_ETA = 600.0


class LogChance(NamedTuple):
    """Rows run along the last axis of each."""

    value: Floats
    slopes: Floats
    curves: Floats

    def complement(self) -> "LogChance":
        """That of the opposite event."""
        odds = 1 / np.expm1(-self.value)
        slopes = -odds * self.slopes
        curves = -odds * self.curves + (1 + odds) * slopes * self.slopes[:, None]
        return LogChance(np.log(-np.expm1(self.value)), slopes, curves)


def _of_one(value: Floats, slope: Floats, curve: Floats) -> LogChance:
    return LogChance(value, slope[None], curve[None, None])


def binary(link: str, happened: bool, eta: Floats) -> LogChance:
    """That of an event whose probability has this link, or of its absence."""
    if link in ("cloglog", "log"):
        if link == "cloglog":
            hazard = -np.exp(np.minimum(eta, 300))
            plain = _of_one(hazard, hazard, hazard)
        else:
            plain = _of_one(np.where(eta < 0, eta, np.nan), np.ones_like(eta), np.zeros_like(eta))
        return plain if happened == (link == "log") else plain.complement()
    x = eta if happened else -eta
    if link == "logit":
        value = np.minimum(x, 0) - np.log1p(np.exp(-np.abs(x)))
        slope = -np.expm1(value)
        curve = slope * (slope - 1)
    elif link == "probit":
        value = log_ndtr(x)
        slope = np.exp(-0.5 * x * x - value) / np.sqrt(2 * np.pi)
        curve = -slope * (x + slope)
    else:
        angle, spread = np.arctan2(1, -x), 1 + x * x
        value, slope = np.log(angle / np.pi), 1 / (angle * spread)
        curve = -slope * (2 * x / spread + slope)
    return _of_one(value, slope if happened else -slope, curve)


def count(dist: str, y: Floats | None, eta: Floats, log_theta: float = 0.0) -> LogChance:
    """That of the counts `y`, or of zero, but for the term -log(y!). Only "negbin" has derivatives in log(theta)."""
    # With a tiny theta, a zero is still likely at a mean that would overflow.
    is_vast = dist != "poisson" and (eta > _LARGEST_ETA).any()
    mu, counts = np.exp(np.minimum(eta, _LARGEST_ETA) if is_vast else eta), 0.0 if y is None else y
    if dist == "poisson":
        return _of_one(counts * eta - mu, counts - mu, -mu)
    theta = np.exp(log_theta)
    logs, share, size = np.log1p(mu / theta), mu / (mu + theta), counts + theta
    if is_vast:
        logs = np.logaddexp(0, eta - log_theta)
    rising, pull = (0.0, 0.0, 0.0) if y is None else _rising(y, theta), size * share
    value, slope, curve = rising[0] + counts * eta - size * logs, counts - pull, pull * (share - 1)
    if dist == "geometric":
        return _of_one(value, slope, curve)
    mixed = -theta * share - curve
    slopes = np.array([slope, rising[1] - theta * logs + pull])
    return LogChance(value, slopes, np.array([[curve, mixed], [mixed, rising[2] + theta * (share - logs) - mixed]]))


def _rising(y: Floats, theta: float) -> Floats:
    """The sum of log(1 + j / theta) for j below y, and its two derivatives in log(theta).

    Differences of gamma functions lose their digits as theta grows, so they serve only beyond the table.
    """
    top = int(min(y.max(), _MOST_TABLED))
    steps, table = np.arange(top) / theta, np.zeros((3, top + 1))
    np.cumsum([np.log1p(steps), -steps / (1 + steps), steps / (1 + steps) ** 2], axis=1, out=table[:, 1:])
    sums = table.take(np.minimum(y, top).astype(np.intp), axis=1)
    if top == _MOST_TABLED:
        far = np.flatnonzero(y > top)
        more, low, high = y[far] - top, top + theta, y[far] + theta
        first = theta * (digamma(high) - digamma(low))
        second = first + theta**2 * (zeta(2, high) - zeta(2, low))
        sums[:, far] += [gammaln(high) - gammaln(low) - more * np.log(theta), first - more, second]
    return sums


def truncated(dist: str, y: Floats, eta: Floats, log_theta: float = 0.0) -> LogChance:
    """That of a count, given that it is not zero."""
    whole, positive = count(dist, y, eta, log_theta), count(dist, None, eta, log_theta).complement()
    return LogChance(*map(np.subtract, whole, positive))


def censored(dist: str, is_positive: bool, eta: Floats, log_theta: float = 0.0) -> LogChance:
    """That of a count's being zero, or of its being positive."""
    zero = count(dist, None, eta, log_theta)
    return zero.complement() if is_positive else zero


def inflated_zero(dist: str, link: str, zero_eta: Floats, eta: Floats, log_theta: float = 0.0) -> LogChance:
    """That of a zero from either source."""
    excess, other, zero = binary(link, True, zero_eta), binary(link, False, zero_eta), count(dist, None, eta, log_theta)
    value = np.logaddexp(excess.value, other.value + zero.value)
    first, second = np.exp(excess.value - value), np.exp(other.value + zero.value - value)
    gaps = np.concatenate([other.slopes - excess.slopes, zero.slopes])
    curves = (first * gaps) * (second * gaps)[:, None]
    curves[:1, :1] += first * excess.curves + second * other.curves
    curves[1:, 1:] += second * zero.curves
    slopes = np.concatenate([first * excess.slopes + second * other.slopes, second * zero.slopes])
    return LogChance(value, slopes, curves)
