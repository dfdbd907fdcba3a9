"""Tables from formulas and arrays, flat tables, and tables as frames."""

from collections.abc import Mapping
from math import prod
from string import ascii_uppercase
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_count, checked, refuse_unknown
from pyreg.base.errors import ArgumentError
from pyreg.rbase.columns import as_categorical, as_frame, assemble, is_tabular, numbered_rows, numeric_matrix, r_class
from pyreg.rbase.frames.building import data_frame, expand_grid
from pyreg.rbase.layouts import (
    FlatTable,
    ManyWayArray,
    ManyWayTable,
    UntitledTable,
    all_cells,
    axes_of,
    table_of,
    unpacked,
)
from pyreg.rbase.matrices.making import matrix, plain_cells, read_dimnames, recycled_cells
from pyreg.rbase.results import as_result, has_labels, names_of
from pyreg.rbase.scope import formula_columns
from pyreg.rbase.tables.tabulation import cells_of, table
from pyreg.report.arrays import printed
from pyreg.report.printed import OneWayTable, TwoWayTable
from pyreg.report.tables import RFrame, RMatrix

_TABLES = OneWayTable | TwoWayTable | ManyWayTable | FlatTable


@printed
@checked
def xtabs(
    formula: Any = "~ .",
    data: Any = None,
    subset: Any = None,
    *,
    addNA: bool = False,
    drop_unused_levels: bool = False,
) -> Any:
    """A table of the factors on the right: of counts, or of the sums of what is on the left.

    >>> xtabs("breaks ~ wool + tension", data("warpbreaks"))
        tension
    wool   L   M   H
       A 401 216 221
       B 254 259 169
    """
    left, factors = formula_columns(formula, as_data_frame(data) if isinstance(data, _TABLES) else data, subset)
    if drop_unused_levels:
        factors = [(name, as_categorical(column).remove_unused_categories()) for name, column in factors]
    cells, sides = cells_of(factors, "ifany" if addNA else "no", "xtabs")
    shape = [len(side) for side in sides]
    amounts: list[Any] = [numeric_matrix({name: column}, "xtabs")[:, 0] for name, column in left]
    totals = [np.bincount(cells + 1, each, prod(shape) + 1)[1:].reshape(shape) for each in amounts or [None]]
    if len(left) < 2:
        is_whole = not left or (r_class(left[0][1]) != "numeric" and not np.isnan(totals[0]).any())
        return table_of(totals[0].astype(np.int64 if is_whole else float), sides)
    return table_of(np.stack(totals, -1), [*sides, pd.Index([name for name, _ in left], dtype=object)])


@checked
def ftable(x: Any, *more: Any, row_vars: Any = None, col_vars: Any = None, data: Any = None) -> FlatTable:
    """A table, or that of some factors, laid flat: by default the last factor across and the others down.

    `row_vars` and `col_vars` name or number the factors, or `x` is a formula, `across ~ down`. The rest are summed.

    >>> ftable(data("Titanic"), row_vars="Sex", col_vars="Survived").to_numpy().tolist()
    [[1364.0, 367.0], [126.0, 344.0]]
    """
    if isinstance(x, str) or hasattr(x, "rhs"):
        if len(more) > (data is None) or row_vars is not None or col_vars is not None:
            raise ArgumentError("with a formula, ftable takes only the data")
        data = more[0] if more else data
        is_table = isinstance(data, _TABLES)
        rows = as_data_frame(data).iloc[:, :-1] if is_table else data
        across, down = formula_columns(formula=x, data=rows, sum_on_left=True)
        row_vars, col_vars = ([name for name, _ in side] for side in (down, across))
        x = data if is_table else table(dict(down + across))
    elif data is not None:
        raise ArgumentError("data= goes with a formula")
    elif more or not isinstance(x, _TABLES):
        x = table(x, *more)
    values, sides = unpacked(x, "ftable")
    first, second = (None if given is None else axes_of(given, sides) for given in (row_vars, col_vars))
    every = range(len(sides))
    if first is None:
        second = [every[-1]] if second is None else second
        first = [axis for axis in every if axis not in second]
    elif second is None:
        second = [axis for axis in every if axis not in first]
    if not first or not second or {*first} & {*second}:
        raise ArgumentError("ftable needs at least one factor for the rows, and another for the columns")
    index, columns = (all_cells([sides[axis] for axis in axes]) for axes in (first, second))
    cells = np.einsum(values, every, first + second).reshape(len(index), len(columns))
    return FlatTable(cells, index=index, columns=columns, copy=True)


