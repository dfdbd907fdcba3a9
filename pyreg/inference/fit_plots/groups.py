"""First looks at a response and one predictor."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from pyreg.base.arguments import check_probability, checked
from pyreg.base.errors import FormulaError
from pyreg.design.frame import build_frame
from pyreg.design.inputs import gather
from pyreg.plots import style
from pyreg.plots.graphics.scatter import plot_data
from pyreg.values.convert import as_factor, as_numbers

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@checked
def plotmeans(
    formula: Any, data: Any = None, subset: Any = None, *, p: float = 0.95, connect: bool = True, **look: Any
) -> "Figure":
    """Each group's mean with its own t interval at the level `p`; the labels give the groups' sizes.

    >>> plotmeans("weight ~ group", data("PlantGrowth")).axes[0].get_ylabel()
    'weight'
    """
    frame, level = build_frame(gather(formula, data, subset=subset)), check_probability("p", p)
    if frame.terms.response is None or len(names := list(frame.terms.predictors())) != 1:
        raise FormulaError('plotmeans() takes a response and one grouping, as in "y ~ group"')
    frame.inputs.need_memory("plotmeans()")
    groups = as_factor(frame.values[names[0]])
    cells = pd.Series(as_numbers(frame.response, "the response")).groupby(groups.codes).agg(["mean", "sem", "size"])
    means, places = cells["mean"].to_numpy(), np.arange(len(cells))
    half = np.nan_to_num(stdtrit(cells["size"] - 1.0, (1 + level) / 2) * cells["sem"])
    titles: Any = {"type": "o" if connect else "p", "xlab": names[0], "ylab": frame.terms.response}
    figure = plot_data(places, means, **titles | {"xlim": (-0.5, len(cells) - 0.5)} | look)
    ax = style.latest_axes(look.get("ax"), "plotmeans")
    ax.errorbar(places, means, half, fmt="none", capsize=4, color=style.ACCENT)
    style.set_categories(ax, [f"{groups.levels[code]} (n={size})" for code, size in cells["size"].items()])
    return figure
