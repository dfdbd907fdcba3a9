"""`coxph` and `clogit`, with their tests and tables."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from math import nan
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from pyreg.base.arguments import check_probability, checked, match_option
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, DataError
from pyreg.design.frame import Frame
from pyreg.design.tables import as_table
from pyreg.fit.call import CallLine
from pyreg.fit.comparable import check_alike
from pyreg.fit.estimates import one_row, tidy_frame
from pyreg.language.deparse import deparse
from pyreg.language.parse import parse
from pyreg.language.terms import Formula
from pyreg.models.survival.base import inverse
from pyreg.models.survival.cox.likelihood import Hazards
from pyreg.models.survival.cox.model import CoxModel
from pyreg.models.survival.cox.summary import CoxSummary, fit_parts
from pyreg.models.survival.groups import by_cluster
from pyreg.models.survival.pairs import PAIR_KINDS, Pairs
from pyreg.models.survival.response import FollowUp
from pyreg.report.markup import Part
from pyreg.report.series import PrintedSeries
from pyreg.report.tables import AnovaTable, RFrame, RMatrix
from pyreg.values.convert import as_numbers
from pyreg.values.kinds import Factor, Text


@checked
def coxph(
    formula: str | Formula,
    data: Any = None,
    weights: Any = None,
    subset: Any = None,
    na_action: Any = None,
    init: Any = None,
    control: dict[str, float] | None = None,
    ties: str | None = None,
    *,
    robust: bool | None = None,
    method: str | None = None,
    id: str | None = None,
    cluster: str | None = None,
) -> "CoxFit":
    """Fit Cox's proportional hazards to `Surv(time, event)` or `Surv(start, stop, event)`.

    `ties` (or `method`) is "efron", "breslow" or "exact". Each level of `strata(g)` has its own baseline hazard.
    The errors are robust with `cluster(id)` or `cluster="id"`, with weights that are not whole numbers, or if an `id`
    has several events. `control` may set `iter_max` and `eps`.

    >>> coef(coxph("Surv(time, status) ~ age + sex", data("lung"))).round(4).to_dict()
    {'age': 0.017, 'sex': -0.5132}
    """
    return CoxFit.called(coxph, locals())


@checked
def clogit(
    formula: str | Formula,
    data: Any = None,
    weights: Any = None,
    subset: Any = None,
    na_action: Any = None,
    method: str = "exact",
) -> "ConditionalLogit":
    """Fit a logistic regression given the number of cases in each of the `strata`, as for matched cases and controls.

    `method` may also be "efron", or "breslow", which is also called "approximate".

    >>> coef(clogit("case ~ spontaneous + induced + strata(stratum)", data("infert"))).round(3).tolist()
    [1.986, 1.409]
    """
    return ConditionalLogit.called(clogit, locals())


class CoxFit(CoxModel):
    """The result of `coxph`. `survfit`, `basehaz`, `cox_zph` and `concordance` take it.

    >>> coxph("Surv(time, status) ~ age", data("lung")).nevent
    165
    """

    @cached_property
    def _pairs(self) -> Pairs:
        return self.pairs_on(self.frame)

    @property
    def concordance(self) -> pd.Series:
        pairs = self._pairs
        values = [*pairs.counts.sum(axis=0), pairs.share, pairs.variance**0.5]
        return PrintedSeries(values, [*PAIR_KINDS, "concordance", "std"])

    @property
    def var(self) -> pd.DataFrame:
        return RMatrix(self.with_aliased(self._variance))

    @property
    def score(self) -> float:
        """The score test of the starting values."""
        return self.maximum.score_test

    @property
    def _wald_statistic(self) -> float:
        moved = self.parameters - self._start[self.maximum.kept]
        return float(moved @ inverse(self._variance) @ moved)

    def _naive_errors(self) -> Floats:
        return np.sqrt(self.with_aliased(self._naive).diagonal())

    def _tests(self) -> dict[str, float]:
        tests = {"ratio": 2 * (self.loglik[-1] - self.loglik[0]), "score": self.score}
        tests |= {"wald": self._wald_statistic, "robust": nan}
        if self.is_robust:
            model = self.hazards.model
            scores = Hazards(model, self._start[self.maximum.kept]).scores() * model.weights[:, None]
            scores = by_cluster(scores, self.clusters)
            tests["robust"] = float(scores.sum(axis=0) @ inverse(scores.T @ scores) @ scores.sum(axis=0))
        return tests

    def summary(self, conf_int: float = 0.95) -> Any:
        """The coefficients, the hazard ratios with intervals at the level `conf_int`, and tests of the whole model."""
        level = check_probability("conf_int", conf_int)
        if not self.coefficient_names:
            return self
        return CoxSummary(self, self.shown_call(), self._naive_errors(), level, self._tests(), self._pairs)

    def parts(self) -> Sequence[Part]:
        return fit_parts(self, str(self.shown_call()), self._naive_errors())

    def _response_text(self) -> str:
        return str(self.terms.response)

    def anova(self, *others: Any, test: str | bool | None = "Chisq") -> AnovaTable:
        """Likelihood ratio tests of the terms in turn, or between nested fits."""
        fits = [self, *others]
        check_alike(fits)
        if any(fit.is_robust for fit in fits):
            raise self.lacks("likelihood ratio tests, as its errors are robust; use waldtest() or linearHypothesis()")
        if others:
            if len({fit.likelihood_kind for fit in fits}) > 1:
                raise ArgumentError("these fits differ in their strata or their rule for ties, so they are not nested")
            logliks, ranks = np.array([(fit.hazards.loglik, fit.rank) for fit in fits]).T
            rows: Sequence[object] = range(1, len(fits) + 1)
            models = (f" Model {k}: ~ {deparse(fit.formula.rhs)}" for k, fit in zip(rows, fits, strict=True))
            heading = [f" Cox model: response is  {self._response_text()}", *models]
        else:
            submodels, rows = self.submodels(self.frame, self.design), ["NULL", *self.terms.labels]
            scores = [submodels.score(range(end)) for end in [0, *(span.stop for span in self.design.spans)]]
            logliks, ranks = np.array([(-score.deviance / 2, score.rank) for score in scores]).T
            heading = [f" Cox model: response is {self._response_text()}", "Terms added sequentially (first to last)\n"]
        ratios, df = np.abs(2 * np.diff(logliks, prepend=nan)), np.abs(np.diff(ranks, prepend=nan))
        columns = {"loglik": logliks, "Chisq": ratios, "Df": df}
        if test is not False and (test in (None, True) or match_option("test", test, ("Chisq", "LRT"))):
            columns["Pr(>|Chi|)"] = np.where(df > 0, chdtrc(df, ratios), nan)
        return AnovaTable.of(columns, rows, ["Analysis of Deviance Table", *heading])

    @checked
    def tidy(self, exponentiate: bool = False, conf_int: bool = False, conf_level: float = 0.95) -> pd.DataFrame:
        """broom's columns; `exponentiate` gives hazard ratios. Robust errors are beside the model's own."""
        columns = self.wald_estimates().wald_columns(conf_int, conf_level, exponentiate)
        first = {"term": columns["term"], "estimate": columns["estimate"], "std.error": self._naive_errors()}
        errors = np.nan_to_num(columns.pop("std.error"))
        return tidy_frame(first | ({"robust.se": errors} if self.is_robust else {}) | columns)

    def glance(self) -> pd.DataFrame:
        """The fit in one row, with broom's columns."""
        row: dict[str, float] = {"n": self.n, "nevent": float(self.nevent)}
        if self.coefficient_names:
            found = CoxFit.summary(self)
            tests = {"log": found.logtest, "sc": found.sctest, "wald": found.waldtest, "robust": found.robscore}
            for name, test in tests.items():
                row[f"statistic.{name}"], _, row[f"p.value.{name}"] = [nan] * 3 if test is None else test
            row["r.squared"], row["r.squared.max"] = found.rsq
            row["concordance"], row["std.error.concordance"] = found.concordance
        return one_row(row | self.likelihood_measures() | {"nobs": float(self.nevent)})

    def augment(
        self, data: Any = None, newdata: Any = None, type_predict: str = "lp", type_residuals: str = "martingale"
    ) -> pd.DataFrame:
        """The rows with their predictions of `type_predict`, the errors of those and, if fitted, their residuals.

        As in broom, "terms" repeats the rows, once for each term.
        """
        kind = match_option("type_predict", type_predict, ("lp", "risk", "expected", "terms", "survival"))
        if data is not None and newdata is not None:
            raise ArgumentError("data= is the fit's own frame, so it does not go with newdata=")
        if data is None and newdata is None and (data := self.frame.inputs.table) is None:
            raise ArgumentError("this fit has no frame of its own; give data=")
        found = self.predict(newdata, kind, se_fit=True)
        columns = {".fitted": np.asarray(found.fit).ravel("F"), ".se.fit": np.asarray(found.se_fit).ravel("F")}
        copies = len(self.terms.labels) if kind == "terms" else 1
        table = as_table(data if newdata is None else newdata).to_pandas()
        if newdata is None:
            self.frame.check_order(data, "data=")
            residuals = self.residuals_of(type_residuals)
            if residuals.ndim > 1 or len(residuals) != len(found.fit) or len(table) != self.frame.data_rows:
                raise ArgumentError("data= should have the fit's rows, and type_residuals= one value for each")
            columns[".resid"] = np.tile(residuals.to_numpy(), copies)
            table = table if len(table) == len(residuals) else table.iloc[self.frame.positions]
        if copies != 1:
            rows = np.tile(np.arange(len(table)), copies)
            table = table.iloc[rows].set_axis(pd.RangeIndex(1, len(rows) + 1))
        return RFrame(table).assign(**columns)

    def plot(self, *args: Any, **options: Any) -> Any:
        """A Cox model has two plots, which are made from it."""
        raise self.lacks("one plot; use plot(survfit(fit)) for its curve, or plot(cox_zph(fit)) to check it")


