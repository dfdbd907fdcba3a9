"""Base R's less common algebra and calculus."""

from collections.abc import Callable
from itertools import combinations
from math import comb
from typing import Any

import numpy as np
from scipy import linalg, special

from pyreg.base.arguments import match_option
from pyreg.base.errors import ArgumentError, DataError, LimitError
from pyreg.porting.runtime.cells import cells_of
from pyreg.rbase.columns import numeric_matrix
from pyreg.rbase.matrices.decompositions import qr, qr_coef
from pyreg.rbase.results import as_result, matrix_result
from pyreg.rbase.vectors.loops import simplified
from pyreg.report.base import Report
from pyreg.report.numbers import format_number

__all__ = [
    *("approx", "beta", "combn", "forwardsolve", "integrate", "isSymmetric", "kappa", "kronecker", "lchoose", "norm"),
    *("qr_solve", "uniroot"),
]

_NORMS: dict[str, Any] = {"O": 1, "1": 1, "I": np.inf, "F": "fro", "E": "fro", "2": 2}
_MOST_COMBINATIONS = 10_000_000


def kronecker(X: Any, Y: Any) -> Any:
    return matrix_result(np.kron(numeric_matrix(X, "kronecker"), numeric_matrix(Y, "kronecker")))


def norm(x: Any, type: str = "O") -> float:
    order = _NORMS[match_option("type", type[:1].upper(), tuple(_NORMS))]
    return float(np.linalg.norm(numeric_matrix(x, "norm"), order))


def kappa(z: Any, exact: bool = False) -> float:
    if not exact:
        raise ArgumentError("R's kappa is a rough estimate by default; exact=True gives the condition number")
    return float(np.linalg.cond(numeric_matrix(getattr(z, "x", z), "kappa")))


def isSymmetric(object: Any) -> bool:
    values = numeric_matrix(object, "isSymmetric")
    return values.shape == values.T.shape and bool(np.abs(values - values.T).sum() <= 2.3e-14 * np.abs(values).sum())


def qr_solve(a: Any, b: Any) -> Any:
    solution = qr_coef(qr(a), b)
    if np.isnan(np.asarray(solution)).any():
        raise DataError("the matrix is singular")
    return solution


def forwardsolve(l: Any, x: Any) -> Any:  # noqa: E741
    found = linalg.solve_triangular(numeric_matrix(l, "forwardsolve"), numeric_matrix(x, "forwardsolve"), lower=True)
    return matrix_result(found) if np.ndim(x) == 2 else as_result(found[:, 0])


def beta(a: Any, b: Any) -> Any:
    return special.beta(a, b)


def lchoose(n: Any, k: Any) -> Any:
    return -np.log1p(n) - special.betaln(k + 1, n - k + 1)


def combn(x: Any, m: int, FUN: Callable[..., Any] | None = None, simplify: bool = True) -> Any:
    cells = cells_of(x)
    cells = cells_of(np.arange(1, int(x) + 1)) if len(cells) == 1 and cells.type != "character" else cells
    if comb(len(cells), int(m)) > _MOST_COMBINATIONS:
        raise LimitError(f"there are over {_MOST_COMBINATIONS:,} such combinations")
    sets = [cells.but(names=None).taken(np.array(each)).value() for each in combinations(range(len(cells)), int(m))]
    found = sets if FUN is None else list(map(FUN, sets))
    return simplified(found, None) if simplify else found


def approx(x: Any, y: Any, xout: Any, rule: int = 1) -> dict[str, Any]:
    x, y, at = (cells_of(each).data for each in (x, y, xout))
    known = ~np.isnan(x + y)
    knots, places = np.unique(x[known], return_inverse=True)
    heights, beyond = np.bincount(places, y[known]) / np.bincount(places), np.nan if rule == 1 else None
    return {"x": as_result(at), "y": as_result(np.interp(at, knots, heights, beyond, beyond))}


class Integral(Report):
    def __init__(self, value: float, abs_error: float) -> None:
        self.value, self.abs_error = value, abs_error

    def lines(self) -> list[str]:
        return [f"{format_number(self.value)} with absolute error < {format_number(self.abs_error, 2)}"]


def integrate(f: Callable[..., Any], lower: float, upper: float, **arguments: Any) -> Integral:
    """QUADPACK's, at R's tolerance."""
    from scipy.integrate import quad

    found = quad(_of_one_number(f, arguments), lower, upper, epsabs=2**-13, epsrel=2**-13, limit=100, full_output=True)
    if len(found) > 3:
        raise DataError(f"the integral could not be found: {found[3].splitlines()[0]}")
    return Integral(*found[:2])


def uniroot(
    f: Callable[..., Any], interval: Any = None, *, lower: Any = None, upper: Any = None, tol: float = 2**-13
) -> dict[str, float]:
    """The root to full precision, where R's is only within `tol`."""
    from scipy.optimize import brentq

    function, (low, high) = _of_one_number(f, {}), (lower, upper) if interval is None else cells_of(interval).data
    if not function(low) * function(high) <= 0:
        raise DataError("f should have opposite signs at the ends of the interval")
    root = brentq(function, low, high, xtol=min(tol, 1e-14))
    return {"root": root, "f.root": function(root)}


def _of_one_number(f: Callable[..., Any], arguments: dict[str, Any]) -> Callable[[float], float]:
    return lambda x: float(np.asarray(f(np.float64(x), **arguments)).item())
