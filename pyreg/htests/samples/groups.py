"""Reading the samples of a test: from a formula, from vectors, or from a vector and its groups."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arrays import Floats, Integers, rows_by_code
from pyreg.base.call_site import argument_texts
from pyreg.base.errors import ArgumentError, DataError, FormulaError
from pyreg.base.labels import same_order
from pyreg.htests.samples.inputs import check_same_length, formula_variables, is_formula, sample
from pyreg.language.terms import read_formula
from pyreg.values.convert import as_factor, as_numbers, length, to_value
from pyreg.values.kinds import Factor, Value


def several_samples(verb: str, x: Any, g: Any, data: Any, subset: Any) -> tuple[str, list[Floats]]:
    """The `data:` line, and the values of each of two or more groups, without the missing."""
    if is_formula(x, data, subset):
        name, samples = _by_formula(verb, x, g, data, subset)
    elif g is None:
        items = [x[key] for key in x] if isinstance(x, Mapping | pd.DataFrame) else x
        if not isinstance(items, list | tuple) or not all(map(np.ndim, items)):
            raise ArgumentError(f"{verb}() takes a formula, values and their groups, or a list of samples")
        name, samples = argument_texts(verb, {"x": x})["x"], [sample(each, "x") for each in items]
    else:
        names = argument_texts(verb, {"x": x, "g": g})
        same_order([(None, x), (names["g"], g)])
        name, samples = " and ".join(names.values()), split_by(sample(x, "x"), to_value(g, "g"))
    samples = [kept for each in samples if len(kept := each[each == each])]
    if len(samples) < 2:
        raise DataError(f"{verb}() needs values in at least 2 groups, but {name} has {len(samples)}")
    return name, samples


def one_or_two_samples(verb: str, x: Any, y: Any, data: Any, subset: Any) -> tuple[str, list[Floats]]:
    """The `data:` line and the samples, with NaN for what is missing."""
    if not is_formula(x, data, subset):
        names = list(argument_texts(verb, {"x": x} if y is None else {"x": x, "y": y}).values())
        return " and ".join(names), list(map(sample, (x, y), names))
    name, samples = _by_formula(verb, x, y, data, subset)
    if " by " in name and len(samples) != 2:
        raise DataError(f"{name} should have exactly 2 groups, but has {len(samples)}; choose two with subset=")
    return name, samples


def _by_formula(verb: str, formula: Any, second: Any, data: Any, subset: Any) -> tuple[str, list[Floats]]:
    formula = read_formula(formula)
    variables = formula_variables(formula, second, data, subset)
    if formula.lhs is None or len(variables) > 2:
        raise FormulaError(f"{verb}() takes a formula like y ~ group, not {formula}; interaction(a, b) joins factors")
    response, *grouping = variables.values()
    values = as_numbers(response, repr(next(iter(variables))))
    return " by ".join(variables), split_by(values, grouping[0]) if grouping else [values]


def split_by(values: Floats, grouping: Value) -> list[Floats]:
    check_same_length(len(values), length(grouping), "x", "g")
    groups = as_factor(grouping)
    known = groups.codes >= 0
    values = values[known]
    return [values[rows] for rows in rows_by_code(groups.codes[known], len(groups.levels)) if len(rows)]


def cell_codes(factors: Iterable[Factor], rows: int) -> Integers:
    """A number for each row's combination of levels; some may be unused, but none is over `rows`."""
    codes = np.zeros(rows, dtype=int)
    for factor in factors:
        codes = codes * len(factor.levels) + factor.codes
        if codes.max(initial=0) > rows:
            codes = pd.factorize(codes)[0]
    return codes
