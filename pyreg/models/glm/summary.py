"""A glm's printed form and its summary."""

from math import inf

import pandas as pd

from pyreg.base.arguments import check_positive
from pyreg.fit.regression import HasFamily
from pyreg.fit.summary import RegressionSummary
from pyreg.report.fits import coefficient_vector, omitted_lines
from pyreg.report.markup import Part
from pyreg.report.numbers import format_number, format_numbers, signif
from pyreg.report.settings import shown_digits


def glm_fit_parts(fit: HasFamily) -> list[Part]:
    null, deviance, aic = (
        format_number(signif(x, shown_digits(3))) for x in (fit.null_deviance, fit.deviance, fit.aic)
    )
    null = null.replace("NA", "NaN")
    parts: list[Part] = [f"\nCall:  {fit.call}\n"]
    if fit.coefficient_names:
        parts += ["Coefficients:", coefficient_vector(fit.coefficient_names, fit.estimates.tolist())]
    else:
        parts += ["No coefficients\n"]
    return [
        *parts,
        f"\nDegrees of Freedom: {fit.df_null} Total (i.e. Null);  {fit.df_residual} Residual",
        *omitted_lines(fit.frame.omitted),
        f"Null Deviance:\t    {null} \nResidual Deviance: {deviance} \tAIC: {aic}",
    ]


class GlmSummary(RegressionSummary):
    """R's `summary.glm`, with the fields `coefficients`, `dispersion`, `deviance`, `null_deviance` and `aic`."""

    _fit: HasFamily

    def __init__(
        self,
        fit: HasFamily,
        dispersion: float | None = None,
        correlation: bool = False,
        digits: int | None = None,
        signif_stars: bool | None = None,
    ) -> None:
        scale, df = (
            (fit.dispersion, fit.wald_df) if dispersion is None else (check_positive("dispersion", dispersion), inf)
        )
        super().__init__(fit, scale, df, correlation, digits, signif_stars)
        self.family, self.deviance, self.iter = fit.family, fit.deviance, fit.iter
        self.df_residual, self.df_null = fit.df_residual, fit.df_null

    @property
    def null_deviance(self) -> float:
        return self._fit.null_deviance

    @property
    def aic(self) -> float:
        return self._fit.aic

    @property
    def cov_scaled(self) -> pd.DataFrame:
        return self.vcov(complete=False)

    @property
    def deviance_resid(self) -> pd.Series:
        return self._fit.residuals_of("deviance")

    def parts(self) -> list[Part]:
        null, deviance = format_numbers([self.null_deviance, self.deviance], max(5, self._digits + 1), na="NaN")
        df_null, df_residual = format_numbers([self.df_null, self.df_residual], 15)
        dispersion = format_number(self.dispersion, na="NaN")
        return [
            f"\nCall:\n{self.call}\n",
            *self._coefficient_parts(),
            f"\n(Dispersion parameter for {self.family.family} family taken to be {dispersion})\n",
            f"    Null deviance: {null}  on {df_null}  degrees of freedom",
            f"Residual deviance: {deviance}  on {df_residual}  degrees of freedom",
            *omitted_lines(self._fit.frame.omitted),
            f"AIC: {format_number(self.aic, max(4, self._digits + 1))}",
            f"\nNumber of Fisher Scoring iterations: {self.iter}",
            *self._correlation_parts(),
            "",
        ]
