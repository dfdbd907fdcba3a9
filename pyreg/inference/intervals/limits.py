"""Confidence intervals for coefficients: t or Wald intervals, or those of the profile likelihood."""

from collections.abc import Sequence
from math import inf, nan
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_probability, checked, quoted
from pyreg.base.errors import ConvergenceWarning, FitError, warn
from pyreg.base.labels import label_index
from pyreg.base.progress import progress
from pyreg.fit.capabilities import HasEstimates, HasProfile
from pyreg.fit.estimates import Parm, chosen_positions
from pyreg.fit.model import Model, need
from pyreg.inference.anova.tests import warn_if_saturated
from pyreg.report.numbers import format_number, round_to, signif
from pyreg.report.series import PrintedSeries
from pyreg.report.tables import RMatrix


@checked
def confint_default(object: Model, parm: str | Sequence[str] | None = None, level: float = 0.95) -> pd.DataFrame:
    """Wald intervals from the normal distribution, for the coefficients named in `parm` or for all.

    >>> confint_default(glm("am ~ wt", binomial, data("mtcars")), "wt")
           2.5 %    97.5 %
    wt -6.839293 -1.208647
    """
    fit, level = need(object, HasEstimates, "confint_default"), check_probability("level", level)
    return fit.wald_estimates()._replace(df=inf).intervals(parm, level, interval_labels(level))


def confidence_intervals(fit: HasEstimates, parm: Parm, level: float, percent: str = " %") -> Any:
    """R's `confint`. As there, one profiled coefficient that is asked for by name gives a vector."""
    level, estimates = check_probability("level", level), fit.wald_estimates()
    if fit.wald_df == 0:
        warn_if_saturated(fit)
    if fit.wald_df == 0 or not isinstance(fit, HasProfile):
        return estimates.intervals(parm, level, interval_labels(level))
    chosen = chosen_positions(estimates.names, parm)
    limits, names, unbounded = np.full((len(chosen), 2), nan), [estimates.names[j] for j in chosen], []
    for row in progress(range(len(chosen)), "profiling"):
        if estimates.standard_errors[chosen[row]] > 0:
            try:
                limits[row] = fit.profile_limits(chosen[row], level)
            except FitError as error:
                raise FitError(f"cannot profile {names[row]!r}: {error}") from None
            unbounded += [names[row]] if np.isnan(limits[row]).any() else []
    if unbounded:
        warn(
            f"the profile likelihood of {quoted(unbounded)} does not reach a limit, which is left missing: the data "
            "hardly bound the estimate on that side, as under separation",
            ConvergenceWarning,
        )
    labels = [format_number(round_to(each, 1)) + percent for each in _percents(level)]
    if parm is not None and len(chosen) == 1:
        return PrintedSeries(limits[0], index=labels)
    return RMatrix(limits, index=label_index(names), columns=label_index(labels), copy=False)


def interval_labels(level: float) -> list[str]:
    """R's names for the two limits, such as "2.5 %" and "97.5 %"."""
    percents = _percents(level)
    decimals = max(len(np.format_float_positional(signif(percent, 3)).partition(".")[2]) for percent in percents)
    return [f"{percent:.{decimals}f} %" for percent in percents]


def _percents(level: float) -> tuple[float, float]:
    tail = (1 - level) / 2
    return 100 * tail, 100 * (1 - tail)
