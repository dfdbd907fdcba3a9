"""Counts and other statistics by group."""

from collections.abc import Callable, Mapping
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import checked, match_option
from pyreg.base.arrays import rows_by_code
from pyreg.base.errors import ArgumentError, DataError, LimitError, UnsupportedError
from pyreg.base.labels import same_order
from pyreg.rbase.columns import (
    as_column,
    as_frame,
    factor_of,
    frame_columns,
    is_tabular,
    numeric_matrix,
    variable_name,
)
from pyreg.report.arrays import printed
from pyreg.report.printed import GroupMatrix, OneWayTable, TwoWayTable

_MOST_CELLS = 100_000_000

Grouping = tuple[str | None, Any]


@printed
def table(*factors: Any, useNA: str = "no", dnn: Any = None, **named: Any) -> Any:
    """Counts of one factor's levels as a Series, or of two factors' as a DataFrame; the labels are text.

    `useNA` may be "ifany" or "always". Keywords, or `dnn`, name the dimensions.

    >>> cars = data("mtcars")
    >>> table(cyl=cars["cyl"], am=cars["am"])
       am
    cyl  0  1
      4  3  8
      6  4  3
      8 12  2
    """
    if "exclude" in named:
        raise ArgumentError('table does not take exclude=; useNA="ifany" counts missing values')
    if len(factors) == 1 and (is_tabular(factors[0]) or isinstance(factors[0], Mapping)):
        same_order([(None, factors[0]), *named.items()])
        groupings = frame_columns(as_frame(factors[0], "table"))
    else:
        groupings = [(variable_name(factor), factor) for factor in factors]
    groupings += named.items()
    if dnn is not None:
        titles = list(as_column(dnn, "dnn"))
        if len(titles) != len(groupings):
            raise ArgumentError(f"dnn should hold {len(groupings)} names, one for each factor")
        groupings = [(title, factor) for title, (_, factor) in zip(titles, groupings, strict=True)]
    cells, sides = _cells(groupings, match_option("useNA", useNA, ("no", "ifany", "always")), "table")
    shape = [len(side) for side in sides]
    return _table_of(np.bincount(cells + 1, minlength=prod(shape) + 1)[1:].reshape(shape), sides)


@printed
@checked
def prop_table(x: Any, margin: int | None = None) -> Any:
    """A table's cells as shares of the whole, or of each row (`margin=1`) or column (`margin=2`).

    >>> prop_table(table(data("mtcars")["am"])).tolist()
    [0.59375, 0.40625]
    """
    values, sides = _unpacked(x, "prop_table")
    others = None if margin is None else tuple({*range(values.ndim)} - {_axis(margin, values.ndim)})
    with np.errstate(invalid="ignore", divide="ignore"):
        return _table_of(values / values.sum(others, keepdims=True), sides)


@printed
def addmargins(A: Any, margin: Any = None) -> Any:
    """The table with its sums: a last row (`margin=1`), a last column (`margin=2`), or both.

    >>> addmargins(table(data("mtcars")["am"])).to_dict()
    {'0': 19, '1': 13, 'Sum': 32}
    """
    values, sides = _unpacked(A, "addmargins")
    for axis in range(values.ndim) if margin is None else [_axis(m, values.ndim) for m in np.atleast_1d(margin)]:
        values = np.concatenate([values, values.sum(axis, keepdims=True)], axis)
        sides[axis] = pd.Index([*sides[axis], "Sum"], name=sides[axis].name)
    return _table_of(values, sides)


