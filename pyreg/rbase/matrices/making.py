"""Making matrices, and turning and labelling them."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_count, checked
from pyreg.base.errors import ArgumentError, DataError, LimitError
from pyreg.rbase.columns import as_frame, frame_columns, is_tabular, numbered_rows, numeric_matrix, r_class, row_labels
from pyreg.rbase.frames.shape import rownames
from pyreg.rbase.layouts import ManyWayTable
from pyreg.rbase.results import as_result, check_function, matrix_result, names_of, sides_of
from pyreg.rbase.vectors.arranging import as_vector
from pyreg.report.arrays import printed
from pyreg.report.layout import frame_cells
from pyreg.report.printed import GroupMatrix
from pyreg.report.tables import RMatrix

_MOST_CELLS = 300_000_000
_OPERATORS = {"*": np.multiply, "+": np.add, "-": np.subtract, "/": np.true_divide, "^": np.float_power}


@printed
@checked
def matrix(
    data: Any = None, nrow: int | None = None, ncol: int | None = None, byrow: bool = False, dimnames: Any = None
) -> pd.DataFrame:
    """The values, recycled, down the columns or along the rows. `dimnames` is a list or dict of two lists of names.

    >>> matrix([1, 2, 3, 4], 2, dimnames=[["a", "b"], ["x", "y"]])
      x y
    a 1 3
    b 2 4
    """
    values = plain_cells(data)
    for name, count in (("nrow", nrow), ("ncol", ncol)):
        check_count(name, count or 0, 0)
    if nrow is None:
        nrow = -(-len(values) // (ncol or 1))
    if ncol is None:
        ncol = -(-len(values) // (nrow or 1))
    cells = recycled_cells(values, nrow * ncol).reshape((nrow, ncol), order="C" if byrow else "F")
    result = matrix_result(cells, *read_dimnames(dimnames, cells.shape))
    return GroupMatrix(result) if any(side.name for side in result.axes) else result


@checked
def as_matrix(x: Any) -> RMatrix:
    """A frame, array or vector as a matrix: of numbers if all columns are, else of text.

    >>> as_matrix(data("mtcars")[["mpg", "wt"]].head(2))
                  mpg    wt
    Mazda RX4      21 2.620
    Mazda RX4 Wag  21 2.875
    """
    if isinstance(x, ManyWayTable):
        raise DataError("a table of more than two factors is no matrix; margin_table or ftable gives one")
    if not is_tabular(x):
        return matrix_result(plain_cells(x)[:, None], names_of(x))
    if isinstance(x, np.ndarray):
        return matrix_result(x.copy())
    frame = as_frame(x, "as_matrix")
    rows, columns = sides_of(frame)
    if not isinstance(x, RMatrix) and isinstance(rows, pd.RangeIndex) and rows.equals(numbered_rows(len(rows))):
        rows = None
    if len(set(frame.dtypes)) == 1 and frame.dtypes.iloc[0] in (np.int64, np.bool_, np.float64):
        return matrix_result(frame.to_numpy(copy=True), rows, columns)
    kinds = [r_class(column) for _, column in frame_columns(frame)]
    if {*kinds} <= {"numeric", "integer", "logical"}:
        return matrix_result(numeric_matrix(frame, "as_matrix").copy(), rows, columns)
    texts = np.array(frame_cells(frame).columns, dtype=object).T
    for place, kind in enumerate(kinds):
        if kind in ("numeric", "integer"):
            width = max(map(len, texts[:, place]), default=0)
            texts[:, place] = [text.rjust(width) for text in texts[:, place]]
    return matrix_result(np.where(frame.isna(), np.array(None), texts), rows, columns)


@printed
def t(x: Any) -> Any:
    """The transpose; a vector becomes one row.

    >>> t(matrix([1, 2], 1, dimnames=[["a"], ["x", "y"]]))
      a
    x 1
    y 2
    """
    kind, x = (type(x), x) if isinstance(x, GroupMatrix) else (RMatrix, as_matrix(x))
    return kind(x.to_numpy().T.copy(), index=x.columns, columns=x.index)


@printed
@checked
def diag(x: Any = 1, nrow: int | None = None, ncol: int | None = None) -> Any:
    """A matrix's diagonal; a matrix with a vector on its diagonal; or, for one number, the identity of that size.

    >>> diag(cov(data("cars"))).round(1).to_dict()
    {'speed': 28.0, 'dist': 664.1}
    """
    if is_tabular(x):
        if nrow is not None or ncol is not None:
            raise ArgumentError("nrow and ncol are for making a matrix, but x is one")
        rows, columns = sides_of(x)
        values = np.asarray(x).diagonal().copy()
        is_named = rows is not None and columns is not None and rows[: len(values)].equals(columns[: len(values)])
        return as_result(values, x.index[: len(values)] if is_named else None)
    values = numeric_matrix(x, "diag")[:, 0]
    if nrow is None and len(values) == 1:
        nrow, values = check_count("the size x", values[0], 0), np.ones(1)
    rows_wanted = len(values) if nrow is None else check_count("nrow", nrow, 0)
    shape = rows_wanted, rows_wanted if ncol is None else check_count("ncol", ncol, 0)
    cells = recycled_cells(np.zeros(1), shape[0] * shape[1]).reshape(shape)
    np.fill_diagonal(cells, recycled_cells(values, min(shape)))
    return matrix_result(cells)


@printed
def drop(x: Any) -> Any:
    """A matrix of one row or column as a vector, and of one cell as a number; anything else as it is.

    >>> drop(crossprod([1, 2]))
    5.0
    """
    if not is_tabular(x) or 1 not in x.shape:
        return x
    values = as_vector(x)
    return values.tolist()[0] if len(values) == 1 else as_result(values, sides_of(x)[x.shape[0] == 1])


def outer(X: Any, Y: Any, FUN: Any = "*", *args: Any, **options: Any) -> RMatrix:
    """`FUN` of every pair, with a row for each of `X`. `FUN` is an operator in quotes, or takes two whole vectors.

    >>> outer([1, 2], [1, 10], "+").to_numpy().tolist()
    [[2, 11], [3, 12]]
    """
    if is_tabular(X) or is_tabular(Y):
        raise ArgumentError("outer takes two vectors; as_vector gives a matrix's cells")
    left, right = plain_cells(X), plain_cells(Y)
    count = len(left) * len(right)
    found = plain_cells(_operator(FUN)(recycled_cells(left, count), right.repeat(len(left)), *args, **options))
    if len(found) != count:
        raise DataError(f"FUN gave {len(found)} values for {count} pairs; it should work on whole vectors")
    return matrix_result(found.reshape((len(left), len(right)), order="F"), names_of(X), names_of(Y))


@checked
def sweep(x: Any, MARGIN: int, STATS: Any, FUN: Any = "-") -> RMatrix:
    """Each row (`MARGIN=1`) or column (`MARGIN=2`) less its value of `STATS`, or combined with it by `FUN`.

    >>> sweep(matrix([1, 2, 3, 4], 2), 2, [1, 3]).to_numpy().tolist()
    [[0.0, 0.0], [1.0, 1.0]]
    """
    values, stats = numeric_matrix(x, "sweep"), numeric_matrix(STATS, "sweep").ravel()
    if MARGIN not in (1, 2) or len(stats) not in (1, values.shape[MARGIN - 1]):
        raise ArgumentError("STATS should have a value for each row (MARGIN=1) or each column (MARGIN=2)")
    spread = np.broadcast_to(stats[:, None] if MARGIN == 1 else stats, values.shape)
    return matrix_result(np.asarray(_operator(FUN)(values, spread)), *sides_of(x))


@checked
def dimnames(x: Any) -> list[list[Any] | None]:
    """The names of the rows and of the columns, or the levels of each side of a table; None where there are none.

    >>> dimnames(matrix(0, 1, 2, dimnames=[None, ["x", "y"]]))
    [None, ['x', 'y']]
    """
    if isinstance(x, pd.Series):
        return [list(x.index.unique(level)) for level in range(x.index.nlevels)]
    return [None if side is None else list(side) for side in sides_of(x)]


@checked
def row_names(x: Any) -> list[Any]:
    """The same as `rownames`.

    >>> row_names(data("mtcars"))[0]
    'Mazda RX4'
    """
    return rownames(x)


@printed
def set_colnames(x: Any, value: Any) -> Any:
    """A copy of a matrix or frame with these column names: R's `colnames(x) <- value`. None removes them.

    >>> colnames(set_colnames(diag(2), ["a", "b"]))
    ['a', 'b']
    """
    return _relabelled(x, value, 1)


@printed
def set_rownames(x: Any, value: Any) -> Any:
    """A copy of a matrix or frame with these row names: R's `rownames(x) <- value`. None numbers a frame's rows.

    >>> rownames(set_rownames(diag(2), ["a", "b"]))
    ['a', 'b']
    """
    return _relabelled(x, value, 0)


def plain_cells(data: Any) -> np.ndarray:
    """The values as one NumPy array; what is missing is NaN, or None among text."""
    values = as_vector(data)
    return np.asarray(values) if isinstance(values, np.ndarray) else numeric_matrix(values, "a matrix")[:, 0]


def recycled_cells(values: np.ndarray, count: int) -> np.ndarray:
    if count > _MOST_CELLS:
        raise LimitError(f"{count:,} cells are past pyreg's limit of {_MOST_CELLS:,}")
    if not len(values):
        return np.full(count, np.nan)
    if count % len(values):
        raise DataError(f"{len(values)} values do not fill {count} cells evenly")
    return np.tile(values, count // len(values))


def read_dimnames(given: Any, shape: tuple[int, ...]) -> list[pd.Index | None]:
    """R's `dimnames=` as the labels of each side."""
    if given is None:
        return [None] * len(shape)
    if not isinstance(given, Mapping | list | tuple) or len(given) != len(shape):
        raise ArgumentError(f"dimnames should be a list or dict of {len(shape)} lists of names, or None for a side")
    pairs = given.items() if isinstance(given, Mapping) else [(None, names) for names in given]
    return [_labels(names, count, title) for (title, names), count in zip(pairs, shape, strict=True)]


def _labels(names: Any, count: int, title: Any = None) -> pd.Index | None:
    if names is None:
        return None
    if len(labels := row_labels(as_vector(names).tolist())) != count:
        raise ArgumentError(f"{count} names are needed, not {len(labels)}")
    return pd.Index(list(map(str, labels)), dtype=object, name=title)


def _relabelled(x: Any, value: Any, axis: int) -> Any:
    result = as_matrix(x) if isinstance(x, np.ndarray) else as_frame(x, "setting names").copy()
    count = result.shape[axis]
    labels = _labels(value, count, result.axes[axis].name)
    if axis == 0 and not isinstance(result, RMatrix | GroupMatrix):
        labels = numbered_rows(count) if labels is None else row_labels(labels)
    setattr(result, "columns" if axis else "index", pd.RangeIndex(count) if labels is None else labels)
    return result


def _operator(FUN: Any) -> Callable[..., Any]:
    function: Any = _OPERATORS.get(FUN, FUN) if isinstance(FUN, str) else FUN
    check_function(function)
    return function
