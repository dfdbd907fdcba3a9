"""Non-uniform variates by the published methods that R's help pages name, using uniforms in R's order.

Each method `(u, at, ...)` reads uniforms from `u[at]` on, and returns a variate and the next unread position.
"""

from collections.abc import Callable
from math import exp, floor, log, sqrt
from typing import Any

import numpy as np

from pyreg.base.arrays import Floats, Integers
from pyreg.distributions.random.stream import BLOCK, RESERVE, STREAM
from pyreg.numerics.compiled import Loop, helper

Draw = tuple[float, int]
_TWO_27 = 134217728.0
_LOOK_AHEAD = 1024
_COUNTS = np.arange(1.0, 36)
_LOG_2 = 0.6931471805599453

# fmt: off
# Wichura (1988), AS 241: numerators and denominators of the normal quantile, highest power first.
_MIDDLE = ((2509.0809287301226727, 33430.575583588128105, 67265.770927008700853, 45921.953931549871457,
            13731.693765509461125, 1971.5909503065514427, 133.14166789178437745, 3.387132872796366608),
           (5226.495278852854561, 28729.085735721942674, 39307.89580009271061, 21213.794301586595867,
            5394.1960214247511077, 687.1870074920579083, 42.313330701600911252, 1.0))
_TAIL = ((7.7454501427834140764e-4, 0.0227238449892691845833, 0.24178072517745061177, 1.27045825245236838258,
          3.64784832476320460504, 5.7694972214606914055, 4.6303378461565452959, 1.42343711074968357734),
         (1.05075007164441684324e-9, 5.475938084995344946e-4, 0.0151986665636164571966, 0.14810397642748007459,
          0.68976733498510000455, 1.6763848301838038494, 2.05319162663775882187, 1.0))
_FAR_TAIL = ((2.01033439929228813265e-7, 2.71155556874348757815e-5, 0.0012426609473880784386, 0.026532189526576123093,
              0.29656057182850489123, 1.7848265399172913358, 5.4637849111641143699, 6.6579046435011037772),
             (2.04426310338993978564e-15, 1.4215117583164458887e-7, 1.8463183175100546818e-5, 7.868691311456132591e-4,
              0.0148753612908506148525, 0.13692988092273580531, 0.59983220655588793769, 1.0))
# Ahrens and Dieter (1982): series for (log(1 + v) - v) / v^2 in the Poisson and gamma methods, and for the latter's q0.
_POISSON_SERIES = (0.125006, -0.1384794, 0.1421878, -0.1661269, 0.2000118, -0.2500068, 0.3333333, -0.5)
_GAMMA_SERIES = (0.1233795, -0.1367177, 0.1423657, -0.1662921, 0.2000062, -0.250003, 0.3333333)
_GAMMA_Q0 = (0.0002424, 0.00024511, -7.388e-5, 0.00144121, 0.00801191, 0.02083148, 0.04166669)
_FACTORIALS = (1.0, 1.0, 2.0, 6.0, 24.0, 120.0, 720.0, 5040.0, 40320.0, 362880.0)
# fmt: on


@helper
def _polynomial(coefficients: tuple[float, ...], x: Any) -> Any:
    total = coefficients[0] * x + coefficients[1]
    for k in range(2, len(coefficients)):
        total *= x
        total += coefficients[k]
    return total


@helper
def _rational(coefficients: Any, x: Any, factor: Any) -> Any:
    return factor * _polynomial(coefficients[0], x) / _polynomial(coefficients[1], x)


@helper
def _normal(u: Floats, at: int) -> Draw:
    """Inversion, of a uniform made finer by a second one."""
    p = (floor(_TWO_27 * u[at]) + u[at + 1]) / _TWO_27
    q = p - 0.5
    if abs(q) <= 0.425:
        return _rational(_MIDDLE, 0.180625 - q * q, q), at + 2
    r, sign = sqrt(-log(min(p, 1 - p))), 1.0 if q > 0 else -1.0
    return _rational(_TAIL, r - 1.6, sign) if r <= 5 else _rational(_FAR_TAIL, r - 5, sign), at + 2


