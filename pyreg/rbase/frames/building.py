"""Making frames: from columns, from all combinations, and by binding."""

from collections.abc import Mapping, Sequence
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import checked, quoted
from pyreg.base.errors import ArgumentError, DataError, LimitError
from pyreg.base.labels import same_order
from pyreg.rbase.columns import (
    as_categorical,
    as_column,
    as_frame,
    assemble,
    flattened,
    frame_columns,
    is_tabular,
    numbered_rows,
    r_class,
    refuse_lazy,
    row_labels,
    variable_name,
)
from pyreg.rbase.naming import make_names, make_unique
from pyreg.rbase.results import names_of, prediction_parts
from pyreg.report.arrays import printed
from pyreg.report.series import RColumn
from pyreg.report.tables import RFrame, RMatrix
from pyreg.report.values import is_unnamed, table_lines
from pyreg.values.convert import with_contrasts

_MOST_GRID_CELLS = 500_000_000


class BoundVectors(RFrame):
    """Vectors bound together, whose rows have only the numbers from 1. While so, it prints as R's matrix does."""

    @property
    def _constructor(self) -> type[pd.DataFrame]:
        return BoundVectors

    def lines(self) -> list[str]:
        if not self.index.equals(numbered_rows(len(self))) or any(dtype.kind not in "fiu" for dtype in self.dtypes):
            return super().lines()
        made_up = list(self.columns) == [f"V{j + 1}" for j in range(self.shape[1])]
        return table_lines(pd.DataFrame(self.to_numpy(), columns=None if made_up else self.columns))


@printed
@checked
def data_frame(
    *parts: Any, row_names: Any = None, check_names: bool = True, stringsAsFactors: bool = False, **columns: Any
) -> pd.DataFrame:
    """A frame of these columns, matched by position, with short ones recycled.

    Rows are numbered from 1, unless `row_names` or a frame among the `parts` labels them.

    >>> data_frame(dose=[1, 2], group="a")
       dose group
    1     1     a
    2     2     a
    """
    parts, columns = tuple(map(_spread, parts)), {name: _spread(part) for name, part in columns.items()}
    names, arrays = _gathered(parts, columns, "X")
    if stringsAsFactors:
        arrays = [as_categorical(array) if r_class(array) == "character" else array for array in arrays]
    count = _common_length(names, arrays)
    if row_names is None:
        labelled = [part for part in (*parts, *columns.values()) if _lends_row_names(part)]
        index = _first_index(labelled, pd.DataFrame | pd.Series, count)
    else:
        index = row_labels(as_column(row_names, "row_names"))
        if (arrays and len(index) != count) or not index.is_unique:
            raise ArgumentError(f"row_names should hold {count} different names, one for each row")
    arrays = [_recycled(array, len(index)) for array in arrays]
    return assemble(make_names(names) if check_names else names, arrays, index, RFrame)


@printed
def cbind(*parts: Any, **columns: Any) -> pd.DataFrame:
    """Frames, matrices and vectors side by side, matched by position; rows keep the first labels found.

    >>> cbind(head(data("cars"), 2), fast=False)
      speed dist  fast
    1     4    2 FALSE
    2     4   10 FALSE
    """
    parts, columns = tuple(map(_spread, parts)), {name: _spread(part) for name, part in columns.items()}
    names, arrays = _gathered(parts, columns, "V")
    # Python must name a table that follows a named vector; as an R matrix does, it keeps its own column names.
    own = {f"{key}.{name}": str(name) for key, part in columns.items() for name in getattr(part, "columns", ())}
    shortened = [own.get(name, name) for name in names]
    names = shortened if len(set(shortened)) == len(names) else names
    count = _common_length(names, arrays)
    index = _first_index([*parts, *columns.values()], pd.DataFrame | pd.Series, count)
    bound = assemble(names, [_recycled(array, count) for array in arrays], index)
    return bound if any(map(_has_row_labels, [*parts, *columns.values()])) else BoundVectors(bound)


def _lends_row_names(part: Any) -> bool:
    if isinstance(part, pd.DataFrame):
        return True
    return names_of(part) is not None and part.index.nlevels == 1 and part.index.is_unique


