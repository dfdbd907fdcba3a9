"""R's graphical parameters (col, pch, lty, xlim, ...), checked and put in matplotlib's terms."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from functools import partial
from numbers import Real
from typing import TYPE_CHECKING, Any, TypedDict

import numpy as np

from pyreg.base.arguments import check_flag, check_positive, did_you_mean, match_option, quoted
from pyreg.base.errors import ArgumentError
from pyreg.plots.colours import colour
from pyreg.plots.device import current
from pyreg.plots.panel import Dress, dress, font_of, set_box, worn
from pyreg.plots.style import ACCENT, GUIDE, PLAIN, set_labels

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Titles(Dress, total=False):
    """The parameters of a panel as a whole."""

    main: str
    xlab: str
    ylab: str
    xlim: Any
    ylim: Any
    log: str
    sub: str
    asp: float
    axes: bool
    frame_plot: bool


class Stroke(TypedDict, total=False):
    """The parameters of a line."""

    col: Any
    lty: Any
    lwd: Any


class Marks(Stroke, total=False):
    """The parameters of points and the lines that join them."""

    pch: Any
    cex: Any
    bg: Any
    type: str


class Look(Titles, Marks, total=False):
    """The parameters of a scatter plot."""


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


def with_settings(look: Mapping[str, Any]) -> dict[str, Any]:
    """`look`, over the col, pch, lty and lwd that `par` has set."""
    settings = current().settings
    return {name: settings[name] for name in ("col", "pch", "lty", "lwd") if name in settings} | dict(look)


def as_list(values: Any) -> list[Any]:
    """One value or several, as a list."""
    is_one = isinstance(values, str) or not np.iterable(values)
    return [values] if is_one else list(values)


def recycled(values: Any, position: int) -> Any:
    """The value that R's recycling gives the item at `position`."""
    items = as_list(values)
    return items[position % len(items)] if items else None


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
    look = with_settings(look)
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
    dress(ax, look)
    if not check_flag("axes", look.get("axes", True)):
        dress(ax, {"xaxt": "n", "yaxt": "n", "bty": "n"})
    if "frame_plot" in look:
        set_box(ax, look.get("bty", "o") if check_flag("frame_plot", look["frame_plot"]) else "n")
    if (asp := look.get("asp")) is not None:
        fixed = look.get("xlim") is not None and look.get("ylim") is not None
        ax.set_aspect(check_positive("asp", asp), "box" if fixed else "datalim")
    for axis in "xy":
        if axis in log:
            ax.set(**{f"{axis}scale": "log"})
            ticks = getattr(ax, f"{axis}axis")
            ticks.set_major_formatter("{x:g}")
            ticks.set_minor_formatter(partial(_minor_log_label, ticks))
            ticks.set_tick_params(which="minor", color=GUIDE, labelsize=9)
        if (limits := look.get(f"{axis}lim")) is not None:
            gain = 0 if worn(ax).get(f"{axis}axs") == "i" else 0.04
            ax.set(**{f"{axis}lim": _limits(f"{axis}lim", limits, axis in log, gain)})
    if worn(ax).get("ann", True):
        set_labels(ax, look.get("main", main), look.get("xlab", xlab), look.get("ylab", ylab))
        set_subtitle(ax, look.get("sub"), worn(ax))


def set_subtitle(ax: Axes, text: object, look: Mapping[str, Any]) -> None:
    """R's `sub`, under the label of the horizontal axis."""
    if text is not None:
        place: dict[str, Any] = {"xycoords": ax.xaxis.label, "textcoords": "offset points", "ha": "center", "va": "top"}
        ax.annotate(str(text), (0.5, 0), (0, -5), gid="sub", **place, **font_of(look, "sub"), **PLAIN)


def _minor_log_label(axis: Any, value: float, _position: object) -> str:
    """Between powers of ten, name all the ticks of a short axis, the twos and fives of a middling one, else none."""
    decades = np.ptp(np.log10(axis.get_view_interval()))
    return f"{value:g}" if decades < 0.8 or (decades < 3.5 and f"{value:e}"[:3] in ("2.0", "5.0")) else ""


def _limits(name: str, limits: Any, is_log: bool, gain: float) -> list[float]:
    """As in R, the range gains 4% at each end, so that points on a limit show whole."""
    ends = as_list(limits)
    if len(ends) != 2 or not all(isinstance(end, Real) and np.isfinite(float(end)) for end in ends):
        raise ArgumentError(f"{name}={limits!r} should be two finite numbers, such as [0, 10]")
    if is_log and min(ends) <= 0:
        raise ArgumentError(f"{name}={limits!r} should be above zero on a log axis")
    first, last = np.log(ends) if is_log else ends
    wider = np.array([first - gain * (last - first), last + gain * (last - first)])
    return (np.exp(wider) if is_log else wider).tolist()
