"""Elastic net paths with glmnet's conventions: its penalty, its sequence of lambdas and its early stop.

The work is done by generators that yield after each short stretch, so that several fits can share a pool of threads
and Ctrl-C is heard promptly.
"""

from collections.abc import Generator
from dataclasses import dataclass
from typing import Protocol, TypeVar

import numpy as np

from pyreg.base.arrays import Booleans, Floats, Integers
from pyreg.base.errors import DataError, FitError

T = TypeVar("T")
# Yields the share of the work that is done.
Work = Generator[float, None, T]

# glmnet's constants: its stand-in for infinity, and when a path has gone far enough.
INFINITE = 9.9e35
_LEAST_GAIN, _MOST_EXPLAINED, _FEWEST_LAMBDAS, _LEAST_RATIO, _LEAST_ALPHA = 1e-5, 0.999, 5, 1e-6, 1e-3
# Lambdas further apart than this are bridged by unreported ones, since each solve starts from the last.
_WIDEST_STEP = 0.7
_FARTHEST = 1.1e12  # the ratio of lambdas beyond which that rounding would matter
_BLOCK_CELLS = 1 << 20


@dataclass(frozen=True)
class PathSettings:
    """What a path depends on besides the data. The arrays have one value for each column."""

    family: str
    alpha: float
    nlambda: int
    lambda_min_ratio: float | None
    lambdas: Floats | None
    standardize: bool
    intercept: bool
    thresh: float
    maxit: int
    dfmax: int
    penalty_factor: Floats
    lower: Floats
    upper: Floats

    def terms(self, columns: Integers, scale: Floats, y_scale: float) -> Floats:
        """For `columns`, once divided by `scale`: the weights of the lasso and ridge penalties, and the two limits."""
        factor, unit = self._factors(columns), 1.0 if self.standardize else 1 / scale
        lasso, ridge = self.alpha * factor * unit, (1 - self.alpha) * factor * unit**2 / y_scale
        return np.column_stack([lasso, ridge, self.lower[columns] * scale, self.upper[columns] * scale])

    def largest_lambda(self, columns: Integers, scale: Floats, gradient: Floats, null_gradient: Floats) -> float:
        """Where the first penalised column enters; for a ridge, where it would if alpha were 0.001.

        `gradient` is taken with the unpenalised columns fitted, and `null_gradient` with the intercept alone. glmnet
        starts a ridge from the latter, unless it is gaussian with under 500 columns.
        """
        if self.alpha == 0 and (self.family != "gaussian" or len(self.lower) >= 500):
            gradient = null_gradient
        factor, pull = self._factors(columns), np.abs(gradient) * (1.0 if self.standardize else scale)
        return float(np.max(pull[factor > 0] / factor[factor > 0], initial=0.0)) / max(self.alpha, _LEAST_ALPHA)

    def tolerance(self, tightening: float) -> float:
        """A share of the null deviance, below `thresh` but above rounding error."""
        return max(self.thresh * tightening, 1e-21)

    def _factors(self, columns: Integers) -> Floats:
        factor = np.where(np.isfinite(self.penalty_factor), self.penalty_factor, 1.0)
        return factor[columns] / factor.mean()

    def usable(self, varies: Booleans) -> Integers:
        """The columns that may get a coefficient."""
        columns = np.flatnonzero(varies & np.isfinite(self.penalty_factor))
        if not len(columns):
            raise DataError("every column of x is constant or excluded, so there is nothing to fit")
        return columns


@dataclass(frozen=True)
class Observations:
    """The data of a fit. Without `offset`, zeros; a binomial `y` is a proportion."""

    x: Floats
    y: Floats
    weights: Floats
    offset: Floats

    def take(self, rows: Integers) -> "Observations":
        """A copy of those rows."""
        x = self.x.T.take(rows, axis=1).T if self.x.flags.f_contiguous else self.x.take(rows, axis=0)
        return Observations(x, self.y[rows], self.weights[rows], self.offset[rows])


