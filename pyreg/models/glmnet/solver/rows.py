"""The elastic net from the rows themselves: for a binomial or Poisson response, and for very wide data."""

from functools import cached_property

import numpy as np
from scipy.special import xlogy

from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import DataError
from pyreg.models.glmnet.solver import descent
from pyreg.models.glmnet.solver.gram import check_response_varies, check_started, typical_row
from pyreg.models.glmnet.solver.path import INFINITE, Observations, PathSettings, Work

_FAMILIES = {"gaussian": descent.GAUSSIAN, "binomial": descent.BINOMIAL, "poisson": descent.POISSON}
_INTERCEPT = -1
_INTERCEPT_TERMS = (0.0, 0.0, -np.inf, np.inf)
_BLOCK_CELLS = 1 << 17


class Columns:
    """The columns of a sample, each contiguous and shifted to near zero. All folds share them."""

    def __init__(self, sample: Observations) -> None:
        self.sample = sample
        self.shift = typical_row(sample, np.arange(len(sample.y)))[:-1]
        self.values = np.empty((sample.x.shape[1], len(sample.y)))
        self.rows = len(sample.y)
        for start in range(0, len(sample.y), 256):
            np.subtract(sample.x[start : start + 256].T, self.shift[:, None], out=self.values[:, start : start + 256])

    @cached_property
    def coarse(self) -> tuple[Floats, Floats]:
        """Rows by columns in single precision, none above 1 in size, and the unit of each column."""
        units = np.maximum(self.values.max(axis=1), -self.values.min(axis=1))
        units[units == 0] = 1.0
        return np.divide(self.values.T, units, out=np.empty(self.values.shape[::-1], np.float32)), units

    def spread(self, rows: Integers, weights: Floats) -> tuple[Floats, Floats]:
        """The mean (less the shift) and standard deviation of each column over `rows`, whose weights sum to 1."""
        padded = np.zeros(self.rows)
        padded[rows] = weights
        means, squares = np.empty((2, len(self.values)))
        descent.weighted_sums(self.values, padded, means, squares)
        variances = squares - means**2
        if len(doubtful := np.flatnonzero((variances < 1e-4 * squares) & (squares > 0))):
            values = self.values[np.ix_(doubtful, rows)]
            values -= values[:, :1].copy()
            variances[doubtful] = (values - (values @ weights)[:, None]) ** 2 @ weights
        return means, np.sqrt(variances)


