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
    exponentiate: bool = False,
    ax: Axes | None = None,
    **look: Unpack[Titles],
) -> Figure:
    """Plot the coefficients of one or more fits with their Wald intervals; `parm` names those to show.

    `exponentiate` gives odds or rate ratios, on a log axis.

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
    what = _ratio_name(fits) if exponentiate else "Estimate"
    notes = dict.fromkeys(fit.covariance_note for fit in fits)
    sources = (
        [note for note in notes if note] if len(notes) == 1 else ["The fits' standard errors are of different kinds."]
    )
    if exponentiate:
        _ratio_axis(ax)
    set_frame(ax, look, None, "\n".join([f"{what} and {100 * level:g}% confidence interval", *sources]), None)
    shown = np.exp if exponentiate else np.asarray
    handles = []
    for k, table in enumerate(tables):
        estimate, half = np.transpose([table.get(name, (np.nan, np.nan)) for name in names])
        at = np.arange(len(names)) + 0.7 * ((k + 0.5) / len(fits) - 0.5)
        ax.hlines(
            at, shown(estimate - half), shown(estimate + half), color=group_colour(k), linewidth=1.6, gid="intervals"
        )
        handles += ax.plot(
            shown(estimate), at, MARKERS[k % len(MARKERS)], color=group_colour(k), markersize=5, gid="points"
        )
    guide_line(ax, v=int(exponentiate), linestyle="--")
    set_categories(ax, names, axis="y")
    if len(fits) > 1:
        add_legend(ax, handles, keys, loc="lower left", bbox_to_anchor=(0, 1))
    return finish(ax)


def _ratio_name(fits: Sequence[HasEstimates]) -> str:
    kinds = {(getattr(getattr(fit, "link", None), "name", None), "poisson" in str(fit.family_name)) for fit in fits}
    names = {
        "Odds ratio" if link == "logit" else "Rate ratio" if link == "log" and counts else "" for link, counts in kinds
    }
    return (len(names) == 1 and names.pop()) or "exp(estimate)"


def _ratio_axis(ax: Axes) -> None:
    from matplotlib.ticker import LogFormatter

    class Plain(LogFormatter):
        def __call__(self, x: float, pos: int | None = None) -> str:
            return super().__call__(x, pos) and f"{x:g}"

    ax.set_xscale("log")
    ax.xaxis.set_major_formatter(Plain())
    ax.xaxis.set_minor_formatter(Plain(minor_thresholds=(2, 0.5)))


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
