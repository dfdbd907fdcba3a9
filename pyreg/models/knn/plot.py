"""Choosing the number of neighbours on held-out rows."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from pyreg.base.arguments import check_count, checked, match_option
from pyreg.base.errors import ArgumentError, DataError
from pyreg.base.progress import progress
from pyreg.distributions.random import sampling
from pyreg.models.knn.fit import kNN
from pyreg.models.knn.neighbours import winners
from pyreg.plots.panels.classifiers import plot_tuning
from pyreg.rbase.frames.partition import partition
from pyreg.report.series import PrintedSeries
from pyreg.values.kinds import Factor
from pyreg.values.vectors import announce_reference, level_code

if TYPE_CHECKING:
    from matplotlib.axes import Axes


_MEASURES = {"accuracy": "Accuracy", "error": "Error Rate", "MSE": "MSE"}


@checked
def kNN_plot(
    formula: Any,
    train: Any,
    test: Any = None,
    ratio: Any = (0.7, 0.3),
    k_max: Any = 10,
    scaler: Any = False,
    base: str = "accuracy",
    reference: Any = None,
    *,
    report: bool = False,
    set_seed: int | None = None,
    ax: Axes | None = None,
) -> Any:
    """Plot the "accuracy", "error" or "MSE" of `kNN` for k up to `k_max`, or for each k that it lists.

    Without `test`, `train` is split by `ratio`. The result is the figure or, with `report`, the scores by k and the
    figure. `reference` names the class that `conf_mat` would list first, which changes no score.

    >>> scores, figure = kNN_plot("Species ~ .", data("iris"), k_max=[1, 5], report=True, set_seed=1)
    Setting levels: reference = "setosa"
    >>> scores.round(3).to_dict()
    {1: 0.956, 5: 0.933}
    """
    base = match_option("base", base, list(_MEASURES))
    ks = [check_count("k_max", k) for k in k_max] if np.ndim(k_max) else list(range(1, check_count("k_max", k_max) + 1))
    if not ks:
        raise ArgumentError("k_max= should be the largest k, or a list of at least one")
    if set_seed is not None:
        sampling.set_seed(set_seed)
    if test is None:
        parts = partition(train, ratio)
        train, test = parts.part1, parts.part2
    model = kNN(formula, train, k=max(ks), scaler=scaler)
    frame = model.frame_on(test, with_response=True)
    points, actual = model.points_of(frame), Factor(model.class_codes(frame), model.classes)
    if (actual.codes < 0).all():
        raise DataError("no test row has a known class")
    if reference is None:
        announce_reference(model.classes)
    else:
        level_code("reference", reference, actual)
    scores = []
    for k in progress(ks, "kNN"):
        right = float(np.mean(winners(model.votes(points, k), k) == actual.codes, where=actual.codes >= 0))
        scores.append(right if base == "accuracy" else 1 - right)  # a miss counts 1, so the MSE is the error rate
    figure = plot_tuning(ks, scores, _MEASURES[base], ax)
    return (PrintedSeries(scores, index=ks), figure) if report else figure
