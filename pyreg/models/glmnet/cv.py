"""Choosing an elastic net's lambda by cross-validation."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import xlogy

from pyreg.base.arguments import checked, match_option
from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import ArgumentError, ConvergenceWarning, DataError, DataWarning, warn
from pyreg.distributions.random.indices import sample_positions
from pyreg.fit.call import CallLine
from pyreg.fit.rules import Rule
from pyreg.models.glmnet.fit import Glmnet, PenalisedModel, call_line, log_lambda_axis, mean_response
from pyreg.models.glmnet.options import Options
from pyreg.models.glmnet.partitions import fold_moments
from pyreg.models.glmnet.solver.folds import FoldFit, fit_paths, fit_paths_from
from pyreg.models.glmnet.solver.path import Observations, Path, PathSettings
from pyreg.models.glmnet.storing import path_rule
from pyreg.models.glmnet.training import Training
from pyreg.numerics.ranks import share_below
from pyreg.numerics.threads import ordered_map
from pyreg.plots.panels.paths import plot_error_curve
from pyreg.report.arrays import RVector
from pyreg.report.coefficients import anova_cells
from pyreg.report.layout import Cells
from pyreg.report.markup import Part
from pyreg.report.series import PrintedSeries, RColumn
from pyreg.report.tables import RFrame

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_ERRORS = {"mse": "Mean-Squared Error", "mae": "Mean Absolute Error"}
# The first measure of each family is its default.
MEASURES = {
    "gaussian": _ERRORS | {"deviance": "Mean-squared Error"},
    "binomial": {"deviance": "Binomial Deviance", "class": "Misclassification Error", "auc": "AUC"} | _ERRORS,
    "poisson": {"deviance": "Poisson Deviance"} | _ERRORS,
}
_CHOICES = ("lambda.1se", "lambda.min")
_OWN_ARGUMENTS = ("type_measure", "nfolds", "foldid", "alignment", "grouped", "keep")
_LEAST_PROBABILITY = 1e-5
_THREADED_ROWS = 5000
_DEFAULT_FOLDS = 10


@dataclass(frozen=True)
class FoldPlan:
    """How to cross-validate. `foldid`, if given, has a label for each row in use; for Dask it is R code."""

    measure: str
    nfolds: int | None
    foldid: Any
    by_fraction: bool
    grouped: bool
    keep: bool

    def fold_ids(self, rows: int) -> Integers:
        """Each row's fold, counted from 1."""
        ids, count = self.foldid, self.nfolds or _DEFAULT_FOLDS
        if ids is None and count > rows:
            raise ArgumentError(f"nfolds={count} is more than the {rows} rows")
        ids = sample_positions(rows, rows) % count if ids is None else np.unique(ids, return_inverse=True)[1]
        self.check_folds(ids.max() + 1)
        return ids + 1

    def check_folds(self, count: int) -> None:
        """Refuse a `foldid` with too few folds, or with another number than `nfolds`."""
        if self.foldid is not None and count < 3:
            raise ArgumentError("foldid should name at least 3 folds")
        if self.foldid is not None and self.nfolds not in (None, count):
            raise ArgumentError(f"nfolds={self.nfolds}, but foldid= names {count} folds; give only one of them")


