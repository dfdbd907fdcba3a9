"""Tests that samples have equal variances."""

from math import inf
from typing import Any

import numpy as np
from scipy import special

from pyreg.base.arguments import check_positive, check_probability, checked
from pyreg.base.arrays import Floats
from pyreg.base.call_site import argument_texts
from pyreg.base.errors import ArgumentError, DataError
from pyreg.fit.regression import HasSumsOfSquares
from pyreg.htests.samples.groups import one_or_two_samples, several_samples
from pyreg.htests.samples.inputs import match_alternative, observed
from pyreg.htests.samples.limits import IntervalTest
from pyreg.htests.samples.ranks import scores_test
from pyreg.numerics.ranks import mean_ranks
from pyreg.report.htest import HTest


@checked
def var_test(
    x: Any,
    y: Any = None,
    ratio: float = 1,
    alternative: str = "two.sided",
    conf_level: float = 0.95,
    *,
    data: Any = None,
    subset: Any = None,
) -> HTest:
    """The F test of two variances: of two samples, of `"y ~ group"`, or of the residuals of two `lm` fits.

    >>> round(var_test("mpg ~ am", data=data("mtcars")).p_value, 4)
    0.0669
    """
    alternative, ratio = match_alternative(alternative), check_positive("ratio", ratio)
    level = check_probability("conf_level", conf_level)
    if isinstance(x, HasSumsOfSquares) and isinstance(y, HasSumsOfSquares):
        name = " and ".join(argument_texts("var_test", {"x": x, "y": y}).values())
        df, variances = np.array([x.df_residual, y.df_residual]), np.array([x.dispersion, y.dispersion])
    else:
        name, samples = one_or_two_samples("var_test", x, y, data, subset)
        if len(samples) != 2:
            raise ArgumentError("var_test() compares two samples; give x and y, or a formula like y ~ group")
        df, variances = _variances(samples, name)
    estimate = variances[0] / variances[1] if variances[1] else inf
    below, above = special.fdtr(*df, estimate / ratio), special.fdtrc(*df, estimate / ratio)
    tail = (1 - level) / (2 if alternative == "two.sided" else 1)
    low, high = estimate / special.fdtri(*df, [1 - tail, tail])
    return IntervalTest(
        method="F test to compare two variances",
        data_name=name,
        statistic={"F": estimate / ratio},
        parameter={"num df": int(df[0]), "denom df": int(df[1])},
        p_value={"less": below, "greater": above}.get(alternative, 2 * min(below, above)),
        estimate={"ratio of variances": estimate},
        null_value={"ratio of variances": ratio},
        conf_int=(0 if alternative == "less" else low, inf if alternative == "greater" else high),
        conf_level=level,
        alternative=alternative,
    )


@checked
def bartlett_test(x: Any, g: Any = None, *, data: Any = None, subset: Any = None) -> HTest:
    """Bartlett's test of equal variances, for `"y ~ group"`, values and their groups `g`, or a list of samples.

    >>> round(bartlett_test("mpg ~ cyl", data("mtcars")).p_value, 4)
    0.015
    """
    name, samples = several_samples("bartlett_test", x, g, data, subset)
    df, variances = _variances(samples, name)
    correction = 1 + ((1 / df).sum() - 1 / df.sum()) / (3 * (len(df) - 1))
    with np.errstate(divide="ignore"):
        statistic = max(df @ np.log(df @ variances / df.sum() / variances) / correction, 0)
    return HTest(
        method="Bartlett test of homogeneity of variances",
        data_name=name,
        statistic={"Bartlett's K-squared": statistic},
        parameter={"df": len(df) - 1},
        p_value=special.chdtrc(len(df) - 1, statistic),
    )


@checked
def fligner_test(x: Any, g: Any = None, *, data: Any = None, subset: Any = None) -> HTest:
    """The Fligner-Killeen test of equal variances, by ranks; its arguments are those of `bartlett_test`.

    >>> round(fligner_test("mpg ~ cyl", data("mtcars")).p_value, 4)
    0.0332
    """
    name, samples = several_samples("fligner_test", x, g, data, subset)
    sizes = np.array([len(observed(each, name)) for each in samples])
    ranks = mean_ranks(np.concatenate([np.abs(each - np.median(each)) for each in samples]))[0]
    if not np.ptp(ranks):
        raise DataError(f"all the values of {name} are equally far from their medians, so there is nothing to rank")
    scores = special.ndtri((1 + ranks / (len(ranks) + 1)) / 2)
    method = "Fligner-Killeen test of homogeneity of variances"
    return scores_test(method, "Fligner-Killeen:med chi-squared", name, scores - scores.mean(), sizes)


def _variances(samples: list[Floats], name: str) -> tuple[Floats, Floats]:
    samples = [observed(each, name) for each in samples]
    if min(map(len, samples)) < 2:
        raise DataError(f"each group of {name} needs at least 2 values to have a variance")
    variances = np.array([each.var(ddof=1) for each in samples])
    if not variances.any():
        raise DataError(f"every group of {name} is constant, so there are no variances to compare")
    return np.array([len(each) - 1 for each in samples]), variances
