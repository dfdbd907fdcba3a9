"""The printed forms and tests that `lme` and `gls` share."""

from collections.abc import Mapping, Sequence
from math import nan
from typing import Any

import numpy as np
from scipy.special import chdtrc, fdtrc

from pyreg.base.arrays import Floats
from pyreg.base.call_site import name_of
from pyreg.base.errors import ArgumentError
from pyreg.base.labels import label_index
from pyreg.fit.capabilities import HasLikelihood
from pyreg.fit.comparable import incomparable, why_not_comparable
from pyreg.fit.model import need
from pyreg.fit.structures.groups import why_likelihoods_differ
from pyreg.inference.influence.abbreviation import abbreviate
from pyreg.report.base import Report
from pyreg.report.fits import QUARTILES, LeftAligned, named_numbers
from pyreg.report.layout import Cells
from pyreg.report.markup import Part
from pyreg.report.numbers import format_number, format_numbers, round_all, zap_small
from pyreg.report.settings import shown_digits
from pyreg.report.tables import PrintedFrame, RMatrix


class NlmeTable(PrintedFrame):
    """A table whose p-values have four decimals, and whose gaps are blank."""

    _metadata = ["heading"]  # noqa: RUF012
    heading: Sequence[str] = ()

    def cells(self) -> Cells:
        columns = []
        for name, column in self.items():
            values = column.dropna().tolist()
            if name == "p-value":
                rounded = round_all(values, 4)
                shown = iter(format_numbers([p for p in rounded if p]))
                values = [next(shown) if p else "<.0001" for p in rounded]
            elif name != "Test":
                values = format_numbers(zap_small(values, shown_digits()))
            texts = iter(values)
            columns.append(["" if gap else next(texts) for gap in column.isna()])
        return Cells(list(self.index), list(self.columns), columns)

    def lines(self) -> list[str]:
        return [*self.heading, *self.cells().lines()]


def term_tests(fit: Any, df: Floats | None) -> NlmeTable:
    """Sequential F tests. `df` has each coefficient's; None stands for the residual's."""
    kept = ~np.isnan(fit.estimates)
    squares = (np.linalg.cholesky(np.linalg.inv(fit.parameter_covariance())).T @ fit.parameters) ** 2
    terms, first, counts = np.unique(fit.design.assign[kept], return_index=True, return_counts=True)
    ratios, below = np.add.reduceat(squares, first) / counts, fit.df_residual if df is None else df[kept][first]
    columns = {"numDF": counts} | ({} if df is None else {"denDF": below})
    labels = [("(Intercept)", *fit.terms.labels)[j] for j in terms]
    table = NlmeTable(columns | {"F-value": ratios, "p-value": fdtrc(counts, below, ratios)}, index=labels)
    table.heading = [f"Denom. DF: {below} "] if df is None else []
    return table


def model_tests(fits: Sequence[Any]) -> NlmeTable:
    """Each fit against the one before."""
    fits = [need(fit, HasLikelihood, "anova") for fit in fits]
    if reason := why_not_comparable(fits):
        raise incomparable(reason)
    if reason := why_likelihoods_differ(fits):
        raise ArgumentError(f'these models {reason}, so their likelihoods cannot be compared; use method="ML"')
    counts, values = np.array([[fit.logLik().df, fit.logLik()] for fit in fits]).T
    df = np.abs(np.diff(counts, prepend=counts[0]))
    ratios = np.where(df > 0, 2 * np.abs(np.diff(values, prepend=nan)), nan)
    columns = {"Model": range(1, len(fits) + 1), "df": counts, "AIC": [HasLikelihood.AIC(fit) for fit in fits]}
    columns |= {"BIC": [fit.BIC() for fit in fits], "logLik": values}
    if df.any():
        columns["Test"] = [f"{i} vs {i + 1}" if x else None for i, x in enumerate(df)]
        columns |= {"L.Ratio": ratios, "p-value": chdtrc(df, ratios)}
    return NlmeTable(columns, index=[name_of(fit) for fit in fits])


def heading(fit: Any, kind: str, lines: Mapping[str, Any]) -> str:
    shown = {**lines, "Data": fit.call.arguments["data"] or "NULL", "Subset": fit.call.arguments["subset"]}
    title = f"{kind} fit by {'REML' if fit.reml else 'maximum likelihood'}"
    return "\n".join([title, *(f"  {name}: {text} " for name, text in shown.items() if text is not None)])


def likelihood_line(fit: Any) -> str:
    return f"  Log-{'restricted-' * fit.reml}likelihood: {format_number(fit.logLik())}"


class NlmeSummary(Report):
    """`tTable` has the coefficients' tests. The fit gives the text around it, as `summary_parts`."""

    def __init__(self, fit: Any, with_df: bool) -> None:
        estimates = fit.wald_estimates()
        names, values = ["Value", "Std.Error", "t-value", "p-value"], estimates.tests()[1]
        if with_df:
            names, values = [*names[:2], "DF", *names[2:]], np.insert(values, 2, estimates.df, axis=1)
        self.tTable = self.coef = RMatrix(values, index=label_index(estimates.names), columns=label_index(names))
        self.sigma, self.logLik, self.AIC, self.BIC, self._fit = fit.sigma(), fit.logLik(), fit.AIC(), fit.BIC(), fit

    def parts(self) -> Sequence[Part]:
        fit, names = self._fit, list(self.tTable.index)
        criteria = Cells(
            [" "], ["AIC", "BIC", "logLik"], [[format_number(x)] for x in (self.AIC, self.BIC, self.logLik)]
        )
        columns = [
            format_numbers(round_all(x.tolist(), 4) if name == "p-value" else zap_small(x.tolist(), shown_digits()))
            for name, x in self.tTable.items()
        ]
        correlations: list[Part] = []
        if (p := len(names)) > 1:
            covariance = fit.parameter_covariance()
            scaled = covariance / np.sqrt(np.outer(covariance.diagonal(), covariance.diagonal()))
            texts = iter(format_numbers(round_all(scaled[np.triu_indices(p, 1)].tolist(), 3)))
            lower = [[next(texts) if i > j else "" for i in range(1, p)] for j in range(p - 1)]
            correlations = [" Correlation: ", LeftAligned(names[1:], abbreviate(names, 6)[:-1], lower)]
        quartiles = np.quantile(fit.residuals_of("pearson", False), QUARTILES).tolist()
        spread = named_numbers(["Min", "Q1", "Med", "Q3", "Max"], quartiles)
        return fit.summary_parts(criteria, Cells(names, list(self.tTable.columns), columns), correlations, spread)
