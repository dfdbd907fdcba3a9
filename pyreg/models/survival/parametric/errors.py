"""The distributions of a location-scale model's errors, and each censored row's likelihood under them."""

from math import log, pi
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit, log_ndtr, logit, ndtri, stdtr, stdtrit

from pyreg.base.arrays import Floats
from pyreg.models.survival.response import BETWEEN, EXACT, LEFT, RIGHT


class Errors:
    """A standard distribution, by default symmetric. Its `variance` need only be near, as it gives a start."""

    # The quantile at p, in R.
    quantile_code: str
    variance: float

    def density(self, z: Floats) -> tuple[Floats, Floats, Floats]:
        """The log of the density, and two derivatives of that."""
        raise NotImplementedError

    def below(self, z: Floats) -> Floats:
        """The log of the lower tail."""
        raise NotImplementedError

    def above(self, z: Floats) -> Floats:
        return self.below(-z)

    def quantile(self, p: Floats) -> Floats:
        raise NotImplementedError


class ExtremeErrors(Errors):
    quantile_code = "log(-log1p(-p))"
    variance = 1.64

    def density(self, z: Floats) -> tuple[Floats, Floats, Floats]:
        w = np.exp(z)
        return z - w, 1 - w, -w

    def below(self, z: Floats) -> Floats:
        return np.log(-np.expm1(-np.exp(z)))

    def above(self, z: Floats) -> Floats:
        return -np.exp(z)

    def quantile(self, p: Floats) -> Floats:
        return np.log(-np.log1p(-p))


class LogisticErrors(Errors):
    quantile_code = "qlogis(p)"
    variance, below, quantile = 3.2, log_expit, logit

    def density(self, z: Floats) -> tuple[Floats, Floats, Floats]:
        p = expit(z)
        return 2 * log_expit(z) - z, 1 - 2 * p, -2 * p * (1 - p)


class NormalErrors(Errors):
    quantile_code = "qnorm(p)"
    variance, below, quantile = 1.0, log_ndtr, ndtri

    def density(self, z: Floats) -> tuple[Floats, Floats, Floats]:
        return -(z**2 + log(2 * pi)) / 2, -z, np.full(len(z), -1.0)


class StudentErrors(Errors):
    """On four degrees of freedom."""

    quantile_code = "qt(p, 4)"
    variance = 2.0

    def density(self, z: Floats) -> tuple[Floats, Floats, Floats]:
        size = 4 + z**2
        return log(12) - 2.5 * np.log(size), -5 * z / size, -5 * (4 - z**2) / size**2

    def below(self, z: Floats) -> Floats:
        return np.log(stdtr(4, z))

    def quantile(self, p: Floats) -> Floats:
        return stdtrit(4, p)


EXTREME, LOGISTIC, NORMAL = ExtremeErrors(), LogisticErrors(), NormalErrors()


class Distribution(NamedTuple):
    """What `dist=` names. `is_logged` says that the errors are those of the log of the time."""

    title: str
    errors: Errors
    is_logged: bool = False
    scale: float = 0.0


DISTRIBUTIONS = {
    "weibull": Distribution("Weibull distribution", EXTREME, True),
    "exponential": Distribution("Exponential distribution", EXTREME, True, 1.0),
    "rayleigh": Distribution("Rayleigh distribution", EXTREME, True, 0.5),
    "lognormal": Distribution("Log Normal distribution", NORMAL, True),
    "loggaussian": Distribution("Log Normal distribution", NORMAL, True),
    "loglogistic": Distribution("Log logistic distribution", LOGISTIC, True),
    "extreme": Distribution("Extreme value distribution", EXTREME),
    "gaussian": Distribution("Gaussian distribution", NORMAL),
    "logistic": Distribution("Logistic distribution", LOGISTIC),
    "t": Distribution("Student-t distribution: parmameters= 4", StudentErrors()),  # R's spelling
}


class CensoredRows:
    """Each row's value `y`, its `status` as that of an interval, and for a closed interval its `upper` end."""

    def __init__(self, y: Floats, upper: Floats, status: Floats, errors: Errors) -> None:
        self.y, self.upper, self.status, self.errors = y, upper, status, errors
        self._rows = {kind: np.flatnonzero(status == kind) for kind in (RIGHT, LEFT, BETWEEN)}
        self.middle = np.where(status == BETWEEN, (y + upper) / 2, y)

    def derivatives(self, eta: Floats, scale: Floats | float) -> list[Floats]:
        """The log likelihood; two derivatives by `eta`; two by the log of the scale; and the mixed one."""
        errors, z = self.errors, (self.y - eta) / scale
        log_density, slope, bend = errors.density(z)
        # First as if every row were exact; `g`, `slope` and `bend` are then replaced where a row is censored.
        g = log_density - np.log(scale)
        for kind, sign, tail in ((RIGHT, -1, errors.above), (LEFT, 1, errors.below)):
            rows = self._rows[kind]
            g[rows] = chance = tail(z[rows])
            ratio = sign * np.exp(log_density[rows] - chance)
            bend[rows], slope[rows] = ratio * (slope[rows] - ratio), ratio
        mixed, moved = z * bend + slope, z * slope
        found = [g, -slope, bend, -moved - (self.status == EXACT), z * mixed, mixed]
        if len(rows := self._rows[BETWEEN]):
            closed = _between(errors, z[rows], ((self.upper - eta) / scale)[rows])
            for whole, part in zip(found, closed, strict=True):
                whole[rows] = part
        found[1] /= scale
        found[2] /= scale**2
        found[5] /= scale
        return found


def _between(errors: Errors, low: Floats, high: Floats) -> list[Floats]:
    """`derivatives` for closed intervals at a scale of one. The chance is taken from the nearer tail."""
    larger = np.where(low > 0, errors.above(low), errors.below(high))
    smaller = np.where(low > 0, errors.above(high), errors.below(low))
    g = larger + np.log(-np.expm1(smaller - larger))
    sums = np.zeros((5, len(g)))
    for z, sign in ((high, 1), (low, -1)):
        log_density, slope, _ = errors.density(z)
        ratio = sign * np.exp(log_density - g)
        sums += np.where(
            ratio == 0, 0, ratio * np.array([-np.ones(len(z)), slope, -z, z + z**2 * slope, 1 + z * slope])
        )
    dg, ddg, ds, dds, dsg = sums
    return [g, dg, ddg - dg**2, ds, dds - ds**2, dsg - dg * ds]
