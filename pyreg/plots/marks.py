"""Points and lines drawn as R's type, col, pch, cex, lty and lwd ask."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_positive, match_option
from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import ArgumentError
from pyreg.numerics.lowess import anchor_rows, smooth_sorted
from pyreg.plots.colours import colour
from pyreg.plots.device import current
from pyreg.plots.inputs import variable
from pyreg.plots.options import as_list, stroke, symbol, with_settings
from pyreg.plots.style import ACCENT, POINT, THIN_ABOVE, add_legend, marker_size, scatter, shortened, thin

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_JOINS = {"l": "default", "b": "default", "o": "default", "s": "steps-post", "S": "steps-pre"}
_MOST_KINDS = 400
_MOST_IN_KEY = 12

Rows = Callable[[], tuple[Integers, int]]


def draw_marks(
    ax: Axes, x: Floats, y: Floats, look: Mapping[str, Any], default: Any = None, rows: Rows | None = None
) -> None:
    """Draw x and y as `look` asks, in the `default` colour if it names none.

    col, pch and cex may differ by row. If the points are not the user's rows in order, `rows` says which they are.
    """
    look = with_settings(look)
    kind = match_option("type", look.get("type", "p"), ["p", *_JOINS, "h", "n"])
    if kind in _JOINS:
        first = {**look, "col": None} if _is_factor(look.get("col")) else look
        ax.plot(x, y, drawstyle=_JOINS[kind], gid="line", **stroke(first, default=default or POINT))
    if kind in "pbo":
        _draw_points(ax, x, y, look, default, rows)
    elif kind == "h":
        draw_spikes(ax, x, y, look)
    elif kind == "n":
        ax.update_datalim(np.column_stack([x, y]))
        ax.autoscale_view()


def draw_spikes(ax: Axes, x: Floats, y: Floats, look: Mapping[str, Any]) -> None:
    """A vertical line from zero to each point; of very many, those that show."""
    finite = np.isfinite(x) & np.isfinite(y)
    x, y = x[finite], y[finite]
    kept = thin(x, y)[0] if len(x) > THIN_ABOVE else slice(None)
    x, y = x[kept], y[kept]
    if _is_factor(look.get("col")):
        look = {**look, "col": variable(look["col"], "col").values}
    inks = as_list(look.get("col")) or [None]
    which = np.flatnonzero(finite)[kept] % len(inks)
    codes, distinct = pd.factorize(np.fromiter(inks, dtype=object), use_na_sentinel=False)
    for code in range(len(distinct)):
        own = codes[which] == code
        line = stroke(look, int((codes == code).argmax()), POINT)
        draw_segments(ax, x[own], np.zeros(own.sum()), y[own], gid="spikes", **line)


def draw_segments(ax: Axes, x: Floats, start: Floats, end: Floats, **line: Any) -> None:
    """Vertical segments, as one broken line, which draws far faster than many."""
    heights = np.column_stack([start, end, np.full(len(x), np.nan)])
    for first in range(0, len(x), THIN_ABOVE):  # the renderer limits the size of one path
        part = slice(first, first + THIN_ABOVE)
        ax.plot(x[part].repeat(3), heights[part].ravel(), solid_capstyle="butt", **line)


def draw_band(ax: Axes, x: Floats, low: Floats, high: Floats, color: Any, opacity: float, gid: str = "band") -> None:
    """A see-through band, over the points so that a crowd does not hide it."""
    ax.fill_between(x, low, high, facecolor=color, alpha=opacity, linewidth=0, zorder=2, gid=gid)


def draw_line(ax: Axes, intercept: float, slope: float, **line: Any) -> None:
    """A straight line across the panel that leaves the limits alone. On a log axis it is straight in log10."""
    ax.autoscale_view()
    through = np.array([(x, intercept + slope * x) for x in ax.xaxis.get_transform().transform(ax.get_xlim())])
    limits = ax.dataLim.frozen()
    ax.axline(*ax.transScale.inverted().transform(through), gid="line", **line)
    ax.dataLim.set(limits)


def add_key(ax: Axes, look: Mapping[str, Any]) -> None:
    """A legend for the factor that sets the colours or symbols, if one does."""
    from matplotlib.lines import Line2D

    factors = {name: variable(look[name], "") for name in ("col", "pch") if _is_factor(look.get(name))}
    groups = next(iter(factors.values()), None)
    if groups is None or not groups.levels or len(groups.levels) > _MOST_IN_KEY:
        return
    shared = [name for name, other in factors.items() if np.array_equal(other.values, groups.values, equal_nan=True)]
    dot: dict[str, Any] = {"linestyle": "none", "marker": "o", "color": POINT}
    handles = [
        Line2D([], [], **dot | _properties(dict.fromkeys(shared, k), 1)) for k in range(1, len(groups.levels) + 1)
    ]
    add_legend(ax, handles, [shortened(level, 24) for level in groups.levels], groups.label or None)


def _is_factor(values: Any) -> bool:
    """Whether `values` name groups, not colours or symbols: a Categorical, or a column of other words."""
    if isinstance(getattr(values, "dtype", None), pd.CategoricalDtype):
        return True
    if not isinstance(values, pd.Series) or values.dtype.kind != "O":
        return False
    try:
        for word in values.unique():
            colour(word)
    except ArgumentError:
        return True
    return False


def _draw_points(ax: Axes, x: Floats, y: Floats, look: Mapping[str, Any], default: Any, rows: Rows | None) -> None:
    given = {name: look[name] for name in ("col", "pch", "cex", "bg") if look.get(name) is not None}
    if "cex" in current().settings:
        given.setdefault("cex", 1)
    fixed = {name: value for name, value in given.items() if isinstance(value, str) or not np.iterable(value)}
    varying = {name: value for name, value in given.items() if name not in fixed}
    base = {"color": default} | ({"markeredgewidth": stroke(look)["linewidth"] / 1.4} if "lwd" in look else {})
    if not varying:
        scatter(ax, x, y, **_properties(fixed, len(x)) | base | _colour_of(fixed))
        return
    order, count = rows() if rows else (slice(None), len(x))
    table = pd.DataFrame({name: _by_row(name, values, count)[order] for name, values in varying.items()})
    kinds = table.groupby(list(varying), dropna=False, sort=False).indices
    if len(kinds) > _MOST_KINDS:
        raise ArgumentError(
            f"{' and '.join(varying)} give {len(kinds)} kinds of point; at most {_MOST_KINDS} are drawn"
        )
    # The largest group goes first, so that it does not bury the others.
    for key, members in sorted(kinds.items(), key=lambda kind: -len(kind[1])):
        chosen = fixed | dict(zip(varying, key if isinstance(key, tuple) else [key], strict=True))
        properties = _properties(chosen, len(x)) | base | {"color": default or POINT} | _colour_of(chosen)
        scatter(ax, x[members], y[members], crowd=len(x), **properties)


def _by_row(name: str, values: Any, count: int) -> Any:
    """A parameter's value for each row, recycled as in R; a factor gives its level numbers."""
    is_column = isinstance(values, pd.Series | pd.Categorical)
    if _is_factor(values):
        values = variable(values, name).values
    items = np.asarray(values) if hasattr(values, "dtype") else np.fromiter(as_list(values), dtype=object)
    if items.ndim != 1 or not len(items) or (len(items) != count and is_column):
        raise ArgumentError(f"{name}= has {len(items)} values for {count} points; give one, or one for each point")
    if name == "cex" and items.dtype.kind == "f" and len(items) > 20:  # sizes too alike to tell apart are drawn alike
        step = np.nanmax(items) / 40 or 1
        items = np.ceil(items / step) * step
    return np.resize(items, count)


