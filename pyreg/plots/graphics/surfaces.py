"""Plots of a matrix of heights over a grid: contours, colours and perspective."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from pyreg.base.arguments import check_count, check_positive, checked, match_option
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, DataError
from pyreg.plots.colours import colour
from pyreg.plots.graphics.histogram import pretty
from pyreg.plots.inputs import numbers
from pyreg.plots.options import Stroke, Titles, as_list, check_names, recycled, set_frame, stroke
from pyreg.plots.style import FILL, INK, PLAIN, finish, latest_axes, new_axes, set_labels
from pyreg.rbase.columns import numeric_matrix

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def _surface(function: str, x: Any, y: Any, z: Any, extra: int = 0) -> tuple[Floats, Floats, Any]:
    """x, y, and the heights with a row for each y. x and y may be longer by `extra`."""
    if z is None and isinstance(x, Mapping) and "z" in x:
        x, y, z = x.get("x"), x.get("y"), x["z"]
    elif z is None and y is None:
        x, z = None, x
    if np.ndim(z) != 2 or min(np.shape(z)) < 2 - extra:
        raise ArgumentError(f"{function}() needs a matrix z, with a row for each x and a column for each y")
    heights = np.ma.masked_invalid(numeric_matrix(z if hasattr(z, "shape") else np.array(z), function))
    if not heights.count():
        raise DataError("z has no finite values")
    sides = []
    for name, given, count in zip("xy", (x, y), heights.shape, strict=True):
        sides.append(np.linspace(0, 1, count) if given is None else numbers(given, name).values)
        if len(sides[-1]) not in (count, count + extra) or not (np.diff(sides[-1]) > 0).all():
            raise DataError(f"{name} should be {count} increasing numbers, to match z")
    return sides[0], sides[1], heights.T


@checked
def contour(
    x: Any = None,
    y: Any = None,
    z: Any = None,
    nlevels: int = 10,
    levels: Any = None,
    *,
    drawlabels: bool = True,
    add: bool = False,
    ax: Axes | None = None,
    **look: Any,
) -> Figure:
    """Contour lines of the matrix `z`, which has a row for each x and a column for each y.

    >>> figure = contour([1, 2, 3], [1, 2], [[1, 2], [2, 4], [3, 6]], nlevels=5)
    """
    check_names("contour", look, Titles, Stroke.__annotations__)
    across, up, heights = _surface("contour", x, y, z)
    if levels is None:
        levels = pretty(heights.min(), heights.max(), check_count("nlevels", nlevels))
    ax = latest_axes(ax, "contour") if add else new_axes(ax)
    set_frame(ax, look)
    levels = np.unique(numbers(as_list(levels), "levels").values)
    lines = [stroke(look, k, INK) for k in range(len(levels))]
    styles: dict[str, Any] = {f"{name}s": [line[name] for line in lines] for name in ("color", "linestyle")}
    drawn = ax.contour(across, up, heights, levels, linewidths=[0.6 * line["linewidth"] for line in lines], **styles)
    if drawlabels:
        ax.clabel(drawn, fmt="%g", fontsize=7)
    return finish(ax)


@checked
def image(
    x: Any = None,
    y: Any = None,
    z: Any = None,
    *,
    col: Any = None,
    add: bool = False,
    ax: Axes | None = None,
    **look: Unpack[Titles],
) -> Figure:
    """The matrix `z` as coloured cells, a row for each x and a column for each y; `col` runs from low to high.

    >>> figure = image([1, 2, 3], [1, 2], [[1, 2], [2, 4], [3, 6]], col=gray([0.9, 0.6, 0.3]))
    """
    from matplotlib.colors import ListedColormap

    check_names("image", look, Titles)
    across, up, heights = _surface("image", x, y, z, extra=1)
    shades = "YlOrRd" if col is None else ListedColormap([colour(each) for each in as_list(col)])
    ax = latest_axes(ax, "image") if add else new_axes(ax)
    set_frame(ax, look)
    ax.pcolormesh(_edges(across, heights.shape[1]), _edges(up, len(heights)), heights, cmap=shades, gid="image")
    return finish(ax)


def _edges(places: Floats, count: int) -> Floats:
    if len(places) > count:
        return places
    half = np.diff(places) / 2 if count > 1 else np.array([0.5])
    return np.concatenate([places[:1] - half[0], (places[1:] + places[:-1]) / 2, places[-1:] + half[-1]])


@checked
def persp(
    x: Any = None,
    y: Any = None,
    z: Any = None,
    *,
    theta: float = 0,
    phi: float = 15,
    expand: float = 1,
    col: Any = FILL,
    border: Any = INK,
    shade: float | None = None,
    box: bool = True,
    ticktype: str = "simple",
    main: Any = None,
    xlab: Any = "x",
    ylab: Any = "y",
    zlab: Any = "z",
    zlim: Any = None,
    ax: Axes | None = None,
) -> Figure:
    """The surface of the matrix `z` in perspective, turned by `theta` degrees and seen from `phi` degrees above.

    >>> figure = persp([1, 2, 3], [1, 2], [[1, 2], [2, 4], [3, 6]], theta=30, phi=20)
    """
    across, up, heights = _surface("persp", x, y, z)
    turn, tilt = numbers([theta, phi], "theta and phi").values
    is_simple = match_option("ticktype", ticktype, ["simple", "detailed"]) == "simple"
    if len(as_list(col)) != 1:
        raise ArgumentError("persp() takes one colour as col=")
    ax = new_axes(ax)
    ax.set_axis_off()
    set_labels(ax, main)
    space: Any = ax.inset_axes((0, 0, 1, 1), projection="3d")
    paint = {"color": colour(recycled(col, 0)), "edgecolor": colour(border), "linewidth": 0.3, "shade": bool(shade)}
    space.plot_surface(*np.meshgrid(across, up), heights.filled(np.nan), rcount=100, ccount=100, **paint)
    space.view_init(tilt, turn - 90)
    space.set_box_aspect((1, 1, check_positive("expand", expand)), zoom=0.9)
    space.set(zlim=zlim, facecolor="none")
    space.tick_params(labelsize=8, pad=0)
    for axis, label in ((space.xaxis, xlab), (space.yaxis, ylab), (space.zaxis, zlab)):
        axis.set_label_text(str(label), fontsize=10, **PLAIN)
        if is_simple:
            axis.set_ticks([])
            axis.labelpad = -10
    if not box:
        space.set_axis_off()
    return finish(ax)
