"""The sums behind `metrics`, taken on each partition of a Dask frame."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import DataError, UnsupportedError, needs_memory
from pyreg.fit.model import Model
from pyreg.fit.regression import HasInfluence
from pyreg.language.syntax import Name
from pyreg.numerics.blocks import Block
from pyreg.validation.metrics.sums import Sums, is_scorable, outcomes_of, score_sums

# Exact ranks would need a sort across partitions, so AUC counts log odds within 0.002 of each other as tied.
_BINS, _WIDEST_LOG_ODDS = 2**14, 16.0


class Share(NamedTuple):
    """One partition's `rows`, and its sums for each of the combinations of grouping columns in `keys`."""

    rows: int
    keys: pd.DataFrame
    sums: Sums


def training_baseline(fit: Model) -> Any:
    """The mean response on the fitted rows, or each class's share."""
    if not isinstance(fit, HasInfluence):
        needs_memory()
    mean = fit.source.select(np.arange(0)).total(_response_sum) / fit.source.rows
    return mean if fit.classes is None else np.array([1 - mean, mean])


def _response_sum(block: Block) -> float:
    return float(block.y.sum())


def partition_shares(fit: Model, newdata: Any, by: Any, baseline: Any) -> list[Share]:
    if not isinstance(fit, HasInfluence):
        needs_memory()
    frame: Any = fit.frame_on(newdata, with_response=True)
    names = [] if by is None else list(by) if isinstance(by, list | tuple) else [by]
    for name in names:
        if not isinstance(name, str) or name not in frame.inputs.table:
            raise UnsupportedError("with a Dask frame, by= takes the names of its columns")
        frame = frame.reading(Name(name))
    shares = frame.partitions.map(partial(_share, fit.without_rows(), frame.load, names, baseline))
    if not any(shares):
        raise DataError("there is nothing to score: no rows")
    return list(filter(None, shares))


def _share(fit: HasInfluence, load: Any, names: list[str], baseline: Any, partition: pd.DataFrame) -> Share | None:
    frame = load(partition) if len(partition) else None
    if frame is None:
        return None
    observed, expected = outcomes_of(fit.observed(frame)), fit.expected(frame)
    keys, group = pd.DataFrame(index=[0]), np.zeros(frame.rows, int)
    if names:
        columns = partition[names] if frame.positions is None else partition[names].take(frame.positions)
        group = columns.groupby(names, dropna=False, observed=True).ngroup().to_numpy()
        keys = columns.take(np.unique(group, return_index=True)[1])
    sums = score_sums(observed, expected, baseline, group, len(keys))
    if expected.ndim == 2:
        sums["histogram"] = _histogram(observed, expected, group, len(keys))
    return Share(frame.rows, keys, sums)


def _histogram(codes: Integers, probabilities: Floats, group: Integers, groups: int) -> Integers:
    usable = is_scorable(codes, probabilities)
    with np.errstate(divide="ignore"):
        places = (np.log(probabilities[usable, 1] / probabilities[usable, 0]) / _WIDEST_LOG_ODDS + 1) * (_BINS / 2)
    cells = (group[usable] * 2 + codes[usable]) * _BINS + places.clip(0, _BINS - 1).astype(int)
    return np.bincount(cells, minlength=groups * 2 * _BINS).reshape(groups, 2, _BINS).astype(np.int32)


def add_shares(shares: list[Share], group: Integers | None, groups: int) -> tuple[Sums, Floats | None]:
    """The sums and AUC of each group, given the group of each row of the shares' joined `keys`."""
    group = np.zeros(len(shares), int) if group is None else group
    totals = {name: np.zeros((groups + 1, *part.shape[1:])) for name, part in shares[0].sums.items()}
    for share, codes in zip(shares, np.split(group, np.cumsum([len(s.keys) for s in shares])), strict=False):
        for name, part in share.sums.items():
            np.add.at(totals[name], codes, part)
    sums = {name: total[:-1] for name, total in totals.items()}  # The last row took those with no group.
    sums["n"] = sums["n"].astype(int)
    if "histogram" not in sums:
        return sums, None
    others, events = sums["histogram"][:, 0], sums["histogram"][:, 1]
    with np.errstate(invalid="ignore"):
        return sums, (events * (others.cumsum(axis=1) - others / 2)).sum(axis=1) / events.sum(1) / others.sum(1)
