"""The summary of a panel model."""

from math import inf, nan
from typing import Any

import numpy as np
from scipy.special import chdtrc, fdtrc

from pyreg.base.errors import FitError
from pyreg.fit.estimates import Estimates
from pyreg.fit.summary import Summary
from pyreg.inference.sandwich.chosen import chosen_covariance, wald_for_zero
from pyreg.models.plm.components import METHODS, SIX_NAMES, six_numbers
from pyreg.models.plm.covariance import PanelCovariance
from pyreg.report.coefficients import coefficient_cells
from pyreg.report.fits import named_numbers
from pyreg.report.htest import HTest
from pyreg.report.markup import Part
from pyreg.report.numbers import format_number, format_pvalues, signif, zap_small
from pyreg.report.series import PrintedSeries
from pyreg.report.settings import printing_with, shown_digits

_TITLES = {
    "within": "Within Model",
    "between": "Between Model",
    "fd": "First-Difference Model",
    "random": "Random Effect Model ",
}


class PanelSummary(Summary):
    """Has `coefficients`, `r_squared` (plain and adjusted) and `fstatistic`, the test of all the slopes."""

    _fit: Any

    def __init__(
        self, fit: Any, vcov: Any = None, name: str | None = None, digits: int | None = None, stars: bool | None = None
    ) -> None:
        given = vcov(fit) if callable(vcov) else vcov
        covariance = chosen_covariance(fit, given)
        estimates = Estimates(fit.coefficient_names, fit.estimates, np.sqrt(covariance.diagonal()), fit.test_df)
        super().__init__(fit, estimates.at(fit.solution.kept), False, shown_digits(2, digits), stars)
        self._columns[2], self._supplied = self._columns[2].replace(" ", "-"), name
        self.r_squared = PrintedSeries(list(fit.measures().values())[1:], index=["rsq", "adjrsq"])
        slopes, df = fit.solution.kept[int(fit.design.intercept) :], fit.df_residual
        if isinstance(given, PanelCovariance):
            df = (fit.panel.individuals if given.cluster == "group" else fit.panel.times).count - 1
        self.fstatistic = self._joint_test(covariance, slopes, df) if len(slopes) else None

    def _joint_test(self, covariance: Any, slopes: Any, df: int) -> HTest:
        try:
            statistic = wald_for_zero(self._fit, covariance, slopes)
        except FitError:
            statistic = nan
        count, is_large_sample = len(slopes), self._fit.test_df == inf
        name = "Wald" if is_large_sample else "F"
        return HTest(
            method=f"{name} test for joint significance{' (robust)' * bool(self._supplied)}",
            data_name=str(self._fit.formula),
            statistic={"Chisq": statistic} if is_large_sample else {"F": statistic / count},
            parameter={"df": count} if is_large_sample else {"df1": count, "df2": df},
            p_value=chdtrc(count, statistic) if is_large_sample else fdtrc(count, df, statistic / count),
            alternative="at least one coefficient is not null",
        )

    def _residual_text(self) -> str:
        fit = self._fit
        errors = fit.errors if fit.row_weights is None else fit.errors * np.sqrt(fit.row_weights)
        if fit.df_residual <= 5:
            return named_numbers(list(fit.residuals.index), errors.tolist(), self._digits)
        numbers = six_numbers(errors)
        if abs(numbers[3]) < 1e-8 * np.abs(errors).max():
            return named_numbers(SIX_NAMES[:3] + SIX_NAMES[4:], numbers[:3] + numbers[4:], self._digits)
        return named_numbers(SIX_NAMES, zap_small(numbers), max(3, self._digits - 2))

    def parts(self) -> list[Part]:
        fit, digits = self._fit, self._digits
        effect = "Twoways effects" if fit.effect == "twoways" else f"Oneway ({fit.effect}) effect"
        parts: list[Part] = ["Pooling Model" if fit.estimator == "pooling" else f"{effect} {_TITLES[fit.estimator]}"]
        if fit.estimator == "random":
            parts[0] = f"{parts[0]}\n   ({METHODS[fit.options['random_method']]}'s transformation)"
        if fit.is_instrumented:
            method = "\n   (Balestra-Varadharajan-Krishnakumar's transformation)" * (fit.estimator != "within")
            parts[0] = f"{parts[0]}\nInstrumental variable estimation{method}"
        if self._supplied:
            parts.append(f"\nNote: Coefficient variance-covariance matrix supplied: {self._supplied}")
        parts += [f"\nCall:\n{self.call}\n", str(fit.panel.shape())]
        if fit.estimator in ("fd", "between"):
            parts.append(f"Observations used in estimation: {fit.nobs()}")
        if fit.estimator == "random":
            with printing_with(None):  # R gives them none of the summary's digits
                parts += ["\nEffects:", *fit.components.parts()]
        # Columns of which the transformation leaves nothing are not counted.
        dropped = sum(bool(fit.columns[j].any()) for j in fit.solution.aliased)
        heading = "\nCoefficients:" + (f" ({dropped} dropped because of singularities)" if dropped else "")
        rows = self._table.tolist()
        table = coefficient_cells(self._estimates.names, self._columns, rows, digits=digits, stars=self._stars)
        figures = (np.var(fit.columns[-1]) * fit.nobs(), fit.deviance, *self.r_squared)
        tss, rss, plain, adjusted = (format_number(signif(float(x), digits)) for x in figures)
        parts += ["\nResiduals:", self._residual_text(), heading, table]
        parts += [f"\nTotal Sum of Squares:    {tss}", f"Residual Sum of Squares: {rss}"]
        parts += [f"R-Squared:      {plain}", f"Adj. R-Squared: {adjusted}"]
        test: Any = self.fstatistic
        if test is not None:
            name, df = "Chisq" if fit.test_df == inf else "F-statistic", [f"{x:.0f}" for x in test.parameter]
            statistic, chance = format_number(test.statistic.iloc[0], 6), format_pvalues([test.p_value], digits)[0]
            parts.append(f"{name}: {statistic} on {' and '.join(df)} DF, p-value: {chance}")
        return parts
