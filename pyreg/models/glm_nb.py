"""Negative binomial regression, with the shape theta estimated."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import floor, isfinite, log10
from typing import Any

import numpy as np

from pyreg.base.arguments import check_count, check_positive, checked
from pyreg.base.arrays import Floats
from pyreg.base.errors import ComparisonWarning, ConvergenceWarning, DataError, warn
from pyreg.design.coding import Design
from pyreg.design.frame import Frame
from pyreg.fit.call import CallLine
from pyreg.fit.estimates import LogLik
from pyreg.fit.submodels.generalised import GlmSubmodels
from pyreg.fit.submodels.scores import Columns, Score, Submodels
from pyreg.inference.anova.likelihood_ratios import ratio_table
from pyreg.inference.anova.sequential import deviance_table
from pyreg.language.terms import Formula
from pyreg.models.glm.fit import GlmFit
from pyreg.models.glm.summary import GlmSummary
from pyreg.numerics.families import poisson
from pyreg.numerics.irls import Estimate, Iterate
from pyreg.numerics.links import as_link
from pyreg.numerics.negative_binomial import Counts, alternate, shaped_family
from pyreg.report.arrays import RVector
from pyreg.report.markup import Part
from pyreg.report.numbers import format_number, format_numbers, round_to, signif
from pyreg.report.tables import AnovaTable


@checked
def glm_nb(
    formula: str | Formula,
    data: Any = None,
    weights: Any = None,
    subset: Any = None,
    na_action: Any = None,
    start: Sequence[float] | None = None,
    *,
    control: Mapping[str, Any] | None = None,
    contrasts: dict[str, Any] | None = None,
    epsilon: float | None = None,
    maxit: int | None = None,
    trace: int | None = None,
    init_theta: float | None = None,
    link: Any = "log",
) -> "NegativeBinomialFit":
    """Fit counts that vary more than a Poisson's do: their variance is mu + mu^2 / theta.

    The coefficients and theta are fitted in turn, from a Poisson fit or from `init_theta`. `trace=1` shows the turns,
    and `trace=2` the iterations within them. The other arguments are those of `glm`; an offset goes in the formula.

    >>> round(glm_nb("Days ~ Sex + Age + Eth", data("quine")).theta, 3)
    1.251
    """
    return NegativeBinomialFit.called(glm_nb, locals())


class NegativeBinomialFit(GlmFit):
    """The result of `glm_nb`: a glm with the fields `theta`, `SE_theta` and `twologlik`.

    >>> isinstance(glm_nb("breaks ~ wool", data("warpbreaks")), NegativeBinomialFit)
    True
    """

    streams = False

    def __init__(
        self, frame: Frame, call: CallLine, init_theta: float | None = None, link: Any = "log", **options: Any
    ) -> None:
        self._starts_from_poisson = init_theta is None
        family = shaped_family(1 if init_theta is None else check_positive("init_theta", init_theta), as_link(link))
        super().__init__(frame, call, replace(family, family="negative binomial"), **options)
        # As in R, a refit starts from the theta found, which the call shows; what the user did not give comes last.
        self.options = options | {"init_theta": self.theta, "link": link}
        shown = {"init_theta": format_number(self.theta, 10), "link": call.arguments["link"] or self.family.link}
        given = {name: text for name, text in call.arguments.items() if text is not None or name not in shown}
        self.call = CallLine(call.function, given | shown)

    def find_estimate(self, start: Iterate) -> Estimate:
        settings = {name: value for name, value in self.options.items() if value is not None}
        trace = check_count("trace", settings.get("trace", settings.get("control", {}).get("trace", 0)), 0)
        if trace < 2:
            self.control = replace(self.control, watch=None)
        if self._starts_from_poisson:
            start = replace(start, family=poisson(start.family.link_function))
        counts = Counts(self.source.outcome.y, self.source.outcome.weights)
        if not counts.values @ counts.frequencies:
            raise DataError(
                f"every count of {self.terms.response!r} is zero or has no weight, so there is nothing to fit"
            )
        found = alternate(self.source, counts, start, self.control, _print_turn if trace else None)
        self._first_estimate = found.first
        self.theta, self.SE_theta, self.twologlik = found.shape.theta, found.shape.error, 2 * found.log_likelihood
        self.th_warn = None
        if not found.shape.settled:
            self.th_warn = "iteration limit reached"
        elif not found.settled:
            self.th_warn = "alternation limit reached"
        if self.th_warn:
            mu = self.source.collect(lambda block: found.estimate.final.counted_mean(block))
            advice = "try a larger maxit=, or init_theta="
            if not counts.is_overdispersed(mu):
                advice = "the counts vary no more than a Poisson's, so it is really infinite; use glm(..., poisson)"
            warn(f"theta did not converge, and stopped at {self.theta:.4g}: {advice}", ConvergenceWarning)
        return replace(found.estimate, converged=found.estimate.converged and not self.th_warn)

    def _warn_of_doubts(self) -> None:
        """Only the first fit, whose weights begin evenly, shows separation."""
        first = copy.copy(self)
        first.estimate, first.converged = self._first_estimate, self.converged or bool(self.th_warn)
        GlmFit._warn_of_doubts(first)
        self.separated_terms = first.separated_terms

    def logLik(self) -> LogLik:
        return LogLik(self.twologlik / 2, self.rank + 1, self.nobs())

    def extractAIC(self, scale: float = 0, k: float = 2) -> Floats:
        """As in R, theta is not counted here."""
        parameters = super().extractAIC(scale)[0]
        return np.array([parameters, k * parameters - self.twologlik]).view(RVector)

    def summary_class(self) -> type[GlmSummary]:
        return NegativeBinomialSummary

    def anova(self, *others: Any, test: Any = None) -> AnovaTable:
        """Likelihood ratio tests among fits, each with its own theta; or of one fit's terms, at its theta."""
        if others:
            return ratio_table([self, *others], test, "Negative Binomial Models", _described, "df")
        warn("these tests keep theta at its estimate; anova(small, large) estimates it for each", ComparisonWarning)
        return deviance_table(self, test)

    def submodels(self, frame: Frame, design: Design) -> Submodels:
        fixed = super().submodels(frame, design)
        assert isinstance(fixed, GlmSubmodels)
        return NegativeBinomialSubmodels(fixed, self.design.names if frame.rows == self.frame.rows else [])

    def refitted_submodels(self, frame: Frame, design: Design) -> Submodels:
        return _ThetaSubmodels(self.submodels(frame, design))

    @property
    def kind(self) -> str:
        return "glm_nb"


