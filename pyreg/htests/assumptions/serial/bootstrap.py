"""Durbin-Watson statistics at several lags, with p-values by the bootstrap."""

from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_count, checked, match_option
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, DataError
from pyreg.distributions.random.indices import sample_positions
from pyreg.distributions.random.variates import normals
from pyreg.fit.model import Model
from pyreg.fit.regression import HasInfluence
from pyreg.htests.assumptions.auxiliary import as_least_squares, refuse_perfect_fit
from pyreg.htests.assumptions.serial.tests import orthonormal_columns
from pyreg.htests.samples.inputs import dot, sample
from pyreg.inference.fit_plots.rows import counted_rows
from pyreg.inference.requirements import need_influence
from pyreg.report.base import Report
from pyreg.report.layout import matrix_lines
from pyreg.report.numbers import format_numbers
from pyreg.report.tables import RFrame

_RELATIONS = {"two.sided": " != ", "positive": " > ", "negative": " < "}
_CELLS_AT_ONCE, _SHARED_PASS = 500_000, 32


class DurbinWatsonLags(Report):
    """For each lag, the residuals' autocorrelation `r`, the statistic `dw` and, if simulated, the p-value `p`."""

    def __init__(self, r: Floats, dw: Floats, p: Floats | None, alternative: str) -> None:
        self.r, self.dw, self.p, self.alternative = r, dw, p, alternative

    def lines(self) -> list[str]:
        count = len(self.r)
        columns = {"lag": np.arange(1, count + 1), "Autocorrelation": self.r, "D-W Statistic": self.dw}
        if self.p is not None:
            columns["p-value"] = self.p
        table = matrix_lines([""] * count, columns, [format_numbers(x.tolist()) for x in columns.values()])
        return [*table, f" Alternative hypothesis: rho{'[lag]' * (count > 1)}{_RELATIONS[self.alternative]}0"]

    def tidy(self) -> pd.DataFrame:
        """One row for each lag, with broom's column names."""
        columns = {"statistic": self.dw, "p.value": np.nan if self.p is None else self.p, "autocorrelation": self.r}
        words = {"method": "Durbin-Watson Test", "alternative": self.alternative}
        return RFrame(columns | words, index=pd.RangeIndex(1, len(self.r) + 1))

    glance = tidy


@checked
def durbinWatsonTest(
    model: Any,
    max_lag: int = 1,
    simulate: bool = True,
    reps: int = 1000,
    method: str = "resample",
    alternative: str = "two.sided",
) -> Any:
    """Durbin-Watson statistics of a fit up to `max_lag`; of a vector of residuals, only the statistics.

    The p-values come from `reps` refits with resampled (or, with `method="normal"`, normal) errors, and equal R's
    after the same `set_seed`. `alternative` may be "positive" or "negative" for one lag.

    >>> set_seed(1)
    >>> durbinWatsonTest(lm("dist ~ speed", data("cars"))).dw.round(3)
    array([1.676])
    """
    lags, reps = check_count("max_lag", max_lag), check_count("reps", reps)
    method = match_option("method", method, ("resample", "normal"))
    alternative = match_option("alternative", alternative, list(_RELATIONS))
    if lags > 1 and alternative != "two.sided":
        raise ArgumentError("with max_lag above 1, the alternative is two.sided")
    fit = need_influence(model, "durbinWatsonTest", 1) if isinstance(model, Model) else None
    residuals = sample(model if fit is None else fit.residuals_of("deviance"), "model")
    if not np.isfinite(residuals).all():
        raise DataError('the residuals have missing values; leave them out, as na_action="na.omit" does')
    if fit is not None and fit.nobs() < len(residuals):
        residuals = residuals[counted_rows(fit)]
    if lags >= len(residuals):
        raise ArgumentError(f"max_lag={lags} should be less than the number of residuals, {len(residuals)}")
    statistics = _statistics(residuals[None], lags)[0]
    if fit is None:
        return statistics
    correlations = np.array([dot(residuals[lag:], residuals[:-lag]) for lag in range(1, lags + 1)])
    chances = None
    if simulate:
        simulated = _simulated(fit, residuals if method == "resample" else None, lags, reps)
        above, below = (simulated > statistics).mean(axis=0), (simulated < statistics).mean(axis=0)
        chances = {"two.sided": 2 * np.minimum(above, 1 - above), "positive": below, "negative": above}[alternative]
    return DurbinWatsonLags(correlations / dot(residuals, residuals), statistics, chances, alternative)


def _statistics(residuals: Floats, lags: int) -> Floats:
    """For each row of residuals, the statistic at each lag."""
    steps = (residuals[:, lag:] - residuals[:, :-lag] for lag in range(1, lags + 1))
    with np.errstate(invalid="ignore"):
        return (np.array([np.vecdot(step, step) for step in steps]) / np.vecdot(residuals, residuals)).T


def _simulated(fit: HasInfluence, pool: Floats | None, lags: int, reps: int) -> Floats:
    """The statistics of refits whose errors are drawn from `pool`, or are normal."""
    model = as_least_squares(fit, "durbinWatsonTest")
    refuse_perfect_fit(model, "durbinWatsonTest")
    basis, rows, found = orthonormal_columns(model)[model.counted], fit.nobs(), []
    # However long the columns, several refits share each pass over them.
    step = max(_CELLS_AT_ONCE // rows, min(fit.rank, _SHARED_PASS), 1)
    with fit.steady_blas():
        for done in range(0, reps, step):
            size = min(step, reps - done) * rows
            draws = normals(size) * fit.sigma() if pool is None else pool[sample_positions(rows, size, replace=True)]
            errors = draws.reshape(-1, rows)
            errors -= (errors @ basis) @ basis.T
            found.append(_statistics(errors, lags))
    return np.concatenate(found)