class RowSolver:
    """A `Solver` for some of the rows of `Columns`. Its steps end at `tightening` times glmnet's threshold.

    With more columns than rows, a few lambdas at a time are solved on the columns likely to enter, and one matrix
    product then checks that no other should have. A wide ridge is solved on the principal components instead.
    """

    needs_short_steps = True

    def __init__(self, source: Columns, rows: Integers, settings: PathSettings, tightening: float) -> None:
        sample = source.sample
        self.rows, self._source, self._settings, self._tightening = len(rows), source, settings, tightening
        self.weight = float(source.sample.weights[rows].sum())
        self._positions = rows = rows[sample.weights[rows] > 0]
        self._weights = sample.weights[rows] / sample.weights[rows].sum()
        self._y, self._offset = sample.y[rows], sample.offset[rows]
        means, self._scale = source.spread(rows, self._weights)
        self._centre = means if settings.intercept else -source.shift
        self._usable = settings.usable(self._scale > 0)
        self._level, self.y_scale, self._least_loss, self.null_deviance = 0.0, 1.0, 0.0, 1.0
        self._prepare_response()
        self._terms = np.zeros((len(means) + 1, 4))
        self._terms[self._usable] = settings.terms(self._usable, self._scale[self._usable], self.y_scale)
        self._terms[_INTERCEPT] = _INTERCEPT_TERMS
        lasso, _, lower, upper = self._terms[:-1].T
        self._entry_rates = np.array([1.0 * (upper > 0), -1.0 * (lower < 0)]) / np.maximum(lasso * self._scale, 1e-200)
        wide = len(self._usable) > len(rows)
        self._rotated = wide and settings.alpha == 0 and bool(np.isinf(self._terms[self._usable, 2:]).all())
        self._screened = wide and not self._rotated
        self._state = np.zeros(1, descent.STATE)
        self._quadratic = new_quadratic(np.empty((0, 0)), np.zeros(0), np.zeros((0, 4)))
        self._vectors = np.zeros((4, len(rows)))
        self._ids = np.zeros(0, dtype=np.int64)
        self._path, self._losses, self._residuals = np.zeros((0, 0)), np.zeros(0), np.zeros((0, 0))

    def _prepare_response(self) -> None:
        """Move a first guess of the intercept into the offset, and find the loss of a perfect fit."""
        y, weights, family, intercept = self._y, self._weights, self._settings.family, self._settings.intercept
        if family == "gaussian":
            y = y - self._offset
            self._level = y[0] + weights @ (y - y[0]) if intercept else 0.0
            self._y, self._offset = y - self._level, np.zeros(len(y))
            self.null_deviance = float(weights @ self._y**2)
            self.y_scale = self.null_deviance**0.5
            check_response_varies(self.null_deviance)
            return
        mean = weights @ y
        if not y.any() or (family == "binomial" and (y == 1).all()):
            raise DataError(f"y is {y[0]:g} in every row that is fitted, so there is nothing to fit")
        if family == "binomial":
            self._least_loss = -weights @ (xlogy(y, y) + xlogy(1 - y, 1 - y))
            level = np.log(mean / (1 - mean)) - weights @ self._offset
        else:
            self._least_loss, self.null_deviance = weights @ (y - xlogy(y, y)), mean
            level = np.log(mean / (weights @ np.exp(self._offset - self._offset.max()))) - self._offset.max()
        self._level = level if intercept else 0.0
        self._offset = self._offset + self._level

    def _standardised(self, ids: Integers) -> Floats:
        out, first = np.empty((len(ids), len(self._y))), int(len(ids) > 0 and ids[0] == _INTERCEPT)
        out[:first] = 1.0
        descent.gather(self._source.values, ids[first:], self._positions, self._centre, self._scale, out[first:])
        return out

    def _use(self, ids: Integers, columns: Floats | None = None, terms: Floats | None = None) -> None:
        """Make `ids` the candidates. Those that have entered keep their places, at the front."""
        old, entered = self._quadratic, self._state["entered"][0]
        self._ids = ids
        columns = self._standardised(ids) if columns is None else columns
        self._rows = descent.DescentRows(columns, ids, self._y, self._weights, self._offset, *self._vectors)
        new = new_quadratic(np.empty((0, 0)), np.zeros(len(ids)), self._terms[ids] if terms is None else terms)
        new.beta[:entered], new.free[:entered] = old.beta[:entered], old.free[:entered]
        self._quadratic = new._replace(hessian=old.hessian, factor=old.factor)

    def _use_components(self, unpenalised: Integers) -> None:
        """A ridge penalty is the same in any rotation, and the rows span only as many directions as they number."""
        self._ridged = self._usable[self._terms[self._usable, descent.L2] > 0]
        self._unit = self._terms[self._ridged, descent.L2] ** -0.5
        self._spanning = self._standardised(self._ridged)
        self._spanning *= self._unit[:, None]
        values, vectors = np.linalg.eigh(self._spanning.T @ self._spanning)
        kept = values > 1e-14 * values.max()
        self._loadings = (vectors[:, kept] / values[kept]).T * len(values) ** 0.5
        terms = np.tile(_INTERCEPT_TERMS, (len(unpenalised) + kept.sum(), 1))
        terms[len(unpenalised) :, descent.L2] = len(values) / values[kept]
        ids = np.concatenate([unpenalised, len(self._scale) + np.arange(kept.sum())])
        self._use(ids, np.vstack([self._standardised(unpenalised), vectors[:, kept].T * len(values) ** 0.5]), terms)

    def start(self) -> Work[float]:
        infinite = np.array([INFINITE * self.y_scale])
        ones = np.full(int(self._settings.intercept), _INTERCEPT)
        self._state["entered"] = 0
        self._use(ones)
        self._state["entered"] = len(ones)
        yield from self._solve(infinite, tightening=1e-12)
        check_started(self._state["done"][0], self._settings)
        null_deviance = 2 * (self._losses[0] - self._least_loss)
        check_response_varies(null_deviance - 1e-14 * abs(self._least_loss))
        self.null_deviance = float(null_deviance)
        self._gradient = null_gradient = self._gradients(self._vectors[:1])[0]
        free = self._usable[~self._terms[self._usable, :2].any(axis=1)]
        if self._rotated and len(free) < len(self._usable):
            self._use_components(np.concatenate([ones, free]))
        else:
            self._rotated = False
            self._use(np.concatenate([ones, free if self._screened and self._settings.alpha else self._usable]))
        self._state["done"] = 0
        yield from self._solve(infinite, tightening=1e-12)
        check_started(self._state["done"][0], self._settings)
        if len(free):
            self._gradient = self._gradients(self._vectors[:1])[0]
        usable, scale = self._usable, self._scale[self._usable]
        return self._settings.largest_lambda(
            usable, scale, self._gradient[usable] / scale, null_gradient[usable] / scale
        )

    def _padded(self, residuals: Floats) -> Floats:
        """`residuals` on all the source's rows; with an intercept they sum to zero, which centres the columns."""
        padded = np.zeros((len(residuals), self._source.rows))
        mean = np.outer(residuals.sum(axis=1), self._weights) if self._settings.intercept else 0.0
        padded[:, self._positions] = residuals - mean
        return padded

    def _gradients(self, residuals: Floats, ids: Integers | slice = slice(None)) -> Floats:
        """For each row of `residuals`, the gradient of the centred columns, before it is scaled."""
        gradients = self._padded(residuals) @ self._source.values[ids].T
        return gradients if self._settings.intercept else gradients - np.outer(residuals.sum(axis=1), self._centre[ids])

    def _suspects(self, residuals: Floats, lambdas: Floats) -> Integers:
        """The columns left out that single precision cannot clear of entering; also updates `_gradient`, roughly."""
        (coarse, units), padded = self._source.coarse, self._padded(residuals)
        sizes = np.maximum(np.abs(padded).sum(axis=1), 1e-300)[:, None]
        rough = (padded / sizes).astype(np.float32) @ coarse
        if not self._settings.intercept:
            rough = rough - residuals.sum(axis=1)[:, None] / sizes * (self._centre / units)
        self._gradient = rough[-1] * (sizes[-1] * units)
        rounding = (len(coarse) + 4) * np.finfo(np.float32).eps
        with np.errstate(all="ignore"):
            pulls = np.abs(rough, out=rough)
            pulls += rounding
            pulls *= (sizes / lambdas[:, None] / (most := (sizes[:, 0] / lambdas).max())).astype(pulls.dtype)
            cleared = pulls.max(axis=0) * (1.001 * most * units * np.abs(self._entry_rates).max(axis=0)) <= 1
        cleared[self._ids[self._ids != _INTERCEPT]] = True
        return np.flatnonzero(~cleared)

    def _entry_lambdas(self, gradients: Floats, ids: Integers | slice = slice(None)) -> Floats:
        """The lambda below which each column would leave zero, if its gradient stayed as it is."""
        upward, downward = self._entry_rates[:, ids]
        return np.maximum(gradients * upward, gradients * downward)

    def follow(self, lambdas: Floats) -> Work[Floats]:
        first = int(self._state["done"][0])
        lambdas = lambdas[: first + (16 if self._screened else 8 if self._source.values.size > 50_000 else 34)]
        if self._screened:
            yield from self._solve_screened(lambdas, first)
        else:
            yield from self._solve(lambdas, self._tightening)
        return 2 * (self._losses[: self._state["done"][0]] - self._least_loss)

    def _solve_screened(self, lambdas: Floats, first: int) -> Work[None]:
        state, entry = self._state[0], self._entry_lambdas(self._gradient)
        # Tibshirani and others' strong rule is far too cautious over several steps; a miss only costs a repeat.
        likely = entry > 0.85 * lambdas[-1]
        if likely.sum() > (most := 2 * state["entered"] + len(self._y)) and self._settings.alpha > 0:
            likely = entry >= np.partition(entry, -most)[-most]
        while first < len(lambdas):
            entered = self._ids[: state["entered"]]
            likely[entered[entered != _INTERCEPT]] = False
            self._use(np.concatenate([entered, np.flatnonzero(likely)]))
            yield from self._solve(lambdas, self._tightening)
            if state["done"] == first:
                return
            residuals, solved = self._residuals[first : state["done"]], lambdas[first : state["done"]]
            suspects = self._suspects(residuals, solved)
            missed = self._entry_lambdas(self._gradients(residuals, suspects), suspects) > solved[:, None]
            if not missed.any():
                return
            likely[suspects] |= missed.any(axis=0)
            state["done"] = first = first + int(missed.any(axis=1).argmax())
            self._quadratic.beta[: state["entered"]] = self._path[first, : state["entered"]]
            state["steps"] = state["evaluated"] = 0

    def _solve(self, lambdas: Floats, tightening: float) -> Work[None]:
        settings, state, count = self._settings, self._state[0], len(lambdas)
        self._path = _enlarged(self._path, count, len(self._ids))
        self._residuals = _enlarged(self._residuals, count, len(self._y) * self._screened)
        self._losses = np.append(self._losses[:count], np.zeros(max(count - len(self._losses), 0)))
        newton, sweep = [
            settings.tolerance(each) * self.null_deviance for each in (tightening, max(0.2 * tightening, 1e-4))
        ]
        options = (_FAMILIES[settings.family], 3 * len(self._y) + 50, newton, sweep, settings.maxit)
        results = (self._path, self._losses, self._residuals)
        while state["done"] < count and state["passes"] < settings.maxit:
            descent.follow_likelihood(self._rows, self._quadratic, self._state, lambdas, *(results + options))
            if state["stale"] and state["evaluated"]:
                yield from self._form_hessian()
            yield 0.0

    def _form_hessian(self) -> Work[None]:
        state, rows = self._state[0], self._rows
        size = int(state["entered"])
        if size > len(self._quadratic.hessian):
            room = 2 * size + 64 if self._screened else min(2 * size + 64, len(self._scale) + 1)
            room += 8 * (room % 64 == 0)  # rows a power of two apart evict each other from the cache
            self._quadratic = self._quadratic._replace(hessian=np.empty((room, room)), factor=np.empty((room, room)))
        rows.hessian_weights[:] = rows.curvature
        root, hessian, step = np.sqrt(rows.curvature), np.zeros((size, size)), max(_BLOCK_CELLS // max(size, 1), 512)
        for start in range(0, len(root), step):
            block = rows.columns[:size, start : start + step] * root[start : start + step]
            hessian += block @ block.T
            yield 0.0
        self._quadratic.hessian[:size, :size] = hessian
        state["known"] = size
        state["stale"] = state["factored"] = state["factor_debt"] = state["hessian_debt"] = 0

    def passes(self, step: int) -> int:
        return int(self._state["passes"][0])

    def solutions(self, steps: Integers) -> tuple[Integers, Floats, Floats, Floats]:
        ids = self._ids[: self._state["entered"][0]]
        beta = self._path[steps, : len(ids)]
        levels = self._level + beta[:, ids == _INTERCEPT].sum(axis=1)
        plain = (ids != _INTERCEPT) & (ids < len(self._scale))
        columns, slopes = ids[plain], beta[:, plain]
        if self._rotated:
            components = ids >= len(self._scale)
            ridged = beta[:, components] @ self._loadings[ids[components] - len(self._scale)] @ self._spanning.T
            columns, slopes = np.concatenate([columns, self._ridged]), np.hstack([slopes, ridged * self._unit])
        return columns, slopes / self._scale[columns], self._centre[columns] + self._source.shift[columns], levels


def new_quadratic(hessian: Floats, gradient: Floats, terms: Floats) -> descent.Quadratic:
    """At zero, with room to work."""
    size = len(terms)
    free, in_factor = np.zeros((2, size), dtype=np.int64)
    return descent.Quadratic(
        hessian, gradient, np.zeros(size), terms, np.empty_like(hessian), free, in_factor, np.zeros((5, size))
    )


def _enlarged(table: Floats, rows: int, columns: int) -> Floats:
    """`table` with at least that many rows and columns; new cells are zero."""
    if rows <= table.shape[0] and columns <= table.shape[1]:
        return table
    larger = np.zeros((max(rows, table.shape[0]), max(columns, table.shape[1])))
    larger[: table.shape[0], : table.shape[1]] = table
    return larger
