"""What `feols` and `fepois` share: their arguments, rows, errors and printed form."""

import copy
from collections.abc import Callable
from dataclasses import replace
from math import log
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from pyreg.base.arguments import checked, defaults_of, match_option, quoted
from pyreg.base.arrays import Floats
from pyreg.base.errors import DataWarning, FitError, warn
from pyreg.design.frame import Frame, build_frame
from pyreg.design.inputs import Inputs, gather
from pyreg.fit.call import CallLine, record_call
from pyreg.fit.capabilities import HasLikelihood
from pyreg.fit.estimates import Parm, tidy_frame
from pyreg.fit.structures.absorbed import Grouping, HasAbsorbedEffects
from pyreg.fit.structures.absorption import Absorber, clear_absorbed, squared_lengths
from pyreg.inference.fit_plots.coefficients import coefplot
from pyreg.inference.sandwich.white import labelled
from pyreg.language.terms import Formula
from pyreg.models.fit import Fit
from pyreg.models.fixest.errors import choose_errors, cluster_terms, white
from pyreg.models.fixest.formulas import fixest_design, fixest_terms, read_fixest, updated
from pyreg.models.fixest.printing import FixedEffects, coefficient_table, table_notes
from pyreg.models.fixest.rows import informative_rows
from pyreg.numerics.threads import one_blas_thread
from pyreg.report.markup import Part
from pyreg.report.series import PrintedSeries
from pyreg.report.tables import RMatrix

_ROW_ARGUMENTS = ("subset", "weights", "offset")
_REMOVALS = ("perfect_fit", "singletons", "infinite_coef", "none")


def _without_tildes(given: dict[str, Any]) -> dict[str, Any]:
    """fixest's weights = ~w is R code after a tilde."""
    coded = [name for name in _ROW_ARGUMENTS if isinstance(given.get(name), str | Formula)]
    return given | {name: str(given[name]).strip().removeprefix("~") for name in coded}


