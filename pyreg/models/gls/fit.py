"""Linear models whose errors are correlated or unequal in variance: nlme's `gls`."""

from collections.abc import Sequence
from functools import partial
from math import inf, log, pi
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtri

from pyreg.base.arguments import checked, match_option
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, ConvergenceWarning, DataError, warn
from pyreg.design.frame import Frame
from pyreg.design.inputs import gather
from pyreg.design.sources import matrix_of
from pyreg.fit.call import CallLine, argument_spellings, record_call
from pyreg.fit.capabilities import HasLikelihood, HasLinearPredictor
from pyreg.fit.estimates import LogLik, Parm
from pyreg.fit.linear import numeric_response
from pyreg.fit.structures.groups import HasCorrelatedRows
from pyreg.inference.nlme.intervals import COLUMNS, normal_limits
from pyreg.inference.nlme.tables import NlmeSummary, heading, likelihood_line, model_tests, term_tests
from pyreg.language.terms import Formula
from pyreg.models.fit import Fit
from pyreg.models.gls.structures import Bound, Structure
from pyreg.numerics.least_squares import upper_triangle
from pyreg.report.fits import named_numbers
from pyreg.report.markup import Part
from pyreg.report.numbers import format_number
from pyreg.report.tables import RMatrix

_KIND = "Generalized least squares"


@checked
def gls(
    model: str | Formula,
    data: Any = None,
    correlation: Structure | None = None,
    weights: Structure | None = None,
    subset: Any = None,
    method: str = "REML",
    na_action: Any = None,
) -> "GlsFit":
    """Fit a linear model with a `correlation` (`corAR1`, `corCompSymm`) and `weights` (`varIdent`, `varPower`).

    >>> gls("distance ~ age", data("Orthodont"), corAR1(form="~ 1 | Subject")).coef.round(1).tolist()
    [16.9, 0.7]
    """
    given, inputs = dict(locals()), gather(model, data, subset=subset, na_action=na_action)
    call = record_call("gls", given | {"model": inputs.formula}, {"method": "REML"})
    return GlsFit.build(inputs, call, correlation=correlation, variance=weights, method=method)


