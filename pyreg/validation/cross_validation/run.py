"""Cross-validation of any model, or of several on the same folds."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pyreg.base.arguments import checked, quoted
from pyreg.base.arrays import Integers
from pyreg.base.call_site import name_of
from pyreg.base.errors import ArgumentError, ComparisonWarning, DataError, DataWarning, FitError, warn
from pyreg.base.progress import progress
from pyreg.fit.call import function_of
from pyreg.fit.model import Model
from pyreg.validation.cross_validation.folds import Folds, plan_folds, shared_rows
from pyreg.validation.cross_validation.refits import HeldOut, Troubles, hold_out
from pyreg.validation.cross_validation.result import CrossValidation
from pyreg.validation.metrics.scores import event_code, scoring_notes
from pyreg.validation.metrics.sums import outcomes_of
from pyreg.validation.rows import check_model, response_of


@checked
def cross_validate(
    fit: Model | Sequence[Model] | Mapping[Any, Model],
    k: int | None = None,
    group: Any = None,
    time: Any = None,
    repeats: int = 1,
    *,
    event: Any = None,
) -> CrossValidation:
    """Predict every row from a refit that has not seen it. A list or dict of fits is scored on the same folds.

    Transforms, a search by `step` and the lambda of `cv_glmnet` are all learned again in each fold. There are `k`
    folds: by default 10, or as many as the rows allow. After `set_seed` they are R's
    `sample(rep(1:k, length.out = n))`, drawn anew for each of the `repeats`; `k=n` leaves out one row at a time.

    `group` and `time` are a column's name, R code or an array. A group stays in one fold. Time is cut into k + 1
    periods, never between equal times, and each but the first is predicted from those before it.

    A row with a level that its training rows lack gets NaN and a warning, and then counts for none of the fits. The
    result has `.metrics` (see `metrics`, also for `event`), `.fold_metrics`, `.predictions`, `.folds` and `.plot()`.
    AUC is the mean over the folds that hold more than one class, so leaving out one row at a time gives none.

    >>> cars = data("mtcars")
    >>> fits = {degree: lm(f"mpg ~ poly(hp, {degree})", cars) for degree in (1, 2, 3)}
    >>> cross_validate(fits, k=32).metrics.RMSE.round(2).to_dict()
    {1: 4.15, 2: 3.25, 3: 3.25}
    """
    fits = named_fits("cross_validate", fit)
    models = list(fits.values())
    code, observed = event_code(models[0], event), [each.observed() for each in models]
    outcomes, rows = list(map(outcomes_of, observed)), shared_rows(models, [each.index for each in observed])
    _check_same_outcomes(models, outcomes, rows)
    plans = plan_folds(models[0], observed[0].index, rows[0], k, group, time, repeats)
    troubles = {name: Troubles() for name in fits}
    jobs = [(*job, folds) for job in zip(fits, outcomes, rows, strict=True) for folds in plans]
    results: dict[Any, list[HeldOut]] = {name: [] for name in fits}
    for name, own_outcomes, own_rows, folds in progress(jobs, "models and repeats"):
        results[name].append(hold_out(fits[name], own_outcomes, own_rows, folds, troubles[name]))
    _tell_of_troubles(troubles, results, plans)
    return CrossValidation(
        results,
        plans,
        observed[0].index[rows[0]],
        models[0].classes,
        code,
        _heading(plans, group, time),
        scoring_notes(models, code),
        several=not isinstance(fit, Model),
    )


def named_fits(verb: str, given: Any) -> dict[Any, Model]:
    """Fits under their keys, the caller's variables or their formulas: the first of these that tells them apart."""
    fits = list(given.values() if isinstance(given, Mapping) else given if isinstance(given, list | tuple) else [given])
    if not fits:
        raise ArgumentError(f"{verb}() needs at least one fit")
    for fit in fits:
        check_model(verb, fit)
    if isinstance(given, Mapping):
        return dict(given)
    names = [name_of(fit) for fit in fits]
    if not all(name.isidentifier() for name in names):
        frames = (fit.frame for fit in fits)
        names = ["y ~ x" if frame is None else " ".join(str(frame.inputs.formula).split()) for frame in frames]
    if len(set(names)) < len(fits) or max(map(len, names)) > 40:
        names = [f"{function_of(fit)} {place}" for place, fit in enumerate(fits, 1)]
    return dict(zip(names, fits, strict=True))


def same_outcomes(first: Any, second: Any) -> bool:
    """Whether two fits' outcomes are the same classes, or the same numbers but for rounding."""
    if first.dtype.kind != second.dtype.kind:
        return False
    return np.array_equal(first, second) or bool(np.abs(first - second).max() <= 1e-9 * np.ptp(first))


def _check_same_outcomes(fits: Sequence[Model], outcomes: Sequence[Any], rows: Sequence[Integers]) -> None:
    if not len(rows[0]):
        raise DataError("these fits have no rows in common, so they cannot share folds; fit them to the same data")
    if not all(same_outcomes(outcomes[0][rows[0]], y[own]) for y, own in zip(outcomes[1:], rows[1:], strict=True)):
        responses = dict.fromkeys(map(response_of, fits))
        if len({fit.classes is None for fit in fits}) > 1:
            raise DataError("some of these fits predict classes and some numbers; cross-validate each kind apart")
        if len(responses) > 1:
            raise DataError(
                f"these fits have different responses ({quoted(responses)}), so their errors cannot be compared; "
                "compare() puts y and log(y) on one scale"
            )
        raise DataError(f"these fits differ in the values of {quoted(responses)}; fit them to the same data")
    if len(rows[0]) < (most := max(map(len, outcomes))):
        message = f"the fits use different rows, so all are cross-validated on the {len(rows[0])} they share"
        warn(f"{message}, of up to {most}", ComparisonWarning)


def _tell_of_troubles(
    troubles: Mapping[Any, Troubles], results: Mapping[Any, list[HeldOut]], plans: Sequence[Folds]
) -> None:
    losses: dict[Any, str] = {}
    heard: dict[Any, str] = {}
    wanted = sum(len(folds.ids) - folds.sizes[0] for folds in plans)
    for name, own in troubles.items():
        causes = own.causes()
        if lost := wanted - sum(np.count_nonzero(result.scorable) for result in results[name]):
            if lost == wanted:
                raise FitError(f"no held-out row can be predicted by {name}: {causes}")
            losses[name] = f"{lost} of the {wanted} held-out predictions of {name} are NaN, because {causes}"
        for category, count in own.warned.items():
            heard.setdefault(category, f"in {count} of the refits of {name}: {own.first_warnings[category]}")
    if losses:
        more = f" (so are some of {quoted(list(losses)[1:])})" if len(losses) > 1 else ""
        warn(f"{next(iter(losses.values()))}{more}; those rows are left out of the metrics", DataWarning)
    for category, message in heard.items():
        warn(message, category)


def _heading(plans: Sequence[Folds], group: Any, time: Any) -> str:
    folds = plans[0]
    kind = "Leave-one-out" if folds.count == len(folds.ids) else f"{folds.count}-fold"
    heading = f"{kind} cross-validation on {len(folds.ids)} rows"
    if group is not None:
        heading += f", grouped by {group}" if isinstance(group, str) else ", grouped"
    if time is not None:
        heading += f", forward in {time if isinstance(time, str) else 'time'}; the first {folds.sizes[0]} only train"
    return heading + (f", repeated {len(plans)} times" if len(plans) > 1 else "")
