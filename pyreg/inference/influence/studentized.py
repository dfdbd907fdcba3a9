"""Leverages of a bare matrix, and scaled residuals under MASS's names."""

from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import checked
from pyreg.base.errors import DataError
from pyreg.fit.model import Model, need
from pyreg.fit.regression import HasDeviance, HasSumsOfSquares
from pyreg.inference.influence.measures import rstandard, rstudent
from pyreg.report.series import PrintedSeries
from pyreg.values.convert import as_numbers, to_value
from pyreg.values.kinds import Matrix


@checked
def hat(x: Any, intercept: bool = True) -> pd.Series:
    """The leverages of the rows of a matrix, to which a column of ones is added if `intercept`.

    >>> hat([1, 2, 3]).round(2).tolist()
    [0.83, 0.33, 0.83]
    """
    value = to_value(x, "x")
    columns = np.array(value.values if isinstance(value, Matrix) else as_numbers(value, "x")[:, None], dtype=float)
    if not columns.size or not np.isfinite(columns).all():
        raise DataError("x should hold finite numbers, none missing")
    lengths = np.linalg.norm(columns, axis=0)
    centred = columns - columns.mean(axis=0) * intercept
    basis, sizes, _ = np.linalg.svd(centred / np.where(lengths, lengths, 1), full_matrices=False)
    leverages = np.square(basis[:, sizes > 1e-7]).sum(axis=1) + intercept / len(columns)
    return PrintedSeries(leverages, index=x.index if isinstance(x, pd.Series | pd.DataFrame) else None)


@checked
def studres(object: Model) -> pd.Series:
    """An lm's residuals, each scaled by the fit without its row.

    >>> studres(lm("mpg ~ wt", data("mtcars"))).idxmax()
    'Fiat 128'
    """
    return rstudent(need(object, HasSumsOfSquares, "studres"))


@checked
def stdres(object: Model) -> pd.Series:
    """An lm's residuals, scaled to unit variance.

    >>> stdres(lm("mpg ~ wt", data("mtcars"))).idxmax()
    'Fiat 128'
    """
    return rstandard(need(object, HasSumsOfSquares, "stdres"))


@checked
def weighted_residuals(obj: Model, drop0: bool = True) -> pd.Series:
    """Deviance residuals, which for lm are scaled by the roots of the weights. `drop0` omits rows of no weight.

    >>> len(weighted_residuals(lm("mpg ~ wt", data("mtcars"), weights="am")))
    13
    """
    fit = need(obj, HasDeviance, "weighted_residuals")
    residuals = fit.residuals_of("deviance")
    return residuals[fit.frame.label(fit.weights_or_ones(), pad=True).to_numpy() != 0] if drop0 else residuals
