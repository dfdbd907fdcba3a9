"""The summaries' table of coefficients."""

from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_count, checked
from pyreg.base.arrays import Integers
from pyreg.base.errors import ArgumentError
from pyreg.base.labels import label_index
from pyreg.fit.capabilities import HasEstimates
from pyreg.fit.estimates import Estimates, tidy_frame
from pyreg.fit.regression import HasInfluence
from pyreg.language.terms import Terms
from pyreg.report.arrays import RVector
from pyreg.report.base import Report
from pyreg.report.fits import coefficient_parts, correlation_parts, omitted_lines
from pyreg.report.markup import Part
from pyreg.report.settings import Digits
from pyreg.report.tables import RMatrix

_MOST_DIGITS = 16


class Summary(Report):
    """The call and the table of `coefficients`, which leaves out the aliased, as in R."""

    _digits = Digits(fewer=3)

    def __init__(
        self,
        fit: HasEstimates,
        estimates: Estimates,
        correlation: bool = False,
        digits: int | None = None,
        signif_stars: bool | None = None,
    ) -> None:
        self._fit, self.call, self._estimates = fit, fit.call, estimates
        self._columns, self._table = estimates.tests()
        self._shows_correlation, self._stars = correlation, signif_stars
        self._digits = None if digits is None else check_count("digits", digits)
        if digits is not None and digits > _MOST_DIGITS:
            raise ArgumentError(f"digits={digits!r} should be at most {_MOST_DIGITS}, which is all that a number holds")

    @property
    def _kept(self) -> Integers:
        return (~np.isnan(self._estimates.values)).nonzero()[0]

    @property
    def coefficients(self) -> pd.DataFrame:
        kept = self._kept
        names = label_index(map(self._estimates.names.__getitem__, kept.tolist()))
        return RMatrix(self._table.take(kept, axis=0), index=names, columns=label_index(self._columns), copy=False)

    coef = coefficients

    @property
    def terms(self) -> Terms:
        return self._fit.terms

    @property
    def correlation(self) -> pd.DataFrame:
        covariance = self._correlated()
        scales = np.sqrt(np.diag(covariance))
        return covariance / np.outer(scales, scales)

    def _correlated(self) -> pd.DataFrame:
        return self._fit.vcov(complete=False)

    @checked
    def tidy(self, conf_int: bool = False, conf_level: float = 0.95, exponentiate: bool = False) -> pd.DataFrame:
        """The table with broom's column names."""
        return tidy_frame(self._estimates.at(self._kept).wald_columns(conf_int, conf_level, exponentiate))

    def _coefficient_parts(self) -> list[Part]:
        parts = coefficient_parts(self._estimates.names, self._columns, self._table.tolist(), self._digits, self._stars)
        return parts if self._fit.covariance_note is None else [*parts, self._fit.covariance_note]

    def _correlation_parts(self) -> list[Part]:
        if not self._shows_correlation:
            return []
        return correlation_parts(self._fit.parameter_names, self.correlation.to_numpy(), self._digits)

    def parts(self) -> list[Part]:
        omitted = omitted_lines(self._fit.frame.omitted)
        return [f"\nCall:\n{self.call}\n", *self._coefficient_parts(), *omitted, *self._correlation_parts(), ""]


class RegressionSummary(Summary):
    """`df` is the rank, the residual degrees of freedom and the number of columns."""

    _fit: HasInfluence

    def __init__(self, fit: HasInfluence, dispersion: float, wald_df: float, *options: Any) -> None:
        super().__init__(
            fit, Estimates(fit.coefficient_names, fit.estimates, fit.standard_errors(dispersion), wald_df), *options
        )
        self.dispersion = dispersion

    @property
    def aliased(self) -> pd.Series:
        return self._fit.coefficients.isna()

    @property
    def df(self) -> Any:
        return np.array([self._fit.rank, self._fit.df_residual, len(self._table)]).view(RVector)

    @property
    def cov_unscaled(self) -> pd.DataFrame:
        names = self._fit.parameter_names
        return RMatrix(self._fit.unscaled_covariance()[np.ix_(self._kept, self._kept)], index=names, columns=names)

    def _correlated(self) -> pd.DataFrame:
        return self._fit.vcov(complete=False) if self._fit.covariance_note else self.cov_unscaled

    @checked
    def vcov(self, complete: bool = True) -> pd.DataFrame:
        """The covariance of the coefficients; `complete=False` leaves out the aliased."""
        if self._fit.covariance_note:
            return self._fit.vcov(complete)
        if not complete:
            return self.cov_unscaled * self.dispersion
        names = self._fit.coefficient_names
        return RMatrix(self._fit.unscaled_covariance() * self.dispersion, index=names, columns=names)
