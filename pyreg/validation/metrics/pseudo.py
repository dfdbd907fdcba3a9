"""Measures like R-squared for models fitted by maximum likelihood."""

from math import expm1, isnan
from typing import Any

import pandas as pd

from pyreg.base.arguments import checked
from pyreg.fit.capabilities import HasEstimates, HasLikelihood
from pyreg.fit.model import need
from pyreg.language.terms import update_formula
from pyreg.report.series import PrintedSeries


@checked
def pR2(object: Any) -> pd.Series:
    """The log likelihoods of a fit and of its intercept alone, their ratio G2, and three pseudo R-squareds, as in pscl.

    They are McFadden's, Cox and Snell's (`r2ML`) and Nagelkerke's (`r2CU`). The null model is fitted to the same rows.

    >>> round(float(pR2(glm("am ~ wt", binomial, data("mtcars")))["McFadden"]), 4)
    fitting null model for pseudo-r2
    0.5564
    """
    fit, own = need(object, HasEstimates, "pR2"), need(object, HasLikelihood, "pR2").logLik()
    if isnan(own):
        raise fit.lacks("a likelihood, which pR2() needs")
    print("fitting null model for pseudo-r2")
    null = need(fit.refit(update_formula(fit.formula, ". ~ 1")), HasLikelihood, "pR2").logLik()
    ratio = 2 * (own - null)
    share = -expm1(-ratio / own.nobs)
    measures = {"McFadden": 1 - own / null, "r2ML": share, "r2CU": share / -expm1(2 * null / own.nobs)}
    return PrintedSeries({"llh": float(own), "llhNull": float(null), "G2": ratio} | measures)
