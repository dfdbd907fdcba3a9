"""Calling a function on each element, and gathering the results as R does."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_count, checked
from pyreg.base.errors import ArgumentError
from pyreg.rbase.columns import as_column, as_frame, is_tabular
from pyreg.rbase.results import as_result, check_function, matrix_result, names_of, with_arguments
from pyreg.rbase.vectors.arranging import as_vector
from pyreg.report.arrays import printed
from pyreg.report.tables import RMatrix


@printed
def lapply(X: Any, FUN: Callable[..., Any], *args: Any, **options: Any) -> Any:
    """`FUN` of each value, or each column of a frame: a dict if they have names, else a list.

    >>> lapply(data("cars"), median)
    {'speed': 15.0, 'dist': 36.0}
    """
    each, (names, items) = with_arguments(FUN, args, options), _elements(X)
    return _listed(list(map(each, items)), names)


@printed
@checked
def sapply(X: Any, FUN: Callable[..., Any], *args: Any, simplify: bool = True, **options: Any) -> Any:
    """`lapply`, with single values gathered in a vector and vectors of one length as the columns of a matrix.

    >>> sapply(data("cars"), median).to_dict()
    {'speed': 15.0, 'dist': 36.0}
    """
    each, (names, items) = with_arguments(FUN, args, options), _elements(X)
    if names is None and items and all(isinstance(item, str) for item in items):
        names = items
    results = list(map(each, items))
    return simplified(results, names) if simplify else _listed(results, names)


@printed
@checked
def replicate(n: int, expr: Callable[[], Any], simplify: bool = True) -> Any:
    """The results of `n` calls of `expr`, a function of no arguments, gathered as by `sapply`.

    >>> set_seed(1)
    >>> replicate(2, lambda: mean(rnorm(5))).round(3).tolist()
    [0.129, 0.135]
    """
    if not callable(expr):
        raise ArgumentError("expr is run anew each time, so it should be a function: lambda: mean(rnorm(10))")
    results = [expr() for _ in range(check_count("n", n, 0))]
    return simplified(results, None) if simplify else results


@printed
def do_call(what: Callable[..., Any], args: Any) -> Any:
    """Call `what` with a list of arguments, or a dict of named ones.

    >>> do_call(paste, ["a", "b"])
    'a b'
    """
    check_function(what, "what")
    return what(**{str(name): arg for name, arg in args.items()}) if isinstance(args, Mapping) else what(*args)


def simplified(results: list[Any], names: Any) -> Any:
    """A vector or matrix if the results allow it, else a list or dict."""
    if results and all(map(pd.api.types.is_scalar, results)):
        return as_result(as_column(results, "the results"), names)
    if not results or not all(map(_is_vector, results)):
        return _listed(results, names)
    columns, inner = [as_vector(result) for result in results], names_of(results[0])
    if len({len(column) for column in columns}) > 1 or not len(columns[0]):
        return _listed(results, names)
    if len(columns[0]) > 1:
        return matrix_result(np.column_stack(columns), inner, names)
    if inner is not None:
        own = ["" if (found := names_of(result)) is None else str(found[0]) for result in results]
        names = own if names is None else [f"{a}.{b}" if b else a for a, b in zip(names, own, strict=True)]
    return as_result(as_column([column[0] for column in columns], "the results"), names)


def _is_vector(x: Any) -> bool:
    if isinstance(x, list | tuple):
        return all(map(pd.api.types.is_scalar, x))
    return pd.api.types.is_scalar(x) or isinstance(x, np.ndarray | pd.Series | pd.Categorical | RMatrix)


def _listed(results: list[Any], names: Any) -> Any:
    is_keyed = names is not None and len(set(names)) == len(results)
    return dict(zip(names, results, strict=True)) if is_keyed else results


def _elements(x: Any) -> tuple[Any, list[Any]]:
    if is_tabular(x) and not isinstance(x, np.ndarray | RMatrix):
        frame = as_frame(x, "lapply")
        return list(frame.columns), [column.copy() for _, column in frame.items()]
    if isinstance(x, Mapping):
        return list(x), list(x.values())
    return names_of(x), list(x) if isinstance(x, list | tuple) else as_vector(x).tolist()