class GlsFit(Fit, HasCorrelatedRows, HasLinearPredictor, HasLikelihood):
    """The result of `gls`. `modelStruct` has the parameters of its structures."""

    called_fields = ("sigma",)
    plumbing = "summary_parts variance_limits called_fields"

    def __init__(self, frame: Frame, call: CallLine, correlation: Any, variance: Any, method: str) -> None:
        super().__init__(frame, call, correlation=correlation, variance=variance, method=method)
        self.reml = match_option("method", method, ("REML", "ML")) == "REML"
        for name, given, word in (("correlation", correlation, "Correlation"), ("weights", variance, "Variance")):
            if given is not None and not (isinstance(given, Structure) and given.title.startswith(word)):
                makers = "varIdent or varPower" if word == "Variance" else "corAR1 or corCompSymm"
                raise ArgumentError(f"{name}= should come from {makers}")
        self._structures = {k: x for k, x in (("varStruct", variance), ("corStruct", correlation)) if x is not None}
        (rows, bound), p = self._problem(), len(self.design.names)
        if len(self.column_solution().aliased) or len(rows) <= p:
            raise DataError("the columns of the model are collinear, or as many as the rows; leave some out")
        self.wald_df, df = len(rows) - p, len(rows) - p * self.reml
        ends = np.cumsum([len(each.start) for each in bound], dtype=int)

        solve = partial(_solve, rows, bound, self.reml)
        with np.errstate(all="ignore"):
            free = np.concatenate([np.zeros(0), *(each.start for each in bound)])
            if bound:
                free, self.converged = _minimise(lambda free: solve(free)[0] / len(rows), free)
            self._deviance, triangle, stages = solve(free)
        if not np.isfinite(self._deviance):
            raise DataError("the model fits the response exactly, so there is no variance to model")
        if not self.converged:
            warn("gls did not converge; simplify the correlation or the variance function", ConvergenceWarning)
        inverse, self._free = np.linalg.inv(triangle[:p, :p]), free
        self.estimates, self._sigma = inverse @ triangle[:p, p], abs(triangle[p, p]) / df**0.5
        self._covariance = inverse @ inverse.T * triangle[p, p] ** 2 / self.wald_df
        errors = [stage @ np.append(-self.estimates, 1) for stage in stages]
        self._errors = {
            "response": errors[0],
            "pearson": errors[int(variance is not None)] / self._sigma,
            "normalized": errors[-1] / self._sigma,
        }
        shown = (pd.Series(each.shown(own)) for each, own in zip(bound, np.split(free, ends), strict=False))
        self.modelStruct = dict(zip(self._structures, shown, strict=True))

    def _problem(self) -> tuple[Floats, list[Bound]]:
        frame = self.frame
        bound = [structure.binder(structure, frame) for structure in self._structures.values()]
        y = numeric_response(frame) - (0 if frame.offset is None else frame.offset)
        return np.column_stack([matrix_of(frame, self.design), y]), bound

    def variance_limits(self, level: float) -> tuple[dict[str, Any], Floats]:
        """For `intervals`: the tables of the structures, and the limits of sigma."""
        rows, bound = self._problem()
        df = len(rows) - self.rank * self.reml
        if not bound:
            return {}, self.sigma() * np.sqrt([df / chdtri(df, (1 - level) / 2), 1, df / chdtri(df, (1 + level) / 2)])

        def deviance(at: Floats) -> float:
            value, triangle, _ = _solve(rows, bound, self.reml, at[:-1])
            ratio = triangle[-1, -1] ** 2 / df / np.exp(2 * at[-1])
            return float(value + df * (ratio - np.log(ratio)))

        limits = normal_limits(deviance, np.append(self._free, log(self.sigma())), np.copy, level)
        tables, ends = {}, np.cumsum([len(each.start) for each in bound])
        for name, each, own in zip(self._structures, bound, np.split(limits, ends), strict=False):
            table = pd.DataFrame(dict(zip(COLUMNS, map(each.shown, own.T), strict=True))).iloc[-len(own) :]
            tables[name] = RMatrix(table)
        return dict(reversed(tables.items())), np.exp(limits[-1])

    def update(self, formula: Any = None, **changes: Any) -> Any:
        """Fit again with a changed formula or other arguments."""
        fit = self
        if "weights" in changes:
            spelt = argument_spellings("update", {"object": None, "weights": (variance := changes.pop("weights"))}, {})
            fit = GlsFit(
                self.frame, self.call.changed({"weights": spelt["weights"]}), **self.options | {"variance": variance}
            )
        return Fit.update(fit, formula, **changes)

    def covariance(self) -> Floats:
        return self._covariance.copy()

    def sigma(self) -> float:
        return float(self._sigma)

    def logLik(self) -> LogLik:
        return LogLik(-self._deviance / 2, self.rank + len(self._free) + 1, self.nobs() - self.rank * self.reml)

    def residuals_of(self, type: str | None = None, pad: bool = True) -> pd.Series:
        return self.frame.label(
            self._errors[match_option("type", type or "response", list(self._errors))].copy(), pad=pad
        )

    def confint(self, parm: Parm = None, level: float = 0.95) -> Any:
        """Wald intervals, with normal quantiles as in R."""
        return self.wald_estimates()._replace(df=inf).intervals(parm, level)

    def summary(self) -> NlmeSummary:
        """nlme's summary; `tTable` has the tests."""
        return NlmeSummary(self, with_df=False)

    def anova(self, *others: Any) -> pd.DataFrame:
        """Sequential F tests, or likelihood ratio tests of several fits."""
        return model_tests([self, *others]) if others else term_tests(self, None)

    def _structure_parts(self) -> list[Part]:
        parts: list[Part] = []
        for name, values in reversed(self.modelStruct.items()):
            word = "estimate(s)" if name == "corStruct" else "estimates"
            parts += [
                f"{self._structures[name]}\n Parameter {word}:",
                named_numbers(list(values.index), values.tolist()),
            ]
        return parts + ["Model failed to converge"] * (not self.converged)

    def _ending(self) -> list[str]:
        return [
            f"Degrees of freedom: {self.nobs()} total; {self.df_residual} residual",
            f"Residual standard error: {format_number(self.sigma())} ",
        ]

    def parts(self) -> Sequence[Part]:
        head = [heading(self, _KIND, {"Model": self.formula}), likelihood_line(self), "\nCoefficients:"]
        return [
            *head,
            named_numbers(self.parameter_names, self.parameters.tolist()),
            "",
            *self._structure_parts(),
            *self._ending(),
        ]

    def summary_parts(self, criteria: Part, table: Part, correlations: list[Part], spread: str) -> list[Part]:
        head = [
            heading(self, _KIND, {"Model": self.formula}),
            criteria,
            *[""] * bool(self._structures),
            *self._structure_parts(),
        ]
        tail = ["\nStandardized residuals:", spread, "", *self._ending()[::-1]]
        return [*head, "\nCoefficients:", table, *[""] * bool(correlations), *correlations, *tail]


def _solve(rows: Floats, bound: list[Bound], reml: bool, free: Floats) -> tuple[float, Floats, list[Floats]]:
    """The deviance with sigma and the coefficients at their best, the triangular factor, and the rows at each stage."""
    stages, half, df = [rows], 0.0, len(rows) - (rows.shape[1] - 1) * reml
    for each, own in zip(bound, np.split(free, np.cumsum([len(x.start) for x in bound], dtype=int)), strict=False):
        new, more = each.whiten(own, stages[-1])
        stages, half = [*stages, new], half + more
    triangle = upper_triangle(stages[-1])
    logs = np.log(np.abs(triangle.diagonal()))
    value = df * (log(2 * pi / df) + 1 + 2 * logs[-1]) + 2 * half + 2 * logs[:-1].sum() * reml
    return value if np.isfinite(value) else inf, triangle, stages


def _minimise(function: Any, start: Floats) -> tuple[Floats, bool]:
    from scipy.optimize import minimize

    found = minimize(function, start, method="BFGS", jac="3-point", options={"gtol": 1e-9})
    return found.x, bool(np.abs(found.jac).max() < 1e-6)
