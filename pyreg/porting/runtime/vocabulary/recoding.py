"""forcats' and dplyr's functions of one column."""

from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.errors import DataError
from pyreg.porting.runtime.cells import Elements, cells_of
from pyreg.report.layout import label_texts
from pyreg.values.collation import sort_texts

__all__ = ["fct_infreq", "fct_recode", "fct_relevel", "fct_rev"]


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


def fct_recode(f: Any, /, **levels: str) -> Any:
    cells, old = _as_factor(f)
    new = {before: after for after, before in levels.items()}
    labels = [new.get(level, level) for level in old]
    return _relevelled(cells, labels, list(dict.fromkeys(labels)))


def fct_relevel(f: Any, *first: Any) -> Any:
    cells, old = _as_factor(f)
    leading = [level for each in first for level in cells_of(each).data if level in old]
    return _relevelled(cells, old, list(dict.fromkeys(leading + old)))


def fct_rev(f: Any) -> Any:
    cells, old = _as_factor(f)
    return _relevelled(cells, old, old[::-1])


def fct_infreq(f: Any) -> Any:
    cells, old = _as_factor(f)
    return _relevelled(cells, old, sorted(old, key=lambda level: -(cells.data == old.index(level)).sum()))
