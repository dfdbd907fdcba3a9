"""Lines, points and legends added to the plot drawn last."""

from __future__ import annotations

from numbers import Real
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from pyreg.base.arguments import check_count, check_positive, checked, match_option
from pyreg.base.errors import ArgumentError, DataWarning, warn
from pyreg.plots.colours import colour
from pyreg.plots.inputs import added_points, numbers
from pyreg.plots.marks import draw_line, draw_marks
from pyreg.plots.options import Marks, Stroke, as_list, check_names, recycled, stroke, symbol
from pyreg.plots.style import ACCENT, INK, add_legend, finish, latest_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


_PLACES = {
    "bottomright": "lower right",
    "bottom": "lower center",
    "bottomleft": "lower left",
    "left": "center left",
    "topleft": "upper left",
    "top": "upper center",
    "topright": "upper right",
    "right": "center right",
    "center": "center",
}


def abline(
    a: Any = None,
    b: float | None = None,
    h: Any = None,
    v: Any = None,
    reg: Any = None,
    coef: Any = None,
    *,
    ax: Axes | None = None,
    **look: Unpack[Stroke],
) -> Figure:
    """Add straight lines to the latest plot: a fit's, intercept `a` and slope `b`, horizontal at `h`, vertical at `v`.

    >>> cars = data("cars")
    >>> figure = plot("dist ~ speed", data=cars)
    >>> figure = abline(lm("dist ~ speed", cars), col="red")
    >>> figure = abline(h=cars.dist.mean(), lty=2)
    """
    check_names("abline", look, Stroke)
    sloped = [given for given in (a, reg, coef) if given is not None]
    if len(sloped) > 1 or (not sloped and (b is not None or (h is None and v is None))):
        raise ArgumentError("abline() needs one of a fit, a= and b=, or coef=; or else h= or v=")
    ax = latest_axes(ax, "abline")
    if sloped:
        draw_line(ax, *_intercept_and_slope(sloped[0], b), **stroke(look))
    for name, places, draw in (("h", h, ax.axhline), ("v", v, ax.axvline)):
        for position, place in enumerate(() if places is None else numbers(as_list(places), name).values):
            draw(place, gid="line", **stroke(look, position))
    return finish(ax)


def _intercept_and_slope(a: Any, b: float | None) -> tuple[float, float]:
    is_fit = hasattr(a, "coefficients")
    values = numbers(a.coefficients if is_fit else as_list(a), "a").values.tolist()
    if is_fit and len(values) == 1:
        values = [values[0], 0] if "(Intercept)" in a.coefficients else [0, values[0]]
    if b is not None:
        values += numbers(as_list(b), "b").values.tolist()
    if len(values) > 2 and b is None:
        warn(
            f"abline() uses only the first two of {len(values)} coefficients; plot_fit() draws the whole fit",
            DataWarning,
        )
        values = values[:2]
    if len(values) != 2 or not np.isfinite(values).all():
        raise ArgumentError(f"abline() needs a finite intercept and slope, as in abline(0, 1), not {values}")
    return values[0], values[1]


def lines(
    x: Any, y: Any = None, *, data: Any = None, subset: Any = None, ax: Axes | None = None, **look: Unpack[Marks]
) -> Figure:
    """Add to the latest plot a line through x and y, in their order; x may be a formula, a `lowess` or a `survfit`.

    >>> cars = data("cars")
    >>> figure = plot(cars)
    >>> lines(lowess(cars), col=2, lwd=2) is figure
    True
    """
    if hasattr(type(x), "add_lines"):
        if y is not None or data is not None or subset is not None:
            raise ArgumentError("lines() of survival curves takes only col, lty, lwd and ax")
        return x.add_lines(latest_axes(ax, "lines"), look)
    return _add("lines", x, y, data, subset, ax, {"type": "l", **look})


