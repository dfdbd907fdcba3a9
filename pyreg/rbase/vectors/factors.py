"""R's factor functions for use in Python. A factor is a categorical Series if a Series went in, else a Categorical."""

from typing import Any

import pandas as pd

from pyreg.base.arguments import checked
from pyreg.rbase.vectors.helpers import run, shaped_like
from pyreg.report.arrays import printed
from pyreg.values.convert import foreign_as_pandas, to_value, with_contrasts
from pyreg.values.kinds import Factor, Text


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


def levels(x: Any) -> list[str] | None:
    """The levels of a factor, or those that text gets in a model; None for anything else.

    >>> levels(data("iris")["Species"])
    ['setosa', 'versicolor', 'virginica']
    """
    value = to_value(x, "x")
    return list(value.levels) if isinstance(value, Factor | Text) else None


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
    right: bool = True,
    dig_lab: int = 3,
    ordered_result: bool = False,
) -> Any:
    """The interval of each number, as a factor. `breaks` lists the ends, or counts intervals of equal width.

    >>> list(cut([1, 5, 9], [0, 5, 10]))
    ['(0,5]', '(0,5]', '(5,10]']
    """
    options: dict[str, Any] = {"include_lowest": include_lowest, "right": right, "ordered_result": ordered_result}
    return shaped_like(run("cut", x, breaks=breaks, labels=labels, dig_lab=dig_lab, **options), x)
