"""R's vectors and matrices as results: which inputs have names, and how results carry them."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.errors import ArgumentError
from pyreg.base.labels import label_index
from pyreg.report.arrays import as_printed
from pyreg.report.series import PrintedSeries, RColumn
from pyreg.report.tables import RMatrix
from pyreg.report.values import is_unnamed


def names_of(x: Any) -> pd.Index | None:
    """R's `names` of a vector. A frame's column has none, though pandas gives it the labels of the rows."""
    if not isinstance(x, pd.Series) or isinstance(x, RColumn) or not has_labels(x.index):
        return None
    return x.index if isinstance(x, PrintedSeries) or (x.name is None and x.index.inferred_type == "string") else None


def has_labels(side: pd.Index) -> bool:
    return not is_unnamed(side)


def sides_of(x: Any) -> list[pd.Index | None]:
    """The labels of a matrix's rows and columns; a vector counts as a column."""
    if isinstance(x, pd.DataFrame):
        return [side if has_labels(side) else None for side in x.axes]
    return [names_of(x), None]


def as_result(values: Any, names: Any = None) -> Any:
    """A vector: an array, or a Series if it has names."""
    return as_printed(values) if names is None else PrintedSeries(values, index=_index(names))


def matrix_result(values: np.ndarray, rows: Any = None, columns: Any = None) -> RMatrix:
    return RMatrix(values, index=_index(rows), columns=_index(columns))


def _index(names: Any) -> pd.Index | None:
    return names if names is None or isinstance(names, pd.Index) else label_index(names)


def check_function(FUN: Any, name: str = "FUN") -> None:
    if not callable(FUN):
        raise ArgumentError(f"{name}={FUN!r} should be a function, such as mean, without quotes")


def with_arguments(FUN: Any, args: tuple[Any, ...], options: Mapping[str, Any]) -> Callable[[Any], Any]:
    """`FUN` as a function of each item. As in R, the item takes the first parameter that `options` leaves."""
    check_function(FUN)
    code = getattr(FUN, "__code__", None)
    own = list(code.co_varnames[: code.co_argcount]) if code else []
    free = [name for name in own if name not in options]
    if free and not args and own[0] in options:
        return lambda item: FUN(**{free[0]: item}, **options)
    return lambda item: FUN(item, *args, **options)


def prediction_parts(x: Any) -> dict[str, Any]:
    """What `predict` gave with `se_fit=True`, as R's list."""
    fields = {name: getattr(x, name.replace(".", "_"), None) for name in ("fit", "se.fit", "df", "residual.scale")}
    return {name: field for name, field in fields.items() if field is not None}
