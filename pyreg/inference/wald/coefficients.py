"""Tables of coefficients: Wald tests and intervals under any covariance, and faraway's short summary."""

from collections.abc import Sequence
from math import inf
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import checked, quoted
from pyreg.base.errors import ArgumentError, FitError
from pyreg.base.labels import label_index
from pyreg.fit.capabilities import HasEstimates, HasLikelihood
from pyreg.fit.estimates import Estimates, LogLik, Parm, tidy_frame
from pyreg.fit.model import Model, need
from pyreg.fit.regression import HasFamily
from pyreg.fit.structures.sides import HasSides
from pyreg.inference.sandwich.chosen import chosen_covariance, chosen_parameter_covariance
from pyreg.report.coefficients import coefficient_cells
from pyreg.report.layout import Cells, frame_cells, label_texts
from pyreg.report.markup import Part
from pyreg.report.series import PrintedSeries
from pyreg.report.settings import shown_digits
from pyreg.report.tables import PrintedFrame


class CoefficientTests(PrintedFrame):
    """The result of `coeftest`: a DataFrame that prints as R's does."""

    _metadata = ["df", "note", "_rows", "_likelihood"]  # noqa: RUF012
    note: str | None = None
    df: float = inf
    _rows: int
    _likelihood: LogLik | None

    def nobs(self) -> int:
        """The rows of the fit."""
        return self._rows

    def df_residual(self) -> float:
        """The degrees of freedom of the tests."""
        return self.df

    def coef(self) -> pd.Series:
        """The estimates."""
        return PrintedSeries(self["Estimate"].rename(None))

    def logLik(self) -> LogLik:
        """That of the fit."""
        if self._likelihood is None:
            raise FitError("the fit behind these tests has no likelihood at hand; ask the fit itself")
        return self._likelihood

    def _estimates(self) -> Estimates:
        return Estimates(label_texts(self.index), self["Estimate"].to_numpy(), self["Std. Error"].to_numpy(), self.df)

    def confint(self, parm: Parm = None, level: float = 0.95) -> pd.DataFrame:
        """The Wald intervals that go with the tests."""
        return self._estimates().intervals(parm, level)

    @checked
    def tidy(self, conf_int: bool = False, conf_level: float = 0.95, exponentiate: bool = False) -> pd.DataFrame:
        """The table with broom's column names."""
        return tidy_frame(self._estimates().wald_columns(conf_int, conf_level, exponentiate))

    def cells(self) -> Cells:
        if len(self.columns) != 4:  # the user has added or dropped a column
            return frame_cells(self)
        return coefficient_cells(
            label_texts(self.index), self.columns.tolist(), self.to_numpy().tolist(), digits=shown_digits(2)
        )

    def lines(self) -> list[str]:
        return ["", self._heading(), "", *self.cells().lines(), ""]

    def parts(self) -> Sequence[Part]:
        return [self._heading(), self.cells()]

    def _heading(self) -> str:
        letter = "z" if np.all(self.df == inf) else "t"
        return f"{letter} test of coefficients:" + (f" {self.note}" if self.note else "")


def coeftest(x: Model, vcov: Any = None, df: float | None = None, **options: Any) -> CoefficientTests:
    """Wald tests of the coefficients: t tests for lm and z tests for glm, unless `df` says otherwise (0 for z).

    `vcov` is a matrix, or a function of the fit such as `vcovHC`, which gets any further `options`.

    >>> coeftest(lm("mpg ~ wt", data("mtcars")), vcov=vcovHC, type="HC1")["Std. Error"].round(3).tolist()
    [2.195, 0.654]
    """
    fit = need(x, HasEstimates, "coeftest")
    estimates = _chosen_estimates(fit, vcov, df, options)
    columns, values = estimates.tests()
    table = CoefficientTests(values, index=label_index(estimates.names), columns=label_index(columns), copy=False)
    table._rows = fit.nobs()
    at_hand = isinstance(fit, HasLikelihood) and fit.frame is not None and not fit.frame.partitioned
    table._likelihood = need(fit, HasLikelihood, "coeftest").logLik() if at_hand else None
    table.df, table.note = estimates.df, x.covariance_note if vcov is None and not options else None
    return table


def coefci(
    x: Model,
    parm: Parm = None,
    level: float = 0.95,
    vcov: Any = None,
    df: float | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Wald intervals for the coefficients named in `parm`, or all; the other arguments are those of `coeftest`.

    >>> coefci(lm("mpg ~ wt", data("mtcars")), "wt", vcov=vcovHC).round(2)
        2.5 %  97.5 %
    wt  -6.85   -3.84
    """
    return _chosen_estimates(need(x, HasEstimates, "coefci"), vcov, df, options).intervals(parm, level)


def _chosen_estimates(fit: HasEstimates, vcov: Any, df: Any, options: dict[str, Any]) -> Estimates:
    if vcov is None:
        vcov = options.pop("vcov_", None)  # R's own spelling is `vcov.`
    if options and not callable(vcov):
        raise ArgumentError(f"{quoted(options)} would be passed to vcov=, which must then be a function such as vcovHC")
    if df is None:
        df = inf if isinstance(fit, HasFamily) else fit.wald_estimates().df if vcov is None else fit.wald_df
        df = fit.df_residual if isinstance(fit, HasSides) else df  # As in R, though their summaries have z tests.
        if not np.all(df):
            raise FitError("the fit has no residual degrees of freedom, so its coefficients have no standard errors")
    elif not isinstance(df, Real):
        raise ArgumentError(f"df={df!r} should be a number; 0 gives z tests")
    given = vcov(fit, **options) if callable(vcov) else vcov
    df = df if np.all(df > 0) else inf
    with np.errstate(invalid="ignore"):
        if fit.tests_all_parameters:
            errors = np.sqrt(chosen_parameter_covariance(fit, given).diagonal())
            return Estimates(fit.parameter_names, fit.parameters, errors, df)
        standard_errors = np.sqrt(chosen_covariance(fit, given).diagonal())
    if given is None or len(given) >= len(standard_errors):
        return Estimates(fit.coefficient_names, fit.estimates, standard_errors, df)
    kept = ~np.isnan(fit.estimates)
    return Estimates(fit.coefficient_names, fit.estimates, standard_errors, df).at(np.flatnonzero(kept))
