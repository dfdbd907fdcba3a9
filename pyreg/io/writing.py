"""Writing data as text, and in R's own format."""

import gzip
import os
import struct
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import checked
from pyreg.base.errors import ArgumentError, DataError, UnsupportedError
from pyreg.base.type_names import type_name
from pyreg.io.sources import source_name
from pyreg.rbase.columns import as_column, as_floats, as_frame, factor_of, frame_columns, is_tabular, r_class
from pyreg.rbase.layouts import ManyWayArray, ManyWayTable, unpacked
from pyreg.rbase.results import has_labels, names_of
from pyreg.rbase.tables.crossed import as_data_frame
from pyreg.report.numbers import number_text
from pyreg.report.printed import GroupMatrix, OneWayTable, TwoWayTable
from pyreg.report.tables import RMatrix
from pyreg.values.convert import strings_of
from pyreg.values.kinds import Matrix
from pyreg.values.times import DAY, seconds_of, time_texts

_SYMBOL, _PAIR, _CHARACTERS, _LOGICAL, _INTEGER, _DOUBLE, _TEXT, _LIST, _NULL = 1, 2, 9, 10, 13, 14, 16, 19, 254
_IS_OBJECT, _HAS_ATTRIBUTES, _HAS_TAG, _UTF8 = 1 << 8, 1 << 9, 1 << 10, 1 << 15
_NA_INTEGER, _NA_DOUBLE = -(2**31), 0x7FF00000000007A2


@checked
def write_csv(x: Any, file: Any = "", quote: bool = True, na: str = "NA", row_names: bool = True) -> None:
    """Write a frame, matrix or vector as R's `write.csv` does; with no `file`, print it.

    >>> write_csv(data_frame(dose=[0.5, None], group=["a", "b"]))
    "","dose","group"
    "1",0.5,"a"
    "2",NA,"b"
    """
    if isinstance(x, TwoWayTable):
        x = pd.DataFrame(x)
    is_vector = not (is_tabular(x) or isinstance(x, Mapping | OneWayTable | ManyWayTable))
    frame = as_data_frame(x).set_axis(["x"], axis=1) if is_vector else as_data_frame(x)
    columns = [("", np.array(list(map(str, frame.index)), dtype=object))] * row_names + frame_columns(frame)
    cells = []
    for name, column in columns:
        spell = _in_quotes if quote and r_class(column) in ("character", "factor") else str
        texts = [na if text is None else spell(text) for text in _texts(column)]
        cells.append([_in_quotes(str(name)) if quote else str(name), *texts])
    text = "".join(",".join(row) + "\n" for row in zip(*cells, strict=True))
    if file == "" or hasattr(file, "write"):
        print(text, end="", file=file or None)
    else:
        _write(file, text.encode())


@checked
def saveRDS(object: Any, file: Any) -> None:
    """Save a frame, vector, factor, matrix, table, or a list or dict of them, for `readRDS` here or in R.

    >>> saveRDS(data("iris"), "iris.rds")
    >>> readRDS("iris.rds").equals(data("iris"))
    True
    """
    header = b"X\n" + _integers(2, 0x040000, 0x020300)  # the format's version, the writer's, and the oldest reader's
    _write(file, gzip.compress(header + _serialized(object), 6, mtime=0))


def _write(file: Any, contents: bytes) -> None:
    if not isinstance(file, str | os.PathLike):
        raise ArgumentError(f"file should be a path, not a {type_name(file)}")
    try:
        Path(file).expanduser().write_bytes(contents)
    except OSError as error:
        raise DataError(f"cannot write {source_name(file)}: {error.strerror or error}") from None


