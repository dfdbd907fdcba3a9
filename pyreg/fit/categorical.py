"""What multinom and polr share: a response of categories, fitted by Newton's method."""

from collections.abc import Callable, Iterable
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_count, check_positive, match_option, quoted
from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import ConvergenceWarning, DataError, DataWarning, LimitError, SeparationWarning, warn
from pyreg.design.coding import Design
from pyreg.design.frame import Frame
from pyreg.design.sources import FrameSource, Outcome
from pyreg.fit.capabilities import HasCurve, HasLikelihood, HasScores, HasSubmodels, terms_of_columns
from pyreg.fit.estimates import LogLik
from pyreg.fit.model import Model, likeliest
from pyreg.fit.predictors import prior_weights
from pyreg.fit.submodels.scores import Columns, Score, Submodels
from pyreg.numerics.categorical import Likelihood
from pyreg.numerics.newton import Stopping, newton
from pyreg.numerics.quasi_newton.stopping_short import Answer, exact_only, is_worth_searching, sound_answer
from pyreg.numerics.threads import one_blas_thread
from pyreg.report.numbers import format_numbers
from pyreg.values.convert import as_factor
from pyreg.values.kinds import Factor, Value

MOST_CLASSES = 200


class CategoricalFit(HasCurve, HasScores, HasSubmodels, HasLikelihood):
    """A subclass reads the response in `outcome_of`, names its likelihood in `likelihood_on` and gives `search_as_r`.

    `lev` are the categories, `edf` the number of parameters and `n` the sum of the weights.
    """

    plumbing = """outcome_of likelihood_on prepare maximise class_probabilities shaped source_for closing_text
        least_decimals likelihood optimum stopping to_parameters search_as_r"""
    classes: tuple[str, ...]
    # Takes a change in the likelihood's own parameters to one in `parameters`.
    to_parameters: Floats
    # The decimals that R shows of the deviance and the AIC, however round they are.
    least_decimals = 0

    def outcome_of(self, frame: Frame) -> tuple[tuple[str, ...], Outcome]:
        raise NotImplementedError

    def likelihood_on(self, source: FrameSource) -> Likelihood:
        raise NotImplementedError

    def search_as_r(self, to_own: Floats) -> Answer:
        """Where R's search ends, in terms of `parameters`. `to_own` is the inverse of `to_parameters`."""
        raise NotImplementedError

    def prepare(self, design: Design, maxit: Any, reltol: Any) -> None:
        """Set up the `likelihood` and when to stop."""
        self.stopping = Stopping(check_count("maxit", maxit), check_positive("reltol", reltol))
        self.design, (self.classes, outcome) = design, self.outcome_of(self.frame)
        self.source = FrameSource(self.frame, design, outcome)
        self.n = self.frame.rows if outcome.weights is None else _whole_if_possible(outcome.weights.sum())
        with one_blas_thread():
            self.likelihood = self.likelihood_on(self.source)

    def maximise(self, start: Floats, may_search: bool = True) -> None:
        """`optimum` is always the exact one; what is reported is R's answer if that is sound."""
        with one_blas_thread():
            self.optimum = optimum = newton(self.likelihood, start, self.stopping)
            self._warn_of_doubts()
            self._own, self.deviance = optimum.parameters, optimum.deviance
            self._path = [(i, deviance / 2) for i, deviance in enumerate(optimum.deviances)]
            self.converged, self.niter = optimum.converged, len(optimum.deviances) - 1
            is_regular = self.converged and not self.separated_terms and self.likelihood.basis.rank == self.source.width
            if may_search and is_regular and is_worth_searching(self.frame.rows, len(start)):
                self._stop_short()
        self.rank = self.edf = len(optimum.parameters)
        self.convergence = int(not self.converged)
        self._probabilities = self.likelihood.probabilities(self._own)

    def _stop_short(self) -> None:
        to_own, exact = np.linalg.inv(self.to_parameters), self.to_parameters @ self._own
        if answer := sound_answer(partial(self.search_as_r, to_own), exact, self.parameter_covariance()):
            self._own, self._own_covariance = to_own @ answer.parameters, to_own @ answer.covariance @ to_own.T
            self.deviance, self.niter, self._path = answer.deviance, answer.iterations, list(answer.path)

    def refit_rows(self, positions: Integers) -> Model:
        with exact_only():
            return super().refit_rows(positions)

    def _warn_of_doubts(self) -> None:
        names, function = self.design.names, self.call.function
        if self.likelihood.basis.rank < len(names):
            aliased = quoted(name for j, name in enumerate(names) if j not in self.likelihood.basis.kept)
            warn(f"the model is rank-deficient: earlier columns determine {aliased}, which is left out", DataWarning)
        columns = self.likelihood.runaway_columns(self.optimum) if self.optimum.converged and names else None
        if columns is not None:
            self.separated_terms = terms_of_columns(self, columns)
            warn(
                f"separation: values of {quoted(self.separated_terms)} rule some categories out, so those estimates "
                "are really infinite and their standard errors mean nothing; merge levels, or drop the term",
                SeparationWarning,
            )
        elif not self.optimum.converged:
            steps = len(self.optimum.deviances) - 1
            advice = "try a larger maxit" if steps == self.stopping.maxit else "no step helps, so the start may be poor"
            warn(f"{function} did not converge in {steps} iterations; {advice}", ConvergenceWarning)

    @cached_property
    def _own_covariance(self) -> Floats:
        with one_blas_thread():
            return self.optimum.covariance()

    def parameter_covariance(self) -> Floats:
        return self.to_parameters @ self._own_covariance @ self.to_parameters.T

    def predicted_at(self, frame: Frame, parameters: Floats) -> Floats:
        own = self._own + np.linalg.solve(self.to_parameters, parameters - self.parameters)
        return self.source.on(frame).collect(self.likelihood.probabilities(own))

    def estfun(self) -> Floats:
        return np.linalg.solve(self.to_parameters.T, next(iter(self.score_blocks())).T).T

    def score_blocks(self) -> Iterable[Floats]:
        scores = self.source.collect(partial(self.likelihood.row_scores, self._own))
        return [scores * self.weights_or_ones()[:, None]]

    def score_to_pull(self) -> Floats:
        return self.to_parameters @ self._own_covariance

    def slope_mixture(self, weights: Floats) -> Floats:
        return np.linalg.solve(self.to_parameters, weights)

    @property
    def lev(self) -> list[str]:
        return list(self.classes)

    def weights_or_ones(self) -> Floats:
        return self.source.collect(prior_weights)

    @property
    def prior_weights(self) -> pd.Series:
        return self.frame.label(self.weights_or_ones())

    weights = prior_weights

    def logLik(self) -> LogLik:
        return LogLik(-self.deviance / 2, self.edf, self.n)

    def class_probabilities(self, newdata: Any = None, pad: bool = False) -> pd.DataFrame:
        return self.source_on(newdata).per_row(self._probabilities, self.classes, pad)

    def expected(self, newdata: Any = None) -> Floats:
        return self.class_probabilities(newdata).to_numpy()

    def shaped(self, table: pd.DataFrame) -> Any:
        """A table with a column for each class, as R returns it."""
        return table

    def fitted_of(self, pad: bool = True) -> Any:
        return self.shaped(self.class_probabilities(pad=pad))

    def predict(self, newdata: Any = None, type: str = "class") -> Any:
        """The likeliest "class", or the "probs" of all; as in R, those of a single row come as a Series."""
        kind, table = match_option("type", type, ("class", "probs")), self.class_probabilities(newdata, pad=True)
        if kind == "probs":
            shown = self.shaped(table)
            return shown.iloc[0].rename(None) if shown.ndim == 2 and len(shown) == 1 else shown
        return likeliest(table)

    def source_for(self, frame: Frame, design: Design) -> FrameSource:
        """The source for the submodels of a design."""
        if design is self.design:
            return self.source
        classes, outcome = (
            (self.classes, self.source.outcome) if frame.rows == self.frame.rows else self.outcome_of(frame)
        )
        if classes != self.classes:
            raise DataError("the rows on which all the candidates are complete lack some categories of the response")
        return FrameSource(frame, design, outcome)

    def closing_text(self) -> str:
        deviance, aic = (
            format_numbers([value], nsmall=self.least_decimals)[0] for value in (self.deviance, self.AIC())
        )
        return f"\nResidual Deviance: {deviance} \nAIC: {aic} "


