"""The model frame and model matrix as pandas, for users to look at."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import checked
from pyreg.base.errors import ArgumentError
from pyreg.design.coding import Variable, build_design, check_contrast_names
from pyreg.design.frame import (
    OFFSET,
    WEIGHTS,
    Frame,
    build_frame,
    complete_rows,
    evaluate_frame,
    keep_levels,
    labels_in_use,
)
from pyreg.design.inputs import Inputs, gather
from pyreg.design.sources import matrix_of
from pyreg.language.deparse import deparse
from pyreg.language.syntax import Call, Name, variable_names
from pyreg.report.arrays import printed
from pyreg.report.printing import with_attributes
from pyreg.report.tables import RFrame, RMatrix
from pyreg.values.convert import to_python, to_value
from pyreg.values.kinds import Matrix, Text

# A matrix with these column names, such as a Surv, stays one column of a model frame, with a cell made of each row.
ROW_CELLS: dict[Any, Callable[[Any], Any]] = {}


@checked
def model_matrix(object: Any, data: Any = None, contrasts_arg: dict[str, Any] | None = None) -> pd.DataFrame:
    """The model matrix of a formula on `data`, or of a fit (on its own rows, or on `data`).

    Unlike a fit, a formula keeps a column for a level with no rows, so that parts of one frame get the same columns.

    >>> list(model_matrix("~ wt * factor(am)", data("mtcars")).columns)
    ['(Intercept)', 'wt', 'factor(am)1', 'wt:factor(am)1']
    """
    if hasattr(object, "frame_on"):
        if contrasts_arg is not None:
            raise ArgumentError("a fit has its own contrasts; give contrasts_arg= with a formula")
        frame, design = object.frame_on(data), object.design
    else:
        inputs = gather(object, data, contrasts=contrasts_arg)
        frame = _frame_with_every_level(_reading_columns(inputs))
        check_contrast_names(frame.inputs.contrasts, frame.terms)
        design = build_design(frame)
    matrix = matrix_of(frame, design)
    if frame.incomplete is not None:
        matrix[frame.incomplete] = np.nan
    codings = {label: _coding_of(variable) for label, variable in design.variables.items() if variable.levels}
    attributes = {"assign": design.assign.copy()} | ({"contrasts": codings} if codings else {})
    return with_attributes(frame.label(matrix, design.names), attributes)


def _coding_of(variable: Variable) -> Any:
    """As R's model.matrix records it: by its function's name if it has one."""
    names = None if variable.suffixes[0] == "1" and variable.coding is not None else variable.suffixes
    return variable.coding_name or RMatrix(variable.coding, variable.levels, names)


@printed
def model_frame(formula: Any, data: Any = None, subset: Any = None, na_action: Any = None) -> pd.DataFrame:
    """The variables of a formula or a fit, evaluated on the complete rows.

    >>> model_frame("log(Ozone) ~ Wind", data("airquality")).shape
    (116, 2)
    """
    if not hasattr(formula, "frame_on"):
        return frame_as_pandas(_frame_with_every_level(gather(formula, data, subset=subset, na_action=na_action)))
    given = {"data": data, "subset": subset, "na_action": na_action}
    changes = {name: value for name, value in given.items() if value is not None}
    return frame_as_pandas(build_frame(formula.frame.inputs.changed(**changes)) if changes else formula.frame)


def _reading_columns(inputs: Inputs) -> Inputs:
    """A model frame has `log(x)` and no `x`. Each such term is read from its column, and a matrix from its columns."""
    table = inputs.table
    if table is None or table.partitioned:
        return inputs

    stored: dict[str, Any] = {}
    for node in inputs.terms().variables.values():
        label = deparse(node)
        if isinstance(node, Call) and not all(name in table for name in variable_names(node)):
            own = [name for name in table.names if name.startswith(label + ".")]
            parts = {name[len(label) + 1 :]: table.column(name) for name in own}
            if label in table:
                stored[label] = to_value(table.column(label), label)
            elif parts:
                stored[label] = to_value(pd.DataFrame(parts), label)
    return replace(inputs, evaluated=stored)


def _frame_with_every_level(inputs: Inputs) -> Frame:
    """As for a fit, except that factors keep their unused levels, and with them their contrasts."""
    if inputs.table is not None and inputs.table.partitioned:
        return build_frame(inputs)
    terms = inputs.terms()
    frame = complete_rows(evaluate_frame(inputs, terms, inputs.environment()))
    if not frame.rows:
        return build_frame(inputs, terms)  # It raises, with the cause.
    for label in labels_in_use(terms):
        value = frame.values[label]
        if isinstance(value, Text):
            frame.values[label] = keep_levels(value, np.flatnonzero(np.bincount(value.codes)), label)
    return frame


def frame_as_pandas(frame: Frame) -> pd.DataFrame:
    """A column for each variable; a matrix gives one for each of its own."""
    columns: dict[str, Any] = {}
    for label in (*frame.terms.variables, WEIGHTS, OFFSET):
        node, value = frame.terms.variables.get(label), frame.values.get(label)
        name = node.id if isinstance(node, Name) else label
        if isinstance(value, Matrix) and value.names in ROW_CELLS:
            columns[name] = list(map(ROW_CELLS[value.names], map(tuple, value.values.tolist())))
        elif isinstance(value, Matrix):
            suffixes = value.names or range(1, value.values.shape[1] + 1)
            names = [f"{name}.{suffix}" for suffix in suffixes] if len(suffixes) > 1 else [name]
            columns |= zip(names, value.values.T, strict=True)
        elif value is not None:
            columns[name] = to_python(value)
    return RFrame(columns, index=frame.labels)
