"""The printed forms of a Cox model."""

from collections.abc import Mapping
from math import exp

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from pyreg.base.arrays import Floats
from pyreg.base.labels import label_index
from pyreg.fit.call import CallLine
from pyreg.fit.estimates import Estimates
from pyreg.models.survival.base import digits_less, missing_note
from pyreg.models.survival.cox.model import CoxModel
from pyreg.models.survival.pairs import Pairs
from pyreg.report.base import Report
from pyreg.report.coefficients import coefficient_cells
from pyreg.report.layout import Cells
from pyreg.report.markup import Part
from pyreg.report.numbers import format_number, format_numbers, format_pvalues, round_to
from pyreg.report.series import PrintedSeries
from pyreg.report.settings import shown_digits
from pyreg.report.tables import RMatrix


def coefficient_table(fit: CoxModel, naive: Floats, last: str) -> RMatrix:
    """`naive` are the model's own standard errors, and `last` is the name of the column of p-values."""
    values, errors, z, p = fit.wald_estimates().tests()[1].T
    with np.errstate(over="ignore"):
        columns = {"coef": values, "exp(coef)": np.exp(values), "se(coef)": naive}
    if fit.is_robust:
        columns["robust se"] = np.nan_to_num(errors)
    columns |= {"z": z, last: p}
    return RMatrix(np.array(list(columns.values())).T, label_index(fit.coefficient_names), label_index(columns))


def _table_cells(table: pd.DataFrame, stars: bool | None, digits: int | None = None) -> Cells:
    z = table.shape[1] - 2
    rows = table.to_numpy().tolist()
    return coefficient_cells(
        table.index, table.columns, rows, estimate_columns=range(z), statistic_columns=[z], stars=stars, digits=digits
    )


def _rounded(x: float, places: int = 2, digits: int | None = None) -> str:
    return format_number(round_to(x, places), shown_digits(3, digits))


def _named(values: list[float], *names: str) -> PrintedSeries:
    return PrintedSeries(np.array(values, dtype=float), label_index(names))


def _counts(fit: CoxModel, indent: str) -> list[str]:
    omitted = [f"   ({missing_note(fit.frame.omitted)})"] if fit.frame.omitted else []
    return [f"{indent}n= {fit.n}, number of events= {fit.nevent} ", *omitted]


def fit_parts(fit: CoxModel, call: str, naive: Floats) -> list[Part]:
    if not fit.coefficient_names:
        count = f"n={fit.n} ({missing_note(fit.frame.omitted)})" if fit.frame.omitted else f"n= {fit.n} "
        return [f"Call:  {call}\n\nNull model\n  log likelihood= {format_number(fit.hazards.loglik)} \n  {count}"]
    ratio, digits = 2 * (fit.loglik[1] - fit.loglik[0]), shown_digits(given=digits_less(3))
    p = format_pvalues([chdtrc(fit.rank, ratio)], digits)[0]
    return [
        f"Call:\n{call}\n",
        _table_cells(coefficient_table(fit, naive, "p"), False, digits),
        f"\nLikelihood ratio test={_rounded(ratio, digits=digits)}  on {fit.rank} df, p={p}",
        *_counts(fit, ""),
    ]


class CoxSummary(Report):
    """The `coefficients`, their hazard ratios in `conf_int`, the `concordance`, and three tests of the whole model."""

    def __init__(
        self, fit: CoxModel, call: CallLine, naive: Floats, level: float, tests: Mapping[str, float], pairs: Pairs
    ) -> None:
        self._fit, self.call, self.n, self.nevent, self.loglik = fit, call, fit.n, fit.nevent, fit.loglik
        self.coefficients = self.coef = coefficient_table(fit, naive, "Pr(>|z|)")
        estimates: Estimates = fit.wald_estimates()
        percent = format_number(round_to(100 * level, 2))
        with np.errstate(over="ignore"):
            ratios = np.exp(np.column_stack([estimates.values, -estimates.values, estimates.limits(level, "conf_int")]))
        names = ["exp(coef)", "exp(-coef)", f"lower .{percent}", f"upper .{percent}"]
        self.conf_int = RMatrix(ratios, self.coef.index, label_index(names))

        def test(name: str, shown: float | None = None) -> pd.Series:
            values = [tests[name] if shown is None else shown, fit.rank, chdtrc(fit.rank, tests[name])]
            return _named(values, "test", "df", "pvalue")

        self.logtest, self.sctest = test("ratio"), test("score")
        self.waldtest = test("wald", round_to(tests["wald"], 2))
        self.robscore = test("robust") if fit.is_robust else None
        self.concordance = _named([pairs.share, pairs.variance**0.5], "C", "se(C)")
        shares = [1 - exp(-tests["ratio"] / fit.n), 1 - exp(2 * fit.loglik[0] / fit.n)]
        self.rsq = _named(shares, "rsq", "maxrsq")

    def parts(self) -> list[Part]:
        def p_value(test: pd.Series) -> str:
            return "p=" + format_pvalues([test["pvalue"]], max(1, shown_digits(3) - 4))[0]

        tests = {"Likelihood ratio test": self.logtest, "Wald test": self.waldtest, "Score (logrank) test": self.sctest}
        lines = [
            f"{name:21}= {_rounded(x['test'])}  on {self._fit.rank} df,   {p_value(x)}" for name, x in tests.items()
        ]
        if self.robscore is not None:
            lines[-1] += f",   Robust = {_rounded(self.robscore['test'])}  {p_value(self.robscore)}"
            lines += [
                "\n  (Note: the likelihood ratio and score tests assume independence of",
                "     observations within a cluster, the Wald and robust score tests do not).",
            ]
        else:
            lines.append("")
        ratios = [format_numbers(column, shown_digits(3)) for column in self.conf_int.to_numpy().T.tolist()]
        share, error = self.concordance
        return [
            f"Call:\n{self.call}\n",
            *_counts(self._fit, "  "),
            "",
            _table_cells(self.coefficients, None),
            "",
            Cells(self._fit.coefficient_names, list(self.conf_int.columns), ratios),
            f"\nConcordance= {_rounded(share, 3)}  (se = {_rounded(error, 3)} )",
            "\n".join(lines),
        ]