def deviance_columns(fit: CategoricalFit) -> dict[str, float]:
    return {"Resid. df": fit.df_residual, "Resid. Dev": fit.deviance}


def _whole_if_possible(number: float) -> Any:
    return int(number) if float(number).is_integer() else float(number)


def given_response(frame: Frame) -> Value:
    """The response before the frame made text a factor and dropped the levels with no rows."""
    return frame.inputs.evaluate(
        frame.terms.variables[str(frame.terms.response)], frame.inputs.environment(frame.learned)
    )


def response_factor(frame: Frame, least: int) -> Factor:
    """The response's categories, of which there must be `least`. Those without rows have been dropped, with a word."""
    label, response = str(frame.terms.response), frame.response
    factor = response if isinstance(response, Factor) else as_factor(response)
    if len(factor.levels) > MOST_CLASSES:
        raise LimitError(f"the response {label!r} has {len(factor.levels):,} different values; it should be categories")
    if isinstance(response, Factor):
        given = given_response(frame)
        if isinstance(given, Factor) and (empty := [level for level in given.levels if level not in factor.levels]):
            warn(f"the response {label!r} has no rows in the category {quoted(empty)}, which is left out", DataWarning)
    if len(factor.levels) < least:
        advice = "; for two, use glm(..., family=binomial)" if len(factor.levels) == 2 else ""
        raise DataError(
            f"the response {label!r} needs {least} or more categories, but has only {quoted(factor.levels)}{advice}"
        )
    if frame.weights is not None:
        refuse_weightless(label, factor.levels, np.bincount(factor.codes, frame.weights))
    return factor


def refuse_weightless(label: str, classes: tuple[str, ...], totals: Floats) -> None:
    if empty := [name for name, total in zip(classes, totals, strict=True) if not total]:
        raise DataError(
            f"the category {quoted(empty)} of {label!r} is empty: its counts or weights are all zero; leave it out"
        )


class CategoricalSubmodels(Submodels):
    """A rank here counts all the parameters."""

    def __init__(
        self, source: FrameSource, likelihood_on: Callable[[FrameSource], Likelihood], stopping: Stopping, rows: int
    ) -> None:
        self.source, self.likelihood_on, self.stopping, self.rows = source, likelihood_on, stopping, rows

    def score(self, columns: Columns) -> Score:
        likelihood = self.likelihood_on(self.source.select(np.asarray(columns, dtype=int)))
        found = newton(likelihood, likelihood.start(), self.stopping)
        return Score(found.deviance, len(found.parameters), found.deviance)