class CvGlmnet(PenalisedModel):
    """A path, `glmnet_fit`, with the mean `cvm` and standard error `cvsd` of a held-out measure at each `lambda_`.

    `lambda_min` has the best mean, and `lambda_1se` is the largest within one standard error of it. The latter
    is the default of `coef` and `predict`, and the one that `metrics` and `cross_validate` score.

    >>> isinstance(cv_glmnet("mpg ~ .", data=data("mtcars")), CvGlmnet)
    True
    """

    cvm: Any
    cvsd: Any
    cvup: Any
    cvlo: Any
    fit_preval: pd.DataFrame | None

    lambda_min: float
    lambda_1se: float

    def __init__(self, training: Training, options: Options, plan: FoldPlan, call: CallLine) -> None:
        super().__init__(training, options, call)
        self._plan = plan
        settings = options.settings(training.names)
        if (settings.nlambda if settings.lambdas is None else len(settings.lambdas)) < 2:
            raise ArgumentError("cross-validation chooses among lambdas, so it needs at least two")
        validate = self._validate_rows if training.partitioned is None else self._validate_partitions
        path, fits, measure, grouped = validate(settings)
        texts = {name: text for name, text in call.arguments.items() if name not in _OWN_ARGUMENTS}
        self.glmnet_fit = Glmnet(training, options, settings, path, CallLine("glmnet", texts))
        if path.converged and not all(fit.path.converged for fit in fits):
            warn(f"some folds did not converge within maxit={settings.maxit} passes; raise maxit", ConvergenceWarning)
        self.name = MEASURES[training.family][measure]
        self.lambda_, self.nzero = self.glmnet_fit.lambda_, PrintedSeries(self.glmnet_fit.df).add_prefix("s")
        self._choose(-self.cvm if measure == "auc" else self.cvm)
        if not grouped:  # R names these vectors only then
            curves = (self.cvm, self.cvsd, self.cvup, self.cvlo)
            self.cvm, self.cvsd, self.cvup, self.cvlo = (PrintedSeries(each, self.nzero.index) for each in curves)

    def _validate_rows(self, settings: PathSettings) -> tuple[Path, list[FoldFit], str, bool]:
        """The paths, the measure and whether it is grouped by fold; the scores are set meanwhile."""
        plan, sample = self._plan, self._training.sample
        ids = plan.fold_ids(len(sample.y))
        folds = np.split(np.argsort(ids, kind="stable"), np.cumsum(np.bincount(ids))[1:-1])
        measure, grouped = _workable(plan, len(sample.y) / len(folds))
        path, fits = fit_paths(sample, settings, folds)
        self.foldid = RColumn(ids, index=self._training.labels)
        scorer = _Scorer(sample, self.family, measure, grouped, path.lambdas, plan)
        run = ordered_map if self.nobs > _THREADED_ROWS else map
        scores, weights, predictions = zip(*run(scorer.score, list(zip(folds, fits, strict=True))), strict=True)
        self._average(scores, weights, measure)
        if plan.keep:
            in_order = np.vstack(predictions)[np.argsort(np.concatenate(folds))]
            self.fit_preval = RFrame(in_order, index=self._training.labels).add_prefix("s")
        return path, fits, measure, grouped

    def _validate_partitions(self, settings: PathSettings) -> tuple[Path, list[FoldFit], str, bool]:
        plan, training = self._plan, self._training
        if plan.measure == "mae" or plan.keep or plan.by_fraction or not plan.grouped:
            training.need_rows()
        assert training.design is not None
        folds = fold_moments(training.partitioned, training.design, plan.nfolds or _DEFAULT_FOLDS, plan.foldid)
        plan.check_folds(len(folds))
        path, fits = fit_paths_from(folds, settings)
        scores = [fold.mean_squared_error(fit.path, path.lambdas) for fold, fit in zip(folds, fits, strict=True)]
        self._average(scores, [[fold.weight] for fold in folds], plan.measure)
        return path, fits, plan.measure, True

    def _average(self, scores: Sequence[Floats], weights: Sequence[Any], measure: str) -> None:
        score, weight = np.vstack(scores), np.concatenate(weights)
        known = ~np.isnan(score).any(axis=1)
        score, weight = score[known], weight[known]
        if len(score) < 2:
            raise DataError(
                f"fewer than two folds can be scored by {measure!r}; use fewer folds or another type_measure"
            )
        with np.errstate(all="ignore"):
            self.cvm = (weight @ score / weight.sum()).view(RVector)
            self.cvsd = np.sqrt(weight @ (score - self.cvm) ** 2 / weight.sum() / (len(score) - 1))
        self.cvup, self.cvlo, self.fit_preval = self.cvm + self.cvsd, self.cvm - self.cvsd, None

    def _choose(self, loss: Floats) -> None:
        # Lambdas that tie but for rounding count as tied, and the largest wins.
        best = int(np.argmax(loss <= loss.min() + 1e-14 * abs(loss.min())))
        simplest = int(np.argmax(loss <= loss[best] + self.cvsd[best]))
        self._chosen = [best, simplest]
        self.lambda_min, self.lambda_1se = self.lambda_[self._chosen].tolist()

    def refit_rows(self, positions: Integers) -> CvGlmnet:
        plan = self._plan
        plan = plan if plan.foldid is None else replace(plan, nfolds=None, foldid=plan.foldid[positions])
        return CvGlmnet(self._training.take(positions), self._options, replace(plan, keep=False), self.call)

    def stored_rule(self) -> Rule:
        named = {"lambda.min": self.lambda_min, "lambda.1se": self.lambda_1se}
        return path_rule(self._training, self.glmnet_fit._path, self.glmnet_fit.coef(), named)

    def _scored(self) -> tuple[Path, float]:
        return self.glmnet_fit._path, self.lambda_1se

    @property
    def index(self) -> pd.Series:
        """Where `lambda_min` and `lambda_1se` lie on the path, counted from 1 as they are printed."""
        return PrintedSeries(self._chosen, index=["min", "1se"], name="Lambda") + 1

    def _lambdas(self, s: Any) -> Any:
        if not isinstance(s, str):
            return s
        choice = match_option("s", s.replace("_", "."), _CHOICES)
        return {choice: self.lambda_min if choice == "lambda.min" else self.lambda_1se}

    @checked
    def coef(self, s: Any = "lambda.1se", exact: bool = False, x: Any = None, y: Any = None) -> pd.DataFrame:
        """The coefficients at "lambda.1se", at "lambda.min" or at any numbers."""
        return self.glmnet_fit.coef(self._lambdas(s), exact, x, y)

    @checked
    def predict(
        self,
        newx: Any = None,
        s: Any = "lambda.1se",
        type: str = "link",
        exact: bool = False,
        newoffset: Any = None,
        *,
        newdata: Any = None,
        x: Any = None,
        y: Any = None,
    ) -> Any:
        """Predictions at "lambda.1se", at "lambda.min" or at any numbers; the rest is as for a glmnet fit."""
        return self.glmnet_fit.predict(newx, self._lambdas(s), type, exact, newoffset, newdata=newdata, x=x, y=y)

    @checked
    def plot(self, sign_lambda: int = -1, *, main: str | None = None, ax: Axes | None = None) -> Figure:
        """The measure and its standard error against the logarithm of lambda, with the two choices marked."""
        x, xlab = log_lambda_axis(self.lambda_, sign_lambda)
        shown = np.isfinite(x)
        marked = [place for place in self._chosen if shown[place]]
        curve = (x[shown], np.asarray(self.cvm)[shown], np.asarray(self.cvsd)[shown], self.glmnet_fit.df[shown])
        return plot_error_curve(*curve, marked, (main, xlab, self.name), ax)

    def tidy(self) -> pd.DataFrame:
        """A row for each lambda, as broom gives it."""
        names = ("lambda", "estimate", "std.error", "conf.low", "conf.high", "nzero")
        columns = (self.lambda_, self.cvm, self.cvsd, self.cvlo, self.cvup, self.glmnet_fit.df)
        return RFrame(dict(zip(names, map(np.asarray, columns), strict=True)))

    def glance(self) -> pd.DataFrame:
        """The two choices of lambda and the number of rows."""
        return RFrame({"lambda.min": [self.lambda_min], "lambda.1se": [self.lambda_1se], "nobs": [self.nobs]})

    def _cells(self) -> Cells:
        names = ("Lambda", "Index", "Measure", "SE", "Nonzero")
        columns = (self.lambda_, np.arange(len(self.cvm)) + 1, self.cvm, self.cvsd, self.glmnet_fit.df)
        chosen = {name: np.asarray(column)[self._chosen].tolist() for name, column in zip(names, columns, strict=True)}
        return anova_cells(["min", "1se"], chosen, digits=4)

    def parts(self) -> Sequence[Part]:
        return [f"\n{call_line(self.call)}\n\nMeasure: {self.name} \n", self._cells()]


