"""Pictures of regression quantiles."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pyreg.base.arrays import Floats
from pyreg.fit.model import Model
from pyreg.plots.style import ACCENT, finish, guide_line, new_axes, new_panels, scatter, set_labels

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot_quantile(fit: Model, ax: Any) -> "Figure":
    ax, fitted = new_axes(ax), fit.expected()
    scatter(ax, fitted, fit.observed().to_numpy() - fitted)
    guide_line(ax, h=0)
    set_labels(ax, None, "Fitted quantile", "Residuals")
    return finish(ax)


def plot_coefficients(taus: Any, names: Sequence[str], values: Floats, bands: Floats | None, ax: Any) -> "Figure":
    """`values` has a row for each name; `bands` holds the lower and the upper limits, each of that shape."""
    panels = new_panels(len(names), ax)
    for j, (panel, name) in enumerate(zip(panels, names, strict=True)):
        if bands is not None:
            panel.fill_between(taus, bands[0, j], bands[1, j], color=ACCENT, alpha=0.2, linewidth=0)
        panel.plot(taus, values[j], color=ACCENT, marker="o", markersize=4)
        set_labels(panel, name, "tau", None)
    return finish(panels[-1])