class ConditionalLogit(CoxFit):
    """The result of `clogit`: a Cox model in which the rows of a stratum all have one time.

    >>> clogit("case ~ induced + strata(stratum)", data("infert")).nevent
    83
    """

    predicts = "odds of"

    def _rule(self, rule: str) -> str:
        rule = match_option("method", rule, ("exact", "approximate", "efron", "breslow"))
        return "breslow" if rule == "approximate" else rule

    def follow_up_on(self, frame: Frame) -> FollowUp:
        label, response = frame.terms.response, frame.response
        if isinstance(response, Factor | Text):
            raise DataError(f'say which value of {label!r} is a case, as in {label} == "{response.levels[-1]}"')
        case = as_numbers(response, f"the response {label!r}")
        case = case - (np.max(as_numbers(self.frame.response, "the response")) == 2)
        frame.refuse((case != 0) & (case != 1), f"the response {label!r} should be 0 and 1, or logical")
        return FollowUp(None, np.ones(frame.rows), case == 1)

    def response_key(self) -> pd.Series:
        return self.frame.label(self.hazards.sets.event.astype(float))

    def _response_text(self) -> str:
        return f"Surv(1 + 0 * {self.terms.response}, {self.terms.response})"

    def shown_call(self) -> CallLine:
        """The Cox model that this is."""
        formula = replace(self.formula, lhs=parse(self._response_text()))
        return CallLine(
            "coxph", super().shown_call().changed({"formula": formula, "method": f'"{self.method}"'}).arguments
        )

    def parts(self) -> Sequence[Part]:
        return fit_parts(self, str(self.call).replace("formula = ", "", 1), self._naive_errors())
