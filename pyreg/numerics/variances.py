"""Variance functions, each with the deviance and the starting means that follow from it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pyreg.base.arrays import Floats
from pyreg.numerics.links import all_positive


@dataclass(frozen=True, slots=True)
class Variance:
    """`deviance(y, mu)` is each row's share at weight one; `start(y, weights)` is where IRLS begins.

    `objective` is what the score equations minimise, where R's deviance is not quite that.
    """

    name: str
    function: Callable[[Floats], Floats]
    deviance: Callable[[Floats, Floats], Floats]
    start: Callable[[Floats, Floats | None], Floats]
    allows: Callable[[Floats], bool] | None = None
    objective: Callable[[Floats, Floats], Floats] | None = None

    @property
    def is_for_counts(self) -> bool:
        """Whether a mean of zero fits a zero exactly, so that the deviance can vanish as estimates run off."""
        return self.name in ("mu(1-mu)", "mu", "mu + mu^2/theta")


def y_log_ratio(y: Floats, mu: Floats) -> Floats:
    """y log(y / mu), which is zero where y is."""
    return y * np.log((y + (y == 0)) / mu)


def _squared_error(y: Floats, mu: Floats) -> Floats:
    return (y - mu) ** 2


def _bernoulli_variance(mu: Floats) -> Floats:
    return mu * (1 - mu)


def _binomial_deviance(y: Floats, mu: Floats) -> Floats:
    return 2 * (y_log_ratio(y, mu) + y_log_ratio(1 - y, 1 - mu))


def binary_deviance(y: Floats, mu: Floats) -> Floats:
    """The binomial deviance where every y is 0 or 1, which needs one logarithm in place of two."""
    chance = (1 - y) - mu
    np.log(np.abs(chance, out=chance), out=chance)
    chance *= -2
    return chance


def _poisson_deviance(y: Floats, mu: Floats) -> Floats:
    return 2 * (y_log_ratio(y, mu) - (y - mu))


def _gamma_objective(y: Floats, mu: Floats) -> Floats:
    return 2 * ((y - mu) / mu - np.log((y + (y == 0)) / mu))


def _gamma_deviance(y: Floats, mu: Floats) -> Floats:
    # Only quasi allows y = 0, and R gives that row a finite share that is never negative.
    return np.maximum(_gamma_objective(y, mu), 0)


def _inverse_gaussian_deviance(y: Floats, mu: Floats) -> Floats:
    return (y - mu) ** 2 / (y * mu * mu)


def _cube(mu: Floats) -> Floats:
    return mu * mu * mu


def _at_response(y: Floats, weights: Floats | None) -> Floats:
    return y


def _off_zero(y: Floats, weights: Floats | None) -> Floats:
    return y + 0.1 * (y == 0)


def _off_both_bounds(y: Floats, weights: Floats | None) -> Floats:
    return np.clip(y, 0.001, 0.999)


def _all_proportions(mu: Floats) -> bool:
    return bool(mu.min() > 0 and mu.max() < 1)


VARIANCES = {
    variance.name: variance
    for variance in (
        Variance("constant", np.ones_like, _squared_error, _at_response),
        Variance("mu(1-mu)", _bernoulli_variance, _binomial_deviance, _off_both_bounds, _all_proportions),
        Variance("mu", np.positive, _poisson_deviance, _off_zero, all_positive),
        Variance("mu^2", np.square, _gamma_deviance, _off_zero, all_positive, _gamma_objective),
        Variance("mu^3", _cube, _inverse_gaussian_deviance, _off_zero, all_positive),
    )
}
