"""A figure that fits its panels' margins to their labels each time it is drawn. Importing it loads matplotlib.

matplotlib's layout engines draw everything twice and measure it several times over. This measures each label once.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import TightLayoutEngine
from matplotlib.transforms import Bbox, ScaledTranslation

from pyreg.base.arrays import Floats
from pyreg.plots.ticks import StampedAxes

_PAD = 0.06  # inches between a panel's labels and the edge of its cell
_OUTWARD = np.array([-1, -1, 1, 1])


@dataclass(slots=True)
class _Place:
    """A panel's cell in shares of the page and its least margins in inches, both as left, bottom, right and top."""

    cell: Floats
    least: Floats
    anchors: list[Any]  # the transforms of its axis labels, unless the user has placed them


class Page(Figure):
    """A figure of panels, each of which keeps its labels within its own cell."""

    def __init__(self, *args: Any, **options: Any) -> None:
        self._places: dict[Axes, _Place] = {}
        self._outer = np.zeros(4)
        self._by_hand = False
        super().__init__(*args, **options)

    def add_panel(self, spec: Any, cell: Sequence[float], least: Floats, outer: Floats) -> Axes:
        """A panel in `cell`, with at least these margins, and at least the `outer` ones about the page."""
        ax = self.add_subplot(spec, axes_class=StampedAxes)
        anchors = [axis.label.get_transform() for axis in (ax.xaxis, ax.yaxis)]
        self._places[ax], self._outer = _Place(np.array(cell, dtype=float), least, anchors), outer
        # Names and titles are fitted to the panel before it is drawn, so start close to where it will end.
        self._move(ax, np.maximum([0.65, 0.52, 0.1, 0.32], least) * self.dpi, outer * self.dpi)
        return ax

    def subplots_adjust(self, *args: Any, **options: Any) -> None:
        self._by_hand = True
        super().subplots_adjust(*args, **options)

    def draw(self, renderer: Any) -> None:
        if self._places:
            self._arrange(renderer)
        super().draw(renderer)

    def _arrange(self, renderer: Any) -> None:
        panels = [ax for ax in self.axes if ax in self._places]
        for _ in range(3):
            needs = {ax: self._overhang(ax, renderer) for ax in panels}
            if self._by_hand or self.get_layout_engine() is not None:
                return
            if len(panels) < len(self.axes):  # the user has added a colour bar or a twin
                TightLayoutEngine().execute(self)
                self._by_hand = False
                return
            shared: dict[tuple[int, float], float] = {}  # panels in a row or column line up
            for ax, need in needs.items():
                place = self._places[ax]
                for edge, margin in zip(
                    enumerate(place.cell), np.maximum(need + _PAD * self.dpi, place.least * self.dpi), strict=True
                ):
                    shared[edge] = max(shared.get(edge, 0), margin)
            outer = self._outer_margins(renderer)
            moved = [
                self._move(ax, np.array([shared[edge] for edge in enumerate(self._places[ax].cell)]), outer)
                for ax in panels
                if ax.get_in_layout()
            ]
            if max(moved, default=0) < 0.3 * self.dpi:  # else what overhangs may have changed
                return

    def _outer_margins(self, renderer: Any) -> Floats:
        """Room for the heading, and for other text along the page's edges."""
        margins = self._outer * self.dpi
        for text in self.texts:
            if text.get_text() and text.get_in_layout():
                box = text.get_window_extent(renderer)
                depths = np.array([box.x1, box.y1, self.bbox.x1 - box.x0, self.bbox.y1 - box.y0])
                side = 2 * (depths[2] < depths[0]) if text.get_rotation() == 90 else 1 + 2 * (depths[3] < depths[1])
                if depths[side] < 0.25 * self.bbox.size[side % 2]:
                    margins[side] = max(margins[side], depths[side] + 0.03 * self.dpi)
        return margins

    def _move(self, ax: Axes, margins: Floats, outer: Floats) -> float:
        """Put a panel within its margins, given in pixels; returns how far it went."""
        size = np.tile(self.bbox.size, 2)
        inner = (size[:2] - outer[:2] - outer[2:]).clip(min=0.2 * size[:2])
        cell = np.tile(outer[:2], 2) + self._places[ax].cell * np.tile(inner, 2)
        squeeze = np.minimum(1, 0.85 * (cell[2:] - cell[:2]) / (margins[:2] + margins[2:]))
        box = (cell - _OUTWARD * margins * np.tile(squeeze, 2)) / size
        distance = np.abs((box - ax.get_position(original=True).extents) * size).max()
        ax.set_position(Bbox(box.reshape(2, 2)))
        ax.set_in_layout(True)
        return float(distance)

    def _overhang(self, ax: Axes, renderer: Any) -> Floats:
        """Place a panel's axis labels and title; returns the pixels by which its writing stands out on each side."""
        ax.apply_aspect()
        frame = np.array(ax.bbox.extents)
        boxes: list[Any] = [frame]
        for along, axis in enumerate((ax.xaxis, ax.yaxis)):
            if ax.axison and axis.get_visible():
                boxes.append(self._place_label(ax, along, _union([frame, *_tick_boxes(axis, renderer)]), renderer))
        for child in ax.child_axes:
            if (found := child.get_tightbbox(renderer)) is not None:
                boxes.append(found.extents)
        if ax.title.get_text():
            above = _union(boxes)[3] - frame[3]
            ax.title.set_y(1 + (above / ax.bbox.height if above > 0.1 * self.dpi else 0))
        for artist in (ax.title, ax.get_legend(), *ax.texts, *ax.artists):
            counts = artist is not None and artist.get_visible() and artist.get_in_layout()
            if counts and (found := artist.get_tightbbox(renderer)) is not None and found.width > 0:  # type: ignore[union-attr]
                boxes.append(found.extents)
        return (_union(boxes) - frame) * _OUTWARD

    def _place_label(self, ax: Axes, along: int, ticks: Floats, renderer: Any) -> Floats:
        """Set an axis label just beyond the box of its ticks; returns the box of both."""
        axis, anchors = (ax.xaxis, ax.yaxis)[along], self._places[ax].anchors
        if axis.label.get_transform() is anchors[along]:
            far = axis.get_label_position() in ("top", "right")
            side = 1 - along + 2 * far
            shift = (ticks[side] - ax.bbox.extents[side]) / self.dpi + _OUTWARD[side] * axis.labelpad / 72
            step = -1 if along else 1
            (right, up), (x, y) = (0, shift)[::step], (axis.label.get_position()[along], float(far))[::step]
            anchors[along] = ax.transAxes + ScaledTranslation(right, up, self.dpi_scale_trans)
            axis.set_label_coords(x, y, transform=anchors[along])
        if not axis.label.get_text():
            return ticks
        box = np.array(axis.label.get_window_extent(renderer).extents)
        box[[along, along + 2]] = ticks[[along, along + 2]]  # a long label is no reason to shorten its axis
        return _union([ticks, box])


