"""Type II and type III tests of each term, as in car."""

from collections.abc import Sequence
from functools import partial
from math import nan
from typing import Any, NamedTuple

import numpy as np

from pyreg.base.arguments import checked, match_option, quoted
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, ComparisonWarning, FitError, warn
from pyreg.fit.capabilities import HasEstimates, HasSubmodels
from pyreg.fit.model import Model, need
from pyreg.fit.predictors import Predictor
from pyreg.fit.regression import HasFamily, HasSumsOfSquares
from pyreg.inference.anova.tests import chisq_pvalues, f_test
from pyreg.inference.sandwich.chosen import refuse_aliased, wald_covariance, wald_for_zero
from pyreg.numerics.blocks import Block
from pyreg.numerics.threads import one_blas_thread
from pyreg.report.tables import AnovaTable

_TYPES = {"II": "II", "2": "II", "III": "III", "3": "III"}


class _Hypothesis(NamedTuple):
    """A term's columns, and those of the terms that are left out while it is tested."""

    columns: tuple[int, ...]
    ignored: tuple[int, ...] = ()

    @property
    def both(self) -> tuple[int, ...]:
        return self.columns + self.ignored


@checked
def Anova(
    mod: Model,
    type: int | str = "II",
    test_statistic: str | None = None,
    *,
    white_adjust: bool | str = False,
    vcov: Any = None,
    vcov_: Any = None,
    singular_ok: bool | None = None,
    error_estimate: str = "pearson",
    test: str | None = None,
) -> AnovaTable:
    """Test each term after all others (`type=3`), or after all that do not contain it (`type=2`).

    A linear model gets F tests, which `white_adjust` or `vcov` makes robust. For other models `test_statistic` (or
    `test`) is "LR", "Wald" or, for a glm, "F" with an `error_estimate` of "pearson", "dispersion" or "deviance".

    >>> Anova(lm("mpg ~ wt * hp", data("mtcars")))["F value"].round(2).tolist()
    [54.51, 17.97, 14.09, nan]
    """
    if vcov_ is not None:  # R's own spelling is `vcov.`
        if vcov is not None:
            raise ArgumentError("vcov= is short for vcov_=; give only one")
        vcov = vcov_
    fit, kind = need(mod, HasEstimates, "Anova"), _TYPES.get(str(type))
    if kind is None:
        raise ArgumentError(f"type={type!r} should be 2 or 3; anova() gives the sequential tests of type 1")
    if test is not None and test_statistic is not None:
        raise ArgumentError("test= is short for test_statistic=; give only one")
    is_linear, is_robust = isinstance(fit, HasSumsOfSquares), vcov is not None or white_adjust is not False
    if joint_tests := getattr(fit, "joint_tests", None):  # a fit of several responses
        if is_robust or singular_ok or error_estimate != "pearson":
            raise ArgumentError("for several responses, Anova() takes only type= and test_statistic=")
        return joint_tests(*_joint_hypotheses(fit, kind), test_statistic or test)
    choices = _statistics_for(fit)
    if fit.covariance_note:
        is_robust, choices = True, ("Wald",) if isinstance(fit, HasSubmodels) and not is_linear else choices
    statistic = match_option("test_statistic", test_statistic or test or choices[0], choices)
    wald_form = None if isinstance(fit, HasSubmodels) or statistic == "Wald" else statistic
    statistic = statistic if wald_form is None else "Wald"
    if is_robust and not is_linear and statistic != "Wald":
        raise ArgumentError('vcov= and white_adjust= need test_statistic="Wald"')
    if error_estimate != "pearson" and (is_linear or statistic != "F"):
        raise ArgumentError('error_estimate= applies only to a glm with test_statistic="F"')
    kind = kind if fit.terms.terms else "III"
    if not (kind == "II" if singular_ok is None else singular_ok):
        refuse_aliased(fit, "use type=2, drop the terms or empty cells that cause them, or pass singular_ok=True")
    if not fit.df_residual and (is_linear or statistic == "F" or fit.wald_df == 0):
        raise FitError("the model has no residual degrees of freedom, so its terms cannot be tested; drop a term")
    if kind == "III":
        _warn_of_baselines(fit)
    hypotheses = _hypotheses(fit, kind)
    if is_robust or statistic == "Wald":
        rows, columns = _wald_tests(
            fit, kind, hypotheses, wald_covariance(fit, vcov, white_adjust), wald_form or fit.wald_test
        )
    elif isinstance(fit, HasSumsOfSquares):
        rows, columns = _linear_tests(fit, kind, hypotheses)
    else:
        rows, columns = _deviance_tests(fit, kind, hypotheses, statistic, error_estimate)
    title = "Anova Table" if is_linear and not is_robust else "Analysis of Deviance Table"
    response = f"Response: {fit.terms.response}"
    if fit.covariance_note and vcov is None and white_adjust is False:
        response += f"\n{fit.covariance_note}"
    if statistic == "F" and not is_linear:
        response += f"\nError estimate based on {_error_source(error_estimate)} \n"
    if not fit.heads_tests_with_response and statistic == "LR":
        return AnovaTable.of(columns, rows, [f"{title} (Type {kind} tests)"])
    return AnovaTable.of(columns, rows, [f"{title} (Type {kind} tests)\n", response])


