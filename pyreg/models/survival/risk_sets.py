"""Who is at risk when. A cell is one time, within one stratum, at which there is an event."""

from functools import cached_property

import numpy as np

from pyreg.base.arrays import Floats, Integers
from pyreg.models.survival.groups import group_sums
from pyreg.models.survival.response import FollowUp


class RiskSets:
    """Cells are in order of stratum and time. Row i is at risk in cells `first[i]` to `last[i]`, which may be none.

    The rows are never sorted: sums over a risk set are running totals of sums by cell.
    """

    def __init__(self, times: FollowUp, strata: Integers | None = None) -> None:
        self.follow_up, self.event = times, times.event
        self.strata = np.zeros(len(times.stop), np.intp) if strata is None else strata.astype(np.intp)
        self._distinct = np.unique(times.stop[times.event])
        keys = self._keys_of(times.stop, self.strata)
        self._keys = np.unique(keys[times.event])
        self.cells, width = len(self._keys), len(self._distinct) + 1
        self.times, self.cell_strata = self._distinct[self._keys % width - 1], self._keys // width
        # The cells of stratum s are those from bounds[s] up to bounds[s + 1].
        self.bounds = np.searchsorted(self.cell_strata, np.arange(self.strata.max() + 2))
        self.last = keys - 1 if strata is None else np.searchsorted(self._keys, keys, "right") - 1
        self.origin = self.bounds[self.strata]
        self.first = self.origin if times.start is None else self.cell_at(times.start, self.strata) + 1
        events = np.flatnonzero(times.event)
        # The rows with an event, in the order of their cells.
        self.deaths = events[_stable_order(self.last[events])]
        self.death_cells = self.last[self.deaths]
        self.counts = np.bincount(self.death_cells, minlength=self.cells)
        self.death_bounds = np.concatenate([[0], np.cumsum(self.counts)])
        self._exits = self._slots(self.last, self.origin)

    def _keys_of(self, times: Floats, strata: Integers) -> Integers:
        return strata * (len(self._distinct) + 1) + np.searchsorted(self._distinct, times, "right")

    def cell_at(self, times: Floats, strata: Integers) -> Integers:
        """The last cell up to each time; it lies before the stratum's own if there is none."""
        return np.searchsorted(self._keys, self._keys_of(times, strata), "right") - 1

    def _slots(self, cells: Integers, origin: Integers) -> Integers:
        """One more slot than there are cells takes the rows that have none."""
        return np.where(cells >= origin, cells, self.cells)

    @cached_property
    def _entries(self) -> Integers:
        return self._slots(self.first - 1, self.origin)

    @cached_property
    def _exits_by_status(self) -> Integers:
        return self._exits + (self.cells + 1) * self.event

    def sums(self, weights: Floats, x: Floats | None = None) -> tuple[Floats, Floats]:
        """In each cell, the sum of the weights, or of the weighted rows of `x`: over those at risk, and over events."""

        def by_slot(slots: Integers, count: int) -> Floats:
            return np.bincount(slots, weights, count) if x is None else group_sums(slots, x, count, weights)

        both = by_slot(self._exits_by_status, 2 * self.cells + 2)
        leaving, dying = both[: self.cells], both[self.cells + 1 : -1]
        leaving += dying
        if self.follow_up.start is not None:
            leaving -= by_slot(self._entries, self.cells + 1)[:-1]
        return self.running(leaving, backwards=True), dying

    def running(self, values: Floats, backwards: bool = False) -> Floats:
        """Totals that begin afresh in each stratum. The loop is over the strata, or over the cells of the longest."""
        sizes, step = np.diff(self.bounds), -1 if backwards else 1
        totals = values.astype(float)
        if len(sizes) <= sizes.max():
            for begin, end in zip(self.bounds[:-1].tolist(), self.bounds[1:].tolist(), strict=True):
                part = totals[begin:end][::step]
                np.cumsum(part, axis=0, out=part)
            return totals
        cells = self.bounds[1:] - 1 if backwards else self.bounds[:-1]
        for depth in range(1, sizes.max()):
            cells, sizes = cells[sizes > depth] + step, sizes[sizes > depth]
            totals[cells] += totals[cells - step]
        return totals

    def while_at_risk(self, values: Floats) -> Floats:
        """For each row, the sum of the values of the cells in which it is at risk."""
        totals = self._padded(values)
        return totals[self._exits] if self.follow_up.start is None else totals[self._exits] - totals[self._entries]

    def up_to(self, values: Floats, times: Floats, strata: Integers) -> Floats:
        """The sum of the values of a stratum's cells up to each time."""
        return self._padded(values)[self._slots(self.cell_at(times, strata), self.bounds[strata])]

    def _padded(self, values: Floats) -> Floats:
        return np.concatenate([self.running(values), np.zeros((1, *values.shape[1:]))])


def _stable_order(codes: Integers) -> Integers:
    """NumPy sorts small integers by radix, in linear time."""
    return np.argsort(codes.astype(np.min_scalar_type(codes.max(initial=0))), kind="stable")