def _workable(plan: FoldPlan, rows_per_fold: float) -> tuple[str, bool]:
    """The measure, and whether its standard error comes from folds or from rows, once small folds are allowed for."""
    measure, grouped = plan.measure, plan.grouped
    if measure == "auc" and rows_per_fold < 10:
        warn('a fold has under 10 rows, too few for "auc", so the measure is "deviance"; use fewer folds', DataWarning)
        measure = "deviance"
    if grouped and rows_per_fold < 3:
        warn("a fold has under 3 rows, so standard errors come from single rows, as with grouped=False", DataWarning)
        grouped = False
    return measure, grouped or measure == "auc"


@dataclass(frozen=True)
class _Scorer:
    sample: Observations
    family: str
    measure: str
    grouped: bool
    lambdas: Floats
    plan: FoldPlan

    def score(self, fold: tuple[Integers, FoldFit]) -> tuple[Floats, Floats, Floats | None]:
        """Scores, with a row for the fold or for each of its rows; their weights; and any predictions to keep."""
        rows, fit = fold
        lambdas, weights = self.lambdas, self.sample.weights[rows]
        if self.plan.by_fraction:
            lambdas = fit.path.lambdas[np.minimum(np.arange(len(lambdas)), len(fit.path.lambdas) - 1)]
        total = weights.sum(keepdims=True)
        # A fold without weight, or without both classes, scores NaN.
        with np.errstate(all="ignore"):
            if fit.squared_error and self.grouped and self.measure != "mae" and not self.plan.keep:
                return fit.squared_error(lambdas)[None] if total else np.full((1, len(lambdas)), np.nan), total, None
            held = self.sample.take(rows)
            eta = fit.path.linear_predictor(held.x, lambdas) + held.offset[:, None]
            if self.measure == "auc":
                scores = np.array([[_area_under_curve(column, held.y, weights) for column in eta.T]])
            else:
                scores = self._losses(held.y[:, None], eta)
                scores[weights == 0] = 0  # Their predictions may overflow.
                scores = (weights @ scores / total)[None] if self.grouped else scores
        return scores, total if self.grouped else weights, eta if self.plan.keep else None

    def _losses(self, y: Floats, eta: Floats) -> Floats:
        mean = mean_response(self.family, eta)
        if self.measure == "class":
            return np.where(mean > 0.5, 1 - y, y)
        if self.measure == "deviance" and self.family == "binomial":
            mean = mean.clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
            return 2 * (xlogy(y, y) + xlogy(1 - y, 1 - y) - y * np.log(mean) - (1 - y) * np.log(1 - mean))
        if self.measure == "deviance" and self.family == "poisson":
            return 2 * (xlogy(y, y) - y - y * eta + mean)
        # glmnet adds up the errors in both classes' probabilities.
        return (2 if self.family == "binomial" else 1) * np.abs(y - mean) ** (1 if self.measure == "mae" else 2)


def _area_under_curve(scores: Floats, y: Floats, weights: Floats) -> float:
    order, events = scores.argsort(), weights * y
    return float(share_below(scores[order], scores, (weights - events)[order]) @ events / events.sum())
