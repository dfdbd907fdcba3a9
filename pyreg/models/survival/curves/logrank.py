"""The log-rank test and its weighted kin, Harrington and Fleming's G-rho family."""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from pyreg.base.arguments import checked, defaults_of
from pyreg.base.errors import ArgumentError, DataError, LimitError
from pyreg.base.labels import label_index
from pyreg.design.frame import Frame
from pyreg.fit.call import CallLine, record_call
from pyreg.fit.estimates import one_row
from pyreg.language.terms import Formula
from pyreg.models.survival.base import cross_products, independent_columns, inverse, missing_note
from pyreg.models.survival.curves.estimates import grouped_frame, groups_of
from pyreg.models.survival.groups import strata_of
from pyreg.models.survival.response import follow_up
from pyreg.models.survival.risk_sets import RiskSets
from pyreg.report.arrays import RVector
from pyreg.report.base import Report
from pyreg.report.layout import Cells
from pyreg.report.markup import Part
from pyreg.report.numbers import format_number, format_numbers, format_pvalues, round_to
from pyreg.report.series import PrintedSeries
from pyreg.report.settings import shown_digits
from pyreg.report.tables import RFrame
from pyreg.values.convert import as_factor

_MOST_GROUPS = 1000
_MOST_COUNTS = 100_000_000


@checked
def survdiff(
    formula: str | Formula, data: Any = None, subset: Any = None, na_action: Any = None, rho: float = 0
) -> "LogRankTest":
    """Test that groups have one survival curve, within any `strata`. `rho=1` gives early times more weight.

    >>> round(survdiff("Surv(time, status) ~ sex", data("lung")).pvalue, 4)
    0.0013
    """
    if not isinstance(rho, Real) or not np.isfinite(float(rho)):
        raise ArgumentError(f"rho={rho!r} should be a number")
    frame = grouped_frame("survdiff", formula, data, subset=subset, na_action=na_action)
    given = {"formula": frame.inputs.formula, "data": data, "subset": subset, "na_action": na_action, "rho": rho}
    return LogRankTest(frame, record_call("survdiff", given, defaults_of(survdiff)), rho)


class LogRankTest(Report):
    """Each group's size `n` and its events, `obs` and `exp`; their covariance `var`; and `chisq` with its `pvalue`."""

    def __init__(self, frame: Frame, call: CallLine, rho: float) -> None:
        times, groups, strata = follow_up(frame, "survdiff", ["right"]), groups_of(frame), strata_of(frame)
        if groups is None or len(groups.levels) < 2:
            raise DataError("survdiff() needs two or more groups to compare, as in Surv(time, status) ~ group")
        if not times.event.any():
            raise DataError("there are no events in the rows used, so the groups cannot be compared")
        self.call, self._omitted, count = call, frame.omitted, len(groups.levels)
        sets = RiskSets(times, None if strata is None else strata.codes)
        if count > _MOST_GROUPS or count * sets.cells > _MOST_COUNTS:
            raise LimitError(f"{count:,} groups are too many to compare; for a numeric variable, use coxph()")
        by_group = np.column_stack([sets.sums((groups.codes == k).astype(float))[0] for k in range(count)])
        at_risk, events, weights = by_group.sum(axis=1), sets.counts, np.ones(sets.cells)
        if rho:
            # Only a stratum's last cell can empty its risk set, and no weight depends on that one.
            logs = np.log1p(-np.where(events < at_risk, events / at_risk, 0))
            weights = np.exp(rho * (sets.running(logs) - logs))
        shares = by_group / at_risk[:, None]
        observed = np.bincount(groups.codes[sets.deaths], weights[sets.death_cells], count)
        expected = weights * events @ shares
        spread = weights**2 * events * (at_risk - events) / np.maximum(at_risk - 1, 1)
        variance = np.diag(spread @ shares) - cross_products(shares, spread)
        kept = independent_columns(variance, spread @ shares)
        if not len(kept):
            raise DataError("no two groups are at risk at the time of an event, so they cannot be compared")
        gaps, self.df = (observed - expected)[kept], len(kept)
        self.chisq = float(gaps @ inverse(variance[np.ix_(kept, kept)]) @ gaps)
        self.pvalue = float(chdtrc(self.df, self.chisq))
        self.n = PrintedSeries(np.bincount(groups.codes), label_index(groups.levels))
        labels, examples = frame.terms.labels, np.unique(groups.codes, return_index=True)[1]
        factors = {label: as_factor(frame.values[label]) for label in frame.values if label in labels}
        self._groups: dict[str, Any] = {
            label: [factor.levels[code] for code in factor.codes[examples]] for label, factor in factors.items()
        }
        self.obs, self.exp, self.var = observed.view(RVector), expected.view(RVector), variance.view(RVector)

    def tidy(self) -> pd.DataFrame:
        """A row for each group."""
        columns = self._groups | {"N": self.n.to_numpy(float), "obs": self.obs, "exp": self.exp}
        return RFrame({name: np.asarray(x) for name, x in columns.items()}, pd.RangeIndex(1, len(self.n) + 1))

    def glance(self) -> pd.DataFrame:
        """The test in one row."""
        return one_row({"statistic": self.chisq, "df": float(self.df), "p.value": self.pvalue})

    def parts(self) -> list[Part]:
        squares, digits = (self.obs - self.exp) ** 2, shown_digits(4)
        with np.errstate(all="ignore"):
            columns = [self.n, self.obs, self.exp, squares / self.exp, squares / np.diag(self.var)]
        texts = [format_numbers(np.asarray(column).tolist(), digits, na="NaN") for column in columns]
        omitted = [f"n={self.n.sum()}, {missing_note(self._omitted)}.\n"] if self._omitted else []
        chisq, p = format_number(round_to(self.chisq, 1), digits), format_pvalues([self.pvalue], max(1, digits - 4))[0]
        return [
            f"Call:\n{self.call}\n",
            *omitted,
            Cells(list(self.n.index), ["N", "Observed", "Expected", "(O-E)^2/E", "(O-E)^2/V"], texts),
            f"\n Chisq= {chisq}  on {self.df} degrees of freedom, p= {p} ",
        ]
