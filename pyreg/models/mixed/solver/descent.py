"""The parameters of the covariances, and Newton's method on them.

Each term's covariance is the square of a free symmetric matrix. So there are no bounds, and a variance of zero or a
correlation of one is an ordinary minimum, which is reached as fast as any other.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import lapack

from pyreg.base.arrays import Floats
from pyreg.models.mixed.solver.sums import Layout

# Bounds on twice the fall in deviance that one more step promises: the aim, and what rounding may leave.
_AIM, _ENOUGH = 1e-13, 1e-6
_ZERO_ROOT = 1e-5


class Roots:
    """`blocks` has each term's factor and columns; `bases[f][i]` is the slope of factor f's root in parameter i."""

    def __init__(self, layout: Layout, blocks: list[tuple[int, slice]]) -> None:
        self.layout, self.blocks = layout, blocks
        self.cells = [(f, a, b) for f, s in blocks for b in range(s.start, s.stop) for a in range(b, s.stop)]
        self.count = len(self.cells)
        self.bases = [np.zeros((self.count, k, k)) for k, _ in layout.shapes]
        for i, (f, a, b) in enumerate(self.cells):
            self.bases[f][i, a, b] = self.bases[f][i, b, a] = 1

    def at(self, theta: Floats) -> list[Floats]:
        return [basis.T @ theta[: self.count] for basis in self.bases]

    def diagonal(self, sizes: list[Floats]) -> Floats:
        return np.array([sizes[f][a] if a == b else 0.0 for f, a, b in self.cells])

    def tidied(self, theta: Floats) -> tuple[Floats, bool]:
        """With no negative root and the tiny ones zero; and whether some term had roots of both signs."""
        roots, mixed = self.at(theta), False
        for f, span in self.blocks:
            sizes, axes, _ = lapack.dsyev(roots[f][span, span])
            mixed |= sizes[0] < -_ZERO_ROOT and sizes[-1] > _ZERO_ROOT
            sizes = np.abs(sizes)
            roots[f][span, span] = (axes * (sizes * (sizes > _ZERO_ROOT))) @ axes.T
        return np.concatenate([[roots[f][a, b] for f, a, b in self.cells], theta[self.count :]]), mixed

    def chain(self, roots: list[Floats], slopes: list[Floats], sums: Floats) -> tuple[Floats, Floats, Floats]:
        """From the slopes in the covariances: the gradient, the curvature that squaring adds, and for each parameter
        the slope of the covariance times `sums`."""
        count, moves = self.count, []
        gradient, bend = np.zeros(count), np.zeros((count, count))
        for basis, root, slope, part in zip(self.bases, roots, slopes, self.layout.split(sums), strict=True):
            change = basis @ root + root @ basis
            gradient += change.reshape(count, -1) @ slope.ravel()
            bend += (basis @ slope).reshape(count, -1) @ basis.reshape(count, -1).T
            moves.append((change @ part).reshape(count, -1))
        return gradient, bend + bend.T, np.concatenate(moves, axis=1)


@dataclass(slots=True)
class DeviancePoint:
    """The deviance at `where`, with its gradient and an approximation of its Hessian. `state` is the caller's."""

    where: Floats
    value: float
    gradient: Any = None
    curvature: Any = None
    state: Any = None


def minimise(
    evaluate: Callable[[Floats], DeviancePoint], start: Floats, roots: Roots, most: int
) -> tuple[DeviancePoint, bool]:
    """The lowest point found in `most` steps, and whether it is a minimum."""
    with np.errstate(all="ignore"):
        point, converged = _descend(evaluate, evaluate(start), roots.count, most)
        point.where, mixed = roots.tidied(point.where)
        if mixed and converged:  # Opposite roots of one size are a fold, where the descent can stall.
            point, converged = _descend(evaluate, evaluate(point.where), roots.count, most)
            point.where = roots.tidied(point.where)[0]
    return point, converged


def _descend(
    evaluate: Callable[[Floats], DeviancePoint], point: DeviancePoint, count: int, most: int
) -> tuple[DeviancePoint, bool]:
    """Symmetric rank-one updates learn what the approximate Hessian misses."""
    missed: Any = 0.0
    least, stalls = np.inf, 0
    if not np.isfinite(point.value):
        return point, False
    for _ in range(most):
        units = 1 / np.sqrt(np.abs(point.curvature.diagonal()) + 1e-30)
        sizes, axes, _ = lapack.dsyev((point.curvature + missed) * units * units[:, None])
        along = (point.gradient * units) @ axes
        lengths = along / np.maximum(np.abs(sizes), 1e-10)
        promised, step = float(along @ lengths), -(axes @ lengths) * units
        least, stalls = min(least, promised), stalls + 1 if least / 2 < promised < _ENOUGH else 0
        if promised < _ENOUGH and sizes[0] < -1e-3:  # Perhaps a saddle, which the gradient would be slow to leave.
            away = axes[:, 0] * units * (-0.02 if along[0] > 0 else 0.02)
            if (trial := evaluate(point.where + away)).value < point.value - 1e-9:
                point, missed, least = trial, 0.0, np.inf
                continue
        if promised < _AIM or stalls > 8:
            return point, True
        step /= max(1, np.abs(step[:count]).max() / (0.5 + np.abs(point.where[:count]).max()))
        slack = 1e-13 * abs(point.value) + 1e-11
        for halvings in range(30):  # noqa: B007
            if (trial := evaluate(point.where + step)).value <= point.value + slack:
                break
            step /= 3
        else:
            return point, promised < _ENOUGH
        if halvings and promised < 1e-9:
            return trial, True
        if promised > 2:
            missed = 0.0
        else:
            error = trial.gradient - point.gradient - ((point.curvature + trial.curvature) / 2 + missed) @ step
            if (agreement := error @ step) ** 2 > 1e-4 * ((error * units) ** 2).sum() * ((step / units) ** 2).sum():
                missed = missed + error[:, None] * (error / agreement)
        point = trial
    return point, False


def differenced_hessian(evaluate: Callable[[Floats], DeviancePoint], point: DeviancePoint) -> tuple[Floats, list[Any]]:
    """The Hessian by central differences of the gradient; and each parameter's two points and their distance."""
    steps = 1e-4 / np.sqrt(np.abs(point.curvature.diagonal()) + 1 / (1 + point.where**2))
    rows, pairs = [], []
    for size, step in zip(2 * steps, np.diag(steps), strict=True):
        above, below = evaluate(point.where + step), evaluate(point.where - step)
        rows.append((above.gradient - below.gradient) / size)
        pairs.append((above.state.covariance, below.state.covariance, size))
    return (np.array(rows) + np.array(rows).T) / 2, pairs


def positive_inverse(hessian: Floats) -> Floats:
    """The inverse, without the directions in which the deviance is flat."""
    units = 1 / np.sqrt(np.abs(hessian.diagonal()) + 1e-30)
    sizes, axes = np.linalg.eigh(hessian * units * units[:, None])
    axes = axes[:, sizes > 1e-7] * units[:, None]
    return (axes / sizes[sizes > 1e-7]) @ axes.T
