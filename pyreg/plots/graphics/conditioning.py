"""Scatter plots of the rows that share a level or a range of other variables: R's `coplot`."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from pyreg.base.arguments import check_count, checked
from pyreg.base.errors import ArgumentError, DataError, FormulaError, LimitError
from pyreg.language.syntax import Call, chain
from pyreg.language.terms import Formula, read_formula
from pyreg.plots.graphics.matrix import draw_panel, padded_limits
from pyreg.plots.inputs import Plotted, formula_variables, variable, with_columns
from pyreg.plots.options import Marks, check_names
from pyreg.plots.style import PLAIN, finish, new_figure, set_categories, shortened, style_axes
from pyreg.report.tables import RMatrix

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_PANELS = 64


@checked
def co_intervals(x: Any, number: int = 6, overlap: float = 0.5) -> RMatrix:
    """Cleveland's ranges of `x` with nearly equal counts, each sharing `overlap` of its values with the next.

    >>> co_intervals(range(1, 11), 3, 0).to_numpy().tolist()
    [[0.5, 3.5], [3.5, 7.5], [7.5, 10.5]]
    """
    values, count = variable(x, "x").values, check_count("number", number)
    values = np.sort(values[np.isfinite(values)])
    if not len(values):
        raise DataError("there are no finite values to divide into ranges")
    if not isinstance(overlap, int | float) or not -1 <= overlap < 1:
        raise ArgumentError(f"overlap={overlap!r} should be at least -1 and below 1")
    if count > _MOST_PANELS:
        raise LimitError(f"number= should be at most {_MOST_PANELS}")
    size = len(values) / (count * (1 - overlap) + overlap)
    before = np.arange(count) * (1 - overlap) * size
    places = np.rint(np.column_stack([1 + before, size + before])).astype(int).clip(1, len(values))
    gaps = np.diff(np.unique(values))
    return RMatrix(np.unique(values[places - 1], axis=0) + np.array([-0.5, 0.5]) * (gaps.min() if len(gaps) else 0))


@checked
def coplot(
    formula: str | Formula,
    data: Any = None,
    *,
    panel: Callable[..., Any] | None = None,
    rows: int | None = None,
    columns: int | None = None,
    show_given: bool = True,
    xlab: str | None = None,
    ylab: str | None = None,
    number: int = 6,
    overlap: float = 0.5,
    xlim: Any = None,
    ylim: Any = None,
    **look: Unpack[Marks],
) -> Figure:
    """For "y ~ x | a" or "y ~ x | a * b", a panel for each level of a factor or each of a number's `co_intervals`.

    As in R, the panels run from the bottom left. With `show_given`, each is headed by its level or range.
    `panel(x, y, **look)` draws one, as `panel_smooth` does.

    >>> figure = coplot("mpg ~ wt | factor(cyl)", data("mtcars"), panel=panel_smooth, rows=1)
    >>> [ax.get_title() for ax in figure.axes]
    ['factor(cyl): 4', 'factor(cyl): 6', 'factor(cyl): 8']
    """
    check_names("coplot", look, Marks)
    up, across, given = _variables(read_formula(formula), data)
    first, *second = (_slices(each, number, overlap) for each in given)
    shape = _shape(len(first), len(second[0]) if second else None, rows, columns)
    cells = [(f"{a}\n{b}", here & there) for b, there in second[0] for a, here in first] if second else first
    marks = with_columns(look, data)
    limits = {
        "xlim": padded_limits(across) if xlim is None else xlim,
        "ylim": padded_limits(up) if ylim is None else ylim,
    }
    figure = new_figure((max(6.5, 1.9 * shape[1] + 1), max(4.5, 1.9 * shape[0] + 1)))
    width, height = figure.get_size_inches()
    edges = {"left": 0.9 / width, "right": 1 - 0.2 / width, "bottom": 0.8 / height, "top": 1 - 0.45 / height}
    grid = figure.add_gridspec(*shape, wspace=0.08, hspace=0.08 + 0.13 * len(given) * show_given, **edges)
    for place, (heading, inside) in enumerate(cells):
        row, column = divmod(place, shape[1])
        ax = style_axes(figure.add_subplot(grid[shape[0] - 1 - row, column], **limits))
        for axis, shown in (("x", across), ("y", up)):
            if shown.levels:
                set_categories(ax, shown.levels, np.arange(len(shown.levels)) + 1, axis)
        ax.tick_params(labelbottom=row == 0, labelleft=column == 0)
        if show_given:
            ax.set_title(heading, fontsize=9, pad=3, **PLAIN)
        if inside.any():
            own = {name: _on_rows(value, inside) for name, value in marks.items()}
            draw_panel(ax, panel, across.values[inside], up.values[inside], own)
    figure.supxlabel(across.label if xlab is None else xlab, fontsize=10, **PLAIN)
    figure.supylabel(up.label if ylab is None else ylab, fontsize=10, **PLAIN)
    return finish(ax)


def _variables(formula: Formula, data: Any) -> tuple[Plotted, Plotted, list[Plotted]]:
    if formula.lhs is not None and isinstance(formula.rhs, Call) and formula.rhs.function == "|":
        x, *rest = formula.rhs.args
        up, across = formula_variables(Formula(formula.lhs, x, formula.environment), data)
        given = formula_variables(Formula(None, chain("+", rest), formula.environment), data)[1]
        if up is not None and len(across) == 1 and len(given) <= 2:
            if len(given[0].values) != len(up.values):
                raise DataError(f"{given[0].label!r} has {len(given[0].values)} values for {len(up.values)} rows")
            return up, across[0], given
    raise FormulaError('coplot() takes a formula such as "y ~ x | a" or "y ~ x | a * b"')


def _slices(given: Plotted, number: int, overlap: float) -> list[tuple[str, Any]]:
    """The heading and the rows of each level or range."""
    label, values = shortened(given.label, 16), given.values
    if given.levels is None:
        ranges = co_intervals(given, number, overlap).to_numpy()
        return [(f"{label}: {low:.4g} to {high:.4g}", (low <= values) & (values <= high)) for low, high in ranges]
    if not 0 < len(given.levels) <= _MOST_PANELS:
        raise LimitError(f"{given.label!r} has {len(given.levels)} levels; coplot() draws 1 to {_MOST_PANELS} panels")
    return [(f"{label}: {shortened(level, 14)}", values == k) for k, level in enumerate(given.levels, 1)]


def _shape(count: int, second: int | None, rows: int | None, columns: int | None) -> tuple[int, int]:
    if second is not None:
        if rows is not None or columns is not None:
            raise ArgumentError("rows= and columns= go with one given variable; two set the grid themselves")
        if count * second > _MOST_PANELS:
            raise LimitError(f"{count * second} panels are too many; coplot() draws up to {_MOST_PANELS}")
        return second, count
    if rows is None:
        rows = round(count**0.5) if columns is None else -(-count // check_count("columns", columns))
    rows = check_count("rows", rows)
    columns = -(-count // rows) if columns is None else check_count("columns", columns)
    if rows * columns < count or max(rows, columns) > _MOST_PANELS:
        raise ArgumentError(f"{rows} rows by {columns} columns do not suit {count} panels")
    return rows, columns


def _on_rows(value: Any, inside: Any) -> Any:
    """A graphical parameter; if it has a value for each row, those of the panel."""
    if isinstance(value, str) or not hasattr(value, "__len__") or len(value) != len(inside):
        return value
    return (np.array(value, dtype=object) if isinstance(value, list | tuple | range) else value)[inside]
