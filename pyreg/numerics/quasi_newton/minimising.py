"""The two searches of R's `optim`, after algorithms 19 and 21 of Nash's Compact Numerical Methods (1990)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import inf, isfinite
from typing import Any

import numpy as np

from pyreg.base.arrays import Floats
from pyreg.base.errors import FitError

Value = Callable[[Floats], float]
Gradient = Callable[[Floats], Floats]

RELTOL = 2.0**-26
DIFFERENCE = 1e-3
_SHORTENING, _SUFFICIENT = 0.2, 1e-4
# A move that is lost when added to this is no move.
_COARSE = 10.0
# What a simplex takes for a value that is not finite.
_HUGE = 1e35


@dataclass(frozen=True, slots=True)
class Minimum:
    """`code` is optim's `convergence`. At first and after each line search, `path` has `gradients` and `value`."""

    place: Floats
    value: float
    evaluations: int
    code: int
    gradients: int = 0
    path: Sequence[tuple[int, float]] = ()


def _first_value(function: Value, start: Floats) -> float:
    if not isfinite(value := function(start)):
        raise FitError("the function is not finite at the starting values; give others")
    return value


def _dot(rows: Floats, vector: Floats) -> Any:
    """Summed from left to right, as the last bit decides how long the last line search is, and BLAS's bits vary."""
    return (rows * vector).cumsum(axis=-1)[..., -1]


def bfgs(
    function: Value, gradient: Gradient, start: Floats, maxit: int, reltol: float, abstol: float = -inf
) -> Minimum:
    """A variable metric search with backtracking. It ends when a step of steepest descent gains next to nothing."""
    place, value, evaluations = start, _first_value(function, start), 1
    path, slopes, gradients, tried = [(1, value)], gradient(start), 1, value
    # The inverse Hessian's estimate, which starts afresh whenever the count of its updates is set to zero.
    metric, updates, is_lower = np.eye(len(start)), 0, np.tri(len(start), dtype=bool)
    while True:
        metric = metric if updates else np.eye(len(start))
        direction = -_dot(metric, slopes)
        descent, gained = float(_dot(direction, slopes)), False
        if -inf < descent < 0:
            origin, length = place, 1.0
            while moved := bool((_COARSE + (place := origin + length * direction) != _COARSE + origin).any()):
                tried, evaluations = function(place), evaluations + 1
                if isfinite(tried) and tried <= value + descent * length * _SUFFICIENT:
                    break
                length *= _SHORTENING
            matters = tried > abstol and abs(tried - value) > reltol * (abs(value) + reltol)
            gained = moved and matters
            value = tried if moved or (isfinite(tried) and not matters) else value
        if gained:
            before, slopes, gradients = slopes, gradient(place), gradients + 1
            step, change = length * direction, slopes - before
            if (bend := _dot(step, change)) > 0 and updates < 2 * len(start):
                image = _dot(metric, change)
                cross, stretched = np.outer(image, step), (1 + _dot(image, change) / bend) * step
                metric = metric + (np.outer(stretched, step) - cross - cross.T) / bend
                metric = np.where(is_lower, metric, metric.T)
                updates += 1
            else:
                updates = 0
        path.append((gradients, value))
        if gradients >= maxit or not (gained or updates):
            return Minimum(place, value, evaluations, int(gradients >= maxit), gradients, path)
        updates *= gained


def nelder_mead(
    function: Value, start: Floats, maxit: int, reltol: float, abstol: float, alpha: float, beta: float, gamma: float
) -> Minimum:
    """Nash's simplex, which contracts after every reflection that is not the best point yet."""
    first, evaluations, count = _first_value(function, start), 1, len(start)

    def height(point: Floats) -> float:
        nonlocal evaluations
        evaluations += 1
        return value if isfinite(value := function(point)) else _HUGE

    level, edge = reltol * (abs(first) + reltol), 0.1 * np.abs(start).max() or 0.1
    points, heights = np.vstack([start, start + edge * np.eye(count)]), np.full(count + 1, first)
    best, size, is_stale, code = 0, edge * count, True, 0
    while True:
        if is_stale:
            heights = np.array([heights[j] if j == best else height(point) for j, point in enumerate(points)])
        best = int(heights.argmin()) if heights.min() < heights[best] else best
        worst, is_stale = int(heights.argmax()), False
        highest = heights[worst]
        if highest <= heights[best] + level or heights[best] <= abstol:
            break
        centre = sum(points, -points[worst]) / count
        mirrored = (1 + alpha) * centre - alpha * points[worst]
        if (reflected := height(mirrored)) < highest:
            is_best = reflected < heights[best]
            points[worst], heights[worst] = mirrored, reflected
        else:
            is_best = False
        other = gamma * mirrored + (1 - gamma) * centre if is_best else (1 - beta) * points[worst] + beta * centre
        if (found := height(other)) < heights[worst]:
            points[worst], heights[worst] = other, found
        elif reflected >= highest:
            points = beta * (points - points[best]) + points[best]
            before, size, is_stale = size, np.abs(points - points[best]).sum(), True
            if size >= before:
                code = 10
                break
        if evaluations > maxit:
            break
    return Minimum(points[best], float(heights[best]), evaluations, 1 if evaluations > maxit else code)


def central_differences(function: Value | Gradient, place: Floats, steps: Floats | float = DIFFERENCE) -> Floats:
    """The derivatives in each parameter, along the first axis."""
    moves = np.eye(len(place)) * steps
    return np.array([(function(place + move) - function(place - move)) / (2 * move.sum()) for move in moves])


def differenced_hessian(gradient: Gradient, place: Floats, steps: Floats | float = DIFFERENCE) -> Floats:
    rough = central_differences(gradient, place, steps)
    return (rough + rough.T) / 2
