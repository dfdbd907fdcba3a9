"""Analysis of variance and of deviance: a model's terms in turn, or several nested models."""

from collections.abc import Sequence
from dataclasses import replace
from math import inf, isclose, nan
from typing import Any

import numpy as np

from pyreg.base.arguments import check_positive, match_option
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, ComparisonWarning, FitError, warn
from pyreg.fit.comparable import model_list
from pyreg.fit.model import need
from pyreg.fit.predictors import GlmPredictor
from pyreg.fit.regression import HasDeviance, HasFamily, HasSumsOfSquares
from pyreg.fit.submodels.scores import Columns, Score
from pyreg.inference.anova.scope import TermPool, widened_frame
from pyreg.inference.anova.tests import (
    changes,
    check_nested,
    chisq_pvalues,
    f_test,
    formula_text,
    rao_score,
    warn_if_saturated,
)
from pyreg.numerics.irls import Estimate, Iterate
from pyreg.report.numbers import UNDEFINED
from pyreg.report.tables import AnovaTable

TESTS = ("Chisq", "LRT", "Rao", "F", "Cp")


def anova_table(
    fit: HasDeviance, others: Sequence[Any], test: str | bool | None, dispersion: float | None
) -> AnovaTable:
    """R's `anova`. `test=False` leaves the tests out, and `dispersion` is what R calls `scale` for lm."""
    for other in others:
        need(other, HasFamily if isinstance(fit, HasFamily) else HasDeviance, "anova")
    for each in (fit, *others):
        each.need_own_covariance("tests of sums of squares or deviances")
    dispersion = None if dispersion is None else check_positive("dispersion", dispersion)
    if others:
        check_nested([fit, *others], tests_all=False, tests_any=_chosen_test(test, "F") not in (None, "Cp"))
        return _nested([fit, *others], test, dispersion)
    if isinstance(fit, HasFamily):
        return deviance_table(fit, test, dispersion)
    if dispersion is not None:
        raise ArgumentError("dispersion= applies to a glm, or to a comparison of several linear models")
    if _chosen_test(test, "F") != "F":
        warn(f"the terms of one linear model get F tests, so test={test!r} has no effect", ComparisonWarning)
    return variance_table(need(fit, HasSumsOfSquares, "anova"))


def _chosen_test(test: Any, default: str) -> str | None:
    return None if test is False else default if test is None or test is True else match_option("test", test, TESTS)


def sequential_squares(fit: HasSumsOfSquares) -> tuple[list[str], Floats, Floats]:
    """The label, degrees of freedom and sum of squares of each term that adds to those before it."""
    terms, count = fit.design.assign[fit.solution.kept], len(fit.terms.labels) + 1
    df, squares = np.bincount(terms, minlength=count)[1:], np.bincount(terms, fit.solution.effects**2, count)[1:]
    return (
        [label for label, used in zip(fit.terms.labels, df.tolist(), strict=True) if used],
        df[df > 0],
        squares[df > 0],
    )


def variance_table(fit: HasSumsOfSquares) -> AnovaTable:
    labels, df, squares = sequential_squares(fit)
    warn_if_saturated(fit)
    if fit.df_residual and fit.deviance < 1e-10 * squares.sum():
        warn("the fit is essentially perfect, so its F tests are unreliable", ComparisonWarning)
    statistics, pvalues = f_test(squares, df, fit.dispersion, fit.df_residual)
    if not fit.df_residual:
        statistics = pvalues = np.full(len(df), UNDEFINED)
    columns = {
        "Df": [*df, fit.df_residual],
        "Sum Sq": [*squares, fit.deviance],
        "Mean Sq": [*(squares / df), fit.dispersion if fit.df_residual else UNDEFINED],
        "F value": [*statistics, nan],
        "Pr(>F)": [*pvalues, nan],
    }
    heading = ["Analysis of Variance Table\n", f"Response: {fit.terms.response}"]
    return AnovaTable.of(columns, [*labels, "Residuals"], heading)


def deviance_table(fit: HasFamily, test: Any = None, dispersion: float | None = None) -> AnovaTable:
    """The sequential analysis of deviance, at the fit's own family."""
    test, ends = _test_for(fit, test, dispersion), [int(fit.design.intercept), *(s.stop for s in fit.design.spans)]
    submodels: Any = fit.submodels(fit.frame, fit.design)
    with fit.steady_blas():
        width = len(fit.design.names)
        inner = submodels.around_for_tests(range(width), [range(end, width) for end in ends[1:-1]], [])[1]
        found = [*inner, Score(fit.deviance, fit.rank, nan)][: len(ends) - 1]
        residual_df = np.array([fit.df_null, *(submodels.rows - score.rank for score in found)])
        deviances = np.array([fit.null_deviance, *(score.deviance for score in found)])
        df, drops = changes(residual_df), np.maximum(changes(deviances), 0)
        columns = {"Df": df, "Deviance": drops, "Resid. Df": residual_df, "Resid. Dev": deviances}
        if test == "Rao":
            smaller = (submodels.estimate(range(end))[1] for end in ends[:-1])
            scores = [
                score_for_adding(submodels, estimate, range(end, later), fit.design.intercept, range(end))
                for estimate, end, later in zip(smaller, ends, ends[1:], strict=False)
            ]
            columns["Rao"] = np.array([nan, *scores])
    columns |= _test_columns(test, df, columns.get("Rao", drops), residual_df, deviances, fit, dispersion)
    heading = (
        f"Analysis of Deviance Table\n\nModel: {fit.family.family}, link: {fit.family.link}\n\n"
        f"Response: {fit.terms.response}\n\nTerms added sequentially (first to last)\n\n"
    )
    return AnovaTable.of(columns, ["NULL", *fit.terms.labels], [heading])


