"""The lowess smooth of a scatter plot."""

from __future__ import annotations

from typing import Any

import numpy as np

from pyreg.base.arguments import check_count, check_positive, checked
from pyreg.base.errors import DataError
from pyreg.numerics.lowess import smooth_sorted
from pyreg.plots.graphics.scatter import Coordinates
from pyreg.plots.inputs import coordinates


@checked
def lowess(x: Any, y: Any = None, f: float = 2 / 3, iter: int = 3, delta: float | None = None) -> Coordinates:
    """Cleveland's robust smooth of y on x: `.x` in ascending order and the smooth `.y`, ready for `lines`.

    `f` is the share of the rows that shapes each value and `iter` the number of rounds that play down outliers.
    Between rows within `delta` (by default 1% of the range of x) the smooth is interpolated.

    >>> cars = data("cars")
    >>> lowess(cars.speed, cars.dist).y[:3].round(3).tolist()
    [4.965, 4.965, 13.124]
    """
    across, up = coordinates(x, y)
    span, iterations = check_positive("f", f), check_count("iter", iter, least=0)
    for given in (across, up):
        if not np.isfinite(given.values).all():
            raise DataError(f"{given.label!r} has missing or infinite values; drop those rows before lowess()")
    order = across.values.argsort(kind="stable")
    xs = across.values[order]
    reach = 0.01 * float(xs[-1] - xs[0]) if delta is None else check_positive("delta", delta, or_zero=True)
    return Coordinates(xs, smooth_sorted(xs, up.values[order], span, iterations, reach))
