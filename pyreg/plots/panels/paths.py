"""Pictures of a penalised fit: its coefficient paths and its cross-validation curve."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pyreg.base.arrays import Floats, Integers
from pyreg.plots import style
from pyreg.plots.labels import largest

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_LABELS, _LINE_POINTS = 20, 9.5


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
        _name_ends(ax, x, slopes[-1], names)
    return style.finish(ax)


def _name_ends(ax: Axes, x: Floats, ends: Floats, names: Sequence[str]) -> None:
    """Names in their curves' colours, beyond the ends and moved apart just enough to be read."""
    width, height = style.panel_points(ax)
    named = largest(np.abs(ends), min(_MOST_LABELS, int(height / _LINE_POINTS) - 1))
    if not len(named):
        return
    named = named[np.argsort(ends[named])]
    texts, side = [style.shortened(names[j], 20) for j in named], 1 if x[-1] >= x[0] else -1
    (left, right), (low, high) = ax.get_xlim(), ax.get_ylim()
    share = min((12 + 5 * max(map(len, texts))) / width, 0.5)
    room = (right - left) * share / (1 - share)
    ax.set_xlim((left, right + room) if side > 0 else (left - room, right))
    gap = _LINE_POINTS * (high - low) / height
    steps = gap * np.arange(len(named))
    upward, downward = np.maximum.accumulate(ends[named] - steps), np.minimum.accumulate((ends[named] - steps)[::-1])
    places = ((upward + downward[::-1]) / 2).clip(low + gap / 2, high - gap / 2 - steps[-1]) + steps
    for j, text, place in zip(named, texts, places, strict=True):
        colour = style.group_colour(j)
        look: dict[str, Any] = {"ha": "left" if side > 0 else "right", "va": "center", "fontsize": 8, "color": colour}
        leader = {"arrowstyle": "-", "color": colour, "linewidth": 0.4, "relpos": ((1 - side) / 2, 0.5)}
        spot = (x[-1] + side * 0.04 * (right - left), place)
        ax.annotate(text, (x[-1], ends[j]), spot, arrowprops=leader, gid="label", **look, **style.PLAIN)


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
