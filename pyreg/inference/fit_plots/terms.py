"""Plots of a model term by term: its effect, its partial residuals, what it adds, and its coefficients."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from pyreg.base.arguments import checked, did_you_mean, match_option
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, DataWarning, FitError, LimitError, warn
from pyreg.fit.model import Model
from pyreg.fit.prediction import term_contributions
from pyreg.fit.predictors import Predictor
from pyreg.fit.regression import HasInfluence
from pyreg.inference.fit_plots.diagnostics import label_count, noteworthy
from pyreg.inference.fit_plots.rows import counted_rows
from pyreg.inference.influence.measures import change_transform
from pyreg.inference.requirements import need_influence
from pyreg.language.syntax import variable_names
from pyreg.language.terms import expand_terms, update_formula
from pyreg.numerics.blocks import Block
from pyreg.plots.graphics.boxes import draw_boxes, split
from pyreg.plots.inputs import Plotted, variable
from pyreg.plots.labels import label_points
from pyreg.plots.marks import draw_line, draw_smooth
from pyreg.plots.options import as_list, set_frame
from pyreg.plots.panels.effects import draw_effect
from pyreg.plots.style import ACCENT, INK, finish, new_panels, scatter, set_heading, set_labels
from pyreg.values.kinds import Logical, Matrix

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


_MOST_PANELS = 64


def chosen_terms(fit: HasInfluence, terms: Any) -> list[str]:
    """The labels that `terms` picks: all, some by name or by number from 1, or a formula such as "~ . - wt"."""
    labels = list(fit.terms.labels)
    if terms is None:
        return labels
    if isinstance(terms, str) and "~" in terms:
        terms = expand_terms(update_formula(fit.formula, terms), None).labels
    chosen = [labels[int(term) - 1] if term in range(1, len(labels) + 1) else term for term in as_list(terms)]
    for term in chosen:
        if term not in labels:
            raise ArgumentError(f"{term!r} is not a term of the model{did_you_mean(str(term), labels)}")
    return chosen


def term_panels(count: int, ax: Any, main: str | None) -> list[Axes]:
    """A panel for each of `count` terms or coefficients, under a heading."""
    if not count:
        raise FitError("the model has no terms of the kind that this plot shows")
    if count > _MOST_PANELS:
        raise LimitError(f"this would be {count} panels, and at most {_MOST_PANELS} are drawn; choose some with terms=")
    panels = new_panels(count, ax)
    if main and (ax is None or count > 1):
        set_heading(panels[0], main)
    elif main:
        set_labels(panels[0], main)
    return panels


def single_terms(fit: HasInfluence, labels: Iterable[str]) -> list[str]:
    """Those of the terms that are not interactions."""
    return [label for label in labels if len(fit.terms.terms[fit.terms.labels.index(label)]) == 1]


def term_axis(fit: HasInfluence, label: str, untransformed: bool) -> Plotted:
    """What a term is plotted against: its own values, or the one variable that they are computed from."""
    value = fit.frame.values[label]
    is_matrix = isinstance(value, Matrix) and value.values.shape[1] > 1
    if label not in fit.design.levels and (untransformed or is_matrix):
        sources = {name: fit.frame.raw_value(name) for name in variable_names(fit.terms.variables[label])}
        by_row = [(name, raw) for name, raw in sources.items() if raw is not None]
        if len(by_row) == 1 and isinstance(by_row[0][1], np.ndarray):
            label, value = by_row[0]
        elif is_matrix:
            raise ArgumentError(
                f"{label!r} has several columns and no one variable to plot against; choose other terms="
            )
    shown = variable(value, label)
    if isinstance(value, Logical):
        shown = Plotted(label, shown.values + 1, ("FALSE", "TRUE"))
    shown.values = shown.values[counted_rows(fit)]
    return shown


def _contributions(fit: HasInfluence, labels: Sequence[str], se: bool) -> list[Floats]:
    """Each term's share and, if asked, its standard error: terms by counted rows."""
    shares = term_contributions(fit, fit.source, labels, fit.dispersion if se else None)
    fitted = fit.frame.label(np.zeros(fit.frame.rows), pad=True).notna().to_numpy()
    return [table.to_numpy()[fitted][counted_rows(fit)].T for table in (shares.fit, shares.se_fit)[: 1 + se]]


