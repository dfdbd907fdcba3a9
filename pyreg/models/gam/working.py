"""The coordinates in which a gam is fitted, and its penalised fit at given smoothing parameters."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import FitError
from pyreg.fit.structures.smooth_design import Smooth, SmoothDesign
from pyreg.numerics.least_squares import Triangle


@dataclass
class WorkingSpace:
    """`transform` takes them to coefficients of the shifted columns. The first `free` have no penalty.

    Those are orthonormal, and penalties are diagonal where they can be, so a huge one costs no digits. `owners` has a
    column of each coordinate's term, and `log_scale` is what the change adds to a log determinant.
    """

    transform: Floats
    penalties: Floats
    free: int
    owners: Integers
    aliased: Integers
    log_scale: float

    @cached_property
    def is_diagonal(self) -> bool:
        return bool(np.count_nonzero(self.penalties) == np.count_nonzero(self.penalties.diagonal(axis1=1, axis2=2)))


def coordinates(design: SmoothDesign, factor: Triangle, sp: Floats) -> WorkingSpace:
    """A smoothing parameter of zero frees what only its penalty held."""
    width = len(design.names)
    turn, is_free, penalties, first = np.eye(width), np.ones(width, bool), np.zeros((len(sp), width, width)), 0
    for smooth, span in zip(design.smooths, design.smooth_spans, strict=True):
        active = first + np.flatnonzero(sp[first : first + len(smooth.penalties)])
        if len(active):
            own = slice(span.start, span.stop)
            turn[own, own], blocks = _diagonalised(smooth, active - first)
            held = slice(span.stop - len(blocks[0]), span.stop)
            is_free[held], penalties[active, held, held] = False, blocks
        first += len(smooth.penalties)
    free, held_at = np.flatnonzero(is_free), np.flatnonzero(~is_free)
    root = np.column_stack([factor.root[:, :-1] @ turn[:, free], factor.root[:, -1]])
    limits = 1e-7 * (factor.column_norms() @ np.abs(turn[:, free]))
    solution = Triangle(root, np.zeros(len(free)), factor.by_qr).solve_within(limits)
    owners = np.append(free[solution.kept], held_at)
    transform = np.hstack([turn[:, free[solution.kept]] @ solution.inverse, turn[:, held_at]])
    log_scale = 2 * float(np.log(np.abs(solution.inverse.diagonal())).sum())
    penalties = np.ascontiguousarray(penalties[:, owners[:, None], owners])
    return WorkingSpace(transform, penalties, solution.rank, owners, free[solution.aliased], log_scale)


def _diagonalised(smooth: Smooth, active: Integers) -> tuple[Floats, list[Floats]]:
    """Directions, the unpenalised first, and each penalty on the others."""
    penalties = [smooth.penalties[j] for j in active]
    sizes, vectors = np.linalg.eigh(sum(penalties))
    free = smooth.unpenalised if len(active) == len(smooth.penalties) else int((sizes < 1e-12 * sizes[-1]).sum())
    sizes = np.maximum(sizes[free:], 1e-16 * sizes[-1])
    if len(penalties) == 1:
        return vectors, [np.diag(sizes)]
    held = vectors[:, free:] / np.sqrt(sizes)
    shares, turn = np.linalg.eigh(held.T @ penalties[0] @ held)
    vectors[:, free:] = held = held @ turn
    shares = np.where(np.minimum(shares, 1 - shares) < 1e-11, shares.round(), shares)
    if len(penalties) == 2:
        return vectors, [np.diag(shares), np.diag(1 - shares)]
    return vectors, [np.diag(shares), *(held.T @ penalty @ held for penalty in penalties[1:])]


def inverted(matrix: Floats) -> tuple[Floats, float]:
    """The inverse and log determinant of a positive definite matrix."""
    if not len(matrix):
        return matrix, 0.0
    root, failed = lapack.dpotrf(matrix)
    if failed:
        raise FitError("the data do not determine every coefficient of the gam; lower k, or drop a term")
    inverse = lapack.dtrtri(root)[0]
    return inverse @ inverse.T, 2 * float(np.log(root.diagonal()).sum())


class Penalised(NamedTuple):
    """`gram` is half the curvature of the deviance; `inverse` and `log_det` are those of it plus the penalty."""

    beta: Floats
    deviance: float
    gram: Floats
    inverse: Floats
    log_det: float


class Squares:
    """A gaussian gam, from the factor of its rows alone."""

    def __init__(self, root: Floats, transform: Floats) -> None:
        self.x, self.y = root[:, :-1] @ transform, root[:, -1]
        self.gram, self.moments = self.x.T @ self.x, self.y @ self.x
        self.floor = 1e-22 * float(self.y @ self.y)  # An exact fit is not left to chase its rounding errors.

    def fit(self, penalty: Floats, start: Floats | None) -> Penalised:
        inverse, log_det = inverted(self.gram + penalty)
        beta = inverse @ self.moments
        left = self.y - self.x @ beta
        return Penalised(beta, float(left @ left) + self.floor, self.gram, inverse, log_det)
