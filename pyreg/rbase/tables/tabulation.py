"""Counts and other statistics by group."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base import hooks
from pyreg.base.arguments import match_option
from pyreg.base.arrays import rows_by_code
from pyreg.base.call_site import written_arguments
from pyreg.base.errors import ArgumentError, DataError, LimitError
from pyreg.base.labels import same_order
from pyreg.rbase.columns import (
    as_column,
    as_frame,
    factor_of,
    frame_columns,
    is_tabular,
    variable_name,
)
from pyreg.rbase.layouts import ManyWayArray, all_cells, axes_of, table_of, unpacked
from pyreg.report.arrays import printed
from pyreg.report.printed import GroupMatrix, OneWayTable

_MOST_CELLS = 100_000_000
_MOST_FACTORS = 30
_FEW = 200

Grouping = tuple[str | None, Any]


@printed
def table(*factors: Any, useNA: str = "no", dnn: Any = None, **named: Any) -> Any:
    """Counts, labelled by text: a Series for one factor, a DataFrame for two, and for more a Series with a MultiIndex.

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
        groupings = list(zip(_titles(factors), factors, strict=True))
    groupings += named.items()
    if dnn is not None:
        titles = list(as_column(dnn, "dnn"))
        if len(titles) != len(groupings):
            raise ArgumentError(f"dnn should hold {len(groupings)} names, one for each factor")
        groupings = [(title, factor) for title, (_, factor) in zip(titles, groupings, strict=True)]
    cells, sides = cells_of(groupings, match_option("useNA", useNA, ("no", "ifany", "always")), "table")
    shape = [len(side) for side in sides]
    return table_of(np.bincount(cells + 1, minlength=prod(shape) + 1)[1:].reshape(shape), sides)


@printed
def prop_table(x: Any, margin: Any = None) -> Any:
    """A table's cells as shares of the whole, or of each row (`margin=1`) or column (`margin=2`).

    `margin` may also name a factor, or list several.

    >>> prop_table(table(data("mtcars")["am"])).tolist()
    [0.59375, 0.40625]
    """
    values, sides = unpacked(x, "prop_table")
    others = None if margin is None else tuple({*range(values.ndim)} - {*axes_of(margin, sides)})
    with np.errstate(invalid="ignore", divide="ignore"):
        return table_of(values / values.sum(others, keepdims=True), sides, x)


@printed
def margin_table(x: Any, margin: Any = None) -> Any:
    """The table of the factors that `margin` names or numbers, summed over the others; with none, the total.

    >>> margin_table(data("Titanic"), "Sex").to_dict()
    {'Male': 1731.0, 'Female': 470.0}
    """
    values, sides = unpacked(x, "margin_table")
    if margin is None or not (axes := axes_of(margin, sides)):
        return values.sum().item()
    return table_of(np.einsum(values, range(values.ndim), axes).copy(), [sides[axis] for axis in axes])


@printed
def addmargins(A: Any, margin: Any = None) -> Any:
    """The table with its sums: a last row (`margin=1`), a last column (`margin=2`), or both.

    >>> addmargins(table(data("mtcars")["am"])).to_dict()
    {'0': 19, '1': 13, 'Sum': 32}
    """
    values, sides = unpacked(A, "addmargins")
    for axis in range(values.ndim) if margin is None else axes_of(margin, sides):
        values = np.concatenate([values, values.sum(axis, keepdims=True)], axis)
        sides[axis] = pd.Index([*sides[axis], "Sum"], name=sides[axis].name)
    return table_of(values, sides, A)


