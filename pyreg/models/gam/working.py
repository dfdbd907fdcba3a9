"""The coordinates in which a gam is fitted, and its penalised fit at given smoothing parameters."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import FitError
from pyreg.models.gam.bases import chunks
from pyreg.models.gam.smooths import Smooth, SmoothDesign
from pyreg.numerics.families import Family
from pyreg.numerics.least_squares import Triangle


@dataclass
class Coordinates:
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


def coordinates(design: SmoothDesign, factor: Triangle, sp: Floats) -> Coordinates:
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
    return Coordinates(transform, penalties, solution.rank, owners, free[solution.aliased], log_scale)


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


class Reweighted:
    """Any other family, by penalised IRLS on the rows that have weight."""

    def __init__(self, x: Floats, y: Floats, weights: Floats, offset: Floats, family: Family) -> None:
        self.x, self.y, self.weights, self.offset, self.family = x, y, weights, offset, family
        self.link, self.variance = family.link_function, family.variance_function
        self.first = self.link.function(self.variance.start(y, weights))
        if not np.isfinite(self.first).all():
            self.first = self.link.function(np.full(len(y), np.average(y, weights=weights)))
        self.gram = self.crossed(self.curvature(self.first, True))

    def crossed(self, weights: Floats) -> Floats:
        gram = np.zeros((self.x.shape[1],) * 2)
        for rows in chunks(len(weights), 4 * len(gram) + 1):
            gram += self.x[rows].T @ (self.x[rows] * weights[rows, None])
        return gram

    def _gain(self, eta: Floats) -> Floats:
        mu, slope = self.link.inverse(eta)
        return slope / self.variance.function(mu)

    def _step(self, eta: Floats) -> Floats | float:
        """The scale on which the weights change; links such as the inverse have a pole at zero."""
        return 1.0 if self.link.name in ("log", "logit", "probit", "cloglog", "cauchit") else np.abs(eta) + 1e-8

    def curvature(self, eta: Floats, expected: bool) -> Floats:
        """Fisher's weights, or Newton's."""
        mu, slope = self.link.inverse(eta)
        weights = slope * slope / self.variance.function(mu)
        if not (expected or self.family.is_canonical):
            step = 1e-4 * self._step(eta)
            weights = weights - (self.y - mu) * (self._gain(eta + step) - self._gain(eta - step)) / (2 * step)
        return weights * self.weights

    def bends(self, eta: Floats, expected: bool) -> tuple[Floats, Floats]:
        """The first two derivatives of those weights in the linear predictor."""
        middle = self.curvature(eta, expected)
        if self.family.slope_is_variance:
            if self.link.name == "log":
                return middle, middle
            mu, slope = self.link.inverse(eta)
            return middle * (1 - 2 * mu), middle * (1 - 6 * slope)
        step = 5e-3 * self._step(eta)
        far_below, below, above, far_above = (self.curvature(eta + k * step, expected) for k in (-2, -1, 1, 2))
        first = (8 * (above - below) - (far_above - far_below)) / (12 * step)
        return first, (16 * (above + below) - (far_above + far_below) - 30 * middle) / (12 * step * step)

    def _deviance(self, eta: Floats) -> float:
        mu = self.link.inverse(eta)[0]
        if (self.link.allows and not self.link.allows(eta)) or (self.variance.allows and not self.variance.allows(mu)):
            return np.inf
        deviance = float(self.variance.deviance(self.y, mu) @ self.weights)
        return deviance if deviance == deviance else np.inf

    def _start(self, penalty: Floats) -> Floats:
        """One step from the family's starting means, drawn towards a constant if it leaves their range."""
        mu, slope = self.link.inverse(self.first)
        weights, solver = self.curvature(self.first, True), inverted(self.gram + penalty)[0]
        beta = solver @ ((weights * (self.first - self.offset + (self.y - mu) / slope)) @ self.x)
        level = self.link.function(np.array([np.average(self.y, weights=self.weights)]))
        flat = solver @ ((weights * (level - self.offset)) @ self.x)
        for _ in range(30):
            if self._deviance(self.x @ beta + self.offset) < np.inf:
                return beta
            beta = (beta + flat) / 2
        raise FitError(f"no coefficients keep the means in range under the {self.link.name} link; try the default")

    def fit(self, penalty: Floats, start: Floats | None) -> Penalised:
        deviance = np.inf if start is None else self._deviance(eta := self.x @ start + self.offset)
        beta = self._start(penalty) if start is None or deviance == np.inf else start
        if beta is not start:
            deviance = self._deviance(eta := self.x @ beta + self.offset)
        for _ in range(200):
            try:
                inverse, log_det = inverted((gram := self.crossed(self.curvature(eta, False))) + penalty)
            except FitError:  # Far from the optimum, Newton's weights need not give a way down.
                inverse, log_det = inverted((gram := self.crossed(self.curvature(eta, True))) + penalty)
            mu, slope = self.link.inverse(eta)
            score = (self.weights * (self.y - mu) * slope / self.variance.function(mu)) @ self.x - penalty @ beta
            step, value = inverse @ score, deviance + beta @ penalty @ beta
            if step @ score <= 1e-17 * (value + 1e-3):
                return Penalised(beta, deviance, gram, inverse, log_det)
            for _ in range(40):
                trial = beta + step
                deviance = self._deviance(eta := self.x @ trial + self.offset)
                if deviance + trial @ penalty @ trial <= value + 1e-12 * abs(value):
                    break
                step /= 2
            else:
                break
            beta = trial
        raise FitError("the gam's iterations did not settle; look for separation, or try the family's default link")