def score_for_adding(submodels: Any, estimate: Estimate, added: Columns, intercept: bool, columns: Columns) -> float:
    """Rao's score for the columns `added` to the glm that `estimate` fitted on `columns`."""
    source = submodels.source.select(np.array([*columns, *added], dtype=int))
    final, previous = (_padded(iterate, len(added)) for iterate in (estimate.final, estimate.previous))
    return rao_score(source, GlmPredictor(replace(estimate, final=final, previous=previous)), intercept)


def _padded(iterate: Iterate, count: int) -> Iterate:
    if iterate.coefficients is None:
        return iterate
    return replace(iterate, coefficients=np.append(iterate.coefficients, np.zeros(count)))


def _nested(fits: Sequence[Any], test: Any, dispersion: float | None) -> AnovaTable:
    largest = min(fits, key=lambda fit: fit.df_residual)
    residual_df, deviances = np.array([fit.df_residual for fit in fits]), np.array([fit.deviance for fit in fits])
    df, drops = changes(residual_df), changes(deviances)
    if isinstance(fits[0], HasSumsOfSquares):
        test, title = _chosen_test(test, "F"), "Analysis of Variance Table\n"
        columns = {"Res.Df": residual_df, "RSS": deviances, "Df": df, "Sum of Sq": drops}
        if dispersion is None and largest.df_residual:
            dispersion = largest.deviance / largest.df_residual
    else:
        test, title = _test_for(largest, test, dispersion), "Analysis of Deviance Table\n"
        columns = {"Resid. Df": residual_df, "Resid. Dev": deviances, "Df": df, "Deviance": drops}
        if test == "Rao":
            columns["Rao"] = np.array([nan, *map(_score_between, fits, fits[1:])])
    columns |= _test_columns(test, df, columns.get("Rao", drops), residual_df, deviances, largest, dispersion)
    return AnovaTable.of(columns, range(1, len(fits) + 1), [title, model_list(list(map(formula_text, fits)))])


def _score_between(first: HasFamily, second: HasFamily) -> float:
    """Negative if the larger model comes first."""
    small, large = (first, second) if first.df_residual > second.df_residual else (second, first)
    pool = TermPool(large, widened_frame(large, small.terms))
    columns, wider = pool.columns(small.terms.terms)[0], pool.columns(large.terms.terms)[0]
    submodels: Any = pool.submodels
    estimate = submodels.estimate(columns)[1]
    if not isclose(estimate.deviance, small.deviance, rel_tol=1e-6, abs_tol=1e-6):
        raise FitError("Rao's test needs models that differ in their terms alone, not in offset, intercept or rows")
    added = [column for column in wider if column not in columns]
    score = score_for_adding(submodels, estimate, added, large.design.intercept, columns)
    return score if small is first else -score


def _test_for(fit: HasFamily, test: Any, dispersion: float | None) -> str | None:
    known = fit.family.dispersion is not None
    default = "Chisq" if known or dispersion is not None else "F"
    if test is None and default == "F" and not fit.family.has_scale:
        return None  # R chooses no test for a family that does not declare its dispersion.
    test = _chosen_test(test, default)
    if test == "F" and known:
        warn_of_f_test(fit)
    return test


def warn_of_f_test(fit: HasFamily) -> None:
    warn(
        f"the {fit.family.family} family has a fixed dispersion, so an F test does not suit it; "
        'use test="Chisq", or a quasi family',
        ComparisonWarning,
    )


def _test_columns(
    test: str | None,
    df: Floats,
    drops: Floats,
    residual_df: Any,
    deviances: Floats,
    fit: HasDeviance,
    dispersion: float | None,
) -> dict[str, Floats]:
    """R's `stat.anova`: tests of `drops` against the dispersion of the largest model, `fit`."""
    if test is None:
        return {}
    if dispersion is None and not (fit.family and fit.family.dispersion):
        warn_if_saturated(fit)
    scale = fit.dispersion if dispersion is None else dispersion
    if test == "Cp":
        return {"Cp": deviances + 2 * scale * (fit.nobs() - residual_df)}
    if test == "F":
        scale_df = inf if fit.family and fit.family.dispersion else fit.df_residual
        columns = dict(zip(("F", "Pr(>F)"), f_test(drops, df, scale, scale_df), strict=True))
    else:
        with np.errstate(all="ignore"):
            columns = {"Pr(>Chi)": chisq_pvalues(drops * np.sign(df) / scale, df)}
    if scale != scale:
        return {name: np.where(np.abs(df) > 0, UNDEFINED, nan) for name in columns}
    return columns
