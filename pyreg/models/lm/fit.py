"""Linear models."""

from collections.abc import Sequence
from functools import partial
from math import log, nan, pi
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_positive, check_probability, checked, match_option
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, DataError, DataWarning, warn
from pyreg.design.coding import Design, build_design
from pyreg.design.encoding import centre_of, typical_rows
from pyreg.design.frame import Frame, argument_value
from pyreg.design.inputs import Inputs, gather, row_argument
from pyreg.design.sources import FrameSource, Outcome, open_source
from pyreg.design.spoilt import refuse_spoilt_numbers
from pyreg.fit.call import Call, record_call
from pyreg.fit.capabilities import LogLik
from pyreg.fit.prediction import Spread, predict_rows, term_contributions, wald_quantile
from pyreg.fit.regression import Predictor, Regression, prior_weights
from pyreg.fit.submodels.linear import LinearSubmodels, Submodels
from pyreg.language.builtin import stretched
from pyreg.language.terms import Formula
from pyreg.models.lm.summary import LinearSummary
from pyreg.numerics.blocks import Block
from pyreg.numerics.least_squares import Factor as Root
from pyreg.numerics.least_squares import Solution, least_squares
from pyreg.numerics.refinement import refine
from pyreg.report.fits import coefficient_vector
from pyreg.report.markup import Part
from pyreg.values.convert import as_numbers, length
from pyreg.values.kinds import Factor, Matrix, Text

__all__ = ["lm"]

_DEFAULTS = {"tol": 1e-7}
_SAMPLED_ROWS = 512


def lm(
    formula: str | Formula,
    data: Any = None,
    subset: Any = None,
    weights: Any = None,
    na_action: Any = None,
    *,
    contrasts: dict[str, Any] | None = None,
    offset: Any = None,
    tol: float = 1e-7,
) -> "LinearFit":
    """Fit a linear model by least squares.

    `subset`, `weights` and `offset` are R code or arrays. `na_action` is "na.omit" (the default), "na.exclude" or
    "na.fail". A column within `tol` of the span of earlier ones is aliased, and its coefficient is NaN.

    >>> fit = lm("mpg ~ wt + hp", data("mtcars"))
    >>> fit.coef.round(3).tolist()
    [37.227, -3.878, -0.032]
    """
    arguments = {"subset": subset, "weights": weights, "na_action": na_action, "contrasts": contrasts, "offset": offset}
    inputs = gather(formula, data, **arguments)
    call = record_call("lm", {"formula": inputs.formula, "data": data, **arguments, "tol": tol}, _DEFAULTS)
    return LinearFit.build(inputs, call, tol=tol)


