"""Held-out scores, and the curves of a model's predictions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from pyreg.base.arrays import Floats
from pyreg.plots import style
from pyreg.plots.marks import draw_band

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_RUG_MARKS = 300


def plot_scores(
    places: Any,
    scores: Floats,
    errors: Floats | None,
    best: int | None,
    lines: Mapping[str, float],
    labels: tuple[Any, Any, Any],
    ax: Axes | None,
) -> Figure:
    """Scores at numbers or at names, with the `best` picked out and some named levels drawn across."""
    ax, places = style.new_axes(ax), pd.Index(places, tupleize_cols=False)
    numeric = places.dtype.kind in "iuf"
    x = places.to_numpy(float) if numeric else np.arange(len(places), dtype=float)
    if errors is None:
        style.scatter(ax, x, scores)
    else:
        order = np.argsort(x)
        ax.vlines(x, scores - errors, scores + errors, color=style.POINT, linewidth=1.2, gid="errors")
        line = "-" if numeric else "none"
        ax.plot(x[order], scores[order], marker="o", linestyle=line, color=style.POINT, gid="scores")
    if best is not None:
        ax.plot(x[best], scores[best], "o", markersize=9, color=style.ACCENT, gid="best")
        ax.annotate("best", (x[best], scores[best]), (7, -12), textcoords="offset points", color=style.ACCENT)
    for (name, level), colour, dashes in zip(lines.items(), (style.ACCENT, style.GUIDE), ("-", "--"), strict=False):
        ax.axhline(level, color=colour, linestyle=dashes, linewidth=1.2, label=name)
    if not numeric:
        style.set_categories(ax, list(places))
        ax.set_xlim(-0.5, len(x) - 0.5)
    elif places.dtype.kind != "f":
        ax.locator_params("x", integer=True, nbins=12)
    if lines:
        style.add_legend(ax)
    style.set_labels(ax, *labels)
    return style.finish(ax)


class EffectCurve(NamedTuple):
    """Predictions at the places along a panel, with their limits if the model has any."""

    name: str
    fit: Floats
    lower: Floats | None
    upper: Floats | None


def draw_curves(ax: Axes, x: Floats, curves: Sequence[EffectCurve], seen: Floats, in_days: bool = False) -> list[Any]:
    """Lines with bands, over a rug of the values `seen`. Returns a handle for each. Days count from 1970."""
    if in_days:
        from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

        locator = AutoDateLocator(minticks=3, maxticks=7)
        ax.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))
    handles = []
    for place, curve in enumerate(curves):
        colour = style.group_colour(place)
        if curve.lower is not None and curve.upper is not None:
            draw_band(ax, x, curve.lower, curve.upper, colour, 0.18)
        handles += ax.plot(x, curve.fit, color=colour, linewidth=1.8, gid="effect")
    marks = np.sort(seen[~np.isnan(seen)])
    marks = marks[np.linspace(0, len(marks) - 1, min(len(marks), _MOST_RUG_MARKS)).astype(int)]
    look: dict[str, Any] = {"linestyle": "none", "marker": 2, "color": style.INK, "alpha": 0.4, "gid": "rug"}
    ax.plot(marks, np.zeros(len(marks)), transform=ax.get_xaxis_transform(), **look)
    return handles


def draw_levels(ax: Axes, names: Sequence[str], curves: Sequence[EffectCurve]) -> list[Any]:
    """A point with a bar at each level, side by side for several curves. Returns a handle for each."""
    handles = []
    for place, curve in enumerate(curves):
        colour = style.group_colour(place)
        x = np.arange(len(names)) + (place - (len(curves) - 1) / 2) * min(0.15, 0.7 / len(curves))
        if curve.lower is not None and curve.upper is not None:
            ax.vlines(x, curve.lower, curve.upper, color=colour, linewidth=1.5, gid="errors")
        handles += ax.plot(x, curve.fit, "o", color=colour, gid="effect")
    style.set_categories(ax, names)
    ax.set_xlim(-0.5, len(names) - 0.5)
    return handles
