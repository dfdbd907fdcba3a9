"""`plot(fit)`, and car's plots of influence."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
from scipy.special import ndtr, stdtr

from pyreg.base.arguments import (
    check_count,
    check_positive,
    checked,
    defaults_of,
    match_option,
)
from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import ArgumentError, DataWarning, warn
from pyreg.fit.model import Model
from pyreg.inference.fit_plots.rows import ROW_NAMES, counted_rows, diagnostics_of, is_by_row, measures, on_rows
from pyreg.inference.influence.measures import Deletion
from pyreg.inference.requirements import need_influence
from pyreg.plots.labels import label_points, largest
from pyreg.plots.marks import draw_spikes
from pyreg.plots.options import Titles, as_list, check_names, set_frame
from pyreg.plots.panel import Dress, dress
from pyreg.plots.panels.diagnostics import Panels
from pyreg.plots.panels.influence import draw_bubbles
from pyreg.plots.style import finish, guide_line, new_axes, new_panels, set_heading, set_labels
from pyreg.report.tables import RFrame

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@checked
def plot_diagnostics(
    fit: Model,
    which: int | Sequence[int] = (1, 2, 3, 5),
    id_n: int | None = 3,
    ax: Any = None,
    *,
    caption: str | Sequence[str] | None = None,
    main: str | None = None,
    sub_caption: str | None = None,
    labels_id: Any = ROW_NAMES,
    qqline: bool = True,
    cook_levels: Any = (0.5, 1.0),
    add_smooth: bool = True,
    iter_smooth: int | None = None,
    **marks: Any,
) -> Figure:
    """R's diagnostic panels; `ax` holds an Axes for each. `marks` are col, bg, pch, cex, lwd, and las and its like."""
    check_names("plot", marks, Dress, ["col", "bg", "pch", "cex", "lwd", "ask", *defaults_of(plot_diagnostics)])
    if marks.pop("ask", False):
        raise ArgumentError("ask=True is not supported: the panels are drawn side by side, without waiting")
    dressing = {name: marks.pop(name) for name in Dress.__annotations__ if name in marks}
    fit = need_influence(fit, "plot", 1)
    if not as_list(which) or any(number not in range(1, 7) for number in as_list(which)):
        raise ArgumentError(f"which={which!r} should be one or more of the numbers 1 to 6")
    chosen = sorted({int(number) for number in as_list(which)})
    iterations = 3 * (fit.family is None) if iter_smooth is None else check_count("iter_smooth", iter_smooth, least=0)
    levels = [check_positive("cook_levels", level) for level in as_list(() if cook_levels is None else cook_levels)]
    shown = diagnostics_of(fit, labels_id)
    if chosen != [1] and len(pinned := shown.names[shown.leverage == 1]):
        listed = ", ".join(map(str, pinned[:8])) + ", ..." * (len(pinned) > 8)
        warn(f"rows with leverage one have no standardized residual and are not plotted: {listed}", DataWarning)
    id_n = check_count("id_n", id_n or 0, least=0)
    marks = {
        name: on_rows(fit, values)[counted_rows(fit)] if is_by_row(fit, values) else values
        for name, values in marks.items()
    }
    panels = Panels(shown, id_n, iterations if add_smooth else None, qqline, levels, marks)
    axes = new_panels(len(chosen), ax)
    for number, panel in zip(chosen, axes, strict=True):
        dress(panel, dressing)
        panels.draw(number, panel)
        if caption is not None:
            captions = as_list(caption)
            set_labels(
                panel, captions[number - 1] if len(captions) == 6 else captions[chosen.index(number) % len(captions)]
            )
    sample = None if shown.sampled is None else f"A sample of {shown.sampled.sum():,} of {fit.nobs():,} rows"
    if heading := "\n".join(filter(None, (main, sub_caption, sample and f"{sample}, plus the extreme rows"))):
        set_heading(axes[0], heading)
    return finish(axes[-1])


def label_count(id: Any) -> int:
    """How many points car's `id=` asks to name by each rule: True, False, a number, or {"n": number}."""
    count = id["n"] if isinstance(id, dict) and list(id) == ["n"] else 2 if id is True else id
    return check_count("id", count, least=0)