@printed
def as_table(x: Any) -> Any:
    """A vector, matrix or array of counts as a table; sides without names get A, B, C and so on.

    >>> as_table(matrix([1, 2, 3, 4], 2))
      A B
    A 1 3
    B 2 4
    """
    values, sides = unpacked(RMatrix(x) if isinstance(x, np.ndarray) and x.ndim == 2 else x, "as_table")
    result = table_of(values.copy(), [side if has_labels(side) else _letters(len(side)) for side in sides])
    return UntitledTable(result) if len(sides) == 2 and not any(side.name for side in sides) else result


@printed
def array(data: Any = None, dim: Any = None, dimnames: Any = None) -> Any:
    """The values, recycled, in an array whose first side varies fastest. Past two sides, names make it a Series.

    >>> array(range(1, 9), [2, 2, 2])[1, 0, 1].item()
    6
    """
    values = plain_cells(data)
    shape = (len(values),) if dim is None else tuple(check_count("dim", n, 0) for n in plain_cells(dim).tolist())
    if len(shape) == 2:
        return matrix(values, *shape, dimnames=dimnames)
    cells, sides = recycled_cells(values, prod(shape)).reshape(shape, order="F"), read_dimnames(dimnames, shape)
    if len(shape) == 1 or dimnames is None:
        return as_result(cells, sides[0])
    named = [numbered_rows(count) if side is None else side for side, count in zip(sides, shape, strict=True)]
    return ManyWayArray(cells.ravel(), index=all_cells(named))


@printed
@checked
def as_data_frame(
    x: Any, *, responseName: str = "Freq", stringsAsFactors: bool | None = None, **own_options: Any
) -> pd.DataFrame:
    """A matrix, dict or vector as a frame; a table as a frame with a row for each cell.

    The results of `ranef` and `VarCorr` give lme4's long tables, and the latter takes `order=`.

    >>> as_data_frame(table(am=data("mtcars")["am"]))
      am Freq
    1  0   19
    2  1   13
    """
    own = getattr(type(x), "as_data_frame", None)
    refuse_unknown(own or (lambda: None), own_options, "as_data_frame", " for this object")
    if own:
        return own(x, **own_options)
    if isinstance(x, _TABLES):
        values, sides = unpacked(x, "as_data_frame")
        grid = expand_grid(*[side.astype(str) for side in sides], stringsAsFactors=stringsAsFactors is not False)
        names = [side.name or f"Var{place + 1}" for place, side in enumerate(sides)]
        columns = [*(column.array for _, column in grid.items()), values.flatten("F")]
        return RFrame(assemble([*names, responseName], columns, grid.index))
    options: dict[str, Any] = {"stringsAsFactors": bool(stringsAsFactors), "check_names": isinstance(x, Mapping)}
    if not is_tabular(x):
        return RFrame(data_frame(x, row_names=names_of(x), **options))
    frame = as_frame(x, "as_data_frame")
    if not has_labels(frame.columns):
        frame = frame.set_axis([f"V{j + 1}" for j in range(frame.shape[1])], axis=1)
    if isinstance(x, RMatrix) and not has_labels(frame.index):
        frame = frame.set_axis(numbered_rows(len(frame)))
    return RFrame(data_frame(frame, **options))


def _letters(count: int) -> pd.Index:
    return pd.Index([f"{ascii_uppercase[i % 26]}{i // 26 or ''}" for i in range(count)], dtype=object)
