"""Choosing smoothing parameters: Newton's method on their logs, with the derivatives of Wood (2011)."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from math import log, pi
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from pyreg.base.arrays import Floats
from pyreg.base.errors import FitError
from pyreg.models.gam.reweighted import Reweighted
from pyreg.models.gam.working import Penalised, Squares, WorkingSpace, inverted

_LONGEST_STEP, _FARTHEST, _MOST_STEPS = 4.0, 28.0, 200


class Jet(NamedTuple):
    """A quantity with its gradient and Hessian in the log smoothing parameters."""

    value: Any
    gradient: Any
    hessian: Any


class Trial(NamedTuple):
    """`slopes` has a row of derivatives of the coefficients for each smoothing parameter."""

    sp: Floats
    fit: Penalised
    slopes: Floats
    score: Jet
    scale: float
    # The Hessian with the log scale as a last parameter, where that is estimated too.
    joint: Floats


def _traces(left: Floats, right: Floats) -> Floats:
    """tr(left[j] right[k]) for every pair."""
    size = left.shape[1] ** 2
    return left.reshape(len(left), size) @ right.transpose(0, 2, 1).reshape(len(right), size).T


def _log_det(value: float, moved: Floats, direct: Floats) -> Jet:
    """`moved` is the inverse times each derivative of the matrix; `direct` is the part from second derivatives."""
    return Jet(value, moved.trace(axis1=1, axis2=2), direct - _traces(moved, moved))


@dataclass
class Criterion:
    """`method` is "GCV", "UBRE", "REML" or "ML"; `scale` is None where it is estimated.

    `saturated` takes a log scale to the saturated log likelihood and its first two derivatives.
    """

    problem: Squares | Reweighted
    space: WorkingSpace
    method: str
    rows: int
    scale: float | None
    gamma: float
    saturated: Callable[[float], tuple[float, float, float]]

    def at(self, sp: Floats, start: Floats | None) -> Trial:
        parts = self.space.penalties * sp[:, None, None]
        penalty = parts.sum(axis=0)
        fit = self.problem.fit(penalty, start)
        pulls = parts @ fit.beta
        slopes = -pulls @ fit.inverse
        if self.method in ("REML", "ML"):
            score, scale, joint = self._marginal(fit, parts, penalty, pulls, slopes)
            return Trial(sp, fit, slopes, score, scale, joint)
        score = self._predictive(fit, parts, penalty, slopes)
        return Trial(sp, fit, slopes, score, self.scale or np.nan, score.hessian)

    def _motion(self, fit: Penalised, parts: Floats, slopes: Floats, matrix: Floats, expected: bool) -> tuple[Any, ...]:
        """Derivatives: the first of the weighted cross-products, and the second of the coefficients.

        The last item has the traces of `matrix` times the second derivatives of the cross-products.
        """
        pushed, count = (parts @ slopes.T).transpose(0, 2, 1), len(slopes)
        pushed = pushed + pushed.transpose(1, 0, 2)
        if isinstance(self.problem, Reweighted):
            observed, changes, direct, through = self.problem.motion(fit.beta, slopes, matrix, expected)
            pushed += (observed @ slopes.T).transpose(0, 2, 1)
        seconds = -pushed @ fit.inverse
        seconds[range(count), range(count)] += slopes
        if isinstance(self.problem, Squares):
            return 0.0, seconds, 0.0
        return changes, seconds, direct + seconds @ through

    def expected_gram(self, fit: Penalised) -> Floats:
        """The cross-products under Fisher's weights."""
        problem = self.problem
        if isinstance(problem, Squares) or problem.family.is_canonical:
            return fit.gram
        return problem.expected_gram(fit.beta)

    def _predictive(self, fit: Penalised, parts: Floats, penalty: Floats, slopes: Floats) -> Jet:
        gram, pull, n, gamma = self.expected_gram(fit), penalty @ fit.beta, self.rows, self.gamma
        inverse = fit.inverse if gram is fit.gram else inverted(gram + penalty)[0]
        own, shrunk = inverse @ parts, inverse @ penalty
        changes, seconds, traced = self._motion(fit, parts, slopes, shrunk @ inverse, True)
        deviance = Jet(fit.deviance, -2 * slopes @ pull, 2 * (slopes @ fit.gram @ slopes.T - seconds @ pull))
        # The degrees of freedom are the number of coefficients less tr(inverse penalty).
        moved = own if isinstance(self.problem, Squares) else own + inverse @ changes
        kept = own - moved @ shrunk
        mixed, through = _traces(moved, kept), _traces(own, shrunk[None])[:, 0] - own.trace(axis1=1, axis2=2)
        curvature = mixed + mixed.T + np.diag(through) + traced
        df = Jet(gamma * (len(gram) - shrunk.trace()), -gamma * kept.trace(axis1=1, axis2=2), gamma * curvature)
        if self.scale is not None:
            value, gradient, hessian = ((d + 2 * self.scale * t) / n for d, t in zip(deviance, df, strict=True))
            return Jet(value - self.scale, gradient, hessian)
        left = n - df.value
        if left <= 0:
            raise FitError("the gam leaves no residual degrees of freedom; lower k, or drop a term")
        cross = np.outer(deviance.gradient, df.gradient)
        hessian = deviance.hessian + 2 * (cross + cross.T + fit.deviance * df.hessian) / left
        hessian += 6 * fit.deviance * np.outer(df.gradient, df.gradient) / left**2
        factor = n / left**2
        return Jet(
            factor * fit.deviance,
            factor * (deviance.gradient + 2 * fit.deviance * df.gradient / left),
            factor * hessian,
        )

    def _marginal(
        self, fit: Penalised, parts: Floats, penalty: Floats, pulls: Floats, slopes: Floats
    ) -> tuple[Jet, float, Floats]:
        free, gamma, sizes = self.space.free, self.gamma, pulls @ fit.beta
        total = Jet(fit.deviance + sizes.sum(), sizes, np.diag(sizes) + 2 * pulls @ slopes.T)
        if self.space.is_diagonal:
            held = penalty.diagonal()[free:]
            shares = parts.diagonal(axis1=1, axis2=2)[:, free:] / held
            gradient = shares.sum(axis=1)
            prior = Jet(np.log(held).sum(), gradient, np.diag(gradient) - shares @ shares.T)
        else:
            inverse, value = inverted(penalty[free:, free:])
            moved = inverse @ parts[:, free:, free:]
            prior = _log_det(value, moved, np.diag(moved.trace(axis1=1, axis2=2)))
        # ML integrates over the penalised coefficients only.
        first = free if self.method == "ML" else 0
        inverse, value = fit.inverse, fit.log_det - self.space.log_scale
        if first:
            inverse, value = inverted((fit.gram + penalty)[first:, first:])
        moved = inverse @ parts[:, first:, first:]
        direct = np.diag(moved.trace(axis1=1, axis2=2))
        if isinstance(self.problem, Reweighted):
            changes, _, traced = self._motion(fit, parts, slopes, inverse, False)
            moved, direct = moved + inverse @ changes[:, first:, first:], direct + traced
        posterior, flat = _log_det(value, moved, direct), free - first
        scale = self.scale or self._best_scale(total.value, flat)
        saturated, _, bend = self.saturated(log(scale))
        value, gradient, hessian = (
            (d / (scale * gamma) + h - s) / 2 for d, h, s in zip(total, posterior, prior, strict=True)
        )
        value -= saturated / gamma + flat / 2 * log(2 * pi * scale / gamma)
        if self.scale is not None:
            return Jet(value, gradient, hessian), scale, hessian
        joint = np.empty((len(sizes) + 1,) * 2)
        joint[:-1, :-1], joint[-1, -1] = hessian, (total.value / (2 * scale) - bend) / gamma
        joint[-1, :-1] = joint[:-1, -1] = cross = -sizes / (2 * scale * gamma)
        return Jet(value, gradient, hessian - cross[:, None] * (cross / joint[-1, -1])), scale, joint

    def _best_scale(self, total: float, flat: int) -> float:
        if self.rows <= flat * self.gamma:
            raise FitError("the gam leaves no residual degrees of freedom; drop a term")
        scale = max(total, 1e-300) / (self.rows - flat * self.gamma)
        for _ in range(50):  # The start is the answer, except for the Gamma family.
            _, slope, bend = self.saturated(log(scale))
            step = (total / (2 * scale) + slope + flat * self.gamma / 2) / (total / (2 * scale) - bend or np.inf)
            if abs(step) < 1e-9:
                break
            scale *= np.exp(np.clip(step, -1, 1))
        return float(scale)


