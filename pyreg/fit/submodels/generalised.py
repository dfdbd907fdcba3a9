"""A glm on subsets of a design's columns. Neighbours of a fitted model start from its estimates."""

from collections.abc import Sequence
from math import inf, log, nan

import numpy as np

from pyreg.design.sources import FrameSource
from pyreg.fit.predictors import GlmPredictor, log_likelihood, pearson_dispersion, weighted_rows
from pyreg.fit.submodels.scores import Columns, Score, Submodels, neighbours
from pyreg.numerics.families import Family
from pyreg.numerics.irls import Control, Estimate, Iterate, fit_glm
from pyreg.numerics.nearby_glms import nearby_deviances

# A fit that takes longer is running off to infinity, and is no guide to its neighbours.
_MOST_ITERATIONS_TO_TRUST = 9
# A search prints AICs, while a small p-value magnifies any error in a deviance.
_SEARCH_TOLERANCE, _TEST_TOLERANCE = 1e-6, 1e-10


class GlmSubmodels(Submodels):
    shown = ("Deviance",)

    def __init__(self, source: FrameSource, family: Family, control: Control, whole: Estimate | None = None) -> None:
        """`whole` is the fit on all the columns from R's starting values, if that is at hand."""
        self.whole = whole
        self.source, self.family, self.rows = source, family, weighted_rows(source)
        self.control = Control(control.epsilon, control.maxit)

    def estimate(self, columns: Columns) -> tuple[FrameSource, Estimate]:
        if self.whole is not None and list(columns) == list(range(self.source.width)):
            return self.source, self.whole
        source = self.source.select(np.asarray(columns, dtype=int))
        return source, fit_glm(source, Iterate(self.family), self.control)

    def score(self, columns: Columns) -> Score:
        return self._score(*self.estimate(columns))

    def _score(self, source: FrameSource, estimate: Estimate) -> Score:
        misfit = -2 * log_likelihood(source, estimate) + 2 * self.family.counts_dispersion
        return Score(estimate.deviance, estimate.solution.rank, misfit)

    def around(self, columns: Columns, drops: Sequence[Columns], adds: Sequence[Columns]) -> tuple[Score, list[Score]]:
        return self._around(columns, drops, adds, _SEARCH_TOLERANCE)

    def around_for_tests(
        self, columns: Columns, drops: Sequence[Columns], adds: Sequence[Columns]
    ) -> tuple[Score, list[Score]]:
        # With other links R stops short of the minimum, and only the same iterations give the same digits.
        is_converged = self.family.is_canonical and self.control.epsilon <= Control().epsilon
        return self._around(columns, drops, adds, _TEST_TOLERANCE if is_converged else None)

    def _around(
        self, columns: Columns, drops: Sequence[Columns], adds: Sequence[Columns], tolerance: float | None
    ) -> tuple[Score, list[Score]]:
        """With no `tolerance`, each neighbour is fitted in full."""
        source, base = self.estimate(columns)
        score = self._score(source, base)
        dispersion = self.family.dispersion or pearson_dispersion(source, GlmPredictor(base), self.rows - score.rank)
        changes = neighbours(columns, drops, adds)
        deviances: list[float | None] = [None] * len(changes)
        is_minimum = base.converged and self.family.for_descent() is self.family
        if tolerance and changes and is_minimum and base.iterations <= _MOST_ITERATIONS_TO_TRUST:
            deviances = self._nearby(base, columns, adds, changes, tolerance)
        scores = []
        for changed, deviance in zip(changes, deviances, strict=True):
            rank = len(changed)
            if deviance is None:
                found = self.estimate(changed)[1]
                deviance, rank = found.deviance, found.solution.rank
            scores.append(Score(deviance, rank, score.misfit + self.scaled_rise(deviance, base.deviance, dispersion)))
        return score, scores

    def _nearby(
        self, base: Estimate, columns: Columns, adds: Sequence[Columns], changes: list[list[int]], tolerance: float
    ) -> list[float | None]:
        union = list(dict.fromkeys([*columns, *(column for add in adds for column in add)]))
        place = {column: position for position, column in enumerate(union)}
        fitted = Iterate(self.family, np.pad(base.coefficients, (0, len(union) - len(columns))))
        subsets = [np.array([place[column] for column in changed], dtype=int) for changed in changes]
        return nearby_deviances(self.source.select(np.array(union, dtype=int)), fitted, subsets, tolerance)

    def scaled_rise(self, deviance: float, base: float, dispersion: float) -> float:
        """What R's drop1 and add1 take for the change in minus twice the log likelihood."""
        if self.family.family != "gaussian":
            return (deviance - base) / dispersion if dispersion else nan
        return self.rows * log(deviance / base) if deviance > 0 and base > 0 else -inf if base > 0 else inf
