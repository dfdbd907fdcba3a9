"""Tests of a one-way layout, and of repeated measures in blocks or pairs."""

from typing import Any

import numpy as np
from scipy import special

from pyreg.base.arguments import checked
from pyreg.base.arrays import Floats
from pyreg.base.call_site import argument_texts
from pyreg.base.errors import ArgumentError, DataError, FormulaError
from pyreg.base.labels import same_order
from pyreg.htests.samples.counts import cross_table, read_counts
from pyreg.htests.samples.groups import cell_codes, split_by
from pyreg.htests.samples.inputs import check_same_length, formula_variables, is_formula, observed
from pyreg.language.terms import read_formula
from pyreg.numerics.ranks import mean_ranks
from pyreg.report.htest import HTest
from pyreg.values.convert import as_factor, as_numbers, length, to_value
from pyreg.values.kinds import Matrix, Value


@checked
def oneway_test(formula: Any, data: Any = None, subset: Any = None, *, var_equal: bool = False) -> HTest:
    """Welch's test that groups have one mean, for `"y ~ group"`; with `var_equal`, the F test of `aov`.

    >>> round(oneway_test("weight ~ group", data("PlantGrowth")).p_value, 4)
    0.0174
    """
    formula = read_formula(formula)
    variables = formula_variables(formula, None, data, subset)
    if formula.lhs is None or len(variables) < 2:
        raise FormulaError(f"oneway_test() takes a formula like y ~ group, not {formula}")
    (name, *factors), (response, *groupings) = variables, variables.values()
    values = as_numbers(response, repr(name))
    cells = cell_codes(map(as_factor, groupings), len(values))
    samples = [observed(each, name) for each in split_by(values, cells * 1.0)]
    sizes, count = np.array(list(map(len, samples))), len(samples)
    if count < 2 or sizes.min() < 2:
        raise DataError(f"oneway_test() needs at least 2 groups, each with at least 2 values of {name!r}")
    means, variances = np.array([[each.mean(), each.var(ddof=1)] for each in samples]).T
    if not (variances.any() if var_equal else variances.all()):
        raise DataError(f"{name!r} is constant in a group, so its mean has no error to test against")
    df = float(sizes.sum() - count)
    weights = sizes / ((sizes - 1) @ variances / df if var_equal else variances)
    statistic = weights @ (means - np.average(means, weights=weights)) ** 2 / (count - 1)
    if not var_equal:
        excess = ((1 - weights / weights.sum()) ** 2 / (sizes - 1)).sum() / (count**2 - 1)
        statistic, df = statistic / (1 + 2 * (count - 2) * excess), 1 / (3 * excess)
    return HTest(
        method="One-way analysis of means" + " (not assuming equal variances)" * (not var_equal),
        data_name=f"{name} and {' * '.join(factors)}",
        statistic={"F": statistic},
        parameter={"num df": count - 1.0, "denom df": df},
        p_value=special.fdtrc(count - 1, df, statistic),
    )


@checked
def mcnemar_test(x: Any, y: Any = None, correct: bool = True) -> HTest:
    """McNemar's test that a square table of paired classes, or that of `x` by `y`, is symmetric.

    >>> round(mcnemar_test(matrix([794, 86, 150, 570], 2)).statistic.item(), 3)
    16.818
    """
    names = list(argument_texts("mcnemar_test", {"x": x} if y is None else {"x": x, "y": y}).values())
    if y is None:
        counts = read_counts(x, names[0])[0]
    else:
        same_order([(None, x), (names[1], y)])
        counts = cross_table(to_value(x, names[0]), to_value(y, names[1]), names)[0]
    if counts.ndim != 2 or len(counts) != counts.shape[1]:
        raise DataError("mcnemar_test() needs a square table, or two vectors with the same classes")
    pairs = np.triu_indices(len(counts), 1)
    gaps = np.abs(counts - counts.T)[pairs]
    correct = correct and len(gaps) == 1 and bool(gaps.any())
    with np.errstate(invalid="ignore"):
        statistic = ((gaps - correct) ** 2 / (counts + counts.T)[pairs]).sum()
    return HTest(
        method="McNemar's Chi-squared test" + " with continuity correction" * correct,
        data_name=" and ".join(names),
        statistic={"McNemar's chi-squared": statistic},
        parameter={"df": len(gaps)},
        p_value=special.chdtrc(len(gaps), statistic),
    )


@checked
def friedman_test(y: Any, groups: Any = None, blocks: Any = None, *, data: Any = None, subset: Any = None) -> HTest:
    """Friedman's rank test, for `"y ~ group | block"`, three vectors, or a matrix with a row for each block.

    A block with a missing value is left out.

    >>> round(friedman_test("extra ~ group | ID", data("sleep")).p_value, 4)
    0.0027
    """
    if is_formula(y, data, subset):
        text = str(read_formula(y))
        variables = formula_variables(text.replace("|", "+"), groups, data, subset) if text.count("|") == 1 else {}
        if len(variables) != 3 or text.startswith("~") or blocks is not None:
            raise FormulaError(f"friedman_test() takes a formula like y ~ group | block and its data, not {text}")
        name, table = " and ".join(variables), _by_block(*variables.values())
    elif groups is not None and blocks is not None:
        given = {"y": y, "groups": groups, "blocks": blocks}
        same_order(list(given.items()))
        name = "{}, {} and {}".format(*argument_texts("friedman_test", given).values())
        table = _by_block(*(to_value(each, key) for key, each in given.items()))
    elif groups is None and blocks is None and isinstance(value := to_value(y, "y"), Matrix):
        name, table = argument_texts("friedman_test", {"y": y})["y"], np.asarray(value.values, dtype=float)
    else:
        raise ArgumentError("friedman_test() takes a formula, a matrix, or y with its groups and blocks")
    table = table[~np.isnan(table).any(axis=1)]
    ranks, df = np.array([mean_ranks(row)[0] for row in table]) - (table.shape[1] + 1) / 2, table.shape[1] - 1
    if not ranks.any():
        raise DataError(f"no complete block of {name} has values that differ, so there is nothing to rank")
    statistic = df * (ranks.sum(axis=0) ** 2).sum() / (ranks**2).sum()
    return HTest(
        method="Friedman rank sum test",
        data_name=name,
        statistic={"Friedman chi-squared": statistic},
        parameter={"df": df},
        p_value=special.chdtrc(df, statistic),
    )


def _by_block(y: Value, groups: Value, blocks: Value) -> Floats:
    for name, each in (("groups", groups), ("blocks", blocks)):
        check_same_length(length(y), length(each), "y", name)
    codes = [as_factor(each).codes for each in (blocks, groups)]
    if any((each < 0).any() for each in codes):
        raise DataError("the groups and blocks should have no missing values")
    rows, columns = (np.unique(each, return_inverse=True)[1] for each in codes)
    width = columns.max(initial=0) + 1
    cells = rows * width + columns
    if len(np.unique(cells)) < len(cells):
        raise DataError("a block has several values for one group; friedman_test() needs one, such as their mean")
    table = np.full((rows.max(initial=0) + 1, width), np.nan)
    table[rows, columns] = as_numbers(y, "y")
    return table
