"""Words added to the plot drawn last, inside it or in its margins."""

from __future__ import annotations

from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_flag, check_positive, checked
from pyreg.base.errors import ArgumentError, LimitError
from pyreg.language.terms import Formula
from pyreg.plots.device import current
from pyreg.plots.inputs import added_points, is_frame, numbers, side_by_side, variable
from pyreg.plots.options import as_list
from pyreg.plots.panel import font as font_properties
from pyreg.plots.style import PLAIN, figure_of, finish, latest_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_TEXTS = 20_000
_BESIDE = {1: (0, -1), 2: (-1, 0), 3: (0, 1), 4: (1, 0)}
_LINE = 13  # printer's points


def is_clipped(xpd: Any) -> bool:
    """Whether an addition stops at the panel's edge, given R's `xpd`: True and NA let it out."""
    xpd = current().settings.get("xpd", False) if xpd is None else xpd
    return xpd == xpd and not check_flag("xpd", xpd)


@checked
def text(
    x: Any,
    y: Any = None,
    labels: Any = None,
    adj: Any = None,
    pos: Any = None,
    offset: float = 0.5,
    *,
    cex: Any = None,
    col: Any = None,
    font: Any = None,
    srt: float = 0,
    family: str | None = None,
    xpd: Any = None,
    data: Any = None,
    subset: Any = None,
    ax: Axes | None = None,
) -> Figure:
    """Write `labels` (by default 1, 2, ...) at x and y on the latest plot.

    `pos` puts them below (1), left of (2), above (3) or right of (4) the points; `srt` turns them; `xpd=True` lets
    them leave the panel.

    >>> cars = data("mtcars").head(3)
    >>> figure = plot(cars.wt, cars.mpg)
    >>> text(cars.wt, cars.mpg, cars.index, pos=4, cex=0.8).axes[0].texts[2].get_text()
    'Datsun 710'
    """
    is_formula = isinstance(x, str | Formula)
    if labels is None and y is not None and not is_formula and (is_frame(x) or _is_words(y)):
        y, labels = None, y
    if y is not None and not is_formula:
        x, y = side_by_side(x=x, y=y)
        if not len(x):
            return finish(latest_axes(ax, "text"))
    across, up, look = added_points("text", x, y, data, subset, {"labels": labels, "col": col, "cex": cex})
    words = _words(range(1, len(up) + 1) if labels is None else look["labels"])
    count = max(len(up), len(words))
    if count > _MOST_TEXTS:
        raise LimitError(f"text() writes at most {_MOST_TEXTS:,} labels, not {count:,}; choose the rows to name")
    if isinstance(getattr(look["col"], "dtype", None), pd.CategoricalDtype):
        look["col"] = variable(look["col"], "col").values
    ax, settings = latest_axes(ax, "text"), current().settings
    gap = 9 * numbers([offset], "offset").values[0]
    shares = [*numbers(as_list(0.5 if adj is None else adj), "adj").values, 0.5][:2]
    common = {"rotation": numbers([srt], "srt").values[0], "rotation_mode": "anchor", "gid": "text", **PLAIN}
    clipped = is_clipped(xpd)
    inks = settings.get("col") if col is None else look["col"]
    columns: list[Any] = [across, up, words, *(as_list(each) or [None] for each in (pos, look["cex"], inks, font))]
    for row in range(count):
        left, height, word, side, *letters = (column[row % len(column)] for column in columns)
        if side is not None and side not in _BESIDE:
            raise ArgumentError(f"pos={side!r} should be 1 (below), 2 (left), 3 (above) or 4 (right)")
        if word is not None and np.isfinite(left + height):
            step = np.array(_BESIDE.get(side, (0, 0)))
            place = _aligned(*(shares if side is None else (1 - step) / 2))
            place |= font_properties(10 * settings.get("cex", 1), *letters, family)  # type: ignore[call-arg]
            shift = tuple(step * gap)
            ax.annotate(
                word, (left, height), shift, textcoords="offset points", annotation_clip=clipped, **place | common
            )
    return finish(ax)


