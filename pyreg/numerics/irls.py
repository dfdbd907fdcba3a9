"""Iteratively reweighted least squares, from R's starting values and with R's stopping rule. One pass an iteration."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from math import isfinite
from typing import Any

import numpy as np

from pyreg.base.arrays import Floats
from pyreg.base.errors import FitError
from pyreg.numerics.blocks import Block, Source
from pyreg.numerics.families import Family, weighted_sum
from pyreg.numerics.least_squares import Solution, least_squares


@dataclass(frozen=True, slots=True)
class Control:
    """When IRLS stops. `watch` is told each iteration's number and deviance."""

    epsilon: float = 1e-8
    maxit: int = 25
    watch: Callable[[int, float], None] | None = None

    @property
    def tolerance(self) -> float:
        return min(1e-7, self.epsilon / 1000)

    def negligible(self, change: float, deviance: float) -> bool:
        return abs(change) < self.epsilon * (abs(deviance) + 0.1)


@dataclass(frozen=True, slots=True)
class Iterate:
    """A point on the way: coefficients for the shifted columns, or None for the family's starting means."""

    family: Family
    coefficients: Floats | None = None

    def eta(self, block: Block) -> Floats:
        if self.coefficients is None:
            sizes = block.weights if block.trials is None else block.trials
            return self.family.link_function.function(self.family.variance_function.start(block.y, sizes))
        eta = block.times(self.coefficients)
        if block.offset is not None:
            eta += block.offset
        return eta

    def counted_eta(self, block: Block) -> Floats:
        """The same, but with a mean that every family allows on rows of weight zero, whose own may overflow."""
        eta = self.eta(block)
        if block.weights is None or block.weights.all():
            return eta
        return np.where(block.weights > 0, eta, self.family.link_function.function(np.array([0.5])))

    def counted_mean(self, block: Block) -> Floats:
        with np.errstate(all="ignore"):
            return self.family.link_function.inverse(self.counted_eta(block))[0]

    def mean(self, block: Block) -> tuple[Floats, Floats]:
        """The means and their slopes d mu / d eta."""
        with np.errstate(all="ignore"):
            return self.family.link_function.inverse(self.eta(block))

    def working(self, block: Block) -> tuple[Floats, Floats]:
        """The response and weights of the least-squares problem that leads on from here."""
        with np.errstate(all="ignore"):
            eta = self.counted_eta(block)
            return self._working(block, eta, *self.family.link_function.inverse(eta))

    def deviance(self, block: Block) -> float:
        """NaN where the linear predictor or the means are out of range."""
        return self.measure(block, with_gram=False)[0]

    def measure(self, block: Block, with_gram: bool = True) -> tuple[float, Any]:
        """The deviance here, and the cross-products of the working problem."""
        family = self.family
        link, variance = family.link_function, family.variance_function
        with np.errstate(all="ignore"):
            eta = self.counted_eta(block)
            mu, slope = link.inverse(eta)
            if not family.slope_is_variance and not in_range(family, eta, mu):
                return np.nan, 0.0
            deviance = weighted_sum(variance.deviance(block.y, mu), block.weights)
            return deviance, block.gram(*self._working(block, eta, mu, slope)) if with_gram else 0.0

    def _working(self, block: Block, eta: Floats, mu: Floats, slope: Floats) -> tuple[Floats, Floats]:
        response = block.y - mu
        response /= slope
        response += eta
        if block.offset is not None:
            response -= block.offset
        if self.family.slope_is_variance:
            weights = slope
        else:
            weights = slope * slope / self.family.variance_function.function(mu)
            if not slope.all():
                response[slope == 0] = 0
        return response, weights if block.weights is None else weights * block.weights


def in_range(family: Family, eta: Floats, mu: Floats) -> bool:
    link, variance = family.link_function, family.variance_function
    return (link.allows is None or link.allows(eta)) and (variance.allows is None or variance.allows(mu))


@dataclass(slots=True)
class Estimate:
    """Where IRLS ended. As in R, `solution` and so the covariance use the weights of the iterate before the last."""

    final: Iterate
    previous: Iterate
    solution: Solution
    first_solution: Solution
    deviance: float
    iterations: int
    converged: bool
    boundary: bool
    deviances: list[float]
    restarted: bool = False

    @property
    def coefficients(self) -> Floats:
        assert self.final.coefficients is not None
        return self.final.coefficients

    @property
    def diverged(self) -> bool:
        """Whether it ended clearly above a deviance that it had reached."""
        return self.deviance > min(self.deviances, default=np.inf) * (1 + 1e-4) + 1e-4


def fit_glm(source: Source, start: Iterate, control: Control) -> Estimate:
    """Take R's steps. If they diverge, which R reports as convergence, go again with steps that must descend."""
    estimate = irls(source, start, control)
    if not estimate.diverged:
        return estimate
    patient = Control(control.epsilon, max(control.maxit, 100))
    for fresh in (_flat_start(source, start.family), start):
        try:
            second = irls(source, fresh, patient, descend=True)
        except FitError:
            continue
        # If vanishing weights aliased a column on the way, the coefficients left no longer describe the fit.
        if second.deviance < estimate.deviance and second.solution.rank == second.first_solution.rank:
            second.restarted = True
            return second
    estimate.converged = False
    return estimate


