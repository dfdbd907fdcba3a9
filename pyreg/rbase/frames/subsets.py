"""Keeping some rows and columns of a frame."""

from collections import ChainMap
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import did_you_mean
from pyreg.base.caller import user_scope
from pyreg.base.errors import ArgumentError, DataError
from pyreg.base.labels import same_order
from pyreg.design.frame import subset_rows
from pyreg.language.environment import Environment, UnknownVariable
from pyreg.language.evaluate import evaluate
from pyreg.language.parse import parse
from pyreg.rbase.columns import as_column, as_frame, is_tabular
from pyreg.report.arrays import printed
from pyreg.report.series import RColumn
from pyreg.values.convert import select_rows


@printed
def subset(x: Any, subset: Any = None, select: Any = None) -> Any:
    """The rows that an R expression or a boolean mask picks, and the columns that `select` names.

    The expression sees the columns, then your variables, and may give row numbers from 1: `subset(d, "-train")`.
    `select` is a list of names, or R code such as `"c(mpg, wt)"`, `"-cyl"` or `"mpg:hp"`.

    >>> subset(data("mtcars"), "mpg > 32 & am == 1", select="c(mpg, wt)")
                     mpg     wt
    Fiat 128        32.4  2.200
    Toyota Corolla  33.9  1.835
    """
    same_order([("x", x), ("subset", subset)])
    if not (is_tabular(x) or isinstance(x, Mapping)):
        if select is not None:
            raise ArgumentError("select= picks columns, but x is a vector")
        vector = x if isinstance(x, pd.Series) else as_column(x, "x")
        rows = pd.DataFrame(index=vector.index if isinstance(vector, pd.Series) else pd.RangeIndex(len(vector)))
        return vector.copy() if subset is None else vector.take(subset_rows(rows, subset))
    frame = as_frame(x, "subset")
    chosen = frame if select is None else frame.take(_column_positions(list(frame.columns), select), axis=1)
    return chosen.copy() if subset is None else chosen.take(subset_rows(frame, subset))


@printed
def complete_cases(x: Any, *more: Any) -> Any:
    """Whether each row has no missing value in any of these frames or vectors; labelled if `x` is.

    >>> int(complete_cases(data("airquality")).sum())
    111
    """
    same_order((None, part) for part in (x, *more))
    masks = [_complete(part) for part in (x, *more)]
    if len(set(map(len, masks))) > 1:
        raise DataError(f"complete_cases needs arguments of one length, but they have {list(map(len, masks))} rows")
    complete = np.logical_and.reduce(masks)
    return RColumn(complete, index=x.index) if isinstance(x, pd.DataFrame | pd.Series) else complete


@printed
def na_omit(object: Any) -> Any:
    """The frame or vector without its rows that have a missing value; the other rows keep their labels.

    >>> dim(na_omit(data("airquality")))
    (111, 6)
    """
    if not isinstance(object, pd.DataFrame | pd.Series | np.ndarray):
        is_frame = is_tabular(object) or isinstance(object, Mapping)
        object = as_frame(object, "na_omit") if is_frame else as_column(object, "object")
    return object.take(np.flatnonzero(_complete(object)), axis=0)


def _complete(x: Any) -> np.ndarray:
    if is_tabular(x) or isinstance(x, Mapping):
        return ~as_frame(x, "complete_cases").isna().to_numpy(dtype=bool).any(axis=1)
    return ~pd.isna(as_column(x, "x"))


def _column_positions(names: list[Any], select: Any) -> Any:
    if isinstance(select, str) and select not in names:
        # As in R, each column's name stands for its number.
        scope = ChainMap({str(name): float(j + 1) for j, name in enumerate(names)}, user_scope())  # type: ignore[arg-type]
        try:
            return select_rows(evaluate(parse(select), Environment(scope.__getitem__)), len(names), names)
        except UnknownVariable as error:
            raise DataError(f"{error}{did_you_mean(error.name, names)}") from None
    wanted = as_column(select, "select")
    if wanted.dtype == bool and len(wanted) == len(names):
        return np.flatnonzero(wanted)
    for name in wanted.tolist():
        if name not in names and not isinstance(name, str):
            raise ArgumentError('select= takes names; numbers could count from 0 or 1, so write them as R: "c(1, 3)"')
        if name not in names:
            raise DataError(f"{name!r} is not in the data{did_you_mean(name, names)}")
    return [names.index(name) for name in wanted.tolist()]
