"""Covariances of the coefficients that survive unequal variances and clusters."""

from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import quoted
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError
from pyreg.models.fit import Fit


def chosen_covariance(fit: Fit, vcov: Any) -> Floats:
    """What a `vcov=` argument means, over all the coefficients, with NaN for the aliased.

    It is None for the fit's own, a matrix (matched by its labels if it has them) or a function of the fit.
    """
    if vcov is None:
        return fit.covariance()
    given = vcov(fit) if callable(vcov) else vcov
    names, kept = fit.coefficient_names, np.flatnonzero(~np.isnan(fit.estimates))
    try:
        matrix = given.to_numpy(float) if isinstance(given, pd.DataFrame) else np.asarray(given, dtype=float)
    except (TypeError, ValueError):
        matrix = np.empty(0)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ArgumentError("vcov= should be a square matrix of numbers, such as vcovHC(fit), or a function giving one")
    if isinstance(given, pd.DataFrame) and not isinstance(given.columns, pd.RangeIndex):
        if given.columns.tolist() != names:
            matrix = _in_order(given, matrix, [names[j] for j in kept])
    elif len(matrix) not in (len(names), len(kept)):
        raise ArgumentError(f"vcov= has {len(matrix)} rows, but the fit has {len(kept)} coefficients")
    if len(kept) == len(names):
        return matrix
    complete, block = np.full((len(names), len(names)), np.nan), np.ix_(kept, kept)
    complete[block] = matrix[block] if len(matrix) == len(names) else matrix
    return complete


def _in_order(given: pd.DataFrame, matrix: Floats, names: list[str]) -> Floats:
    places = {name: j for j, name in enumerate(given.columns.tolist())}
    if missing := [name for name in names if name not in places]:
        raise ArgumentError(f"vcov= has no column for {quoted(missing)}; is it from another fit?")
    order = [places[name] for name in names]
    return matrix[np.ix_(order, order)]
