"""The source of blocks for a partitioned frame: each partition becomes an in-memory source where it lies."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd

from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import needs_memory
from pyreg.design.coding import Design
from pyreg.design.dask.frame import PartitionedFrame
from pyreg.design.encoding import Encoder
from pyreg.design.partitions.quantiles import exact_quantiles
from pyreg.design.sources import FrameSource, OutcomeReader, open_source
from pyreg.numerics.blocks import Block, add_results

T = TypeVar("T")
Opener = Callable[[pd.DataFrame], FrameSource | None]


class PartitionedSource(FrameSource):
    """`outcome` is that of the frame's small sample: it shows which parts there are, and is not all the rows."""

    frame: PartitionedFrame

    def __init__(
        self, frame: PartitionedFrame, design: Design, read: OutcomeReader, shift: Floats | None = None
    ) -> None:
        self.frame, self.design, self.rows = frame, design, frame.rows
        self.columns, self.read = None, read
        if shift is None:
            self.local = FrameSource(frame.sample, design, read(frame.sample))
            self.outcome, shift = self.local.outcome, self.local.shift
        self.shift = shift
        self.open: Opener = partial(_open, frame.load, design, read, shift)

    def map(self, function: Callable[[Block], T]) -> Iterator[T]:
        return (result for results in self.map_parts(partial(_list_blocks, function)) for result in results)

    def total(self, function: Callable[[Block], T], merge: Callable[[Any, Any], Any] = add_results) -> T:
        on_source = partial(FrameSource.total, function=function, merge=merge)
        return self.frame.partitions.total(partial(_using, self.open, on_source), merge)

    def map_parts(self, function: Callable[..., T], each: Sequence[Any] | None = None) -> list[T]:
        results = self.frame.partitions.map(partial(_using, self.open, function), each)
        return [result for result in results if result is not None]

    @property
    def has_cell_codes(self) -> bool:
        return bool(Encoder(self.design).cell_plans)

    def has_unequal_weights(self) -> bool:
        if self.outcome.weights is None or self.local.has_unequal_weights():
            return self.outcome.weights is not None
        highest = self.total(_weight_extremes, np.maximum)
        return bool(highest[0] > -highest[1])

    def _changed(self, change: Callable[[FrameSource], FrameSource]) -> Self:
        other = object.__new__(type(self))
        other.__dict__ = self.__dict__ | {"open": partial(_using, self.open, change)}
        if hasattr(self, "local"):
            other.local = change(self.local)
            other.shift, other.outcome = other.local.shift, other.local.outcome
        return other

    def densified(self, shifted: bool = True) -> Self:
        return self._changed(partial(FrameSource.densified, shifted=shifted))

    def select(self, columns: Integers) -> Self:
        return self._changed(partial(FrameSource.select, columns=columns))

    def with_outcome(self, **changes: Any) -> Self:
        if any(value is not None for value in changes.values()):
            needs_memory()
        return self._changed(partial(FrameSource.with_outcome, **changes))

    def per_row(
        self, function: Callable[[Block], Floats], columns: Iterable[str] | None = None, pad: bool = False
    ) -> Any:
        """A lazy Dask series or frame."""
        names = None if columns is None else list(columns)
        index = self.frame.partitions.empty.index
        empty = (
            pd.Series(index=index, dtype=float)
            if names is None
            else pd.DataFrame(index=index, columns=names, dtype=float)
        )
        pads = pad and self.frame.inputs.na_action == "na.exclude"
        return self.frame.partitions.lazily(partial(_rows_of, self.open, function, empty, pads), empty)

    def quantiles(self, function: Callable[[Block], Floats], probabilities: Iterable[float]) -> list[float]:
        return exact_quantiles(
            lambda report: self.map_parts(partial(_report_on, report, function)), list(probabilities)
        )

    def collect(self, function: Callable[[Block], Floats]) -> Floats:
        needs_memory()

    def matrix(self) -> Floats:
        needs_memory()

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__


open_source.register(PartitionedFrame, PartitionedSource)


def _open(load: Any, design: Design, read: OutcomeReader, shift: Floats, rows: pd.DataFrame) -> FrameSource | None:
    frame = load(rows) if len(rows) else None
    return None if frame is None else FrameSource(frame, design, read(frame), shift)


def _using(opener: Opener, function: Callable[..., T], partition: pd.DataFrame, *more: Any) -> T | None:
    source = opener(partition)
    return None if source is None else function(source, *more)


def _list_blocks(function: Callable[[Block], T], source: FrameSource) -> list[T]:
    return list(source.map(function))


def _rows_of(opener: Opener, function: Callable[[Block], Floats], empty: Any, pad: bool, rows: pd.DataFrame) -> Any:
    source = opener(rows)
    if source is None:
        return empty.reindex(rows.index) if pad else empty
    return source.per_row(function, getattr(empty, "columns", None), pad)


def _report_on(report: Callable[[Floats], T], function: Callable[[Block], Floats], source: FrameSource) -> T:
    return report(source.collect(function))


def _weight_extremes(block: Block) -> Floats:
    assert block.weights is not None
    return np.array([block.weights.max(), -block.weights.min()])
