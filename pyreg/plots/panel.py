"""R's parameters of a panel's axes, frame and lettering, whether given to a plot or set by `par`."""

from __future__ import annotations

from collections.abc import Mapping
from numbers import Real
from typing import TYPE_CHECKING, Any, TypedDict
from weakref import WeakKeyDictionary

from pyreg.base.arguments import check_flag, check_positive, match_option
from pyreg.base.errors import ArgumentError
from pyreg.plots.colours import colour

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Lettering(TypedDict, total=False):
    """The size, colour and face of titles."""

    cex_main: float
    cex_lab: float
    cex_sub: float
    col_main: Any
    col_lab: Any
    col_sub: Any
    font_main: int
    font_lab: int
    font_sub: int
    family: str


class Dress(Lettering, total=False):
    """The parameters of a panel that `par` can set for all later ones."""

    cex_axis: float
    col_axis: Any
    font_axis: int
    font: int
    las: int
    xaxt: str
    yaxt: str
    xaxs: str
    yaxs: str
    bty: str
    ann: bool
    mgp: Any
    tcl: float


_SIDES = {"o": "lbrt", "l": "lb", "7": "rt", "c": "lbt", "u": "lbr", "]": "brt", "n": ""}
_FAMILIES = {"": "sans-serif", "sans": "sans-serif", "serif": "serif", "mono": "monospace"}
_SIZES = {"main": 11, "lab": 10, "sub": 10, "axis": 9}
_worn: WeakKeyDictionary[Axes, dict[str, Any]] = WeakKeyDictionary()


def worn(ax: Axes) -> dict[str, Any]:
    """The parameters that a panel has been given so far."""
    return _worn.get(ax, {})


def font(size: float, cex: Any = None, col: Any = None, face: Any = None, family: Any = None) -> dict[str, Any]:
    """The Text properties of R's cex, col, font and family."""
    found: dict[str, Any] = {"fontsize": size * (1 if cex is None else check_positive("cex", cex))}
    if col is not None:
        found["color"] = colour(col)
    if face is not None:
        if face not in (1, 2, 3, 4):
            raise ArgumentError(f"font={face!r} should be 1 (plain), 2 (bold), 3 (italic) or 4 (both)")
        found |= {"fontweight": "normal" if face % 2 else "bold", "fontstyle": "italic" if face > 2 else "normal"}
    if family is not None:
        found["fontfamily"] = _FAMILIES[match_option("family", family, list(_FAMILIES))]
    return found


def font_of(look: Mapping[str, Any], part: str) -> dict[str, Any]:
    """The Text properties of the "main", "lab", "sub" or "axis" lettering."""
    face = look.get(f"font_{part}", look.get("font") if part == "axis" else None)
    size = _SIZES[part] * look.get("magnified", 1)
    return font(size, look.get(f"cex_{part}"), look.get(f"col_{part}"), face, look.get("family"))


def dress(ax: Axes, look: Mapping[str, Any]) -> None:
    """Apply the `Dress` parameters to a panel, and keep them for its titles."""
    given = {name: look[name] for name in (*Dress.__annotations__, "magnified") if look.get(name) is not None}
    if not given:
        return
    look = _worn[ax] = worn(ax) | given
    check_flag("ann", look.get("ann", True))
    for name, axis in (("x", ax.xaxis), ("y", ax.yaxis)):
        dress_axis(axis, look)
        if f"{name}axt" in given:
            shown = match_option(f"{name}axt", given[f"{name}axt"], ["s", "n"]) == "s"
            axis.set_tick_params(which="both", tick1On=shown, label1On=shown)
        if match_option(f"{name}axs", look.get(f"{name}axs", "r"), ["r", "i"]) == "i":
            getattr(ax, f"set_{name}margin")(0)
    if "bty" in given:
        set_box(ax, given["bty"])


def dress_axis(axis: Any, look: Mapping[str, Any]) -> None:
    """Apply the parameters of ticks and their labels."""
    letters = font_of(look, "axis")
    ticks = {"labelsize": letters.pop("fontsize")}
    ticks |= {f"label{name}": letters.pop(name) for name in ("color", "fontfamily") if name in letters}
    if (las := look.get("las")) is not None:
        if las not in (0, 1, 2, 3):
            raise ArgumentError(f"las={las!r} should be 0, 1, 2 or 3")
        ticks["labelrotation"] = 90 * (las in ((2, 3) if axis.axis_name == "x" else (0, 3)))
    if (tcl := look.get("tcl")) is not None:
        length = check_positive("tcl", abs(tcl) if isinstance(tcl, Real) else tcl, or_zero=True)
        ticks |= {"length": 7 * length, "direction": "in" if tcl > 0 else "out"}
    if (mgp := look.get("mgp")) is not None:
        if not hasattr(mgp, "__len__") or len(mgp) != 3 or list(mgp)[2] != 0:
            raise ArgumentError(f"mgp={mgp!r} should be the lines of the axis labels and of the ticks' labels, then 0")
        label, numbers, _ = (check_positive("mgp", line, or_zero=True) for line in mgp)
        ticks["pad"], axis.labelpad = 3.5 * numbers, max(4 + 8 * (label - numbers - 2), 1)
    axis.set_tick_params(which="both", **ticks)
    for tick in axis.get_major_ticks(1) if letters else ():  # later ticks copy the first
        tick.label1.set(**letters)
        tick.label2.set(**letters)


def set_box(ax: Axes, bty: Any, **line: Any) -> None:
    """Show the sides of the frame that R's `bty` names."""
    sides = _SIDES[match_option("bty", bty.lower() if isinstance(bty, str) else bty, list(_SIDES))]
    for side, spine in ax.spines.items():
        spine.set(visible=side[0] in sides, **line)
