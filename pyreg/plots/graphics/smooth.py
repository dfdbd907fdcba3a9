"""The lowess smooth of a scatter plot."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from pyreg.base.arguments import check_count, check_positive, checked
from pyreg.base.arrays import Floats
from pyreg.base.errors import DataError
from pyreg.numerics.lowess import anchor_rows, smooth_sorted
from pyreg.plots.inputs import Coordinates, coordinates
from pyreg.plots.style import ACCENT

if TYPE_CHECKING:
    from matplotlib.axes import Axes

__all__ = ["lowess"]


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


def draw_smooth(ax: Axes, x: Floats, y: Floats, span: float = 2 / 3, iterations: int = 3, **line: Any) -> None:
    """Draw the lowess smooth of all the finite points, as R's panel.smooth does."""
    finite = np.isfinite(x) & np.isfinite(y)
    if not finite.all():
        x, y = x[finite], y[finite]
    if len(x) < 2:
        return
    order = x.argsort()
    x = x[order]
    delta = 0.01 * float(x[-1] - x[0])
    corners = anchor_rows(x, delta)
    smooth = smooth_sorted(x, y[order], span, iterations, delta)
    line = {"color": ACCENT, "linewidth": 1.5, **line}
    ax.plot(x[corners], smooth[corners], gid="smooth", **line)
