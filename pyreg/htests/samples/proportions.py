"""Tests of proportions: the exact binomial test, and the score test of one or several."""

from bisect import bisect_left
from math import sqrt
from typing import Any

import numpy as np
from scipy import special

from pyreg.base.arguments import check_probability, checked
from pyreg.base.arrays import Floats
from pyreg.base.call_site import argument_texts
from pyreg.base.errors import ArgumentError, DataError, DataWarning, warn
from pyreg.base.labels import same_order
from pyreg.htests.samples.inputs import check_finite, check_same_length, match_alternative, sample, symmetric_pvalue
from pyreg.htests.samples.limits import IntervalTest
from pyreg.report.htest import HTest
from pyreg.report.numbers import format_number, number_text


@checked
def binom_test(
    x: Any, n: Any = None, p: float = 0.5, alternative: str = "two.sided", conf_level: float = 0.95
) -> HTest:
    """The exact test of `x` successes in `n` trials, or of `x=[successes, failures]`, with Clopper-Pearson limits.

    >>> round(binom_test(5, 20).p_value, 5)
    0.04139
    """
    from scipy.stats import binom

    alternative, level = match_alternative(alternative), check_probability("conf_level", conf_level)
    name = " and ".join(argument_texts("binom_test", {"x": x} if n is None else {"x": x, "n": n}).values())
    counts, trials, _ = _successes_and_trials(x, n)
    if len(counts) != 1 or abs(counts - counts.round()) + abs(trials - trials.round()) > 1e-7:
        raise DataError("binom_test() takes one whole number of successes, and one of trials")
    if not 0 <= check_finite("p", p) <= 1:
        raise ArgumentError(f"p={p!r} should be a number from 0 to 1")
    k, size = round(counts[0]), round(trials[0])
    if alternative != "two.sided":
        p_value = binom.cdf(k, size, p) if alternative == "less" else binom.sf(k - 1, size, p)
    else:
        mode, limit = min(int((size + 1) * p), size), binom.logpmf(k, size, p) + 1e-7
        first = bisect_left(range(mode + 1), True, key=lambda j: binom.logpmf(j, size, p) > limit)
        past = bisect_left(range(size + 1), True, mode + 1, key=lambda j: binom.logpmf(j, size, p) <= limit)
        p_value = min(binom.cdf(first - 1, size, p) + binom.sf(past - 1, size, p), 1)
    tail = (1 - level) / (2 if alternative == "two.sided" else 1)
    low = 0 if alternative == "less" or k == 0 else special.betaincinv(k, size - k + 1, tail)
    high = 1 if alternative == "greater" or k == size else special.betaincinv(k + 1, size - k, 1 - tail)
    return IntervalTest(
        method="Exact binomial test",
        data_name=name,
        statistic={"number of successes": float(k)},
        parameter={"number of trials": float(size)},
        p_value=p_value,
        estimate={"probability of success": k / size},
        null_value={"probability of success": p},
        conf_int=(low, high),
        conf_level=level,
        alternative=alternative,
    )


@checked
def prop_test(
    x: Any, n: Any = None, p: Any = None, alternative: str = "two.sided", conf_level: float = 0.95, correct: bool = True
) -> HTest:
    """Test that groups with `x` successes in `n` trials have equal proportions, or the proportions `p`.

    `x` may be a table with a column of successes and one of failures. `correct` applies to one or two groups.

    >>> round(prop_test([15, 25], [50, 50]).p_value, 4)
    0.0662
    """
    alternative, level = match_alternative(alternative), check_probability("conf_level", conf_level)
    texts = argument_texts("prop_test", {"x": x, "n": n, "p": p})
    counts, trials, places = _successes_and_trials(x, n)
    k, shares, name = len(counts), counts / trials, texts["x"] + ("" if n is None else f" out of {texts['n']}")
    given = np.array([0.5]) if p is None and k == 1 else None if p is None else sample(p, "p")
    if given is not None:
        check_same_length(k, len(given), "x", "p")
        if not ((given > 0) & (given < 1)).all():
            raise ArgumentError("p= should hold probabilities between 0 and 1")
        name += f", null probabilit{'y' if k == 1 else 'ies'} {number_text(given[0]) if p is None else texts['p']}"
    df = k - (given is None)
    if df > 1 and alternative != "two.sided":
        raise ArgumentError("alternative= needs one proportion, or two that are compared with each other")
    null = counts.sum() / trials.sum() if given is None else given
    yates, limits = 0.5 * (correct and k <= 2), None
    z = special.ndtri((1 + level) / 2 if alternative == "two.sided" else level)
    if df == 1:
        gap = shares[0] - (shares[1] if given is None else given[0])
        yates = min(yates, abs(gap) / (1 / trials).sum())
        if k == 1:
            low, high = (_wilson(shares[0] + side * yates / trials[0], trials[0], side * z) for side in (-1, 1))
        else:
            half = z * sqrt((shares * (1 - shares) / trials).sum()) + yates * (1 / trials).sum()
            low, high = max(gap - half, -1), min(gap + half, 1)
        limits = 1 - k if alternative == "less" else low, 1 if alternative == "greater" else high
    if (least := min((trials * null).min(), (trials * (1 - null)).min())) < 5:
        mend = "binom_test" if k == 1 else "fisher_test"
        warn(
            f"an expected count is only {format_number(least, 3)}, so the p-value is in doubt; try {mend}", DataWarning
        )
    with np.errstate(all="ignore"):
        statistic = ((np.abs(counts - trials * null) - yates) ** 2 / (trials * null * (1 - null))).sum()
    if alternative == "two.sided":
        p_value = special.chdtrc(df, statistic)
    else:
        p_value = symmetric_pvalue(special.ndtr, np.sign(gap) * sqrt(statistic), alternative)
    labels = ["p"] if k == 1 else [f"prop {j + 1}" for j in places]
    aim = "proportions test" if k == 1 else f"test for {'equality of' if given is None else 'given'} proportions"
    return IntervalTest(
        method=f"{k}-sample {aim} {'with' if yates else 'without'} continuity correction",
        data_name=name,
        statistic={"X-squared": statistic},
        parameter={"df": df},
        p_value=p_value,
        estimate=dict(zip(labels, shares, strict=True)),
        null_value=None if given is None else dict(zip(labels, given, strict=True)),
        conf_int=limits,
        conf_level=level,
        alternative=alternative,
    )


def _wilson(share: float, trials: float, z: float) -> float:
    if (share <= 0 and z < 0) or (share >= 1 and z > 0):
        return float(z > 0)
    pull = z * z / (2 * trials)
    return (share + pull + z * sqrt(max(share * (1 - share) + pull / 2, 0) / trials)) / (1 + 2 * pull)


def _successes_and_trials(x: Any, n: Any) -> tuple[Floats, Floats, list[int]]:
    if n is None:
        if np.shape(x)[-1:] != (2,) or np.ndim(x) > 2:
            raise ArgumentError("give the trials as n=, or x as successes and failures in two columns")
        table = sample(np.ravel(x), "x").reshape(-1, 2)
        counts, trials = table[:, 0], table.sum(axis=1)
    else:
        same_order([(None, x), ("n", n)])
        counts, trials = sample(x, "x"), sample(n, "n")
        check_same_length(len(counts), len(trials), "x", "n")
    known = ~np.isnan(counts + trials)
    counts, trials = counts[known], trials[known]
    if not len(counts) or not ((counts >= 0) & (counts <= trials) & (trials > 0) & (trials < np.inf)).all():
        raise DataError("each group needs some trials, and a number of successes from 0 to that many")
    return counts, trials, np.flatnonzero(known).tolist()
