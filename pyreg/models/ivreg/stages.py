"""Both stages, on the small factor that has the cross-products of the instruments, regressors and response."""

from collections.abc import Sequence

import numpy as np

from pyreg.base.arrays import Floats
from pyreg.design.coding import Design
from pyreg.design.frame import Frame
from pyreg.fit.linear import factorise, linear_source
from pyreg.fit.predictors import Predictor
from pyreg.fit.structures.absorption import ALIAS_TOLERANCE
from pyreg.numerics.least_squares import Solution, Triangle, unshift
from pyreg.numerics.threads import one_blas_thread


class Stages:
    """`source` has each column once, and `x` and `z` are the places in it of the regressors and the instruments.

    A block times `to_projected` is the regressors' first-stage fits, made orthonormal; `to_regressors` does the same
    mixing to the regressors themselves.
    """

    def __init__(self, frame: Frame, regressors: Design, instruments: Design) -> None:
        coded = list(dict.fromkeys([*instruments.coded, *regressors.coded]))
        variables = instruments.variables | regressors.variables
        joint = Design(variables, coded, regressors.intercept or instruments.intercept, frame.rows)
        places = {frozenset(column): j for j, column in enumerate(joint.columns)}
        x, z = ([places[frozenset(column)] for column in design.columns] for design in (regressors, instruments))
        self.names, self.source = joint.names, linear_source(frame, joint)
        with np.errstate(all="ignore"), one_blas_thread(frame.rows > 1000):
            factor, _, centre = factorise(self.source, ALIAS_TOLERANCE)
            self._limits, shift = ALIAS_TOLERANCE * factor.column_norms(), self.source.shift
            # Takes coefficients of the factor's columns to those of the blocks.
            to_blocks = np.eye(len(shift))
            if regressors.intercept != instruments.intercept:  # One of the stages could not absorb the shifts.
                factor.root = factor.root + factor.root[:, :1] * np.append(shift, centre)
                to_blocks[0] += shift
                shift, centre = 0 * shift, 0.0
            self.factor = factor.root
            self._solve(x, z, to_blocks, centre)
        self.root = unshift(self.solution.whitener(), shift[x])
        self.estimates = unshift(self.solution.coefficients, shift[x])
        self.estimates[: regressors.intercept] += centre
        self.estimates[self.solution.aliased] = np.nan
        self.tss = self.fitted([0] * regressors.intercept, self.factor[:, -1]).rss

    def _solve(self, x: list[int], z: list[int], to_blocks: Floats, centre: float) -> None:
        factor, first = self.factor, self.fitted(z, self.factor[:, -1])
        self.z = [z[j] for j in first.kept]
        self.basis = factor[:, self.z] @ first.inverse
        own = self.fitted(x, factor[:, -1])
        self.x, self.regressor_rank = [x[j] for j in own.kept], own.rank
        outside = np.linalg.norm(factor - self.basis @ (self.basis.T @ factor), axis=0)
        self.endogenous = [j for j in self.x if j not in z and outside[j] > self._limits[j]]
        projected = self.basis.T @ factor[:, [*x, -1]]
        padded = np.vstack([projected, np.zeros(len(x) + 1)])
        self.solution = Triangle(padded, np.zeros(len(x)), True).solve_within(self._limits[x])
        self.errors = factor[:, -1] - factor[:, x] @ self.solution.coefficients
        self.rss = float(self.errors @ self.errors)
        self.predictor = Predictor(to_blocks[:, x] @ self.solution.coefficients, centre)
        self.to_regressors = to_blocks[:, x] @ self.solution.whitener()
        self.to_projected = to_blocks[:, self.z] @ first.inverse @ projected[:, :-1] @ self.solution.whitener()

    def fitted(self, columns: Sequence[int], response: Floats, more: Floats | None = None) -> Solution:
        """Least squares of a mixture of the factor's columns on some of them, and on `more` such mixtures."""
        more = self.factor[:, :0] if more is None else more
        limits = np.append(self._limits[list(columns)], ALIAS_TOLERANCE * np.linalg.norm(more, axis=0))
        root = np.column_stack([self.factor[:, list(columns)], more, response])
        return Triangle(root, 0 * limits, True).solve_within(limits)
