"""Iterative refinement of an ill-conditioned least-squares fit, with residuals in more than double precision.

Each factor of a product is split into a leading part, short enough that BLAS sums its products exactly, and a small
remainder (Ozaki, Ogita, Oishi and Rump's error-free splitting). That gains about six digits at BLAS speed.
"""

from dataclasses import replace
from functools import partial
from math import fsum

import numpy as np

from pyreg.base.arrays import Floats
from pyreg.numerics.blocks import Block, Source
from pyreg.numerics.least_squares import Solution, unshift

_MOST_ROUNDS = 5


def refine(source: Source, solution: Solution, coefficients: Floats) -> tuple[Solution, Floats]:
    """Improve `coefficients` (for the unshifted columns and response), and the solution's residual sum of squares."""
    shift, whitener, raw_rows = source.shift, solution.whitener(), source.densified(shifted=False)
    spreads = np.linalg.norm(solution.triangle, axis=0)
    condition = float(np.linalg.norm(solution.inverse * spreads[:, None]))
    rss, previous = solution.rss, np.inf
    for _ in range(_MOST_ROUNDS):
        parts, squares = raw_rows.total(partial(_gradient, coefficients))
        gradient = np.array([fsum(column) for column in np.array(parts).T])
        effects = (gradient - shift * gradient[0]) @ whitener
        size = float(effects @ effects)
        if not size < previous:
            break
        step = unshift(whitener @ effects, shift)
        coefficients, rss, previous = coefficients + step, max(squares - size, 0.0), size
        # A round leaves about condition * epsilon of the error that it found.
        if size < 1e-8 * squares and (condition * np.abs(step) <= np.abs(coefficients)).all():
            break
    # The shifted intercept would cancel if summed from the raw one; the triangle's first row gives it safely.
    shifted, first_row, kept = coefficients.copy(), solution.triangle[0], solution.kept
    shifted[kept[0]] = (solution.effects[0] - first_row[1:] @ coefficients[kept[1:]]) / first_row[0]
    return replace(solution, coefficients=shifted, rss=rss), coefficients


def _gradient(coefficients: Floats, block: Block) -> tuple[list[Floats], float]:
    """X'Wr as two parts to be summed exactly, and r'Wr."""
    columns = block.dense[:-1]
    bits = (52 - max(columns.shape).bit_length()) // 2
    scales = _power_of_two_above(np.maximum(columns.max(axis=1), -columns.min(axis=1)))
    leading = _leading_part(columns, scales[:, None], bits)
    trailing = columns - leading

    scaled = coefficients * scales
    short = _leading_part(scaled, _power_of_two_above(np.abs(scaled).max()), bits) / scales
    high, low = _two_sum(block.y if block.offset is None else block.y - block.offset, -(short @ leading))
    high, low = _two_sum(high, low - (coefficients - short) @ leading - coefficients @ trailing)

    weighted, low = (high, low) if block.weights is None else (high * block.weights, low * block.weights)
    short = _leading_part(weighted, _power_of_two_above(np.abs(weighted).max()), bits)
    return [leading @ short, leading @ (weighted - short + low) + trailing @ weighted], float(weighted @ high)


def _power_of_two_above(sizes: Floats) -> Floats:
    return np.ldexp(1.0, np.frexp(sizes)[1])


def _leading_part(values: Floats, bound: Floats, bits: int) -> Floats:
    """`values`, none larger than `bound`, rounded to multiples of bound / 2**bits."""
    push = bound * (1.5 * 2.0 ** (52 - bits))
    leading = values + push
    leading -= push
    return leading


def _two_sum(first: Floats, second: Floats) -> tuple[Floats, Floats]:
    """The rounded sum and its exact error."""
    total = first + second
    second_part = total - first
    return total, (first - (total - second_part)) + (second - second_part)
