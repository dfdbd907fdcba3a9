"""What users hand to a plot (vectors, frames, formulas), as labelled arrays."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, DataError
from pyreg.base.type_names import type_name
from pyreg.design.frame import evaluate_frame
from pyreg.design.inputs import gather
from pyreg.design.tables import as_table
from pyreg.language.terms import Formula
from pyreg.report.base import Report
from pyreg.report.layout import vector_lines
from pyreg.report.numbers import format_numbers
from pyreg.values import times
from pyreg.values.convert import as_factor, as_numbers, to_python, to_value
from pyreg.values.kinds import Factor, Logical, Text


@dataclass(slots=True)
class Plotted:
    """Numbers to plot, NaN where missing. A factor has `levels`, and as in R its values count them from 1."""

    label: str
    values: Floats
    levels: tuple[str, ...] | None = None
    day: float | None = None  # for dates and times, the length of a day in the values' units
    is_index: bool = False


class NumberList(Report):
    """A dataclass of vectors that prints as an R list."""

    __slots__ = ()

    def lines(self) -> list[str]:
        vectors = {field.name: getattr(self, field.name).tolist() for field in fields(self)}  # type: ignore[arg-type]
        blocks = [[f"${name}", *vector_lines(None, format_numbers(values)), ""] for name, values in vectors.items()]
        return [line for block in blocks for line in block]


def variable(given: Any, name: str) -> Plotted:
    """One vector, labelled with its own name if it has one."""
    if isinstance(given, Plotted):
        return given
    own_name = getattr(given, "name", None)
    label = own_name if isinstance(own_name, str) and own_name else name
    value = to_value(given, label)
    if isinstance(value, Text | Factor):
        return _factor(label, value)
    values = as_numbers(value, repr(label))
    return Plotted(label, values, day=None if isinstance(value, Logical) else _day_length(given))


def _factor(label: str, value: Text | Factor) -> Plotted:
    return Plotted(label, np.where(value.codes < 0, np.nan, value.codes + 1.0), value.levels)


def _day_length(given: Any) -> float | None:
    if getattr(getattr(given, "dtype", None), "kind", "") != "M":
        return None
    return 1.0 if times.whole_days(times.seconds_of(given)) else times.DAY


def numbers(given: Any, name: str) -> Plotted:
    """One vector that must hold numbers, not all of them missing."""
    found = variable(given, name)
    if found.levels is not None:
        raise DataError(f"{found.label!r} should be numbers, but is a factor or text")
    if not np.isfinite(found.values).any():
        raise DataError(f"{found.label!r} has no finite values")
    return found


def as_groups(given: Plotted) -> Plotted:
    """A factor as it is, and numbers as a factor of their distinct values."""
    return given if given.levels is not None else _factor(given.label, as_factor(given.values))


def coordinates(x: Any, y: Any, names: tuple[str, str] = ("x", "y")) -> tuple[Plotted, Plotted]:
    """Two vectors of one length. Alone, x is two columns, has `.x` and `.y`, or is set against 1, 2, ..."""
    if y is None and isinstance(x, Mapping) and "x" in x and "y" in x:
        x, y, names = x["x"], x["y"], ("x", "y")
    elif y is None and is_frame(x):
        columns = frame_variables(x)
        x, y = columns[0], columns[1] if len(columns) > 1 else None
    elif y is None and not isinstance(x, pd.Series) and hasattr(x, "x") and hasattr(x, "y"):
        x, y, names = x.x, x.y, ("x", "y")
    if y is None:
        up = variable(x, names[0])
        across = Plotted("Index", np.arange(1.0, len(up.values) + 1), is_index=True)
    else:
        across, up = variable(x, names[0]), variable(y, names[1])
    if len(across.values) != len(up.values):
        raise DataError(
            f"{across.label!r} has {len(across.values)} values and {up.label!r} has {len(up.values)}; "
            "they should pair up (a fit leaves out rows with missing values, unless na_action='na.exclude')"
        )
    if not len(up.values):
        raise DataError(f"{up.label!r} has no values")
    return across, up


def is_frame(given: Any) -> bool:
    """Whether `given` has columns: a frame of any library, a dict or a matrix."""
    return isinstance(given, Mapping) or len(getattr(given, "shape", ())) == 2


def frame_variables(frame: Any) -> list[Plotted]:
    """Every column of a frame, dict or matrix."""
    if not is_frame(frame):
        raise ArgumentError(f"the data should be a frame or a matrix, not a {type_name(frame)}")
    if isinstance(frame, np.ndarray):
        named = [(f"var {place}", column) for place, column in enumerate(frame.T, 1)]
    else:
        table = as_table(frame, keep=False)
        named = [(name, table.column(name)) for name in table.names]
    columns = [replace(variable(column, name), label=name) for name, column in named]
    if len({len(column.values) for column in columns}) != 1:
        raise DataError("the data should have at least one column, and all columns one length")
    return columns


def formula_variables(formula: Any, data: Any, subset: Any = None) -> tuple[Plotted | None, list[Plotted]]:
    """The response, if the formula has one, and its terms' variables. Rows with missing values stay in place."""
    inputs = gather(formula, data, subset=subset)
    table = inputs.table
    terms = inputs.terms()
    found = {
        label: replace(
            variable(value, label), day=_day_length(table.column(label)) if table and label in table else None
        )
        for label, value in evaluate_frame(inputs, terms, inputs.environment()).values.items()
        if label == terms.response or any(label in term for term in terms.terms)
    }
    if not found:
        raise DataError(f"the formula {formula!r} has no variables to plot")
    response = None if terms.response is None else found.pop(terms.response)
    return response, list(found.values())


