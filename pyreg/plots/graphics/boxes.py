"""Box plots, with Tukey's hinges as in R."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_positive, checked
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, FormulaError, LimitError
from pyreg.language.terms import Formula
from pyreg.plots.graphics.histogram import draw_bars
from pyreg.plots.inputs import Plotted, as_groups, formula_variables, frame_variables, is_frame, numbers
from pyreg.plots.options import Titles, as_list, check_names, colour, set_frame
from pyreg.plots.style import FILL, INK, finish, new_axes, scatter, set_categories

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


_MOST_BOXES = 2000


@checked
def boxplot(
    x: Any,
    *more: Any,
    data: Any = None,
    range: float = 1.5,
    names: Sequence[str] | None = None,
    outline: bool = True,
    horizontal: bool = False,
    col: Any = FILL,
    border: Any = INK,
    ax: Axes | None = None,
    **look: Unpack[Titles],
) -> Figure:
    """Box plots of one or more vectors, of a frame's columns, or of "y ~ group" in `data`. The boxes stand at 1, 2, ...

    Whiskers reach the last value within `range` box lengths (0 for the extremes); `outline=False` hides those beyond.

    >>> figure = boxplot("len ~ supp", data=data("ToothGrowth"), col=["gold", "skyblue"])
    >>> [label.get_text() for label in figure.axes[0].get_xticklabels()]
    ['OJ', 'VC']
    """
    check_names("boxplot", look, Titles)
    if isinstance(x, str | Formula):
        if len(more) + (data is not None) > 1:
            raise ArgumentError("boxplot() takes one data frame after a formula; name the other arguments")
        samples, shown, labels = _by_formula(x, more[0] if more else data)
    elif data is not None:
        raise ArgumentError('data= goes with a formula, as in boxplot("y ~ group", data=d)')
    else:
        samples, shown, labels = _side_by_side([x, *more])
    if names is not None and len(as_list(names)) != len(samples):
        raise ArgumentError(f"names= has {len(as_list(names))} names for {len(samples)} boxes; give one for each")
    reach = check_positive("range", range, or_zero=True)
    ax = new_axes(ax)
    set_frame(ax, look, None, *labels[:: -1 if horizontal else 1])
    draw_boxes(ax, samples, shown if names is None else as_list(names), reach, outline, horizontal, col, border)
    return finish(ax)


def _by_formula(formula: str | Formula, data: Any) -> tuple[list[Floats], Sequence[str], tuple[str, str]]:
    response, predictors = formula_variables(formula, data)
    if response is None or not predictors:
        raise FormulaError(f'boxplot() needs a response and a group, as in "y ~ group", not {formula!r}')
    factors = [as_groups(predictor) for predictor in predictors]
    codes, names = np.ones(len(response.values)), [""]
    for position, factor in enumerate(factors):  # as in R, the first factor varies fastest
        levels = factor.levels or ()
        _check_box_count(len(names) * len(levels), factor.label)
        codes += (factor.values - 1) * len(names)
        names = [f"{name}.{level}" if position else level for level in levels for name in names]
    groups = Plotted(" : ".join(factor.label for factor in factors), codes, tuple(names))
    return split(numbers(response, "y").values, groups), names, (groups.label, response.label)


def _side_by_side(given: list[Any]) -> tuple[list[Floats], Sequence[str], tuple[str, str]]:
    if len(given) == 1 and isinstance(given[0], Mapping):
        columns = [numbers(values, str(name)) for name, values in given[0].items()]
    elif len(given) == 1 and is_frame(given[0]):
        columns = frame_variables(given[0])
    else:
        columns = [numbers(values, str(place)) for place, values in enumerate(given, 1)]
    samples, names = [column.values for column in columns], [column.label for column in columns]
    if len(columns) == 1:
        return samples, [""], ("", names[0] if isinstance(given[0], pd.Series | pd.DataFrame) else "")
    return samples, names, ("", "")


def _check_box_count(count: int, label: str) -> None:
    if count > _MOST_BOXES:
        raise LimitError(f"{label!r} gives {count:,} groups, and at most {_MOST_BOXES:,} are drawn; bin it with cut()")


def split(values: Floats, groups: Plotted) -> list[Floats]:
    """The values of each level of a factor."""
    count = len(groups.levels or ())
    _check_box_count(count, groups.label)
    codes = np.nan_to_num(groups.values).astype(np.int16)
    return np.split(values[codes.argsort(kind="stable")], np.bincount(codes, minlength=count + 1).cumsum())[1:-1]


def box_statistics(sample: Floats, reach: float) -> tuple[Floats, Floats]:
    """The ends of the whiskers, the hinges and the median, from low to high; and the values beyond the whiskers."""
    ranked = np.sort(sample[np.isfinite(sample)])
    if not len(ranked):
        return np.full(5, np.nan), ranked
    last, hinge = len(ranked) - 1, (len(ranked) + 3) // 2 / 2 - 1
    places = np.array([hinge, last / 2, last - hinge])
    low, median, high = (ranked[np.floor(places).astype(int)] + ranked[np.ceil(places).astype(int)]) / 2
    beyond = ((ranked < low - reach * (high - low)) | (ranked > high + reach * (high - low))) & (reach > 0)
    within = ranked[~beyond]
    return np.array([within[0], low, median, high, within[-1]]), ranked[beyond]


def draw_boxes(
    ax: Axes,
    samples: Sequence[Floats],
    names: Sequence[str],
    reach: float = 1.5,
    outline: bool = True,
    horizontal: bool = False,
    col: Any = FILL,
    border: Any = INK,
) -> None:
    """One box for each sample, at 1, 2, ..."""
    statistics, outliers = zip(*(box_statistics(sample, reach) for sample in samples), strict=True)
    lowest, low, median, high, highest = np.transpose(statistics)
    at, step, ink = np.arange(1.0, len(samples) + 1), -1 if horizontal else 1, colour(border)
    along, across = (ax.vlines, ax.hlines)[::step]
    draw_bars(ax, at - 0.35, at + 0.35, low, high, [colour(each) for each in as_list(col)], ink, flip=horizontal)
    across(median, at - 0.35, at + 0.35, color=ink, linewidth=2, gid="medians")
    for hinge, end in ((low, lowest), (high, highest)):
        along(at, hinge, end, color=ink, linewidth=0.8)
        across(end, at - 0.15, at + 0.15, color=ink, linewidth=0.8, gid="whiskers")
    if outline:
        places, values = at.repeat([len(each) for each in outliers]), np.concatenate(outliers)
        x, y = (places, values)[::step]
        scatter(ax, x, y, ink, crowd=max(len(values), 300))
    axis = "y" if horizontal else "x"
    if getattr(ax, f"get_autoscale{axis}_on")():
        ax.set(**{f"{axis}lim": (0.4, len(samples) + 0.6)})
    set_categories(ax, names, at, axis)
