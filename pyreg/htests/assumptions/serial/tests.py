"""Tests of serial correlation in the errors: Durbin and Watson's, and Breusch and Godfrey's."""

from functools import partial
from math import sqrt
from typing import Any

import numpy as np
from scipy.special import chdtrc, fdtrc, ndtr

from pyreg.base.arguments import check_count, check_positive, checked, match_option
from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import ArgumentError, ConvergenceWarning, FitError, LimitError, warn
from pyreg.fit.variables import time_order
from pyreg.htests.assumptions.auxiliary import (
    LeastSquares,
    as_least_squares,
    is_formula,
    model_text,
    refuse_perfect_fit,
    refuse_unused_data,
    tested_fit,
    with_added_columns,
)
from pyreg.htests.samples.inputs import check_finite, dot
from pyreg.numerics.blocks import Block
from pyreg.report.htest import HTest

_EXACT_BELOW, _MOST_EXACT_ROWS = 100, 2000
_RELATIONS = {"greater": "greater than", "two.sided": "not", "less": "less than"}


@checked
def dwtest(
    formula: Any,
    order_by: Any = None,
    alternative: str = "greater",
    iterations: int = 15,
    exact: bool | None = None,
    tol: float = 1e-10,
    data: Any = None,
) -> HTest:
    """The Durbin-Watson test of a fit or formula, whose rows are in time order or in that of `order_by`.

    Below 100 rows the p-value is `exact`, by Pan's method with `iterations` nodes and the eigenvalues above `tol`;
    from there on it is a normal approximation.

    >>> round(dwtest(lm("dist ~ speed", data("cars"))).p_value, 5)
    0.09522
    """
    alternative = match_option("alternative", alternative, list(_RELATIONS))
    nodes, tol = check_count("iterations", iterations), check_positive("tol", tol, or_zero=True)
    refuse_unused_data(formula, data, order_by)
    fit = tested_fit(formula, "dwtest", data)
    model, rows = as_least_squares(fit, "dwtest"), fit.nobs()
    refuse_perfect_fit(model, "dwtest")
    if rows - fit.rank < 2:
        raise FitError("dwtest() needs at least 2 residual degrees of freedom; drop terms or add rows")
    order = _in_time(model, time_order(fit.frame, order_by, None if is_formula(formula) else data))
    residuals = model.pearson_residuals()[order]
    steps = residuals[1:] - residuals[:-1]
    statistic = dot(steps, steps) / dot(residuals, residuals)
    with fit.steady_blas():
        basis, tails = orthonormal_columns(model)[order], None
        if rows < _EXACT_BELOW if exact is None else exact:
            tails = _exact_tails(basis, statistic, nodes, tol)
        below, above = tails or _normal_tails(basis, statistic)
    return HTest(
        method="Durbin-Watson test",
        data_name=model_text(formula, "dwtest"),
        statistic={"DW": statistic},
        p_value={"greater": below, "less": above, "two.sided": 2 * min(below, above)}[alternative],
        alternative=f"true autocorrelation is {_RELATIONS[alternative]} 0",
    )


def _in_time(model: LeastSquares, order: Integers | slice) -> Integers | slice:
    """`order` without the rows of weight zero."""
    return order if model.weights is None else np.arange(model.source.rows)[order][model.weights[order] > 0]


def orthonormal_columns(model: LeastSquares) -> Floats:
    """Q of the QR decomposition of the weighted columns."""
    basis = model.source.densified().collect(partial(Block.times, coefficients=model.solution.whitener()))
    return basis if model.weights is None else basis * np.sqrt(model.weights)[:, None]


def _normal_tails(basis: Floats, statistic: float) -> tuple[float, float]:
    """From the exact mean and variance (Durbin and Watson, 1971), whose traces need only differences of Q."""
    rows, rank = basis.shape
    first = basis[1:] - basis[:-1]
    second = (first[1:] - first[:-1]).ravel("K")
    inner, df = first.T @ first, rows - rank
    trace = 2 * (rows - 1) - inner.trace()
    bending = dot(second, second) + first[0] @ first[0] + first[-1] @ first[-1]
    trace_of_square = 2 * (3 * rows - 4) - 2 * bending + (inner * inner).sum()
    z = (statistic - trace / df) / sqrt(2 * (trace_of_square - trace**2 / df) / (df * (df + 2)))
    return float(ndtr(z)), float(ndtr(-z))


