"""Naming single points so that the names stay inside the panel and off each other."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from pyreg.base.arrays import Floats, Integers
from pyreg.plots.style import GUIDE, INK, PLAIN, panel_points, shortened

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_HEIGHT, _LETTER, _GAP = 10.5, 5.1, 4.0  # in printer's points


def largest(scores: Floats, count: int) -> Integers:
    """The rows of the `count` largest finite scores, largest first; of tied rows, the earliest."""
    scores = np.where(np.isfinite(scores), scores, -np.inf)
    count = min(count, int((scores > -np.inf).sum()))
    if count == 0:
        return np.empty(0, dtype=np.intp)
    rows = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    return rows[np.argsort(-scores[rows], kind="stable")[:count]]


def label_points(ax: Axes, x: Floats, y: Floats, names: Iterable[object]) -> None:
    """Write each name beside its point. Call it last, once the panel's limits are settled."""
    ax.autoscale_view()
    panel = np.array(panel_points(ax))
    spots = (ax.transScale + ax.transLimits).transform(np.column_stack([x, y])) * panel
    taken = [np.concatenate([spot, [5, 5]]) for spot in spots]  # boxes, as centre and size
    for point, spot, name in zip(zip(x, y, strict=True), spots, names, strict=True):
        if not ((spot >= 0) & (spot <= panel)).all():
            continue
        text = shortened(name, 24)
        size = np.array([len(text) * _LETTER + 1, _HEIGHT])
        shift = _free_shift(spot, size, panel, np.array(taken))
        taken.append(np.concatenate([spot + shift, size]))
        side = int(np.sign(shift[0]))
        look: dict[str, Any] = {"ha": ("center", "left", "right")[side], "va": "center", "fontsize": 8, "color": INK}
        if abs(shift[1]) > _HEIGHT * 1.1:
            leader = {"arrowstyle": "-", "color": GUIDE, "linewidth": 0.5, "shrinkA": 0, "shrinkB": 2}
            look["arrowprops"] = leader | {"relpos": ((1 - side) / 2, 0.5)}
        offset = (shift[0] - side * size[0] / 2, shift[1])
        ax.annotate(text, point, offset, textcoords="offset points", in_layout=False, gid="label", **look, **PLAIN)


def _free_shift(spot: Floats, size: Floats, panel: Floats, taken: Floats) -> Floats:
    """From a point to the centre of its name: the nearest place that is free, else the one least covered."""
    beside = (size[0] / 2 + _GAP) * (1 if spot[0] < panel[0] / 2 else -1)
    steps = [0, 0.5, -0.5] + [sign * step for step in range(1, 9) for sign in (1, -1)]
    shifts = np.array([(across, step * _HEIGHT) for step in steps for across in (beside, -beside)])
    centres = spot + shifts
    outside = (np.abs(centres - panel / 2) > (panel - size) / 2).any(axis=1)
    overlap = (size + taken[:, 2:]) / 2 - np.abs(centres[:, None] - taken[:, :2])
    covered = overlap.clip(min=0).prod(axis=2).sum(axis=1)
    return shifts[np.argmin(covered.round(6) + 1e6 * outside)]
