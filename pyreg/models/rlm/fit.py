"""Robust linear models, by M-estimation."""

import copy
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from math import inf, nan, sqrt
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_count, check_positive, checked, defaults_of, match_option, quoted
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, ConvergenceWarning, DataError, FitError, warn
from pyreg.design.frame import Frame
from pyreg.design.sources import matrix_of
from pyreg.fit.call import CallLine
from pyreg.fit.capabilities import HasEstimates, HasLikelihood, Mode
from pyreg.fit.estimates import Estimates, LogLik, one_row, tidy_frame
from pyreg.fit.linear import factorise, numeric_response
from pyreg.fit.predictors import Predictor, prior_weights
from pyreg.fit.regression import HasInfluence
from pyreg.fit.resistant import S_CONSTANT, Resistant, resistant_fit
from pyreg.language.terms import Formula
from pyreg.models.fit import Fit
from pyreg.models.lm.fit import LinearFit
from pyreg.models.rlm.solver import Psi, WeightRule, effective_deviation, psi_bisquare, psi_hampel, psi_huber, reweight
from pyreg.models.rlm.summary import RobustSummary, robust_anova
from pyreg.numerics.blocks import Block
from pyreg.numerics.least_squares import Solution, unshift
from pyreg.report.arrays import RVector
from pyreg.report.fits import coefficient_vector, omitted_lines
from pyreg.report.markup import Part
from pyreg.report.numbers import format_number, signif
from pyreg.report.settings import check_digits, shown_digits
from pyreg.report.tables import AnovaTable
from pyreg.values.convert import as_numbers, to_value

_PSIS: dict[str, tuple[Psi, str]] = {
    "psi.huber": (psi_huber, "k"),
    "psi.bisquare": (psi_bisquare, "c"),
    "psi.hampel": (psi_hampel, "abc"),
}


@checked
def rlm(
    formula: str | Formula,
    data: Any = None,
    weights: Any = None,
    *,
    psi: Any = psi_huber,
    k: float | None = None,
    a: float | None = None,
    b: float | None = None,
    c: float | None = None,
    init: Any = "ls",
    scale_est: str = "MAD",
    k2: float = 1.345,
    maxit: int = 20,
    acc: float = 1e-4,
    subset: Any = None,
    na_action: Any = None,
    method: str = "M",
    wt_method: str = "inv.var",
    contrasts: dict[str, Any] | None = None,
) -> "RobustFit":
    """Fit a linear model in which large residuals count for less; `.w` holds each row's final weight.

    `psi` is `psi_huber` (with the constant `k`), `psi_bisquare` (`c`) or `psi_hampel` (`a`, `b`, `c`), or its name.
    `scale_est` is "MAD", or "Huber" with the constant `k2`. `weights` are inverse variances or, with
    `wt_method="case"`, counts. Iteration starts from least squares, `init="lts"` or the coefficients `init`, and stops
    when the residuals change by the fraction `acc`. `method="MM"` resists extreme predictors too: it takes its start
    and scale from `lqs(method="S")`, whose subsets follow `set_seed`, and goes on with `psi_bisquare`.

    >>> rlm("stack.loss ~ .", data("stackloss")).w.round(2).nsmallest(2).to_dict()
    {21: 0.37, 4: 0.5}
    """
    return RobustFit.called(rlm, locals())


class RobustPredictor(Predictor):
    """The last least-squares fit, whose weights came from the residuals of the one `before`."""

    def __init__(self, last: Predictor, before: Predictor, psi: Psi, scale: float, counts_cases: bool) -> None:
        super().__init__(last.coefficients, last.centre)
        self.before, self.psi, self.scale, self.counts_cases = before, psi, scale, counts_cases

    def working_weights(self, block: Block) -> Floats | None:
        if not self.scale:
            return block.weights
        residuals = self.before.response_residuals if self.counts_cases else self.before.pearson_residuals
        weights = self.psi(residuals(block) / self.scale)
        return weights if block.weights is None else weights * block.weights

    def scores(self, block: Block) -> Floats:
        """Psi of the scaled residual, times the scale and the weight."""
        residuals = self.response_residuals(block)
        scaled = (residuals if self.counts_cases else self.pearson_residuals(block)) / (self.scale or inf)
        return residuals * self.psi(scaled) * prior_weights(block)


