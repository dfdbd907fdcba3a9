"""The deviance of a linear mixed model from cross-products alone, with average information (Gilmour et al., 1995)."""

from dataclasses import dataclass
from math import log, nan, pi
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from pyreg.base.arrays import Floats
from pyreg.models.mixed.solver.descent import DeviancePoint, Roots
from pyreg.models.mixed.solver.elimination import Elimination
from pyreg.models.mixed.solver.sums import Products


class State(NamedTuple):
    """`covariance`, of `beta`, is relative to `variance`. `sums` is Z' times the weighted conditional residuals."""

    beta: Floats
    covariance: Floats
    variance: float
    sums: Floats
    elimination: Elimination


@dataclass
class LinearDeviance:
    """For D = [X y], `crossed` is D'WZ and `gram` is D'WD. `constant` is what X's scale and the weights add."""

    roots: Roots
    products: Products
    crossed: Floats
    gram: Floats
    rows: int
    reml: bool
    constant: float

    def start(self) -> Floats:
        """Rough moment estimates, as if the columns of Z were orthogonal and y had no trend in X."""
        layout, sizes, total = self.roots.layout, self.products.diagonal(), self.gram[-1, -1]
        explained = self.crossed[-1] ** 2 / (sizes + 1e-300)
        error = max(total - explained.sum(), 0.05 * total) / max(self.rows - layout.size, self.rows / 4)
        pairs = zip(layout.split(explained), layout.split(sizes), strict=True)
        ratios = [np.maximum(e.sum(axis=1) / error - e.shape[1], 0.3 * e.shape[1]) / s.sum(axis=1) for e, s in pairs]
        return np.sqrt(self.roots.diagonal(ratios))

    def __call__(self, where: Floats) -> DeviancePoint:
        """`where` has the covariances' parameters, then perhaps the log of the errors' variance, then perhaps beta.

        What it leaves out is at its best value.
        """
        count, p, roots = self.roots.count, len(self.gram) - 1, self.roots.at(where)
        elimination = Elimination(self.products, roots)
        effects = elimination.effects(self.crossed)
        gram = self.gram - effects @ self.crossed.T
        factor, failed = lapack.dpotrf(gram, lower=1)
        if failed:
            return DeviancePoint(where, nan)
        # Its rows make the columns of X orthonormal, and the last gives the residual, of length one.
        inverse = lapack.dtrtri(factor, lower=1)[0]
        whitener, mixture = inverse[:p], inverse[p] * factor[p, p]
        squares, df = factor[p, p] ** 2, self.rows - p * self.reml
        if len(where) > count + 1:
            mixture = np.append(-where[count + 1 :], 1)
            squares = mixture @ gram @ mixture
        variance = squares / df if len(where) == count else np.exp(where[count])
        if not 0 < variance < np.inf:
            return DeviancePoint(where, nan)
        value = elimination.log_determinant + df * log(2 * pi * variance) + squares / variance + self.constant
        left = self.crossed - self.products.times(effects)
        sums, of_x, split = mixture @ left, whitener @ left, self.roots.layout.split
        slopes = [t - a @ a.T / variance for t, a in zip(elimination.traces(), split(sums), strict=True)]
        if self.reml:
            value += 2 * np.log(factor.diagonal()[:p]).sum()
            slopes = [slope - np.einsum("cam,cbm->ab", x, x) for slope, x in zip(slopes, split(of_x), strict=True)]
        gradient, bend, moves = self.roots.chain(roots, slopes, sums)
        moved, on_x, on_y = self.products.times(moves), moves @ of_x.T, moves @ sums
        information = (moves - elimination.effects(moved)) @ moved.T - on_x @ on_x.T
        if len(where) == count:
            curvature = (information - on_y[:, None] * (on_y / squares)) / variance + bend
        else:
            of_beta = (-2 / variance * gram[:p] @ mixture)[: len(where) - count - 1]
            gradient = np.concatenate([gradient, [df - squares / variance], of_beta])
            sizes = [(information / variance + bend).diagonal(), [df], 2 * gram.diagonal()[: len(of_beta)] / variance]
            curvature = np.diag(np.concatenate(sizes))
        state = State(-mixture[:p], whitener[:, :p].T @ whitener[:, :p], variance, sums, elimination)
        return DeviancePoint(where, float(value), gradient, curvature, state)