def _exact_tails(basis: Floats, statistic: float, nodes: int, tol: float) -> tuple[float, float] | None:
    """The chances of a smaller and a larger statistic; None, with a warning, where the method breaks down."""
    if len(basis) > _MOST_EXACT_ROWS:
        raise LimitError(f"exact=True serves up to {_MOST_EXACT_ROWS:,} rows; use exact=False, which is as good here")
    steps = basis[1:] - basis[:-1]
    # D M D' for the differencing matrix D, which has the nonzero eigenvalues of M D'D M.
    form = 2 * np.eye(len(steps)) - np.eye(len(steps), k=-1) - steps @ steps.T
    eigenvalues = np.linalg.eigvalsh(form, UPLO="L")
    weights = statistic - eigenvalues[eigenvalues > tol]
    if np.count_nonzero(weights > 0) < np.count_nonzero(weights < 0):
        below, error = _chance_positive(weights, nodes)
    else:
        above, error = _chance_positive(-weights[::-1], nodes)
        below = 1 - above
    if 0 <= below <= 1 and error < 1e-3:
        return below, 1 - below
    warn("the exact p-value is lost in rounding here, so this one is a normal approximation", ConvergenceWarning)
    return None


def _chance_positive(weights: Floats, nodes: int) -> tuple[float, float]:
    """The chance that chi-squared variables times decreasing `weights` sum above 0, and its rounding error.

    Pan (1968): an alternating sum of integrals between pairs of positive weights, by Gauss-Chebyshev quadrature.
    """
    ends = weights[weights > 0]
    high, low = np.append(ends, np.zeros(len(ends) % 2)).reshape(-1, 2, 1).transpose(1, 0, 2)
    # Measuring from each interval's own end keeps the digits that the alternating sum needs.
    inset = (high - low) * (1 + np.cos((np.arange(nodes) + 0.5) * np.pi / nodes)) / 2
    points = low + inset
    with np.errstate(all="ignore"):
        products = np.abs(((low - weights)[:, None] + inset[..., None]) / points[..., None]).prod(axis=2)
        integrals = (np.sqrt((high - low - inset) * inset / products) / points).mean(axis=1)
    return float(integrals[::2].sum() - integrals[1::2].sum()), float(integrals.sum()) * 1e-16


@checked
def bgtest(
    formula: Any, order: int = 1, order_by: Any = None, type: str = "Chisq", data: Any = None, fill: float | None = 0
) -> HTest:
    """The Breusch-Godfrey test of serial correlation up to lag `order`; `type` is "Chisq" or "F".

    Residuals from before the first row count as `fill`; with None, the rows that need them are left out.

    >>> round(bgtest(lm("dist ~ speed", data("cars")), order=2).p_value, 4)
    0.2485
    """
    order, kind = check_count("order", order), match_option("type", type, ("Chisq", "F"))
    drops = fill is None or fill != fill
    refuse_unused_data(formula, data, order_by)
    fit = tested_fit(formula, "bgtest", data)
    model, rows = as_least_squares(fit, "bgtest"), fit.nobs() - order * drops
    refuse_perfect_fit(model, "bgtest")
    df = rows - model.solution.rank - order
    if df < 1:
        raise ArgumentError(f"order={order} leaves no degrees of freedom; lower it")
    in_order = time_order(fit.frame, order_by, None if is_formula(formula) else data)
    places, weights = np.arange(fit.source.rows)[_in_time(model, in_order)], model.weights
    lags = np.full((order, fit.source.rows), 0.0 if drops else check_finite("fill", fill))
    in_time = model.pearson_residuals()[places]
    for lag, column in enumerate(lags, 1):
        column[places[lag:]] = in_time[:-lag]
    if weights is not None:
        lags[:, places] /= np.sqrt(weights[places])  # The regression weights them again.
    if drops:
        weights = np.ones(fit.source.rows) if weights is None else weights.copy()
        weights[places[:order]] = 0
    solution = with_added_columns(model.source, lags, model.residuals(), weights)
    explained = float(solution.effects @ solution.effects)
    if kind == "Chisq":
        statistic, parameter = rows * explained / (explained + solution.rss), {"df": order}
    else:
        statistic, parameter = explained / order / (solution.rss / df), {"df1": order, "df2": df}
    return HTest(
        method=f"Breusch-Godfrey test for serial correlation of order up to {order}",
        data_name=model_text(formula, "bgtest"),
        statistic={"LM test": statistic},
        parameter=parameter,
        p_value=chdtrc(order, statistic) if kind == "Chisq" else fdtrc(order, df, statistic),
    )
