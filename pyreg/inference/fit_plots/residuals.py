"""Residuals against each predictor, with tests for curvature."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import chdtrc, ndtr, stdtr

from pyreg.base.arguments import checked
from pyreg.base.arrays import Floats
from pyreg.base.errors import withheld_warnings
from pyreg.fit.model import Model
from pyreg.fit.regression import HasInfluence
from pyreg.inference.fit_plots.rows import counted_rows
from pyreg.inference.fit_plots.terms import chosen_terms, single_terms, term_axis, term_panels
from pyreg.inference.requirements import need_influence
from pyreg.language.terms import update_formula
from pyreg.numerics.blocks import Block
from pyreg.plots.graphics.boxes import draw_boxes, split
from pyreg.plots.inputs import Plotted
from pyreg.plots.marks import draw_smooth
from pyreg.plots.style import ACCENT, finish, guide_line, scatter, set_labels
from pyreg.report.coefficients import coefficient_lines

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@checked
def residualPlots(
    model: Model, terms: Any = None, *, fitted: bool = True, tests: bool = True, main: str = "", ax: Any = None
) -> Figure:
    """Plot Pearson residuals against each term and the fitted values, and print a test of each one's square, as in car.

    >>> figure = residualPlots(lm("prestige ~ income + education + type", data("Prestige")))
               Test stat Pr(>|Test stat|)
    income       -2.8865         0.004854 **
    education    -0.6836         0.495942
    type
    Tukey test   -2.6104         0.009043 **
    ---
    Signif. codes:  0 '***' 0.001 '**' 0.01 '*' 0.05 '.' 0.1 ' ' 1
    """
    fit = need_influence(model, "residualPlots", 2)
    labels, rows = single_terms(fit, chosen_terms(fit, terms)), counted_rows(fit)
    axes = [term_axis(fit, label, untransformed=False) for label in labels]
    if fitted:
        name = "Fitted values" if fit.family is None else "Linear Predictor"
        axes.append(Plotted(name, fit.source.collect(fit.predictor.eta)[rows]))
    panels, residuals = term_panels(len(axes), ax, main), fit.source.collect(fit.predictor.pearson_residuals)[rows]
    for panel, x in zip(panels, axes, strict=True):
        _draw(panel, x, residuals, fit.family is None)
    if tests:
        _print_tests(fit, labels, axes, residuals)
    return finish(panels[-1])


def _draw(ax: Axes, x: Plotted, residuals: Floats, is_linear: bool) -> None:
    set_labels(ax, None, x.label, "Pearson residuals")
    guide_line(ax, h=0)
    if x.levels is not None:
        draw_boxes(ax, split(residuals, x), x.levels)
        return
    scatter(ax, x.values, residuals)
    if not is_linear:
        draw_smooth(ax, x.values, residuals, iterations=0)
    elif np.ptp(x.values) > 0:
        parabola, (_, rank, *_) = np.polynomial.Polynomial.fit(x.values, residuals, 2, full=True)
        if rank == 3:
            ax.plot(*parabola.linspace(), color=ACCENT, linewidth=1.5, gid="smooth")


def _print_tests(fit: HasInfluence, labels: list[str], axes: list[Plotted], residuals: Floats) -> None:
    """Factors and terms of several columns have no square, and their rows stay blank."""
    results = dict.fromkeys(labels, (np.nan, np.nan))
    squares = {
        label: x.values**2 for label, x in zip(labels, axes, strict=False) if x.levels is None and x.label == label
    }
    if fit.family is not None:
        results |= {label: _deviance_test(fit, label) for label in squares}
    else:
        t_value = partial(_t_if_added, fit, _orthonormal_columns(fit), residuals)
        for label, square in squares.items():
            results[label] = (t := t_value(square)), 2 * stdtr(fit.df_residual - 1, -abs(t))
        if len(axes) > len(labels):
            results["Tukey test"] = (t := t_value(axes[-1].values ** 2)), 2 * ndtr(-abs(t))
    if results:
        names, rows = ["Test stat", "Pr(>|Test stat|)"], np.array(list(results.values())).tolist()
        print(
            "\n".join(
                coefficient_lines(results, names, rows, digits=5, estimate_columns=(), statistic_columns=(0,), na="")
            )
        )


def _orthonormal_columns(fit: HasInfluence) -> Floats:
    return fit.source.collect(partial(_whitened, fit.solution.whitener()))[counted_rows(fit)]


def _whitened(whitener: Floats, block: Block) -> Floats:
    columns = block.times(whitener)
    return columns if block.weights is None else columns * np.sqrt(block.weights)[:, None]


def _t_if_added(fit: HasInfluence, basis: Floats, residuals: Floats, column: Floats) -> float:
    """The t value that a column would have in the linear model; NaN if the model already spans it."""
    weights = fit.source.outcome.weights
    column = rest = column if weights is None else column * np.sqrt(weights[counted_rows(fit)])
    for _ in range(2):  # the second projection removes the rounding of the first
        rest = rest - basis @ (rest @ basis)
    if np.linalg.norm(rest) <= 1e-7 * np.linalg.norm(column):
        return np.nan
    effect = rest @ residuals / np.linalg.norm(rest)
    with np.errstate(all="ignore"):
        return effect / np.sqrt((fit.deviance - effect**2) / (fit.df_residual - 1))


def _deviance_test(fit: HasInfluence, label: str) -> tuple[float, float]:
    with withheld_warnings():  # they are about a model the user never sees
        larger = fit.refit(update_formula(fit.formula, f". ~ . + I(({label})^2)"))
    drop = max(fit.deviance - larger.deviance, 0)
    return drop, chdtrc(1, drop)
