"""A fitted Cox model's numbers: its estimates, predictions and residuals."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_flag, checked, match_option, quoted
from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import ArgumentError, ConvergenceWarning, DataError, SeparationWarning, warn
from pyreg.design.coding import Design, build_design, code_terms
from pyreg.design.frame import Frame
from pyreg.design.sources import matrix_of
from pyreg.fit.call import CallLine, function_of
from pyreg.fit.capabilities import terms_of_columns
from pyreg.fit.estimates import LogLik
from pyreg.fit.prediction import Prediction, TermShares
from pyreg.fit.rules import Linear, Rule, places_of
from pyreg.fit.submodels.scores import Submodels
from pyreg.models.survival.base import (
    CensoredFit,
    RefittedSubmodels,
    errors_of,
    exact_product,
    starting_values,
    stopping_from,
)
from pyreg.models.survival.cox.likelihood import Hazards, PartialLikelihood, maximise
from pyreg.models.survival.groups import (
    argument_groups,
    clusters_of,
    fitted_strata,
    group_sums,
    special_labels,
    strata_of,
)
from pyreg.models.survival.pairs import Pairs, count_pairs
from pyreg.models.survival.response import FollowUp, follow_up
from pyreg.models.survival.risk_sets import RiskSets
from pyreg.numerics.links import as_link
from pyreg.numerics.newton import Stopping
from pyreg.report.arrays import RVector
from pyreg.report.numbers import number_text
from pyreg.report.series import PrintedSeries, RColumn
from pyreg.report.tables import RMatrix
from pyreg.values.kinds import Factor

_RESIDUALS = ("martingale", "deviance", "score", "schoenfeld", "dfbeta", "dfbetas", "scaledsch", "partial")
_REFERENCES = ("strata", "sample", "zero")


class CoxModel(CensoredFit):
    """`hazards` are those of a row at the `centre` of the columns, which keeps their digits."""

    gives = "proportional hazards"
    link = as_link("log")
    predicts = "hazard of"
    plumbing = "hazards maximum centre follow_up_on centred_rows cumulative_hazard stopping likelihood_on"
    has_density = False
    unknown_level = "a baseline hazard among its coefficients"

    def __init__(self, frame: Frame, call: CallLine, **options: Any) -> None:
        super().__init__(frame, call, **options)
        if options.get("ties") and options.get("method"):
            raise ArgumentError("ties= and method= are two names for one argument; give one")
        rule = options.get("ties") or options.get("method") or "efron"
        self.method = self._rule(rule)
        self.stopping = stopping_from(options.get("control"), Stopping(20, 1e-9), ["iter_max"], "eps")
        self.strata_factor, self.clusters = strata_of(frame), clusters_of(frame, options.get("cluster"))
        model, self.centre = self.likelihood_on(frame, self.design)
        self.n, self.nevent, width = frame.rows, len(model.sets.deaths), len(self.centre)
        self.is_robust = self._wants_robust(model)
        self._start = np.zeros(width) if options.get("init") is None else starting_values(options["init"], width)
        self.maximum = found = maximise(model, self._start, self.stopping)
        self.hazards, self.iter, self.converged = found.hazards, found.iterations, found.converged
        self.estimates = np.full(width, np.nan)
        self.estimates[found.kept] = found.hazards.coefficients
        self._naive = found.covariance
        self._variance = self._sandwich() if self.is_robust else self._naive
        if len(found.runaway) and (found.converged or self.iter >= 20):
            self.separated_terms = terms_of_columns(self, found.kept[found.runaway])
            names = quoted(self.parameter_names[j] for j in found.runaway)
            cause = "as when a group has no events; its Wald test and interval mean nothing"
            warn(f"the coefficient of {names} may be infinite, {cause}", SeparationWarning)
        elif not found.converged and self.stopping.maxit > 1:
            warn(f"{function_of(self)}() did not converge in {self.iter} iterations", ConvergenceWarning)

    def _rule(self, rule: str) -> str:
        return match_option("ties", rule, ("efron", "breslow", "exact"))

    def _wants_robust(self, model: PartialLikelihood) -> bool:
        """As in R: with clusters, with weights that are not counts, or if an `id` has several events."""
        robust, named = self.options.get("robust"), self.options.get("id")
        wanted = self.clusters is not None or (self.is_weighted and bool((model.weights % 1).any()))
        if named is not None and self.clusters is None:
            self.clusters = argument_groups(self.frame, "id", named)
            wanted = wanted or np.bincount(self.clusters[model.sets.deaths]).max() > 1
        wanted = bool(wanted) if robust is None else check_flag("robust", robust)
        if wanted and self.clusters is None and robust and model.sets.follow_up.start is not None:
            raise ArgumentError("robust=True with start and stop times needs to know the subjects; give cluster=")
        return wanted

    @cached_property
    def design(self) -> Design:
        """Factors are coded as if there were an intercept, which the baseline hazard stands in for."""
        variables = build_design(self.frame).variables
        return Design(variables, code_terms(self.terms.terms, True, variables), False, self.frame.rows)

    def follow_up_on(self, frame: Frame) -> FollowUp:
        return follow_up(frame, "coxph")

    def likelihood_on(self, frame: Frame, design: Design) -> tuple[PartialLikelihood, Floats]:
        """The likelihood of a design's columns, and their means, which it has taken out."""
        times, strata = self.follow_up_on(frame), strata_of(frame)
        if not times.event.any():
            raise DataError(f"there are no events in the rows used, so {function_of(self)}() has nothing to fit")
        weights = np.ones(frame.rows) if frame.weights is None else frame.weights
        frame.refuse(weights == 0, "the weights of a Cox model must be above zero; leave such rows out with subset=")
        if self.method == "exact" and (weights != 1).any():
            raise ArgumentError('the exact likelihood takes no weights; use "efron" or "breslow"')
        columns = matrix_of(frame, design)
        centre = weights @ columns / weights.sum()
        x = np.empty(columns.shape)
        for begin in range(0, len(x), 2048):  # Transposing in the cache is several times faster.
            np.subtract(columns[begin : begin + 2048], centre, out=x[begin : begin + 2048])
        offset = None if frame.offset is None else frame.offset - frame.offset.mean()
        sets = RiskSets(times, None if strata is None else strata.codes)
        return PartialLikelihood(sets, x, weights, offset, self.method), centre

    def submodels(self, frame: Frame, design: Design) -> Submodels:
        model = self.likelihood_on(frame, design)[0]

        def maximum(columns: list[int]) -> tuple[float, int]:
            found = maximise(model.on(columns), np.zeros(len(columns)), self.stopping)
            return found.hazards.loglik, len(found.kept)

        return RefittedSubmodels(maximum, len(model.sets.deaths))

    def nobs(self) -> int:
        """The number of events, as in R: it is they that carry the information."""
        return self.nevent

    def logLik(self) -> LogLik:
        return LogLik(self.hazards.loglik, self.rank, self.nevent)

    @property
    def likelihood_kind(self) -> str:
        strata = sorted(label for labels in special_labels(self.frame, "strata") for label in labels)
        return f"partial with {self.method} ties" + f" within {' and '.join(strata)}" * bool(strata)

    def measures(self) -> dict[str, float]:
        return super().measures() | {"n": self.n}

    @property
    def loglik(self) -> Floats:
        """The log partial likelihood at the start and at the end."""
        return np.array([self.maximum.first_loglik, self.hazards.loglik][not len(self.estimates) :]).view(RVector)

    def _scores(self, hazards: Hazards) -> Floats:
        if hazards.model.tied_sets is not None:
            raise self.lacks('score residuals under the exact likelihood; use "efron" or "breslow"')
        return hazards.scores()

    def estfun(self) -> Floats:
        return self._scores(self.hazards) * self.hazards.model.weights[:, None]

    @cached_property
    def _reference(self) -> Floats:
        """R's reference row: the means, but zero in a column that holds only -1, 0 and 1."""
        x = matrix_of(self.frame, self.design)
        return np.where([((column == 0) | (np.abs(column) == 1)).all() for column in x.T], 0.0, self.centre)

    @property
    def means(self) -> pd.Series:
        return PrintedSeries(self._reference, index=self.coefficient_names, copy=True)

    def centred_rows(self, frame: Frame | None) -> tuple[Floats, Floats]:
        """The columns and the linear predictor as `hazards` counts them; with no frame, of the reference row."""
        x = self._reference[None] if frame is None else self.rows_on(frame)
        x = (x - self.centre)[:, self.maximum.kept]
        return x, exact_product(x, self.parameters) + (0 if frame is None else self._offset_on(frame))

    def _offset_on(self, frame: Frame) -> Any:
        return 0.0 if self.frame.offset is None else frame.offset - self.frame.offset.mean()

    def cumulative_hazard(self, x: Floats, eta: Floats, times: FollowUp, strata: Integers) -> tuple[Floats, Floats]:
        """The hazard of `centred_rows` over their times, and its standard error."""
        hazards = self.hazards
        by_cell = np.column_stack([hazards.jumps, hazards.moment(2), hazards.mixed(2)])
        totals = hazards.sets.up_to(by_cell, times.stop, strata)
        if times.start is not None:
            totals -= hazards.sets.up_to(by_cell, times.start, strata)
        spread = errors_of(x * totals[:, :1] - totals[:, 2:], self.parameter_covariance())
        risk = np.where((strata < 0) | np.isnan(times.stop), np.nan, np.exp(eta))
        return risk * totals[:, 0], risk * np.sqrt(totals[:, 1] + spread**2)

    def pairs_on(self, frame: Frame) -> Pairs:
        eta = self.centred_rows(frame)[1]
        if frame is self.frame:
            return count_pairs(self.hazards.sets, eta, self.hazards.model.weights, self.clusters)
        sets = RiskSets(self.follow_up_on(frame), fitted_strata(frame, self.strata_factor))
        return count_pairs(sets, eta, np.ones(frame.rows), None)

    def _from_reference(self, frame: Frame, reference: str) -> Floats:
        x = self.centred_rows(frame)[0]
        if reference == "zero":
            return x + self.centre[self.maximum.kept]
        if reference == "sample" or self.strata_factor is None:
            return x - self.centred_rows(None)[0]
        strata = fitted_strata(frame, self.strata_factor)
        return np.where(strata[:, None] < 0, np.nan, x - self._strata_means(self.strata_factor)[strata])

    def _strata_means(self, strata: Factor) -> Floats:
        codes, weights = self.hazards.model.sets.strata, self.hazards.model.weights
        return (
            group_sums(codes, self.hazards.model.x, len(strata.levels), weights) / np.bincount(codes, weights)[:, None]
        )

    def stored_rule(self) -> Rule:
        """Without the baseline hazard, which would give away each event's time."""
        offset = 0.0 if self.frame.offset is None else float(self.frame.offset.mean())
        zero = Linear(self.design, self.estimates, -offset)
        within = sample = replace(zero, shift=self._reference)
        if self.strata_factor is not None:
            centres = np.tile(self.centre, (len(self.strata_factor.levels), 1))
            centres[:, self.maximum.kept] += self._strata_means(self.strata_factor)
            within = replace(zero, groups=self.strata_keys(), centres=centres)
        return Rule(
            {"strata": within, "sample": sample, "zero": zero},
            "expression",
            expressions={"lp": "reference", "risk": "exp(reference)", "response": f"exp(zero + {offset:.17g})"},
            places=dict.fromkeys(_REFERENCES, places_of(self.estimates)),
            picks={"reference": _REFERENCES},
        )

    @checked
    def predict(
        self, newdata: Any = None, type: str = "lp", se_fit: bool = False, *, reference: str | None = None
    ) -> Any:
        """The log hazard ratio "lp", its exponential "risk" or its "terms"; or "expected" events or "survival".

        The ratio is to the `reference`: the mean of the row's "strata", that of the "sample", or "zero". The last
        two types are at each row's own time, so `newdata` needs the response too.
        """
        kind = match_option("type", type, ("lp", "risk", "expected", "terms", "survival"))
        at_times, names = kind in ("expected", "survival"), None
        frame = self.frame_on(newdata, with_response=at_times)
        # R's shortcut for the fitted rows has no names, and leaves an offset uncentred.
        if newdata is None and kind in ("lp", "risk") and self.strata_factor is None and not (se_fit or reference):
            return self.fitted_of() if kind == "lp" else RColumn(np.exp(self.fitted_of()))
        if at_times:
            if reference is not None:
                raise ArgumentError(f'reference= does not apply to type="{kind}"')
            strata = fitted_strata(frame, self.strata_factor)
            values, errors = self.cumulative_hazard(*self.centred_rows(frame), self.follow_up_on(frame), strata)
            values = self.hazards.expected.copy() if newdata is None else values
            if kind == "survival":
                values, errors = np.exp(-values), errors * np.exp(-values)
        else:
            default = "sample" if kind == "terms" else "strata"
            x = self._from_reference(frame, match_option("reference", reference or default, _REFERENCES))
            if kind == "terms":
                names, (values, errors) = self.terms.labels, self.term_shares(x)
            else:
                values, errors = x @ self.parameters + self._offset_on(frame), errors_of(x, self.parameter_covariance())
            if kind == "risk":
                values, errors = np.exp(values), errors * np.exp(values)
        fit = frame.label(values, names, newdata is None)
        constant = float(self._reference[self.maximum.kept] @ self.parameters) if kind == "terms" else None
        if constant is not None:
            fit = TermShares(fit)
            fit.attrs["constant"] = constant
        return Prediction(fit, frame.label(errors, names, newdata is None), constant=constant) if se_fit else fit

    def fitted_of(self, pad: bool = True) -> pd.Series:
        eta = self._from_reference(self.frame, "sample") @ self.parameters
        return RColumn(self.frame.label(eta + (0 if self.frame.offset is None else self.frame.offset), pad=pad))

    @property
    def linear_predictors(self) -> pd.Series:
        return self.fitted_of(pad=False)

    def residuals_of(self, type: str | None = None, pad: bool = True) -> Any:
        """Any of `_RESIDUALS`. The two kinds of Schoenfeld's have a row for each event, labelled by its time."""
        kind, hazards = match_option("type", type or "martingale", _RESIDUALS), self.hazards
        event = hazards.sets.event
        martingale = event - hazards.expected
        if kind == "martingale":
            return self.frame.label(martingale, pad=pad)
        if kind == "deviance":
            squares = -2 * (martingale + np.log(np.where(event, hazards.expected, 1)))
            return self.frame.label(np.sign(martingale) * np.sqrt(squares.clip(0)), pad=pad)
        if not self.rank:
            raise self.lacks(f'coefficients, so it has no residuals of type "{kind}"')
        if kind == "partial":
            shares = self.term_shares(self._from_reference(self.frame, "sample"))[0]
            return self.frame.label(shares + martingale[:, None], self.terms.labels, pad)
        values = self._scores(hazards)
        if kind in ("schoenfeld", "scaledsch"):
            values = hazards.schoenfeld()
            values = values @ self._naive * self.nevent + self.parameters if kind == "scaledsch" else values
        elif kind != "score":
            values = values * hazards.model.weights[:, None] @ self._naive
            values /= np.sqrt(self._naive.diagonal()) if kind == "dfbetas" else 1
        whole = np.zeros((len(values), len(self.estimates)))
        whole[:, self.maximum.kept] = values
        names = self.coefficient_names
        if kind not in ("schoenfeld", "scaledsch"):
            return self.frame.label(whole, names, pad) if len(names) > 1 else self.frame.label(whole[:, 0], pad=pad)
        times = list(map(number_text, hazards.sets.times[hazards.sets.death_cells].tolist()))
        return RMatrix(whole, times, names) if len(names) > 1 else PrintedSeries(whole[:, 0], times)
