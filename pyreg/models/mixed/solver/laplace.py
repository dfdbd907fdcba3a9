"""The deviance of a generalised mixed model, by Laplace's approximation or adaptive quadrature, with its gradient."""

from math import nan
from typing import Any

import numpy as np

from pyreg.base.arrays import Floats
from pyreg.models.mixed.solver.descent import DeviancePoint, Roots
from pyreg.models.mixed.solver.elimination import Elimination
from pyreg.models.mixed.solver.linear import State
from pyreg.models.mixed.solver.sums import RandomRows
from pyreg.numerics.families import Family

_STEP = 1e-5


class LaplaceDeviance:
    """A function of the covariances' parameters and then beta. `x` is columns by rows; `nodes` is lme4's nAGQ."""

    def __init__(
        self,
        roots: Roots,
        z: RandomRows,
        x: Floats,
        y: Floats,
        weights: Floats,
        offset: Any,
        family: Family,
        nodes: int,
    ) -> None:
        self.roots, self.z, self.x, self.y, self.weights, self.offset = roots, z, x, y, weights, offset
        self.family, self.nodes = family, nodes
        # The effects that were last found, from which the next search starts.
        self._effects = np.zeros(roots.layout.size)

    def _rows(self, eta: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Each row's deviance, score, expected information and mean."""
        mu, slope = self.family.link_function.inverse(eta)
        deviances = self.family.dev_resids(self.y, mu, self.weights)
        scale = self.weights if self.family.slope_is_variance else self.weights * slope / self.family.variance(mu)
        return deviances, scale * (self.y - mu), scale * slope, mu

    def _slopes(self, eta: Floats, information: Floats, mu: Floats) -> tuple[Floats, Floats]:
        """The slope of the expected information, and the observed information."""
        if self.family.slope_is_variance:
            return information * (1 - 2 * mu) if self.family.is_binomial else information, information
        above, below = self._rows(eta + _STEP), self._rows(eta - _STEP)
        return (above[2] - below[2]) / (2 * _STEP), (below[1] - above[1]) / (2 * _STEP)

    def _mode(self, roots: list[Floats], fixed: Floats) -> Any:
        """Newton's method for the effects, which are kept as the covariance times `sums`."""
        z, split, rows = self.z, self.roots.layout.split, len(self.y)

        def at(sums: Floats) -> Any:
            effects = np.concatenate([(root @ root @ a).ravel() for root, a in zip(roots, split(sums), strict=True)])
            eta = fixed + z.times(effects)
            parts = self._rows(eta)
            return parts[0].sum() + effects @ sums, sums, effects, eta, parts

        inverses = [np.linalg.inv(root @ root + 1e-6 * np.eye(len(root))) for root in roots]
        now = at(np.concatenate([(s @ b).ravel() for s, b in zip(inverses, split(self._effects), strict=True)]))
        now = now if np.isfinite(now[0]) else at(np.zeros_like(self._effects))
        for _ in range(100):
            value, sums, self._effects, eta, (_, scores, information, mu) = now
            products = z.products(
                np.maximum(self._slopes(eta, information, mu)[1], 0)
                if not self.family.slope_is_variance
                else information,
                rows,
            )
            elimination, excess = Elimination(products, roots), z.transposed_times(scores) - sums
            move = elimination.effects(excess[None])
            if (promised := move[0] @ excess) < 1e-19 * rows:
                return now, elimination
            step = excess - products.times(move)[0]
            for _ in range(30):
                if (now := at(sums + step))[0] <= value + 1e-11 * (abs(value) + 1):
                    break
                step /= 2
            else:
                break
        if promised < 1e-10:
            return now, elimination
        self._effects = np.zeros_like(self._effects)
        return None, None

    def __call__(self, where: Floats) -> DeviancePoint:
        z, x, split, roots = self.z, self.x, self.roots.layout.split, self.roots.at(where)
        beta = where[self.roots.count :]
        mode, observed = self._mode(roots, beta @ x + self.offset)
        if mode is None:
            return DeviancePoint(where, nan)
        value, _, _, eta, (_, scores, information, mu) = mode
        sums, (rise, curvatures) = z.transposed_times(scores), self._slopes(eta, information, mu)
        expected = observed
        if not self.family.slope_is_variance:
            expected = Elimination(z.products(information, len(eta)), roots)
        # The determinant moves with each row's linear predictor, directly and through the mode.
        pulls = expected.row_variances(z) * rise
        pulls -= curvatures * z.times(observed.effects(z.transposed_times(pulls)[None])[0])
        factors = zip(expected.traces(), split(sums), split(z.transposed_times(pulls)), strict=True)
        slopes = [trace - a @ a.T + (a @ c.T + c @ a.T) / 2 for trace, a, c in factors]
        of_theta, bend, moves = self.roots.chain(roots, slopes, sums)
        value, gradient = value + expected.log_determinant, np.concatenate([of_theta, x @ (pulls - 2 * scores)])
        if self.nodes > 1:
            value, gradient = self._quadrature(where[0], eta, sums, expected.products.own[0, 0], rise, curvatures)
        weighted, count = x * information, self.roots.count
        crossed = np.array([z.transposed_times(column) for column in weighted]).reshape(len(x), len(sums))
        moved = expected.products.times(moves)
        absorbed = expected.effects(np.vstack([moved, crossed]))
        gram = weighted @ x.T - absorbed[count:] @ crossed.T
        curvature = np.zeros((len(where), len(where)))
        curvature[:count, :count], curvature[count:, count:] = (moves - absorbed[:count]) @ moved.T + bend, 2 * gram
        if not np.isfinite(curvature.sum() + gradient.sum()):
            return DeviancePoint(where, nan)
        state = State(beta, np.linalg.pinv(gram, 1e-15, hermitian=True), 1.0, sums, expected)
        return DeviancePoint(where, float(value), gradient, curvature, state)

    def _quadrature(
        self, theta: float, eta: Floats, sums: Floats, sizes: Floats, rise: Floats, curvatures: Floats
    ) -> tuple[float, Floats]:
        """Gauss-Hermite nodes about each group's mode, for one scalar effect of unit variance times `theta`."""
        codes, z, by_group = self.z.codes[0], self.z.columns[0][0], self.z.transposed_times
        nodes, masses = np.polynomial.hermite_e.hermegauss(self.nodes)
        mode, precision = theta * sums, 1 + theta**2 * sizes
        offsets = nodes[:, None] / np.sqrt(precision)
        points, logs = mode + offsets, np.empty_like(offsets)
        for i, offset in enumerate(offsets):
            logs[i] = np.bincount(codes, self._rows(eta + theta * z * offset[codes])[0], len(sums))
        logs = (np.log(masses / masses.sum()) + nodes**2 / 2)[:, None] - (logs + points**2) / 2
        shares = np.exp(logs - (top := logs.max(axis=0)))
        value = (np.log(precision) - 2 * (top + np.log(shares.sum(axis=0)))).sum()
        shares /= shares.sum(axis=0)
        of_eta, of_theta, of_mode, of_precision = np.zeros(len(eta)), 0.0, np.zeros(len(sums)), 1 / precision
        for share, offset, point in zip(shares, offsets, points, strict=True):
            pulls = -2 * share[codes] * np.nan_to_num(self._rows(eta + theta * z * offset[codes])[1])
            totals = by_group(pulls)
            slope = theta * totals + 2 * share * point
            of_eta, of_theta, of_mode = of_eta + pulls, of_theta + totals @ point, of_mode + slope
            of_precision -= slope * offset / (2 * precision)
        pulls = of_precision[codes] * (theta * z) ** 2 * rise
        of_mode = (of_mode + theta * by_group(pulls)) / (1 + theta**2 * by_group(z * curvatures))
        pulls -= theta * z * curvatures * of_mode[codes]
        of_theta += float(2 * theta * of_precision @ sizes + by_group(pulls) @ mode + of_mode @ sums)
        return value, np.concatenate([[of_theta], self.x @ (of_eta + pulls)])
