"""The bases of smooths, with their penalties (Wood 2017, chapter 5). A basis is plain arrays and holds no rows."""

from collections.abc import Callable
from functools import partial
from math import factorial

import numpy as np
from scipy import linalg

from pyreg.base.arrays import Floats
from pyreg.fit.structures.bases import Piecewise, Radial, monomials, radial_kernel

_FEW_KNOTS = 60


def cubic_spline(knots: Floats, cyclic: bool) -> tuple[Piecewise, Floats]:
    """The natural or periodic spline whose coefficients are its values at the knots; and its integrated curvature."""
    gaps, count = knots[1:] - knots[:-1], len(knots) - cyclic
    values = np.eye(count)[np.arange(len(knots)) % count]
    left, right, widths = values[:-1], values[1:], gaps[:, None]
    slopes = (right - left) / widths
    # Continuity of the slope ties the second derivatives to the values.
    jumps = (left - right).T @ slopes
    overlap = (left.T @ ((2 * left + right) * widths) + right.T @ ((left + 2 * right) * widths)) / 6
    free = slice(None) if cyclic else slice(1, -1)
    bends = np.zeros((count, count))
    bends[free] = np.linalg.solve(overlap[free, free], jumps[free])
    low, high, table = left @ bends, right @ bends, np.zeros((len(knots) + 1, 4, count))
    table[1:, 0], table[1:-1, 1] = values, slopes - widths * (2 * low + high) / 6
    table[1:-1, 2], table[1:-1, 3] = low / 2, (high - low) / (6 * widths)
    table[0, :2], table[-1, 1] = table[1, :2], slopes[-1] + gaps[-1] * (low[-1] + 2 * high[-1]) / 6
    return Piecewise(knots, table, cyclic), jumps.T @ bends


def thin_plate(knots: Floats, centre: Floats, order: int, size: int) -> tuple[Piecewise | Radial, Floats]:
    """The best approximation of rank `size` to the thin plate spline on these knots (Wood 2003)."""
    points, is_cubic = knots - centre, knots.shape[1] == 1 and order == 2
    if is_cubic and len(points) > 4 * _FEW_KNOTS:
        times: Callable[[Floats], Floats] = partial(_cubic_sums, points[:, 0], power=3)
    else:
        times = radial_kernel(points, points, order).dot
    sizes, vectors = _leading_eigen(times, len(points), size)
    polynomials = monomials(points, order)
    free = size - polynomials.shape[1]
    within = linalg.rq((polynomials.T @ vectors)[::-1], check_finite=False)[1][:free].T
    penalty, weights = np.zeros((size, size)), linalg.block_diag(vectors @ within, np.eye(size - free))
    penalty[:free, :free] = within.T * sizes @ within
    if not is_cubic:
        return Radial(points, centre, order, weights), penalty
    x, radial, table = points[:, 0], weights[:-2], np.zeros((len(points) + 1, 4, size))
    for power, factor in enumerate((1, 3, 3, 1)):
        table[1:, power] = factor * _cubic_sums(x, radial, 3 - power)
    table[1:, 0] += polynomials @ weights[-2:]
    table[1:, 1] += weights[-1]
    table[0, :2], table[-1, 2:] = table[1, :2], 0
    return Piecewise(knots[:, 0], table), penalty


def _cubic_sums(x: Floats, weights: Floats, power: int) -> Floats:
    """At each rising x, the sum of weights times sign(x - knot) (x - knot)^power / 12, in linear time."""
    x, total = x.reshape(-1, *[1] * (weights.ndim - 1)), np.zeros(weights.shape)
    for j in range(power + 1):
        below = weights.cumsum(axis=0)
        total = total * x + factorial(power) / factorial(j) / factorial(power - j) * (2 * below - below[-1])
        weights = weights * -x
    return total / 12


def _leading_eigen(times: Callable[[Floats], Floats], count: int, size: int) -> tuple[Floats, Floats]:
    """The eigenvalues of greatest magnitude, falling, and their vectors with the first entry positive."""
    if count <= max(_FEW_KNOTS, 3 * size):
        sizes, vectors = np.linalg.eigh(times(np.eye(count)))
    else:
        from scipy.sparse.linalg import LinearOperator, eigsh

        start = np.random.default_rng(0).standard_normal(count)
        sizes, vectors = eigsh(LinearOperator((count, count), times, dtype=float), size, v0=start)
    chosen = np.argsort(-np.abs(sizes))[:size]
    chosen = chosen[np.argsort(-sizes[chosen])]
    return sizes[chosen], vectors[:, chosen] * np.copysign(1, vectors[0, chosen])


def summing_to_zero(sums: Floats) -> Floats:
    """An orthonormal basis of the coefficients under which columns with these sums add up to zero."""
    mirror = sums.copy()
    mirror[0] += np.copysign(np.sqrt(sums @ sums), sums[0])
    return np.eye(len(sums))[:, 1:] - np.outer(mirror, mirror[1:] * (2 / (mirror @ mirror)))
