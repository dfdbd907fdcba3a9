"""The summary of a table of counts."""

from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from scipy import special

from pyreg.rbase.layouts import ManyWayTable, unpacked
from pyreg.report.base import Report
from pyreg.report.numbers import format_number, format_pvalues
from pyreg.report.printed import OneWayTable, TwoWayTable
from pyreg.report.settings import SETTINGS


@dataclass(repr=False)
class TableSummary(Report):
    """Pearson's test that all the factors are independent."""

    n_vars: int
    n_cases: float
    statistic: float
    parameter: int
    p_value: float
    approx_ok: bool

    def lines(self) -> list[str]:
        lines = [f"Number of cases in table: {format_number(self.n_cases)} ", f"Number of factors: {self.n_vars} "]
        if self.n_vars == 1:
            return lines
        digits = max(1, SETTINGS.digits - 3)
        decimals = round(digits - np.log10(self.statistic)) if self.statistic > 0 else 0
        statistic = format_number(round(self.statistic, max(0, decimals)))
        p_value = format_pvalues([self.p_value], digits, eps=0)[0]
        lines += [
            "Test for independence of all factors:",
            f"\tChisq = {statistic}, df = {self.parameter}, p-value = {p_value}",
        ]
        return lines if self.approx_ok else [*lines, "\tChi-squared approximation may be incorrect"]


def summarise_table(x: Any) -> TableSummary:
    counts, _ = unpacked(x, "summary")
    total, axes = counts.sum(), range(counts.ndim)
    with np.errstate(all="ignore"):
        expected = total * reduce(np.multiply.outer, [np.einsum(counts, axes, [axis]) / total for axis in axes])
        statistic = float(((counts - expected) ** 2 / expected).sum())
    df = counts.size - 1 - sum(counts.shape) + counts.ndim
    return TableSummary(counts.ndim, total, statistic, df, special.chdtrc(df, statistic), bool((expected >= 5).all()))


def is_table(x: Any) -> bool:
    """Whether R has it as a table, and not as what `tapply` or `array` gives."""
    return isinstance(x, TwoWayTable) or type(x) is ManyWayTable or (isinstance(x, OneWayTable) and x.always_titled)
