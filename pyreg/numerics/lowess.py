"""Cleveland's (1979) robust locally weighted regression.

A line is fitted at a few anchors, about `delta` apart, and the rest is interpolated. An anchor's tricube weight is a
polynomial between its break points, so a long run of rows between two breaks acts exactly as twelve weighted nodes do.
That makes the cost linear in the rows, where a direct sum would be rows times anchors.
"""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from pyreg.base.arrays import Floats, Integers

_NEAR, _FAR = 0.001, 0.999  # of a bandwidth: weights are 1 up to the first, and 0 past the second
_NODES = 12  # exact for a tricube (degree 9) times a squared distance
_ANCHORS_AT_ONCE = 256


def smooth_sorted(x: Floats, y: Floats, span: float, iterations: int, delta: float) -> Floats:
    """The smooth of finite `y` at each of the ascending `x`."""
    if len(x) < 2:
        return y.copy()
    anchors = anchor_rows(x, delta)
    at, own = x[anchors], y[anchors]
    bandwidths = _bandwidths(x, at, max(2, min(len(x), int(span * len(x) + 1e-7))))
    least_spread = (_NEAR * (x[-1] - x[0])) ** 2
    rounding = 1e-13 * np.abs(own).max()
    # Many batches are made anew in each round, to bound the memory.
    kept = list(_batches(x, at, bandwidths)) if len(at) <= _ANCHORS_AT_ONCE else None
    weighted = np.ones((2, len(x)))  # the robustness weights, and those times y
    weighted[1] = y
    with np.errstate(divide="ignore", invalid="ignore"):
        for remaining in range(iterations, -1, -1):
            sums = [batch.sums(weighted) for batch in kept or _batches(x, at, bandwidths)]
            heights = _line_heights(sums[0] if len(sums) == 1 else np.concatenate(sums, axis=2), least_spread)
            np.copyto(heights, own, where=np.isnan(heights))  # no neighbour has any weight
            smooth = np.interp(x, at, heights)
            if not remaining or not _reweigh(np.abs(y - smooth), weighted[0], rounding):
                break
            np.multiply(weighted[0], y, out=weighted[1])
    return smooth


def anchor_rows(x: Floats, delta: float) -> Integers:
    """The first row and then, each time, the last row within `delta`, or failing that the next distinct value."""
    values = x.tolist() if len(x) < 2000 else np.ascontiguousarray(x).data
    rows, here, end = [0], values[0], values[-1]
    while here < end:
        row = bisect_right(values, here + delta, rows[-1]) - 1
        row += values[row] == here
        rows.append(row)
        here = values[row]
    return np.array(rows)


def _bandwidths(x: Floats, at: Floats, count: int) -> Floats:
    """The distance from each anchor to its `count`-th nearest row."""
    first = (x[:-count] + x[count:]).searchsorted(at + at)
    return np.maximum(at - x[first], x[count - 1 :][first] - at)


def _batches(x: Floats, at: Floats, bandwidths: Floats) -> Iterator["_Batch"]:
    for start in range(0, len(at), _ANCHORS_AT_ONCE):
        yield _Batch(x, at[start : start + _ANCHORS_AT_ONCE], bandwidths[start : start + _ANCHORS_AT_ONCE])


class _Batch:
    """The weighted sums that some neighbouring anchors need."""

    def __init__(self, x: Floats, at: Floats, bandwidths: Floats) -> None:
        self.rows = slice(x.searchsorted(at[0] - bandwidths[0]), x.searchsorted(at[-1] + bandwidths[-1], "right"))
        places = x[self.rows]
        self.runs: list[tuple[slice, Floats]] = []
        if len(places) > 6 * _NODES * len(at) + 1000:
            places = self._condense(places, at, bandwidths)
        self.kernel = _kernel(places, at, bandwidths)

    def _condense(self, x: Floats, at: Floats, bandwidths: Floats) -> Floats:
        """Cut the rows into runs at every anchor's breaks, and return the Chebyshev nodes that stand for the runs."""
        reach = np.outer([_NEAR, _FAR], bandwidths)
        cuts = np.union1d(x.searchsorted(at - reach), x.searchsorted(at + reach, "right"))
        low, high = x[cuts[:-1]], x[cuts[1:] - 1]
        middle, half = (low + high) / 2, (high - low) / 2
        rows, sizes = slice(cuts[0], cuts[-1]), np.diff(cuts)
        scaled = (x[rows] - middle.repeat(sizes)) / np.where(half > 0, half, 1).repeat(sizes)
        powers = np.empty((_NODES, len(scaled)))
        powers[0] = 1
        for degree in range(1, _NODES):
            np.multiply(powers[degree - 1], scaled, out=powers[degree])
        ends = cuts.tolist()
        self.runs = [(slice(a, b), powers[:, a - ends[0] : b - ends[0]].T) for a, b in pairwise(ends)]
        nodes = np.polynomial.chebyshev.chebpts1(_NODES)
        self.to_nodes = np.linalg.inv(np.vander(nodes, increasing=True))
        return (middle[:, None] + half[:, None] * nodes).ravel()

    def sums(self, weighted: Floats) -> Floats:
        """Sums of each row of `weighted` times tricube times distance to the power 0, 1, 2: 2 by 3 by anchors."""
        masses = weighted[:, self.rows]
        if self.runs:
            moments = np.stack([masses[:, run] @ powers for run, powers in self.runs], axis=1)
            masses = (moments @ self.to_nodes).reshape(2, -1)
        return masses.dot(self.kernel).reshape(2, 3, -1)


def _kernel(places: Floats, at: Floats, bandwidths: Floats) -> Floats:
    """Tricube weights times signed distance to the power 0, 1 and 2: places by (3 times anchors)."""
    distance = places - at[:, None]
    kernel = np.empty((3, *distance.shape))
    weights, inner, scaled = kernel  # the last two serve as scratch space first
    np.abs(distance, out=scaled)
    scaled *= (1 / np.maximum(bandwidths, 1e-150))[:, None]
    np.putmask(scaled, scaled <= _NEAR, 0)
    np.putmask(scaled, scaled > _FAR, 1)
    np.subtract(1, _cube(scaled, inner), out=inner)
    np.multiply(_cube(inner, weights), distance, out=kernel[1])
    np.multiply(kernel[1], distance, out=kernel[2])
    return kernel.reshape(-1, len(places)).T


def _cube(values: Floats, out: Floats) -> Floats:
    return np.multiply(np.square(values, out=out), values, out=out)


def _line_heights(sums: Floats, least_spread: float) -> Floats:
    """Each local line at its anchor; the local mean where x varies too little to give a slope."""
    means = sums / sums[0, 0]
    mean_x, mean_y = means[0, 1], means[1, 0]
    spread = means[0, 2] - mean_x * mean_x
    spread[spread <= least_spread] = np.inf
    return mean_y - mean_x * (means[1, 1] - mean_x * mean_y) / spread


def _reweigh(misses: Floats, weights: Floats, rounding: float) -> bool:
    """Put Tukey's biweights of the absolute residuals in `weights`; False if most residuals are already nil."""
    half = len(misses) // 2
    ranked = misses.copy()
    ranked.partition(half)
    below = half if len(misses) % 2 else ranked[:half].argmax()
    cutoff = 3 * (ranked.item(half) + ranked.item(below))
    if cutoff <= rounding or cutoff < 1e-7 * np.add.reduce(misses) / len(misses):
        return False
    misses /= cutoff
    misses[misses <= _NEAR] = 0
    misses[misses > _FAR] = 1
    np.square(1 - misses * misses, out=weights)
    return True
