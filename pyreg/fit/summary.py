"""What the summaries of lm, glm and their kin share: the table of coefficients."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import ndtr, stdtr

from pyreg.base.arguments import check_count, checked
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError
from pyreg.base.labels import label_index
from pyreg.report.fits import PartedReport, coefficient_parts, correlation_parts
from pyreg.report.markup import Part
from pyreg.report.tables import RMatrix

if TYPE_CHECKING:
    from pyreg.fit.regression import Regression

_MOST_DIGITS = 16


def wald_table(estimates: Floats, errors: Floats, df: float) -> tuple[list[str], Floats]:
    """R's column names, and the estimates with their errors, t (or z, for infinite `df`) statistics and p-values."""
    with np.errstate(all="ignore"):
        statistics = estimates / errors
    tail = -np.abs(statistics)
    letter, chances = ("z", ndtr(tail)) if df == np.inf else ("t", stdtr(df, tail))
    columns = ["Estimate", "Std. Error", f"{letter} value", f"Pr(>|{letter}|)"]
    return columns, np.array([estimates, errors, statistics, 2 * chances]).T


class RegressionSummary(PartedReport):
    """`coefficients` leaves out the aliased, as in R; `df` is the rank, the residual df and the number of columns."""

    def __init__(
        self, fit: "Regression", dispersion: float, wald_df: float, correlation: bool, digits: int, signif_stars: bool
    ) -> None:
        self._fit, self.call, self.dispersion = fit, fit.call, dispersion
        self._columns, self._table = wald_table(fit.estimates, fit.standard_errors(dispersion), wald_df)
        self._shows_correlation, self._stars = correlation, signif_stars
        self._digits = digits if digits == 4 else check_count("digits", digits)
        if self._digits > _MOST_DIGITS:
            raise ArgumentError(f"digits={digits!r} should be at most {_MOST_DIGITS}, which is all that a number holds")

    @cached_property
    def _kept_names(self) -> list[str]:
        return [self._fit.coefficient_names[j] for j in self._fit.solution.kept]

    @property
    def coefficients(self) -> pd.DataFrame:
        table = self._table[self._fit.solution.kept]
        return RMatrix(table, index=label_index(self._kept_names), columns=label_index(self._columns), copy=False)

    coef = coefficients

    @property
    def aliased(self) -> pd.Series:
        return self._fit.coefficients.isna()

    @property
    def df(self) -> Any:
        return np.array([self._fit.rank, self._fit.df_residual, len(self._table)])

    @property
    def terms(self) -> Any:
        return self._fit.terms

    @property
    def cov_unscaled(self) -> pd.DataFrame:
        kept, names = self._fit.solution.kept, self._kept_names
        return pd.DataFrame(self._fit.unscaled_covariance()[np.ix_(kept, kept)], index=names, columns=names)

    @checked
    def vcov(self, complete: bool = True) -> pd.DataFrame:
        """The covariance of the coefficients; `complete=False` leaves out the aliased."""
        covariance, names = self.cov_unscaled * self.dispersion, self._fit.coefficient_names
        if not complete or len(covariance) == len(names):
            return covariance
        return pd.DataFrame(self._fit.unscaled_covariance() * self.dispersion, index=names, columns=names)

    @property
    def correlation(self) -> pd.DataFrame:
        covariance = self.cov_unscaled
        scales = np.sqrt(np.diag(covariance))
        return covariance / np.outer(scales, scales)

    def _coefficient_parts(self) -> list[Part]:
        names = self._fit.coefficient_names
        return coefficient_parts(names, self._columns, self._table.tolist(), self._digits, self._stars)

    def _correlation_parts(self) -> list[Part]:
        if not self._shows_correlation:
            return []
        return correlation_parts(self._kept_names, self.correlation.to_numpy(), self._digits)
