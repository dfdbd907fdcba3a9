"""The gaussian elastic net on a Dask frame: one pass sums each fold's cross-products, and all else follows."""

from collections.abc import Sequence
from functools import partial, reduce
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import LimitError
from pyreg.design.coding import Design
from pyreg.design.frame import Frame, evaluate_on_rows
from pyreg.design.sources import FrameSource
from pyreg.distributions.random.indices import sample_positions
from pyreg.fit.linear import linear_source, response_centre
from pyreg.language.parse import parse
from pyreg.models.glmnet.solver.gram import Moments
from pyreg.numerics.blocks import Block
from pyreg.values.convert import as_factor

# R's folds are a permutation of all the rows, which the client must hold.
MOST_ROWS_IN_R_FOLDS = 2_000_000
# The numbers that a penalised fit may hold beyond its data: 3.2 GB.
MOST_CELLS = 400_000_000


def fold_moments(frame: Any, design: Design, nfolds: int, foldid: str | None = None) -> list[Moments]:
    """The moments of each fold, or of all rows if `nfolds` is 1. `foldid` is R code for each row's fold."""
    frame = frame if foldid is None else frame.reading(parse(foldid))
    width, sets = len(design.names), nfolds * frame.partitions.count
    if (sets + nfolds + 10) * width**2 > MOST_CELLS:
        raise LimitError(
            f"the cross-products of {width:,} columns in each of {sets:,} partitions and folds are too many for "
            f"memory{design.cause_of_width()}, or repartition into fewer"
        )
    source = linear_source(frame, design)
    shift = np.append(source.shift, response_centre(source))
    starts = np.cumsum([0, *frame.partition_rows]).tolist()
    if foldid is not None:
        folds: Sequence[Any] = [partial(_named_folds, foldid)] * frame.partitions.count
    elif nfolds > 1 and frame.rows <= MOST_ROWS_IN_R_FOLDS:
        ids = (sample_positions(frame.rows, frame.rows) % nfolds).astype(np.int32)
        folds = [partial(_given_folds, part) for part in np.split(ids, starts[1:-1])]
    else:
        seed = int(sample_positions(2**31 - 1, 1)[0]) << 32 if nfolds > 1 else 0
        folds = [partial(_hashed_folds, seed + start, nfolds) for start in starts[:-1]]
    by_fold: dict[str, list[Moments]] = {}
    for part in source.map_parts(partial(_partition_moments, shift), folds):
        for fold, moments in part.items():
            by_fold.setdefault(fold, []).append(moments)
    return [reduce(Moments.plus, by_fold[fold]) for fold in sorted(by_fold)]


def _named_folds(code: str, frame: Frame) -> tuple[Integers, Sequence[str]]:
    factor = as_factor(evaluate_on_rows(frame, parse(code), "foldid="))
    frame.refuse(factor.codes < 0, "foldid= has missing values")
    return factor.codes, factor.levels


def _given_folds(ids: Integers, frame: Frame) -> tuple[Integers, Sequence[str]]:
    return ids, [str(fold) for fold in range(ids.max() + 1)]


def _hashed_folds(first: int, count: int, frame: Frame) -> tuple[Integers, Sequence[str]]:
    """Random folds that depend on each row's number, and not on the partitions."""
    return _given_folds((pd.util.hash_array(np.arange(first, first + frame.rows)) % count).astype(int), frame)


def _partition_moments(shift: Floats, source: FrameSource, folds: Any) -> dict[str, Moments]:
    ids, names = folds(source.frame)
    skip, found = int(source.design.intercept), {}
    for code in np.unique(ids).tolist():
        part = source.rows_at(np.flatnonzero(ids == code))
        products, sums, weight = part.total(partial(_block_sums, shift[-1]))
        found[names[code]] = Moments(part.rows, weight, shift[skip:], sums[skip:], products[skip:, skip:])
    return found


def _block_sums(centre: float, block: Block) -> tuple[Floats, Floats, float]:
    y = (block.y if block.offset is None else block.y - block.offset) - centre
    weights = np.ones(block.rows) if block.weights is None else block.weights
    return block.gram(y, block.weights), np.append(block.transposed_times(weights), y @ weights), float(weights.sum())
