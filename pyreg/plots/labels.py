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
    spots = _in_panel(ax, np.column_stack([x, y]))
    taken = [np.concatenate([spot, [7, 13]]) for spot in spots if np.isfinite(spot).all()]
    taken += _writing(ax)  # boxes, as centre and size
    for point, spot, name in zip(zip(x, y, strict=True), spots, names, strict=True):
        if not ((spot >= 0) & (spot <= panel)).all():
            continue
        text = shortened(f"{name:.7g}" if isinstance(name, float) else name, 24)
        size = np.array([len(text) * _LETTER + 1, _HEIGHT])
        shift = _free_shift(spot, size, panel, np.array(taken))
        taken.append(np.concatenate([spot + shift, size]))
        side = int(np.sign(shift[0]))
        look: dict[str, Any] = {"ha": ("center", "left", "right")[side], "va": "center", "fontsize": 8, "color": INK}
        look["bbox"] = {"boxstyle": "square,pad=0.05", "facecolor": "white", "alpha": 0.65, "linewidth": 0}
        if shift[1]:
            leader = {"arrowstyle": "-", "color": GUIDE, "linewidth": 0.5, "shrinkA": 0, "shrinkB": 0, "patchA": None}
            look["arrowprops"] = leader | {"relpos": ((1 - side) / 2, 0.5)}
        offset = (shift[0] - side * size[0] / 2, shift[1])
        ax.annotate(text, point, offset, textcoords="offset points", in_layout=False, gid="label", **look, **PLAIN)


def _in_panel(ax: Axes, points: Any) -> Floats:
    """Data coordinates as printer's points from the panel's lower left corner."""
    return (ax.transScale + ax.transLimits).transform(points) * np.array(panel_points(ax))


def _writing(ax: Axes) -> list[Floats]:
    """The boxes of the legend and of the short notes already in the panel."""
    boxes = [np.concatenate([_in_panel(ax, note.xy) + (8, 0), [16, 12]]) for note in ax.texts if hasattr(note, "xy")]
    if legend := ax.get_legend():
        low, high = (legend.get_window_extent().get_points() - ax.bbox.p0) * 72 / ax.figure.dpi
        boxes.append(np.concatenate([(low + high) / 2, high - low]))
    return boxes


def _free_shift(spot: Floats, size: Floats, panel: Floats, taken: Floats) -> Floats:
    """From a point to the centre of its name: the nearest place that is free, else the one least covered."""
    beside = (size[0] / 2 + _GAP) * (1 if spot[0] < panel[0] / 2 else -1)
    steps = [0] + [sign * 1.15 * step for step in range(1, 9) for sign in (1, -1)]
    shifts = np.array([(across, step * _HEIGHT) for step in steps for across in (beside, -beside)])
    centres = spot + shifts
    outside = (np.abs(centres - panel / 2) > (panel - size) / 2).any(axis=1)
    overlap = (size + taken[:, 2:]) / 2 - np.abs(centres[:, None] - taken[:, :2])
    covered = overlap.clip(min=0).prod(axis=2).sum(axis=1)
    return shifts[np.argmin(covered.round(6) + 1e6 * outside)]
