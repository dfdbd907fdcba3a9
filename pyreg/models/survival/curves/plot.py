"""Drawing survival curves as steps, with their bands."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pyreg.base.arguments import match_option
from pyreg.base.arrays import Floats
from pyreg.models.survival.curves.summary import Columns
from pyreg.plots.options import Stroke, Titles, check_names, set_frame, stroke
from pyreg.plots.style import PALETTE, add_legend, finish, new_axes

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SCALES: dict[str, tuple[Callable[[Floats], Floats], str, str]] = {
    "S": (np.asarray, "Survival probability", ""),
    "event": (lambda p: 1 - p, "Probability of the event", ""),
    "cumhaz": (lambda p: -np.log(p), "Cumulative hazard", ""),
    "cloglog": (lambda p: np.log(-np.log(p)), "log(-log(survival))", "x"),
    "log": (np.asarray, "Survival probability", "y"),
    "pct": (lambda p: 100 * p, "Survival (%)", ""),
}
_OTHER_NAMES = {"surv": "S", "identity": "S", "F": "event"}
_MOST_IN_LEGEND = 12


def plot_curves(
    curves: Sequence[tuple[str, Columns]],
    bands: bool,
    marks: bool,
    fun: str,
    ax: Any,
    look: dict[str, Any],
) -> "Figure":
    check_names("plot", look, Titles, Stroke.__annotations__)
    fun = match_option("fun", fun, [*_SCALES, *_OTHER_NAMES])
    _, label, log = _SCALES[fun := _OTHER_NAMES.get(fun, fun)]
    look = {"log": log} | look
    panel = new_axes(ax)
    set_frame(panel, look, None, "Time", label)
    handles = draw_curves(panel, [columns for _, columns in curves], bands, marks, fun, look)
    if label == "Survival probability" and "ylim" not in look and "y" not in look["log"]:
        panel.set_ylim(-0.03, 1.03)
    if 1 < len(handles) <= _MOST_IN_LEGEND:
        add_legend(panel, handles, [name.strip() for name, _ in curves])
    return finish(panel)


def draw_curves(
    panel: Any, curves: Sequence[Columns], bands: bool, marks: bool, fun: str, look: dict[str, Any]
) -> list[Any]:
    scale, handles = _SCALES[fun][0], []
    for k, columns in enumerate(curves):
        time, line = np.append(min(0, columns["time"][0]), columns["time"]), stroke(look, k, PALETTE[k % len(PALETTE)])
        with np.errstate(all="ignore"):
            heights = {name: scale(np.append(1, columns[name])) for name in columns.keys() & {"surv", "lower", "upper"}}
        if fun == "cumhaz":
            heights["surv"] = np.append(0, columns["cumhaz"])
        handles += panel.plot(time, heights["surv"], drawstyle="steps-post", gid="curve", **line)
        if bands:
            ends = heights["lower"], heights["upper"]
            panel.fill_between(time, *ends, step="post", color=line["color"], alpha=0.18, linewidth=0, gid="band")
        if marks:
            censored = np.append(False, columns["n_censor"] > 0)
            panel.plot(time[censored], heights["surv"][censored], "+", color=line["color"], gid="censored")
    return handles
