"""R's random numbers, samples and splits: after `set_seed`, the very ones that R draws."""

from collections.abc import Callable, Iterator, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_count, checked
from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import ArgumentError
from pyreg.base.labels import reordered, same_order
from pyreg.distributions.random import variates as methods
from pyreg.distributions.random.indices import sample_positions
from pyreg.distributions.random.stream import STREAM
from pyreg.report.arrays import printed

_LARGEST_INTEGER = 2**31 - 1
_LARGEST_POPULATION = 4.5e15
# What a parameter may hold: a test that serves numbers and arrays alike, and its wording.
Rule = tuple[Callable[[Any], Any], str]
FINITE: Rule = (lambda v: abs(v) < np.inf, "finite")
NOT_NEGATIVE: Rule = (lambda v: (v >= 0) & (v < np.inf), "finite and not negative")
POSITIVE: Rule = (lambda v: v > 0, "positive")
PROBABILITY: Rule = (lambda v: (v >= 0) & (v <= 1), "between 0 and 1")
TRIALS: Rule = (lambda v: (v >= 0) & (v < 2**53) & (np.floor(v) == v), "a whole number, not negative")
_MEAN_COUNT: Rule = (lambda v: (v >= 0) & (v <= 1e18), "between 0 and 1e18")


@checked
def set_seed(seed: int | None, *, sample_kind: str | None = None) -> None:
    """Start pyreg's random stream where R's `set.seed` starts R's. NumPy's own stream is left alone.

    With None, or before any seed is set, the stream starts from the system's entropy, and anew in each forked process.
    `sample_kind="Rounding"` samples as R did before 3.6, until `"Rejection"` is given.

    >>> set_seed(42)
    >>> runif(3).round(4)
    [1] 0.9148 0.9371 0.2861
    """
    if seed is not None and not (isinstance(seed, Real) and abs(float(seed)) <= _LARGEST_INTEGER):
        raise ArgumentError(f"seed={seed!r} should be a whole number no larger in size than {_LARGEST_INTEGER}")
    if sample_kind is not None:
        STREAM.choose_sampler(sample_kind)
    STREAM.seed(None if seed is None else int(seed))


@printed
@checked
def sample(x: Any, size: float | None = None, replace: bool = False, prob: Any = None) -> Any:
    """A random sample of the elements of `x` or, if `x` is one number, of 1 to `x`.

    `sample(n)` counts from 1, as R does: use it with `.loc` or `subset=`, not with `.iloc`. A Series keeps its
    labels and a Categorical its levels; anything else comes back as an array. A fractional `size` is rounded down.
    A model matches the result to its rows by position, as R does.

    >>> set_seed(1)
    >>> sample(10, 4)
    [1] 9 4 7 1
    >>> sample(["H", "T"], 3, replace=True, prob=[0.7, 0.3]).tolist()
    ['H', 'T', 'T']
    """
    if not isinstance(replace, bool | np.bool_):
        raise ArgumentError(f"replace={replace!r} should be True or False")
    population = _population(x)
    n = population if isinstance(population, int) else len(population)
    count = n if size is None else _count("size", size)
    if count > n and (not replace or n == 0):
        raise ArgumentError(f"size={count} is more than the {n} values to draw from" + "; use replace=True" * (n > 0))
    same_order([("x", x), ("prob", prob)])
    positions = sample_positions(n, count, bool(replace), None if prob is None else _shares(prob, n, count, replace))
    if isinstance(population, int):
        return positions + 1
    if isinstance(population, range):
        return population.start + population.step * positions
    return reordered(population.take(positions))


def _population(x: Any) -> Any:
    if isinstance(x, Real) and not isinstance(x, bool) and float(x) >= 1:
        if float(x) > _LARGEST_POPULATION:
            raise ArgumentError(f"x={x!r} is too large a population; the limit is {_LARGEST_POPULATION:g}")
        return int(float(x))
    if isinstance(x, range | pd.Series | pd.Categorical | pd.Index):
        return x
    if isinstance(x, set | frozenset | dict) or (np.ndim(x) > 1 and not isinstance(x, np.ndarray)):
        raise ArgumentError("x should be a number or a vector; to sample rows, use d.iloc[sample(len(d), size) - 1]")
    return np.asarray(x).ravel(order="F")


def _shares(prob: Any, n: int, size: int, replace: bool) -> Floats:
    shares = checked_parameter("prob", prob, NOT_NEGATIVE)
    if len(shares) != n:
        raise ArgumentError(f"prob has {len(shares)} values, but there are {n} values to draw from")
    if (possible := np.count_nonzero(shares)) < (1 if replace else size):
        raise ArgumentError(f"prob has {possible} positive values, too few for size={size}")
    return shares


def _count(name: str, value: Any) -> int:
    """A number of draws, rounded down as in R."""
    whole = int(value) if isinstance(value, int | float | np.number) and 0 <= value < np.inf else value
    return whole if type(whole) is int and whole >= 0 else check_count(name, whole, least=0)


def checked_parameter(name: str, value: Any, rule: Rule) -> Floats:
    try:
        values = np.asarray(value, dtype=float).ravel(order="F")
    except (TypeError, ValueError):
        raise ArgumentError(f"{name} should hold numbers") from None
    valid = rule[0](values)
    if not len(values) or not valid.all():
        raise ArgumentError(f"{name} should be {rule[1]}, but holds {values[~valid][0] if len(values) else 'nothing'}")
    return values


