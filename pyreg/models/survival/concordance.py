"""`concordance`: how often a fit, or a variable, puts a pair of rows in the order of their times."""

from typing import Any

import numpy as np

from pyreg.base.arguments import checked, defaults_of
from pyreg.base.errors import ArgumentError, DataError
from pyreg.design.frame import Frame, build_frame, keep_rows
from pyreg.design.inputs import gather
from pyreg.fit.call import CallLine, function_of, record_call
from pyreg.fit.model import need
from pyreg.language.terms import Formula
from pyreg.models.survival.base import CensoredFit, digits_less, missing_note
from pyreg.models.survival.groups import SURVIVAL, clusters_of, strata_of
from pyreg.models.survival.pairs import PAIR_KINDS, Pairs, count_pairs
from pyreg.models.survival.response import FollowUp, follow_up
from pyreg.models.survival.risk_sets import RiskSets
from pyreg.report.base import Report
from pyreg.report.numbers import format_number
from pyreg.report.series import PrintedSeries
from pyreg.report.settings import shown_digits
from pyreg.report.tables import RMatrix
from pyreg.values.convert import as_numbers, is_missing
from pyreg.values.kinds import Factor, Matrix

_MOST_STRATA_SHOWN = 10


@checked
def concordance(object: Any, data: Any = None, *, newdata: Any = None, reverse: bool = False) -> "Concordance":
    """Harrell's C, with its standard error: of a fit, on its own rows or on `newdata`; or of `y ~ x` in `data`.

    With a formula, a higher x should go with a longer time, or with `reverse` a shorter one.

    >>> round(concordance(coxph("Surv(time, status) ~ age + sex", data("lung"))).concordance, 4)
    0.6029
    """
    given = {"object": object, "data": data, "newdata": newdata, "reverse": reverse}
    call = record_call("concordance", given, defaults_of(concordance))
    if isinstance(object, str | Formula):
        if newdata is not None:
            raise ArgumentError("newdata= goes with a fit; a formula takes data=")
        frame = build_frame(gather(object, data, SURVIVAL))
        call = CallLine("concordance.formula", {**call.arguments, "object": frame.terms.formula()})
        return Concordance(call, frame, _formula_pairs(frame, reverse), strata_of(frame), frame.omitted)
    if data is not None or reverse:
        raise ArgumentError("data= and reverse= go with a formula; a fit takes newdata=")
    fit = need(object, CensoredFit, "concordance")
    frame = fit.frame_on(newdata, with_response=True)
    if newdata is not None:
        missing = np.any([is_missing(value) for value in frame.values.values()], axis=0)
        missing |= False if frame.incomplete is None else frame.incomplete
        if missing.all():
            raise DataError("newdata has no complete rows")
        frame = keep_rows(frame, np.flatnonzero(~missing))
        frame.incomplete = None
    kind = {"clogit": "coxph", "tobit": "survreg"}.get(function_of(fit), function_of(fit))
    strata = fit.strata_factor if kind == "coxph" else None
    return Concordance(CallLine(f"concordance.{kind}", call.arguments), frame, fit.pairs_on(frame), strata, 0)


def _formula_pairs(frame: Frame, reverse: bool) -> Pairs:
    if [len(term) for term in frame.terms.terms] != [1] or frame.terms.offsets:
        raise ArgumentError("concordance() takes a formula with one predictor, as in Surv(time, status) ~ score")
    if isinstance(frame.response, Matrix):
        times = follow_up(frame, "concordance")
    else:
        times = FollowUp(None, as_numbers(frame.response, "the response"), np.ones(frame.rows, bool))
    x, strata = as_numbers(frame.values[frame.terms.terms[0][0]], "the predictor"), strata_of(frame)
    sets = RiskSets(times, None if strata is None else strata.codes)
    return count_pairs(sets, x if reverse else -x, np.ones(frame.rows), clusters_of(frame, None))


class Concordance(Report):
    """The `concordance` with its variance `var`, and the `count` of each kind of pair."""

    def __init__(self, call: CallLine, frame: Frame, pairs: Pairs, strata: Factor | None, omitted: int) -> None:
        self.call, self.n, self._omitted = call, frame.rows, omitted
        self.concordance = self.coef = pairs.share
        self.var = self.vcov = pairs.variance
        self.count: Any = PrintedSeries(pairs.counts.sum(axis=0), list(PAIR_KINDS))
        if strata is not None and 1 < len(pairs.counts) <= _MOST_STRATA_SHOWN:
            self.count = RMatrix(pairs.counts, list(strata.levels[: len(pairs.counts)]), list(PAIR_KINDS))

    def lines(self) -> list[str]:
        share, error = (format_number(x, shown_digits(given=digits_less(3))) for x in (self.concordance, self.var**0.5))
        rows = f"n={self.n} ({missing_note(self._omitted)})" if self._omitted else f"n= {self.n} "
        return f"Call:\n{self.call}\n\n{rows}\nConcordance= {share} se= {error}\n{self.count.round(2)}".split("\n")