def normals(count: int) -> Floats:
    """`count` standard normal variates. Inversion rejects nothing, so whole blocks go through NumPy."""
    out = np.empty(count)
    with STREAM.lock:
        if count <= 16:
            few = STREAM.uniforms(2 * count).tolist()
            out[:] = [_normal(few, at)[0] for at in range(0, 2 * count, 2)]
            return out
        if 8 * count <= _LOOK_AHEAD:  # NumPy takes little longer for many, and a loop will soon ask for more
            if len(STREAM.normals) < 2 * count:
                STREAM.normals = _inverted(STREAM.peek(_LOOK_AHEAD), 1)
            out[:] = STREAM.normals[: 2 * count : 2]
            STREAM.skip(2 * count)
            return out
        for start in range(0, count, BLOCK // 2):
            block = out[start : start + BLOCK // 2]
            block[:] = _inverted(STREAM.peek(2 * len(block)), 2)
            STREAM.skip(2 * len(block))
    return out


def _inverted(u: Floats, step: int) -> Floats:
    """`_normal` at every `step`th uniform."""
    p = (np.floor(_TWO_27 * u[:-1:step]) + u[1::step]) * (1 / _TWO_27)
    q = p - 0.5
    z = _rational(_MIDDLE, 0.180625 - q * q, q)
    tails = (np.abs(q) > 0.425).nonzero()[0]
    r = np.sqrt(-np.log(np.minimum(p[tails], 1 - p[tails])))
    z[tails] = _rational(_TAIL, r - 1.6, np.sign(q[tails]))
    for far in tails[r > 5]:
        z[far] = _normal(u, step * far)[0]
    return z


@helper
def exponential_variate(u: Floats, at: int) -> Draw:
    """Ahrens and Dieter (1972), algorithm SA."""
    whole, rest = 0.0, 2 * u[at]
    while rest <= 1:
        whole += _LOG_2
        rest += rest
    rest -= 1
    if rest <= _LOG_2:
        return whole + rest, at + 1
    least, term, total, k = u[at + 1], _LOG_2, _LOG_2, 1
    while rest > total and k < 16:
        k += 1
        term *= _LOG_2 / k
        total += term
        least = min(least, u[at + k])
    return whole + least * _LOG_2, at + k + 1


@helper
def _stirling(x: float) -> float:
    square = x * x
    return (13860 - (462 - (132 - (99 - 140 / square) / square) / square) / square) / x / 166320


@helper
def _binomial_accepts(count: int, height: float, n: float, p: float, mode: int) -> bool:
    """BTPE's last step: is `height` under the density at `count`, relative to that at the mode?"""
    q = 1 - p
    variance, gap = n * p * q, abs(count - mode)
    if gap <= 20 or gap >= variance / 2 - 1:
        odds, ratio = p / q, 1.0
        for i in range(mode + 1, count + 1):
            ratio *= odds * (n + 1) / i - odds
        for i in range(count + 1, mode + 1):
            ratio /= odds * (n + 1) / i - odds
        return height <= ratio
    slack = gap / variance * ((gap * (gap / 3 + 0.625) + 0.1666666666666) / variance + 0.5)
    normal, level = -gap * gap / (2 * variance), log(height)
    if level < normal - slack or level > normal + slack:
        return level < normal
    x, f, z, w = count + 1.0, mode + 1.0, n + 1 - mode, n - count + 1
    bound = (mode + 0.5) * log(f / x) + (n - mode + 0.5) * log(z / w) + (count - mode) * log(w * p / (x * q))
    return level <= bound + _stirling(f) + _stirling(z) + _stirling(x) + _stirling(w)


@helper
def _large_binomial(u: Floats, at: int, n: float, p: float) -> Draw:
    """Kachitvichyanukul and Schmeiser (1988), BTPE: a triangle, two parallelograms and two exponential tails."""
    q, peak = 1 - p, n * p + p
    mode = int(peak)
    half_width, middle = int(2.195 * sqrt(n * p * q) - 4.6 * q) + 0.5, mode + 0.5
    left, right, c = middle - half_width, middle + half_width, 0.134 + 20.5 / (15.3 + mode)
    left_rate, right_rate = (peak - left) / (peak - left * p), (right - peak) / (right * q)
    left_rate, right_rate = left_rate * (1 + 0.5 * left_rate), right_rate * (1 + 0.5 * right_rate)
    body = half_width * (1 + c + c)
    with_left = body + c / left_rate
    while True:
        spot, height = u[at] * (with_left + c / right_rate), u[at + 1]
        at += 2
        if spot <= half_width:
            return float(int(middle - half_width * height + spot)), at
        if spot <= body:
            x = left + (spot - half_width) / c
            count, height = int(x), height * c + 1 - abs(middle - x) / half_width
            if height > 1 or height <= 0:
                continue
        elif spot > with_left:
            count, height = int(right - log(height) / right_rate), height * (spot - with_left) * right_rate
        else:
            count, height = int(left + log(height) / left_rate), height * (spot - body) * left_rate
        if 0 <= count <= n and _binomial_accepts(count, height, n, p, mode):
            return float(count), at


@helper
def _binomial(u: Floats, at: int, n: float, prob: float) -> Draw:
    p, count = min(prob, 1 - prob), 0.0
    if n * p >= 30:
        count, at = _large_binomial(u, at, n, p)
    elif n * p > 0:
        odds, none = p / (1 - p), 1 - p if n == 1 else (1 - p) ** n
        count = 111.0
        while count > 110:
            count, mass, rest = 0.0, none, u[at]
            at += 1
            while rest >= mass and count <= 110:
                rest -= mass
                count += 1
                mass *= odds * (n + 1) / count - odds
    return n - count if prob > 0.5 else count, at


@helper
def _poisson_densities(count: float, mean: float) -> tuple[float, float, float, float]:
    """PD's procedure F: the Poisson density is py exp(px), and the discrete normal one is fy exp(fx)."""
    gap, s = mean - count, sqrt(mean)
    if count < 10:
        px, py = -mean, mean**count / _FACTORIALS[int(count)]
    else:
        correction = 1 / 12 / count
        correction -= 4.8 * correction * correction * correction
        v = gap / count
        px = count * v * v * _polynomial(_POISSON_SERIES, v) if abs(v) <= 0.25 else count * log(1 + v) - gap
        px, py = px - correction, 0.3989422804014327 / sqrt(count)
    b1 = 1 / 24 / mean
    b2 = 0.3 * b1 * b1
    c3 = b1 * b2 / 7
    x = ((0.5 - gap) / s) ** 2
    hermite = ((c3 * x + b2 - 15 * c3) * x + b1 - 6 * b2 + 45 * c3) * x + 1 - b1 + 3 * b2 - 15 * c3
    return px, py, -0.5 * x, 0.3989422804014327 / s * hermite


@helper
def _large_poisson(u: Floats, at: int, mean: float) -> Draw:
    """Ahrens and Dieter (1982), algorithm PD: a normal variate, else one from a Laplace hat."""
    s = sqrt(mean)
    z, at = _normal(u, at)
    count = float(floor(mean + s * z))
    if count >= floor(mean - 1.1484):
        return count, at
    if count >= 0:
        gap, spot = mean - count, u[at]
        at += 1
        if 6 * mean * mean * spot >= gap * gap * gap:
            return count, at
        px, py, fx, fy = _poisson_densities(count, mean)
        if fy - spot * fy <= py * exp(px - fx):
            return count, at
    while True:
        e, at = exponential_variate(u, at)
        spot = 2 * u[at] - 1
        at += 1
        t = 1.8 + e if spot >= 0 else 1.8 - e
        if t > -0.6744:
            count = float(floor(mean + s * t))
            px, py, fx, fy = _poisson_densities(count, mean)
            if 0.1069 / mean * abs(spot) <= py * exp(px + e) - fy * exp(fx + e):
                return count, at


@helper
def poisson_variate(u: Floats, at: int, mean: float, _: float) -> Draw:
    if mean >= 10:
        return _large_poisson(u, at, mean)
    while mean > 0:
        mass = total = exp(-mean)
        at += 1
        for count in range(36):
            if u[at - 1] <= total:
                return float(count), at
            mass *= mean / (count + 1)
            total += mass
    return 0.0, at


@helper
def _small_gamma(u: Floats, at: int, shape: float) -> Draw:
    """Ahrens and Dieter (1974), algorithm GS."""
    limit = 1 + 0.36787944117144233 * shape
    while True:
        p = limit * u[at]
        x = -log((limit - p) / shape) if p >= 1 else exp(log(p) / shape)
        e, at = exponential_variate(u, at + 1)
        if e >= ((1 - shape) * log(x) if p >= 1 else x):
            return x, at


@helper
def _gamma_log_ratio(t: float, shape: float) -> float:
    s = sqrt(shape - 0.5)
    q0, v = _polynomial(_GAMMA_Q0, 1 / shape) / shape, t / (s + s)
    if abs(v) <= 0.25:
        return q0 + 0.5 * t * t * _polynomial(_GAMMA_SERIES, v) * v
    return q0 - s * t + 0.25 * t * t + (2 * shape - 1) * log(1 + v)


@helper
def gamma_variate(u: Floats, at: int, shape: float, _: float) -> Draw:
    """Ahrens and Dieter (1982), algorithm GD: the square of a normal variate, else of one from a Laplace hat."""
    if shape < 1:
        return _small_gamma(u, at, shape)
    s = sqrt(shape - 0.5)
    t, at = _normal(u, at)
    x = s + 0.5 * t
    if t >= 0:
        return x * x, at
    at += 1
    if (5.656854 - 12 * s) * u[at - 1] <= t * t * t or (x > 0 and log(1 - u[at - 1]) <= _gamma_log_ratio(t, shape)):
        return x * x, at
    if shape <= 3.686:
        centre, spread, c = 0.463 + s + 0.178 * (shape - 0.5), 1.235, 0.195 / s - 0.079 + 0.16 * s
    elif shape <= 13.022:
        centre, spread, c = 1.654 + 0.0076 * (shape - 0.5), 1.68 / s + 0.275, 0.062 / s + 0.024
    else:
        centre, spread, c = 1.77, 0.75, 0.1515 / s
    while True:
        e, at = exponential_variate(u, at)
        spot = 2 * u[at] - 1
        at += 1
        t = centre + spread * e if spot >= 0 else centre - spread * e
        if t >= -0.71874483771719:
            q = _gamma_log_ratio(t, shape)
            if q > 0 and c * abs(spot) <= (exp(q) - 1) * exp(e - 0.5 * t * t):
                x = s + 0.5 * t
                return x * x, at


@helper
def _student(u: Floats, at: int, df: float, _: float) -> Draw:
    z, at = _normal(u, at)
    if df == np.inf:
        return z, at
    half_chi_square, at = gamma_variate(u, at, df / 2, 0.0)
    return z / sqrt(2 * half_chi_square / df) if half_chi_square > 0 else z * np.inf, at


@helper
def _unit_exponential(u: Floats, at: int, _first: float, _second: float) -> Draw:
    return exponential_variate(u, at)


def repeated(draw: Callable[[Floats, int, float, float], Draw]) -> Loop:
    def fill(out: Floats, done: int, u: Floats, first: Floats, second: Floats) -> tuple[int, int]:
        """Each parameter holds one value, or one for each variate."""
        at, last_first, last_second = 0, len(first) - 1, len(second) - 1
        while done < len(out) and at + RESERVE <= len(u):
            out[done], at = draw(u, at, first[min(done, last_first)], second[min(done, last_second)])
            done += 1
        return done, at

    return Loop(fill)


BINOMIAL, EXPONENTIAL, GAMMA, POISSON, STUDENT = map(
    repeated, (_binomial, _unit_exponential, gamma_variate, poisson_variate, _student)
)


def variates(method: Loop, count: int, first: Any = 0.0, second: Any = 0.0) -> Floats:
    """`count` variates on the unit scale. The parameters must be valid."""
    return STREAM.fill(method, np.empty(count), *(np.array(each, dtype=float, ndmin=1) for each in (first, second)))


def poisson_counts(count: int, mean: Any) -> Integers:
    """For one small mean, inversion is a search of one table, which needs no compiled loop."""
    if isinstance(mean, float) and 0 < mean < 10 and count <= BLOCK:
        totals = np.multiply.accumulate(np.concatenate([[exp(-mean)], mean / _COUNTS])).cumsum()
        with STREAM.lock:
            counts = totals.searchsorted(STREAM.peek(count))
            if counts.max(initial=0) < len(totals):  # or the method would draw again
                STREAM.skip(count)
                return counts
    return variates(POISSON, count, mean).astype(np.int64)
