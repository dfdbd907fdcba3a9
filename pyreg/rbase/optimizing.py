"""The extremes of a user's function."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from math import inf
from typing import Any

import numpy as np

from pyreg.base.arguments import check_count, check_positive, checked, match_option, quoted
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, ConvergenceWarning, DataError, UnsupportedError, warn
from pyreg.numerics.quasi_newton.minimising import (
    DIFFERENCE,
    RELTOL,
    bfgs,
    central_differences,
    differenced_hessian,
    nelder_mead,
)
from pyreg.rbase.results import as_result, check_function, matrix_result, names_of
from pyreg.report.base import Report
from pyreg.report.fits import list_lines


@dataclass(repr=False, eq=False)
class Extreme(Report):
    """The place, as `minimum` or `maximum`, and the function's value there."""

    objective: float
    minimum: float | None = None
    maximum: float | None = None

    def lines(self) -> list[str]:
        place = {"minimum": self.minimum} if self.maximum is None else {"maximum": self.maximum}
        return list_lines(place | {"objective": self.objective})


@checked
def optimize(
    f: Callable[..., Any], interval: Any, *, maximum: bool = False, tol: float = 2.0**-13, **arguments: Any
) -> Extreme:
    """A local minimum or `maximum` of `f` within `interval`, to about `tol`, by Brent's method.

    >>> round(optimize(lambda x: (x - 1) ** 2, [-2, 2]).minimum, 4)
    1.0
    """
    from scipy.optimize import fminbound

    check_function(f, "f")
    ends, sign = np.asarray(interval, dtype=float).ravel(), -1 if maximum else 1
    if len(ends) < 2 or not 0 < np.ptp(ends) < np.inf:
        raise ArgumentError("interval= should be two different finite numbers")

    def value(x: float) -> float:
        found = np.asarray(f(float(x), **arguments), dtype=float)
        if found.size != 1 or np.isnan(found).any():
            raise DataError(f"f should give one number, but at {x:g} it gave {found}")
        return sign * found.item()

    place = float(fminbound(value, ends.min(), ends.max(), xtol=check_positive("tol", tol), maxfun=10_000))
    return Extreme(sign * value(place), **{"maximum" if maximum else "minimum": place})


class OptimResult(Report, Mapping[str, Any]):
    """R's list of `par`, `value`, `counts`, `convergence`, `message` and perhaps `hessian`, as keys and as fields."""

    def __init__(self, **fields: Any) -> None:
        vars(self).update(fields)

    def __getitem__(self, name: str) -> Any:
        return vars(self)[name]

    def __iter__(self) -> Iterator[str]:
        return iter(vars(self))

    def __len__(self) -> int:
        return len(vars(self))

    def lines(self) -> list[str]:
        lines = []
        for name, item in self.items():
            shown = "NULL" if item is None else repr(as_result(np.array([item])) if np.isscalar(item) else item)
            lines += [f"${name}", *shown.split("\n"), ""]
        return lines


