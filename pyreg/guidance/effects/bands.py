"""Any model's predictions on the scale of its response, with the limits that it can give."""

import copy
from collections.abc import Callable
from functools import partial
from math import inf
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError
from pyreg.design.frame import Frame
from pyreg.fit.categorical import CategoricalFit
from pyreg.fit.model import Model
from pyreg.fit.prediction import wald_quantile
from pyreg.fit.regression import Regression
from pyreg.models.loess.fit import LoessFit
from pyreg.models.nls.fit import NlsFit

_STEP_IN_ERRORS = 1e-4


class Bands(NamedTuple):
    """Arrays with a column for each of `classes`, or one column where there are not more than two."""

    fit: Floats
    lower: Floats | None
    upper: Floats | None
    classes: tuple[str, ...] | None = None


def bands_of(fit: Model, rows: pd.DataFrame, interval: str, level: float) -> Bands:
    is_linear = isinstance(fit, Regression) and fit.family is None
    if interval == "prediction" and not is_linear:
        raise ArgumentError(f'a fit from {fit.call.function}() has no interval="prediction"; that needs lm()')
    values: list[Any]
    if isinstance(fit, Regression) and interval != "none":
        table = fit.predict(rows, type="response", interval=interval, level=level).to_numpy()  # type: ignore[attr-defined]
        return Bands(table[:, :1], table[:, 1:2], table[:, 2:])
    if isinstance(fit, CategoricalFit) and interval != "none":
        values = _probability_limits(fit, rows, level)
    elif isinstance(fit, NlsFit | LoessFit) and interval != "none":
        values = _curve_limits(fit, rows, level)
    else:
        values = [fit.expected(rows).reshape(len(rows), -1), None, None]
    if fit.event is None:
        return Bands(values[0], values[1], values[2], fit.classes)
    return Bands(*(None if each is None else each[:, 1:] for each in values))  # type: ignore[arg-type]


def _probability_limits(fit: CategoricalFit, rows: pd.DataFrame, level: float) -> list[Floats]:
    """Symmetric on the logit of each probability, which keeps the limits between 0 and 1."""
    source, best = fit.source.on(fit.frame_on(rows)), fit.optimum.parameters
    chances, errors = _delta_method(
        lambda at: source.collect(fit.likelihood.chances(at)), best, fit.parameter_covariance
    )
    with np.errstate(all="ignore"):
        half = wald_quantile(level, inf) * errors / (chances * (1 - chances))
        return [chances, expit(logit(chances) - half), expit(logit(chances) + half)]


def _curve_limits(fit: NlsFit | LoessFit, rows: pd.DataFrame, level: float) -> list[Floats]:
    if isinstance(fit, LoessFit):
        found: Any = fit.predict(rows, se=True)
        curve, errors, df = found.fit.to_numpy(), found.se_fit.to_numpy(), found.df
    else:
        curve, errors = _delta_method(partial(_curve_at, fit, fit.frame_on(rows)), fit.estimates, fit.covariance())
        df = fit.wald_df
    half = wald_quantile(level, df) * errors
    return [values[:, None] for values in (curve, curve - half, curve + half)]


def _curve_at(fit: NlsFit, frame: Frame, parameters: Floats) -> Floats:
    moved = copy.copy(fit)
    moved.estimates = parameters
    return moved.curve_on(frame)


def _delta_method(function: Callable[[Floats], Floats], best: Floats, covariance: Floats) -> tuple[Floats, Floats]:
    """The function's values and their standard errors, from small steps along uncorrelated directions."""
    values, scales = function(best), np.sqrt(covariance.diagonal())
    if not (np.isfinite(covariance).all() and scales.all()):
        return values, np.full(values.shape, np.nan)
    sizes, directions = np.linalg.eigh(covariance / np.outer(scales, scales))
    steps = (directions * np.sqrt(sizes.clip(0))).T * scales * _STEP_IN_ERRORS
    squares = sum((function(best + step) - function(best - step)) ** 2 for step in steps)
    return values, np.sqrt(squares) / (2 * _STEP_IN_ERRORS)