def _print_turn(turn: int, theta: float, deviance: float) -> None:
    print(f"Theta({turn}) = {signif(theta, 6):f}, 2(Ls - Lm) = {signif(deviance, 6):f}")


def _described(fit: NegativeBinomialFit) -> dict[str, float]:
    return {"theta": fit.theta, "Resid. df": fit.df_residual, "2 x log-lik.": fit.twologlik}


class NegativeBinomialSubmodels(GlmSubmodels):
    """As in R, each model of a search has its own theta, which is held fixed while its neighbours are scored."""

    def __init__(self, fixed: GlmSubmodels, names: list[str]) -> None:
        super().__init__(fixed.source, fixed.family, fixed.control)
        self.theta_is_for = set(names)

    def around(self, columns: Columns, drops: Sequence[Columns], adds: Sequence[Columns]) -> tuple[Score, list[Score]]:
        names = {self.source.design.names[j] for j in columns}
        if names != self.theta_is_for:
            source = self.source.select(np.asarray(columns, dtype=int))
            counts = Counts(source.outcome.y, source.outcome.weights)
            found = alternate(source, counts, Iterate(self.family), self.control)
            self.family = found.estimate.final.family
            self.theta_is_for = names
        return super().around(columns, drops, adds)


class NegativeBinomialSummary(GlmSummary):
    """A glm's summary, with the fields `theta`, `SE_theta` and `twologlik`."""

    _fit: NegativeBinomialFit

    def __init__(self, fit: NegativeBinomialFit, *arguments: Any) -> None:
        super().__init__(fit, *arguments)
        self.theta, self.SE_theta, self.twologlik = fit.theta, fit.SE_theta, fit.twologlik

    def parts(self) -> list[Part]:
        decimals = max(2 - floor(log10(self.SE_theta)), 0) if isfinite(self.SE_theta) else 0
        theta, error, twice = (
            format_numbers([round_to(value, places)], nsmall=decimals, na="NaN")[0]
            for value, places in ((self.theta, decimals), (self.SE_theta, decimals), (self.twologlik, 3))
        )
        doubts = [f"Warning while fitting theta: {self._fit.th_warn} "] if self._fit.th_warn else []
        shape = f"\n              Theta:  {theta} \n          Std. Err.:  {error} "
        return [*super().parts(), shape, *doubts, f"\n 2 x log-likelihood:  {twice} "]


class _ThetaSubmodels(Submodels):
    def __init__(self, fixed: Any) -> None:
        self.fixed, self.rows = fixed, fixed.rows
        self.counts = Counts(fixed.source.outcome.y, fixed.source.outcome.weights)

    def score(self, columns: Columns) -> Score:
        source = self.fixed.source.select(np.asarray(columns, dtype=int))
        found = alternate(source, self.counts, Iterate(self.fixed.family), self.fixed.control)
        return Score(found.estimate.deviance, found.estimate.solution.rank, -2 * found.log_likelihood)
