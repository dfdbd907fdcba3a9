"""Coefficients with their confidence intervals, side by side."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from pyreg.base.arguments import check_probability, checked, did_you_mean
from pyreg.base.errors import ArgumentError, FitError
from pyreg.fit.capabilities import HasEstimates
from pyreg.fit.model import Model, need
from pyreg.plots.options import Titles, as_list, check_names, set_frame
from pyreg.plots.style import MARKERS, add_legend, finish, group_colour, guide_line, new_axes, set_categories, shortened

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@checked
def coefplot(
    model: Model,
    *others: Any,
    parm: str | Sequence[str] | None = None,
    level: float = 0.95,
    intercept: bool = False,
    labels: Sequence[str] | None = None,
    ax: Axes | None = None,
    **look: Unpack[Titles],
) -> Figure:
    """Plot the coefficients of one or more fits with their Wald intervals; `parm` names those to show.

    >>> figure = coefplot(lm("mpg ~ wt + qsec", data("mtcars")))
    >>> [name.get_text() for name in figure.axes[0].get_yticklabels()]
    ['wt', 'qsec']
    """
    check_names("coefplot", look, Titles)
    fits, level = [need(fit, HasEstimates, "coefplot") for fit in (model, *others)], check_probability("level", level)
    keys = [shortened(fit.formula, 48) for fit in fits] if labels is None else as_list(labels)
    if len(keys) != len(fits):
        raise ArgumentError(f"labels= has {len(keys)} names for {len(fits)} fits; give one for each")
    tables = [_intervals(fit, level) for fit in fits]
    names = _chosen(list(dict.fromkeys(name for table in tables for name in table)), parm, intercept)
    ax = new_axes(ax, (6.4, min(max(1.4 + len(names) * (0.14 + 0.12 * len(fits)), 3), 20)))
    ax.set_ylim(len(names) - 0.4, -0.6)
    set_frame(ax, look, None, f"Estimate and {100 * level:g}% confidence interval", None)
    handles = []
    for k, table in enumerate(tables):
        estimate, half = np.transpose([table.get(name, (np.nan, np.nan)) for name in names])
        at = np.arange(len(names)) + 0.7 * ((k + 0.5) / len(fits) - 0.5)
        ax.hlines(at, estimate - half, estimate + half, color=group_colour(k), linewidth=1.6, gid="intervals")
        handles += ax.plot(estimate, at, MARKERS[k % len(MARKERS)], color=group_colour(k), markersize=5, gid="points")
    guide_line(ax, v=0, linestyle="--")
    set_categories(ax, names, axis="y")
    if len(fits) > 1:
        add_legend(ax, handles, keys, loc="lower left", bbox_to_anchor=(0, 1))
    return finish(ax)


def _intervals(fit: HasEstimates, level: float) -> dict[str, tuple[float, float]]:
    """Each estimable coefficient, and half its interval."""
    found = fit.wald_estimates()
    rows = zip(found.names, found.values, found.limits(level)[:, 1] - found.values, strict=True)
    return {name: (estimate, half) for name, estimate, half in rows if not np.isnan(estimate)}


def _chosen(names: list[str], parm: Any, intercept: bool) -> list[str]:
    chosen = [name for name in names if intercept or "(Intercept)" not in name] if parm is None else as_list(parm)
    for name in chosen:
        if name not in names:
            raise ArgumentError(f"{name!r} is not an estimated coefficient{did_you_mean(str(name), names)}")
    if not chosen:
        raise FitError("there is no coefficient to plot; intercept=True shows the intercept")
    return chosen
