"""Tests of means: Student's and Welch's t-tests, and all pairs of groups at once."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from math import sqrt
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from pyreg.base.arguments import check_probability, checked, match_option, quoted
from pyreg.base.arrays import Floats, rows_by_code
from pyreg.base.call_site import argument_texts
from pyreg.base.errors import ArgumentError, DataError, FormulaError, LimitError
from pyreg.base.labels import same_order
from pyreg.distributions.adjust import METHODS, adjusted
from pyreg.htests.samples.inputs import (
    check_finite,
    check_same_length,
    dot,
    formula_variables,
    is_formula,
    match_alternative,
    observed,
    sample,
    symmetric_interval,
    symmetric_pvalue,
)
from pyreg.htests.samples.limits import IntervalTest
from pyreg.language.terms import read_formula
from pyreg.numerics.summation import accurate_sum
from pyreg.report.base import Report
from pyreg.report.htest import HTest
from pyreg.report.layout import Cells, matrix_lines
from pyreg.report.markup import Part
from pyreg.report.numbers import EPSILON, format_pvalues
from pyreg.report.tables import RFrame
from pyreg.values.convert import as_factor, as_numbers, to_value
from pyreg.values.kinds import Factor

# Hommel's adjustment takes time in the square of the number of pairs.
_MOST_GROUPS, _MOST_FOR_HOMMEL = 3000, 300


class _SampleMoments(NamedTuple):
    size: int
    mean: float
    squares: float  # about the mean


class _Contrast(NamedTuple):
    estimate: float
    error: float
    df: float


@checked
def t_test(
    x: Any,
    y: Any = None,
    alternative: str = "two.sided",
    mu: float = 0,
    paired: bool = False,
    var_equal: bool = False,
    conf_level: float = 0.95,
    *,
    data: Any = None,
    subset: Any = None,
) -> HTest:
    """Test one mean, paired differences, or two means (by Welch's test unless `var_equal`).

    `x` may be a formula: `"y ~ group"` for two groups, or `"y ~ 1"`. Missing values are left out.

    >>> round(t_test("mpg ~ am", data=data("mtcars")).p_value, 6)
    0.001374
    """
    alternative, mu = match_alternative(alternative), check_finite("mu", mu)
    conf_level = check_probability("conf_level", conf_level)
    groups: Sequence[str] = ()
    if is_formula(x, data, subset):
        if paired:
            raise ArgumentError("a formula does not say which rows pair up; use t_test(before, after, paired=True)")
        names, samples, groups = _split(x, y, data, subset)
        data_name = " by ".join(names)
        names = [f"{names[0]} in {group}" for group in groups] or names
    else:
        names = list(argument_texts("t_test", {"x": x} if y is None else {"x": x, "y": y}).values())
        samples, data_name = list(map(sample, (x, y), names)), " and ".join(names)
    if paired:
        if y is None:
            raise ArgumentError("a paired test needs both x and y")
        same_order([(None, x), (names[1], y)])
        samples, names = [_differences(samples, names)], [" - ".join(names)]
    if var_equal and len(samples) == 1:
        raise ArgumentError("var_equal= goes with two independent samples, not with one or with pairs; drop it")
    moments = list(map(_moments, samples, names))
    estimate, error, df = _contrast(moments, names, var_equal)
    if len(moments) == 2:
        method, labels = f"{'' if var_equal else 'Welch'} Two Sample t-test", ["mean of x", "mean of y"]
        tested = "difference in means" + (f" between {groups[0]} and {groups[1]}" if groups else "")
    elif paired:
        method, labels, tested = "Paired t-test", ["mean difference"], "mean difference"
    else:
        method, labels, tested = "One Sample t-test", ["mean of x"], "mean"
    labels = [f"mean in {group}" for group in groups] or labels
    statistic = (estimate - mu) / error
    return IntervalTest(
        method=method,
        data_name=data_name,
        statistic={"t": statistic},
        parameter={"df": float(df)},
        p_value=symmetric_pvalue(partial(special.stdtr, df), statistic, alternative),
        estimate={label: part.mean for label, part in zip(labels, moments, strict=True)},
        null_value={tested: mu},
        conf_int=symmetric_interval(partial(special.stdtrit, df), estimate, error, conf_level, alternative),
        conf_level=conf_level,
        alternative=alternative,
        stderr=error,
    )


@dataclass(repr=False, eq=False)
class PairwiseTests(Report):
    """Adjusted p-values for every pair of groups."""

    method: str
    data_name: str
    p_adjust_method: str
    levels: Sequence[str]
    _triangle: Floats

    @cached_property
    def p_value(self) -> pd.DataFrame:
        """The p-values as a lower triangle, with NaN above it."""
        return RFrame(self._triangle, index=list(self.levels[1:]), columns=list(self.levels[:-1]))

    def lines(self) -> list[str]:
        title, data, cells, note = self._pieces()
        table = matrix_lines(cells.row_names, cells.column_names, cells.columns, right=False)
        return ["", f"\t{title} ", "", f"{data} ", "", *table, "", f"{note} "]

    def parts(self) -> Sequence[Part]:
        return self._pieces()

    def tidy(self) -> pd.DataFrame:
        """One row for each pair, with broom's column names."""
        rows, columns = np.nonzero(~np.isnan(self._triangle))
        levels = np.array(self.levels, dtype=object)
        table = {"group1": levels[rows + 1], "group2": levels[columns], "p.value": self._triangle[rows, columns]}
        return RFrame(table, index=range(1, len(rows) + 1))

    def _pieces(self) -> tuple[str, str, Cells, str]:
        texts, size = format_pvalues(self._triangle.ravel("F").tolist(), 2, na="-"), len(self._triangle)
        return (
            f"Pairwise comparisons using {self.method}",
            f"data:  {self.data_name}",
            Cells(self.levels[1:], self.levels[:-1], [texts[j * size : (j + 1) * size] for j in range(size)]),
            f"P value adjustment method: {self.p_adjust_method}",
        )


@checked
def pairwise_t_test(
    x: Any,
    g: Any,
    p_adjust_method: str = "holm",
    pool_sd: bool | None = None,
    paired: bool = False,
    alternative: str = "two.sided",
    *,
    var_equal: bool = False,
) -> PairwiseTests:
    """Compare the means of `x` in every pair of the groups `g`, adjusting the p-values as `p_adjust` does.

    Unless `paired`, all groups share one standard deviation; `pool_sd=False` runs `t_test` on each pair instead.

    >>> plants = data("PlantGrowth")
    >>> round(float(pairwise_t_test(plants["weight"], plants["group"]).p_value.loc["trt2", "trt1"]), 3)
    0.013
    """
    adjustment, alternative = match_option("p_adjust_method", p_adjust_method, METHODS), match_alternative(alternative)
    if paired and pool_sd:
        raise ArgumentError("paired tests cannot pool the standard deviation; drop pool_sd=True")
    pools = pool_sd or (pool_sd is None and not paired)
    if var_equal and paired:
        raise ArgumentError("var_equal= goes with independent groups, not with pairs; drop it")
    x_name, g_name = argument_texts("pairwise_t_test", {"x": x, "g": g}).values()
    same_order([(None, x), (g_name, g)])
    values, groups = sample(x, x_name), as_factor(to_value(g, g_name))
    check_same_length(len(values), len(groups.codes), x_name, g_name)
    if (count := len(groups.levels)) < 2:
        raise DataError(f"{g_name!r} should have at least 2 groups, but has {count}")
    if count > (most := _MOST_FOR_HOMMEL if adjustment == "hommel" else _MOST_GROUPS):
        raise LimitError(
            f"{g_name!r} has {count:,} groups, and the most to compare in pairs with the {adjustment!r} adjustment is "
            f"{most:,}; check that the groups come second, or choose some of them"
        )
    rows, columns = np.nonzero(np.tri(count, k=-1, dtype=bool))
    if pools:
        method = "t tests with pooled SD"
        means, variances, df = _pooled(values, groups, x_name)
        estimates, errors = means[rows] - means[columns], np.sqrt(variances[rows] + variances[columns])
    else:
        method = "paired t tests" if paired else "t tests with non-pooled SD"
        contrasts = _pair_by_pair(values, groups, x_name, zip(rows, columns, strict=True), paired, var_equal)
        estimates, errors, df = np.fromiter(contrasts, (float, 3), len(rows)).T
    with np.errstate(invalid="ignore", divide="ignore"):
        pvalues = symmetric_pvalue(partial(special.stdtr, df), estimates / errors, alternative)
    triangle = np.full((count - 1, count - 1), np.nan)
    triangle[rows - 1, columns] = adjusted(pvalues, adjustment)
    return PairwiseTests(method, f"{x_name} and {g_name}", adjustment, groups.levels, triangle)


def _split(formula: Any, second: Any, data: Any, subset: Any) -> tuple[list[str], list[Floats], list[str]]:
    """The formula's labels, the response in each group, and the groups' names."""
    formula = read_formula(formula)
    variables = formula_variables(formula, second, data, subset)
    if formula.lhs is None or len(variables) > 2:
        raise FormulaError(f"t_test takes a formula like y ~ group or y ~ 1, not {formula}")
    names, (response, *grouping) = list(variables), variables.values()
    values = as_numbers(response, repr(names[0]))
    if not grouping:
        return names, [values], []
    groups = as_factor(grouping[0])
    if len(groups.levels) != 2:
        raise DataError(
            f"{names[1]!r} should have exactly 2 groups, but has {len(groups.levels)} ({quoted(groups.levels, 6)}); "
            "choose two with subset=, or use pairwise_t_test or aov"
        )
    return names, [values.compress(groups.codes == k) for k in (0, 1)], [f"group {level}" for level in groups.levels]


def _differences(samples: Sequence[Floats], names: Sequence[str]) -> Floats:
    check_same_length(len(samples[0]), len(samples[1]), *names)
    return samples[0] - samples[1]


def _moments(x: Floats, name: str) -> _SampleMoments:
    x = observed(x, name)
    if not len(x):
        raise DataError(f"{name!r} has no values that are not missing")
    mean = accurate_sum(x, len(x))  # as wide as R's sum, so that a tie prints the same digit
    centred = x - mean
    return _SampleMoments(len(x), mean, dot(centred, centred))


def _contrast(moments: Sequence[_SampleMoments], names: Sequence[str], var_equal: bool) -> _Contrast:
    """One mean or the difference of two, with its standard error and degrees of freedom."""
    df: float = sum(part.size - 1 for part in moments)
    for part, name in zip(moments, names, strict=True):
        if part.size < 2 and not (var_equal and df):
            raise DataError(f"{name!r} has only 1 value; a t-test needs at least 2")
    if var_equal:
        variances = [sum(part.squares for part in moments) / df / part.size for part in moments]
    else:
        variances = [part.squares / (part.size - 1) / part.size for part in moments]
    error = sqrt(sum(variances))
    if error <= 10 * EPSILON * max(abs(part.mean) for part in moments):
        raise DataError(f"the values of {quoted(names)} are essentially constant, so there is no standard error")
    if len(moments) == 1:
        return _Contrast(moments[0].mean, error, df)
    if not var_equal:
        df = 1 / sum((v / error**2) ** 2 / (part.size - 1) for v, part in zip(variances, moments, strict=True))
    return _Contrast(moments[0].mean - moments[1].mean, error, df)


def _pooled(values: Floats, groups: Factor, name: str) -> tuple[Floats, Floats, Any]:
    """Each group's mean and that mean's variance, from one shared standard deviation, and its degrees of freedom."""
    codes, count = groups.codes, len(groups.levels)
    if not (kept := (codes >= 0) & (values == values)).all():
        values, codes = values[kept], codes[kept]
    sizes = np.bincount(codes, minlength=count)
    if (df := len(values) - np.count_nonzero(sizes)) < 1:
        raise DataError(f"{name!r} has at most 1 value in each group, so there is no standard deviation to pool")
    sizes = np.where(sizes > 0, sizes, np.nan)
    means = np.bincount(codes, observed(values, name), count) / sizes
    centred = values - means[codes]
    return means, dot(centred, centred) / df / sizes, df


def _pair_by_pair(
    values: Floats, groups: Factor, name: str, pairs: Iterable[tuple[int, int]], paired: bool, var_equal: bool
) -> Iterator[_Contrast]:
    samples = [values[rows] for rows in rows_by_code(groups.codes + 1, len(groups.levels) + 1)[1:]]
    names = [f"{name} in group {level}" for level in groups.levels]
    moments = [] if paired else list(map(_moments, samples, names))
    for i, j in pairs:
        if paired:
            label = f"{names[i]} - {names[j]}"
            differences = _differences((samples[i], samples[j]), (names[i], names[j]))
            yield _contrast([_moments(differences, label)], [label], False)
        else:
            yield _contrast((moments[i], moments[j]), (names[i], names[j]), var_equal)
