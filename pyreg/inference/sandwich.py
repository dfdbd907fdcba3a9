"""Covariances of the coefficients that survive unequal variances, and what all sandwich estimators share.

They work on the whitened model matrix, in which the bread is the identity and no digits are lost to collinearity.
"""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import match_option, quoted
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, DataWarning, warn
from pyreg.base.labels import label_index
from pyreg.inference.influence import estimable_names, leverage
from pyreg.inference.requirements import need_regression
from pyreg.models.fit import Fit
from pyreg.models.regression import Predictor, Regression
from pyreg.numerics.blocks import Block
from pyreg.numerics.least_squares import Solution
from pyreg.report.tables import RMatrix

__all__ = ["sandwich", "vcovHC"]

_TYPES = ("HC3", "const", "HC", "HC0", "HC1", "HC2", "HC4", "HC4m", "HC5")


def vcovHC(x: Any, type: str = "HC3") -> pd.DataFrame:
    """The covariance of the estimable coefficients when the errors' variances differ.

    `type` is "HC0" (White's, also "HC"), "HC1" (Stata's), "HC2", "HC3", "HC4", "HC4m", "HC5" or "const". Rows of
    weight zero count as absent.

    >>> vcovHC(lm("mpg ~ wt", data("mtcars")), type="HC1").round(3)["wt"].tolist()
    [-1.393, 0.428]
    """
    fit, kind = need_regression(x, "vcovHC", 1), match_option("type", type, _TYPES)
    if kind == "const":
        squares, products = fit.source.total(partial(_constant_meat, fit.predictor, fit.solution))
        return with_bread(fit, squares / fit.df_residual * products)
    if kind in ("HC", "HC0", "HC1"):
        return with_bread(fit, white_meat(fit) * (fit.nobs() / fit.df_residual if kind == "HC1" else 1))
    mean_hat, most = fit.rank / fit.nobs() or 1, 4.0
    if kind == "HC5":
        most = max(most, 0.7 * fit.source.total(partial(_most_leverage, fit.predictor, fit.solution), max) / mean_hat)
    meat, pinned = fit.source.total(partial(_inflated_meat, fit.predictor, fit.solution, kind, mean_hat, most))
    if pinned:
        warn(
            f"{kind} is undefined, as {pinned} of the rows have leverage one (such as the only row of a level); "
            'hatvalues(fit) shows which. Drop them, or use type="HC1"',
            DataWarning,
        )
    return with_bread(fit, meat * np.nan if pinned else meat)


def sandwich(x: Any, *, adjust: bool = False) -> pd.DataFrame:
    """The plain sandwich covariance, HC0; `adjust` scales it by n / (n - k), which gives HC1.

    >>> sandwich(glm("breaks ~ wool", poisson, data("warpbreaks"))).round(4)["woolB"].tolist()
    [-0.0093, 0.0141]
    """
    return vcovHC(need_regression(x, "sandwich", 1), "HC1" if adjust else "HC0")


def with_bread(fit: Regression, meat: Floats) -> pd.DataFrame:
    """The covariance of the estimable coefficients, from that of the whitened scores' sum."""
    root, names = fit.covariance_root[fit.solution.kept], label_index(estimable_names(fit))
    with fit.steady_blas():
        covariance = root @ meat @ root.T
    return RMatrix((covariance + covariance.T) / 2, index=names, columns=names, copy=False)


def white_meat(fit: Regression) -> Floats:
    """The cross-products of the rows' whitened scores."""
    return fit.source.total(partial(_plain_meat, fit.predictor, fit.solution))


def whitened_scores(predictor: Predictor, solution: Solution, block: Block) -> Floats:
    """Each row's estimating functions, in the coordinates that `with_bread` takes."""
    return _scaled_rows(solution, block, predictor.scores(block))


def _scaled_rows(solution: Solution, block: Block, scales: Floats) -> Floats:
    rows = block.times(solution.whitener())
    rows *= scales[:, None]
    return rows


def _cross_products(solution: Solution, block: Block, scales: Floats) -> Floats:
    """Of the whitened rows, each times its scale. A wide factor's columns are never spelt out."""
    if block.cells:
        whitener = solution.whitener()
        return whitener.T @ block.gram(scales, scales**2)[:-1, :-1] @ whitener
    rows = _scaled_rows(solution, block, scales)
    return rows.T @ rows


def _plain_meat(predictor: Predictor, solution: Solution, block: Block) -> Floats:
    return _cross_products(solution, block, predictor.scores(block))


def _constant_meat(predictor: Predictor, solution: Solution, block: Block) -> tuple[float, Floats]:
    scores, counted = predictor.scores(block), np.ones(block.rows) if block.weights is None else np.sign(block.weights)
    return float(scores @ scores), _cross_products(solution, block, counted)


def _most_leverage(predictor: Predictor, solution: Solution, block: Block) -> float:
    return float(leverage(predictor, solution, block).max(initial=0))


def _inflated_meat(
    predictor: Predictor, solution: Solution, kind: str, mean_hat: float, most: float, block: Block
) -> tuple[Floats, int]:
    """The meat with each squared score divided by a power of one less its leverage; and the rows of leverage one."""
    hat = leverage(predictor, solution, block)
    pinned = hat == 1
    if kind in ("HC2", "HC3"):
        power: Any = 1 if kind == "HC2" else 2
    elif kind == "HC4m":
        power = np.minimum(hat / mean_hat, 1) + np.minimum(hat / mean_hat, 1.5)
    else:
        power = np.minimum(hat / mean_hat, most) / (2 if kind == "HC5" else 1)
    scales = predictor.scores(block) / (1 - hat + pinned) ** (power / 2)
    return _cross_products(solution, block, scales), int(np.count_nonzero(pinned))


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
