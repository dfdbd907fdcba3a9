"""`survreg`, with its tests and tables."""

from collections.abc import Sequence
from itertools import pairwise
from math import nan
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from pyreg.base.arguments import checked, match_option
from pyreg.base.errors import ArgumentError
from pyreg.fit.comparable import check_alike
from pyreg.fit.estimates import Estimates, one_row, tidy_frame
from pyreg.language.deparse import deparse
from pyreg.language.terms import Formula
from pyreg.models.survival.base import digits_less, missing_note
from pyreg.models.survival.parametric.model import ParametricModel
from pyreg.report.base import Report
from pyreg.report.coefficients import coefficient_cells
from pyreg.report.fits import LeftAligned, coefficient_vector, named_numbers
from pyreg.report.markup import Part
from pyreg.report.numbers import format_number, format_numbers, format_pvalues, round_all, round_to, signif
from pyreg.report.settings import shown_digits
from pyreg.report.tables import AnovaTable, RFrame, RMatrix


@checked
def survreg(
    formula: str | Formula,
    data: Any = None,
    weights: Any = None,
    subset: Any = None,
    na_action: Any = None,
    dist: str = "weibull",
    init: Any = None,
    scale: float = 0,
    control: dict[str, float] | None = None,
    *,
    robust: bool | None = None,
    cluster: str | None = None,
) -> "SurvregFit":
    """Fit an accelerated failure time model to times that are censored on the right, on the left or to intervals.

    `dist` is "weibull", "exponential", "rayleigh", "lognormal" or "loglogistic"; or, with no log taken, "gaussian",
    "logistic", "extreme" or "t". A `scale` above zero is held fixed, and each level of `strata(g)` has its own.
    `control` may set `maxiter` and `rel_tolerance`.

    >>> round(survreg("Surv(time, status) ~ age + sex", data("lung")).scale, 4)
    0.7541
    """
    return SurvregFit.called(survreg, locals())


class SurvregFit(ParametricModel):
    """The result of `survreg`. Under a log, a coefficient's exponential is a ratio of times, not of hazards.

    >>> survreg("Surv(time, status) ~ age", data("lung"), dist="exponential").scale
    1.0
    """

    plumbing = "all_estimates scale_text likelihood_lines count_line ratio_test"

    def all_estimates(self, naive: bool = False) -> Estimates:
        """The coefficients and then the log scales, under the names that R's summary gives them."""
        names = self.scale_names if self.strata_factor is None else self.strata_factor.levels
        errors = np.sqrt(self.with_aliased(self._naive if naive else self._variance).diagonal())
        return Estimates([*self.coefficient_names, *names], np.append(self.estimates, self._log_scales), errors)

    def ratio_test(self) -> tuple[float, int, float]:
        """Against an intercept alone: the statistic, its degrees of freedom and its p-value."""
        statistic, df = 2 * float(self.loglik[1] - self.loglik[0]), len(self.solution.kept) - 1
        return statistic, df, float(chdtrc(df, max(statistic, 0))) if df > 0 else nan

    def scale_text(self, digits: int | None, sign: str = "=") -> str:
        if self.strata_factor is not None:
            return "\nScale:\n" + named_numbers(self.scale.index, self.scale.tolist(), digits)
        return f"\nScale{' fixed at' if self.problem.scale else sign} {format_number(self.scale, digits)} "

    def likelihood_lines(self, in_summary: bool) -> list[str]:
        (null, own), (statistic, df, p) = (format_number(round_to(x, 1)) for x in self.loglik), self.ratio_test()
        lines = [f"Loglik(model)= {own}   Loglik(intercept only)= {null}"]
        if df > 0:
            shown = format_number(signif(p, 2)) if in_summary else format_pvalues([p], digits_less(4))[0]
            lines.append(f"\tChisq= {format_number(round_to(statistic, 2))} on {df} degrees of freedom, p= {shown} ")
        return lines

    def count_line(self) -> str:
        rows, omitted = self.frame.rows, self.frame.omitted
        return f"n={rows} ({missing_note(omitted)})" if omitted else f"n= {rows} "

    def _heading(self) -> str:
        aliased = int(np.isnan(self.estimates).sum())
        return "Coefficients:" + f" ({aliased} not defined because of singularities)" * (aliased > 0)

    def parts(self) -> Sequence[Part]:
        return [
            f"Call:\n{self.shown_call()}\n",
            self._heading(),
            coefficient_vector(self.coefficient_names, self.estimates.tolist(), shown_digits(), gap=1),
            self.scale_text(None),
            "\n".join(["", *self.likelihood_lines(False), self.count_line()]),
        ]

    @checked
    def summary(self, correlation: bool = False) -> Any:
        """A Wald test of each coefficient and log scale, and a likelihood ratio test of the whole model."""
        return SurvregSummary(self, correlation)

    def anova(self, *others: Any, test: str | bool | None = "Chisq") -> pd.DataFrame:
        """Likelihood ratio tests of the terms in turn, or between nested fits."""
        fits = [self, *others]
        check_alike(fits)
        if any(fit.is_robust for fit in fits):
            raise self.lacks("likelihood ratio tests, as its errors are robust; use waldtest() or linearHypothesis()")
        if others:
            if len({(fit.distribution.errors, fit.distribution.is_logged) for fit in fits}) > 1:
                raise ArgumentError("fits with these distributions are not nested; compare them by AIC()")
            deviances, ranks = np.array([(-2 * fit.loglik[1], fit.rank) for fit in fits]).T
        else:
            submodels, ends = self.submodels(self.frame, self.design), [span.stop for span in self.design.spans]
            scores = [submodels.score(range(end)) for end in [int(self.design.intercept), *ends]]
            deviances, ranks = np.array([(score.deviance, score.rank) for score in scores]).T
        df, drops = np.diff(ranks, prepend=nan), -np.diff(deviances, prepend=nan)
        changes, levels = {"Df": df, "Deviance": drops}, {"Resid. Df": self.frame.rows - ranks, "-2*LL": deviances}
        tests = {}
        if test is not False and (test in (None, True) or match_option("test", test, ("Chisq", "none")) == "Chisq"):
            tests["Pr(>Chi)"] = np.where(df == 0, nan, chdtrc(np.abs(df), np.abs(drops)))
        if others:
            names = {"Terms": [deparse(fit.formula.rhs) for fit in fits]}
            steps = {"Test": ["", *(_change(k, *pair) for k, pair in enumerate(pairwise(fits), 1))]}
            return RFrame(names | levels | steps | changes | tests, pd.RangeIndex(1, len(fits) + 1))
        scale = f"Scale fixed at {format_number(self.scale)}" if self.problem.scale else "Scale estimated"
        heading = ["Analysis of Deviance Table\n", " distribution with  link\n", f"Response: {self.terms.response}\n"]
        heading += [f"{scale}\n", "Terms added sequentially (first to last)"]
        return AnovaTable.of(changes | levels | tests, ["NULL", *self.terms.labels], heading)

    @checked
    def tidy(self, conf_level: float = 0.95, conf_int: bool = False, *, exponentiate: bool = False) -> pd.DataFrame:
        """broom's columns, for the coefficients and the log scales; `exponentiate` gives ratios of times."""
        columns = self.all_estimates().wald_columns(conf_int, conf_level, exponentiate)
        for end in ("conf.low", "conf.high")[: 2 * conf_int]:
            columns[end][len(self.estimates) :] = nan
        return tidy_frame(columns)

    def glance(self) -> pd.DataFrame:
        """The fit in one row, with broom's columns."""
        statistic, _, p = self.ratio_test()
        row = {"iter": self.iter, "df": self.rank, "statistic": statistic, **self.likelihood_measures()}
        return one_row(row | {"df.residual": self.df_residual, "nobs": self.frame.rows, "p.value": p})


