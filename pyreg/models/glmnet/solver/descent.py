"""The compiled loops of the elastic net. Importing this module loads numba.

A penalised quadratic is minimised by coordinate descent, which finds the columns that enter, and Newton steps on the
non-zero coefficients, which land on the exact minimum however correlated the columns are. Their Cholesky factor is
updated as columns come and go. A likelihood is minimised as a series of such quadratics.

The loops share one file because numba's cache checks only the file of the function that was called.
"""

from functools import partial
from math import factorial, inf, sqrt
from typing import Any, NamedTuple

import numpy as np

from pyreg.base.arrays import Floats, Integers
from pyreg.numerics.compiled import SlowToCompile, kernel

GAUSSIAN, BINOMIAL, POISSON = range(3)
L1, L2, LOWER, UPPER = range(4)
# The arithmetic that a loop may do before it returns to Python, where Ctrl-C is heard.
_BUDGET = 3e8
_LEAST_PIVOT = 1e-10
_ROW_BLOCK = 1024
_EXP_SERIES = np.array([1 / factorial(k) for k in range(14, -1, -1)])
_ATANH_SERIES = np.array([1 / k for k in range(29, 0, -2)])
# No loop allocates, so numba's reference counting is left out, which shortens compilation.
_entry = partial(kernel, _nrt=False, no_cfunc_wrapper=True)
_inner = partial(_entry, no_cpython_wrapper=True)

_FIELDS = [
    ("done", "i8"),  # lambdas solved
    ("entered", "i8"),  # columns that have ever left zero
    ("known", "i8"),  # columns in the Hessian
    ("factored", "i8"),  # columns in the Cholesky factor
    ("passes", "i8"),
    ("steps", "i8"),  # Newton steps at this lambda
    ("factor_debt", "i8"),  # extra steps owed to an old factor
    ("hessian_debt", "i8"),  # extra steps owed to an old Hessian
    ("evaluated", "i8"),  # whether the gradient is that of the present step
    ("stale", "i8"),  # whether a new Hessian is due
    ("shuffle", "i8"),
    ("work", "f8"),
    ("loss", "f8"),
    ("best", "f8"),  # the loss and penalty before the last step
    ("change", "f8"),  # the last step's effect on the deviance
]
# As a record, its fields are attributes in plain Python too.
STATE = np.dtype((np.record, _FIELDS))


class Quadratic(NamedTuple):
    """A quadratic in the first `entered` columns, at the point `beta`."""

    hessian: Floats
    gradient: Floats  # downhill, without the penalty
    beta: Floats
    terms: Floats  # for each column: L1, L2, LOWER, UPPER
    factor: Floats  # upper Cholesky factor, for the columns `free[:factored]`
    free: Integers
    in_factor: Integers
    scratch: Floats  # five vectors


class DescentRows(NamedTuple):
    """The observations of a likelihood, and its candidate columns; those that have entered come first."""

    columns: Floats  # one row for each column
    ids: Integers
    y: Floats
    weights: Floats
    offset: Floats
    residuals: Floats
    curvature: Floats
    hessian_weights: Floats  # the curvature when the Hessian was last formed
    scratch: Floats


@partial(_inner, fastmath={"reassoc", "contract"})
def _dot(x: Floats, y: Floats) -> float:
    total = 0.0
    for i in range(len(x)):
        total += x[i] * y[i]
    return total


@partial(_inner, fastmath={"contract"})
def _add(target: Floats, x: Floats, times: float) -> None:
    for i in range(len(target)):
        target[i] += times * x[i]


@_inner
def _coordinate_minimum(terms: Floats, beta: float, gradient: float, curvature: float, penalty: float) -> float:
    pull = gradient + curvature * beta
    size = abs(pull) - penalty * terms[L1]
    if size <= 0:
        return 0.0
    value = (size if pull > 0 else -size) / (curvature + penalty * terms[L2])
    return terms[LOWER] if value < terms[LOWER] else terms[UPPER] if value > terms[UPPER] else value


@_inner
def _forward_solve(factor: Floats, x: Floats) -> None:
    for i in range(len(x)):
        x[i] /= factor[i, i]
        _add(x[i + 1 :], factor[i, i + 1 :], -x[i])