def _colour_of(chosen: Mapping[str, Any]) -> dict[str, Any]:
    return {"color": colour(chosen["col"])} if "col" in chosen else {}


def _properties(chosen: Mapping[str, Any], crowd: int) -> dict[str, Any]:
    properties = _colour_of(chosen) | (symbol(chosen["pch"]) if "pch" in chosen else {})
    if "cex" in chosen:
        cex = check_positive("cex", chosen["cex"], or_zero=True) if chosen["cex"] == chosen["cex"] else 0
        properties["markersize"] = (
            properties.get("markersize", marker_size(crowd)) * cex * current().settings.get("cex", 1)
        )
    if "bg" in chosen:
        fill = colour(chosen["bg"])
        if chosen.get("pch") in range(21, 26):  # as in R, only these symbols have an inside
            properties["markerfacecolor"] = fill
    return properties


def draw_smooth(ax: Axes, x: Floats, y: Floats, span: float = 2 / 3, iterations: int = 3, **line: Any) -> None:
    """Draw the lowess smooth of all the finite points, as R's panel.smooth does."""
    finite = np.isfinite(x) & np.isfinite(y)
    if not finite.all():
        x, y = x[finite], y[finite]
    if len(x) < 2:
        return
    order = x.argsort()
    x = x[order]
    delta = 0.01 * float(x[-1] - x[0])
    corners = anchor_rows(x, delta)
    smooth = smooth_sorted(x, y[order], span, iterations, delta)
    line = {"color": ACCENT, "linewidth": 1.5, **line}
    ax.plot(x[corners], smooth[corners], gid="smooth", **line)