def normal_saturated(rows: int, constant: float, log_scale: float) -> tuple[float, float, float]:
    return constant - rows * log_scale / 2, -rows / 2, 0.0


def gamma_saturated(weights: Floats, counts: Floats, constant: float, log_scale: float) -> tuple[float, float, float]:
    shape = weights * np.exp(-log_scale)
    slope = shape * (special.digamma(shape) - np.log(shape))
    bend = shape - slope - shape * shape * special.polygamma(1, shape)
    return constant + counts @ (shape * np.log(shape) - shape - special.gammaln(shape)), counts @ slope, counts @ bend


class Search(NamedTuple):
    """`chosen` are the positions of the smoothing parameters that were estimated."""

    best: Trial
    chosen: Any
    steps: int
    converged: bool


def minimise(criterion: Criterion, start: Floats, chosen: Any) -> Search:
    """From the smoothing parameters `start`, of which only the `chosen` move."""
    best, block, origin = criterion.at(start, None), np.ix_(chosen, chosen), np.log(start[chosen])
    for steps in range(_MOST_STEPS):
        value, gradient, place = best.score.value, best.score.gradient[chosen], np.log(best.sp[chosen])
        # About the change in the score that one degree of freedom makes.
        unit = {"GCV": value / criterion.rows, "UBRE": best.scale / criterion.rows}.get(criterion.method, 1.0)
        moving = (np.abs(gradient) > 1e-9 * unit) & ((place - origin) * -np.sign(gradient) < _FARTHEST)
        if not (np.abs(gradient[moving]) > 1e-7 * unit).any():
            return Search(best, chosen, steps, True)
        hessian, step = best.score.hessian[block], np.zeros(len(start))
        sizes, vectors = np.linalg.eigh(hessian[moving][:, moving])
        move = -vectors @ (gradient[moving] @ vectors / np.maximum(np.abs(sizes), 1e-12 * np.abs(sizes).max() + 1e-300))
        # On the way to an infinite penalty the score decays exponentially, and Newton's steps would all be of length 1.
        fading = (np.abs(move - 1) < 0.05) & (np.abs(gradient[moving]) < 0.01 * unit)
        step[chosen[moving]] = np.where(fading, _LONGEST_STEP, move * min(1, _LONGEST_STEP / np.abs(move).max()))
        for _ in range(25):
            with suppress(FitError):
                trial = criterion.at(best.sp * np.exp(step), best.fit.beta + step @ best.slopes)
                if trial.score.value <= value + 1e-14 * abs(value):
                    break
            step /= 2
        else:
            trial = best
        if trial.score.value >= value:  # Rounding hides any further gain.
            return Search(trial, chosen, steps + 1, bool(np.abs(gradient[moving]).max() < 1e-2 * unit))
        best = trial
    return Search(best, chosen, _MOST_STEPS, False)
