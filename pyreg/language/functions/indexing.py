"""`x[i]`, `x[i, j]` and `x[[i]]`, on vectors, matrices and frames."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arrays import Integers
from pyreg.base.errors import DataError
from pyreg.language.builtin import Site
from pyreg.language.deparse import deparse
from pyreg.values.convert import length, select_rows, take, to_value
from pyreg.values.kinds import Matrix, Value


def extract(site: Site, owner: Any) -> Any:
    """The part of `owner` that the site's arguments after the first pick; a frame's parts stay pandas."""
    indices, drop = [], True
    for name, arg in zip(site.node.names[1:], site.args[1:], strict=True):
        if name == "drop":
            drop = site.flag(arg, "drop")
        else:
            indices.append(arg)
    if not 1 <= len(indices) <= 2 or (site.name == "[[" and any(i is None or length(i) != 1 for i in indices)):
        site.fail("this is not an index that R takes")
    if isinstance(owner, pd.DataFrame):
        return _from_frame(site, owner, indices, drop)
    value = to_value(owner, deparse(site.node.args[0]))
    if len(indices) == 2:
        if not isinstance(value, Matrix):
            site.fail("a vector takes one index")
        return _from_matrix(site, value, indices, drop)
    if isinstance(value, Matrix):
        value = site.cells(value)
    rows = _positions(site, indices[0], length(value), owner.index if isinstance(owner, pd.Series) else None)
    if isinstance(owner, pd.Series) and owner.dtype.kind in "Mm" and (rows >= 0).all():
        return owner.iloc[rows]  # still times, so that their unit is learned
    return _taken(site, value, rows)


def _positions(site: Site, index: Value | None, n: int, names: Any) -> Integers:
    try:
        return np.arange(n) if index is None else select_rows(index, n, names, keep_na=True)
    except DataError as error:
        raise DataError(f"in {site}: {error}") from None


def _taken(site: Site, value: Value, rows: Integers) -> Value:
    """`take`, where the position -1 gives NA."""
    missing = rows < 0
    if not missing.any():
        return take(value, rows)
    if not length(value):
        site.fail("there is nothing to index")
    taken = take(value, rows)
    if isinstance(taken, Matrix):
        return Matrix(np.where(missing[:, None], np.nan, taken.values), taken.names)
    if isinstance(taken, np.ndarray):
        return np.where(missing, np.nan, taken)
    return replace(taken, codes=np.where(missing, -1, taken.codes))


def _columns(site: Site, index: Value | None, n: int, names: Any, rows: int) -> Integers:
    columns = _positions(site, index, n, names)
    if (columns < 0).any() or not len(columns):
        site.fail("the index of columns is missing or picks none")
    site.check_size(min(rows, site.env.longest), len(columns))
    return columns


def _from_matrix(site: Site, matrix: Matrix, indices: list[Value | None], drop: bool) -> Value:
    rows = _positions(site, indices[0], len(matrix.values), None)
    columns = _columns(site, indices[1], matrix.values.shape[1], matrix.names, len(rows))
    part = Matrix(matrix.values[:, columns], matrix.names and tuple(matrix.names[column] for column in columns))
    if indices[0] is not None:
        part = _taken(site, part, rows)  # type: ignore[assignment]
    # One row of new data under `x[, 1:2]` is still a matrix.
    return site.cells(part) if drop and (len(columns) == 1 or (len(rows) == 1 and indices[0] is not None)) else part


def _from_frame(site: Site, frame: pd.DataFrame, indices: list[Value | None], drop: bool) -> Any:
    by_row = len(indices) == 2 and indices[0] is not None
    rows = _positions(site, indices[0], len(frame), frame.index) if by_row else None
    columns = _columns(site, indices[-1], frame.shape[1], frame.columns, len(frame if rows is None else rows))
    single = len(columns) == 1 and (site.name == "[[" or (drop and len(indices) == 2))
    part = frame.iloc[:, columns[0] if single else columns]
    if rows is None:
        return part
    return part.iloc[rows] if (rows >= 0).all() else part.reset_index(drop=True).reindex(rows)
