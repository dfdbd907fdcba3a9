"""The rows that a model is scored on, and the columns that group or order them."""

from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.errors import DataError
from pyreg.base.labels import own_labels, same_labels
from pyreg.design.frame import evaluate_on_rows
from pyreg.design.inputs import gather
from pyreg.design.tables import Table, as_table
from pyreg.fit.model import Model, need
from pyreg.language.parse import parse
from pyreg.language.syntax import Name
from pyreg.values.convert import length, take
from pyreg.values.kinds import Value
from pyreg.values.vectors import as_vector


def check_model(verb: str, fit: Model) -> Model:
    """`fit`, if it is a model whose rows are in memory."""
    if need(fit, Model, verb).frame is not None:
        fit.frame.inputs.need_memory(f"{verb}()")
    return fit


def response_of(fit: Model) -> str:
    frame = fit.frame
    return "y" if frame is None else str(frame.terms.response)


def column_on_rows(name: str, column: Any, fit: Model, labels: pd.Index, newdata: Any = None) -> Value:
    """A column's name, R code or an array, as one value for each row of the fit or of `newdata`."""
    frame, rows = fit.frame if newdata is None else None, len(labels)
    if not isinstance(column, str):
        value = as_vector(name, column)
        if frame is not None and frame.positions is not None and length(value) == frame.data_rows:
            value, labels = take(value, frame.positions), frame.inputs.labels(frame.data_rows)
        same_labels(own_labels(column), labels, f"{name}=")
    elif newdata is None and frame is None:
        raise DataError(f"a fit from a matrix has no column {column!r}; give {name}= a value for each row")
    else:
        inputs = gather("~ 1", newdata) if frame is None else frame.inputs
        node = Name(column) if inputs.table is not None and column in inputs.table else parse(column.lstrip(" ~"))
        if frame is None:
            inputs = inputs.capturing(node)
            value = inputs.evaluate(node, inputs.environment())
        else:
            value = evaluate_on_rows(frame, node, f"{name}=")
        value = as_vector(name, value)
    if length(value) != rows:
        raise DataError(f"{name}= has {length(value)} values, but there are {rows} rows")
    return value


def table_of(fit: Model, newdata: Any) -> Table:
    """The columns of `newdata`, or else of the fit's data, if it had any."""
    if newdata is not None:
        return as_table(newdata, "newdata", keep=False)
    frame = fit.frame
    return Table({}, [], 0) if frame is None or frame.inputs.table is None else frame.inputs.table


def dates_as_levels(column: Any, fit: Model, newdata: Any) -> Any:
    """A column of dates as a factor, since R code would see only numbers; any other column as it is."""
    values = column
    if isinstance(column, str):
        table = table_of(fit, newdata)
        values = table.column(column) if column in table else None
    if getattr(getattr(values, "dtype", None), "kind", "") != "M":
        return column
    codes, dates = pd.factorize(pd.DatetimeIndex(values), sort=True)
    return pd.Categorical.from_codes(codes, dates.astype(str))


def shown_levels(column: Any, value: Value, levels: tuple[str, ...]) -> pd.Index:
    """The labels of groups, which stay numbers if they were."""
    name = column if isinstance(column, str) else getattr(column, "name", None)
    if not isinstance(value, np.ndarray):
        return pd.Index(levels, name=name)
    numbers = np.array(levels, float)
    return pd.Index(
        numbers.astype(int) if (np.abs(numbers) < 2**53).all() and not (numbers % 1).any() else numbers, name=name
    )
