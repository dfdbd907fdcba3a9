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
from pyreg.numerics.least_squares import Solution

_MOST_ROUNDS = 5
_MILD = 100  # a condition number at which one round leaves nothing


def refine(source: Source, solution: Solution, centre: float) -> tuple[Solution, Floats]:
    """A better solution for the response less its offset and `centre`, and its coefficients before any shifting."""
    shift, whitener, raw_rows = source.shift, solution.whitener(), source.densified(shifted=False)
    spreads = np.linalg.norm(solution.triangle, axis=0)
    condition = float(np.linalg.norm(solution.inverse * spreads[:, None]))
    coefficients, step = solution.coefficients, np.zeros(len(shift))
    rss, previous, is_shifted = solution.rss, np.inf, centre or shift.any()
    for _ in range(_MOST_ROUNDS):
        parts, squares = raw_rows.total(partial(_gradient, coefficients + step, shift, centre))
        effects = np.array([fsum(column) for column in np.array(parts).T.tolist()]) @ whitener
        size = float(effects @ effects)
        if not size < previous:
            break
        coefficients, step, rss, previous = coefficients + step, whitener @ effects, max(squares - size, 0.0), size
        # A round leaves about condition * epsilon of the error that it found.
        if size < 1e-8 * squares and (condition < _MILD or (condition * np.abs(step) <= np.abs(coefficients)).all()):
            break
    refined = coefficients + step
    raw = refined.copy()
    if is_shifted:
        # The intercept is a small difference of large products, so they are summed exactly, with the step unrounded.
        added = [centre, coefficients[0], step[0] - shift @ step]
        raw[0] = _exact_dot([1.0, 1.0, 1.0, *(-shift).tolist()], [*added, *coefficients.tolist()])
    return replace(solution, coefficients=refined, rss=rss), raw


def _exact_dot(left: list[float], right: list[float]) -> float:
    """Rounded once. The denominators are powers of two, so the largest serves for all."""
    ratios = ((x.as_integer_ratio(), y.as_integer_ratio()) for x, y in zip(left, right, strict=True) if x)
    products = [(a * c, b * d) for (a, b), (c, d) in ratios]
    common = max(below for _, below in products)
    return sum(above * (common // below) for above, below in products) / common


def _gradient(coefficients: Floats, shift: Floats, centre: float, block: Block) -> tuple[list[Floats], float]:
    """For the unshifted block less `shift`: X'Wr as two parts to be summed exactly, and r'Wr."""
    if block.weights is not None and not block.weights.all():
        # What idle rows hold must not coarsen the grid of the split.
        if not (counted := block.weights > 0).any():
            return [], 0.0
        offset = None if block.offset is None else block.offset[counted]
        block = Block(
            block.width, block.dense[:, counted], None, [], False, block.y[counted], block.weights[counted], offset
        )
    columns = block.dense[:-1]
    bits = (51 - max(columns.shape).bit_length()) // 2
    scales = _power_of_two_above(np.maximum(columns.max(axis=1) - shift, shift - columns.min(axis=1)))
    # A shift on the grid of the leading parts adds back to them exactly, so the split loses nothing.
    grid = scales * 2.0**-bits
    coarse = (np.rint(shift / grid) * grid)[:, None]
    leading = _leading_part(columns - coarse, scales[:, None], bits)
    trailing = leading + coarse
    np.subtract(columns, trailing, out=trailing)
    trailing += coarse - shift[:, None]

    scaled = coefficients * scales
    short = _leading_part(scaled, _power_of_two_above(np.abs(scaled).max()), bits) / scales
    y, y_low = _two_sum(block.y if block.offset is None else block.y - block.offset, -centre)
    high, low = _two_sum(y, -(short @ leading))
    high, low = _two_sum(high, low + y_low - (coefficients - short) @ leading - coefficients @ trailing)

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


def _two_sum(first: Floats, second: Floats | float) -> tuple[Floats, Floats]:
    """The rounded sum and its exact error."""
    total = first + second
    second_part = total - first
    return total, (first - (total - second_part)) + (second - second_part)
