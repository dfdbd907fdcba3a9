"""Profile t intervals for nls, traced in even steps of the t statistic and interpolated, to give R's digits."""

from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from math import copysign, nan, sqrt

import numpy as np

from pyreg.base.arrays import Floats
from pyreg.base.errors import FitError
from pyreg.fit.estimates import wald_quantile
from pyreg.models.nls.solver import CONVERGED, Point, Problem
from pyreg.numerics.profile_search import NEAR_ENOUGH
from pyreg.numerics.splines import fmm_spline

_MOST_STEPS, _STEPS_TO_EDGE, _FURTHEST = 100, 5, 10
Trace = list[tuple[Floats, float]]


def profile_t_limits(problem: Problem, best: Point, j: int, error: float, df: int, level: float) -> Floats:
    """The limits for parameter `j`; NaN on a side where the profile ends first."""
    edge = wald_quantile(1 - (1 - level) / 4, df)
    below, above = (_walk(problem, best, j, sign * error, df, edge) for sign in (-1, 1))
    points = [*below[::-1], (best.parameters, 0.0), *above]
    values, statistics = np.array([(parameters[j], statistic) for parameters, statistic in points]).T
    grid = np.linspace(values[0], values[-1], 3 * len(values))
    curve = fmm_spline(values, statistics, grid)
    order, quantile = curve.argsort(kind="stable"), wald_quantile(level, df)
    guesses = np.interp([-quantile, quantile], curve[order], grid[order], nan, nan)
    sides = zip((below, above), guesses, strict=True)
    return np.array([_checked(problem, best, j, df, quantile, side, guess) for side, guess in sides])


def _checked(problem: Problem, best: Point, j: int, df: int, quantile: float, side: Trace, guess: float) -> float:
    """`guess` if it is the limit. A spline through a sharp bend can miss by far, and then the root is sought."""
    from scipy.optimize import brentq

    pairs = pairwise([(best.parameters, 0.0), *side])
    inside, outside = next(((a, b) for (a, _), (b, t) in pairs if abs(t) >= quantile), (None, None))
    if inside is None or outside is None:
        return nan

    def excess(value: float) -> float:
        found = _held(problem, inside + (outside - inside) * ((value - inside[j]) / (outside[j] - inside[j])), j)
        if found is None:
            raise FitError(f"the other parameters do not converge when one is held at {value:.4g} to profile it")
        return sqrt(max(found.rss / best.rss - 1, 0) * df) - quantile

    with suppress(FitError):
        if abs(excess(guess)) < NEAR_ENOUGH * quantile:
            return guess
    return brentq(excess, inside[j], outside[j], xtol=1e-9 * abs(outside[j] - inside[j]))


def _walk(problem: Problem, best: Point, j: int, error: float, df: int, edge: float) -> Trace:
    """The best parameters along the side that the sign of `error` picks, with their t statistics."""
    stride, points = edge / _STEPS_TO_EDGE, []
    last, reached, guess = best.parameters, 0.0, best.parameters.copy()
    guess[j] += stride * error
    for _ in range(_MOST_STEPS):
        if abs(guess[j] - best.parameters[j]) > _FURTHEST * edge * abs(error):
            break
        if problem.bounds is not None:
            guess = guess.clip(*problem.bounds)
        found = _held(problem, guess, j)
        if found is None or guess[j] == last[j]:
            break
        rise = (found.rss - best.rss) / (best.rss / df)
        if rise < -1e-3:
            raise FitError("profiling found a better fit, so the model had not converged; try another start=")
        statistic = sqrt(max(rise, 0))
        if statistic - reached < 0.1:
            break
        points.append((found.parameters, copysign(statistic, error)))
        if statistic > edge:
            break
        here = found.parameters
        last, reached, guess = here, statistic, here + (here - last) * stride / (statistic - reached)
    return points


def _held(problem: Problem, guess: Floats, j: int) -> Point | None:
    """The best point with parameter `j` as in `guess`, or None if there is none."""
    free = np.arange(len(guess)) != j

    def completed(others: Floats) -> Floats:
        parameters = guess.copy()
        parameters[free] = others
        return parameters

    point = problem.at(guess)
    if not np.isfinite(point.rss):
        return None
    if not free.any():
        return point
    bounds = problem.bounds and (problem.bounds[0][free], problem.bounds[1][free])
    point = replace(problem, curve=lambda others: problem.curve(completed(others)), bounds=bounds).solve(guess[free])
    return replace(point, parameters=completed(point.parameters)) if point.message == CONVERGED else None
