"""R's arithmetic on vectors and matrices. Each runs the function that formulas run."""

from copy import deepcopy
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import checked
from pyreg.base.errors import DataError
from pyreg.base.labels import same_order
from pyreg.rbase.columns import as_column, r_class
from pyreg.rbase.results import as_result, names_of
from pyreg.rbase.vectors.helpers import as_times, run, shaped_like
from pyreg.report.arrays import printed
from pyreg.values.convert import to_python, to_value
from pyreg.values.kinds import Factor, Text


@printed
@checked
def sum_(x: Any, *more: Any, na_rm: bool = False) -> Any:
    """The sum of all these numbers; missing if one is, unless `na_rm`.

    >>> sum_([1, None, 2], na_rm=True)
    3.0
    """
    return _of_all("sum", (x, *more), na_rm)


@printed
@checked
def prod(x: Any, *more: Any, na_rm: bool = False) -> Any:
    """The product of all these numbers.

    >>> prod([1.5, 4])
    6.0
    """
    return _of_all("prod", (x, *more), na_rm)


@printed
@checked
def max_(x: Any, *more: Any, na_rm: bool = False) -> Any:
    """The greatest of all these values; missing if one is, unless `na_rm`.

    >>> max_([1.5, 4], 2)
    4.0
    """
    return _of_all("max", (x, *more), na_rm)


@printed
@checked
def min_(x: Any, *more: Any, na_rm: bool = False) -> Any:
    """The least of all these values; missing if one is, unless `na_rm`.

    >>> min_([1.5, 4], 2)
    1.5
    """
    return _of_all("min", (x, *more), na_rm)


@printed
@checked
def any_(x: Any, *more: Any, na_rm: bool = False) -> Any:
    """Whether any value is true; NA if that depends on a missing one.

    >>> any_([False, None, True])
    True
    """
    return _of_all("any", (x, *more), na_rm)


@printed
@checked
def all_(x: Any, *more: Any, na_rm: bool = False) -> Any:
    """Whether every value is true; NA if that depends on a missing one.

    >>> all_([False, None, True])
    False
    """
    return _of_all("all", (x, *more), na_rm)


@checked
def IQR(x: Any, na_rm: bool = False) -> float:
    """The distance between the quartiles.

    >>> IQR([1, 2, 3, 10])
    3.0
    """
    return _of_all("IQR", (x,), na_rm)


@checked
def weighted_mean(x: Any, w: Any, na_rm: bool = False) -> float:
    """The mean with the weights `w`.

    >>> weighted_mean([1, 4], [2, 1])
    2.0
    """
    same_order([("x", x), ("w", w)])
    return to_python(run("weighted.mean", x, w, na_rm=na_rm)).item()


@printed
@checked
def round_(x: Any, digits: int = 0) -> Any:
    """`x` to `digits` decimals, by R's rule. A table or frame keeps its layout, and its columns that are not numbers.

    >>> round_(2.567, 1)
    2.6
    """
    return _each("round", x, digits=digits)


@printed
@checked
def signif(x: Any, digits: int = 6) -> Any:
    """`x` to `digits` significant digits.

    >>> signif(1234.5, 2)
    1200.0
    """
    return _each("signif", x, digits=digits)


@printed
def abs_(x: Any) -> Any:
    """The absolute value.

    >>> abs_(-2.5)
    2.5
    """
    return _each("abs", x)


@printed
def floor(x: Any) -> Any:
    """The whole number at or below.

    >>> floor(-2.5)
    -3.0
    """
    return _each("floor", x)


@printed
def ceiling(x: Any) -> Any:
    """The whole number at or above.

    >>> ceiling(2.5)
    3.0
    """
    return _each("ceiling", x)


@printed
def sign(x: Any) -> Any:
    """-1, 0 or 1.

    >>> sign(-2.5)
    -1.0
    """
    return _each("sign", x)


@printed
def log10(x: Any) -> Any:
    """The logarithm to base 10.

    >>> log10(1000)
    3.0
    """
    return _each("log10", x)


@printed
def log2(x: Any) -> Any:
    """The logarithm to base 2.

    >>> log2(8)
    3.0
    """
    return _each("log2", x)


@printed
def log1p(x: Any) -> Any:
    """`log(1 + x)`, accurate for small `x`.

    >>> log1p(0)
    0.0
    """
    return _each("log1p", x)


