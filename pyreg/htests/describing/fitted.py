"""Distributions fitted to a sample by maximum likelihood, where that has a closed form."""

from math import sqrt
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import checked, quoted
from pyreg.base.errors import DataError, UnsupportedError
from pyreg.distributions.continuous import dnorm
from pyreg.distributions.counts import dpois
from pyreg.distributions.others import dexp, dgeom, dlnorm
from pyreg.fit.estimates import LogLik
from pyreg.htests.samples.inputs import sample
from pyreg.report.base import Report
from pyreg.report.layout import matrix_lines
from pyreg.report.numbers import format_numbers
from pyreg.report.series import PrintedSeries
from pyreg.report.tables import RMatrix

_DENSITIES: dict[str, Any] = {
    "normal": dnorm,
    "lognormal": dlnorm,
    "log-normal": dlnorm,
    "exponential": dexp,
    "poisson": dpois,
    "geometric": dgeom,
}


class FittedDistribution(Report):
    """The parameters' `estimate` and standard errors, `sd`; the log likelihood `loglik`, of `n` values."""

    def __init__(self, estimates: dict[str, float], errors: list[float], loglik: float, n: int) -> None:
        self.estimate, self.sd = PrintedSeries(estimates), PrintedSeries(errors, list(estimates))
        self.loglik, self.n = loglik, n

    @property
    def coef(self) -> pd.Series:
        return self.estimate

    @property
    def vcov(self) -> pd.DataFrame:
        return RMatrix(np.diag(self.sd**2), self.sd.index, self.sd.index)

    def logLik(self) -> LogLik:
        return LogLik(self.loglik, len(self.sd), self.n)

    def lines(self) -> list[str]:
        texts, count = format_numbers([*self.estimate, *self.sd]), len(self.sd)
        columns = [[f" {texts[j]}", f"({texts[count + j]})"] for j in range(count)]
        names = [" " * ((len(texts[0]) + 4 - len(name)) // 2) + name for name in self.sd.index]
        return matrix_lines(["", ""], names, columns, right=False)


@checked
def fitdistr(x: Any, densfun: str) -> FittedDistribution:
    """Fit the "normal", "lognormal", "exponential", "Poisson" or "geometric" distribution by maximum likelihood.

    >>> fitdistr(data("mtcars")["carb"], "Poisson").estimate.item()
    2.8125
    """
    if (density := _DENSITIES.get(str(densfun).lower())) is None:
        raise UnsupportedError(f"densfun={densfun!r} should be one of {quoted(_DENSITIES)}")
    values = sample(x, "x")
    if not (n := len(values)) or not np.isfinite(values).all():
        raise DataError("x should have values, and none missing or infinite")
    is_inside = values.min() > 0 if density is dlnorm else values.min() >= 0 and (density is not dexp or values.any())
    if (density is not dnorm and not is_inside) or (density in (dpois, dgeom) and (values % 1).any()):
        raise DataError(f"x has values that the {densfun} distribution cannot give")
    mean = values.mean()
    if density in (dnorm, dlnorm):
        normal, end = (values, "") if density is dnorm else (np.log(values), "log")
        estimates = {"mean" + end: normal.mean(), "sd" + end: normal.std()}
        errors = [normal.std() / sqrt(n), normal.std() / sqrt(2 * n)]
    elif density is dexp:
        estimates, errors = {"rate": 1 / mean}, [1 / mean / sqrt(n)]
    elif density is dpois:
        estimates, errors = {"lambda": mean}, [sqrt(mean / n)]
    else:
        estimates, errors = {"prob": (prob := 1 / (1 + mean))}, [prob * sqrt((1 - prob) / n)]
    logs = _DENSITIES[densfun.lower()](values, *estimates.values(), log=True)
    return FittedDistribution(estimates, errors, float(logs.sum()), n)
