"""Reading R's own files, and any data file by its suffix."""

from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import checked, quoted
from pyreg.base.errors import DataError, DataWarning, warn
from pyreg.io.sources import decompressed, read_contents, read_text, source_name
from pyreg.io.text.delimited import read_csv, read_delim
from pyreg.rbase.columns import (
    as_column,
    as_floats,
    assemble,
    flattened,
    numbered_rows,
    row_labels,
    stored_column,
    time_column,
)
from pyreg.report.arrays import printed

R_DATA_SUFFIXES = (".rda", ".rdata")
_COMPRESSION_SUFFIXES = (".gz", ".bz2", ".xz")
_R_TYPES = {"LGL": "logical", "INT": "integer", "REAL": "double", "STR": "character"}


@printed
def readRDS(file: Any) -> Any:
    """The object that R's saveRDS wrote: a frame, vector, factor, matrix or list. No R code is run.

    >>> import rdata
    >>> rdata.write_rds("points.rds", data_frame(x=[1.5, 2.5]).reset_index(drop=True))
    >>> readRDS("points.rds")["x"].tolist()
    [1.5, 2.5]
    """
    return _read_and_warn(file, several=False)


@checked
def load(file: Any) -> dict[str, Any]:
    """The objects that R's save wrote, by name. Unlike R's load, it sets no variables.

    >>> import rdata
    >>> rdata.write_rda("work.rda", {"points": data_frame(x=[1.5, 2.5]).reset_index(drop=True)})
    >>> load("work.rda")["points"].shape
    (2, 1)
    """
    return _read_and_warn(file, several=True)


def split_suffix(path: Any) -> tuple[str, str]:
    """A file's stem and its lower-case suffix, looking through a suffix of compression."""
    name = PurePath(path)
    if name.suffix.lower() in _COMPRESSION_SUFFIXES:
        name = PurePath(name.stem)
    return name.stem, name.suffix.lower()


def read_any(path: Any) -> pd.DataFrame:
    """The one frame in a file of any kind that pyreg reads; text files have a header."""
    _, suffix = split_suffix(path)
    if suffix in (".txt", ".tab", ".dat", ".data"):
        text = read_text(path, None)
        first_lines = text[:10_000].strip().splitlines()[:2]
        if first_lines and not any(sep in first_lines[0] for sep in ",;\t|"):
            return read_csv(path, sep="", quote="\"'", fill=False, comment_char="#")
    if suffix not in (".rds", *R_DATA_SUFFIXES):
        return read_delim(path) if suffix == ".tsv" else read_csv(path)
    objects = {"": readRDS(path)} if suffix == ".rds" else load(path)
    frames = {name: value for name, value in objects.items() if isinstance(value, pd.DataFrame)}
    if len(frames) != 1:
        held = f"several data frames, {quoted(frames)}; pick one with load()" if frames else "no data frame"
        raise DataError(f"{source_name(path)} holds {held}")
    return frames.popitem()[1]


def _read_and_warn(file: Any, several: bool) -> Any:
    value, left_out = read_r_file(file, several)
    if left_out:
        name = source_name(file)
        warn(f"{name}: R functions, formulas and other objects that are not data were read as None", DataWarning)
    return value


def read_r_file(file: Any, several: bool) -> tuple[Any, bool]:
    """The object or objects in one of R's files, and whether any part was left out."""
    from pyreg.io.serialized import parse_serialized

    name, contents = source_name(file), read_contents(file)
    if isinstance(contents, str):
        raise DataError(f'{name} was opened as text; open it with mode "rb"')
    contents = decompressed(contents, name)
    if contents.startswith((b"RDX", b"RDA", b"RDB")) != several:
        other = "was not written by R's save; try readRDS or read_csv" if several else "holds named objects; use load"
        raise DataError(f"{name} {other}")
    try:
        parsed = parse_serialized(contents.partition(b"\n")[2] if several else contents)
        reader = _Converter(parsed.extra.encoding or "utf_8")
        value = reader.objects(parsed.object) if several else reader.value(parsed.object)
    except Exception as error:  # a damaged file can fail anywhere in the parser
        raise DataError(f"cannot read {name} as an R data file: {error or type(error).__name__}") from error
    return value, reader.left_out


