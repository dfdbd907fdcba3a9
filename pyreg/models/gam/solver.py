"""Fitting a gam from its source of blocks, and what follows from the fit: degrees of freedom and covariances."""

from dataclasses import dataclass
from functools import partial
from math import log, pi
from typing import Any

import numpy as np
from scipy import linalg

from pyreg.base.arrays import Floats
from pyreg.base.errors import DataError
from pyreg.design.sources import FrameSource
from pyreg.fit.linear import factorise
from pyreg.fit.predictors import prior_weights, weighted_rows
from pyreg.fit.structures.smooth_design import SmoothDesign
from pyreg.models.gam.criteria import Criterion, Search, gamma_saturated, minimise, normal_saturated
from pyreg.models.gam.reweighted import Reweighted
from pyreg.models.gam.working import Squares, WorkingSpace, coordinates, inverted
from pyreg.numerics.blocks import Block
from pyreg.numerics.families import Family, Totals, sum_log_weights


@dataclass
class Smoothing:
    """A fitted gam. `gram` and `inverse` are under Fisher's weights, in the coordinates of `space`."""

    space: WorkingSpace
    search: Search
    coefficients: Floats
    gram: Floats
    inverse: Floats
    rows: int

    def degrees(self) -> tuple[Floats, Floats]:
        """Each coordinate's share of tr(F) and of tr(2F - FF), where F shrinks the unpenalised estimates."""
        shrunk = self.inverse @ np.tensordot(self.search.best.sp, self.space.penalties, 1)
        return 1 - shrunk.diagonal(), 1 - np.einsum("ij,ji->i", shrunk, shrunk)

    def allowance(self, scale: float) -> Floats:
        """What doubt about the smoothing parameters adds to the covariance (Wood, Pya and Säfken 2016)."""
        best, chosen = self.search.best, self.search.chosen
        kept = np.append(chosen, np.arange(len(best.sp), len(best.joint)))
        sizes, vectors = np.linalg.eigh(best.joint[np.ix_(kept, kept)])
        vectors = vectors[: len(chosen)]
        shifts = best.slopes[chosen].T @ (vectors[:, sizes > 0] / np.sqrt(sizes[sizes > 0]))
        # The second part comes from the change in the triangular root of the covariance, under a weak prior.
        root = np.linalg.cholesky(self.inverse)
        root = root @ linalg.rq(self.space.transform @ root, mode="economic")[1].T
        parts = root.T @ (self.space.penalties[chosen] * best.sp[chosen, None, None]) @ root
        changes = root @ (np.triu(parts) - parts * np.eye(len(root)) / 2)
        mixed = np.tensordot((vectors / np.sqrt(sizes.clip(0) + 0.1)).T, changes, 1)
        return shifts @ shifts.T + scale * (mixed @ mixed.transpose(0, 2, 1)).sum(axis=0)


def is_linear(family: Family) -> bool:
    return family.link == "identity" and family.variance_function.name == "constant"


def fit_gam(
    source: FrameSource, family: Family, method: str, sp: Floats, scale: float | None, gamma: float
) -> Smoothing:
    """Negative entries of `sp` are estimated."""
    design: Any = source.design
    rows = weighted_rows(source)
    if not rows:
        raise DataError("every weight is zero, so there is nothing to fit")
    factor, _, centre = factorise(source, 1e-7)
    space = coordinates(design, factor, sp)
    problem: Squares | Reweighted
    if is_linear(family):
        problem = Squares(factor.root, space.transform)
    else:
        source.frame.inputs.need_memory(f"a gam of the {family.family} family with the {family.link} link")
        is_costly = any(_has_kernel(smooth.basis) for smooth in design.smooths)
        problem, centre = Reweighted(source, space.transform, family.for_descent(), is_costly), 0.0
    saturated = _saturated(source, family, rows) if method in ("REML", "ML") else partial(normal_saturated, 0, 0.0)
    criterion = Criterion(problem, space, method, rows, scale, gamma, saturated)
    sizes = np.einsum("ij,ij->j", factor.root, factor.root)[:-1] * problem.gram.trace()
    sizes /= np.square(factor.root[:, :-1] @ space.transform).sum() or 1
    search = minimise(criterion, np.where(sp < 0, _starting_values(design, sizes), sp), np.flatnonzero(sp < 0))
    best = search.best
    gram, coefficients = criterion.expected_gram(best.fit), space.transform @ best.fit.beta
    coefficients[:1] += centre
    inverse = (
        best.fit.inverse if gram is best.fit.gram else inverted(gram + np.tensordot(best.sp, space.penalties, 1))[0]
    )
    return Smoothing(space, search, coefficients, gram, inverse, rows)


def _has_kernel(basis: Any) -> bool:
    """Whether each row takes work for every knot."""
    return hasattr(basis, "knots") or any(map(_has_kernel, getattr(basis, "margins", ())))


def _starting_values(design: SmoothDesign, sizes: Floats) -> Floats:
    """Each penalty is about as large as the cross-products of the columns that it holds."""
    values = []
    for smooth, span in zip(design.smooths, design.smooth_spans, strict=True):
        for penalty in smooth.penalties:
            held = penalty.diagonal() > 1e-12 * penalty.max()
            values.append(sizes[span.start : span.stop][held].sum() / penalty.trace() or 1.0)
    return np.array(values)


def _saturated(source: FrameSource, family: Family, rows: int) -> Any:
    outcome = source.outcome
    if family.dispersion is not None:
        return partial(normal_saturated, 0, source.select(np.arange(0)).total(partial(_exact_fit, family)))
    if family.family == "Gamma":
        weights = source.collect(prior_weights)
        values, counts = np.unique(weights[weights > 0], return_counts=True)
        return partial(gamma_saturated, values, counts, -np.log(outcome.y[weights > 0]).sum())
    constant = 0.0 if outcome.weights is None else source.select(np.arange(0)).total(sum_log_weights) / 2
    if family.family == "inverse.gaussian":
        constant -= 1.5 * np.log(outcome.y[source.collect(prior_weights) > 0]).sum()
    return partial(normal_saturated, rows, constant - (rows * log(2 * pi) / 2 if family.log_likelihood else 0))


def _exact_fit(family: Family, block: Block) -> float:
    assert family.log_likelihood is not None
    value = family.log_likelihood(block, np.maximum(block.y, 1e-300), Totals(0, 0, 0))
    return value if np.isfinite(value) else 0.0
