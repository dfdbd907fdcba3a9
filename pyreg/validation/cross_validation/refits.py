"""Predicting each fold from a model that has never seen it."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pyreg.base.arguments import quoted
from pyreg.base.arrays import Booleans, Floats, Integers
from pyreg.base.errors import ArgumentError, DataError, FitError, FormulaError, PyregWarning, withheld_warnings
from pyreg.base.progress import progress
from pyreg.fit.model import Model
from pyreg.validation.cross_validation.folds import Folds
from pyreg.validation.cross_validation.linear import linear_shortcut
from pyreg.validation.metrics.sums import baseline_of, is_scorable, outcomes_of
from pyreg.values.convert import as_factor

# Takes a refit and its predictions to predictions on another scale.
Rescale = Callable[[Model, Floats], Floats]
_FAULTS_OF_A_FOLD = (DataError, FitError, ArgumentError, FormulaError)


@dataclass
class Troubles:
    """What went wrong in one model's folds, gathered so that each thing is said once."""

    new_levels: dict[str, dict[str, None]] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)
    warned: Counter[Any] = field(default_factory=Counter)
    first_warnings: dict[Any, str] = field(default_factory=dict)

    def hear(self, caught: list[PyregWarning]) -> None:
        for each in caught:
            self.first_warnings.setdefault(type(each), str(each))
        self.warned.update({type(each) for each in caught})

    def causes(self) -> str:
        """Why some rows have no prediction."""
        found = [f"their training rows lack {label} = {quoted(levels)}" for label, levels in self.new_levels.items()]
        if self.failures:
            found.append(f"{len(self.failures)} of the folds could not be fitted, as {self.failures[0]}")
        return " and ".join(found) or "a model of other rows gives NA, as cut() and loess() do beyond their range"


@dataclass
class HeldOut:
    """Each row's outcome and its prediction, and the baseline of its training rows."""

    observed: Any
    expected: Floats
    baseline: Floats

    @property
    def scorable(self) -> Booleans:
        return is_scorable(self.observed, self.expected)


def hold_out(
    fit: Model, outcomes: Any, rows: Integers, folds: Folds, troubles: Troubles, rescale: Rescale | None = None
) -> HeldOut:
    """Cross-validate on the fit's `rows`; `outcomes` are those of all its rows."""
    observed = outcomes[rows]
    baseline = _baselines(observed, fit.classes, folds)
    quick = None
    if rescale is None and len(rows) == len(outcomes):
        ids = np.empty_like(folds.ids)
        ids[rows] = folds.ids
        quick = linear_shortcut(fit, Folds(ids, folds.count, folds.in_order))
    result = HeldOut(observed, np.full(baseline.shape, np.nan) if quick is None else quick[rows], baseline)
    pending = np.bincount(folds.ids[~result.scorable], minlength=1)
    for fold in progress((np.flatnonzero(pending[1:]) + 1).tolist(), "cross-validation"):
        with withheld_warnings() as caught, np.errstate(all="ignore"):
            try:
                _predict_fold(fit, rows, *folds.split(fold), result, troubles, rescale)
            except _FAULTS_OF_A_FOLD as error:
                troubles.failures.append(str(error))
        troubles.hear(caught)
    return result


def _baselines(observed: Any, classes: tuple[str, ...] | None, folds: Folds) -> Floats:
    columns = [observed] if classes is None else [observed == code for code in range(len(classes))]
    totals = np.array([np.bincount(folds.ids, column, folds.count + 1) for column in columns]).T
    means = folds.training_totals(totals) / np.maximum(folds.training_totals(folds.sizes), 1)[:, None]
    return (means[:, 0] if classes is None else means).take(folds.ids, axis=0)


def _predict_fold(
    fit: Model,
    rows: Integers,
    training: Integers,
    held: Integers,
    result: HeldOut,
    troubles: Troubles,
    rescale: Rescale | None,
) -> None:
    refit, new = fit.refit_rows(rows[training]), fit.rows_at(rows[held])
    try:
        expected = refit.expected(new)
    except DataError:
        unseen = _has_new_level(refit, new, len(held), troubles)
        if not unseen.any():
            raise
        if unseen.all():
            return
        held = held[~unseen]
        new = fit.rows_at(rows[held])
        expected = refit.expected(new)
    if fit.classes != refit.classes:
        expected = _in_classes(expected, refit.classes, fit.classes)
    if fit.classes is None and _learns_its_response(refit):
        result.observed[held] = outcomes_of(refit.observed(new))
        result.baseline[held] = baseline_of(outcomes_of(refit.observed()), None)
    result.expected[held] = expected if rescale is None else rescale(refit, expected)


def _has_new_level(refit: Model, new: Any, count: int, troubles: Troubles) -> Booleans:
    unseen, frame = np.zeros(count, bool), refit.frame
    if frame is None:
        return unseen
    for label, levels in getattr(refit, "_training", refit).design.levels.items():
        value = as_factor(new.evaluate(frame.terms.variables[label], new.environment(frame.learned)))
        known = set(levels)
        if absent := [code for code, level in enumerate(value.levels) if level not in known]:
            troubles.new_levels.setdefault(label, {}).update(dict.fromkeys(value.levels[code] for code in absent))
            unseen |= np.isin(value.codes, absent)
    return unseen


def _in_classes(probabilities: Floats, known: tuple[str, ...] | None, classes: tuple[str, ...] | None) -> Floats:
    """A class that the training rows lack has no chance."""
    if classes is None:  # proportions that happened to be all 0 or 1
        return probabilities[:, 1]
    if known is None or not set(known) <= set(classes):
        raise DataError(f"the training rows do not have the classes {quoted(classes)}")
    widened = np.zeros((len(probabilities), len(classes))) * probabilities[:, :1]
    widened[:, [classes.index(name) for name in known]] = probabilities
    return widened


def _learns_its_response(fit: Model) -> bool:
    """As scale(y) does, whose units then differ from fold to fold."""
    frame = fit.frame
    return frame is not None and any(key in str(frame.terms.response) for key in frame.learned)
