"""Bubbles sized by influence, and a Q-Q plot's envelope."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import ndtri

from pyreg.base.arrays import Floats
from pyreg.plots.graphics.quantiles import ppoints, quartile_line
from pyreg.plots.labels import largest
from pyreg.plots.marks import draw_band, draw_line
from pyreg.plots.style import ACCENT, POINT, add_legend, scatter

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_BUBBLES = 1000


def draw_bubbles(ax: Axes, x: Floats, y: Floats, sizes: Floats, scale: float) -> None:
    """A dot for every point, and about the largest a circle whose area is in proportion to its size."""
    from matplotlib.colors import to_rgba_array

    ax.margins(0.08, 0.1)
    scatter(ax, x, y, markersize=2)
    if len(rows := largest(sizes, _MOST_BUBBLES)) and sizes[rows[0]] > 0:
        areas = (3.2 * scale) ** 2 * sizes[rows] / sizes[rows[0]]
        fills = to_rgba_array([POINT] * len(rows), 0.05 + 0.55 * sizes[rows] / sizes[rows[0]])
        ax.scatter(x[rows], y[rows], areas, facecolors=fills, edgecolors=POINT, linewidths=0.6, gid="bubbles")
        _add_key(ax, sizes[rows[0]], scale)


def _add_key(ax: Axes, most: float, scale: float) -> None:
    """Three circles beside the panel, with the Cook's distance of each."""
    from matplotlib.colors import to_rgba
    from matplotlib.lines import Line2D

    shares = (1, 0.5, 0.1)
    ring: dict[str, Any] = {"linestyle": "none", "marker": "o", "color": POINT, "markeredgewidth": 0.6}
    handles = [
        Line2D([], [], markersize=3.2 * scale * share**0.5, markerfacecolor=to_rgba(POINT, 0.05 + 0.55 * share), **ring)
        for share in shares
    ]
    room = {"labelspacing": max(scale / 5, 0.5), "handlelength": max(scale / 2.6, 2), "frameon": False}
    texts = [f"{most * share:.3g}" for share in shares]
    add_legend(ax, handles, texts, "Cook's D", loc="upper left", bbox_to_anchor=(1, 1), **room)


def draw_envelope(ax: Axes, ranked: Floats, quantile: Callable[[Floats], Floats], level: float | None) -> Floats:
    """A Q-Q plot with its quartile line and a band from the order statistics' standard errors; returns its x."""
    count = len(ranked)
    probs = ppoints(count)
    x = quantile(probs)
    intercept, slope = quartile_line(ranked, quantile)
    scatter(ax, x, ranked, POINT)
    if level is not None:
        rows = np.unique(x.searchsorted(np.linspace(x[0], x[-1], 400))) if count > 400 else np.arange(count)
        p, line = probs[rows], intercept + slope * x[rows]
        step = 1e-4 * np.minimum(p, 1 - p)
        sparsity = (quantile(p + step) - quantile(p - step)) / (2 * step)  # one over the density
        half = ndtri((1 + level) / 2) * slope * sparsity * np.sqrt(p * (1 - p) / count)
        draw_band(ax, x[rows], line - half, line + half, ACCENT, 0.15)
    draw_line(ax, intercept, slope, color=ACCENT, linewidth=1.4)
    return x
