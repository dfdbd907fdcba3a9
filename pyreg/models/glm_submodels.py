"""A glm on subsets of a design's columns. Neighbours of a fitted model start from its estimates."""

from collections.abc import Sequence
from contextlib import suppress
from math import inf, log

import numpy as np

from pyreg.base.arrays import Floats
from pyreg.base.errors import FitError
from pyreg.design.sources import FrameSource
from pyreg.models.glm_predictor import GlmPredictor, log_likelihood, pearson_dispersion
from pyreg.models.submodels import Columns, Score, Submodels, weighted_rows, without
from pyreg.numerics.families import Family
from pyreg.numerics.irls import Control, Estimate, Iterate, fit_glm, irls

# A fit that takes longer is running off to infinity, and is no guide to its neighbours.
_MOST_ITERATIONS_TO_TRUST = 9


class GlmSubmodels(Submodels):
    shown = ("Deviance",)

    def __init__(self, source: FrameSource, family: Family, control: Control) -> None:
        self.source, self.family, self.rows = source, family, weighted_rows(source)
        self.control, self.idle_rows = Control(control.epsilon, control.maxit), source.rows - self.rows

    def extract_aic(self, score: Score, k: float) -> float:
        return super().extract_aic(score, k) - 2 * self.idle_rows

    def estimate(self, columns: Columns, start: Floats | None = None) -> tuple[FrameSource, Estimate]:
        """Fit some columns, as R would or from `start`."""
        source = self.source.select(np.asarray(columns, dtype=int))
        if start is not None:
            with suppress(FitError):
                warm = irls(source, Iterate(self.family, start), self.control, descend=True)
                if warm.iterations <= _MOST_ITERATIONS_TO_TRUST:
                    return source, warm
        return source, fit_glm(source, Iterate(self.family), self.control)

    def score(self, columns: Columns) -> Score:
        return self._score(*self.estimate(columns))

    def _score(self, source: FrameSource, estimate: Estimate) -> Score:
        misfit = -2 * log_likelihood(source, estimate) + 2 * (self.family.dispersion is None)
        return Score(estimate.deviance, estimate.solution.rank, misfit)

    def around(
        self, columns: Columns, drops: Sequence[Columns], adds: Sequence[Columns], k: float | None = None
    ) -> tuple[Score, list[Score]]:
        source, base = self.estimate(columns)
        score = self._score(source, base)
        dispersion = self.family.dispersion or pearson_dispersion(source, GlmPredictor(base), self.rows - score.rank)
        trusted = base.converged and base.iterations <= _MOST_ITERATIONS_TO_TRUST and score.rank == len(columns)
        changes = [(without(columns, drop), _start_without(base, columns, drop) if trusted else None) for drop in drops]
        changes += [
            ([*columns, *add], np.append(base.coefficients, [0] * len(add)) if trusted else None) for add in adds
        ]
        scores = []
        for changed, start in changes:
            found = self.estimate(changed, start)[1]
            misfit = score.misfit + self.scaled_rise(found.deviance, base.deviance, dispersion)
            scores.append(Score(found.deviance, found.solution.rank, misfit))
        return score, scores

    def scaled_rise(self, deviance: float, base: float, dispersion: float) -> float:
        """What R's drop1 and add1 take for the change in minus twice the log likelihood."""
        if self.family.family != "gaussian":
            return (deviance - base) / dispersion
        return self.source.rows * log(deviance / base) if deviance > 0 and base > 0 else -inf if base > 0 else inf


def _start_without(base: Estimate, columns: Columns, drop: Columns) -> Floats:
    """The best estimates without the dropped columns, if the deviance were quadratic."""
    dropped = np.isin(columns, drop)
    inverse, coefficients = base.solution.inverse, base.coefficients
    pull = np.linalg.lstsq(inverse[dropped], coefficients[dropped])[0]
    return (coefficients - inverse @ pull)[~dropped]
