"""The interaction plot of marginal means."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import checked
from pyreg.base.errors import ArgumentError, LimitError
from pyreg.inference.marginal.contrasts import level_text
from pyreg.inference.marginal.means import emmeans, read_specs
from pyreg.inference.marginal.table import MarginalTable
from pyreg.language.syntax import variable_names
from pyreg.language.terms import Formula, read_formula
from pyreg.plots.options import Titles, check_names, set_frame
from pyreg.plots.style import MARKERS, add_legend, finish, group_colour, new_panels, set_categories

_MOST_PANELS, _MOST_TRACES = 24, 24


@checked
def emmip(
    object: Any,
    formula: str | Formula,
    type: str | None = None,
    CIs: bool = False,
    *,
    at: Mapping[str, Any] | None = None,
    level: float = 0.95,
    plotit: bool = True,
    ax: Any = None,
    **look: Any,
) -> Any:
    """Plot marginal means for "trace ~ x | panel": a line for each level of trace, with intervals if `CIs`.

    `object` is a fit or a `ref_grid`. With `plotit=False` it gives the table, in which the means are `yvar`.

    >>> emmip(lm("breaks ~ wool * tension", data("warpbreaks")), "wool ~ tension").axes[0].get_xlabel()
    'Levels of tension'
    """
    check_names("emmip", look, Titles)
    whole = read_formula(formula)
    traces, (_, across, by) = (
        [] if whole.lhs is None else variable_names(whole.lhs),
        read_specs(replace(whole, lhs=None)),
    )
    if not across or len({*traces, *across, *by}) < len([*traces, *across, *by]):
        raise ArgumentError('emmip() needs a formula such as "a ~ b" or "a ~ b | c", with each predictor once')
    means = emmeans(object, [*traces, *across, *by], at=at, type=type, level=level)
    found = means.summary((CIs, False))
    renamed = {found.estimate_name: "yvar"} | dict(zip(found.columns[-2:], ("LCL", "UCL")[: 2 * CIs], strict=False))
    order = np.argsort(pd.factorize(np.array(_joined(found, across)))[0], kind="stable")
    table = MarginalTable(found.rename(columns=renamed).iloc[order].set_axis(found.index))
    table.estimate_name, table.notes = "yvar", found.notes
    table["tvar"] = _joined(table, traces) if traces else "1"
    table["xvar"] = table[across[0]] if len(across) == 1 else _joined(table, across)
    if not plotit:
        return table
    is_linear = means.scale is None or not means.scale.undone
    labels = f"Levels of {' '.join(across)}", "Linear prediction" if is_linear else "Response"
    return _draw(table, " ".join(traces), by, labels, ax, look)


def _joined(table: pd.DataFrame, names: list[str]) -> list[str]:
    return [" ".join(level_text(table[name].iloc[i]) for name in names) for i in range(len(table))]


def _draw(table: pd.DataFrame, title: str, by: list[str], labels: tuple[str, str], ax: Any, look: Any) -> Any:
    panels, panel_names = pd.factorize(np.array(_joined(table, by)))
    traces, trace_names = pd.factorize(table["tvar"])
    if len(panel_names) > _MOST_PANELS or len(trace_names) > _MOST_TRACES:
        raise LimitError(f"emmip() draws up to {_MOST_PANELS} panels of {_MOST_TRACES} lines; choose levels with at=")
    places, levels = pd.factorize(table["xvar"])
    is_numeric, has_limits = table["xvar"].dtype.kind == "f", "LCL" in table
    x, y = table["xvar"].to_numpy() if is_numeric else places, table["yvar"].to_numpy(float)
    # Intervals are set a little apart, so that they do not hide one another.
    x = x + has_limits * 0.03 * np.ptp(x) * (traces - traces.mean()) / max(traces.max(), 1)
    axes = new_panels(len(panel_names), ax)
    for k, own in enumerate(axes):
        if k:
            own.sharey(axes[0])
        set_frame(own, look, f"{' '.join(by)}: {panel_names[k]}" if by else None, *labels)
        for j, name in enumerate(trace_names):
            rows, colour = (panels == k) & (traces == j), group_colour(j)
            own.plot(x[rows], y[rows], marker=MARKERS[j % len(MARKERS)], markersize=5, color=colour, label=name)
            if has_limits:
                own.vlines(x[rows], table["LCL"][rows], table["UCL"][rows], color=colour, linewidth=1.6)
        if not is_numeric:
            set_categories(own, list(map(level_text, levels)))
    if title:
        add_legend(axes[0], title=title)
    return finish(axes[0])
