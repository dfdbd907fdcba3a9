"""Local regression by the netlib loess code, through scikit-misc.

That wrapper lets the Fortran run on after an error, which can crash the process, so every input is checked first. It
also misapplies prior weights to standard errors, to the robust scale and to direct predictions; those are worked out
here. So are the parts of a large fit that would keep the Fortran, which Ctrl-C cannot stop, busy for long.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property, reduce
from math import floor, frexp, sqrt
from typing import Any

import numpy as np

from pyreg.base.arrays import Floats
from pyreg.base.errors import FitError, LimitError
from pyreg.models.loess.engine import netlib_loess
from pyreg.models.loess.trace import deltas, low_rank_trace

_BLOCK_CELLS = 2_000_000
# With fewer, the wrapper overruns a buffer.
_FEWEST_ROBUST_ROWS = 7
# Standard errors and exact statistics take workspace that grows with the square of the rows.
_MOST_WORKSPACE, _MOST_ROWS_ONE_BY_ONE, _MOST_ROWS_EXACTLY = 400_000_000, 5000, 3000
# The Fortran's direct fit and exact trace take time that grows with the square of the rows.
_MOST_ROWS_DIRECTLY, _NEIGHBOURS_FOR_EACH_RANK = 1000, 150
_CACHED_CELLS = 50_000


@dataclass(frozen=True)
class LoessSettings:
    """`parametric` and `drop_square` have a flag for each predictor; `iterations` is the number of fits."""

    span: float
    degree: int
    parametric: tuple[bool, ...]
    drop_square: tuple[bool, ...]
    surface: str
    statistics: str
    trace_hat: str
    cell: float
    iterations: int

    @property
    def local_parameters(self) -> int:
        count = len(self.parametric)
        return (1, count + 1, (count + 1) * (count + 2) // 2 - sum(self.drop_square))[self.degree]

    def neighbours(self, rows: int) -> int:
        return min(rows, floor(rows * self.span + 1e-5))

    @property
    def rough_rank(self) -> float:
        """About how many values and slopes, at the vertices of the k-d tree, make up an interpolated surface."""
        count = len(self.parametric)
        return (count + 1) * 2 ** (count - 1) * (1 + 1 / (self.span * self.cell))


class LocalRegression:
    """A fitted surface. It is `doubtful` if some local fits were singular, or the k-d tree ran out of room."""

    def __init__(self, x: Floats, y: Floats, weights: Floats | None, settings: LoessSettings) -> None:
        # Powers of two change no digit, and keep squares from overflowing.
        self._x_unit, self._y_unit = _unit(x), _unit(y)
        self.x, self.y, self.settings = x / self._x_unit, y / self._y_unit, settings
        self.weights = np.ones(len(y)) if weights is None else weights
        self._is_weighted = weights is not None and bool((weights != 1).any())
        self._check()
        self.doubtful = False
        # `deltas` cannot match a surface that nearly passes through the rows.
        is_smooth = settings.neighbours(len(y)) >= 10 * max(settings.local_parameters, x.shape[1] + 1)
        is_long = settings.surface == "direct" and len(y) > _MOST_ROWS_DIRECTLY and is_smooth
        fitted, scale = self._fit_directly() if is_long else self._fit_by_engine()
        if not np.isfinite(fitted).all():
            raise FitError("some neighbourhoods hold too few distinct, weighted rows for a local fit; raise span=")
        if settings.iterations > 1 and (self._is_weighted or is_long):
            scale = self._robust_scale(fitted)
        self.enp = self.one_delta + 2 * self.trace_hat - len(y)
        self.fitted, self.scale = fitted * self._y_unit, scale * self._y_unit

    def _fit_by_engine(self) -> tuple[Floats, float]:
        settings, rows = self.settings, len(self.y)
        by_rank = (
            (settings.surface, settings.statistics, settings.trace_hat) == ("interpolate", "approximate", "exact")
            and settings.degree > 0
            and settings.neighbours(rows) > _NEIGHBOURS_FOR_EACH_RANK * settings.rough_rank
        )
        trace_hat = "approximate" if by_rank else settings.trace_hat
        self._engine, self.doubtful = self._run(self.y, settings.iterations, settings.statistics, trace_hat)
        found = self._engine.outputs
        self.trace_hat, self.one_delta, self.two_delta = found.trace_hat, found.one_delta, found.two_delta
        self.robust = found.robust / np.where(self.weights > 0, self.weights, 1)
        if by_rank and np.isfinite(found.fitted_values).all():
            self._adopt_trace(low_rank_trace(self._smoothed, rows))
            return found.fitted_values, found.residual_scale * sqrt(found.one_delta / self.one_delta)
        return found.fitted_values, found.residual_scale

    def _adopt_trace(self, trace: float) -> None:
        self.trace_hat = trace
        self.one_delta, self.two_delta = deltas(
            trace, len(self.y), self.settings.degree, self.settings.drop_square, _laid_out
        )

    def _fit_directly(self) -> tuple[Floats, float]:
        rows, is_exact = len(self.y), self.settings.statistics == "exact"
        fitted, trace, done, self.robust = np.empty(rows), 0.0, 0, np.ones(rows)
        leftover = np.eye(rows if is_exact else 0)
        for operator in self._direct_operators(self.x, self.weights):
            part = slice(done, done + len(operator))
            fitted[part], trace, done = operator @ self.y, trace + operator.trace(done), part.stop
            if is_exact:
                leftover[part] -= operator
        self._adopt_trace(float(trace))
        if is_exact:
            square = leftover @ leftover.T
            self.one_delta, self.two_delta = float(square.trace()), float(np.vdot(square, square))
        for _ in range(1, self.settings.iterations):
            sizes = np.abs(self.y - fitted)
            if reach := 6 * np.median(sizes):
                shares = sizes / reach
                self.robust = np.where(shares > 0.999, 0, np.where(shares > 0.001, (1 - shares**2) ** 2, 1))
            fitted = self._direct_values(self.x, self.y, self.weights * self.robust)
        return fitted, sqrt(self.weights @ (self.y - fitted) ** 2 / self.one_delta)

    def _smoothed(self, y: Floats) -> Floats:
        """The ordinary fit to another response."""
        if self.settings.surface == "direct":
            return self._direct_values(self.x, y, self.weights)
        engine = self._run(y)[0]
        return engine.outputs.fitted_values.copy()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in self.__dict__.items() if name != "_engine"}

    @cached_property
    def _engine(self) -> Any:
        return self._run(self.y, self.settings.iterations)[0]

    def _check(self) -> None:
        settings, rows = self.settings, len(self.y)
        near, needed = settings.neighbours(rows), settings.local_parameters + 1
        if near < needed:
            mend = f"raise span= to {needed / rows + 0.005:.2f} or more" if needed <= rows else "add rows"
            raise FitError(
                f"span={settings.span:g} takes {near} of the {rows} rows, but a local fit of degree {settings.degree} "
                f"needs {needed}; {mend}, or lower degree="
            )
        places = self.x[:, ~np.array(settings.parametric)]
        ordered = np.sort(places, axis=0)
        if (ordered[near - 1 :] == ordered[: rows - near + 1]).any(axis=0).all():
            ties = np.unique(places, axis=0, return_counts=True)[1].max()
            if ties >= near:
                raise FitError(
                    f"{ties} of the {rows} rows have the same predictors, so a neighbourhood of {near} rows has no "
                    "width; raise span=, or use lm() with a factor"
                )
        if settings.iterations > 1 and rows < _FEWEST_ROBUST_ROWS:
            raise FitError(f'family="symmetric" needs {_FEWEST_ROBUST_ROWS} rows or more, but there are {rows}')
        if settings.statistics == "exact" and rows > _MOST_ROWS_EXACTLY:
            raise LimitError(f'statistics="exact" takes at most {_MOST_ROWS_EXACTLY:,} rows')

    def _run(
        self, y: Floats, iterations: int = 1, statistics: str = "approximate", trace_hat: str = "approximate"
    ) -> tuple[Any, bool]:
        loess = netlib_loess()

        settings = self.settings
        engine = loess(
            _laid_out(self.x),
            np.ascontiguousarray(y),
            np.ascontiguousarray(self.weights),
            span=settings.span,
            degree=settings.degree,
            normalize=False,
            parametric=list(settings.parametric),
            drop_square=list(settings.drop_square),
            family="symmetric" if iterations > 1 else "gaussian",
            iterations=iterations - 1,
            surface=settings.surface,
            statistics=statistics,
            trace_hat=trace_hat if settings.degree else "exact",
            cell=settings.cell,
        )
        try:
            engine.fit()
        except ValueError:  # What R gives as warnings; the results are in place.
            return engine, True
        return engine, False

    def _robust_scale(self, fitted: Floats) -> float:
        """The scale of an ordinary fit to pseudovalues (Cleveland, Grosse and Shyu, 1992)."""
        residuals = self.y - fitted
        sizes = np.abs(residuals) * np.sqrt(self.weights)
        with np.errstate(all="ignore"):
            slopes = np.sqrt(self.robust) * (1 - 5 * (sizes / (6 * np.median(sizes))) ** 2)
            pseudovalues = fitted + self.robust * residuals / slopes.mean()
        if not np.isfinite(pseudovalues).all():
            return np.nan
        left = pseudovalues - self._smoothed(pseudovalues)
        return sqrt(self.weights @ left**2 / self.one_delta) if self.one_delta > 0 else np.nan

    def covers(self, x: Floats) -> Any:
        """Which rows have a prediction: an interpolated surface ends at the range of the data."""
        if self.settings.surface == "direct":
            return np.isfinite(x).all(axis=1)
        x = x / self._x_unit
        return ((x >= self.x.min(axis=0)) & (x <= self.x.max(axis=0))).all(axis=1)

    def values(self, x: Floats) -> Floats:
        """The surface at rows that it `covers`."""
        if self.settings.surface == "direct":
            return self._direct_values(x / self._x_unit, self.y, self.weights * self.robust) * self._y_unit
        # The wrapper reserves a matrix of new rows by old, though it does not touch it.
        parts = [self._engine.predict(_laid_out(block)).values for block in self._blocks(x, 50)]
        return np.concatenate(parts) * self._y_unit

    def errors(self, x: Floats) -> Floats:
        """Standard errors at rows that the surface `covers`."""
        variances = np.divide(1, self.weights, out=np.zeros(len(self.y)), where=self.weights > 0)
        if self.settings.surface == "direct":
            operators = self._direct_operators(x / self._x_unit, self.weights * self.robust)
            squares = [operator**2 @ variances for operator in operators]
            return self.scale * np.sqrt(np.concatenate(squares))
        rows, count = self.x.shape
        if (count + 1) * rows * self.settings.neighbours(rows) > _MOST_WORKSPACE:
            raise LimitError(f'standard errors on {rows:,} rows need too much memory; fit with surface="direct"')
        if not self._is_weighted and not self.doubtful and self.settings.degree:
            try:
                errors = [self._engine.predict(_laid_out(block), stderror=True).stderr for block in self._blocks(x, 10)]
                return np.concatenate(errors) * (self.scale / (self._engine.outputs.residual_scale or 1))
            except ValueError:
                pass
        return self.scale * np.sqrt(self._variances_row_by_row(x, variances))

    def _variances_row_by_row(self, x: Floats, variances: Floats) -> Floats:
        """The surface is linear in the response, so smoothing a one among zeros gives that row's share of it."""
        rows = len(self.y)
        if rows > _MOST_ROWS_ONE_BY_ONE:
            raise LimitError(f'standard errors of this fit on {rows:,} rows take too long; fit with surface="direct"')
        total, places = np.zeros(len(x)), _laid_out(x / self._x_unit)
        for row in np.flatnonzero(variances).tolist():
            total += variances[row] * self._run(np.eye(1, rows, row)[0])[0].predict(places).values ** 2
        return total

    def _blocks(self, x: Floats, times: int) -> list[Floats]:
        size = times * _BLOCK_CELLS // len(self.y) + 1
        return [x[start : start + size] / self._x_unit for start in range(0, len(x), size)]

    def _direct_values(self, x: Floats, y: Floats, weights: Floats) -> Floats:
        return np.concatenate([operator @ y for operator in self._direct_operators(x, weights)])

    def _direct_operators(self, x: Floats, weights: Floats) -> Iterator[Floats]:
        size, old, roots = _CACHED_CELLS // len(self.y) + 1, np.ascontiguousarray(self.x.T), np.sqrt(weights)
        for start in range(0, len(x), size):
            yield self._direct_operator(old[:, None, :] - x[start : start + size].T[:, :, None], roots)

    def _direct_operator(self, gaps: Floats, weight_roots: Floats) -> Floats:
        """New rows by old: the weight of each response in the local fit at each new row."""
        settings = self.settings
        squares = reduce(np.add, (gap * gap for gap, fixed in zip(gaps, settings.parametric, strict=True) if not fixed))
        near = settings.neighbours(len(self.y)) - 1
        reach = np.partition(squares, near, axis=1)[:, near, None]
        squares /= np.where(reach > 0, reach, np.inf)
        nearness = np.maximum(1 - squares * np.sqrt(squares), 0)
        design = np.empty((settings.local_parameters, *squares.shape))
        roots = np.multiply(nearness * np.sqrt(nearness), weight_roots * (reach > 0), out=design[0])
        # Each further term is an earlier one times a gap.
        count = len(gaps) if settings.degree else 0
        factors = [(0, j) for j in range(count)]
        if settings.degree == 2:
            factors += [(1 + i, j) for j in range(count) for i in range(j + 1 - settings.drop_square[j])]
        for term, (earlier, j) in zip(design[1:], factors, strict=True):
            np.multiply(design[earlier], gaps[j], out=term)
        design = design.swapaxes(0, 1)
        products = design @ design.swapaxes(1, 2)
        lengths = np.sqrt(products.diagonal(axis1=1, axis2=2))[:, :, None]
        lengths[lengths == 0] = 1
        products /= lengths * lengths.swapaxes(1, 2)
        # Cross-products are far faster, and as good where the terms are far from collinear.
        if np.linalg.eigvalsh(products).min() > 1e-5:
            return ((np.linalg.inv(products)[:, :1] / lengths.swapaxes(1, 2) / lengths[:, :1]) @ design)[:, 0] * roots
        left, values, right = np.linalg.svd((design / lengths).swapaxes(1, 2), full_matrices=False)
        kept = values > 100 * np.finfo(float).eps * values[:, :1]
        self.doubtful = self.doubtful or not kept.all()
        first = np.divide(right[:, :, 0], values, out=np.zeros_like(values), where=kept)
        return (left @ first[:, :, None])[:, :, 0] / lengths[:, 0] * roots


def _unit(values: Floats) -> float:
    return 2.0 ** (frexp(max(values.max(), -values.min()))[1] - 1)


def _laid_out(x: Floats) -> Floats:
    if x.shape[1] > 1 and _reads_by_column():
        return np.ascontiguousarray(x.T).reshape(x.shape)
    return np.ascontiguousarray(x)


@cache
def _reads_by_column() -> bool:
    """scikit-misc 0.5 hands a matrix stored by rows to code that reads it by columns. Then it misses a plain plane."""
    loess = netlib_loess()

    x = np.sin(np.arange(40.0).reshape(20, 2) ** 2)
    engine = loess(x, x.sum(axis=1), span=1, degree=1, surface="direct")
    engine.fit()
    return bool(np.abs(engine.outputs.fitted_residuals).max() > 1e-6)
