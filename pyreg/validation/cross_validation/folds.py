"""Dividing rows into folds: at random, by group, or along time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_count
from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import ArgumentError, DataError
from pyreg.distributions.random.indices import sample_positions
from pyreg.fit.model import Model
from pyreg.validation.rows import column_on_rows
from pyreg.values.convert import as_numbers, is_missing, take
from pyreg.values.kinds import Factor, Text, Value
from pyreg.values.times import DAY, Clock

_USUAL_FOLDS = 10


@dataclass(frozen=True)
class Folds:
    """`ids` number each row's fold from 1 to `count`.

    If `in_order`, a fold is predicted from lower numbers only, and the rows numbered 0 are never predicted.
    """

    ids: Integers
    count: int
    in_order: bool = False

    @cached_property
    def sizes(self) -> Integers:
        return np.bincount(self.ids, minlength=self.count + 1)

    def split(self, fold: int) -> tuple[Integers, Integers]:
        """The rows to train on and those to predict."""
        held = self.ids == fold
        return np.flatnonzero(self.ids < fold if self.in_order else ~held), np.flatnonzero(held)

    def training_totals(self, totals: Floats) -> Floats:
        """From totals over the rows of each number from 0, those over each one's training rows."""
        return (totals.cumsum(axis=0) if self.in_order else totals.sum(axis=0)) - totals


def plan_folds(
    fit: Model, fitted: pd.Index, rows: Integers, k: Any, group: Any, time: Any, repeats: Any
) -> list[Folds]:
    """The folds of each repeat, for some `rows` of a fit whose own have the labels `fitted`."""
    repeats = check_count("repeats", repeats)
    if time is not None and group is not None:
        raise ArgumentError("give time= or group=, not both; rows of one time already stay together")
    if time is not None:
        if repeats > 1:
            raise ArgumentError("folds along time= are not random, so repeats= would only repeat them")
        return [_time_folds(_as_times(_complete("time", time, fit, fitted, rows)), k)]
    units, count = np.arange(len(rows)), len(rows)
    if group is not None:
        value = _complete("group", group, fit, fitted, rows)
        distinct, units = np.unique(np.asarray(getattr(value, "codes", value)), return_inverse=True)
        count = len(distinct)
    k = _fold_count(k, count, f"{count} {'row' if group is None else 'group'}{'s' * (count != 1)}")
    if k == count:
        if repeats > 1:
            raise ArgumentError(f"with k={k} the folds are not random, so repeats= would only repeat them")
        return [Folds(units + 1, k)]
    # R's sample(rep(1:k, length.out = count))
    return [Folds((sample_positions(count, count) % k + 1)[units], k) for _ in range(repeats)]


def _fold_count(k: Any, most: int, available: str, least: int = 2) -> int:
    if most < least:
        raise DataError(f"there is nothing to hold out among {available}")
    if k is not None and check_count("k", k, least) > most:
        raise ArgumentError(f"k={k} is too many folds for {available}; the most is k={most}")
    return min(_USUAL_FOLDS, most) if k is None else int(k)


def _complete(name: str, column: Any, fit: Model, fitted: pd.Index, rows: Integers) -> Value:
    value = take(column_on_rows(name, column, fit, fitted), rows)
    if missing := np.count_nonzero(is_missing(value)):
        raise DataError(f"{name}= is missing on {missing} of the fitted rows, which so have no fold; fit without them")
    return value


def _as_times(value: Value) -> Any:
    if isinstance(value, Factor) and value.ordered:
        return value.codes
    # Text in alphabetical order need not be in order of time, so it must read as dates.
    times = Clock(DAY).seconds(value, "time=") if isinstance(value, Text | Factor) else as_numbers(value, "time=")
    if np.isnan(times).any():
        raise DataError("time= is blank on some of the fitted rows, which so have no fold; fit without them")
    return times


def _time_folds(times: Any, k: Any) -> Folds:
    """k + 1 periods of nearly equal numbers of rows, cut only between different times."""
    _, moments, counts = np.unique(times, return_inverse=True, return_counts=True)
    k = _fold_count(k, len(counts) - 1, f"{len(counts)} different time{'s' * (len(counts) != 1)}", least=1)
    steps, middles = np.arange(1, k + 1), counts.cumsum() - counts / 2
    wanted = middles.searchsorted(steps * len(times) / (k + 1))
    # Many ties may pull two cuts together; each period keeps at least one time.
    starts = np.maximum.accumulate(np.clip(wanted - steps, 0, len(counts) - 1 - k)) + steps
    return Folds(starts.searchsorted(moments, "right"), k, in_order=True)


def shared_rows(fits: Sequence[Model], labels: Sequence[pd.Index]) -> list[Integers]:
    """For each fit, the positions of the rows that all of them have, in the first one's order."""
    if all(each.equals(labels[0]) for each in labels[1:]):
        return [np.arange(len(labels[0]))] * len(fits)
    if not all(each.is_unique for each in labels):
        frames = [frame for frame in (fit.frame for fit in fits) if frame is not None]
        if len(frames) < len(fits) or len({frame.data_rows for frame in frames}) > 1:
            return [np.empty(0, int)] * len(fits)
        labels = [pd.Index(np.arange(each.rows) if each.positions is None else each.positions) for each in frames]
    places = np.array([each.get_indexer(labels[0]) for each in labels])
    return list(places[:, (places >= 0).all(axis=0)])
