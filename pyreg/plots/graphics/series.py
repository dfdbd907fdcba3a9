"""Plots of lines: a function's curve, a matrix's columns, and the means of two crossed factors."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_count, checked, match_option
from pyreg.base.call_site import written_arguments
from pyreg.base.errors import ArgumentError, DataError, LimitError
from pyreg.plots.device import current
from pyreg.plots.graphics.annotations import draw_columns, matrix_columns
from pyreg.plots.graphics.scatter import Coordinates
from pyreg.plots.inputs import as_groups, formula_variables, numbers, variable
from pyreg.plots.marks import draw_marks
from pyreg.plots.options import Look, Marks, as_list, check_names, recycled, set_frame, stroke, symbol
from pyreg.plots.style import ACCENT, PALETTE, add_legend, finish, latest_axes, new_axes, set_categories

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_POINTS = 1_000_000
_MOST_TRACES = 60


class Traced(Coordinates):
    """The points of a `curve`; `figure` is the plot."""

    figure: Figure


@checked
def curve(
    expr: Any,
    from_: float | None = None,
    to: float | None = None,
    n: int = 101,
    add: bool = False,
    *,
    xname: str = "x",
    ax: Axes | None = None,
    **look: Unpack[Look],
) -> Traced:
    """Draw a function, or R code in `x`, at `n` points; with `add`, over the latest plot and by default across it.

    Returns the points as `.x` and `.y`, with the plot as `.figure`.

    >>> curve("x^2", 0, 2, n=3).y.tolist()
    [0.0, 1.0, 4.0]
    >>> drawn = curve(lambda x: 2 * x, add=True, col="red")
    """
    check_names("curve", look, Marks if add else Look)
    if check_count("n", n) > _MOST_POINTS:
        raise LimitError(f"n={n:,} is too many points for a curve; give at most {_MOST_POINTS:,}")
    under = latest_axes(ax, "curve") if add else None
    is_log = under.get_xscale() == "log" if under else "x" in look.get("log", "")
    span = look.get("xlim")
    if span is None:
        span = _range_of(under or current().latest) if under or current().latest else (0, 1)
    given = [own if own is not None else recycled(span, end) for end, own in enumerate((from_, to))]
    ends = numbers(given, "from_ and to").values
    if not np.isfinite(ends).all() or (is_log and ends.min() <= 0):
        raise ArgumentError(f"from_= and to= should be finite numbers{' above zero' * is_log}, not {given}")
    x = (np.geomspace if is_log else np.linspace)(ends[0], ends[1], n)
    if callable(expr):
        name = getattr(expr, "__name__", "f")
        label, y = f"{name if name.isidentifier() else 'f'}({xname})", variable(expr(x.copy()), "expr").values
    elif isinstance(expr, str):
        label = f"{expr}({xname})" if expr != xname and expr.replace(".", "_").isidentifier() else expr
        y = formula_variables(f"~ I({label})", pd.DataFrame({xname: x}))[1][0].values
    else:
        raise ArgumentError('curve() needs a function or R code in x, as in curve("x^2", 0, 1)')
    if len(y) != n:
        raise DataError(f"{label} gave {len(y)} values for {n} values of {xname}; it should give one for each")
    ax = under or new_axes(ax)
    if not add:
        set_frame(ax, look, None, xname, label)
    draw_marks(ax, x, y, {"type": "l", **look}, ACCENT if add else None)
    drawn = Traced(x, y)
    drawn.figure = finish(ax)
    return drawn


def _range_of(ax: Axes) -> Any:
    """The horizontal range that a plot was asked to show, without the room at its ends."""
    scale = ax.xaxis.get_transform()
    low, high = scale.transform(ax.get_xlim())
    gain = ax.margins()[0] if ax.get_autoscalex_on() else 0.04  # type: ignore[index]
    room = (high - low) * gain / (1 + 2 * gain)
    return scale.inverted().transform(np.array([low + room, high - room]))


@checked
def matplot(x: Any, y: Any = None, *, add: bool = False, ax: Axes | None = None, **look: Unpack[Look]) -> Figure:
    """Plot each column of `y` against `x`, or against its columns; `type`, `col`, `lty` and `pch` go by column.

    >>> figure = matplot(data("iris").iloc[:, :4], type="l", lty=1)
    >>> len(figure.axes[0].lines)
    4
    """
    check_names("matplot", look, Marks if add else Look)
    across, up = matrix_columns("matplot", x, y)
    written = written_arguments("matplot", ("x", "y")) or {}
    names = written.get("x", "x"), written.get("y", "y")
    ax = latest_axes(ax, "matplot") if add else new_axes(ax)
    if not add:
        set_frame(ax, look, None, *(("", names[0]) if y is None else names))
    draw_columns(ax, across, up, look)
    return finish(ax)


@checked
def interaction_plot(
    x_factor: Any,
    trace_factor: Any,
    response: Any,
    fun: Callable[..., Any] | None = None,
    *,
    legend: bool = True,
    trace_label: str | None = None,
    fixed: bool = False,
    leg_bty: str = "n",
    ax: Axes | None = None,
    **look: Unpack[Look],
) -> Figure:
    """Plot the mean (or `fun`) of the response at each level of `x_factor`, with a line for each of `trace_factor`.

    The legend follows the order of the lines' right ends or, with `fixed`, of the levels.

    >>> teeth = data("ToothGrowth")
    >>> interaction_plot(teeth.dose, teeth.supp, teeth.len).axes[0].get_ylabel()
    'mean of len'
    """
    from matplotlib.lines import Line2D

    check_names("interaction_plot", look, Look)
    names = ("x_factor", "trace_factor", "response")
    written = dict(zip(names, names, strict=True)) | (written_arguments("interaction_plot", names) or {})
    across, trace = (
        as_groups(variable(x_factor, written[names[0]])),
        as_groups(variable(trace_factor, written[names[1]])),
    )
    up, levels, traces = numbers(response, written["response"]), across.levels or (), trace.levels or ()
    if not len(across.values) == len(trace.values) == len(up.values):
        raise DataError("interaction_plot() needs two factors and a response of one length")
    if len(traces) > _MOST_TRACES:
        raise LimitError(f"{trace.label!r} has {len(traces):,} levels, and at most {_MOST_TRACES} lines are drawn")
    if not levels or not traces:
        raise DataError("a factor of interaction_plot() has only missing values")
    cells = np.full((len(levels), len(traces)), np.nan)
    for (row, column), values in pd.Series(up.values).groupby([across.values, trace.values]):
        cells[int(row) - 1, int(column) - 1] = (fun or np.mean)(values.to_numpy())
    marks: dict[str, Any] = {"type": "l", "col": PALETTE, "lty": range(len(traces), 0, -1), "pch": "1234567890", **look}
    kind = match_option("type", marks["type"], ["l", "p", "b", "o"])
    ax, at = new_axes(ax), np.arange(1.0, len(levels) + 1)
    summary = getattr(fun, "__name__", "mean").rstrip("_")
    set_frame(ax, look, None, across.label, f"{summary if summary.isidentifier() else 'fun'} of {up.label}")
    draw_columns(ax, at[:, None], cells, marks)
    set_categories(ax, levels, at)
    if legend:
        order = np.arange(len(traces)) if fixed else np.argsort(-cells[-1], kind="stable")
        symbols = (
            [None] if kind == "l" else list(marks["pch"]) if isinstance(marks["pch"], str) else as_list(marks["pch"])
        )
        line = marks | ({"lty": 0} if kind == "p" else {})
        handles = [Line2D([], [], **stroke(line, k), **symbol(recycled(symbols, k))) for k in order]
        frame = {"frameon": match_option("leg_bty", leg_bty, ["o", "n"]) == "o", "edgecolor": "#CCCCCC"}
        heading = trace.label if trace_label is None else trace_label
        add_legend(ax, handles, [traces[k] for k in order], heading, loc="upper left", bbox_to_anchor=(1, 1), **frame)
    return finish(ax)
