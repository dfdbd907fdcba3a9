"""Held-out predictions of least squares from each fold's cross-products, with no refit.

In the basis that makes the full fit's columns orthonormal, a fold's fit is a small and well-conditioned correction.
"""

from functools import partial

import numpy as np

from pyreg.base.arrays import Floats, rows_by_code
from pyreg.fit.model import Model
from pyreg.fit.predictors import Predictor
from pyreg.fit.regression import HasSumsOfSquares
from pyreg.numerics.blocks import Block
from pyreg.numerics.least_squares import Solution
from pyreg.validation.cross_validation.cv_glm import has_closed_form
from pyreg.validation.cross_validation.folds import Folds

# A fold is refitted if its training rows hold less than this share of the information in some direction.
_LEAST_SHARE = 1e-5
_MOST_CELLS, _MOST_COLUMNS_IF_STRUCTURED = 4_000_000, 60


def linear_shortcut(fit: Model, folds: Folds) -> Floats | None:
    """Each row's prediction, with NaN in the folds that need a real refit; None if they all do."""
    if not isinstance(fit, HasSumsOfSquares) or fit.search is not None or not 0 < fit.rank == len(fit.estimates):
        return None
    if fit.frame.inputs.contrasts or not has_closed_form(fit):
        return None
    # Nor may a column come so near the others that a refit would alias it.
    clearance = np.min(np.abs(fit.solution.triangle.diagonal()) / fit.factor.column_norms())
    least, whitener = max(_LEAST_SHARE, (10 * fit.options["tol"] / clearance) ** 2), fit.solution.whitener()
    if folds.count == len(folds.ids):
        with fit.steady_blas():
            return fit.source.collect(partial(_without_each_row, fit.predictor, fit.solution, least))
    is_wide = fit.source.encoder.cell_plans and fit.rank > _MOST_COLUMNS_IF_STRUCTURED
    if is_wide or folds.count * fit.rank**2 > _MOST_CELLS:
        return None
    source = fit.source.with_outcome(extra=folds.ids)
    with fit.steady_blas():
        totals = folds.training_totals(source.total(partial(_fold_products, fit.predictor, whitener, folds.count)))
        grams, scores = totals[:, :-1, :-1], totals[:, :-1, -1:]
        sound = np.linalg.eigvalsh(grams)[:, 0] > least
        changes = np.full((folds.count + 1, fit.rank), np.nan)
        changes[sound] = np.linalg.solve(grams[sound], scores[sound])[:, :, 0] @ whitener.T
        return source.collect(partial(_corrected, fit.predictor, changes))


def _without_each_row(predictor: Predictor, solution: Solution, least: float, block: Block) -> Floats:
    leverages = solution.variances(block) * (1 if block.weights is None else block.weights)
    return block.y - predictor.response_residuals(block) / np.where(1 - leverages > least, 1 - leverages, np.nan)


def _fold_products(predictor: Predictor, whitener: Floats, count: int, block: Block) -> Floats:
    """For each fold, the weighted cross-products of the whitened columns and the residuals."""
    rows = np.empty((block.rows, len(whitener) + 1))
    np.matmul(block.matrix(), whitener, out=rows[:, :-1])
    rows[:, -1] = predictor.response_residuals(block)
    if block.weights is not None:
        rows *= np.sqrt(block.weights)[:, None]
    parts = (rows.take(positions, axis=0) for positions in rows_by_code(block.extra, count + 1))
    return np.array([part.T @ part for part in parts])


def _corrected(predictor: Predictor, changes: Floats, block: Block) -> Floats:
    return predictor.eta(block) + np.einsum("ij,ij->i", block.matrix(), changes.take(block.extra, axis=0))
