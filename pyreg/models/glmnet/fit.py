"""A fitted elastic net path: its coefficients, predictions, text and picture."""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import expit

from pyreg.base.arguments import checked, match_option
from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import ArgumentError, ConvergenceWarning, SeparationWarning, UnsupportedError, warn
from pyreg.design.recipe import in_levels
from pyreg.design.tables import PartitionedTable
from pyreg.fit.call import CallLine
from pyreg.fit.estimates import Estimates
from pyreg.fit.model import Model
from pyreg.fit.rules import Rule
from pyreg.models.glmnet.options import Options, read_lambdas
from pyreg.models.glmnet.solver.path import Path, PathSettings
from pyreg.models.glmnet.storing import path_rule
from pyreg.models.glmnet.training import NewRows, Training, read_training
from pyreg.plots.panels.paths import plot_paths
from pyreg.report.arrays import RVector
from pyreg.report.coefficients import anova_cells
from pyreg.report.layout import Cells, label_texts, matrix_lines
from pyreg.report.markup import Part
from pyreg.report.numbers import format_numbers, round_all, signif
from pyreg.report.series import PrintedSeries
from pyreg.report.tables import PrintedFrame, RFrame, RowMatrix
from pyreg.values.convert import as_numbers, is_dask
from pyreg.values.kinds import Matrix

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_TYPES = ("link", "response", "coefficients", "nonzero", "class")
_SATURATED = 1 - 1e-8


class SparseCoefficients(PrintedFrame):
    """A DataFrame that prints as R prints a sparse matrix, with a dot for each zero."""

    def cells(self) -> Cells:
        columns = [_dotted(column) for column in self.to_numpy().T.tolist()]
        return Cells(label_texts(self.index), label_texts(self.columns), columns)

    def lines(self) -> list[str]:
        cells = self.cells()
        heading = f'{self.shape[0]} x {self.shape[1]} sparse Matrix of class "dgCMatrix"'
        return [heading, *matrix_lines(cells.row_names, cells.column_names, cells.columns)]


def _dotted(values: list[float]) -> list[str]:
    texts = format_numbers(values)
    return [
        text if value else (" " * text.index("0") + ".").ljust(len(text))
        for value, text in zip(values, texts, strict=True)
    ]


def mean_response(family: str, eta: Floats) -> Floats:
    """The fitted mean for a linear predictor."""
    with np.errstate(over="ignore"):
        return expit(eta) if family == "binomial" else np.exp(eta) if family == "poisson" else eta


def log_lambda_axis(lambdas: Floats, sign: int) -> tuple[Floats, str]:
    """Positions and label of a plot's axis. A lambda of zero has no place on it, and gets an infinite one."""
    if sign not in (1, -1):
        raise ArgumentError(f"sign_lambda={sign!r} should be 1 or -1")
    if not lambdas.any():
        raise ArgumentError("the only lambda is zero, which has no logarithm to plot against")
    with np.errstate(divide="ignore"):
        return sign * np.log(lambdas), "Log(\u03bb)" if sign > 0 else "-Log(\u03bb)"


def call_line(call: CallLine) -> str:
    """glmnet's `Call:` line, which joins the pieces of a long call with spaces."""
    return f"Call:  {' '.join(repr(call).splitlines())} "


class PenalisedModel(Model):
    """What a path and its cross-validation have in common: they are scored at one lambda."""

    plumbing = "stored_rule"

    def __init__(self, training: Training, options: Options, call: CallLine) -> None:
        self._training, self._options, self.call = training, options, call
        self.family, self.nobs, self.classnames = training.family, training.rows, training.classes
        self.frame, self.design, self.family_name = training.frame, training.design, training.family
        self.classes = (
            None
            if isinstance(training.response, Matrix) and training.response.values.shape[1] > 1
            else training.classes
        )

    def _scored(self) -> tuple[Path, float]:
        raise NotImplementedError

    def observed(self, newdata: Any = None) -> pd.Series:
        response, labels = self._training.observed(newdata)
        if self.classes is not None:
            codes = in_levels("the response", response, self.classes).codes
            return PrintedSeries(pd.Categorical.from_codes(codes, list(self.classes)), index=labels)
        if self.family == "binomial" and isinstance(response, Matrix):
            with np.errstate(invalid="ignore"):
                return PrintedSeries(response.values[:, 1] / response.values.sum(axis=1), index=labels)
        return PrintedSeries(as_numbers(response, "the response"), index=labels, copy=True)

    def expected(self, newdata: Any = None) -> Floats:
        path, penalty = self._scored()
        rows = self._training.new_rows(self._training if newdata is None else newdata, None)
        mean = mean_response(self.family, _linear_predictor(path, rows, np.array([penalty]))[:, 0])
        return mean if self.classes is None else np.column_stack([1 - mean, mean])

    def rows_at(self, positions: Integers) -> Any:
        return self._training.rows_at(positions)

    def weights_or_ones(self) -> Floats:
        return np.ones(self.nobs) if self._training.weights is None else self._training.weights

    @property
    def is_weighted(self) -> bool:
        return self._training.weights is not None

    def shown_estimates(self) -> Estimates | None:
        table = self.coef()  # type: ignore[attr-defined]
        blank = np.full(len(table), np.nan)
        return Estimates(list(table.index), table.to_numpy()[:, 0], blank) if table.shape[1] == 1 else None


