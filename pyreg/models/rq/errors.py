"""The covariance of a regression quantile, by the methods of Koenker (2005), chapter 3."""

from math import ceil, exp, pi, sqrt

import numpy as np
from scipy.special import ndtri

from pyreg.base.arrays import Floats
from pyreg.base.errors import DataWarning, FitError, warn
from pyreg.distributions.random.indices import sample_positions
from pyreg.models.rq.solver import NoVertexError, Programme, Vertex


def bandwidth(tau: float, n: int, hs: bool) -> float:
    """Hall and Sheather's, or else Bofinger's."""
    z = float(ndtri(tau))
    density = exp(-z * z / 2) / sqrt(2 * pi)
    if hs:
        return float((ndtri(0.975) ** 2 * 1.5 * density**2 / (2 * z * z + 1) / n) ** (1 / 3))
    return float((4.5 * density**4 / (2 * z * z + 1) ** 2 / n) ** 0.2)


def _inner_bandwidth(tau: float, n: int, hs: bool) -> float:
    width = bandwidth(tau, n, hs)
    while not width < tau < 1 - width:
        width /= 2
    return width


def _negligible(residuals: Floats) -> float:
    """R's threshold, lowered for a response in units so small that it would swallow the residuals."""
    return 2.0**-26 * min(1.0, 1000 * float(np.abs(residuals).mean()))


def iid_covariance(programme: Programme, residuals: Floats, tau: float, hs: bool) -> Floats:
    """The sparsity is the slope of the median line through the ordered residuals nearest to zero."""
    n, p = programme.x.shape
    zeros = np.count_nonzero(np.abs(residuals) <= _negligible(residuals))
    ranks = np.arange(zeros, min(n, zeros + max(p + 1, ceil(n * bandwidth(tau, n, hs))) + 1))
    if len(ranks) < 2:
        raise FitError('too few residuals differ from zero for se="iid"')
    nearest = np.sort(residuals[np.abs(residuals).argsort(kind="stable")[ranks]])
    line = Programme(np.column_stack([np.ones(len(ranks)), (ranks + 1) / (n - p)]), nearest)
    sparsity = line.coefficients(line.solve(0.5))[1]
    return sparsity**2 * tau * (1 - tau) * programme.whitener @ programme.whitener.T


def local_densities(programme: Programme, best: Vertex, residuals: Floats, tau: float, hs: bool) -> Floats:
    """Hendricks and Koenker's: from the gap between the fits a little above and below `tau`."""
    width = _inner_bandwidth(tau, len(residuals), hs)
    low, high = (programme.coefficients(programme.solve(tau + side * width, best)) for side in (-1, 1))
    gaps, least = programme.x @ (high - low), _negligible(residuals)
    if crossed := np.count_nonzero(gaps <= least):
        warn(f"{crossed} non-positive fis: nearby quantiles meet at these rows, so their density is zero", DataWarning)
    return np.divide(2 * width, gaps - least, out=np.zeros(len(gaps)), where=gaps > least)


def kernel_densities(residuals: Floats, tau: float, hs: bool) -> Floats:
    """Powell's, with a normal kernel."""
    width = _inner_bandwidth(tau, len(residuals), hs)
    spread = min(residuals.std(ddof=1), np.ptp(np.quantile(residuals, [0.25, 0.75])) / 1.34)
    width = (ndtri(tau + width) - ndtri(tau - width)) * spread
    return np.exp(-((residuals / width) ** 2) / 2) / (width * sqrt(2 * pi)) if width else np.zeros(len(residuals))


def sandwich_root(programme: Programme, densities: Floats) -> Floats:
    """Its product with its own transpose, times tau (1 - tau), is the covariance."""
    sizes, directions = np.linalg.eigh(programme.q.T * densities @ programme.q)
    if sizes[0] <= 1e-15 * sizes[-1]:
        raise FitError(
            "the density of the response at this quantile cannot be estimated, as there are too few rows or too many "
            'ties; use summary(fit, se="boot")'
        )
    return programme.whitener @ (directions / sizes) @ directions.T


def bootstrap_draws(programme: Programme, tau: float, count: int) -> Floats:
    """The coefficients on resampled rows. A resample that cannot determine them all is left out."""
    (n, p), draws = programme.x.shape, []
    for _ in range(count):
        rows = sample_positions(n, n, replace=True)
        resample = Programme(programme.x[rows], programme.y[rows], programme.triangle)
        if np.linalg.eigvalsh(resample.q.T @ resample.q)[0] > 1e-12:
            draws.append(resample.coefficients(resample.solve(tau)))
    if len(draws) < 2:
        raise NoVertexError(f"hardly any resample determines all {p} coefficients; merge the rare levels")
    if len(draws) < count:
        warn(f"{count - len(draws)} of {count} resamples had a singular design, and were left out", DataWarning)
    return np.array(draws)
