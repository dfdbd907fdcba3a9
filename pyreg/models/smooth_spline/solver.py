"""A penalised cubic B-spline on [0, 1], by banded Cholesky; and Brent's search for its smoothness."""

from collections.abc import Callable
from math import copysign, isfinite, sqrt
from typing import Any

import numpy as np
from scipy.linalg import blas, lapack

from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import FitError

_FOUR = np.arange(4)[:, None]
_PAIRS = [(i, j) for i in range(4) for j in range(i, 4)]
# R integrates the squared second derivative with this for a third, and its lambda is on that scale.
_THIRD = 0.333
# An element of the inverse's bands depends on others within this many places.
_REACH = 10


def b_splines(knots: Floats, x: Floats, deriv: int = 0, first: Integers | None = None) -> tuple[Integers, Floats]:
    """The first of the four splines that are not zero at each x, and a row of values for each of the four."""
    if first is None:
        first = knots[4:-4].searchsorted(x, "right")
    near, values = [knots.take(first + k) for k in range(1, 7)], [np.ones(len(x))]
    for degree in (1, 2, 3):
        carried: Any = 0.0
        raised = []
        for j, value in enumerate(values):
            low, high = near[3 + j - degree], near[3 + j]
            share = value / (high - low)
            down, up = (-degree, degree) if degree > 3 - deriv else (high - x, x - low)
            raised.append(carried + down * share)
            carried = up * share
        values = [*raised, carried]
    return first, np.array(values)


def combined(coefficients: Floats, first: Integers, values: Floats) -> Floats:
    return np.einsum("ji,ji->i", coefficients.take(first + _FOUR), values)


def _bands(first: Integers, left: Floats, right: Floats, count: int) -> Floats:
    """The sums of products, as LAPACK stores a lower band."""
    places = first + _FOUR
    return np.array(
        [np.bincount(places[: 4 - k].ravel(), (left[: 4 - k] * right[k:]).ravel(), count) for k in range(4)]
    )


def _recurrence() -> Floats:
    """For each band of the root, its places in the four equations of one column of the inverse."""
    places = np.zeros((4, 4, _REACH))
    for k, gap in np.ndindex(4, 4):
        places[k, gap, 4 * min(k, gap) + abs(k - gap) - gap] = 1
    return places.reshape(4, -1)


_RECURRENCE = _recurrence()


def _inverse_bands(root: Floats) -> Floats:
    """The central bands of the inverse, from its Cholesky root.

    Hutchinson and de Hoog's (1985) recurrence is itself a banded triangular system, so BLAS runs its loop.
    """
    sides = np.zeros(root.size)
    sides[::4] = 1 / root[0]
    system = root.T.dot(_RECURRENCE).reshape(-1, _REACH).T
    return blas.dtbsv(_REACH - 1, system, sides, lower=1, trans=1, overwrite_x=1).reshape(-1, 4).T


class Smoother:
    """`solve` leaves the coefficients, the fitted values and the degrees of freedom for one lambda."""

    def __init__(self, x: Floats, y: Floats, weights: Floats, inner: Floats) -> None:
        self.knots, count = np.concatenate([[0.0] * 3, inner, [1.0] * 3]), len(inner) + 2
        self.first, self.values = b_splines(self.knots, x)
        self.weighted, pieces = self.values * weights, np.arange(count - 3)
        self.gram = _bands(self.first, self.weighted, self.values, count)
        self.moments = sum(np.bincount(self.first + j, self.weighted[j] * y, count) for j in range(4))
        ends = b_splines(self.knots, np.append(inner[:-1], inner[1:]), 2, np.append(pieces, pieces))[1]
        start, rise, gaps = ends[:, : count - 3], ends[:, count - 3 :] - ends[:, : count - 3], np.diff(inner)
        self.penalty = _bands(pieces, start * gaps, start + rise / 2, count)
        self.penalty += _bands(pieces, rise * gaps, start / 2 + rise * _THIRD, count)
        self.ratio = float(self.gram[0, 2:-3].sum() / self.penalty[0, 2:-3].sum())
        # A band off the diagonal stands for two.
        self._trace_weights = (self.gram * (1 + (_FOUR > 0))).ravel("F")

    def solve(self, lambda_: float) -> None:
        root, failed = lapack.dpbtrf(self.gram + lambda_ * self.penalty, lower=1)
        if failed:
            raise FitError(f"the spline cannot be solved at lambda = {lambda_:g}; give a spar nearer to 0.5, or df=")
        self.lambda_, self.coefficients = lambda_, lapack.dpbtrs(root, self.moments, lower=1)[0]
        self.inverse = _inverse_bands(root)
        self.df = float(self.inverse.ravel("F").dot(self._trace_weights))

    def fitted(self) -> Floats:
        return combined(self.coefficients, self.first, self.values)

    def leverages(self) -> Floats:
        return sum(  # type: ignore[return-value]
            (self.inverse[j - i, i:] * (1 + (i < j))).take(self.first) * self.weighted[i] * self.values[j]
            for i, j in _PAIRS
        )


def brent(f: Callable[[float], float], a: float, b: float, tol: float, eps: float, most: int) -> tuple[float, int]:
    """Brent's (1973) minimiser, and its count of steps. R prints that count, which SciPy's variant does not give."""
    golden = (3 - sqrt(5)) / 2
    x = w = v = a + golden * (b - a)
    fx = fw = fv = f(x)
    d = e = 0.0
    for step in range(1, most + 2):
        middle, near = (a + b) / 2, eps * abs(x) + tol / 3
        if abs(x - middle) <= 2 * near - (b - a) / 2 or step > most:
            break
        is_parabolic = False
        if abs(e) > near and isfinite(fx + fw + fv):
            r, q = (x - w) * (fx - fv), (x - v) * (fx - fw)
            p, q = (x - v) * q - (x - w) * r, 2 * (q - r)
            p, q, last, e = -p if q > 0 else p, abs(q), e, d
            is_parabolic = abs(p) < abs(q * last / 2) and q * (a - x) < p < q * (b - x)
        if is_parabolic:
            d = p / q
            if min(x + d - a, b - x - d) < 2 * near:
                d = copysign(near, middle - x)
        else:
            e = (a if x >= middle else b) - x
            d = golden * e
        u = x + (d if abs(d) >= near else copysign(near, d))
        fu = f(u)
        if fu <= fx:
            a, b = (x, b) if u >= x else (a, x)
            v, fv, w, fw, x, fx = w, fw, x, fx, u, fu
        else:
            a, b = (u, b) if u < x else (a, u)
            if fu <= fw or w == x:
                v, fv, w, fw = w, fw, u, fu
            elif fu <= fv or v in (x, w):
                v, fv = u, fu
    return x, step
