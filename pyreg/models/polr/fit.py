"""Regression for ordered categories: proportional odds and its kin."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from math import inf, nan
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import checked, match_option, quoted
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, DataError, DataWarning, warn
from pyreg.base.labels import label_index
from pyreg.design.coding import Design, build_design
from pyreg.design.frame import Frame, build_frame
from pyreg.design.sources import FrameSource, Outcome, matrix_of
from pyreg.fit.call import CallLine
from pyreg.fit.capabilities import HasCuts, HasProfile, Mode
from pyreg.fit.categorical import (
    CategoricalFit,
    CategoricalSubmodels,
    deviance_columns,
    given_response,
    response_factor,
)
from pyreg.fit.estimates import Estimates, tidy_frame
from pyreg.fit.predictors import Predictor
from pyreg.fit.submodels.scores import Submodels
from pyreg.inference.anova.likelihood_ratios import ratio_table
from pyreg.inference.broom.terms import glance_fit
from pyreg.inference.intervals.profiles import traced_limits
from pyreg.language.terms import Formula, update_formula
from pyreg.models.fit import Fit
from pyreg.models.polr.summary import OrdinalSummary, ordinal_parts
from pyreg.numerics.categorical import LATENTS, Cumulative
from pyreg.numerics.families import binomial
from pyreg.numerics.least_squares import unshift
from pyreg.numerics.newton import Stopping, constrained_deviance
from pyreg.numerics.profile_search import ProfileSearch
from pyreg.numerics.quasi_newton.minimising import RELTOL
from pyreg.numerics.quasi_newton.stopping_short import Answer, generalised_inverse, glm_start, search
from pyreg.report.fits import coefficient_vector
from pyreg.report.markup import Part
from pyreg.report.series import PrintedSeries
from pyreg.report.settings import check_digits, shown_digits
from pyreg.report.tables import AnovaTable, RMatrix
from pyreg.values.collation import sort_texts
from pyreg.values.convert import as_numbers, to_value
from pyreg.values.kinds import Factor, Text


@checked
def polr(
    formula: str | Formula,
    data: Any = None,
    weights: Any = None,
    start: Sequence[float] | None = None,
    *,
    control: Mapping[str, Any] | None = None,
    subset: Any = None,
    na_action: Any = None,
    contrasts: dict[str, Any] | None = None,
    Hess: bool = False,
    method: str = "logistic",
) -> "OrdinalFit":
    """Model a factor with ordered levels: the chance of level k or lower is F(zeta[k] - x'beta).

    `method` names F: "logistic", "probit", "loglog", "cloglog" or "cauchit". `start` lists the coefficients and then
    zeta. `control` may hold `maxit` and `reltol`. `Hess=True` keeps `.Hessian`, which as in R is in the coefficients,
    the first cut and the logs of the gaps between cuts.

    >>> fit = polr("Sat ~ Infl", data("housing"), weights="Freq")
    >>> fit.coef.round(2).tolist(), fit.zeta.round(2).tolist()
    ([0.56, 1.25], [-0.2, 0.95])
    """
    return OrdinalFit.called(polr, locals())


class OrdinalFit(Fit, CategoricalFit, HasCuts, HasProfile):
    """The result of `polr`. `coefficients` are the slopes and `zeta` the cuts between levels; `vcov` covers both.

    >>> isinstance(polr("ordered(gear) ~ wt", data("mtcars")), OrdinalFit)
    True
    """

    least_decimals = 2
    tests_all_parameters = True

    def __init__(self, frame: Frame, call: CallLine, **options: Any) -> None:
        if not frame.terms.intercept:
            warn("polr's cuts stand for an intercept, so it cannot be removed and was kept", DataWarning)
            frame = build_frame(frame.inputs.changed(formula=update_formula(frame.terms.formula(), ". ~ . + 1")))
        super().__init__(frame, call, **options)
        self.method = match_option("method", options["method"], list(LATENTS))
        self.latent = LATENTS[self.method]
        self.prepare(build_design(frame), **_read_control(options["control"]))
        self.coefficient_names = self.design.names[1:]
        self._kept = self.likelihood.basis.kept[1:] - 1
        self.parameter_names = [self.coefficient_names[j] for j in self._kept]
        self.parameter_names += map("|".join, pairwise(self.classes))
        self.to_parameters = self._raw_transform()
        # R cuts off the Cauchy's tails, so its search is of another likelihood.
        self.maximise(self._start(options["start"]), may_search=self.method != "cauchit")
        self.parameters = self.to_parameters @ self._own
        self.estimates = np.full(len(self.coefficient_names), nan)
        self.estimates[self._kept] = self.parameters[: len(self._kept)]
        self.zeta = PrintedSeries(
            self.parameters[len(self._kept) :], self.parameter_names[len(self._kept) :], copy=True
        )
        self.df_residual = self.n - self.edf
        self.Hessian = self._information() if options["Hess"] else None

    def outcome_of(self, frame: Frame) -> tuple[tuple[str, ...], Outcome]:
        label = frame.terms.response
        if not isinstance(frame.response, Factor):
            raise DataError(f"polr's response should be a factor with its levels in order; write factor({label}) ~ ...")
        factor = response_factor(frame, 3)
        if isinstance(given_response(frame), Text):
            raise DataError(
                f"the response {label!r} is text, which has no order; give one, as in "
                f"factor({label}, levels = c({quoted(factor.levels, 3)})) ~ ..."
            )
        alphabetical = list(factor.levels) == sort_texts(factor.levels) and factor.levels[0][:1].isalpha()
        if alphabetical and not frame.response.ordered:
            order = " < ".join(factor.levels)
            warn(f"{label!r} is not an ordered factor, so its levels are taken alphabetically: {order}", DataWarning)
        return factor.levels, Outcome(factor.codes.astype(np.intp), frame.weights, frame.offset)

    def likelihood_on(self, source: FrameSource) -> Cumulative:
        return Cumulative(source, len(self.classes), self.latent)

    def _raw_transform(self) -> Floats:
        """Takes the likelihood's parameters to the slopes and cuts. The cuts absorb the shift of the columns."""
        slopes, columns = len(self._kept), unshift(self.likelihood.basis.matrix[:, 1:], self.source.shift)
        transform = np.eye(len(self.parameter_names))
        transform[:slopes, :slopes], transform[slopes:, :slopes] = columns[self._kept + 1], -columns[0]
        return transform

    def _start(self, start: Any) -> Floats:
        if start is None:
            return self.likelihood.start()
        values, names = as_numbers(to_value(start, "start"), "start"), self.parameter_names
        if len(values) != len(names) or not np.isfinite(values).all():
            raise ArgumentError(f"start= should be {len(names)} finite numbers, for {quoted(names)}")
        if (np.diff(values[len(self._kept) :]) <= 0).any():
            raise ArgumentError(f"the last values of start=, for {quoted(names[len(self._kept) :])}, should increase")
        return np.linalg.solve(self.to_parameters, values)

    def search_as_r(self, to_own: Floats) -> Answer:
        """MASS keeps the cuts in order by searching on the logs of their gaps."""
        first, given = len(self._kept), self.options["start"]

        def slope(place: Floats) -> tuple[float, Floats]:
            parameters, jacobian = _from_gaps(place, first)
            deviance, score, _ = self.likelihood(to_own @ parameters, curved=False)
            return deviance, score @ to_own @ jacobian

        start = self._binary_start() if given is None else self.to_parameters @ self._start(given)
        stopping = (
            self.stopping if "reltol" in (self.options["control"] or {}) else Stopping(self.stopping.maxit, RELTOL)
        )
        found = search(slope, _to_gaps(start, first), stopping, generalised_inverse)
        parameters, jacobian = _from_gaps(found.parameters, first)
        return replace(found, parameters=parameters, covariance=jacobian @ found.covariance @ jacobian.T)

    def _binary_start(self) -> Floats:
        """A glm of the upper half of the levels, with the other cuts spaced as if the levels were equally common."""
        count, outcome, is_logistic = len(self.classes), self.source.outcome, self.method == "logistic"
        upper = FrameSource(self.frame, self.design, replace(outcome, y=(outcome.y >= count // 2).astype(float)))
        coefficients = glm_start(upper, binomial("logit" if is_logistic else "probit"))
        cuts = LATENTS["logistic"].quantile(np.arange(1, count) / count) / (1 if is_logistic else 1.7)
        return np.concatenate([coefficients[1:], cuts - cuts[count // 2 - 1] - coefficients[0]])

    def _information(self) -> pd.DataFrame:
        first = len(self._kept)
        with np.errstate(divide="ignore"):
            jacobian = _from_gaps(_to_gaps(self.parameters, first), first)[1]
        return self._labelled(jacobian.T @ np.linalg.inv(self.parameter_covariance()) @ jacobian)

    def _labelled(self, matrix: Floats) -> pd.DataFrame:
        index = label_index(self.parameter_names)
        return RMatrix(matrix, index=index, columns=index)

    @property
    def coefficients(self) -> pd.Series:
        """As in R, without the aliased."""
        count = len(self._kept)
        return PrintedSeries(self.parameters[:count], index=label_index(self.parameter_names[:count]), copy=True)

    @property
    def lp(self) -> pd.Series:
        """The linear predictor."""
        slopes = np.append(0, np.nan_to_num(self.estimates))
        return self.source.per_row(Predictor(slopes, float(self.source.shift @ slopes)).eta)

    def covariance(self) -> Floats:
        covariance, count = np.full((len(self.estimates),) * 2, nan), len(self._kept)
        covariance[np.ix_(self._kept, self._kept)] = self.parameter_covariance()[:count, :count]
        return covariance

    @checked
    def vcov(self, complete: bool = True) -> pd.DataFrame:
        """The covariance of the coefficients and the cuts. Neither has an entry for an aliased column."""
        return self._labelled(self.parameter_covariance())

    def nobs(self) -> int:
        """As in R, the sum of the weights."""
        return self.n

    def profile_limits(self, j: int, level: float) -> Floats:
        row, error = self.to_parameters[self._kept.tolist().index(j)], self.wald_estimates().standard_errors[j]
        walk = partial(constrained_deviance, self.likelihood, self.optimum, row)
        profile = partial(ProfileSearch, self.likelihood, self.optimum.parameters, row)
        best, least = row @ self.optimum.parameters, self.optimum.deviance
        return traced_limits(lambda: walk, profile, best, error, least, 1, inf, level, bool(self.separated_terms))

    def modes(self) -> dict[str, Mode]:
        cuts, at = list(self.zeta.index), self.predicted_at
        return {
            "latent": Mode(lambda frame, values: -self._cuts_less_score(frame, values).mean(axis=1)),
            "linear.predictor": Mode(
                self._cuts_less_score, "emmean", "cut", cuts, scale=self.method.replace("logistic", "logit")
            ),
            "prob": Mode(at, "prob", str(self.terms.response), self.classes),
            "cum.prob": Mode(lambda *given: at(*given).cumsum(axis=1)[:, :-1], "cumprob", "cut", cuts),
            "exc.prob": Mode(lambda *given: 1 - at(*given).cumsum(axis=1)[:, :-1], "exc.prob", "cut", cuts),
            "mean.class": Mode(lambda *given: at(*given) @ np.arange(1, len(self.classes) + 1), "mean.class"),
        }

    def _cuts_less_score(self, frame: Frame, parameters: Floats) -> Floats:
        slopes, cuts = np.split(parameters, [len(self._kept)])
        score = matrix_of(frame, self.design)[:, self._kept + 1] @ slopes + (
            0 if frame.offset is None else frame.offset
        )
        return cuts - score[:, None]

    @checked
    def summary(self, digits: int | None = None, correlation: bool = False) -> OrdinalSummary:
        """R's summary. Its `coefficients` has rows for the cuts too."""
        return OrdinalSummary(self, check_digits(digits), correlation)

    def anova(self, *others: Any, test: Any = None) -> AnovaTable:
        """Likelihood ratio tests between nested fits."""
        return ratio_table([self, *others], test, "ordinal regression models", deviance_columns)

    def submodels(self, frame: Frame, design: Design) -> Submodels:
        rows: Any = frame.rows if frame.weights is None else float(frame.weights.sum())
        return CategoricalSubmodels(self.source_for(frame, design), self.likelihood_on, self.stopping, rows)

    @checked
    def tidy(self, conf_int: bool = False, conf_level: float = 0.95, exponentiate: bool = False) -> pd.DataFrame:
        """A row for each coefficient and cut, with broom's columns. The intervals are profiled."""
        names, count = self.parameter_names, len(self._kept)
        estimates = Estimates(names, self.parameters, np.sqrt(self.parameter_covariance().diagonal()))
        bounds = None
        if conf_int:
            bounds = np.full((len(names), 2), nan)
            bounds[:count] = self.confint(names[:count], conf_level) if count else nan
        kinds = ["coefficient"] * count + ["scale"] * (len(names) - count)
        return tidy_frame(estimates.columns(bounds, exponentiate, p_values=False) | {"coef.type": kinds})

    def glance(self) -> pd.DataFrame:
        """The fit in one row, with broom's columns."""
        return glance_fit(self, edf=self.edf)

    def parts(self) -> list[Part]:
        slopes, cuts = (
            coefficient_vector(list(x.index), x.tolist(), shown_digits(), gap=1) for x in (self.coefficients, self.zeta)
        )
        doubts = [] if self.converged else ["Warning: did not converge as iteration limit reached"]
        return [*ordinal_parts(self, slopes, cuts), *doubts]


def _to_gaps(parameters: Floats, first: int) -> Floats:
    """With the logs of the gaps in place of the cuts that follow the one at `first`."""
    return np.concatenate([parameters[: first + 1], np.log(np.diff(parameters[first:]))])


def _from_gaps(place: Floats, first: int) -> tuple[Floats, Floats]:
    """The inverse of `_to_gaps`, and its Jacobian."""
    gaps, jacobian = np.exp(place[first + 1 :]), np.eye(len(place))
    jacobian[first:, first:] = np.tri(len(gaps) + 1) * np.append(1, gaps)
    return np.concatenate([place[:first], np.cumsum(np.append(place[first], gaps))]), jacobian


def _read_control(control: Any) -> dict[str, Any]:
    settings = {"maxit": Stopping().maxit, "reltol": Stopping().reltol}
    if control is not None and not (isinstance(control, Mapping) and control.keys() <= settings.keys()):
        raise ArgumentError(f"control={control!r} should be a dict with 'maxit', 'reltol' or both")
    return settings | dict(control or {})
