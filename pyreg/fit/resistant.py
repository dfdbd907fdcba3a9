"""Resistant regression by a search over small subsets of the rows (Rousseeuw and Leroy 1987)."""

from collections.abc import Iterator
from itertools import combinations, islice
from math import comb, exp, inf, pi, sqrt
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import FitError, LimitError
from pyreg.distributions.random.stream import STREAM

S_CONSTANT = 1.548
MOST_RESIDUALS = 10**10
_ENUMERATED_BELOW, _CELLS = 5000, 1 << 16
# Criteria this near count as tied, so that the first subset wins whatever the rounding.
_TIED = 1e-10
_TINY = np.finfo(float).tiny


class Resistant(NamedTuple):
    coefficients: Floats
    crit: float
    scale: list[float]
    best: Integers
    singular: int
    tried: int


def resistant_fit(
    x: Floats,
    y: Floats,
    method: str,
    quantile: int = 0,
    nsamp: int | str = "best",
    psamp: int | None = None,
    adjust: bool = False,
    k0: float = S_CONSTANT,
) -> Resistant:
    """`method` is "lts", "lqs" or "S". With `adjust`, column 0 is an intercept, to be made the best for each subset."""
    (n, p), size = x.shape, psamp or x.shape[1]
    total = comb(n, size)
    exact = nsamp == "exact" or (nsamp == "best" and total < _ENUMERATED_BELOW)
    count = total if exact else min(500 * size, 3000) if isinstance(nsamp, str) else nsamp
    if count * max(n, 100) > MOST_RESIDUALS:
        raise LimitError(f"the search would compute over {MOST_RESIDUALS:,} residuals; give a smaller number as nsamp=")
    crit, singular, best, across = inf, 0, None, np.ascontiguousarray(x.T)
    for subsets in _subsets(n, size, count, exact):
        usable, trials = _trial_fits(x[subsets], y[subsets])
        singular, subsets = singular + len(subsets) - len(trials), subsets[usable]
        for start in range(0, len(trials), step := max(1, _CELLS // n)):
            some = trials[start : start + step]
            residuals = y - some @ across
            if method == "S":
                values = _scales(residuals, (n - p) / 2, k0, crit)
            else:
                values, shifts = _trimmed(residuals, quantile, method == "lts", adjust)
                some[:, 0] += shifts
            at = int(np.argmax(values <= values.min() * (1 + _TIED)))
            if values[at] < crit * (1 - _TIED):
                crit, best = float(values[at]), (some[at].copy(), subsets[start + at])
    if best is None:
        raise FitError(f"all {count:,} subsets of {size} rows were singular; drop rare levels, or raise psamp=")
    if method == "S":
        coefficients, scale = _refined(x, y, best[0], crit, k0)
        return Resistant(coefficients, crit, [scale], np.sort(best[1]), singular, count)
    scales = _trimmed_scales(y - x @ best[0], crit, quantile, p, method)
    return Resistant(best[0], crit, scales, np.sort(best[1]), singular, count)


def _subsets(n: int, size: int, count: int, exact: bool) -> Iterator[Integers]:
    every, step = combinations(range(n if exact else 0), size), max(1, 8 * _CELLS // size**2)
    for done in range(0, count, step):
        many = min(step, count - done)
        yield np.array(list(islice(every, many))) if exact else _drawn(n, size, many)


def _drawn(n: int, size: int, count: int) -> Integers:
    """As MASS draws them, which is not as `sample` does: one uniform picks from an urn whose last row fills the gap."""
    rows = (STREAM.uniforms(count * size).reshape(count, size) * (n - np.arange(size))).astype(np.int64)
    for k in range(size - 2, -1, -1):
        later = rows[:, k + 1 :]
        later[later == rows[:, k : k + 1]] = n - 1 - k
    return rows


def _trial_fits(x: Floats, y: Floats) -> tuple[np.ndarray, Floats]:
    """Which subsets have full rank, and the least-squares coefficients of those."""
    p = x.shape[2]
    triangles = np.asarray(np.linalg.qr(np.concatenate([x, y[:, :, None]], axis=2), mode="r"))[:, :p]
    usable = (np.abs(triangles.diagonal(0, 1, 2)) > 1e-7 * np.linalg.norm(x, axis=1)).all(axis=1)
    triangles = triangles[usable]
    return usable, np.linalg.solve(triangles[:, :, :p], triangles[:, :, p:])[:, :, 0]


def _trimmed(residuals: Floats, h: int, summed: bool, adjust: bool) -> tuple[Floats, Floats | float]:
    """For each row, the sum of the `h` least squares or the largest of them, and the shift that minimises it."""
    if not adjust:
        least = np.partition(residuals**2, h - 1, axis=1)
        return least[:, :h].sum(axis=1) if summed else least[:, h - 1], 0.0
    residuals.sort(axis=1)
    rows, n = np.arange(len(residuals)), residuals.shape[1]
    if summed:
        middle = residuals[:, n // 2].copy()
        residuals -= middle[:, None]
        centres = _window_sums(residuals, h) / h
        spreads = np.maximum(_window_sums(residuals**2, h) - h * centres**2, 0)
    else:
        low, high, middle = residuals[:, : n - h + 1], residuals[:, h - 1 :], np.zeros(1)
        centres, spreads = (low + high) / 2, ((high - low) / 2) ** 2
    at = np.argmax(spreads <= spreads.min(axis=1, keepdims=True) * (1 + _TIED), axis=1)
    return spreads[rows, at], centres[rows, at] + middle


def _window_sums(values: Floats, h: int) -> Floats:
    """Of each run of `h`. They are summed outwards from the middle, so that an outlier spoils only its own runs."""
    n = values.shape[1]
    running = np.zeros((len(values), n + 1))
    np.cumsum(values[:, n // 2 :], axis=1, out=running[:, n // 2 + 1 :])
    running[:, : n // 2] = -np.cumsum(values[:, : n // 2][:, ::-1], axis=1)[:, ::-1]
    return running[:, h:] - running[:, : n - h + 1]


def _trimmed_scales(residuals: Floats, crit: float, h: int, p: int, method: str) -> list[float]:
    """The criterion's estimate of a normal deviation, and that of the residuals within 2.5 times it."""
    n = len(residuals)
    z = float(ndtri((n + h) / (2 * n)))
    trimmed_variance = 1 - 2 * n / h * z * exp(-z * z / 2) / sqrt(2 * pi)
    first = sqrt(crit / h / trimmed_variance) if method == "lts" else sqrt(crit) / z
    kept = residuals[np.abs(residuals) <= 2.5 * first]
    return [first, sqrt(kept @ kept / (len(kept) - p)) if len(kept) > p else first]


def _loss(squares: Floats, limit: float) -> Floats:
    """The sum of Tukey's biweight loss, which is 1 from `limit` on."""
    inside = np.maximum(1.0 - squares / limit**2, 0.0)
    return squares.shape[-1] - np.vecdot(inside * inside, inside)


def _scales(residuals: Floats, target: float, k0: float, least: float) -> Floats:
    """The scale at which each row's loss is `target`; infinite for a row that cannot beat the least so far."""
    squares, scales = np.square(residuals, out=residuals), np.full(len(residuals), inf)
    hopeful = np.arange(len(squares))
    while len(hopeful) and least:
        if least < inf and not len(hopeful := hopeful[_loss(squares[hopeful], k0 * least) < target]):
            break
        first, hopeful = hopeful[0], hopeful[1:]
        row = squares[first]
        scale = least if least < inf else sqrt(np.median(row)) / 0.6745
        scale = scale if np.count_nonzero(row) > target else 0.0  # Half the rows fitted exactly leave no scale.
        for _ in range(200 if scale else 0):
            before, scale = scale, scale * sqrt(_loss(row, k0 * scale) / target)
            if abs(scale - before) <= 1e-4 * before or not scale:
                break
        scales[first] = least = scale
    return scales


def _refined(x: Floats, y: Floats, coefficients: Floats, scale: float, k0: float) -> tuple[Floats, float]:
    """An S estimate, improved by reweighted least squares."""
    residuals, target = y - x @ coefficients, (len(y) - x.shape[1]) / 2
    negligible = 1e-13 * np.median(np.abs(y))
    for _ in range(30):
        if scale <= negligible:
            return coefficients, 0.0
        roots = np.maximum(1 - (residuals / (k0 * scale)) ** 2, 0)
        weighted = x * roots[:, None]
        sizes = np.maximum(np.sqrt(np.vecdot(weighted.T, weighted.T)), _TINY)
        coefficients = coefficients + np.linalg.lstsq(weighted / sizes, residuals * roots)[0] / sizes
        residuals = y - x @ coefficients
        following = scale * sqrt(_loss(residuals**2, k0 * scale) / target)
        if abs(following / scale - 1) < 1e-5:
            break
        scale = following
    return coefficients, scale
