"""`plot(fit)`, and car's plots of influence and of residual quantiles."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from pyreg.base.arguments import check_count, check_positive, check_probability, checked, defaults_of
from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import ArgumentError, DataWarning, FitError, LimitError, warn
from pyreg.distributions.random.sampling import rnorm
from pyreg.fit.model import Model
from pyreg.fit.regression import HasSumsOfSquares
from pyreg.inference.fit_plots.rows import ROW_NAMES, counted_rows, diagnostics_of, is_by_row, measures, on_rows
from pyreg.inference.influence.measures import Deletion
from pyreg.inference.requirements import need_influence
from pyreg.plots.inputs import numbers
from pyreg.plots.labels import label_points, largest
from pyreg.plots.marks import draw_band
from pyreg.plots.options import Titles, as_list, check_names, set_frame
from pyreg.plots.panel import Dress, dress
from pyreg.plots.panels.diagnostics import Panels
from pyreg.plots.panels.influence import draw_bubbles, draw_envelope
from pyreg.plots.style import ACCENT, finish, guide_line, new_axes, new_panels, set_heading, set_labels
from pyreg.rbase.results import as_result, names_of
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
def qqPlot(
    x: Any,
    *,
    envelope: bool | float = True,
    simulate: bool = False,
    reps: int = 100,
    id: Any = True,
    ax: Axes | None = None,
    **look: Unpack[Titles],
) -> Figure:
    """A Q-Q plot with a pointwise `envelope` (True for 95%) about the quartile line, after car.

    A vector is set against the normal distribution, and a linear model's studentized residuals against t.
    With `simulate`, a model's envelope comes from `reps` normal responses, drawn from R's random stream.
    The figure's `extremes` are the places of the labelled rows, counted from 1.

    >>> figure = qqPlot(lm("prestige ~ income + education", data("Duncan")))
    >>> sorted(text.get_text() for text in figure.axes[0].texts)
    ['minister', 'reporter']
    """
    check_names("qqPlot", look, Titles)
    level = None if envelope is False else 0.95 if envelope is True else check_probability("envelope", envelope)
    if isinstance(x, Model):
        fit = need_influence(x, "qqPlot", 2)
        if fit.family is not None:
            raise fit.lacks("residuals that should follow t; plot(fit, which=2) is its Q-Q plot")
        (values,), names = measures(fit, Deletion.studentised), fit.frame.labels[counted_rows(fit)]
        quantile, labels = partial(stdtrit, fit.df_residual - 1), ("t Quantiles", "Studentized Residuals")
    else:
        sample = numbers(x, "x")
        values, quantile, labels = sample.values, ndtri, ("norm quantiles", sample.label)
        names = x.index if isinstance(x, pd.Series) else np.arange(1, len(values) + 1)
    finite, count = np.flatnonzero(np.isfinite(values)), label_count(id)
    if not len(finite):
        raise FitError("the fit is exact, so it has no studentized residuals to plot")
    order = finite[values[finite].argsort()]
    ax = new_axes(ax)
    set_frame(ax, look, None, *labels)
    theory = draw_envelope(ax, values[order], quantile, None if simulate else level)
    if simulate and level is not None:
        draws = np.sort(_simulated_residuals(x, check_count("reps", reps, 2))[finite], axis=0)
        low, high = np.quantile(draws, [(1 - level) / 2, (1 + level) / 2], axis=1)
        draw_band(ax, theory, low, high, ACCENT, 0.15)
    ranks = largest(np.abs(values[order] - values[order].mean()), count)
    label_points(ax, theory[ranks], values[order[ranks]], names[order[ranks]])
    places = np.sort(order[ranks]) if isinstance(x, Model) else order[ranks]
    shown = None if not isinstance(x, Model) and names_of(x) is None else [str(name) for name in names[places]]
    if isinstance(x, Model):
        places = np.arange(fit.frame.rows)[counted_rows(fit)][places]
        places = places if fit.frame.positions is None else fit.frame.positions[places]
    figure = finish(ax)
    vars(figure)["extremes"] = as_result(places + 1, None if shown == list(map(str, places + 1)) else shown)
    return figure


def _simulated_residuals(x: Any, count: int) -> Floats:
    """Studentized residuals under the model, a column for each draw. They depend on the design alone."""
    if not isinstance(x, HasSumsOfSquares):
        raise ArgumentError("simulate=True is for a fit from lm()")
    if x.frame.rows * count > 20_000_000:
        raise LimitError("there are too many rows to simulate; the usual envelope is accurate for so many")
    whitener, roots = x.solution.whitener(), np.sqrt(x.weights_or_ones())
    basis = np.concatenate(list(x.source.densified().map(lambda block: block.times(whitener))))
    basis = (basis * roots[:, None])[roots > 0]
    noise = np.reshape(np.asarray(rnorm(len(basis) * count)), (count, -1)).T
    errors = noise - basis @ (basis.T @ noise)
    with np.errstate(all="ignore"):
        scaled = errors / np.sqrt(1 - (basis**2).sum(axis=1))[:, None]
        return scaled / np.sqrt(((errors**2).sum(axis=0) - scaled**2) / (x.df_residual - 1))
