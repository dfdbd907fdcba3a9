"""Scores of predictions, by way of sums that can be taken over any share of the rows and then added."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arrays import Booleans, Floats, Integers, rows_by_code
from pyreg.numerics.ranks import share_below

# For each name, one total (or one for each class) in each group.
Sums = dict[str, Floats]
_LEAST_PROBABILITY = 1e-15


def outcomes_of(observed: pd.Series) -> Any:
    """Numbers, or the codes of classes with -1 for a missing one."""
    values: Any = observed.array
    return values.codes.astype(np.intp) if isinstance(values, pd.Categorical) else observed.to_numpy(float)


def baseline_of(outcomes: Any, classes: tuple[str, ...] | None) -> Any:
    """What one would predict without predictors: the mean, or each class's share."""
    return outcomes.mean() if classes is None else np.bincount(outcomes, minlength=len(classes)) / len(outcomes)


def is_scorable(observed: Any, expected: Floats, group: Integers | None = None) -> Booleans:
    """The rows that have an outcome, a prediction and a group."""
    missing = (
        np.isnan(observed) | np.isnan(expected) if expected.ndim == 1 else (observed < 0) | np.isnan(expected[:, 0])
    )
    return ~missing if group is None else ~missing & (group >= 0)


def score_sums(
    observed: Any, expected: Floats, baseline: Any, group: Integers | None = None, groups: int = 1, centre: Any = None
) -> Sums:
    """Totals over the scorable rows of each group; `group` holds codes below `groups`, or -1.

    `baseline` is one prediction for all rows, or one for each; then `centre` is any one number near the outcomes.
    """
    baseline, centre = np.broadcast_to(baseline, expected.shape), baseline if centre is None else centre
    if not (usable := is_scorable(observed, expected, group)).all():
        observed, expected, baseline = observed[usable], expected[usable], baseline[usable]
        group = None if group is None else group[usable]

    def total(values: Any) -> Floats:
        return np.array([values.sum()], float) if group is None else np.bincount(group, values, groups)

    sums = {"n": np.array([len(observed)]) if group is None else np.bincount(group, minlength=groups)}
    with np.errstate(all="ignore"):
        for prefix, predicted in (("baseline_", baseline), ("", expected)):
            part = (_error_sums if expected.ndim == 1 else _class_sums)(observed, predicted, total)
            sums |= {prefix + name: value for name, value in part.items()}
        if expected.ndim == 1:
            deviations = observed - centre
            sums |= {"deviation": total(deviations), "squared_deviation": total(deviations * deviations)}
    return sums


def _error_sums(observed: Floats, predicted: Floats, total: Callable[[Any], Floats]) -> Sums:
    errors = predicted - observed
    return {"error": total(errors), "absolute": total(np.abs(errors)), "squared": total(errors * errors)}


def _class_sums(codes: Integers, probabilities: Floats, total: Callable[[Any], Floats]) -> Sums:
    classes = range(probabilities.shape[1])
    called = probabilities.argmax(axis=1) if len(classes) > 2 else probabilities[:, 1] > probabilities[:, 0]
    own, right = probabilities[np.arange(len(codes)), codes], called == codes
    # With two classes the Brier score counts the event alone, which is half of the sum over both.
    brier = (1 - own) ** 2 if len(classes) == 2 else np.einsum("ij,ij->i", probabilities, probabilities) - 2 * own + 1
    return {
        "actual": np.array([total(codes == code) for code in classes]).T,
        "called": np.array([total(called == code) for code in classes]).T,
        "right": np.array([total(right & (codes == code)) for code in classes]).T,
        "log_loss": total(-np.log(np.maximum(own, _LEAST_PROBABILITY))),
        "Brier": total(brier),
    }


def scores_from(sums: Sums, event: int | None = None, areas: Floats | None = None) -> dict[str, Floats]:
    """The columns of a table of metrics. Without an `event`, a classifier's rates are means over its classes."""
    with np.errstate(all="ignore"):
        return _error_scores(sums) if "error" in sums else _class_scores(sums, event, areas)


def _error_scores(sums: Sums) -> dict[str, Floats]:
    n, squared = sums["n"], sums["squared"]
    variation = sums["squared_deviation"] - sums["deviation"] ** 2 / n
    varies = variation > 1e-13 * sums["squared_deviation"]
    return {
        "n": n,
        "MAE": sums["absolute"] / n,
        "MSE": squared / n,
        "RMSE": np.sqrt(squared / n),
        "R2": np.where(varies, 1 - squared / variation, np.nan),
        "bias": sums["error"] / n,
        "baseline_MAE": sums["baseline_absolute"] / n,
        "baseline_RMSE": np.sqrt(sums["baseline_squared"] / n),
    }


def _class_scores(sums: Sums, event: int | None, areas: Floats | None) -> dict[str, Floats]:
    n, right, actual, called = sums["n"], sums["right"], sums["actual"], sums["called"]

    def rate(hits: Floats, probabilities: Floats) -> Floats:
        if event is not None:
            return hits[:, event] / probabilities[:, event]
        occurs = actual + called > 0
        return (hits / np.maximum(probabilities, 1)).sum(axis=1) / occurs.sum(axis=1)

    return {
        "n": n,
        "accuracy": right.sum(axis=1) / n,
        "precision": rate(right, called),
        "recall": rate(right, actual),
        "F1": rate(2 * right, actual + called),
        "AUC": np.full(len(n), np.nan) if areas is None else areas,
        "log_loss": sums["log_loss"] / n,
        "Brier": sums["Brier"] / n,
        "baseline_accuracy": sums["baseline_right"].sum(axis=1) / n,
        "baseline_log_loss": sums["baseline_log_loss"] / n,
        "baseline_Brier": sums["baseline_Brier"] / n,
    }


def areas_under_curves(
    codes: Integers, probabilities: Floats, group: Integers | None = None, groups: int = 1
) -> Floats:
    """Each group's AUC; with more than two classes, the mean over those that occur of each against the rest."""
    rows = np.flatnonzero(is_scorable(codes, probabilities, group))
    parts = [rows] if group is None else [rows[part] for part in rows_by_code(group[rows], groups)]
    return np.array([_area(codes[part], probabilities[part]) for part in parts])


def _area(codes: Integers, probabilities: Floats) -> float:
    areas = []
    for code in range(probabilities.shape[1]) if probabilities.shape[1] > 2 else (1,):
        is_case, column = codes == code, probabilities[:, code]
        if 0 < np.count_nonzero(is_case) < len(codes):
            areas.append(share_below(np.sort(column[~is_case]), np.sort(column[is_case])).mean())
    return sum(areas) / len(areas) if areas else np.nan


def all_scores(
    observed: Any,
    expected: Floats,
    baseline: Any,
    group: Integers | None = None,
    groups: int = 1,
    event: int | None = None,
    centre: Any = None,
    folds: Integers | None = None,
) -> dict[str, Floats]:
    """Every metric of rows that are all in memory.

    Given the `folds` of one group, AUC is the mean over those with more than one class. Each fold has its own model,
    whose level moves against the fold's share of events, so ranks across folds would count against the model.
    """
    areas = None
    if expected.ndim == 2 and folds is None:
        areas = areas_under_curves(observed, expected, group, groups)
    elif expected.ndim == 2 and folds is not None:
        within = folds if group is None else np.where(group < 0, -1, folds)
        areas = np.array([pd.Series(areas_under_curves(observed, expected, within, int(folds.max()) + 1)).mean()])
    return scores_from(score_sums(observed, expected, baseline, group, groups, centre), event, areas)
