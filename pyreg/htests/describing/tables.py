"""The psych package's tables of descriptive statistics."""

from collections.abc import Mapping
from math import nan, prod, sqrt
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_count, check_positive, checked
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, FormulaError, LimitError
from pyreg.base.labels import same_order
from pyreg.design.tables import as_table
from pyreg.htests.describing.shape import kurtosis, skewness
from pyreg.htests.samples.inputs import check_same_length, observed, sample
from pyreg.language.terms import Formula, read_formula
from pyreg.plots.inputs import Plotted, as_groups, formula_variables, frame_variables, is_frame, variable
from pyreg.report.base import Report
from pyreg.report.layout import Cells, frame_cells, frame_lines
from pyreg.report.numbers import UNDEFINED, number_text, round_all
from pyreg.report.settings import SETTINGS
from pyreg.report.tables import RFrame

_MAD_TO_SD = 1.4826
_MOST_GROUPS = 10_000


class Description(RFrame):
    """It holds every digit, and prints two decimals."""

    def _rounded(self) -> pd.DataFrame:
        return pd.DataFrame(self).apply(lambda x: round_all(x.tolist(), 2) if x.dtype.kind == "f" else x)

    def cells(self) -> Cells:
        return frame_cells(self._rounded())

    def lines(self) -> list[str]:
        return frame_lines(self._rounded())

    @property
    def _constructor(self) -> type[pd.DataFrame]:
        return Description


class DescriptionsByGroup(Report, dict[str, Description | None]):
    """A table for each group, under its level; the levels of several factors are joined by dots."""

    headings: list[list[str]]

    def lines(self) -> list[str]:
        lines, rule = ["", " Descriptive statistics by group "], "-" * int(0.75 * SETTINGS.width) + " "
        for place, (heading, table) in enumerate(zip(self.headings, self.values(), strict=True)):
            lines += [rule] * (place > 0) + heading + (["NULL"] if table is None else table.lines())
        return lines


@checked
def describe(
    x: Any,
    na_rm: bool = True,
    *,
    skew: bool = True,
    ranges: bool = True,
    trim: float = 0.1,
    type: int = 3,
    fast: bool = False,
    quant: Any = None,
    IQR: bool = False,
) -> pd.DataFrame:
    """A row of statistics for a vector, or for each column of a frame. A factor or text, marked *, counts as its codes.

    `skew` and `ranges` keep those columns, `fast` drops the trimmed mean and the MAD, and `quant` and `IQR` add
    quantiles. `type` is that of `skewness`. Without `na_rm`, only the complete rows count.

    >>> describe(data("mtcars")["mpg"], skew=False)
       vars  n  mean   sd median  min  max range   se
    X1    1 32 20.09 6.03   19.2 10.4 33.9  23.5 1.07
    """
    if check_positive("trim", trim, or_zero=True) >= 0.5:
        raise ArgumentError(f"trim={trim!r} should be below 0.5")
    shares = np.empty(0) if quant is None else sample(quant, "quant")
    if not ((shares >= 0) & (shares <= 1)).all():
        raise ArgumentError("quant= should hold probabilities")
    columns = _columns(x)
    kept = slice(None) if na_rm else ~np.isnan([each.values for each in columns]).any(axis=0)
    rows = [_statistics(observed(each.values[kept], each.label), trim, type, shares) for each in columns]
    labels = [each.label + "*" * (each.levels is not None) for each in columns]
    table = Description([{"vars": j + 1} | row for j, row in enumerate(rows)], index=labels)
    unwanted = ["skew", "kurtosis"] * (not skew) + ["trimmed", "mad"] * (fast or not (skew and ranges))
    return table.drop(columns=unwanted + ["median", "min", "max", "range"] * (not ranges) + ["IQR"] * (not IQR))


