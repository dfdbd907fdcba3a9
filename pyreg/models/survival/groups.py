"""Strata and clusters, as a formula's special terms and a function's arguments give them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import quoted
from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import ArgumentError, DataError, FormulaError
from pyreg.design.frame import Frame, evaluate_on_rows
from pyreg.language.parse import parse
from pyreg.language.syntax import Node
from pyreg.language.terms import Grammar
from pyreg.values.convert import as_factor, is_missing, recode
from pyreg.values.kinds import Factor, Matrix, Text, Value

SURVIVAL = Grammar(specials=("strata", "cluster"))
_FEWEST_SPARSE_CELLS = 8000


def special_labels(frame: Frame, function: str) -> list[list[str]]:
    """The variables of each `strata` term, or of each `cluster` term."""
    specials = [special for special in frame.terms.specials if special.node.function == function]
    for special in specials:
        if len(special.arguments) != len(special.node.args) or not special.arguments:
            raise FormulaError(f"{function}() takes only variables, as in {function}(g)")
    return [[argument.labels[0] for argument in special.arguments] for special in specials]


def crossed(factors: Sequence[Factor]) -> Factor:
    """The combinations of levels that occur, with the first factor varying slowest."""
    whole = factors[0]
    for other in factors[1:]:
        count, known = len(other.levels), (whole.codes >= 0) & (other.codes >= 0)
        codes = np.full(len(known), -1)
        pairs, codes[known] = np.unique((whole.codes.astype(np.intp) * count + other.codes)[known], return_inverse=True)
        whole = Factor(codes, tuple(f"{whole.levels[k // count]}, {other.levels[k % count]}" for k in pairs.tolist()))
    return whole


def combinations(frame: Frame, labels: Sequence[str], named: bool) -> Factor:
    """Groups by some variables; `named` ones have levels such as "sex=1", which R pads after the first."""
    factors = []
    for place, label in enumerate(labels):
        factor = as_factor(frame.values[label])
        names = [f"{label}={level}" for level in factor.levels] if named else factor.levels
        width = max(map(len, names), default=0) if place and named else 0
        factors.append(Factor(factor.codes, tuple(name.ljust(width) for name in names)))
    return crossed(factors)


def strata_of(frame: Frame) -> Factor | None:
    factors = [
        combinations(frame, labels, not all(isinstance(frame.values[label], Factor | Text) for label in labels))
        for labels in special_labels(frame, "strata")
    ]
    return crossed(factors) if factors else None


def fitted_strata(frame: Frame, fitted: Factor | None) -> Integers:
    """Each new row's position among the `fitted` strata, or -1 if it is missing."""
    own = strata_of(frame)
    if own is None or fitted is None:
        return np.zeros(frame.rows, np.intp)
    known = {_unpadded(level): code for code, level in enumerate(fitted.levels)}
    if unseen := [level for level in own.levels if _unpadded(level) not in known]:
        raise DataError(f"newdata has the new strata {quoted(unseen)}; the fit knows only {quoted(fitted.levels)}")
    return recode(own.codes, [known[_unpadded(level)] for level in own.levels])


def _unpadded(level: str) -> tuple[str, ...]:
    return tuple(part.rstrip() for part in level.split(", "))


def group_code(name: str, given: Any) -> Node:
    """The R code of `cluster=` or `id=`."""
    if not isinstance(given, str):
        raise ArgumentError(f'{name}= takes a variable\'s name in quotes, as in {name}="patient"')
    return parse(given)


def argument_groups(frame: Frame, name: str, given: Any) -> Integers:
    value = evaluate_on_rows(frame, group_code(name, given), f"{name}=")
    frame.refuse(is_missing(value), f"{name}= has missing values")
    return _codes(value)


def clusters_of(frame: Frame, given: Any) -> Integers | None:
    """Each row's cluster, from a term of the formula or from the argument."""
    labels = [label for labels in special_labels(frame, "cluster") for label in labels]
    if len(labels) + (given is not None) > 1:
        raise FormulaError("a model takes one cluster variable, either as cluster(id) or as cluster=")
    if labels:
        return _codes(frame.values[labels[0]])
    return None if given is None else argument_groups(frame, "cluster", given)


def _codes(value: Value) -> Integers:
    if isinstance(value, Matrix):
        raise DataError("a cluster should be one variable, not a matrix")
    return np.asarray(pd.factorize(value if isinstance(value, np.ndarray) else value.codes)[0])


def group_sums(codes: Integers, values: Floats, count: int, weights: Floats | None = None) -> Floats:
    """The sums of the weighted rows of a matrix in each of `count` groups."""
    rows = len(codes)
    if values.size < _FEWEST_SPARSE_CELLS:
        width = 1 if values.ndim == 1 else values.shape[1]
        places = np.add.outer(codes.astype(np.intp) * width, np.arange(width)).ravel()
        weighted = values if weights is None else (values.T * weights).T
        return np.bincount(places, weighted.ravel(), count * width).astype(float).reshape(count, *values.shape[1:])
    from scipy.sparse import csc_array

    picker = csc_array((np.ones(rows) if weights is None else weights, codes, np.arange(rows + 1)), (count, rows))
    return np.asarray(picker @ values)


def by_cluster(values: Floats, clusters: Integers | None) -> Floats:
    return values if clusters is None else group_sums(clusters, values, int(clusters.max()) + 1)
