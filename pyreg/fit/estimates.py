"""Coefficients with their standard errors: Wald's tests and limits, the delta method, and broom's columns."""

from collections.abc import Callable, Mapping, Sequence
from math import inf, log, nan, pi
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from pyreg.base.arguments import check_probability, positions_in
from pyreg.base.arrays import Floats
from pyreg.base.errors import FitError
from pyreg.base.labels import label_index
from pyreg.report.numbers import format_number
from pyreg.report.tables import RFrame, RMatrix

_STEP_IN_ERRORS = 1e-4

Parm = str | int | Sequence[str | int] | None


def wald_quantile(level: float, df: Any) -> Any:
    """How many standard errors make half of an interval."""
    if np.ndim(df):
        return np.array([wald_quantile(level, each) for each in df])
    return float(-ndtri((1 - level) / 2) if df == inf else -stdtrit(df, (1 - level) / 2))


class Estimates(NamedTuple):
    """`df` is one number, or one for each coefficient; it is infinite for z statistics."""

    names: list[str]
    values: Floats
    standard_errors: Floats
    df: Any = inf

    def at(self, positions: Any) -> "Estimates":
        df = self.df[positions] if np.ndim(self.df) else self.df
        return Estimates(
            [self.names[j] for j in positions], self.values[positions], self.standard_errors[positions], df
        )

    def tests(self) -> tuple[list[str], Floats]:
        """R's column names, and the estimates with their standard errors, t or z statistics and p-values."""
        with np.errstate(all="ignore"):
            statistics = self.values / self.standard_errors
        tail, is_normal = -np.abs(statistics), not isinstance(self.df, np.ndarray) and self.df == inf
        letter, p_values = ("z", ndtr(tail)) if is_normal else ("t", stdtr(self.df, tail))
        columns = ["Estimate", "Std. Error", f"{letter} value", f"Pr(>|{letter}|)"]
        return columns, np.array([self.values, self.standard_errors, statistics, 2 * p_values]).T

    def limits(self, level: float, argument: str = "level") -> Floats:
        half = wald_quantile(check_probability(argument, level), self.df) * self.standard_errors
        return np.array([self.values - half, self.values + half]).T

    def intervals(self, parm: Parm, level: float, labels: list[str] | None = None) -> RMatrix:
        chosen = self.at(chosen_positions(self.names, parm))
        limits = chosen.limits(level)
        labels = labels or [f"{format_number(50 * (1 + side * level))} %" for side in (-1, 1)]
        return RMatrix(limits, index=label_index(chosen.names), columns=label_index(labels), copy=False)

    def columns(
        self, limits: Floats | None = None, exponentiate: bool = False, p_values: bool = True
    ) -> dict[str, Any]:
        """broom's columns. Exponentiating leaves the errors and tests on the scale of the fit."""
        values, errors, statistics, tails = self.tests()[1].T
        shown = np.exp if exponentiate else np.asarray
        columns = {"term": self.names, "estimate": shown(values), "std.error": errors, "statistic": statistics}
        if p_values:
            columns["p.value"] = tails
        if limits is not None:
            columns["conf.low"], columns["conf.high"] = shown(limits).T
        return columns

    def wald_columns(
        self, conf_int: bool, conf_level: float, exponentiate: bool = False, p_values: bool = True
    ) -> dict[str, Any]:
        """`columns`, with Wald's limits if `conf_int`."""
        return self.columns(self.limits(conf_level, "conf_level") if conf_int else None, exponentiate, p_values)


def chosen_positions(names: list[str], parm: Parm) -> list[int]:
    """The coefficients that `parm=` asks for."""
    return list(range(len(names))) if parm is None else positions_in(names, parm, "a coefficient")


def delta_method(function: Callable[[Floats], Floats], best: Floats, covariance: Floats) -> tuple[Floats, Floats]:
    """The function's values, and on a last axis their slopes along uncorrelated directions of unit variance.

    So the slopes' lengths are standard errors, and their cross-products a covariance.
    """
    values = function(best)
    if not np.isfinite(covariance).all():
        return values, np.full((*values.shape, len(best)), nan)
    steps = covariance_root(covariance).T * _STEP_IN_ERRORS
    slopes = [function(best + step) - function(best - step) for step in steps]
    return values, np.stack(slopes, axis=-1) / (2 * _STEP_IN_ERRORS)


def tidy_frame(columns: Mapping[str, Any]) -> pd.DataFrame:
    """A frame with a row for each "term", labelled from 1."""
    return RFrame(columns, index=pd.RangeIndex(1, len(columns["term"]) + 1))


def one_row(values: Mapping[str, Any]) -> pd.DataFrame:
    """A frame of one row, labelled 1."""
    return RFrame({name: np.array([x]) for name, x in values.items()}, index=pd.RangeIndex(1, 2), copy=False)


class LogLik(float):
    """A log likelihood that knows its parameters (`df`) and rows (`nobs`), and prints as R's does."""

    df: float
    nobs: float

    def __new__(cls, value: float, df: float = 0, nobs: float = 0) -> Self:
        number = super().__new__(cls, value)
        number.df, number.nobs = df, nobs
        return number

    def __repr__(self) -> str:
        return f"'log Lik.' {format_number(float(self))} (df={format_number(self.df)})"

    __str__ = __repr__


class KeptLogLik(LogLik):
    """The user's own: as in R, what is computed from it with other numbers still prints as a log likelihood."""

    def with_value(self, value: Any) -> Any:
        return KeptLogLik(value, self.df, self.nobs) if type(value) is float else value


def _kept(method: Any) -> Any:
    return lambda self, *other: self.with_value(method(self, *other))


for _name in ("add", "radd", "sub", "rsub", "mul", "rmul", "truediv", "rtruediv", "neg", "abs"):
    setattr(KeptLogLik, f"__{_name}__", _kept(getattr(float, f"__{_name}__")))


def normal_likelihood(squares: float, rows: int, log_weights: float, parameters: int) -> LogLik:
    """That of least squares, with the variance as one more parameter."""
    value = 0.5 * (log_weights - rows * (log(2 * pi * squares / rows) + 1)) if squares else inf
    return LogLik(value, parameters + 1, rows)


def covariance_root(covariance: Floats) -> Floats:
    """A matrix that gives the covariance when multiplied by its own transpose."""
    scales = np.sqrt(covariance.diagonal())
    if not np.isfinite(covariance).all():
        return np.full(covariance.shape, np.nan)
    scales = np.where(scales > 0, scales, 1)
    sizes, directions = np.linalg.eigh(covariance / np.outer(scales, scales))
    if sizes.min(initial=0) < -1e-8:
        raise FitError("the covariance gives some combinations a negative variance; use vcovCL with fix=True")
    return scales[:, None] * directions * np.sqrt(sizes.clip(0))
