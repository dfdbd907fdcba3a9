"""The negative binomial family, and the estimation of its shape in turn with the coefficients."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from math import exp, inf, isfinite, log, nan, sqrt
from typing import Any

import numpy as np
from scipy.special import betaln, digamma, zeta

from pyreg.base.arguments import check_positive, checked
from pyreg.base.arrays import Floats
from pyreg.base.errors import FitError
from pyreg.numerics.blocks import Block, Source
from pyreg.numerics.families import Family, Totals, weighted_sum
from pyreg.numerics.irls import Control, Estimate, Iterate, descend, fit_glm, flat_start
from pyreg.numerics.links import Link, all_positive, as_link
from pyreg.numerics.variances import Variance

_SETTLED_STEP = float(np.finfo(float).eps) ** 0.25
# Gains in log likelihood below this change no printed digit that matters.
_NO_GAIN = 1e-6


@checked
def negative_binomial(theta: float | None = None, link: Any = "log") -> Family:
    """Counts with variance mu + mu^2 / theta, for a known `theta`; `glm_nb` estimates it.

    >>> glm("Days ~ Sex", negative_binomial(2), data("quine")).coef.round(3).tolist()
    [2.723, 0.165]
    """
    return replace(shaped_family(check_positive("theta", theta), as_link(link)), dispersion=None, has_scale=False)


def shaped_family(theta: float, link: Link) -> Family:
    """The family with its dispersion fixed at one."""
    variance = Variance("mu + mu^2/theta", partial(_variance, theta), partial(_deviance, theta), _start, all_positive)
    return Family(f"Negative Binomial({round(theta, 4):.7g})", link, variance, partial(_likelihood, theta), 1.0)


def _variance(theta: float, mu: Floats) -> Floats:
    return mu + mu * mu / theta


def _deviance(theta: float, y: Floats, mu: Floats) -> Floats:
    # log1p keeps the digits of a ratio near one, and loses those of a ratio near zero.
    ratio = (y + theta) / (mu + theta)
    logs = np.log1p((y - mu) / (mu + theta), out=np.log(ratio), where=ratio > 1e-3)
    return 2 * (y * np.log(np.maximum(y, 1) / mu) - (y + theta) * logs)


def _start(y: Floats, weights: Floats | None) -> Floats:
    return y + (y == 0) / 6


def _likelihood(theta: float, block: Block, mu: Floats, totals: Totals) -> float:
    return Counts(block.y, block.weights).log_likelihood(theta, mu)


@dataclass(frozen=True, slots=True)
class Shape:
    """An estimate of theta. It is not `settled` if its iterations ran out."""

    theta: float
    error: float
    settled: bool


class Counts:
    """A response and its weights. Counts repeat, so the costly gamma functions are taken once for each value."""

    def __init__(self, y: Floats, weights: Floats | None) -> None:
        self.y, self.weights = y, weights
        self.values, places = np.unique(y, return_inverse=True)
        self.frequencies = np.bincount(places, weights).astype(float)
        self.total = float(self.frequencies.sum())

    def log_likelihood(self, theta: float, mu: Floats) -> float:
        ways = -(betaln(theta, self.values + 1) + np.log(theta + self.values)) @ self.frequencies
        shares = self.y * np.log(mu / (mu + theta)) - theta * np.log1p(mu / theta)
        return float(ways) + weighted_sum(shares, self.weights)

    def is_overdispersed(self, mu: Floats) -> bool:
        """Whether the likelihood rises on leaving the Poisson, at which theta is infinite."""
        return weighted_sum((self.y - mu) ** 2 - self.y, self.weights) > 0

    def shape(self, mu: Floats, limit: int) -> Shape:
        """The best theta for these means, by Newton's steps from a moment estimate."""
        with np.errstate(all="ignore"):
            theta = np.float64(self.total) / weighted_sum((self.y / mu - 1) ** 2, self.weights)
            steps, step, information = 1, inf, nan
            while steps < limit and abs(step) > _SETTLED_STEP:
                theta = abs(theta)
                score, information = self.derivatives(theta, mu)
                step = np.divide(score, information)
                theta, steps = theta + step, steps + 1
        if not (isfinite(theta) and theta > 0):
            raise FitError(
                "theta cannot be estimated, as the counts vary too little about the fitted means or are nearly all "
                "zero; use glm(..., poisson), or fix it with glm(..., negative_binomial(theta))"
            )
        return Shape(float(theta), sqrt(1 / information) if information > 0 else nan, steps < limit)

    def derivatives(self, theta: Any, mu: Floats) -> tuple[float, float]:
        """The score and the observed information for theta."""
        inverse = 1 / (mu + theta)
        excess = (self.y - mu) * inverse
        score = (digamma(theta + self.values) - digamma(theta)) @ self.frequencies
        score -= weighted_sum(np.log1p(mu / theta) + excess, self.weights)
        information = (zeta(2, theta) - zeta(2, theta + self.values)) @ self.frequencies
        information -= weighted_sum((mu / theta + excess) * inverse, self.weights)
        return score, information