def _tick_boxes(axis: Any, renderer: Any) -> list[Floats]:
    along = axis.axis_name == "y"
    if marks := axis.stamped_marks():
        # Only the two at the ends and the longest can stick out.
        outermost = {marks[0], marks[-1], max(marks, key=lambda mark: len(mark[1]))}
        sides = ((tick.label1, tick.label2) for tick in axis.stamps(sorted(outermost)))
        return [text.get_window_extent(renderer).extents for pair in sides for text in pair if text.get_visible()]
    low, high = sorted(axis.get_view_interval())
    slack = 1e-10 * (high - low)
    labels = axis.get_ticklabels(which="major" if axis.get_scale() == "linear" else "both")
    shown = [text for text in labels if text.get_text() and low - slack <= text.get_position()[along] <= high + slack]
    boxes = [text.get_window_extent(renderer).extents for text in shown]
    if axis.get_major_formatter().get_offset():  # the power of ten, at the end of the axis
        room = 0.2 * axis.figure.dpi
        boxes.append(axis.axes.bbox.extents + ([0, 0, 0, room] if along else [0, -2 * room, 0, 0]))
    return boxes


def _union(boxes: Sequence[Floats]) -> Floats:
    table = np.array(boxes)
    table = table[np.isfinite(table).all(axis=1)]
    return np.concatenate([table[:, :2].min(axis=0), table[:, 2:].max(axis=0)])
