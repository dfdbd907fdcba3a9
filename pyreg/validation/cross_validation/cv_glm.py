"""The cross-validated prediction error of a linear or generalised linear model, as in R's boot package."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from pyreg.base.arguments import check_count, checked
from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import ArgumentError, DataError, DataWarning, UnsupportedError, warn, withheld_warnings
from pyreg.base.progress import progress
from pyreg.base.type_names import type_name
from pyreg.design.inputs import is_code
from pyreg.distributions.random.indices import sample_positions
from pyreg.fit.call import CallLine, record_call
from pyreg.fit.model import Model, need
from pyreg.fit.regression import HasInfluence, HasSumsOfSquares
from pyreg.language.evaluate import is_rowwise
from pyreg.report.base import Report
from pyreg.report.fits import list_lines, named_numbers

Cost = Callable[[Floats, Floats], float]
# Learned from other rows, these span the same columns: the first kind anywhere, the second beside an intercept.
_RELABELLING = ("factor", "as.factor", "ordered", "as.ordered", "relevel")
_SHIFTING = ("poly", "scale")
_MOST_LEVERAGE = 1 - 1e-6


@dataclass(repr=False, eq=False)
class CrossValidatedError(Report):
    """`delta` is the estimate of the prediction error, and then the same adjusted for training on fewer rows."""

    call: CallLine
    K: int
    delta: Floats

    def lines(self) -> list[str]:
        return [
            "$call",
            repr(self.call),
            "",
            *list_lines({"K": self.K}),
            "$delta",
            named_numbers(None, self.delta.tolist()),
            "",
        ]


@checked
def cv_glm(data: Any, glmfit: HasInfluence, cost: Cost | None = None, K: int | None = None) -> CrossValidatedError:
    """The error of a `glm` or `lm` on `K` folds of `data`, by default leaving out one row at a time.

    `cost(observed, predicted)` takes two arrays, and is by default their mean squared difference. After `set_seed` the
    folds are R's. Transforms such as splines are learned again in each fold; a search by `step` is not, for which see
    `cross_validate`.

    >>> cars = data("mtcars")
    >>> cv_glm(cars, glm("mpg ~ wt", data=cars)).delta.round(3).tolist()
    [10.251, 10.225]
    """
    call = record_call("cv_glm", {"data": data, "glmfit": glmfit, "cost": cost, "K": K})
    if data is None or isinstance(data, Model):
        raise UnsupportedError("cv_glm() takes the data and then a fit from glm() or lm(); see also cross_validate()")
    glmfit = need(glmfit, HasInfluence, "cv_glm")
    if cost is not None and not callable(cost):
        raise ArgumentError(f"cost={cost!r} should be a function of observed and predicted values; K= sets the folds")
    with withheld_warnings() as heard:
        fit = glmfit.build(glmfit.frame.inputs.changed(data=data), glmfit.call, **glmfit.options)
        n = fit.frame.rows
        if n != fit.frame.data_rows:
            warn(f"the folds are drawn from the {n} rows that the fit uses, of {fit.frame.data_rows}", DataWarning)
        K = _fold_count(n, K)
        folds = sample_positions(K * -(-n // K), n) % K
        delta = _delta(fit, folds, n == K, cost)
    for category, message in {type(each): each for each in reversed(heard)}.items():  # one of a kind
        warn(str(message), category)
    return CrossValidatedError(call, K, delta)


def _fold_count(n: int, K: Any) -> int:
    """The nearest number of folds that can be of nearly one size."""
    if n < 2 or (K is not None and check_count("K", K, 2) > n):
        raise ArgumentError(f"K={K!r} should be from 2 up to the number of rows, {n}")
    if K is None:
        return n
    possible = np.round(n / np.arange(1, n // 2 + 1))
    nearest = int(possible[np.abs(possible - K).argmin()])
    if nearest != K:
        warn(f"K has been set to {nearest}, so that the folds are of nearly one size", DataWarning)
    return nearest


def _delta(fit: HasInfluence, folds: Integers, one_by_one: bool, cost: Cost | None) -> Floats:
    """Equation 6.48 of Davison and Hinkley (1997)."""
    y, fitted = fit.source.outcome.y.astype(float), fit.source.collect(fit.predictor.mean)
    updates = _one_row_updates(fit, y - fitted) if one_by_one and has_closed_form(fit) else None
    if updates is None:
        refits = _refitted(fit, folds)
    elif cost is None:
        return _closed_delta(y - fitted, *updates)
    else:
        rows, pulls = updates
        refits = ((np.array([i]), fitted - rows @ pulls[i]) for i in progress(range(len(y)), "cross-validation"))
    held_out, optimism = 0.0, _cost_of(cost, y, fitted)
    for left_out, predicted in refits:
        share = len(left_out) / len(y)
        held_out += share * _cost_of(cost, y[left_out], predicted[left_out])
        optimism -= share * _cost_of(cost, y, predicted)
    return np.array([held_out, held_out + optimism])


def _refitted(fit: HasInfluence, folds: Integers) -> Iterator[tuple[Integers, Floats]]:
    """Each fold's rows, and the predictions for all rows of the model fitted without them."""
    every_row = fit.rows_at(np.arange(len(folds)))
    for fold in progress(np.unique(folds), "cross-validation"):
        left_out = folds == fold
        try:
            expected = fit.refit_rows(np.flatnonzero(~left_out)).expected(every_row)
        except DataError as error:
            label = fit.frame.labels[left_out.argmax()]
            raise DataError(f"the model fitted without the fold of row {label} fails: {error}") from None
        yield np.flatnonzero(left_out), expected if expected.ndim == 1 else expected[:, 1]


