"""A frame for new data, made with the levels and transforms of the fit."""

from dataclasses import replace
from typing import Any

import numpy as np

from pyreg.base.arguments import did_you_mean, quoted
from pyreg.base.errors import DataError, ExtrapolationWarning, warn
from pyreg.design.coding import Design, Variable
from pyreg.design.frame import OFFSET, Frame, argument_value
from pyreg.design.inputs import Inputs, is_code
from pyreg.design.tables import as_table, row_count
from pyreg.language.builtin import stretched
from pyreg.language.environment import Environment
from pyreg.language.syntax import Name, variable_names
from pyreg.values.convert import as_factor, is_dask, is_missing, length, recode, take
from pyreg.values.kinds import Factor, Logical, Matrix, Text, Value

_TOLERATED_EXCESS = 0.05


def frame_for(newdata: Any, fitted: Frame, design: Design, with_response: bool = False) -> Frame:
    """The predictors on `newdata`; rows with missing values stay in place. Beyond the fitted range, it warns.

    `newdata` may also be some of the fit's own `Inputs`, held out; those raise no warning.
    """
    if is_dask(newdata):
        from pyreg.design.dask.frame import partitioned_frame_for

        return partitioned_frame_for(newdata, fitted, design, with_response)
    terms = fitted.terms
    held_out = isinstance(newdata, Inputs)
    inputs = newdata if held_out else new_inputs(newdata, fitted, with_response)
    env = inputs.environment(fitted.learned)
    labels = [*design.variables, *terms.offsets, *([terms.response] if with_response and terms.response else [])]
    values = {label: inputs.evaluate(terms.variables[label], env) for label in labels}
    if inputs.offset is not None:
        values[OFFSET] = argument_value(inputs.offset, inputs, env)
    rows = _row_count(inputs, values)
    incomplete = np.zeros(rows, bool)
    for label, value in values.items():
        value = value if length(value) == rows else stretched(value, rows)
        if label in design.variables:
            value = _conform(label, value, design.variables[label])
            if isinstance(value, Factor | Logical) and rows and value.codes.min() < 0:
                incomplete |= value.codes < 0
                value = replace(value, codes=np.maximum(value.codes, 0))
        values[label] = value
    if not held_out and rows:
        _warn_beyond_range(inputs, env, fitted)
    return Frame(inputs, terms, values, rows, rows, fitted.learned, incomplete=incomplete if incomplete.any() else None)


def new_inputs(newdata: Any, fitted: Frame, with_response: bool) -> Inputs:
    table, old = as_table(newdata, "newdata", keep=False), fitted.inputs
    if old.offset is not None and not is_code(old.offset):
        raise DataError(
            "the fit's offset= was an array, which belongs to the fitted rows and not to newdata; "
            "put it in a column and write offset(column) in the formula"
        )
    names = fitted.predictor_names
    scope: dict[str, Any] = {}
    if with_response and old.formula.lhs is not None:
        names = names + variable_names(old.formula.lhs)
    for name in names:
        from_data = old.table is not None and name in old.table
        if not from_data and (name not in old.scope or row_count(old.scope[name]) != fitted.data_rows):
            scope |= {name: old.scope[name]} if name in old.scope else {}
        elif name not in table:
            if not from_data and (hasattr(old.scope[name], "columns") or isinstance(old.scope[name], dict)):
                raise DataError(
                    f"the formula takes its columns from {name!r} itself, so it cannot use newdata; "
                    f"write them bare and pass the frame, as in lm('y ~ x', data={name})"
                )
            raise DataError(f"newdata has no column {name!r}, which the model needs{did_you_mean(name, table.names)}")
    if any(name in table for name in scope):
        table = table.without(scope)
    return Inputs(old.formula, table, offset=old.offset, scope=scope, functions=old.functions)


def _row_count(inputs: Inputs, values: dict[str, Value]) -> int:
    assert inputs.table is not None
    rows = inputs.table.rows
    if rows is None:
        rows = max(map(length, values.values()), default=row_count(inputs.table.source) or 1)
    for label, value in values.items():
        if length(value) not in (1, rows):
            raise DataError(f"{label!r} has {length(value)} values on newdata, which has {rows} rows")
    return rows


def _conform(label: str, value: Value, variable: Variable) -> Value:
    if variable.levels is not None:
        return in_levels(label, value, variable.levels)
    width = len(variable.suffixes)
    if not isinstance(value, np.ndarray | Matrix):
        if not is_missing(value).all():
            kind = "logical" if isinstance(value, Logical) else f"text or a factor, such as {value.levels[0]!r},"
            raise DataError(f"{label!r} was numeric in the fit but is {kind} in newdata")
        value = Matrix(np.full((length(value), width), np.nan))
    matrix = value.values if isinstance(value, Matrix) else value[:, None]
    if matrix.shape[1] != width:
        raise DataError(f"{label!r} had {width} columns in the fit but has {matrix.shape[1]} in newdata")
    return Matrix(matrix) if variable.is_matrix else matrix[:, 0]


def in_levels(label: str, value: Value, levels: tuple[str, ...]) -> Factor | Logical:
    if levels == ("FALSE", "TRUE") and isinstance(value, Logical):
        return value
    factor = value if isinstance(value, Text | Factor) else as_factor(value)
    if factor.levels == levels:
        return Factor(factor.codes, levels)
    known = {level: code for code, level in enumerate(levels)}
    codes = recode(factor.codes, [known.get(level, -1) for level in factor.levels])
    unseen = np.flatnonzero((codes < 0) & (factor.codes >= 0))
    if len(unseen):
        new = as_factor(take(factor, unseen)).levels
        raise DataError(
            f"{label!r} has the new level{'s' * (len(new) > 1)} {quoted(new)} in newdata; "
            f"the fit knows only {quoted(levels)}{did_you_mean(new[0], levels)}"
        )
    return Factor(codes, levels)


def _warn_beyond_range(inputs: Inputs, env: Environment, fitted: Frame) -> None:
    findings = []
    for name, (low, high) in fitted.ranges.items():
        value = inputs.evaluate(Name(name), env)
        if isinstance(value, np.ndarray):
            least, most, margin = np.fmin.reduce(value), np.fmax.reduce(value), _TOLERATED_EXCESS * (high - low)
            if least < low - margin or most > high + margin:
                worst = least if low - least > most - high else most
                findings.append(f"{name} = {worst:g} lies outside the fitted range, {low:g} to {high:g}")
    if findings:
        more = f"; and {len(findings) - 5} more variables" if len(findings) > 5 else ""
        warn(f"predict extrapolates: {'; '.join(findings[:5])}{more}", ExtrapolationWarning)
