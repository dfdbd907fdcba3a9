"""The residuals of a model that has no leverages."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import ndtri

from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError
from pyreg.plots.style import finish, guide_line, new_panels, scatter, set_labels

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def residual_plots(
    fitted: Floats, errors: Floats, which: int | Sequence[int], *, main: str | None = None, ax: Any = None
) -> "Figure":
    panels = np.atleast_1d(which).tolist()
    if not panels or not set(panels) <= {1, 2}:
        raise ArgumentError("which= takes 1 (residuals against fitted values) and 2 (their normal quantiles)")
    axes = new_panels(len(panels), ax=ax)
    for panel, each in zip(panels, axes, strict=True):
        if panel == 1:
            scatter(each, fitted, errors)
            guide_line(each, h=0)
        else:
            scatter(each, ndtri((np.arange(len(errors)) + 0.5) / len(errors)), np.sort(errors))
        set_labels(each, main, "Fitted values" if panel == 1 else "Normal quantiles", "Pearson residuals")
    return finish(axes[0])


def pearson_plots(fit: Any, which: int | Sequence[int], **options: Any) -> "Figure":
    """Of the rows that have weight."""
    used = fit.weights_or_ones() > 0
    fitted, errors = (each.to_numpy()[used] for each in (fit.fitted_of(False), fit.residuals_of("pearson", False)))
    return residual_plots(fitted, errors, which, **options)
