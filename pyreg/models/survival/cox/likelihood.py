"""The partial likelihood with Efron's or Breslow's rule for ties, and its maximum."""

from dataclasses import dataclass
from functools import cached_property
from math import inf, isfinite

import numpy as np

from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import FitError
from pyreg.models.survival.base import cross_products, independent_columns, inverse
from pyreg.models.survival.cox.exact import TiedSets
from pyreg.models.survival.risk_sets import RiskSets
from pyreg.numerics.newton import Stopping
from pyreg.numerics.threads import one_blas_thread

_MOST_HALVINGS = 60


class PartialLikelihood:
    """The rows of a Cox model. `x` is centred, and in C order."""

    def __init__(self, sets: RiskSets, x: Floats, weights: Floats, offset: Floats | None, ties: str) -> None:
        self.sets, self.x, self.weights, self.offset, self.ties = sets, x, weights, offset, ties
        cells = sets.death_cells
        self.event_weights = weights * sets.event
        self.cell_weights = np.bincount(cells, weights[sets.deaths], sets.cells)
        # Each of a cell's events has its mean weight, and by Efron's rule a `fraction` of them is already gone.
        self.shares = (self.cell_weights / sets.counts)[cells]
        has_ties = sets.cells < len(cells)
        self.fractions = None
        if has_ties and ties == "efron":
            self.fractions = (np.arange(len(cells)) - sets.death_bounds[cells]) / sets.counts[cells]
        self.tied_sets = TiedSets(sets, x.shape[1]) if has_ties and ties == "exact" else None

    def on(self, columns: Integers | list[int]) -> "PartialLikelihood":
        if list(columns) == list(range(self.x.shape[1])):
            return self
        return PartialLikelihood(self.sets, self.x.take(columns, axis=1), self.weights, self.offset, self.ties)


class Hazards:
    """The likelihood at some coefficients. What has a row for each cell is for a row whose `x` is zero."""

    def __init__(self, model: PartialLikelihood, coefficients: Floats) -> None:
        self.model, self.sets, self.coefficients = model, model.sets, coefficients
        self.eta = model.x @ coefficients if model.offset is None else model.x @ coefficients + model.offset
        self.risk = np.exp(self.eta)
        self._moments: dict[tuple[int, int], Floats] = {}
        self._weighted = self.risk * model.weights
        at_risk, dying = self.sets.sums(self._weighted)
        self._totals = at_risk[self.sets.death_cells]
        if model.fractions is not None:
            self._totals -= model.fractions * dying[self.sets.death_cells]

    def moment(self, power: int, fraction: int = 0) -> Floats:
        """Each cell's sum over its events of weight * fraction^`fraction` / total risk^`power`."""
        if (power, fraction) not in self._moments:
            terms = self.model.shares / self._totals**power
            if fraction:
                terms *= 0 if self.model.fractions is None else self.model.fractions**fraction
            self._moments[power, fraction] = np.add.reduceat(terms, self.sets.death_bounds[:-1])
        return self._moments[power, fraction]

    @cached_property
    def jumps(self) -> Floats:
        """The baseline hazard."""
        return self.moment(1)

    @cached_property
    def _risk_sums(self) -> tuple[Floats, Floats]:
        return self.sets.sums(self._weighted, self.model.x)

    def mixed(self, power: int, fraction: int = 0) -> Floats:
        """As `moment`, with each term times the risk set's weighted sum of x."""
        at_risk, dying = self._risk_sums
        total = at_risk * self.moment(power, fraction)[:, None]
        return total if self.model.fractions is None else total - dying * self.moment(power, fraction + 1)[:, None]

    def _exposure(self, factor: Floats | float = 1.0) -> Floats:
        """Each row's cumulative baseline hazard, with each cell's part times its `factor`."""
        total = self.sets.while_at_risk(self.jumps * factor)
        if self.model.fractions is not None:
            total[self.sets.deaths] -= (self.moment(1, 1) * factor)[self.sets.death_cells]
        return total

    @cached_property
    def expected(self) -> Floats:
        """Each row's expected number of events."""
        return self.risk * self._exposure()

    def information(self, factor: Floats | float = 1.0) -> tuple[Floats, Floats]:
        """The sum of the cells' covariances of x, each times its `factor`; and the sums of squares that it is from."""
        expected = self.expected if isinstance(factor, float) else self.risk * self._exposure(factor)
        squares, (at_risk, dying) = cross_products(self.model.x, self.model.weights * expected), self._risk_sums
        total = squares - cross_products(at_risk, self.moment(2) * factor)
        if self.model.fractions is not None:
            tied = np.flatnonzero(self.sets.counts > 1)
            at_risk, dying = at_risk[tied], dying[tied]
            across = (at_risk.T * (self.moment(2, 1) * factor)[tied]) @ dying
            total += across + across.T - cross_products(dying, (self.moment(2, 2) * factor)[tied])
        return total, squares.diagonal()

    @cached_property
    def _exact(self) -> tuple[float, Floats, Floats]:
        assert self.model.tied_sets is not None
        return self.model.tied_sets.measures(self.model.x, self.eta)

    @cached_property
    def loglik(self) -> float:
        model, logs = self.model, np.log(self._totals)
        if model.tied_sets is None:
            return float(model.event_weights @ self.eta - model.shares @ logs)
        alone = self.sets.counts[self.sets.death_cells] == 1
        return float(model.event_weights @ self.eta - logs[alone].sum() - self._exact[0])

    def slopes(self) -> tuple[Floats, Floats, Floats]:
        """The score, and what `information` gives."""
        model = self.model
        if model.tied_sets is None:
            return (model.event_weights - model.weights * self.expected) @ model.x, *self.information()
        alone = (self.sets.counts == 1).astype(float)
        score = (model.event_weights - self.risk * self._exposure(alone)) @ model.x - self._exact[1]
        return score, self.information(alone)[0] + self._exact[2], self.information()[1]

    def schoenfeld(self) -> Floats:
        """For each event in order, its x less the mean of those at risk."""
        means = self.mixed(1) / self.model.cell_weights[:, None]
        return self.model.x[self.sets.deaths] - means[self.sets.death_cells]

    def scores(self) -> Floats:
        """Each row's part of the score, before its weight."""
        sets, scores = self.sets, self.sets.while_at_risk(self.mixed(2))
        if self.model.fractions is not None:
            scores[sets.deaths] -= self.mixed(2, 1)[sets.death_cells]
        scores *= self.risk[:, None]
        scores -= self.model.x * self.expected[:, None]
        scores[sets.deaths] += self.schoenfeld()
        return scores


