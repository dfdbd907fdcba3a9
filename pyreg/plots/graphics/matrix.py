"""Scatter plot matrices."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_count, check_positive, checked, match_option
from pyreg.base.errors import ArgumentError, DataError, LimitError
from pyreg.language.terms import Formula
from pyreg.plots.colours import colour
from pyreg.plots.graphics.histogram import draw_bars, histogram
from pyreg.plots.inputs import (
    Plotted,
    as_groups,
    coordinates,
    formula_variables,
    frame_variables,
    variable,
    with_columns,
)
from pyreg.plots.marks import draw_line, draw_marks, draw_smooth
from pyreg.plots.options import Marks, as_list, check_names, stroke
from pyreg.plots.style import (
    ACCENT,
    FILL,
    INK,
    PLAIN,
    POINT,
    finish,
    group_colour,
    latest_axes,
    new_figure,
    scatter,
    set_heading,
    shortened,
    style_axes,
    wrapped,
)
from pyreg.report.arrays import RVector

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


_MOST_COLUMNS = 20
_MOST_GROUPS = 8
_LAYOUT = ("main", "labels", "panel", "lower_panel", "upper_panel", "gap")


def pairs(
    x: Any,
    data: Any = None,
    *,
    labels: Sequence[str] | None = None,
    main: str | None = None,
    col: Any = None,
    pch: Any = None,
    cex: Any = None,
    **options: Any,
) -> Any:
    """A matrix of scatter plots of a frame's columns, or of "~ a + b + c" in `data`. Factors show as level numbers.

    `panel(x, y, **look)` draws each plot, as `panel_smooth` does. `lower_panel` and `upper_panel` do so for one half,
    or as None leave it empty. `gap` scales the space between plots.
    For the result of `emmeans`, it gives the pairwise differences instead, and `options` are those of `x.pairs()`.

    >>> iris = data("iris")
    >>> figure = pairs("~ Sepal.Length + Petal.Length + Petal.Width", iris, col=iris.Species)
    >>> len(figure.axes)
    9
    """
    look = {"main": main, "labels": labels, "col": col, "pch": pch, "cex": cex}
    if hasattr(type(x), "pairs"):
        given = {name: value for name, value in look.items() if value is not None}
        return x.pairs(*([] if data is None else [data]), **given, **options)
    return draw_pairs(_columns(x, data), with_columns(look | options, x if data is None else data))


def draw_pairs(columns: list[Plotted], look: Mapping[str, Any]) -> Figure:
    """The matrix of scatter plots, with the names on its diagonal."""
    if extra := [name for name in look if name not in (*_LAYOUT, "col", "pch", "cex")]:
        raise ArgumentError(f"a matrix of scatter plots takes main, col, pch, cex, panel and gap, but not {extra[0]!r}")
    names = [column.label for column in columns] if look.get("labels") is None else as_list(look["labels"])
    if len(names) != len(columns):
        raise ArgumentError(f"labels= has {len(names)} names for {len(columns)} columns; give one for each")
    marks = {name: value for name, value in look.items() if name not in _LAYOUT and value is not None}
    for row, column, ax in _grid(columns, look.get("main"), check_positive("gap", look.get("gap", 1), or_zero=True)):
        half = "lower_panel" if row > column else "upper_panel"
        if row == column:
            _write(ax, wrapped(names[row], 14), 0.5)
        elif (panel := look.get(half, look.get("panel"))) is None and half in look:
            ax.set_frame_on(False)
        else:
            own = {"cex": 0.7} | marks if panel in (None, panel_smooth) else marks
            draw_panel(ax, panel, columns[column].values, columns[row].values, own)
    return finish(ax)


def draw_panel(ax: Axes, panel: Any, x: Any, y: Any, look: Mapping[str, Any]) -> None:
    """Points; or what the user's `panel` function adds to the latest plot, which `ax` becomes."""
    if panel is None:
        draw_marks(ax, x, y, look)
    elif callable(panel):
        finish(ax)
        panel(x.view(RVector).copy(), y.view(RVector).copy(), **look)
    else:
        raise ArgumentError("panel= should be a function of x and y, such as panel_smooth")


