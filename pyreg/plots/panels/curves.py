"""Observations, and fitted curves with their bands."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pyreg.base.arrays import Floats
from pyreg.plots.inputs import Plotted
from pyreg.plots.marks import draw_band, draw_segments
from pyreg.plots.panels.effects import jittered
from pyreg.plots.style import (
    GUIDE,
    MARKERS,
    THIN_ABOVE,
    add_legend,
    group_colour,
    scatter,
    set_categories,
    shortened,
    thin,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_OPACITY = {"confidence": 0.25, "prediction": 0.12}


class Curve(NamedTuple):
    """`bands` maps "confidence" or "prediction" to two rows, the lower and upper limits."""

    x: Floats
    y: Floats
    bands: Mapping[str, Floats]
    name: str | None
    colour: str
    dash: str


def draw_observations(
    ax: Axes, x: Plotted, y: Floats, groups: Plotted | None, fitted: Floats | None, muted: bool
) -> None:
    """The rows, in their groups' colours or else `muted` to grey, each joined to its `fitted` value if given."""
    places = x.values if x.levels is None else jittered(x.values, 0.25)
    if fitted is not None:
        rows = thin(places, y)[0] if len(y) > THIN_ABOVE else slice(None)
        draw_segments(ax, places[rows], fitted[rows], y[rows], color=GUIDE, linewidth=0.7, zorder=1, gid="residuals")
    faint: dict[str, Any] = {"alpha": 0.3} if len(y) > THIN_ABOVE else {"alpha": 0.4} if x.levels else {}
    if groups is None:
        scatter(ax, places, y, GUIDE if muted else None, **faint)
        return
    for k in np.argsort(-np.bincount(np.nan_to_num(groups.values).astype(int))[1:]):  # small groups on top
        members = groups.values == k + 1
        scatter(
            ax, places[members], y[members], group_colour(k), crowd=len(y), marker=MARKERS[k % len(MARKERS)], **faint
        )
    if (ungrouped := np.isnan(groups.values)).any():
        scatter(ax, places[ungrouped], y[ungrouped], GUIDE, crowd=len(y), **faint)


def draw_curves(
    ax: Axes, curves: Sequence[Curve], levels: Sequence[str] | None, level: float, title: str | None
) -> None:
    """Curves with bands or, over the `levels` of a factor, points with bars; and a legend."""
    from matplotlib.patches import Patch
    from matplotlib.patheffects import withStroke

    handles: list[Any] = []
    halo = [withStroke(linewidth=3.2, foreground="white")]  # keeps a curve visible among points of its own colour
    for k, curve in enumerate(curves):
        look: dict[str, Any] = {"color": curve.colour, "zorder": 3, "gid": "curve"}
        look["label"] = shortened(curve.name or "fit", 48)
        x = curve.x if levels is None else curve.x + 0.6 * ((k + 0.5) / len(curves) - 0.5)
        for kind, (low, high) in curve.bands.items():
            if levels is None:
                draw_band(ax, x, low, high, curve.colour, _OPACITY[kind], kind)
            else:
                width = 3 if kind == "confidence" else 1
                draw_segments(ax, x, low, high, color=curve.colour, linewidth=width, zorder=3, gid=kind)
        if levels is None:
            handles += ax.plot(x, curve.y, linestyle=curve.dash, linewidth=1.8, path_effects=halo, **look)
        else:
            handles += ax.plot(x, curve.y, linestyle="none", marker="D", markersize=7, markeredgecolor="white", **look)
    if levels is not None:
        set_categories(ax, levels, np.arange(1, len(levels) + 1))
    if len(curves) == 1 and curves[0].name is None:
        handles = [
            Patch(facecolor=curves[0].colour, alpha=_OPACITY[kind] * 1.3, label=f"{100 * level:g}% {kind}")
            for kind in reversed(list(curves[0].bands))
            if levels is None
        ]
    if handles:
        beside: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1), "ncols": 1 + len(handles) // 19}
        add_legend(ax, handles, title=title, **beside if len(handles) > 8 else {})
