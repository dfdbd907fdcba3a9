"""Tests that compare stretches of a linear model's rows, once these are put in some order."""

from math import ceil, floor
from typing import Any

import numpy as np
from scipy.special import fdtr, fdtrc, stdtr

from pyreg.base.arguments import check_positive, check_probability, checked, match_option
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, FitError
from pyreg.fit.variables import time_order
from pyreg.htests.assumptions.auxiliary import (
    as_least_squares,
    is_formula,
    model_text,
    refuse_perfect_fit,
    refuse_unused_data,
    tested_fit,
)
from pyreg.numerics.least_squares import upper_triangle
from pyreg.report.htest import HTest

_CHANGES = {"greater": "increases", "less": "decreases", "two.sided": "changes"}


def _ordered_rows(formula: Any, function: str, order_by: Any, data: Any) -> tuple[Floats, Floats]:
    """Orthonormal columns and the residuals, both weighted, which pose the same problems as the data do."""
    refuse_unused_data(formula, data, order_by)
    fit = tested_fit(formula, function, data)
    fit.frame.inputs.need_memory(f"{function}()")
    model = as_least_squares(fit, function)
    refuse_perfect_fit(model, function)
    whitener = model.solution.whitener()
    x = np.concatenate(list(model.source.densified().map(lambda block: block.times(whitener))))
    order = time_order(fit.frame, order_by, data if is_formula(order_by) else None)
    roots = np.sqrt(fit.weights_or_ones())[order]
    return (x[order] * roots[:, None])[roots > 0], model.pearson_residuals()[order][roots > 0]


def _mean_square(x: Floats, y: Floats) -> tuple[float, int]:
    slopes, _, rank, _ = np.linalg.lstsq(x, y, rcond=1e-9)
    if (df := len(y) - int(rank)) < 1:
        raise ArgumentError(f"a stretch of {len(y)} rows is too short for {x.shape[1]} coefficients")
    return float(np.sum((y - x @ slopes) ** 2)) / df, df


@checked
def gqtest(
    formula: Any,
    point: float = 0.5,
    fraction: float = 0,
    alternative: str = "greater",
    order_by: Any = None,
    data: Any = None,
) -> HTest:
    """The Goldfeld-Quandt test: is the variance after `point` greater than before it?

    `point` and `fraction`, the middle that is left out, are shares of the rows or counts of them.

    >>> round(gqtest(lm("dist ~ speed", data("cars"))).p_value, 4)
    0.1498
    """
    side = match_option("alternative", alternative, list(_CHANGES))
    point, fraction = check_positive("point", point), check_positive("fraction", fraction, or_zero=True)
    x, y = _ordered_rows(formula, "gqtest", order_by, data)
    if point > 1:
        half = (floor(fraction * len(y)) if fraction < 1 else fraction) / 2
        end, start = int(point) - ceil(half), int(point) + floor(half)
    else:
        half = (fraction if fraction < 1 else fraction / len(y)) / 2
        end, start = floor((point - half) * len(y)), ceil((point + half) * len(y) + 0.01) - 1
    (before, df2), (after, df1) = _mean_square(x[: max(end, 0)], y[: max(end, 0)]), _mean_square(x[start:], y[start:])
    if not before:
        raise FitError("the first stretch is fitted exactly, so it has no variance to compare")
    tails = {"greater": fdtrc(df1, df2, after / before), "less": fdtr(df1, df2, after / before)}
    return HTest(
        method="Goldfeld-Quandt test",
        data_name=model_text(formula, "gqtest"),
        statistic={"GQ": after / before},
        parameter={"df1": df1, "df2": df2},
        p_value=tails.get(side, 2 * min(tails.values())),
        alternative=f"variance {_CHANGES[side]} from segment 1 to 2",
    )


@checked
def raintest(formula: Any, fraction: float = 0.5, order_by: Any = None, center: float = 0.5, data: Any = None) -> HTest:
    """Utts's rainbow test: does the model fit a `fraction` of the rows, about `center`, better than it fits all?

    >>> round(raintest(lm("dist ~ speed", data("cars"))).p_value, 2)
    0.8
    """
    fraction, center = check_probability("fraction", fraction), check_probability("center", center)
    if not fraction / 2 <= center <= 1 - fraction / 2:
        raise ArgumentError(f"a fraction of {fraction:g} about {center:g} reaches beyond the rows")
    x, y = _ordered_rows(formula, "raintest", order_by, data)
    start = ceil((len(y) - 1) * (center - fraction / 2) - 1e-9)
    middle = slice(start, start + floor(fraction * len(y)))
    inner, df = _mean_square(x[middle], y[middle])
    if (extra := len(y) - x.shape[1] - df) < 1 or not inner:
        raise FitError("the middle rows leave nothing to compare; change fraction=")
    ratio = (y @ y - inner * df) / extra / inner
    return HTest(
        method="Rainbow test",
        data_name=model_text(formula, "raintest"),
        statistic={"Rain": ratio},
        parameter={"df1": extra, "df2": df},
        p_value=fdtrc(extra, df, ratio),
    )


@checked
def harvtest(formula: Any, order_by: Any = None, data: Any = None) -> HTest:
    """The Harvey-Collier test of linearity: is the mean of the recursive residuals zero?

    >>> round(harvtest(lm("mpg ~ wt", data("mtcars")), order_by="~ wt").p_value, 3)
    0.274
    """
    errors = _recursive_residuals(*_ordered_rows(formula, "harvtest", order_by, data))
    df = len(errors) - 1
    statistic = abs(errors.mean()) / errors.std(ddof=1) * len(errors) ** 0.5
    return HTest(
        method="Harvey-Collier test",
        data_name=model_text(formula, "harvtest"),
        statistic={"HC": statistic},
        parameter={"df": df},
        p_value=2 * stdtr(df, -statistic),
    )


def _recursive_residuals(x: Floats, y: Floats) -> Floats:
    """Each row's error when predicted from those before it, scaled to one variance.

    Within a batch these are the errors from the earlier batches' fit, decorrelated by their Cholesky factor.
    """
    from scipy.linalg import solve_triangular

    count, rows, found = x.shape[1], np.column_stack([x, y]), []
    if len(y) < count + 2 or np.linalg.matrix_rank(x[:count], rtol=1e-9) < count:
        raise FitError(f"harvtest() needs {count} first rows that determine the coefficients, and two more")
    triangle, start = upper_triangle(rows[:count]), count
    while start < len(y):
        batch = rows[start : start + min(start - count + 1, 128)]
        reach = solve_triangular(triangle[:count, :count], batch[:, :count].T, trans="T").T
        root = np.linalg.cholesky(np.eye(len(batch)) + reach @ reach.T)
        found.append(solve_triangular(root, batch[:, count] - reach @ triangle[:count, count], lower=True))
        triangle, start = upper_triangle(np.vstack([triangle, batch])), start + len(batch)
    return np.concatenate(found)