@checked
def panel_smooth(
    x: Any,
    y: Any,
    *,
    col_smooth: Any = ACCENT,
    span: float = 2 / 3,
    iter: int = 3,
    ax: Axes | None = None,
    **look: Unpack[Marks],
) -> Figure:
    """Add points and their lowess smooth to the latest plot: a `panel` for `pairs` and `coplot`.

    >>> figure = pairs(data("trees"), panel=panel_smooth)
    >>> figure.axes[1].lines[-1].get_gid()
    'smooth'
    """
    check_names("panel_smooth", look, Marks)
    across, up = coordinates(x, y)
    span, iterations = check_positive("span", span), check_count("iter", iter, least=0)
    ax = latest_axes(ax, "panel_smooth")
    draw_marks(ax, across.values, up.values, look)
    line = stroke({**look, "col": col_smooth}, default=ACCENT)
    draw_smooth(ax, across.values, up.values, span, iterations, **line)
    return finish(ax)


@checked
def pairs_panels(
    x: Any,
    data: Any = None,
    *,
    by: Any = None,
    smooth: bool = True,
    lm: bool = False,
    method: str = "pearson",
    digits: int = 2,
    hist_col: Any = FILL,
    main: str | None = None,
) -> Figure:
    """Scatter plots below the diagonal, histograms on it and correlations above, after psych's pairs.panels.

    `by`, a column's name or a vector, colours the points by group and adds each group's correlation. Each scatter plot
    has a lowess `smooth` or, with `lm=True`, the least-squares line. Correlations use the rows complete in each pair.

    >>> figure = pairs_panels(data("iris"), by="Species")
    >>> figure.axes[1].texts[0].get_text()
    '-0.12'
    """
    method = match_option("method", method, ["pearson", "spearman", "kendall"])
    columns = [column for column in _columns(x, data) if not (isinstance(by, str) and column.label == by)]
    groups = _groups(by, x if data is None else data, len(columns[0].values))
    members = [groups.values == k for k, _ in enumerate(groups.levels or (), 1)] if groups else []
    table = pd.DataFrame({place: column.values for place, column in enumerate(columns)})
    correlations = [part.corr(method).to_numpy() for part in [table, *(table[rows] for rows in members)]]
    for row, column, ax in _grid(columns, main):
        across, up = columns[column].values, columns[row].values
        if row == column:
            _draw_distribution(ax, columns[row], colour(hist_col))
        elif row < column:
            _write_correlations(ax, [each[row, column] for each in correlations], groups, digits)
        else:
            size: dict[str, Any] = {"markersize": float(np.interp(np.log10(len(up)), [1.7, 4], [4, 1.8]))}
            for k, rows in enumerate(members):
                scatter(ax, across[rows], up[rows], group_colour(k), crowd=len(up), **size)
            if not members:
                scatter(ax, across, up, **size)
            _draw_trend(ax, across, up, smooth, lm, INK if members else ACCENT)
    return finish(ax)


def _columns(x: Any, data: Any) -> list[Plotted]:
    if isinstance(x, str | Formula):
        response, predictors = formula_variables(x, data)
        return predictors if response is None else [response, *predictors]
    if data is not None:
        raise ArgumentError('data= goes with a formula, as in pairs("~ a + b + c", data=d)')
    return frame_variables(x)


def _groups(by: Any, data: Any, count: int) -> Plotted | None:
    if by is None:
        return None
    name = f"`{by}`" if isinstance(by, str) and by in getattr(data, "columns", ()) else by
    groups = as_groups(formula_variables(f"~ {name}", data)[1][0] if isinstance(by, str) else variable(by, "by"))
    if len(groups.values) != count:
        raise ArgumentError(f"by= has {len(groups.values)} values for {count} rows; give one for each row")
    if len(groups.levels or ()) > _MOST_GROUPS:
        raise LimitError(f"by= gives {len(groups.levels or ())} groups; at most {_MOST_GROUPS} can be told apart")
    return groups


