"""Marginal means or contrasts as points with their intervals."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from pyreg.base.errors import LimitError
from pyreg.inference.marginal.contrasts import level_text
from pyreg.inference.marginal.table import MarginalTable
from pyreg.plots.options import Titles, check_names, set_frame
from pyreg.plots.style import MARKERS, add_legend, finish, group_colour, guide_line, new_axes, set_categories

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_ROWS = 500


def plot_means(table: MarginalTable, level: float, ax: Axes | None, look: Mapping[str, Any]) -> Figure:
    """`table` ends with the two limits. Each `by` group has a colour."""
    check_names("plot", look, Titles)
    if len(table) > _MOST_ROWS:
        raise LimitError(f"{len(table):,} estimates are too many to draw; choose levels with at=")
    name = table.estimate_name
    shown = [column for column in table.columns[: table.columns.get_loc(name)] if column not in table.by]
    labels, keys = (
        np.array([" ".join(level_text(table[column].iloc[i]) for column in columns) for i in range(len(table))])
        for columns in (shown, table.by)
    )
    places, groups = {label: i for i, label in enumerate(dict.fromkeys(labels.tolist()))}, list(dict.fromkeys(keys))
    ax = new_axes(ax, (6.4, min(max(1.4 + len(places) * (0.14 + 0.12 * len(groups)), 3), 20)))
    ax.set_ylim(len(places) - 0.4, -0.6)
    set_frame(ax, look, None, f"{name} and {100 * level:g}% confidence interval", ":".join(shown))
    numbers, handles = table[[name, *table.columns[-2:]]].to_numpy(float), []
    for k, group in enumerate(groups):
        estimate, low, high = numbers[keys == group].T
        at = np.array([places[label] for label in labels[keys == group]]) + 0.7 * ((k + 0.5) / len(groups) - 0.5)
        ax.hlines(at, low, high, color=group_colour(k), linewidth=1.6, gid="intervals")
        handles += ax.plot(estimate, at, MARKERS[k % len(MARKERS)], color=group_colour(k), markersize=5, gid="points")
    if name in ("estimate", "ratio", "odds.ratio"):
        guide_line(ax, v=int(name != "estimate"), linestyle="--")
    set_categories(ax, list(places), axis="y")
    if table.by:
        add_legend(
            ax,
            handles,
            [f"{' '.join(table.by)} = {group}" for group in groups],
            loc="lower left",
            bbox_to_anchor=(0, 1),
        )
    return finish(ax)
