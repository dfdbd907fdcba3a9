"""R's everyday vector functions for use in Python. Each runs the function that formulas run, so the two agree.

A Series or DataFrame in gives one out, with the same index; several vectors are matched by position, as in R.
"""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base import hooks
from pyreg.base.arguments import checked
from pyreg.base.errors import ArgumentError
from pyreg.base.labels import label_index, same_order
from pyreg.language.builtin import clock_key
from pyreg.language.environment import Environment
from pyreg.language.evaluate import evaluate
from pyreg.language.functions.summaries import summary_of
from pyreg.language.syntax import Call, Name
from pyreg.rbase.results import as_result, names_of, sides_of
from pyreg.report.arrays import RVector, as_printed, printed, printed_matrix
from pyreg.report.fits import QUARTILES
from pyreg.report.numbers import format_significant
from pyreg.report.printing import with_attributes
from pyreg.report.series import PrintedSeries, RColumn
from pyreg.report.tables import RMatrix
from pyreg.values.convert import MAX_LENGTH, length, to_python, to_value
from pyreg.values.kinds import Factor, Matrix, Value

# Hyndman and Fan's (1996) nine definitions, by NumPy's names.
_QUANTILE_TYPES: Any = (
    *("inverted_cdf", "averaged_inverted_cdf", "closest_observation", "interpolated_inverted_cdf", "hazen"),
    *("weibull", "linear", "median_unbiased", "normal_unbiased"),
)


def run(function: str, *vectors: Any, learned: dict[str, Any] | None = None, **options: Any) -> Value:
    """R's `function(*vectors, **options)`. An option that is None is left out."""
    labels = ["x"] if len(vectors) == 1 else [f"x{place + 1}" for place in range(len(vectors))]
    given = {name.rstrip("_"): option for name, option in options.items() if option is not None}
    scope = dict(zip(labels, vectors, strict=True)) | given
    node = _call_of(function, tuple(labels), tuple(given))
    env = Environment(scope.__getitem__, learned)
    env.longest = 10 * MAX_LENGTH
    return evaluate(node, env)


@lru_cache(128)
def _call_of(function: str, vectors: tuple[str, ...], options: tuple[str, ...]) -> Call:
    return Call(function, tuple(map(Name, vectors + options)), (*[None] * len(vectors), *options))


def shaped_like(value: Value, *inputs: Any) -> Any:
    """`value` with the labels of the first pandas input of its length; a scalar if all inputs are scalars."""
    same_order((None, x) for x in inputs)
    model = next((x for x in inputs if isinstance(x, pd.Series | pd.DataFrame) and len(x) == length(value)), None)
    if model is None:
        result = to_python(value)
        scalar = all(map(pd.api.types.is_scalar, inputs)) and not isinstance(value, Factor | Matrix)
        return result.tolist()[0] if scalar else result
    result = to_python(value, model.index)
    if isinstance(model, pd.Series) and isinstance(result, pd.Series):
        result.name = model.name
    elif isinstance(model, pd.DataFrame) and isinstance(value, Matrix) and value.names == tuple(map(str, model)):
        result.columns = model.columns
    return RMatrix(result) if type(model) is RMatrix and isinstance(result, pd.DataFrame) else result


def as_times(value: Value, learned: dict[str, Any]) -> Any:
    """`value` in Python, as times again if the first vector held times."""
    clock = learned.get(clock_key(Name("x"))) or learned.get(clock_key(Name("x1")))
    return clock.to_pandas(value) if clock and isinstance(value, np.ndarray) else to_python(value)


def _summary(function: str, x: Any, **options: Any) -> Any:
    if isinstance(x, pd.DataFrame) and x.shape[1] > 1:
        raise ArgumentError(f"{function}() takes one column; for each column of a frame, use frame.apply({function})")
    array = hooks.bare_array(x) if isinstance(x, pd.Series) else x
    is_plain = type(array) in (np.ndarray, RVector) and array.ndim == 1 and array.dtype.kind in "fi"
    is_plain = is_plain and all(option is None for option in options.values())
    if is_plain and (found := summary_of(function, np.asarray(array, float))) is not None:
        return found
    learned: dict[str, Any] = {}
    return as_times(run(function, x, learned=learned, **options), learned)


