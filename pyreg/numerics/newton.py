"""Newton's method with step halving, for likelihoods whose Hessian is not that of one weighted least squares."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from math import isfinite

import numpy as np
from scipy.linalg import lapack, null_space

from pyreg.base.arrays import Floats
from pyreg.base.errors import FitError
from pyreg.numerics.blocks import Block, Source
from pyreg.numerics.irls import Control
from pyreg.numerics.least_squares import least_squares

# The deviance at some parameters, then the gradient and the negative Hessian of the log likelihood.
Measures = tuple[float, Floats, Floats]
Objective = Callable[[Floats], Measures]

# Far out in a tail the likelihood is nearly straight, and Newton's step is too long by many powers of ten.
_HALVINGS = (*range(8), *range(8, 256, 4))
_UNSEEN_DROP = 1e-8


@dataclass(frozen=True, slots=True)
class Stopping:
    """Stop at a relative change in the deviance below `reltol`, or after `maxit` iterations."""

    maxit: int = 100
    reltol: float = 1e-8


@dataclass(frozen=True, slots=True)
class Optimum:
    """`deviances` begins with that of the start. `step` would come next, and promises a fall of `drop`."""

    parameters: Floats
    information: Floats
    deviances: list[float]
    converged: bool
    step: Floats
    drop: float

    @property
    def deviance(self) -> float:
        return self.deviances[-1]

    def covariance(self) -> Floats:
        return _solve(self.information, np.eye(len(self.parameters)))


def newton(objective: Objective, start: Floats, stopping: Stopping) -> Optimum:
    """Maximise a likelihood. An objective marks parameters that are out of range by a deviance that is not finite."""
    parameters, (deviance, score, information) = start, objective(start)
    if not isfinite(deviance):
        raise FitError(
            "the starting values give some rows a probability of zero; leave out start=, or give milder ones"
        )
    deviances, converged = [deviance], False
    step, floor = _solve(information, score), 0.1 * min(deviance or 1, 1)
    while not converged and len(deviances) <= stopping.maxit:
        negligible = stopping.reltol * (deviance + floor)
        promised = float(score @ step)
        found = _descend(objective, parameters, step, deviance)
        if found is None:
            converged = promised < negligible
            break
        parameters, (deviance, score, information) = found
        step = _solve(information, score)
        converged = max(deviances[-1] - deviance, float(score @ step)) < negligible
        deviances.append(deviance)
    drop = float(score @ step)
    if drop < _UNSEEN_DROP:  # This step doubles the correct digits, and needs no pass.
        parameters = parameters + step
    return Optimum(parameters, information, deviances, converged, step, drop)


def _descend(objective: Objective, parameters: Floats, step: Floats, ceiling: float) -> tuple[Floats, Measures] | None:
    for halvings in _HALVINGS:
        proposed = parameters + step / 2.0**halvings
        measures = objective(proposed)
        if measures[0] <= ceiling * (1 + 1e-13):
            return proposed, measures
    return None


def _solve(information: Floats, right: Floats) -> Floats:
    """Where the likelihood is flat or curves the wrong way, the diagonal is raised until the step leads uphill."""
    if not len(right):
        return right
    raised = information
    for power in range(-13, 13):
        _, solution, failed = lapack.dposv(raised, right)
        if not failed and np.isfinite(solution).all():
            return solution
        raised = information + np.diag(10.0**power * (np.abs(information.diagonal()) + 1e-100))
    raise FitError("the likelihood's curvature is not finite; rescale the predictors, or leave out start=")


def newton_within(objective: Objective, origin: Floats, combination: Floats) -> Optimum:
    """Maximise over the parameters whose `combination` is that of `origin`. Only `parameters` is in full."""
    free = null_space(combination[None, :])

    def within(moves: Floats) -> Measures:
        deviance, score, information = objective(origin + free @ moves)
        with np.errstate(invalid="ignore"):  # Out of range, only the deviance is looked at.
            return deviance, free.T @ score, free.T @ information @ free

    found = newton(within, np.zeros(free.shape[1]), Stopping())
    # Where the likelihood is flat, the last step is long, and no pass has checked it.
    checked = found.parameters - found.step * (found.drop < _UNSEEN_DROP)
    return replace(found, parameters=origin + free @ checked)


def constrained_deviance(objective: Objective, best: Optimum, combination: Floats, value: float) -> float:
    """The least deviance among the parameters whose `combination` equals `value`."""
    gap = value - combination @ best.parameters
    # The quadratic approximation's answer is the better start, but may lie out of range.
    for direction in (best.covariance() @ combination, combination):
        with suppress(FitError):
            found = newton_within(objective, best.parameters + direction * gap / (combination @ direction), combination)
            if found.converged:
                return found.deviance
    raise FitError(f"the other parameters do not converge when it is held at {value:.4g}")


class Basis:
    """Independent columns that span a source's; `matrix` takes their coefficients to those of the source's columns.

    They are the source's own, less the aliased. If cross-products of those would lose digits, they are orthogonal
    combinations. Either way an intercept stays a first column of ones.
    """

    def __init__(self, source: Source) -> None:
        factor, solution = least_squares(source, _any_problem, Control().tolerance, needs_rss=False)
        self.kept, self.rank = solution.kept, solution.rank
        self.mixes = factor.by_qr and self.rank > 0
        if self.mixes:
            self.source, self.matrix = source.densified(), solution.whitener() * solution.triangle[0, 0]
        else:
            self.source = source if self.rank == source.width else source.select(self.kept)
            self.matrix = np.eye(source.width)[:, self.kept]

    def total(self, function: Callable[[Block], Measures]) -> Measures:
        """The sum of the blocks' measures."""
        return self.source.total((lambda block: function(self._mixed(block))) if self.mixes else function)

    def _mixed(self, block: Block) -> Block:
        dense = np.vstack([block.times(self.matrix).T, np.empty(block.rows)])
        return replace(block, width=self.rank, dense=dense, shared=False)


def _any_problem(block: Block) -> tuple[Floats, Floats | None]:
    """Only the columns matter, so the response is one that they will not happen to fit exactly."""
    return np.arange(block.rows) * 0.618034 % 1, block.weights
