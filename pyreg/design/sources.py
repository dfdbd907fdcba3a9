"""The source of blocks for a frame in memory: cache-sized blocks on a thread pool, or one block and no pool."""

import copy
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import singledispatch
from typing import Any, Self, TypeVar

import numpy as np

from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import LimitError
from pyreg.design.coding import Design
from pyreg.design.encoding import Encoder, typical_rows
from pyreg.design.frame import Frame, keep_rows
from pyreg.numerics.blocks import Block, Source
from pyreg.numerics.ranks import sorted_quantiles
from pyreg.numerics.threads import ordered_map

T = TypeVar("T")

MOST_MATRIX_CELLS = 1_000_000_000
_BLOCK_CELLS, _FEWEST_BLOCK_ROWS, _MOST_BLOCK_ROWS = 400_000, 2048, 49152
_SAMPLED_ROWS = 512
_FEWEST_STRUCTURED_CELLS = 30_000


@dataclass(frozen=True, slots=True)
class Outcome:
    """What goes with each row of the model matrix. `extra` is any further columns, such as clusters or folds."""

    y: Any = None
    weights: Floats | None = None
    offset: Floats | None = None
    trials: Floats | None = None
    extra: Any = None

    @property
    def parts(self) -> tuple[Any, ...]:
        return self.y, self.weights, self.offset, self.trials, self.extra

    def attach(self, block: Block, rows: slice) -> Block:
        block.y, block.weights, block.offset, block.trials, block.extra = [
            None if part is None else part[rows] for part in self.parts
        ]
        return block


OutcomeReader = Callable[[Frame], Outcome]


@singledispatch
def open_source(frame: Frame, design: Design, read: OutcomeReader, shift: Floats | None = None) -> "FrameSource":
    """A frame that is not in memory registers its own kind. `read` must be picklable, as each partition runs it."""
    return FrameSource(frame, design, read(frame), shift)


def matrix_of(frame: Frame, design: Design) -> Floats:
    """The whole model matrix. A new row whose level is missing has the first level's coding."""
    return FrameSource(frame, design, Outcome(), np.zeros(len(design.names))).matrix()


def _offset_only(frame: Frame) -> Outcome:
    return Outcome(offset=frame.offset)


