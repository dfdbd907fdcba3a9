"""Covariances of the coefficients that survive unequal variances, and what all sandwich estimators share.

Each is summed from the rows' pulls on the coefficients, not as bread, meat and bread, in which variances can cancel.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import checked, match_option, quoted
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, DataWarning, warn
from pyreg.base.labels import label_index
from pyreg.design.encoding import Encoder
from pyreg.fit.capabilities import Fit
from pyreg.fit.regression import Predictor, Regression, prior_weights
from pyreg.fit.requirements import need_regression
from pyreg.inference.influence.measures import change_transform, estimable_names, leverage
from pyreg.numerics.blocks import Block
from pyreg.numerics.least_squares import MOST_INFLATION, Solution
from pyreg.report.tables import RMatrix

__all__ = ["sandwich", "vcovHC"]

_TYPES = ("HC3", "const", "HC", "HC0", "HC1", "HC2", "HC4", "HC4m", "HC5")
# A block's scores, and how many of them are undefined.
Scores = Callable[[Block], tuple[Floats, int]]


def vcovHC(x: Any, type: str = "HC3") -> pd.DataFrame:
    """The covariance of the estimable coefficients when the errors' variances differ.

    `type` is "HC0" (White's, also "HC"), "HC1" (Stata's), "HC2", "HC3", "HC4", "HC4m", "HC5" or "const". Rows of
    weight zero count as absent.

    >>> vcovHC(lm("mpg ~ wt", data("mtcars")), type="HC1").round(3)["wt"].tolist()
    [-1.393, 0.428]
    """
    fit, kind = need_regression(x, "vcovHC", 1), match_option("type", type, _TYPES)
    if kind == "const":
        squares = fit.source.total(partial(_squared_scores, fit.predictor))
        return labelled(fit, squares / fit.df_residual * _summed_pulls(fit, _counted)[0])
    if kind in ("HC", "HC0", "HC1"):
        return labelled(fit, white_covariance(fit) * (fit.nobs() / fit.df_residual if kind == "HC1" else 1))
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
def sandwich(x: Any, *, adjust: bool = False) -> pd.DataFrame:
    """The plain sandwich covariance, HC0; `adjust` scales it by n / (n - k), which gives HC1.

    >>> sandwich(glm("breaks ~ wool", poisson, data("warpbreaks"))).round(4)["woolB"].tolist()
    [-0.0093, 0.0141]
    """
    return vcovHC(need_regression(x, "sandwich", 1), "HC1" if adjust else "HC0")


def labelled(fit: Regression, covariance: Floats) -> pd.DataFrame:
    """A covariance of the estimable coefficients, under their names."""
    names = label_index(estimable_names(fit))
    return RMatrix((covariance + covariance.T) / 2, index=names, columns=names, copy=False)


def white_covariance(fit: Regression) -> Floats:
    """The cross-products of the rows' pulls."""
    return _summed_pulls(fit, partial(_plain_scores, fit.predictor))[0]


def scored_rows(predictor: Predictor, transform: Floats, block: Block) -> Floats:
    """Each row's estimating functions times `transform`; with `change_transform`, its pull on the coefficients."""
    rows = block.times(transform)
    rows *= predictor.scores(block)[:, None]
    return rows


def _summed_pulls(fit: Regression, scores: Scores) -> tuple[Floats, int]:
    """The cross-products of the pulls under these scores, and the number of rows for which those are undefined."""
    with fit.steady_blas():
        transform = change_transform(fit, scaled=False)
        if _has_cells(fit) and fit.solution.inflation < MOST_INFLATION:
            # A wide factor's columns are not spelt out, unless a variance turns out to be a small difference.
            meat, undefined = fit.source.total(partial(_meat, scores))
            covariance = transform.T @ meat @ transform
            sizes = np.einsum("ij,ij,i->j", transform, transform, meat.diagonal())
            if undefined or (sizes <= MOST_INFLATION * covariance.diagonal()).all():
                return covariance, undefined
            del meat, covariance
        return fit.source.densified().total(partial(_pull_products, scores, transform))


def _has_cells(fit: Regression) -> bool:
    return bool(Encoder(fit.design).cell_plans if fit.frame.partitioned else fit.source.encoder.cell_plans)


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


def chosen_covariance(fit: Fit, vcov: Any) -> Floats:
    """What a `vcov=` argument means, over all the coefficients, with NaN for the aliased.

    It is None for the fit's own, a matrix (matched by its labels if it has them) or a function of the fit.
    """
    if vcov is None:
        return fit.covariance()
    given = vcov(fit) if callable(vcov) else vcov
    names, kept = fit.coefficient_names, np.flatnonzero(~np.isnan(fit.estimates))
    try:
        matrix = given.to_numpy(float) if isinstance(given, pd.DataFrame) else np.asarray(given, dtype=float)
    except (TypeError, ValueError):
        matrix = np.empty(0)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ArgumentError("vcov= should be a square matrix of numbers, such as vcovHC(fit), or a function giving one")
    if isinstance(given, pd.DataFrame) and not isinstance(given.columns, pd.RangeIndex):
        if given.columns.tolist() != names:
            matrix = _in_order(given, matrix, [names[j] for j in kept])
    elif len(matrix) not in (len(names), len(kept)):
        raise ArgumentError(f"vcov= has {len(matrix)} rows, but the fit has {len(kept)} coefficients")
    if len(kept) == len(names):
        return matrix
    complete, block = np.full((len(names), len(names)), np.nan), np.ix_(kept, kept)
    complete[block] = matrix[block] if len(matrix) == len(names) else matrix
    return complete


def _in_order(given: pd.DataFrame, matrix: Floats, names: list[str]) -> Floats:
    places = {name: j for j, name in enumerate(given.columns.tolist())}
    if missing := [name for name in names if name not in places]:
        raise ArgumentError(f"vcov= has no column for {quoted(missing)}; is it from another fit?")
    order = [places[name] for name in names]
    return matrix[np.ix_(order, order)]
