"""A mixed model as lme4 and lmerTest print it, and as a tidy table."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import match_option
from pyreg.base.labels import label_index
from pyreg.fit.capabilities import HasEstimates
from pyreg.fit.estimates import tidy_frame
from pyreg.inference.influence.abbreviation import abbreviate
from pyreg.language.deparse import deparse
from pyreg.models.mixed.effects import VarianceComponents, spreads
from pyreg.models.mixed.groups import spelt_out
from pyreg.report.base import Report
from pyreg.report.coefficients import coefficient_cells
from pyreg.report.fits import QUARTILES, LeftAligned, coefficient_vector, quartile_text
from pyreg.report.layout import WIDTH, vector_lines
from pyreg.report.markup import Part
from pyreg.report.numbers import format_number, format_numbers, round_all, round_to, signif
from pyreg.report.settings import Digits, check_digits, printing_with, shown_digits
from pyreg.report.tables import RMatrix

_MOST_CORRELATED = 12


def formula_text(fit: Any) -> str:
    return deparse(spelt_out(fit.formula).as_node())


def _heading(fit: Any, title: str) -> str:
    formula = repr(spelt_out(fit.formula)).replace("\n", " \n")
    lines = [title, "Formula: " + ("\n" if len(formula.partition("\n")[0]) + 9 > WIDTH else "") + formula]
    for name in ("data", "weights", "offset", "control", "subset"):
        if (text := fit.call.arguments.get(name)) is not None:
            lines.append(f"{name.title():>7}: {text}")
    return "\n".join(lines)


def _criteria(fit: Any, decimals: int) -> str:
    if fit.reml:
        return f"REML criterion at convergence: {format_number(round_to(fit.point.value, decimals))}"
    likelihood = fit.logLik()
    texts = format_numbers(round_all([fit.AIC(), fit.BIC(), likelihood, -2 * likelihood], decimals))
    return "\n".join(vector_lines(["AIC", "BIC", "logLik", "-2*log(L)", "df.resid"], [*texts, str(fit.df_residual)]))


def _counts(fit: Any) -> str:
    groups = "; ".join(f"{name}, {count}" for name, count in fit.group_counts.items())
    line = f"Number of obs: {fit.nobs()}, groups:  "
    return line + "\n" * (len(line + groups) > WIDTH) + groups


def _doubts(fit: Any, brief: bool) -> list[str]:
    lines = []
    if dropped := len(fit.estimates) - fit.rank:
        what = "1 column / coefficient" if dropped == 1 else f"{dropped} columns / coefficients"
        lines += ["fit warnings:", f"fixed-effect model matrix is rank deficient so dropping {what}"]
    if not fit.converged:
        lines.append("Model failed to converge")
    elif fit.singular_terms(1e-4):
        lines.append("boundary (singular) fit: see help('isSingular')" + "\n" * (not brief))
    return lines


def fit_parts(fit: Any) -> list[Part]:
    fixed: list[Part] = ["No fixed effect coefficients"]
    if fit.rank:
        # Balanced data give ties, such as 1527.5, which rounding error should not break.
        fixed = [
            "Fixed Effects:",
            coefficient_vector(fit.parameter_names, [signif(x, 13) for x in fit.parameters.tolist()]),
        ]
    with printing_with(None):  # The criteria follow the option alone.
        head = [_heading(fit, fit.title), _criteria(fit, 4), "Random effects:"]
    return [*head, VarianceComponents.of(fit).cells(shown_digits(3)), _counts(fit), *fixed, *_doubts(fit, True)]


class MixedSummary(Report):
    """The summary of a mixed model: `coefficients`, `varcor`, `sigma`, `logLik`, `ngrps` and `vcov`."""

    _digits = Digits(3)

    def __init__(
        self, fit: Any, tested: bool, correlation: bool | None, digits: int | None, stars: bool | None
    ) -> None:
        self._fit, self._tested, self._digits, self._stars = fit, tested, check_digits(digits), stars
        self._correlation = fit.rank <= _MOST_CORRELATED if correlation is None else correlation
        estimates = fit.wald_estimates() if tested else HasEstimates.wald_estimates(fit)
        if fit.rank < len(fit.estimates):
            estimates = estimates.at(fit.solution.kept)
        names, values = estimates.tests()
        if tested:
            names, values = [*names[:2], "df", *names[2:]], np.insert(values, 2, estimates.df, axis=1)
        elif fit.family is None:
            names, values = [*names[:2], "t value"], values[:, :3]
        self.coefficients = self.coef = RMatrix(values, index=label_index(estimates.names), columns=label_index(names))
        self.sigma, self.ngrps = fit.sigma(), fit.group_counts

    @cached_property
    def varcor(self) -> VarianceComponents:
        return VarianceComponents.of(self._fit)

    @property
    def logLik(self) -> float:
        return self._fit.logLik()

    @property
    def vcov(self) -> pd.DataFrame:
        return self._fit.vcov()

    def parts(self) -> Sequence[Part]:
        fit, digits, table, title = self._fit, self._digits, self.coefficients, self._fit.title
        if self._tested:
            ending = "method [\nlmerModLmerTest]" if fit.reml else "\n  method [lmerModLmerTest]"
            title = f"{title.partition(' [')[0]}. t-tests use Satterthwaite's{' ' * fit.reml}{ending}"
        parts: list[Part] = [_heading(fit, title), "", _criteria(fit, 1), ""]
        if not fit.frame.partitioned:
            scaled = fit.residuals_of("pearson", False).to_numpy()[fit.weights_or_ones() > 0] / self.sigma
            parts += ["Scaled residuals: ", quartile_text(np.quantile(scaled, QUARTILES).tolist(), digits), ""]
        parts += ["Random effects:", self.varcor.cells(digits, ("Variance", "Std.Dev.")), _counts(fit)]
        if fit.rank:
            place = 2 + self._tested
            options = {"estimate_columns": range(place), "statistic_columns": [place], "has_pvalue": table.shape[1] > 3}
            rows = table.to_numpy().tolist()
            cells = coefficient_cells(table.index, table.columns, rows, digits=digits, stars=self._stars, **options)
            parts += ["", "Fixed effects:", cells]
        if self._correlation and (p := fit.rank) > 1:
            texts = format_numbers(round_all(spreads(fit.parameter_covariance())[1].ravel().tolist(), 3), nsmall=3)
            columns = [[texts[i * p + j] * (i > j) for i in range(1, p)] for j in range(p - 1)]
            names = abbreviate(fit.parameter_names, 11)
            parts += ["", "Correlation of Fixed Effects:", LeftAligned(names[1:], abbreviate(names, 6)[:-1], columns)]
        return parts + _doubts(fit, False)


def tidy_mixed(fit: Any, conf_int: bool, level: float, exponentiate: bool, effects: Any) -> pd.DataFrame:
    kinds = [match_option("effects", kind, ("fixed", "ran_pars")) for kind in np.atleast_1d(effects).tolist()]
    tables = []
    if "fixed" in kinds:
        estimates = fit.wald_estimates().at(fit.solution.kept)
        tables.append(tidy_frame(estimates.wald_columns(conf_int, level, exponentiate)))
        if fit.family is None:
            tables[0].insert(4, "df", estimates.df)
        tables[0].insert(0, "effect", "fixed")
    if "ran_pars" in kinds:
        rows = VarianceComponents.of(fit).as_data_frame()
        terms = [
            "sd__Observation" if pd.isna(a) else f"sd__{a}" if pd.isna(b) else f"cor__{a}.{b}"
            for a, b in zip(rows["var1"], rows["var2"], strict=True)
        ]
        tables.append(
            pd.DataFrame({"effect": "ran_pars", "group": rows["grp"], "term": terms, "estimate": rows["sdcor"]})
        )
    table = pd.concat(tables)
    if "group" in table:
        table.insert(1, "group", table.pop("group"))
    return table.set_axis(pd.RangeIndex(1, len(table) + 1))