@dataclass(frozen=True, slots=True)
class Alternation:
    """Where the turns began and ended. It is not `settled` if they ran out."""

    first: Estimate
    estimate: Estimate
    shape: Shape
    log_likelihood: float
    settled: bool


def alternate(
    source: Source,
    counts: Counts,
    start: Iterate,
    control: Control,
    watch: Callable[[int, float, float], None] | None = None,
) -> Alternation:
    """R's fit if that is the maximum, and otherwise the highest peak of theta's profile likelihood.

    The first fit has the family of `start`. `watch` is told each turn's number, theta and deviance.
    """
    first, link = fit_glm(source, start, control), start.family.link_function
    try:
        found = _take_turns(source, counts, first, control, watch)
    except FitError:
        if peak := _highest_peak(source, counts, first, link, control):
            return peak
        raise
    theta = found.shape.theta
    score, information = counts.derivatives(theta, _means(source, found.estimate))
    is_settled = found.settled and found.shape.settled and found.estimate.converged
    # A theta within its error of zero may be a mere ripple on the way to infinity.
    if is_settled and score**2 < _NO_GAIN * information and found.shape.error < theta:
        return found
    # Fewer iterations than usual are a request to stop early.
    peak = _highest_peak(source, counts, first, link, control) if control.maxit >= Control().maxit else None
    if peak and peak.log_likelihood - found.log_likelihood > (_NO_GAIN if is_settled else -_NO_GAIN):
        return peak
    return found if score**2 < _NO_GAIN * information else replace(found, settled=False)


def _highest_peak(source: Source, counts: Counts, first: Estimate, link: Link, control: Control) -> Alternation | None:
    """Bracket the roots of theta's score, refitting the coefficients at each. None if the Poisson does better."""
    from scipy.optimize import brentq

    here, fits = flat_start(source, shaped_family(1, link)).coefficients, {}

    def score_at(log_theta: float) -> float:
        nonlocal here
        if log_theta not in fits:
            theta = exp(log_theta)
            estimate = descend(source, Iterate(shaped_family(theta, link), here), control)
            here, mu = estimate.coefficients, _means(source, estimate)
            score, information = counts.derivatives(theta, mu)
            shape = Shape(theta, sqrt(1 / information) if information > 0 else nan, True)
            fits[log_theta] = score, Alternation(first, estimate, shape, counts.log_likelihood(theta, mu), True)
        return fits[log_theta][0]

    # The share of counts above zero bounds theta below; far above the mean, the variance is the Poisson's.
    share, mean = (values @ counts.frequencies / counts.total for values in (counts.values > 0, counts.values))
    grid = np.arange(log(share / 200), log(1e5 * max(mean, 1)), 1.0).tolist()
    peaks = []
    for low, high in pairwise(grid):
        with suppress(FitError):
            below, above = score_at(low), score_at(high)
            if below > 0 > above:
                peaks.append(brentq(score_at, low, high, xtol=1e-9))
    best = max((fits[peak][1] for peak in peaks), key=lambda fit: fit.log_likelihood, default=None)
    return None if best and grid[-1] in fits and fits[grid[-1]][1].log_likelihood > best.log_likelihood else best


def _take_turns(
    source: Source, counts: Counts, first: Estimate, control: Control, watch: Callable[[int, float, float], None] | None
) -> Alternation:
    """Fit the coefficients and theta in turn, until neither theta nor the likelihood moves."""
    estimate, mu, link = first, _means(source, first), first.final.family.link_function
    shape = counts.shape(mu, control.maxit)
    likelihood = counts.log_likelihood(shape.theta, mu)
    noise = sqrt(2 * max(1, source.rows - estimate.solution.rank))
    for turn in range(1, control.maxit + 1):
        theta, before = shape.theta, likelihood
        estimate = fit_glm(source, Iterate(shaped_family(theta, link), estimate.coefficients), control)
        # Theta lags one fit behind, as R's trace shows; so the first turn would only find it again.
        shape = shape if turn == 1 else counts.shape(mu, control.maxit)
        mu = _means(source, estimate)
        likelihood = counts.log_likelihood(shape.theta, mu)
        if watch:
            watch(turn, shape.theta, estimate.deviance)
        if abs(likelihood - before) / noise + abs(shape.theta - theta) <= control.epsilon:
            return Alternation(first, estimate, shape, likelihood, True)
    return Alternation(first, estimate, shape, likelihood, False)


def _means(source: Source, estimate: Estimate) -> Floats:
    return np.concatenate(list(source.map(estimate.final.counted_mean)))