def on_subset(look: Mapping[str, Any], formula: Any, data: Any, subset: Any) -> dict[str, Any]:
    """`look`, where a parameter with a value for each row of the data keeps those of the `subset`."""
    if subset is None:
        return dict(look)
    if not isinstance(formula, str | Formula):
        raise ArgumentError('subset= goes with a formula, as in plot("y ~ x", data=d, subset="x > 0")')
    inputs = gather(formula, data, subset=subset)
    frame = evaluate_frame(inputs, inputs.terms(), inputs.environment())
    by_row = [
        name for name in ("col", "pch", "cex", "bg", "labels") if np.shape(look.get(name, ())) == (frame.data_rows,)
    ]
    picked: dict[str, Any] = {
        name: look[name] if hasattr(look[name], "take") else np.array(look[name], object) for name in by_row
    }
    return {**look, **{name: values.take(frame.chosen) for name, values in picked.items()}}


def added_points(
    function: str, x: Any, y: Any, data: Any, subset: Any, look: Mapping[str, Any]
) -> tuple[Floats, Floats, dict[str, Any]]:
    """The x and y of what `function` adds to a plot, from vectors or a formula, and its parameters for those rows."""
    given = x
    if isinstance(x, str | Formula):
        data = y if data is None else data
        response, predictors = formula_variables(x, data, subset)
        if response is None or len(predictors) != 1:
            raise ArgumentError(
                f'{function}() needs a formula with one variable on each side, as in "y ~ x", not {x!r}'
            )
        x, y = predictors[0], response
    elif data is not None:
        raise ArgumentError(f'data= goes with a formula, as in {function}("y ~ x", data=d)')
    across, up = coordinates(x, y)
    return across.values, up.values, on_subset(with_columns(look, data), given, data, subset)


def side_by_side(**given: Any) -> list[Floats]:
    """Numbers, vectors or matrices as vectors of one length, recycled as in R; matrices go column by column."""
    flat = {name: np.ravel(each, order="F") if np.ndim(each) != 1 else each for name, each in given.items()}
    vectors = [variable(each, name).values for name, each in flat.items()]
    count = max(map(len, vectors))
    if count and not all(map(len, vectors)):
        raise DataError(f"one of {', '.join(given)} has no values, but another has {count}")
    return [np.resize(vector, count) for vector in vectors]


def with_columns(look: Mapping[str, Any], data: Any) -> dict[str, Any]:
    """`look`, where a col or pch that names a column of `data` becomes that column's groups."""
    resolved = dict(look)
    if is_frame(data) and not isinstance(data, np.ndarray):
        table = as_table(data, keep=False)
        for name in ("col", "pch"):
            if isinstance(column := look.get(name), str) and column in table:
                resolved[name] = pd.Series(to_python(as_factor(to_value(table.column(column), column))), name=column)
    return resolved
