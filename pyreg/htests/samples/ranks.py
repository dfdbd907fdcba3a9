"""Tests of location by ranks: Wilcoxon's, and Kruskal and Wallis's."""

from collections.abc import Callable
from math import inf, sqrt
from typing import Any

import numpy as np
from scipy import special

from pyreg.base.arguments import check_probability, checked, match_option
from pyreg.base.arrays import Floats, Integers
from pyreg.base.call_site import argument_texts
from pyreg.base.errors import ArgumentError, DataError, DataWarning, LimitError, warn
from pyreg.base.labels import same_order
from pyreg.distributions.adjust import METHODS, adjusted
from pyreg.htests.samples.groups import one_or_two_samples, several_samples
from pyreg.htests.samples.inputs import (
    check_finite,
    check_same_length,
    is_formula,
    match_alternative,
    sample,
    symmetric_pvalue,
)
from pyreg.htests.samples.limits import IntervalTest
from pyreg.htests.samples.means import PairwiseTests
from pyreg.htests.samples.roots import zero_between
from pyreg.numerics.ranks import mean_ranks
from pyreg.report.htest import HTest
from pyreg.values.convert import as_factor, to_value

_MOST_EXACT_WORK = 200_000_000
_MOST_GROUPS = 200


@checked
def kruskal_test(x: Any, g: Any = None, *, data: Any = None, subset: Any = None) -> HTest:
    """The Kruskal-Wallis test, for `"y ~ group"`, values and their groups `g`, or a list of samples.

    >>> round(kruskal_test("Ozone ~ Month", data("airquality")).statistic.item(), 3)
    29.267
    """
    name, samples = several_samples("kruskal_test", x, g, data, subset)
    ranks, sizes = mean_ranks(np.concatenate(samples))[0], np.array(list(map(len, samples)))
    ranks = ranks - ranks.mean()
    if not ranks.any():
        raise DataError(f"all the values of {name} are equal, so there is nothing to rank")
    return scores_test("Kruskal-Wallis rank sum test", "Kruskal-Wallis chi-squared", name, ranks, sizes)


def scores_test(method: str, label: str, name: str, scores: Floats, sizes: Integers) -> HTest:
    """The chi-squared test that consecutive groups of these `sizes` have one mean of the centred `scores`."""
    statistic = (np.add.reduceat(scores, sizes.cumsum() - sizes) ** 2 / sizes).sum() / scores.var(ddof=1)
    return HTest(
        method=method,
        data_name=name,
        statistic={label: statistic},
        parameter={"df": len(sizes) - 1},
        p_value=special.chdtrc(len(sizes) - 1, statistic),
    )


class _RankSum:
    """The statistic of one or two samples after a shift, with its mean and deviation under the null hypothesis."""

    def __init__(self, samples: list[Floats], shift: float) -> None:
        x = samples[0] - shift
        if len(samples) == 1:
            ranks = mean_ranks(np.abs(kept := x[x != 0]))[0] if x.any() else (kept := x[:0])
            self.value, self.mean, self.deviation = ranks[kept > 0].sum(), ranks.sum() / 2, sqrt(ranks @ ranks) / 2
            self.is_tied = len(np.unique(ranks)) < len(x)
        else:
            ranks, (m, n) = mean_ranks(np.concatenate([x, samples[1]]))[0], map(len, samples)
            self.value, self.mean = ranks[:m].sum() - m * (m + 1) / 2, m * n / 2
            self.deviation = sqrt(m * n / (m + n) * ranks.var(ddof=1))
            self.is_tied = len(np.unique(ranks)) < m + n

    def z(self, alternative: str, correct: bool) -> float:
        gap = self.value - self.mean
        side = {"greater": 1, "less": -1}.get(alternative, np.sign(gap))
        return float((gap - correct * side / 2) / self.deviation) if self.deviation else 0.0


