"""Reading R's own files, and any data file by its suffix."""

import warnings
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import quoted
from pyreg.base.errors import DataError, DataWarning, warn
from pyreg.frames.columns import assemble, flattened, numbered_rows, row_labels, stored_column
from pyreg.frames.delimited import read_csv, read_delim
from pyreg.frames.sources import decompressed, read_contents, read_text, source_name

__all__ = ["load", "readRDS"]

R_DATA_SUFFIXES = (".rda", ".rdata")
_COMPRESSION_SUFFIXES = (".gz", ".bz2", ".xz")
_R_TYPES = {"LGL": "logical", "INT": "integer", "REAL": "double", "STR": "character"}


def readRDS(file: Any) -> Any:
    """The object that R's saveRDS wrote: a frame, vector, factor, matrix or list. No R code is run.

    >>> import rdata
    >>> rdata.write_rds("points.rds", data_frame(x=[1.5, 2.5]).reset_index(drop=True))
    >>> readRDS("points.rds")["x"].tolist()
    [1.5, 2.5]
    """
    return _read_r_file(file, several=False)


def load(file: Any) -> dict[str, Any]:
    """The objects that R's save wrote, by name. Unlike R's load, it sets no variables.

    >>> import rdata
    >>> rdata.write_rda("work.rda", {"points": data_frame(x=[1.5, 2.5]).reset_index(drop=True)})
    >>> load("work.rda")["points"].shape
    (2, 1)
    """
    return _read_r_file(file, several=True)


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


def _read_r_file(file: Any, several: bool) -> Any:
    from rdata.parser import parse_data

    name, contents = source_name(file), read_contents(file)
    if isinstance(contents, str):
        raise DataError(f'{name} was opened as text; open it with mode "rb"')
    contents = decompressed(contents, name)
    if contents.startswith((b"RDX", b"RDA", b"RDB")) != several:
        other = "was not written by R's save; try readRDS or read_csv" if several else "holds named objects; use load"
        raise DataError(f"{name} {other}")
    try:
        with warnings.catch_warnings(action="ignore"):
            parsed = parse_data(contents, extension=".rda" if several else ".rds")
        reader = _Converter(parsed.extra.encoding or "utf_8")
        value = reader.objects(parsed.object) if several else reader.value(parsed.object)
    except Exception as error:  # a damaged file can fail anywhere in the parser
        raise DataError(f"cannot read {name} as an R data file: {error or type(error).__name__}") from error
    if reader.left_out:
        warn(f"{name}: R functions, formulas and other objects that are not data were read as None", DataWarning)
    return value


class _Converter:
    """From rdata's parse tree to pandas. Its own converter drops missing logicals' type, dates and some row names."""

    def __init__(self, encoding: str) -> None:
        self.encoding = encoding
        self.left_out = False

    def objects(self, pairs: Any) -> dict[str, Any]:
        return {name: self.value(node) for name, node in self._pairs(pairs)}

    def value(self, node: Any) -> Any:
        node = node.referenced_object or node
        kind, attributes = node.info.type.name, dict(self._pairs(node.attributes))
        if kind in _R_TYPES:
            return self._labelled(self._vector(node, attributes), attributes)
        if kind != "VEC":
            self.left_out |= kind != "NILVALUE"
            return None
        names = self._texts(attributes.get("names"))
        if "data.frame" in self._texts(attributes.get("class")):
            return self._frame(names, node.value, attributes["row.names"])
        items = [self.value(item) for item in node.value]
        return dict(zip(names, items, strict=True)) if names and len(set(names)) == len(names) else items

    def _pairs(self, node: Any) -> Iterator[tuple[str, Any]]:
        while node is not None and node.info.type.name == "LIST":
            yield self._text((node.tag.referenced_object or node.tag).value), node.value[0]
            node = node.value[1]

    def _text(self, node: Any) -> Any:
        from rdata.conversion import convert_char

        return convert_char(node, default_encoding=self.encoding)

    def _texts(self, node: Any) -> list[Any]:
        from rdata.conversion import convert_char

        if node is None or node.info.type.name != "STR":
            return []
        return [convert_char(item, default_encoding=self.encoding) for item in node.value]

    def _vector(self, node: Any, attributes: dict[str, Any]) -> Any:
        kind = _R_TYPES[node.info.type.name]
        if kind == "character":
            return np.array(self._texts(node), dtype=object)
        classes = self._texts(attributes.get("class"))
        about: dict[str, Any] = {
            "type": next((c for c in classes if c in ("ordered", "factor", "Date", "POSIXct")), kind)
        }
        about["levels"] = ["<NA>" if level is None else level for level in self._texts(attributes.get("levels"))]
        about["zone"] = next(iter(self._texts(attributes.get("tzone"))), None)
        values = np.ma.filled(np.ma.asarray(node.value).astype(float), np.nan)
        if "integer64" in classes:
            whole = values.view(np.int64)
            return pd.arrays.IntegerArray(whole, whole == np.iinfo(np.int64).min)
        # R's NA is a signalling NaN, which makes NumPy's arithmetic warn.
        return stored_column(np.where(np.isnan(values), np.nan, values), about)

    def _labelled(self, vector: Any, attributes: dict[str, Any]) -> Any:
        shape = tuple(attributes["dim"].value) if "dim" in attributes else ()
        labels = [self._texts(side) for side in attributes["dimnames"].value] if "dimnames" in attributes else []
        if len(shape) < 2:
            names = labels[0] if labels else self._texts(attributes.get("names"))
            return pd.Series(vector, index=row_labels(names)) if names else vector
        array = np.asarray(vector).reshape(shape, order="F")
        if len(shape) > 2 or not labels:
            return array
        rows = row_labels(labels[0]) if labels[0] else numbered_rows(shape[0])
        return pd.DataFrame(array, index=rows, columns=labels[1] or [f"V{j + 1}" for j in range(shape[1])])

    def _frame(self, names: list[str], nodes: list[Any], row_names: Any) -> pd.DataFrame:
        if row_names.info.type.name == "STR":
            index = row_labels(self._texts(row_names))
        elif np.ma.is_masked(row_names.value):  # R's compact form of 1 to n: NA, then n with either sign
            index = numbered_rows(abs(int(row_names.value[1])))
        else:
            index = row_labels(row_names.value)
        columns = [
            part for name, node in zip(names, nodes, strict=True) for part in _plain_columns(name, self.value(node))
        ]
        return assemble([name for name, _ in columns], [column for _, column in columns], index)


def _plain_columns(name: str, column: Any) -> list[tuple[str, Any]]:
    """A frame's column as plain columns: a matrix or frame inside a frame gives one for each of its own."""
    if isinstance(column, list | dict):
        return [(name, pd.Series(list(column.values()) if isinstance(column, dict) else column, dtype=object).array)]
    return flattened(name, column)
