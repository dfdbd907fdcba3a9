"""Linear models."""

from functools import partial
from math import inf, nan
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_positive, check_probability, checked, match_option, positions_in
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, DataError, DataWarning, warn
from pyreg.design.coding import Design, build_design
from pyreg.design.frame import Frame, argument_value
from pyreg.design.inputs import Inputs, row_argument
from pyreg.design.matrices import model_matrix
from pyreg.design.sources import FrameSource
from pyreg.fit.call import CallLine
from pyreg.fit.estimates import LogLik, Parm, normal_likelihood, wald_quantile
from pyreg.fit.linear import factorise, linear_source
from pyreg.fit.prediction import predict_rows, term_contributions
from pyreg.fit.predictors import Predictor, Spread, prior_weights
from pyreg.fit.regression import HasSumsOfSquares
from pyreg.fit.response import predict_original
from pyreg.fit.submodels.linear import LinearSubmodels
from pyreg.fit.submodels.scores import Submodels
from pyreg.inference.broom.terms import glance_fit
from pyreg.inference.simulation import simulated
from pyreg.language.builtin import stretched
from pyreg.language.terms import Formula
from pyreg.models.fit import Fit
from pyreg.models.lm.householder import Householder, decompose
from pyreg.models.lm.multivariate import MultiResponseFit
from pyreg.models.lm.summary import LinearSummary
from pyreg.numerics.families import sum_log_weights
from pyreg.numerics.refinement import refine
from pyreg.report.arrays import RVector
from pyreg.values.convert import as_numbers, length, to_value
from pyreg.values.kinds import Matrix


@checked
def lm(
    formula: str | Formula,
    data: Any = None,
    subset: Any = None,
    weights: Any = None,
    na_action: Any = None,
    *,
    x: bool = False,
    y: bool = False,
    singular_ok: bool = True,
    contrasts: dict[str, Any] | None = None,
    offset: Any = None,
    tol: float = 1e-7,
) -> "LinearFit":
    """Fit a linear model by least squares.

    `subset`, `weights` and `offset` are R code or arrays. `na_action` is "na.omit" (the default), "na.exclude" or
    "na.fail". A column within `tol` of the span of earlier ones is aliased, and its coefficient is NaN; with
    `singular_ok=False` that is an error.
    `fit.x` and `fit.y`, the model matrix and the response, are there whatever `x` and `y` say.

    >>> fit = lm("mpg ~ wt + hp", data("mtcars"))
    >>> fit.coef.round(3).tolist()
    [37.227, -3.878, -0.032]
    """
    return LinearFit.called(lm, locals())


