"""R's smooth.spline."""

from dataclasses import dataclass
from math import log2, nan
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_count, check_positive, checked, defaults_of, match_option
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, DataError, DataWarning, warn
from pyreg.fit.call import CallLine, record_call
from pyreg.models.smooth_spline.solver import Smoother, b_splines, brent, combined
from pyreg.plots.graphics.scatter import plot_data
from pyreg.plots.inputs import coordinates
from pyreg.report.arrays import RVector
from pyreg.report.base import Report
from pyreg.report.fits import named_numbers
from pyreg.report.numbers import format_number
from pyreg.values.convert import as_numbers, to_value


@checked
def smooth_spline(
    x: Any,
    y: Any = None,
    w: Any = None,
    df: float | None = None,
    spar: float | None = None,
    lambda_: float | None = None,
    cv: bool = False,
    all_knots: bool = False,
    nknots: int | None = None,
    *,
    df_offset: float = 0,
    penalty: float = 1,
    tol: float | None = None,
) -> "SmoothSpline":
    """A cubic smoothing spline with `df` degrees of freedom, or at `spar` or `lambda_`.

    Given none of them, generalised cross-validation chooses; with `cv=True`, leaving one out does.

    >>> cars = data("cars")
    >>> round(smooth_spline(cars.speed, cars.dist).df, 3)
    2.635
    """
    given, defaults = locals(), defaults_of(smooth_spline)
    call = record_call("smooth_spline", {name: given[name] for name in defaults}, defaults)
    across, up = coordinates(x, y)
    if across.levels is not None or up.levels is not None:
        raise DataError("smooth_spline() needs numbers for x and y, not a factor or text")
    xs, ys = np.array(across.values, dtype=float), np.array(up.values, dtype=float)
    if not np.isfinite(xs.sum() + ys.sum()):
        raise DataError("smooth_spline() takes no missing or infinite values; drop those rows first, as by na_omit()")
    weights = np.ones(len(xs)) if w is None else as_numbers(to_value(w, "w"), "w")
    if w is not None:
        if len(weights) != len(xs) or not (np.isfinite(weights).all() and (weights >= 0).all() and weights.any()):
            raise ArgumentError(f"w= should be {len(xs)} weights, none negative or missing, and not all zero")
        weights = weights * (np.count_nonzero(weights) / weights.sum())
    if sum(value is not None for value in (df, spar, lambda_)) > 1 or (all_knots and nknots is not None):
        raise ArgumentError("give at most one of df=, spar= and lambda_=, and one of all_knots= and nknots=")
    if spar is not None and not (isinstance(spar, int | float | np.number) and abs(spar) < 30):
        raise ArgumentError(f"spar={spar!r} should be a number, usually between 0 and 1")
    fit = SmoothSpline(call, xs, ys, weights, None if tol is None else check_positive("tol", tol))
    if df is not None and not 1 < check_positive("df", df) <= len(fit.x):
        raise ArgumentError(f"df={df} should be above 1 and at most {len(fit.x)}, the number of distinct x")
    if cv and len(fit.x) < len(xs):
        warn("x has ties, so cv=True leaves out whole groups of rows; the default, GCV, suits ties", DataWarning)
    count = len(fit.x) if all_knots else _knot_count(len(fit.x)) if nknots is None else check_count("nknots", nknots, 4)
    if count > len(fit.x):
        raise ArgumentError(f"nknots={count} is more than the {len(fit.x)} distinct values of x")
    charges = check_positive("df_offset", df_offset, or_zero=True), check_positive("penalty", penalty)
    fit._smooth(count, df, spar, None if lambda_ is None else check_positive("lambda_", lambda_), bool(cv), *charges)
    return fit


def _knot_count(n: int) -> int:
    """All of up to 49 values; then a number that grows ever more slowly."""
    if n >= 3200:
        return int(200 + (n - 3200) ** 0.2)
    return n if n < 50 else int(2 ** np.interp(n, [50, 200, 800, 3200], [log2(k) for k in (50, 100, 140, 200)]))


@dataclass(repr=False)
class SplinePoints(Report):
    """A spline, or a derivative of it, at `x`; `lines` draws it."""

    x: Floats
    y: Floats

    def lines(self) -> list[str]:
        texts = (f"${name}\n{named_numbers(None, values.tolist())}\n" for name, values in vars(self).items())
        return "\n".join(texts).split("\n")


