"""Functions that sum up a variable. Each is learned at the fit, and `predict` uses that result."""

from collections.abc import Callable
from functools import partial
from math import isnan

import numpy as np

from pyreg.base.arrays import Floats
from pyreg.language.builtin import Site, builtin
from pyreg.language.environment import MemorySample, Sample
from pyreg.language.functions.vectors import concatenate, first_occurrences
from pyreg.numerics.summation import accurate_sum, rounded, wide_sum
from pyreg.values.convert import as_numbers, is_missing, logical_of
from pyreg.values.kinds import Matrix, Value


def cells_of(*values: Value) -> Floats:
    """All the numbers in `values`."""
    arrays = [v.values.ravel("F") if isinstance(v, Matrix) else as_numbers(v, "a summary's data") for v in values]
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


def present(*values: Value) -> Floats:
    """The numbers in `values` that are not missing."""
    numbers = cells_of(*values)
    missing = np.isnan(numbers)
    return numbers[~missing] if np.count_nonzero(missing) else numbers


def mean_of(sample: Sample, numbers: Callable[..., Floats] = present) -> tuple[float, int]:
    """The mean and the count. Sums are extended, as in R, so that `x > mean(x)` settles ties as R does."""
    parts = sample.map(lambda *values: (wide_sum(x := numbers(*values)), len(x)))
    count = sum(size for _, size in parts)
    return rounded((total for total, _ in parts), count), count


def squares_about(sample: Sample, centre: float, numbers: Callable[..., Floats] = present) -> float:
    """The sum of squared distances from `centre`."""
    return float(sum(sample.map(lambda *values: np.square(numbers(*values) - centre).sum())))


def range_of(sample: Sample) -> Floats:
    """The least and the greatest value that is not missing."""
    ends = np.array(sample.map(lambda *v: [(x := present(*v)).min(initial=np.inf), x.max(initial=-np.inf)]))
    return np.array([ends[:, 0].min(), ends[:, 1].max()])


def any_missing(sample: Sample) -> bool:
    return any(sample.map(lambda *values: any(is_missing(value).any() for value in values)))


def _variance(sample: Sample, lost: int = 1) -> float:
    mean, count = mean_of(sample)
    return squares_about(sample, mean) / (count - lost) if count > lost else np.nan


_STATISTICS: dict[str, Callable[[Sample], float | Floats]] = {
    "sum": lambda sample: rounded(sample.map(lambda *values: wide_sum(present(*values)))),
    "prod": lambda sample: np.prod(sample.map(lambda *values: present(*values).prod())),
    "min": lambda sample: range_of(sample)[0],
    "max": lambda sample: range_of(sample)[1],
    "range": range_of,
    "mean": lambda sample: mean_of(sample)[0],
    "var": _variance,
    "sd": lambda sample: np.sqrt(_variance(sample)),
    "np.var": partial(_variance, lost=0),
    "np.std": lambda sample: np.sqrt(_variance(sample, lost=0)),
    "median": lambda sample: sample.quantiles(np.array([0.5])),
    "IQR": lambda sample: np.diff(sample.quantiles(np.array([0.25, 0.75]))),
}


def summary_of(function: str, numbers: Floats) -> Floats | None:
    """A statistic of plain numbers; None if one is missing, or the function has its own arguments."""
    if function not in _STATISTICS or not len(numbers) or isnan(numbers[numbers.argmax()]):
        return None
    with np.errstate(all="ignore"):
        return np.array(_STATISTICS[function](MemorySample((numbers,))), dtype=float, ndmin=1)


def _summarise(site: Site, statistic: Callable[[Sample], float | Floats], na_rm: Value | None, *values: Value) -> Value:
    skip_missing = site.flag(na_rm, "na.rm")
    for value in values:
        site.cells(value)

    def learner(sample: Sample) -> Floats:
        result = np.array(statistic(sample), dtype=float, ndmin=1)
        return result if skip_missing or not any_missing(sample) else result * np.nan

    return site.learn(learner, *values)


@builtin("sum", "prod", "min", "max", "range", kind="summary")
def _of_several(site: Site, x: Value, *others: Value, na_rm: Value | None = None) -> Value:
    return _summarise(site, _STATISTICS[site.name], na_rm, x, *others)


@builtin("sd", "np.var", "np.std", "median", "IQR", kind="summary")
def _of_one(site: Site, x: Value, na_rm: Value | None = None) -> Value:
    return _summarise(site, _STATISTICS[site.name], na_rm, x)


@builtin("var", kind="summary")
def _var(site: Site, x: Value, *, na_rm: Value | None = None) -> Value:
    site.numbers(x)  # of a matrix, R's would be a covariance matrix
    return _summarise(site, _variance, na_rm, x)


@builtin("mean", kind="summary")
def _mean(site: Site, x: Value, trim: Value | None = None, na_rm: Value | None = None) -> Value:
    fraction = site.number(trim, "trim", 0)
    if fraction <= 0 or fraction >= 0.5:
        return _summarise(site, _STATISTICS["mean" if fraction <= 0 else "median"], na_rm, x)

    def trimmed(sample: Sample) -> float:
        numbers = np.sort(np.concatenate(sample.map(present)))
        cut = int(len(numbers) * fraction)
        return accurate_sum(numbers[cut : len(numbers) - cut], len(numbers) - 2 * cut)

    return _summarise(site, trimmed, na_rm, x)


@builtin("weighted.mean", kind="summary")
def _weighted_mean(site: Site, x: Value, w: Value, *, na_rm: Value | None = None) -> Value:
    if len(site.cells(x)) != len(site.cells(w)):
        site.fail("the values and the weights differ in length")
    skip_missing = site.flag(na_rm, "na.rm")

    def sums(x: Value, w: Value) -> list[float]:
        numbers, weights = cells_of(x), cells_of(w)
        used = (weights != 0) & ~(np.isnan(numbers) & skip_missing)
        return [accurate_sum(numbers[used] * weights[used]), accurate_sum(weights[used])]

    return site.learn(lambda sample: np.atleast_1d(np.divide(*np.sum(sample.map(sums), axis=0))), x, w)


@builtin("quantile", kind="summary")
def _quantile(
    site: Site, x: Value, probs: Value | None = None, na_rm: Value | None = None, names: Value | None = None
) -> Value:
    site.cells(x)
    site.flag(names, "names")  # values have no names inside a formula
    wanted = np.linspace(0, 1, 5) if probs is None else site.numbers(probs)
    if not (np.abs(wanted - 0.5) <= 0.5 + 1e-14).all():
        site.fail("probs should be between 0 and 1")

    def learner(sample: Sample) -> Floats:
        if not site.flag(na_rm, "na.rm") and any_missing(sample):
            site.fail("there are missing values; to leave them out, set na.rm to TRUE")
        return sample.quantiles(wanted.clip(0, 1))

    return site.learn(learner, x)


@builtin("any", "all", kind="summary")
def _any_or_all(site: Site, x: Value, *others: Value, na_rm: Value | None = None) -> Value:
    deciding, skip_missing = site.name == "any", site.flag(na_rm, "na.rm")

    def learner(sample: Sample) -> Value:
        decided = any(sample.map(lambda *values: ((present(*values) != 0) == deciding).any()))
        unknown = not decided and not skip_missing and any_missing(sample)
        return logical_of(np.array([decided == deciding]), np.array([unknown]))

    return site.learn(learner, x, *others)


@builtin("unique", kind="summary")
def _unique(site: Site, x: Value) -> Value:
    if isinstance(x, Matrix):
        site.numbers(x)
    return site.learn(lambda sample: first_occurrences(concatenate(sample.map(first_occurrences))), x)
