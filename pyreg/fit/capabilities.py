"""The Fit protocol: what inference, selection and guidance may ask of a model that has coefficients."""

from math import inf, log
from typing import Any, Self

import numpy as np
import pandas as pd

from pyreg.base.arguments import checked
from pyreg.base.arrays import Floats
from pyreg.base.errors import UnsupportedError
from pyreg.base.labels import label_index
from pyreg.design.coding import Design
from pyreg.design.frame import Frame
from pyreg.fit.model import FormulaModel
from pyreg.fit.submodels.linear import Submodels
from pyreg.models.verbs import Verbs
from pyreg.report.numbers import format_number
from pyreg.report.tables import RMatrix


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


class Fit(FormulaModel, Verbs):
    """A subclass sets `coefficient_names`, `estimates` (NaN where aliased), `rank`, `df_residual` and `deviance`."""

    coefficient_names: list[str]
    estimates: Floats
    rank: int
    df_residual: int
    deviance: float
    # The degrees of freedom of a coefficient's t statistic; infinite for a z statistic.
    wald_df: float = inf

    def covariance(self) -> Floats:
        """The covariance of `estimates`, with NaN in the rows and columns of the aliased."""
        raise NotImplementedError

    def nobs(self) -> int:
        """The number of rows that count in the fit."""
        raise NotImplementedError

    def logLik(self) -> LogLik:
        raise self.lacks("a likelihood")

    def submodels(self, frame: Frame, design: Design) -> Submodels:
        """This kind of model on subsets of the columns of `design`."""
        raise self.lacks("terms that can be added and dropped")

    def lacks(self, what: str) -> UnsupportedError:
        return UnsupportedError(f"a fit from {self.call.function}() does not have {what}")

    @property
    def coefficients(self) -> Any:
        return pd.Series(self.estimates, index=label_index(self.coefficient_names), copy=True)

    @property
    def coef(self) -> Any:
        return self.coefficients

    @checked
    def vcov(self, complete: bool = True) -> pd.DataFrame:
        """The covariance of the coefficients; `complete=False` leaves out the aliased."""
        names, covariance = self.coefficient_names, self.covariance()
        if not complete:
            kept = np.flatnonzero(~np.isnan(self.estimates))
            names, covariance = [names[j] for j in kept], covariance[np.ix_(kept, kept)]
        index = label_index(names)
        return RMatrix(covariance, index=index, columns=index, copy=True)

    def AIC(self, k: float = 2) -> float:
        likelihood = self.logLik()
        return -2 * likelihood + k * likelihood.df

    def BIC(self) -> float:
        return self.AIC(log(self.logLik().nobs))

    def extractAIC(self, scale: float = 0, k: float = 2) -> Floats:
        """The number of parameters and the AIC, as `step` counts them."""
        if scale:
            raise self.lacks("a scale to fix")
        return np.array([self.logLik().df, self.AIC(k)])
