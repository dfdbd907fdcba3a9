"""The distribution of the largest of several correlated t statistics, by Deak's (1980) split into radius and direction.

Along one direction the largest statistic is a multiple of the root of an F variate, so only the directions are
averaged. They are a fixed, evenly spread set, and one pass over them serves every p-value and quantile.
"""

from collections.abc import Iterator
from math import inf, pi, sqrt

import numpy as np
from scipy.special import chdtrc, fdtrc, ndtri, stdtr

from pyreg.base.arrays import Floats

_BLOCK, _BINS = 1 << 12, 2048


class LargestStatistic:
    """Of statistics with this `correlation` and `df`; of their sizes if `two_sided`."""

    def __init__(self, correlation: Floats, df: float, two_sided: bool) -> None:
        self.df, self.sides, self.count = df, 1 + two_sided, len(correlation)
        sizes, axes = np.linalg.eigh(correlation)
        kept = np.flatnonzero(sizes > 1e-10 * sizes[-1])[::-1]
        root, self.rank = axes[:, kept] * np.sqrt(sizes[kept]), len(kept)
        reaches = []
        for directions in _directions(self.rank):
            along = root @ directions.T
            ahead, behind = along.max(axis=0), -along.min(axis=0)
            reaches += [np.maximum(ahead, behind)] if two_sided else [ahead, behind]
        reach = np.concatenate(reaches)
        # Near reaches are merged at their mean, which errs only in the second order.
        bins = np.floor((reach + 2) * _BINS).astype(int)
        counts, sums = np.bincount(bins), np.bincount(bins, reach)
        self.reach, self.shares = sums[counts > 0] / counts[counts > 0], counts[counts > 0] / len(reach)

    def tail(self, limit: float) -> float:
        """The chance that it exceeds `limit`."""
        facing = self.reach > 0 if limit >= 0 else self.reach < 0
        squares = (limit / self.reach[facing]) ** 2
        beyond = chdtrc(self.rank, squares) if self.df == inf else fdtrc(self.rank, self.df, squares / self.rank)
        chance, single = beyond @ self.shares[facing], self.sides * stdtr(self.df, -limit)
        return float(np.clip(chance if limit >= 0 else 1 - chance, single, min(1, self.count * single)))

    def quantile(self, level: float) -> float:
        from scipy.optimize import brentq

        far = 8.0
        while self.tail(far) > 1 - level or (self.sides == 1 and self.tail(-far) < 1 - level):
            far *= 4
        return float(brentq(lambda limit: self.tail(limit) - (1 - level), -far if self.sides == 1 else 0, far))


def _directions(rank: int) -> Iterator[Floats]:
    """Blocks of unit vectors that, with their opposites, cover the sphere evenly."""
    if rank == 1:
        yield np.ones((1, 1))
    elif rank == 2:
        angles = (np.arange(_BLOCK) + 0.5) * pi / _BLOCK
        yield np.column_stack([np.cos(angles), np.sin(angles)])
    elif rank == 3:  # Fibonacci's lattice
        for steps in np.arange(16 * _BLOCK).reshape(16, -1):
            height, angles = (steps + 0.5) / (16 * _BLOCK), steps * pi * (3 - sqrt(5))
            radius = np.sqrt(1 - height**2)
            yield np.column_stack([height, radius * np.cos(angles), radius * np.sin(angles)])
    else:
        from scipy.stats.qmc import Sobol

        points = Sobol(rank, seed=1)
        for _ in range(32 if rank <= 20 else 16):
            normal = ndtri(points.random(_BLOCK) + 2.0**-31)
            yield normal / np.linalg.norm(normal, axis=1, keepdims=True)
