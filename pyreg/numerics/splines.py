"""Interpolation by splines."""

import numpy as np
from scipy.linalg import solve_banded

from pyreg.base.arrays import Floats


def fmm_spline(x: Floats, y: Floats, grid: Floats) -> Floats:
    """R's default spline (Forsythe, Malcolm and Moler): each end has the third derivative of the four points there."""
    if len(x) < 2:
        return np.full(len(grid), y[0])
    if len(x) < 4:
        return np.polynomial.Polynomial.fit(x, y, len(x) - 1)(grid)
    gaps = np.diff(x)
    slopes = np.diff(y) / gaps
    thirds = 6 * np.diff(np.diff(slopes) / (x[2:] - x[:-2])) / (x[3:] - x[:-3])
    bands = [[0, 1, *gaps[1:]], [-1, *2 * (gaps[1:] + gaps[:-1]), 1], [*gaps[:-1], -1, 0]]
    seconds = solve_banded((1, 1), bands, [thirds[0] * gaps[0], *6 * np.diff(slopes), thirds[-1] * gaps[-1]])
    i = np.clip(x.searchsorted(grid) - 1, 0, len(gaps) - 1)
    after, before = grid - x[i], x[i + 1] - grid
    bend = seconds[i] * (gaps[i] + before) + seconds[i + 1] * (gaps[i] + after)
    return y[i] + slopes[i] * after - after * before * bend / (6 * gaps[i])
