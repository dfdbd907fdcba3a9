"""Pictures of a penalised fit: its coefficient paths and its cross-validation curve."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from pyreg.base.arrays import Floats, Integers
from pyreg.plots import style
from pyreg.plots.labels import label_points, largest

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_LABELS = 20


def plot_paths(
    x: Floats, slopes: Floats, names: Sequence[str] | None, xlab: str, main: str | None, ax: Axes | None
) -> Figure:
    """One curve for each column of `slopes`. With `names`, the largest coefficients are named where their paths end."""
    ax = style.new_axes(ax)
    style.guide_line(ax, h=0)
    if slopes.shape[1]:
        for column, line in enumerate(ax.plot(x, slopes, linewidth=1.3, marker="o" if len(x) == 1 else "")):
            line.set(color=style.group_colour(column), gid="path")
    _count_axis(ax, x, np.count_nonzero(slopes, axis=1))
    style.set_labels(ax, main, xlab, "Coefficients")
    if names is not None:
        start, end = ax.get_xlim()
        room = 0.15 * (end - start)
        ax.set_xlim((start, end + room) if x[-1] >= x[0] else (start - room, end))
        named = largest(np.abs(slopes[-1]), _MOST_LABELS)
        label_points(ax, np.full(len(named), x[-1]), slopes[-1, named], [names[j] for j in named])
    return style.finish(ax)


def plot_error_curve(
    x: Floats,
    error: Floats,
    spread: Floats,
    counts: Integers,
    chosen: Sequence[int],
    labels: tuple[str | None, str, str],
    ax: Axes | None,
) -> Figure:
    """Errors with bars of one `spread` each way, and lines at the `chosen` positions; `labels` are main, x and y."""
    ax = style.new_axes(ax)
    ax.errorbar(x, error, spread, fmt="none", ecolor="#B0B0B0", elinewidth=0.8, capsize=1.8, capthick=0.8)
    ax.plot(x, error, "o", color=style.ACCENT, markersize=3.5, gid="points")
    for place in chosen:
        style.guide_line(ax, v=x[place])
    _count_axis(ax, x, counts)
    style.set_labels(ax, *labels)
    return style.finish(ax)


def _count_axis(ax: Axes, x: Floats, counts: Integers) -> None:
    """The number of non-zero coefficients, along the top."""
    places = np.unique(np.abs(x - np.linspace(x.min(), x.max(), 9)[:, None]).argmin(axis=1))
    top = ax.secondary_xaxis("top")
    top.set_xticks(x[places], [str(count) for count in counts[places]])
    top.tick_params(color=style.GUIDE, labelsize=9)
    top.spines["top"].set_color(style.GUIDE)
    top.set_xlabel("Non-zero coefficients", fontsize=9)
