"""Covariances of the coefficients that survive unequal variances, and what all sandwich estimators share.

Each is summed from the rows' pulls on the coefficients, not as bread, meat and bread, in which variances can cancel.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import checked, match_option
from pyreg.base.arrays import Floats
from pyreg.base.errors import DataWarning, FitError, warn
from pyreg.base.labels import label_index
from pyreg.fit.capabilities import HasOwnSandwich, HasScores
from pyreg.fit.model import Model, need
from pyreg.fit.predictors import Predictor, prior_weights
from pyreg.fit.regression import HasInfluence
from pyreg.inference.influence.measures import leverage
from pyreg.inference.requirements import with_residual_df
from pyreg.numerics.blocks import Block
from pyreg.numerics.least_squares import MOST_INFLATION, Solution
from pyreg.report.tables import RMatrix

TYPES = ("HC3", "const", "HC", "HC0", "HC1", "HC2", "HC4", "HC4m", "HC5")
# A block's scores, and how many of them are undefined.
Scores = Callable[[Block], tuple[Floats, int]]


@checked
def vcovHC(x: Model, type: str | None = None, *, method: str | None = None, cluster: str | None = None) -> pd.DataFrame:
    """The covariance of the estimable coefficients when the errors' variances differ.

    `type` is "HC0" (White's, also "HC"), "HC1" (Stata's), "HC2", "HC3" (the default), "HC4", "HC4m", "HC5" or
    "const". Rows of weight zero count as absent. For a fit from `plm` the default is "HC0" with `method="arellano"`,
    which clusters by individual (`cluster="group"`) or by "time"; "white1" and "white2" do not cluster.

    >>> vcovHC(lm("mpg ~ wt", data("mtcars")), type="HC1").round(3)["wt"].tolist()
    [-1.393, 0.428]
    """
    scored = need_scores(x, "vcovHC")
    options = {name: value for name, value in (("method", method), ("cluster", cluster)) if value is not None}
    if options.keys() - set(getattr(scored, "sandwich_options", ())):
        raise scored.lacks("the panel that method= and cluster= of vcovHC() need; for clusters, use vcovCL()")
    if isinstance(scored, HasOwnSandwich):
        return scored.own_sandwich(type, **options)
    kind = match_option("type", "HC3" if type is None else type, TYPES)
    if kind in ("HC", "HC0", "HC1"):
        rows = scored_count(scored)
        return labelled(scored, white_covariance(scored) * (rows / (rows - scored.rank) if kind == "HC1" else 1))
    if not isinstance(fit := scored, HasInfluence):
        raise fit.lacks(f'the leverages that {kind} needs; use type="HC1"')
    if kind == "const":
        squares = fit.source.total(partial(_squared_scores, fit.predictor))
        return labelled(fit, squares / fit.df_residual * _summed_pulls(fit, _counted)[0])

    mean_hat, most = fit.rank / fit.nobs() or 1, 4.0
    if kind == "HC5":
        most = max(most, 0.7 * fit.source.total(partial(_most_leverage, fit.predictor, fit.solution), max) / mean_hat)
    covariance, pinned = _summed_pulls(
        fit, partial(_inflated_scores, fit.predictor, fit.solution, kind, mean_hat, most)
    )
    if pinned:
        warn(
            f"{kind} is undefined, as {pinned} of the rows have leverage one (such as the only row of a level); "
            'hatvalues(fit) shows which. Drop them, or use type="HC1"',
            DataWarning,
        )
    return labelled(fit, covariance * np.nan if pinned else covariance)


@checked
def sandwich(x: Model, *, adjust: bool = False) -> pd.DataFrame:
    """The plain sandwich covariance, HC0; `adjust` scales it by n / (n - k), which gives HC1.

    >>> sandwich(glm("breaks ~ wool", poisson, data("warpbreaks"))).round(4)["woolB"].tolist()
    [-0.0093, 0.0141]
    """
    return vcovHC(need_scores(x, "sandwich"), "HC1" if adjust else "HC0")


@checked
def vcovOPG(x: Model, adjust: bool = False) -> pd.DataFrame:
    """The inverse of the scores' outer product, which estimates the covariance of a fit by maximum likelihood.

    >>> vcovOPG(glm("breaks ~ wool", poisson, data("warpbreaks"))).round(5)["woolB"].tolist()
    [-0.00015, 0.0006]
    """
    fit = need_scores(x, "vcovOPG")
    bread, rows = fit.bread() / fit.frame.rows, scored_count(fit)
    pulls = white_covariance(fit)
    sizes = np.sqrt(pulls.diagonal())
    if not sizes.all() or np.linalg.matrix_rank(pulls / np.outer(sizes, sizes)) < len(pulls):
        raise FitError("the scores are collinear, so their outer product has no inverse")
    return labelled(fit, bread @ np.linalg.solve(pulls, bread) * (rows / (rows - fit.rank) if adjust else 1))


def need_scores(model: Model, verb: str) -> HasScores:
    return with_residual_df(need(model, HasScores, verb), verb, 1)


def scored_count(fit: HasScores) -> int:
    """The rows that have weight, each counted once whatever that weight is."""
    return fit.nobs() if isinstance(fit, HasInfluence) else int(np.count_nonzero(fit.weights_or_ones()))


def labelled(fit: HasScores, covariance: Floats) -> pd.DataFrame:
    """A covariance of the parameters, under their names."""
    names = label_index(fit.parameter_names)
    return RMatrix((covariance + covariance.T) / 2, index=names, columns=names, copy=False)


def white_covariance(fit: HasScores) -> Floats:
    """The cross-products of the rows' pulls."""
    if isinstance(fit, HasInfluence):
        return _summed_pulls(fit, partial(_plain_scores, fit.predictor))[0]
    to_pull = fit.score_to_pull().T
    return np.sum([pulls.T @ pulls for pulls in (scores @ to_pull for scores in fit.score_blocks())], axis=0)


