"""Profile likelihoods, traced on R's grid and interpolated as R does, so that the limits have R's digits.

Where that grid cannot be trusted, its limits are checked by a search, and mended.
"""

from collections.abc import Callable
from functools import cached_property, partial
from math import copysign, inf, isfinite, nan, sqrt

import numpy as np
from scipy.linalg import lapack

from pyreg.base.arrays import Floats
from pyreg.base.errors import FitError
from pyreg.fit.prediction import wald_quantile
from pyreg.models.glm.fit import GlmFit
from pyreg.numerics.blocks import Block
from pyreg.numerics.irls import Iterate
from pyreg.numerics.least_squares import Solution, least_squares, unshift
from pyreg.numerics.newton import Measures
from pyreg.numerics.profile_search import ProfileSearch

# The least deviance with one coefficient held at a value. Successive values move away from the estimate.
Walk = Callable[[float], float]

_MOST_STEPS, _STEPS_TO_EDGE = 9, 5
# A predicted fall in deviance below these is accurate enough to need no pass to confirm it.
_SURE_NEWTON_DROP, _SURE_SCORING_DROP = 1e-5, 1e-9


def profile_limits(
    start: Callable[[], Walk],
    search: Callable[[], ProfileSearch],
    estimate: float,
    error: float,
    deviance: float,
    dispersion: float,
    df: float,
    level: float,
    separated: bool,
) -> Floats:
    """Where the signed root of the scaled rise in deviance meets the normal quantiles; NaN if it does not."""
    edge, quantile = wald_quantile(1 - (1 - level) / 4, df), wald_quantile(level, inf)
    stride, points = edge / _STEPS_TO_EDGE, [(estimate, 0.0)]
    for sign in (-1, 1):
        walk = start()
        for step in range(1, _MOST_STEPS + 1):
            value = estimate + sign * step * edge / _STEPS_TO_EDGE * error
            try:
                rise = (walk(value) - deviance) / dispersion
            except FitError:
                break
            if not -1e-3 < rise < inf:
                break
            points.append((value, copysign(sqrt(max(rise, 0)), sign)))
            if rise >= edge**2:
                break
    values, roots = np.array(sorted(points)).T
    grid, curve = _even_spline(values, roots, 3 * len(values))
    order, climbs = np.argsort(curve, kind="stable"), np.diff(roots) / stride
    limits = np.interp([-quantile, quantile], curve[order], grid[order], nan, nan)
    if not separated and np.isfinite(limits).all() and climbs.min() > 0.25 and climbs.max() < 2:
        return limits
    return np.array(
        [search().limit(sign * error, quantile, guess) for sign, guess in zip((-1, 1), limits, strict=True)]
    )


def _even_spline(x: Floats, y: Floats, count: int) -> tuple[Floats, Floats]:
    """`count` even points on the spline of Forsythe, Malcolm and Moler through evenly spaced `x`.

    At each end its third derivative is that of the cubic through the last four points.
    """
    n = len(x)
    if n < 3:
        return x, y
    system = 4 * np.eye(n) + np.eye(n, k=1) + np.eye(n, k=-1)
    system[0, :2] = system[-1, -2:] = -1, 1
    third = np.diff(y, 3) if n > 3 else np.zeros(1)
    bends = lapack.dgesv(system, np.concatenate([third[:1], 6 * np.diff(y, 2), third[-1:]]))[2]
    places = np.arange(count) * ((n - 1) / (count - 1))
    left = np.minimum(places.astype(int), n - 2)
    t = places - left
    s = 1 - t
    curve = s * y[left] + t * y[left + 1] + ((s**3 - s) * bends[left] + (t**3 - t) * bends[left + 1]) / 6
    return x[0] + places * ((x[-1] - x[0]) / (n - 1)), curve