@printed
def c(*values: Any, **named: Any) -> Any:
    """Values and vectors joined into one array; with names, a Series.

    >>> c(1, [2, 3])
    [1] 1 2 3
    >>> c(low=1, high=9)["high"]
    np.float64(9.0)
    """
    if any(isinstance(part, Mapping) for part in values):
        return _joined_lists(values, named)
    # None is a missing value, as it is in a list.
    parts: list[Any] = [[None] if part is None else part for part in (*values, *named.values())]
    learned: dict[str, Any] = {}
    joined = as_times(run("c", *parts, learned=learned), learned)
    if not named and not any(map(_lends_names, parts)):
        return joined
    labels = []
    for name, part in zip([*[""] * len(values), *named], parts, strict=True):
        count = np.size(part)
        if _lends_names(part):
            labels += [f"{name}.{label}" if name else str(label) for label in part.index]
        else:
            labels += [f"{name}{place + 1}" if name and count > 1 else name for place in range(count)]
    return pd.Series(joined, index=labels)


def _lends_names(part: Any) -> bool:
    if isinstance(part, PrintedSeries):
        return names_of(part) is not None and part.index.nlevels == 1
    return isinstance(part, pd.Series) and part.index.inferred_type == "string"


def _joined_lists(values: tuple[Any, ...], named: dict[str, Any]) -> dict[Any, Any]:
    if not all(isinstance(part, Mapping) for part in values):
        raise ArgumentError("c joins a dict only with other dicts and with named values")
    pairs = [pair for part in (*values, named) for pair in part.items()]
    if len(dict(pairs)) < len(pairs):
        raise ArgumentError("the dicts that c joins should have different names")
    return dict(pairs)


@printed
def seq(
    from_: Any = None,
    to: float | None = None,
    by: float | None = None,
    length_out: float | None = None,
    along_with: Any = None,
    *,
    length: float | None = None,
) -> np.ndarray:
    """A regular sequence that includes its end. `length` is the short form of `length_out` that R code often uses.

    As in R, whole numbers that count up or down by one are integers.

    >>> seq(0, 1, by=0.25)
    [1] 0.00 0.25 0.50 0.75 1.00
    """
    count = _one_length(length_out, length)
    values = to_python(run("seq", from_=from_, to=to, by=by, length_out=count, along_with=along_with))
    counts_by_one = by is None and (count is None or to is None) and not (values % 1).any()
    return values.astype(int) if counts_by_one and np.abs(values).max(initial=0) < 2**31 else values


@printed
@checked
def rep(
    x: Any, times: Any = None, length_out: int | None = None, each: int | None = None, *, length: int | None = None
) -> Any:
    """`x` repeated: the whole of it `times` times, or each value `each` times. `length` is `length_out`.

    >>> rep(["a", "b"], each=2).tolist()
    ['a', 'a', 'b', 'b']
    """
    learned: dict[str, Any] = {}
    count = _one_length(length_out, length)
    return as_times(run("rep", x, learned=learned, times=times, length_out=count, each=each), learned)


def _one_length(length_out: Any, length: Any) -> Any:
    if length is not None and length_out is not None:
        raise ArgumentError("give length_out or length, not both")
    return length_out if length is None else length


@checked
def mean(x: Any, trim: float = 0, na_rm: bool = False) -> Any:
    """The mean, after cutting the fraction `trim` from each end. It is NaN if a value is missing, unless `na_rm`.

    >>> mean([1, 2, 6])
    3.0
    """
    return _summary("mean", x, trim=trim or None, na_rm=na_rm or None).tolist()[0]