def points(
    x: Any, y: Any = None, *, data: Any = None, subset: Any = None, ax: Axes | None = None, **look: Unpack[Marks]
) -> Figure:
    """Add points to the latest plot.

    >>> cars = data("cars")
    >>> figure = plot(cars)
    >>> points(cars.speed.mean(), cars.dist.mean(), pch=4, cex=2) is figure
    True
    """
    return _add("points", x, y, data, subset, ax, dict(look))


def _add(function: str, x: Any, y: Any, data: Any, subset: Any, ax: Axes | None, look: dict[str, Any]) -> Figure:
    check_names(function, look, Marks)
    across, up, look = added_points(function, x, y, data, subset, look)
    ax = latest_axes(ax, function)
    draw_marks(ax, across, up, look, ACCENT)
    return finish(ax)


@checked
def legend(
    x: Any = None,
    y: Any = None,
    legend: Any = None,
    fill: Any = None,
    col: Any = None,
    *,
    lty: Any = None,
    lwd: Any = None,
    pch: Any = None,
    bty: str = "o",
    cex: float = 1,
    title: str | None = None,
    ncol: int = 1,
    horiz: bool = False,
    inset: Any = 0,
    bg: Any = None,
    pt_bg: Any = None,
    pt_cex: Any = None,
    text_col: Any = None,
    ax: Axes | None = None,
) -> Figure:
    """Add a legend to the latest plot, at a keyword such as "topleft" or with its top left corner at x and y.

    Each entry shows a box (`fill`), a line (`lty`, `lwd`) or a symbol (`pch`) in its `col`. `bty="n"` drops the frame.

    >>> figure = plot(data("cars"))
    >>> figure = abline(0, 3, col="red")
    >>> figure = legend("topleft", legend=["three feet per mph"], col="red", lty=1)
    """
    from matplotlib.lines import Line2D
    from matplotlib.patches import Patch

    if legend is None:
        y, legend = None, y
    if legend is None:
        raise ArgumentError('legend() needs the words to show, as in legend("topleft", legend=["a", "b"], lty=1)')
    ax = latest_axes(ax, "legend")
    line = {"col": col, "lty": (0 if lwd is None else 1) if lty is None else lty, "lwd": 1 if lwd is None else lwd}
    texts = as_list(legend)
    handles = [
        Line2D(
            [], [], **stroke(line, entry, INK), **_key_symbol(*(recycled(each, entry) for each in (pch, pt_bg, pt_cex)))
        )
        if fill is None
        else Patch(facecolor=colour(recycled(fill, entry)), edgecolor=INK, linewidth=0.6)
        for entry in range(len(texts))
    ]
    options: dict[str, Any] = {"frameon": match_option("bty", bty, ["o", "n"]) == "o", "edgecolor": "#CCCCCC"}
    options |= {"fontsize": 9 * check_positive("cex", cex), "ncols": len(texts) if horiz else check_count("ncol", ncol)}
    if isinstance(x, Real) and isinstance(y, Real):
        options |= {"loc": "upper left", "bbox_to_anchor": (x, y), "bbox_transform": ax.transData, "borderaxespad": 0}
    elif x is not None:
        options["loc"] = _PLACES[match_option("x", x, list(_PLACES))]
    across, up = np.resize(numbers(as_list(inset), "inset").values, 2)
    if across or up:
        options.setdefault("bbox_to_anchor", (across, up, 1 - 2 * across, 1 - 2 * up))
    if bg is not None:
        options |= {"facecolor": colour(bg), "framealpha": None}
    if text_col is not None:
        options["labelcolor"] = [colour(each) for each in as_list(text_col)]
    add_legend(ax, handles, texts, title, **options)
    return finish(ax)


def _key_symbol(pch: Any, fill: Any, cex: Any) -> dict[str, Any]:
    found = symbol(pch)
    if fill is not None and pch in range(21, 26):
        found["markerfacecolor"] = colour(fill)
    if cex is not None:
        found["markersize"] = found.get("markersize", 6) * check_positive("pt_cex", cex, or_zero=True)
    return found
