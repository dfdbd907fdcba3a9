"""Titles, ticks and several lines at once, added to the plot drawn last."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from pyreg.base.arguments import checked
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, DataError
from pyreg.plots.inputs import numbers
from pyreg.plots.marks import draw_marks
from pyreg.plots.options import Marks, as_list, check_names, recycled, set_subtitle
from pyreg.plots.panel import Lettering, dress_axis, worn
from pyreg.plots.style import GUIDE, PLAIN, finish, latest_axes, set_categories, set_heading, set_labels
from pyreg.rbase.columns import numeric_matrix

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@checked
def title(
    main: Any = None,
    sub: Any = None,
    xlab: Any = None,
    ylab: Any = None,
    *,
    outer: bool = False,
    ax: Axes | None = None,
    **look: Unpack[Lettering],
) -> Figure:
    """Set the latest plot's title or axis labels. With `outer`, the title stands over all the figure's panels.

    >>> figure = plot(data("cars"))
    >>> title("Stopping distances").axes[0].get_title()
    'Stopping distances'
    """
    check_names("title", look, Lettering)
    ax = latest_axes(ax, "title")
    if outer and main is not None:
        set_heading(ax, main, **look)
    set_labels(ax, None if outer else main, xlab, ylab, **look)
    set_subtitle(ax, sub, worn(ax) | dict(look))
    return finish(ax)


@checked
def axis(
    side: int, at: Any = None, labels: Any = True, tick: bool = True, *, ax: Axes | None = None, **look: Any
) -> Figure:
    """Put the latest plot's ticks `at` these places, on `side` 1 (below), 2 (left), 3 (above) or 4 (right).

    Below and at the left they take the place of the plot's own. It takes `las`, `cex_axis`, `col_axis` and `font_axis`.

    >>> figure = plot([3, 5, 4], xaxt="n")
    >>> figure = axis(1, at=[1, 2, 3], labels=["Jan", "Feb", "Mar"])
    """
    check_names("axis", look, object, ["las", "cex_axis", "col_axis", "font_axis", "font", "tcl", "mgp"])
    if side not in (1, 2, 3, 4):
        raise ArgumentError(f"side={side!r} should be 1 (below), 2 (left), 3 (above) or 4 (right)")
    panel, name, edge = latest_axes(ax, "axis"), "x" if side % 2 else "y", ("bottom", "left", "top", "right")[side - 1]
    ax = panel if side < 3 else getattr(panel, f"secondary_{name}axis")(edge)
    ax.spines[edge].set(visible=tick, color=GUIDE)
    ticks, named = getattr(ax, f"{name}axis"), not isinstance(labels, bool)
    if at is not None:
        places = numbers(as_list(at), "at").values
        texts = as_list(labels) if named else [f"{place:.7g}" for place in places]
        if len(texts) != len(places) or not np.isfinite(places).all() or not len(places):
            raise ArgumentError(f"at= should be finite numbers, one for each of the {len(texts)} labels")
        limits = ticks.get_view_interval().copy()
        if side < 3:
            set_categories(panel, texts, places, name)
        else:
            ticks.set_ticks(places, [str(text) for text in texts], **PLAIN)
        ticks.set_view_interval(*limits, ignore=True)  # as in R, a tick beyond the plot does not widen it
    elif named:
        raise ArgumentError("labels= needs at=, the place of each label")
    dress_axis(ticks, worn(panel) | look)
    ticks.set_tick_params(which="both", color=GUIDE, **{edge: tick, f"label{edge}": labels is not False})
    return finish(panel)


def matlines(x: Any, y: Any = None, *, ax: Axes | None = None, **look: Unpack[Marks]) -> Figure:
    """Add to the latest plot a line for each column of `y`, such as the two ends of a band.

    `col`, `lty` and the rest have one value for each line, and by default the lines differ in both.

    >>> cars = data("cars")
    >>> figure = plot(cars)
    >>> figure = matlines(cars.speed, predict(lm("dist ~ speed", cars), interval="confidence"), col="blue")
    """
    check_names("matlines", look, Marks)
    across, up = matrix_columns("matlines", x, y)
    ax = latest_axes(ax, "matlines")
    draw_columns(ax, across, up, {"type": "l", **look})
    return finish(ax)


def matrix_columns(function: str, x: Any, y: Any) -> tuple[Floats, Floats]:
    """x and y as matrices with the same rows; alone, x is set against 1, 2, ..."""
    up = numeric_matrix(x if y is None else y, function)
    across = np.arange(1.0, len(up) + 1)[:, None] if y is None else numeric_matrix(x, function)
    if len(across) != len(up) or not (across.size and up.size):
        raise DataError(f"{function} needs x and y with the same rows, but they have {len(across)} and {len(up)}")
    return across, up


def draw_columns(ax: Axes, across: Floats, up: Floats, look: Mapping[str, Any]) -> None:
    """Each column in its own colour, dashes and symbol; the symbols are 1, 2, ... unless `pch` says otherwise."""
    options = {"col": range(1, 7), "lty": range(1, 6), "pch": "1234567890abcdefghijklmnopqrstuvwxyz", **look}
    options |= {name: list(options[name]) for name in ("pch", "type") if isinstance(options.get(name), str)}
    for j in range(max(across.shape[1], up.shape[1])):
        own = {name: recycled(values, j) for name, values in options.items() if name in Marks.__annotations__}
        draw_marks(ax, across[:, j % across.shape[1]], up[:, j % up.shape[1]], own)
