"""ROC curves, fourfold displays, tuning curves and bootstrap replicates."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import ndtri

from pyreg.base.arrays import Floats
from pyreg.plots import style
from pyreg.plots.colours import colour

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def roc_axes(ax: Axes | None, whole: float, legacy_axes: bool) -> Axes:
    """A square panel with the line of chance. Specificity falls to the right; legacy axes show its complement."""
    ax = style.new_axes(ax, size=(5.2, 5.0))
    limits, unit = (-0.02 * whole, 1.02 * whole), " (%)" if whole > 1 else ""
    ax.plot([whole, 0], [0, whole], color=style.GUIDE, linestyle=":", linewidth=1, gid="guide")
    ax.set(xlim=limits[::-1], ylim=limits, aspect="equal")
    if legacy_axes:
        ticks = np.linspace(0, whole, 6)
        ax.set_xticks(ticks, [f"{whole - tick:g}" for tick in ticks])
    style.set_labels(ax, None, (f"{whole:g} - " if legacy_axes else "") + "Specificity" + unit, "Sensitivity" + unit)
    return ax


def draw_roc(ax: Axes, specificities: Floats, sensitivities: Floats, color: Any, width: float) -> int:
    """Add a curve, in the next colour unless one is given; return how many were there before."""
    earlier = sum(line.get_gid() == "roc" for line in ax.lines)
    color = style.group_colour(earlier) if color is None else colour(color)
    ax.plot(specificities, sensitivities, color=color, linewidth=width, gid="roc")
    return earlier


def plot_fourfold(
    counts: Floats, levels: Sequence[str], titles: Sequence[str], colors: Sequence[Any], main: Any, ax: Axes | None
) -> Figure:
    """Quarter circles whose areas are the 2 by 2 table with both margins made equal, so they show the odds ratio."""
    from matplotlib.patches import Rectangle, Wedge

    ax = style.new_axes(ax, size=(5.0, 5.0))
    cells = counts + 0.5 * (counts == 0).any()
    root = np.sqrt(cells[0, 0] * cells[1, 1] / (cells[0, 1] * cells[1, 0]))
    for (row, column), angle in {(0, 0): 90, (0, 1): 0, (1, 0): 180, (1, 1): 270}.items():
        share = (root if row == column else 1) / (1 + root)
        look = {"facecolor": colour(colors[int((row == column) == (root > 1))]), "edgecolor": style.INK}
        ax.add_patch(Wedge((0, 0), np.sqrt(share), angle, angle + 90, **look))
        place = (0.95 if column else -0.95, -0.95 if row else 0.95)
        ax.text(*place, f"{counts[row, column]:.0f}", ha=("left", "right")[column], va=("top", "bottom")[row])
    ax.add_patch(Rectangle((-1, -1), 2, 2, fill=False, edgecolor=style.INK))
    for side, level in zip((1, -1), levels, strict=True):
        ax.text(0, 1.1 * side, f"{titles[0]}: {level}", ha="center", va="center", **style.PLAIN)
        ax.text(-1.1 * side, 0, f"{titles[1]}: {level}", ha="center", va="center", rotation=90, **style.PLAIN)
    ax.set(xlim=(-1.2, 1.2), ylim=(-1.2, 1.2), aspect="equal")
    ax.set_axis_off()
    style.set_labels(ax, main)
    return style.finish(ax)


def plot_tuning(ks: Sequence[int], scores: Sequence[float], measure: str, ax: Axes | None) -> Figure:
    """A score for each number of neighbours."""
    ax = style.new_axes(ax)
    ax.plot(ks, scores, marker="o", color=style.POINT)
    ax.locator_params(axis="x", integer=True, nbins=20)
    style.set_labels(ax, f"{measure} for Different k Values", "Value of k", measure)
    return style.finish(ax)


def plot_replicates(replicates: Floats, original: float, ax: Any) -> Figure:
    """A histogram with the original value marked, and a normal Q-Q plot."""
    left, right = style.new_panels(2, ax)
    count = len(replicates)
    left.hist(replicates, bins=min(max(count // 25, 10), 100), density=True, color=style.FILL, edgecolor=style.POINT)
    style.guide_line(left, v=original, linestyle="--")
    style.set_labels(left, "Histogram of t", "t*", "Density")
    normal = ndtri(np.arange(1, count + 1) / (count + 1))
    style.scatter(right, normal, np.sort(replicates))
    ends = normal[[0, -1]]
    right.plot(ends, replicates.mean() + replicates.std() * ends, color=style.GUIDE, linestyle="--", linewidth=1)
    style.set_labels(right, None, "Quantiles of Standard Normal", "t*")
    return style.finish(right)
