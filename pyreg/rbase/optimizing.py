"""The extreme of a function of one number."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from pyreg.base.arguments import check_positive, checked
from pyreg.base.errors import ArgumentError, DataError
from pyreg.rbase.results import check_function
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
