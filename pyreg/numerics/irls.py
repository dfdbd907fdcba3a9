"""Iteratively reweighted least squares, from R's starting values and with R's stopping rule. One pass an iteration."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from math import isfinite
from typing import Any

import numpy as np

from pyreg.base.arrays import Floats
from pyreg.base.errors import FitError
from pyreg.numerics.blocks import Block, Source
from pyreg.numerics.families import Family, weighted_sum
from pyreg.numerics.least_squares import Solution, least_squares

# What a further step may promise, in units of `epsilon` times the deviance: for R's fit to stand, and to end a descent.
_SOLVED, _DESCENDED = 10, 1e-4
_MOST_DESCENTS, _STEPS_TO_EDGE = 200, 20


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
    # The fall in deviance that the last step promised, which is the score statistic of `previous`.
    promised: float
    restarted: bool = False

    @property
    def coefficients(self) -> Floats:
        assert self.final.coefficients is not None
        return self.final.coefficients

    @property
    def diverged(self) -> bool:
        """Whether it ended clearly above a deviance that it had reached."""
        return _clearly_below(min(self.deviances, default=np.inf), self.deviance)


def _clearly_below(deviance: float, other: float) -> bool:
    return deviance + 1e-4 * (abs(deviance) + 1) < other


def fit_glm(source: Source, start: Iterate, control: Control) -> Estimate:
    """The fit, which has `converged` only if it satisfies its score equations."""
    estimate = _solve(source, start, control)
    if estimate.converged and start.family.reaches_its_bounds and _is_at_edge(source, estimate):
        estimate.converged, estimate.boundary = False, True
    return estimate


def _is_at_edge(source: Source, estimate: Estimate) -> bool:
    """At a solution the last step is tiny. At the edge of the range it is about as long as the way that is left."""
    here, before = estimate.coefficients, estimate.previous.coefficients
    if before is None:
        return False
    onwards = Iterate(estimate.final.family, here + _STEPS_TO_EDGE * (here - before))
    most, minus_least = source.total(partial(_variance_range, estimate.final), np.maximum)
    return bool(-minus_least < 1e-12 * most) or not isfinite(source.total(onwards.deviance))


def _variance_range(iterate: Iterate, block: Block) -> Floats:
    variances = iterate.family.variance_function.function(iterate.mean(block)[0])
    return np.array([variances.max(), -variances.min()])


def _solve(source: Source, start: Iterate, control: Control) -> Estimate:
    """Take R's steps. R stops when the deviance does, solved or not; if not, go again with steps that must descend."""
    estimate = irls(source, start, control)
    stopped = estimate.converged
    estimate.converged = stopped and _is_solved(source, estimate, control)
    if not estimate.diverged and estimate.converged == stopped:
        return estimate
    family, best = start.family, estimate
    starts = [flat_start(source, family), start]
    for fresh in starts if estimate.diverged else [estimate.final, *starts]:
        try:
            second = descend(source, fresh, control)
        except FitError:
            continue
        # If vanishing weights aliased a column on the way, the coefficients left no longer describe the fit.
        if second.solution.rank < estimate.first_solution.rank:
            continue
        if fresh is estimate.final:
            second.iterations += estimate.iterations
            second.first_solution, second.boundary = estimate.first_solution, estimate.boundary
        if second.converged:
            old, new = (source.total(Iterate(family.for_descent(), e.coefficients).deviance) for e in (best, second))
            if best.converged:
                return second if _clearly_below(new, old) else best
            if not _clearly_below(old, new):
                return second
        elif not best.converged and _clearly_below(second.deviance, best.deviance):
            best = second
    return best


def _is_solved(source: Source, estimate: Estimate, control: Control) -> bool:
    """Whether the score equations hold, in whatever units. Usually the last step shows it, at no cost."""
    share = _SOLVED * control.epsilon
    if estimate.solution.rank < estimate.first_solution.rank and estimate.diverged:
        return False
    if estimate.promised <= share * estimate.deviance:
        return True
    final = estimate.final
    gram = source.total(final.measure)[1]
    if not np.isfinite(gram.trace()):
        return False
    solution = least_squares(source, final.working, control.tolerance, gram, needs_rss=False)[1]
    return _expected_drop(final, solution) <= share * (estimate.deviance + _deviance_floor(source, final.family))


def _deviance_floor(source: Source, family: Family) -> float:
    """Stands in for a deviance that vanishes. R's 0.1 would swamp that of a response or weights in small units."""
    size = source.total(partial(_response_size, family)) or source.total(total_weight)
    return 0.1 * min(size, 1) if family.variance_function.is_for_counts else 1e-8 * size


def _response_size(family: Family, block: Block) -> float:
    y, variance = block.y, family.variance_function
    return weighted_sum(y if variance.is_for_counts else y * y / variance.function(y + (y == 0)), block.weights)


def descend(source: Source, start: Iterate, control: Control) -> Estimate:
    """IRLS by steps that lower the objective, until the score equations hold."""
    family, patient = start.family, Control(control.epsilon, max(control.maxit, _MOST_DESCENTS))
    found = irls(source, replace(start, family=family.for_descent()), patient, _deviance_floor(source, family))
    found.final, found.previous = replace(found.final, family=family), replace(found.previous, family=family)
    return replace(found, deviance=source.total(found.final.deviance), restarted=True)


def irls(source: Source, start: Iterate, control: Control, floor: float | None = None) -> Estimate:
    """A step is halved if it leaves the family's range. With a `floor` for the deviance, this is `descend`."""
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
        promised = _expected_drop(current, solution)
        # If this step should be the last, its pass need not prepare another.
        go_on = iteration < control.maxit and not control.negligible(promised, deviance)
        reached, gram = source.total(proposed.measure) if go_on else (source.total(proposed.deviance), None)

        descends = floor is not None and current.coefficients is not None
        ceiling = deviance + 1e-10 * abs(deviance) if descends else np.inf
        if not (isfinite(reached) and reached <= ceiling):
            boundary = boundary or floor is None
            proposed, reached = _halve(source, current, proposed, ceiling, control.maxit)
            gram = None
        if descends and deviance - reached < promised / 2:
            # A step that overshoots may still descend, and then the iterates swing for long.
            half, lower = _halve(source, current, proposed, np.inf, control.maxit)
            if lower < reached:
                proposed, reached, gram = half, lower, None
        if control.watch:
            control.watch(iteration, reached)
        deviances.append(reached)
        if floor is None:
            converged = control.negligible(reached - deviance, reached)
        else:
            # Once rounding keeps the deviance from falling, R's precision has to do.
            share = _DESCENDED if reached < deviance else _SOLVED
            converged = promised <= control.epsilon * (share * abs(reached) + floor)
        previous, current, deviance = current, proposed, reached
        if converged:
            break
    assert first_solution is not None
    return Estimate(
        current, previous, solution, first_solution, deviance, iteration, converged, boundary, deviances, promised
    )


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


def flat_start(source: Source, family: Family) -> Iterate:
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
            return fit_glm(bare, flat_start(bare, family), quiet).deviance
    return bare.total(partial(_deviance_at, family, mean_response(bare)))


def _deviance_at(family: Family, mean: float | None, block: Block) -> float:
    mu = Iterate(family, np.empty(0)).mean(block)[0] if mean is None else np.full(block.rows, mean)
    with np.errstate(all="ignore"):
        shares = family.dev_resids(block.y, mu, block.weights)
    # A response that is all at one bound has that bound as its mean, and 0 log(0 / 0) counts as zero.
    return float(shares.sum() if mean not in (0, 1) else shares[block.y != mean].sum())
