"""Responses drawn from a fitted lm or glm, on R's random stream."""

from contextlib import nullcontext
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import digamma, polygamma

from pyreg.base.arguments import check_count
from pyreg.base.arrays import Floats
from pyreg.base.errors import DataError, FitError
from pyreg.distributions.random.sampling import rbinom, rgamma, rnorm, rpois
from pyreg.distributions.random.stream import STREAM
from pyreg.fit.regression import HasDeviance
from pyreg.report.tables import RFrame
from pyreg.values.kinds import Factor, Matrix, Text


def simulated(fit: HasDeviance, nsim: int, seed: int | None) -> pd.DataFrame:
    """A column for each draw; for a response of successes and failures, two."""
    fit.frame.inputs.need_memory("simulate()")
    means, weights, response = fit.fitted_of(pad=False), fit.weights_or_ones(), fit.frame.response
    family, nsim = fit.family_name or "gaussian", check_count("nsim", nsim)
    if is_counts := isinstance(response, Matrix) and response.values.shape[1] == 2:
        weights = response.values.sum(axis=1)
    with nullcontext() if seed is None else STREAM.borrowed(seed):
        draws = _draw(fit, family, np.tile(means.to_numpy(), nsim), np.tile(weights, nsim)).reshape(nsim, -1)
    columns: dict[str, Any] = {}
    for k, draw in enumerate(draws, 1):
        if is_counts:
            first, second = (name or j for j, name in enumerate(getattr(response, "names", None) or ("", ""), 1))
            columns |= {f"sim_{k}.{first}": draw, f"sim_{k}.{second}": weights.astype(int) - draw}
        elif isinstance(response, Factor | Text) and len(response.levels) == 2 and (weights == 1).all():
            columns[f"sim_{k}"] = pd.Categorical.from_codes(draw, list(response.levels))
        else:
            columns[f"sim_{k}"] = draw / np.where(weights, weights, np.nan) if family == "binomial" else draw
    table = pd.DataFrame(columns, index=means.index)
    return RFrame(table.reindex(fit.fitted_of().index) if means.index.is_unique else table)


def _draw(fit: Any, family: str, means: Floats, weights: Floats) -> Any:
    count = len(means)
    if family == "binomial":
        if (np.abs(weights - weights.round()) > 1e-8).any():
            raise DataError("binomial responses can be simulated only if the weights are whole numbers of trials")
        return rbinom(count, weights.round(), means)
    if family == "poisson":
        return rpois(count, means)
    if (theta := getattr(fit, "theta", None)) is not None:
        return rpois(count, means * rgamma(count, theta) / theta)
    if family not in ("gaussian", "Gamma"):
        raise fit.lacks(f"a way to draw responses from the {family} family")
    if not fit.df_residual or not weights.all():
        raise FitError("a row has no variance to draw from: its weight is zero, or no degrees of freedom are left")
    if family == "gaussian":
        return means + rnorm(count, 0, np.sqrt(fit.deviance / fit.df_residual / weights))
    shapes = _gamma_shape(fit.deviance, fit.weights_or_ones()) * weights
    return rgamma(count, shapes, rate=shapes / means)


def _gamma_shape(deviance: float, weights: Floats) -> float:
    """The maximum likelihood estimate, by Newton's method from below."""
    shape = len(weights) / deviance
    for _ in range(30):
        score = weights @ (np.log(weights * shape) - digamma(weights * shape)) - deviance / 2
        shape += (step := score / (weights @ (weights * polygamma(1, weights * shape) - 1 / shape)))
        if abs(step) < 1e-12 * shape:
            break
    return float(shape)