def _in_quotes(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _texts(column: Any) -> list[Any]:
    kind, missing = r_class(column), np.asarray(pd.isna(column))
    texts = np.full(len(column), None)
    if kind == "numeric":
        texts[~missing] = [number_text(number) for number in as_floats(column)[~missing].tolist()]
    elif kind in ("Date", "POSIXct"):
        texts[~missing] = time_texts(seconds_of(pd.DatetimeIndex(column[~missing]).tz_localize(None)))  # type: ignore[arg-type]
    elif kind == "factor":
        return list(strings_of(factor_of(column)))
    else:
        texts[~missing] = [str(item).upper() if kind == "logical" else str(item) for item in column[~missing]]
    return texts.tolist()


def _integers(*numbers: int) -> bytes:
    return struct.pack(f">{len(numbers)}i", *numbers)


def _characters(text: str | None) -> bytes:
    if text is None:
        return _integers(_CHARACTERS, -1)
    return _integers(_CHARACTERS | _UTF8, len(encoded := text.encode())) + encoded


def _node(kind: int, count: int, body: bytes, attributes: dict[str, Any]) -> bytes:
    pairs = [
        _integers(_PAIR | _HAS_TAG, _SYMBOL) + _characters(name) + _serialized(value)
        for name, value in attributes.items()
        if value is not None
    ]
    flags = kind | _HAS_ATTRIBUTES * bool(pairs) | _IS_OBJECT * bool(attributes.get("class"))
    return _integers(flags, count) + body + b"".join(pairs) + _integers(_NULL) * bool(pairs)


def _list(items: list[Any], attributes: dict[str, Any]) -> bytes:
    return _node(_LIST, len(items), b"".join(map(_serialized, items)), attributes)


def _names(labels: pd.Index | None) -> list[str] | None:
    return list(map(str, labels)) if labels is not None and has_labels(labels) else None


def _serialized(x: Any) -> bytes:
    if x is None or isinstance(x, bytes):
        return x or _integers(_NULL)
    if isinstance(x, Mapping):
        return _list(list(x.values()), {"names": list(map(str, x))})
    if isinstance(x, list | tuple) and not all(map(pd.api.types.is_scalar, x)):
        return _list(list(x), {})
    if isinstance(x, np.ndarray) and x.ndim > 1:
        return _vector(as_column(x.ravel("F"), "object"), {"dim": x.shape})
    if isinstance(x, RMatrix | GroupMatrix | OneWayTable | ManyWayTable):
        values, sides = (x.to_numpy(), x.axes) if isinstance(x, RMatrix) else unpacked(x, "saveRDS")
        is_table = isinstance(x, OneWayTable | TwoWayTable | ManyWayTable) and not isinstance(x, ManyWayArray)
        titles = [side.name or "" for side in sides]
        labels = _list([_names(side) for side in sides], {"names": titles if is_table or any(titles) else None})
        about = {"dim": values.shape, "dimnames": labels if any(map(has_labels, sides)) else None}
        return _vector(as_column(values.ravel("F"), "object"), about | {"class": "table" if is_table else None})
    if is_tabular(x):
        frame = as_frame(x, "saveRDS")
        rows: Any = pd.array([None, -len(frame)], "Int64")  # R's short form of 1 to n
        if has_labels(frame.index) and not frame.index.equals(pd.RangeIndex(1, len(frame) + 1)):
            rows = frame.index.to_numpy() if frame.index.dtype.kind == "i" else _names(frame.index)
        about = {"names": list(map(str, frame.columns)), "class": "data.frame", "row.names": rows}
        return _list([_vector(column, {}) for _, column in frame_columns(frame)], about)
    if not pd.api.types.is_scalar(x) and not pd.api.types.is_list_like(x):
        raise UnsupportedError(f"saveRDS saves data, not a {type_name(x)}; Python's pickle saves a fit")
    return _vector(as_column(x, "object"), {"names": _names(names_of(x))})


def _vector(column: Any, attributes: dict[str, Any]) -> bytes:
    kind = r_class(column)
    if kind == "character":
        return _node(_TEXT, len(column), b"".join(map(_characters, _texts(column))), attributes)
    if kind == "factor":
        factor = factor_of(column)
        numbers, coding = np.where(factor.codes < 0, np.nan, factor.codes + 1), factor.contrasts
        if isinstance(coding, Matrix):
            coding = RMatrix(coding.values, index=list(factor.levels), columns=coding.names)
        classes = ["ordered"] * factor.ordered + ["factor"]
        attributes |= {"levels": np.array(factor.levels, dtype=str), "class": classes, "contrasts": coding}
    elif kind in ("Date", "POSIXct", "difftime"):
        numbers = np.asarray(seconds_of(column)) / (DAY if kind == "Date" else 1)
        zone = str(getattr(column, "tz", None) or "UTC")
        about = {"POSIXct": {"class": ["POSIXct", "POSIXt"], "tzone": zone}, "difftime": {"units": "secs"}}
        attributes |= {"class": kind, **about.get(kind, {})}  # type: ignore[dict-item]
    else:
        numbers = as_floats(column)
    if kind in ("factor", "logical", "integer") and not (np.abs(numbers) >= 2**31).any():
        body = np.where(np.isnan(numbers), _NA_INTEGER, numbers).astype(">i4").tobytes()
        return _node(_LOGICAL if kind == "logical" else _INTEGER, len(numbers), body, attributes)
    bits = np.where(np.isnan(numbers), _NA_DOUBLE, np.ascontiguousarray(numbers).view(np.int64))
    return _node(_DOUBLE, len(numbers), bits.astype(">i8").tobytes(), attributes)
