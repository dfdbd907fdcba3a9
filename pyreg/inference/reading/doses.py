"""The dose at which a response has a given probability."""

from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_probability, checked, positions_in
from pyreg.base.errors import ArgumentError, FitError
from pyreg.fit.model import Model, need
from pyreg.fit.regression import HasFamily
from pyreg.report.numbers import format_numbers
from pyreg.report.tables import RMatrix


@checked
def dose_p(obj: Model, cf: Any = (1, 2), p: Any = 0.5) -> pd.DataFrame:
    """The `Dose` that gives each probability `p`, and its `SE`. `cf` names the intercept and the slope of the dose.

    >>> dose_p(glm("am ~ wt", binomial, data("mtcars")))
                 Dose        SE
    p = 0.5: 2.992162 0.1512225
    """
    fit = need(obj, HasFamily, "dose_p")
    at = positions_in(fit.coefficient_names, cf, "a coefficient")
    if len(at) != 2 or at[0] == at[1]:
        raise ArgumentError("cf= should be two coefficients: the intercept, then the slope of the dose")
    intercept, slope = fit.estimates[at]
    if np.isnan(intercept + slope) or not slope:
        raise FitError("the slope of the dose is zero, or a coefficient is aliased, so no dose gives that probability")
    chances = np.array([check_probability("p", each) for each in np.ravel(p).tolist()])
    doses = (fit.family.linkfun(chances) - intercept) / slope
    slopes = np.array([np.ones(len(doses)), doses]) / slope
    errors = np.sqrt((fit.covariance()[np.ix_(at, at)] @ slopes * slopes).sum(axis=0))
    labels = [f"p = {text}:" for text in format_numbers(chances.tolist())]
    return RMatrix(np.array([doses, errors]).T, index=labels, columns=["Dose", "SE"])
