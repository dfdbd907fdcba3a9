"""Normal and half-normal quantile plots."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import pandas as pd
from scipy.special import ndtri

from pyreg.base.arguments import check_count, check_probability, checked
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError
from pyreg.plots.graphics.scatter import Coordinates, plot_data
from pyreg.plots.inputs import numbers
from pyreg.plots.labels import label_points
from pyreg.plots.marks import draw_line, draw_marks
from pyreg.plots.options import Look, Stroke, as_list, check_names, set_frame, stroke
from pyreg.plots.style import finish, latest_axes, new_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@checked
def ppoints(n: Any, a: float | None = None) -> Floats:
    """The probabilities (i - a) / (n + 1 - 2a), where `a` is 3/8 up to n = 10, then 1/2. A vector gives its length.

    >>> ppoints(4).round(3).tolist()
    [0.147, 0.382, 0.618, 0.853]
    """
    count = len(n) if np.size(n) > 1 else check_count("n", np.ravel(n)[0] if np.size(n) else 0, least=0)
    if a is None:
        a = 3 / 8 if count <= 10 else 1 / 2
    elif a not in (0, 1):
        a = check_probability("a", a)
    return (np.arange(1, count + 1) - a) / (count + 1 - 2 * a)


@checked
def qqnorm(y: Any, *, plot_it: bool = True, datax: bool = False, ax: Axes | None = None, **look: Unpack[Look]) -> Any:
    """Plot a sample against normal quantiles and return the Figure; with `plot_it=False`, return `.x` and `.y` instead.

    `datax=True` puts the sample on the horizontal axis.

    >>> figure = qqnorm(residuals(lm("dist ~ speed", data("cars"))))
    >>> figure.axes[0].get_title()
    'Normal Q-Q Plot'
    """
    check_names("qqnorm", look, Look)
    sample = numbers(y, "y").values
    present = np.count_nonzero(~np.isnan(sample))
    theory = np.full(len(sample), np.nan)
    theory[sample.argsort(kind="stable")[:present]] = ndtri(ppoints(present))
    step = -1 if datax else 1
    across, up = (theory, sample)[::step]
    if not plot_it:
        return Coordinates(across, up.copy())
    ax = new_axes(ax)
    set_frame(ax, look, "Normal Q-Q Plot", *("Theoretical Quantiles", "Sample Quantiles")[::step])
    draw_marks(ax, across, up, look)
    return finish(ax)


@checked
def qqline(
    y: Any,
    datax: bool = False,
    distribution: Callable[[Floats], Any] = ndtri,
    probs: Any = (0.25, 0.75),
    *,
    ax: Axes | None = None,
    **look: Unpack[Stroke],
) -> Figure:
    """Add to a Q-Q plot the line through the quartiles (or other `probs`) of the sample and of `distribution`.

    >>> height = data("women").height
    >>> figure = qqnorm(height)
    >>> qqline(height, col="red") is figure
    True
    """
    check_names("qqline", look, Stroke)
    probs = [check_probability("probs", p) for p in as_list(probs)]
    if len(set(probs)) != 2 or len(probs) != 2 or not callable(distribution):
        raise ArgumentError(
            "qqline() needs two different probs=, and a quantile function such as qnorm as distribution="
        )
    sample = numbers(y, "y").values
    intercept, slope = quartile_line(sample[~np.isnan(sample)], distribution, probs)
    ax = latest_axes(ax, "qqline")
    if not datax:
        draw_line(ax, intercept, slope, **stroke(look))
    elif slope:
        draw_line(ax, -intercept / slope, 1 / slope, **stroke(look))
    else:
        ax.axvline(intercept, **stroke(look))
    return finish(ax)


def quartile_line(sample: Floats, quantile: Callable[[Floats], Any], probs: Any = (0.25, 0.75)) -> tuple[float, float]:
    """The intercept and slope of the line through two quantiles of a sample against those of a distribution."""
    x, y = np.asarray(quantile(np.array(probs))), np.quantile(sample, probs)
    slope = (y[1] - y[0]) / (x[1] - x[0])
    return y[0] - slope * x[0], slope


@checked
def halfnorm(x: Any, nlab: int = 2, labs: Any = None, *, ax: Axes | None = None, **look: Unpack[Look]) -> Figure:
    """Plot sorted absolute values against half-normal quantiles, naming the `nlab` largest, as in faraway.

    The names are `labs`, else a Series' row labels, else positions from 1.

    >>> figure = halfnorm(hatvalues(lm("mpg ~ wt + hp", data("mtcars"))), nlab=1)
    >>> figure.axes[0].texts[0].get_text()
    'Maserati Bora'
    """
    check_names("halfnorm", look, Look)
    sizes, nlab = np.abs(numbers(x, "x").values), check_count("nlab", nlab, least=0)
    if labs is None:
        labs = x.index if isinstance(x, pd.Series) else np.arange(1, len(sizes) + 1)
    if np.size(labs) != len(sizes):
        raise ArgumentError(f"labs= has {np.size(labs)} names for {len(sizes)} values; give one for each")
    count = int(np.isfinite(sizes).sum())
    order = sizes.argsort(kind="stable")[:count]
    theory = ndtri((count + np.arange(1, count + 1)) / (2 * count + 1))
    ax = new_axes(ax)
    set_frame(ax, look, None, "Half-normal quantiles", "Sorted Data")
    draw_marks(ax, theory, sizes[order], look, rows=lambda: (order, len(sizes)))
    ax.update_datalim([(0, 0)])
    top = order[::-1][:nlab]
    label_points(ax, theory[::-1][:nlab], sizes[top], np.asarray(labs)[top])
    return finish(ax)


def qqplot(x: Any, y: Any, *, ax: Axes | None = None, **look: Unpack[Look]) -> Figure:
    """The quantiles of one sample against those of another; the longer is interpolated to the shorter's length.

    >>> qqplot([1, 2, 3], [2, 4, 6, 8, 10]).axes[0].get_ylabel()
    'y'
    """
    given = numbers(x, "x"), numbers(y, "y")
    samples = [each.values[~np.isnan(each.values)] for each in given]
    if not (count := min(map(len, samples))):
        raise ArgumentError("qqplot() needs two samples that are not empty")
    across, up = (np.quantile(each, np.linspace(0, 1, count)) for each in samples)
    titles: Any = {"xlab": given[0].label, "ylab": given[1].label, **look}
    return plot_data(across, up, ax=ax, **titles)