@printed
def tapply(X: Any, INDEX: Any, FUN: Callable[..., Any], *args: Any, **options: Any) -> Any:
    """`FUN` of the values in each group: a Series for one factor, a DataFrame for a list, dict or frame of two.

    Further arguments go to `FUN`. An empty group gives NaN. If `FUN` returns vectors, the result is a dict.

    >>> tapply([1, 2, 6], ["a", "a", "b"], mean).to_dict()
    {'a': 1.5, 'b': 6.0}
    """
    if not callable(FUN):
        raise ArgumentError(f"FUN={FUN!r} should be a function, such as mean, without quotes")
    values, groupings = as_column(X, "X"), _groupings(INDEX)
    same_order([("X", X), ("INDEX", INDEX), *(INDEX.items() if isinstance(INDEX, Mapping) else groupings)])
    cells, sides = _cells(groupings, "no", "tapply")
    if len(cells) != len(values):
        raise DataError(f"X has {len(values)} values but INDEX has {len(cells)}")
    shape = [len(side) for side in sides]
    groups = rows_by_code(cells + 1, prod(shape) + 1)[1:]
    results = {cell: FUN(values[rows], *args, **options) for cell, rows in enumerate(groups) if len(rows)}
    if not all(map(pd.api.types.is_scalar, results.values())):
        labels = sides[0] if len(sides) == 1 else pd.MultiIndex.from_product(sides)
        return {labels[cell]: result for cell, result in results.items()}
    filled = as_column([results.get(cell, np.nan) for cell in range(prod(shape))], "FUN")
    if len(sides) == 2:
        return GroupMatrix(np.asarray(filled).reshape(shape), index=sides[0], columns=sides[1])
    return OneWayTable.of(filled, sides[0], always_titled=False)


def _groupings(index: Any) -> list[Grouping]:
    if is_tabular(index) or isinstance(index, Mapping):
        return frame_columns(as_frame(index, "tapply"))
    is_several = isinstance(index, list | tuple) and len(index) > 0 and not pd.api.types.is_scalar(index[0])
    return [(None, factor) for factor in (index if is_several else [index])]


def _cells(groupings: list[Grouping], use_na: str, verb: str) -> tuple[np.ndarray, list[pd.Index]]:
    """Each row's cell, counted along the rows of the table and -1 for none, and the labels of each side."""
    if len(groupings) not in (1, 2):
        raise UnsupportedError(f"{verb} takes one or two factors, not {len(groupings)}; pandas' groupby takes more")
    same_order(groupings)
    all_codes, sides = [], []
    for name, values in groupings:
        factor = factor_of(as_column(values, name or "a factor"))
        codes, levels = factor.codes.astype(np.intp), list(factor.levels)
        if use_na == "always" or (use_na == "ifany" and (codes < 0).any()):
            codes[codes < 0] = len(levels)
            levels.append("<NA>")
        all_codes.append(codes)
        sides.append(pd.Index(levels, dtype=object, name=name))
    if len(sides) == 1:
        return all_codes[0], sides
    rows, columns = all_codes
    if len(rows) != len(columns):
        raise DataError(f"the factors have different lengths, {len(rows)} and {len(columns)}")
    if prod(map(len, sides)) > _MOST_CELLS:
        raise LimitError(f"the table would be {len(sides[0]):,} by {len(sides[1]):,}; group the values with cut first")
    return np.where((rows < 0) | (columns < 0), -1, rows * len(sides[1]) + columns), sides


def _table_of(values: np.ndarray, sides: list[pd.Index]) -> Any:
    if values.ndim == 1:
        return OneWayTable.of(values, sides[0])
    return TwoWayTable(values, index=sides[0], columns=sides[1])


def _unpacked(x: Any, verb: str) -> tuple[np.ndarray, list[pd.Index]]:
    x = as_frame(x, verb) if is_tabular(x) else x if isinstance(x, pd.Series) else pd.Series(as_column(x, "x"))
    values = np.asarray(x)
    return values if values.dtype.kind == "i" else numeric_matrix(x, verb).reshape(x.shape), list(x.axes)


def _axis(margin: Any, dimensions: int) -> int:
    if margin not in range(1, dimensions + 1):
        raise ArgumentError(f"margin={margin} should be 1 for rows{' or 2 for columns' * (dimensions > 1)}")
    return int(margin) - 1
