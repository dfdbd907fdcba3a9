"""broom's three verbs: a model's terms, its fitness and its rows, each as a DataFrame."""

import re
from collections.abc import Callable
from math import isnan
from typing import Any

import pandas as pd

from pyreg.base.arguments import check_probability, checked
from pyreg.fit.capabilities import HasEstimates, HasLikelihood, HasParts
from pyreg.fit.estimates import one_row, tidy_frame
from pyreg.fit.model import Model, need
from pyreg.inference.broom.rows import augment_model
from pyreg.report.htest import HTest
from pyreg.report.layout import Cells, frame_cells, label_texts
from pyreg.report.numbers import format_number
from pyreg.report.tables import AnovaTable, RFrame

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


class TidyTable(RFrame):
    """Prints as a data frame, and exports three significant digits."""

    _metadata = ["note"]  # noqa: RUF012
    note: str | None = None

    def lines(self) -> list[str]:
        return [*RFrame(self).lines(), *filter(None, [self.note])]

    def cells(self) -> Cells:
        cells = frame_cells(self, row_names=False)
        columns = [
            [_rounded(x, name == "p.value") for x in column] if column.dtype.kind == "f" else texts
            for (name, column), texts in zip(self.items(), cells.columns, strict=True)
        ]
        return Cells(cells.row_names, cells.column_names, columns, [self.note] if self.note else ())


def _rounded(x: float, is_p_value: bool) -> str:
    if isnan(x):
        return ""
    if is_p_value:
        return "<0.001" if x < 0.001 else f"{x:.3f}"
    return format_number(x, 3) if x % 1 == 0 or not 1e-4 <= abs(x) < 99.95 else f"{x:#.3g}"


def tidy(x: Any, *args: Any, **options: Any) -> pd.DataFrame:
    """One row for each coefficient of a fit or term of an anova table; one row for a test.

    For a fit, `conf_int` adds `confint`'s intervals at `conf_level`, and `exponentiate` gives odds or rate ratios.

    >>> tidy(glm("am ~ wt", binomial, data("mtcars")), exponentiate=True).round(3).iloc[1].to_dict()
    {'term': 'wt', 'estimate': 0.018, 'std.error': 1.436, 'statistic': -2.801, 'p.value': 0.005}
    """
    found = _own_or("tidy", x, tidy_anova if isinstance(x, AnovaTable) else tidy_fit)(x, *args, **options)
    if type(found) not in (pd.DataFrame, RFrame):
        return found
    table = TidyTable(found)
    table.note = x.covariance_note if isinstance(x, Model) else None
    return table


@checked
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
    fit, level = need(x, HasEstimates, "tidy"), check_probability("conf_level", conf_level)
    estimates = fit.wald_estimates()
    limits = None
    if conf_int:
        intervals = fit.confint(None, level)
        # Some models give no interval for some parameters, such as the cut points of an ordinal one.
        limits = (intervals if len(intervals) == len(fit.estimates) else intervals.reindex(estimates.names)).to_numpy()
    return tidy_frame(estimates.columns(limits, exponentiate))


def tidy_anova(x: AnovaTable) -> pd.DataFrame:
    """Where the table's rows are models, their formulas are the terms."""
    renamed = {theirs: ours for ours, spellings in _ANOVA_COLUMNS.items() for theirs in spellings}
    models = re.findall(r"^Model +\d+: (.*(?:\n +\S.*)*)", "\n".join(x.heading), flags=re.M)
    terms = [" ".join(model.split()) for model in models] if len(models) == len(x) else label_texts(x.index)
    columns = {renamed.get(name, name): column.to_numpy() for name, column in x.items()}
    return tidy_frame({"term": [term.strip() for term in terms], **columns})


def glance_fit(x: Any, **leading: Any) -> pd.DataFrame:
    """The measures that any fit has, after the `leading` ones of its own."""
    fit = need(x, HasEstimates, "glance")
    if isinstance(fit, HasParts):
        raise fit.lacks("one row of measures")
    row = leading | (fit.likelihood_measures() if isinstance(fit, HasLikelihood) else {})
    row |= {"deviance": fit.deviance} if hasattr(fit, "deviance") else {}
    return one_row(row | {"df.residual": fit.df_residual, "nobs": fit.nobs()})
