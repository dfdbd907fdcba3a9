"""Nonlinear least squares."""

import copy
from dataclasses import replace
from functools import partial
from math import inf, nan, sqrt
from types import SimpleNamespace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.linalg import lapack
from scipy.special import fdtrc

from pyreg.base.arguments import checked, match_option
from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import ArgumentError, ConvergenceWarning, DataError, FitError, UnsupportedError, warn
from pyreg.design.frame import Frame
from pyreg.design.inputs import Inputs
from pyreg.fit.call import CallLine
from pyreg.fit.capabilities import HasCurve, HasLikelihood, HasProfile, HasScores
from pyreg.fit.comparable import check_alike, model_list
from pyreg.fit.curve import CurveModel
from pyreg.fit.estimates import LogLik, Parm, normal_likelihood
from pyreg.fit.linear import numeric_response
from pyreg.fit.rules import Rule
from pyreg.inference.broom.terms import glance_fit
from pyreg.inference.intervals.limits import confidence_intervals
from pyreg.language import syntax
from pyreg.language.deparse import deparse
from pyreg.language.parse import parse
from pyreg.language.syntax import rewritten
from pyreg.language.terms import Formula, read_formula
from pyreg.models.fit import Fit
from pyreg.models.nls.expression import Expression, curve_design, curve_frame
from pyreg.models.nls.inputs import (
    guessed_start,
    read_bounds,
    read_control,
    read_start,
    self_started_names,
    with_linear_parameters,
)
from pyreg.models.nls.profile import profile_t_limits
from pyreg.models.nls.solver import CONVERGED, Point, Problem
from pyreg.models.nls.starts import SELF_STARTS, self_start_arguments, spelt_out
from pyreg.models.nls.summary import NlsSummary
from pyreg.report.fits import coefficient_vector
from pyreg.report.markup import Part
from pyreg.report.numbers import format_number
from pyreg.report.series import without_names
from pyreg.report.settings import SETTINGS, shown_digits
from pyreg.report.tables import AnovaTable

# Where no path of R's is there to follow, the estimates go on to this tolerance.
_FINE_TOLERANCE = 1e-7


@checked
def nls(
    formula: str | Formula,
    data: Any = None,
    start: Any = None,
    control: Any = None,
    algorithm: str = "default",
    trace: bool = False,
    subset: Any = None,
    weights: Any = None,
    na_action: Any = None,
    *,
    lower: Any = None,
    upper: Any = None,
) -> "NlsFit":
    """Fit a curve by nonlinear least squares. The right side of the formula is an R expression, not a list of terms.

    `start` is a dict that names the parameters; SSlogis, SSfpl, SSmicmen, SSasymp, SSasympOrig and SSgompertz need
    none. With `algorithm="port"`, `lower` and `upper` bound them, by name or in order. With "plinear", the right side
    is `cbind()` of columns whose coefficients need no start. A one-sided formula gives residuals.
    For `control`, see `nls_control`.

    >>> fit = nls("rate ~ Vm * conc/(K + conc)", data("Puromycin"), start={"Vm": 200, "K": 0.05})
    >>> fit.coef.round(2).to_dict()
    {'Vm': 190.81, 'K': 0.06}
    """
    return NlsFit.called(nls, locals())


