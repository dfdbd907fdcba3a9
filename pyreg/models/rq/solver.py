"""The linear programme of a regression quantile, solved exactly.

Descent from vertex to vertex is that of Barrodale and Roberts (1973). On many rows it runs only on those near a
pilot fit, while the rest keep their signs (Portnoy and Koenker, 1997).
"""

from dataclasses import dataclass
from math import inf, sqrt

import numpy as np

from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import FitError

MOST_DIRECT_ROWS = 5000
_TOLERANCE = 1e-10
_FIRST_SORTED = 256


class NoVertexError(FitError):
    """The rows in hand do not bound the descent."""


@dataclass
class Vertex:
    """A fit through the rows `basis`, where -1 marks a coefficient that is still held at zero.

    Column k of `edges` raises the fit by one at row k of the basis, and leaves it at the others. `slopes` are those
    of each row's loss: tau above the fit, tau - 1 below it, and zero in the basis.
    """

    basis: Integers
    edges: Floats
    residuals: Floats
    slopes: Floats
    is_unique: bool = True

    def copy(self) -> "Vertex":
        return Vertex(self.basis.copy(), self.edges.copy(), self.residuals.copy(), self.slopes.copy())

    def move(self, x: Floats, tau: float, k: int, sign: float, gain: float) -> float:
        """Follow an edge until the rows crossed have used up the loss's rate of fall, `gain`; return the distance."""
        slopes, residuals, edges = self.slopes, self.residuals, self.edges
        rates = x.dot(edges[:, k] if sign > 0 else -edges[:, k])
        sizes = np.abs(rates)
        ahead = ((rates * slopes > 0.0) & (sizes > _TOLERANCE * sizes[sizes.argmax()])).nonzero()[0]
        distances, sizes = residuals[ahead] / rates[ahead], sizes[ahead]
        enough, count = gain - _TOLERANCE * (1 + gain), _FIRST_SORTED
        while True:
            if 4 * count < len(ahead):
                near = distances.argpartition(count)[:count]
                order = near[distances[near].argsort()]
            else:
                order = distances.argsort(kind="stable")
            stop = int(np.add.accumulate(sizes[order]).searchsorted(enough))
            if stop < len(order):
                break
            if len(order) == len(ahead):
                raise NoVertexError("the rows do not determine every coefficient")
            count *= 8
        row, distance, leaving = ahead[order[stop]], distances.item(order[stop]), self.basis[k]
        if stop:
            crossed = ahead[order[:stop]]
            slopes[crossed] = np.where(slopes[crossed] > 0.0, tau - 1, tau)
        if leaving >= 0:
            slopes[leaving] = tau - 1 if sign > 0 else tau
        residuals -= distance * rates
        self.basis[k], slopes[row], residuals[row] = row, 0.0, 0.0
        pivots = x[row].dot(edges)
        edge = edges[:, k] / pivots[k]
        edges -= edge[:, None].dot(pivots[None])
        edges[:, k] = edge
        return distance

    def descend(self, x: Floats, tau: float, pull: Floats | float = 0.0) -> "Vertex":
        """Go to the least loss. `pull` is the sum of slope times row over any rows that are left out."""
        for held in range(np.count_nonzero(self.basis < 0), 0, -1):
            gains = self.slopes.dot(x).dot(self.edges)
            k = int(np.where(self.basis < 0, np.abs(gains), -1).argmax()) if held > 1 else int(self.basis.argmin())
            sign = -1 if gains[k] < 0 else 1
            self.move(x, tau, k, sign, abs(gains.item(k)))
        for _ in range(1000 + 50 * len(x)):
            pulls = (self.slopes.dot(x) + pull).dot(self.edges)
            gains = np.maximum(pulls - (1 - tau), -tau - pulls)
            k = int(gains.argmax())
            if (gain := gains.item(k)) <= 10 * _TOLERANCE:
                self.is_unique = gain < -10 * _TOLERANCE
                return self
            self.move(x, tau, k, 1 if pulls[k] > 0 else -1, gain)
        raise FitError("the search for the regression quantile did not end; rescale the predictors")


def _vertex_at(x: Floats, y: Floats, tau: float, basis: Integers) -> Vertex:
    edges = np.linalg.inv(x[basis])
    residuals = y - x @ (edges @ y[basis])
    slopes = tau - (residuals < 0)
    slopes[basis] = residuals[basis] = 0
    return Vertex(basis.copy(), edges, residuals, slopes)


