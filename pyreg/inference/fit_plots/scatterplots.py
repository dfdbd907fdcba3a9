"""car's scatter plots, with a least-squares line and a smooth."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import checked
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, FormulaError
from pyreg.inference.fit_plots.diagnostics import label_count
from pyreg.inference.fit_plots.quantiles import labelled_places
from pyreg.language.terms import Formula, read_formula
from pyreg.plots import style
from pyreg.plots.graphics.matrix import draw_pairs
from pyreg.plots.inputs import Plotted, as_groups, coordinates, formula_variables, frame_variables, numbers
from pyreg.plots.labels import label_points, largest
from pyreg.plots.marks import draw_marks, draw_smooth
from pyreg.plots.options import Titles, check_names, set_frame

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MARKS = ("col", "pch", "cex")


@checked
def scatterplot(
    x: Any,
    y: Any = None,
    *,
    data: Any = None,
    regLine: bool = True,
    smooth: bool = True,
    boxplots: Any = None,
    legend: bool = True,
    id: Any = False,
    ax: "Axes | None" = None,
    **look: Any,
) -> "Figure":
    """Plot `"y ~ x"`, `"y ~ x | group"` or two vectors, with each group's least-squares line and lowess smooth.

    `boxplots` is "xy" (the default without groups), "x", "y" or False. `id` names that many points (True for 2),
    the farthest from the centre by Mahalanobis distance, and prints their places.

    >>> scatterplot("prestige ~ income | type", data=data("Prestige")).axes[0].get_xlabel()
    'income'
    """
    check_names("scatterplot", look, Titles, _MARKS)
    group = None
    if isinstance(x, str | Formula):
        if y is not None and data is not None:
            raise ArgumentError("with a formula, give the data once: as the second argument or as data=")
        up, others, group = _read(x, data := y if data is None else data)
        if up is None or len(others) != 1:
            raise FormulaError(f"scatterplot() takes a formula like y ~ x or y ~ x | group, not {x}")
        across = others[0]
    elif data is not None:
        raise ArgumentError('data= goes with a formula, as in scatterplot("y ~ x", data=d)')
    else:
        across, up = coordinates(x, y)
    sides = ("xy" if group is None else "") if boxplots is None else "xy" if boxplots is True else boxplots or ""
    if sides not in ("xy", "x", "y", ""):
        raise ArgumentError(f'boxplots={boxplots!r} should be "xy", "x", "y" or False')
    points, ax = np.array([numbers(across, "x").values, numbers(up, "y").values]), style.new_axes(ax)
    set_frame(ax, look, None, across.label, up.label)
    _draw(ax, points[0], points[1], group, regLine, smooth, {name: look[name] for name in _MARKS if name in look})
    for side, values in zip("xy", points, strict=True):
        if side in sides:
            _draw_box(ax, side, values[np.isfinite(values)])
    if group is not None and legend:
        _add_key(ax, group)
    if count := label_count(id):
        rows = _farthest(points, count)
        names = data.index[rows] if isinstance(data, pd.DataFrame) else rows + 1
        label_points(ax, points[0, rows], points[1, rows], names)
        places = np.isfinite(points).all(axis=0).cumsum()[rows] - 1  # among the complete rows, as in car
        print(labelled_places(style.figure_of(ax), places, list(map(str, names))))
    return style.finish(ax)


@checked
def scatterplotMatrix(
    x: Any, data: Any = None, *, regLine: bool = True, smooth: bool = True, main: str | None = None, **marks: Any
) -> "Figure":
    """`scatterplot`'s points and lines for each pair of a frame's columns, or of `"~ a + b + c | group"`.

    >>> len(scatterplotMatrix("~ prestige + income + education", data=data("Duncan")).axes)
    9
    """
    check_names("scatterplotMatrix", marks, None, _MARKS)
    if isinstance(x, str | Formula):
        response, columns, group = _read(x, data)
        columns = columns if response is None else [response, *columns]
    elif data is not None:
        raise ArgumentError('data= goes with a formula, as in scatterplotMatrix("~ a + b", data=d)')
    else:
        columns, group = frame_variables(x), None

    def panel(x: Any, y: Any) -> None:
        ax = style.latest_axes(None, "scatterplotMatrix")
        _draw(ax, np.asarray(x), np.asarray(y), group, regLine, smooth, {"cex": 0.7} | marks)

    figure = draw_pairs(columns, {"main": main, "panel": panel})
    if group is not None:
        _add_key(figure.axes[0], group)
    return figure


def _read(formula: Any, data: Any) -> tuple[Plotted | None, list[Plotted], Plotted | None]:
    text, bar, by = str(read_formula(formula)).partition("|")
    groups = formula_variables(f"~ {by}", data)[1] if bar else []
    if len(groups) > 1:
        raise FormulaError("one grouping goes after the bar; interaction(a, b) joins factors")
    return *formula_variables(text, data), as_groups(groups[0]) if groups else None


def _draw(ax: "Axes", x: Floats, y: Floats, group: Plotted | None, line: bool, smooth: bool, marks: Any) -> None:
    if group is not None and "col" in marks:
        raise ArgumentError("the groups set the colours, so col= cannot")
    codes = np.ones(len(x)) if group is None else group.values
    for code in np.unique(codes[codes == codes]).astype(int):
        own = np.where(codes == code, y, np.nan)
        colour, rows = style.ACCENT if group is None else style.group_colour(code - 1), np.isfinite(x + own)
        draw_marks(ax, x, own, marks, style.POINT if group is None else colour)
        if rows.any() and np.ptp(x[rows]):
            if line:
                across = np.linspace(x[rows].min(), x[rows].max(), 100)  # so that it curves on a log axis
                ax.plot(across, np.polynomial.Polynomial.fit(x[rows], y[rows], 1)(across), color=colour, gid="line")
            if smooth:
                draw_smooth(ax, x[rows], y[rows], color=colour, linestyle="--")


def _draw_box(ax: "Axes", side: str, values: Floats) -> None:
    """A slim box plot along the inside of an axis."""
    low, middle, high = np.quantile(values, [0.25, 0.5, 0.75])
    inside = values[np.abs(values - (low + high) / 2) <= 2 * (high - low)]
    transform = ax.get_xaxis_transform() if side == "x" else ax.get_yaxis_transform()
    strokes = (([inside.min(), inside.max()], 1, style.POINT), ([low, high], 5, style.POINT))
    for ends, width, colour in strokes:
        at = (ends, [0.015] * 2) if side == "x" else ([0.015] * 2, ends)
        ax.plot(*at, transform=transform, color=colour, linewidth=width, solid_capstyle="butt", gid="box")
    at = ([middle], [0.015]) if side == "x" else ([0.015], [middle])
    ax.plot(*at, transform=transform, color="white", marker="|" if side == "x" else "_", gid="box")


def _add_key(ax: "Axes", group: Plotted) -> None:
    from matplotlib.lines import Line2D

    levels = list(group.levels or ())
    handles = [Line2D([], [], marker="o", color=style.group_colour(code)) for code in range(len(levels))]
    style.add_legend(ax, handles, levels, group.label)


def _farthest(points: Floats, count: int) -> Any:
    rows = np.flatnonzero(np.isfinite(points).all(axis=0))
    centred = points[:, rows] - points[:, rows].mean(axis=1, keepdims=True)
    return np.sort(rows[largest((np.linalg.pinv(centred).T * centred).sum(axis=0), count)])
