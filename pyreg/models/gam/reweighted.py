"""A gam of any family but the gaussian, by penalised IRLS. Each step is one pass over the blocks of rows."""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np

from pyreg.base.arrays import Floats
from pyreg.base.errors import FitError
from pyreg.design.sources import FrameSource
from pyreg.fit.predictors import prior_weights
from pyreg.fit.structures.bases import chunks
from pyreg.models.gam.working import Penalised, inverted
from pyreg.numerics.blocks import Block, add_results
from pyreg.numerics.families import Family

# A model matrix of up to 64 MB is kept between passes, which makes them about three times as fast.
_KEPT_CELLS = 8_000_000


class _WeightedRows:
    """The rows of a block that have weight, in the coordinates of the fit."""

    def __init__(self, transform: Floats, family: Family, block: Block) -> None:
        weights = prior_weights(block)
        used: Any = slice(None) if weights.all() else weights > 0
        self.x, self.y, self.weights = block.times(transform)[used], block.y[used], weights[used]
        self.offset = 0.0 if block.offset is None else block.offset[used]
        self.family, self.link, self.variance = family, family.link_function, family.variance_function

    def _crossed(self, weights: Floats) -> Floats:
        gram = np.zeros((self.x.shape[1],) * 2)
        for rows in chunks(len(weights), 4 * len(gram) + 1):
            gram += (self.x[rows].T * weights[rows]) @ self.x[rows]
        return gram

    def _gain(self, eta: Floats) -> Floats:
        mu, slope = self.link.inverse(eta)
        return slope / self.variance.function(mu)

    def _step(self, eta: Floats) -> Floats | float:
        """The scale on which the weights change; links such as the inverse have a pole at zero."""
        return 1.0 if self.link.name in ("log", "logit", "probit", "cloglog", "cauchit") else np.abs(eta) + 1e-8

    def _curvature(self, eta: Floats, expected: bool, means: tuple[Floats, Floats] | None = None) -> Floats:
        """Fisher's weights, or Newton's. `means` is the inverse link of `eta`, if that is known."""
        mu, slope = means or self.link.inverse(eta)
        weights = slope * slope / self.variance.function(mu)
        if not (expected or self.family.is_canonical):
            step = 1e-4 * self._step(eta)
            weights = weights - (self.y - mu) * (self._gain(eta + step) - self._gain(eta - step)) / (2 * step)
        return weights * self.weights

    def _bends(self, eta: Floats, expected: bool) -> tuple[Floats, Floats]:
        """The first two derivatives of those weights in the linear predictor."""
        mu, slope = means = self.link.inverse(eta)
        middle = self._curvature(eta, expected, means)
        if self.family.slope_is_variance:
            return (middle, middle) if self.link.name == "log" else (middle * (1 - 2 * mu), middle * (1 - 6 * slope))
        step = 5e-3 * self._step(eta)
        far_below, below, above, far_above = (self._curvature(eta + k * step, expected) for k in (-2, -1, 1, 2))
        first = (8 * (above - below) - (far_above - far_below)) / (12 * step)
        return first, (16 * (above + below) - (far_above + far_below) - 30 * middle) / (12 * step * step)

    def first_step(self, level: float, is_flat: bool) -> tuple[Floats, Floats, Floats]:
        """At the family's starting means: the cross-products, also with the working response and with `level`."""
        eta = np.full(len(self.y), level) if is_flat else self.link.function(self.variance.start(self.y, self.weights))
        mu, slope = means = self.link.inverse(eta)
        weights = self._curvature(eta, True, means)
        working = eta - self.offset + (self.y - mu) / slope
        return self._crossed(weights), (weights * working) @ self.x, (weights * (level - self.offset)) @ self.x

    def measures(self, beta: Floats, expected: bool) -> tuple[float, Any, Any]:
        """The deviance, which is infinite if a mean is out of range; the score; and the weighted cross-products."""
        eta = self.x @ beta + self.offset
        mu, slope = means = self.link.inverse(eta)
        if len(eta) and not all(
            allows(x) for allows, x in ((self.link.allows, eta), (self.variance.allows, mu)) if allows
        ):
            return np.inf, 0.0, 0.0
        deviance = float(self.variance.deviance(self.y, mu) @ self.weights)
        score = (self.weights * (self.y - mu) * slope / self.variance.function(mu)) @ self.x
        return deviance if deviance == deviance else np.inf, score, self._crossed(self._curvature(eta, expected, means))

    def motion(self, beta: Floats, slopes: Floats, matrix: Floats, expected: bool) -> tuple[Floats, ...]:
        x, shape = self.x, (len(slopes), len(beta), len(beta))
        eta, drifts, own = x @ beta + self.offset, slopes @ x.T, x.T[len(beta) - len(matrix) :]
        first, second = self._bends(eta, False)
        changes = observed = np.array([self._crossed(first * drift) for drift in drifts]).reshape(shape)
        if expected and not self.family.is_canonical:
            first, second = self._bends(eta, True)
            changes = np.array([self._crossed(first * drift) for drift in drifts]).reshape(shape)
        forms = np.einsum("ji,ji->i", matrix @ own, own)
        return observed, changes, drifts * (second * forms) @ drifts.T, (first * forms) @ x


