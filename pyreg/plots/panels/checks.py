"""The panels of a model check, drawn from arrays. Each function takes its Axes last."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import ndtri

from pyreg.base.arrays import Floats
from pyreg.plots.graphics.quantiles import ppoints
from pyreg.plots.labels import label_points, largest
from pyreg.plots.marks import draw_line, draw_spikes
from pyreg.plots.style import (
    ACCENT,
    FILL,
    GUIDE,
    POINT,
    add_legend,
    finish,
    guide_line,
    new_panels,
    scatter,
    set_categories,
    set_heading,
    set_labels,
    shortened,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_RESIDUAL = "Standardized residual"


def draw_report(heading: str, panels: Sequence[tuple[str, bool, Callable[[Axes], None]]]) -> Figure:
    """Each panel is its title, whether to stress it, and what draws it."""
    count = len(panels)
    axes = new_panels(count, columns=count if count <= 3 else 2 if count == 4 else (count + 1) // 2, size=(3.7, 3.1))
    for ax, (title, stressed, draw) in zip(axes, panels, strict=True):
        draw(ax)
        set_labels(ax, title)
        if stressed:
            ax.title.set(color=ACCENT, fontweight="bold")
    set_heading(axes[0], heading)
    return finish(axes[-1])


def draw_binned(x: Floats, residuals: Floats, name: str, with_points: bool, ax: Axes) -> None:
    """Mean residuals in bins of x. Events and counts are clearer without their points, which fall on stripes."""
    set_labels(ax, xlab=_axis_name(name), ylab=_RESIDUAL if with_points else "Mean residual in bin")
    if with_points:
        scatter(ax, x, residuals)
    _draw_means(ax, x, residuals, 0.0)


def draw_spread(x: Floats, sizes: Floats, name: str, ylab: str, expected: float, ax: Axes) -> None:
    """The sizes of the residuals, and their means in bins against what the model expects."""
    set_labels(ax, xlab=_axis_name(name), ylab=ylab)
    scatter(ax, x, sizes)
    _draw_means(ax, x, sizes, expected)


def draw_lagged(residuals: Floats, binned: bool, ax: Axes) -> None:
    """Each residual against the one before it; or, `binned`, their means along the rows."""
    if binned:
        draw_binned(np.arange(1.0, len(residuals) + 1), residuals, "Position of row", False, ax)
        return
    set_labels(ax, xlab="Residual of the row before", ylab=_RESIDUAL)
    scatter(ax, residuals[:-1], residuals[1:])
    _draw_means(ax, residuals[:-1], residuals[1:], 0.0)


def _axis_name(name: str) -> str:
    return {"the fitted values": "Fitted value", "the linear predictor": "Linear predictor"}.get(name, name)


def _draw_means(ax: Axes, x: Floats, y: Floats, expected: float) -> None:
    """The means of y in bins of equal counts, each with two standard errors either side."""
    bins = int(np.clip(np.sqrt(len(x)) / 1.5, 3, 20))
    x = np.round(x / (np.ptp(x) or 1), 9) * (np.ptp(x) or 1)  # values that differ by rounding share a bin
    edges = np.unique(x)
    edges = edges if len(edges) <= bins else np.unique(np.quantile(x, np.arange(bins) / bins, method="lower"))
    codes = edges.searchsorted(x, side="right") - 1
    counts = np.bincount(codes)
    places, means = np.bincount(codes, x) / counts, np.bincount(codes, y) / counts
    errors = np.sqrt(np.bincount(codes, (y - means[codes]) ** 2) / counts / np.maximum(counts - 1, 1))
    guide_line(ax, h=expected, linestyle="--")
    look: dict[str, Any] = {"color": ACCENT, "marker": "o", "markersize": 3, "linewidth": 1.2, "elinewidth": 0.8}
    ax.errorbar(places, means, 2 * errors, zorder=3, **look)


def draw_normal_quantiles(residuals: Floats, ax: Axes) -> None:
    set_labels(ax, xlab="Normal quantile", ylab=_RESIDUAL)
    scatter(ax, ndtri(ppoints(len(residuals))), np.sort(residuals), POINT)
    draw_line(ax, 0, 1, color=GUIDE, linestyle="--", linewidth=1)


def draw_distances(cook: Floats, names: Any, ax: Axes) -> None:
    """Cook's distances, with the three largest named."""
    x, top = np.arange(1.0, len(cook) + 1), largest(cook, 3)
    set_labels(ax, xlab="Position of row", ylab="Cook's distance")
    draw_spikes(ax, x, cook, {})
    ax.margins(0.05, 0.1)
    label_points(ax, x[top], cook[top], names[top])


def draw_bars(names: Sequence[str], sizes: Sequence[float], xlab: str, limit: float, ax: Axes) -> None:
    """A bar for each name, the first on top, and a line at the `limit`."""
    ax.barh(range(len(names)), sizes, 0.6, color=[ACCENT if size >= limit else POINT for size in sizes])
    if max(sizes) > 30 * limit:
        ax.set_xscale("log")
    ax.invert_yaxis()
    set_categories(ax, [shortened(name, 20) for name in names], axis="y")
    guide_line(ax, v=limit, linestyle="--")
    set_labels(ax, xlab=xlab)


def draw_two_samples(old: Floats, new: Floats, name: str, ax: Axes) -> None:
    """The histogram of the new rows over that of the fitted rows."""
    edges = np.histogram_bin_edges(np.concatenate([old, new]), int(np.clip(np.sqrt(min(len(old), len(new))), 10, 40)))
    if (old == np.round(old)).all() and (new == np.round(new)).all():  # each bin should hold as many whole numbers
        width = np.ceil(edges[1] - edges[0])
        edges = np.arange(min(old.min(), new.min()) - 0.5, edges[-1] + width, width)
    ax.stairs(np.histogram(old, edges)[0] / len(old), edges, fill=True, color=FILL, label="Fitted rows")
    ax.stairs(np.histogram(new, edges)[0] / len(new), edges, color=ACCENT, linewidth=1.5, label="New rows")
    set_labels(ax, xlab=name, ylab="Share of rows")
    add_legend(ax)