def irls(source: Source, start: Iterate, control: Control, descend: bool = False) -> Estimate:
    """A step is halved if it leaves the family's range or, with `descend`, if it raises the deviance."""
    family, current = start.family, start
    deviance, gram = source.total(current.measure)
    if np.isnan(deviance):
        raise FitError(
            f"cannot find valid starting values for the {family.family} family with the {family.link} link: "
            "the response (or start=) lies outside the link's range; give other values as start="
        )
    boundary, deviances, first_solution = False, [], None
    for iteration in range(1, control.maxit + 1):
        if gram is None:
            gram = source.total(current.measure)[1]
        if not np.isfinite(gram.trace()):
            raise FitError(f"the weights of iteration {iteration} are not finite; try start=, or another link")
        solution = least_squares(source, current.working, control.tolerance, gram, needs_rss=False)[1]
        first_solution = first_solution or solution
        proposed = Iterate(family, solution.coefficients)
        # If this step should be the last, its pass need not prepare another.
        go_on = iteration < control.maxit and not control.negligible(_expected_drop(current, solution), deviance)
        reached, gram = source.total(proposed.measure) if go_on else (source.total(proposed.deviance), None)

        ceiling = deviance + 1e-10 * abs(deviance) if descend and current.coefficients is not None else np.inf
        if not (isfinite(reached) and reached <= ceiling):
            boundary = boundary or not descend
            proposed, reached = _halve(source, current, proposed, ceiling, control.maxit)
            gram = None
        if control.watch:
            control.watch(iteration, reached)
        deviances.append(reached)
        converged = control.negligible(reached - deviance, reached)
        previous, current, deviance = current, proposed, reached
        if converged:
            break
    assert first_solution is not None
    return Estimate(current, previous, solution, first_solution, deviance, iteration, converged, boundary, deviances)


def _expected_drop(current: Iterate, solution: Solution) -> float:
    if current.coefficients is None:
        return np.inf
    step = solution.triangle @ (solution.coefficients - current.coefficients)[solution.kept]
    return float(step @ step)


def _halve(source: Source, current: Iterate, proposed: Iterate, ceiling: float, most: int) -> tuple[Iterate, float]:
    family = current.family
    if current.coefficients is not None and proposed.coefficients is not None:
        coefficients = proposed.coefficients
        for _ in range(most):
            coefficients = (coefficients + current.coefficients) / 2
            halved = Iterate(family, coefficients)
            deviance = source.total(halved.deviance)
            if isfinite(deviance) and deviance <= ceiling:
                return halved, deviance
    raise FitError(
        f"no valid set of coefficients has been found: the {family.link} link took the {family.family} means out of "
        "their range; give starting values as start=, or use the family's default link"
    )


def _flat_start(source: Source, family: Family) -> Iterate:
    """Coefficients that give every row about the mean response."""
    level = float(family.linkfun(mean_response(source)))

    def towards_level(block: Block) -> tuple[Floats, Floats | None]:
        return np.full(block.rows, level) - (0 if block.offset is None else block.offset), block.weights

    coefficients = least_squares(source, towards_level, 1e-7, needs_rss=False)[1].coefficients
    return Iterate(family, coefficients)


def mean_response(source: Source) -> float:
    total, weight = source.total(_response_sums)
    return total / weight


def _response_sums(block: Block) -> tuple[float, float]:
    return weighted_sum(block.y, block.weights), total_weight(block)


def total_weight(block: Block) -> float:
    return float(block.rows if block.weights is None else block.weights.sum())


def null_deviance(source: Source, family: Family, intercept: bool, has_offset: bool, control: Control) -> float:
    """The deviance with no predictors: only the intercept, if there is one, and the offset."""
    bare = source.select(np.arange(int(intercept)))
    if not intercept:
        return bare.total(partial(_deviance_at, family, None))
    if has_offset:
        quiet = Control(control.epsilon, control.maxit)
        try:
            return fit_glm(bare, Iterate(family), quiet).deviance
        except FitError:
            return fit_glm(bare, _flat_start(bare, family), quiet).deviance
    return bare.total(partial(_deviance_at, family, mean_response(bare)))


def _deviance_at(family: Family, mean: float | None, block: Block) -> float:
    mu = Iterate(family, np.empty(0)).mean(block)[0] if mean is None else np.full(block.rows, mean)
    with np.errstate(all="ignore"):
        shares = family.dev_resids(block.y, mu, block.weights)
    # A response that is all at one bound has that bound as its mean, and 0 log(0 / 0) counts as zero.
    return float(shares.sum() if mean not in (0, 1) else shares[block.y != mean].sum())