@dataclass(frozen=True)
class Path:
    """Solutions, one row for each lambda, for the `columns` that ever left zero; on the scale of the data."""

    lambdas: Floats
    columns: Integers
    slopes: Floats
    centre: Floats
    levels: Floats  # the linear predictor at `centre`, which unlike an intercept loses no digits to large offsets
    dev_ratio: Floats
    null_deviance: float  # for each unit of weight
    weight: float
    passes: int
    converged: bool

    def at(self, lambdas: Floats) -> tuple[Floats, Floats]:
        """Levels and slopes at any lambdas: linear between those of the path, and constant beyond its ends."""
        # R measures from the first lambda. On a grid from 1e10 that rounds, and shows in a book's eighth digit.
        first, width = self.lambdas[0], self.lambdas[0] - self.lambdas[-1] or 1.0
        if first > _FARTHEST * self.lambdas[self.lambdas > 0].min(initial=first):
            first, width = 0.0, 1.0
        place = np.interp((first - lambdas) / width, (first - self.lambdas) / width, np.arange(len(self.lambdas)))
        left = place.astype(np.intp)
        right, share = np.minimum(left + 1, len(self.lambdas) - 1), place - left
        slopes = self.slopes[left] * (1 - share)[:, None] + self.slopes[right] * share[:, None]
        return self.levels[left] * (1 - share) + self.levels[right] * share, slopes

    def linear_predictor(self, x: Floats, lambdas: Floats) -> Floats:
        """One row for each row of `x`, one column for each lambda."""
        levels, slopes = self.at(lambdas)
        eta, step = np.empty((len(x), len(lambdas))), max(_BLOCK_CELLS // max(len(self.columns), 1), 256)
        for start in range(0, len(x), step):
            eta[start : start + step] = (x[start : start + step, self.columns] - self.centre) @ slopes.T + levels
        return eta


class Solver(Protocol):
    """Minimises one penalised loss, for standardised columns, at a falling series of lambdas."""

    rows: int
    y_scale: float
    null_deviance: float
    weight: float
    needs_short_steps: bool

    def start(self) -> Work[float]:
        """Solve at an infinite lambda, and return `PathSettings.largest_lambda` of the gradient there."""

    def follow(self, lambdas: Floats) -> Work[Floats]:
        """Solve at a few more of `lambdas`, and return the deviances so far. No more means no convergence."""

    def passes(self, step: int) -> int:
        """The sweeps that it took to reach that position in the series."""

    def solutions(self, steps: Integers) -> tuple[Integers, Floats, Floats, Floats]:
        """The columns, slopes, centre and levels at those positions in the series."""


def trace_path(solver: Solver, settings: PathSettings) -> Work[Path]:
    """Choose the lambdas and follow them until they end or the fit stops improving."""
    largest = yield from solver.start()
    if settings.lambdas is None:
        ratio = settings.lambda_min_ratio or (0.01 if solver.rows < len(settings.lower) else 1e-4)
        reported = largest * max(ratio, _LEAST_RATIO) ** (np.arange(settings.nlambda) / max(settings.nlambda - 1, 1))
        lambdas, steps = _bridged(largest, reported[1:], solver)
        steps = np.concatenate([[0], steps])
    else:
        reported = settings.lambdas
        lambdas, steps = _bridged(largest, reported, solver)
    solved, end, converged = 1, None, True
    while end is None:
        deviances = yield from solver.follow(lambdas)
        reached = steps[steps < len(deviances)]
        explained = 1 - deviances[reached] / solver.null_deviance
        if settings.lambdas is None:
            end = _early_end(explained, solver, reached, settings)
        if end is None and len(deviances) in (solved, len(lambdas)):
            end, converged = len(reached), len(reached) == len(steps)
        solved = len(deviances)
        yield solved / len(lambdas)
    if end == 0:
        raise FitError(f"no lambda converged within maxit={settings.maxit} passes; raise maxit")
    columns, slopes, centre, levels = solver.solutions(steps[:end])
    explained = np.where(np.abs(explained[:end]) < 1e-13, 0.0, explained[:end])
    return Path(
        reported[:end],
        columns,
        slopes,
        centre,
        levels,
        explained,
        solver.null_deviance,
        solver.weight,
        solver.passes(int(steps[end - 1])),
        converged,
    )


def _bridged(largest: float, wanted: Floats, solver: Solver) -> tuple[Floats, Integers]:
    """The series to solve, which starts at infinity and has no step too wide, and where `wanted` lie in it."""
    y_scale = solver.y_scale
    if not (solver.needs_short_steps and (wanted < _WIDEST_STEP * np.append(largest, wanted)[:-1]).any()):
        return np.append(INFINITE * y_scale, wanted), np.arange(1, len(wanted) + 1)
    series, steps, last = [INFINITE * y_scale], [], largest
    for value in wanted.tolist():
        while last * _WIDEST_STEP > max(value, largest * _LEAST_RATIO):
            series.append(last := last * _WIDEST_STEP**0.5)
        steps.append(len(series))
        series.append(value)
        last = min(last, value)
    return np.array(series), np.array(steps, dtype=np.intp)


def _early_end(explained: Floats, solver: Solver, steps: Integers, settings: PathSettings) -> int | None:
    """The length of the path, if it should end among these solutions."""
    if len(explained) < _FEWEST_LAMBDAS:
        return None
    now, before = explained[_FEWEST_LAMBDAS - 1 :], explained[_FEWEST_LAMBDAS - 2 : -1]
    ends = now > _MOST_EXPLAINED
    # A limit of zero can hold a path still for a while before it moves on.
    if settings.lower.all() and settings.upper.all():
        if settings.family == "poisson":
            ends |= now - explained[: len(now)] < 10 * _LEAST_GAIN * now
        else:
            ends |= now - before < _LEAST_GAIN * (now if settings.family == "gaussian" else 1)
    if settings.dfmax < len(settings.lower):
        ends |= np.count_nonzero(solver.solutions(steps[_FEWEST_LAMBDAS - 1 :])[1], axis=1) > settings.dfmax
    return int(ends.argmax()) + _FEWEST_LAMBDAS if ends.any() else None
