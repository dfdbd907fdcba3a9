"""Arithmetic, comparison and three-valued logic."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arrays import Floats, Integers
from pyreg.language.builtin import Site, builtin
from pyreg.values import times
from pyreg.values.collation import sort_texts
from pyreg.values.convert import as_factor, factor_from_codes, logical_of, recode
from pyreg.values.kinds import Factor, Logical, Matrix, Text, Value

_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": lambda x, y: x ** float(y[0]) if y.shape == (1,) and y[0] in (2, -1) else np.power(x, y),
    "%%": np.mod,
    "%/%": np.floor_divide,
}
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


def elementwise(site: Site, function: Callable[..., Floats], *operands: Value) -> Value:
    """`function` of recycled numbers. A matrix keeps its shape and names."""
    matrices = [operand for operand in operands if isinstance(operand, Matrix)]
    if not matrices:
        arrays = [site.numbers(operand) for operand in operands]
        return function(*(site.recycled(*arrays) if len(arrays) > 1 else arrays))
    shape = matrices[0].values.shape
    if any(matrix.values.shape != shape for matrix in matrices):
        site.fail("the matrices differ in shape")
    cells = function(*site.recycled(*map(site.cells, operands)))
    if cells.size != shape[0] * shape[1]:
        site.fail("the vector is longer than the matrix")
    return Matrix(cells.reshape(shape, order="F"), next((matrix.names for matrix in matrices if matrix.names), None))


@builtin("(", "I", "offset", "unname")
def _identity(site: Site, x: Value) -> Value:
    return x


@builtin(*_ARITHMETIC)
def _arithmetic(site: Site, x: Value, *others: Value) -> Value:
    if len(site.args) == 1 and site.name in ("+", "-"):
        return elementwise(site, np.negative if site.name == "-" else np.positive, x)
    _check_operands(site, others)
    if site.name in ("+", "-") and len(others) == 1:
        x, second = _in_one_unit(site, x, others[0])
        others = (second,)
    for other in others:
        x = elementwise(site, _ARITHMETIC[site.name], x, other)
    return x


def _check_operands(site: Site, others: tuple[Value, ...]) -> None:
    if not others or len(others) != len(site.args) - 1:
        site.fail("an operand is missing or NULL")


def _in_one_unit(site: Site, x: Value, y: Value) -> tuple[Value, Value]:
    """Where a time meets another time, or the text of one, both as numbers in the finer unit."""
    clocks = site.clock(x), site.clock(y)
    if clocks[0] == clocks[1]:
        return x, y
    finer = min(filter(None, clocks), key=lambda clock: clock.unit)

    def rescaled(value: Value, own: times.Clock | None) -> Value:
        if isinstance(value, Text) and not finer.is_duration:
            return finer.seconds(value, f"in {site}") / finer.unit
        return value if own is None else site.numbers(value) * (own.unit / finer.unit)

    return rescaled(x, clocks[0]), rescaled(y, clocks[1])


@builtin("%*%")
def _matrix_product(site: Site, x: Value, y: Value) -> Value:
    left = x.values if isinstance(x, Matrix) else site.numbers(x)[None, :]
    right = y.values if isinstance(y, Matrix) else site.numbers(y)[:, None]
    if left.shape[1] != right.shape[0]:
        site.fail(f"the left has {left.shape[1]} columns, but the right has {right.shape[0]} rows")
    site.check_size(left.shape[0], right.shape[1])
    return Matrix(left @ right, y.names if isinstance(y, Matrix) else None)


@builtin(*_COMPARISONS)
def _compare(site: Site, x: Value, y: Value) -> Value:
    x, y = _in_one_unit(site, x, y)
    if isinstance(x, Text | Factor) or isinstance(y, Text | Factor):
        left, right = site.recycled(*_ranks(site, x, y))
    else:
        left, right = site.recycled(site.numbers(x), site.numbers(y))
    return logical_of(_COMPARISONS[site.name](left, right), np.isnan(left) | np.isnan(right))


def _ranks(site: Site, x: Value, y: Value) -> list[Floats]:
    """Text or factors as their places in one common order."""
    coded = [value if isinstance(value, Text | Factor) else as_factor(value) for value in (x, y)]
    factor = next((value for value in (x, y) if isinstance(value, Factor)), None)
    if site.name in ("==", "!="):
        order = list(dict.fromkeys([*coded[0].levels, *coded[1].levels]))
    elif factor is None:
        order = sort_texts({*coded[0].levels, *coded[1].levels})
    elif not factor.ordered:
        site.fail(f"the levels of a factor have no order, so {site.name} means nothing; use ordered() or %in%")
    else:
        order = list(factor.levels)
        if unknown := {*coded[0].levels, *coded[1].levels}.difference(order):
            site.fail(f"{min(unknown)!r} is not a level of the ordered factor")
    rank = {level: float(place) for place, level in enumerate(order)}
    return [np.array([*map(rank.get, value.levels), np.nan])[value.codes] for value in coded]


def truth(site: Site, value: Value) -> Integers:
    """An argument as logical codes: a number is TRUE unless it is 0."""
    if isinstance(value, Logical):
        return value.codes
    numbers = site.numbers(value)
    return logical_of(numbers != 0, np.isnan(numbers)).codes


@builtin("!")
def _not(site: Site, x: Value) -> Value:
    codes = truth(site, x)
    return logical_of(codes == 0, codes < 0)


@builtin("&", "|", "&&", "||", "xor")
def _connect(site: Site, x: Value, *others: Value) -> Value:
    _check_operands(site, others)
    result = Logical(truth(site, x))
    for other in others:
        left, right = (side.codes for side in site.recycled(result, Logical(truth(site, other))))
        if site.name in ("&&", "||") and (len(left), len(right)) != (1, 1):
            site.fail(f"{site.name} takes single values; write {site.name[0]} for vectors")
        unknown = (left < 0) | (right < 0)
        if site.name == "xor":
            result = logical_of(left != right, unknown)
        elif site.name[0] == "&":
            possible = (left != 0) & (right != 0)
            result = logical_of(possible, unknown & possible)
        else:
            certain = (left > 0) | (right > 0)
            result = logical_of(certain, unknown & ~certain)
    return result


def positions_in(site: Site, x: Value, table: Value) -> Integers:
    """The first position in `table`, from 0, of each value of `x`, else -1. NA matches NA."""
    x, table = _in_one_unit(site, x, table)
    keys: Any
    if isinstance(x, Text | Factor) or isinstance(table, Text | Factor):
        own, other = as_factor(x), as_factor(table)
        # -2 stands for text that the table lacks, as -1 does for NA.
        place = factor_from_codes(np.arange(len(own.levels)), own.levels, other.levels).codes
        wanted, keys = recode(own.codes, np.where(place < 0, -2, place)), other.codes
    else:
        wanted, keys = site.cells(x), site.cells(table)
    distinct, first = np.unique(keys, return_index=True)
    return np.append(first, -1)[pd.Index(distinct).get_indexer(wanted)]


@builtin("%in%", "is.element")
def _is_in(site: Site, x: Value, table: Value) -> Value:
    return logical_of(positions_in(site, x, table) >= 0)


@builtin("match")
def _match(site: Site, x: Value, table: Value) -> Value:
    positions = positions_in(site, x, table)
    return np.where(positions < 0, np.nan, positions + 1.0)