@_inner
def _drop_from_factor(factor: Floats, free: Integers, place: int, count: int) -> None:
    """Remove a column, then rotate the rows below back into a triangle."""
    for i in range(count):
        row = factor[i, place if i <= place else i - 1 : count]
        for k in range(len(row) - 1):
            row[k] = row[k + 1]
    for i in range(place, count - 1):
        free[i] = free[i + 1]
        upper, lower = factor[i, i : count - 1], factor[i + 1, i : count - 1]
        length = sqrt(upper[0] * upper[0] + lower[0] * lower[0])
        cos, sin = upper[0] / length, lower[0] / length
        for k in range(len(upper)):
            upper[k], lower[k] = cos * upper[k] + sin * lower[k], cos * lower[k] - sin * upper[k]


@_inner
def _update_factor(q: Quadratic, s: Any, penalty: float) -> None:
    """Make the factor hold the coefficients that are off zero and off their limits.

    A ridge term outdates the factor as the penalty moves. It then serves as a preconditioner, until the extra steps
    have cost as much as a new one.
    """
    if s.factor_debt > 1 + s.factored // 12:
        s.factored = s.factor_debt = 0
    for j in range(s.entered):
        q.in_factor[j] = -1 if q.beta[j] != 0 and q.terms[j, LOWER] < q.beta[j] < q.terms[j, UPPER] else 0
    for place in range(s.factored - 1, -1, -1):
        if q.in_factor[q.free[place]]:
            q.in_factor[q.free[place]] = 1
        else:
            _drop_from_factor(q.factor, q.free, place, s.factored)
            s.factored -= 1
    for j in range(s.entered):
        if q.in_factor[j] < 0 and s.work < _BUDGET:
            count = s.factored
            column = q.scratch[0, :count]
            for i in range(count):
                column[i] = q.hessian[j, q.free[i]]
            _forward_solve(q.factor, column)
            for i in range(count):
                q.factor[i, count] = column[i]
            # A dependent column gets a tiny pivot, so the step runs along the flat direction until a column leaves.
            diagonal = q.hessian[j, j] + penalty * q.terms[j, L2]
            pivot = diagonal - _dot(column, column)
            q.factor[count, count] = sqrt(pivot if pivot > _LEAST_PIVOT * diagonal else _LEAST_PIVOT * diagonal)
            q.free[count], q.in_factor[j] = j, 1
            s.factored += 1
            s.work += count * count


@_inner
def _newton_step(q: Quadratic, s: Any, penalty: float, tolerance: float) -> int:
    """Move the free coefficients: 0 if there was no need, 1 for a whole step, 2 if one of them met zero or a limit."""
    count = s.factored
    slope, direction, bend = q.scratch[0, :count], q.scratch[1, :count], q.scratch[2, : s.entered]
    violation = 0.0
    for i in range(count):
        j = q.free[i]
        pull = (q.terms[j, L1] if q.beta[j] > 0 else -q.terms[j, L1]) + q.terms[j, L2] * q.beta[j]
        direction[i] = slope[i] = q.gradient[j] - penalty * pull
        violation += slope[i] * slope[i] / q.hessian[j, j]
    if violation <= tolerance * _LEAST_PIVOT:
        return 0
    _forward_solve(q.factor, direction)
    for i in range(count - 1, -1, -1):
        direction[i] = (direction[i] - _dot(direction[i + 1 :], q.factor[i, i + 1 :])) / q.factor[i, i]
    gain = _dot(direction, slope)
    if gain + violation <= tolerance:
        return 0
    for j in range(len(bend)):
        bend[j] = 0.0
    for i in range(count):
        _add(bend, q.hessian[q.free[i]], direction[i])
    curvature, room, blocker, stop_at = 0.0, inf, -1, 0.0
    for i in range(count):
        j, move = q.free[i], direction[i]
        curvature += move * (bend[j] + penalty * q.terms[j, L2] * move)
        limit = q.terms[j, UPPER] if move > 0 else q.terms[j, LOWER]
        if (move > 0) != (q.beta[j] > 0) and penalty * q.terms[j, L1] > 0:
            limit = 0.0
        if move != 0 and (limit - q.beta[j]) / move < room:
            room, blocker, stop_at = (limit - q.beta[j]) / move, j, limit
    step = gain / curvature if curvature > 1e-4 * gain else 1e4
    step = room if room < step else step
    for i in range(count):
        q.beta[q.free[i]] += step * direction[i]
    _add(q.gradient[: s.entered], bend, -step)
    if step < room:
        return 1
    q.beta[blocker] = stop_at
    return 2