class GlmProfile:
    """IRLS on all the estimable columns, with each step's solution moved to where one coefficient has its value."""

    def __init__(self, fit: GlmFit) -> None:
        self.fit, self.kept = fit, fit.solution.kept
        self.source = fit.source if fit.rank == fit.source.width else fit.source.select(self.kept)
        # Row j takes the shifted coefficients to the raw coefficient j.
        self.raw = unshift(np.eye(fit.rank), self.source.shift)
        self.sure = _SURE_NEWTON_DROP if fit.family.slope_is_variance else _SURE_SCORING_DROP
        self.sure *= min(fit.dispersion, 1)
        self.origin = fit.estimate.coefficients[self.kept]
        self.family = fit.family.for_descent()
        self.deviance, self.first = self._visit(self.origin) if fit.rank else (fit.deviance, None)

    @cached_property
    def _units(self) -> Floats:
        """A search mixes the coefficients, so it takes them on one scale."""
        return 1 / np.sqrt(self.source.total(_column_squares))

    def search(self, j: int) -> ProfileSearch:
        units = self._units
        return ProfileSearch(self._objective, self.origin / units, self.raw[np.searchsorted(self.kept, j)] * units)

    def _objective(self, parameters: Floats) -> Measures:
        units, dispersion = self._units, self.fit.dispersion
        with self.fit.steady_blas():
            deviance, gram = self.source.total(partial(_curvature, Iterate(self.family, parameters * units)))
        # Newton's tolerance is relative, so the deviance must stay above zero.
        scaled = (deviance - self.deviance + abs(self.deviance)) / dispersion + 1
        return scaled, gram[:-1, -1] * units / dispersion, gram[:-1, :-1] * np.outer(units, units / dispersion)

    def walk(self, j: int) -> Walk:
        """Each value starts from the fit at the one before."""
        constraint, here, solution = self.raw[np.searchsorted(self.kept, j)], self.origin, self.first

        def deviance_at(value: float) -> float:
            nonlocal here, solution
            # Under separation the grid leads far out, where the weights lose all their digits.
            with self.fit.steady_blas(), np.errstate(invalid="ignore"):
                deviance, here, solution = self._minimise(constraint, value, here, solution)
            return deviance

        return deviance_at

    def _minimise(
        self, constraint: Floats, value: float, before: Floats, solution: Solution | None
    ) -> tuple[float, Floats, Solution | None]:
        control, here = self.fit.control, _constrained(solution, constraint, value)
        deviance, solution = self._visit(here)
        if solution is None:
            # The step left the family's range, so move the held coefficient alone.
            here = before + constraint * (value - constraint @ before) / (constraint @ constraint)
            deviance, solution = self._visit(here)
        for _ in range(control.maxit):
            if solution is None:
                break
            step = _constrained(solution, constraint, value) - here
            expected = float(np.square(solution.triangle @ step[solution.kept]).sum())
            if expected < self.sure:
                return deviance - expected, here, solution
            for _ in range(control.maxit):
                reached, following = self._visit(here + step)
                if reached <= deviance or control.negligible(reached - deviance, deviance):
                    break
                step /= 2
            else:
                break
            converged = abs(reached - deviance) < control.epsilon * (abs(reached) + 0.1 * min(self.fit.dispersion, 1))
            deviance, here, solution = reached, here + step, following
            if converged:
                break
        return deviance, here, solution

    def _visit(self, coefficients: Floats) -> tuple[float, Solution | None]:
        """The deviance at a point and the free step from it, or NaN and None if it is out of range."""
        iterate = Iterate(self.family, coefficients)
        deviance, gram = self.source.total(iterate.measure)
        if not (isfinite(deviance) and isfinite(gram.trace())):
            return nan, None
        return deviance, least_squares(self.source, iterate.working, self.fit.control.tolerance, gram, False)[1]


def _column_squares(block: Block) -> Floats:
    return block.gram(np.zeros(block.rows), block.weights).diagonal()[:-1].copy()


def _curvature(iterate: Iterate, block: Block) -> tuple[float, Floats]:
    """The deviance, and the information with the score as a last column."""
    with np.errstate(all="ignore"):
        mu, slope = iterate.mean(block)
        return iterate.deviance(block), block.gram((block.y - mu) / slope, iterate.working(block)[1])


def _constrained(solution: Solution | None, constraint: Floats, value: float) -> Floats:
    """The least-squares coefficients among those whose product with `constraint` is `value`."""
    if solution is None:
        return np.full(len(constraint), nan)
    whitener = solution.whitener()
    lean = constraint @ whitener
    variance = float(lean @ lean)
    return solution.coefficients + whitener @ lean * ((value - constraint @ solution.coefficients) / (variance or nan))
