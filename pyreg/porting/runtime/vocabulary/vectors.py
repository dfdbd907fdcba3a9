"""Base R's small functions of vectors and matrices."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import match_option
from pyreg.base.errors import UnsupportedError
from pyreg.distributions.random.stream import STREAM
from pyreg.porting.runtime.cells import Elements, cells_of, is_frame, is_list
from pyreg.porting.runtime.replacement import replaced
from pyreg.rbase.columns import as_categorical, numeric_matrix
from pyreg.rbase.frames.building import data_frame
from pyreg.rbase.matrices.making import set_colnames
from pyreg.rbase.results import as_result, sides_of
from pyreg.rbase.vectors.arithmetic import round_
from pyreg.rbase.vectors.arranging import setNames
from pyreg.rbase.vectors.factors import factor
from pyreg.report.layout import label_texts
from pyreg.report.printed import GroupMatrix
from pyreg.report.printing import with_attributes
from pyreg.report.series import RColumn
from pyreg.report.settings import SETTINGS
from pyreg.report.tables import RFrame, RMatrix

__all__ = [
    *("anyNA", "append", "as_logical", "character", "col", "cummax", "cummin", "data_matrix", "intersect", "logical"),
    *(
        "lower_tri",
        "rep_len",
        "row",
        "set_diag",
        "set_names",
        "set_sample_kind",
        "setdiff",
        "tabulate",
        "unclass",
        "union",
        "unname",
    ),
    *("max_col", "rle", "rowsum", "stack", "unsplit", "upper_tri", "zapsmall"),
]


def set_names(x: Any, value: Any) -> Any:
    if is_frame(x):
        return set_colnames(x, value)
    if is_list(x):
        return dict(zip(cells_of(value).data, x.values() if isinstance(x, Mapping) else x, strict=True))
    return unname(x) if value is None else setNames(x, value)


def unname(x: Any) -> Any:
    if is_list(x):
        return list(x.values() if isinstance(x, Mapping) else x)
    cells = cells_of(x)
    return cells.but(names=None, sides=(None,) * len(cells.sides)).value()


def as_logical(x: Any) -> Any:
    cells = cells_of(x)
    if cells.type in ("character", "factor"):
        words = dict.fromkeys(["TRUE", "true", "True", "T"], 1) | dict.fromkeys(["FALSE", "false", "False", "F"], 0)
        cells = cells.but(data=np.array([words.get(text, np.nan) for text in cells.converted("character").data], float))
    return cells.but(data=np.abs(np.sign(cells.data)), type="logical", names=None, levels=None).value()


def character(length: int = 0) -> Any:
    return np.full(int(length), "", dtype=object)


def logical(length: int = 0) -> Any:
    return np.zeros(int(length), dtype=bool)


def row(x: Any) -> Any:
    return np.indices(np.shape(x))[0] + 1


def col(x: Any) -> Any:
    return np.indices(np.shape(x))[1] + 1


def lower_tri(x: Any, diag: bool = False) -> Any:
    return row(x) + diag > col(x)


def upper_tri(x: Any, diag: bool = False) -> Any:
    return row(x) < col(x) + diag


def zapsmall(x: Any, digits: int | None = None) -> Any:
    largest, digits = np.nanmax(np.abs(cells_of(x).data)), SETTINGS.digits if digits is None else digits
    return round_(x, max(0, int(np.floor(digits - np.log10(largest) + 0.5))) if largest > 0 else digits)


def _members(x: Any, y: Any, wanted: bool) -> Any:
    values = pd.unique(cells_of(x).array())
    return values[pd.Index(values).isin(cells_of(y).array()) == wanted]


def setdiff(x: Any, y: Any) -> Any:
    return _members(x, y, False)


def intersect(x: Any, y: Any) -> Any:
    return _members(x, y, True)


def union(x: Any, y: Any) -> Any:
    return pd.unique(np.concatenate([cells_of(x).array(), cells_of(y).array()]))


def anyNA(x: Any) -> bool:
    return bool(np.any(pd.isna(x)))


def append(x: Any, values: Any, after: int | None = None) -> Any:
    if is_list(x) or is_list(values) or cells_of(x).names is not None or cells_of(values).names is not None:
        raise UnsupportedError("append is ported only for vectors without names; use c")
    count, more = len(cells_of(x)), len(cells_of(values))
    at = count if after is None else min(int(after), count)
    longer = cells_of(replaced(x, np.arange(more) + count + 1, value=values))
    return longer.taken(np.r_[:at, count : count + more, at:count]).value()


def _running(extreme: np.ufunc, x: Any) -> Any:
    cells = cells_of(x)
    return cells.but(data=extreme.accumulate(cells.data), shape=None).value()


def cummax(x: Any) -> Any:
    return _running(np.maximum, x)


def cummin(x: Any) -> Any:
    return _running(np.minimum, x)


def rep_len(x: Any, length_out: int) -> Any:
    cells = cells_of(x).but(names=None, rows=None)
    return cells.taken(np.arange(int(length_out)) % max(len(cells), 1)).value()


def tabulate(bin: Any, nbins: int | None = None) -> Any:
    codes = cells_of(bin).converted("integer").data
    counts = np.bincount(codes[codes >= 1].astype(int), minlength=int(nbins or 1) + 1)
    return Elements(counts[1 : None if nbins is None else int(nbins) + 1].astype(float), "integer").value()


def unclass(x: Any) -> Any:
    """A factor's codes, a table's counts, or a frame's columns."""
    if is_frame(x) or is_list(x):
        return dict(x.items()) if is_frame(x) else x
    cells = cells_of(x)
    if not cells.levels:
        plain = cells.value()
        return (
            GroupMatrix(plain)
            if any(side is not None and side.name for side in cells.sides[:2]) and plain.ndim == 2
            else plain
        )
    codes = RColumn(cells.converted("integer").array())
    return with_attributes(codes, {"levels": label_texts(cells.levels.categories)})


