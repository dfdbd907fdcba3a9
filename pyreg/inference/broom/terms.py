"""broom's three verbs: a model's terms, its fitness and its rows, each as a plain DataFrame."""

import re
from collections.abc import Callable
from math import nan
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_probability, checked
from pyreg.fit.estimates import Estimates, likelihood_measures, one_row, tidy_frame
from pyreg.fit.requirements import need_fit
from pyreg.fit.summary import RegressionSummary
from pyreg.inference.broom.rows import augment_model
from pyreg.models.aov.fit import VarianceFit
from pyreg.models.glm.fit import GlmFit
from pyreg.models.lm.fit import LinearFit
from pyreg.models.lm.summary import LinearSummary
from pyreg.report.htest import HTest
from pyreg.report.layout import label_texts
from pyreg.report.tables import AnovaTable

__all__ = ["augment", "glance", "tidy"]

_ANOVA_COLUMNS = {
    "df": ("Df", "Chi Df"),
    "sumsq": ("Sum Sq", "Sum of Sq"),
    "meansq": ("Mean Sq",),
    "statistic": ("F value", "F", "Chisq", "LR Chisq", "LR stat."),
    "p.value": ("Pr(>F)", "Pr(F)", "Pr(>Chi)", "Pr(>Chisq)", "Pr(Chi)"),
    "df.residual": ("Res.Df", "Resid. Df"),
    "rss": ("RSS",),
    "deviance": ("Deviance",),
    "residual.deviance": ("Resid. Dev",),
    "X.Df": ("#Df",),
    "scaled.dev.": ("scaled dev.",),
    "Rao.score": ("Rao score",),
}


def tidy(x: Any, *args: Any, **options: Any) -> pd.DataFrame:
    """One row for each coefficient of a fit or term of an anova table; one row for a test.

    For a fit, `conf_int` adds `confint`'s intervals at `conf_level`, and `exponentiate` gives odds or rate ratios.

    >>> tidy(glm("am ~ wt", binomial, data("mtcars")), exponentiate=True).round(3).iloc[1].to_dict()
    {'term': 'wt', 'estimate': 0.018, 'std.error': 1.436, 'statistic': -2.801, 'p.value': 0.005}
    """
    general: Callable[..., pd.DataFrame] = tidy_fit
    if isinstance(x, AnovaTable | VarianceFit):
        general = tidy_anova
    return _own_or("tidy", x, general)(x, *args, **options)


def glance(x: Any) -> pd.DataFrame:
    """A fit's measures of fitness, in one row.

    >>> glance(lm("mpg ~ wt", data("mtcars")))[["r.squared", "sigma", "AIC", "nobs"]].round(2)
       r.squared  sigma     AIC  nobs
    1       0.75   3.05  166.03    32
    """
    return _own_or("glance", x, HTest.tidy if isinstance(x, HTest) else glance_fit)(x)


def augment(x: Any, *args: Any, **options: Any) -> pd.DataFrame:
    """The model's variables, or `data`, with fitted values, residuals and influence; or `newdata` with predictions.

    `se_fit` adds standard errors, and `interval` ("confidence" or "prediction") limits at `conf_level`. For a glm,
    `type_predict` is "link" or "response", and `type_residuals` is "deviance" or "pearson".

    >>> augment(lm("weight ~ height", data("women"))).columns.tolist()
    ['weight', 'height', '.fitted', '.resid', '.hat', '.sigma', '.cooksd', '.std.resid']
    """
    return _own_or("augment", x, augment_model)(x, *args, **options)


def _own_or(verb: str, x: Any, general: Callable[..., pd.DataFrame]) -> Callable[..., pd.DataFrame]:
    """The method of that name, if the object's class has one."""
    return getattr(type(x), verb, general)


@checked
def tidy_fit(x: Any, conf_int: bool = False, conf_level: float = 0.95, exponentiate: bool = False) -> pd.DataFrame:
    """`tidy` from the Fit protocol alone, or of a summary."""
    level = check_probability("conf_level", conf_level)
    if isinstance(x, RegressionSummary):
        table = x.coefficients
        df = x.df[1] if table.columns[2] == "t value" else np.inf
        estimates = Estimates(label_texts(table.index), *table.to_numpy().T[:2], df)  # type: ignore[call-arg]
        return tidy_frame(estimates.wald_columns(conf_int, level, exponentiate))
    fit = need_fit(x, "tidy")
    estimates = Estimates(fit.coefficient_names, fit.estimates, np.sqrt(fit.covariance().diagonal()), fit.wald_df)
    limits = None
    if conf_int:
        intervals = fit.confint(None, level)
        # Some models give no interval for some parameters, such as the cut points of an ordinal one.
        limits = (intervals if len(intervals) == len(fit.estimates) else intervals.reindex(estimates.names)).to_numpy()
    return tidy_frame(estimates.columns(limits, exponentiate))


def tidy_anova(x: AnovaTable | VarianceFit) -> pd.DataFrame:
    """`tidy` of an anova table, or of that of `aov`. Where its rows are models, their formulas are the terms."""
    x = x.summary() if isinstance(x, VarianceFit) else x
    renamed = {theirs: ours for ours, spellings in _ANOVA_COLUMNS.items() for theirs in spellings}
    models = re.findall(r"^Model +\d+: (.*(?:\n +\S.*)*)", "\n".join(x.heading), flags=re.M)
    terms = [" ".join(model.split()) for model in models] if len(models) == len(x) else label_texts(x.index)
    columns = {renamed.get(name, name): column.to_numpy() for name, column in x.items()}
    return tidy_frame({"term": [term.strip() for term in terms], **columns})


def glance_fit(x: Any) -> pd.DataFrame:
    """`glance` from the Fit protocol alone."""
    fit, row = need_fit(x, "glance"), {}
    if isinstance(fit, VarianceFit):
        last = {"deviance": fit.deviance, "nobs": fit.nobs(), "r.squared": LinearSummary(fit).r_squared}
        return one_row(likelihood_measures(fit) | last)
    if isinstance(fit, LinearFit):
        summary, model_df = LinearSummary(fit), fit.rank - fit.design.intercept
        test = summary.fstatistic
        row = {"r.squared": summary.r_squared, "adj.r.squared": summary.adj_r_squared, "sigma": summary.sigma}
        row |= {"statistic": nan if test is None else test.iloc[0], "p.value": summary.f_pvalue, "df": model_df or nan}
    elif isinstance(fit, GlmFit):
        row = {"null.deviance": fit.null_deviance, "df.null": fit.df_null}
    sizes = {"deviance": fit.deviance, "df.residual": fit.df_residual, "nobs": fit.nobs()}
    return one_row(row | likelihood_measures(fit) | sizes)
