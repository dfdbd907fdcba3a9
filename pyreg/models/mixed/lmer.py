"""Linear mixed models: lme4's `lmer`."""

import copy
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import pandas as pd

from pyreg.base.arguments import checked, match_option
from pyreg.base.arrays import Floats
from pyreg.base.errors import DataError, FitError
from pyreg.design.frame import Frame
from pyreg.design.sources import Outcome, open_source
from pyreg.distributions.random.sampling import rnorm
from pyreg.fit.call import CallLine
from pyreg.fit.capabilities import Mode
from pyreg.fit.estimates import Estimates, LogLik, one_row
from pyreg.fit.linear import factorise, numeric_response
from pyreg.fit.structures.groups import VaryingDf
from pyreg.language.deparse import deparse
from pyreg.language.terms import Formula
from pyreg.models.mixed.fit import MixedFit
from pyreg.models.mixed.groups import RandomDesign
from pyreg.models.mixed.satterthwaite import Satterthwaite
from pyreg.models.mixed.solver.descent import DeviancePoint, minimise
from pyreg.models.mixed.solver.linear import LinearDeviance
from pyreg.numerics.blocks import Block
from pyreg.numerics.least_squares import unshift


@checked
def lmer(
    formula: str | Formula,
    data: Any = None,
    REML: bool = True,
    control: Mapping[str, Any] | None = None,
    *,
    subset: Any = None,
    weights: Any = None,
    na_action: Any = None,
    offset: Any = None,
    contrasts: dict[str, Any] | None = None,
) -> "LmerFit":
    """Fit a linear mixed model, by restricted maximum likelihood or, with `REML=False`, by maximum likelihood.

    `(1 | g)` gives each group its own intercept, `(x | g)` also a correlated slope and `(x || g)` an independent one.
    `(1 | a/b)` nests b in a; `(1 | a) + (1 | b)` crosses them. The other arguments are those of `lm`.

    >>> fixef(lmer("weight ~ Time + (Time | Chick)", data("ChickWeight"))).round(2).tolist()
    [29.18, 8.45]
    """
    return LmerFit.called(lmer, locals())


def _outcome(random: RandomDesign, codes: Any, frame: Frame) -> Outcome:
    return Outcome(numeric_response(frame), frame.weights, frame.offset, extra=random.rows_on(frame, codes))


def _gather(mixture: Floats, centre: float, rows: int, block: Block) -> tuple[Any, ...]:
    """The cross-products of Z with orthonormal columns and the least-squares residuals, which keep their digits."""
    columns, weights = np.ascontiguousarray(block.times(mixture).T), block.weights
    columns[-1] += (block.y if block.offset is None else block.y - block.offset) - centre
    weighted = columns if weights is None else columns * weights
    positive = np.ones(0) if weights is None else weights[weights > 0]
    return (
        block.extra.products(weights, rows),
        np.array([block.extra.transposed_times(column) for column in weighted]),
        weighted @ columns.T,
        block.rows if weights is None else len(positive),
        float(np.log(positive).sum()),
    )