def has_closed_form(fit: HasInfluence) -> bool:
    """Whether a fit without one row is least squares on the same columns."""
    is_gaussian = fit.family is not None and (fit.family.family, fit.family.link) == ("gaussian", "identity")
    if not (is_gaussian or isinstance(fit, HasSumsOfSquares)):
        return False
    terms, inputs = fit.terms, fit.frame.inputs
    for key in fit.frame.learned:
        function = getattr(terms.variables.get(key), "function", None)
        alone = terms.intercept and [term for term in terms.terms if key in term] == [(key,)]
        if not (function in _RELABELLING or (function in _SHIFTING and alone)):
            return False
    nodes: list[Any] = [*terms.variables.values(), *filter(is_code, (inputs.weights, inputs.offset))]
    return all(map(is_rowwise, nodes))


def _one_row_updates(fit: HasInfluence, residuals: Floats) -> tuple[Floats, Floats] | None:
    """Leaving out row i lowers the fitted values by `rows @ pulls[i]`. None if some row alone fixes a coefficient."""
    whitener, weights = fit.solution.whitener(), fit.source.outcome.weights
    rows = fit.source.collect(lambda block: block.times(whitener))
    weights = np.ones(len(rows)) if weights is None else weights
    leverages = weights * np.einsum("ij,ij->i", rows, rows)
    if leverages.max() > _MOST_LEVERAGE:
        return None
    return rows, rows * (weights * residuals / (1 - leverages))[:, None]


def _closed_delta(residuals: Floats, rows: Floats, pulls: Floats) -> Floats:
    held_out = np.mean((residuals + np.einsum("ij,ij->i", rows, pulls)) ** 2)
    growth = 2 * pulls.sum(axis=0) @ (residuals @ rows) + np.sum((pulls.T @ pulls) * (rows.T @ rows))
    return np.array([held_out, held_out - growth / len(rows) ** 2])


def _cost_of(cost: Cost | None, observed: Floats, predicted: Floats) -> float:
    if cost is None:
        errors = observed - predicted
        return float(errors @ errors) / len(errors)
    value = cost(observed.copy(), predicted.copy())
    if not isinstance(value, Real):
        raise ArgumentError(f"cost= should return one number, such as a mean, not a {type_name(value)}")
    return float(value)
