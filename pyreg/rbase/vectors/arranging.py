"""Finding, ordering and reshaping the values of a vector.

Positions count from 1. They are floats, so that indexing an array with them, which counts from 0, fails loudly.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_count, checked
from pyreg.base.errors import ArgumentError, DataError, UnsupportedError
from pyreg.base.labels import reordered, same_order
from pyreg.base.type_names import type_name
from pyreg.rbase.columns import as_column, as_frame, integer_column, is_tabular, r_class, refuse_lazy
from pyreg.rbase.layouts import ManyWayTable, unpacked
from pyreg.rbase.results import as_result, matrix_result, names_of, prediction_parts, sides_of
from pyreg.rbase.vectors.helpers import c, run, shaped_like
from pyreg.report.arrays import printed
from pyreg.report.printed import OneWayTable, TwoWayTable
from pyreg.report.tables import RMatrix
from pyreg.values.convert import to_python


@checked
def length(x: Any) -> int:
    """The number of a vector's values, a matrix's cells or a frame's columns.

    >>> length(data("cars")), length(data("cars")["dist"])
    (2, 50)
    """
    refuse_lazy(x, "length")
    if isinstance(x, np.ndarray | RMatrix | TwoWayTable):
        return int(x.size)
    if is_tabular(x):
        return len(x.columns)
    return 0 if x is None else len(x) if hasattr(x, "__len__") and not isinstance(x, str) else 1


@printed
@checked
def which(x: Any, arr_ind: bool = False) -> Any:
    """The positions, from 1, where `x` is true; named if `x` is a named vector.

    >>> which([False, True, None, True]).tolist()
    [2.0, 4.0]
    """
    values = as_vector(x)
    if len(values) and r_class(values) != "logical":
        raise DataError("which takes true and false values, such as x > 0")
    places, names = to_python(run("which", values)) if len(values) else np.empty(0), names_of(x)
    if arr_ind and np.ndim(x) == 2:
        rows, columns = np.unravel_index(places.astype(int) - 1, x.shape, order="F")
        labels = sides_of(x)[0]
        return matrix_result(np.c_[rows, columns] + 1, None if labels is None else labels[rows], ["row", "col"])
    return as_result(places, None if names is None else names[places.astype(int) - 1])


@printed
@checked
def order(x: Any, *more: Any, decreasing: bool = False) -> Any:
    """The positions, from 1, that put `x` in order, with ties broken by `more` and the missing last.

    >>> order([30, 10, 20]).tolist()
    [2.0, 3.0, 1.0]
    """
    same_order((None, key) for key in (x, *more))
    keys = [as_vector(key) if is_tabular(key) else key for key in (x, *more)]
    if len({len(as_column(key, "x")) for key in keys}) > 1:
        raise DataError("order needs vectors of one length")
    places = np.arange(len(as_column(keys[0], "x")))
    for key in reversed(keys):
        step = to_python(run("order", as_column(key, "x")[places], decreasing=decreasing))
        places = places[step.astype(int) - 1]
    return as_result(places + 1.0)


@printed
def rank(x: Any, ties_method: str = "average") -> Any:
    """The rank of each value, from 1.

    >>> rank([5, 1, 5]).tolist()
    [2.5, 1.0, 2.5]
    """
    return as_result(to_python(run("rank", x, ties_method=ties_method)), names_of(x))


@printed
def duplicated(x: Any) -> Any:
    """Whether each value, or each row of a frame, has occurred before.

    >>> duplicated([5, 1, 5]).tolist()
    [False, False, True]
    """
    rows = as_frame(x, "duplicated") if is_tabular(x) else pd.Series(as_column(x, "x"))
    return as_result(rows.duplicated().to_numpy(copy=True))


@printed
def unique(x: Any) -> Any:
    """The distinct values, or rows of a frame, in the order in which they first occur.

    >>> unique([5, 1, 5]).tolist()
    [5, 1]
    """
    first = ~np.asarray(duplicated(x))
    if is_tabular(x):
        return (x if isinstance(x, np.ndarray) else as_frame(x, "unique"))[first]
    return as_result(as_column(x, "x")[first])


@printed
def rev(x: Any) -> Any:
    """The values from last to first; of a frame, the columns.

    >>> rev([1, 2, 3]).tolist()
    [3, 2, 1]
    """
    if isinstance(x, pd.DataFrame) and not isinstance(x, RMatrix | TwoWayTable):
        return x.iloc[:, ::-1].copy()
    if isinstance(x, pd.Series):
        return reordered(x.iloc[::-1].copy())
    return as_result((as_vector(x) if is_tabular(x) else as_column(x, "x"))[::-1].copy())


@printed
@checked
def seq_len(length_out: int) -> Any:
    """The integers from 1 to `length_out`; none if it is 0.

    >>> seq_len(3).tolist()
    [1, 2, 3]
    """
    return as_result(to_python(run("seq_len", length_out)).astype(int))


@printed
def seq_along(along_with: Any) -> Any:
    """The positions of a vector's values, from 1.

    >>> seq_along(["a", "b"]).tolist()
    [1, 2]
    """
    return seq_len(length(along_with))


@printed
def numeric(length: int = 0) -> Any:
    """A vector of zeros, to be filled.

    >>> numeric(2).tolist()
    [0.0, 0.0]
    """
    return as_result(to_python(run("rep", 0, times=check_count("length", length, 0))))


@printed
@checked
def gl(n: int, k: int, length: int | None = None, labels: Any = None, ordered: bool = False) -> Any:
    """A factor of `n` levels, each repeated `k` times, and all that repeated up to `length`.

    >>> list(gl(2, 2, labels=["Ctl", "Trt"]))
    ['Ctl', 'Ctl', 'Trt', 'Trt']
    """
    return as_result(to_python(run("gl", n, k, length=length, labels=labels, ordered=ordered)))


@printed
def is_element(el: Any, table: Any) -> Any:
    """R's `el %in% table`.

    >>> is_element([1, 2], [2, 3]).tolist()
    [False, True]
    """
    return shaped_like(run("is.element", el, table), el)


@printed
def match(x: Any, table: Any) -> Any:
    """The first position, from 1, of each value in `table`; missing where it is not there.

    >>> match(["b", "a"], ["a", "b"]).tolist()
    [2.0, 1.0]
    """
    return shaped_like(run("match", x, table), x)


@printed
def as_vector(x: Any) -> Any:
    """The bare values: no names, a factor's labels as text, and a matrix or table read down its columns.

    >>> as_vector(matrix([1, 2, 3, 4], 2, byrow=True)).tolist()
    [1, 3, 2, 4]
    """
    if isinstance(x, ManyWayTable):
        return unpacked(x, "as_vector")[0].flatten("F")
    if is_tabular(x) or isinstance(x, np.ndarray):
        x = np.asarray(x).ravel("F")
    column = as_column(x, "x")
    return as_result(to_python(run("as.vector", column)) if isinstance(column, pd.Categorical) else column.copy())


@printed
def as_integer(x: Any) -> Any:
    """`as_numeric`, cut towards zero.

    >>> as_integer([2.7, -2.7]).tolist()
    [2, -2]
    """
    numbers = to_python(run("as.integer", as_vector(x) if is_tabular(x) else x))
    whole = integer_column(np.where(np.abs(numbers) < 2.0**63, numbers, np.nan))
    if isinstance(x, pd.Series):
        return pd.Series(whole, x.index, name=x.name)
    return whole.tolist()[0] if pd.api.types.is_scalar(x) else as_result(whole)


@printed
@checked
def unlist(x: Any, *, use_names: bool = True) -> Any:
    """The vectors of a list, dict or frame joined into one; a dict's keys become names.

    >>> unlist({"a": 1, "b": [2, 3]}).to_dict()
    {'a': 1.0, 'b1': 2.0, 'b2': 3.0}
    """
    if not use_names:
        return as_vector(unlist(x))
    if hasattr(type(x), "se_fit"):
        x = prediction_parts(x)
    if isinstance(x, pd.DataFrame):
        x = {name: as_column(column, "x") for name, column in x.items()}
    if isinstance(x, Mapping):
        return c(**{str(name): unlist(part) for name, part in x.items()})
    return c(*map(unlist, x)) if isinstance(x, list | tuple) and len(x) else x


@printed
def setNames(object: Any, nm: Any) -> Any:
    """A copy of a vector, or of a frame, with these names: R's `names(x) <- nm`.

    >>> setNames([1, 2], ["a", "b"]).to_dict()
    {'a': 1, 'b': 2}
    """
    names = as_vector(nm).tolist()
    if len(names) != (count := object.shape[1] if is_tabular(object) else length(object)):
        raise ArgumentError(f"{count} names are needed, not {len(names)}")
    if is_tabular(object):
        return as_frame(object, "setNames").set_axis(names, axis=1).copy()
    if isinstance(object, Mapping):
        return dict(zip(names, object.values(), strict=True))
    return as_result(as_column(object, "object").copy(), names)


@checked
def class_(x: Any) -> str | list[str]:
    """R's class of a vector, matrix, table or frame. For a fit, use Python's `type`.

    >>> class_(data("iris")["Species"])
    'factor'
    """
    if isinstance(x, OneWayTable | TwoWayTable | ManyWayTable):
        return "table"
    if isinstance(x, np.ndarray) and x.ndim > 2:
        return "array"
    if isinstance(x, RMatrix) or (isinstance(x, np.ndarray) and x.ndim == 2):
        return ["matrix", "array"]
    if is_tabular(x) or isinstance(x, Mapping) or callable(x):
        return "data.frame" if is_tabular(x) else "function" if callable(x) else "list"
    if not pd.api.types.is_scalar(x) and not pd.api.types.is_list_like(x):
        raise UnsupportedError(f"class_ takes data; type(x) tells that this is a {type_name(x)}")
    column = as_column(x, "x")
    return ["ordered", "factor"] if getattr(column, "ordered", False) else r_class(column)