class LinearFit(Fit, HasSumsOfSquares):
    """The result of `lm`.

    >>> isinstance(lm("dist ~ speed", data("cars")), LinearFit)
    True
    """

    cluster_type = "HC1"

    def __init__(
        self,
        frame: Frame,
        call: CallLine,
        tol: float = 1e-7,
        x: bool = False,
        y: bool = False,
        singular_ok: bool = True,
    ) -> None:
        super().__init__(frame, call, tol=tol, singular_ok=singular_ok)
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
            return partial(MultiResponseFit, single=LinearFit)
        return cls

    @checked
    def summary(
        self,
        correlation: bool = False,
        *,
        digits: int | None = None,
        signif_stars: bool | None = None,
        plot: bool = False,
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
        scale: float | None = None,
        df: float = inf,
        interval: str = "none",
        level: float = 0.95,
        type: str = "response",
        terms: Parm = None,
        pred_var: Any = None,
        weights: Any = None,
    ) -> Any:
        """Predictions for `newdata`, a frame or a dict; a row with a missing value gets NaN.

        `interval` is "confidence" or "prediction", for which `weights` (R code or an array) are those of the new
        rows. `type="terms"` gives each term's share. With `se_fit`, the result has `.fit` and `.se_fit`.
        `scale` is a known residual deviation, on `df` degrees of freedom; `pred_var` is the new rows' variance.
        """
        if (
            type == "original"
            and not se_fit
            and all(x is None for x in (terms, weights, scale, pred_var))
            and df == inf
        ):
            return predict_original(self, newdata, interval, level)
        interval = match_option("interval", interval, ("none", "confidence", "prediction"))
        level, source = check_probability("level", level), self.source_on(newdata)
        if level != 0.95 and interval == "none":
            raise ArgumentError('level= is that of an interval; add interval="confidence" or "prediction"')
        if weights is not None and interval != "prediction":
            raise ArgumentError('weights= only affects interval="prediction"')
        if pred_var is not None and (interval != "prediction" or weights is not None):
            raise ArgumentError('pred_var= goes with interval="prediction", in place of weights=')
        if scale is None and df != inf:
            raise ArgumentError("df= is that of a known scale=; give both")
        dispersion = self.dispersion if scale is None else check_positive("scale", scale) ** 2
        df = self.df_residual if scale is None else df if df == inf else check_positive("df", df)
        if match_option("type", type, ("response", "terms")) == "terms":
            if interval != "none":
                raise ArgumentError('type="terms" gives no intervals; ask for se_fit=True')
            labels = self.terms.labels
            chosen = None if terms is None else [labels[j] for j in positions_in(labels, terms, "a term of the model")]
            shares = term_contributions(self, source, chosen, dispersion if se_fit else None)
            if se_fit:
                shares.df = df
            return shares if se_fit else shares.fit
        if terms is not None:
            raise ArgumentError('terms= goes with type="terms"')
        spread = Spread(dispersion) if se_fit else None
        if interval != "none":
            noise = dispersion if interval == "prediction" else 0.0
            if pred_var is not None:
                variances = as_numbers(to_value(pred_var, "pred_var"), "pred_var")
                if not (variances > 0).all():
                    raise ArgumentError("pred_var= should be positive")
                noise, weights = 1.0, 1 / variances
            spread = Spread(dispersion, wald_quantile(level, df), noise)
            source = self._weighted_for_prediction(source, weights) if noise else source
        predicted = predict_rows(self, source, None, spread, se_fit)
        if se_fit:
            predicted.df = df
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

    @checked
    def simulate(self, nsim: int = 1, seed: int | None = None) -> pd.DataFrame:
        """Responses drawn from the fitted normal distribution."""
        return simulated(self, nsim, seed)

    @property
    def x(self) -> pd.DataFrame:
        """The model matrix."""
        return model_matrix(self)

    @property
    def y(self) -> pd.Series:
        """The response."""
        return self.observed()

    @property
    def qr(self) -> Householder:
        """R's decomposition of the weighted model matrix, with `qr`, `qraux`, `pivot`, `tol` and `rank`."""
        return decompose(self)[0]

    @property
    def effects(self) -> pd.Series:
        """The response, rotated by the Q of `qr`."""
        return decompose(self)[1]

    @checked
    def logLik(self, REML: bool = False) -> LogLik:
        log_weights = 0.0 if self.source.outcome.weights is None else self.source.total(sum_log_weights)
        if not REML:
            return normal_likelihood(self.deviance, self.nobs(), log_weights, self.rank)
        if not self.df_residual:
            raise DataError("the fit has no residual degrees of freedom, so it has no restricted likelihood")
        plain = normal_likelihood(self.deviance, self.nobs() - self.rank, log_weights, self.rank)
        return LogLik(plain - np.log(np.abs(self.solution.triangle.diagonal())).sum(), plain.df, plain.nobs)

    def extractAIC(self, scale: float = 0, k: float = 2) -> Floats:
        return np.array([self.rank, LinearSubmodels.misfit(self.deviance, self.nobs(), scale) + k * self.rank]).view(
            RVector
        )

    def submodels(self, frame: Frame, design: Design) -> Submodels:
        tol = self.options["tol"]
        if design is self.design:
            return LinearSubmodels(self.factor, self.source, tol)
        source = linear_source(frame, design)
        return LinearSubmodels(factorise(source, tol)[0], source, tol)

    def glance(self) -> pd.DataFrame:
        """The fit in one row, with broom's columns."""
        summary, model_df = LinearSummary(self), self.rank - self.design.intercept
        row = {"r.squared": summary.r_squared, "adj.r.squared": summary.adj_r_squared, "sigma": summary.sigma}
        statistic = nan if summary.fstatistic is None else summary.fstatistic.iloc[0]
        return glance_fit(self, **row, statistic=statistic, **{"p.value": summary.f_pvalue}, df=model_df or nan)

    @property
    def weights(self) -> pd.Series | None:
        return self.source.per_row(prior_weights) if self.is_weighted else None
