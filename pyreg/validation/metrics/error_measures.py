"""Mean errors of numeric predictions, as the liver and caret packages define them."""

from collections.abc import Callable
from math import nan, sqrt
from typing import Any

import numpy as np

from pyreg.base.arguments import checked
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError
from pyreg.base.labels import same_order
from pyreg.values.convert import as_numbers
from pyreg.values.vectors import as_vector, matched_vectors


@checked
def mae(pred: Any, actual: Any, weight: Any = 1, na_rm: bool = False) -> float:
    """The mean absolute error. It is NaN if a value is missing, unless `na_rm` leaves those rows out.

    >>> mae([11, 10, 14, 9], [10, 12, 15, 9])
    1.0
    """
    return _mean_loss(np.abs, pred, actual, weight, na_rm)


@checked
def mse(pred: Any, actual: Any, weight: Any = 1, na_rm: bool = False) -> float:
    """The mean squared error.

    >>> mse([11, 10, 14], [10, 12, 15])
    2.0
    """
    return _mean_loss(np.square, pred, actual, weight, na_rm)


@checked
def rmse(pred: Any, actual: Any, weight: Any = 1, na_rm: bool = False) -> float:
    """The root of the mean squared error, which is in the units of the response.

    >>> rmse([3, 1], [0, 4])
    3.0
    """
    return sqrt(mse(pred, actual, weight, na_rm))


@checked
def RMSE(pred: Any, obs: Any, na_rm: bool = False) -> float:
    """`rmse` as caret spells it.

    >>> RMSE([3, 1], [0, 4])
    3.0
    """
    return rmse(pred, obs, na_rm=na_rm)


@checked
def MAE(pred: Any, obs: Any, na_rm: bool = False) -> float:
    """`mae` as caret spells it.

    >>> MAE([3, 1], [0, 2])
    2.0
    """
    return mae(pred, obs, na_rm=na_rm)


def _mean_loss(loss: Callable[..., Floats], pred: Any, actual: Any, weight: Any, na_rm: bool) -> float:
    predicted, observed = matched_vectors(pred=pred, actual=actual)
    losses = as_numbers(predicted, "pred") - as_numbers(observed, "actual")
    loss(losses, out=losses)
    if type(weight) is int and weight == 1 and not na_rm:
        return float(losses.sum()) / len(losses)
    for values in (pred, actual):
        same_order([(None, values), ("weight", weight)])
    weights = as_numbers(as_vector("weight", weight), "weight")
    if len(weights) not in (1, len(losses)) or not ((weights >= 0).all() and weights.any()):
        raise ArgumentError(f"weight= should be one positive number, or {len(losses)} with none negative or missing")
    weights = np.broadcast_to(weights, losses.shape)
    if na_rm:
        weights, losses = weights[~np.isnan(losses)], losses[~np.isnan(losses)]
    return float(losses @ weights / weights.sum()) if weights.any() else nan
