"""What the classical tests share: reading their samples, and turning a statistic into a p-value and an interval."""

from collections.abc import Callable
from math import inf, isfinite
from typing import Any

import numpy as np

from pyreg.base.arguments import match_option
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, DataError
from pyreg.design.frame import evaluate_variables
from pyreg.language.terms import Formula
from pyreg.values.convert import as_numbers, to_value
from pyreg.values.kinds import Value


def match_alternative(alternative: str) -> str:
    """The alternative hypothesis that the argument spells or abbreviates."""
    return match_option("alternative", alternative, ("two.sided", "less", "greater"))


def sample(x: Any, name: str) -> Floats:
    """`x` as a vector of numbers, with NaN for what is missing."""
    return as_numbers(to_value(x, name), repr(name))


def observed(x: Floats, name: str) -> Floats:
    """The values that are not missing, all of which must be finite."""
    if np.isfinite(x).all():
        return x
    if np.isinf(x).any():
        raise DataError(f"{name!r} has infinite values; remove them or set them to NaN")
    return x[x == x]


def dot(x: Floats, y: Floats) -> float:
    """The inner product. On long vectors BLAS would wake its threads, which can cost more than the sum."""
    return float(x @ y if len(x) < 5000 else np.einsum("i,i", x, y))


def check_same_length(first: int, second: int, first_name: str, second_name: str) -> None:
    """Two vectors that are matched by position must be equally long."""
    if first != second:
        raise DataError(f"{first_name!r} has {first} values but {second_name!r} has {second}; they should pair up")


def is_formula(x: Any, data: Any, subset: Any) -> bool:
    """Whether a test was called with a formula, which alone can use `data` and `subset`."""
    if isinstance(x, str | Formula) or type(x).__module__.startswith("formulaic"):
        return True
    if data is not None or subset is not None:
        raise ArgumentError("data= and subset= go with a formula; without one, pass the columns themselves")
    return False


def formula_variables(formula: Any, second: Any, data: Any, subset: Any) -> dict[str, Value]:
    """The formula's variables on the chosen rows that are complete. As in R, the data may be the second argument."""
    if second is not None and data is not None:
        raise ArgumentError("with a formula, give the data once: as the second argument or as data=")
    return evaluate_variables(formula, second if data is None else data, subset=subset)


def symmetric_pvalue(cdf: Callable[[Any], Any], statistic: Any, alternative: str) -> Any:
    """The p-value of a statistic whose distribution is symmetric about zero."""
    if alternative == "two.sided":
        return 2 * cdf(-abs(statistic))
    return cdf(statistic if alternative == "less" else -statistic)


def symmetric_interval(
    quantile: Callable[[float], float], centre: float, error: float, level: float, alternative: str
) -> tuple[float, float]:
    """The confidence interval that goes with `symmetric_pvalue`; it is open on one side for a one-sided test."""
    reach = error * quantile((1 + level) / 2 if alternative == "two.sided" else level)
    return -inf if alternative == "less" else centre - reach, inf if alternative == "greater" else centre + reach


def check_finite(name: str, value: Any) -> float:
    """`value` as one finite number."""
    if not isinstance(value, int | float | np.integer | np.floating) or not isfinite(value):
        raise ArgumentError(f"{name}={value!r} should be one finite number")
    return float(value)
