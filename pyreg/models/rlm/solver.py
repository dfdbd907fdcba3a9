"""M-estimation by reweighted least squares (Huber 1981; Hampel, Ronchetti, Rousseeuw and Stahel 1986)."""

from collections.abc import Callable
from dataclasses import dataclass
from math import exp, pi, sqrt
from typing import Any

import numpy as np
from scipy.special import ndtr

from pyreg.base.arguments import check_positive, checked
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError
from pyreg.numerics.families import weighted_sum

Psi = Callable[..., Floats]
# R's two roundings of the normal distribution's median absolute deviation.
_MAD_TO_SD, _NORMAL_MAD = 1.4826, 0.6745


@checked
def psi_huber(u: Any, k: float = 1.345, deriv: int = 0) -> Floats:
    """Huber's weights psi(u) / u for scaled residuals `u`; with `deriv=1`, the slope of psi.

    >>> psi_huber([0.5, 2.69]).tolist()
    [1.0, 0.5]
    """
    size, k = np.abs(np.asarray(u, dtype=float)), check_positive("k", k)
    return (size <= k) * 1.0 if deriv else k / np.maximum(size, k)


@checked
def psi_bisquare(u: Any, c: float = 4.685, deriv: int = 0) -> Floats:
    """Tukey's bisquare weights, which are zero beyond `c`; with `deriv=1`, the slope of psi.

    >>> psi_bisquare([0, 1, 3], c=2).tolist()
    [1.0, 0.5625, 0.0]
    """
    square = np.minimum(np.abs(np.asarray(u, dtype=float)) / check_positive("c", c), 1) ** 2
    return (1 - square) * (1 - 5 * square) if deriv else (1 - square) ** 2


@checked
def psi_hampel(u: Any, a: float = 2, b: float = 4, c: float = 8, deriv: int = 0) -> Floats:
    """Hampel's weights: psi rises up to `a`, is level up to `b` and falls to zero at `c`. `deriv=1` gives its slope.

    >>> psi_hampel([1, 4, 9]).tolist()
    [1.0, 0.5, 0.0]
    """
    if not check_positive("a", a) <= check_positive("b", b) < check_positive("c", c):
        raise ArgumentError(f"Hampel's constants should have a <= b < c, not a={a}, b={b}, c={c}")
    size = np.abs(np.asarray(u, dtype=float))
    if deriv:
        return (size <= a) - ((size > b) & (size <= c)) * a / (c - b)
    return a / np.maximum(size, a) * np.clip((c - size) / (c - b), 0, 1)


@dataclass(frozen=True, slots=True)
class WeightRule:
    """How to reweight. The scale is Huber's proposal 2 with the constant `k2` or, if that is None, the MAD.

    MM estimation keeps a `fixed_scale` instead.
    """

    psi: Psi
    k2: float | None
    maxit: int
    acc: float
    fixed_scale: float | None = None


@dataclass(frozen=True, slots=True)
class Reweighting:
    """The last `weights` and `scale`, the `residuals` that they led to, and each iteration's relative change."""

    weights: Floats
    scale: float
    residuals: Floats
    changes: list[float]
    converged: bool


def reweight(
    refit: Callable[[Floats], Floats], residuals: Floats, cases: Floats | None, rank: int, tuning: WeightRule
) -> Reweighting:
    """`refit` takes robustness weights to new residuals. `cases` says how many observations each row stands for."""
    weights = np.ones(len(residuals))
    changes: list[float] = []
    df = (len(residuals) if cases is None else float(cases.sum())) - rank
    scale = 0.0
    if tuning.k2 is not None:
        middle = _median_size(residuals, cases)
        scale = middle * _MAD_TO_SD if cases is None else middle / _NORMAL_MAD
    most, converged = tuning.maxit, False
    while not converged and len(changes) < most:
        if tuning.fixed_scale is not None:
            scale = tuning.fixed_scale
        elif tuning.k2 is None:
            scale = _median_size(residuals, cases) / _NORMAL_MAD
        else:
            scale = _proposal_two(residuals, cases, df, scale, tuning.k2)
        if scale == 0:
            return Reweighting(weights, scale, residuals, changes, True)
        weights = tuning.psi(residuals / scale)
        before, residuals = residuals, refit(weights)
        moved = residuals - before
        changes.append(sqrt((moved @ moved) / max(1e-20, before @ before)))
        if changes[-1] <= tuning.acc:
            # R stops here. But a gross outlier swamps that ratio, so the fit must be still against the scale too.
            still = sqrt(weights @ moved**2 / len(moved)) <= 10 * tuning.acc * scale
            converged, most = still or moved @ moved <= 1e-28 * (before @ before), 10 * tuning.maxit
    return Reweighting(weights, scale, residuals, changes, bool(converged))


def _median_size(residuals: Floats, cases: Floats | None) -> float:
    sizes = np.abs(residuals)
    if cases is None:
        half = len(sizes) // 2
        sizes.partition(half)
        return float(sizes[half] if len(sizes) % 2 else (sizes[half] + sizes[:half].max()) / 2)
    order = np.argsort(sizes)
    shares = np.cumsum(cases[order]) / cases.sum()
    middle = int(np.searchsorted(shares, 0.5))
    return float(sizes[order[middle : middle + (1 if shares[middle] > 0.5 else 2)]].mean())


def _proposal_two(residuals: Floats, cases: Floats | None, df: float, scale: float, k: float) -> float:
    """One step towards the scale at which the clipped residuals have the variance that normal errors would give."""
    inside = 2 * float(ndtr(k)) - 1
    expected = inside + k * k * (1 - inside) - 2 * k * exp(-k * k / 2) / sqrt(2 * pi)
    return sqrt(weighted_sum(np.minimum(residuals**2, (k * scale) ** 2), cases) / (df * expected))


def effective_deviation(found: Reweighting, cases: Floats | None, rank: int, psi: Psi) -> float:
    """What stands for sigma in the standard errors, with Huber's (1981, section 7.6) correction for small samples."""
    count = len(found.residuals) if cases is None else float(cases.sum())
    if not found.scale:
        return 0.0
    scaled = found.residuals / found.scale
    slopes = psi(scaled, deriv=1)
    mean = np.float64(weighted_sum(slopes, cases)) / count
    with np.errstate(all="ignore"):
        correction = 1 + rank * weighted_sum((slopes - mean) ** 2, cases) / (count - 1) / (count * mean**2)
        return float(
            sqrt(weighted_sum((found.residuals * psi(scaled)) ** 2, cases) / (count - rank)) * correction / mean
        )
