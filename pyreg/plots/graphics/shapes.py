"""Segments, arrows, polygons, rugs and frames added to the plot drawn last. As in R, they leave its limits alone."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from pyreg.base.arguments import check_count, check_positive, checked
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError
from pyreg.plots.colours import colour
from pyreg.plots.graphics.writing import is_clipped
from pyreg.plots.inputs import coordinates, numbers, side_by_side
from pyreg.plots.options import Stroke, as_list, check_names, stroke
from pyreg.plots.panel import set_box
from pyreg.plots.style import GUIDE, INK, THIN_ABOVE, finish, latest_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def _strokes(look: Mapping[str, Any], count: int) -> dict[str, Any]:
    """A collection's properties for `count` lines, among which col, lty and lwd are recycled."""
    lists = {name: as_list(values) for name, values in look.items() if values is not None}
    period = min(int(np.lcm.reduce([1, *(len(each) or 1 for each in lists.values())])), max(count, 1))
    own = ({name: each[k % len(each)] for name, each in lists.items() if each} for k in range(period))
    lines = [stroke(each, default=INK) for each in own]
    return {
        "edgecolors": ["none" if line["linestyle"] == "none" else line["color"] for line in lines],
        "linestyles": [
            "-" if line["linestyle"] == "none" or not line["linewidth"] else line["linestyle"] for line in lines
        ],
        "linewidths": [0.75 * line["linewidth"] for line in lines],
    }


def _add(ax: Axes, shapes: Any, gid: str, xpd: Any, zorder: float = 2) -> Figure:
    ax.add_collection(shapes, autolim=False).set(gid=gid, clip_on=is_clipped(xpd), zorder=zorder, in_layout=False)
    return finish(ax)


def _ends(function: str, x0: Any, y0: Any, x1: Any, y1: Any) -> Any:
    if x1 is None and y1 is None:
        raise ArgumentError(f"{function}() needs x1= or y1=, where the lines end")
    columns = side_by_side(x0=x0, y0=y0, x1=x0 if x1 is None else x1, y1=y0 if y1 is None else y1)
    return np.column_stack(columns).reshape(-1, 2, 2)


def segments(
    x0: Any, y0: Any, x1: Any = None, y1: Any = None, *, xpd: Any = None, ax: Axes | None = None, **look: Unpack[Stroke]
) -> Figure:
    """Add to the latest plot a line from each (x0, y0) to (x1, y1).

    >>> cars = data("cars")
    >>> figure = plot(cars)
    >>> figure = segments(cars.speed, cars.dist, y1=fitted(lm("dist ~ speed", cars)), col="red")
    """
    from matplotlib.collections import LineCollection

    check_names("segments", look, Stroke)
    ends = _ends("segments", x0, y0, x1, y1)
    return _add(latest_axes(ax, "segments"), LineCollection(ends, **_strokes(look, len(ends))), "segments", xpd)


@checked
def arrows(
    x0: Any,
    y0: Any,
    x1: Any = None,
    y1: Any = None,
    length: float = 0.25,
    angle: float = 30,
    code: int = 2,
    *,
    xpd: Any = None,
    ax: Axes | None = None,
    **look: Unpack[Stroke],
) -> Figure:
    """Add arrows from (x0, y0) to (x1, y1), with heads of `length` inches at the start (`code` 1), end (2) or both (3).

    `angle=90, code=3` draws error bars.

    >>> figure = plot([1, 2], [3, 4], ylim=[0, 6])
    >>> figure = arrows([1, 2], [2, 3], y1=[4, 5], angle=90, code=3, length=0.05)
    """
    from pyreg.plots.heads import Arrows

    check_names("arrows", look, Stroke)
    if code not in range(4):
        raise ArgumentError(f"code={code!r} should be 1 (a head at the start), 2 (at the end), 3 (both) or 0")
    ends = _ends("arrows", x0, y0, x1, y1)
    head = check_positive("length", length, or_zero=True), check_positive("angle", angle, or_zero=True), code
    return _add(latest_axes(ax, "arrows"), Arrows(ends, head, **_strokes(look, len(ends))), "arrows", xpd)


def polygon(
    x: Any, y: Any = None, *, col: Any = None, border: Any = INK, xpd: Any = None, ax: Axes | None = None, **look: Any
) -> Figure:
    """Add to the latest plot the polygon with corners x and y, filled with `col`; missing values part several.

    `border=None` leaves out the outline, which takes `lty` and `lwd`.

    >>> figure = plot([0, 2], [0, 2], type="n")
    >>> figure = polygon([0, 1, 2], [0, 2, 0], col="grey", border=None)
    """
    corners = np.column_stack([each.values for each in coordinates(x, y)])
    pieces = np.split(corners, np.flatnonzero(~np.isfinite(corners).all(axis=1)))
    outlines = [piece[np.isfinite(piece).all(axis=1)] for piece in pieces]
    return _fill("polygon", [each for each in outlines if len(each)], col, border, xpd, ax, look)


