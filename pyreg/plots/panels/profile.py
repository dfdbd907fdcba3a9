"""A profile log likelihood, with its maximum and likelihood interval."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from pyreg.base.arrays import Floats
from pyreg.plots import style

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def plot_profile(x: Floats, y: Floats, drop: float, level: str, xlab: object, ylab: object, ax: Axes | None) -> Figure:
    """The curve, a line named `level` at `drop` below its top, and marks at the top and where the two cross."""
    order = np.argsort(x)
    order = order[np.isfinite(y[order])]
    x, y = x[order], y[order]
    ax = style.new_axes(ax)
    ax.plot(x, y, color=style.POINT, linewidth=1.8, marker="o" if len(x) == 1 else "", gid="profile")
    if len(x) > 1:
        best, limit = int(y.argmax()), y.max() - drop
        style.guide_line(ax, h=limit)
        # The label goes at the end where the curve is lower, and so farther from it.
        side, align = (0.01, "left") if y[0] < y[-1] else (0.99, "right")
        ax.text(side, limit, level, transform=ax.get_yaxis_transform(), ha=align, va="bottom", fontsize=9)
        if 0 < best < len(x) - 1:
            style.guide_line(ax, v=x[best], linestyle="--")
        for i in np.flatnonzero(np.diff(y > limit)):
            style.guide_line(ax, v=x[i] + (limit - y[i]) * (x[i + 1] - x[i]) / (y[i + 1] - y[i]))
        ax.margins(y=0.08)
    style.set_labels(ax, None, xlab, ylab)
    return style.finish(ax)
