"""The caret package's random splits, which keep each class's share."""

from math import ceil
from typing import Any

import numpy as np

from pyreg.base.arguments import check_count, check_positive, checked
from pyreg.base.arrays import Integers
from pyreg.base.errors import ArgumentError, DataError
from pyreg.distributions.random.indices import sample_positions
from pyreg.numerics.ranks import sorted_quantiles
from pyreg.rbase.vectors.factors import cut
from pyreg.report.arrays import as_printed
from pyreg.report.tables import RMatrix
from pyreg.values.convert import as_factor, is_missing
from pyreg.values.vectors import as_vector


@checked
def createDataPartition(y: Any, times: int = 1, p: float = 0.5, list: bool = True, groups: int = 5) -> Any:
    """The rows, counted from 1, of a training set with the share `p` of each class of `y`, rounded up.

    Numbers are classed between `groups` quantiles. The `times` sets are a dict or, without `list`, a matrix's columns.

    >>> set_seed(1)
    >>> createDataPartition(data("women")["weight"], p=0.3)["Resample1"]
    [1]  1  3  5  6  9 14 15
    """
    if check_positive("p", p) > 1:
        raise ArgumentError(f"p={p!r} should be a share, no more than 1")
    classes, sets = _classes(y, max(check_count("groups", groups), 2)), {}
    for name in numbered("Resample", check_count("times", times)):
        chosen = [rows if len(rows) == 1 else rows[_drawn(len(rows), ceil(len(rows) * p))] for rows in classes]
        sets[name] = as_printed(np.sort(np.concatenate(chosen)) + 1)
    return sets if list else RMatrix(sets)


@checked
def createFolds(y: Any, k: int = 10, list: bool = True, returnTrain: bool = False) -> Any:
    """`k` folds that share out each class of `y`: a dict of their rows, counted from 1, or of the other rows.

    Without `list`, it is the number of each row's fold.

    >>> set_seed(1)
    >>> createFolds(data("women")["weight"], 3)["Fold1"]
    [1]  1  4  5  7  9 14
    """
    count, k = np.size(y), check_count("k", k)
    classes, folds = _classes(y, min(max(count // k, 2), 5), True), np.arange(count)
    for rows in classes if k < count else ():
        rounds, spare = divmod(len(rows), k)
        numbers = np.append(np.tile(np.arange(k), rounds), _drawn(k, spare))
        folds[rows] = numbers[_drawn(len(rows), len(rows))] if rounds else numbers
    if not list:
        return as_printed(folds + 1)
    used = np.unique(folds)
    names = numbered("Fold", len(used))
    return {
        name: as_printed(np.flatnonzero((folds == fold) != returnTrain) + 1)
        for name, fold in zip(names, used, strict=True)
    }


def numbered(stem: str, count: int) -> list[str]:
    """Names of one width, such as Fold01 to Fold10."""
    return [f"{stem}{number:0{len(str(count))}}" for number in range(1, count + 1)]


def _drawn(n: int, size: int) -> Integers:
    return sample_positions(n, size, False, None) if size else np.empty(0, np.int64)


def _classes(y: Any, breaks: int, by_label: bool = False) -> list[Integers]:
    """The rows of each class, or between each two of the quantiles. caret deals folds in the order of the labels."""
    values = as_vector("y", y)
    if len(missing := is_missing(values)) < 2 or missing.any():
        raise DataError("y should have at least 2 values, and none missing")
    if isinstance(values, np.ndarray) and values.dtype.kind != "b" and np.ptp(values):
        cuts = np.unique(sorted_quantiles(np.sort(values), np.linspace(0, 1, breaks)))
        values = as_vector("y", cut(values, cuts, include_lowest=True))
    classes = as_factor(values)
    codes = as_factor(as_vector("y", list(classes.levels))).codes[classes.codes] if by_label else classes.codes
    return [np.flatnonzero(codes == code) for code in np.unique(codes)]
