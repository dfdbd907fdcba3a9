"""Pictures of a regression on components."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pyreg.base.arguments import check_count, checked, match_option
from pyreg.base.errors import ArgumentError
from pyreg.models.components.errors import error_table
from pyreg.plots.style import (
    add_legend,
    finish,
    group_colour,
    guide_line,
    new_axes,
    scatter,
    set_categories,
    set_labels,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot_components(fit: Any, plottype: str, **options: Any) -> "Figure":
    plots: dict[str, Any] = {"prediction": _predictions, "validation": plot_errors, "coefficients": _coefficients}
    plots |= {"scores": _scores, "loadings": _loadings}
    return plots[match_option("plottype", plottype, list(plots))](fit, **options)


def _curves(across: Any, table: Any, ax: Any, *labels: Any) -> "Figure":
    """A line for each row of `table`."""
    lines = [
        ax.plot(across, row, color=group_colour(k), linestyle="--" if k % 2 else "-", marker="." * (len(row) < 40))[0]
        for k, row in enumerate(table.to_numpy())
    ]
    if len(lines) > 1:
        add_legend(ax, lines, list(table.index))
    set_labels(ax, *labels)
    return finish(ax)


@checked
def plot_errors(
    fit: Any,
    val_type: str = "RMSEP",
    estimate: Any = None,
    newdata: Any = None,
    ncomp: Any = None,
    *,
    intercept: bool = True,
    main: str | None = None,
    ax: Any = None,
) -> "Figure":
    measure = match_option("val_type", val_type, ("RMSEP", "MSEP", "R2"))
    table, ax = error_table(fit, measure, estimate, newdata, ncomp, intercept), new_axes(ax)
    ax.xaxis.get_major_locator().set_params(integer=True)
    return _curves(table.comps, table, ax, main or fit.terms.response, "number of components", measure)


@checked
def _predictions(
    fit: Any, ncomp: int | None = None, *, line: bool = False, main: Any = None, ax: Any = None
) -> "Figure":
    count = fit.counts_of(fit.ncomp if ncomp is None else ncomp)[0]
    values = fit.validation.pred.iloc[:, count - 1] if fit.validation else fit.predict(fit.frame, count)
    ax, y = new_axes(ax), fit.observed().to_numpy()
    scatter(ax, y, values.to_numpy())
    if line:
        ax.axline((y.mean(), y.mean()), slope=1, color="0.4", linewidth=1)
    title = f"{fit.terms.response}, {count} comps, {'validation' if fit.validation else 'train'}"
    set_labels(ax, main or title, "measured", "predicted")
    return finish(ax)


def _by_variable(table: Any, ax: Any, main: Any, ylab: str) -> "Figure":
    ax = new_axes(ax)
    guide_line(ax, h=0)
    set_categories(ax, list(table.index))
    return _curves(np.arange(len(table)), table.T, ax, main, "variable", ylab)


def _coefficients(fit: Any, ncomp: Any = None, *, main: Any = None, ax: Any = None) -> "Figure":
    table = fit.coefficients if fit.ncomp > 1 else fit.coef().to_frame()
    counts = fit.counts_of(fit.ncomp if ncomp is None else ncomp)
    return _by_variable(table.iloc[:, counts - 1], ax, main or fit.terms.response, "regression coefficient")


def _loadings(fit: Any, comps: Any = None, *, main: Any = None, ax: Any = None) -> "Figure":
    counts = fit.counts_of(comps)[: 2 if comps is None else None]
    return _by_variable(fit.loadings.iloc[:, counts - 1], ax, main, "loading value")


def two_components(name: str, given: Sequence[int], most: int) -> list[int]:
    """Their positions."""
    chosen = [check_count(name, each) - 1 for each in np.ravel(given).tolist()]
    if len(chosen) != 2 or max(chosen) >= most:
        raise ArgumentError(f"{name}= should be two components, and there are {most}")
    return chosen


def _scores(fit: Any, comps: Any = (1, 2), *, main: Any = None, ax: Any = None) -> "Figure":
    chosen, shares = two_components("comps", comps, fit.ncomp), 100 * fit.Xvar.to_numpy() / fit.Xtotvar
    ax = new_axes(ax)
    scatter(ax, *fit.scores.to_numpy()[:, chosen].T)
    set_labels(ax, main, *(f"Comp {k + 1} ({shares[k]:.3g} %)" for k in chosen))
    return finish(ax)
