"""R's factor functions for use in Python. A factor is a categorical Series if a Series went in, else a Categorical."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from pyreg.base.arguments import checked
from pyreg.base.arrays import rows_by_code
from pyreg.base.errors import DataError
from pyreg.base.labels import same_order
from pyreg.language.contrasts import coding_matrix, resized
from pyreg.rbase.columns import as_column
from pyreg.rbase.vectors.helpers import mean, run, shaped_like
from pyreg.report.arrays import printed
from pyreg.values.convert import factor_from_codes, foreign_as_pandas, strings_of, to_value, with_contrasts
from pyreg.values.kinds import Factor, Matrix, Text


@printed
@checked
def factor(x: Any, levels: Any = None, labels: Any = None, exclude: Any = None, ordered: bool | None = None) -> Any:
    """`x` as a factor, whose levels are text: the values that occur, in order, or else `levels`, renamed by `labels`.

    >>> levels(factor([8, 4, 6.0, 4]))
    ['4', '6', '8']
    >>> list(factor([1, 0, 1], levels=[0, 1], labels=["no", "yes"]))
    ['yes', 'no', 'yes']
    """
    return shaped_like(run("factor", x, levels=levels, labels=labels, exclude=exclude, ordered=ordered), x)


@printed
def ordered(x: Any, levels: Any = None, labels: Any = None) -> Any:
    """`x` as an ordered factor, which models code by polynomial contrasts.

    >>> ordered(["low", "high"], levels=["low", "high"]).max()
    'high'
    """
    return factor(x, levels, labels, ordered=True)


@printed
def as_factor(x: Any) -> Any:
    """`x` as a factor; one that is a factor already keeps its unused levels.

    >>> levels(as_factor([True, False]))
    ['FALSE', 'TRUE']
    """
    return shaped_like(run("as.factor", x), x)


@printed
def as_numeric(x: Any) -> Any:
    """`x` as numbers: text is read, logicals are 0 and 1, and a factor gives the numbers of its levels, from 1.

    >>> as_numeric(factor([10, 30, 10]))
    [1] 1 2 1
    """
    return shaped_like(run("as.numeric", x), x)


@printed
def relevel(x: Any, ref: str | int) -> Any:
    """The factor `x` with `ref` as its first level, the baseline. A number counts levels from 1.

    >>> levels(relevel(factor(["a", "b", "c"]), ref="c"))
    ['c', 'a', 'b']
    """
    return shaped_like(run("relevel", x, ref=ref), x)


@checked
def levels(x: Any) -> list[str] | None:
    """The levels of a factor, or those that text gets in a model; None for anything else.

    >>> levels(data("iris")["Species"])
    ['setosa', 'versicolor', 'virginica']
    """
    value = to_value(x, "x")
    return list(value.levels) if isinstance(value, Factor | Text) else None


@printed
def set_levels(x: Any, value: Any) -> Any:
    """The factor with its levels renamed in order: R's `levels(x) <- value`. Equal names merge their levels.

    A dict gives, for each new level, the old ones that it takes in.

    >>> levels(set_levels(data("iris")["Species"], ["s", "v", "v"]))
    ['s', 'v']
    """
    old, wanted = _needed_factor(x), None
    if isinstance(value, Mapping):
        taken = {level: str(new) for new, group in value.items() for level in strings_of(run("as.character", group))}
        labels, wanted = [taken.get(level) for level in old.levels], list(map(str, value))
    elif len(labels := list(strings_of(run("as.character", value)))) < len(old.levels):
        raise DataError(f"the factor has {len(old.levels)} levels, but there are only {len(labels)} names")
    new = factor_from_codes(old.codes, labels, wanted)
    coding = old.contrasts if len(new.levels) == len(old.levels) else None
    return shaped_like(replace(new, ordered=old.ordered, contrasts=coding), x)


@printed
@checked
def set_contrasts(x: Any, value: Any, how_many: int | None = None) -> Any:
    """The factor with its own coding: R's `contrasts(x) <- value`. `value` is a matrix, function or name, or None.

    Too few columns are completed with orthogonal ones, up to `how_many`.

    >>> contrasts(set_contrasts(data("iris")["Species"], contr_sum(3))).iloc[2].tolist()
    [-1.0, -1.0]
    """
    old, coding = _needed_factor(x), value
    if value is not None:
        cells, names = coding_matrix(value, old.levels)
        if how_many is not None or not isinstance(value, str):
            is_numbered = names == tuple(str(j + 1) for j in range(len(names)))
            count = len(old.levels) - 1 if how_many is None else how_many
            coding = resized(Matrix(cells, None if is_numbered else names), len(old.levels), count)
    return shaped_like(replace(old, contrasts=coding), x)


@printed
def reorder(x: Any, X: Any, FUN: Any = mean) -> Any:
    """The factor with its levels in the order of `FUN` of each one's values of `X`.

    >>> levels(reorder(["a", "b"], [9, 1]))
    ['b', 'a']
    """
    old, values = _needed_factor(groups := as_factor(x)), as_column(X, "X")
    same_order([("x", x), ("X", X)])
    if len(values) != len(old.codes):
        raise DataError(f"x has {len(old.codes)} values, but X has {len(values)}")
    rows = rows_by_code(old.codes + 1, len(old.levels) + 1)[1:]
    scores = pd.Series([FUN(values[own]) if len(own) else None for own in rows], old.levels, float)
    return factor(groups, levels=list(scores.sort_values(kind="stable").index))


def _needed_factor(x: Any) -> Factor:
    if not isinstance(value := to_value(x, "x"), Factor):
        raise DataError("x is not a factor; make one with factor(x)")
    return value


@checked
def nlevels(x: Any) -> int:
    """The number of `levels(x)`.

    >>> nlevels(data("iris")["Species"])
    3
    """
    return len(levels(x) or ())


@printed
def droplevels(x: Any) -> Any:
    """A factor, or every factor in a frame, without the levels that do not occur.

    >>> levels(droplevels(data("iris").head())["Species"])
    ['setosa']
    """
    if not isinstance(frame := foreign_as_pandas(x), pd.DataFrame):
        return shaped_like(run("droplevels", x), x)
    frame = frame.copy() if frame is x else frame.set_axis(pd.RangeIndex(1, len(frame) + 1))
    for place, (_, column) in enumerate(list(frame.items())):
        if isinstance(column.dtype, pd.CategoricalDtype):
            frame.isetitem(place, with_contrasts(column.array.remove_unused_categories(), None))
    return frame


@printed
@checked
def interaction(*factors: Any, drop: bool = False, sep: str = ".", lex_order: bool = False) -> Any:
    """The factor of all combinations of levels, the first varying fastest; with `drop`, of those that occur.

    >>> levels(interaction(["a", "b"], [1, 2]))
    ['a.1', 'b.1', 'a.2', 'b.2']
    """
    if len(factors) == 1 and isinstance(factors[0], pd.DataFrame):
        factors = tuple(column for _, column in factors[0].items())
    return shaped_like(run("interaction", *factors, drop=drop, sep=sep, lex_order=lex_order), *factors)


@printed
@checked
def cut(
    x: Any,
    breaks: Any,
    labels: Any = None,
    include_lowest: bool = False,
    right: bool | None = None,
    dig_lab: int = 3,
    ordered_result: bool = False,
) -> Any:
    """The interval of each number, as a factor. `breaks` lists the ends, or counts intervals of equal width.

    Intervals are closed on the right unless `right=False`. For dates, `breaks` may be a period such as "quarter".

    >>> list(cut([1, 5, 9], [0, 5, 10]))
    ['(0,5]', '(0,5]', '(5,10]']
    """
    options: dict[str, Any] = {"include_lowest": include_lowest, "right": right, "ordered_result": ordered_result}
    return shaped_like(run("cut", x, breaks=breaks, labels=labels, dig_lab=dig_lab, **options), x)