@checked
def wilcox_test(
    x: Any,
    y: Any = None,
    alternative: str = "two.sided",
    mu: float = 0,
    paired: bool = False,
    exact: bool | None = None,
    correct: bool = True,
    conf_int: bool = False,
    conf_level: float = 0.95,
    *,
    data: Any = None,
    subset: Any = None,
) -> HTest:
    """The signed rank test of one sample or of pairs, or the rank sum (Mann-Whitney) test of two or `"y ~ group"`.

    Without ties, samples of under 50 get an `exact` p-value. `conf_int` adds the Hodges-Lehmann estimate.

    >>> round(wilcox_test([1.1, 2.2, 3.3, 4.4], [2.5, 5.5, 6.5]).p_value, 4)
    0.2286
    """
    alternative, mu = match_alternative(alternative), check_finite("mu", mu)
    level = check_probability("conf_level", conf_level)
    if paired and (y is None or is_formula(x, data, subset)):
        raise ArgumentError("a paired test needs both x and y, as in wilcox_test(before, after, paired=True)")
    name, samples = one_or_two_samples("wilcox_test", x, y, data, subset)
    if paired:
        same_order([(None, x), ("y", y)])
        check_same_length(len(samples[0]), len(samples[1]), "x", "y")
        samples = [samples[0] - samples[1]]
    samples = [each[each == each] for each in samples]
    if not all(map(len, samples)):
        raise DataError(f"{name} has a sample with no values that are not missing")
    found, is_single = _RankSum(samples, mu), len(samples) == 1
    if not found.deviation:
        raise DataError(f"all the values of {name} are tied, so there is nothing to rank")
    exact = max(map(len, samples)) < 50 if exact is None else exact
    if exact and found.is_tied:
        warn("ties or zeros rule out an exact p-value, so it is approximate; exact=False says so", DataWarning)
    if exact := exact and not found.is_tied:
        cumulative = _null_probabilities(*map(len, samples)).cumsum()
        below, above = cumulative[int(found.value)], cumulative[int(2 * found.mean - found.value)]
        p_value = min({"less": below, "greater": above}.get(alternative, 2 * min(below, above)), 1)
    else:
        p_value = symmetric_pvalue(special.ndtr, found.z(alternative, correct), alternative)
    extras: dict[str, Any] = {}
    if conf_int:
        if not all(np.isfinite(each).all() for each in samples):
            raise DataError(f"{name} has infinite values, so there is no interval; remove them")
        sides = 2 if alternative == "two.sided" else 1
        if exact:
            centre, low, high, level = _exact_interval(samples, cumulative, level, sides)
        else:
            used = [samples[0][samples[0] != mu]] if is_single else samples
            centre, low, high, level = _normal_interval(used, alternative, correct, level, sides)
        extras["conf_int"] = -inf if alternative == "less" else low, inf if alternative == "greater" else high
        extras |= {
            "conf_level": level,
            "estimate": {"(pseudo)median" if is_single else "difference in location": centre},
        }
    ending = "exact test" if exact else "test" + " with continuity correction" * correct
    return IntervalTest(
        method=f"Wilcoxon {'signed rank' if is_single else 'rank sum'} {ending}",
        data_name=name,
        statistic={"V" if is_single else "W": found.value},
        p_value=p_value,
        null_value={"location" if is_single and not paired else "location shift": mu},
        alternative=alternative,
        **extras,
    )


