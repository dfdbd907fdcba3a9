"""Maximum likelihood for a location-scale model of censored rows."""

from dataclasses import dataclass
from functools import cached_property
from math import isfinite
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import DataError, FitError
from pyreg.models.survival.base import cross_products, independent_columns, inverse
from pyreg.models.survival.groups import group_sums
from pyreg.models.survival.parametric.errors import CensoredRows
from pyreg.numerics.newton import Stopping
from pyreg.numerics.threads import one_blas_thread

_MOST_RETREATS = 40


class TrialValues(NamedTuple):
    """Coefficients and then log scales, with each row's `derivatives` there."""

    parameters: Floats
    loglik: float
    derivatives: list[Floats]


@dataclass(frozen=True)
class ScaledSolution:
    """`parameters` and `covariance` are for the `kept` columns, and then the log scales."""

    kept: Integers
    parameters: Floats
    covariance: Floats
    loglik: float
    derivatives: list[Floats]
    iterations: int
    converged: bool
    # How far one more step would move each parameter's part of a typical row, in units of the scale.
    drift: Floats


@dataclass
class LocationScale:
    """`strata` have their own scales, unless `scale` fixes one for all."""

    rows: CensoredRows
    weights: Floats
    offset: Floats | float
    strata: Integers | None
    scale: float
    stopping: Stopping

    @cached_property
    def scales(self) -> int:
        """How many are estimated."""
        return 0 if self.scale else 1 if self.strata is None else int(self.strata.max()) + 1

    def scale_by_row(self, logs: Floats) -> Floats | float:
        return self.scale or (np.exp(logs[0]) if self.strata is None else np.exp(logs)[self.strata])

    def at(self, x: Floats, parameters: Floats) -> TrialValues:
        width = x.shape[1]
        found = self.rows.derivatives(x @ parameters[:width] + self.offset, self.scale_by_row(parameters[width:]))
        return TrialValues(parameters, float(self.weights @ found[0]), found)

    def scores(self, x: Floats, derivatives: list[Floats]) -> Floats:
        """Each row's part of the score, before its weight."""
        by_scale = np.zeros((len(x), self.scales))
        if self.scales:
            by_scale[np.arange(len(x)), 0 if self.strata is None else self.strata] = derivatives[3]
        return np.hstack([x * derivatives[1][:, None], by_scale])

    def _by_stratum(self, values: Floats, x: Floats) -> Floats:
        weighted = self.weights * values
        return (weighted @ x)[None] if self.strata is None else group_sums(self.strata, x, self.scales, weighted)

    def _totals(self, values: Floats) -> Floats:
        return values[None] @ self.weights if self.strata is None else np.bincount(self.strata, self.weights * values)

    def slopes(self, x: Floats, point: TrialValues) -> tuple[Floats, Floats]:
        """The score and the information."""
        _, dg, ddg, ds, dds, dsg = point.derivatives
        score, information = (self.weights * dg) @ x, -cross_products(x, self.weights * ddg)
        if not self.scales:
            return score, information
        width, size = len(score), len(score) + self.scales
        whole = np.zeros((size, size))
        whole[:width, :width], whole[width:, :width] = information, -self._by_stratum(dsg, x)
        whole[:width, width:] = whole[width:, :width].T
        whole.flat[width * (size + 1) :: size + 1] = -self._totals(dds)
        return np.concatenate((score, self._totals(ds))), whole

    def first_scales(self) -> Floats:
        """Twice the spread of the response, as a start that is too wide is much safer than one too narrow."""
        y, shares = self.rows.middle - self.offset, self.weights / self.weights.sum()
        variance = shares @ (y - shares @ y) ** 2
        if self.scales and np.ptp(y) == 0:
            raise DataError("the response is the same in every row, so its scale cannot be estimated")
        return np.full(self.scales, np.log(4 * variance / self.rows.errors.variance) / 2 if self.scales else 0)

    def solve(self, x: Floats, log_scales: Floats, intercept: bool, start: Floats | None = None) -> ScaledSolution:
        """Without a `start`, the coefficients begin one weighted least-squares step away from a perfect fit."""
        with np.errstate(all="ignore"), one_blas_thread(x.size > 8000):
            shift = np.append(0, x[:, 1:].mean(axis=0)) if intercept else np.zeros(x.shape[1])
            x = x - shift
            products = cross_products(x, self.weights)
            kept = independent_columns(products, products.diagonal() + 1e-12 * shift**2 * self.weights.sum())
            x = x if len(kept) == len(shift) else x[:, kept]
            unshift = np.eye(len(kept) + self.scales)
            unshift[:1, : len(kept)] -= shift[kept]
            if start is None:
                _, dg, ddg, *_ = self.rows.derivatives(self.rows.middle, self.scale_by_row(log_scales))
                target = self.weights * (dg - ddg * (self.rows.middle - self.offset))
                first = np.append(inverse(cross_products(x, -self.weights * ddg)) @ (target @ x), log_scales)
            else:
                first = np.linalg.solve(unshift, np.append(start[kept], log_scales))
            point, iterations, converged = self._climb(x, self.at(x, first))
            score, information = self.slopes(x, point)
            covariance = inverse(information)
            spreads = np.sqrt(products.diagonal()[kept] / self.weights.sum())
            spreads /= np.mean(self.scale_by_row(point.parameters[len(kept) :]))
            drift = np.abs(covariance @ score) * np.append(spreads, np.ones(self.scales))
        parameters, covariance = unshift @ point.parameters, unshift @ covariance @ unshift.T
        return ScaledSolution(
            kept, parameters, covariance, point.loglik, point.derivatives, iterations, converged, drift
        )

    def _climb(self, x: Floats, point: TrialValues) -> tuple[TrialValues, int, bool]:
        """Newton's steps; where the likelihood curves the wrong way, the scores' cross-products stand in."""
        if not isfinite(point.loglik):
            raise FitError("the starting values give some rows a probability of zero; give milder ones as init=")
        iteration = 0
        while iteration < self.stopping.maxit:
            iteration += 1
            score, information = self.slopes(x, point)
            _, step, failed = lapack.dposv(information, score)
            if failed:
                step = inverse(cross_products(self.scores(x, point.derivatives), self.weights)) @ score
            slack = self.stopping.reltol * max(abs(point.loglik), 1)
            for retreats in range(_MOST_RETREATS):
                trial = self.at(x, point.parameters + step)
                if not retreats and abs(trial.loglik - point.loglik) <= slack:
                    return trial, iteration, True
                if trial.loglik >= point.loglik and isfinite(sum(map(self.weights.dot, trial.derivatives))):
                    break
                step = step / 3
                step[x.shape[1] :] = step[x.shape[1] :].clip(-1.1)
            else:
                return point, iteration, False
            point, iteration = trial, iteration + (retreats > 0)  # R counts a retreat as one more.
        return point, self.stopping.maxit, False