class Glmnet(PenalisedModel):
    """An elastic net path. `lambda_`, `df`, `dev_ratio` and `a0` have a value, and `beta` a column, for each lambda.

    >>> isinstance(glmnet("mpg ~ .", data=data("mtcars")), Glmnet)
    True
    """

    def __init__(
        self, training: Training, options: Options, settings: PathSettings, path: Path, call: CallLine
    ) -> None:
        super().__init__(training, options, call)
        self._settings, self._path = settings, path
        self.npasses, self.offset = path.passes, training.offset is not None
        self.lambda_, self.dev_ratio = path.lambdas.copy().view(RVector), path.dev_ratio.copy().view(RVector)
        self.df = np.count_nonzero(path.slopes, axis=1).view(RVector)
        self.nulldev = path.null_deviance * path.weight
        self.dim = (len(training.names), len(path.lambdas))
        if not path.converged:
            warn(
                f"the path did not converge within maxit={settings.maxit} passes, and ends at lambda = "
                f"{path.lambdas[-1]:g}; raise maxit to go further",
                ConvergenceWarning,
            )
        if self.classes is not None and path.dev_ratio[-1] > _SATURATED:
            warn(
                "columns with no penalty separate the two classes perfectly, so their coefficients run off to "
                "infinity; give them a positive lambda_ and penalty_factor",
                SeparationWarning,
            )

    @classmethod
    def of(cls, training: Training, options: Options, call: CallLine) -> Glmnet:
        """Fit the path."""
        settings = options.settings(training.names)
        return cls(training, options, settings, training.fit_path(settings), call)

    def refit_rows(self, positions: Integers) -> Glmnet:
        self._scored()
        return Glmnet.of(self._training.take(positions), self._options, self.call)

    def stored_rule(self) -> Rule:
        return path_rule(self._training, self._path, self.coef(), {})

    def _scored(self) -> tuple[Path, float]:
        if self.dim[1] > 1:
            raise UnsupportedError(
                f"this path has {self.dim[1]} lambdas, and a score needs one; fit with one lambda_=, or use cv_glmnet"
            )
        return self._path, self._path.lambdas[0]

    @property
    def a0(self) -> pd.Series:
        """The intercepts."""
        return self.coef().iloc[0].rename(None)

    @property
    def beta(self) -> pd.DataFrame:
        """The coefficients without the intercept."""
        return SparseCoefficients(self.coef().iloc[1:])

    @checked
    def coef(self, s: Any = None, exact: bool = False, x: Any = None, y: Any = None) -> pd.DataFrame:
        """The coefficients on the scale of the data, with a column for each lambda in `s` (default: the path's).

        Between the path's lambdas they are interpolated; `exact=True` solves at `s` itself, on `x` and `y` if given.
        """
        lambdas, labels = self._lambdas(s)
        path = self._path_for(lambdas, exact, x, y)
        levels, slopes = path.at(lambdas)
        table = np.zeros((self.dim[0] + 1, len(lambdas)))
        table[0], table[path.columns + 1] = levels - slopes @ path.centre, slopes.T
        return SparseCoefficients(table, index=["(Intercept)", *self._training.names], columns=labels, copy=False)

    @checked
    def predict(
        self,
        newx: Any = None,
        s: Any = None,
        type: str = "link",
        exact: bool = False,
        newoffset: Any = None,
        *,
        newdata: Any = None,
        x: Any = None,
        y: Any = None,
    ) -> Any:
        """Predictions for `newx` (or `newdata`, for a formula): a Series for one lambda, else a column for each.

        `type` is "link", "response", "class", "coefficients", or "nonzero" for the names of the columns in use.
        """
        kind = match_option("type", type, _TYPES)
        if kind in ("coefficients", "nonzero"):
            table = self.coef(s, exact, x, y)
            used = {label: list(table.index[1:][column.to_numpy()[1:] != 0]) for label, column in table.items()}
            return used if kind == "nonzero" else table
        if (newx is None) == (newdata is None):
            raise ArgumentError("give the rows to predict for, as newx= or as newdata=")
        if kind == "class" and self.classnames is None:
            raise ArgumentError('type="class" needs family="binomial"')
        new = newdata if newx is None else newx
        if is_dask(new) and not exact:
            return self._predict_lazily(new, s=s, type=kind, newoffset=newoffset)
        lambdas, labels = self._lambdas(s)
        rows = self._training.new_rows(new, newoffset)
        eta = _linear_predictor(self._path_for(lambdas, exact, x, y), rows, lambdas)
        if kind == "class":
            codes = np.where(np.isnan(eta), -1, eta > 0)
            classes = {k: pd.Categorical.from_codes(column, self.classnames) for k, column in enumerate(codes.T)}
            table = RowMatrix(classes, index=rows.labels).set_axis(labels, axis=1)
            return table.iloc[:, 0] if len(labels) == 1 else table
        values = mean_response(self.family, eta) if kind == "response" else eta
        if len(labels) == 1:
            return PrintedSeries(values[:, 0], index=rows.labels, name=labels[0], copy=False)
        return RowMatrix(values, index=rows.labels, columns=labels, copy=False)

    def _predict_lazily(self, new: Any, **options: Any) -> Any:
        frame, light = self._training.frame, copy.copy(self)
        light._training = replace(self._training, partitioned=None, frame=frame and frame.without_rows())
        table = PartitionedTable(new)
        partitions = table.only(table.names if frame is None else frame.predictor_names)
        predict: Callable[[pd.DataFrame], Any] = partial(light.predict, **options)
        return partitions.lazily(predict, predict(partitions.empty))

    def _lambdas(self, s: Any) -> tuple[Floats, list[str]]:
        if s is None:
            return self._path.lambdas, [f"s{k}" for k in range(self.dim[1])]
        if isinstance(s, str):
            raise ArgumentError(f"s={s!r} needs a fit from cv_glmnet; for this one, give a number")
        lambdas = read_lambdas("s", list(s.values()) if isinstance(s, dict) else s)
        return lambdas, list(s) if isinstance(s, dict) else [f"s={text}" for text in format_numbers(lambdas.tolist())]

    def _path_for(self, lambdas: Floats, exact: bool, x: Any, y: Any) -> Path:
        training = self._training
        if x is not None or y is not None:
            if not exact:
                raise ArgumentError("x= and y= are the data to refit with exact=True; rows to predict for go in newx=")
            training = read_training(x, y, None, self.family, training.weights, training.offset)
            if len(training.names) != self.dim[0]:
                raise ArgumentError(f"x has {len(training.names)} columns, but the fit has {self.dim[0]}")
        if not exact:
            return self._path
        # As in R, the refit passes through the path's own lambdas, on which its last digits depend.
        settings = replace(self._settings, lambdas=np.union1d(lambdas, self.lambda_)[::-1])
        return Glmnet(training, self._options, settings, training.fit_path(settings), self.call)._path

    def deviance(self) -> Floats:
        """The deviance at each lambda."""
        return (1 - self.dev_ratio) * self.nulldev

    @checked
    def plot(
        self,
        xvar: str = "lambda",
        label: bool = False,
        sign_lambda: int = -1,
        *,
        main: str | None = None,
        ax: Axes | None = None,
    ) -> Figure:
        """Each coefficient against "lambda" (its logarithm), their L1 "norm" or the share of "dev"iance explained."""
        path, kind = self._path, match_option("xvar", xvar, ("lambda", "norm", "dev"))
        if kind == "lambda":
            x, xlab = log_lambda_axis(path.lambdas, sign_lambda)
        elif kind == "norm":
            x, xlab = np.abs(path.slopes).sum(axis=1), "L1 Norm"
        else:
            x, xlab = path.dev_ratio, "Fraction Deviance Explained"
        shown, used = np.isfinite(x), np.argsort(path.columns)
        used = used[np.count_nonzero(path.slopes, axis=0)[used] > 0]
        names = [self._training.names[j] for j in path.columns[used]] if label else None
        return plot_paths(x[shown], path.slopes[shown][:, used], names, xlab, main, ax)

    @checked
    def tidy(self, return_zeros: bool = False) -> pd.DataFrame:
        """A row for each term at each step of the path, as broom gives it."""
        table = self.coef()
        terms, steps = np.nonzero((table.to_numpy() != 0) | return_zeros)
        columns = {"term": table.index[terms], "step": steps + 1, "estimate": table.to_numpy()[terms, steps]}
        return RFrame(columns | {"lambda": self.lambda_[steps], "dev.ratio": self.dev_ratio[steps]})

    def glance(self) -> pd.DataFrame:
        """The null deviance, the solver's passes and the number of rows."""
        return RFrame({"nulldev": [self.nulldev], "npasses": [self.npasses], "nobs": [self.nobs]})

    def _cells(self) -> Cells:
        columns = {
            "Df": self.df.tolist(),
            "%Dev": round_all((100 * self.dev_ratio).tolist(), 2),
            "Lambda": [signif(value, 4) for value in self.lambda_.tolist()],
        }
        return anova_cells(range(1, self.dim[1] + 1), columns)

    def parts(self) -> Sequence[Part]:
        return [f"\n{call_line(self.call)}\n", self._cells()]


def _linear_predictor(path: Path, rows: NewRows, lambdas: Floats) -> Floats:
    with np.errstate(invalid="ignore"):
        eta = path.linear_predictor(rows.x, lambdas)
        eta[np.isnan(rows.x.sum(axis=1))] = np.nan
    return eta if rows.offset is None else eta + rows.offset[:, None]
