"""The rows that a model is scored on, and the columns that group or order them."""

from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.errors import DataError, UnsupportedError
from pyreg.design.frame import WEIGHTS, Frame, evaluate_on_rows
from pyreg.design.inputs import gather
from pyreg.formula.convert import length, take
from pyreg.formula.parse import parse
from pyreg.formula.syntax import Name
from pyreg.formula.values import Value
from pyreg.models.model import Model
from pyreg.selection.vectors import as_vector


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


def response_of(fit: Model) -> str:
    frame = frame_of(fit)
    return "y" if frame is None else str(frame.terms.response)


def function_of(fit: Model) -> str:
    """The function that made the fit, as Python spells it."""
    return fit.call.function.removesuffix(".formula").removesuffix(".default").replace(".", "_")


def is_weighted(fit: Model) -> bool:
    frame = frame_of(fit)
    return getattr(fit, "_training").weights is not None if frame is None else WEIGHTS in frame.values  # noqa: B009


def column_on_rows(name: str, column: Any, fit: Model, rows: int, newdata: Any = None) -> Value:
    """A column's name, R code or an array, as one value for each of the `rows` rows of the fit or of `newdata`."""
    frame = frame_of(fit) if newdata is None else None
    if not isinstance(column, str):
        value = as_vector(name, column)
        if frame is not None and frame.positions is not None and length(value) == frame.data_rows:
            value = take(value, frame.positions)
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


def shown_levels(column: Any, value: Value, levels: tuple[str, ...]) -> pd.Index:
    """The labels of groups, which stay numbers if they were."""
    name = column if isinstance(column, str) else getattr(column, "name", None)
    if not isinstance(value, np.ndarray):
        return pd.Index(levels, name=name)
    numbers = np.array(levels, float)
    return pd.Index(
        numbers.astype(int) if (np.abs(numbers) < 2**53).all() and not (numbers % 1).any() else numbers, name=name
    )
