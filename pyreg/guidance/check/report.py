"""One report on whether a fit can be trusted, or on how new rows differ from its own."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import checked
from pyreg.base.call_site import name_of
from pyreg.base.errors import ArgumentError, FitError
from pyreg.base.type_names import type_name
from pyreg.fit.capabilities import HasParts
from pyreg.fit.model import Model, need
from pyreg.fit.regression import HasDeviance, HasInfluence
from pyreg.fit.structures.groups import HasRandomEffects
from pyreg.guidance.check.data import collinearity, leakage, missing_values, separation
from pyreg.guidance.check.drift import Drift
from pyreg.guidance.check.errors import constant_variance, normality, overdispersion
from pyreg.guidance.check.findings import NOTE, OK, PROBLEM, UNTESTED, Finding, FitRows
from pyreg.guidance.check.grouped import mixed_findings
from pyreg.guidance.check.groups import dependence
from pyreg.guidance.check.influence import influential_rows
from pyreg.guidance.check.linearity import linearity
from pyreg.guidance.prose import Paragraph, ProseReport, counted, listed
from pyreg.language.terms import Terms
from pyreg.plots.panels.checks import draw_report
from pyreg.report.tables import RFrame

if TYPE_CHECKING:
    from matplotlib.figure import Figure


_FROM_RESIDUALS: dict[str, Any] = {
    "linearity": linearity,
    "constant variance": constant_variance,
    "normality": normality,
    "independence": dependence,
    "overdispersion": overdispersion,
    "influential rows": influential_rows,
}
_FROM_DATA = (collinearity, separation, missing_values, leakage)
_COLUMNS = ["topic", "verdict", "size", "p_value", "evidence", "advice", "try_next"]


@checked
def check(fit: Model, newdata: Any = None, *, group: Any = None, plot: bool = False) -> "Check":
    """Check the assumptions of an lm or glm; or, given `newdata`, how far those rows have drifted from the fit's.

    Each finding has a verdict ("ok", "note", "problem" or "not tested"), its evidence and a line to try next. A
    problem is a departure that is both too large to ignore and too clear to be chance. The result prints itself;
    `.table` has the findings, `.problems` their topics, and `.plot()` draws them, as `plot=True` does.

    `group`, such as "~ patient", marks repeated measures; by default, a column that labels groups is looked for.

    >>> report = check(glm("breaks ~ wool * tension", poisson, data("warpbreaks")))
    >>> report.problems
    ['overdispersion']
    """
    name = _variable_name(fit, "fit")
    if (frame := need(fit, Model, "check").frame) is not None:
        frame.inputs.need_memory("check()")
    if isinstance(fit, HasParts):
        raise fit.lacks("one set of residuals to check")
    if newdata is None and isinstance(fit, HasRandomEffects):
        if group is not None:
            raise ArgumentError("a mixed model has its groups in its formula, and takes no group=")
        subject = f"{fit.call.function}({_formula(fit.terms)}) on {counted(fit.nobs(), 'row')}"
        report = Check(subject, mixed_findings(fit, name))
    elif newdata is None:
        fit = need(fit, HasDeviance, "check")
        report = Check(
            f"{fit.call.function}({_formula(fit.terms)}) on {counted(fit.nobs(), 'row')}", _findings(fit, name, group)
        )
    elif group is not None:
        raise ArgumentError("group= is for the fit's own rows, and does not go with newdata=")
    elif frame is not None:
        drift = Drift(fit, newdata, name, _variable_name(newdata, "newdata"))
        subject = f"{counted(drift.rows, 'new row')} against the {frame.rows:,} of {_formula(frame.terms)}"
        report = Check(subject, drift.findings())
    else:
        raise fit.lacks("a formula, which check() of new rows needs")
    if plot:
        report.plot()
    return report


def _variable_name(value: Any, default: str) -> str:
    """What the user's line calls `value`, so that the lines to try can be pasted."""
    name = name_of(value)
    return name if name.isidentifier() and name != type_name(value) else default


def _formula(terms: Terms) -> str:
    return (
        " ".join(repr(terms.formula()).split())
        if len(terms.labels) <= 8
        else f"{terms.response} ~ {' + '.join(terms.labels[:3])} + {len(terms.labels) - 3} more terms"
    )


def _findings(fit: HasInfluence, name: str, group: Any) -> list[Finding]:
    with fit.steady_blas():
        rows = FitRows(fit, name)
        obstacle = _why_residuals_say_nothing(rows)
        finders: dict[str, Any] = _FROM_RESIDUALS | {"independence": partial(dependence, group=group)}
        findings = [Finding(topic, UNTESTED, obstacle) if obstacle else find(rows) for topic, find in finders.items()]
        return findings + [find(rows) for find in _FROM_DATA]


def _why_residuals_say_nothing(rows: FitRows) -> str:
    if rows.fit.separated_terms:
        return "Mend the separation first."
    if not rows.fit.rank:
        return "The model has no coefficients."
    if not rows.fit.converged:
        return "The fit did not converge."
    rounding = np.abs(rows.y - rows.mu).max() <= 1e-13 * np.abs(rows.y).max() + 1e-9 * np.ptp(rows.y)
    return "The fit passes through every row." if rounding or not rows.fit.df_residual else ""


@dataclass(repr=False, frozen=True)
class Check(ProseReport):
    """What `check` returns."""

    subject: str
    findings: Sequence[Finding]

    @property
    def table(self) -> pd.DataFrame:
        """A row for each topic. `size` is the measure of the departure that the verdict weighs."""
        rows = [[getattr(finding, column) for column in _COLUMNS] for finding in self.findings]
        return RFrame(rows, columns=_COLUMNS).set_index("topic")

    @property
    def problems(self) -> list[str]:
        """The topics whose verdict is "problem"."""
        return [finding.topic for finding in self._with(PROBLEM)]

    def _with(self, verdict: str) -> list[Finding]:
        return [finding for finding in self.findings if finding.verdict == verdict]

    def entries(self) -> list[Paragraph]:
        counts = [counted(len(self._with(verdict)), verdict) for verdict in (PROBLEM, NOTE) if self._with(verdict)]
        entries = [Paragraph(f"Check of {self.subject}: {listed(counts) or 'no problem found'}.")]
        for finding in (*self._with(PROBLEM), *self._with(NOTE), *self._with(OK)):
            verdict = finding.verdict
            title = f"{finding.topic.capitalize()}: {verdict.upper() if verdict == PROBLEM else verdict}"
            code = f"Try: {finding.try_next}" if verdict != OK else ""
            entries.append(Paragraph(f"{finding.evidence} {finding.advice}".strip(), title, code, verdict))
        reasons: dict[str, list[str]] = {}
        for finding in self._with(UNTESTED):
            reasons.setdefault(finding.evidence, []).append(finding.topic)
        skipped = [f"{listed(topics)} ({why[0].lower()}{why[1:-1]})" for why, topics in reasons.items()]
        return entries + [Paragraph(f"Not tested: {'; '.join(skipped)}.")] * bool(skipped)

    def plot(self) -> "Figure":
        """One figure, with a panel for each finding that has a picture, headed by its verdict."""
        panels = [
            (f"{finding.topic.capitalize()}: {finding.verdict}", finding.verdict == PROBLEM, finding.panel)
            for finding in self.findings
            if finding.panel
        ]
        if not panels:
            raise FitError("none of this report's findings has a picture; print the report to see why")
        return draw_report(f"Check of {self.subject}", panels)
