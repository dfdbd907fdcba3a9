"""forcats' and dplyr's functions of one column."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.errors import DataError, UnsupportedError
from pyreg.porting.runtime.cells import Elements, cells_of
from pyreg.rbase.vectors.factors import as_factor
from pyreg.report.layout import label_texts
from pyreg.values.collation import sort_texts

__all__ = [
    *("factor_in_order", "fct_collapse", "fct_explicit_na", "fct_infreq", "fct_inorder", "fct_lump", "fct_lump_min"),
    *("fct_lump_n", "fct_lump_prop", "fct_na_value_to_level", "fct_recode", "fct_relevel", "fct_reorder", "fct_rev"),
    *("recode", "recode_factor"),
]


def _as_factor(x: Any) -> tuple[Elements, list[str]]:
    cells = cells_of(x)
    if cells.type == "character":
        cells = cells_of(pd.Categorical(cells.data, sort_texts(list({*cells.data} - {None})))).but(rows=cells.rows)
    if cells.type != "factor":
        raise DataError("a factor or text is needed here")
    return cells, label_texts(cells.levels.categories)


def _relevelled(cells: Elements, labels: list[str], order: list[str]) -> Any:
    """`labels` has the new name of each old level."""
    codes = np.array([*map(order.index, labels), np.nan])[np.nan_to_num(cells.data, nan=-1).astype(int)]
    return cells.but(data=codes, levels=pd.CategoricalDtype(order, cells.levels.ordered)).value()


def fct_recode(f: Any, /, **levels: Any) -> Any:
    return fct_collapse(f, **levels)


def fct_collapse(f: Any, /, other_level: str | None = None, **levels: Any) -> Any:
    cells, old = _as_factor(f)
    new = {before: after for after, several in levels.items() for before in cells_of(several).data}
    labels = [new.get(level, other_level or level) for level in old]
    return _relevelled(cells, labels, sorted(dict.fromkeys(labels), key=lambda label: label == other_level))


def fct_relevel(f: Any, *first: Any, after: float = 0) -> Any:
    cells, old = _as_factor(f)
    moved = list(dict.fromkeys(level for each in first for level in cells_of(each).data if level in old))
    rest, place = [level for level in old if level not in moved], int(min(after, len(old)))
    return _relevelled(cells, old, rest[:place] + moved + rest[place:])


def fct_rev(f: Any) -> Any:
    cells, old = _as_factor(f)
    return _relevelled(cells, old, old[::-1])


def _counts(f: Any) -> np.ndarray:
    cells, old = _as_factor(f)
    return np.bincount(cells.data[~cells.missing()].astype(int), minlength=len(old))


def _sorted_by(f: Any, keys: Any) -> Any:
    """With the levels in the order of their keys."""
    cells, old = _as_factor(f)
    return _relevelled(cells, old, [old[place] for place in np.argsort(keys, kind="stable")])


def fct_infreq(f: Any) -> Any:
    return _sorted_by(f, -_counts(f))


def fct_inorder(f: Any) -> Any:
    cells, old = _as_factor(f)
    return _sorted_by(f, [np.append(cells.data == code, True).argmax() for code in range(len(old))])


def factor_in_order(x: Any) -> Any:
    """forcats' `as_factor`, which leaves text in the order in which it comes."""
    if (type := cells_of(x).type) == "logical":
        return cells_of(x).but(type="factor", levels=pd.CategoricalDtype(["FALSE", "TRUE"])).value()
    return fct_inorder(x) if type == "character" else as_factor(x)


def fct_reorder(_f: Any, _x: Any, _fun: Callable[..., Any] = np.median, _desc: bool = False, **options: Any) -> Any:
    (cells, old), values = _as_factor(_f), cells_of(_x)
    groups = [values.data[(cells.data == code) & ~values.missing()] for code in range(len(old))]
    options.pop("na_rm", None)
    keys = np.array([_fun(group, **options) if len(group) else np.nan for group in groups], float)
    return _sorted_by(_f, -keys if _desc else keys)


def _lumped(f: Any, is_kept: np.ndarray, other: str) -> Any:
    cells, old = _as_factor(f)
    labels = [level if kept else other for level, kept in zip(old, is_kept, strict=True)]
    return _relevelled(cells, labels, sorted(dict.fromkeys(labels), key=lambda label: label == other))


def fct_lump_n(f: Any, n: int, other_level: str = "Other") -> Any:
    return _lumped(f, pd.Series(_counts(f)).rank(method="min", ascending=n < 0).to_numpy() <= abs(n), other_level)


def fct_lump_min(f: Any, min: int, other_level: str = "Other") -> Any:
    return _lumped(f, _counts(f) >= min, other_level)


def fct_lump_prop(f: Any, prop: float, other_level: str = "Other") -> Any:
    shares = _counts(f) / len(f)
    return _lumped(f, shares > prop if prop >= 0 else shares <= -prop, other_level)


def fct_lump(f: Any, n: int | None = None, prop: float | None = None, other_level: str = "Other") -> Any:
    if n is not None:
        return fct_lump_n(f, n, other_level)
    if prop is None:
        raise UnsupportedError("fct_lump is ported only with n= or prop=")
    return fct_lump_prop(f, prop, other_level)


def fct_na_value_to_level(f: Any, level: str) -> Any:
    cells, old = _as_factor(f)
    filled = cells.but(data=np.nan_to_num(cells.data, nan=len(old)))
    return _relevelled(filled, [*old, level], list(dict.fromkeys([*old, level])))


def fct_explicit_na(f: Any, na_level: str = "(Missing)") -> Any:
    return fct_na_value_to_level(f, na_level) if cells_of(f).missing().any() else _as_factor(f)[0].value()


def recode(x: Any, new: dict[str, Any], default: Any = None, missing: Any = None) -> Any:
    """dplyr's: `new` has the replacement for each value, as text. Other values stay if their type allows it."""
    cells = cells_of(x)
    is_text = all(isinstance(value, str) for value in new.values())
    if cells.type == "factor" and is_text:
        labels = [new.get(level, default or level) for level in _as_factor(x)[1]]
        return _relevelled(cells, labels, list(dict.fromkeys(labels)))
    stays = default is None and is_text == (cells.type == "character") and cells.type != "factor"
    pairs = zip(cells.converted("character").data, cells.data, strict=True)
    values = [missing if key is None else new.get(key, old if stays else default) for key, old in pairs]
    type = "character" if is_text else "integer" if all(isinstance(each, int) for each in new.values()) else "double"
    return Elements(np.array(values, object if is_text else float), type, rows=cells.rows).value()


def recode_factor(x: Any, new: dict[str, Any], default: Any = None, missing: Any = None) -> Any:
    return fct_relevel(recode(x, new, default, missing), *new.values(), default, missing)