def _has_row_labels(part: Any) -> bool:
    if isinstance(part, pd.Series):
        return not isinstance(part, RColumn) and not is_unnamed(part.index)
    return (is_tabular(part) or isinstance(part, Mapping)) and not isinstance(part, np.ndarray | BoundVectors)


@printed
def rbind(*parts: Any, **rows: Any) -> pd.DataFrame:
    """Frames one above another, matched by column name, and vectors as single rows, matched by position.

    >>> rbind(head(data("cars"), 2), [5, 12])
      speed dist
    1     4    2
    2     4   10
    3     5   12
    """
    pieces = [(None, part) for part in parts if part is not None] + list(rows.items())
    if not pieces:
        raise ArgumentError("rbind needs at least one frame or vector")
    for _, piece in pieces:
        refuse_lazy(piece, "rbind")
    names = _bound_names([piece for _, piece in pieces])
    same_order([(None, pd.Series(0, names)), *(pair for pair in pieces if isinstance(pair[1], pd.Series))])
    has_frame = any(is_tabular(x) and not isinstance(x, np.ndarray | RMatrix) and x.shape[1] for _, x in pieces)
    blocks: list[list[Any]] = []
    labels: list[Any] = []
    for label, piece in pieces:
        if is_tabular(piece) and piece.shape[1] == 0:  # the empty frame that a loop starts from
            continue
        blocks.append(_block(piece, names))
        if label is None and not has_frame and not is_tabular(piece) and len(blocks[-1][0]) == 1:
            label = variable_name(piece)  # R names a matrix's rows so, but not a frame's
        labels += _block_labels(label, piece, len(blocks[-1][0]), labels)
    columns = [stacked([block[j] for block in blocks]) for j in range(len(names))]
    bound = assemble(names, columns, row_labels(make_unique([str(label) for label in labels], sep="")))
    return bound if any(_has_row_labels(x) and not isinstance(x, pd.Series) for _, x in pieces) else BoundVectors(bound)


