"""Functions of numbers, one row at a time."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from scipy import special

from pyreg.base.arrays import Floats
from pyreg.language.builtin import Site, builtin
from pyreg.language.functions.operators import elementwise
from pyreg.values.convert import is_missing, logical_of
from pyreg.values.kinds import Matrix, Text, Value

_ZERO, _ONE = np.zeros(1), np.ones(1)
_OF_ONE: dict[str, Callable[..., Any]] = {
    "abs": np.abs,
    "sign": np.sign,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "expm1": np.expm1,
    "log2": np.log2,
    "log10": np.log10,
    "log1p": np.log1p,
    "floor": np.floor,
    "ceiling": np.ceil,
    "trunc": np.trunc,
    "sin": np.sin,
    "cos": np.cos,
    "tan": np.tan,
    "asin": np.arcsin,
    "acos": np.arccos,
    "atan": np.arctan,
    "sinh": np.sinh,
    "cosh": np.cosh,
    "tanh": np.tanh,
    "asinh": np.arcsinh,
    "acosh": np.arccosh,
    "atanh": np.arctanh,
    "gamma": special.gamma,
    "lgamma": special.gammaln,
    "digamma": special.digamma,
    "logit": special.logit,
    "expit": special.expit,
    "ilogit": special.expit,
    "inv.logit": special.expit,
    "np.square": np.square,
    "np.cbrt": np.cbrt,
    "sinpi": lambda x: special.sindg(180 * x),
    "cospi": lambda x: special.cosdg(180 * x),
    "factorial": lambda x: special.gamma(x + 1),
    "lfactorial": lambda x: special.gammaln(x + 1),
}
_OF_TWO: dict[str, Callable[..., Any]] = {"atan2": np.arctan2, "choose": special.binom}


def elementwise_checked(site: Site, function: Callable[..., Floats], *operands: Value) -> Value:
    """`elementwise`, with a warning if numbers went in and NaN came out."""

    def watched(*arrays: Floats) -> Floats:
        result = function(*arrays)
        made = np.isnan(result)
        if made.any():
            for array in arrays:
                made &= ~np.isnan(array)
            if count := np.count_nonzero(made):
                site.warn(f"NaNs produced for {count} of {len(made)} values; they count as missing")
        return result

    return elementwise(site, watched, *operands)


@builtin(*_OF_ONE)
def _of_one(site: Site, x: Value) -> Value:
    return elementwise_checked(site, _OF_ONE[site.name], x)


@builtin(*_OF_TWO)
def _of_two(site: Site, first: Value, second: Value) -> Value:
    return elementwise_checked(site, _OF_TWO[site.name], first, second)


@builtin("log", "logb")
def _log(site: Site, x: Value, base: Value | None = None) -> Value:
    if base is None:
        return elementwise_checked(site, np.log, x)
    bases = site.numbers(base)
    exact = {2: np.log2, 10: np.log10}.get(bases[0]) if len(bases) == 1 else None
    return (
        elementwise_checked(site, exact, x)
        if exact
        else elementwise_checked(site, lambda x, base: np.log(x) / np.log(base), x, base)
    )


@builtin("round")
def _round(site: Site, x: Value, digits: Value | None = None) -> Value:
    return elementwise(site, np.rint, x) if digits is None else elementwise(site, _rounded, x, digits)


def _rounded(x: Floats, digits: Floats) -> Floats:
    """The nearer of the two candidates as doubles, so 0.15 goes down; NumPy's scaling would take it up."""
    scale = 10.0 ** np.abs(np.rint(digits))
    scaled = np.where(digits < 0, x / scale, x * scale)
    down, up = (np.where(digits < 0, whole * scale, whole / scale) for whole in (np.floor(scaled), np.ceil(scaled)))
    goes_down = (x - down < up - x) | ((x - down == up - x) & (np.floor(scaled) % 2 == 0))
    return np.where(np.abs(scaled) >= 2.0**53, x, np.where(goes_down, down, up))


@builtin("signif")
def _signif(site: Site, x: Value, digits: Value | None = None) -> Value:
    def significant(x: Floats, digits: Floats) -> Floats:
        decimals = np.maximum(np.rint(digits), 1) - 1 - np.floor(np.log10(np.abs(x)))
        scale = 10.0 ** np.abs(decimals)
        rounded = np.where(decimals < 0, np.rint(x / scale) * scale, np.rint(x * scale) / scale)
        return np.where(np.isinf(scale), x, rounded)

    return elementwise(site, significant, x, np.full(1, 6.0) if digits is None else digits)


@builtin("pmin", "pmax")
def _parallel_extreme(site: Site, x: Value, *others: Value, na_rm: Value | None = None) -> Value:
    choices = (np.fmin, np.fmax) if site.flag(na_rm, "na.rm") else (np.minimum, np.maximum)
    return elementwise(site, lambda *arrays: reduce(choices[site.name == "pmax"], arrays), x, *others)


@builtin("is.na", "is.nan")
def _is_na(site: Site, x: Value) -> Value:
    return logical_of(is_missing(site.numbers(x) if isinstance(x, Matrix) else x))


@builtin("complete.cases")
def _complete_cases(site: Site, x: Value, *others: Value) -> Value:
    return logical_of(~reduce(np.logical_or, map(is_missing, site.recycled(x, *others))))


@builtin("is.finite", "is.infinite")
def _is_finite(site: Site, x: Value) -> Value:
    if isinstance(x, Text):
        return logical_of(np.zeros(len(x.codes), bool))
    return logical_of((np.isfinite if site.name == "is.finite" else np.isinf)(site.numbers(x)))


@builtin("rowSums", "rowMeans")
def _by_row(site: Site, x: Value, na_rm: Value | None = None) -> Value:
    if not isinstance(x, Matrix):
        site.fail("it takes a matrix, such as cbind(a, b)")
    counted = ~np.isnan(x.values) if site.flag(na_rm, "na.rm") else np.ones(x.values.shape, bool)
    sums = x.values.sum(axis=1, where=counted)
    return sums if site.name == "rowSums" else sums / counted.sum(axis=1)
