"""Local regression by the netlib loess code, through scikit-misc.

That wrapper lets the Fortran run on after an error, which can crash the process, so every input is checked first. It
also misapplies prior weights to standard errors, to the robust scale and to direct predictions; those are worked out
here.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations
from math import floor, frexp, sqrt
from typing import Any

import numpy as np

from pyreg.base.arrays import Floats
from pyreg.base.errors import FitError, LimitError

_BLOCK_CELLS = 2_000_000
# With fewer, the wrapper overruns a buffer.
_FEWEST_ROBUST_ROWS = 7
# Standard errors and exact statistics take workspace that grows with the square of the rows.
_MOST_WORKSPACE, _MOST_ROWS_ONE_BY_ONE, _MOST_ROWS_EXACTLY = 400_000_000, 5000, 3000


@dataclass(frozen=True)
class Settings:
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


class LocalRegression:
    """A fitted surface. It is `doubtful` if some local fits were singular, or the k-d tree ran out of room."""

    def __init__(self, x: Floats, y: Floats, weights: Floats | None, settings: Settings) -> None:
        # Powers of two change no digit, and keep squares from overflowing.
        self._x_unit, self._y_unit = _unit(x), _unit(y)
        self.x, self.y, self.settings = x / self._x_unit, y / self._y_unit, settings
        self.weights = np.ones(len(y)) if weights is None else weights
        self._is_weighted = weights is not None and bool((weights != 1).any())
        self._check()
        self._engine, self.doubtful = self._run(self.y, settings.iterations, settings.statistics, settings.trace_hat)
        found = self._engine.outputs
        fitted, scale = found.fitted_values, found.residual_scale
        self.enp, self.trace_hat, self.one_delta, self.two_delta = (
            found.enp,
            found.trace_hat,
            found.one_delta,
            found.two_delta,
        )
        if not np.isfinite(fitted).all():
            raise FitError("some neighbourhoods hold too few distinct, weighted rows for a local fit; raise span=")
        self.robust = found.robust / np.where(self.weights > 0, self.weights, 1)
        if settings.iterations > 1 and self._is_weighted:
            scale = self._robust_scale(fitted)
        self.fitted, self.scale = fitted * self._y_unit, scale * self._y_unit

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
        from skmisc.loess import loess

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
        left = self._run(pseudovalues)[0].outputs.fitted_residuals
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
            parts = [self._direct_operator(block, self.weights * self.robust) @ self.y for block in self._blocks(x)]
        else:
            # The wrapper reserves a matrix of new rows by old, though it does not touch it.
            parts = [self._engine.predict(_laid_out(block)).values for block in self._blocks(x, 50)]
        return np.concatenate(parts) * self._y_unit

    def errors(self, x: Floats) -> Floats:
        """Standard errors at rows that the surface `covers`."""
        variances = np.divide(1, self.weights, out=np.zeros(len(self.y)), where=self.weights > 0)
        if self.settings.surface == "direct":
            weights = self.weights * self.robust
            squares = [self._direct_operator(block, weights) ** 2 @ variances for block in self._blocks(x)]
            return self.scale * np.sqrt(np.concatenate(squares))
        rows, count = self.x.shape
        if (count + 1) * rows * self.settings.neighbours(rows) > _MOST_WORKSPACE:
            raise LimitError(f'standard errors on {rows:,} rows need too much memory; fit with surface="direct"')
        if not self._is_weighted and not self.doubtful and self.settings.degree:
            try:
                errors = [self._engine.predict(_laid_out(block), stderror=True).stderr for block in self._blocks(x, 10)]
                return np.concatenate(errors) * self._y_unit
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

    def _blocks(self, x: Floats, times: int = 1) -> list[Floats]:
        size = times * _BLOCK_CELLS // len(self.y) + 1
        return [x[start : start + size] / self._x_unit for start in range(0, len(x), size)]

    def _direct_operator(self, x: Floats, weights: Floats) -> Floats:
        """New rows by old: the weight of each response in the local fit at each new row."""
        settings = self.settings
        gaps = self.x.T[:, None, :] - x.T[:, :, None]
        squares = np.square(gaps[~np.array(settings.parametric)]).sum(axis=0)
        near = settings.neighbours(len(self.y)) - 1
        reach = np.partition(squares, near, axis=1)[:, near, None]
        roots = np.sqrt(
            weights * (1 - np.divide(squares, reach, out=np.ones_like(squares), where=squares < reach) ** 1.5) ** 3
        )
        terms = [np.ones_like(roots), *(gaps if settings.degree else ())]
        if settings.degree == 2:
            terms += [gap**2 for gap, dropped in zip(gaps, settings.drop_square, strict=True) if not dropped]
            terms += [first * second for first, second in combinations(gaps, 2)]
        design = np.stack(terms, axis=2) * roots[:, :, None]
        lengths = np.linalg.norm(design, axis=1, keepdims=True)
        lengths[lengths == 0] = 1
        return np.linalg.pinv(design / lengths, rcond=100 * np.finfo(float).eps)[:, 0] / lengths[:, :, 0] * roots


def _unit(values: Floats) -> float:
    return 2.0 ** (frexp(max(values.max(), -values.min()))[1] - 1)


def _laid_out(x: Floats) -> Floats:
    if x.shape[1] > 1 and _reads_by_column():
        return np.ascontiguousarray(x.T).reshape(x.shape)
    return np.ascontiguousarray(x)


@cache
def _reads_by_column() -> bool:
    """scikit-misc 0.5 hands a matrix stored by rows to code that reads it by columns. Then it misses a plain plane."""
    from skmisc.loess import loess

    x = np.sin(np.arange(40.0).reshape(20, 2) ** 2)
    engine = loess(x, x.sum(axis=1), span=1, degree=1, surface="direct")
    engine.fit()
    return bool(np.abs(engine.outputs.fitted_residuals).max() > 1e-6)
