"""What the regressions on a censored response share."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NoReturn, Self

import numpy as np
import pandas as pd
from scipy.linalg import lapack

from pyreg.base.arguments import check_count, check_positive, checked, quoted
from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import ArgumentError
from pyreg.base.labels import label_index
from pyreg.design.frame import Frame
from pyreg.design.inputs import Inputs
from pyreg.design.sources import matrix_of
from pyreg.fit.call import CallLine
from pyreg.fit.capabilities import HasLikelihood, HasLinearPredictor, HasScores, HasSubmodels
from pyreg.fit.rules import GroupKeys
from pyreg.fit.submodels.scores import Columns, Score, Submodels
from pyreg.language.deparse import deparse
from pyreg.language.terms import Formula
from pyreg.models.fit import Fit
from pyreg.models.survival.groups import SURVIVAL, by_cluster, group_code, special_labels
from pyreg.models.survival.pairs import Pairs
from pyreg.numerics.newton import Stopping
from pyreg.report.settings import SETTINGS
from pyreg.report.tables import RMatrix
from pyreg.values.kinds import Factor

# A column is aliased if earlier ones leave it less than this share of its sum of squares.
_LEAST_SHARE = 1e-11
_BLOCK_CELLS = 60_000


class CensoredFit(Fit, HasLinearPredictor, HasLikelihood, HasScores, HasSubmodels):
    """A subclass sets `_naive` and `_variance`, the covariances of the `parameters` by the model and as reported."""

    gives = "censored times"
    grammar = SURVIVAL
    heads_tests_with_response = False
    is_censored = True
    plumbing = """pairs_on rows_on shown_call is_robust strata_factor clusters term_shares with_aliased strata_keys
        stored_rule is_censored"""
    strata_factor: Factor | None
    clusters: Integers | None
    is_robust: bool
    _naive: Floats
    _variance: Floats

    @classmethod
    def build(cls, inputs: Inputs, call: CallLine, **options: Any) -> Self:
        codes = {name: group_code(name, options[name]) for name in ("id", "cluster") if options.get(name) is not None}
        if codes:
            inputs = replace(inputs, required=(*inputs.required, *codes.values())).capturing(*codes.values())
            call = call.changed({name: deparse(node) for name, node in codes.items()})
        return super().build(inputs, call, **options)

    def shown_call(self) -> CallLine:
        """R moves a `cluster` term from the formula to an argument."""
        if not (labels := special_labels(self.frame, "cluster")):
            return self.call
        terms = replace(self.terms, specials=tuple(x for x in self.terms.specials if x.node.function != "cluster"))
        formula: Formula = terms.with_terms(terms.terms, terms.variables)
        return self.call.changed({"formula": formula, "cluster": labels[0][0]})

    def observed(self, newdata: Any = None) -> NoReturn:
        raise self.lacks("errors to score, as its response is censored; concordance(fit, newdata=) scores new rows")

    def refit_rows(self, positions: Integers) -> NoReturn:
        self.observed()

    def response_key(self) -> pd.Series:
        columns: Any = self.frame.response
        return self.frame.label(exact_product(columns.values, np.pi ** np.arange(columns.values.shape[1])))

    def rows_on(self, frame: Frame) -> Floats:
        """The model matrix, with NaN where a new row is incomplete."""
        x = matrix_of(frame, self.design)
        if frame.incomplete is not None:
            x = np.where(frame.incomplete[:, None], np.nan, x)
        return x

    def pairs_on(self, frame: Frame) -> Pairs:
        """The pairs of a frame's rows that the fit puts in order."""
        raise NotImplementedError

    def strata_keys(self) -> GroupKeys | None:
        if self.strata_factor is None:
            return None
        labels = [label for labels in special_labels(self.frame, "strata") for label in labels]
        return GroupKeys.of(", ".join(labels), self.frame, labels, self.strata_factor.codes)

    def term_shares(self, x: Floats) -> tuple[Floats, Floats]:
        """Each term's part of the linear predictor, and its standard error, from the columns that are not aliased."""
        assign, covariance = self.design.assign[~np.isnan(self.estimates)], self.parameter_covariance()
        shares, errors = np.zeros((2, len(x), len(self.terms.labels)))
        for term in range(shares.shape[1]):
            own = np.flatnonzero(assign == term + 1)
            shares[:, term] = x[:, own] @ self.parameters[own]
            errors[:, term] = errors_of(x[:, own], covariance[np.ix_(own, own)])
        return shares, errors

    def with_aliased(self, covariance: Floats) -> Floats:
        """A covariance of the `parameters` with zeros, as R has them, for the aliased coefficients."""
        kept = np.append(~np.isnan(self.estimates), np.ones(len(covariance) - np.isfinite(self.estimates).sum(), bool))
        whole = np.zeros((len(kept),) * 2)
        whole[np.ix_(kept, kept)] = covariance
        return whole

    def parameter_covariance(self) -> Floats:
        return self._variance.copy()

    def covariance(self) -> Floats:
        count, gaps = len(self.estimates), 0 * self.estimates
        return self.with_aliased(self._variance)[:count, :count] + gaps + gaps[:, None]

    @checked
    def vcov(self, complete: bool = True) -> pd.DataFrame:
        """The covariance of the coefficients and any log scales; as in R, an aliased coefficient has zeros."""
        scales = self.parameter_names[np.isfinite(self.estimates).sum() :]
        names = label_index([*self.coefficient_names, *scales] if complete else self.parameter_names)
        return RMatrix(self.with_aliased(self._variance) if complete else self._variance.copy(), names, names)

    def bread(self) -> Floats:
        return self.frame.rows * self._naive

    def _sandwich(self) -> Floats:
        pulls = by_cluster(self.estfun(), self.clusters) @ self._naive
        return pulls.T @ pulls