def data_matrix(frame: pd.DataFrame) -> Any:
    columns = [cells_of(factor(x) if cells_of(x).type == "character" else x) for _, x in frame.items()]
    grid = np.column_stack([cells.converted("double").data for cells in columns])
    is_numbered = list(frame.index) == list(range(1, len(frame) + 1)) and isinstance(frame.index, pd.RangeIndex)
    return RMatrix(grid, None if is_numbered else frame.index, frame.columns)


def set_diag(x: Any, value: Any) -> Any:
    return replaced(x, row(x) == col(x), value=value)


def set_sample_kind(kind: str) -> None:
    """`RNGkind(sample.kind=)`, which leaves the stream where it is."""
    STREAM.choose_sampler(kind)


def rle(x: Any) -> dict[str, Any]:
    cells = cells_of(x).but(names=None, rows=None)
    starts = np.flatnonzero(np.append(True, cells.data[1:] != cells.data[:-1])[: len(cells)])
    return {"lengths": as_result(np.diff(starts, append=len(cells))), "values": cells.taken(starts).value()}


def rowsum(x: Any, group: Any) -> Any:
    groups = as_categorical(cells_of(group).array())
    sums = (
        pd.DataFrame(numeric_matrix(x, "rowsum")).groupby(groups, observed=True).agg(lambda part: part.to_numpy().sum())
    )
    return (RFrame if is_frame(x) else RMatrix)(sums.to_numpy(), pd.Index(list(sums.index)), sides_of(x)[1])


def max_col(m: Any, ties_method: str = "random") -> Any:
    values = numeric_matrix(m, "max.col")
    first, last = values.argmax(axis=1) + 1, values.shape[1] - values[:, ::-1].argmax(axis=1)
    ties_method = match_option("ties.method", ties_method, ("random", "first", "last"))
    if ties_method == "random" and (first != last).any():
        raise UnsupportedError('max.col does not break ties at random; give ties.method="first"')
    return as_result(last if ties_method == "last" else first)


def stack(x: Any) -> Any:
    parts = {str(name): cells_of(part) for name, part in x.items()}
    parts = {name: cells for name, cells in parts.items() if not cells.levels}
    codes = np.repeat(np.arange(len(parts)), [len(cells) for cells in parts.values()])
    values = np.concatenate([cells.array() for cells in parts.values()])
    return data_frame(values=values, ind=pd.Categorical.from_codes(codes, list(parts)))


def unsplit(value: Mapping[str, Any], f: Any) -> Any:
    groups = cells_of(f).converted("character").data
    whole = np.full(len(groups), np.nan)
    for level, part in value.items():
        whole = replaced(whole, groups == level, value=part)
    return whole