class Programme:
    """Rows `x` of full rank and their response. The work is done on `q`, where `x = q @ triangle`."""

    def __init__(self, x: Floats, y: Floats, triangle: Floats | None = None) -> None:
        self.x, self.y = x, y
        self.triangle: Floats = np.asarray(np.linalg.qr(x, mode="r")) if triangle is None else triangle
        self.whitener = np.linalg.inv(self.triangle)
        self.q = (self.whitener.T @ x.T).T

    def coefficients(self, vertex: Vertex) -> Floats:
        return np.linalg.solve(self.x[vertex.basis], self.y[vertex.basis])

    def solve(self, tau: float, near: Vertex | None = None) -> Vertex:
        """A start from `near` saves steps. Of several equal solutions, the one given does not depend on it."""
        if len(self.y) <= MOST_DIRECT_ROWS:
            if near and (vertex := _vertex_at(self.q, self.y, tau, near.basis).descend(self.q, tau)).is_unique:
                return vertex
            return self._from_zero(self.q, self.y, tau)
        # Tied rows would stall the descent. Shaken apart, they still end on sides that prove the true optimum.
        rng, sizes = np.random.default_rng(0), np.abs(self.y)
        sizes += np.median(sizes[:: len(sizes) // 1000]) or sizes.mean() or 1
        rough = self._from_pilot(self.y + 1e-9 * sizes * rng.random(len(sizes)), tau, rng)
        vertex = _vertex_at(self.q, self.y, tau, rough.basis)
        tied = np.abs(vertex.residuals) < 1e-13 * sizes
        vertex.slopes[tied] = rough.slopes[tied]
        return vertex.descend(self.q, tau)

    def _from_zero(self, q: Floats, y: Floats, tau: float) -> Vertex:
        return Vertex(np.full(q.shape[1], -1), self.triangle.copy(), y.copy(), tau - (y < 0)).descend(q, tau)

    def _rows(self, rows: Integers) -> Floats:
        return self.q.T.take(rows, axis=1).T

    def _from_pilot(self, y: Floats, tau: float, rng: np.random.Generator) -> Vertex:
        q, (n, p) = self.q, self.q.shape
        spreads = np.sqrt(np.einsum("ij,ij->i", q, q)) + 1e-300
        size = int(sqrt(p) * n ** (2 / 3))
        while 2 * size < n:
            # The rows of a rare level have high leverage, and the pilot needs some.
            rows = np.flatnonzero((rng.random(n) < size / n / 2) | (spreads**2 > 20 * p / n))
            try:
                pilot = self._from_zero(self._rows(rows), y[rows], tau)
                return self._from_band(y, tau, rows[pilot.basis], spreads, size)
            except NoVertexError:
                size *= 2
        return self._from_zero(q, y, tau)

    def _from_band(self, y: Floats, tau: float, basis: Integers, spreads: Floats, size: int) -> Vertex:
        whole = _vertex_at(self.q, y, tau, basis)
        distances = np.abs(whole.residuals) / spreads
        inside = distances <= np.partition(distances, size)[size]
        while True:
            rows, slopes = np.flatnonzero(inside), whole.slopes
            band = Vertex(rows.searchsorted(whole.basis), whole.edges, whole.residuals[rows], slopes[rows])
            band.descend(self._rows(rows), tau, np.where(inside, 0, slopes) @ self.q)
            whole = _vertex_at(self.q, y, tau, rows[band.basis])
            whole.slopes[rows] = band.slopes
            strays = ~inside & (whole.slopes != slopes)
            if not strays.any():
                return whole
            inside |= strays

    def rank_limit(self, best: Vertex, tau: float, j: int, side: int, cutoff: float) -> float:
        """Where the rank score test of coefficient `j` reaches `cutoff`, between two vertices (Koenker, 1994)."""
        vertex, row = best.copy(), side * self.whitener[j]
        scale = sqrt(tau * (1 - tau) / (row @ row))
        value, step, score = float(self.coefficients(best)[j]), 0.0, 0.0
        for _ in range(1000 + 50 * len(self.y)):
            # Raise the score until the dual value of a row in the basis meets its bound; that row then leaves.
            rates, pulls = row @ vertex.edges, vertex.slopes @ self.q @ vertex.edges
            moving = np.abs(rates) > _TOLERANCE * np.abs(rates).max()
            scores = np.divide(
                np.where(rates > 0, 1 - tau - pulls, -tau - pulls), rates, out=np.full(len(row), inf), where=moving
            )
            k = int(scores.argmin())
            try:
                ahead = side * abs(rates[k]) * vertex.move(self.q, tau, k, np.sign(rates[k]), 0)
            except NoVertexError:
                ahead = side * inf
            if abs(ahead) < _TOLERANCE * (abs(value) + abs(step)):  # tied rows: another basis for the same vertex
                continue
            if scores[k] > cutoff * scale:
                return float(value - step * (scores[k] - cutoff * scale) / (scores[k] - score))
            if abs(ahead) == inf:
                return float(ahead)
            value, step, score = value + ahead, ahead, scores[k]
        raise FitError('the search for the limits by ranks did not end; use se="nid"')
