"""The rows that a model is scored on, and the columns that group or order them."""

from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.errors import DataError, UnsupportedError
from pyreg.base.labels import own_labels, same_labels
from pyreg.design.coding import Design
from pyreg.design.frame import WEIGHTS, Frame, evaluate_on_rows
from pyreg.design.inputs import gather
from pyreg.design.tables import Table, as_table
from pyreg.fit.model import Model
from pyreg.language.parse import parse
from pyreg.language.syntax import Name
from pyreg.validation.vectors import as_vector
from pyreg.values.convert import length, take
from pyreg.values.kinds import Value


def check_model(verb: str, fit: Any) -> Model:
    """`fit`, if it is a model whose rows are in memory."""
    if not isinstance(fit, Model):
        raise UnsupportedError(f"{verb}() takes a fitted model, such as lm's or glm's, not a {type(fit).__name__}")
    if getattr(frame_of(fit), "partitioned", False):
        raise UnsupportedError(f"{verb}() needs the rows in memory; fit on a sample, as from .sample(frac=).compute()")
    return fit


def frame_of(fit: Model) -> Frame | None:
    """The model frame; None for a fit from a matrix."""
    return getattr(getattr(fit, "_training", fit), "frame", None)


def design_of(fit: Model) -> Design | None:
    """The coding of the formula's terms; None for a fit from a matrix."""
    return getattr(getattr(fit, "_training", fit), "design", None)


def response_of(fit: Model) -> str:
    frame = frame_of(fit)
    return "y" if frame is None else str(frame.terms.response)


def is_weighted(fit: Model) -> bool:
    frame = frame_of(fit)
    return getattr(fit, "_training").weights is not None if frame is None else WEIGHTS in frame.sample.values  # noqa: B009


def column_on_rows(name: str, column: Any, fit: Model, labels: pd.Index, newdata: Any = None) -> Value:
    """A column's name, R code or an array, as one value for each row of the fit or of `newdata`."""
    frame, rows = frame_of(fit) if newdata is None else None, len(labels)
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
    frame = frame_of(fit)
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
