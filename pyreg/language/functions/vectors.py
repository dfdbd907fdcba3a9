"""Making, joining and reordering vectors."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arrays import Floats
from pyreg.language.builtin import Site, builtin, stretched
from pyreg.language.functions.operators import truth
from pyreg.language.syntax import Name
from pyreg.values.convert import as_factor, as_numbers, factor_from_codes, is_missing, length, take, text_from_codes
from pyreg.values.kinds import Factor, Logical, Matrix, Text, Value

_FUZZ = 1e-10  # a sequence reaches its end even if rounding leaves it this far short


def plain(value: Value) -> Floats | Logical | Text:
    """`value` without its class: a factor's codes, a matrix's cells."""
    if isinstance(value, Factor):
        return np.where(value.codes < 0, np.nan, value.codes + 1.0)
    return value.values.ravel("F") if isinstance(value, Matrix) else value


def concatenate(values: Sequence[Value]) -> Value:
    """R's `c`: the result has the most general type among `values`."""
    parts: list[Any] = list(values)
    all_factors = all(isinstance(part, Factor) for part in parts)
    if not all_factors:
        parts = [plain(part) for part in parts]
    if all(isinstance(part, Logical) for part in parts):
        return Logical(np.concatenate([part.codes for part in parts]))
    if not any(isinstance(part, Text | Factor) for part in parts):
        return np.concatenate([as_numbers(part, "c()") for part in parts])
    codes, labels = [], []  # type: ignore[var-annotated]
    for part in parts:
        coded = part if isinstance(part, Text | Factor) else as_factor(part)
        codes.append(np.where(coded.codes < 0, -1, coded.codes + len(labels)))
        labels += coded.levels
    return (factor_from_codes if all_factors else text_from_codes)(np.concatenate(codes), labels)


def sort_key(value: Value) -> Floats:
    """Numbers that order as `value` does, NaN for NA."""
    if isinstance(value, Text | Factor):
        return np.where(value.codes < 0, np.nan, value.codes)
    return as_numbers(value, "what is ordered")


def first_occurrences(value: Value) -> Value:
    return take(_without_contrasts(value), ~pd.Index(sort_key(value)).duplicated())


def _without_contrasts(value: Value) -> Value:
    return Factor(value.codes, value.levels, value.ordered) if isinstance(value, Factor) else value


@builtin("c", kind="whole")
def _c(site: Site, *values: Value) -> Value:
    site.check_size(sum(map(length, values)) / 2)
    if len({clock.unit for clock in map(site.clock, values) if clock}) > 1:
        site.fail("dates and date-times cannot be joined; convert them with as.Date() or as.POSIXct()")
    return concatenate(values) if values else np.empty(0)


@builtin("ifelse")
def _ifelse(site: Site, test: Value, yes: Value, no: Value) -> Value:
    codes = truth(site, test)
    choices = [plain(yes), plain(no)]
    if len(codes) and not all(map(length, choices)):
        site.fail("yes and no should have values")
    if all(isinstance(choice, np.ndarray) and len(choice) in (1, len(codes)) for choice in choices):
        return np.where(codes > 0, choices[0], np.where(codes < 0, np.nan, choices[1]))  # type: ignore[arg-type]
    rows, sizes = np.arange(len(codes)), [max(length(choice), 1) for choice in choices]
    picked = np.where(codes > 0, rows % sizes[0], sizes[0] + rows % sizes[1])
    return take(concatenate([*choices, Logical(np.full(1, -1, np.int8))]), np.where(codes < 0, -1, picked))


@builtin("cbind")
def _cbind(site: Site, *values: Value) -> Value:
    if not values:
        site.fail("there is nothing to bind")
    n = site.common_length(values)
    site.check_size(n, sum(value.values.shape[1] if isinstance(value, Matrix) else 1 for value in values))
    columns: list[Floats] = []
    names: list[str] = []
    for label, node, value in zip(site.node.names, site.node.args, site.args, strict=True):
        if isinstance(value, Matrix):
            if length(value) != n:
                site.fail("the numbers of rows differ")
            columns.extend(value.values.T)
            names.extend(value.names or [""] * value.values.shape[1])
        elif value is not None:
            columns.append(site.numbers(stretched(plain(value) if isinstance(value, Factor) else value, n)))
            names.append(label or (node.id if isinstance(node, Name) else ""))
    return Matrix(np.array(columns).reshape(len(columns), n).T, tuple(names) if any(names) else None)