class RobustFit(Fit, HasInfluence, HasLikelihood):
    """The result of `rlm`, with the scale `s`, the robustness weights `w`, and `conv`, each iteration's change.

    >>> isinstance(rlm("dist ~ speed", data("cars")), RobustFit)
    True
    """

    plumbing = "cases"
    predicts, wald_test = "typical", "F"

    def __init__(self, frame: Frame, call: CallLine, **options: Any) -> None:
        super().__init__(frame, call, **options)
        tuning = _tuning(options)
        self.psi, self.k2 = tuning.psi, options["k2"]
        by_case = match_option("wt_method", options["wt_method"], ("inv.var", "case")) == "case"
        self._ordinary = ordinary = LinearFit(frame, call)
        self.design, self.source = ordinary.design, ordinary.source
        _check_estimable(ordinary)
        self.cases = frame.weights if by_case else None
        if not by_case and frame.weights is not None and not frame.weights.all():
            self.cases = np.sign(frame.weights)  # R would take their residuals of zero into the scale.
        init = options["init"]
        if options["method"] == "MM":
            start = self._resistant_fit("S", by_case)
            init, tuning = start.coefficients, replace(tuning, fixed_scale=start.scale[0])
        elif isinstance(init, str) and init == "lts":
            init = self._resistant_fit("lts", by_case).coefficients
        fits = [(ordinary.solution, self._start(init))]

        def residuals() -> Floats:
            predictor = fits[-1][1]
            return self.source.collect(predictor.response_residuals if by_case else predictor.pearson_residuals)

        def refit(weights: Floats) -> Floats:
            fits[:] = fits[-1], self._weighted_fit(weights if frame.weights is None else weights * frame.weights)
            return residuals()

        with self.steady_blas():
            self._found = found = reweight(refit, residuals(), self.cases, ordinary.rank, tuning)
        self.s, self.conv, self.converged = found.scale, np.array(found.changes).view(RVector), found.converged
        self.adopt(fits[-1][0], RobustPredictor(fits[-1][1], fits[0][1], self.psi, self.s, by_case))
        squares = found.residuals**2
        self.deviance = float(squares.sum() if self.cases is None else squares @ self.cases)
        self.dispersion = self.s**2
        if not self.s:
            warn("half the rows or more are fitted exactly, so the scale and the errors are zero", ConvergenceWarning)
        elif not self.converged:
            warn(f"rlm did not converge in {len(self.conv)} iterations; try a larger maxit=", ConvergenceWarning)

    def _resistant_fit(self, method: str, by_case: bool) -> Resistant:
        frame = self.frame
        x, y = matrix_of(frame, self.design), numeric_response(frame) - (0 if frame.offset is None else frame.offset)
        if frame.weights is not None:
            if by_case:
                raise ArgumentError('a resistant start takes no wt_method="case"; repeat the rows instead')
            used = frame.weights > 0
            roots = np.sqrt(frame.weights[used])
            x, y = x[used] * roots[:, None], y[used] * roots
        quantile = min(len(y) // 2 + (x.shape[1] + 1) // 2, len(y) - 1)
        return resistant_fit(x, y, method, quantile, "best" if method == "S" else 200)

    def _start(self, init: Any) -> Predictor:
        if isinstance(init, str) and init == "ls":
            return self._ordinary.predictor
        names, init = self.design.names, getattr(init, "estimates", init)
        values = np.empty(0) if isinstance(init, str) else as_numbers(to_value(init, "init"), "init")
        if len(values) != len(names) or not np.isfinite(values).all():
            raise ArgumentError(
                f'init= should be "ls", "lts", a fit, or {len(names)} finite numbers, for {quoted(names)}'
            )
        return Predictor(values.copy(), float(self.source.shift @ values))

    def _weighted_fit(self, weights: Floats) -> tuple[Solution, Predictor]:
        _, solution, centre = factorise(self.source.with_outcome(weights=weights), 1e-7)
        if len(aliased := solution.aliased if solution.rank < self.source.width else ()):
            raise FitError(
                f"psi gave no weight to all the rows that determine {quoted(self.design.names[j] for j in aliased)}; "
                "use psi_huber, a larger constant c=, or a better start as init="
            )
        return solution, Predictor(solution.coefficients, centre)

    @property
    def w(self) -> pd.Series:
        return self.frame.label(self._found.weights * (1 if self.cases is None else self.cases))

    @property
    def wresid(self) -> pd.Series:
        """The residuals, scaled by the square roots of any inverse-variance weights."""
        return self.frame.label(self._found.residuals.copy())

    @property
    def weights(self) -> pd.Series:
        """The prior weights."""
        return self.frame.label(self.weights_or_ones())

    @cached_property
    def stddev(self) -> float:
        """What stands for sigma in the standard errors."""
        return effective_deviation(self._found, self.cases, self.rank, self.psi)

    def sigma(self) -> float:
        """As in R, from the sum of squares; `s` is the robust scale."""
        return sqrt(self.deviance / self.df_residual) if self.df_residual else nan

    def covariance_solution(self) -> Solution:
        return self._ordinary.solution

    def unscaled_covariance(self) -> Floats:
        """Without the robustness weights."""
        return self._ordinary.unscaled_covariance()

    def covariance(self) -> Floats:
        return self.stddev**2 * self.unscaled_covariance()

    def wald_estimates(self) -> Estimates:
        return HasEstimates.wald_estimates(self)

    def score_to_pull(self) -> Floats:
        """The bread has the slopes of psi, as R takes them, and not the weights: those would understate the errors."""
        slopes = np.abs(self.psi(self._found.residuals / (self.s or inf), deriv=1))
        whitener = self._weighted_fit(slopes * self.weights_or_ones())[0].whitener()
        return unshift(whitener, self.source.shift) @ (self.solution.triangle @ whitener).T

    def modes(self) -> dict[str, Mode]:
        return {"response": Mode(self.predicted_at, df=nan)}

    def measures(self) -> dict[str, float]:
        return {"n": self.nobs(), "RSE": self.s}

    def _as_linear(self) -> LinearFit:
        """R treats these estimates as those of lm, with the scale `s` as known."""
        view = copy.copy(self._ordinary)
        view.predictor, view.estimates, view.deviance = self.predictor, self.estimates, self.deviance
        view.dispersion, view.df_residual = self.dispersion, inf  # type: ignore[assignment]
        return view

    def logLik(self) -> LogLik:
        """As in R, the normal likelihood at the robust estimates."""
        return self._as_linear().logLik()

    def extractAIC(self, scale: float = 0, k: float = 2) -> Floats:
        return np.array([nan, nan]).view(RVector)

    @property
    def predict(self) -> Callable[..., Any]:
        """Predictions, with all the options of `lm`'s."""
        return self._as_linear().predict

    @checked
    def summary(self, method: str = "XtX", correlation: bool = False, *, digits: int | None = None) -> RobustSummary:
        """R's summary. With `method="XtWX"`, the standard errors take in the robustness weights too."""
        if match_option("method", method, ("XtX", "XtWX")) == "XtX":
            unscaled = self.unscaled_covariance()
        else:
            weights = self.psi(self._found.residuals / (self.s or 1)) * self.weights.to_numpy()
            reweighted = copy.copy(self._ordinary)
            reweighted.__dict__.pop("covariance_root", None)
            reweighted.solution = self._weighted_fit(weights * (self.weights.sum() / weights.sum()))[0]
            unscaled = reweighted.unscaled_covariance()
        df = (self.frame.rows if self.cases is None else self.cases.sum()) - self.rank
        return RobustSummary(self, self.s, self.stddev, df, self.wresid, unscaled, correlation, check_digits(digits))

    def anova(self, *others: Any, test: Any = None) -> AnovaTable:
        """Sums of squares, with no tests: they do not have the distributions that those would need."""
        if test not in (None, False):
            raise self.lacks("tests of sums of squares; use the t values of summary()")
        return robust_anova(self, others)

    @checked
    def tidy(self, conf_int: bool = False, conf_level: float = 0.95) -> pd.DataFrame:
        """A row for each coefficient, with broom's columns."""
        return tidy_frame(self.wald_estimates().wald_columns(conf_int, conf_level, p_values=False))

    def glance(self) -> pd.DataFrame:
        """The fit in one row, with broom's columns."""
        row = {
            "sigma": self.s,
            "converged": self.converged,
            **self.likelihood_measures(),
            "deviance": self.deviance,
            "nobs": self.nobs(),
        }
        return one_row(row)

    def parts(self) -> list[Part]:
        return robust_fit_parts(self)


def _tuning(options: dict[str, Any]) -> WeightRule:
    given = options["psi"]
    if match_option("method", options["method"], ("M", "MM")) == "MM":
        own_start = not isinstance(options["init"], str) or options["init"] != "ls"
        if own_start or options["scale_est"] != "MAD" or given not in (psi_huber, psi_bisquare, "psi.bisquare"):
            raise ArgumentError('method="MM" has its own init=, scale_est= and psi=, which is psi_bisquare')
        if options["c"] is not None and check_positive("c", options["c"]) <= S_CONSTANT:
            raise ArgumentError(f'with method="MM", c= should be above {S_CONSTANT}')
        given = psi_bisquare
    name = next((name for name, (psi, _) in _PSIS.items() if psi == given), None)
    name = name or match_option("psi", given.replace("_", ".") if isinstance(given, str) else given, list(_PSIS))
    psi, takes = _PSIS[name]
    constants = {letter: options[letter] for letter in "kabc" if options[letter] is not None}
    if unused := [letter for letter in constants if letter not in takes]:
        raise ArgumentError(f"{name} has no constant {quoted(unused)}; it takes {quoted(takes)}")
    by_mad = match_option("scale_est", options["scale_est"], ("MAD", "Huber", "proposal 2")) == "MAD"
    k2, maxit = check_positive("k2", options["k2"]), check_count("maxit", options["maxit"])
    if by_mad and k2 != defaults_of(rlm)["k2"]:
        raise ArgumentError('k2= goes with scale_est="Huber"; the constant of psi_huber is k=')
    return WeightRule(partial(psi, **constants), None if by_mad else k2, maxit, check_positive("acc", options["acc"]))


def _check_estimable(ordinary: LinearFit) -> None:
    if not ordinary.coefficient_names:
        raise DataError("the formula has no coefficients to estimate")
    if ordinary.df_residual < 1:
        raise DataError(f"rlm needs more rows than coefficients, but has {ordinary.nobs()} for {ordinary.source.width}")
    if ordinary.rank < ordinary.source.width:
        aliased = quoted(ordinary.coefficient_names[j] for j in ordinary.solution.aliased)
        raise DataError(f"rlm cannot fit a singular model: earlier columns determine {aliased}; leave that out")


def robust_fit_parts(fit: "RobustFit") -> list[Part]:
    steps, rows = len(fit.conv), fit.frame.rows
    return [
        f"Call:\n{fit.call}",
        f"Converged in {steps} iterations" if fit.converged else f"Ran {steps} iterations without convergence",
        "\nCoefficients:",
        coefficient_vector(fit.coefficient_names, fit.estimates.tolist(), shown_digits(), gap=1),
        f"\nDegrees of freedom: {rows} total; {rows - fit.rank} residual",
        *omitted_lines(fit.frame.omitted),
        f"Scale estimate: {format_number(signif(fit.s, 3))} ",
    ]
