"""Splitting a frame into groups, and a statistic of each."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import redirect_stdout
from io import StringIO
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import checked
from pyreg.base.arrays import rows_by_code
from pyreg.base.call_site import argument_texts
from pyreg.base.errors import ArgumentError, DataError
from pyreg.base.labels import same_order
from pyreg.rbase.columns import (
    as_column,
    as_frame,
    assemble,
    factor_of,
    frame_columns,
    is_tabular,
    numbered_rows,
)
from pyreg.rbase.results import check_function, names_of
from pyreg.rbase.scope import Columns, formula_columns
from pyreg.rbase.tables.tabulation import cells_of, groupings_of
from pyreg.rbase.vectors.arranging import as_vector
from pyreg.report.arrays import printed
from pyreg.report.base import Report
from pyreg.report.printing import format_, print_
from pyreg.report.settings import SETTINGS
from pyreg.report.tables import RFrame


class WithMatrices(RFrame):
    """A frame in which R has some runs of columns as one matrix, whose numbers share a format."""

    _metadata = ["matrices"]  # noqa: RUF012
    matrices: Sequence[list[str]] = ()

    def lines(self) -> list[str]:
        shown = RFrame(self.copy())
        for names in self.matrices:
            if {*names} <= {*self.columns}:
                shown[names] = format_(self[names].to_numpy())
        return shown.lines()


@printed
def aggregate(
    x: Any, by: Any = None, FUN: Any = None, *args: Any, data: Any = None, subset: Any = None, **options: Any
) -> pd.DataFrame:
    """`FUN` of each column in each group that has rows. `by` is a list or dict of factors, or `x` is a formula.

    A formula drops the rows with a missing value. Further arguments go to `FUN`.

    >>> aggregate("len ~ supp", data("ToothGrowth"), mean)
      supp      len
    1   OJ 20.66333
    2   VC 16.96333
    """
    if isinstance(by, str):
        x, by, data = by, None, x
    if isinstance(x, str) or hasattr(x, "rhs"):
        if data is not None and by is not None:
            by, FUN, args = None, by, args if FUN is None else (FUN, *args)
        columns, keys = formula_columns(x, by if data is None else data, subset)
        if not columns:
            raise ArgumentError("the formula needs a left side, as in y ~ group")
        needed = columns + keys
    elif data is not None or subset is not None or by is None:
        raise ArgumentError("aggregate takes a formula and data=, or x and by=, a list or dict of factors")
    else:
        is_frame = is_tabular(x) or isinstance(x, Mapping)
        columns = frame_columns(as_frame(x, "aggregate")) if is_frame else [("x", as_column(x, "x"))]
        needed = keys = [(name or f"Group.{i + 1}", key) for i, (name, key) in enumerate(_keys(x, by))]
    check_function(FUN)
    kept = np.flatnonzero(~np.any([pd.isna(column) for _, column in needed], axis=0))
    if not len(kept):
        raise DataError("there are no complete rows to aggregate")
    cells = np.zeros(len(kept), np.intp)
    for _, key in reversed(keys):  # renumbering at each step keeps to the groups that occur
        factor = factor_of(key[kept])
        cells = np.unique(cells * len(factor.levels) + factor.codes, return_inverse=True)[1]
    groups = [kept[rows] for rows in rows_by_code(cells, cells.max() + 1)]
    found = [(name, key[[rows[0] for rows in groups]]) for name, key in keys]
    matrices = [_statistics(name, [FUN(column[rows], *args, **options) for rows in groups]) for name, column in columns]
    found += [pair for matrix in matrices for pair in matrix]
    result = RFrame(assemble([name for name, _ in found], [column for _, column in found], numbered_rows(len(groups))))
    if together := [[name for name, _ in matrix] for matrix in matrices if len(matrix) > 1]:
        result = WithMatrices(result)
        result.matrices = together
    return result


@checked
def split(x: Any, f: Any, drop: bool = False, sep: str = ".") -> dict[str, Any]:
    """The values or rows in each group, by level. `f` is a factor or a list of them; `drop` omits empty groups.

    >>> split([1, 2, 3], ["a", "b", "a"])["a"].tolist()
    [1, 3]
    """
    return {sep.join(levels): part for levels, part in _pieces(x, _keys(x, f)) if len(part) or not drop}


class ByGroup(Report, dict[Any, Any]):
    """Results by level, or by tuple of levels; None for an empty group."""

    titles: list[str]

    def lines(self) -> list[str]:
        lines: list[str] = []
        for key, result in self.items():
            lines += ["-" * int(0.75 * SETTINGS.width) + " "] * bool(lines)
            levels = key if isinstance(key, tuple) else (key,)
            lines += [f"{title}: {level}" for title, level in zip(self.titles, levels, strict=True)]
            with redirect_stdout(StringIO()) as text:
                print_(result)
            lines += text.getvalue().splitlines()
        return lines


def by(data: Any, INDICES: Any, FUN: Callable[..., Any], *args: Any, **options: Any) -> ByGroup:
    """`FUN` of the rows in each group, as a dict that prints as R's. A dict of factors gives them their titles.

    >>> by(data("ToothGrowth"), {"supp": data("ToothGrowth")["supp"]}, nrow)["OJ"]
    30
    """
    check_function(FUN)
    keys, results = _keys(data, INDICES), ByGroup()
    is_one = len(keys) == 1 and not isinstance(INDICES, list | tuple | Mapping)
    title = argument_texts("by", {"data": data, "INDICES": INDICES})["INDICES"] if is_one else ""
    results.titles = [name or ("INDICES" if title.startswith("<") else title) for name, _ in keys]
    for levels, part in _pieces(data, keys):
        results[levels if len(levels) > 1 else levels[0]] = FUN(part, *args, **options) if len(part) else None
    return results


def _keys(x: Any, factors: Any) -> Columns:
    given = groupings_of(factors)
    same_order([("x", x), *(factors.items() if isinstance(factors, Mapping) else given)])
    count = len(as_frame(x, "grouping") if is_tabular(x) or isinstance(x, Mapping) else as_column(x, "x"))
    keys = [(name, as_column(key, name or "a factor")) for name, key in given]
    if wrong := [len(key) for _, key in keys if len(key) != count]:
        raise DataError(f"the data has {count} rows, but a factor has {wrong[0]} values")
    return keys


def _pieces(x: Any, keys: Columns) -> list[tuple[tuple[str, ...], Any]]:
    """The levels and rows of each group, the first factor varying fastest."""
    cells, sides = cells_of(keys[::-1], "no", "split")
    labels = [levels[::-1] for levels in product(*sides)]
    whole = as_frame(x, "split") if is_tabular(x) else x if isinstance(x, pd.Series) else as_column(x, "x")
    groups = rows_by_code(cells + 1, len(labels) + 1)[1:]
    return [(levels, whole.take(rows)) for levels, rows in zip(labels, groups, strict=True)]


def _statistics(name: str, results: list[Any]) -> Columns:
    """A column of the groups' results, or one for each of their elements."""
    if all(map(pd.api.types.is_scalar, results)):
        return [(name, as_column(results, name))]
    vectors, names = [as_vector(result) for result in results], names_of(results[0])
    if len({len(vector) for vector in vectors}) > 1:
        raise DataError(f"FUN gives results of different lengths for {name!r}; by() takes those")
    parts = range(1, len(vectors[0]) + 1) if names is None else names
    labels = [f"{name}.{part}" for part in parts] if len(parts) > 1 else [name]
    return list(zip(labels, np.column_stack(vectors), strict=True))
