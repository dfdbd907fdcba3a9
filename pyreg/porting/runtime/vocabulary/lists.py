"""Functions over lists, and errors."""

import functools
import itertools
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from pyreg.base.arguments import match_option
from pyreg.base.errors import DataError, PyregWarning, UnsupportedError
from pyreg.porting.runtime.cells import cells_of, is_frame, is_list
from pyreg.porting.runtime.parts import part
from pyreg.porting.runtime.vocabulary.classes import is_character, is_logical, isTRUE, names_of
from pyreg.rbase.vectors.loops import simplified
from pyreg.report.settings import options

__all__ = [
    *("Map", "Reduce", "as_list", "caught", "conditionMessage", "mapply", "starred", "stop", "stopifnot"),
    *("Filter", "from_one", "match_arg", "unless_null"),
]


def _items(x: Any) -> list[Any]:
    if is_frame(x) or isinstance(x, Mapping):
        return [item for _, item in x.items()]
    return list(x if is_list(x) else cells_of(x).array())


def as_list(x: Any) -> Any:
    labels = names_of(x)
    return _items(x) if labels is None else dict(zip(labels, _items(x), strict=True))


def mapply(FUN: Callable[..., Any], *args: Any, SIMPLIFY: bool = True, MoreArgs: Any = None, **named: Any) -> Any:
    given = [*args, *named.values()]
    columns, results = [_items(x) for x in given], []
    for turn in range(max(map(len, columns)) if all(columns) else 0):
        row = [column[turn % len(column)] for column in columns]
        results.append(FUN(*row[: len(args)], **dict(zip(named, row[len(args) :], strict=True)), **(MoreArgs or {})))
    labels = names_of(given[0]) or (columns[0] if is_character(given[0]) else None)
    labels = labels if labels and len(labels) == len(results) else None
    if SIMPLIFY:
        return simplified(results, labels)
    return results if labels is None else dict(zip(labels, results, strict=True))


def Map(f: Callable[..., Any], *args: Any, **named: Any) -> Any:
    return mapply(f, *args, SIMPLIFY=False, **named)


def Reduce(f: Callable[[Any, Any], Any], x: Any, init: Any = None, *, accumulate: bool = False) -> Any:
    items = unless_null(init) + _items(x)
    if accumulate:
        return simplified(list(itertools.accumulate(items, f)), None)
    return functools.reduce(f, items) if items else None


def Filter(f: Callable[[Any], Any], x: Any) -> Any:
    return part(x, (np.array([isTRUE(f(item)) for item in _items(x)], dtype=bool),))


def match_arg(arg: Any, choices: Any) -> str:
    choices = list(cells_of(choices).data)
    return choices[0] if list(cells_of(arg).data) in ([], choices) else match_option("the argument", arg, choices)


def from_one(statistic: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """A statistic of R's for `boot`, whose resamples count from 0."""
    return lambda data, indices: statistic(data, indices + 1)


def unless_null(x: Any) -> list[Any]:
    """`c` takes None for NA, where R leaves NULL out."""
    return [] if x is None else [x]


def stop(*parts: Any) -> None:
    raise DataError("".join(map(str, parts)))


def stopifnot(*conditions: Any) -> None:
    for place, condition in enumerate(conditions, 1):
        if not is_logical(condition) or not (cells_of(condition).data == 1).all():
            stop(f"condition {place} does not hold")


def caught(
    expr: Callable[[], Any],
    error: Callable[[Exception], Any] | None = None,
    warning: Callable[[Exception], Any] | None = None,
) -> Any:
    """`tryCatch`. What pyreg cannot do is no error of the script's, and still raises."""
    try:
        with warnings.catch_warnings(action="error" if warning else None, category=PyregWarning):
            return expr()
    except (UnsupportedError, NameError):
        raise
    except Exception as failure:
        if (handler := warning if warning and isinstance(failure, Warning) else error) is None:
            raise
        return handler(failure)


def conditionMessage(c: Exception) -> str:
    return str(c)


def starred(stars: bool, show: Callable[[], None]) -> None:
    """Print with or without significance stars."""
    previous = options(show_signif_stars=stars)
    try:
        show()
    finally:
        options(previous)