def _change(place: int, before: SurvregFit, after: SurvregFit) -> str:
    """What distinguishes a model from the one before it."""
    added = [f"+{label}" for label in after.terms.labels if label not in before.terms.labels]
    dropped = [f"-{label}" for label in before.terms.labels if label not in after.terms.labels]
    return f"{place} vs. {place + 1}" if added and dropped else "".join(added + dropped) or "="


class SurvregSummary(Report):
    """The `table` of coefficients and log scales, and `chi`, the likelihood ratio against an intercept alone."""

    def __init__(self, fit: SurvregFit, correlation: bool = False) -> None:
        self._fit, self.call, self.scale, self.loglik, self.iter = (
            fit,
            fit.shown_call(),
            fit.scale,
            fit.loglik,
            fit.iter,
        )
        self.coefficients = self.coef = fit.coefficients
        self.n, self.chi, estimates = fit.frame.rows, fit.ratio_test()[0], fit.all_estimates()
        values, errors, z, p = estimates.tests()[1].T
        spreads = {"Std. Error": errors}
        if fit.is_robust:
            spreads = {"Std. Err": errors, "(Naive SE)": fit.all_estimates(naive=True).standard_errors}
        self.table = RMatrix({"Value": values, **spreads, "z": z, "p": p}, estimates.names)
        self.correlation = None
        if correlation:
            kept, names = ~np.isnan(values), np.array(estimates.names)[~np.isnan(values)].tolist()
            self.correlation = RMatrix(fit.parameter_covariance() / np.outer(errors[kept], errors[kept]), names, names)

    def parts(self) -> list[Part]:
        fit, table, z, digits = self._fit, self.table, self.table.shape[1] - 2, shown_digits(4)
        layout: Any = {"digits": digits, "estimate_columns": range(z), "statistic_columns": [z], "stars": False}
        lines = ["", fit.distribution.title, *fit.likelihood_lines(True)]
        lines += ["(Loglikelihood assumes independent observations)"] * fit.is_robust
        return [
            f"\nCall:\n{self.call}",
            coefficient_cells(table.index, table.columns, table.to_numpy().tolist(), **layout),
            fit.scale_text(digits),
            "\n".join([*lines, f"Number of Newton-Raphson Iterations: {self.iter} ", fit.count_line(), ""]),
            *self._correlation_parts(digits),
        ]

    def _correlation_parts(self, digits: int) -> list[Part]:
        if self.correlation is None or (count := len(self.correlation)) < 2:
            return []
        names, lower = list(self.correlation.index), self.correlation.to_numpy()[np.triu_indices(count, 1)]
        texts = iter(format_numbers(round_all(lower.tolist(), digits)))
        columns = [[next(texts) if i > j else "" for i in range(1, count)] for j in range(count - 1)]
        return ["Correlation of Coefficients:", LeftAligned(names[1:], names[:-1], columns), ""]