def _statistics_for(fit: HasEstimates) -> tuple[str, ...]:
    """The first is the default. With no submodels to fit, every test is Wald's, in either form."""
    if not isinstance(fit, HasSubmodels):
        if not fit.design.coded and fit.terms.terms:
            raise fit.lacks("terms with columns of their own, which Anova() needs")
        return fit.wald_test, "Wald", "Chisq" if fit.wald_test == "F" else "F"
    return ("F",) if isinstance(fit, HasSumsOfSquares) else ("LR", "Wald", "F")[: 2 + isinstance(fit, HasFamily)]


def _hypotheses(fit: HasEstimates, kind: str) -> dict[str, _Hypothesis]:
    terms = [(set(term), span) for term, span in zip(fit.terms.terms, fit.design.spans, strict=True)]
    higher = [(term, span) for term, span in terms if len(term) > 1 and kind == "II"]
    return {
        label: _Hypothesis(tuple(span), tuple(j for other, columns in higher if other > term for j in columns))
        for label, (term, span) in zip(fit.terms.labels, terms, strict=True)
    }


def _joint_hypotheses(fit: HasEstimates, kind: str) -> tuple[str, dict[str, _Hypothesis]]:
    refuse_aliased(fit, "drop the terms or empty cells that cause them")
    if kind == "II" and fit.terms.terms:
        return kind, _hypotheses(fit, kind)
    _warn_of_baselines(fit)
    return "III", ({"(Intercept)": _Hypothesis((0,))} if fit.design.intercept else {}) | _hypotheses(fit, "III")


def _warn_of_baselines(fit: HasEstimates) -> None:
    variables = fit.design.variables
    crossed = dict.fromkeys(label for term in fit.design.coded if len(term) > 1 for label, coded in term if coded)
    treated = [label for label in crossed if variables[label].levels and variables[label].coding is None]
    if treated:
        warn(
            f"with treatment contrasts for {quoted(treated)}, type III tests of main effects hold only at the first "
            f"level; use type=2, or refit with contrasts={dict.fromkeys(treated, 'contr.sum')}",
            ComparisonWarning,
        )


def _rises(fit: HasEstimates, hypotheses: Sequence[_Hypothesis]) -> tuple[Floats, Floats]:
    """How much each term lowers the deviance, and with how many degrees of freedom; NaN if with none."""
    drops = list(dict.fromkeys(drop for each in hypotheses for drop in (each.both, each.ignored) if drop))
    with one_blas_thread():
        base, others = (
            need(fit, HasSubmodels, "Anova")
            .submodels(fit.frame, fit.design)
            .around_for_tests(range(len(fit.design.names)), drops, [])
        )
    scores = {(): base} | dict(zip(drops, others, strict=True))
    pairs = [(scores[each.both], scores[each.ignored]) for each in hypotheses]
    df = np.array([larger.rank - smaller.rank for smaller, larger in pairs], dtype=float)
    return np.where(df > 0, [max(smaller.deviance - larger.deviance, 0) for smaller, larger in pairs], nan), df


