"""Covariances of the coefficients when the errors within a cluster are correlated."""

from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import checked, match_option
from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import DataError, FitError
from pyreg.fit.capabilities import HasScores
from pyreg.fit.model import Model, need
from pyreg.fit.predictors import Predictor
from pyreg.fit.regression import HasDeviance, HasInfluence
from pyreg.fit.variables import variables_on_rows
from pyreg.inference.sandwich.white import labelled, need_scores, scored_count, white_covariance
from pyreg.numerics.blocks import Block
from pyreg.numerics.threads import one_blas_thread

CLUSTER_TYPES = ("HC", "HC0", "HC1", "HC2", "HC3")


@checked
def vcovCL(
    x: Model,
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
    fit = need_scores(x, "vcovCL")
    kind = match_option("type", fit.cluster_type if type is None else type, CLUSTER_TYPES)
    if cluster is None:
        ways = [np.arange(fit.frame.rows)]
    else:
        values = variables_on_rows(fit.frame, cluster, "cluster")
        ways = [pd.factorize(getattr(value, "codes", value))[0] for value in values]
    groupings = [chosen for count in range(len(ways)) for chosen in combinations(ways, count + 1)]
    ends_plainly = multi0 and len(ways) > 1
    with one_blas_thread():
        total: Any = sum(
            (-1) ** (len(chosen) + 1) * _one_way(fit, _intersection(chosen), kind, cadjust)
            for chosen in groupings[: len(groupings) - ends_plainly]
        )
    if kind == "HC1":
        total = total * (scored_count(fit) - 1) / (scored_count(fit) - fit.rank)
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


def _one_way(fit: HasScores, codes: Integers, kind: str, cadjust: bool) -> Floats:
    rows = scored_count(fit)
    count = np.count_nonzero(np.bincount(codes, fit.weights_or_ones() if rows < fit.frame.rows else None))
    if count < 2:
        raise DataError("cluster= has the same value on every row, but at least 2 clusters are needed")
    factor = count / (count - 1) if cadjust else 1.0
    if kind in ("HC2", "HC3"):
        pulls = _corrected_sums(need(fit, HasDeviance, f"{kind} of vcovCL"), codes, kind) @ fit.score_to_pull().T
        return pulls.T @ pulls * (factor * (count - 1) / count)
    if count == rows:
        return white_covariance(fit) * factor
    sums, start = np.zeros((fit.rank, codes.max() + 1)), 0
    for scores in fit.score_blocks():
        for total, column in zip(sums, scores.T, strict=True):
            np.add.at(total, codes[start : start + len(scores)], column)
        start += len(scores)
    pulls = fit.score_to_pull() @ sums
    return pulls @ pulls.T * factor


def _corrected_sums(fit: HasInfluence, codes: Integers, kind: str) -> Floats:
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