class RefittedSubmodels(Submodels):
    """`maximum` gives the log likelihood and the number of parameters on some columns."""

    def __init__(self, maximum: Callable[[list[int]], tuple[float, int]], rows: int) -> None:
        self.maximum, self.rows = maximum, rows

    def score(self, columns: Columns) -> Score:
        loglik, rank = self.maximum(list(columns))
        return Score(-2 * loglik, rank, -2 * loglik)


def stopping_from(control: Any, default: Stopping, count: Sequence[str], tolerance: str) -> Stopping:
    """Read `control=`, a dict with any of the names for the `count` of iterations and for their `tolerance`."""
    given = {str(name).replace(".", "_"): x for name, x in control.items()} if isinstance(control, dict) else {}
    if not isinstance(control, dict | None) or given.keys() - {*count, tolerance}:
        raise ArgumentError(f"control= should be a dict with any of {quoted([*count, tolerance])}")
    most = next((check_count(name, given[name], 0) for name in count if name in given), default.maxit)
    return Stopping(most, check_positive(tolerance, given.get(tolerance, default.reltol)))


def starting_values(init: Any, *sizes: int) -> Floats:
    try:
        values = np.atleast_1d(np.array(init, dtype=float))
    except (TypeError, ValueError):
        values = np.array([np.nan])
    if values.ndim > 1 or len(values) not in sizes or not np.isfinite(values).all():
        raise ArgumentError(f"init= should be {sizes[0]} finite numbers, one for each coefficient")
    return values


def independent_columns(information: Floats, sizes: Floats) -> Integers:
    """From left to right, the columns that earlier ones do not determine; `sizes` are their sums of squares."""
    root, failed = lapack.dpotrf(information) if len(information) else (information, False)
    if not failed and (root.diagonal() ** 2 > _LEAST_SHARE * sizes).all():
        return np.arange(len(sizes))
    left, kept = information.copy(), []
    for j in range(len(left)):
        if left[j, j] > _LEAST_SHARE * sizes[j]:
            kept.append(j)
            left[j + 1 :, j + 1 :] -= np.outer(left[j + 1 :, j], left[j, j + 1 :] / left[j, j])
    return np.array(kept, np.intp)


def cross_products(x: Floats, weights: Floats) -> Floats:
    """X'WX, a few rows at a time so that the weighted copy stays in the cache."""
    total, step = np.zeros((x.shape[1],) * 2), max(_BLOCK_CELLS // max(x.shape[1], 1), 500)
    for begin in range(0, len(x), step):
        rows = x[begin : begin + step]
        total += (rows.T * weights[begin : begin + step]) @ rows
    return total


def inverse(information: Floats) -> Floats:
    """The inverse of a covariance or an information, whose columns may be in very different units."""
    if not len(information):
        return information
    root, solution, failed = lapack.dposv(information, np.eye(len(information)))
    if not failed and (root.diagonal() ** 2 > _LEAST_SHARE * information.diagonal()).all():
        return (solution + solution.T) / 2
    scales = np.sqrt(np.abs(information.diagonal()))
    scales = np.outer(*[np.where(scales > 0, scales, 1)] * 2)
    return np.linalg.pinv(information / scales, 1e-14, hermitian=True) / scales


def exact_product(x: Floats, coefficients: Floats) -> Floats:
    """X times the coefficients, in which equal rows give equal numbers; BLAS does not promise that."""
    total = np.zeros(len(x))
    for column, coefficient in zip(x.T, coefficients, strict=True):
        total += column * coefficient
    return total


def errors_of(rows: Floats, covariance: Floats) -> Floats:
    """The standard error of each row's combination of the parameters."""
    return np.sqrt(np.einsum("ij,ij->i", rows @ covariance, rows).clip(0))


def digits_less(fewer: int) -> int:
    """Where R's other reports keep three digits whatever the option says, some of survival's go down to one."""
    return max(1, SETTINGS.digits - fewer)


def missing_note(omitted: int) -> str:
    return f"{omitted} observation{'s' * (omitted > 1)} deleted due to missingness"
