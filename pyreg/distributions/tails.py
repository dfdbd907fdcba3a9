"""What the d, p and q functions share: arguments in, labels out, and tails that stay accurate on the log scale."""

from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from pyreg.base.arguments import quoted
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, DataWarning, LimitError, warn
from pyreg.base.type_names import type_name

Tail = Callable[[bool], Floats]  # the lower tail given True, the upper given False
_TINY = 1e-290
_FRACTION_TERMS = 60


def elementwise(compute: Callable[..., Any], **arguments: Any) -> Any:
    """`compute` of the arguments as arrays: a float for scalars, and labelled like the first pandas argument."""
    arrays = [_as_floats(name, value) for name, value in arguments.items()]
    try:
        shape = np.broadcast(*arrays).shape
    except ValueError:
        shapes = ", ".join(f"{name} has shape {a.shape}" for name, a in zip(arguments, arrays, strict=True) if a.ndim)
        raise ArgumentError(f"{shapes}; give them one length, or single numbers") from None
    with np.errstate(all="ignore"):
        result = np.asarray(compute(*arrays), dtype=float)
    if np.isnan(result).any() and (np.isnan(result) & ~np.isnan(sum(map(np.abs, arrays)))).any():
        warn(f"NaNs produced: one of {quoted(arguments)} is outside its range", DataWarning)
    first = next(iter(arguments.values()))
    if hasattr(first, "with_value") and not shape:  # as in R, a log likelihood lends its class
        return first.with_value(float(result))
    if isinstance(first, Real) and shape == (1,) and any(isinstance(x, pd.Series) for x in arguments.values()):
        return result.item()  # and only the first of the longest arguments lends a name
    for value in arguments.values():
        if isinstance(value, pd.Series) and value.shape == shape:
            return pd.Series(result, index=value.index, name=value.name)
        if isinstance(value, pd.DataFrame) and value.shape == shape:
            return pd.DataFrame(result, index=value.index, columns=value.columns)
    return result if shape else float(result)


def positive(x: Floats) -> Floats:
    """`x` with NaN wherever it is not above zero."""
    return np.where(x > 0, x, np.nan)


def density(log_density: Floats, log: bool) -> Floats:
    """A density on the scale asked for."""
    return log_density if log else np.exp(log_density)


def probability(tail: Tail, lower_tail: bool, log_p: bool, far_log: Callable[[], Floats] | None = None) -> Floats:
    """One tail. Its log comes from the other tail when it is near 1, and from `far_log` when it underflows."""
    p = tail(lower_tail)
    if not log_p:
        return p
    logs = np.where(p > 0.5, np.log1p(-tail(not lower_tail)), np.log(p))
    return np.where(p < _TINY, np.fmax(far_log(), -np.inf), logs) if far_log and (p < _TINY).any() else logs


def quantile(inverse: Callable[[Floats, bool], Floats], p: Floats, lower_tail: bool, log_p: bool) -> Floats:
    """The point with tail `p`, given the `inverse` of either tail."""
    if not log_p:
        return inverse(np.where((p >= 0) & (p <= 1), p, np.nan), lower_tail)
    if ((p < -708) & (p > -np.inf)).any():
        raise LimitError("a log probability below -708 is past what this quantile function can invert")
    p = np.where(p <= 0, p, np.nan)
    return np.where(p < -0.5, inverse(np.exp(p), lower_tail), inverse(-np.expm1(p), not lower_tail))


def beta_probability(a: Floats, b: Floats, odds: Floats, lower_tail: bool, log_p: bool) -> Floats:
    """A tail of the beta distribution at the point with the given `odds`, so that both ends keep their digits."""
    x, y = 1 / (1 + 1 / odds), 1 / (1 + odds)

    def tail(lower: bool) -> Floats:
        own, other = (special.betainc, special.betaincc) if lower else (special.betaincc, special.betainc)
        return np.where(x < y, own(a, b, x), other(b, a, y))

    return probability(
        tail, lower_tail, log_p, lambda: far_beta(a, b, odds) if lower_tail else far_beta(b, a, 1 / odds)
    )


def gamma_probability(a: Floats, x: Floats, lower_tail: bool, log_p: bool) -> Floats:
    """A tail of the gamma distribution with shape `a`."""

    def far_log() -> Floats:
        front = special.xlogy(a, x) - x - special.gammaln(a)
        if lower_tail:
            return front + np.log(special.hyp1f1(1, a + 1, np.minimum(x, a)) / a)
        fraction = np.inf
        for m in range(_FRACTION_TERMS, 0, -1):  # Legendre's continued fraction
            fraction = x + 2 * m - 1 - a - m * (m - a) / fraction
        return front - np.log(fraction)

    return probability(
        lambda lower: (special.gammainc if lower else special.gammaincc)(a, x), lower_tail, log_p, far_log
    )


def far_beta(a: Any, b: Any, odds: Floats) -> Floats:
    """The log of a far lower tail of the beta distribution, by its continued fraction (DLMF 8.17.22)."""
    x, y, fraction = 1 / (1 + 1 / odds), 1 / (1 + odds), 1.0
    for m in range(_FRACTION_TERMS, -1, -1):
        even = (m + 1) * (b - m - 1) * x / ((a + 2 * m + 1) * (a + 2 * m + 2)) / fraction
        # One more than the odd term, written through 1 - x so that nothing cancels when a is huge.
        odd = y + x * (a * (2 * m + 1 - b) + m * (3 * m + 2 - b)) / ((a + 2 * m) * (a + 2 * m + 1))
        fraction = (even + odd) / (1 + even)
    return -a * np.log1p(1 / odds) - b * np.log1p(odds) - np.log(a * fraction) - special.betaln(a, b)


def _as_floats(name: str, value: Any) -> Floats:
    try:
        if value is not None and not isinstance(value, str):
            return np.asarray(value, dtype=float)
    except (TypeError, ValueError):
        pass
    raise ArgumentError(f"{name} should be a number or numbers, not {type_name(value)}")
