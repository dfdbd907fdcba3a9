"""Wald and likelihood ratio tests between nested models, as in lmtest."""

from collections.abc import Sequence
from itertools import pairwise
from math import nan
from typing import Any

import numpy as np
from scipy.special import chdtrc

from pyreg.base.arguments import checked, match_option, positions_in
from pyreg.base.errors import ArgumentError, ComparisonWarning, FitError, warn
from pyreg.fit.capabilities import HasEstimates, HasLikelihood
from pyreg.fit.comparable import model_list
from pyreg.fit.model import Model, need
from pyreg.fit.regression import HasDeviance
from pyreg.fit.structures.groups import why_likelihoods_differ
from pyreg.inference.anova.tests import (
    changes,
    check_nested,
    formula_text,
    nested_test_columns,
)
from pyreg.inference.sandwich.chosen import refuse_aliased, wald_covariance, wald_for_zero
from pyreg.language.terms import Formula, update_formula
from pyreg.report.tables import AnovaTable


@checked
def waldtest(object: Model, *others: Any, vcov: Any = None, test: str | None = None) -> AnovaTable:
    """Wald tests between each model and the next, or between one model and its intercept alone.

    Each of `others` is a fit, a formula that updates the model before it, or the labels or positions of terms to drop.
    `vcov` is a function such as `vcovHC`, or the larger model's matrix. `test` is "F" or "Chisq".

    >>> waldtest(lm("mpg ~ wt + hp", data("mtcars")), "hp")["F"].round(2).tolist()
    [nan, 12.38]
    """
    fits = _models("waldtest", object, others)
    test = match_option("test", test or ("F" if isinstance(fits[0], HasDeviance) else "Chisq"), ("F", "Chisq"))
    if len(fits) > 2 and vcov is not None and not callable(vcov):
        raise ArgumentError("to compare more than two models, vcov= must be a function, such as vcovHC")
    check_nested(fits)
    statistics, error_df, tested_in = [nan], [nan], []
    for number, pair in enumerate(pairwise(fits), 1):
        small, large = sorted(pair, key=lambda fit: len(fit.coefficient_names))
        refuse_aliased(large, "drop them, or use anova()")
        kept = set(small.coefficient_names)
        if not kept < set(large.coefficient_names):
            raise FitError(
                f"models {number} and {number + 1} are not nested: a Wald test needs one to have some of the other's "
                "coefficients, by name, and no more; try anova() or AIC()"
            )
        tested = [j for j, name in enumerate(large.coefficient_names) if name not in kept]
        statistics.append(wald_for_zero(large, wald_covariance(large, vcov), tested))
        tested_in.append(large)
        error_df.append(large.df_residual)
    df = -changes([len(fit.coefficient_names) for fit in fits])
    columns = {"Res.Df": [fit.df_residual for fit in fits], "Df": df}
    notes = dict.fromkeys(fit.covariance_note for fit in tested_in if fit.covariance_note and vcov is None)
    title = "\n".join(["Wald test", *notes])
    return _table(title, fits, columns | nested_test_columns(test, np.array(statistics), df, np.array(error_df)))


@checked
def lrtest(object: Model, *others: Any) -> AnovaTable:
    """Likelihood ratio tests between each model and the next; `others` are as in `waldtest`.

    >>> lrtest(glm("am ~ wt + hp", binomial, data("mtcars")), ". ~ . - hp")["Chisq"].round(3).tolist()
    [nan, 9.117]
    """
    fits = _models("lrtest", object, others)
    check_nested(fits)
    likelihoods = [need(fit, HasLikelihood, "lrtest").logLik() for fit in fits]
    if reason := why_likelihoods_differ(fits):
        advice = "; fit them by ML" * ("REML" in reason)
        raise ArgumentError(f"these models {reason}, so their likelihoods cannot be compared{advice}")
    if np.isnan(likelihoods).any():
        warn('a quasi family has no likelihood to compare; use anova(..., test="F")', ComparisonWarning)
    parameters = [likelihood.df for likelihood in likelihoods]
    df, statistics = -changes(parameters), 2 * np.abs(changes(likelihoods))
    # R's chi-squared distribution with no degrees of freedom is a point at zero.
    pvalues = np.where(df == 0, 1 - np.sign(statistics), chdtrc(np.abs(df).round(), statistics))
    columns = {"#Df": parameters, "LogLik": likelihoods, "Df": df, "Chisq": statistics, "Pr(>Chisq)": pvalues}
    return _table("Likelihood ratio test", fits, columns)


def _table(title: str, fits: Sequence[HasEstimates], columns: dict[str, Any]) -> AnovaTable:
    return AnovaTable.of(columns, range(1, len(fits) + 1), [title + "\n", model_list(list(map(formula_text, fits)))])


def _models(function: str, first: Any, others: Sequence[Any]) -> list[HasEstimates]:
    """Models given as changes are fitted to the rows of the one before."""
    fits = [need(first, HasEstimates, function)]
    for other in others or [". ~ 1" if fits[0].terms.intercept else ". ~ 0"]:
        last = fits[-1]
        if isinstance(other, str | Formula | list | tuple | range | int | np.integer | np.ndarray):
            other = last.refit(update_formula(last.formula, _as_change(last, other)))
        fits.append(need(other, HasEstimates, function))
    return fits


def _as_change(fit: HasEstimates, change: Any) -> str | Formula:
    if isinstance(change, Formula) or (isinstance(change, str) and "~" in change):
        return change
    labels = fit.terms.labels
    return " - ".join([". ~ .", *(labels[j] for j in positions_in(labels, change, "a term of the model"))])
