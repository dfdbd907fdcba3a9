"""The summary of a linear model."""

from math import inf, nan

import pandas as pd
from scipy.special import fdtrc

from pyreg.base.errors import ConvergenceWarning, FitError, warn
from pyreg.fit.regression import HasSumsOfSquares
from pyreg.fit.summary import RegressionSummary
from pyreg.inference.sandwich.chosen import wald_statistic
from pyreg.report.fits import QUARTILES, named_numbers, omitted_lines, quartile_text
from pyreg.report.markup import Part
from pyreg.report.numbers import format_number, format_pvalues, format_significant, signif
from pyreg.report.series import PrintedSeries


def _wald_for_slopes(fit: HasSumsOfSquares) -> float:
    """Missing where the covariance has too low a rank, as with fewer clusters than slopes."""
    first = int(fit.design.intercept)
    try:
        return wald_statistic(fit.parameters[first:], fit.parameter_covariance()[first:, first:])
    except FitError:
        return nan


class LinearSummary(RegressionSummary):
    """R's `summary.lm`, with the fields `coefficients`, `sigma`, `r_squared`, `adj_r_squared` and `fstatistic`."""

    _fit: HasSumsOfSquares

    def __init__(
        self,
        fit: HasSumsOfSquares,
        correlation: bool = False,
        digits: int | None = None,
        signif_stars: bool | None = None,
    ) -> None:
        super().__init__(fit, fit.dispersion, fit.df_residual, correlation, digits, signif_stars)
        self.sigma = fit.sigma()
        df, centre, explained = fit.df_residual, fit.predictor.centre, fit.explained_squares()
        self._model_df, self._f_value = fit.rank - fit.design.intercept, 0.0
        self.r_squared, self.adj_r_squared = fit.r_squared()
        if self._model_df:
            self._f_value = explained / self._model_df / fit.dispersion if fit.dispersion else explained * inf
            if fit.covariance_note:
                self._f_value = _wald_for_slopes(fit) / self._model_df
        if df and fit.dispersion <= 1e-30 * (centre * centre + explained / fit.nobs()) < inf:
            warn("essentially perfect fit: the standard errors and p-values are rounding noise", ConvergenceWarning)

    @property
    def fstatistic(self) -> pd.Series | None:
        values = [self._f_value, self._model_df, self._fit.df_residual]
        return PrintedSeries(values, index=["value", "numdf", "dendf"], dtype=float) if self._model_df else None

    @property
    def residuals(self) -> pd.Series:
        """Scaled by the square roots of the weights."""
        return self._fit.source.per_row(self._fit.predictor.pearson_residuals)

    @property
    def f_pvalue(self) -> float:
        """The p-value of `fstatistic`, which R prints but does not store."""
        return float(fdtrc(self._model_df, self._fit.df_residual, self._f_value)) if self._model_df else nan

    def parts(self) -> list[Part]:
        fit, digits, df = self._fit, self._digits, self._fit.df_residual
        sigma = format_number(signif(self.sigma, digits), na="NaN")
        parts: list[Part] = [f"\nCall:\n{self.call}\n", self._residual_text(), "", *self._coefficient_parts()]
        parts += [f"\nResidual standard error: {sigma} on {df} degrees of freedom", *omitted_lines(fit.frame.omitted)]
        if self._model_df:
            r2, adjusted, f = (
                format_significant(x, digits, "NaN").rjust(digits + 1)
                for x in (self.r_squared, self.adj_r_squared, self._f_value)
            )
            kind = "Wald " if fit.covariance_note else ""
            chance = format_pvalues([self.f_pvalue], digits)[0]
            parts += [
                f"Multiple R-squared:  {r2},\tAdjusted R-squared:  {adjusted} ",
                f"{kind}F-statistic: {f} on {self._model_df} and {df} DF,  p-value: {chance}",
            ]
        return [*parts, *self._correlation_parts(), ""]

    def _residual_text(self) -> str:
        fit, source = self._fit, self._fit.source
        heading = "Weighted Residuals:\n" if source.has_unequal_weights() else "Residuals:\n"
        if fit.df_residual > 5:
            return heading + quartile_text(source.quantiles(fit.predictor.pearson_residuals, QUARTILES), self._digits)
        if fit.df_residual:
            residuals = self.residuals.compute() if fit.frame.partitioned else self.residuals  # A handful of rows.
            return heading + named_numbers(list(residuals.index), list(residuals), self._digits)
        return heading + f"ALL {fit.rank} residuals are 0: no residual degrees of freedom!"