@printed
def sin(x: Any) -> Any:
    """The sine of an angle in radians.

    >>> sin(0)
    0.0
    """
    return _each("sin", x)


@printed
def cos(x: Any) -> Any:
    """The cosine of an angle in radians.

    >>> cos(0)
    1.0
    """
    return _each("cos", x)


@printed
def cumsum(x: Any) -> Any:
    """The running sums, which are missing from the first missing value on.

    >>> cumsum([1, 2, 4]).tolist()
    [1.0, 3.0, 7.0]
    """
    return _named_like(shaped_like(run("cumsum", _cells(x)), x), x)


@printed
def cumprod(x: Any) -> Any:
    """The running products, which are missing from the first missing value on.

    >>> cumprod([1, 2, 4]).tolist()
    [1.0, 2.0, 8.0]
    """
    return _named_like(shaped_like(run("cumprod", _cells(x)), x), x)


@printed
@checked
def pmin(x: Any, *more: Any, na_rm: bool = False) -> Any:
    """The least at each position.

    >>> pmin([1, 5], 3).tolist()
    [1.0, 3.0]
    """
    return _named_like(shaped_like(run("pmin", x, *more, na_rm=na_rm), x, *more), x)


@printed
@checked
def pmax(x: Any, *more: Any, na_rm: bool = False) -> Any:
    """The greatest at each position.

    >>> pmax([1, 5], 3).tolist()
    [3.0, 5.0]
    """
    return _named_like(shaped_like(run("pmax", x, *more, na_rm=na_rm), x, *more), x)


@printed
@checked
def diff(x: Any, lag: int = 1, differences: int = 1) -> Any:
    """Each value less the one `lag` places before it; the result is shorter than `x`.

    >>> diff([1, 4, 9]).tolist()
    [3.0, 5.0]
    """
    steps, names = to_python(run("diff", x, lag=lag, differences=differences)), names_of(x)
    return as_result(steps, None if names is None else names[len(names) - len(steps) :])


def _cells(x: Any) -> Any:
    return np.asarray(x).ravel("F") if isinstance(x, np.ndarray | pd.DataFrame) else x


def _of_all(function: str, parts: tuple[Any, ...], na_rm: bool) -> Any:
    if (
        function in ("min", "max")
        and len(parts) == 1
        and isinstance(value := to_value(_cells(parts[0]), "x"), Text | Factor)
    ):
        return _extreme_label(function, value, na_rm)
    learned: dict[str, Any] = {}
    found = as_times(run(function, *map(_cells, parts), learned=learned, na_rm=na_rm or None), learned).tolist()[0]
    counts = function in ("sum", "min", "max") and all(_is_integer(part) for part in parts)
    return int(found) if counts and np.isfinite(found) else found


def _extreme_label(function: str, x: Text | Factor, na_rm: bool) -> str | None:
    if isinstance(x, Factor) and not x.ordered:
        raise DataError(f"{function}_ has no meaning for a factor that is not ordered")
    known = x.codes[x.codes >= 0]
    is_missing = not len(known) or (len(known) < len(x.codes) and not na_rm)
    return None if is_missing else x.levels[known.max() if function == "max" else known.min()]


def _is_integer(x: Any) -> bool:
    dtypes = x.dtypes if isinstance(x, pd.DataFrame) else [getattr(x, "dtype", None)]
    return all(getattr(dtype, "kind", "f") in "biu" for dtype in dtypes)


def _named_like(result: Any, x: Any) -> Any:
    return (
        as_result(result.to_numpy(), result.index)
        if names_of(x) is not None and len(x) == len(result)
        else as_result(result)
    )


def _each(function: str, x: Any, **options: Any) -> Any:
    """`function` of each number, in a container of the same kind."""

    def computed(values: Any) -> Any:
        found = to_python(run(function, values, **options))
        stays_whole = function in ("round", "abs") and isinstance(values, np.ndarray) and values.dtype.kind == "i"
        return found.astype(values.dtype) if stays_whole else found

    if isinstance(x, pd.DataFrame):
        result = deepcopy(x)  # unlike .copy(), it keeps a table's class
        for place, (_, column) in enumerate(x.items()):
            if r_class(values := as_column(column, "x")) in ("numeric", "integer"):
                result.isetitem(place, computed(values))
        return result
    if isinstance(x, pd.Series):
        return type(x)(computed(as_column(x, "x")), index=x.index, name=x.name).__finalize__(x)
    return as_result(shaped_like(run(function, x, **options), x))