@checked
def median(x: Any, na_rm: bool = False) -> Any:
    """The median. It is NaN if a value is missing, unless `na_rm`.

    >>> median([1, None, 2, 6], na_rm=True)
    2.0
    """
    if hasattr(type(x), "curve_quantiles"):
        return x.median()
    return _summary("median", x, na_rm=na_rm or None).tolist()[0]


@checked
def sd(x: Any, na_rm: bool = False) -> float:
    """The standard deviation, with divisor n - 1.

    >>> sd([1, 3, 5])
    2.0
    """
    return float(_summary("sd", to_value(x, "x") if np.ndim(x) < 2 else x, na_rm=na_rm or None)[0])


@printed_matrix
@checked
def var(x: Any, y: Any = None, na_rm: bool = False) -> Any:
    """The variance, with divisor n - 1; the covariance of `x` and `y`; or the covariance matrix of a frame.

    >>> var([1, 3, 5])
    4.0
    """
    if y is None and np.ndim(x) < 2:
        return float(_summary("var", x, na_rm=na_rm or None)[0])
    same_order([("x", x), ("y", y)])
    left, right = (run("as.matrix", side) for side in (x, x if y is None else y))
    assert isinstance(left, Matrix) and isinstance(right, Matrix)
    if length(left) != length(right):
        raise ArgumentError(f"x has {length(left)} rows, but y has {length(right)}")
    both, split = np.hstack([left.values, right.values]), left.values.shape[1]
    both = both[~np.isnan(both).any(axis=1)] if na_rm else both
    with np.errstate(all="ignore"):
        both -= both.sum(axis=0) / len(both)
        covariances = both[:, :split].T @ both[:, split:] / max(len(both) - 1, 0)
    if np.ndim(x) < 2 and np.ndim(y) < 2:
        return covariances.item()
    return pd.DataFrame(covariances, index=left.names, columns=right.names)


@printed
@checked
def quantile(
    x: Any, probs: float | Iterable[float] = QUARTILES, na_rm: bool = False, names: bool = True, type: int = 7
) -> pd.Series:
    """R's default (type 7) quantiles, labelled by percent; or those of survival curves, with their limits.

    >>> quantile([1, 2, 3, 10], [0.5, 0.975]).round(3).to_dict()
    {'50%': 2.5, '97.5%': 9.475}
    """
    if hasattr(x.__class__, "curve_quantiles"):
        if type != 7 or not names:
            raise ArgumentError("type= and names= are for numbers, not for survival curves")
        return x.curve_quantiles(QUARTILES[1:-1] if probs is QUARTILES else probs)
    found = _summary("quantile", x, probs=probs, na_rm=na_rm or None)
    shares = to_python(run("as.numeric", probs))
    if type not in range(1, 10):
        raise ArgumentError(f"type={type!r} should be a whole number from 1 to 9")
    if type != 7 and not pd.isna(found).any():
        found = np.nanquantile(to_python(run("as.numeric", x)), shares, method=_QUANTILE_TYPES[int(type) - 1])
    if not names:
        return RColumn(found)
    labels = label_index(format_significant(percent, 7) + "%" for percent in (100 * shares).tolist())
    return PrintedSeries(found, index=labels, copy=False)


@printed
def ifelse(test: Any, yes: Any, no: Any) -> Any:
    """`yes` where `test` holds, `no` where it does not, and missing where `test` is missing.

    >>> ifelse([True, False], "high", "low").tolist()
    ['high', 'low']
    """
    yes, no = (np.nan if choice is None else choice for choice in (yes, no))
    return shaped_like(run("ifelse", test, yes, no), test, yes, no)


@printed_matrix
def is_na(x: Any) -> Any:
    """Which values are missing.

    >>> is_na([1, None])
    [1] FALSE  TRUE
    """
    if x is None or np.ndim(x) == 2:
        return pd.isna(x)
    return shaped_like(run("is.na", x), x)


