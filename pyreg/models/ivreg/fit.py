"""Two-stage least squares, from one pass over the rows."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from math import inf, nan, sqrt
from typing import Any, Self

import numpy as np
import pandas as pd

from pyreg.base.arguments import checked, defaults_of, match_option, quoted
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, DataError, FitError
from pyreg.design.coding import build_design
from pyreg.design.frame import Frame
from pyreg.design.inputs import Inputs, gather
from pyreg.fit.call import CallLine, record_call
from pyreg.fit.capabilities import HasLinearPredictor, HasOwnSandwich
from pyreg.fit.comparable import check_alike, model_list
from pyreg.fit.estimates import Parm, one_row
from pyreg.fit.predictors import Predictor, weighted_rows
from pyreg.fit.variables import one_sided
from pyreg.inference.anova.tests import f_pvalues
from pyreg.inference.fit_plots.plain_residuals import pearson_plots
from pyreg.inference.sandwich.chosen import wald_covariance, wald_for_zero
from pyreg.inference.sandwich.white import labelled
from pyreg.language.syntax import Call, Name, chain, rewritten, variable_names
from pyreg.language.terms import Formula, Grammar, Terms, read_formula
from pyreg.models.fit import Fit
from pyreg.models.ivreg.stages import Stages
from pyreg.models.ivreg.summary import InstrumentedSummary
from pyreg.numerics.blocks import Block
from pyreg.numerics.least_squares import Solution
from pyreg.report.tables import AnovaTable


@checked
def ivreg(
    formula: str | Formula,
    instruments: Any = None,
    data: Any = None,
    subset: Any = None,
    na_action: Any = None,
    weights: Any = None,
    offset: Any = None,
    contrasts: dict[str, Any] | None = None,
) -> "InstrumentedFit":
    """Two-stage least squares, as in AER.

    Write "y ~ regressors | instruments", with the exogenous regressors on both sides, or
    "y ~ exogenous | endogenous | instruments". `summary(fit, diagnostics=True)` tests the instruments.

    >>> fit = ivreg("mpg ~ wt + hp | wt + cyl + disp", data=data("mtcars"))
    >>> round(float(coef(fit)["hp"]), 4)
    -0.0439
    """
    given, defaults = dict(locals()), defaults_of(ivreg)
    whole = read_formula(formula)
    call = record_call("ivreg", given | {"formula": whole}, defaults)
    if isinstance(instruments, str | Formula):
        if isinstance(whole.rhs, Call) and whole.rhs.function == "|":
            raise ArgumentError("give the instruments either after '|' or as instruments=, not both")
        whole = replace(whole, rhs=chain("|", [whole.rhs, one_sided(instruments).rhs]))
        call = call.changed({"formula": whole, "instruments": None})
    elif instruments is not None:
        if data is not None:
            raise ArgumentError('instruments= should be a formula, such as "~ z1 + z2"')
        data, call = instruments, call.changed({"data": call.arguments["instruments"], "instruments": None})
    rows = {name: given[name] for name in ("subset", "na_action", "weights", "offset", "contrasts")}
    return InstrumentedFit.build(gather(whole, data, InstrumentedFit.grammar, **rows), call)


def _in_two_parts(formula: Formula) -> Formula:
    """Among the instruments, a dot stands for the regressors."""
    sides = formula.rhs.args if isinstance(formula.rhs, Call) and formula.rhs.function == "|" else ()
    if len(sides) == 3:
        sides = (chain("+", [sides[1], sides[0]]), chain("+", [sides[2], sides[0]]))
    elif len(sides) == 2 and "." not in variable_names(sides[0]):
        sides = (sides[0], rewritten(sides[1], lambda node: sides[0] if node == Name(".") else node))
    return replace(formula, rhs=chain("|", sides)) if sides else formula


class InstrumentedFit(Fit, HasLinearPredictor, HasOwnSandwich):
    """The result of `ivreg`."""

    grammar = Grammar(parts=3)
    streams = True
    wald_test = "Chisq"
    plumbing = "stages"

    @classmethod
    def build(cls, inputs: Inputs, call: CallLine, **options: Any) -> Self:
        if options:
            raise ArgumentError("to change the instruments, update the formula after its '|'")
        return super().build(replace(inputs, formula=_in_two_parts(inputs.formula)), call)

    def __init__(self, frame: Frame, call: CallLine) -> None:
        super().__init__(frame, call)
        instruments = build_design(frame, frame.terms.parts[0]) if frame.terms.parts else self.design
        self.stages = stages = Stages(frame, self.design, instruments)
        self._rows = weighted_rows(stages.source)
        if not self._rows:
            raise DataError("every weight is zero, so there is nothing to fit")
        if stages.solution.rank < stages.regressor_rank:
            endogenous = quoted(stages.names[j] for j in stages.endogenous)
            raise FitError(
                f"too few instruments: each of {endogenous} needs one of its own that is related to it. After '|', "
                "list the exogenous regressors as well as the instruments"
            )
        self.estimates, self.deviance = stages.estimates, stages.rss
        self.wald_df = self.df_residual

    @property
    def terms(self) -> Terms:
        """Those that have coefficients."""
        return replace(self.frame.terms, parts=())

    def refit(self, formula: Formula, rows_of: Frame | None = None, **options: Any) -> Self:
        sides = [formula.rhs, *(part.written.rhs for part in self.frame.terms.parts)]
        has_parts = isinstance(formula.rhs, Call) and formula.rhs.function == "|"
        return super().refit(formula if has_parts else replace(formula, rhs=chain("|", sides)), rows_of)

    def nobs(self) -> int:
        return self._rows

    def sigma(self) -> float:
        return sqrt(self.deviance / self.df_residual) if self.df_residual else nan

    def covariance(self) -> Floats:
        covariance = self.stages.root @ self.stages.root.T * self.sigma() ** 2
        return covariance + 0 * np.add.outer(self.estimates, self.estimates)

    def column_solution(self) -> Solution:
        return self.stages.solution

    def confint(self, parm: Parm = None, level: float = 0.95) -> Any:
        """Wald intervals, from the normal distribution as in AER."""
        return self.wald_estimates()._replace(df=inf).intervals(parm, level)

    def fitted_of(self, pad: bool = True) -> Any:
        return self.stages.source.per_row(self.stages.predictor.eta, pad=pad)

    def residuals_of(self, type: str | None = None, pad: bool = True) -> Any:
        """Those of the regressors themselves, not of their first-stage fits."""
        kind = match_option("type", type or "response", ("response", "pearson"))
        return self.stages.source.per_row(getattr(self.stages.predictor, f"{kind}_residuals"), pad=pad)

    def estfun(self) -> Floats:
        return self.score_blocks()[0] @ np.linalg.inv(self.score_to_pull())

    def score_blocks(self) -> list[Floats]:
        return [self.stages.source.collect(partial(_scores, self.stages.predictor, self.stages.to_projected))]

    def score_to_pull(self) -> Floats:
        return self.stages.root[self.stages.solution.kept]

    def slope_mixture(self, weights: Floats) -> Floats:
        return np.linalg.solve(self.score_to_pull(), weights)

    def bread(self) -> Floats:
        return self.frame.rows * self.score_to_pull() @ self.score_to_pull().T

    def own_sandwich(self, type: str | None) -> pd.DataFrame:
        kind = match_option("type", type or "HC3", ("HC3", "const", "HC", "HC0", "HC1", "HC2"))
        if kind == "const":
            return self.vcov(complete=False)
        stages, power = self.stages, {"HC2": 0.5, "HC3": 1.0}.get(kind, 0.0)
        meat = stages.source.total(partial(_meat, stages.predictor, stages.to_projected, stages.to_regressors, power))
        scale = self.nobs() / self.df_residual if kind == "HC1" else 1
        return labelled(self, self.score_to_pull() @ meat @ self.score_to_pull().T * scale)

    @checked
    def summary(
        self,
        vcov: Any = None,
        df: float | None = None,
        diagnostics: bool = False,
        *,
        digits: int | None = None,
        signif_stars: bool | None = None,
    ) -> InstrumentedSummary:
        """AER's summary. `df=inf` gives z tests. A function given as `vcov=` makes the `diagnostics` robust too."""
        return InstrumentedSummary(self, vcov, df, diagnostics, digits, signif_stars)

    def anova(self, *others: Any, test: str = "F", vcov: Any = None) -> AnovaTable:
        """Wald's test of this fit against one that it is nested in, or that is nested in it."""
        if len(others) != 1:
            raise self.lacks("a table of terms; give anova() two nested fits, or use Anova()")
        fits, kind = [self, others[0]], match_option("test", test, ("F", "Chisq"))
        check_alike(fits)
        small, large = sorted(fits, key=lambda fit: fit.rank)
        if not set(small.parameter_names) < set(large.parameter_names):
            raise ArgumentError("the fits are not nested: one should have all the other's coefficients, and more")
        extra = set(large.parameter_names) - set(small.parameter_names)
        tested = [j for j, name in enumerate(large.coefficient_names) if name in extra]
        statistic = wald_for_zero(large, wald_covariance(large, vcov), tested) / len(tested)
        chance = f_pvalues([statistic], [len(tested)], large.df_residual if kind == "F" else inf)[0]
        columns = {"Res.Df": [fit.df_residual for fit in fits], "RSS": [fit.deviance for fit in fits]}
        columns["Df"] = [nan, self.df_residual - fits[1].df_residual]
        columns["Sum of Sq"] = [nan, self.deviance - fits[1].deviance]
        columns |= {kind: [nan, statistic * (1 if kind == "F" else len(tested))], f"Pr(>{kind})": [nan, chance]}
        heading = ["Analysis of Variance Table\n", model_list(fit.formula for fit in fits)]
        return AnovaTable.of(columns, [1, 2], heading)

    def plot(self, which: int | Sequence[int] = (1, 2), **options: Any) -> Any:
        """1: residuals against fitted values. 2: their normal quantile plot."""
        self.frame.inputs.need_memory("plot()")
        return pearson_plots(self, which, **options)

    def measures(self) -> dict[str, float]:
        plain = 1 - self.deviance / self.stages.tss if self.stages.tss else nan
        adjusted = 1 - (1 - plain) * (self.nobs() - self.design.intercept) / (self.df_residual or nan)
        return {"n": self.nobs(), "R2": plain, "adj_R2": adjusted, "RSE": self.sigma()}

    def glance(self) -> pd.DataFrame:
        """The fit in one row, with broom's columns."""
        found = InstrumentedSummary(self)
        row = {"r.squared": found.r_squared, "adj.r.squared": found.adj_r_squared, "sigma": found.sigma}
        row |= {"statistic": found.waldtest[0], "p.value": found.waldtest[1], "df": self.rank}
        return one_row(row | {"df.residual": self.df_residual, "nobs": self.nobs()})


def _scores(predictor: Predictor, to_projected: Floats, block: Block) -> Floats:
    return block.times(to_projected) * predictor.scores(block)[:, None]


def _meat(predictor: Predictor, to_projected: Floats, to_regressors: Floats, power: float, block: Block) -> Floats:
    rows, scores = block.times(to_projected), predictor.scores(block)
    if power:
        hat = np.einsum("ij,ij->i", rows, block.times(to_regressors)) * (1 if block.weights is None else block.weights)
        if (np.abs(1 - hat) < 1e-10).any() or (power < 1 < hat.max()):
            raise FitError('HC2 and HC3 are undefined, as a row has leverage one or more; use type="HC1"')
        scores = scores / (1 - hat) ** power
    rows *= scores[:, None]
    return rows.T @ rows