@_inner
def _minimise_quadratic(q: Quadratic, s: Any, penalty: float, tolerance: float, most_passes: int) -> bool:
    """Whether the minimum was reached before the budget or the passes ran out. A later call carries on."""
    repeating = False
    while s.passes < most_passes:
        _update_factor(q, s, penalty)
        if s.work >= _BUDGET:
            break
        s.passes += 1
        s.work += 3 * s.factored * s.entered
        outcome = _newton_step(q, s, penalty, tolerance)
        s.factor_debt += repeating and outcome == 1
        repeating = outcome == 1
        if outcome == 2:
            continue
        settled = outcome == 0
        for j in range(s.entered):
            if not q.in_factor[j]:
                curvature = q.hessian[j, j]
                value = _coordinate_minimum(q.terms[j], q.beta[j], q.gradient[j], curvature, penalty)
                violation = (value - q.beta[j]) * (curvature + penalty * q.terms[j, L2])
                if violation * violation > 1e-4 * tolerance * curvature:
                    _add(q.gradient[: s.entered], q.hessian[j], q.beta[j] - value)
                    q.beta[j], settled, repeating = value, False, False
        if settled:
            return True
    return False


@partial(_inner, fastmath={"contract"})
def _logistic(eta: Floats, y: Floats, variance: Floats, loss: Floats) -> None:
    """Turn `eta` into probabilities. Series stand in for exp and log, whose library calls cannot be vectorised."""
    for i in range(len(eta)):
        size = abs(eta[i])
        small, odds = (size if size < 40 else 40.0) * (-1 / 64), 0.0
        for k in range(len(_EXP_SERIES)):
            odds = odds * small + _EXP_SERIES[k]
        odds **= 64
        ratio, series, larger = odds / (2 + odds), 0.0, 1 / (1 + odds)
        for k in range(len(_ATANH_SERIES)):
            series = series * (ratio * ratio) + _ATANH_SERIES[k]
        loss[i] = 0.5 * (eta[i] + size) - y[i] * eta[i] + 2 * ratio * series
        eta[i], variance[i] = larger * (1.0 if eta[i] > 0 else odds), odds * larger * larger + 1e-14


@partial(_inner, fastmath={"reassoc", "contract"})
def _evaluate(rows: DescentRows, q: Quadratic, entered: int, family: int) -> float:
    """The loss at `beta`; sets residuals, curvature and gradient.

    A block of rows stays in cache for both products, which take four columns at a time.
    """
    total, columns, beta, count = 0.0, rows.columns, q.beta, len(rows.ids)
    for j in range(count):
        q.gradient[j] = 0.0
    for start in range(0, len(rows.y), _ROW_BLOCK):
        here = slice(start, start + _ROW_BLOCK)
        block, variance, loss = rows.residuals[here], rows.curvature[here], rows.scratch[here]
        y, weights, offset = rows.y[here], rows.weights[here], rows.offset[here]
        for i in range(len(block)):
            block[i] = offset[i]
        for j in range(0, entered - 3, 4):
            a, b, c, d = columns[j, here], columns[j + 1, here], columns[j + 2, here], columns[j + 3, here]
            of_a, of_b, of_c, of_d = beta[j], beta[j + 1], beta[j + 2], beta[j + 3]
            for i in range(len(block)):
                block[i] += of_a * a[i] + of_b * b[i] + of_c * c[i] + of_d * d[i]
        for j in range(entered - entered % 4, entered):
            _add(block, columns[j, here], beta[j])
        if family == BINOMIAL:
            _logistic(block, y, variance, loss)
        else:
            for i in range(len(block)):
                eta = block[i]
                if family == POISSON:
                    block[i] = np.exp(eta)
                    variance[i], loss[i] = block[i] + 1e-100, block[i] - y[i] * eta
                else:
                    variance[i], loss[i] = 1.0, 0.5 * (y[i] - eta) * (y[i] - eta)
        total += _dot(weights, loss)
        for i in range(len(block)):
            block[i], variance[i] = weights[i] * (y[i] - block[i]), weights[i] * variance[i]
        for j in range(0, count - 3, 4):
            a, b, c, d = columns[j, here], columns[j + 1, here], columns[j + 2, here], columns[j + 3, here]
            of_a = of_b = of_c = of_d = 0.0
            for i in range(len(block)):
                r = block[i]
                of_a, of_b, of_c, of_d = of_a + r * a[i], of_b + r * b[i], of_c + r * c[i], of_d + r * d[i]
            q.gradient[j] += of_a
            q.gradient[j + 1] += of_b
            q.gradient[j + 2] += of_c
            q.gradient[j + 3] += of_d
        for j in range(count - count % 4, count):
            q.gradient[j] += _dot(block, columns[j, here])
    return total