def _is_words(given: Any) -> bool:
    return any(isinstance(each, str) for each in as_list(given)[:1])


def _words(labels: Any) -> list[str | None]:
    """Labels as R writes them; None where missing."""
    items = as_list(np.ravel(labels, order="F") if np.ndim(labels) > 1 else labels)
    if not items:
        raise ArgumentError("there are no labels to write")
    return [None if pd.isna(item) else _word(item) for item in items]


def _word(item: Any) -> str:
    if isinstance(item, bool | np.bool_):
        return str(item).upper()
    return f"{item:.15g}" if isinstance(item, Real) else str(item)


def _aligned(across: float, up: float) -> dict[str, Any]:
    """The alignment nearest to R's `adj`."""
    column, row = (int(np.clip(round(2 * share), 0, 2)) for share in (across, up))
    return {"ha": ("left", "center", "right")[column], "va": ("bottom", "center", "top")[row]}


@checked
def mtext(
    text: Any,
    side: int = 3,
    line: Any = 0,
    outer: bool = False,
    at: Any = None,
    adj: float | None = None,
    *,
    cex: Any = None,
    col: Any = None,
    font: Any = None,
    las: int = 0,
    ax: Axes | None = None,
) -> Figure:
    """Write in a margin of the latest plot, or with `outer` of the page: `side` 1 is below, 2 left, 3 above, 4 right.

    `line` counts outwards from the panel. The text is centred, or `at` a value of the axis, or at the end `adj` 0 or 1.

    >>> figure = plot(data("cars"))
    >>> mtext("1920s cars", side=3, adj=1).axes[0].texts[0].get_text()
    '1920s cars'
    """
    from matplotlib.transforms import offset_copy

    if side not in _BESIDE or las not in range(4):
        raise ArgumentError("side= should be 1 (below), 2 (left), 3 (above) or 4 (right), and las= 0, 1, 2 or 3")
    ax, words = latest_axes(ax, "mtext"), _words(text)
    page, step, is_flat = figure_of(ax), np.array(_BESIDE[side]), side % 2 == 1
    is_upright = las in ((2, 3) if is_flat else (0, 3))
    is_parallel = is_upright != is_flat
    share = 0.5 if adj is None else check_positive("adj", adj, or_zero=True)
    lines, places, which = side_by_side(line=line, at=share if at is None else at, text=np.arange(len(words)))
    on_axis = ax.get_xaxis_transform() if is_flat else ax.get_yaxis_transform()
    frame = page.transFigure if outer else ax.transAxes if at is None else on_axis
    outward = float(side in (1, 4) if is_parallel else side in (1, 2))
    align = _aligned(share, outward) if is_parallel else _aligned(outward, 0.5)
    for row, (depth, place, word) in enumerate(zip(lines, places, which, strict=True)):
        size, ink, face = (each[row % len(each)] for each in (as_list(given) or [None] for given in (cex, col, font)))
        letters = font_properties(10, size, ink, face)
        shift = 3 + _LINE * depth
        if outer:  # counted from the inner edge of the outer margin, which is made deep enough
            room = 72 * current().margins("oma", "omi")[(1, 0, 3, 2)[side - 1]]
            shift = min(shift - room, -1.3 * letters["fontsize"] * (1 + str(words[int(word)]).count("\n")) - 3)
        moved = offset_copy(frame, page, step[0] * shift, step[1] * shift, units="points")
        x, y = (place, float(side > 2))[:: 1 if is_flat else -1]
        turn: dict[str, Any] = {"rotation": 90 * is_upright, "rotation_mode": "anchor", "gid": "text"}
        (page if outer else ax).text(x, y, words[int(word)] or "", transform=moved, **align | letters | turn | PLAIN)
    return finish(ax)
