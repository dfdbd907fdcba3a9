"""The recipe of a fit: all that it takes to frame new data as the fitted rows were framed, and no rows."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import singledispatch
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import did_you_mean, quoted
from pyreg.base.errors import DataError, ExtrapolationWarning, warn
from pyreg.design.coding import Design, Variable
from pyreg.design.frame import OFFSET, Frame, argument_value
from pyreg.design.inputs import Inputs, is_code
from pyreg.design.tables import Table, as_table, row_count
from pyreg.language.builtin import stretched
from pyreg.language.environment import Environment
from pyreg.language.syntax import Name, Node, variable_names
from pyreg.language.terms import Terms
from pyreg.values.convert import as_factor, is_missing, length, recode, take
from pyreg.values.kinds import Factor, Logical, Matrix, Text, Value

_TOLERATED_EXCESS = 0.05

_ARRAY_OFFSET = (
    "the fit's offset= was an array, which belongs to the fitted rows and not to newdata; "
    "put it in a column and write offset(column) in the formula"
)
_WHOLE_FRAME = (
    "the formula takes its columns from {0!r} itself, so it cannot use newdata; "
    "write them bare and pass the frame, as in lm('y ~ x', data={0})"
)


@dataclass(frozen=True)
class Recipe:
    """`variables` have the levels and contrasts, and `learned` the state of the transforms.

    New data must have the `columns`, or for the response the `response_columns`. `constants` are the caller's
    variables that have no rows. `obstacle` says why there can be no new data, if so.
    """

    terms: Terms
    variables: dict[str, Variable]
    learned: dict[str, Any]
    ranges: dict[str, tuple[float, float]]
    columns: list[str]
    response_columns: list[str]
    constants: dict[str, Any]
    functions: Mapping[str, Callable[..., Any]]
    offset: Node | None
    obstacle: str | None

    @classmethod
    def of(cls, frame: Frame, *designs: Design) -> "Recipe":
        old, lhs = frame.inputs, frame.inputs.formula.lhs
        names = [frame.predictor_names, [] if lhs is None else variable_names(lhs)]
        others = [name for side in names for name in side if old.table is None or name not in old.table]
        by_row = [name for name in others if name in old.scope and row_count(old.scope[name]) == frame.data_rows]
        right, left = ([name for name in side if name not in others or name in by_row] for side in names)
        constants = {name: old.scope[name] for name in others if name in old.scope and name not in by_row}
        variables = {label: variable for design in designs for label, variable in design.variables.items()}
        offset, obstacle = (old.offset, None) if is_code(old.offset) else (None, old.offset is not None)
        frames = [name for name in right if name in by_row and isinstance(old.scope[name], pd.DataFrame | dict)]
        why = _ARRAY_OFFSET if obstacle else _WHOLE_FRAME.format(frames[0]) if frames else None
        return cls(
            frame.terms, variables, frame.learned, frame.ranges, right, left, constants, old.functions, offset, why
        )

    def inputs_for(self, newdata: Any, with_response: bool = False) -> Inputs:
        table = as_table(newdata, "newdata", keep=False)
        for name in self.columns + self.response_columns * with_response:
            if name not in table:
                hint = did_you_mean(name, table.names)
                raise DataError(self.obstacle or f"newdata has no column {name!r}, which the model needs{hint}")
        if self.obstacle == _ARRAY_OFFSET:
            raise DataError(self.obstacle)
        if any(name in table for name in self.constants):
            table = table.without(self.constants)
        return Inputs(self.terms.written, table, offset=self.offset, scope=self.constants, functions=self.functions)

    def frame_for(self, newdata: Any, with_response: bool = False) -> Frame:
        """The predictors on `newdata`; rows with missing values stay in place. Beyond the fitted range, it warns.

        `newdata` may also be `Inputs` for rows that were held out of the fit, of which nothing warns.
        """
        if isinstance(newdata, Inputs):
            return new_frame_in(None, newdata, replace(self, ranges={}), with_response)
        inputs = self.inputs_for(newdata, with_response)
        return new_frame_in(inputs.table, inputs, self, with_response)


@singledispatch
def new_frame_in(table: Table | None, inputs: Inputs, recipe: Recipe, with_response: bool) -> Frame:
    """A table that is not in memory registers its own way."""
    terms, env = recipe.terms, inputs.environment(recipe.learned)
    labels = [*recipe.variables, *terms.all_offsets(), *([terms.response] if with_response and terms.response else [])]
    labels += [label for label in terms.predictors() if label not in labels] if terms.specials or terms.parts else []
    values = {label: inputs.evaluate(terms.variables[label], env) for label in labels}
    if inputs.offset is not None:
        values[OFFSET] = argument_value(inputs.offset, inputs, env)
    rows = _row_count(inputs, values)
    incomplete = np.zeros(rows, bool)
    for label, value in values.items():
        value = value if length(value) == rows else stretched(value, rows)
        if label in recipe.variables:
            value = _conform(label, value, recipe.variables[label])
            if isinstance(value, Factor | Logical) and rows and value.codes.min() < 0:
                incomplete |= value.codes < 0
                value = replace(value, codes=np.maximum(value.codes, 0))
        values[label] = value
    if rows:
        _warn_beyond_range(inputs, env, recipe)
    return Frame(inputs, terms, values, rows, rows, recipe.learned, incomplete=incomplete if incomplete.any() else None)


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


def _warn_beyond_range(inputs: Inputs, env: Environment, recipe: Recipe) -> None:
    findings = []
    for name, (low, high) in recipe.ranges.items():
        value = inputs.evaluate(Name(name), env)
        if isinstance(value, np.ndarray):
            least, most, margin = np.fmin.reduce(value), np.fmax.reduce(value), _TOLERATED_EXCESS * (high - low)
            if least < low - margin or most > high + margin:
                worst = least if low - least > most - high else most
                findings.append(f"{name} = {worst:g} lies outside the fitted range, {low:g} to {high:g}")
    if findings:
        more = f"; and {len(findings) - 5} more variables" if len(findings) > 5 else ""
        warn(f"predict extrapolates: {'; '.join(findings[:5])}{more}", ExtrapolationWarning)
