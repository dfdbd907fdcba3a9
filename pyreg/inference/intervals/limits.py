"""Confidence intervals for coefficients: t or Wald intervals, or those of the profile likelihood."""

from collections.abc import Callable, Sequence
from functools import partial
from math import inf, nan
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_probability, did_you_mean, quoted
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, ConvergenceWarning, FitError, warn
from pyreg.base.labels import label_index
from pyreg.base.progress import progress
from pyreg.fit.capabilities import Fit
from pyreg.fit.prediction import wald_quantile
from pyreg.fit.requirements import need_fit
from pyreg.inference.anova.tests import warn_if_saturated
from pyreg.inference.intervals.profiles import GlmProfile, profile_limits
from pyreg.models.glm.fit import GlmFit
from pyreg.report.numbers import format_number, round_to, signif
from pyreg.report.printed import PrintedSeries
from pyreg.report.tables import RMatrix

__all__ = ["confint_default"]


def confint_default(object: Any, parm: str | Sequence[str] | None = None, level: float = 0.95) -> pd.DataFrame:
    """Wald intervals from the normal distribution, for the coefficients named in `parm` or for all.

    >>> confint_default(glm("am ~ wt", binomial, data("mtcars")), "wt")
           2.5 %    97.5 %
    wt -6.839293 -1.208647
    """
    fit, level = need_fit(object, "confint_default"), check_probability("level", level)
    chosen = _positions(fit, parm)
    return _labelled(fit, chosen, _wald_limits(fit, chosen, level, inf), interval_labels(level))


def confidence_intervals(fit: Fit, parm: str | Sequence[str] | None = None, level: float = 0.95) -> Any:
    """R's `confint`. As there, one profiled coefficient that is asked for by name gives a vector."""
    level, chosen = check_probability("level", level), _positions(fit, parm)
    if fit.wald_df == 0:
        warn_if_saturated(fit)
    elif isinstance(fit, GlmFit) or hasattr(fit, "profile_deviance"):
        limits = _profile_limits(fit, chosen, level)
        labels = [f"{format_number(round_to(percent, 1))} %" for percent in _percents(level)]
        if parm is not None and len(chosen) == 1:
            return PrintedSeries(limits[0], index=labels)
        return _labelled(fit, chosen, limits, labels)
    return _labelled(fit, chosen, _wald_limits(fit, chosen, level, fit.wald_df), interval_labels(level))


def interval_labels(level: float) -> list[str]:
    """R's names for the two limits, such as "2.5 %" and "97.5 %"."""
    percents = _percents(level)
    decimals = max(len(np.format_float_positional(signif(percent, 3)).partition(".")[2]) for percent in percents)
    return [f"{percent:.{decimals}f} %" for percent in percents]


def _percents(level: float) -> tuple[float, float]:
    tail = (1 - level) / 2
    return 100 * tail, 100 * (1 - tail)


def _positions(fit: Fit, parm: Any) -> list[int]:
    names = fit.coefficient_names
    if parm is None:
        return list(range(len(names)))
    wanted = [parm] if np.ndim(parm) == 0 else list(parm)
    for name in wanted:
        if not isinstance(name, str):
            raise ArgumentError(f"parm= takes names, as positions could count from 0 or from 1: {quoted(names)}")
        if name not in names:
            raise ArgumentError(f"{name!r} is not a coefficient{did_you_mean(name, names) or ': ' + quoted(names)}")
    return [names.index(name) for name in wanted]


def _labelled(fit: Fit, chosen: list[int], limits: Floats, labels: list[str]) -> RMatrix:
    names = label_index(fit.coefficient_names[j] for j in chosen)
    return RMatrix(limits, index=names, columns=label_index(labels), copy=False)


def _wald_limits(fit: Fit, chosen: list[int], level: float, df: float) -> Floats:
    half = wald_quantile(level, df) * np.sqrt(fit.covariance().diagonal()[chosen])
    return fit.estimates[chosen, None] + half[:, None] * [-1, 1]


def _profile_limits(fit: Any, chosen: list[int], level: float) -> Floats:
    errors, limits = np.sqrt(fit.covariance().diagonal()), np.full((len(chosen), 2), nan)
    walk: Callable[[int], Callable[[float], float]]
    if isinstance(fit, GlmFit):
        # The width of R's grid follows a t quantile in all other families, and counts every row and column.
        is_fixed = fit.family.family in ("binomial", "poisson")
        df = inf if is_fixed else max(fit.source.rows - fit.source.width, 1)
        profile = GlmProfile(fit)
        walk, search, deviance, dispersion = profile.walk, profile.search, profile.deviance, fit.dispersion
    else:
        walk, dispersion, df = partial(partial, fit.profile_deviance), 1.0, inf
        search, deviance = fit.profile_search, fit.deviance
    separated = bool(fit.separated_terms)
    for row in progress(range(len(chosen)), "profiling"):
        j = chosen[row]
        if errors[j] > 0:
            try:
                limits[row] = profile_limits(
                    partial(walk, j),
                    partial(search, j),
                    fit.estimates[j],
                    errors[j],
                    deviance,
                    dispersion,
                    df,
                    level,
                    separated,
                )
            except FitError as error:
                raise FitError(f"cannot profile {fit.coefficient_names[j]!r}: {error}") from None
    unbounded = [
        fit.coefficient_names[j]
        for j, pair in zip(chosen, limits, strict=True)
        if errors[j] > 0 and np.isnan(pair).any()
    ]
    if unbounded:
        warn(
            f"the profile likelihood of {quoted(unbounded)} does not reach a limit, which is left missing: the data "
            "hardly bound the estimate on that side, as under separation",
            ConvergenceWarning,
        )
    return limits