class SmoothSpline(Report):
    """The result of `smooth_spline`. `x` has the distinct values in order; `y`, `yin`, `w` and `lev` go with it.

    >>> predict(smooth_spline([1, 2, 3, 4, 5], [2, 4, 6, 8, 10], spar=0.5), 7).y.round(1).tolist()
    [14.0]
    """

    def __init__(self, call: CallLine, x: Floats, y: Floats, weights: Floats, tol: float | None) -> None:
        self.call, self.n, self._y, self._weights = call, len(x), y, weights
        if len(x) < 4:
            raise DataError(f"smooth_spline() needs at least four distinct values of x, and has {len(x)} rows")
        order = np.argsort(x)
        ordered, places = x[order], np.array([0.25, 0.75]) * (len(x) - 1)
        below = places.astype(int)
        quartiles = ordered[below] + places % 1 * (ordered[below + 1] - ordered[below])
        self.tol = tol or 1e-6 * float(quartiles[1] - quartiles[0] or ordered[-1] - ordered[0] or 1)
        bins = np.rint((ordered - x.mean()) / self.tol)
        is_new = np.append(True, bins[1:] != bins[:-1])
        self._groups = np.empty(len(x), np.intp)
        self._groups[order] = is_new.cumsum() - 1
        self.x = x[np.minimum.reduceat(order, np.flatnonzero(is_new))].view(RVector)
        totals = np.bincount(self._groups, weights)
        if np.count_nonzero(totals) < 4:
            raise DataError(f"smooth_spline() needs at least four distinct values of x, not {np.count_nonzero(totals)}")
        self.w = totals.view(RVector)
        self.yin = (np.bincount(self._groups, weights * y) / np.where(totals > 0, totals, 1)).view(RVector)

    def _smooth(self, count: int, df: Any, spar: Any, lambda_: Any, cv: bool, offset: float, penalty: float) -> None:
        x, yin, w = (np.asarray(values) for values in (self.x, self.yin, self.w))
        unit, total = (x - x[0]) / (x[-1] - x[0]), w.sum()
        smoother = Smoother(unit, yin, w, unit[np.linspace(1, len(x), count).astype(int) - 1])
        within = self._weights @ (self._y - yin[self._groups]) ** 2

        def criterion(spar: float) -> float:
            smoother.solve(smoother.ratio * 256 ** (3 * spar - 1))
            if df is not None:
                return float(3 + (df - smoother.df) ** 2)
            left = yin - smoother.fitted()
            if cv:
                return float((within + w @ (left / (1 - smoother.leverages())) ** 2) / total)
            return float((within + w @ left**2) / total / (1 - (offset + penalty * smoother.df) / total) ** 2)

        self.iter = 0
        with np.errstate(all="ignore"):
            if spar is None and lambda_ is None:
                # As in R, the spline is that of the last trial, which is within the tolerance of `spar`.
                spar, self.iter = brent(criterion, -1.5, 1.5, 1e-4, 2e-8, 500)
            else:
                smoother.solve(lambda_ or smoother.ratio * 256 ** (3 * spar - 1))
            fitted, leverages = smoother.fitted(), smoother.leverages()
            left, self.df = self._y - fitted[self._groups], float(leverages.sum())
            if cv:
                shrunk = 1 - leverages[self._groups] * self._weights / np.where(w > 0, w, 1)[self._groups]
            else:
                shrunk = 1 - (offset + penalty * self.df) / np.count_nonzero(self._weights)
            self.cv_crit = float(self._weights @ (left / shrunk) ** 2 / total)
        self.y, self.lev, self.pen_crit = fitted.view(RVector), leverages.view(RVector), float(w @ (yin - fitted) ** 2)
        self.spar, self.lambda_, self.ratio, self.cv = (
            nan if spar is None else spar,
            smoother.lambda_,
            smoother.ratio,
            cv,
        )
        self._knots, self._coefficients = smoother.knots, smoother.coefficients
        if df is not None and abs(self.df - df) > 0.01 * df:
            warn(f"df={df} is out of reach with {count} knots, so the spline has {self.df:.4g}", DataWarning)

    @checked
    def predict(self, x: Any = None, deriv: int = 0) -> SplinePoints:
        """The spline, or its derivative of order `deriv`, at `x`. Beyond the data it is a straight line."""
        if check_count("deriv", deriv, 0) > 3:
            raise ArgumentError(f"deriv={deriv} should be 0, 1, 2 or 3")
        if isinstance(x, dict | pd.DataFrame) and len(x.keys()) == 1:
            x = x[next(iter(x.keys()))]
        at = np.array(self.x if x is None else as_numbers(to_value(x, "x"), "x"))
        width = float(self.x[-1] - self.x[0])
        unit = (at - self.x[0]) / width
        inside = unit.clip(0, 1)
        values = combined(self._coefficients, *b_splines(self._knots, inside, deriv))
        if deriv == 0:
            values += (unit - inside) * combined(self._coefficients, *b_splines(self._knots, inside, 1))
        elif deriv > 1:
            values = np.where(np.isnan(unit), nan, values * (unit == inside))
        return SplinePoints(at.view(RVector), (values / width**deriv).view(RVector))

    @property
    def fitted_values(self) -> Floats:
        """One for each row, in the order given."""
        return self.y[self._groups]

    fitted = fitted_values

    def residuals(self, type: str = "working") -> Floats:
        """One for each row; "deviance" and "pearson" residuals are weighted."""
        kind = match_option("type", type, ("working", "response", "deviance", "pearson"))
        return (self._y - self.fitted_values) * (np.sqrt(self._weights) if kind in ("deviance", "pearson") else 1)

    def plot(self, **look: Any) -> Any:
        """The fitted values against x; `type="l"` joins them."""
        look = {"xlab": "x", "ylab": "y"} | look
        return plot_data(np.asarray(self.x), np.asarray(self.y), **look)

    def lines(self) -> list[str]:
        steps = f" ({self.iter} iterations)" if self.iter else ""
        spar = "NA" if self.spar != self.spar else format_number(self.spar)
        return [
            "Call:",
            *str(self.call).split("\n"),
            "",
            f"Smoothing Parameter  spar= {spar}  lambda= {format_number(self.lambda_)}{steps}",
            f"Equivalent Degrees of Freedom (Df): {format_number(self.df)}",
            f"Penalized Criterion ({'weighted ' * bool(np.ptp(self._weights))}RSS): {format_number(self.pen_crit)}",
            f"{'PRESS(l.o.o. CV)' if self.cv else 'GCV'}: {format_number(self.cv_crit)}",
        ]
