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
from pyreg.plots.colours import colour
from pyreg.plots.graphics.histogram import draw_bars
from pyreg.plots.inputs import Plotted, as_groups, formula_variables, frame_variables, is_frame, numbers
from pyreg.plots.options import Titles, as_list, check_names, set_frame
from pyreg.plots.style import FILL, INK, finish, latest_axes, new_axes, scatter, set_categories

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


_MOST_BOXES = 2000


@checked
def boxplot(
    x: Any,
    *more: Any,
    data: Any = None,
    subset: Any = None,
    range: float = 1.5,
    names: Sequence[str] | None = None,
    outline: bool = True,
    horizontal: bool = False,
    notch: bool = False,
    varwidth: bool = False,
    boxwex: float = 0.8,
    at: Any = None,
    add: bool = False,
    col: Any = FILL,
    border: Any = INK,
    ax: Axes | None = None,
    **look: Unpack[Titles],
) -> Figure:
    """Box plots of one or more vectors, of a frame's columns, or of "y ~ group" in `data`. The boxes stand at 1, 2, ...

    Whiskers reach the last value within `range` box lengths (0 for the extremes); `outline=False` hides those beyond.
    A `notch` spans a rough 95% interval for the median; with `varwidth`, widths go as the root of the count.

    >>> figure = boxplot("len ~ supp", data=data("ToothGrowth"), col=["gold", "skyblue"])
    >>> [label.get_text() for label in figure.axes[0].get_xticklabels()]
    ['OJ', 'VC']
    """
    check_names("boxplot", look, Titles)
    samples, shown, labels = read_samples("boxplot", x, more, data, subset)
    if names is not None and len(as_list(names)) != len(samples):
        raise ArgumentError(f"names= has {len(as_list(names))} names for {len(samples)} boxes; give one for each")
    reach = check_positive("range", range, or_zero=True)
    widths = np.full(len(samples), 0.875 * check_positive("boxwex", boxwex))
    if varwidth:
        counts = np.array([np.isfinite(sample).sum() for sample in samples])
        widths *= np.sqrt(counts / max(counts.max(), 1))
    places = places_of(at, len(samples))
    ax = latest_axes(ax, "boxplot") if add else new_axes(ax)
    set_frame(ax, look, None, *(() if add else labels[:: -1 if horizontal else 1]))
    shown = shown if names is None else as_list(names)
    draw_boxes(ax, samples, None if add else shown, reach, outline, horizontal, col, border, places, widths, notch)
    return finish(ax)


def places_of(at: Any, count: int) -> Floats:
    """Where each of `count` groups stands: `at`, or else 1, 2, ..."""
    places = np.arange(1.0, count + 1) if at is None else numbers(as_list(at), "at").values
    if len(places) != count or not np.isfinite(places).all():
        raise ArgumentError(f"at= should be {count} finite numbers, one for each group")
    return places


def read_samples(
    function: str, x: Any, more: Sequence[Any], data: Any, subset: Any
) -> tuple[list[Floats], Sequence[str], tuple[str, str]]:
    """The samples of a formula, of vectors or of a frame; their names; and the labels of the groups and the values."""
    if isinstance(x, str | Formula):
        if len(more) + (data is not None) > 1:
            raise ArgumentError(f"{function}() takes one data frame after a formula; name the other arguments")
        return _by_formula(function, x, more[0] if more else data, subset)
    if data is not None or subset is not None:
        raise ArgumentError(f'data= and subset= go with a formula, as in {function}("y ~ group", data=d)')
    return _side_by_side([x, *more])


def _by_formula(
    function: str, formula: str | Formula, data: Any, subset: Any
) -> tuple[list[Floats], Sequence[str], tuple[str, str]]:
    response, predictors = formula_variables(formula, data, subset)
    if response is None or not predictors:
        raise FormulaError(f'{function}() needs a response and a group, as in "y ~ group", not {formula!r}')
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
    names: Sequence[str] | None,
    reach: float = 1.5,
    outline: bool = True,
    horizontal: bool = False,
    col: Any = FILL,
    border: Any = INK,
    at: Floats | None = None,
    widths: Any = 0.7,
    notch: bool = False,
) -> None:
    """One box for each sample, by default at 1, 2, ... Without `names`, the axis is left as it is."""
    statistics, outliers = zip(*(box_statistics(sample, reach) for sample in samples), strict=True)
    lowest, low, median, high, highest = np.transpose(statistics)
    at, step, half = places_of(at, len(samples)), -1 if horizontal else 1, widths / 2
    ink: Any = [colour(each) for each in as_list(border)]
    along, across = (ax.vlines, ax.hlines)[::step]
    boxes = draw_bars(ax, at - half, at + half, low, high, [colour(each) for each in as_list(col)], ink, horizontal)
    waist = half / 2 if notch else half
    if notch:
        gap = 1.58 * (high - low) / np.sqrt([max(np.isfinite(sample).sum(), 1) for sample in samples])
        heights = [low, median - gap, median, median + gap, high]
        sides = [half, half, waist, half, half]
        outline_of = np.array([[at - side for side in sides] + [at + side for side in sides], heights + heights[::-1]])
        boxes.set_verts(outline_of[::step].T)
        ax.update_datalim(outline_of[::step].T.reshape(-1, 2))
    across(median, at - waist, at + waist, color=ink, linewidth=2, gid="medians")
    for hinge, end in ((low, lowest), (high, highest)):
        along(at, hinge, end, color=ink, linewidth=0.8)
        across(end, at - half * 3 / 7, at + half * 3 / 7, color=ink, linewidth=0.8, gid="whiskers")
    if outline:
        crowd = max(sum(map(len, outliers)), 300)
        for first, own in enumerate(ink[: len(samples)]):
            beyond = outliers[first :: len(ink)]
            x, y = (at[first :: len(ink)].repeat([len(each) for each in beyond]), np.concatenate(beyond))[::step]
            scatter(ax, x, y, own, crowd=crowd)
    if names is not None:
        name_groups(ax, names, at, horizontal)


def name_groups(ax: Axes, names: Sequence[str], at: Floats, horizontal: bool) -> None:
    """Name the groups along the axis that they stand on, with room at its ends."""
    axis = "y" if horizontal else "x"
    if getattr(ax, f"get_autoscale{axis}_on")():
        ax.set(**{f"{axis}lim": (at.min() - 0.6, at.max() + 0.6)})
    set_categories(ax, names, at, axis)