def _summed_pulls(fit: HasInfluence, scores: Scores) -> tuple[Floats, int]:
    """The cross-products of the pulls under these scores, and the number of rows for which those are undefined."""
    with fit.steady_blas():
        transform = fit.solution.whitener() @ fit.score_to_pull().T
        if fit.source.has_cell_codes and fit.solution.inflation < MOST_INFLATION:
            # A wide factor's columns are not spelt out, unless a variance turns out to be a small difference.
            meat, undefined = fit.source.total(partial(_meat, scores))
            covariance = transform.T @ meat @ transform
            sizes = np.einsum("ij,ij,i->j", transform, transform, meat.diagonal())
            if undefined or (sizes <= MOST_INFLATION * covariance.diagonal()).all():
                return covariance, undefined
            del meat, covariance
        return fit.source.densified().total(partial(_pull_products, scores, transform))


def _meat(scores: Scores, block: Block) -> tuple[Floats, int]:
    values, undefined = scores(block)
    return block.gram(values, values**2)[:-1, :-1], undefined


def _pull_products(scores: Scores, transform: Floats, block: Block) -> tuple[Floats, int]:
    values, undefined = scores(block)
    rows = block.times(transform)
    rows *= values[:, None]
    return rows.T @ rows, undefined


def _plain_scores(predictor: Predictor, block: Block) -> tuple[Floats, int]:
    return predictor.scores(block), 0


def _counted(block: Block) -> tuple[Floats, int]:
    return np.sign(prior_weights(block)), 0


def _squared_scores(predictor: Predictor, block: Block) -> float:
    scores = predictor.scores(block)
    return float(scores @ scores)


def _most_leverage(predictor: Predictor, solution: Solution, block: Block) -> float:
    return float(leverage(predictor, solution, block).max(initial=0))


def _inflated_scores(
    predictor: Predictor, solution: Solution, kind: str, mean_hat: float, most: float, block: Block
) -> tuple[Floats, int]:
    """The scores, each square divided by a power of one less its leverage; and the rows of leverage one."""
    hat = leverage(predictor, solution, block)
    pinned = hat == 1
    if kind in ("HC2", "HC3"):
        power: Any = 1 if kind == "HC2" else 2
    elif kind == "HC4m":
        power = np.minimum(hat / mean_hat, 1) + np.minimum(hat / mean_hat, 1.5)
    else:
        power = np.minimum(hat / mean_hat, most) / (2 if kind == "HC5" else 1)
    return predictor.scores(block) / (1 - hat + pinned) ** (power / 2), int(np.count_nonzero(pinned))
