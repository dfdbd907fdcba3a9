"""Profile likelihoods, traced on R's grid and interpolated as R does, so that the limits have R's digits.

Where that grid cannot be trusted, its limits are checked by a search, and mended.
"""

from collections.abc import Callable
from math import copysign, inf, nan, sqrt

import numpy as np

from pyreg.base.arrays import Floats
from pyreg.base.errors import FitError
from pyreg.fit.estimates import wald_quantile
from pyreg.numerics.profile_search import ProfileSearch
from pyreg.numerics.splines import fmm_spline

# The least deviance with one coefficient held at a value. Successive values move away from the estimate.
Walk = Callable[[float], float]

_MOST_STEPS, _STEPS_TO_EDGE = 9, 5


def traced_limits(
    start: Callable[[], Walk],
    search: Callable[[], ProfileSearch],
    estimate: float,
    error: float,
    deviance: float,
    dispersion: float,
    df: float,
    level: float,
    separated: bool,
) -> Floats:
    """Where the signed root of the scaled rise in deviance meets the normal quantiles; NaN if it does not."""
    edge, quantile = wald_quantile(1 - (1 - level) / 4, df), wald_quantile(level, inf)
    stride, points = edge / _STEPS_TO_EDGE, [(estimate, 0.0)]
    for sign in (-1, 1):
        walk = start()
        for step in range(1, _MOST_STEPS + 1):
            value = estimate + sign * step * edge / _STEPS_TO_EDGE * error
            try:
                rise = (walk(value) - deviance) / dispersion
            except FitError:
                break
            if not -1e-3 < rise < inf:
                break
            points.append((value, copysign(sqrt(max(rise, 0)), sign)))
            if rise >= edge**2:
                break
    values, roots = np.array(sorted(points)).T
    grid = np.linspace(values[0], values[-1], 3 * len(values))
    curve = fmm_spline(values, roots, grid)
    order, climbs = np.argsort(curve, kind="stable"), np.diff(roots) / stride
    limits = np.interp([-quantile, quantile], curve[order], grid[order], nan, nan)
    if not separated and np.isfinite(limits).all() and climbs.min() > 0.25 and climbs.max() < 2:
        return limits
    return np.array(
        [search().limit(sign * error, quantile, guess) for sign, guess in zip((-1, 1), limits, strict=True)]
    )