class NlsFit(CurveModel, Fit, HasCurve, HasScores, HasLikelihood, HasProfile):  # type: ignore[misc]
    """The result of `nls`. `convInfo` has `isConv`, `finIter`, `finTol` and `stopMessage`.

    >>> isinstance(nls("dist ~ a * speed", data("cars"), {"a": 1}), NlsFit)
    True
    """

    plumbing = "convergence_text stored_rule"

    def __init__(
        self,
        frame: Frame,
        call: CallLine,
        start: Any = None,
        control: Any = None,
        algorithm: str = "default",
        trace: bool = False,
        lower: Any = None,
        upper: Any = None,
    ) -> None:
        self._control, self.algorithm = (
            read_control(control),
            match_option("algorithm", algorithm, ("default", "plinear", "port")),
        )
        if self._control.printEval and self.algorithm != "default":
            raise ArgumentError('printEval goes with algorithm="default"; use trace=True')
        start = None if start is None else read_start(start)
        kept = {name: copy.copy(value) for name, value in (("control", control), ("lower", lower), ("upper", upper))}
        super().__init__(frame, call, start=start, algorithm=algorithm, trace=trace, **kept)
        self.design, self._y = curve_design(frame), numeric_response(frame)
        with np.errstate(all="ignore"):
            self._rhs, linear = self.formula.rhs, list[str]()
            if self.algorithm == "plinear":
                if start is None:
                    raise ArgumentError('algorithm="plinear" needs start= for the parameters that are not linear')
                self._rhs, linear = with_linear_parameters(self._rhs)
            first = self._lay_out((start or self._self_start()) | dict.fromkeys(linear, np.ones(1)))
            self._linear = len(linear)
            self._bounds = None
            if self.algorithm == "port":
                self._bounds = read_bounds(lower, upper, self.coefficient_names, first)
            elif lower is not None or upper is not None:
                raise ArgumentError('lower= and upper= need algorithm="port"')
            expression = self._expression(frame)
            frame.refuse(~np.isfinite(expression(first)), "at start=, the formula gives missing or infinite values")
            self._point = self._search(self._problem(expression), first, start is None or self.algorithm == "port")
            if start is None and self._point.message == CONVERGED:  # As in R, a self-start's search is not counted.
                self._point.iterations = 0
            self.estimates, self.deviance = self._point.parameters, self._point.rss
            self._fitted, self._learned = expression(self.estimates), expression.env.learned

    @classmethod
    def build(cls, inputs: Inputs, call: CallLine, **options: Any) -> Self:
        inputs.need_memory("nls()")
        start, rhs = options.get("start"), inputs.formula.rhs
        if inputs.formula.lhs is None:
            inputs = inputs.changed(formula=Formula(parse("0"), rhs))
        if start is None and getattr(rhs, "function", None) not in SELF_STARTS:
            start = options["start"] = guessed_start(inputs) or None
        names = self_started_names(inputs.formula.rhs) if start is None else read_start(start)
        return cls(curve_frame(inputs, names), call, **options)

    def _self_start(self) -> dict[str, Floats]:
        rhs: Any = self.formula.rhs
        x = Expression(self_start_arguments(rhs)["input"], self.frame, self.frame.inputs, {})(np.empty(0))
        return dict(zip(self_started_names(rhs), SELF_STARTS[rhs.function].start(x, self._y)[:, None], strict=True))

    def _lay_out(self, start: dict[str, Floats]) -> Floats:
        """Name and count the parameters, and return their starts as one vector."""
        self._places: dict[str, int | slice] = {}
        self.coefficient_names = []
        for name, values in start.items():
            at, count = len(self.coefficient_names), len(values)
            self._places[name] = at if count == 1 else slice(at, at + count)
            self.coefficient_names += [name] if count == 1 else [f"{name}{k + 1}" for k in range(count)]
        self.rank = len(self.coefficient_names)
        self.df_residual = self.nobs() - self.rank
        self.wald_df = self.df_residual
        if self.df_residual < 0:
            raise DataError(f"{self.rank} parameters cannot be fitted to {self.nobs()} rows")
        return np.concatenate(list(start.values()))

    def stored_rule(self) -> Rule:
        parameters = {name: self.estimates[place] for name, place in self._places.items()}
        curve = {"response": deparse(rewritten(self.formula.rhs, spelt_out))}
        return Rule(form="expression", expressions=curve, parameters=parameters, learned=self._learned)

    def _expression(self, frame: Frame, learned: Any = None) -> Expression:
        return Expression(self._rhs, frame, self.frame.inputs, self._places, learned)

    def _problem(self, expression: Expression) -> Problem:
        if self.frame.weights is None:
            return Problem(expression, self._y, self._control, self._bounds)
        roots = np.sqrt(self.frame.weights)
        return Problem(lambda parameters: roots * expression(parameters), roots * self._y, self._control, self._bounds)

    def _search(self, problem: Problem, first: Floats, finely: bool) -> Point:
        watch = _show if self.options["trace"] else None
        point = problem.solve_projected(first, self._linear, watch) if self._linear else problem.solve(first, watch)
        self._control = replace(self._control, printEval=False)  # Later searches are silent.
        if point.message == CONVERGED and finely and _FINE_TOLERANCE < point.offset <= self._control.tol:
            finer = replace(problem, control=replace(self._control, tol=_FINE_TOLERANCE, maxiter=3, minFactor=1))
            closer = finer.gauss_newton(point.parameters)
            if (
                closer.offset < point.offset
                and (closer.parameters.clip(*self._bounds or (-inf, inf)) == closer.parameters).all()
            ):
                point = replace(closer, iterations=point.iterations + closer.iterations, message=CONVERGED)
        if point.message != CONVERGED:
            if not self._control.warnOnly or point.offset == inf:
                raise FitError(self._failure(point))
            warn(self._failure(point), ConvergenceWarning)
        return point

    def _failure(self, point: Point) -> str:
        values = zip(self.coefficient_names, point.parameters, strict=True)
        place = ", ".join(f"{name} = {value:.4g}" for name, value in values)
        text = f"nls() did not converge: {point.message}, at {place if point.iterations else f'the start ({place})'}"
        if point.redundant is not None:
            return (
                f"{text}. There {self.coefficient_names[point.redundant]!r} has no effect on the curve, or only one "
                "that the other parameters have too; try a start= nearer the data, or drop a redundant parameter"
            )
        more = ', or allow more with control={"maxiter": 500}' if "exceeded" in point.message else ""
        return f"{text}; try a start= nearer the data{more}"

    @property
    def convInfo(self) -> SimpleNamespace:
        point, converged = self._point, self._point.message == CONVERGED
        # PORT's name for the test that was met: no step lowers the sum of squares by more than a tiny share.
        message = "relative convergence (4)" if converged and self.algorithm == "port" else point.message
        return SimpleNamespace(isConv=converged, finIter=point.iterations, finTol=point.offset, stopMessage=message)

    def sigma(self) -> float:
        return sqrt(self.deviance / self.df_residual) if self.df_residual else nan

    def unscaled_covariance(self) -> Floats:
        inverse = lapack.dtrtri(self._point.root[: self.rank, : self.rank])[0]
        return inverse @ inverse.T

    def covariance(self) -> Floats:
        return self.sigma() ** 2 * self.unscaled_covariance()

    def logLik(self) -> LogLik:
        weights = self.weights_or_ones()
        return normal_likelihood(self.deviance, self.nobs(), float(np.log(weights[weights > 0]).sum()), self.rank)

    def curve_on(self, frame: Frame) -> Floats:
        return self.predicted_at(frame, self.estimates)

    def predicted_at(self, frame: Frame, parameters: Floats) -> Floats:
        with np.errstate(all="ignore"):
            values = self._expression(frame, self._learned)(parameters).copy()
        if frame.incomplete is not None:
            values[frame.incomplete] = nan
        return values

    def predict(
        self, newdata: Any = None, type: str | None = None, *, interval: str = "none", level: float = 0.95
    ) -> Any:
        """The curve, under the labels of the rows. As in R, it prints without them."""
        return without_names(super().predict(newdata, type, interval=interval, level=level))

    def estfun(self) -> Floats:
        """The weighted residuals times the gradient, which is taken by central differences."""
        steps = np.diag(1e-5 * np.maximum(np.abs(self.estimates), np.sqrt(self.covariance().diagonal())))
        at = partial(self.predicted_at, self.frame)
        gradient = np.array(
            [(at(self.estimates + step) - at(self.estimates - step)) / (2 * step.sum()) for step in steps]
        )
        return (gradient * (self._y - self._fitted) * self.weights_or_ones()).T

    def bread(self) -> Floats:
        return self.frame.rows * self.unscaled_covariance()

    def measures(self) -> dict[str, float]:
        return super().measures() | {"RSE": self.sigma()}

    def residuals_of(self, type: str | None = None, pad: bool = True) -> pd.Series:
        """Residuals of type "response" or "pearson", which are weighted and divided by sigma."""
        if match_option("type", type or "response", ("response", "pearson")) == "response":
            return super().residuals_of(None, pad)
        return self.frame.label(
            (self._y - self._fitted) * np.sqrt(self.weights_or_ones()) / (self.sigma() or nan), pad=pad
        )

    @checked
    def summary(
        self, correlation: bool = False, *, digits: int | None = None, signif_stars: bool | None = None
    ) -> NlsSummary:
        """R's summary."""
        return NlsSummary(
            self,
            self.convInfo,
            self.convergence_text(digits),
            self.unscaled_covariance(),
            correlation,
            digits,
            signif_stars,
        )

    def confint(self, parm: Parm = None, level: float = 0.95) -> Any:
        """Intervals from the profile of the sum of squares; `confint_default` gives Wald's."""
        if not self.df_residual or not self.deviance:
            raise FitError("the curve passes through every row, so there is no error variance to give intervals")
        return confidence_intervals(self, parm, level, percent="%")

    def profile_limits(self, j: int, level: float) -> Floats:
        with np.errstate(all="ignore"):
            problem, error = self._problem(self._expression(self.frame)), self.wald_estimates().standard_errors[j]
            return profile_t_limits(problem, self._point, j, error, self.df_residual, level)

    def anova(self, *others: Any, test: Any = None) -> AnovaTable:
        """An F test of each fit against the one before, on the error variance of the larger of the two."""
        if not others:
            raise UnsupportedError("anova() of nls fits compares two or more, as in anova(smaller, larger)")
        match_option("test", "F" if test is None else test, ("F",))
        check_alike(fits := [self, *others])
        residual_df, rss = np.array([(fit.df_residual, fit.deviance) for fit in fits]).T
        df, squares = -np.diff(residual_df), -np.diff(rss)
        larger = np.arange(len(df)) + (df > 0)
        with np.errstate(all="ignore"):
            f = np.where(df == 0, nan, squares / df / (rss / residual_df)[larger])
        tests = {"Df": df, "Sum Sq": squares, "F value": f, "Pr(>F)": fdtrc(abs(df), residual_df[larger], f.clip(0))}
        columns = {"Res.Df": residual_df, "Res.Sum Sq": rss} | {name: [nan, *values] for name, values in tests.items()}
        return AnovaTable.of(
            columns,
            range(1, len(fits) + 1),
            ["Analysis of Variance Table\n", model_list(deparse(fit.formula.as_node()) for fit in fits)],
        )

    def glance(self) -> pd.DataFrame:
        """The measures of fitness, in one row."""
        return glance_fit(self, sigma=self.sigma(), isConv=self.convInfo.isConv, finTol=self._point.offset)

    def update(self, formula: str | Formula | None = None, **changes: Any) -> Self:
        """Fit again with other arguments, or with another formula, in which `.` is the old side."""
        twin = copy.copy(self)
        if formula is not None:
            new, old = read_formula(formula), self.formula
            changed = Formula(_with_dot(new.lhs or syntax.DOT, old.lhs), _with_dot(new.rhs, old.rhs))
            twin.frame = replace(self.frame, inputs=self.frame.inputs.changed(formula=changed))
            twin.call = self.call.changed({"formula": changed})
        return Fit.update(twin, **changes)

    def refit(self, formula: Formula, rows_of: Frame | None = None, **options: Any) -> Self:
        raise self.lacks("terms that can be added and dropped")

    def refit_rows(self, positions: Integers) -> "NlsFit":
        return self.build(self.rows_at(positions), self.call, **self.options | {"trace": False})

    def convergence_text(self, digits: int | None = None) -> str:
        info = self.convInfo
        if self.algorithm == "port":
            return f'\nAlgorithm "port", convergence message: {info.stopMessage}'
        if info.isConv and not SETTINGS.show_nls_convergence:
            return ""
        text = f"\nNumber of iterations {'to convergence' if info.isConv else 'till stop'}: {info.finIter} "
        text += f"\nAchieved convergence tolerance: {format_number(info.finTol, shown_digits(3, digits))}"
        return text if info.isConv else f"{text}\nReason stopped: {info.stopMessage}"

    def parts(self) -> list[Part]:
        weights, source = self.frame.weights, self.call.arguments["data"] or "parent.frame()"
        weighted = "weighted " if weights is not None and np.ptp(weights) else ""
        formula = str(self.formula).replace("\n", "")
        return [
            f"Nonlinear regression model\n  model: {formula}\n   data: {source}",
            coefficient_vector(self.coefficient_names, self.estimates.tolist(), gap=1),
            f" {weighted}residual sum-of-squares: {format_number(self.deviance, shown_digits(3))}",
            *filter(None, [self.convergence_text()]),
        ]


def _with_dot(node: syntax.Node, old: Any) -> syntax.Node:
    inner = old if syntax.precedence(old) == syntax.POSTFIX else syntax.call("(", old)
    return old if node == syntax.DOT else rewritten(node, lambda part: inner if part == syntax.DOT else part)


def _show(point: Point) -> None:
    digits = SETTINGS.digits
    parameters = " ".join(f"{x:.{digits}g}" for x in point.parameters)
    print(f"{point.rss:<#{digits + 4}.{digits}g} ({point.offset:.2e}): par = ({parameters})")
