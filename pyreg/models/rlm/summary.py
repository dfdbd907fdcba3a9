"""A robust fit's printed form, its summary and its sums of squares."""

from collections.abc import Sequence
from math import nan
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pyreg.base.arrays import Floats
from pyreg.fit.comparable import check_alike, model_list
from pyreg.fit.summary import wald_table
from pyreg.report.fits import QUARTILE_NAMES, QUARTILES, PartedReport, coefficient_vector, named_numbers, omitted_lines
from pyreg.report.markup import Part
from pyreg.report.numbers import format_number, signif
from pyreg.report.rounded import VALUE_COLUMNS, rounded_cells, rounded_correlations
from pyreg.report.tables import AnovaTable

if TYPE_CHECKING:
    from pyreg.models.rlm.fit import RobustFit


def robust_fit_parts(fit: "RobustFit") -> list[Part]:
    steps, rows = len(fit.conv), fit.frame.rows
    return [
        f"Call:\n{fit.call}",
        f"Converged in {steps} iterations" if fit.converged else f"Ran {steps} iterations without convergence",
        "\nCoefficients:",
        coefficient_vector(fit.coefficient_names, fit.estimates.tolist(), 7, gap=1),
        f"\nDegrees of freedom: {rows} total; {rows - fit.rank} residual",
        *omitted_lines(fit.frame.omitted),
        f"Scale estimate: {format_number(signif(fit.s, 3))} ",
    ]


class RobustSummary(PartedReport):
    """R's `summary.rlm`, with the fields `coefficients`, `sigma`, `stddev`, `df` and `cov_unscaled`."""

    def __init__(self, fit: "RobustFit", unscaled: Floats, correlation: bool, digits: int) -> None:
        self._fit, self._unscaled, self._shows_correlation, self._digits = fit, unscaled, correlation, digits
        self.call, self.sigma, self.stddev = fit.call, fit.s, fit.stddev
        self.df = np.array([fit.rank, (fit.frame.rows if fit.cases is None else fit.cases.sum()) - fit.rank, fit.rank])
        self._table = wald_table(fit.estimates, self.stddev * np.sqrt(unscaled.diagonal()), np.inf)[1][:, :3]

    @property
    def coefficients(self) -> pd.DataFrame:
        return pd.DataFrame(self._table, index=self._fit.coefficient_names, columns=VALUE_COLUMNS, copy=True)

    coef = coefficients

    @property
    def residuals(self) -> pd.Series:
        return self._fit.wresid

    @property
    def cov_unscaled(self) -> pd.DataFrame:
        names = self._fit.coefficient_names
        return pd.DataFrame(self._unscaled, index=names, columns=names, copy=True)

    def parts(self) -> list[Part]:
        digits, residuals, df = self._digits, self.residuals, float(self.df[1])
        if df > 5:
            shown = named_numbers(QUARTILE_NAMES, np.quantile(residuals.to_numpy(), QUARTILES).tolist(), digits)
        else:
            shown = named_numbers(list(residuals.index), list(residuals), digits)
        sigma = format_number(signif(self.sigma, digits))
        return [
            f"\nCall: {self.call}\nResiduals:\n{shown}\n\nCoefficients:",
            rounded_cells(self._fit.coefficient_names, VALUE_COLUMNS, self._table, digits),
            f"\nResidual standard error: {sigma} on {format_number(df)} degrees of freedom",
            *omitted_lines(self._fit.frame.omitted),
            *(rounded_correlations(self.cov_unscaled, digits) if self._shows_correlation else []),
        ]


def robust_anova(fit: "RobustFit", others: Sequence[Any]) -> AnovaTable:
    """R's tables for lm, with blanks wherever residual degrees of freedom would enter."""
    title = "Analysis of Variance Table\n"
    if others:
        fits = [fit, *others]
        check_alike(fits)
        squares, blank = np.array([each.deviance for each in fits]), [nan] * len(fits)
        columns = {"Res.Df": blank, "RSS": squares, "Df": blank, "Sum of Sq": [nan, *-np.diff(squares)], "F": blank}
        models = model_list([each.formula for each in fits])
        return AnovaTable.of(columns | {"Pr(>F)": blank}, range(1, len(fits) + 1), [title, models])
    spans = fit.term_columns()
    dfs, blank = np.array([*map(len, spans.values()), nan]), [nan] * (len(spans) + 1)
    squares = np.array([*((fit.solution.effects[span] ** 2).sum() for span in spans.values()), fit.deviance])
    columns = {"Df": dfs, "Sum Sq": squares, "Mean Sq": squares / dfs, "F value": blank, "Pr(>F)": blank}
    return AnovaTable.of(columns, [*spans, "Residuals"], [title, f"Response: {fit.terms.response}"])