@checked
def optim(
    par: Any,
    fn: Callable[..., Any],
    gr: Callable[..., Any] | None = None,
    *,
    method: str = "Nelder-Mead",
    lower: Any = -inf,
    upper: Any = inf,
    control: Mapping[str, Any] | None = None,
    hessian: bool = False,
    **arguments: Any,
) -> OptimResult:
    """A local minimum of `fn`, from `par`, by R's steps of "Nelder-Mead" or "BFGS". `fn` and `gr` get any `arguments`.

    Without `gr`, gradients are central differences. `control` may hold `fnscale` (-1 maximises), `parscale`, `ndeps`,
    `maxit`, `reltol`, `abstol`, and the simplex's `alpha`, `beta` and `gamma`. Bounds are refused.

    >>> best = optim([0, 0], lambda p, goal: ((p - goal) ** 2).sum(), goal=[1, 2], method="BFGS")
    >>> best.par.round(3).tolist(), best["convergence"]
    ([1.0, 2.0], 0)
    """
    check_function(fn, "fn")
    if gr is not None:
        check_function(gr, "gr")
    method = match_option("method", method, ("Nelder-Mead", "BFGS", "CG", "L-BFGS-B", "SANN", "Brent"))
    if (
        method not in ("Nelder-Mead", "BFGS")
        or np.any(_numbers(lower, "lower") > -inf)
        or np.any(_numbers(upper, "upper") < inf)
    ):
        raise UnsupportedError(
            'optim has the methods "Nelder-Mead" and "BFGS", without bounds; search on the log of a positive '
            "parameter, or use optimize() or scipy.optimize.minimize()"
        )
    names = list(par) if isinstance(par, Mapping) else names_of(par)
    start = _numbers(list(par.values()) if isinstance(par, Mapping) else par, "par")
    if not len(start) or not np.isfinite(start).all():
        raise ArgumentError("par= should be one or more finite numbers")
    settings = _read_control(control, method, len(start))
    scale, units, steps = (settings.pop(name) for name in ("fnscale", "parscale", "ndeps"))

    def call(function: Callable[..., Any], name: str, place: Floats, size: int) -> Floats:
        with np.errstate(all="ignore"):  # A search may try points that are out of range.
            given = function(as_result(place * units, names), **arguments)
        if len(found := _numbers(given, f"the result of {name}")) != size:
            raise DataError(f"{name} should give {size} number{'s' * (size > 1)}, but gave {len(found)}")
        return found

    def value(place: Floats) -> float:
        return call(fn, "fn", place, 1).item() / scale

    def gradient(place: Floats) -> Floats:
        with np.errstate(invalid="ignore"):
            found = (
                call(gr, "gr", place, len(start)) * units / scale if gr else central_differences(value, place, steps)
            )
        if not np.isfinite(found).all():
            raise DataError(f"the gradient is not finite at {(place * units).tolist()}; try another start or scale")
        return found

    if method == "BFGS":
        best = bfgs(value, gradient, start / units, **settings)
    else:
        if len(start) == 1:
            warn('Nelder-Mead is unreliable in one dimension; use optimize() or method="BFGS"', ConvergenceWarning)
        best = nelder_mead(value, start / units, **settings)
    fields = {
        "par": as_result(best.place * units, names),
        "value": best.value * scale,
        "counts": as_result([best.evaluations, best.gradients or np.nan], ["function", "gradient"]),
        "convergence": best.code,
        "message": None,
    }
    if hessian:
        curvature = differenced_hessian(gradient, best.place, steps / units) * scale / np.outer(units, units)
        fields["hessian"] = matrix_result(curvature, names, names)
    return OptimResult(**fields)


def _numbers(x: Any, label: str) -> Floats:
    try:
        if x is not None:
            return np.asarray(x, dtype=float).ravel()
    except (TypeError, ValueError):
        pass
    raise ArgumentError(f"{label} should be numbers, not {x!r:.60}")


def _read_control(control: Any, method: str, size: int) -> dict[str, Any]:
    settings: dict[str, Any] = {"fnscale": 1, "parscale": [1] * size, "ndeps": [DIFFERENCE] * size}
    settings |= {"maxit": 100, "reltol": RELTOL, "abstol": -inf}
    if method != "BFGS":
        settings |= {"maxit": 500, "alpha": 1, "beta": 0.5, "gamma": 2}
    if control is not None and not (isinstance(control, Mapping) and control.keys() <= settings.keys()):
        raise ArgumentError(f"control= for {method} should be a dict with any of {quoted(settings, len(settings))}")
    for name, given in (settings | dict(control or {})).items():
        values, is_vector = _numbers(given, name), name in ("parscale", "ndeps")
        if is_vector or name == "fnscale":
            count = size if is_vector else 1
            if len(values) != count or not (np.isfinite(values) & (values != 0)).all():
                raise ArgumentError(f"{name}={given!r} should be {count} finite number{'s' * (count > 1)}, not zero")
        elif len(values) != 1 or np.isnan(values).any():
            raise ArgumentError(f"{name}={given!r} should be a number")
        settings[name] = check_count(name, given) if name == "maxit" else values if is_vector else values.item()
    return settings
