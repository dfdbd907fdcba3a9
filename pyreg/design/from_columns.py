"""Inputs for the functions that take `x` and `y` in place of a formula and its data."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pyreg.base.errors import ArgumentError, DataError
from pyreg.base.labels import same_order
from pyreg.design.inputs import Inputs, gather
from pyreg.design.tables import Table, as_table, snapshot
from pyreg.language.syntax import Name, chain
from pyreg.language.terms import Formula

RESPONSE = ".y"


def as_columns(x: Any, default_name: Callable[[int], str], argument: str = "x") -> Table:
    """A frame as a table; the columns of a bare matrix are named by their positions, from 1."""
    if isinstance(x, np.ndarray) and x.ndim == 2:
        x = {default_name(j + 1): column for j, column in enumerate(x.T)}
    return as_table(x, argument)


def formula_or_columns(x: Any, y: Any, data: Any, default_name: Callable[[int], str], **arguments: Any) -> Inputs:
    """Read `(formula, data)`, where the data may stand in the place of `y`, or `(x, y)`."""
    if isinstance(x, str | Formula):
        if y is not None and data is not None:
            raise ArgumentError("a formula takes one frame; give the further arguments by name")
        return gather(x, data if y is None else y, **arguments)
    if x is None or y is None or data is not None or isinstance(y, str | Formula):
        raise ArgumentError("give a formula and then its data, or the predictors x and then the response y")
    table = as_columns(x, default_name)
    if not table.names:
        raise DataError("x has no columns")
    same_order([("x", x), ("y", y)])
    columns = {name: table.column(name) for name in table.names} | {RESPONSE: snapshot(y)}
    formula = Formula(Name(RESPONSE), chain("+", map(Name, table.names)))
    return gather(formula, Table(columns, list(columns), table.rows, table.index), **arguments)