@_inner
def _swap(x: Floats, y: Floats) -> None:
    for i in range(len(x)):
        x[i], y[i] = y[i], x[i]


@_inner
def _enter_violators(rows: DescentRows, q: Quadratic, s: Any, penalty: float) -> None:
    for j in range(s.entered, len(rows.ids)):
        if _coordinate_minimum(q.terms[j], 0.0, q.gradient[j], 1.0, penalty) != 0:
            k = s.entered
            _swap(rows.columns[j], rows.columns[k])
            _swap(q.terms[j], q.terms[k])
            rows.ids[j], rows.ids[k] = rows.ids[k], rows.ids[j]
            q.gradient[j], q.gradient[k] = q.gradient[k], q.gradient[j]
            s.entered += 1


@_inner
def _weighted(target: Floats, x: Floats, weights: Floats) -> None:
    for i in range(len(target)):
        target[i] = x[i] * weights[i]


@_inner
def _descend_on_rows(rows: DescentRows, q: Quadratic, s: Any, penalty: float, tolerance: float) -> float:
    """Plain coordinate descent, for when the columns far outnumber the rows. Returns the first sweep's change.

    Each sweep has its own order, since a fixed one crawls when the columns share a common factor.
    """
    curvatures, order, first = q.scratch[0], q.in_factor, -1.0
    for j in range(s.entered):
        _weighted(rows.scratch, rows.columns[j], rows.curvature)
        curvatures[j] = _dot(rows.scratch, rows.columns[j])
    while True:
        largest = 0.0
        for k in range(s.entered):
            s.shuffle = (s.shuffle * 48271 + 11) & 0x7FFFFFFF
            place = (s.shuffle * (k + 1)) >> 31
            order[k] = order[place]
            order[place] = k
        for k in range(s.entered):
            j = order[k]
            if first < 0 or q.beta[j] != 0:
                column = rows.columns[j]
                value = _coordinate_minimum(q.terms[j], q.beta[j], _dot(column, rows.residuals), curvatures[j], penalty)
                move, q.beta[j] = value - q.beta[j], value
                if move != 0:
                    for i in range(len(column)):
                        rows.residuals[i] -= move * rows.curvature[i] * column[i]
                    largest = largest if largest > curvatures[j] * move * move else curvatures[j] * move * move
        first = largest if first < 0 else first
        s.passes += 1
        s.work += 2 * s.entered * len(rows.y)
        if largest <= tolerance or s.work >= _BUDGET:
            return first


@_inner
def _extrapolate(q: Quadratic, path: Floats, s: Any) -> None:
    """Start the next solve one step further along the path, without crossing zero or a limit."""
    last, before, earlier = path[s.done - 1], path[s.done - 2], path[s.done - 3]
    along = length = 0.0
    for j in range(s.entered):
        along += (last[j] - before[j]) * (before[j] - earlier[j])
        length += (before[j] - earlier[j]) * (before[j] - earlier[j])
    ratio = 0.0 if along <= 0 else 1.1 if along > 1.1 * length else along / length
    for j in range(s.entered):
        value = last[j] + ratio * (last[j] - before[j])
        if q.terms[j, LOWER] < value < q.terms[j, UPPER] and q.terms[j, LOWER] < last[j] < q.terms[j, UPPER]:
            q.beta[j] = value if value * last[j] > 0 else 0.0


