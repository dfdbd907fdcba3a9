"""Kernel estimates of the covariance under serial correlation (Andrews 1991; Andrews and Monahan 1992)."""

from collections.abc import Callable
from math import isfinite, pi
from typing import Any

import numpy as np
import pandas as pd
from scipy import fft, special

from pyreg.base.arguments import check_count, check_positive, checked, match_option
from pyreg.base.arrays import Floats
from pyreg.base.errors import FitError
from pyreg.design.coding import INTERCEPT
from pyreg.fit.capabilities import HasScores
from pyreg.fit.model import Model
from pyreg.inference.sandwich.serial import prewhitened, scores_in_time
from pyreg.inference.sandwich.white import labelled, need_scores
from pyreg.numerics.threads import one_blas_thread
from pyreg.report.numbers import format_number

_LEAST_WEIGHT = 1e-7


def _quadratic_spectral(x: Floats) -> Floats:
    y = 6 * pi / 5 * x
    return np.divide(3 * special.spherical_jn(1, y), y, out=np.ones_like(y), where=y > 0)


# Each kernel, and the constant of its best bandwidth.
_KERNELS: dict[str, tuple[Callable[[Floats], Floats], float]] = {
    "Quadratic Spectral": (_quadratic_spectral, 1.3221),
    "Truncated": (lambda x: (x <= 1) * 1.0, 0.6611),
    "Bartlett": (lambda x: np.maximum(1 - x, 0), 1.1447),
    "Parzen": (lambda x: np.where(x < 0.5, 1 - 6 * x**2 + 6 * x**3, 2 * np.maximum(1 - x, 0) ** 3), 2.6614),
    "Tukey-Hanning": (lambda x: (1 + np.cos(pi * np.minimum(x, 1))) / 2, 1.7462),
}


@checked
def kernHAC(
    x: Model,
    order_by: Any = None,
    prewhite: bool | int = 1,
    bw: float | None = None,
    kernel: str = "Quadratic Spectral",
    *,
    adjust: bool = True,
    data: Any = None,
    verbose: bool = False,
) -> pd.DataFrame:
    """The covariance under serial correlation and unequal variances, with the lags weighted by a `kernel`.

    That is "Quadratic Spectral", "Truncated", "Bartlett", "Parzen" or "Tukey-Hanning". By default the bandwidth `bw`
    is the best for scores that are AR(1). The other arguments are those of `NeweyWest`.

    >>> kernHAC(lm("Employed ~ GNP", data("longley"))).round(3).iloc[0].tolist()
    [0.475, -0.001]
    """
    fit, order = need_scores(x, "kernHAC"), check_count("prewhite", prewhite, 0)
    kernel, bw = match_option("kernel", kernel, list(_KERNELS)), None if bw is None else check_positive("bw", bw)
    rows = len(scores := scores_in_time("kernHAC", fit, order, order_by, data))
    with one_blas_thread():
        series, recolouring = prewhitened(scores.T, order)
        bw = bw or _bandwidth(fit, series, kernel)
        if verbose:
            print(f"\nBandwidth chosen: {format_number(bw)} ")
        weights = _KERNELS[kernel][0](np.arange(series.shape[1]) / bw)
        weights = weights[: np.flatnonzero(np.abs(weights) > _LEAST_WEIGHT)[-1] + 1]
        covariance = _weighted_products(fit.score_to_pull() @ recolouring @ series, weights)
    return labelled(fit, covariance * (rows / (rows - fit.rank) if adjust else 1))


@checked
def vcovHAC(
    x: Model, order_by: Any = None, prewhite: bool | int = False, *, adjust: bool = True, data: Any = None
) -> pd.DataFrame:
    """`kernHAC` with its default kernel and bandwidth, but by default without prewhitening.

    >>> vcovHAC(lm("Employed ~ GNP", data("longley"))).round(3).iloc[0].tolist()
    [0.329, -0.001]
    """
    return kernHAC(need_scores(x, "vcovHAC"), order_by, prewhite, adjust=adjust, data=data)


def _bandwidth(fit: HasScores, series: Floats, kernel: str) -> float:
    """Andrews' equation 6.4, over the plain scores but the intercept's."""
    counted = [name != INTERCEPT or fit.rank == 1 for name in fit.parameter_names]
    plain = np.array([fit.slope_mixture(unit) for unit in np.eye(len(counted))[counted]]) @ series
    past, present = (each - each.mean(axis=1, keepdims=True) for each in (plain[:, :-1], plain[:, 1:]))
    with np.errstate(all="ignore"):
        rho = (past * present).sum(axis=1) / (past**2).sum(axis=1)
        shares = (((present - rho[:, None] * past) ** 2).mean(axis=1) / (1 - rho) ** 2) ** 2
        spread, power = (1 - rho**2, 1 / 3) if kernel == "Bartlett" else ((1 - rho) ** 2, 1 / 5)
        found = _KERNELS[kernel][1] * (series.shape[1] * shares @ (2 * rho / spread) ** 2 / shares.sum()) ** power
    if not isfinite(found) or not found:
        raise FitError("the residuals are too few or too regular to choose a bandwidth; give bw= to kernHAC()")
    return float(found)


def _weighted_products(series: Floats, weights: Floats) -> Floats:
    """The weighted lagged cross-products, as a convolution, since a kernel can reach thousands of lags."""
    rows, reach = series.shape[1], len(weights) - 1
    size = fft.next_fast_len(rows + 2 * reach, real=True)
    window = fft.rfft(np.concatenate([weights[:0:-1], weights]), size)
    smooth = np.array([fft.irfft(fft.rfft(each, size) * window, size)[reach : reach + rows] for each in series])
    products = smooth @ series.T
    return (products + products.T) / 2
