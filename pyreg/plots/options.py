"""R's graphical parameters (col, pch, lty, xlim, ...), checked and put in matplotlib's terms."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from functools import partial
from numbers import Real
from typing import TYPE_CHECKING, Any, TypedDict

import numpy as np

from pyreg.base.arguments import check_positive, did_you_mean, match_option, quoted
from pyreg.base.errors import ArgumentError
from pyreg.plots.style import ACCENT, GUIDE, set_labels

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Titles(TypedDict, total=False):
    """The parameters of a panel as a whole."""

    main: str
    xlab: str
    ylab: str
    xlim: Any
    ylim: Any
    log: str
    las: int
    xaxt: str
    yaxt: str


class Stroke(TypedDict, total=False):
    """The parameters of a line."""

    col: Any
    lty: Any
    lwd: Any


class Marks(Stroke, total=False):
    """The parameters of points and the lines that join them."""

    pch: Any
    cex: Any
    type: str


class Look(Titles, Marks, total=False):
    """The parameters of a scatter plot."""


# R's colours 1 to 8, each replaced by the colour-blind-safe one of the same hue.
_NUMBERED = ("#000000", "#D55E00", "#009E73", "#0072B2", "#56B4E9", "#CC79A7", "#E69F00", "#999999")
_UNLIKE_CSS = {
    "gray": "#BEBEBE",
    "green": "#00FF00",
    "grey": "#BEBEBE",
    "lightgoldenrod": "#EEDD82",
    "lightslateblue": "#8470FF",
    "maroon": "#B03060",
    "navyblue": "#000080",
    "purple": "#A020F0",
    "transparent": "none",
    "violetred": "#D02090",
}
_SHADES = {"1": 1.0, "2": 0.932, "3": 0.804, "4": 0.548}
_SYMBOLS = (*"so^+xDv", "$\u22a0$", (8, 2, 0), "d", "$\u2295$", "*", "$\u229e$", "$\u2297$", "p", *"so^DooosD^v")
_DASHES = {
    "blank": "none",
    "solid": "-",
    "dashed": "--",
    "dotted": ":",
    "dotdash": "-.",
    "longdash": (0, (7, 3)),
    "twodash": (0, (2, 2, 6, 2)),
}


def check_names(function: str, given: Mapping[str, Any], kind: Any, also: Collection[str] = ()) -> None:
    """Refuse a parameter that is neither a key of the TypedDict `kind` nor in `also`."""
    allowed = [*getattr(kind, "__annotations__", ()), *also]
    for name in given:
        if name not in allowed:
            hint = did_you_mean(name, allowed) or f"; its graphical parameters are {quoted(allowed, 20)}"
            raise ArgumentError(f"{function}() has no argument {name!r}{hint}")


def as_list(values: Any) -> list[Any]:
    """One value or several, as a list."""
    is_one = isinstance(values, str) or not np.iterable(values)
    return [values] if is_one else list(values)


def recycled(values: Any, position: int) -> Any:
    """The value that R's recycling gives the item at `position`."""
    items = as_list(values)
    return items[position % len(items)] if items else None


def colour(col: Any) -> Any:
    """An R colour name or number, or any matplotlib colour."""
    from matplotlib.colors import CSS4_COLORS, is_color_like, to_rgb

    if col is None or col != col:
        return "none"
    if isinstance(col, Real | np.bool_) or (isinstance(col, str) and col.isdecimal()):
        number = int(check_positive("col", float(col), or_zero=True))
        return _NUMBERED[(number - 1) % len(_NUMBERED)] if number else "none"
    name = str(col).lower().replace(" ", "")
    if name in _UNLIKE_CSS or name in CSS4_COLORS:
        return _UNLIKE_CSS.get(name, name)
    if grey := re.fullmatch(r"gr[ae]y(\d\d?|100)", name):
        return (int(grey[1]) / 100,) * 3
    if name[-1:] in _SHADES and (name[:-1] in CSS4_COLORS or name[:-1] in _UNLIKE_CSS):
        base = to_rgb(colour(name[:-1]))
        return tuple(part / (max(base) or 1) * _SHADES[name[-1]] for part in base)
    if is_color_like(col):
        return col
    hint = did_you_mean(name, CSS4_COLORS) or "; give a name such as 'red', a number, or '#RRGGBB'"
    raise ArgumentError(f"col={col!r} is not a colour{hint}")


