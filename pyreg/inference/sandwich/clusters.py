"""Covariances of the coefficients when the errors within a cluster are correlated."""

from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import checked, match_option
from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import DataError, FitError
from pyreg.fit.regression import Predictor, Regression, prior_weights
from pyreg.fit.requirements import need_regression
from pyreg.fit.variables import variables_on_rows
from pyreg.inference.influence.measures import change_transform
from pyreg.inference.sandwich.white import labelled, scored_rows, white_covariance
from pyreg.numerics.blocks import Block

__all__ = ["vcovCL"]


@checked
def vcovCL(
    x: Any,
    cluster: Any = None,
    type: str | None = None,
    *,
    fix: bool = False,
    cadjust: bool = True,
    multi0: bool = False,
) -> pd.DataFrame:
    """The clustered covariance of the estimable coefficients.

    `cluster` is a formula such as "~ firm" or "~ firm + year", a vector, or a frame or list of vectors; without it,
    each row is a cluster. `type` is "HC0" to "HC3": by default "HC1" for lm and "HC0" for glm. `cadjust` scales by
    G / (G - 1) for G clusters. With several variables, `multi0` takes White's estimate for their full intersection,
    and `fix` raises negative eigenvalues to zero.

    >>> vcovCL(lm("mpg ~ wt", data("mtcars")), cluster="~ carb").round(3)["wt"].tolist()
    [-2.651, 0.718]
    """
    fit = need_regression(x, "vcovCL", 1)
    default = "HC1" if fit.family is None else "HC0"
    kind = match_option("type", default if type is None else type, ("HC", "HC0", "HC1", "HC2", "HC3"))
    if cluster is None:
        ways = [np.arange(fit.source.rows)]
    else:
        values = variables_on_rows(fit.frame, cluster, "cluster")
        ways = [pd.factorize(getattr(value, "codes", value))[0] for value in values]
    groupings = [chosen for count in range(len(ways)) for chosen in combinations(ways, count + 1)]
    ends_plainly = multi0 and len(ways) > 1
    with fit.steady_blas():
        total: Any = sum(
            (-1) ** (len(chosen) + 1) * _one_way(fit, _intersection(chosen), kind, cadjust)
            for chosen in groupings[: len(groupings) - ends_plainly]
        )
    if kind == "HC1":
        total = total * (fit.nobs() - 1) / fit.df_residual
    if ends_plainly:
        total = total + (-1) ** (len(ways) + 1) * white_covariance(fit)
    covariance = labelled(fit, total)
    if fix:
        sizes, directions = np.linalg.eigh(covariance.to_numpy())
        if (sizes < 0).any():
            covariance[:] = (directions * np.maximum(sizes, 0)) @ directions.T
    return covariance


def _intersection(ways: tuple[Integers, ...]) -> Integers:
    codes = ways[0]
    for other in ways[1:]:
        codes = pd.factorize(codes * (other.max() + 1) + other)[0]
    return codes


def _one_way(fit: Regression, codes: Integers, kind: str, cadjust: bool) -> Floats:
    has_idle_rows = fit.weighted_rows < fit.source.rows
    count = np.count_nonzero(np.bincount(codes, fit.source.collect(prior_weights) if has_idle_rows else None))
    if count < 2:
        raise DataError("cluster= has the same value on every row, but at least 2 clusters are needed")
    factor = count / (count - 1) if cadjust else 1.0
    if kind in ("HC2", "HC3"):
        sums = _corrected_sums(fit, codes, kind) @ fit.covariance_root[fit.solution.kept].T
        return sums.T @ sums * (factor * (count - 1) / count)
    if count == fit.nobs():
        return white_covariance(fit) * factor
    sums, start = np.zeros((fit.rank, codes.max() + 1)), 0
    for scores in fit.source.densified().map(partial(scored_rows, fit.predictor, change_transform(fit, scaled=False))):
        for total, column in zip(sums, scores.T, strict=True):
            np.add.at(total, codes[start : start + len(scores)], column)
        start += len(scores)
    return sums @ sums.T * factor


def _corrected_sums(fit: Regression, codes: Integers, kind: str) -> Floats:
    """Each cluster's summed scores, after a power of I - H on its rows (Bell and McCaffrey, 2002).

    A cluster's block of H has the rank of the model at most, so its power comes from a p-by-p eigenproblem.
    """
    table = fit.source.densified().collect(partial(_whitened_with_scores, fit.predictor, fit.solution.whitener()))
    order, sizes = np.argsort(codes, kind="stable"), np.bincount(codes)
    starts, sums = np.cumsum(sizes) - sizes, []
    for size in np.unique(sizes):
        clusters = table[order[starts[sizes == size, None] + np.arange(size)]]
        rows, roots, scores = clusters[..., :-2], clusters[..., -2:-1], clusters[..., -1:]
        basis = rows * roots
        if size < fit.rank:  # Then the cluster's own rows give the smaller eigenproblem.
            shares, vectors = np.linalg.eigh(basis @ basis.mT)
            middle = (vectors * _excess(shares, kind)[:, None]) @ vectors.mT
            pull = basis.mT @ (middle @ (roots * scores))
        else:
            shares, vectors = np.linalg.eigh(basis.mT @ basis)
            pull = vectors @ (_excess(shares, kind)[..., None] * (vectors.mT @ (basis.mT @ (roots * scores))))
        sums.append((rows.mT @ (scores + rows @ pull))[..., 0])
    return np.concatenate(sums)


def _excess(shares: Floats, kind: str) -> Floats:
    """(f(h) - 1) / h, where f(h) is 1 / sqrt(1 - h) for HC2 and 1 / (1 - h) for HC3."""
    if shares.max(initial=0) > 1 - 1e-10:
        raise FitError(
            f"{kind} is undefined, as a cluster alone decides a coefficient (such as its own dummy); "
            'use type="HC1", or drop that term'
        )
    rest = 1 - shares
    return 1 / (rest if kind == "HC3" else rest + np.sqrt(rest))


def _whitened_with_scores(predictor: Predictor, whitener: Floats, block: Block) -> Floats:
    weights = predictor.working_weights(block)
    roots = np.ones(block.rows) if weights is None else np.sqrt(weights)
    return np.column_stack([block.times(whitener), roots, predictor.scores(block)])