@printed
def tapply(X: Any, INDEX: Any, FUN: Callable[..., Any], *args: Any, **options: Any) -> Any:
    """`FUN` of the values in each group: a Series for one factor, a DataFrame for a list, dict or frame of two.

    Further arguments go to `FUN`. An empty group gives NaN. If `FUN` returns vectors, the result is a dict.

    >>> tapply([1, 2, 6], ["a", "a", "b"], mean).to_dict()
    {'a': 1.5, 'b': 6.0}
    """
    if not callable(FUN):
        raise ArgumentError(f"FUN={FUN!r} should be a function, such as mean, without quotes")
    values, groupings = as_column(X, "X"), groupings_of(INDEX)
    same_order([("X", X), ("INDEX", INDEX), *(INDEX.items() if isinstance(INDEX, Mapping) else groupings)])
    cells, sides = cells_of(groupings, "no", "tapply")
    if len(cells) != len(values):
        raise DataError(f"X has {len(values)} values but INDEX has {len(cells)}")
    shape = [len(side) for side in sides]
    groups = rows_by_code(cells + 1, prod(shape) + 1)[1:]
    results = {cell: FUN(values[rows], *args, **options) for cell, rows in enumerate(groups) if len(rows)}
    if not all(map(pd.api.types.is_scalar, results.values())):
        labels = sides[0] if len(sides) == 1 else pd.MultiIndex.from_product(sides)
        return {labels[cell]: result for cell, result in results.items()}
    filled = as_column([results.get(cell, np.nan) for cell in range(prod(shape))], "FUN")
    if len(sides) > 2:
        return ManyWayArray(filled, index=all_cells(sides))
    if len(sides) == 2:
        return GroupMatrix(np.asarray(filled).reshape(shape), index=sides[0], columns=sides[1])
    return OneWayTable.of(filled, sides[0], always_titled=False)


def groupings_of(index: Any) -> list[Grouping]:
    if is_tabular(index) or isinstance(index, Mapping):
        return frame_columns(as_frame(index, "tapply"))
    is_several = isinstance(index, list | tuple) and len(index) > 0 and not pd.api.types.is_scalar(index[0])
    return [(None, factor) for factor in (index if is_several else [index])]


def cells_of(groupings: list[Grouping], use_na: str, verb: str) -> tuple[np.ndarray, list[pd.Index]]:
    """Each row's cell, counted with the last factor fastest and -1 for none, and the labels of each side."""
    if not 0 < len(groupings) <= _MOST_FACTORS:
        raise ArgumentError(f"{verb} takes from 1 to {_MOST_FACTORS} factors, not {len(groupings)}")
    same_order(groupings)
    cells: Any = None
    sides: list[pd.Index] = []
    for name, values in groupings:
        codes, levels = _coded(values, name)
        if use_na == "always" or (use_na == "ifany" and (codes < 0).any()):
            codes, levels = np.where(codes < 0, len(levels), codes), (*levels, "<NA>")
        sides.append((_side if len(levels) < _FEW else _side.__wrapped__)(levels).view())
        sides[-1].name = name
        if cells is not None and len(cells) != len(codes):
            raise DataError(f"the factors have different lengths, {len(cells)} and {len(codes)}")
        if prod(map(len, sides)) > _MOST_CELLS // max(len(sides) - 1, 1):
            size = " by ".join(f"{len(side):,}" for side in sides)
            raise LimitError(f"the table would be {size}; group the values with cut first")
        cells = codes if cells is None else np.where((cells | codes) < 0, -1, cells * len(levels) + codes)
    return cells, sides


def _coded(values: Any, name: str | None) -> tuple[np.ndarray, tuple[str, ...]]:
    column = hooks.bare_array(values) if isinstance(values, pd.Series) else values
    if type(column) is np.ndarray and column.ndim == 1 and column.dtype.kind in "fi" and len(column) < _FEW:
        distinct = sorted(set(column.tolist()))
        if all(number % 1 == 0 and abs(number) < 1e5 for number in distinct):  # these need no search for digits
            return np.array(distinct).searchsorted(column), tuple([str(int(number)) for number in distinct])
    factor = factor_of(as_column(values, name or "a factor"))
    return factor.codes.astype(np.intp, copy=False), factor.levels


@lru_cache(64)
def _side(levels: tuple[str, ...]) -> pd.Index:
    """Making an Index costs more than counting a small table, so the last few are kept."""
    return pd.Index(np.array(levels, dtype=object), dtype=object, copy=False)


def _titles(factors: tuple[Any, ...]) -> list[str | None]:
    """The variables typed as arguments. `d["x"]` has no title, though in pandas 2 a variable may hold that object."""
    names = [variable_name(factor) for factor in factors]
    if not any(names) or not (written := written_arguments("table", tuple(map(str, range(len(names)))))):
        return names
    typed = (written.get(str(place), "").replace(".", "_").rstrip("_") for place in range(len(names)))
    return [name if name and name.rstrip("_") == text else None for name, text in zip(names, typed, strict=True)]
