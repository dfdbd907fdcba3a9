"""Small functions of base R that tutorials lean on between the fits."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_positive, checked
from pyreg.base.errors import ArgumentError, DataError
from pyreg.base.labels import reordered
from pyreg.distributions.random.stream import STREAM
from pyreg.rbase.columns import as_categorical, as_column, as_frame, numeric_matrix, r_class
from pyreg.rbase.layouts import ManyWayArray, ManyWayTable, all_cells, axes_of, unpacked
from pyreg.rbase.results import as_result, check_function, has_labels
from pyreg.report.arrays import printed, printed_matrix
from pyreg.report.numbers import format_number
from pyreg.report.printed import GroupMatrix
from pyreg.report.series import RColumn


@printed
@checked
def sort(x: Any, decreasing: bool = False) -> Any:
    """The values in order, without the missing; a Series keeps its labels, and ties keep their order.

    >>> sort(c(a=2, b=9, c=4), decreasing=True).to_dict()
    {'b': 9.0, 'c': 4.0, 'a': 2.0}
    """
    column = as_column(x, "x")
    is_coded = r_class(column) in ("character", "factor")
    keys = pd.Series(as_categorical(column).codes if is_coded else column)[~pd.isna(column)]
    order = keys.sort_values(ascending=not decreasing, kind="stable").index.to_numpy()
    return reordered(x.take(order)) if isinstance(x, pd.Series) else column.take(order)


@printed
@checked
def range_(x: Any, *more: Any, na_rm: bool = False) -> np.ndarray:
    """R's `range`: the least and the greatest of all these numbers. Both are NaN if one is missing, unless `na_rm`.

    >>> range_(data("cars")["speed"]).tolist()
    [4.0, 25.0]
    """
    values = np.concatenate([numeric_matrix(part, "range_").ravel() for part in (x, *more)])
    values = values[~np.isnan(values)] if na_rm else values
    if not len(values):
        raise DataError("range_ needs at least one number that is not missing")
    return np.array([values.min(), values.max()])


@printed_matrix
def apply(X: Any, MARGIN: Any, FUN: Callable[..., Any], *args: Any, **options: Any) -> Any:
    """`FUN` of each row (`MARGIN=1`) or column (`MARGIN=2`), which it gets as a Series.

    As in R, where `FUN` returns vectors, each becomes a column of the result, also for `MARGIN=1`.
    For a table of more factors, `MARGIN` names or numbers those to keep, and `FUN` gives one value for each cell.

    >>> apply(data("cars"), 2, median).to_dict()
    {'speed': 15.0, 'dist': 36.0}
    """
    check_function(FUN)
    if isinstance(X, ManyWayTable) or (isinstance(X, np.ndarray) and X.ndim > 2):
        values, sides = unpacked(X, "apply")
        axes = axes_of(MARGIN, sides)
        values, kept = np.moveaxis(values, axes, range(len(axes))).copy(), [sides[axis] for axis in axes]
        shape = values.shape[: len(axes)]
        found = as_column([FUN(values[cell], *args, **options) for cell in np.ndindex(shape)], "the results of FUN")
        if isinstance(X, np.ndarray):
            return as_result(np.reshape(found, shape))
        if len(axes) == 2:
            return GroupMatrix(np.reshape(found, shape), index=kept[0], columns=kept[1])
        return as_result(found, kept[0]) if len(axes) == 1 else ManyWayArray(found, index=all_cells(kept))
    frame = as_frame(X, "apply")
    if np.ndim(MARGIN) or MARGIN not in (1, 2):
        raise ArgumentError(f"MARGIN={MARGIN!r} should be 1 for rows or 2 for columns")
    result = (frame.T if MARGIN == 1 else frame).apply(lambda line: FUN(line.copy(), *args, **options))
    return RColumn(result) if result.ndim == 1 and not has_labels(result.index) else result


@printed
def jitter(x: Any, factor: float = 1, amount: float | None = None) -> Any:
    """The numbers plus uniform noise, to part tied points in a plot; after `set_seed` the noise is R's.

    It reaches `amount`: by default `factor` fifths of the least gap, and if 0, `factor` fiftieths of the range.

    >>> set_seed(1)
    >>> jitter([1, 2, 2, 5]).round(3).tolist()
    [0.906, 1.949, 2.029, 5.163]
    """
    values, factor = numeric_matrix(as_column(x, "x"), "jitter")[:, 0], check_positive("factor", factor, or_zero=True)
    if not len(finite := values[np.isfinite(values)]):
        raise DataError("jitter needs at least one finite number")
    width = np.ptp(finite) or abs(finite[0]) or 1.0
    if amount is None:
        distinct = np.unique(finite.round(3 - int(np.floor(np.log10(width)))))
        reach = factor / 5 * (np.diff(distinct).min() if len(distinct) > 1 else width / 10)
    else:
        reach = check_positive("amount", amount, or_zero=True) or factor * width / 50
    moved = values + reach * (2 * STREAM.uniforms(len(values)) - 1) if reach else values.copy()
    return pd.Series(moved, x.index, name=x.name) if isinstance(x, pd.Series) else moved


@checked
def all_equal(target: Any, current: Any, tolerance: float = 1.5e-8) -> bool | str:
    """True if two sets of numbers are nearly equal, position by position; else, as in R, a text that says how not.

    Labels are not compared. Python takes any text for true, so test with `all_equal(a, b) is True`.

    >>> all_equal([1, 2, 3], [1, 2.1, 3.3])
    'Mean relative difference: 0.08'
    """
    left, right = (numeric_matrix(side, "all_equal") for side in (target, current))
    if left.size != right.size:
        return f"Numeric: lengths ({left.size}, {right.size}) differ"
    if left.shape != right.shape:
        return f"Dimensions {left.shape} and {right.shape} differ"
    if (np.isnan(left) != np.isnan(right)).any():
        return f"'is.NA' value mismatch: {np.isnan(right).sum()} in current {np.isnan(left).sum()} in target"
    tolerance, unequal = check_positive("tolerance", tolerance, or_zero=True), (left != right) & ~np.isnan(left)
    if not unequal.any():
        return True
    gap, size = np.abs(left[unequal] - right[unequal]).mean(), np.abs(left[unequal]).mean()
    kind, gap = ("relative", gap / size) if tolerance < size < np.inf else ("absolute", gap)
    return True if gap <= tolerance else f"Mean {kind} difference: {format_number(gap)}"
