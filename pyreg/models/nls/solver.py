"""Nonlinear least squares.

Gauss-Newton with step halving and the relative-offset criterion (Bates and Watts, 1988) stops where R's nls does, and
so prints its digits. SciPy's trust-region method serves for bounds, and for starts from which Gauss-Newton stalls.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from math import inf, isfinite, sqrt

import numpy as np
from scipy.linalg import lapack

from pyreg.base.arrays import Floats
from pyreg.numerics.least_squares import upper_triangle

CONVERGED, SINGULAR, NOT_FINITE = "converged", "singular gradient", "missing or infinite values in the gradient"
_EPSILON = float(np.finfo(float).eps)
_RANK_TOLERANCE, _SAFE_PIVOT, _MANY_ROWS = 1e-7, 1e-2, 1000


@dataclass(frozen=True, slots=True)
class NlsControl:
    maxiter: int = 50
    tol: float = 1e-5
    minFactor: float = 1 / 1024
    warnOnly: bool = False
    scaleOffset: float = 0.0
    nDcentral: bool = False
    printEval: bool = False


@dataclass(slots=True)
class Point:
    """Parameters, the weighted curve and sum of squares there, and R of the QR decomposition of [gradient residuals].

    `redundant` is the first parameter whose gradient follows from those before it.
    """

    parameters: Floats
    curve: Floats
    rss: float
    root: Floats = field(default_factory=lambda: np.empty((0, 0)))
    offset: float = inf
    redundant: int | None = None
    iterations: int = 0
    message: str = ""


@dataclass(frozen=True, slots=True)
class Problem:
    """`curve(parameters)` and `y` are both scaled by the roots of the weights. Call its methods under np.errstate.

    The relative offset is multiplied by `strictness`.
    """

    curve: Callable[[Floats], Floats]
    y: Floats
    control: NlsControl
    bounds: tuple[Floats, Floats] | None = None
    strictness: float = 1.0

    def at(self, parameters: Floats) -> Point:
        curve = self.curve(parameters)
        residuals = self.y - curve
        return Point(parameters, curve, float(np.einsum("i,i->", residuals, residuals)))

    def columns(self, point: Point) -> Floats:
        """The gradient for each parameter, by differences, and then the residuals, as rows."""
        rows, central = np.empty((len(point.parameters) + 1, len(self.y))), self.control.nDcentral
        for j, value in enumerate(point.parameters.tolist()):
            step, moved = (abs(value) or 1.0) * _EPSILON ** (1 / 3 if central else 1 / 2), point.parameters.copy()
            if self.bounds is not None and value + step > self.bounds[1][j]:
                step = -step
            moved[j] = value + step
            behind = self.curve(2 * point.parameters - moved) if central else point.curve
            np.subtract(self.curve(moved), behind, out=rows[j])
            rows[j] *= 1 / (2 * step if central else step)
        np.subtract(self.y, point.curve, out=rows[-1])
        return rows

    def linearised(self, point: Point) -> Point:
        """`point`, with its `root` and `offset`; its `message` is set if no step can follow."""
        count = len(point.parameters)
        point.root = root = _root(self.columns(point))
        lengths = np.sqrt(np.einsum("ij,ij->j", root, root))
        if not isfinite(lengths.sum()):
            point.message = NOT_FINITE
        elif (lost := np.abs(root.diagonal()[:count]) <= _RANK_TOLERANCE * lengths[:count]).any():
            point.message, point.redundant = SINGULAR, int(lost.argmax())
        else:
            along, across = root[:count, count], root[count:, count]
            floor = (len(self.y) - count) * self.control.scaleOffset**2
            point.offset = self.strictness * sqrt(
                float(along @ along) / (float(across @ across) + floor or _EPSILON**8)
            )
        return point

    def gauss_newton(self, start: Floats, watch: Callable[[Point], None] | None = None) -> Point:
        control, size, point, factor, total = self.control, len(start), self.at(start), 1.0, 0
        for iteration in range(control.maxiter + 1):
            point.iterations = iteration
            if self.linearised(point).message:
                return point
            if watch is not None:
                watch(point)
            if point.offset <= control.tol:
                return replace(point, message=CONVERGED)
            if iteration == control.maxiter:
                break
            step = lapack.dtrtrs(point.root[:size, :size], point.root[:size, size])[0]
            for tries in itertools.count(1):
                trial, total = self.at(point.parameters + factor * step), total + 1
                if control.printEval:
                    counts = f"eval (no.,total): ({tries:2},{total:3})"
                    print(f"  It. {iteration + 1:3}, fac= {factor:11g}, {counts}: new dev = {trial.rss:g}")
                if trial.rss <= point.rss:
                    break
                factor /= 2
                if factor < control.minFactor:
                    message = f"step factor {factor:g} reduced below 'minFactor' of {control.minFactor:g}"
                    return replace(point, message=CONVERGED if self._is_exact(point) else message)
            point, factor = trial, min(2 * factor, 1.0)
        message = f"number of iterations exceeded maximum of {control.maxiter}"
        return replace(point, message=CONVERGED if self._is_exact(point) else message)

    def _is_exact(self, point: Point) -> bool:
        """With no noise in the data the criterion compares rounding errors, and cannot be met."""
        return point.rss <= 1e-26 * float(self.y @ self.y)

    def trust_region(self, start: Floats) -> Point:
        from scipy.optimize import least_squares

        def gradient(parameters: Floats) -> Floats:
            return np.nan_to_num(self.columns(self.at(parameters))[:-1].T, posinf=0, neginf=0)

        most = 4 * self.control.maxiter
        try:
            found = least_squares(
                lambda parameters: self.curve(parameters) - self.y,
                start,
                gradient,
                self.bounds or (-inf, inf),
                x_scale="jac",
                ftol=1e-13,
                xtol=1e-11,
                gtol=None,
                max_nfev=most,
            )
        except (ValueError, np.linalg.LinAlgError):
            return replace(self.at(start), message=NOT_FINITE)
        # SciPy stays strictly inside the bounds.
        ends = (
            found.x
            if self.bounds is None
            else np.choose(found.active_mask + 1, [self.bounds[0], found.x, self.bounds[1]])
        )
        point = self.linearised(self.at(ends))
        point.iterations = found.njev - 1
        point.message = point.message or (CONVERGED if found.success else f"function evaluations exceeded {most}")
        return point

    def solve(self, start: Floats, watch: Callable[[Point], None] | None = None) -> Point:
        """The least-squares point; or, with a `message` other than CONVERGED, where the search stopped."""
        point = self.gauss_newton(start, watch)
        if self.bounds is not None:
            inside = ((self.bounds[0] <= point.parameters) & (point.parameters <= self.bounds[1])).all()
            return point if inside and point.message == CONVERGED else self.trust_region(start)
        # From a start where a parameter has no effect, a search goes anywhere and ends at whatever optimum it meets.
        blind_start = point.message == SINGULAR and not point.iterations
        if point.message == CONVERGED or point.iterations == self.control.maxiter or blind_start:
            return point
        nearer = self.trust_region(start)
        rescued = self.gauss_newton(nearer.parameters, watch)
        rescued.iterations += point.iterations + nearer.iterations
        return rescued if rescued.message == CONVERGED else point

    def solve_projected(self, start: Floats, linear: int, watch: Callable[[Point], None] | None = None) -> Point:
        """Golub and Pereyra's (1973) search, in which the last `linear` parameters are solved for at each step."""

        def completed(others: Floats) -> Floats:
            columns = np.array([self.curve(np.concatenate([others, unit])) for unit in np.eye(linear)]).T
            best = np.linalg.lstsq(columns, self.y)[0] if np.isfinite(columns).all() else np.full(linear, np.nan)
            return np.concatenate([others, best])

        # Scaled by the degrees of freedom, as by Bates and Watts, the offset stops the search where R stops.
        whole = replace(self, strictness=sqrt(max(len(self.y) - len(start), 1) / len(start)))

        def in_full(point: Point) -> Point:
            return whole.linearised(self.at(completed(point.parameters)))

        projected = replace(whole, curve=lambda others: self.curve(completed(others)))
        found = projected.solve(start[:-linear], watch and (lambda point: watch(in_full(point))))
        point = in_full(found)
        if point.message:
            return replace(point, iterations=found.iterations)
        return replace(point, iterations=found.iterations, offset=found.offset, message=found.message)


def _root(rows: Floats) -> Floats:
    """On many rows Cholesky is far faster than QR, and as good if no column nearly follows from the others."""
    if rows.shape[1] > _MANY_ROWS:
        products = rows @ rows.T
        root, failed = lapack.dpotrf(products)
        if not failed and (root.diagonal() > _SAFE_PIVOT * np.sqrt(products.diagonal())).all():
            return root
    return upper_triangle(rows.T)
