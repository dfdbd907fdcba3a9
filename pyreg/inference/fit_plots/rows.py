"""The rows that `plot(fit)` shows: all of them or, for a Dask frame, an even sample and the extremes."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError
from pyreg.design.sources import FrameSource
from pyreg.fit.regression import HasInfluence
from pyreg.inference.influence.measures import Deletion
from pyreg.numerics.blocks import Block
from pyreg.plots.labels import largest
from pyreg.plots.panels.diagnostics import CellGroup, Diagnostics

ROW_NAMES = "row names"
_SAMPLED_ROWS = 20_000
_EXTREMES_PER_PARTITION = 20


def counted_rows(fit: HasInfluence) -> Any:
    """An index of the fit's rows that leaves out those of weight zero."""
    return _weighted(fit.source)


def _weighted(source: FrameSource) -> Any:
    weights = source.outcome.weights
    return slice(None) if weights is None or weights.all() else np.flatnonzero(weights)


def measures(fit: HasInfluence, *wanted: Callable[..., Floats]) -> Floats:
    """Several methods of `Deletion` in one pass: a row of the result for each, over the `counted_rows`."""
    return _measure_source(Deletion(fit), wanted, fit.source)


def _measure_source(deletion: Deletion, wanted: Sequence[Callable[..., Floats]], source: FrameSource) -> Floats:
    table = source.collect(partial(deletion.apply, partial(_side_by_side, wanted)))
    return np.ascontiguousarray(table[_weighted(source)].T)


def _side_by_side(wanted: Sequence[Callable[..., Floats]], deletion: Deletion, block: Block, hat: Floats) -> Floats:
    return np.array([measure(deletion, block, hat) for measure in wanted]).T


def _eta(deletion: Deletion, block: Block, hat: Floats) -> Floats:
    return deletion.predictor.eta(block)


def _plain_residuals(deletion: Deletion, block: Block, hat: Floats) -> Floats:
    return deletion.predictor.response_residuals(block) if deletion.is_linear else deletion.pearson(block, hat)


_SHOWN = _eta, _plain_residuals, Deletion.standardised_pearson, Deletion.standardised, Deletion.hat, Deletion.cooks


def is_by_row(fit: HasInfluence, values: Any) -> bool:
    return np.ndim(values) == 1 and len(values) in (fit.frame.rows, fit.frame.data_rows)


def on_rows(fit: HasInfluence, values: Any) -> Any:
    """A vector given for the rows of the data or of the fit, on the rows of the fit."""
    array = values.array if isinstance(values, pd.Series) else values if hasattr(values, "dtype") else np.array(values)
    return array if len(array) == fit.frame.rows else array[fit.frame.positions]


def diagnostics_of(fit: HasInfluence, labels_id: Any) -> Diagnostics:
    is_own = isinstance(labels_id, str) and labels_id == ROW_NAMES
    if labels_id is None:  # as in R, the rows are then numbered
        labels_id = np.arange(1, fit.frame.rows + 1)
    if not is_own and not is_by_row(fit, labels_id):
        raise ArgumentError(f"labels_id= should have a name for each of the fit's {fit.frame.rows} rows")
    counts = sampled = None
    if fit.frame.partitioned and is_own:
        stride = -(-fit.frame.rows // _SAMPLED_ROWS)
        parts = fit.source.map_parts(partial(_sample_and_extremes, Deletion(fit), stride))
        names, table = parts[0][0].append([part[0] for part in parts[1:]]), np.hstack([part[1] for part in parts])
        table, counts, sampled = table[:-2], table[-2], table[-1] > 0
    else:
        table = measures(fit, *_SHOWN)
        names = (fit.frame.labels if is_own else on_rows(fit, labels_id))[counted_rows(fit)]
    eta, residuals, pearson, deviance, hat, cook = table
    for_glm, cells = None if fit.family is None else deviance, partial(_cells, fit)
    return Diagnostics(names, eta, residuals, pearson, for_glm, hat, cook, fit.rank, cells, counts, sampled)


def _sample_and_extremes(deletion: Deletion, stride: int, source: FrameSource) -> tuple[pd.Index, Floats]:
    """The labels and measures of some rows, then how many rows each stands for and whether it is of the sample."""
    table = _measure_source(deletion, _SHOWN, source)
    eta, residuals, pearson, deviance, hat, cook = table
    counts, sampled = np.zeros((2, len(eta)))
    counts[::stride], sampled[::stride] = stride, 1
    for scores in (eta, -eta, np.abs(residuals), pearson, -pearson, np.abs(deviance), hat, cook):
        counts[largest(scores, _EXTREMES_PER_PARTITION)] = 1
    rows = np.flatnonzero(counts)
    return source.frame.labels[_weighted(source)][rows], np.vstack([table[:, rows], counts[rows], sampled[rows]])


def _cells(fit: HasInfluence) -> CellGroup | None:
    factors = fit.design.levels
    if not factors or len(factors) > 20 or fit.frame.partitioned:
        return None
    codes, count = np.zeros(fit.frame.rows), 1
    for label, levels in factors.items():
        codes, count = codes * len(levels) + fit.frame.values[label].codes, count * len(levels)  # type: ignore[union-attr]
    return CellGroup(codes[counted_rows(fit)], count, *next(iter(factors.items())))
