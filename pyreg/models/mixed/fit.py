"""What linear and generalised mixed models share."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_count, checked, match_option, quoted
from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import ArgumentError, ConvergenceWarning, DataError, DataWarning, FormulaError, warn
from pyreg.design.frame import Frame
from pyreg.design.inputs import Inputs
from pyreg.design.recipe import Recipe
from pyreg.design.sources import Outcome, open_source
from pyreg.design.tables import as_table
from pyreg.fit.call import CallLine
from pyreg.fit.capabilities import HasLikelihood, HasLinearPredictor
from pyreg.fit.estimates import Parm
from pyreg.fit.rules import GroupKeys, Linear, Rule, link_name
from pyreg.fit.structures.groups import HasRandomEffects
from pyreg.inference.fit_plots.plain_residuals import pearson_plots
from pyreg.language.deparse import deparse
from pyreg.language.syntax import variable_names
from pyreg.language.terms import Formula, expand_terms, read_formula
from pyreg.models.fit import Fit
from pyreg.models.mixed import comparison, effects, intervals, simulation, summary
from pyreg.models.mixed.groups import BARS, RandomDesign, RandomTerm, bars_of
from pyreg.models.mixed.solver.descent import DeviancePoint
from pyreg.numerics.least_squares import Solution, unshift
from pyreg.report.markup import Part

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@checked
def lmerControl(optimizer: str | None = None, *, optCtrl: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """The most steps that the search may take, as `optCtrl={"maxfun": 500}`.

    Scripts name an `optimizer` to get lme4 to the optimum. Newton's method stands in for each of them.

    >>> lmerControl(optimizer="bobyqa", optCtrl={"maxfun": 2e5})
    {'maxfun': 200000}
    """
    if optimizer is not None:
        match_option("optimizer", optimizer, ("bobyqa", "Nelder_Mead", "nloptwrap", "nlminbwrap"))
    if not isinstance(optCtrl or {}, Mapping) or not set(optCtrl or {}) <= {"maxfun", "maxeval"}:
        raise ArgumentError("optCtrl= takes only 'maxfun'; the search always runs to the optimum")
    return {"maxfun": check_count("maxfun", int(min((optCtrl or {}).values(), default=300)))}


glmerControl = lmerControl


class MixedFit(Fit, HasRandomEffects, HasLinearPredictor, HasLikelihood):
    """`frame` has only the fixed terms, so that general verbs see a typical group; `whole` has the random ones too.

    A subclass opens `source`, finds the optimum and calls `adopt`.
    """

    grammar = BARS
    plumbing = """whole random known_codes adopt point objective solution to_estimates most_steps term_covariances
        term_effects singular_terms linear_predictor chosen_terms full_point title as_ml with_response draw_response
        new_rows random_effects variance_components stored_rule"""
    family: Any = None
    objective: Any
    point: DeviancePoint
    title: str

    def __init__(self, frame: Frame, call: CallLine, control: Any = None, **options: Any) -> None:
        if not frame.terms.specials:
            plain = "glm" if "family" in options else "lm"
            raise FormulaError(f"the formula has no random effects, such as (1 | g); without them use {plain}()")
        self.whole, fixed = frame, copy.copy(frame)
        fixed.terms = replace(frame.terms, specials=())
        super().__init__(fixed, call, control=control, **options)
        if control is not None and (not isinstance(control, Mapping) or set(control) != {"maxfun"}):
            raise ArgumentError("control= should come from lmerControl() or glmerControl()")
        self.most_steps = 300 if control is None else check_count("maxfun", control["maxfun"])
        self.known_codes: dict[str, Integers] = {}
        census: Any = open_source(frame, self.design, _no_outcome) if frame.partitioned else None
        self.random = RandomDesign(frame, census, self.known_codes)

    def adopt(self, solution: Solution, origin: Floats, point: DeviancePoint, converged: bool) -> None:
        """The solver's beta multiplies the columns that `solution` makes orthonormal, and adds to `origin`."""
        self.solution, self.point, self.converged, self.rank = solution, point, converged, solution.rank
        self.to_estimates, self._origin = unshift(solution.whitener(), self.source.shift), origin
        self.estimates = self._estimates_at(point.state.beta)
        if solution.rank < len(self.estimates):
            dropped = quoted(self.design.names[j] for j in solution.aliased)
            warn(f"the fixed effects are rank deficient, so {dropped} was dropped", DataWarning)
        if not converged:
            warn("the fit did not converge; simplify the random effects, or look for separation", ConvergenceWarning)
        elif names := self.singular_terms(1e-4):
            warn(
                f"boundary (singular) fit: in {' and '.join(names)} a variance is zero, or the effects are "
                "perfectly correlated; the data do not support that much structure",
                DataWarning,
            )

    def _estimates_at(self, beta: Floats) -> Floats:
        estimates = self._origin + self.to_estimates @ beta
        estimates[self.solution.aliased] = np.nan
        return estimates

    def _in_columns(self, covariance: Floats) -> Floats:
        covariance = self.to_estimates @ covariance @ self.to_estimates.T
        if self.rank < len(covariance):
            covariance[self.solution.aliased] = covariance[:, self.solution.aliased] = np.nan
        return covariance

    def covariance(self) -> Floats:
        return self._in_columns(self.point.state.variance * self.point.state.covariance)

    def column_solution(self) -> Solution:
        return self.solution

    @checked
    def vcov(self, complete: bool = False) -> pd.DataFrame:
        """The covariance of the fixed effects."""
        return effects.FixedCovariance(super().vcov(complete))

    def sigma(self) -> float:
        return float(np.sqrt(self.point.state.variance))

    @cached_property
    def df_residual(self) -> int:
        return self.nobs() - int(self.logLik().df)

    def singular_terms(self, tolerance: float) -> list[str]:
        roots = self.random.roots.at(self.point.where)
        terms = self.random.terms
        least = (np.linalg.eigvalsh(roots[term.factor][term.span, term.span])[0] for term in terms)
        return [f"({deparse(term.node)})" for term, size in zip(terms, least, strict=True) if size < tolerance]

    def term_covariances(self, where: Floats | None = None) -> list[Floats]:
        """For each term, relative to the errors' variance."""
        roots = self.random.roots.at(self.point.where if where is None else where)
        halves = (term.transform @ roots[term.factor][term.span, term.span] for term in self.random.terms)
        return [half @ half.T for half in halves]

    @cached_property
    def term_effects(self) -> list[Floats]:
        """For each term, columns by levels."""
        pairs = zip(
            self.random.roots.at(self.point.where), self.random.layout.split(self.point.state.sums), strict=True
        )
        by_factor = [root @ root @ sums for root, sums in pairs]
        return [term.transform @ by_factor[term.factor][term.span] for term in self.random.terms]

    def variance_shares(self) -> dict[str, float] | None:
        if any(term.design.names != ["(Intercept)"] for term in self.random.terms) or self.is_weighted:
            return None
        latent = {"logit": np.pi**2 / 3, "probit": 1.0, "cloglog": np.pi**2 / 6}
        if (error := 1.0 if self.family is None else latent.get(self.family.link)) is None:
            return None
        sizes = [float(covariance[0, 0]) for covariance in self.term_covariances()]
        return {t.group.name: size / (sum(sizes) + error) for t, size in zip(self.random.terms, sizes, strict=True)}

    @property
    def group_counts(self) -> dict[str, int]:
        return {group.name: len(group.levels) for group in self.random.shown_groups}

    @property
    def coef(self) -> Any:
        """Each group's coefficients: the fixed effects plus its own."""
        return effects.group_coefficients(self)

    def random_effects(self, with_variances: bool) -> Any:
        return effects.group_effects(self, with_variances)

    def variance_components(self) -> Any:
        return effects.VarianceComponents.of(self)

    def chosen_terms(self, re_form: Any) -> list[int]:
        """The positions of the terms that `re_form=` keeps."""
        if re_form is None:
            return list(range(len(self.random.terms)))
        if re_form is pd.NA or re_form is False or str(re_form) in ("NA", "nan"):
            return []
        known = [(term.terms.intercept, term.terms.labels, term.group.name) for term in self.random.terms]
        chosen = []
        for side, inner, group in bars_of(expand_terms(Formula(None, read_formula(re_form).rhs), None, BARS)):
            if (key := (inner.intercept, inner.labels, deparse(group))) not in known:
                raise ArgumentError(f"re_form= has ({deparse(side)} | {key[2]}), which is not a term of the model")
            chosen.append(known.index(key))
        return chosen

    def new_rows(self, newdata: Any, terms: Sequence[RandomTerm]) -> Frame:
        """A frame with the variables of the fixed effects and of those terms."""
        if newdata is None or isinstance(newdata, Frame):
            return self.frame_on(newdata)
        parts = [term.terms for term in terms]
        parts += [replace(term.terms, terms=(term.group.labels,)) for term in terms]
        frame = copy.copy(self.frame)
        vars(frame).pop("predictor_names", None)
        frame.terms, frame.ranges = replace(self.terms, parts=tuple(parts)), self.frame.ranges
        return Recipe.of(frame, self.design, *(term.design for term in terms)).frame_for(newdata)

    def linear_predictor(self, frame: Frame, chosen: Sequence[int], allow_new_levels: bool = False) -> Floats:
        eta = self.predictor_on(frame, self.parameters)
        for i in chosen:
            term = self.random.terms[i]
            if frame is self.frame and self.known_codes:
                codes = self.known_codes[term.group.name]
            else:
                codes, new = term.group.codes_on(frame.values)
                if codes.min(initial=0) < 0 and not allow_new_levels:
                    raise DataError(
                        f"{term.group.name!r} has {f'the new levels {quoted(new)}' if new else 'missing values'} in "
                        "newdata; allow_new_levels=True predicts them as a typical group"
                    )
            eta += np.einsum("an,an->n", term.columns_on(frame), self.term_effects[i][:, codes]) * (codes >= 0)
        return eta

    @property
    def random_variables(self) -> list[str]:
        names = {name for term in self.random.terms for name in variable_names(term.node)}
        return [name for name in Recipe.of(self.whole).columns if name in names]

    def _terms_within(self, newdata: Any) -> list[int]:
        table, needed = as_table(newdata, "newdata", keep=False), set(self.random_variables)
        columns = (needed.intersection(variable_names(term.node)) for term in self.random.terms)
        return [i for i, names in enumerate(columns) if all(name in table for name in names)]

    def random_part(self, newdata: Any) -> Floats:
        chosen = self._terms_within(newdata)
        frame = self.new_rows(newdata, [self.random.terms[i] for i in chosen])
        return self.linear_predictor(frame, chosen, True) - self.linear_predictor(frame, [])

    def expected(self, newdata: Any = None) -> Floats:
        """With the effects of the groups that the fit knows; any other row is one of a typical group."""
        chosen = self.chosen_terms(None)
        if isinstance(newdata, Frame) and newdata is not self.frame:
            chosen = []
        elif newdata is not None and not isinstance(newdata, Inputs | Frame):
            chosen = self._terms_within(newdata)
        frame = self.new_rows(newdata, [self.random.terms[i] for i in chosen])
        return self._unlinked(self.linear_predictor(frame, chosen, True))

    @checked
    def predict(
        self, newdata: Any = None, type: str = "link", *, re_form: Any = None, allow_new_levels: bool = False
    ) -> pd.Series:
        """Predictions with the random effects of `re_form`: by default all, and with "NA" or "~0" none."""
        chosen = self.chosen_terms(re_form)
        frame = self.new_rows(newdata, [self.random.terms[i] for i in chosen])
        eta = self.linear_predictor(frame, chosen, allow_new_levels)
        if match_option("type", type, ("link", "response")) == "response" and self.link is not None:
            eta = self.link.inverse(eta)[0]
        return frame.label(eta, pad=newdata is None)

    def stored_rule(self) -> Rule:
        predictors = {"fixed": Linear(self.design, self.estimates)}
        for i, (term, values) in enumerate(zip(self.random.terms, self.term_effects, strict=True), 1):
            groups = GroupKeys(term.group.name, term.group.labels, term.group.levels, ":", "error")
            predictors[f"random{i}"] = Linear(term.design, values, offsets=(), groups=groups, is_random=True)
        return Rule(predictors, link=link_name(self.link), frame=self.whole)

    def fitted_of(self, pad: bool = True) -> pd.Series:
        eta = self.linear_predictor(self.frame, self.chosen_terms(None))
        return self.frame.label(eta if self.link is None else self.link.inverse(eta)[0], pad=pad)

    def parts(self) -> Sequence[Part]:
        return summary.fit_parts(self)

    @checked
    def summary(
        self,
        correlation: bool | None = None,
        *,
        ddf: str = "lme4",
        digits: int | None = None,
        signif_stars: bool | None = None,
    ) -> Any:
        """lme4's summary; with `ddf="Satterthwaite"`, lmerTest's, which has p-values."""
        return summary.MixedSummary(self, comparison.wants_satterthwaite(self, ddf), correlation, digits, signif_stars)

    @checked
    def anova(
        self, *others: Any, test: str | None = None, refit: bool = True, ddf: str | None = None, type: Any = None
    ) -> pd.DataFrame:
        """Test nested fits, refitted by ML; or the terms of one, which with `ddf=` or `type=` is lmerTest's table."""
        if test is not None:
            match_option("test", test, ("Chisq", "LRT"))
        if not others:
            return comparison.term_table(self, ddf, type)
        if ddf is not None or type is not None:
            raise ArgumentError("ddf= and type= are for the terms of one fit")
        return comparison.ratio_tests([self, *others], refit)

    def drop1(self, scope: Any = None, *, test: str = "none", k: float = 2, ddf: str = "lme4") -> pd.DataFrame:
        """Each fixed term dropped in turn, by ML; with `ddf="Satterthwaite"`, lmerTest's F tests."""
        return comparison.deletions(self, scope, test, k, ddf)

    @checked
    def confint(
        self, parm: Parm = None, level: float = 0.95, *, method: str = "profile", nsim: int = 500, signames: bool = True
    ) -> Any:
        """Intervals by "profile", "Wald" or parametric "boot". `parm` may be "beta_" or "theta_" for either kind."""
        return intervals.mixed_intervals(self, parm, level, method, nsim, signames)

    @checked
    def simulate(self, nsim: int = 1, seed: int | None = None, *, use_u: bool = False) -> pd.DataFrame:
        """Responses drawn from the model: for new groups, or with `use_u` for those that were fitted."""
        return simulation.simulated(self, nsim, seed, use_u)

    @checked
    def tidy(
        self,
        conf_int: bool = False,
        conf_level: float = 0.95,
        exponentiate: bool = False,
        *,
        effects: str | Sequence[str] = ("fixed", "ran_pars"),
    ) -> pd.DataFrame:
        """The fixed effects with Wald's tests, then the standard deviations and correlations."""
        return summary.tidy_mixed(self, conf_int, conf_level, exponentiate, effects)

    def plot(self, which: int | Sequence[int] = 1, **options: Any) -> "Figure":
        """1: Pearson residuals against fitted values. 2: their normal quantile plot."""
        return pearson_plots(self, which, **options)


def _no_outcome(frame: Frame) -> Outcome:
    return Outcome()