@SlowToCompile
@_entry
def follow_likelihood(
    rows: DescentRows,
    q: Quadratic,
    state: Any,
    penalties: Floats,
    path: Floats,
    losses: Floats,
    residuals: Floats,
    family: int,
    most_in_hessian: int,
    tolerance: float,
    sweep_tolerance: float,
    most_passes: int,
) -> None:
    """Fill rows of `path` and `losses` from `done` on. Returns with `stale` set when it needs a new Hessian.

    The Hessian only steers, so an old one is kept until the extra steps have cost as much as a new one.
    """
    s, anchor, first_gradient = state[0], q.scratch[3], q.scratch[4]
    s.work = 0.0
    while s.done < len(penalties) and s.work < _BUDGET and s.passes < most_passes:
        penalty = penalties[s.done]
        if not s.evaluated:
            objective = loss = _evaluate(rows, q, s.entered, family)
            s.work += len(rows.y) * (2 * len(rows.ids) + 50)
            for j in range(s.entered):
                objective += penalty * abs(q.beta[j]) * (q.terms[j, L1] + 0.5 * q.terms[j, L2] * abs(q.beta[j]))
            if s.steps > 0 and not objective <= s.best + 1e-11 * abs(s.best) + tolerance:
                for j in range(s.entered):
                    q.beta[j] = 0.5 * (q.beta[j] + anchor[j])
                s.stale, s.passes = 1, s.passes + 1
                continue
            _enter_violators(rows, q, s, penalty)
            s.loss, s.best, s.evaluated = loss, objective, 1
            for j in range(s.entered):
                anchor[j], first_gradient[j] = q.beta[j], q.gradient[j]
        change, needed = 0.0, tolerance
        if s.entered > most_in_hessian:
            change, needed, s.stale = _descend_on_rows(rows, q, s, penalty, sweep_tolerance), sweep_tolerance, 0
        else:
            if s.stale or s.entered > len(q.hessian) or s.entered - s.known > 8 + s.known // 4:
                s.stale = 1
                return
            for j in range(s.known, s.entered):
                _weighted(rows.scratch, rows.columns[j], rows.hessian_weights)
                for k in range(j + 1):
                    q.hessian[j, k] = q.hessian[k, j] = _dot(rows.scratch, rows.columns[k])
            s.known = s.entered
            if not _minimise_quadratic(q, s, penalty, 1e-3 * tolerance, most_passes):
                return
            for j in range(s.entered):
                change += (q.beta[j] - anchor[j]) * (first_gradient[j] - q.gradient[j])
        s.evaluated, s.steps = 0, s.steps + 1
        if change > needed:
            if family != GAUSSIAN and s.steps > 1:
                s.hessian_debt += 1
                s.stale = change > 0.1 * s.change or s.hessian_debt > 3 + s.entered // 16
            s.change = change
            continue
        losses[s.done] = s.loss + 0.5 * change
        for j in range(s.entered):
            losses[s.done] -= (q.beta[j] - anchor[j]) * first_gradient[j]
            path[s.done, j] = q.beta[j]
        for i in range(residuals.shape[1]):
            residuals[s.done, i] = rows.residuals[i]
        s.done, s.steps = s.done + 1, 0
        if s.done > 3:
            _extrapolate(q, path, s)


@SlowToCompile
@_entry
def gather(source: Floats, ids: Integers, rows: Integers, centre: Floats, scale: Floats, out: Floats) -> None:
    """`out[k] = (source[j, rows] - centre[j]) / scale[j]` for the k-th `j` of `ids`."""
    for k in range(len(ids)):
        column, target, shift, times = source[ids[k]], out[k], centre[ids[k]], 1 / scale[ids[k]]
        for i in range(len(rows)):
            target[i] = (column[rows[i]] - shift) * times


@SlowToCompile
@partial(_entry, fastmath={"reassoc", "contract"})
def weighted_sums(source: Floats, weights: Floats, sums: Floats, squares: Floats) -> None:
    """The weighted sum, and sum of squares, of each row of `source`."""
    for j in range(len(source)):
        total = square = 0.0
        for i in range(len(weights)):
            total += weights[i] * source[j, i]
            square += weights[i] * source[j, i] * source[j, i]
        sums[j], squares[j] = total, square
