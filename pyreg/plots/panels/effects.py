"""One term's effect, as a curve or as a step for each level."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from pyreg.base.arrays import Floats
from pyreg.plots.graphics.histogram import draw_bars
from pyreg.plots.inputs import Plotted
from pyreg.plots.marks import draw_band
from pyreg.plots.style import ACCENT, INK, scatter, set_categories

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw_effect(
    ax: Axes, x: Plotted, effect: Floats, half: Floats | None, residuals: Floats | None, rug: bool = False, **line: Any
) -> None:
    """A curve, or a step for each level, through a value given for every row; with a band of `half` on either side."""
    from matplotlib.colors import to_rgba

    line = {"color": ACCENT, "linewidth": 1.6, "gid": "effect", **line}
    if residuals is not None:
        scatter(ax, x.values if x.levels is None else jittered(x.values, 0.3), effect + residuals)
    # Rows closer together than a thousandth of the axis add nothing to the curve.
    steps = np.round((x.values - x.values.min()) / (np.ptp(x.values) or 1) * max(1000, len(x.levels or ())))
    rows = np.unique(steps, return_index=True)[1]
    at, height = x.values[rows], effect[rows]
    if x.levels is None:
        ax.plot(at, height, **line)
        if half is not None:
            draw_band(ax, at, height - half[rows], height + half[rows], ACCENT, 0.2)
    else:
        ax.hlines(height, at - 0.4, at + 0.4, zorder=3, **line)
        if half is not None:
            draw_bars(ax, at - 0.4, at + 0.4, height - half[rows], height + half[rows], to_rgba(ACCENT, 0.2), "none")
        set_categories(ax, x.levels, np.arange(1, len(x.levels) + 1))
    if rug:
        ax.plot(
            at, np.zeros(len(at)), linestyle="none", marker=2, color=INK, transform=ax.get_xaxis_transform(), gid="rug"
        )


def jittered(places: Floats, reach: float) -> Floats:
    """Places spread evenly by up to `reach` on either side, the same way every time."""
    golden = (np.sqrt(5) - 1) / 2
    return places + reach * (2 * (np.arange(len(places)) * golden % 1) - 1)
