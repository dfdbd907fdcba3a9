"""Least squares with absorbed effects, and with instruments."""

from functools import cached_property
from math import nan, sqrt
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc, fdtrc

from pyreg.base.arguments import checked
from pyreg.base.arrays import Floats
from pyreg.base.errors import FitError
from pyreg.fit.estimates import LogLik, normal_likelihood, one_row
from pyreg.fit.linear import numeric_response
from pyreg.fit.structures.absorbed import stacked
from pyreg.fit.structures.absorption import leftover, regress
from pyreg.language.terms import Formula
from pyreg.models.fixest.base import AbsorbingFit
from pyreg.models.fixest.formulas import fixest_design
from pyreg.models.fixest.printing import aligned, figure, test_lines


@checked
def feols(
    fml: str | Formula,
    data: Any = None,
    vcov: Any = None,
    weights: Any = None,
    offset: Any = None,
    subset: Any = None,
    *,
    cluster: Any = None,
    se: str | None = None,
    fixef_rm: str = "perfect_fit",
) -> "AbsorbedLinearFit":
    """Least squares with any number of fixed effects: "y ~ x | firm + year", or with "| price ~ instrument" too.

    `vcov` is "iid" (the default), "hetero", "cluster" or "twoway" (by the first effects), or a formula of clusters,
    which `cluster="~ firm"` also takes. Groups of one row are removed unless `fixef_rm="none"`.

    >>> fit = feols("weight ~ Time | Chick", data("ChickWeight"), cluster="~ Chick")
    >>> fit.se.round(4).tolist()
    [0.5278]
    """
    return AbsorbedLinearFit.from_arguments(feols, locals())


class AbsorbedLinearFit(AbsorbingFit):
    """The result of `feols`."""

    def estimate(self) -> None:
        frame, weights = self.frame, self.frame.weights
        self._y = numeric_response(frame) if frame.offset is None else numeric_response(frame) - frame.offset
        instruments = [fixest_design(frame, part, False) for part in frame.terms.parts[2:]]
        columns = stacked(frame, [self.design, *instruments], self._y)
        self.swept = self.sweep(columns, weights)
        self._within_squares = self._squares(columns[-1])
        self._original = self.columns = columns
        if instruments:
            self._instrument(sum(map(len, self.design.spans[: len(frame.terms.parts[1].terms)])))
        self.adopt(regress(self.columns, weights))
        self._errors = leftover(self._original, self.solution)
        self.row_scores = self._errors if weights is None else self._errors * weights
        self.deviance = self._squares(self._errors)

    def _instrument(self, count: int) -> None:
        """Put the endogenous columns' first-stage fits in their place."""
        width, weights, everything = len(self.design.names), self.frame.weights, self.columns
        self._endogenous = list(range(self.design.intercept, self.design.intercept + count))
        self._endogenous_names = [self.design.names[j] for j in self._endogenous]
        for j in self._endogenous:
            self.design.names[j] = f"fit_{self.design.names[j]}"
        exogenous = [j for j in range(width) if j not in self._endogenous]
        self._original, self.columns = everything[[*range(width), -1]], everything[[*range(width), -1]]
        self._instruments, self._firsts = everything[[*exogenous, *range(width, len(everything) - 1)]], []
        for j in self._endogenous:
            columns = np.vstack([self._instruments, everything[j]])
            first = regress(columns, weights)
            self.columns[j] = first.coefficients @ self._instruments
            self._firsts.append((regress(everything[[*exogenous, j]], weights), first))
        self._plain = regress(self._original, weights)
        if not count or regress(self.columns, weights).rank < self._plain.rank:
            raise FitError("too few instruments: each endogenous regressor needs one that the effects do not absorb")

    def _squares(self, values: Floats) -> float:
        weights = self.frame.weights
        return float(np.einsum("i,i", values, values if weights is None else values * weights))

    def iid_squares(self) -> float:
        return self.deviance

    def sigma(self) -> float:
        return sqrt(self.deviance / self.df_residual)

    def logLik(self) -> LogLik:
        weights = self.frame.weights
        return normal_likelihood(
            self.deviance, self.nobs(), 0 if weights is None else np.log(weights).sum(), self.nparams
        )

    def expected(self, newdata: Any = None) -> Floats:
        return numeric_response(self.frame) - self._errors if newdata is None else super().expected(newdata)

    @cached_property
    def _r_squared(self) -> tuple[float, float, float]:
        """Plain, adjusted and within. With instruments they are those of the second stage, as in fixest."""
        total = self._squares(self._y - np.average(self._y, weights=self.frame.weights))
        left, constant = self.solution.rss / (total or nan), bool(self.groupings or self.design.intercept)
        within = 1 - self.solution.rss / (self._within_squares or nan) if self.groupings and self.rank else nan
        return 1 - left, 1 - left * (self.nobs() - constant) / self.df_residual, within

    def measures(self) -> dict[str, float]:
        return super().measures() | {"R2": self._r_squared[0], "adj_R2": self._r_squared[1], "RSE": self.sigma()}

    def glance(self) -> pd.DataFrame:
        """The fit in one row, with broom's columns."""
        row = dict(zip(("r.squared", "adj.r.squared", "within.r.squared"), self._r_squared, strict=True))
        row |= {"pseudo.r.squared": nan, "sigma": self.sigma(), "nobs": self.nobs(), "AIC": self.AIC()}
        return one_row(row | {"BIC": self.BIC(), "logLik": float(self.logLik())})

    def title(self) -> str:
        if len(self.frame.terms.parts) == 1:
            return "OLS estimation, "
        endogenous, instruments = (", ".join(part.labels) for part in self.frame.terms.parts[1:])
        return (
            f"TSLS estimation: Second stage\n|- D.V.   : {self.terms.response}\n|- Endo.  : {endogenous}\n"
            f"|- Instr. : {instruments}\n"
        )

    def closing_lines(self) -> list[str]:
        total = self.nobs() if self.frame.weights is None else self.frame.weights.sum()
        rmse, (_, adjusted, within) = f"RMSE: {figure(sqrt(self.deviance / total))}   ", self._r_squared
        if self.groupings and self.rank:
            texts = aligned([adjusted, within])
            lines = [f"{rmse}  Adj. R2: {texts[0]}", f"{' ' * len(rmse)}Within R2: {texts[1]}"]
        else:
            lines = [rmse + f"Adj. R2: {figure(adjusted)}" * (self.nparams > self.design.intercept)]
        return lines + (test_lines(self._instrument_tests()) if self.frame.terms.parts[1:] else [])

    def _instrument_tests(self) -> dict[str, tuple[float, float, str]]:
        weights, rows = self.frame.weights, self.df_residual + self.rank
        pairs = dict(zip((f"F-test (1st stage), {x}" for x in self._endogenous_names), self._firsts, strict=True))
        both = np.vstack([self._original[:-1], self.columns[[*self._endogenous, -1]]])
        pairs["Wu-Hausman"], tests = (self._plain, regress(both, weights)), {}
        for name, (small, large) in pairs.items():
            df1, df2 = large.rank - small.rank, rows - large.rank
            statistic = (small.rss - large.rss) / df1 / large.rss * df2 if df1 and large.rss else nan
            tests[name] = statistic, float(fdtrc(df1, df2, statistic)), f"{df1:,} and {df2:,}"
        auxiliary = regress(np.vstack([self._instruments, self._errors]), weights)
        if spare := auxiliary.rank - self.rank:
            statistic = self.nobs() * (1 - auxiliary.rss / (self.deviance or nan))
            tests["Sargan"] = statistic, float(chdtrc(spare, statistic)), str(spare)
        return tests