@checked
def pairwise_wilcox_test(
    x: Any,
    g: Any,
    p_adjust_method: str = "holm",
    paired: bool = False,
    *,
    alternative: str = "two.sided",
    exact: bool | None = None,
    correct: bool = True,
) -> PairwiseTests:
    """`wilcox_test` of `x` in every pair of the groups `g`, with the p-values adjusted as `p_adjust` does.

    >>> mtcars = data("mtcars")
    >>> pairwise_wilcox_test(mtcars["mpg"], mtcars["cyl"], exact=False).p_value.round(4)["6"].tolist()
    [nan, 0.0013]
    """
    adjustment = match_option("p_adjust_method", p_adjust_method, METHODS)
    x_name, g_name = argument_texts("pairwise_wilcox_test", {"x": x, "g": g}).values()
    same_order([(None, x), (g_name, g)])
    values, groups = sample(x, x_name), as_factor(to_value(g, g_name))
    check_same_length(len(values), len(groups.codes), x_name, g_name)
    if not 2 <= (count := len(groups.levels)) <= _MOST_GROUPS:
        raise DataError(f"{g_name!r} should have from 2 to {_MOST_GROUPS} groups, but has {count:,}")
    samples = [values[groups.codes == code] for code in range(count)]
    rows, columns = np.nonzero(np.tri(count, k=-1, dtype=bool))
    tests = [
        wilcox_test(samples[i], samples[j], alternative, paired=paired, exact=exact, correct=correct)
        for i, j in zip(rows, columns, strict=True)
    ]
    triangle = np.full((count - 1, count - 1), np.nan)
    triangle[rows - 1, columns] = adjusted(np.array([test.p_value for test in tests]), adjustment)
    return PairwiseTests(tests[0].method, f"{x_name} and {g_name}", adjustment, groups.levels, triangle)


def _null_probabilities(m: int, n: int | None = None) -> Floats:
    """Of each value of the statistic, from 0. Only positive terms are added, so the tails keep their digits."""
    if (m**3 // 2 if n is None else (m * n) ** 2 // 4) > _MOST_EXACT_WORK:
        raise LimitError("the samples are too large for an exact p-value; use exact=False")
    if n is None:
        shares = np.zeros(m * (m + 1) // 2 + 1)
        shares[0] = 1
        for rank in range(1, m + 1):
            shares[rank:] += shares[:-rank].copy()
            shares /= 2
        return shares
    m, n = sorted((m, n))
    counts = np.zeros((m + 1, m * n + 1))
    counts[:, 0] = 1
    for j in range(1, n + 1):
        for i in range(1, m + 1):
            counts[i, j : i * j + 1] += counts[i - 1, : (i - 1) * j + 1]
    return counts[m] / counts[m].sum()


def _exact_interval(samples: list[Floats], cumulative: Floats, level: float, sides: int) -> tuple[float, ...]:
    x = samples[0]
    pairs = np.subtract.outer(*samples) if len(samples) == 2 else np.add.outer(x, x)[np.triu_indices(len(x))] / 2
    pairs, alpha = np.sort(pairs, axis=None), 1 - level
    count = max(int(np.searchsorted(cumulative, alpha / sides - 1e-14)), 1)
    if (missed := sides * cumulative[count - 1]) > 1.5 * alpha:
        warn("the samples are too small for that confidence level, so a lower one is given", DataWarning)
        level = 1 - (float(f"{missed:.2g}") if len(samples) == 1 else missed)
    return float(np.median(pairs)), pairs[count - 1], pairs[-count], level


def _normal_interval(
    samples: list[Floats], alternative: str, correct: bool, level: float, sides: int
) -> tuple[float, ...]:
    x = samples[0]
    ends = (x.min(), x.max()) if len(samples) == 1 else (x.min() - samples[1].max(), x.max() - samples[1].min())

    def beyond(z: float, correct: bool) -> Callable[[float], float]:
        return lambda shift: _RankSum(samples, shift).z(alternative, correct) - z

    def shift_at(gap: Callable[[float], float]) -> float:
        return ends[0] if gap(ends[0]) <= 0 else ends[1] if gap(ends[1]) >= 0 else zero_between(gap, *ends, 1e-4)

    alpha, most, least = 1 - level, beyond(0, correct)(ends[0]), -beyond(0, correct)(ends[1])
    reach = {"greater": most, "less": least}.get(alternative, min(most, least))
    while len(samples) == 1 and alpha < 1 and reach < -special.ndtri(alpha / sides):
        alpha *= 2
    if alpha > 1 - level:
        warn("the sample is too small for that confidence level, so a lower one is given", DataWarning)
        level = max(1 - alpha, 0)
    z = -special.ndtri(min(alpha, 1) / sides)
    return shift_at(beyond(0, False)), shift_at(beyond(z, correct)), shift_at(beyond(-z, correct)), level