class FrameSource(Source):
    """The model matrix of `frame` under `design`. New data pass the fit's `shift`."""

    def __init__(self, frame: Frame, design: Design, outcome: Outcome, shift: Floats | None = None) -> None:
        self.frame, self.design, self.outcome, self.rows = frame, design, outcome, frame.rows
        self.columns: Integers | None = None
        self._lay_out(self._encoder(None), shift)

    def _encoder(self, columns: list[int] | None) -> Encoder:
        return Encoder(self.design, columns, structured=self.rows * len(self.design.names) > _FEWEST_STRUCTURED_CELLS)

    def _lay_out(self, encoder: Encoder, shift: Floats | None) -> None:
        self.encoder = encoder
        stored, width = len(encoder.stored) + 1, len(encoder.columns)
        self.block_rows = min(max(_BLOCK_CELLS // stored, _FEWEST_BLOCK_ROWS, 2 * stored), _MOST_BLOCK_ROWS)
        if encoder.cell_plans:
            # A block's cross-products take width^2 work however few its rows are.
            self.block_rows = max(self.block_rows * 4 // 3, width * width // stored)
        self._only_block: Block | None = None
        if self.rows <= self.block_rows and shift is None:
            self._only_block = block = self._encode(self._values(), slice(0, self.rows), None, shared=True)
            shift = encoder.centres(block)
            block.dense[:-1] -= encoder.stored_part(shift)[:, None]
        elif shift is None:
            sampled = typical_rows(self.rows, self.outcome.weights, _SAMPLED_ROWS)
            shift = encoder.centres(self._encode(self._values(), sampled, None))
        self.shift = shift

    def _values(self) -> dict[str, Any]:
        return self.frame.values_for_pass(self.design.reads(self.encoder.columns))

    def _encode(self, values: dict[str, Any], rows: Any, shift: Floats | None, shared: bool = False) -> Block:
        count = len(range(*rows.indices(self.rows)) if isinstance(rows, slice) else rows)
        return self.outcome.attach(self.encoder.encode(values, rows, count, shift, shared), rows)

    def map(self, function: Callable[[Block], T]) -> Iterator[T]:
        values = self._values()
        if self.rows <= self.block_rows:
            if self._only_block is None:
                self._only_block = self._encode(values, slice(0, self.rows), self.shift, shared=True)
            return iter((function(self._only_block),))
        count = -(-self.rows // self.block_rows)
        size = -(-self.rows // (count + count % 2))
        slices = [slice(start, start + size) for start in range(0, self.rows, size)]
        return ordered_map(lambda rows: function(self._encode(values, rows, self.shift)), slices)

    def densified(self, shifted: bool = True) -> Self:
        if shifted and not self.encoder.cell_plans:
            return self
        dense = copy.copy(self)
        columns = None if self.columns is None else self.columns.tolist()
        dense._lay_out(Encoder(self.design, columns, structured=False), self.shift * shifted)
        return dense

    def select(self, columns: Integers) -> Self:
        """The shift stays if the first column does; otherwise there may be no intercept to absorb it."""
        columns = np.asarray(columns, dtype=int)
        keeps_shift = bool(len(columns) and columns[0] == 0)
        part = copy.copy(self)
        part.columns = columns if self.columns is None else self.columns[columns]
        part._lay_out(self._encoder(part.columns.tolist()), self.shift[columns] * keeps_shift)
        block = self._only_block
        if block is not None and not block.cells and not part.encoder.cell_plans and keeps_shift:
            part._only_block = replace(block, width=len(columns), dense=block.dense[np.append(columns, -1)])
        return part

    def with_outcome(self, **changes: Any) -> Self:
        """The same model matrix with another `y`, `weights` or `offset`."""
        other = copy.copy(self)
        other.outcome = replace(self.outcome, **changes)
        if self._only_block is not None:
            other._only_block = other.outcome.attach(copy.copy(self._only_block), slice(None))
        return other

    def on(self, frame: Frame) -> "FrameSource":
        """The same columns and shift on the rows of another frame."""
        return open_source(frame, self.design, _offset_only, self.shift)

    def map_parts(self, function: Callable[..., T], each: Sequence[Any] | None = None) -> list[T]:
        """`function` of the in-memory source of each partition that has rows, and of its item of `each` if given."""
        return [function(self, *(each or ()))]

    @property
    def has_cell_codes(self) -> bool:
        """Whether the blocks keep a wide factor as codes."""
        return bool(self.encoder.cell_plans)

    def rows_at(self, rows: Integers) -> "FrameSource":
        """Some of the rows, with the same coding and shift."""
        outcome = Outcome(*(None if part is None else part[rows] for part in self.outcome.parts))
        return FrameSource(keep_rows(self.frame, rows), self.design, outcome, self.shift)

    def has_unequal_weights(self) -> bool:
        weights = self.outcome.weights
        return weights is not None and bool(weights.min() < weights.max())

    def collect(self, function: Callable[[Block], Floats]) -> Floats:
        """The blocks' per-row results, joined in a new array."""
        parts = list(self.map(function))
        values = parts[0].copy() if len(parts) == 1 else np.concatenate(parts)
        if self.frame.incomplete is not None:
            values[self.frame.incomplete] = np.nan
        return values

    def per_row(
        self, function: Callable[[Block], Floats], columns: Iterable[str] | None = None, pad: bool = False
    ) -> Any:
        """The blocks' per-row results as a Series or, given `columns`, a DataFrame. See `Frame.label` for `pad`."""
        return self.frame.label(self.collect(function), columns, pad)

    def quantiles(self, function: Callable[[Block], Floats], probabilities: Iterable[float]) -> list[float]:
        """R's default quantiles of the blocks' per-row results."""
        values = self.collect(function)
        values.sort()
        return sorted_quantiles(values, probabilities)

    def matrix(self) -> Floats:
        """The whole model matrix, unshifted."""
        if self.rows * self.width > MOST_MATRIX_CELLS:
            raise LimitError(f"a model matrix of {self.rows:,} rows by {self.width:,} columns is too large for memory")
        encoder = Encoder(self.design, None if self.columns is None else self.columns.tolist(), structured=False)
        return encoder.encode(self._values(), slice(None), self.rows, None, False).matrix()

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_only_block": None}
