"""The deviances of many glms that each differ by a few columns from one already fitted.

They share every pass over the rows, and none forms cross-products of its own: each starts with one IRLS step at the
fitted model's weights, and goes on by BFGS from that curvature.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy.linalg import lapack

from pyreg.base.arrays import Floats, Integers
from pyreg.numerics.blocks import Block, Source
from pyreg.numerics.families import Family
from pyreg.numerics.irls import Iterate, in_range

_MOST_PASSES = 16
_MOST_INFLATION = 1e8
_CELLS_AT_ONCE = 40_000
# Each descent holds a square matrix, so only so many of a wide model's go together.
_CURVATURE_CELLS, _FEWEST_TOGETHER = 2_000_000, 8


class _Descent:
    def __init__(self, columns: Integers, inverse: Floats, coefficients: Floats) -> None:
        self.columns, self.inverse, self.coefficients = columns, inverse, coefficients
        self.deviance = np.inf
        self.step = self.score = np.empty(0)

    def advance(self, deviance: float, score: Floats) -> float:
        """Take a step, and return the fall in deviance expected of it; NaN if the last one did not descend."""
        if not deviance <= self.deviance:
            return np.nan
        if len(self.step):
            change = self.score - score
            curvature, pushed = float(self.step @ change), self.inverse @ change
            if not curvature > 0:
                return np.nan
            half = np.outer(self.step * ((1 + change @ pushed / curvature) / 2) - pushed, self.step / curvature)
            self.inverse = self.inverse + half + half.T
        self.deviance, self.score, self.step = deviance, score, self.inverse @ score
        self.coefficients = self.coefficients + self.step
        return float(self.step @ score)


def nearby_deviances(
    source: Source, fitted: Iterate, subsets: Sequence[Integers], tolerance: float
) -> list[float | None]:
    """The least deviance on each subset of the columns, or None where it needs a fit of its own.

    `tolerance` is relative to the change in deviance. What remains is then subtracted, so the error is smaller again.
    """
    base, gram = source.total(fitted.measure)
    count = max(_FEWEST_TOGETHER, _CURVATURE_CELLS // max(1, *map(len, subsets)) ** 2)
    groups = (subsets[start : start + count] for start in range(0, len(subsets), count))
    return [found for group in groups for found in _descend(source, fitted.family, base, gram, group, tolerance)]


def _descend(
    source: Source, family: Family, base: float, gram: Floats, subsets: Sequence[Integers], tolerance: float
) -> list[float | None]:
    found: list[float | None] = [None] * len(subsets)
    active = {i: descent for i, columns in enumerate(subsets) if (descent := _begin(gram, columns)) is not None}
    for _ in range(_MOST_PASSES):
        if not active:
            break
        coefficients = np.zeros((len(active), source.width))
        for row, descent in zip(coefficients, active.values(), strict=True):
            row[descent.columns] = descent.coefficients
        deviances, scores = source.total(partial(_measure, family, coefficients))
        for (i, descent), deviance, score in zip(list(active.items()), deviances.tolist(), scores, strict=True):
            fall = descent.advance(deviance, score[descent.columns])
            if fall <= tolerance * abs(deviance - base) + 1e-14 * base:
                found[i] = deviance - fall
            if found[i] is not None or fall != fall:
                del active[i]
    return found


def _begin(gram: Floats, columns: Integers) -> _Descent | None:
    if not len(columns):
        return None
    own = gram[columns][:, columns]
    root, stopped_at = lapack.dpotrf(own)
    if stopped_at:
        return None
    half = lapack.dtrtri(root)[0]
    inverse = half @ half.T
    if not inverse.diagonal() @ own.diagonal() < _MOST_INFLATION:
        return None
    return _Descent(columns, inverse, inverse @ gram[columns, -1])


def _measure(family: Family, coefficients: Floats, block: Block) -> tuple[Floats, Floats]:
    """The deviance and the score for each row of `coefficients`, a few at a time so that they stay in cache."""
    deviances, scores = np.empty(len(coefficients)), np.empty(coefficients.shape)
    count = max(1, _CELLS_AT_ONCE // block.rows)
    with np.errstate(all="ignore"):
        for start in range(0, len(coefficients), count):
            some = slice(start, start + count)
            eta = block.times(coefficients[some].T).T
            if block.offset is not None:
                eta += block.offset
            mu, slope = family.link_function.inverse(eta)
            deviances[some], residuals = family.dev_resids(block.y, mu, block.weights).sum(axis=1), block.y - mu
            if not family.slope_is_variance:
                residuals *= slope / family.variance_function.function(mu)
                deviances[some][[not in_range(family, *pair) for pair in zip(eta, mu, strict=True)]] = np.nan
            if block.weights is not None:
                residuals *= block.weights
            scores[some] = (
                [block.transposed_times(row) for row in residuals] if block.cells else residuals @ block.matrix()
            )
    return deviances, scores
