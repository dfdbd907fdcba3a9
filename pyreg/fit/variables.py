"""Variables from outside a model, such as clusters or times, brought onto the rows that its fit uses."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arrays import Integers
from pyreg.base.errors import ArgumentError, DataError
from pyreg.design.frame import Frame, evaluate_on_rows
from pyreg.design.tables import as_table
from pyreg.language.terms import Formula, expand_terms, read_formula
from pyreg.values.convert import foreign_as_pandas, is_missing, length, take, to_value
from pyreg.values.kinds import Matrix, Value


def variables_on_rows(frame: Frame, given: Any, argument: str, data: Any = None) -> list[Value]:
    """The variables of a formula such as "~ firm + year", or one vector, or a frame, dict or list of vectors.

    A formula looks in `data`, else in the fit's. Vectors have a value for each row of the data, or of the fit.
    """
    if isinstance(given, str | Formula):
        formula = one_sided(given)
        frame.check_order(data, "data=")
        source = frame if data is None else replace(frame, inputs=replace(frame.inputs, table=as_table(data)))
        nodes = expand_terms(formula, None).variables.values()
        values = [evaluate_on_rows(source, node, f"{argument}=") for node in nodes]
    else:
        values = [_on_rows(frame, vector, argument) for vector in _vectors(given)]
    if not values:
        raise ArgumentError(f'{argument}= names no variable; write it as in "~ x"')
    for value in values:
        frame.refuse(is_missing(value), f"{argument}= has missing values on rows that the fit uses")
    return [part for value in values for part in (value.values.T if isinstance(value, Matrix) else [value])]


def one_sided(formula: str | Formula) -> Formula:
    """The right side of a formula, whose "~" may be left out."""
    return Formula(
        None, read_formula(f"~ {formula}" if isinstance(formula, str) and "~" not in formula else formula).rhs
    )


def _vectors(given: Any) -> list[Any]:
    given = foreign_as_pandas(given)
    if isinstance(given, pd.DataFrame | dict):
        return [vector for _, vector in given.items()]
    return list(given) if isinstance(given, list | tuple) and given and np.ndim(given[0]) else [given]


def _on_rows(frame: Frame, vector: Any, argument: str) -> Value:
    frame.check_order(vector, f"{argument}=")
    value = to_value(vector, argument)
    count = length(value)
    if count == frame.rows:
        return value
    if count != frame.data_rows:
        raise DataError(f"{argument}= has {count} values, but the fit has {frame.rows} rows")
    return take(value, frame.positions)


def time_order(frame: Frame, order_by: Any, data: Any = None) -> Integers | slice:
    """The index that puts the fit's rows in the order of `order_by`; ties stay as they are."""
    if order_by is None:
        return slice(None)
    values = variables_on_rows(frame, order_by, "order_by", data)
    if len(values) > 1:
        raise ArgumentError(f"order_by= should be one variable, not {len(values)}")
    key: Any = getattr(values[0], "codes", values[0])
    return np.argsort(key, kind="stable")
