"""The summary of two-stage least squares, with the tests of its instruments."""

from dataclasses import replace
from math import inf, nan
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc, fdtrc

from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, DataWarning, FitError, warn
from pyreg.fit.estimates import Estimates
from pyreg.fit.linear import numeric_response
from pyreg.fit.structures.absorption import leftover, regress
from pyreg.fit.summary import Summary
from pyreg.inference.sandwich.chosen import chosen_covariance, wald_for_zero
from pyreg.language.terms import expand_terms, read_formula
from pyreg.models.lm.fit import LinearFit
from pyreg.report.arrays import RVector
from pyreg.report.coefficients import coefficient_cells
from pyreg.report.fits import QUARTILE_NAMES, QUARTILES, named_numbers
from pyreg.report.markup import Part
from pyreg.report.numbers import format_number, format_pvalues, format_significant, signif
from pyreg.report.tables import RMatrix
from pyreg.values.kinds import Matrix

_COLUMNS = ["df1", "df2", "statistic", "p-value"]


def _f_row(statistic: float, df1: int, df2: int) -> list[float]:
    return [df1, df2, statistic, float(fdtrc(df1, df2, statistic))]


def _classical(fit: Any, kept: list[int], more: Floats, response: Floats) -> list[float]:
    small, large = fit.stages.fitted(kept, response), fit.stages.fitted(kept, response, more)
    df1, df2 = large.rank - small.rank, fit.nobs() - large.rank
    return _f_row((small.rss - large.rss) / df1 / (large.rss / df2) if df1 and df2 and large.rss else nan, df1, df2)


def _robust(fit: Any, kept: Floats, more: Floats, response: Floats, vcov: Any) -> list[float]:
    """The auxiliary regression is an `lm` on the fit's rows and data, so any function of a covariance can take it."""
    values = {"y": response, "x": Matrix(np.hstack([kept, more]))}
    values |= {} if fit.frame.weights is None else {"(weights)": fit.frame.weights}
    frame = replace(fit.frame, terms=expand_terms(read_formula("y ~ 0 + x"), None), values=values)
    auxiliary = LinearFit(frame, fit.call)
    tested = [j for j in auxiliary.solution.kept if j >= kept.shape[1]]
    statistic = wald_for_zero(auxiliary, chosen_covariance(auxiliary, vcov), tested)
    return _f_row(statistic / (len(tested) or nan), len(tested), auxiliary.df_residual)


def diagnose(fit: Any, vcov: Any) -> pd.DataFrame:
    """Tests of weak instruments, of the need for instruments (Wu-Hausman) and of their agreement (Sargan)."""
    stages = fit.stages
    endogenous, factor = stages.endogenous, stages.factor
    exogenous = [j for j in stages.x if j not in endogenous]
    if not endogenous:
        raise FitError("every regressor is among the instruments, so there is nothing to diagnose")
    if callable(vcov):
        x, weights, offset = stages.source.matrix(), fit.frame.weights, fit.frame.offset
        rows = [_robust(fit, x[:, exogenous], x[:, stages.z], x[:, j], vcov) for j in endogenous]
        firsts = [x[:, [*stages.z, j]].T for j in endogenous]
        errors = np.column_stack([leftover(columns, regress(columns, weights)) for columns in firsts])
        y = numeric_response(fit.frame) - (0 if offset is None else offset)
        rows.append(_robust(fit, x[:, stages.x], errors, y, vcov))
    else:
        if vcov is not None:
            warn("the diagnostics assume equal variances; give vcov= as a function to make them robust", DataWarning)
        rows = [_classical(fit, exogenous, factor[:, stages.z], factor[:, j]) for j in endogenous]
        rows.append(_classical(fit, stages.x, stages.basis @ (stages.basis.T @ factor[:, endogenous]), factor[:, -1]))
    spare = len(stages.z) - fit.rank
    sargan = fit.nobs() * np.sum((stages.basis.T @ stages.errors) ** 2) / stages.rss if spare and stages.rss else nan
    rows.append([spare, nan, sargan, chdtrc(spare, sargan)])
    weak = [f"Weak instruments ({stages.names[j]})" for j in endogenous] if len(rows) > 3 else ["Weak instruments"]
    return RMatrix(np.array(rows), index=[*weak, "Wu-Hausman", "Sargan"], columns=_COLUMNS)


class InstrumentedSummary(Summary):
    """Has `coefficients`, `sigma`, `r_squared`, `adj_r_squared`, `waldtest` and, if asked for, `diagnostics`."""

    _fit: Any

    def __init__(
        self,
        fit: Any,
        vcov: Any = None,
        df: Any = None,
        diagnostics: bool = False,
        digits: int | None = None,
        signif_stars: bool | None = None,
    ) -> None:
        if df is not None and not (isinstance(df, int | float | np.integer) and df >= 0):
            raise ArgumentError(f"df={df!r} should be a number of degrees of freedom; inf gives z tests")
        df = fit.df_residual if df is None else df or inf
        self._df = float(df)
        covariance, kept = chosen_covariance(fit, vcov), np.flatnonzero(~np.isnan(fit.estimates))
        estimates = Estimates(fit.coefficient_names, fit.estimates, np.sqrt(covariance.diagonal()), df)
        super().__init__(fit, estimates.at(kept), False, digits, signif_stars)
        _, self.r_squared, self.adj_r_squared, self.sigma = fit.measures().values()
        slopes = kept[int(fit.design.intercept) :]
        try:
            statistic = wald_for_zero(fit, covariance, slopes.tolist()) if len(slopes) else nan
        except FitError:
            statistic = nan
        if df == inf:
            wald = [statistic, chdtrc(len(slopes), statistic), len(slopes)]
        else:
            statistic /= len(slopes) or nan
            wald = [statistic, fdtrc(len(slopes), df, statistic), len(slopes), df]
        self.waldtest = np.array(wald).view(RVector)
        self.diagnostics = diagnose(fit, vcov) if diagnostics else None

    def parts(self) -> list[Part]:
        stages, digits, df = self._fit.stages, self._digits, format_number(self._df)
        quartiles = named_numbers(
            QUARTILE_NAMES, stages.source.quantiles(stages.predictor.pearson_residuals, QUARTILES), digits
        )
        shown: dict[str, Any] = {"digits": digits, "stars": self._stars}
        tests = self.diagnostics
        has_stars = tests is not None and bool((tests["p-value"] < 0.1).any())
        table = coefficient_cells(
            self._estimates.names, self._columns, self._table.tolist(), legend=not has_stars, **shown
        )
        parts: list[Part] = [f"\nCall:\n{self.call}\n", "Residuals:", quartiles, "", "Coefficients:", table]
        if tests is not None:
            rows = tests.to_numpy().tolist()
            parts += [
                "",
                "Diagnostic tests:",
                coefficient_cells(tests.index, _COLUMNS, rows, estimate_columns=(), **shown),
            ]
        statistic, chance, count = self.waldtest[:3]
        r2, adjusted, wald = (
            format_significant(x, digits, "NaN").rjust(digits + 1)
            for x in (self.r_squared, self.adj_r_squared, statistic)
        )
        on = f"{count:.0f}" if self._df == inf else f"{count:.0f} and {df}"
        return [
            *parts,
            f"\nResidual standard error: {format_number(signif(self.sigma, digits))} on {df} degrees of freedom",
            f"Multiple R-Squared: {r2},\tAdjusted R-squared: {adjusted} ",
            f"Wald test: {wald} on {on} DF,  p-value: {format_pvalues([chance], digits)[0]} ",
            "",
        ]
