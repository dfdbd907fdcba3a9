"""A panel's ticks: where they fall, and a quick way to draw them. Importing this loads matplotlib."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis, YAxis
from matplotlib.ticker import MaxNLocator, NullLocator


class RoundTicks(MaxNLocator):
    """Round numbers, but only those in view: each tick costs five artists, whether it shows or not."""

    def set_params(self, **options: Any) -> None:
        super().set_params(**options)
        self._view: tuple[float, ...] = ()

    def __call__(self) -> Any:
        view = tuple(sorted(self.axis.get_view_interval()))  # type: ignore[union-attr]
        if view != self._view:
            ticks, slack = np.asarray(super().__call__()), 1e-10 * (view[1] - view[0])
            self._view, self._ticks = view, ticks[(ticks >= view[0] - slack) & (ticks <= view[1] + slack)]
        return self._ticks


class _StampedAxis(Axis):
    """Making an object for each tick takes a fifth of a plot's time, so one is moved along and drawn at each place.

    Once anything has asked for the ticks, to style or measure them, matplotlib draws them as usual.
    """

    def stamped_marks(self) -> list[tuple[float, str]]:
        """The places and labels; none if the ticks are not to be stamped."""
        locator, formatter = self.get_major_locator(), self.get_major_formatter()
        is_plain = type(locator) is RoundTicks and type(self.get_minor_locator()) is NullLocator
        if not is_plain or len(self.majorTicks) > 1 or self.get_scale() != "linear":
            return []
        labels = formatter.format_ticks(places := list(locator()))
        return [] if formatter.get_offset() else list(zip(places, labels, strict=True))

    def stamps(self, marks: Sequence[tuple[float, str]]) -> Iterator[Any]:
        tick = self.majorTicks[0]
        for place, label in marks:
            tick.update_position(place)
            tick.label1.set_text(label)
            tick.label2.set_text(label)
            yield tick

    def draw(self, renderer: Any) -> None:
        if not (marks := self.stamped_marks() if self.get_visible() else []):
            super().draw(renderer)
            return
        renderer.open_group(Axis.__module__, gid=self.get_gid())
        for artist in chain(self.stamps(marks), [self.label]):  # the page has placed the label
            artist.draw(renderer)
        renderer.close_group(Axis.__module__)
        self.stale = False


class _Across(_StampedAxis, XAxis):
    pass


class _Up(_StampedAxis, YAxis):
    pass


class StampedAxes(Axes):
    """Axes whose ticks are stamped."""

    def _init_axis(self) -> None:  # matplotlib's hook for a projection's own axes
        self.xaxis, self.yaxis = _Across(self, clear=False), _Up(self, clear=False)
        for side, spine in self.spines.items():
            spine.register_axis(self.xaxis if side in ("bottom", "top") else self.yaxis)