def rect(
    xleft: Any,
    ybottom: Any,
    xright: Any,
    ytop: Any,
    *,
    col: Any = None,
    border: Any = INK,
    xpd: Any = None,
    ax: Axes | None = None,
    **look: Any,
) -> Figure:
    """Add rectangles to the latest plot, filled with `col`; the outline takes `border`, `lty` and `lwd`.

    >>> figure = plot(data("cars"))
    >>> figure = rect(10, 20, 15, 60, border="red")
    """
    left, bottom, right, top = side_by_side(xleft=xleft, ybottom=ybottom, xright=xright, ytop=ytop)
    corners = np.array([(left, bottom), (left, top), (right, top), (right, bottom)]).transpose(2, 0, 1)
    return _fill("rect", corners, col, border, xpd, ax, look)


def _fill(function: str, outlines: Any, col: Any, border: Any, xpd: Any, ax: Axes | None, look: Any) -> Figure:
    from matplotlib.collections import PolyCollection

    check_names(function, look, object, ["col", "border", "lty", "lwd"])
    edges = _strokes({**look, "col": 0 if border is None else border}, len(outlines))
    shapes = PolyCollection(outlines, facecolors=[colour(each) for each in as_list(col)], **edges)
    return _add(latest_axes(ax, function), shapes, function, xpd, zorder=1.2)  # under points and lines


@checked
def rug(x: Any, ticksize: float = 0.03, side: int = 1, *, ax: Axes | None = None, **look: Unpack[Stroke]) -> Figure:
    """Mark each value with a tick along a `side` of the latest plot: 1 below, 2 left, 3 above or 4 right.

    >>> figure = hist(data("cars").dist)
    >>> figure = rug(data("cars").dist, col="brown")
    """
    from matplotlib.collections import LineCollection

    check_names("rug", look, Stroke)
    if side not in (1, 2, 3, 4):
        raise ArgumentError(f"side={side!r} should be 1 (below), 2 (left), 3 (above) or 4 (right)")
    ax, at = latest_axes(ax, "rug"), numbers(as_list(x) if np.ndim(x) == 0 else x, "x").values
    if len(at) > THIN_ABOVE and len(as_list(look.get("col"))) == 1:
        at = _distinct(at[np.isfinite(at)], ax.xaxis if side % 2 else ax.yaxis)
    size = numbers([ticksize], "ticksize").values[0]
    ends: Any = np.stack(np.broadcast_arrays(at[:, None], [0, size] if side < 3 else [1, 1 - size]), axis=2)
    frame = ax.get_xaxis_transform() if side % 2 else ax.get_yaxis_transform()
    ticks = LineCollection(
        ends if side % 2 else ends[..., ::-1], transform=frame, **_strokes({"lwd": 0.5, **look}, len(at))
    )
    return _add(ax, ticks, "rug", size < 0)


def _distinct(values: Floats, axis: Any) -> Floats:
    """One of each run of values too close to tell apart."""
    scale = axis.get_transform()
    width = np.ptp(scale.transform(axis.get_view_interval())) / THIN_ABOVE
    return values[np.unique(np.round(scale.transform(values) / width), return_index=True)[1]]


def grid(nx: Any = None, ny: Any = "nx", *, ax: Axes | None = None, **look: Unpack[Stroke]) -> Figure:
    """Add a grid to the latest plot: at the ticks, or of `nx` by `ny` cells. NaN or 0 leaves out one direction.

    >>> figure = plot(data("cars"))
    >>> figure = grid()
    """
    check_names("grid", look, Stroke)
    ax, line = latest_axes(ax, "grid"), stroke({"col": "lightgray", "lty": "dotted", "lwd": 0.7, **look})
    ax.set_axisbelow(True)
    for axis, cells, step in ((ax.xaxis, nx, 1), (ax.yaxis, nx if ny == "nx" else ny, -1)):
        if cells is None:
            axis.grid(True, **line)
        elif cells == cells and (count := check_count("nx" if step > 0 else "ny", cells, least=0)):
            along = np.column_stack([np.arange(1, count) / count] * 2 + [np.full(count - 1, np.nan)]).ravel()
            both = along, np.tile([0, 1, np.nan], count - 1)
            ax.plot(*both[::step], transform=ax.transAxes, zorder=0.5, gid="grid", **line)
    return finish(ax)


def box(*, bty: str = "o", ax: Axes | None = None, **look: Unpack[Stroke]) -> Figure:
    """Draw a frame about the latest plot.

    >>> figure = plot(data("cars"), axes=False)
    >>> box().axes[0].spines["top"].get_visible()
    True
    """
    check_names("box", look, Stroke)
    ax = latest_axes(ax, "box")
    set_box(ax, bty, **stroke({"lwd": 0.6, **look}, default=GUIDE))
    return finish(ax)
