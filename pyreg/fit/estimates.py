"""Coefficients with their standard errors, and the pieces of broom's tables that every model shares."""

from collections.abc import Mapping, Sequence
from math import inf, log
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_probability, did_you_mean, quoted
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, UnsupportedError
from pyreg.base.labels import label_index
from pyreg.fit.capabilities import Fit
from pyreg.fit.prediction import wald_quantile
from pyreg.fit.summary import wald_table
from pyreg.report.numbers import format_number


class Estimates(NamedTuple):
    """Coefficients with their standard errors; `df` is infinite for z statistics."""

    names: list[str]
    values: Floats
    errors: Floats
    df: float = inf

    def limits(self, level: float, argument: str = "level") -> Floats:
        half = wald_quantile(check_probability(argument, level), self.df) * self.errors
        return np.array([self.values - half, self.values + half]).T

    def intervals(self, parm: str | Sequence[str] | None, level: float) -> pd.DataFrame:
        limits, names = self.limits(level), self.names
        if parm is not None:
            names = [parm] if np.ndim(parm) == 0 else list(parm)  # type: ignore[list-item]
            for name in names:
                if name not in self.names:
                    hint = did_you_mean(str(name), self.names) or f"; they are {quoted(self.names)}"
                    raise ArgumentError(f"parm={name!r} is not the name of a coefficient{hint}")
            limits = limits[[self.names.index(name) for name in names]]
        columns = [f"{format_number(50 * (1 + side * level))} %" for side in (-1, 1)]
        return pd.DataFrame(limits, index=label_index(names), columns=label_index(columns), copy=False)

    def columns(
        self, limits: Floats | None = None, exponentiate: bool = False, p_values: bool = True
    ) -> dict[str, Any]:
        """broom's columns. Exponentiating leaves the errors and tests on the scale of the fit."""
        values, errors, statistics, chances = wald_table(self.values, self.errors, self.df)[1].T
        shown = np.exp if exponentiate else np.asarray
        columns = {"term": self.names, "estimate": shown(values), "std.error": errors, "statistic": statistics}
        if p_values:
            columns["p.value"] = chances
        if limits is not None:
            columns["conf.low"], columns["conf.high"] = shown(limits).T
        return columns

    def wald_columns(
        self, conf_int: bool, conf_level: float, exponentiate: bool = False, p_values: bool = True
    ) -> dict[str, Any]:
        """`columns`, with Wald's limits if `conf_int`."""
        return self.columns(self.limits(conf_level, "conf_level") if conf_int else None, exponentiate, p_values)


def tidy_frame(columns: Mapping[str, Any]) -> pd.DataFrame:
    """A frame with a row for each "term", labelled from 1."""
    return pd.DataFrame(columns, index=pd.RangeIndex(1, len(columns["term"]) + 1))


def likelihood_measures(fit: Fit) -> dict[str, float]:
    """The log likelihood, AIC and BIC; nothing for a model that has no likelihood."""
    try:
        likelihood = fit.logLik()
    except UnsupportedError:
        return {}
    misfit, df = -2 * likelihood, likelihood.df
    return {"logLik": float(likelihood), "AIC": misfit + 2 * df, "BIC": misfit + log(likelihood.nobs) * df}


def one_row(values: Mapping[str, Any]) -> pd.DataFrame:
    """A frame of one row, labelled 1."""
    return pd.DataFrame({name: np.array([x]) for name, x in values.items()}, index=pd.RangeIndex(1, 2), copy=False)
