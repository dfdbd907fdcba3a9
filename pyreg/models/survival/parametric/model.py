"""A fitted location-scale model's numbers: its estimates, predictions and residuals."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_flag, check_positive, check_probability, checked, match_option, quoted
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, ConvergenceWarning, DataError, SeparationWarning, warn
from pyreg.design.coding import Design
from pyreg.design.frame import Frame
from pyreg.design.sources import matrix_of
from pyreg.fit.call import CallLine, function_of
from pyreg.fit.capabilities import Mode, terms_of_columns
from pyreg.fit.estimates import LogLik
from pyreg.fit.prediction import Prediction
from pyreg.fit.rules import Linear, Rule, group_effects, places_of
from pyreg.fit.submodels.scores import Submodels
from pyreg.models.survival.base import (
    CensoredFit,
    RefittedSubmodels,
    errors_of,
    exact_product,
    starting_values,
    stopping_from,
)
from pyreg.models.survival.groups import clusters_of, fitted_strata, strata_of
from pyreg.models.survival.pairs import Pairs, count_pairs
from pyreg.models.survival.parametric.errors import DISTRIBUTIONS, EXTREME, CensoredRows, Distribution
from pyreg.models.survival.parametric.solver import LocationScale, ScaledSolution
from pyreg.models.survival.response import BETWEEN, EXACT, LEFT, RIGHT, follow_up, survival_columns
from pyreg.models.survival.risk_sets import RiskSets
from pyreg.numerics.links import Link, as_link
from pyreg.numerics.newton import Stopping
from pyreg.report.arrays import RVector
from pyreg.report.series import PrintedSeries, RColumn
from pyreg.report.tables import RMatrix

_RESIDUALS = ("response", "deviance", "dfbeta", "dfbetas", "working", "ldcase", "ldresp", "ldshape", "matrix")
_PREDICTIONS = ("response", "link", "lp", "linear", "terms", "quantile", "uquantile")


class ParametricModel(CensoredFit):
    """The `parameters` are the coefficients and then the logs of the scales."""

    plumbing = "distribution problem solution scale_names censoring_on problem_on"
    tests_all_parameters = True

    def __init__(self, frame: Frame, call: CallLine, **options: Any) -> None:
        super().__init__(frame, call, **options)
        self.dist = match_option("dist", options["dist"], list(DISTRIBUTIONS))
        self.strata_factor, self.clusters = strata_of(frame), clusters_of(frame, options["cluster"])
        self.problem = problem = self.problem_on(frame)
        width, init = len(self.design.names), options["init"]
        if not width:
            raise DataError("the formula has no coefficients to estimate")
        start = None if init is None else starting_values(init, width, width + problem.scales)
        self._null = self._constant(problem)
        is_constant = width == self.design.intercept
        logs = problem.first_scales() if is_constant else self._null.parameters[1:]
        logs = start[width:] if start is not None and len(start) > width else logs
        self.solution = found = problem.solve(matrix_of(frame, self.design), logs, self.design.intercept, start)
        self.estimates = np.full(width, np.nan)
        self.estimates[found.kept] = found.parameters[: len(found.kept)]
        self.parameters, self.iter, self.converged = found.parameters, found.iterations, found.converged
        self.is_robust = self.clusters is not None
        if options["robust"] is not None:
            self.is_robust = check_flag("robust", options["robust"])
        self._naive = found.covariance
        self._variance = self._sandwich() if self.is_robust else self._naive
        runaway = found.kept[found.drift[: len(found.kept)] > 0.01]
        if not found.converged and problem.stopping.maxit > 1:
            warn(f"{function_of(self)}() did not converge in {self.iter} iterations", ConvergenceWarning)
        elif found.converged and len(runaway):
            self.separated_terms = terms_of_columns(self, runaway)
            cause = "as when all of a group is censored; its Wald test and interval mean nothing"
            warn(f"a coefficient of {quoted(self.separated_terms)} may be infinite, {cause}", SeparationWarning)

    @property
    def distribution(self) -> Distribution:
        return DISTRIBUTIONS[self.dist]

    @property
    def link(self) -> Link | None:
        return as_link("log") if self.distribution.is_logged else None

    @property
    def predicts(self) -> str:
        return "0.632 quantile of" if self.distribution.errors is EXTREME else "median"

    def censoring_on(self, frame: Frame) -> tuple[Floats, Floats, Floats]:
        """The columns of the response as an interval."""
        kind, columns = survival_columns(frame, "survreg", ("right", "left", "interval"))
        return columns[0], columns[-2], np.where(columns[-1] == 0, LEFT, EXACT) if kind == "left" else columns[-1]

    def problem_on(self, frame: Frame) -> LocationScale:
        (y, upper, status), distribution, strata = self.censoring_on(frame), self.distribution, strata_of(frame)
        if distribution.is_logged:
            opens = (status == BETWEEN) & (y == 0)
            y, status = np.where(opens, upper, y), np.where(opens, LEFT, status)
            frame.refuse(y <= 0, f"the times must be above zero for the {self.dist} distribution", y)
            y, upper = np.log(y), np.log(np.where(status == BETWEEN, upper, 1))
        status = np.where((status == BETWEEN) & (y == upper), EXACT, status)
        if (status == RIGHT).all() or (status == LEFT).all():
            raise DataError(f"every row is censored, so {function_of(self)}() has nothing to fit")
        weights = np.ones(frame.rows) if frame.weights is None else frame.weights
        frame.refuse(weights == 0, "the weights must be above zero; leave such rows out with subset=")
        scale = check_positive("scale", self.options["scale"], or_zero=True)
        if scale and distribution.scale:
            raise ArgumentError(f"the {self.dist} distribution has its own scale; for another, use the weibull")
        if (scale := scale or distribution.scale) and strata is not None:
            raise ArgumentError("strata() gives each group its own scale, so the scale cannot be fixed")
        stopping = stopping_from(self.options["control"], Stopping(30, 1e-9), ["maxiter", "iter_max"], "rel_tolerance")
        rows, offset = CensoredRows(y, upper, status, distribution.errors), frame.offset
        codes = None if strata is None else strata.codes.astype(np.intp)
        return LocationScale(rows, weights, 0.0 if offset is None else offset, codes, scale, stopping)

    @staticmethod
    def _constant(problem: LocationScale) -> ScaledSolution:
        patient = replace(problem, stopping=Stopping(30, problem.stopping.reltol))
        return patient.solve(np.ones((len(problem.weights), 1)), problem.first_scales(), True)

    def _jacobian(self, problem: LocationScale) -> float:
        """What takes the likelihood of the logs of the times to that of the times."""
        return -float(problem.weights @ (problem.rows.y * (problem.rows.status == EXACT))) * self.distribution.is_logged

    def submodels(self, frame: Frame, design: Design) -> Submodels:
        problem, x = self.problem_on(frame), matrix_of(frame, design)
        logs = self._constant(problem).parameters[1:]

        def maximum(columns: list[int]) -> tuple[float, int]:
            found = problem.solve(x[:, columns], logs, design.intercept and columns[:1] == [0])
            return found.loglik + self._jacobian(problem), len(found.parameters)

        return RefittedSubmodels(maximum, frame.rows)

    @property
    def loglik(self) -> Floats:
        """The log likelihood with an intercept alone, and of this model."""
        return (np.array([self._null.loglik, self.solution.loglik]) + self._jacobian(self.problem)).view(RVector)

    def logLik(self) -> LogLik:
        return LogLik(self.loglik[1], self.rank, self.frame.rows)

    @property
    def _log_scales(self) -> Floats:
        return self.parameters[len(self.solution.kept) :]

    @property
    def scale(self) -> Any:
        """One number, or one for each stratum."""
        if self.strata_factor is None:
            return float(self.problem.scale_by_row(self._log_scales))
        return PrintedSeries(np.exp(self._log_scales), list(self.strata_factor.levels))

    @property
    def scale_names(self) -> list[str]:
        if self.strata_factor is None:
            return ["Log(scale)"] * self.problem.scales
        return [f"Log(scale[{level}])" for level in self.strata_factor.levels]

    @cached_property
    def parameter_names(self) -> list[str]:
        return [self.coefficient_names[j] for j in self.solution.kept] + self.scale_names

    def predictor_on(self, frame: Frame, parameters: Floats) -> Floats:
        return super().predictor_on(frame, parameters[: len(self.solution.kept)])

    def modes(self) -> dict[str, Mode]:
        return {"response": Mode(self.predicted_at, df=self.df_residual)}

    def _columns_on(self, frame: Frame) -> tuple[Floats, Floats]:
        """The columns that are not aliased, and the linear predictor."""
        x = self.rows_on(frame)[:, self.solution.kept]
        return x, exact_product(x, self.parameters[: x.shape[1]]) + (0 if frame.offset is None else frame.offset)

    def estfun(self) -> Floats:
        scores = self.problem.scores(self._columns_on(self.frame)[0], self.solution.derivatives)
        return scores * self.problem.weights[:, None]

    def pairs_on(self, frame: Frame) -> Pairs:
        sets, is_own = RiskSets(follow_up(frame, "concordance", ["right"])), frame is self.frame
        weights = self.problem.weights if is_own else np.ones(frame.rows)
        return count_pairs(sets, -self._columns_on(frame)[1], weights, self.clusters if is_own else None)

    @property
    def linear_predictors(self) -> pd.Series:
        return RColumn(self.frame.label(self._columns_on(self.frame)[1]))

    @checked
    def predict(self, newdata: Any = None, type: str = "response", se_fit: bool = False, *, p: Any = None) -> Any:
        """The linear predictor "lp", the same as a time ("response"), its "terms", or a row's "quantile" at each `p`.

        "uquantile" is the quantile on the scale of the linear predictor. `p` is by default 0.1 and 0.9.
        """
        kind, frame = match_option("type", type, _PREDICTIONS), self.frame_on(newdata)
        (x, eta), pad = self._columns_on(frame), newdata is None
        if p is not None and not kind.endswith("quantile"):
            raise ArgumentError('p= goes with type="quantile"')
        if kind == "terms":
            means = self._columns_on(self.frame)[0].mean(axis=0) * self.design.intercept
            found = [frame.label(each, self.terms.labels, pad) for each in self.term_shares(x - means)]
            return Prediction(*found) if se_fit else found[0]
        if kind.endswith("quantile"):
            values, errors = self._quantiles(frame, x, eta, (0.1, 0.9) if p is None else p, se_fit)
        else:
            values, errors = (
                eta[:, None],
                errors_of(x, self.parameter_covariance()[: x.shape[1], : x.shape[1]])[:, None],
            )
        if kind in ("response", "quantile") and self.distribution.is_logged:
            values = np.exp(values)
            errors = errors * values

        def labelled(table: Floats) -> Any:
            if table.shape[1] == 1:
                column = frame.label(table[:, 0], pad=pad)
                return RColumn(column) if pad else column
            if len(table) == 1:
                return RColumn(table[0], pd.RangeIndex(1, table.shape[1] + 1))
            rows = frame.label(table, map(str, range(table.shape[1])), pad)
            return RMatrix(rows.to_numpy(), rows.index)

        return Prediction(labelled(values), labelled(errors)) if se_fit else labelled(values)

    def _quantiles(self, frame: Frame, x: Floats, eta: Floats, p: Any, se_fit: bool) -> tuple[Floats, Floats]:
        shares = np.array([check_probability("p", share) for share in np.atleast_1d(p).tolist()])
        strata = fitted_strata(frame, self.strata_factor)
        scales = np.where(strata < 0, np.nan, np.atleast_1d(self.scale)[strata])
        moves = np.outer(scales, self.distribution.errors.quantile(shares))
        errors, own = np.zeros(moves.shape), strata[:, None] == np.arange(self.problem.scales)
        for k in range(len(shares) * se_fit):
            errors[:, k] = errors_of(np.hstack([x, own * moves[:, [k]]]), self.parameter_covariance())
        return eta[:, None] + moves, errors

    def stored_rule(self) -> Rule:
        logs, strata = np.log(np.atleast_1d(self.scale)), self.strata_keys()
        own = np.arange(len(self.solution.kept), self.rank) if self.problem.scales else np.array([-1])
        predictors, quantile = {"eta": Linear(self.design, self.estimates)}, self.distribution.errors.quantile_code
        if strata is not None:
            predictors["log_scale"] = group_effects(strata, logs)
        codes = dict.fromkeys(("link", "lp", "linear"), "eta") | {"uquantile": f"eta + exp(log_scale) * {quantile}"}
        timed = "exp({})" if self.distribution.is_logged else "{}"
        return Rule(
            predictors,
            "expression",
            expressions=codes | {"response": timed.format("eta"), "quantile": timed.format(codes["uquantile"])},
            parameters={"log_scale": logs} if strata is None else {},
            places={"eta": places_of(self.estimates), "log_scale": own},
            across=dict.fromkeys(("quantile", "uquantile"), ("p", np.array([0.1, 0.9]))),
        )

    def _best_locations(self, scale: Floats | float) -> Floats:
        """The linear predictor that each row likes best; for a row censored on one side, its limit."""
        rows = self.problem.rows
        if self.distribution.errors is not EXTREME:
            return rows.middle
        width = np.where(rows.status == BETWEEN, (rows.upper - rows.y) / scale, 1)
        return np.where(rows.status == BETWEEN, rows.y - scale * np.log(width / np.expm1(width)), rows.y)

    def residuals_of(self, type: str | None = None, pad: bool = True) -> Any:
        kind, label = match_option("type", type or "response", _RESIDUALS), self.frame.label
        g, dg, ddg, _, dds, dsg = derivatives = self.solution.derivatives
        (x, eta), rows = self._columns_on(self.frame), self.problem.rows
        if kind == "matrix":
            return label(np.column_stack(derivatives), ["g", "dg", "ddg", "ds", "dds", "dsg"], pad)
        scale = self.problem.scale_by_row(self._log_scales)
        best = self._best_locations(scale)
        if kind == "response":
            return label(np.exp(best) - np.exp(eta) if self.distribution.is_logged else best - eta, pad=pad)
        if kind == "working":
            return label(-dg / ddg, pad=pad)
        if kind == "deviance":
            with np.errstate(all="ignore"):
                highest = np.where(np.isin(rows.status, (RIGHT, LEFT)), 0, rows.derivatives(best, scale)[0])
            return label(np.sign(-dg / ddg) * np.sqrt(2 * (highest - g).clip(0)), pad=pad)
        if kind in ("ldresp", "ldshape"):
            by_location, by_scale = (ddg * scale, dsg * scale) if kind == "ldresp" else (dsg, dds)
            derivatives = [g, by_location, ddg, by_scale]
        scores = self.problem.scores(x, derivatives)
        if kind.startswith("ld"):
            return label(errors_of(scores, self._naive) ** 2, pad=pad)
        pulls = scores @ self._naive / (np.sqrt(self._naive.diagonal()) if kind == "dfbetas" else 1)
        return label(pulls, self.parameter_names, pad)
