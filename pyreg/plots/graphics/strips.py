"""Plots of single values along one axis: strip charts and dot charts."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_positive, checked, match_option
from pyreg.base.errors import ArgumentError
from pyreg.plots.colours import colour
from pyreg.plots.graphics.boxes import name_groups, places_of, read_samples
from pyreg.plots.graphics.tables import labelled
from pyreg.plots.inputs import as_groups, variable
from pyreg.plots.marks import draw_marks
from pyreg.plots.options import Look, Marks, as_list, check_names, recycled, set_frame
from pyreg.plots.style import PLAIN, finish, latest_axes, new_axes, panel_points, shortened

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@checked
def stripchart(
    x: Any,
    data: Any = None,
    *,
    method: str = "overplot",
    jitter: float = 0.1,
    offset: float = 1 / 3,
    vertical: bool = False,
    group_names: Any = None,
    add: bool = False,
    at: Any = None,
    subset: Any = None,
    ax: Axes | None = None,
    **look: Unpack[Look],
) -> Figure:
    """Each sample's values along a line: of a vector, a frame's columns, a dict, or "y ~ group" in `data`.

    `method` "jitter" or "stack" parts tied values. `col` and `pch` have a value for each group.

    >>> figure = stripchart("len ~ dose", data("ToothGrowth"), method="jitter", vertical=True)
    >>> [label.get_text() for label in figure.axes[0].get_xticklabels()]
    ['0.5', '1', '2']
    """
    check_names("stripchart", look, Look)
    method = match_option("method", method, ["overplot", "jitter", "stack"])
    spread, rise = check_positive("jitter", jitter, or_zero=True), check_positive("offset", offset, or_zero=True)
    if isinstance(x, list | tuple) and x and all(np.ndim(each) == 1 for each in x):
        x = dict(enumerate(x, 1))
    samples, names, (groups, values) = read_samples("stripchart", x, (), data, subset)
    names = names if group_names is None else as_list(group_names)
    if len(names) != len(samples):
        raise ArgumentError(f"group_names= has {len(names)} names for {len(samples)} groups; give one for each")
    places, step = places_of(at, len(samples)), 1 if vertical else -1
    ax = latest_axes(ax, "stripchart") if add else new_axes(ax)
    set_frame(ax, look, None, *(() if add else (groups, values)[::step]))
    random = np.random.default_rng(0)  # the user's random stream is left alone
    marks = {name: value for name, value in look.items() if name in Marks.__annotations__}
    for k, (sample, place) in enumerate(zip(samples, places, strict=True)):
        sample = sample[np.isfinite(sample)]
        shift = random.uniform(-spread, spread, len(sample)) * (method == "jitter")
        if method == "stack" and len(sample):
            ties = pd.Series(sample).groupby(sample).cumcount().to_numpy()
            shift = ties * min(0.06 * rise * (len(samples) + 0.2), 0.55 / max(ties.max(), 1))
        across, up = (place + shift, sample)[::step]
        draw_marks(ax, across, up, {name: recycled(value, k) for name, value in marks.items()})
    if not add:
        name_groups(ax, names, places, not vertical)
    return finish(ax)


def dotchart(
    x: Any,
    labels: Any = None,
    groups: Any = None,
    *,
    color: Any = None,
    gcolor: Any = "black",
    lcolor: Any = "gray",
    ax: Axes | None = None,
    **look: Unpack[Look],
) -> Figure:
    """Cleveland's dot chart: a named line for each value, from the bottom up, under `groups` or a matrix's columns.

    >>> figure = dotchart(data("mtcars").mpg.sort_values(), xlab="Miles per gallon")
    >>> figure.axes[0].get_yticklabels()[-1].get_text()
    'Toyota Corolla'
    """
    check_names("dotchart", look, Look)
    values, rows, columns = labelled(x, "dotchart")
    names = as_list(labels) if labels is not None else rows or [""] * len(values)
    if len(names) != len(values):
        raise ArgumentError(f"labels= has {len(names)} names for {len(values)} values; give one for each")
    codes, headings = np.ones(values.size), []
    if groups is not None:
        factor = as_groups(variable(groups, "groups"))
        codes, headings = factor.values, list(factor.levels or ())
        if len(codes) != values.size or np.isnan(codes).any():
            raise ArgumentError(f"groups= should give the group of each of the {values.size} values")
    elif values.ndim == 2:
        codes = np.arange(1.0, values.shape[1] + 1).repeat(len(values))
        headings = columns or [str(k + 1) for k in range(values.shape[1])]
    heights = np.empty(values.size)
    heights[np.argsort(-codes, kind="stable")] = np.arange(1, values.size + 1)
    heights += 2 * (codes.max() - codes)
    ax = new_axes(ax, (6.4, float(np.clip(1 + 0.17 * heights.max(), 4.6, 14))))
    set_frame(ax, look)
    line = {"color": colour(lcolor), "linestyle": ":", "linewidth": 0.8, "zorder": 1}
    ax.hlines(heights, 0, 1, transform=ax.get_yaxis_transform(), **line)
    draw_marks(ax, values.ravel(order="F"), heights, look if color is None else {**look, "col": color})
    tops = {k: heights[codes == k + 1].max() + 1 for k in range(len(headings)) if (codes == k + 1).any()}
    places = [*heights, *tops.values()]
    if look.get("ylim") is None:
        ax.set_ylim(0, max(places) + 1)
    texts = [shortened(name, 40) for name in names * (values.size // len(values)) + [headings[k] for k in tops]]
    size = min(9, panel_points(ax)[1] / (max(places) + 1) / 1.1)
    step = int(np.ceil(5 / size))  # of very many, the names that can be read
    kept = [*range(0, values.size, step), *range(values.size, len(places))]
    ax.set_yticks([places[k] for k in kept], [texts[k] for k in kept], fontsize=max(size, 5), **PLAIN)
    ax.tick_params("y", length=0)
    for k, label in zip(tops, ax.get_yticklabels()[len(kept) - len(tops) :], strict=False):
        label.set(fontweight="bold", color=colour(recycled(gcolor, k)))
    return finish(ax)
