"""The profile deviance of a generalised linear model."""

from functools import cached_property, partial
from math import inf, isfinite, nan

import numpy as np

from pyreg.base.arrays import Floats
from pyreg.fit.regression import HasFamily
from pyreg.inference.intervals.profiles import Walk, traced_limits
from pyreg.numerics.blocks import Block
from pyreg.numerics.irls import Iterate
from pyreg.numerics.least_squares import Solution, least_squares, unshift
from pyreg.numerics.newton import Measures
from pyreg.numerics.profile_search import ProfileSearch

# A predicted fall in deviance below these is accurate enough to need no pass to confirm it.
_SURE_NEWTON_DROP, _SURE_SCORING_DROP = 1e-5, 1e-9


class GlmProfile:
    """IRLS on all the estimable columns, with each step's solution moved to where one coefficient has its value."""

    def __init__(self, fit: HasFamily) -> None:
        self.fit, self.kept = fit, fit.solution.kept
        self.source = fit.source if fit.rank == fit.source.width else fit.source.select(self.kept)
        # Row j takes the shifted coefficients to the raw coefficient j.
        self.raw = unshift(np.eye(fit.rank), self.source.shift)
        self.sure = _SURE_NEWTON_DROP if fit.family.slope_is_variance else _SURE_SCORING_DROP
        self.sure *= min(fit.dispersion, 1)
        self.origin = fit.estimate.coefficients[self.kept]
        self.family = fit.family.for_descent()
        self.deviance, self.first = self._visit(self.origin) if fit.rank else (fit.deviance, None)

    def limits(self, j: int, level: float) -> Floats:
        fit = self.fit
        # The width of R's grid follows a t quantile in all other families, and counts every row and column.
        df = inf if fit.family.family in ("binomial", "poisson") else max(fit.source.rows - fit.source.width, 1)
        estimate = fit.estimates[j], fit.standard_errors(fit.dispersion)[j], self.deviance, fit.dispersion
        return traced_limits(
            partial(self.walk, j), partial(self.search, j), *estimate, df, level, bool(fit.separated_terms)
        )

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