def _grid(columns: list[Plotted], main: str | None, gap: float = 1) -> Iterator[tuple[int, int, Axes]]:
    """Each panel with its row and column. Margins are fixed: a layout engine takes seconds over so many panels."""
    count = len(columns)
    if count < 2:
        raise DataError("a matrix of scatter plots needs at least two columns")
    if count > _MOST_COLUMNS:
        raise LimitError(f"{count} columns are too many for a matrix of scatter plots; choose up to {_MOST_COLUMNS}")
    limits = [padded_limits(column) for column in columns]
    side = max(6.0, min(1.7 * count, 8 + 0.5 * count)) + 0.9
    figure = new_figure((side, side))
    margins = {
        "left": 0.7 / side,
        "bottom": 0.7 / side,
        "right": 1 - 0.2 / side,
        "top": 1 - (0.55 if main else 0.2) / side,
    }
    grid = figure.add_gridspec(count, count, wspace=0.08 * gap, hspace=0.08 * gap, **margins)
    for row, column in np.ndindex(count, count):
        ax = style_axes(figure.add_subplot(grid[row, column], xlim=limits[column], ylim=limits[row]))
        ax.spines[:].set(visible=True, color="#BBBBBB")
        ax.tick_params(labelsize=8)
        for axis, shown, outer in ((ax.xaxis, column, row == count - 1), (ax.yaxis, row, column == 0 and row > 0)):
            axis.set_ticks(_ticks(columns[shown], limits[shown], 5 if count < 8 else 3) if outer else [])
        if row == count - 1 and max(map(abs, limits[column])) >= 1000:
            ax.tick_params("x", labelrotation=45)
        if main is not None and row == column == 0:
            set_heading(ax, main)
        yield row, column, ax


def padded_limits(column: Plotted) -> tuple[float, float]:
    finite = column.values[np.isfinite(column.values)]
    if not len(finite):
        raise DataError(f"{column.label!r} has no finite values; leave that column out")
    margin = 0.5 if column.levels else 0.06 * np.ptp(finite) or 0.5
    return finite.min() - margin, finite.max() + margin


def _ticks(column: Plotted, limits: tuple[float, float], most: int) -> list[float]:
    from matplotlib.ticker import MaxNLocator

    ticks = MaxNLocator(most, steps=[1, 2, 5, 10], integer=bool(column.levels)).tick_values(*limits)
    edge = 0.04 * (limits[1] - limits[0])  # a number at the very edge would run into the next panel's
    return [tick for tick in ticks if limits[0] + edge <= tick <= limits[1] - edge]


def _write(ax: Axes, text: str, height: float, **font: Any) -> None:
    """Centred text, made smaller if it is too wide for the panel."""
    room = ax.bbox.width * 72 / ax.figure.dpi
    font["fontsize"] = min(font.get("fontsize", 11), room / 0.62 / max(1, *map(len, text.split("\n"))))
    ax.text(0.5, height, text, transform=ax.transAxes, ha="center", va="center", **font, **PLAIN)


def _draw_distribution(ax: Axes, column: Plotted, fill: Any) -> None:
    values = column.values[np.isfinite(column.values)]
    bins = histogram(values, np.arange(len(column.levels) + 1) + 0.5 if column.levels else "Sturges")
    draw_bars(ax, bins.breaks[:-1], bins.breaks[1:], 0, bins.counts, fill, POINT)
    ax.set_ylim(0, 1.35 * bins.counts.max())
    _write(ax, shortened(column.label, 22), 0.88, fontsize=10)


def _write_correlations(ax: Axes, values: list[float], groups: Plotted | None, digits: int) -> None:
    texts = [f"{value:.{digits}f}" if value == value else "NA" for value in values]
    heights = np.linspace(1, 0, len(texts) + 2)[1:-1]
    _write(ax, texts[0], heights[0], fontsize=14 if len(texts) < 6 else 10)
    for k, level in enumerate(groups.levels or () if groups else ()):
        _write(ax, f"{shortened(level, 12)}: {texts[k + 1]}", heights[k + 1], fontsize=8.5, color=group_colour(k))


def _draw_trend(ax: Axes, x: Any, y: Any, smooth: bool, straight: bool, ink: str) -> None:
    present = np.isfinite(x) & np.isfinite(y)
    if straight and present.any() and np.ptp(x[present]) > 0:
        centred = x[present] - x[present].mean()
        slope = centred @ y[present] / (centred @ centred)
        draw_line(ax, y[present].mean() - slope * x[present].mean(), slope, color=ink, linewidth=1.2)
    elif smooth and not straight:
        draw_smooth(ax, x, y, color=ink, linewidth=1.2)
