"""A model frame whose rows stay in their partitions. One pass, the census, counts them and finds their levels."""

import copy
import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.errors import DataError, UnsupportedError, needs_memory
from pyreg.base.labels import own_labels, same_labels
from pyreg.design.dask.learning import check_rowwise, learn_from_partitions
from pyreg.design.encoding import typical_rows
from pyreg.design.frame import Frame, complete_rows, evaluate_frame, frame_in, keep_levels, labels_in_use
from pyreg.design.inputs import Inputs, is_code
from pyreg.design.partitions.table import Partitions
from pyreg.design.recipe import Recipe, in_levels, new_frame_in
from pyreg.design.tables import PandasTable, PartitionedTable
from pyreg.language.syntax import Node, variable_names
from pyreg.language.terms import Terms
from pyreg.values.collation import sort_texts
from pyreg.values.kinds import Factor, Logical, Text

_SAMPLED_ROWS = 512
# Makes one partition's frame; None if none of its rows count.
Loader = Callable[[pd.DataFrame], Frame | None]


class PartitionedFrame(Frame):
    """Whatever would need all the rows, such as `values` and `labels`, raises. `sample` is a small true frame."""

    def __init__(self, inputs: Inputs, terms: Terms, learned: dict[str, Any], parts: Partitions, load: Loader) -> None:
        self.inputs, self.terms, self.learned, self.partitions, self.load = inputs, terms, learned, parts, load
        self.rows = self.data_rows = self.omitted = 0
        self.partition_rows: list[int] = []
        self._sample: Frame | None = None

    partitioned = True
    values = labels = property(lambda self: needs_memory())

    @property
    def sample(self) -> Frame:
        return self._sample or needs_memory()

    def raw_value(self, name: str) -> Any:
        needs_memory()

    def inputs_at(self, rows: Any) -> Inputs:
        needs_memory()

    def reading(self, node: Node) -> "PartitionedFrame":
        """The same frame, whose partitions also have the columns that `node` needs."""
        wider, table = copy.copy(self), self.inputs.table
        assert isinstance(table, PartitionedTable)
        check_rowwise(node, self.inputs, table)
        wider.partitions = table.only([*map(str, self.partitions.empty.columns), *variable_names(node)])
        return wider

    def check_order(self, given: Any, name: str) -> None:
        if (own := own_labels(given)) is not None:
            first, *others = self.partitions.map(operator.attrgetter("index"))
            same_labels(own, first.append(others), name)

    def has_rows_of(self, other: Frame) -> bool:
        return self.rows == other.rows and self.omitted == other.omitted

    def __repr__(self) -> str:
        return f"<model frame in {self.partitions.count} partitions>"


@dataclass
class _Census:
    """What one partition holds. `factors` has each factor with one row for each level that occurs."""

    data_rows: int
    rows: int = 0
    omitted: int = 0
    factors: Any = None
    ranges: Any = None
    sample: Any = None


@frame_in.register
def _partitioned_frame(table: PartitionedTable, inputs: Inputs, terms: Terms, streamed: bool) -> PartitionedFrame:
    arguments = [argument for argument in (inputs.subset, inputs.weights, inputs.offset) if argument is not None]
    if not all(map(is_code, arguments)):
        raise UnsupportedError('with a Dask frame, give subset=, weights= and offset= as R code, such as weights="w"')
    nodes: list[Node] = [*terms.variables.values(), *inputs.required, *arguments]  # type: ignore[list-item]
    learned = learn_from_partitions(inputs, table, nodes)
    partitions = table.only(name for node in nodes for name in variable_names(node))
    load = partial(_load, replace(inputs, table=None), terms, learned)
    counts = partitions.map(partial(_take_census, load, -(-_SAMPLED_ROWS // partitions.count)))
    filled = [census for census in counts if census.rows]
    if not filled:
        raise DataError("no rows are left to fit, after subset= and dropping those with missing values")

    factors = {label: _merge_levels([census.factors[label] for census in filled], label) for label in filled[0].factors}
    # If the census met no missing value, later passes need not look for one.
    load = partial(load, gaps=any(census.omitted for census in counts))
    frame = PartitionedFrame(inputs, terms, learned, partitions, partial(_load_in_levels, load, factors))
    frame.rows, frame.data_rows, frame.omitted = np.sum([(c.rows, c.data_rows, c.omitted) for c in counts], 0).tolist()
    frame.partition_rows = [census.rows for census in counts]
    frame.ranges = {
        name: (min(census.ranges[name][0] for census in filled), max(census.ranges[name][1] for census in filled))
        for name in filled[0].ranges
    }
    frame._sample = frame.load(pd.concat([census.sample for census in filled]))
    return frame


def _load(inputs: Inputs, terms: Terms, learned: dict[str, Any], partition: pd.DataFrame, gaps: bool = True) -> Frame:
    local = replace(inputs, table=PandasTable(partition))
    env = local.environment(learned)
    if local.subset is not None:
        chosen = local.evaluate(local.subset, env)  # type: ignore[arg-type]
        if not isinstance(chosen, Logical):
            raise UnsupportedError("a Dask frame has no row numbers, so subset= must be a condition")
        local = replace(local, subset=chosen)
    frame = evaluate_frame(local, terms, env)
    return complete_rows(frame) if gaps else frame


def _take_census(load: Callable[[pd.DataFrame], Frame], sampled: int, partition: pd.DataFrame) -> _Census:
    if not len(partition):
        return _Census(0)
    frame = load(partition)
    if not frame.rows:
        return _Census(frame.data_rows, 0, frame.omitted)
    values = {label: frame.values[label] for label in labels_in_use(frame.terms)}
    factors = {
        label: replace(value, codes=np.flatnonzero(np.bincount(value.codes)))
        for label, value in values.items()
        if isinstance(value, Text | Factor)
    }
    rows = np.arange(frame.rows)[typical_rows(frame.rows, frame.weights, sampled)]
    sample = partition.take(rows if frame.positions is None else frame.positions[rows])
    return _Census(frame.data_rows, frame.rows, frame.omitted, factors, frame.ranges, sample)


def _merge_levels(parts: list[Text | Factor], label: str) -> Factor:
    """The levels that occur anywhere: sorted for text, and for a factor in the order that pandas would unite them."""
    used = {part.levels[code] for part in parts for code in part.codes}
    in_order = dict.fromkeys(level for part in parts for level in part.levels)
    levels = tuple(sort_texts(used) if isinstance(parts[0], Text) else in_order)
    codes = np.array([code for code, level in enumerate(levels) if level in used])
    return keep_levels(replace(parts[0], codes=codes, levels=levels), codes, label)


def _load_in_levels(
    load: Callable[[pd.DataFrame], Frame], factors: dict[str, Factor], rows: pd.DataFrame
) -> Frame | None:
    frame = load(rows) if len(rows) else None
    if frame is None or not frame.rows:
        return None
    for label, factor in factors.items():
        frame.values[label] = replace(factor, codes=in_levels(label, frame.values[label], factor.levels).codes)
    return frame


@new_frame_in.register
def _lazy_frame(table: PartitionedTable, inputs: Inputs, recipe: Recipe, with_response: bool) -> Frame:
    """New data that are a Dask frame. Nothing is read until a result is computed, so no range is checked."""
    partitions = table.only(recipe.columns + recipe.response_columns * with_response)
    load = partial(replace(recipe, ranges={}).frame_for, with_response=with_response)
    return PartitionedFrame(inputs, recipe.terms, recipe.learned, partitions, load)
