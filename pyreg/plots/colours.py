"""R's colours: reading them, and making them from their parts."""

import re
from numbers import Real
from typing import Any

import numpy as np

from pyreg.base.arguments import check_positive, checked, did_you_mean
from pyreg.base.errors import ArgumentError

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


@checked
def rgb(red: Any, green: Any, blue: Any, alpha: Any = None, *, maxColorValue: float = 1) -> Any:
    """The colour, or list of colours, with these intensities from 0 to `maxColorValue`; `alpha` is the opacity.

    >>> rgb(1, 0, 0, 0.5)
    '#FF000080'
    """
    top = check_positive("maxColorValue", maxColorValue)
    given = [red, green, blue, *([] if alpha is None else [alpha])]
    parts = [np.ravel(part) for part in given]
    if any(part.dtype.kind not in "biuf" or not ((part >= 0) & (part <= top)).all() for part in parts):
        raise ArgumentError(f"the intensities of a colour should be numbers from 0 to {top:g}")
    count = max(map(len, parts)) if all(map(len, parts)) else 0
    table = np.column_stack([np.resize(part, count) for part in parts]).astype(float)
    levels = (table if top == 255 else 255 * (table / top) + 0.5).astype(int)
    codes = ["#" + bytes(row).hex().upper() for row in levels.tolist()]
    return codes if any(map(np.ndim, given)) else codes[0]


@checked
def gray(level: Any, alpha: Any = None) -> Any:
    """The grey, or list of greys, at each `level` from 0 (black) to 1 (white). `grey` is the same.

    >>> gray([0, 0.5]), grey(1)
    (['#000000', '#808080'], '#FFFFFF')
    """
    return rgb(level, level, level, alpha)


grey = gray


@checked
def adjustcolor(col: Any, alpha_f: float = 1) -> Any:
    """The colour, or list of colours, with its opacity multiplied by `alpha_f`.

    >>> adjustcolor("red", alpha_f=0.5)
    '#FF000080'
    """
    from matplotlib.colors import to_rgba

    if np.ndim(col):
        return [adjustcolor(each, alpha_f) for each in col]
    red, green, blue, alpha = to_rgba(colour(col))
    return rgb(red, green, blue, min(alpha * check_positive("alpha_f", alpha_f, or_zero=True), 1))