def draw_arguments(n: Any, **parameters: tuple[Any, Rule]) -> Iterator[Any]:
    """The number of draws, then each parameter as one number or recycled to that length."""
    if isinstance(n, Sequence | np.ndarray | pd.Series) and not isinstance(n, str) and np.ndim(n):
        n = np.ravel(n)[0] if np.size(n) == 1 else np.size(n)
    yield (count := _count("n", n))
    for name, (value, rule) in parameters.items():
        if isinstance(value, int | float) and rule[0](value):
            yield float(value)
        else:
            values = checked_parameter(name, value, rule)
            yield values[0] if len(values) == 1 else values if len(values) == count else np.resize(values, count)


def scaled_draws(count: int, scale: Any, draw: Callable[..., Floats], *parameters: Any) -> Floats:
    """`scale * draw(count, *parameters)`. Where the scale is zero, R uses up no random number."""
    if isinstance(scale, float) and scale == 0:
        return np.zeros(count)
    if isinstance(scale, float) or scale.all():
        out = draw(count, *parameters)
    else:
        out, live = np.zeros(count), scale != 0
        out[live] = draw(int(live.sum()), *(each[live] if np.ndim(each) else each for each in parameters))
    out *= scale
    return out


@printed
def runif(n: Any, min: Any = 0, max: Any = 1) -> Floats:
    """`n` uniform numbers. In all these generators a parameter may be a vector, which is recycled.

    >>> set_seed(1)
    >>> runif(3, 10, 20).round(3)
    [1] 12.655 13.721 15.729
    """
    count, low, high = draw_arguments(n, min=(min, FINITE), max=(max, FINITE))
    if np.count_nonzero(low > high):
        raise ArgumentError("min should not be above max")
    out = scaled_draws(count, high - low, STREAM.uniforms)
    out += low
    return out


@printed
def rnorm(n: Any, mean: Any = 0, sd: Any = 1) -> Floats:
    """`n` normal numbers.

    >>> set_seed(1)
    >>> rnorm(3).round(4)
    [1] -0.6265  0.1836 -0.8356
    """
    count, mean, sd = draw_arguments(n, mean=(mean, FINITE), sd=(sd, NOT_NEGATIVE))
    out = scaled_draws(count, sd, methods.normals)
    out += mean
    return out


@printed
def rexp(n: Any, rate: Any = 1) -> Floats:
    """`n` exponential numbers, with mean `1 / rate`.

    >>> set_seed(1)
    >>> rexp(3).round(4)
    [1] 0.7552 1.1816 0.1457
    """
    count, rate = draw_arguments(n, rate=(rate, POSITIVE))
    return scaled_draws(count, 1 / rate, lambda k: methods.variates(methods.EXPONENTIAL, k))


@printed
def rgamma(n: Any, shape: Any, rate: Any = None, scale: Any = None) -> Floats:
    """`n` gamma numbers. Give `rate` or its inverse, `scale`; the default is 1.

    >>> set_seed(1)
    >>> rgamma(2, shape=2).round(4)
    [1] 0.8309 3.5708
    """
    if rate is not None and scale is not None:
        raise ArgumentError("give rate or scale, not both")
    if rate is not None:
        scale = 1 / checked_parameter("rate", rate, POSITIVE)
    count, shape, scale = draw_arguments(
        n, shape=(shape, NOT_NEGATIVE), scale=(1 if scale is None else scale, NOT_NEGATIVE)
    )
    return scaled_draws(count, scale * (shape > 0), lambda k, a: methods.variates(methods.GAMMA, k, a), shape)


@printed
def rchisq(n: Any, df: Any) -> Floats:
    """`n` chi-squared numbers.

    >>> set_seed(1)
    >>> rchisq(2, df=4).round(4)
    [1] 1.6617 7.1415
    """
    return rgamma(n, checked_parameter("df", df, NOT_NEGATIVE) / 2, scale=2)


@printed
def rt(n: Any, df: Any) -> Floats:
    """`n` numbers from Student's t distribution.

    >>> set_seed(1)
    >>> rt(2, df=5).round(4)
    [1] -0.6577 -0.5973
    """
    return methods.variates(methods.STUDENT, *draw_arguments(n, df=(df, POSITIVE)))


@printed
def rbinom(n: Any, size: Any, prob: Any) -> Integers:
    """`n` counts of successes in `size` trials.

    Above a size of about 100 million, R accepts a few far-tail values that the method rejects, and the streams part.

    >>> set_seed(1)
    >>> rbinom(5, 10, 0.5)
    [1] 4 4 5 7 4
    """
    count, size, prob = draw_arguments(n, size=(size, TRIALS), prob=(prob, PROBABILITY))
    if np.count_nonzero(size >= _LARGEST_INTEGER):
        raise ArgumentError(f"size should be below {_LARGEST_INTEGER}")
    return methods.variates(methods.BINOMIAL, count, size, prob).astype(np.int64)


@printed
def rpois(n: Any, lambda_: Any) -> Integers:
    """`n` Poisson counts with mean `lambda_`.

    >>> set_seed(1)
    >>> rpois(5, 3)
    [1] 2 2 3 5 2
    """
    count, mean = draw_arguments(n, lambda_=(lambda_, _MEAN_COUNT))
    return methods.poisson_counts(count, mean)


_set_seed = set_seed  # partition has an argument of that name
