"""Confusion matrices and accuracy, as the liver package has them."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import checked, quoted
from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import ArgumentError, DataError, DataWarning, LimitError, warn
from pyreg.fit.classifier import MOST_CLASSES
from pyreg.plots.panels.classifiers import plot_fourfold
from pyreg.report.printed import TwoWayTable
from pyreg.values.convert import as_factor, factor_from_codes
from pyreg.values.kinds import Factor, Value
from pyreg.values.vectors import announce_reference, as_classes, level_code, matched_vectors

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@checked
def conf_mat(
    pred: Any,
    actual: Any,
    cutoff: float = 0.5,
    reference: Any = None,
    proportion: bool = False,
    dnn: Sequence[str] = ("Actual", "Predict"),
) -> pd.DataFrame:
    """Counts of actual classes (rows) by predicted classes (columns), with `reference` first.

    `pred` holds classes, or probabilities of `reference`, which is predicted from `cutoff` up.

    >>> conf_mat([0.9, 0.6, 0.2, 0.1], ["yes", "no", "no", "no"], reference="yes")
          Predict
    Actual yes no
       yes   1  0
       no    1  2
    """
    if isinstance(dnn, str) or np.shape(dnn) != (2,):
        raise ArgumentError(f"dnn={dnn!r} should be two names, for the rows and the columns")
    counts, levels = _counts(pred, actual, cutoff, reference)
    cells = np.round(counts / counts.sum(), 3) if proportion else counts
    labels = pd.Index(levels)
    return TwoWayTable(cells, index=labels.rename(dnn[0]), columns=labels.rename(dnn[1]), copy=False)


@checked
def conf_mat_plot(
    pred: Any,
    actual: Any,
    cutoff: float = 0.5,
    reference: Any = None,
    *,
    color: Sequence[Any] = ("#F4A582", "#A6D854"),
    main: str | None = None,
    ax: Axes | None = None,
) -> Figure:
    """The confusion matrix of two classes as a fourfold display; `color` is for the weaker and the stronger diagonal.

    >>> figure = conf_mat_plot(["yes", "no", "no", "yes"], ["yes", "no", "yes", "yes"], reference="yes")
    """
    counts, levels = _counts(pred, actual, cutoff, reference)
    if len(levels) != 2:
        raise DataError(f"a fourfold display needs two classes, not {len(levels)}; conf_mat() takes any number")
    if isinstance(color, str) or len(color) != 2:
        raise ArgumentError(f"color={color!r} should be two colours")
    return plot_fourfold(counts, levels, ("Actual", "Predict"), color, main, ax)


@checked
def accuracy(pred: Any, actual: Any, cutoff: float | None = None, reference: Any = None) -> float:
    """The share of rows whose class is predicted rightly. Probabilities need `cutoff` and `reference`.

    >>> accuracy([0.9, 0.6, 0.2, 0.1], ["yes", "no", "no", "no"], cutoff=0.5, reference="yes")
    0.75
    """
    counts, _ = _counts(pred, actual, cutoff, reference)
    return float(counts.trace() / counts.sum())


def _counts(pred: Any, actual: Any, cutoff: Any, reference: Any) -> tuple[Integers, list[str]]:
    predicted, observed = matched_vectors(pred=pred, actual=actual)
    truth = as_classes("actual", observed)
    if len(truth.levels) > MOST_CLASSES:
        raise LimitError(f"actual has {len(truth.levels)} different values; for numeric predictions use mse() or mae()")
    levels = list(truth.levels)
    if reference is not None:
        levels.insert(0, levels.pop(level_code("reference", reference, truth)))
    elif levels:
        announce_reference(levels)
    guesses = _predicted_classes(predicted, levels, cutoff, reference is not None)
    levels += [level for level in guesses.levels if level not in truth.levels]
    rows, columns = (factor_from_codes(side.codes, side.levels, levels).codes + 1 for side in (truth, guesses))
    size = len(levels) + 1  # the first row and column gather the missing
    counts = np.bincount(rows * size + columns, minlength=size * size).reshape(size, size)[1:, 1:]
    if not counts.any():
        raise DataError("no row has both a prediction and an actual class")
    return counts, levels


def _predicted_classes(predicted: Value, levels: list[str], cutoff: Any, reference_given: bool) -> Factor:
    if isinstance(predicted, np.ndarray) and not _are_labels(predicted, levels):
        if len(levels) != 2:
            raise DataError(f"pred holds numbers, so actual should have two classes, but it has {quoted(levels)}")
        if not isinstance(cutoff, Real) or not 0 <= float(cutoff) <= 1:
            raise ArgumentError(f"pred holds probabilities, so cutoff={cutoff!r} should be a number from 0 to 1")
        if (predicted < 0).any() or (predicted > 1).any():
            warn('pred has values outside 0 to 1; for a glm, predict with type="response"', DataWarning)
        elif not reference_given:
            warn(f"pred is read as the probability of {levels[0]!r}; name its class with reference=", DataWarning)
        return Factor(np.where(np.isnan(predicted), -1, predicted < cutoff), tuple(levels))
    classes = as_factor(predicted)
    if len(classes.levels) > MOST_CLASSES or (len(levels) > 1 and set(classes.levels).isdisjoint(levels)):
        raise DataError(f"pred has the classes {quoted(classes.levels)}, but actual has {quoted(levels)}; use the same")
    return classes


def _are_labels(numbers: Floats, levels: list[str]) -> bool:
    """Whether numeric predictions are the classes themselves, such as 0 and 1."""
    try:
        labels = [float(level) for level in levels]
    except ValueError:
        return False
    known = np.isin(numbers, labels) | np.isnan(numbers)
    return bool(known.all() or (len(levels) != 2 and (known | (numbers == np.round(numbers))).all()))
