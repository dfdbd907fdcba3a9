"""The covariance of the coefficients when the errors are serially correlated (Newey and West, 1987 and 1994)."""

from math import floor, isfinite
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_count, check_positive, checked
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, FitError
from pyreg.design.coding import INTERCEPT
from pyreg.fit.capabilities import HasScores
from pyreg.fit.model import Model
from pyreg.fit.variables import time_order
from pyreg.inference.sandwich.white import labelled, need_scores, scored_count
from pyreg.language.terms import Formula
from pyreg.numerics.threads import one_blas_thread


@checked
def NeweyWest(
    x: Model,
    lag: float | None = None,
    order_by: Any = None,
    prewhite: bool | int = True,
    adjust: bool = False,
    *,
    data: Any = None,
    verbose: bool = False,
) -> pd.DataFrame:
    """The covariance of the estimable coefficients under serial correlation and unequal variances.

    Correlations up to `lag` count, with Bartlett's weights; by default the data choose it, and `verbose` prints the
    choice. `prewhite` is the order of an autoregression taken out first. `adjust` scales by n / (n - k). The rows
    are in time order, or in that of `order_by`, a vector or a formula in `data` (by default the fit's).

    >>> NeweyWest(lm("Employed ~ GNP", data("longley")), lag=2, prewhite=False).round(3).iloc[0].tolist()
    [0.255, -0.001]
    """
    fit, order = need_scores(x, "NeweyWest"), check_count("prewhite", prewhite, 0)
    lag = None if lag is None else check_positive("lag", lag, or_zero=True)
    rows = len(scores := scores_in_time("NeweyWest", fit, order, order_by, data))
    with one_blas_thread():
        series, recolouring = prewhitened(scores.T, order)
        if lag is None:
            lag = _automatic_lag(_slope_mixture(fit) @ series, order)
        if verbose:
            print(f"\nLag truncation parameter chosen: {lag:g} ")
        covariance = _bartlett_sum(fit.score_to_pull() @ recolouring @ series, lag)
    return labelled(fit, covariance * (rows / (rows - fit.rank) if adjust else 1))


def scores_in_time(verb: str, fit: HasScores, order: int, order_by: Any, data: Any) -> Floats:
    """The scores of the rows that count, in time order; enough of them for an autoregression of this `order`."""
    if data is not None and not isinstance(order_by, str | Formula):
        raise ArgumentError('data= is only where a formula in order_by= looks; give one, as in order_by="~ year"')
    if not fit.rank:
        raise FitError(f"the model has no coefficients, so {verb}() has nothing to estimate")
    if (rows := scored_count(fit)) - order <= order * fit.rank:
        raise FitError(f"{rows} rows are too few for prewhite={order}; use prewhite=False")
    fit.frame.inputs.need_memory(f"{verb}()")
    in_time = time_order(fit.frame, order_by, data)
    scores = np.concatenate(list(fit.score_blocks()))[in_time]
    if rows < fit.frame.rows:
        scores = scores[fit.weights_or_ones()[in_time] > 0]
    return scores


def prewhitened(series: Floats, order: int) -> tuple[Floats, Floats]:
    """What a vector autoregression leaves of the series (one a row), and the matrix that undoes it in the long run."""
    count, rows = series.shape
    if not order:
        return series, np.eye(count)
    lagged = [series[:, order - lag : rows - lag] for lag in range(1, order + 1)]
    past, present = lagged[0] if order == 1 else np.vstack(lagged), series[:, order:]
    # Whitened scores are well conditioned, except that a row of leverage one leaves a direction empty.
    slopes = np.linalg.lstsq(past @ past.T, past @ present.T, rcond=1e-13)[0].T
    return present - slopes @ past, np.linalg.inv(np.eye(count) - slopes.reshape(count, order, count).sum(axis=1))


def _slope_mixture(fit: HasScores) -> Floats:
    """Takes the scores to the sum of the plain ones, without the intercept's unless it is alone."""
    return fit.slope_mixture(np.array([name != INTERCEPT or fit.rank == 1 for name in fit.parameter_names], float))


def _automatic_lag(mixture: Floats, order: int) -> int:
    rows = len(mixture) + order
    reach = min(floor((3 if order else 4) * (rows / 100) ** (2 / 9)), len(mixture) - 1)
    products = np.array([mixture[lag:] @ mixture[: len(mixture) - lag] for lag in range(reach + 1)])
    with np.errstate(all="ignore"):
        ratio = 2 * (np.arange(reach + 1) @ products) / (2 * products.sum() - products[0])
    if not isfinite(ratio):
        raise FitError("the residuals are all zero, so no lag can be chosen; give lag=")
    return floor(1.1447 * (ratio**2 * rows) ** (1 / 3))


def _bartlett_sum(series: Floats, lag: float) -> Floats:
    """The lagged cross-products, weighted by 1 - j / (lag + 1) at lag j.

    Two rows j apart share w - j of the moving windows of width w, so the cost does not grow with the lag.
    """
    whole, part = divmod(lag + 1, 1)
    running = np.cumsum(series, axis=1)
    products = (1 - part) * _window_products(running, int(whole))
    if part:
        products += part * _window_products(running, int(whole) + 1)
    return products / (lag + 1)


def _window_products(running: Floats, width: int) -> Floats:
    """The cross-products of the sums in all windows that touch the series, given its running sums."""
    rows, total = running.shape[1], running[:, -1:]
    span = min(width, rows)
    pieces = running[:, :span], running[:, span:] - running[:, : rows - span], total - running[:, rows - span :]
    return sum(piece @ piece.T for piece in pieces) + (width - span) * (total @ total.T)