@dataclass(frozen=True)
class Maximum:
    """`hazards` are on the `kept` columns. `runaway` are the positions among those of estimates that still grow."""

    hazards: Hazards
    kept: Integers
    covariance: Floats
    first_loglik: float
    score_test: float
    iterations: int
    converged: bool
    runaway: Integers


def maximise(model: PartialLikelihood, start: Floats, stopping: Stopping) -> Maximum:
    """Newton's method with R's stopping rule, so that even an infinite estimate stops where R's does."""
    with np.errstate(all="ignore"), one_blas_thread(model.x.size > 8000):
        now = Hazards(model, start)
        score, information, sizes = now.slopes()
        if not (isfinite(now.loglik) and np.isfinite(information).all()):
            raise FitError("the hazards overflow at the start; rescale the predictors or offset, or leave out init=")
        kept = independent_columns(information, sizes)
        if len(kept) < len(start):
            now = Hazards(model := model.on(kept), start[kept])
            score, information, _ = now.slopes()
        first, covariance = now.loglik, inverse(information)
        score_test, iterations, converged = float(score @ covariance @ score), 0, not len(kept)
        while not converged and iterations < stopping.maxit:
            iterations += 1
            step, slack = covariance @ score, stopping.reltol * abs(now.loglik)
            for halvings in range(_MOST_HALVINGS):
                trial = Hazards(model, now.coefficients + step / 2**halvings)
                if now.loglik - slack <= trial.loglik < inf and np.isfinite((found := trial.slopes())[1]).all():
                    break
            else:
                break
            converged = not halvings and abs(trial.loglik - now.loglik) <= stopping.reltol * abs(trial.loglik)
            now, score, covariance = trial, found[0], inverse(found[1])
        step = np.abs(covariance @ score)
        runaway = np.flatnonzero((step * np.sqrt(sizes[kept] / model.cell_weights.sum()) > 0.01) & (iterations > 0))
    return Maximum(now, kept, covariance, first, score_test, iterations, converged, runaway)