@printed
@checked
def expand_grid(*parts: Any, stringsAsFactors: bool = True, **columns: Any) -> pd.DataFrame:
    """All combinations of these values, the first varying fastest. Text becomes a factor, in the order given.

    >>> expand_grid(x=[1, 2], g=["b", "a"])
       x  g
    1  1  b
    2  2  b
    3  1  a
    4  2  a
    """
    if len(parts) == 1 and isinstance(parts[0], Mapping):
        return expand_grid(stringsAsFactors=stringsAsFactors, **parts[0], **columns)
    named = {f"Var{i + 1}": part for i, part in enumerate(parts)} | columns
    arrays = [as_column(values, name) for name, values in named.items()]
    count = prod(map(len, arrays)) if arrays else 0
    if count * len(arrays) > _MOST_GRID_CELLS:
        raise LimitError(f"the grid would have {count:,} rows; give fewer values")
    expanded, run = [], 1
    for array in arrays:
        if stringsAsFactors and r_class(array) == "character":
            array = pd.Categorical.from_codes(*pd.factorize(array))
        expanded.append(array.take(np.arange(count) // run % len(array)) if count else array[:0])
        run *= len(array)
    return assemble(list(named), expanded, numbered_rows(count))


def _spread(part: Any) -> Any:
    """Predictions with their errors are a list in R, and so give a column for each of their parts."""
    if hasattr(type(part), "as_data_frame"):
        return part.as_data_frame()
    if not hasattr(type(part), "se_fit"):
        return part
    found = data_frame(**prediction_parts(part))
    return found.set_axis(part.fit.index) if hasattr(part.fit, "iloc") else found


def _gathered(parts: Sequence[Any], columns: Mapping[str, Any], prefix: str) -> tuple[list[str], list[Any]]:
    given = (pair for part in parts for pair in (part.items() if isinstance(part, Mapping) else [(None, part)]))
    same_order([*given, *columns.items()])
    found: list[tuple[Any, Any]] = []
    for part in parts:
        if isinstance(part, Mapping):
            found += [pair for name, column in part.items() for pair in flattened(str(name), column)]
        elif isinstance(part, np.ndarray) and part.ndim == 2:
            found += [(f"{prefix}{len(found) + j + 1}", column) for j, column in enumerate(part.T)]
        elif is_tabular(part):
            found += frame_columns(as_frame(part, "cbind"))
        elif part is not None:
            name = variable_name(part) or getattr(part, "name", None) or f"{prefix}{len(found) + 1}"
            found += flattened(name, part)
    found += [pair for name, column in columns.items() for pair in flattened(name, column)]
    return [str(name) for name, _ in found], [array for _, array in found]


def _common_length(names: list[str], arrays: list[Any]) -> int:
    lengths = [len(array) for array in arrays]
    count = max(lengths, default=0)
    for name, length in zip(names, lengths, strict=True):
        if length != count and (length == 0 or count % length):
            raise DataError(f"{name!r} has {length} values but {names[lengths.index(count)]!r} has {count}")
    return count


def _recycled(array: Any, count: int) -> Any:
    if len(array) == count:
        return array.copy()
    longer = array.take(np.arange(count) % len(array))
    return with_contrasts(longer, None) if isinstance(longer, pd.Categorical) else longer


def _first_index(parts: list[Any], kinds: Any, count: int) -> pd.Index:
    parts = [x for x in parts if not (type(x) is RMatrix and is_unnamed(x.index))]  # its rows have no labels
    return next((x.index for x in parts if isinstance(x, kinds) and len(x) == count), numbered_rows(count))


def _bound_names(pieces: list[Any]) -> list[Any]:
    """The columns of the first frame, else the names of the first named vector."""
    for piece in pieces:
        if isinstance(piece, Mapping) or (is_tabular(piece) and piece.shape[1]):
            return list(as_frame(piece, "rbind").columns)
    vectors = [piece for piece in pieces if not is_tabular(piece)]
    width = max((len(as_column(vector, "a row")) for vector in vectors), default=0)
    named = (list(x.index) for x in vectors if isinstance(x, pd.Series) and len(x) == width)
    return next(named, [f"V{j + 1}" for j in range(width)])


def _block(piece: Any, names: list[Any]) -> list[Any]:
    """The piece's columns, in the order of `names`."""
    if is_tabular(piece) or isinstance(piece, Mapping):
        frame = as_frame(piece, "rbind")
        own = names if isinstance(piece, np.ndarray) and piece.shape[1] == len(names) else list(frame.columns)
        if sorted(map(str, own)) != sorted(map(str, names)):
            odd = [name for name in own + names if name not in own or name not in names] or own
            raise DataError(f"rbind needs the same columns in every frame, but only some have {quoted(odd)}")
        return [array for _, array in frame_columns(frame if own == names else frame[names])]
    values = list(piece if isinstance(piece, list | tuple) else as_column(piece, "a row"))
    if len(values) not in (1, len(names)):
        raise DataError(f"a row has {len(values)} values, but there are {len(names)} columns")
    return [as_column(values[j % len(values)], "a row") for j in range(len(names))]


def _block_labels(label: str | None, piece: Any, count: int, above: list[Any]) -> Sequence[Any]:
    index = piece.index if isinstance(piece, pd.DataFrame) else numbered_rows(count)
    if label is not None:
        return [label] if count == 1 else [f"{label}.{row}" for row in index]
    is_automatic = index.equals(numbered_rows(count)) or index.equals(pd.RangeIndex(count))
    # R numbers a frame's rows on from those above only while all are plain numbers; a vector's always.
    if is_automatic and (not is_tabular(piece) or above == list(range(1, len(above) + 1))):
        return range(len(above) + 1, len(above) + count + 1)
    return index.tolist()


def stacked(arrays: list[Any]) -> Any:
    first = arrays[0]
    if isinstance(first, pd.Categorical):  # as in R, the first frame's factor gains the later levels
        later = [x.categories if isinstance(x, pd.Categorical) else pd.unique(x[~pd.isna(x)]) for x in arrays]
        dtype = pd.CategoricalDtype(list(dict.fromkeys(level for x in later for level in x)), first.ordered)
        codes = [dtype.categories.get_indexer(np.asarray(x, dtype=object)) for x in arrays]
        return pd.Categorical.from_codes(np.concatenate(codes), dtype=dtype)
    if all(isinstance(x, np.ndarray) and x.dtype.kind in "iuf" for x in arrays):
        return np.concatenate(arrays)
    return as_column(pd.concat([pd.Series(x) for x in arrays if len(x)] or [pd.Series(first)]), "").copy()