class LmerFit(MixedFit):
    """The result of `lmer`.

    >>> isinstance(lmer("weight ~ Time + (1 | Chick)", data("ChickWeight")), LmerFit)
    True
    """

    streams = True
    plumbing = "satterthwaite degrees_of_freedom"
    objective: LinearDeviance

    def __init__(self, frame: Frame, call: CallLine, REML: bool = True, control: Any = None) -> None:
        super().__init__(frame, call, control, REML=REML)
        self.reml = bool(REML)
        self.source = open_source(self.frame, self.design, partial(_outcome, self.random, self.known_codes))
        self._fit()

    def _fit(self) -> None:
        _, solution, centre = factorise(self.source, 1e-7)
        mixture = np.column_stack([solution.whitener(), -solution.coefficients])
        products, crossed, gram, rows, log_weights = self.source.total(
            partial(_gather, mixture, centre, self.frame.rows)
        )
        self._check_identified(rows, solution.rank)
        if not gram[-1, -1] > 1e-26 * (solution.effects @ solution.effects + rows * centre**2):
            raise DataError("the fixed effects fit the response exactly, so there is no variance to divide")
        self._log_weights = log_weights
        scale = 2 * float(np.log(np.abs(solution.triangle.diagonal())).sum()) * self.reml
        self.objective = LinearDeviance(
            self.random.roots, products, crossed, gram, rows, self.reml, scale - log_weights
        )
        origin = unshift(solution.coefficients, self.source.shift)
        origin[: self.design.intercept] += centre
        self.adopt(solution, origin, *self._optimum(self.objective.start()))

    def _optimum(self, start: Floats) -> tuple[DeviancePoint, bool]:
        point, converged = minimise(self.objective, start, self.random.roots, self.most_steps)
        if point.state is None or point.state.variance * self.objective.rows < 1e-12 * self.objective.gram[-1, -1]:
            raise FitError("the response hardly varies within the groups, so the errors have no variance to estimate")
        return point, converged

    def _check_identified(self, rows: int, rank: int) -> None:
        if rows <= rank:
            raise DataError(f"{rows} rows with weight are too few for {rank} fixed effects and a variance")
        for term in self.random.terms:
            if (levels := len(term.group.levels)) >= rows:
                raise DataError(
                    f"the grouping factor {term.group.name!r} has a level for every row, so its variance cannot be "
                    "told from that of the errors"
                )
            if (count := levels * len(term.design.names)) >= rows:
                raise DataError(
                    f"({deparse(term.node)}) has {count} random effects for {rows} rows, so their variance cannot be "
                    "told from that of the errors"
                )

    @property
    def title(self) -> str:
        return f"Linear mixed model fit by {'REML' if self.reml else 'maximum likelihood '} ['lmerMod']"

    def as_ml(self) -> Self:
        """The same model by maximum likelihood, from the same cross-products."""
        if not self.reml:
            return self
        twin = self._bare_copy()
        twin.reml, twin.options, twin.call = False, self.options | {"REML": False}, self.call.changed({"REML": "FALSE"})
        twin.objective = replace(self.objective, reml=False, constant=-self._log_weights)
        twin.adopt(self.solution, self._origin, *twin._optimum(self.objective.start()))
        return twin

    def _bare_copy(self) -> Self:
        twin = copy.copy(self)
        for name in ("parameters", "term_effects", "satterthwaite", "_fitted_values", "_residuals"):
            vars(twin).pop(name, None)
        return twin

    def with_response(self, y: Floats) -> Self:
        twin = self._bare_copy()
        twin.source = self.source.with_outcome(y=y)
        twin._fit()
        return twin

    def draw_response(self, eta: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            return eta + self.sigma() * rnorm(eta.size).reshape(eta.shape) / np.sqrt(self.weights_or_ones())

    def full_point(self, with_beta: bool = True) -> DeviancePoint:
        """The optimum with the errors' variance, and perhaps beta, among the parameters."""
        state = self.point.state
        return self.objective(
            np.concatenate([self.point.where, [np.log(state.variance)], state.beta[: None if with_beta else 0]])
        )

    def nobs(self) -> int:
        return self.objective.rows

    def logLik(self) -> LogLik:
        return LogLik(-self.point.value / 2, self.rank + self.random.roots.count + 1, self.nobs())

    def deviance(self) -> float:
        """Minus twice the log likelihood of a fit by maximum likelihood."""
        if self.reml:
            raise self.lacks("a deviance, as it was fitted by REML; see REMLcrit(), or update(fit, REML=False)")
        return self.point.value

    @cached_property
    def satterthwaite(self) -> Satterthwaite:
        return Satterthwaite(self.objective, self.full_point(with_beta=False), self.to_estimates)

    def degrees_of_freedom(self, functions: Floats) -> Floats:
        """Those of each row's combination of the coefficients."""
        return self.satterthwaite.each(functions)

    def modes(self) -> dict[str, Mode]:
        df = VaryingDf.by("satterthwaite", self.degrees_of_freedom, max(self.df_residual, 1))
        return {"response": Mode(self.predicted_at, df=df)}

    def wald_estimates(self) -> Estimates:
        """With Satterthwaite's degrees of freedom."""
        return super().wald_estimates()._replace(df=self.degrees_of_freedom(np.eye(len(self.estimates))))

    def residuals_of(self, type: str | None = None, pad: bool = True) -> pd.Series:
        kind = match_option("type", type or "response", ("response", "working", "pearson", "deviance"))
        errors = numeric_response(self.frame) - self.expected()
        return self.frame.label(
            errors * np.sqrt(self.weights_or_ones()) if kind in ("pearson", "deviance") else errors, pad=pad
        )

    def glance(self) -> pd.DataFrame:
        """The fit in one row."""
        last = {"REMLcrit" if self.reml else "deviance": self.point.value, "df.residual": self.df_residual}
        return one_row({"nobs": self.nobs(), "sigma": self.sigma()} | self.likelihood_measures() | last)
