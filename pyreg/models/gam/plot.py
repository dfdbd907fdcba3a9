"""The plots of a gam's terms."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import ndtri

from pyreg.base.arguments import check_count, check_flag, check_positive
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError
from pyreg.fit.structures.smooth_design import Smooth, numbers_of
from pyreg.models.gam.rows import covariance_of, errors_of, term_spans
from pyreg.plots.colours import colour
from pyreg.plots.inputs import Plotted
from pyreg.plots.marks import draw_band
from pyreg.plots.options import Stroke, Titles, check_names, set_frame, stroke, symbol
from pyreg.plots.panels.effects import draw_effect
from pyreg.plots.style import INK, finish, new_panels, scatter
from pyreg.report.numbers import format_number, round_to

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def plot_smooths(
    fit: Any,
    *,
    residuals: bool = False,
    rug: bool | None = None,
    se: bool | float = True,
    pages: int = 0,
    select: int | None = None,
    scale: int = -1,
    n: int = 100,
    all_terms: bool = False,
    shade: bool = True,
    shade_col: Any = None,
    shift: float = 0,
    trans: Callable[[Floats], Any] = np.asarray,
    seWithMean: bool = False,
    unconditional: bool = False,
    ax: Any = None,
    **look: Any,
) -> "Figure":
    check_names("plot", look, Titles, [*Stroke.__annotations__, "pch", "cex"])
    fit.frame.inputs.need_memory("plot()")
    if pages not in (0, 1) or scale not in (-1, 0):
        raise ArgumentError("the panels share one figure, so pages= is 0 or 1; scale= is -1 for one y axis, or 0")
    spans, values = term_spans(fit), fit.frame.values
    panels = [smooth for smooth in fit.design.smooths if len(smooth.variables) < 3 or smooth.is_random]
    if check_flag("all_terms", all_terms):
        panels += [label for label in fit.terms.labels if label in values and not hasattr(values[label], "names")]
    if not panels:
        raise ArgumentError("the model has no smooth of one or two variables to draw; try all_terms=True")
    if select is not None:
        if check_count("select", select) > len(panels):
            raise ArgumentError(f"select={select} should be from 1 to {len(panels)}")
        panels = [panels[select - 1]]
    axes, beta, covariance = (
        new_panels(len(panels), ax),
        np.nan_to_num(fit.estimates),
        covariance_of(fit, unconditional),
    )
    reach = 2.0 if se is True else check_positive("se", float(se), or_zero=True)
    edf, curves = {term.label: term.edf for term in fit.smooth_terms()}, []
    left = fit.source.collect(fit.means.working_residuals) if check_flag("residuals", residuals) else None
    if left is not None:
        weights = fit.source.collect(fit.means.working_weights)
        left *= np.sqrt(weights / weights.mean())
    means = fit.source.total(lambda block: block.transposed_times(np.ones(block.rows))) / fit.frame.rows
    for panel, term in zip(axes, panels, strict=True):
        if isinstance(term, str):
            found, levels = fit.predict(type="terms", terms=term, se_fit=True), fit.design.levels.get(term)
            effect, errors = (table.loc[:, term].dropna().to_numpy() for table in (found.fit, found.se_fit))
            set_frame(panel, look, None, term, f"Partial for {term}")
            x = Plotted(term, numbers_of(values[term]) + (1.0 if levels else 0.0), levels)
            draw_effect(panel, x, effect, reach * errors if reach else None, left, bool(rug))
            continue
        span = spans[term.label]
        head = f"{term.label.partition('(')[0]}({','.join(term.variables)}"
        title = f"{head},{format_number(round_to(edf[term.label], 2))}{term.label[len(head) :]}"
        if term.is_random:
            set_frame(panel, look, title, "Gaussian quantiles", "effects")
            offset = 0.375 if len(span) <= 10 else 0.5
            places = (np.arange(1, len(span) + 1) - offset) / (len(span) + 1 - 2 * offset)
            scatter(panel, ndtri(places), trans(np.sort(beta[span]) + shift))
        elif len(term.variables) == 2:
            set_frame(panel, look, title, *term.variables)
            _draw_surface(panel, term, values, lambda x, b=beta[span]: trans(x @ b + shift))  # type: ignore[misc]
        else:
            set_frame(panel, look, None, term.variables[0], title)
            x_all = numbers_of(values[term.variables[0]])
            own = slice(None) if term.level is None else numbers_of(values[term.by]) == term.level
            grid = np.linspace(x_all.min(), x_all.max(), check_count("n", n, 2))
            rows = np.tile((means + fit.source.shift) * check_flag("seWithMean", seWithMean), (n, 1))
            rows[:, span] = term.basis.at([grid])
            height, half = rows[:, span] @ beta[span] + shift, reach * errors_of(rows, covariance)
            if left is not None and (term.by is None or term.level is not None):
                partial = term.basis.at([x_all[own]]) @ beta[span] + left[own] + shift
                scatter(panel, x_all[own], trans(partial), **_marks(look))
            line = stroke(look)
            panel.plot(grid, trans(height), gid="effect", **line)
            if reach and check_flag("shade", shade):
                fill = line["color"] if shade_col is None else colour(shade_col)
                draw_band(
                    panel, grid, trans(height - half), trans(height + half), fill, 0.2 if shade_col is None else 0.8
                )
            elif reach:
                for side in (-half, half):
                    panel.plot(grid, trans(height + side), gid="band", color=line["color"], linestyle="--", linewidth=1)
            if len(x_all) < 10_000 if rug is None else check_flag("rug", rug):
                along: dict[str, Any] = {"transform": panel.get_xaxis_transform(), "gid": "rug"}
                panel.plot(x_all[own], 0 * x_all[own], linestyle="none", marker=2, color=INK, **along)
            curves.append(panel)
    if scale and curves and "ylim" not in look:
        limits = np.array([panel.get_ylim() for panel in curves])
        for panel in curves:
            panel.set_ylim(limits.min(), limits.max())
    return finish(axes[-1])


def _marks(look: dict[str, Any]) -> dict[str, Any]:
    size = {"markersize": 5 * check_positive("cex", look["cex"])} if "cex" in look else {}
    return (symbol(look["pch"]) if "pch" in look else {}) | size


def _draw_surface(ax: "Axes", smooth: Smooth, values: Any, height: Callable[[Floats], Floats]) -> None:
    """Contours, left blank farther than a tenth of the panel from any row."""
    from scipy.spatial import KDTree

    points = np.column_stack([numbers_of(values[label]) for label in smooth.variables])
    low, width = points.min(axis=0), np.ptp(points, axis=0)
    unit = np.stack(np.meshgrid(*[np.linspace(0, 1, 40)] * 2), axis=-1).reshape(-1, 2)
    grid = (low + unit * width).T
    heights = np.where(KDTree((points - low) / width).query(unit)[0] > 0.1, np.nan, height(smooth.basis.at(list(grid))))
    surface = [part.reshape(40, 40) for part in (*grid, heights)]
    ax.contourf(*surface, levels=10, cmap="viridis", alpha=0.35)
    ax.clabel(ax.contour(*surface, levels=10, colors=INK, linewidths=0.8), fontsize=8)
    scatter(ax, *points.T, markersize=2)
