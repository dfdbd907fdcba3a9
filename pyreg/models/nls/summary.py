"""The summary of a nonlinear least-squares fit."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_count
from pyreg.fit.summary import wald_table
from pyreg.report.coefficients import coefficient_cells
from pyreg.report.fits import PartedReport, correlation_parts, omitted_lines
from pyreg.report.markup import Part
from pyreg.report.numbers import format_number, signif

if TYPE_CHECKING:
    from pyreg.models.nls.fit import NlsFit


class NlsSummary(PartedReport):
    """R's `summary.nls`, with the fields `coefficients`, `sigma`, `df`, `cov_unscaled` and `correlation`."""

    def __init__(self, fit: "NlsFit", correlation: bool, digits: int, signif_stars: bool) -> None:
        self._fit, self.call, self.formula, self.convInfo = fit, fit.call, fit.formula, fit.convInfo
        self._shows_correlation, self._digits, self._stars = correlation, check_count("digits", digits), signif_stars
        self.sigma, self.df = fit.sigma(), np.array([fit.rank, fit.df_residual])
        self._columns, self._table = wald_table(fit.estimates, np.sqrt(fit.covariance().diagonal()), fit.df_residual)

    @property
    def coefficients(self) -> pd.DataFrame:
        return pd.DataFrame(self._table, index=self._fit.coefficient_names, columns=self._columns, copy=True)

    coef = parameters = coefficients

    @property
    def residuals(self) -> pd.Series:
        """Scaled by the square roots of the weights."""
        weights = self._fit.frame.weights
        return self._fit.residuals * (1 if weights is None else np.sqrt(weights))

    @property
    def cov_unscaled(self) -> pd.DataFrame:
        names = self._fit.coefficient_names
        return pd.DataFrame(self._fit.unscaled_covariance(), index=names, columns=names)

    @property
    def correlation(self) -> pd.DataFrame:
        covariance = self.cov_unscaled
        return covariance / np.sqrt(np.outer(*[np.diag(covariance)] * 2))

    def parts(self) -> list[Part]:
        fit, digits, names = self._fit, self._digits, self._fit.coefficient_names
        table = coefficient_cells(
            names, self._columns, self._table.tolist(), digits=digits, stars=self._stars, na="NaN"
        )
        sigma = format_number(signif(self.sigma, digits), na="NaN")
        parts: list[Part] = [f"\nFormula: {fit.formula}\n\nParameters:", table]
        parts.append(f"\nResidual standard error: {sigma} on {fit.df_residual} degrees of freedom")
        if self._shows_correlation and fit.rank > 1:
            triangle = correlation_parts(names, self.correlation.to_numpy(), digits)[-1]
            parts += ["\nCorrelation of Parameter Estimates:", triangle]
        return [*parts, fit.convergence_text(digits), *omitted_lines(fit.frame.omitted), ""]
