"""The summaries and Wald tests of regression quantiles."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import fdtrc

from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError
from pyreg.fit.call import CallLine
from pyreg.fit.comparable import check_alike, model_list
from pyreg.fit.estimates import wald_quantile
from pyreg.models.rq.plot import plot_coefficients
from pyreg.report.base import Report
from pyreg.report.fits import coefficient_vector
from pyreg.report.markup import Part
from pyreg.report.numbers import format_number, round_all
from pyreg.report.rounded import rounded_cells
from pyreg.report.tables import AnovaTable, RMatrix

TITLE = "Quantile Regression Analysis of Deviance Table\n"


class QuantileSummary(Report):
    """R's `summary.rq`: `coefficients`, `tau` and `rdf`; `cov` unless by ranks, and the bootstrap's draws as `B`."""

    def __init__(self, call: CallLine, tau: float, rdf: int, table: RMatrix, digits: int) -> None:
        self.call, self.tau, self.rdf, self._digits = call, tau, rdf, digits
        self.coefficients = self.coef = table
        self.cov: RMatrix | None = None
        self.B: Floats | None = None

    def parts(self) -> list[Part]:
        table, largest = self.coefficients, sys.float_info.max
        names, values = list(table.index), table.to_numpy().clip(-largest, largest)  # R's way to print no limit
        if table.shape == (1, 3):  # R shows no limits for a lone coefficient.
            shown = coefficient_vector(names, round_all(values[0, :1].tolist(), self._digits), 7, gap=1)
        else:
            shown = rounded_cells(names, list(table.columns), values, self._digits)
        return [f"\nCall: {self.call}\n\ntau: [1] {format_number(self.tau, self._digits)}\n\nCoefficients:", shown]


class QuantileSummaries(Report, tuple[QuantileSummary, ...]):
    """A summary for each `tau`, in rising order."""

    def parts(self) -> list[Part]:
        return [part for summary in self for part in summary.parts()]

    def plot(self, *, ax: Any = None) -> Any:
        """Each coefficient against `tau`, within its limits by ranks, or else a 90% band."""
        values, second, third = np.array([summary.coefficients.to_numpy()[:, :3] for summary in self]).T
        half = wald_quantile(0.9, np.inf) * second
        bands = np.array([second, third] if self[0].cov is None else [values - half, values + half])
        return plot_coefficients([each.tau for each in self], list(self[0].coefficients.index), values, bands, ax)


def wald_table(tests: Sequence[tuple[Floats, Floats, int]], names: Sequence[Any], heading: str) -> AnovaTable:
    """A row for each test that some values, with a covariance and residual degrees of freedom, are all zero."""
    dfs, left = np.array([(len(values), df) for values, _, df in tests]).T
    ratios = np.array([values @ np.linalg.solve(covariance, values) for values, covariance, _ in tests]) / dfs
    columns = {"Df": dfs, "Resid Df": left, "F value": ratios, "Pr(>F)": fdtrc(dfs, left, ratios)}
    return AnovaTable.of(columns, names, [TITLE, heading])


def nested_table(fits: Sequence[Any], se: str) -> AnovaTable:
    """The largest model against each of the others."""
    check_alike(fits)
    largest, *others = fits = sorted(fits, key=lambda fit: -fit.rank)
    covariance, names, tests = largest.covariance_by(se), largest.coefficient_names, []
    for fit in others:
        if not set(fit.coefficient_names) < set(names):
            raise ArgumentError(f"the models are not nested: {fit.formula} should be a part of {largest.formula}")
        extra = [j for j, name in enumerate(names) if name not in fit.coefficient_names]
        tests.append((largest.estimates[extra], covariance[np.ix_(extra, extra)], largest.df_residual))
    return wald_table(tests, range(1, len(fits)), model_list(fit.formula for fit in fits))


def joint_covariance(fits: Sequence[Any], se: str) -> Floats:
    """That of one model's coefficients at several quantiles, in turn."""
    roots = [(fit.tau, fit.sandwich_root(se)) for fit in fits]
    return np.block([[(min(s, t) - s * t) * a @ b.T for t, b in roots] for s, a in roots])


def slopes_table(fits: Sequence[Any], se: str, joint: bool) -> AnovaTable:
    """Whether the slopes are the same at every quantile."""
    check_alike(fits)
    first, count = fits[0], len(fits)
    names, skip = first.coefficient_names, int(first.design.intercept)
    if any(fit.coefficient_names != names for fit in fits) or len({fit.tau for fit in fits}) < count:
        raise ArgumentError("anova() takes nested models at one tau, or one model at different values of tau")
    if len(names) == skip:
        raise ArgumentError("the model has no slopes to compare")
    values, covariance = np.concatenate([fit.estimates for fit in fits]), joint_covariance(fits, se)
    slopes, steps = np.eye(len(names))[skip:], np.diff(np.eye(count), axis=0)
    contrasts = [np.kron(steps, chosen) for chosen in ([slopes] if joint else slopes[:, None])]
    tests = [(c @ values, c @ covariance @ c.T, count * first.nobs() - len(c)) for c in contrasts]
    kind = "Joint Test of Equality of" if joint else "Tests of Equality of Distinct"
    taus = " ".join(format_number(fit.tau) for fit in fits)
    heading = f"Model: {first.formula}\n{kind} Slopes: tau in {{  {taus}  }}\n"
    return wald_table(tests, [1] if joint else names[skip:], heading)
