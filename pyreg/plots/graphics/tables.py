"""Plots of tables: bars, spikes and mosaics."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import pandas as pd

from pyreg.base.arguments import checked
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, DataError, LimitError
from pyreg.language.terms import Formula
from pyreg.plots.colours import colour
from pyreg.plots.graphics.additions import legend as add_key
from pyreg.plots.graphics.histogram import draw_bars
from pyreg.plots.inputs import as_groups, formula_variables, numbers
from pyreg.plots.marks import draw_marks
from pyreg.plots.options import Look, Titles, as_list, check_names, set_frame
from pyreg.plots.panel import font
from pyreg.plots.style import (
    FILL,
    PALETTE,
    PLAIN,
    POINT,
    add_legend,
    finish,
    latest_axes,
    new_axes,
    panel_points,
    set_categories,
    shortened,
)
from pyreg.rbase.columns import numeric_matrix

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_BARS = 100_000


class Midpoints(np.ndarray):
    """Where the bars of a `barplot` stand; `figure` is the plot."""

    figure: Figure

    def __repr__(self) -> str:
        return repr(np.asarray(self))


def labelled(given: Any, function: str) -> tuple[Floats, list[str] | None, list[str] | None]:
    """A vector or matrix of numbers, and the names of its rows and columns if it has any."""
    if isinstance(given, Mapping):
        given = pd.Series(given)
    if np.ndim(given) == 2:
        given = given if hasattr(given, "shape") else np.array(given)
        values = numeric_matrix(given, function)
    else:
        values = numbers(as_list(given) if np.ndim(given) == 0 else given, function).values
    if not values.size:
        raise DataError(f"{function}() has no values to draw")
    if values.size > _MOST_BARS:
        raise LimitError(f"{function}() draws at most {_MOST_BARS:,} values, not {values.size:,}")
    rows, columns = (getattr(given, side, None) for side in ("index", "columns"))
    return values, _names(rows), _names(columns)


def _names(index: Any) -> list[str] | None:
    if not isinstance(index, pd.Index) or isinstance(index, pd.RangeIndex):
        return None
    return [f"{name:.15g}" if isinstance(name, float) else str(name) for name in index]


@checked
def barplot(
    height: Any,
    width: Any = 1,
    space: Any = None,
    names_arg: Any = None,
    legend_text: Any = None,
    beside: bool = False,
    horiz: bool = False,
    *,
    col: Any = None,
    border: Any = POINT,
    legend: Any = None,
    args_legend: Mapping[str, Any] | None = None,
    cex_names: float | None = None,
    axisnames: bool = True,
    plot: bool = True,
    add: bool = False,
    ax: Axes | None = None,
    **look: Unpack[Titles],
) -> Midpoints:
    """A bar for each value of a vector or table; the columns of a matrix are stacked, or stand `beside` each other.

    Returns the bars' midpoints, with the plot as `.figure`. `legend_text=True` names the rows of a matrix.

    >>> barplot(table(data("mtcars").cyl)).round(1).tolist()
    [0.7, 1.9, 3.1]
    """
    check_names("barplot", look, Titles)
    values, rows, columns = labelled(height, "barplot")
    is_matrix = values.ndim == 2
    grouped, table = is_matrix and beside, values if is_matrix else values[None, :]
    count = table.size if grouped else table.shape[1]
    widths = np.resize(numbers(as_list(width), "width").values, count)
    gaps = numbers(as_list(([0, 1] if grouped else 0.2) if space is None else space), "space").values
    if grouped and len(gaps) == 2:
        gaps = np.where(np.arange(count) % len(table), gaps[0], gaps[1])
    rights = (np.resize(gaps, count) * widths.mean() + widths).cumsum()
    middles = rights - widths / 2
    found = (middles.reshape(table.shape, order="F") if grouped else middles).view(Midpoints)
    if not plot:
        return found
    names = as_list(names_arg) if names_arg is not None else columns if is_matrix else rows
    places = np.asarray(found).mean(axis=0) if grouped and len(names or ()) != count else middles
    if names is not None and len(names) != len(places):
        raise ArgumentError(f"names_arg= has {len(names)} names for {len(places)} bars; give one for each")
    fills = as_list((PALETTE[: len(table)] if is_matrix else FILL) if col is None else col)
    ax = latest_axes(ax, "barplot") if add else new_axes(ax)
    set_frame(ax, {"xaxs" if horiz else "yaxs": "i", **look} if "yx"[horiz] + "lim" in look else look)
    edges = [colour(each) for each in as_list(border)]
    if is_matrix and not beside:
        tops = table.cumsum(axis=0)
        for row, top in enumerate(tops):
            bottom = tops[row - 1] if row else 0
            draw_bars(ax, rights - widths, rights, bottom, top, [colour(fills[row % len(fills)])], edges, horiz)
    else:
        shades = [colour(each) for each in fills]
        draw_bars(ax, rights - widths, rights, 0, table.ravel(order="F"), shades, edges, horiz)
    if not add:
        axis = ax.yaxis if horiz else ax.xaxis
        axis.set_tick_params(length=0, **({} if cex_names is None else {"labelsize": font(9, cex_names)["fontsize"]}))
        if names is not None and axisnames:
            axis.set_tick_params(label1On=look.get("yaxt" if horiz else "xaxt") != "n")
            set_categories(ax, names, places, "xy"[horiz])
        else:
            axis.set_ticks([])
    keys = legend if legend_text is None else legend_text
    if (keys := rows if keys is True else None if keys is False else keys) is not None:
        step = -1 if is_matrix and beside == horiz else 1  # in the order in which the bars are seen
        inks = [fills[k % len(fills)] for k in range(len(as_list(keys)))][::step]
        add_key(**{"legend": as_list(keys)[::step], "fill": inks, "ax": ax, **(args_legend or {})})
        if not args_legend:
            ax.get_legend().set(loc="upper left", bbox_to_anchor=(1, 1))  # type: ignore[union-attr]
    found.figure = finish(ax)
    return found


def plot_table(counts: Any, label: str, ax: Any, look: Mapping[str, Any]) -> Figure:
    """What `plot` draws for a table: a spike for each count of one factor, and a mosaic of two."""
    if counts.ndim == 2:
        return mosaicplot(counts, ax=ax, **look)
    check_names("plot", look, Look)
    values, names, _ = labelled(counts, "plot")
    names = names or [str(name) for name in counts.index]
    at = np.asarray(pd.to_numeric(names, errors="coerce"), dtype=float)
    is_numbers = np.isfinite(at).all()
    at = at if is_numbers else np.arange(1.0, len(values) + 1)
    ax = new_axes(ax)
    set_frame(ax, look, None, counts.index.name or "", label)
    draw_marks(ax, at, values, {"type": "h", "lwd": 2, **look})
    if is_numbers:
        name_spaced(ax, names, at, np.ptp(ax.get_xlim()))
    else:
        set_categories(ax, names, at)
    return finish(ax)


def name_spaced(ax: Axes, names: Sequence[str], at: Floats, span: float = 1) -> None:
    """Name ticks that stand unevenly along an axis of length `span`: slanted if that shows more, and never touching."""
    texts, points = [shortened(name, 24) for name in names], at / span * 0.8 * panel_points(ax)[0]
    level, slanted = (_apart(points, widths) for widths in ([5.6 * len(text) + 4 for text in texts], [15] * len(at)))
    is_slanted = len(slanted) > len(level) and max(map(len, texts)) > 4
    kept = slanted if is_slanted else level
    slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if is_slanted else {}
    ax.set_xticks(at[kept], [texts[k] for k in kept], **slant, **PLAIN)


def _apart(places: Floats, widths: Sequence[float]) -> list[int]:
    kept: list[int] = []
    for k in places.argsort(kind="stable").tolist():
        if not kept or places[k] - places[kept[-1]] >= (widths[k] + widths[kept[-1]]) / 2:
            kept.append(k)
    return kept


def mosaicplot(
    x: Any, data: Any = None, *, color: Any = None, col: Any = None, ax: Axes | None = None, **look: Unpack[Titles]
) -> Figure:
    """A mosaic of a two-way table, or of "~ a + b" in `data`: each tile's area is in proportion to its count.

    >>> mosaicplot("~ cyl + am", data("mtcars")).axes[0].get_xlabel()
    'cyl'
    """
    check_names("mosaicplot", look, Titles)
    if isinstance(x, str | Formula):
        response, factors = formula_variables(x, data)
        groups = [as_groups(each) for each in ([] if response is None else [response]) + factors]
        columns = [pd.Categorical.from_codes(np.nan_to_num(g.values).astype(int) - 1, g.levels) for g in groups]
        x = pd.crosstab(*columns, rownames=[groups[0].label], colnames=[groups[1].label]) if len(groups) == 2 else None
    elif data is not None:
        raise ArgumentError('data= goes with a formula, as in mosaicplot("~ a + b", data=d)')
    if np.ndim(x) != 2 or any(getattr(side, "nlevels", 1) > 1 for side in getattr(x, "axes", ())):
        raise ArgumentError("mosaicplot() draws two factors: a two-way table, or a formula such as '~ a + b'")
    counts, rows, names = labelled(x, "mosaicplot")
    if not (counts >= 0).all() or not counts.any():
        raise DataError("mosaicplot() needs counts: none negative or missing, and not all zero")
    totals = counts.sum(axis=1)
    widths, gap = totals / totals.sum(), min(0.02, 0.2 / len(totals))
    rights = (widths * (1 - gap * (len(totals) - 1)) + gap).cumsum() - gap
    lefts = np.append(0, rights[:-1] + gap)
    shares = counts / np.where(totals > 0, totals, 1)[:, None]
    given = col if color is None else color
    fills = as_list(PALETTE if given is None or given is True else FILL if given is False else given)
    ax = new_axes(ax)
    first, second = (side.name for side in x.axes) if isinstance(x, pd.DataFrame) else (None, None)
    set_frame(ax, look, None, first, None)
    tiles = [
        draw_bars(ax, lefts, rights, 1 - end, 1 - end + share, [colour(fills[k % len(fills)])], "w")
        for k, (share, end) in enumerate(zip(shares.T, shares.cumsum(axis=1).T, strict=True))
    ]
    ax.margins(0)
    name_spaced(ax, rows or [str(k + 1) for k in range(len(totals))], (lefts + rights) / 2)
    ax.set_yticks([])
    ax.spines[:].set_visible(False)
    add_legend(ax, tiles, names or range(1, len(tiles) + 1), second, loc="upper left", bbox_to_anchor=(1, 1))
    return finish(ax)