def noteworthy(count: int, *scores: Floats) -> Integers:
    """The rows, in order, that are among the `count` largest of any of the scores."""
    return np.unique(np.concatenate([largest(score, count) for score in scores]))


class InfluenceTable(RFrame):
    """The rows that `influencePlot` names; `figure` is the plot."""

    _metadata = ["figure"]  # noqa: RUF012
    figure: Figure


def influencePlot(
    model: Model, scale: float = 10, *, id: Any = True, ax: Axes | None = None, **look: Unpack[Titles]
) -> InfluenceTable:
    """Plot studentized residuals against leverage, in circles whose area is Cook's distance, as in car.

    Returns R's table of the rows that are among the `id` (2) largest on any of the three; its `.figure` is the plot.

    >>> influencePlot(lm("prestige ~ income + education", data("Duncan")))
                   StudRes        Hat      CookD
    minister     3.1345186 0.17305816 0.56637974
    reporter    -2.3970224 0.05439356 0.09898456
    conductor   -1.7040324 0.19454165 0.22364122
    RR.engineer  0.8089221 0.26908963 0.08096807
    """
    check_names("influencePlot", look, Titles)
    fit, count, scale = need_influence(model, "influencePlot", 2), label_count(id), check_positive("scale", scale)
    studentised, hat, cook = measures(fit, Deletion.studentised, Deletion.hat, Deletion.cooks)
    rows = noteworthy(count, np.abs(studentised), hat, cook)
    names = fit.frame.labels[counted_rows(fit)][rows]
    ax = new_axes(ax)
    set_frame(ax, look, None, "Hat-Values", "Studentized Residuals")
    draw_bubbles(ax, hat, studentised, cook, scale)
    for height in (-2, 0, 2):
        guide_line(ax, h=height, linestyle="--")
    for limit in (2 * hat.mean(), 3 * hat.mean()):
        guide_line(ax, v=limit if limit < hat.max() else None, linestyle="--")
    label_points(ax, hat[rows], studentised[rows], names)
    table = InfluenceTable({"StudRes": studentised[rows], "Hat": hat[rows], "CookD": cook[rows]}, index=names)
    table.figure = finish(ax)
    return table


@checked
def influenceIndexPlot(
    model: Model, vars: Any = ("Cook", "Studentized", "Bonf", "hat"), *, id: Any = True, main: str = "Diagnostic Plots"
) -> Figure:
    """Each row's Cook's distance, studentized residual, its Bonferroni p-value and its leverage, as in car.

    `vars` chooses among those panels, and each names its `id` (2) most extreme rows.

    >>> len(influenceIndexPlot(lm("prestige ~ income + education", data("Duncan")), vars=["Cook", "hat"]).axes)
    2
    """
    fit, count = need_influence(model, "influenceIndexPlot", 2), label_count(id)
    studentised, hat, cook = measures(fit, Deletion.studentised, Deletion.hat, Deletion.cooks)
    size = np.abs(studentised)
    tails = stdtr(fit.df_residual - 1, -size) if fit.family is None else ndtr(-size)
    panels = {
        "cook": ("Cook's distance", cook, cook),
        "studentized": ("Studentized residuals", studentised, size),
        "bonf": ("Bonferroni p-value", np.minimum(2 * len(size) * tails, 1), size),
        "hat": ("hat-values", hat, hat),
    }
    chosen = [panels[match_option("vars", str(name).lower(), list(panels))] for name in as_list(vars) or [""]]
    names, index = fit.frame.labels[counted_rows(fit)], np.arange(1.0, len(size) + 1)
    axes = new_panels(len(chosen), columns=1, size=(6.4, 2.2))
    for ax, (label, values, scores) in zip(axes, chosen, strict=True):
        set_labels(ax, None, "Index" if ax is axes[-1] else None, label)
        draw_spikes(ax, index, values, {})
        rows = largest(scores, count)
        label_points(ax, index[rows], values[rows], names[rows])
    set_heading(axes[0], main)
    return finish(axes[-1])
