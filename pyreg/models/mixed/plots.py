"""The random effects of a mixed model as caterpillars."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from pyreg.plots.style import ACCENT, finish, guide_line, new_panels, scatter, set_categories, set_labels

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_NAMED_LEVELS = 40


def caterpillars(
    effects: Mapping[str, pd.DataFrame], spreads: Mapping[str, pd.DataFrame] | None, *, ax: Any = None
) -> "Figure":
    panels = [(name, j) for name, table in effects.items() for j in range(table.shape[1])]
    axes = new_panels(len(panels), ax=ax)
    for (name, j), each in zip(panels, axes, strict=True):
        table = effects[name]
        order, heights = np.argsort(table.iloc[:, 0].to_numpy(), kind="stable"), np.arange(len(table), dtype=float)
        values = table.iloc[order, j].to_numpy()
        if spreads is not None:
            half = ndtri(0.975) * spreads[name].iloc[order, j].to_numpy()
            each.hlines(heights, values - half, values + half, color=ACCENT, linewidth=1, gid="intervals")
        scatter(each, values, heights)
        guide_line(each, v=0)
        if len(table) <= _MOST_NAMED_LEVELS:
            set_categories(each, list(table.index[order]), heights, axis="y")
        set_labels(each, None, table.columns[j], name)
    return finish(axes[0])
