"""Tables of coefficients: Wald tests and intervals under any covariance, and faraway's short summary."""

from collections.abc import Sequence
from math import inf
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import checked, quoted
from pyreg.base.errors import ArgumentError, FitError, UnsupportedError
from pyreg.base.labels import label_index
from pyreg.fit.capabilities import Fit
from pyreg.fit.estimates import Estimates, tidy_frame
from pyreg.fit.requirements import need_fit, need_regression
from pyreg.fit.summary import wald_table
from pyreg.inference.influence.measures import estimable_names
from pyreg.inference.sandwich.white import chosen_covariance
from pyreg.models.glm.fit import GlmFit
from pyreg.models.lm.fit import LinearFit
from pyreg.models.lm.summary import LinearSummary
from pyreg.report.coefficients import coefficient_cells
from pyreg.report.fits import PartedReport
from pyreg.report.layout import Cells, frame_cells, label_texts
from pyreg.report.markup import Part
from pyreg.report.numbers import format_number, round_to
from pyreg.report.tables import PrintedFrame

__all__ = ["coefci", "coeftest", "sumary"]


class CoefficientTests(PrintedFrame):
    """The result of `coeftest`: a DataFrame that prints as R's does."""

    _metadata = ["df"]  # noqa: RUF012
    df: float = inf

    def _estimates(self) -> Estimates:
        return Estimates(label_texts(self.index), self["Estimate"].to_numpy(), self["Std. Error"].to_numpy(), self.df)

    def confint(self, parm: str | Sequence[str] | None = None, level: float = 0.95) -> pd.DataFrame:
        """The Wald intervals that go with the tests."""
        return self._estimates().intervals(parm, level)

    @checked
    def tidy(self, conf_int: bool = False, conf_level: float = 0.95, exponentiate: bool = False) -> pd.DataFrame:
        """The table with broom's column names."""
        return tidy_frame(self._estimates().wald_columns(conf_int, conf_level, exponentiate))

    def cells(self) -> Cells:
        if len(self.columns) != 4:  # the user has added or dropped a column
            return frame_cells(self)
        return coefficient_cells(label_texts(self.index), self.columns.tolist(), self.to_numpy().tolist(), digits=5)

    def lines(self) -> list[str]:
        return ["", self._heading(), "", *self.cells().lines(), ""]

    def parts(self) -> Sequence[Part]:
        return [self._heading(), self.cells()]

    def _heading(self) -> str:
        return f"{'z' if self.df == inf else 't'} test of coefficients:"


def coeftest(x: Any, vcov: Any = None, df: float | None = None, **options: Any) -> CoefficientTests:
    """Wald tests of the coefficients: t tests for lm and z tests for glm, unless `df` says otherwise (0 for z).

    `vcov` is a matrix, or a function of the fit such as `vcovHC`, which gets any further `options`.

    >>> coeftest(lm("mpg ~ wt", data("mtcars")), vcov=vcovHC, type="HC1")["Std. Error"].round(3).tolist()
    [2.195, 0.654]
    """
    estimates = _chosen_estimates(need_fit(x, "coeftest"), vcov, df, options)
    columns, values = wald_table(estimates.values, estimates.errors, estimates.df)
    table = CoefficientTests(values, index=label_index(estimates.names), columns=label_index(columns), copy=False)
    table.df = estimates.df
    return table


def coefci(
    x: Any,
    parm: str | Sequence[str] | None = None,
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
    return _chosen_estimates(need_fit(x, "coefci"), vcov, df, options).intervals(parm, level)


def _chosen_estimates(fit: Fit, vcov: Any, df: Any, options: dict[str, Any]) -> Estimates:
    if vcov is None:
        vcov = options.pop("vcov_", None)  # R's own spelling is `vcov.`
    if options and not callable(vcov):
        raise ArgumentError(f"{quoted(options)} would be passed to vcov=, which must then be a function such as vcovHC")
    if df is None:
        df = fit.wald_df if getattr(fit, "family", None) is None else inf
        if not df:
            raise FitError("the fit has no residual degrees of freedom, so its coefficients have no standard errors")
    elif not isinstance(df, Real):
        raise ArgumentError(f"df={df!r} should be a number; 0 gives z tests")
    given = vcov(fit, **options) if callable(vcov) else vcov
    with np.errstate(invalid="ignore"):
        errors = np.sqrt(chosen_covariance(fit, given).diagonal())
    df = df if df > 0 else inf
    if given is None or len(given) == len(errors):
        return Estimates(fit.coefficient_names, fit.estimates, errors, df)
    kept = ~np.isnan(fit.estimates)
    return Estimates(estimable_names(fit), fit.estimates[kept], errors[kept], df)


class ShortSummary(PartedReport):
    """The result of `sumary`. It has the fields of the full summary, such as `coefficients`."""

    def __init__(self, fit: LinearFit | GlmFit) -> None:
        self._fit = fit
        self._summary = LinearSummary(fit) if isinstance(fit, LinearFit) else fit.summary()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._summary, name)

    def parts(self) -> list[Part]:
        fit, kept = self._fit, self._fit.solution.kept
        columns, table = wald_table(fit.estimates[kept], fit.standard_errors(fit.dispersion)[kept], fit.wald_df)
        cells = coefficient_cells(estimable_names(fit), columns, table.tolist(), digits=5, stars=False, na="NaN")
        if isinstance(fit, GlmFit):
            dispersion = [] if fit.family.dispersion else [f"Dispersion parameter = {fit.dispersion:.5f}"]
            deviances = f"Deviance = {fit.deviance:.5f} Null Deviance = {fit.null_deviance:.5f}"
            difference = f"(Difference = {fit.null_deviance - fit.deviance:.5f}) "
            return [cells, "", *dispersion, f"n = {fit.nobs()} p = {fit.rank}", f"{deviances} {difference}"]
        aliased = len(fit.estimates) - fit.rank
        heading = [f"\nCoefficients: ({aliased} not defined because of singularities)"] if aliased else []
        fitness = f"Residual SE = {fit.sigma():.5f}, R-Squared = {format_number(round_to(self.r_squared, 2))}"
        return [*heading, cells, "", f"n = {fit.nobs()}, p = {fit.rank}, {fitness}"]


def sumary(object: Any) -> ShortSummary:
    """Faraway's short summary of an lm or glm: the coefficients, and a line on the fit.

    >>> sumary(lm("mpg ~ wt", data("mtcars")))
                Estimate Std. Error t value  Pr(>|t|)
    (Intercept)  37.2851     1.8776  19.858 < 2.2e-16
    wt           -5.3445     0.5591  -9.559 1.294e-10
    <BLANKLINE>
    n = 32, p = 2, Residual SE = 3.04588, R-Squared = 0.75
    """
    fit = need_regression(object, "sumary", 1)
    if not isinstance(fit, LinearFit | GlmFit):
        raise UnsupportedError(f"sumary() takes a fit from lm() or glm(); use summary() for {fit.call.function}()")
    return ShortSummary(fit)