def _working_residuals(fit: HasInfluence) -> Floats:
    return fit.source.collect(fit.predictor.working_residuals)[counted_rows(fit)]


@checked
def termplot(
    model: Model,
    *,
    partial_resid: bool = False,
    rug: bool = False,
    terms: Any = None,
    se: bool = False,
    smooth: bool = False,
    main: str | None = None,
    ylim: Any = "common",
    transform_x: bool = False,
    ax: Any = None,
) -> Figure:
    """Plot each term's share of the linear predictor against its variable.

    `se` adds a band of two standard errors, `partial_resid` the partial residuals and `smooth` their lowess.
    `ylim` is "common", "free" or two numbers. With `transform_x`, log(x) is plotted against log(x) and not x.

    >>> figure = termplot(lm("mpg ~ log(wt) + factor(cyl)", data("mtcars")), se=True, partial_resid=True)
    >>> [ax.get_ylabel() for ax in figure.axes]
    ['Partial for log(wt)', 'Partial for factor(cyl)']
    """
    fit = need_influence(model, "termplot", int(se))
    labels = single_terms(fit, chosen_terms(fit, terms))
    if len(single_terms(fit, fit.terms.labels)) < len(fit.terms.labels):
        warn("termplot() leaves out interactions, so main effects may mislead; see plot_fit(fit, by=...)", DataWarning)
    is_common = isinstance(ylim, str) and match_option("ylim", ylim, ["common", "free"]) == "common"
    axes = [term_axis(fit, label, not transform_x) for label in labels]
    panels = term_panels(len(labels), ax, main)
    shares, *errors = _contributions(fit, labels, bool(se))
    residuals = _working_residuals(fit)
    for k, (panel, x) in enumerate(zip(panels, axes, strict=True)):
        set_frame(panel, {} if isinstance(ylim, str) else {"ylim": ylim}, None, x.label, f"Partial for {labels[k]}")
        draw_effect(panel, x, shares[k], 2 * errors[0][k] if se else None, residuals if partial_resid else None, rug)
        if smooth and x.levels is None:
            draw_smooth(panel, x.values, shares[k] + residuals, color=INK, linestyle="--")
    if is_common:
        ends = [end for panel in panels for end in panel.get_ylim()]
        for panel in panels:
            panel.set_ylim(min(ends), max(ends))
    return finish(panels[-1])


@checked
def crPlots(
    model: Model, terms: Any = None, *, smooth: bool = True, main: str = "Component + Residual Plots", ax: Any = None
) -> Figure:
    """Plot each term's partial residuals, with the fitted term dashed and a lowess; a factor gets boxes. After car.

    Where the smooth leaves the dashed line, the term needs another shape.

    >>> figure = crPlots(lm("prestige ~ income + type", data("Prestige")))
    >>> figure.axes[0].get_ylabel()
    'Component+Residual(prestige)'
    """
    fit = need_influence(model, "crPlots")
    if len(single_terms(fit, fit.terms.labels)) < len(fit.terms.labels):
        raise FitError("crPlots() does not apply to a model with interactions; try avPlots() or plot_fit(fit, by=...)")
    labels = chosen_terms(fit, terms)
    axes = [term_axis(fit, label, untransformed=False) for label in labels]
    panels, residuals = term_panels(len(labels), ax, main), _working_residuals(fit)
    for panel, x, share in zip(panels, axes, _contributions(fit, labels, se=False)[0], strict=True):
        set_labels(panel, None, x.label, f"Component+Residual({fit.terms.response})")
        if x.levels is not None:
            draw_boxes(panel, split(share + residuals, x), x.levels)
            continue
        draw_effect(panel, x, share, None, residuals, color=INK, linestyle="--")
        if smooth:
            draw_smooth(panel, x.values, share + residuals, iterations=3 * (fit.family is None))
    return finish(panels[-1])