@checked
def describeBy(
    x: Any, group: Any = None, mat: bool = False, *, digits: int = 15, data: Any = None, **options: Any
) -> Any:
    """`describe`, which takes the `options`, within each `group`: a vector, a column's name, or a list of them.

    `x` may be a formula, `"y1 + y2 ~ group"`. With `mat`, the result is one frame, rounded to `digits`.

    >>> describeBy("mpg ~ am", data=data("mtcars"))["1"]["mean"].round(2).tolist()
    [24.39]
    """
    if isinstance(x, str | Formula):
        left, _, right = str(read_formula(x)).partition("~")
        if not left.strip() or (group is not None and data is not None):
            raise FormulaError('describeBy() takes a formula like "y ~ group", and its data')
        columns, factors = (
            formula_variables(f"~ {side}", group if data is None else data)[1] for side in (left, right)
        )
        names = [each.label for each in factors]
    elif group is None or data is not None:
        raise ArgumentError("describeBy() takes x and its group, or a formula and its data")
    else:
        columns, (names, factors) = _columns(x), _factors(x, group)
    factors = [as_groups(each) for each in factors]
    for each in factors:
        check_same_length(len(columns[0].values), len(each.values), "x", "group")
    sides = [each.levels or () for each in factors]
    if prod(map(len, sides)) > _MOST_GROUPS:
        raise LimitError(f"there are over {_MOST_GROUPS:,} groups; group the values with cut first")
    cells = [cell[::-1] for cell in np.ndindex(*map(len, sides[::-1]))]
    levels = [[side[code] for side, code in zip(sides, cell, strict=True)] for cell in cells]
    tables = DescriptionsByGroup()
    tables.headings = [[f"{name}: {level}" for name, level in zip(names, each, strict=True)] for each in levels]
    for cell, own in zip(cells, levels, strict=True):
        rows = np.all([each.values == code + 1 for each, code in zip(factors, cell, strict=True)], axis=0)
        part = _Variables(Plotted(each.label, each.values[rows]) for each in columns)
        tables[".".join(own)] = describe(part, **options) if rows.any() else None
    return _stacked(tables, levels, check_count("digits", digits, 0)) if mat else tables


class _Variables(list[Plotted]):
    """Columns that have been read already."""


def _columns(x: Any) -> list[Plotted]:
    if isinstance(x, _Variables):
        return x
    if is_frame(x):
        return frame_variables(x)
    found = variable(x, "x")
    return [Plotted("X1", found.values, found.levels)]


def _factors(x: Any, group: Any) -> tuple[list[str], list[Plotted]]:
    """The title of each grouping, and its values."""
    items = [group] if isinstance(group, str) else group
    is_list = isinstance(items, list | tuple) and len(items) > 0
    if is_list and is_frame(x) and all(isinstance(each, str) and each in as_table(x) for each in items):
        # psych has by now turned the columns of x into numbers, so it heads each table with a level's code.
        return list(items), [Plotted(name, variable(x[name], name).values) for name in items]
    if isinstance(group, str):
        raise ArgumentError(f"group={group!r} is not a column of x")
    if isinstance(group, Mapping | pd.DataFrame):
        named = [(str(name), group[name]) for name in group]
    else:
        named = [("", each) for each in items] if is_list and all(map(np.ndim, items)) else [("group", group)]
    same_order([(None, x), *(("group", each) for _, each in named)])
    return [name for name, _ in named], [variable(each, "group") for _, each in named]


def _statistics(x: Floats, trim: float, type: int, shares: Floats) -> dict[str, Any]:
    n = len(x)
    x = np.sort(x) if n else np.array([nan])
    sd, middle, cut = x.std(ddof=1) if n > 1 else nan, np.median(x), int(n * trim)
    row = {"n": n, "mean": x.mean() if n else UNDEFINED, "sd": sd, "median": middle}
    row |= {"trimmed": x[cut : n - cut].mean() if n else UNDEFINED, "mad": _MAD_TO_SD * np.median(np.abs(x - middle))}
    row |= {"min": x[0], "max": x[-1], "range": x[-1] - x[0]}
    for name, shape, least in (("skew", skewness, 3), ("kurtosis", kurtosis, 4)):
        row[name] = UNDEFINED if sd == 0 else shape(x, type=type) if type != 2 or n >= least else nan
    row |= {"se": sd / sqrt(n or 1), "IQR": np.ptp(np.quantile(x, [0.25, 0.75]))}
    return row | {f"Q{number_text(share)}": np.quantile(x, share) for share in shares.tolist()}


def _stacked(tables: DescriptionsByGroup, levels: list[list[str]], digits: int) -> pd.DataFrame:
    """A row for each variable in each group."""
    first = next((table for table in tables.values() if table is not None), None)
    if first is None:
        raise ArgumentError("every value of the group is missing")
    labels, rows = [], []
    for j, name in enumerate(first.index):
        for k, (table, own) in enumerate(zip(tables.values(), levels, strict=True)):
            numbers = [nan] * first.shape[1] if table is None else round_all(table.iloc[j].tolist(), digits)
            labels.append(f"{name}{k + 1}")
            rows.append([str(len(labels)), *own, *numbers])
    return RFrame(rows, labels, ["item", *(f"group{i + 1}" for i in range(len(levels[0]))), *first.columns])