@builtin("as.matrix")
def _as_matrix(site: Site, x: Value) -> Value:
    return x if isinstance(x, Matrix) else Matrix(site.numbers(x)[:, None])


@builtin("drop")
def _drop(site: Site, x: Value) -> Value:
    return plain(x) if isinstance(x, Matrix) and x.values.shape[1] == 1 else x


@builtin("matrix", kind="positional")
def _matrix(
    site: Site, data: Value, nrow: Value | None = None, ncol: Value | None = None, byrow: Value | None = None
) -> Value:
    cells = site.cells(data)
    columns = site.count(ncol, "ncol", 1, least=1)
    rows = site.count(nrow, "nrow", -(-len(cells) // columns), least=1)
    if not len(cells):
        site.fail("there are no values to fill the matrix")
    columns = -(-len(cells) // rows) if ncol is None else columns
    site.check_size(float(rows) * columns)
    order: Any = "C" if site.flag(byrow, "byrow") else "F"
    return Matrix(np.resize(cells, rows * columns).reshape((rows, columns), order=order))


def _stepping(site: Site, start: float, stop: float, step: float | None = None) -> Floats:
    if step is None:
        step = 1.0 if stop >= start else -1.0
    if start == stop:
        return np.array([start])
    if step == 0 or (stop - start) / step < 0:
        site.fail("'by' leads away from the end")
    site.check_size((stop - start) / step)
    steps = start + np.arange(int((stop - start) / step + _FUZZ) + 1) * step
    return np.minimum(steps, stop) if step > 0 else np.maximum(steps, stop)


@builtin(":", kind="positional")
def _colon(site: Site, start: Value, stop: Value, *others: Value) -> Value:
    if isinstance(start, Factor) and all(isinstance(other, Factor) for other in (stop, *others)):
        return crossed(site, [start, stop, *others], ":", first_slowest=True)  # type: ignore[list-item]
    if others:
        site.fail("a range has two ends")
    return _stepping(site, site.number(start, "each end"), site.number(stop, "each end"))


def crossed(site: Site, factors: list[Factor], separator: str, first_slowest: bool) -> Factor:
    """The factor of all combinations of levels."""
    site.check_size(10 * np.prod([float(len(factor.levels)) for factor in factors]))
    result, *others = site.recycled(*factors)
    for other in others:
        if first_slowest:
            labels = [left + separator + right for left in result.levels for right in other.levels]
            codes = result.codes * len(other.levels) + other.codes
        else:
            labels = [left + separator + right for right in other.levels for left in result.levels]
            codes = result.codes + other.codes * len(result.levels)
        result = factor_from_codes(np.where((result.codes < 0) | (other.codes < 0), -1, codes), labels)
    return Factor(result.codes, result.levels)


@builtin("seq", "seq.int", kind="positional")
def _seq(
    site: Site,
    from_: Value | None = None,
    to: Value | None = None,
    by: Value | None = None,
    length_out: Value | None = None,
    along_with: Value | None = None,
) -> Value:
    if from_ is not None and all(arg is None for arg in (to, by, length_out, along_with)):
        return _stepping(site, 1, site.number(from_, "from")) if length(from_) == 1 else _seq_along(site, from_)
    start, stop = site.number(from_, "from", 1), site.number(to, "to", 1)
    if length_out is None and along_with is None:
        return _stepping(site, start, stop, None if by is None else site.number(by, "by"))
    n = length(along_with) if along_with is not None else np.ceil(site.number(length_out, "length.out"))
    if n < 0:
        site.fail("length.out should not be negative")
    site.check_size(n)
    if from_ is not None and to is not None:
        if by is not None:
            site.fail("give only three of from, to, by and length.out")
        return np.linspace(start, stop, int(n))
    steps = np.arange(n) * site.number(by, "by", 1)
    return start + steps if to is None else stop - steps[::-1]


@builtin("seq_along", kind="positional")
def _seq_along(site: Site, along_with: Value) -> Value:
    return np.arange(1.0, length(plain(along_with)) + 1)


@builtin("seq_len", kind="positional")
def _seq_len(site: Site, length_out: Value) -> Value:
    return _seq(site, length_out=length_out)


@builtin("rep", "rep.int", kind="positional")
def _rep(
    site: Site, x: Value, times: Value | None = None, length_out: Value | None = None, each: Value | None = None
) -> Value:
    x = plain(x) if isinstance(x, Matrix) else _without_contrasts(x)
    site.check_size(max(length(x), 1) * site.number(each, "each", 1))
    rows = np.arange(length(x)).repeat(site.count(each, "each", 1))
    if length_out is not None:
        n = site.count(length_out, "length.out")
        site.check_size(n)
        if n and not len(rows):
            site.fail("there is nothing to repeat")
        return stretched(take(x, rows), n)
    counts = np.ones(1) if times is None else np.trunc(site.numbers(times))
    if len(counts) not in (1, len(rows)) or not (counts >= 0).all():
        site.fail("times should be one count, or one for each value")
    site.check_size(counts[0] * max(len(rows), 1) if len(counts) == 1 else counts.sum())
    return take(x, np.tile(rows, int(counts[0])) if len(counts) == 1 else rows.repeat(counts.astype(np.intp)))


@builtin("rep_len", kind="positional")
def _rep_len(site: Site, x: Value, length_out: Value) -> Value:
    return _rep(site, x, length_out=length_out)


@builtin("cumsum", "cumprod", "cummax", "cummin", kind="whole")
def _cumulate(site: Site, x: Value) -> Value:
    step = {"cumsum": np.add, "cumprod": np.multiply, "cummax": np.maximum, "cummin": np.minimum}[site.name]
    return step.accumulate(site.cells(x))


@builtin("diff", kind="whole")
def _diff(site: Site, x: Value, lag: Value | None = None, differences: Value | None = None) -> Value:
    numbers, distance = site.numbers(x), site.count(lag, "lag", 1, least=1)
    order = site.count(differences, "differences", 1, least=1)
    if order * distance >= len(numbers):
        return np.empty(0)
    site.check_size(len(numbers), order)
    for _ in range(order):
        numbers = numbers[distance:] - numbers[:-distance]
    return numbers


@builtin("rank", kind="whole")
def _rank(site: Site, x: Value, *, ties_method: Value | None = None) -> Value:
    method = site.string(ties_method, "ties.method", "average")
    if method not in ("average", "first", "min", "max"):
        site.fail("ties.method should be 'average', 'first', 'min' or 'max'")
    ranks = pd.Series(sort_key(x)).rank(method=method).to_numpy()
    missing = np.isnan(ranks)
    return np.where(missing, np.count_nonzero(~missing) + np.cumsum(missing), ranks)


@builtin("order", "sort", kind="whole")
def _order(site: Site, x: Value, *, decreasing: Value | None = None) -> Value:
    key = sort_key(x)
    rows = np.argsort(-key if site.flag(decreasing, "decreasing") else key, kind="stable")
    return rows + 1.0 if site.name == "order" else take(x, rows[~np.isnan(key[rows])])


@builtin("rev", kind="whole")
def _rev(site: Site, x: Value) -> Value:
    return take(plain(x) if isinstance(x, Matrix) else x, slice(None, None, -1))


@builtin("head", "tail", kind="positional")
def _head(site: Site, x: Value, n: Value | None = None) -> Value:
    count = max(min(int(site.number(n, "n", 6)), length(x)), -length(x))
    return take(x, slice(count) if site.name == "head" or count == 0 else slice(-count, None))


@builtin("na.omit", kind="whole")
def _na_omit(site: Site, x: Value) -> Value:
    return take(x, ~is_missing(x))


@builtin("duplicated", kind="whole")
def _duplicated(site: Site, x: Value) -> Value:
    return Logical(pd.Index(sort_key(x)).duplicated().view(np.int8))


@builtin("which", kind="whole")
def _which(site: Site, x: Value) -> Value:
    if not isinstance(x, Logical):
        site.fail("it takes a logical vector, such as x > 0")
    return np.flatnonzero(x.codes > 0) + 1.0


@builtin("which.max", "which.min", kind="whole")
def _which_extreme(site: Site, x: Value) -> Value:
    numbers = site.cells(x) * (1 if site.name == "which.max" else -1)
    return np.flatnonzero(numbers == np.fmax.reduce(numbers, initial=-np.inf))[:1] + 1.0
