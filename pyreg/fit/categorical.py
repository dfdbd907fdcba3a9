"""What multinom and polr share: a response of categories, fitted by Newton's method."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_count, check_positive, match_option, quoted
from pyreg.base.arrays import Floats
from pyreg.base.errors import ConvergenceWarning, DataError, DataWarning, LimitError, SeparationWarning, warn
from pyreg.design.coding import Design
from pyreg.design.frame import Frame
from pyreg.design.sources import FrameSource, Outcome
from pyreg.fit.capabilities import Fit, LogLik
from pyreg.fit.submodels.linear import Columns, Score, Submodels
from pyreg.numerics.categorical import Likelihood
from pyreg.numerics.newton import Stopping, newton
from pyreg.numerics.threads import one_blas_thread
from pyreg.report.numbers import format_numbers
from pyreg.values.convert import as_factor
from pyreg.values.kinds import Factor, Value

MOST_CLASSES = 200


class CategoricalFit(Fit):
    """A subclass reads the response in `outcome_of` and names its likelihood in `likelihood_on`.

    `lev` are the categories, `edf` the number of parameters and `n` the sum of the weights.
    """

    classes: tuple[str, ...]
    # The decimals that R shows of the deviance and the AIC, however round they are.
    least_decimals = 0

    def outcome_of(self, frame: Frame) -> tuple[tuple[str, ...], Outcome]:
        raise NotImplementedError

    def likelihood_on(self, source: FrameSource) -> Likelihood:
        raise NotImplementedError

    def prepare(self, design: Design, maxit: Any, reltol: Any) -> None:
        """Set up the `likelihood` and when to stop."""
        self.stopping = Stopping(check_count("maxit", maxit), check_positive("reltol", reltol))
        self.design, (self.classes, outcome) = design, self.outcome_of(self.frame)
        self.source = FrameSource(self.frame, design, outcome)
        self.n = self.frame.rows if outcome.weights is None else _whole_if_possible(outcome.weights.sum())
        with one_blas_thread():
            self.likelihood = self.likelihood_on(self.source)

    def maximise(self, start: Floats) -> None:
        with one_blas_thread():
            self.optimum = optimum = newton(self.likelihood, start, self.stopping)
            self._warn_of_doubts()
        self.deviance, self.converged, self.niter = optimum.deviance, optimum.converged, len(optimum.deviances) - 1
        self.rank = self.edf = len(optimum.parameters)
        self.convergence = int(not self.converged)
        self._chances = self.likelihood.chances(optimum.parameters)

    def _warn_of_doubts(self) -> None:
        names, function = self.design.names, self.call.function
        if self.likelihood.basis.rank < len(names):
            aliased = quoted(name for j, name in enumerate(names) if j not in self.likelihood.basis.kept)
            warn(f"the model is rank-deficient: earlier columns determine {aliased}, which is left out", DataWarning)
        columns = self.likelihood.runaway_columns(self.optimum) if self.optimum.converged and names else None
        self.separated_terms: list[str] = []
        if columns is not None:
            terms = dict.fromkeys(self.design.assign[columns].tolist())
            self.separated_terms = [self.terms.labels[term - 1] for term in terms if term] or ["(Intercept)"]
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
    def parameter_covariance(self) -> Floats:
        with one_blas_thread():
            return self.optimum.covariance()

    @property
    def lev(self) -> list[str]:
        return list(self.classes)

    @property
    def prior_weights(self) -> pd.Series:
        weights = self.source.outcome.weights
        return self.frame.label(np.ones(self.frame.rows) if weights is None else weights.copy())

    weights = prior_weights

    def logLik(self) -> LogLik:
        return LogLik(-self.deviance / 2, self.edf, self.n)

    def probabilities(self, newdata: Any = None, pad: bool = False) -> pd.DataFrame:
        source = self.source if newdata is None else self.source.on(self.frame_on(newdata))
        return source.per_row(self._chances, self.classes, pad)

    def expected(self, newdata: Any = None) -> Floats:
        return self.probabilities(newdata).to_numpy()

    def shaped(self, table: pd.DataFrame) -> Any:
        """A table with a column for each class, as R returns it."""
        return table

    @property
    def fitted_values(self) -> Any:
        return self.shaped(self.probabilities())

    fitted = fitted_values

    def fitted_of(self) -> Any:
        return self.shaped(self.probabilities(pad=True))

    def predict(self, newdata: Any = None, type: str = "class") -> Any:
        """The likeliest "class", or the "probs" of all; as in R, those of a single row come as a Series."""
        kind, table = match_option("type", type, ("class", "probs")), self.probabilities(newdata, pad=True)
        if kind == "probs":
            shown = self.shaped(table)
            return shown.iloc[0].rename(None) if shown.ndim == 2 and len(shown) == 1 else shown
        chances = table.to_numpy()
        codes = np.where(np.isnan(chances[:, 0]), -1, chances.argmax(axis=1))
        return pd.Series(pd.Categorical.from_codes(codes, table.columns), index=table.index)

    def plot(self, *arguments: Any, **options: Any) -> Any:
        raise self.lacks("diagnostic plots; plot its predicted probabilities instead")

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
