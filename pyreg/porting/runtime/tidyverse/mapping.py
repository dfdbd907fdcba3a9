"""purrr's functions over lists."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.errors import DataError
from pyreg.porting.runtime.cells import Elements, cells_of, is_frame, is_list
from pyreg.porting.runtime.columns import is_list_column
from pyreg.porting.runtime.parts import part
from pyreg.porting.runtime.vocabulary.classes import names_of

__all__ = ["accumulate", "discard", "imap", "keep", "map2", "map_", "pmap", "reduce"]


def _items(x: Any) -> tuple[list[Any], list[str] | None]:
    """The items, and their names if they have any."""
    if is_frame(x) or isinstance(x, Mapping):
        return [x[name] for name in x], list(x)
    if is_list(x) or is_list_column(x):
        labels = [getattr(item, "list_name", None) for item in x]
        return list(x), labels if labels and all(labels) else None  # type: ignore[return-value]
    return list(np.asarray(cells_of(x).array()).tolist()), names_of(x)


def _mapped(lists: list[Any], f: Callable[..., Any]) -> Any:
    columns, labels = [_items(x)[0] for x in lists], _items(lists[0])[1]
    lengths = {len(column) for column in columns} - {1} or {1}
    if len(lengths) > 1:
        raise DataError(f"the lists should have one length, not {sorted(lengths)}")
    results = [f(*(column[turn % len(column)] for column in columns)) for turn in range(lengths.pop())]
    return dict(zip(labels, results, strict=True)) if labels and len({*labels}) == len(results) else results


def map_(x: Any, f: Callable[[Any], Any]) -> Any:
    """`f` of each item: a dict if they have names, else a list."""
    return _mapped([x], f)


def map2(x: Any, y: Any, f: Callable[[Any, Any], Any]) -> Any:
    return _mapped([x, y], f)


def imap(x: Any, f: Callable[[Any, Any], Any]) -> Any:
    """`f` of each item and its name, or its place."""
    items, labels = _items(x)
    return _mapped([x, labels or np.arange(1, len(items) + 1)], f)


def pmap(lists: Any, f: Callable[..., Any], by_name: bool = True) -> Any:
    columns, labels = _items(lists)
    if not (labels and by_name):
        return _mapped(columns, f)
    keys = [label.replace(".", "_") for label in labels]
    return _mapped(columns, lambda *row: f(**dict(zip(keys, row, strict=True))))


def _typed(mapper: Callable[..., Any], type: str) -> Callable[..., Any]:
    def simplified(*args: Any, **options: Any) -> Any:
        results, labels = _items(mapper(*args, **options))
        cells = [cells_of(result) for result in results]
        if any(len(each) != 1 or (each.type == "character" != type) for each in cells):
            raise DataError(f"each result should be one {type} value")
        data = np.array([each.converted(type).data[0] for each in cells], object if type == "character" else float)
        return Elements(data, type, pd.Index(labels) if labels else None).value()

    return simplified


TYPED = {
    f"{mapper.__name__.rstrip('_')}_{suffix}": _typed(mapper, type)
    for mapper in (map_, map2, imap, pmap)
    for suffix, type in {"dbl": "double", "int": "integer", "lgl": "logical", "chr": "character"}.items()
}


def keep(x: Any, test: Callable[[Any], Any]) -> Any:
    return part(x, (np.array([bool(cells_of(test(item)).data[0]) for item in _items(x)[0]]),))


def discard(x: Any, test: Callable[[Any], Any]) -> Any:
    return keep(x, lambda item: not cells_of(test(item)).data[0])


def reduce(x: Any, f: Callable[[Any, Any], Any]) -> Any:
    return functools.reduce(f, _items(x)[0])


def accumulate(x: Any, f: Callable[[Any, Any], Any]) -> Any:
    results = _items(x)[0]
    for place in range(1, len(results)):
        results[place] = f(results[place - 1], results[place])
    return results if is_list(results) else cells_of(results).value()
