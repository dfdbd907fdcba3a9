"""Titles, ticks and several lines at once, added to the plot drawn last."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from pyreg.base.arguments import checked
from pyreg.base.errors import ArgumentError, DataError
from pyreg.plots.inputs import numbers
from pyreg.plots.marks import draw_marks
from pyreg.plots.options import Marks, as_list, check_names, recycled
from pyreg.plots.style import finish, latest_axes, set_categories, set_heading, set_labels
from pyreg.rbase.columns import numeric_matrix

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@checked
def title(
    main: Any = None, *, xlab: Any = None, ylab: Any = None, outer: bool = False, ax: Axes | None = None
) -> Figure:
    """Set the latest plot's title or axis labels. With `outer`, the title stands over all the figure's panels.

    >>> figure = plot(data("cars"))
    >>> title("Stopping distances").axes[0].get_title()
    'Stopping distances'
    """
    ax = latest_axes(ax, "title")
    if outer and main is not None:
        set_heading(ax, main)
    set_labels(ax, None if outer else main, xlab, ylab)
    return finish(ax)


@checked
def axis(side: int, at: Any = None, labels: Any = True, *, ax: Axes | None = None) -> Figure:
    """Put the latest plot's ticks `at` these places, below (`side=1`) or at the left (`side=2`), in place of its own.

    >>> figure = plot([3, 5, 4], xaxt="n")
    >>> figure = axis(1, at=[1, 2, 3], labels=["Jan", "Feb", "Mar"])
    """
    if side not in (1, 2):
        raise ArgumentError(f"side={side!r} should be 1 for the bottom or 2 for the left")
    ax, name = latest_axes(ax, "axis"), "x" if side == 1 else "y"
    ticks, named = getattr(ax, f"{name}axis"), not isinstance(labels, bool)
    if at is not None:
        places = numbers(as_list(at), "at").values
        texts = as_list(labels) if named else [f"{place:.7g}" for place in places]
        if len(texts) != len(places) or not np.isfinite(places).all() or not len(places):
            raise ArgumentError(f"at= should be finite numbers, one for each of the {len(texts)} labels")
        limits = ticks.get_view_interval().copy()
        set_categories(ax, texts, places, name)
        ticks.set_view_interval(*limits, ignore=True)  # as in R, a tick beyond the plot does not widen it
    elif named:
        raise ArgumentError("labels= needs at=, the place of each label")
    ticks.set_tick_params(which="both", tick1On=True, label1On=labels is not False)
    return finish(ax)


def matlines(x: Any, y: Any = None, *, ax: Axes | None = None, **look: Unpack[Marks]) -> Figure:
    """Add to the latest plot a line for each column of `y`, such as the two ends of a band.

    `col`, `lty` and the rest have one value for each line, and by default the lines differ in both.

    >>> cars = data("cars")
    >>> figure = plot(cars)
    >>> figure = matlines(cars.speed, predict(lm("dist ~ speed", cars), interval="confidence"), col="blue")
    """
    check_names("matlines", look, Marks)
    up = numeric_matrix(x if y is None else y, "matlines")
    across = np.arange(1.0, len(up) + 1)[:, None] if y is None else numeric_matrix(x, "matlines")
    if len(across) != len(up) or not (across.size and up.size):
        raise DataError(f"matlines needs x and y with the same rows, but they have {len(across)} and {len(up)}")
    ax, options = latest_axes(ax, "matlines"), {"type": "l", "col": range(1, 7), "lty": range(1, 6), **look}
    for j in range(max(across.shape[1], up.shape[1])):
        own = {name: recycled(values, j) for name, values in options.items()}
        draw_marks(ax, across[:, j % across.shape[1]], up[:, j % up.shape[1]], own)
    return finish(ax)