class _Converter:
    """From rdata's parse tree to pandas. Its own converter drops missing logicals' type, dates and some row names."""

    def __init__(self, encoding: str) -> None:
        self.encoding = encoding
        self.left_out = False

    def objects(self, pairs: Any) -> dict[str, Any]:
        return {name: self.value(node) for name, node in self._pairs(pairs)}

    def value(self, node: Any) -> Any:
        """The node's data. What pandas cannot hold is None, so that the rest of the file is not lost with it."""
        try:
            return self._value(node.referenced_object or node)
        except (ValueError, LookupError, TypeError, OverflowError):
            self.left_out = True
            return None

    def _value(self, node: Any) -> Any:
        kind, attributes = node.info.type.name, dict(self._pairs(node.attributes))
        if kind in _R_TYPES:
            return self._labelled(self._vector(node, attributes), attributes)
        if kind != "VEC":
            self.left_out |= kind != "NILVALUE"
            return None
        names, classes = self._texts(attributes.get("names")), self._texts(attributes.get("class"))
        if "data.frame" in classes:
            return self._frame(names, node.value, attributes["row.names"])
        items = [self.value(item) for item in node.value]
        if "POSIXlt" in classes:
            return _clock_times(dict(zip(names, items, strict=True)), self._zone(attributes))
        return dict(zip(names, items, strict=True)) if names and len(set(names)) == len(names) else items

    def _labels(self, matrix: Any) -> list[list[Any]]:
        return [self._texts(side) for side in dict(self._pairs(matrix.attributes))["dimnames"].value]

    def _zone(self, attributes: dict[str, Any]) -> str | None:
        return next(iter(self._texts(attributes.get("tzone"))), None)

    def _pairs(self, node: Any) -> Iterator[tuple[str, Any]]:
        while node is not None and node.info.type.name == "LIST":
            yield self._text((node.tag.referenced_object or node.tag).value), node.value[0]
            node = node.value[1]

    def _text(self, node: Any) -> Any:
        if node.value and node.value.isascii():  # the same in any encoding, and far quicker
            return node.value.decode()
        from rdata.conversion import convert_char

        return convert_char(node, default_encoding=self.encoding)

    def _texts(self, node: Any) -> list[Any]:
        if node is None or node.info.type.name != "STR":
            return []
        return [self._text(item) for item in node.value]

    def _vector(self, node: Any, attributes: dict[str, Any]) -> Any:
        kind = _R_TYPES[node.info.type.name]
        if kind == "character":
            return np.array(self._texts(node), dtype=object)
        classes = self._texts(attributes.get("class"))
        about: dict[str, Any] = {
            "type": next((c for c in classes if c in ("ordered", "factor", "Date", "POSIXct")), kind)
        }
        about["levels"] = ["<NA>" if level is None else level for level in self._texts(attributes.get("levels"))]
        about["zone"] = self._zone(attributes)
        if "contrasts" in attributes:
            coding = self.value(attributes["contrasts"])
            if isinstance(coding, pd.DataFrame) and not self._labels(attributes["contrasts"])[1]:
                coding = coding.to_numpy()
            about["contrasts"] = coding[0] if self._texts(attributes["contrasts"]) else coding
        values = np.ma.filled(np.ma.asarray(node.value).astype(float), np.nan)
        if "integer64" in classes:
            whole = values.view(np.int64)
            return pd.arrays.IntegerArray(whole, whole == np.iinfo(np.int64).min)
        # R's NA is a signalling NaN, which makes NumPy's arithmetic warn.
        return stored_column(np.where(np.isnan(values), np.nan, values), about)

    def _labelled(self, vector: Any, attributes: dict[str, Any]) -> Any:
        shape = tuple(attributes["dim"].value) if "dim" in attributes else ()
        labels = [self._texts(side) for side in attributes["dimnames"].value] if "dimnames" in attributes else []
        titles = self._texts(dict(self._pairs(attributes["dimnames"].attributes)).get("names")) if labels else []
        titles = [title or None for title in titles] or [None] * max(len(shape), 1)
        if len(shape) > 2 and labels:
            sides = [row_labels(side or range(1, size + 1)) for side, size in zip(labels, shape, strict=True)]
            order = np.arange(len(vector)).reshape(shape, order="F").ravel()
            return pd.Series(vector[order], index=pd.MultiIndex.from_product(sides, names=titles))
        names = labels[0] if labels else self._texts(attributes.get("names"))
        rows = row_labels(names).rename(titles[0]) if names else None
        if "tsp" in attributes:
            start, end, _ = attributes["tsp"].value
            times = np.linspace(start, end, shape[0] if shape else len(vector))
            rows = pd.Index(times if (times % 1).any() else times.astype(np.int64), name="time")
        if len(shape) < 2:
            return vector if rows is None else pd.Series(vector, index=rows)
        array = np.asarray(vector).reshape(shape, order="F")
        if len(shape) > 2 or not (labels or "tsp" in attributes):
            return array
        columns = pd.Index((labels and labels[1]) or [f"V{j + 1}" for j in range(shape[1])], name=titles[1])
        return pd.DataFrame(array, index=numbered_rows(shape[0]) if rows is None else rows, columns=columns)

    def _frame(self, names: list[str], nodes: list[Any], row_names: Any) -> pd.DataFrame:
        if row_names.info.type.name == "STR":
            index = row_labels(self._texts(row_names))
        elif np.ma.is_masked(row_names.value):  # R's compact form of 1 to n: NA, then n with either sign
            index = numbered_rows(abs(int(row_names.value[1])))
        else:
            index = row_labels(row_names.value)
        columns = [
            part
            for name, node in zip(names, nodes, strict=True)
            for part in _plain_columns(name, self.value(node), len(index))
        ]
        return assemble([name for name, _ in columns], [column for _, column in columns], index)


def _plain_columns(name: str, column: Any, rows: int) -> list[tuple[str, Any]]:
    """A frame's column as plain columns: a matrix or frame inside a frame gives one for each of its own."""
    if isinstance(column, list | dict):
        column = pd.Series(list(column.values()) if isinstance(column, dict) else column, dtype=object)
    elif column is not None and (column.ndim > 2 or len(column) > rows):  # an array of three or more sides
        column = np.asarray(column).reshape(rows, -1, order="F" if column.ndim > 2 else "C")
    return flattened(name, np.full(rows, None) if column is None or len(column) != rows else column)


def _clock_times(fields: dict[str, Any], zone: str | None) -> Any:
    """R's POSIXlt, the readings of a clock in `zone`, as times. With no zone they are taken as UTC."""
    parts = (as_floats(as_column(fields[key], key)) for key in ("year", "mon", "mday", "hour", "min", "sec", "isdst"))
    year, month, day, hour, minute, second, summer = np.broadcast_arrays(*parts)
    months = np.nan_to_num((year - 70) * 12 + month).astype(np.int64).astype("datetime64[M]")
    days = np.where(np.isnan(year + month), np.nan, months.astype("datetime64[D]").astype(float)) + day - 1
    clock = time_column(((days * 24 + hour) * 60 + minute) * 60 + second, None).tz_localize(None)
    return clock.tz_localize(zone or "UTC", ambiguous=summer > 0, nonexistent="NaT")
