"""What `plot` draws for data: a formula, two vectors, one vector or a frame."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from pyreg.base.arrays import Floats
from pyreg.base.call_site import written_arguments
from pyreg.base.errors import ArgumentError, DataError, LimitError
from pyreg.language.terms import Formula
from pyreg.plots.colours import colour
from pyreg.plots.graphics.boxes import draw_boxes, split
from pyreg.plots.graphics.histogram import bin_codes, draw_bars, histogram
from pyreg.plots.graphics.matrix import draw_pairs
from pyreg.plots.graphics.tables import name_spaced, plot_table
from pyreg.plots.inputs import (
    NumberList,
    Plotted,
    coordinates,
    formula_variables,
    frame_variables,
    is_frame,
    on_subset,
    with_columns,
)
from pyreg.plots.marks import add_key, draw_marks
from pyreg.plots.options import Look, Titles, as_list, check_names, set_frame
from pyreg.plots.style import FILL, POINT, add_legend, finish, group_colour, new_panels, set_categories, shortened
from pyreg.report.printed import OneWayTable, TwoWayTable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_CLASSES = 20


def plot_data(
    x: Any, y: Any = None, data: Any = None, *, subset: Any = None, ax: Any = None, **look: Unpack[Look]
) -> Figure:
    """Plot y against x, as R does for their kinds: points for numbers, boxes for a factor x, shares for a factor y.

    A formula with several predictors gets a panel for each, and a frame of three or more columns gets `pairs`.
    """
    if y is None and data is None and subset is None and isinstance(x, OneWayTable | TwoWayTable):
        return plot_table(x, (written_arguments("plot", ("x",)) or {}).get("x", "x"), ax, look)
    check_names("plot", look, Look)
    response, columns = None, None
    if isinstance(x, str | Formula):
        if y is not None and data is not None:
            raise ArgumentError("plot() takes one data frame after a formula; name the other arguments")
        data = y if data is None else data
        response, columns = formula_variables(x, data, subset)
    elif data is not None:
        raise ArgumentError('data= goes with a formula, as in plot("y ~ x", data=d)')
    elif y is None and is_frame(x) and not (isinstance(x, Mapping) and "x" in x and "y" in x):
        data, columns = x, frame_variables(x)
    options = on_subset(with_columns(look, data), x, data, subset)
    if columns is None:
        written = written_arguments("plot", ("x", "y")) or {}
        pairs = [coordinates(x, y, (written.get("x", "x"), written.get("y", "y")))]
    elif response is not None:
        pairs = [coordinates(predictor, response) for predictor in columns] or [coordinates(response, None)]
    elif len(columns) > 2:
        if ax is not None:
            raise ArgumentError("a matrix of scatter plots makes its own figure; leave out ax=, or plot two columns")
        return draw_pairs(columns, options)
    else:
        pairs = [coordinates(columns[0], columns[1] if len(columns) == 2 else None)]
    panels = new_panels(len(pairs), ax)
    for panel, (across, up) in zip(panels, pairs, strict=True):
        _draw(panel, across, up, options)
    return finish(panels[-1])


def _draw(ax: Axes, x: Plotted, y: Plotted, look: Mapping[str, Any]) -> None:
    present = np.isfinite(x.values) & np.isfinite(y.values)
    if not present.any() and not (len(present) == 1 and look.get("xlim") is not None and look.get("ylim") is not None):
        raise DataError(f"no row has finite values of both {x.label!r} and {y.label!r}, so there is nothing to plot")
    if x.levels is None and y.levels is None:
        set_frame(ax, look, None, x.label, y.label)
        draw_marks(ax, x.values, y.values, look)
        set_date_axes(ax, x, y)
        add_key(ax, look)
        return
    check_names("plot of a factor: plot", look, Titles, also=["col"])
    if y.levels is None:
        set_frame(ax, look, None, x.label, y.label)
        draw_boxes(ax, split(y.values, x), x.levels or (), col=look.get("col", FILL))
    elif x.is_index:
        set_frame(ax, look, None, y.label, "Count")
        at = np.arange(1, len(y.levels) + 1)
        counts = np.bincount(y.values[present].astype(int), minlength=len(at) + 1)[1:]
        draw_bars(ax, at - 0.4, at + 0.4, 0, counts, [colour(each) for each in as_list(look.get("col", FILL))], POINT)
        set_categories(ax, y.levels, at)
    else:
        set_frame(ax, look, None, x.label, f"Share of {y.label}")
        _draw_shares(ax, x, y, present, look)


def set_date_axes(ax: Axes, x: Plotted, y: Plotted) -> None:
    """Write dates on the axes that hold them."""
    for axis, shown in ((ax.xaxis, x), (ax.yaxis, y)):
        if shown.day:
            from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num, num2date

            epoch, locator = date2num(np.datetime64(0, "s")), AutoDateLocator(minticks=3, maxticks=7)
            first, last = np.sort(axis.get_view_interval()) / shown.day + epoch
            days = [day for day in locator.tick_values(num2date(first), num2date(last)) if first <= day <= last]
            formatter = ConciseDateFormatter(locator)
            axis.set_ticks((np.array(days) - epoch) * shown.day, formatter.format_ticks(days))
            if period := formatter.get_offset():
                axis.label.set_text(f"{axis.label.get_text()} ({period})")


def _draw_shares(ax: Axes, x: Plotted, y: Plotted, present: Any, look: Mapping[str, Any]) -> None:
    """R's spine plot: a bar for each level or bin of x, as wide as its count, split by the levels of y."""
    classes, values = y.levels or (), x.values[present]
    if len(classes) > _MOST_CLASSES:
        raise LimitError(f"{y.label!r} has {len(classes):,} levels, too many to show as shares; is it a number?")
    if x.levels is None:
        edges = histogram(values).breaks
        codes, names = bin_codes(values, edges), [""] * (len(edges) - 1)
    else:
        codes, names = values.astype(int) - 1, list(x.levels)
    cells = codes * len(classes) + y.values[present].astype(int) - 1
    table = np.bincount(cells, minlength=len(names) * len(classes)).reshape(len(names), -1)
    totals = table.sum(axis=1)
    rights, widths = totals.cumsum() / totals.sum(), totals / totals.sum()
    shares = table / np.maximum(totals, 1)[:, None]
    fills = [colour(each) for each in as_list(look["col"])] if "col" in look else None
    bars = [
        draw_bars(
            ax, rights - widths, rights, top - share, top, fills[k % len(fills)] if fills else group_colour(k), "w"
        )
        for k, (share, top) in enumerate(zip(shares.T, shares.cumsum(axis=1).T, strict=True))
    ]
    if x.levels is None:  # as in R, the breaks stand between the bars
        name_spaced(ax, [f"{edge:g}" for edge in edges], np.append(0, rights))
    else:
        name_spaced(ax, [names[bar] for bar in np.flatnonzero(totals)], (rights - widths / 2)[totals > 0])
    ax.margins(0)
    keys = [shortened(name, 24) for name in classes]
    add_legend(ax, bars[::-1], keys[::-1], y.label, loc="upper left", bbox_to_anchor=(1, 1))


@dataclass(slots=True, repr=False, eq=False)
class Coordinates(NumberList):
    """Points, as `plot` and `lines` take them."""

    x: Floats
    y: Floats

    def plot(self, **look: Any) -> Any:
        """Draw the points, with the graphical parameters of `plot`."""
        return plot_data(self, **look)
