"""Panel models: least squares after a transformation within or between the groups."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from math import inf, nan, sqrt
from typing import Any, Self, cast

import numpy as np
import pandas as pd

from pyreg.base.arguments import checked, match_option, quoted
from pyreg.base.arrays import Floats, Integers
from pyreg.base.call_site import argument_texts
from pyreg.base.errors import ArgumentError, DataError, DataWarning, FitError, UnsupportedError, warn
from pyreg.design.coding import Design, build_design
from pyreg.design.frame import Frame, build_frame
from pyreg.design.inputs import Inputs
from pyreg.design.recipe import Recipe
from pyreg.fit.call import CallLine
from pyreg.fit.estimates import Estimates, Parm, one_row, tidy_frame
from pyreg.fit.linear import numeric_response
from pyreg.fit.rules import Rule
from pyreg.fit.structures.absorbed import HasAbsorbedEffects, grouping_terms, stacked, without_intercept
from pyreg.fit.structures.absorption import leftover, regress
from pyreg.inference.fit_plots.plain_residuals import residual_plots
from pyreg.language.deparse import deparse
from pyreg.language.syntax import Call, Name, chain, rewritten
from pyreg.language.terms import Formula, Grammar, Terms
from pyreg.models.fit import Fit
from pyreg.models.plm.components import METHODS, ErrorComponents, absorbed_count, within
from pyreg.models.plm.covariance import panel_sandwich
from pyreg.models.plm.effects import PanelEffects, effects_of
from pyreg.models.plm.instruments import two_stages
from pyreg.models.plm.panel import Panel, has_shifts, index_names, panel_values
from pyreg.models.plm.summary import PanelSummary
from pyreg.report.fits import named_numbers
from pyreg.report.markup import Part
from pyreg.report.series import PrintedSeries
from pyreg.report.settings import shown_digits

EFFECTS = ("individual", "time", "twoways")
_MODELS = ("within", "random", "between", "pooling", "fd")


@checked
def plm(
    formula: str | Formula,
    data: Any = None,
    subset: Any = None,
    weights: Any = None,
    na_action: Any = None,
    effect: str = "individual",
    model: str = "within",
    random_method: str | None = None,
    *,
    index: str | list[str] | None = None,
) -> "PanelFit":
    """A linear model for panel data: "within" (fixed effects), "random", "between", "pooling" or "fd" (differences).

    `index` names the individual and the time, by default the first two columns. `effect` is "individual", "time" or
    "twoways". In the formula, `lag`, `lead` and `diff` follow each individual through time. Instruments come after
    a bar, with the exogenous regressors: "y ~ x + w | z + w". `random_method` is "swar", "walhus", "amemiya" or
    "nerlove".

    >>> fit = plm("weight ~ as.numeric(Time)", data("ChickWeight"), index=["Chick", "Time"])
    >>> coef(fit).round(3).tolist()
    [8.715]
    """
    fit = PanelFit.called(plm, locals() | {"index": index_names(data, index)})
    fit.call = fit.call.changed({"index": None} if index is None else {})
    return fit


def _has_bar(formula: Formula) -> bool:
    return isinstance(formula.rhs, Call) and formula.rhs.function == "|"


def _without_dot(formula: Formula) -> Formula:
    """Among the instruments, a dot stands for the regressors."""
    if not _has_bar(formula):
        return formula
    own, *others = cast(Call, formula.rhs).args
    others = [rewritten(side, lambda node: own if node == Name(".") else node) for side in others]
    return replace(formula, rhs=chain("|", [own, *others]))


class PanelFit(Fit, HasAbsorbedEffects):
    """The result of `plm`. Its residuals and fitted values are those of the transformed model, as in R."""

    grammar = Grammar(parts=2)
    sandwich_options = ("method", "cluster")
    plumbing = "panel columns errors places row_weights effect estimator components test_df mixes_rows"
    plumbing += " projected is_instrumented"

    @classmethod
    def build(cls, inputs: Inputs, call: CallLine, **options: Any) -> Self:
        options["effect"] = effect = match_option("effect", options["effect"], EFFECTS)
        options["model"] = model = match_option("model", options["model"], _MODELS)
        options["random_method"] = match_option("random_method", options["random_method"] or "swar", list(METHODS))
        if (model, effect) in (("between", "twoways"), ("fd", "twoways"), ("fd", "time")):
            raise ArgumentError(f'model="{model}" is not defined for effect="{effect}"')
        inputs = replace(inputs, formula=_without_dot(inputs.formula), evaluated={})
        panel, terms = Panel.of(inputs, options["index"]), inputs.terms()
        if terms.all_offsets():
            raise UnsupportedError("plm() takes no offset; feols() does")
        instruments = terms.parts[0] if terms.parts else None
        inputs = replace(inputs, evaluated=panel_values(inputs, terms, panel))
        names = [name for name, kind in zip(panel.names, EFFECTS, strict=False) if effect in (kind, "twoways")]
        if model == "within" and len(names) == 1 + (effect == "twoways"):
            part = grouping_terms([{deparse(Name(name)): Name(name)} for name in names], Name(names[0]))
            terms = replace(terms, variables=terms.variables | part.variables, parts=(part, *terms.parts))
        frame = build_frame(inputs, terms)
        return cls(frame, call, panel.at(frame.positions), instruments, **options)

    def __init__(self, frame: Frame, call: CallLine, panel: Panel, instruments: Terms | None, **options: Any) -> None:
        super().__init__(frame, call, **options)
        self.panel, self.effect, self.estimator = panel, options["effect"], options["model"]
        both = {"individual": panel.individuals, "time": panel.times}
        groupings = {kind: each for kind, each in both.items() if self.effect in (kind, "twoways")}
        self.row_weights, self._instruments = frame.weights, instruments
        if self.row_weights is not None:
            if self.estimator not in ("within", "pooling") or instruments:
                raise UnsupportedError('weights= is for model="within" and model="pooling", without instruments')
            frame.refuse(self.row_weights == 0, "a panel's weights must be positive; leave such rows out with subset=")
        self.design, first = self._design_of(frame.terms), [self._design_of(instruments)] if instruments else []
        count = sum(len(design.names) for design in first)
        # The frame's row for each transformed row.
        self.places: Any = slice(None)
        self.columns = stacked(frame, [*first, self.design], numeric_response(frame))
        self._transform(groupings, first)
        solution, self.projected, squares = two_stages(self.columns, count, self.row_weights)
        self.columns, self.swept = self.columns[count:], [each[count:] for each in self.swept]
        if instruments and (not count or solution.rank < regress(self.columns).rank):
            raise FitError(
                f"the {self.estimator} model has too few instruments; after '|', list the exogenous regressors as "
                "well as one instrument for each of the others"
            )
        self.adopt(solution)
        if not self.rank:
            cause = f"nothing is left of {quoted(self.design.names)}" if self.design.names else "it has no regressor"
            raise FitError(f'the {self.estimator} model is empty: {cause}; try model="random" or "pooling"')
        if self.estimator in ("within", "fd") and len(lost := self.solution.aliased):
            names = quoted(self.design.names[j] for j in lost)
            warn(f"{names} cannot be estimated: the effects or earlier columns determine it", DataWarning)
        # For two random effects in an unbalanced panel, R reports the rows as they were.
        self.mixes_rows = self.estimator == "random" and self.effect == "twoways" and not panel.shape().balanced
        if self.mixes_rows:
            self.columns = stacked(frame, [self.design], numeric_response(frame))
        self.errors = leftover(self.columns, self.solution)
        self.wald_df = self.df_residual = self.nobs() - self.rank - absorbed_count(self.groupings)
        if self.df_residual < 1:
            raise FitError(f"the {self.estimator} model has no residual degrees of freedom; it needs more rows")
        self.deviance = float(self.errors @ self.errors) if self.mixes_rows else squares

    def _design_of(self, terms: Terms) -> Design:
        if self.estimator != "within":
            return build_design(self.frame, terms)
        return without_intercept(build_design(self.frame, replace(terms, intercept=True)), self.frame.rows)

    def _transform(self, groupings: dict[str, Any], instruments: list[Design]) -> None:
        panel, count = self.panel, sum(len(design.names) for design in instruments)
        if self.estimator == "within":
            self.groupings = list(groupings.values())
            self.swept = within(self.columns, self.groupings)
        elif self.estimator == "random":
            self.components = ErrorComponents(
                self.columns, groupings, panel.shape().balanced, self.options["random_method"], count
            )
            self.components.transform(self.columns)
        elif self.estimator == "between":
            (self._between,) = groupings.values()
            self.columns, self.places = self._between.means(self.columns), self._between.examples
        elif self.estimator == "fd":
            follows = np.flatnonzero(np.diff(panel.individuals.codes[panel.order]) == 0)
            if not len(follows):
                raise DataError("no individual has two rows, so there are no differences")
            self.places, before = panel.order[follows + 1], panel.order[follows]
            if gaps := np.count_nonzero(panel.times.codes[self.places] - panel.times.codes[before] > 1):
                warn(f"{gaps} difference(s) span more than one period, as rows are missing between", DataWarning)
            self.columns = self.columns.take(self.places, axis=1) - self.columns.take(before, axis=1)
            for start, design in ((count, self.design), *((0, design) for design in instruments)):
                self.columns[start : start + design.intercept] = 1

    @property
    def is_instrumented(self) -> bool:
        return self._instruments is not None

    def refit(self, formula: Formula, rows_of: Frame | None = None, **options: Any) -> Self:
        if self._instruments and not _has_bar(formula):
            formula = replace(formula, rhs=chain("|", [formula.rhs, self._instruments.written.rhs]))
        return super().refit(formula, rows_of, **options)

    @property
    def kind(self) -> str:
        return f"plm {self.estimator}"

    @property
    def sandwich_words(self) -> str:
        return f"clustered by {self.panel.individuals.name}"

    @property
    def test_df(self) -> float:
        return inf if self.estimator == "random" or self.is_instrumented else self.df_residual

    def nobs(self) -> int:
        return self.columns.shape[1]

    def sigma(self) -> float:
        return sqrt(self.components.sigma2["idios"] if self.mixes_rows else self.deviance / self.df_residual)

    def parameter_covariance(self) -> Floats:
        return self.sigma() ** 2 * self.unscaled_covariance()

    @checked
    def vcov(self, complete: bool = False) -> pd.DataFrame:
        """The covariance of the coefficients; `complete=True` has NaN for those that were dropped."""
        return super().vcov(complete)

    def shown_estimates(self) -> Estimates:
        return super().shown_estimates()._replace(df=self.test_df)

    def confint(self, parm: Parm = None, level: float = 0.95) -> Any:
        """Wald intervals, from the normal distribution as in R."""
        return self.shown_estimates()._replace(df=inf).intervals(parm, level)

    def estfun(self) -> Floats:
        self._need_rows()
        scores = np.zeros((self.frame.rows, self.rank))
        scores[self.places] = (self.projected[self.solution.kept] * self.errors).T
        return scores if self.row_weights is None else scores * self.row_weights[:, None]

    def _need_rows(self) -> None:
        if self.estimator == "between":
            raise self.lacks('robust errors, as model="between" fits means; use lm() on the means')
        if self.mixes_rows:
            raise self.lacks("robust errors, as it has two random effects and an unbalanced panel")

    def own_sandwich(self, type: str | None, method: str = "arellano", cluster: str = "group") -> pd.DataFrame:
        self._need_rows()
        return panel_sandwich(self, type or "HC0", method, cluster)

    def _labelled(self, values: Floats, pad: bool) -> pd.Series:
        if self.estimator == "between":
            return PrintedSeries(values, index=self._between.labels)
        if self.estimator == "fd":
            return PrintedSeries(values, index=self.frame.labels[self.places])
        return self.frame.label(values, pad=pad)

    def fitted_of(self, pad: bool = True) -> Any:
        return self._labelled(self.columns[-1] - self.errors, pad)

    def residuals_of(self, type: str | None = None, pad: bool = True) -> Any:
        if type not in (None, "response"):
            raise self.lacks(f"residuals of type {type!r}")
        return self._labelled(self.errors.copy(), pad)

    @cached_property
    def recipe(self) -> Recipe:
        if has_shifts(self.formula.as_node()):
            raise self.lacks("predictions for other rows, as its formula has lags; make those columns of the data")
        if not self.is_instrumented:
            return Recipe.of(self.frame, self.design)
        # New rows need no instruments.
        frame = copy.copy(self.frame)
        vars(frame).pop("predictor_names", None)
        frame.terms = replace(frame.terms, parts=frame.terms.parts[:-1])
        frame.ranges = {name: ends for name, ends in self.frame.ranges.items() if name in frame.predictor_names}
        return Recipe.of(frame, self.design)

    def predictor_on(self, frame: Frame, parameters: Floats) -> Floats:
        if self.estimator == "fd":
            raise self.lacks('predictions of the response, as model="fd" fits its changes; see fitted()')
        if self.groupings and len(self.frame.terms.parts) == self.is_instrumented:
            raise self.lacks("predictions, as its index= names no time")
        return super().predictor_on(frame, parameters)

    def stored_rule(self) -> Rule | None:
        """A fit that cannot predict is saved for its summary and tests."""
        try:
            self.recipe  # noqa: B018  # It refuses lags.
            self.predictor_on(self.frame, self.parameters)
        except UnsupportedError:
            return Rule(form="none")
        return super().stored_rule()

    def rows_at(self, positions: Integers) -> Inputs:
        self.recipe  # noqa: B018  # It refuses lags.
        return replace(super().rows_at(positions), evaluated={})

    def fixef(self, effect: str | None = None, type: str = "level") -> PanelEffects:
        """The effects of a within model: their "level", or their distance from the first ("dfirst") or "dmean"."""
        return effects_of(self, effect, type)

    @checked
    def summary(self, vcov: Any = None, *, digits: int | None = None, signif_stars: bool | None = None) -> PanelSummary:
        """plm's summary. `vcov=` is a matrix or a function, such as `vcovHC`."""
        name = None if vcov is None else argument_texts("summary", {"object": self, "vcov": vcov})["vcov"]
        return PanelSummary(self, vcov, getattr(vcov, "__name__", name), digits, signif_stars)

    @checked
    def tidy(self, conf_int: bool = False, conf_level: float = 0.95, exponentiate: bool = False) -> pd.DataFrame:
        """The coefficients, with broom's columns."""
        limits = self.confint(None, conf_level).to_numpy() if conf_int else None
        return tidy_frame(self.shown_estimates().columns(limits, exponentiate))

    def plot(self, which: int | Sequence[int] = (1, 2), **options: Any) -> Any:
        """1: the transformed model's residuals against its fitted values. 2: their normal quantile plot."""
        errors = self.errors if self.row_weights is None else self.errors * self.row_weights**0.5
        return residual_plots(self.columns[-1] - self.errors, errors, which, **options)

    def measures(self) -> dict[str, float]:
        y, fitted = (each - each.mean() for each in (self.columns[-1], self.columns[-1] - self.errors))
        has_slopes = self.rank > self.design.intercept
        plain = float((y @ fitted) ** 2 / ((y @ y) * (fitted @ fitted) or nan)) if has_slopes else 0.0
        return {"n": self.nobs(), "R2": plain, "adj_R2": 1 - (1 - plain) * (self.nobs() - 1) / self.df_residual}

    def glance(self) -> pd.DataFrame:
        """The fit in one row, with broom's columns."""
        found = PanelSummary(self)
        test: Any = found.fstatistic
        row = {"r.squared": found.r_squared["rsq"], "adj.r.squared": found.r_squared["adjrsq"]}
        row |= {"statistic": test.statistic.iloc[0] if test else nan, "p.value": test.p_value if test else nan}
        return one_row(row | {"deviance": self.deviance, "df.residual": self.df_residual, "nobs": self.nobs()})

    def parts(self) -> list[Part]:
        values = named_numbers(self.parameter_names, self.parameters.tolist(), shown_digits(2))
        return [f"\nModel Formula: {self.formula}\n", "Coefficients:", values, ""]
