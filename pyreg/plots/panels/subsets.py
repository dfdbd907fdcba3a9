"""The table of best subsets, ordered by a criterion."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from pyreg.base.arrays import Booleans, Floats
from pyreg.plots import style
from pyreg.report.numbers import format_number, signif

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def plot_subsets(
    which: Booleans, names: Sequence[str], scores: Floats, scale: str, main: object, ax: Axes | None
) -> Figure:
    """One row for each model, filled where it has the column; the best is the darkest, at the top."""
    order = np.argsort(scores if scale.endswith("r2") else -scores, kind="stable")
    ax = style.new_axes(ax, size=(min(max(6.4, 0.25 * len(names)), 14), min(max(4.6, 0.2 * len(order)), 12)))
    shades = np.where(which[order], np.linspace(0.25, 1, len(order) + 1)[1:, None], np.nan)
    edges = np.arange(len(names) + 1) - 0.5, np.arange(len(order) + 1) - 0.5
    ax.pcolormesh(*edges, shades, cmap="Blues", vmin=0, vmax=1, edgecolors="white", linewidth=0.5)
    style.set_categories(ax, names)
    style.set_categories(ax, [format_number(signif(score, 3)) for score in scores[order].tolist()], axis="y")
    style.set_labels(ax, main, None, scale)
    return style.finish(ax)