class Reweighted:
    """`is_costly` says that the columns take much longer to compute than to use, so they are kept at any size."""

    def __init__(self, source: FrameSource, transform: Floats, family: Family, is_costly: bool) -> None:
        self.source, self.family, self._rows = source, family, partial(_WeightedRows, transform, family)
        is_kept = is_costly or source.rows * transform.shape[1] <= _KEPT_CELLS
        self._kept = list(source.map(self._rows)) if is_kept else None
        y, weights, link = source.outcome.y, source.outcome.weights, family.link_function.function
        if weights is None:
            weights = np.ones(len(y))
        level = link(np.array([np.average(y, weights=weights)]))[0]
        is_flat = not (np.isfinite(link(family.variance_function.start(y, weights))) | (weights == 0)).all()
        self.gram, *self._moments = self._total(lambda rows: rows.first_step(level, is_flat))

    def _total(self, function: Callable[[_WeightedRows], Any]) -> Any:
        if self._kept is not None:
            return reduce(add_results, map(function, self._kept))
        return self.source.total(lambda block: function(self._rows(block)))

    def _measures(self, beta: Floats, expected: bool = False) -> tuple[float, Floats, Floats]:
        return self._total(lambda rows: rows.measures(beta, expected))

    def expected_gram(self, beta: Floats) -> Floats:
        """The cross-products under Fisher's weights."""
        return self._measures(beta, True)[2]

    def motion(self, beta: Floats, slopes: Floats, matrix: Floats, expected: bool) -> Any:
        """As `beta` moves along each of the `slopes`: the derivatives of the cross-products, under Newton's weights
        and under those asked for; then the trace of `matrix` times their second derivatives, as the part from the
        slopes and what multiplies the second derivatives of `beta`."""
        return self._total(lambda rows: rows.motion(beta, slopes, matrix, expected))

    def _start(self, penalty: Floats) -> tuple[Floats, Any]:
        """One step from the family's starting means, drawn towards a constant if it leaves their range."""
        beta, flat = np.array(self._moments) @ inverted(self.gram + penalty)[0]
        for _ in range(30):
            if (found := self._measures(beta))[0] < np.inf:
                return beta, found
            beta = (beta + flat) / 2
        raise FitError(f"no coefficients keep the means in range under the {self.family.link} link; try the default")

    def fit(self, penalty: Floats, start: Floats | None) -> Penalised:
        if start is not None and (found := self._measures(start))[0] < np.inf:
            beta = start
        else:
            beta, found = self._start(penalty)
        for _ in range(200):
            deviance, score, gram = found
            try:
                inverse, log_det = inverted(gram + penalty)
            except FitError:  # Far from the optimum, Newton's weights need not give a way down.
                inverse, log_det = inverted((gram := self.expected_gram(beta)) + penalty)
            score = score - penalty @ beta
            step, value = inverse @ score, deviance + beta @ penalty @ beta
            if step @ score <= 1e-17 * (value + 1e-3):
                return Penalised(beta, deviance, gram, inverse, log_det)
            for _ in range(40):
                found = self._measures(trial := beta + step)
                if found[0] + trial @ penalty @ trial <= value + 1e-12 * abs(value):
                    break
                step /= 2
            else:
                break
            beta = trial
        raise FitError("the gam's iterations did not settle; look for separation, or try the family's default link")
