"""The gaussian elastic net from cross-products alone, with the iterates of R's glmnet."""

from dataclasses import dataclass

import numpy as np

from pyreg.base.arrays import Booleans, Floats, Integers
from pyreg.base.errors import DataError, FitError
from pyreg.models.glmnet.solver.cyclic import CYCLE, cycle
from pyreg.models.glmnet.solver.path import INFINITE, Observations, Path, PathSettings, Work

_BLOCK_CELLS = 1 << 18
_LAMBDAS_AT_ONCE = 34
_ROUNDING = 1e-30  # the square of a move that is only rounding error
_SWEEPS = 3  # for each lambda, at the least


@dataclass(frozen=True)
class Moments:
    """Weighted sums over rows of `[x, y - offset] - shift`. Those with one shift add and subtract."""

    rows: int
    weight: float
    shift: Floats
    sums: Floats
    products: Floats

    def plus(self, other: "Moments", sign: int = 1) -> "Moments":
        """The moments of these rows with the other's or, if `sign` is -1, without them."""
        combine = np.add if sign > 0 else np.subtract
        sums, products = combine(self.sums, other.sums), combine(self.products, other.products)
        return Moments(self.rows + sign * other.rows, self.weight + sign * other.weight, self.shift, sums, products)

    def squares_about_mean(self) -> Floats:
        """Each column's weighted sum of squares about its mean."""
        return self.products.diagonal() - self.sums**2 / self.weight

    def mean_squared_error(self, path: Path, lambdas: Floats) -> Floats:
        """The weighted mean squared error of a path's predictions for these rows."""
        levels, slopes = path.at(lambdas)
        combination = np.zeros((len(lambdas), len(self.sums)))
        combination[:, path.columns], combination[:, -1] = -slopes, 1.0
        constant = self.shift[-1] - levels - slopes @ (self.shift[path.columns] - path.centre)
        squares = np.einsum("ij,ij->i", combination @ self.products, combination)
        return np.maximum((squares + 2 * constant * (combination @ self.sums)) / self.weight + constant**2, 0.0)


def typical_row(sample: Observations, rows: Integers) -> Floats:
    """A shift for `Moments`: medians of a few rows, picked in proportion to their weights.

    Each is a value of its column, so a constant one gives zeros.
    """
    running = sample.weights[rows].cumsum()
    few = rows[running.searchsorted(running[-1] * (np.arange(31) + 0.5) / 31)]
    return np.sort(np.column_stack([sample.x[few], sample.y[few] - sample.offset[few]]), axis=0)[len(few) // 2]


def row_blocks(rows: Integers, width: int) -> list[Integers]:
    """`rows` in pieces whose size depends on the data alone."""
    size = max(_BLOCK_CELLS // width, 1024)
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def block_moments(sample: Observations, rows: Integers, shift: Floats) -> Moments:
    """The moments of a few rows."""
    part = sample.take(rows)
    x, y, root = part.x, part.y - part.offset - shift[-1], np.sqrt(part.weights)
    x -= shift[:-1]
    if (root != 1).any():
        x *= root[:, None]
        y *= root
    products = np.empty((len(shift), len(shift)))
    products[:-1, :-1] = x.T @ x
    products[-1] = products[:, -1] = np.append(y @ x, y @ y)
    return Moments(len(rows), float(part.weights.sum()), shift, np.append(root @ x, root @ y), products)


def check_response_varies(null_deviance: float) -> None:
    """Refuse a response that leaves nothing to explain."""
    if not null_deviance > 0:
        raise DataError("y is constant, so there is nothing to fit")


def check_started(done: int, settings: PathSettings) -> None:
    """Refuse to go on if even the unpenalised columns could not be fitted."""
    if not done:
        raise FitError(f"the unpenalised terms did not converge within maxit={settings.maxit} passes; raise maxit")


class GramSolver:
    """A `Solver` that never sees a row. `varies` marks the columns of the moments that are not constant."""

    needs_short_steps = False

    def __init__(self, moments: Moments, varies: Booleans, settings: PathSettings) -> None:
        self.rows, self.weight, self._settings = moments.rows, moments.weight, settings
        self._columns = settings.usable(varies[:-1])
        kept = np.append(self._columns, -1)
        means = moments.sums[kept] / moments.weight
        products = moments.products if len(kept) == len(varies) else moments.products[np.ix_(kept, kept)]
        products = products / moments.weight - np.outer(means, means)
        self._scale = np.sqrt(products.diagonal()[:-1])
        self._centre = means + moments.shift[kept]
        if not settings.intercept:
            products += np.outer(self._centre, self._centre)
            self._centre = np.zeros(len(kept))
        self.null_deviance = float(products[-1, -1]) if varies[-1] or not settings.intercept else 0.0
        check_response_varies(self.null_deviance)
        self.y_scale = self.null_deviance**0.5
        self._covariance = products[-1, :-1] / self._scale
        self._terms = settings.terms(self._columns, self._scale, self.y_scale)
        self._hessian = products[:-1, :-1] / np.outer(self._scale, self._scale)
        width = len(self._columns)
        self._gradient, self._beta = self._covariance.copy(), np.zeros(width)
        self._entries, self._state = np.zeros((2, width), np.int64), np.zeros(1, CYCLE)
        # glmnet starts the user's own lambdas from zero, and not from the fit of the unpenalised columns.
        self._state["sweeps_all"], self._state["done"] = 1, settings.lambdas is not None
        self._path, self._passes, self._deviances = np.zeros((0, width)), np.zeros(0, np.int64), np.zeros(0)

    def start(self) -> Work[float]:
        check_started(len((yield from self.follow(np.array([INFINITE * self.y_scale])))), self._settings)
        return self._settings.largest_lambda(self._columns, self._scale, self._gradient, self._covariance)

    def follow(self, lambdas: Floats) -> Work[Floats]:
        first, state, most_passes = len(self._path), self._state[0], self._settings.maxit
        lambdas = lambdas[: first + _LAMBDAS_AT_ONCE]
        path = np.concatenate([self._path, np.zeros((len(lambdas) - first, len(self._columns)))])
        passes = np.append(self._passes, np.zeros(len(lambdas) - first, np.int64))
        tolerance = max(self._settings.thresh, _ROUNDING) * self.null_deviance
        problem = (self._hessian, self._gradient, self._terms, self._beta, self._entries, self._state, lambdas)
        while state["done"] < len(lambdas) and state["passes"] < most_passes:
            cycle.sized(_SWEEPS * (len(lambdas) - first) * self._hessian.size)(
                *problem, path, passes, tolerance, most_passes
            )
            yield 0.0
        self._path, self._passes = path[: state["done"]], passes[: state["done"]]
        new = self._path[first:]
        explained = np.einsum("ij,ij->i", new, 2 * self._covariance - new @ self._hessian)
        self._deviances = np.concatenate([self._deviances, self.null_deviance - explained])
        return self._deviances

    def passes(self, step: int) -> int:
        return int(self._passes[step])

    def solutions(self, steps: Integers) -> tuple[Integers, Floats, Floats, Floats]:
        return self._columns, self._path[steps] / self._scale, self._centre[:-1], np.full(len(steps), self._centre[-1])
