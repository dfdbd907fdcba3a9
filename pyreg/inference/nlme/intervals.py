"""nlme's approximate intervals for the coefficients and the variance parameters."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from pyreg.base.arguments import check_probability, checked, match_option
from pyreg.base.arrays import Floats
from pyreg.base.errors import FitError, UnsupportedError
from pyreg.report.base import Report
from pyreg.report.fits import named_numbers
from pyreg.report.markup import Part
from pyreg.report.numbers import format_number
from pyreg.report.series import PrintedSeries
from pyreg.report.tables import RMatrix

COLUMNS = ["lower", "est.", "upper"]
_STEP = 1e-3
_TITLES = {
    "fixed": "Fixed effects",
    "coef": "Coefficients",
    "reStruct": "Random Effects",
    "corStruct": "Correlation structure",
    "varStruct": "Variance function",
}


def normal_limits(
    deviance: Callable[[Floats], float], best: Floats, values: Callable[[Floats], Floats], level: float
) -> Floats:
    """Rows of limits about `values` at the `best` parameters, from the deviance's curvature and the delta method."""
    steps = _STEP * np.diag(np.maximum(np.abs(best), 0.1))

    def slope(function: Callable[[Floats], Any], at: Floats) -> Floats:
        return np.array([(function(at + step) - function(at - step)) / (2 * step.sum()) for step in steps])

    with np.errstate(all="ignore"):
        curvature, slopes = slope(lambda at: slope(deviance, at), best), slope(values, best)
    if not np.isfinite(curvature.sum() + slopes.sum()) or np.linalg.eigvalsh(curvature)[0] <= 0:
        raise FitError('the variance parameters are on a boundary, so they have no intervals; use which="fixed"')
    errors = np.sqrt(2 * np.sum(slopes * np.linalg.solve(curvature, slopes), axis=0))
    return values(best)[:, None] + ndtri((1 + level) / 2) * np.outer(errors, [-1, 0, 1])


class NlmeIntervals(Report):
    """`fixed` (for gls, `coef`), `reStruct` by level, `corStruct`, `varStruct` and `sigma`, where the fit has them."""

    def __init__(self, level: float, sigma_title: str, tables: dict[str, Any]) -> None:
        self._level, self._sigma_title, self._tables = level, sigma_title, tables
        vars(self).update(tables)

    def parts(self) -> list[Part]:
        parts: list[Part] = [f"Approximate {format_number(100 * self._level)}% confidence intervals"]
        for name, table in self._tables.items():
            parts.append(f"\n {_TITLES.get(name, self._sigma_title)}:")
            if isinstance(table, dict):
                parts += [part for level, own in table.items() for part in (f"  Level: {level} ", own.cells())]
            else:
                parts.append(named_numbers(COLUMNS, table.tolist()) if isinstance(table, pd.Series) else table.cells())
        return parts


@checked
def intervals(object: Any, level: float = 0.95, which: str = "all") -> NlmeIntervals:
    """Approximate intervals for a fit from `lme` or `gls`; `which` is "all", "fixed" (or "coef") or "var-cov".

    Those of standard deviations are normal on the log scale, and those of correlations on Fisher's.

    >>> intervals(lme("distance ~ age", data("Orthodont"), random="~ 1 | Subject")).sigma.round(2).tolist()
    [1.23, 1.43, 1.67]
    """
    if not hasattr(type(object), "variance_limits"):
        raise UnsupportedError("intervals() takes a fit from lme() or gls(); for others use confint()")
    level, which = check_probability("level", level), match_option("which", which, ("all", "fixed", "coef", "var-cov"))
    is_mixed, tables = hasattr(object, "random_effects"), dict[str, Any]()
    if which != "var-cov":
        found = object.wald_estimates()._replace(standard_errors=np.sqrt(object.covariance().diagonal()))
        limits = np.insert(found.limits(level), 1, found.values, axis=1)
        tables["fixed" if is_mixed else "coef"] = RMatrix(limits, index=list(found.names), columns=COLUMNS)
    if which in ("all", "var-cov"):
        others, sigma = object.variance_limits(level)
        tables |= others | {"sigma": PrintedSeries(sigma, index=COLUMNS)}
    return NlmeIntervals(level, f"{'Within-group' if is_mixed else 'Residual'} standard error", tables)