class LinearFit(Regression):
    """The result of `lm`. `factor` holds all that any submodel needs."""

    def __init__(self, frame: Frame, call: Call, tol: float = 1e-7) -> None:
        super().__init__(frame, call, tol=tol)
        check_positive("tol", tol, or_zero=True)
        self.design = build_design(frame)
        with np.errstate(all="ignore"), self.steady_blas():
            self.source = linear_source(frame, self.design)
            self.factor, solution, centre = factorise(self.source, tol)
            raw = None
            if self.factor.worth_refining and solution.rank:
                solution, raw = refine(self.source, solution, centre)
            self.adopt(solution, Predictor(solution.coefficients, centre), raw)
        self.deviance = solution.rss if self.df_residual else 0.0
        self.dispersion = self.deviance / self.df_residual if self.df_residual else nan
        self.wald_df = self.df_residual

    @classmethod
    def class_for(cls, frame: Frame) -> Any:
        response = frame.sample.response
        if isinstance(response, Matrix) and response.values.shape[1] > 1:
            from pyreg.models.lm.multivariate import MultiResponseFit

            return MultiResponseFit
        return cls

    @property
    def weights(self) -> pd.Series | None:
        return None if self.source.outcome.weights is None else self.source.per_row(prior_weights)

    @checked
    def summary(
        self, correlation: bool = False, *, digits: int = 4, signif_stars: bool = True, plot: bool = False
    ) -> LinearSummary:
        """R's summary; with `plot=True`, the diagnostic panels are drawn too."""
        if plot:
            self.plot()
        return LinearSummary(self, correlation, digits, signif_stars)

    @checked
    def predict(
        self,
        newdata: Any = None,
        se_fit: bool = False,
        *,
        interval: str = "none",
        level: float = 0.95,
        type: str = "response",
        terms: str | Sequence[str] | None = None,
        weights: Any = None,
    ) -> Any:
        """Predictions for `newdata`, a frame or a dict; a row with a missing value gets NaN.

        `interval` is "confidence" or "prediction", for which `weights` (R code or an array) are those of the new
        rows. `type="terms"` gives each term's share. With `se_fit`, the result has `.fit` and `.se_fit`.
        """
        interval = match_option("interval", interval, ("none", "confidence", "prediction"))
        level, source = check_probability("level", level), self.source_on(newdata)
        if level != 0.95 and interval == "none":
            raise ArgumentError('level= is that of an interval; add interval="confidence" or "prediction"')
        if weights is not None and interval != "prediction":
            raise ArgumentError('weights= only affects interval="prediction"')
        if match_option("type", type, ("response", "terms")) == "terms":
            if interval != "none":
                raise ArgumentError('type="terms" gives no intervals; ask for se_fit=True')
            shares = term_contributions(self, source, terms, self.dispersion if se_fit else None)
            return shares if se_fit else shares.fit
        if terms is not None:
            raise ArgumentError('terms= goes with type="terms"')
        spread = Spread(self.dispersion) if se_fit else None
        if interval != "none":
            noise = self.dispersion if interval == "prediction" else 0.0
            spread = Spread(self.dispersion, wald_quantile(level, self.df_residual), noise)
            source = self._weighted_for_prediction(source, weights) if noise else source
        predicted = predict_rows(self, source, None, spread, se_fit)
        if se_fit:
            predicted.df = self.df_residual
        return predicted

    def _weighted_for_prediction(self, source: FrameSource, weights: Any) -> FrameSource:
        if weights is None:
            if source is not self.source and self.source.outcome.weights is not None:
                warn("the fit is weighted, but the new rows have weight 1; give theirs as weights=", DataWarning)
            return source
        source.frame.check_order(weights, "weights=")
        argument = row_argument(weights.lstrip(" ~") if isinstance(weights, str) else weights, "weights")
        inputs: Inputs = source.frame.inputs.changed(weights=argument)
        value = argument_value(argument, inputs, inputs.environment())
        if length(value) not in (1, source.rows):
            raise DataError(f"weights= has {length(value)} values, but there are {source.rows} rows to predict")
        return source.with_outcome(weights=as_numbers(stretched(value, source.rows), "weights"))

    def logLik(self) -> LogLik:
        n = self.nobs()
        log_weights = 0.0 if self.source.outcome.weights is None else self.source.total(_log_weights)
        value = 0.5 * (log_weights - n * (log(2 * pi * self.deviance / n) + 1)) if self.deviance else np.inf
        return LogLik(value, self.rank + 1, n)

    def extractAIC(self, scale: float = 0, k: float = 2) -> Floats:
        return np.array([self.rank, LinearSubmodels.misfit(self.deviance, self.nobs(), scale) + k * self.rank])

    def submodels(self, frame: Frame, design: Design) -> Submodels:
        tol = self.options["tol"]
        if design is self.design:
            return LinearSubmodels(self.factor, self.source, tol)
        source = linear_source(frame, design)
        return LinearSubmodels(factorise(source, tol)[0], source, tol)

    def parts(self) -> list[Part]:
        heading = f"\nCall:\n{self.call}\n"
        if not self.coefficient_names:
            return [heading, "No coefficients", ""]
        return [heading, "Coefficients:", coefficient_vector(self.coefficient_names, self.estimates.tolist()), ""]


def linear_source(frame: Frame, design: Design) -> FrameSource:
    return open_source(frame, design, _linear_outcome)


def _linear_outcome(frame: Frame) -> Outcome:
    return Outcome(numeric_response(frame), frame.weights, frame.offset)


def numeric_response(frame: Frame) -> Floats:
    response, label = frame.response, frame.terms.response
    if isinstance(response, Factor | Text):
        refuse_spoilt_numbers(response.levels, str(label))
        advice = "glm(..., family=binomial)" if len(response.levels) <= 2 else "multinom(), polr() or a binomial glm()"
        raise DataError(f"the response {label!r} is a factor or text, not numbers; use {advice}")
    if isinstance(response, Matrix) and response.values.shape[1] > 1:
        raise DataError(f"the response {label!r} has {response.values.shape[1]} columns, but this model takes one")
    return as_numbers(response, f"the response {label!r}")


def factorise(source: FrameSource, tolerance: float) -> tuple[Root, Solution, float]:
    """The factor and solution for the response less its offset and, given an intercept, less the centre returned."""
    centre = response_centre(source)
    return *least_squares(source, partial(_centred_problem, centre), tolerance), centre


def response_centre(source: FrameSource) -> float:
    """A number near the weighted mean of the response less its offset, if an intercept can absorb it."""
    if not source.design.intercept:
        return 0.0
    y, weights, offset, _ = source.outcome.parts
    rows = typical_rows(len(y), weights, _SAMPLED_ROWS)
    return float(
        centre_of(y[rows] if offset is None else y[rows] - offset[rows], None if weights is None else weights[rows])
    )


def _centred_problem(centre: float, block: Block) -> tuple[Floats, Floats | None]:
    return (block.y if block.offset is None else block.y - block.offset) - centre, block.weights


def _log_weights(block: Block) -> float:
    return 0.0 if block.weights is None else float(np.log(block.weights[block.weights > 0]).sum())