@printed
def log(x: Any, base: float | None = None) -> Any:
    """The natural logarithm, or that to `base`. A negative number gives NaN and a warning.

    >>> log(1000, 10)
    3.0
    """
    return _of_numbers("log", x, base=base)


@printed
def exp(x: Any) -> Any:
    """The exponential.

    >>> exp([0, 1]).round(3)
    [1] 1.000 2.718
    """
    return _of_numbers("exp", x)


@printed
def sqrt(x: Any) -> Any:
    """The square root. A negative number gives NaN and a warning.

    >>> sqrt(9)
    3.0
    """
    return _of_numbers("sqrt", x)


def _of_numbers(function: str, x: Any, **options: Any) -> Any:
    return shaped_like(run(function, x, **options), x, *options.values())


@printed_matrix
def scale(x: Any, center: Any = True, scale: Any = True) -> Any:
    """Each column less its mean and over its standard deviation, or the numbers given in their place.

    A pandas result keeps the numbers used in `.attrs["scaled:center"]` and `.attrs["scaled:scale"]`.

    >>> scale([1, 3, 5])
    [1] -1  0  1
    """
    learned: dict[str, Any] = {}
    scaled = run("scale", x, learned=learned, center=center, scale=scale)
    assert isinstance(scaled, Matrix)
    result = shaped_like(scaled if np.ndim(x) == 2 else scaled.values[:, 0], x)
    if isinstance(result, pd.Series | pd.DataFrame):
        centres, spreads = next(found for key, found in learned.items() if key.startswith("scale("))
        result.attrs.update({"scaled:center": centres.tolist(), "scaled:scale": spreads.tolist()})
        if isinstance(result, pd.DataFrame):
            used = {"scaled:center": (center, centres), "scaled:scale": (scale, spreads)}
            names = sides_of(result)[1]
            shown = {key: as_result(values, names) for key, (asked, values) in used.items() if asked is not False}
            result = with_attributes(as_printed(result, RMatrix), shown)
    return result


@printed_matrix
@checked
def poly(x: Any, *others: Any, degree: int | None = None, raw: bool = False) -> pd.DataFrame:
    """Orthogonal polynomials, or plain powers if `raw`: `poly(x, 3)`, or `poly(a, b, degree=2)`.

    For a model, write `poly` in the formula, so that `predict` uses the same polynomials.

    >>> poly([1, 2, 3], 2)["1"].round(3).tolist()
    [-0.707, 0.0, 0.707]
    """
    return shaped_like(run("poly", x, *others, degree=degree, raw=raw or None), x, *others)


@printed_matrix
@checked
def bs(
    x: Any,
    df: int | None = None,
    knots: Any = None,
    degree: int = 3,
    intercept: bool = False,
    Boundary_knots: Any = None,
) -> pd.DataFrame:
    """A B-spline basis, with `knots` or with `df` columns and knots at quantiles. `.attrs["knots"]` has the knots.

    >>> bs(range(1, 10), df=4).attrs["knots"]
    [5.0]
    """
    return _basis("bs", x, df=df, knots=knots, degree=degree, intercept=intercept, Boundary_knots=Boundary_knots)


@printed_matrix
@checked
def ns(
    x: Any, df: int | None = None, knots: Any = None, intercept: bool = False, Boundary_knots: Any = None
) -> pd.DataFrame:
    """A natural cubic spline basis, which is linear beyond the boundary knots. The arguments are those of `bs`.

    >>> ns(range(1, 10), df=3).shape
    (9, 3)
    """
    return _basis("ns", x, df=df, knots=knots, intercept=intercept, Boundary_knots=Boundary_knots)


def _basis(function: str, x: Any, **options: Any) -> pd.DataFrame:
    learned: dict[str, Any] = {}
    basis = shaped_like(run(function, x, learned=learned, **options), x)
    given = () if options["knots"] is None else options["knots"]
    knots = next((found for key, found in learned.items() if key.startswith("knots of ")), given)
    basis.attrs["knots"] = np.sort(to_python(run("as.numeric", knots))).tolist()
    return basis