def _linear_tests(
    fit: HasSumsOfSquares, kind: str, hypotheses: dict[str, _Hypothesis]
) -> tuple[list[str], dict[str, Any]]:
    rows, (squares, df) = list(hypotheses), _rises(fit, list(hypotheses.values()))
    is_deficient = fit.rank < len(fit.estimates)
    if kind == "III" and fit.design.intercept and not is_deficient:
        intercept = (fit.estimates[0] / fit.standard_errors(1.0)[0]) ** 2
        rows, squares, df = ["(Intercept)", *rows], np.append(intercept, squares), np.append(1, df)
    columns = _f_columns(squares, df, fit.deviance, fit.df_residual, compared=kind == "III" and is_deficient)
    return [*rows, "Residuals"], columns


def _f_columns(squares: Floats, df: Floats, error: float, error_df: int, compared: bool) -> dict[str, Any]:
    """`compared` marks type III tests made by comparing models, whose layout in car differs a little."""
    statistics, pvalues = f_test(squares, df, error / error_df, error_df)
    return {
        "Sum Sq": [*(np.nan_to_num(squares) if compared else squares), error],
        "Df": [*df, error_df],
        "F values" if compared else "F value": [*statistics, nan],
        "Pr(>F)": [*pvalues, nan],
    }


def _error_source(estimate: str) -> str:
    sources = {"pearson": "Pearson residuals", "dispersion": "estimated dispersion", "deviance": "deviance"}
    return sources[match_option("error_estimate", estimate, list(sources))]


def _deviance_tests(
    fit: HasEstimates, kind: str, hypotheses: dict[str, _Hypothesis], statistic: str, error_estimate: str
) -> tuple[list[str], dict[str, Any]]:
    rises, df = _rises(fit, list(hypotheses.values()))
    if statistic == "F" and isinstance(fit, HasFamily):
        source = _error_source(error_estimate)
        if source == "deviance":
            error = fit.deviance
        elif source == "estimated dispersion" and not fit.family.dispersion:
            error = fit.dispersion * fit.df_residual
        elif source == "estimated dispersion":
            raise ArgumentError(f'the {fit.family.family} family estimates no dispersion; use error_estimate="pearson"')
        else:
            error = fit.source.total(partial(_pearson_squares, fit.predictor))
        return [*hypotheses, "Residuals"], _f_columns(rises, df, error, fit.df_residual, compared=kind == "III")
    rises = rises / (fit.dispersion if isinstance(fit, HasFamily) else 1)
    return list(hypotheses), {"LR Chisq": rises, "Df": df, "Pr(>Chisq)": chisq_pvalues(rises, df)}


def _pearson_squares(predictor: Predictor, block: Block) -> float:
    residuals = predictor.pearson_residuals(block)
    return float(residuals @ residuals)


def _wald_tests(
    fit: HasEstimates, kind: str, hypotheses: dict[str, _Hypothesis], covariance: Floats, form: str
) -> tuple[list[str], dict[str, Any]]:
    """A type II statistic is that of the term and those that contain it, less that of those alone."""
    names = fit.design.names
    skipped = len(names) - len(fit.coefficient_names)  # An ordinal model has cuts in place of an intercept.
    if list(fit.coefficient_names) != names[skipped:]:
        raise fit.lacks("one coefficient for each column, which Wald tests of terms need")
    if kind == "III" and fit.design.intercept and not skipped:
        hypotheses = {"(Intercept)": _Hypothesis((0,))} | hypotheses
    estimable = [False] * skipped + (~np.isnan(fit.estimates)).tolist()

    def statistic(columns: Sequence[int]) -> float:
        return wald_for_zero(fit, covariance, [j - skipped for j in columns if estimable[j]])

    df = np.array([sum(estimable[j] for j in each.columns) for each in hypotheses.values()], dtype=float)
    values = np.where(df > 0, [statistic(each.both) - statistic(each.ignored) for each in hypotheses.values()], nan)
    if form == "Chisq":
        return list(hypotheses), {"Df": df, "Chisq": values, "Pr(>Chisq)": chisq_pvalues(values, df)}
    statistics, pvalues = f_test(values, df, 1, fit.df_residual)
    return [*hypotheses, "Residuals"], {
        "Df": [*df, fit.df_residual],
        "F": [*statistics, nan],
        "Pr(>F)": [*pvalues, nan],
    }