def symbol(pch: Any) -> dict[str, Any]:
    """The Line2D properties of R's plotting symbol: 0 to 25, or one character."""
    if pch is None or pch != pch:
        return {"marker": "none"}
    if pch == ".":
        return {"marker": "s", "markersize": 1.0, "markeredgewidth": 0}
    if isinstance(pch, str) and len(pch) == 1 and not pch.isspace():
        from matplotlib.textpath import TextPath
        from matplotlib.transforms import Affine2D

        letter = TextPath((0, 0), pch, usetex=False)
        centre = letter.get_extents().get_points().mean(axis=0)
        # Without an edge, a thin glyph such as + or | vanishes between pixels.
        return {"marker": letter.transformed(Affine2D().translate(*-centre)), "markeredgewidth": 0.5}
    if not isinstance(pch, Real) or pch not in range(len(_SYMBOLS)):
        raise ArgumentError(f"pch={pch!r} should be a whole number from 0 to 25, or one character")
    number = int(float(pch))
    marker = _SYMBOLS[number]
    if 15 <= number <= 20 or "$" in marker:
        return {"marker": marker, "markeredgewidth": 0} | ({"markersize": 3.5} if number == 20 else {})
    return {"marker": marker, "markerfacecolor": "none", "markeredgewidth": 1}


def stroke(look: Mapping[str, Any], position: int = 0, default: Any = ACCENT) -> dict[str, Any]:
    """The Line2D properties that col, lty and lwd give the line at `position`."""
    lty, lwd = recycled(look.get("lty", 1), position), recycled(look.get("lwd", 1), position)
    names = list(_DASHES)
    if lty is None or lty != lty:
        lty = "blank"
    elif isinstance(lty, Real) and float(lty) >= 0:
        lty = names[(int(float(lty)) - 1) % 6 + 1 if lty else 0]
    return {
        "color": default if look.get("col") is None else colour(recycled(look["col"], position)),
        "linestyle": _DASHES[match_option("lty", lty, names)],
        "linewidth": 0 if lwd is None else 1.4 * check_positive("lwd", lwd, or_zero=True),
    }


def set_frame(ax: Axes, look: Mapping[str, Any], main: object = None, xlab: object = None, ylab: object = None) -> None:
    """Apply the `Titles` parameters, with these default labels. Call it before drawing: thinning heeds the limits."""
    log = look.get("log", "")
    if log not in ("", "x", "y", "xy", "yx"):
        raise ArgumentError(f"log={log!r} should be 'x', 'y' or 'xy'")
    for axis in "xy":
        if axis in log:
            ax.set(**{f"{axis}scale": "log"})
            ticks = getattr(ax, f"{axis}axis")
            ticks.set_major_formatter("{x:g}")
            ticks.set_minor_formatter(partial(_minor_log_label, ticks))
            ticks.set_tick_params(which="minor", color=GUIDE, labelsize=9)
        if match_option(f"{axis}axt", look.get(f"{axis}axt", "s"), ["s", "n"]) == "n":
            getattr(ax, f"{axis}axis").set_tick_params(which="both", tick1On=False, label1On=False)
        if (limits := look.get(f"{axis}lim")) is not None:
            ax.set(**{f"{axis}lim": _limits(f"{axis}lim", limits, axis in log)})
    if (las := look.get("las")) is not None:
        if las not in (0, 1, 2, 3):
            raise ArgumentError(f"las={las!r} should be 0, 1, 2 or 3")
        ax.tick_params("x", labelrotation=90 * (las in (2, 3)))
        ax.tick_params("y", labelrotation=90 * (las in (0, 3)))
    set_labels(ax, look.get("main", main), look.get("xlab", xlab), look.get("ylab", ylab))


def _minor_log_label(axis: Any, value: float, _position: object) -> str:
    """Between powers of ten, name all the ticks of a short axis, the twos and fives of a middling one, else none."""
    decades = np.ptp(np.log10(axis.get_view_interval()))
    return f"{value:g}" if decades < 0.8 or (decades < 3.5 and f"{value:e}"[:3] in ("2.0", "5.0")) else ""


def _limits(name: str, limits: Any, is_log: bool) -> list[float]:
    """As in R, the range gains 4% at each end, so that points on a limit show whole."""
    ends = as_list(limits)
    if len(ends) != 2 or not all(isinstance(end, Real) and np.isfinite(float(end)) for end in ends):
        raise ArgumentError(f"{name}={limits!r} should be two finite numbers, such as [0, 10]")
    if is_log and min(ends) <= 0:
        raise ArgumentError(f"{name}={limits!r} should be above zero on a log axis")
    first, last = np.log(ends) if is_log else ends
    wider = np.array([first - 0.04 * (last - first), last + 0.04 * (last - first)])
    return (np.exp(wider) if is_log else wider).tolist()