@checked
def crPlot(model: Model, variable: str, *, smooth: bool = True, main: str = "", ax: Axes | None = None) -> Figure:
    """One panel of `crPlots`.

    >>> len(crPlot(lm("mpg ~ wt + hp", data("mtcars")), "hp").axes)
    1
    """
    return crPlots(model, [variable], smooth=smooth, main=main, ax=ax)


@checked
def avPlots(
    model: Model,
    terms: Any = None,
    intercept: bool = False,
    *,
    id: Any = True,
    main: str = "Added-Variable Plots",
    ax: Any = None,
) -> Figure:
    """For each coefficient, plot the response against its column, both adjusted for the other columns. After car.

    The line's slope is the coefficient. The `id` (2) largest residuals and the most extreme x are named.

    >>> figure = avPlots(lm("mpg ~ wt + hp", data("mtcars")))
    >>> [ax.get_xlabel() for ax in figure.axes]
    ['wt | others', 'hp | others']
    """
    fit = need_influence(model, "avPlots")
    columns = [j for span in fit.term_columns(chosen_terms(fit, terms)).values() for j in span]
    columns = [0] * (intercept and fit.design.intercept) + columns
    return _added_variables(fit, [j for j in columns if not np.isnan(fit.estimates[j])], id, main, ax)


@checked
def avPlot(model: Model, variable: str, *, id: Any = True, main: str | None = None, ax: Axes | None = None) -> Figure:
    """One panel of `avPlots`, for the coefficient named `variable`.

    >>> len(avPlot(lm("mpg ~ wt + hp", data("mtcars")), "hp").axes)
    1
    """
    fit = need_influence(model, "avPlot")
    if variable not in (names := fit.parameter_names):
        raise ArgumentError(f"{variable!r} is not an estimated coefficient{did_you_mean(str(variable), names)}")
    main = f"Added-Variable Plot: {variable}" if main is None else main
    return _added_variables(fit, [fit.coefficient_names.index(variable)], id, main, ax)


def _added_variables(fit: HasInfluence, columns: list[int], id: Any, main: str, ax: Any) -> Figure:
    """With C the inverse of X'WX, column j less its regression on the others is X C[:, j] / C[j, j]: no refit."""
    count, rows = label_count(id), counted_rows(fit)
    panels = term_panels(len(columns), ax, main)
    places = np.searchsorted(np.flatnonzero(~np.isnan(fit.estimates)), columns)
    transform = change_transform(fit, scaled=False)[:, places] / np.diag(fit.unscaled_covariance())[columns]
    table = fit.source.collect(partial(_adjusted, fit.predictor, transform, fit.family is not None))
    residuals, *adjusted = table[rows].T
    for panel, j, x in zip(panels, columns, adjusted, strict=True):
        y = residuals + fit.estimates[j] * x
        set_labels(panel, None, f"{fit.coefficient_names[j]} | others", f"{fit.terms.response} | others")
        panel.margins(0.05, 0.09)
        scatter(panel, x, y)
        draw_line(panel, 0, fit.estimates[j], color=ACCENT, linewidth=1.5)
        named = noteworthy(count, np.abs(residuals), np.abs(x - x.mean()))
        label_points(panel, x[named], y[named], fit.frame.labels[rows][named])
    return finish(panels[-1])


def _adjusted(predictor: Predictor, transform: Floats, weighted: bool, block: Block) -> Floats:
    """The residuals, then the adjusted columns; for a glm, on the scale of its last weighted least squares."""
    table = np.column_stack([predictor.working_residuals(block), block.times(transform)])
    return table * np.sqrt(predictor.working_weights(block))[:, None] if weighted else table  # type: ignore[arg-type]