class AbsorbingFit(Fit, HasAbsorbedEffects, HasLikelihood):
    """A subclass gives `estimate`, which sets the swept `columns`, the `solution` and each row's `row_scores`."""

    plumbing = """estimate sweep columns row_scores errors iid_squares title closing_lines drops_zeros from_arguments
        use_errors"""
    drops_zeros: ClassVar[bool] = False
    columns: Floats
    row_scores: Floats

    @classmethod
    def from_arguments(cls, function: Callable[..., Any], arguments: dict[str, Any]) -> Self:
        defaults = defaults_of(function)
        given = _without_tildes({name: arguments[name] for name in defaults})
        inputs = gather(read_fixest(given["fml"]), given["data"], **{name: given[name] for name in _ROW_ARGUMENTS})
        call = record_call(function.__name__, given | {"fml": inputs.formula}, defaults)
        call = CallLine(call.function, {"formula" if name == "fml" else name: x for name, x in call.arguments.items()})
        return cls.build(inputs, call, **{name: given[name] for name in ("vcov", "cluster", "se", "fixef_rm")})

    @classmethod
    def build(cls, inputs: Inputs, call: CallLine, **options: Any) -> Self:
        inputs.need_memory(f"{call.function}()")
        removal = match_option("fixef_rm", options["fixef_rm"], _REMOVALS)
        terms, named = fixest_terms(inputs), cluster_terms(options["vcov"], options["cluster"], options["se"])
        nodes = [node for term in named for label, node in term.items() if label not in terms.variables]
        inputs = replace(inputs, required=(*inputs.required, *nodes)).capturing(*nodes)
        # The effect of a group of zeros is infinite, so it always goes.
        frame, groupings = informative_rows(build_frame(inputs, terms), removal in _REMOVALS[:2], cls.drops_zeros)
        with one_blas_thread(frame.rows > 2000):
            return cls(frame, call, groupings, **options)

    def __init__(self, frame: Frame, call: CallLine, groupings: list[Grouping], **options: Any) -> None:
        super().__init__(frame, call, **options)
        self.groupings = groupings
        self.design = fixest_design(frame, frame.terms, frame.terms.intercept and not groupings)
        self.estimate()
        self.collin_var = [self.design.names[j] for j in self.solution.aliased]
        if self.collin_var:
            cause = f"{quoted(self.collin_var)} is determined by the fixed effects or by earlier columns"
            if not self.rank:
                raise FitError(f"nothing can be estimated: {cause}")
            warn(f"{cause}, and was removed", DataWarning)
        self.nparams = self.rank + sum(each.count - 1 for each in groupings) + bool(groupings)
        self.df_residual = frame.rows - self.nparams
        if self.df_residual < 1:
            raise FitError(
                f"{self.nparams:,} coefficients and effects leave no degrees of freedom in {frame.rows:,} rows"
            )
        self.use_errors(options["vcov"], options["cluster"], options["se"])

    def estimate(self) -> None:
        raise NotImplementedError

    def iid_squares(self) -> float:
        """Over the residual degrees of freedom, it scales the classical covariance."""
        raise NotImplementedError

    def title(self) -> str:
        raise NotImplementedError

    def closing_lines(self) -> list[str]:
        raise NotImplementedError

    def sweep(self, columns: Floats, weights: Floats | None) -> list[Floats]:
        if not self.groupings:
            return []
        before, codes = squared_lengths(columns[:-1]), [each.codes for each in self.groupings]
        effects = Absorber(codes, [each.count for each in self.groupings], weights).sweep(columns)
        clear_absorbed(columns[:-1], before)
        return effects

    def use_errors(self, vcov: Any, cluster: Any, se: Any) -> None:
        self.errors = choose_errors(self, vcov, cluster, se)
        self.wald_df = self.errors.df if self.link is None else np.inf

    def nobs(self) -> int:
        return self.frame.rows

    def parameter_covariance(self) -> Floats:
        return self.errors.covariance.copy()

    def estfun(self) -> Floats:
        return (self.columns[self.solution.kept] * self.row_scores).T

    def own_sandwich(self, type: str | None) -> pd.DataFrame:
        kind = match_option("type", type or "HC1", ("HC1", "HC0", "HC"))
        return labelled(self, white(self) * (self.nobs() / self.df_residual if kind == "HC1" else 1))

    def update(self, formula: str | Formula | None = None, **changes: Any) -> Self:
        """Fit again with a changed formula, whose effects stay unless it names others, or with other arguments."""
        if changes.keys() & {"vcov", "cluster", "se"}:
            changes = dict.fromkeys(("vcov", "cluster", "se")) | changes
        if formula is None:
            return super().update(None, **_without_tildes(changes))
        fit, new = self.update(**changes) if changes else self, updated(self.formula, formula)
        return fit.build(fit.frame.inputs.changed(formula=new), fit.call.changed({"formula": new}), **fit.options)

    def refit(self, formula: Formula, rows_of: Frame | None = None, **options: Any) -> Self:
        if self.frame.terms.parts[1:]:
            raise self.lacks("submodels, as it has instruments; use linearHypothesis()")
        return super().refit(updated(self.formula, formula), rows_of, **options)

    def refit_rows(self, positions: Any) -> Self:
        plain = self.options | dict.fromkeys(("vcov", "cluster", "se"))
        return self.build(self.rows_at(positions), self.call, **plain)

    def summary(self, vcov: Any = None, cluster: Any = None, *, se: str | None = None) -> Self:
        """The fit, which prints its own summary; with other standard errors, if any are asked for."""
        if vcov is None and cluster is None and se is None:
            return self
        other = copy.copy(self)
        other.options = self.options | {"vcov": vcov, "cluster": cluster, "se": se}
        other.use_errors(vcov, cluster, se)
        return other

    @checked
    def vcov(self, vcov: Any = None, cluster: Any = None, *, se: str | None = None, complete: bool = False) -> Any:
        """The covariance of the coefficients, under the fit's own errors or those asked for."""
        return HasAbsorbedEffects.vcov(self.summary(vcov, cluster, se=se), complete)

    @property
    def coeftable(self) -> pd.DataFrame:
        """The estimates, standard errors, statistics and p-values."""
        columns, table = self.shown_estimates().tests()
        return RMatrix(table, index=self.parameter_names, columns=columns)

    @property
    def se(self) -> pd.Series:
        return PrintedSeries(self.shown_estimates().standard_errors, index=self.parameter_names)

    def confint(self, parm: Parm = None, level: float = 0.95) -> Any:
        """Wald intervals."""
        return self.shown_estimates().intervals(parm, level)

    @checked
    def tidy(self, conf_int: bool = False, conf_level: float = 0.95, exponentiate: bool = False) -> pd.DataFrame:
        """The coefficients, with broom's columns."""
        return tidy_frame(self.shown_estimates().wald_columns(conf_int, conf_level, exponentiate))

    def AIC(self, k: float = 2) -> float:
        """As in fixest, the residual variance is not counted as a parameter."""
        return -2 * self.logLik() + k * self.nparams

    def BIC(self) -> float:
        return self.AIC(log(self.nobs()))

    def plot(self, **options: Any) -> Any:
        """The coefficients with their intervals; see `coefplot`."""
        return coefplot(self, **options)

    def fixef(self, **options: Any) -> FixedEffects:
        """The effects of each grouping. In all groupings but the first, the first level's is zero."""
        if not self.groupings:
            raise self.lacks("fixed effects; name them after '|'")
        if options:
            raise self.lacks(f"{quoted(options)} for fixef(); pick a grouping from its result")
        first, *rest = self.effects_at(self.parameters)
        effects = [first + sum(each[0] for each in rest), *(each - each[0] for each in rest)]
        pairs = zip(self.groupings, effects, strict=True)
        return FixedEffects({each.name: PrintedSeries(values, index=each.labels) for each, values in pairs})

    def parts(self) -> list[Part]:
        parts: list[Part] = [f"{self.title()}Dep. Var.: {self.terms.response}", f"Observations: {self.nobs():,}"]
        parts += [f"{name.title()}: {text}" for name in _ROW_ARGUMENTS if (text := self.call.arguments[name])]
        if self.groupings:
            parts.append("Fixed-effects: " + ",  ".join(f"{each.name}: {each.count:,}" for each in self.groupings))
        if self.rank:
            table = coefficient_table(self.parameter_names, *self.shown_estimates().tests())
            parts += [f"Standard-errors: {self.errors.name} ", table, *table_notes(self.collin_var)]
        return [*parts, *self.closing_lines()]
