"""Turning a text file's cells into typed columns, by R's rules."""

import csv
import io
import re
import warnings
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pyreg.base.arguments import quoted
from pyreg.base.errors import DataError, DataWarning, warn
from pyreg.frames.columns import BEFORE_PANDAS_3_1, EVERY_DIGIT, integer_column, with_missing
from pyreg.frames.sniffing import WHITESPACE, Row, TextTable, is_number

COLUMN_CLASSES = ("character", "factor", "numeric", "integer", "logical", "Date", "NULL")
_LARGEST_INTEGER = 2**31 - 1
_LARGEST_EXACT_DOUBLE = 2**53
_TRUTHS = {"T": 1.0, "TRUE": 1.0, "F": 0.0, "FALSE": 0.0}
_WHOLE = re.compile(r"[-+]?[0-9]+")
_REAL = re.compile(r"[-+]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?|inf|infinity|nan)", re.IGNORECASE)
_FORMATTED_NUMBER = re.compile(r"[-+(−]?[$€£]?\s?-?\d[\d.,'’\s]*[$€£%)]?")
_DISTINCT_CELLS_JUDGED = 1000
_MOST_CHARACTERS_SPLIT = 50_000
_NOT_DECIMAL = re.compile(r"[^-+.eE0-9]")


class Cells(NamedTuple):
    """A column of text as its distinct cells, each to be judged once, and every row's place among them or -1."""

    codes: np.ndarray
    distinct: np.ndarray


def split_columns(
    table: TextTable, rows: list[Row], width: int, as_text: Collection[int], dec: str, na_strings: Sequence[str]
) -> list[Any] | None:
    """What `parse_columns` gives, from rows that are split already; None unless they are the whole of a plain table.

    On a small file, starting pandas' parser takes longer than all the rest.
    """
    if not rows or width < 2 or table.sep == WHITESPACE or len(table.text) > _MOST_CHARACTERS_SPLIT or dec != ".":
        return None
    lines = table.text.rstrip("\n").split("\n")
    if len(lines) != len(rows) or any(len(row.cells) != width for row in rows) or rows[-1].cells[-1].endswith("\n"):
        return None
    if table.quote and lines[-1].count(table.quote) % 2:
        return None
    if any(map(is_number, na_strings)) or "\0" in table.text:  # pandas matches such markers by value
        return None
    columns: list[Any] = []
    for i, cells in enumerate(zip(*(row.cells for row in rows), strict=True)):
        if i in as_text:
            columns.append(_coded(np.array([None if cell in na_strings else cell for cell in cells], dtype=object)))
        elif (numbers := _plain_numbers(cells, {"", *na_strings})) is not None:
            columns.append(numbers)
        else:
            return None
    return columns


def _plain_numbers(cells: Sequence[str], markers: set[str]) -> Any:
    present = cells if markers.isdisjoint(cells) else [cell for cell in cells if cell not in markers]
    if _NOT_DECIMAL.search(joined := "".join(present)):
        return None
    kind = float if any(mark in joined for mark in ".eE") else int
    try:
        values = np.fromiter(map(kind, present), np.float64 if kind is float else np.int64, len(present))
    except (ValueError, OverflowError):
        return None
    missing = np.zeros(len(cells), bool)
    if present is not cells:
        missing, known = np.array([cell in markers for cell in cells]), values
        values = np.zeros(len(cells), known.dtype)
        values[~missing] = known
    return _numbers(values, missing)


def parse_columns(
    table: TextTable, width: int, as_text: Collection[int], dec: str, na_strings: Sequence[str], nrows: int | None
) -> list[Any]:
    """Each column as numbers if it holds nothing else, or else as its `Cells`."""
    contents = table.text.encode(errors="replace")

    def parse(texts: Collection[int]) -> pd.DataFrame:
        return pd.read_csv(
            io.BytesIO(contents),
            sep=r"\s+" if table.sep == WHITESPACE else table.sep,
            quotechar=table.quote or '"',
            quoting=csv.QUOTE_MINIMAL if table.quote else csv.QUOTE_NONE,
            decimal=dec,
            header=None,
            names=range(width),
            nrows=nrows,
            dtype=dict.fromkeys(texts, object),
            keep_default_na=False,
            na_values={i: list(na_strings) if i in texts else ["", *na_strings] for i in range(width)},
            dtype_backend="numpy_nullable",
            # Chunks are faster, but only from this version is a line too long known to be caught at a chunk's edge.
            low_memory=not BEFORE_PANDAS_3_1,
            **EVERY_DIGIT,
        )

    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            parsed = parse(as_text)
        textual = {i for i, dtype in enumerate(parsed.dtypes) if dtype.kind not in "if"}
        if len(textual) > len(as_text):
            parsed = parse(textual)
    except pd.errors.ParserError:
        check_row_widths(table, width, allow_short=True)
        raise DataError(f'{table.name} has a quote that does not close; mend it, or pass quote=""') from None
    return [
        _coded(column.to_numpy()) if i in textual else _parsed_numbers(column.array) for i, column in parsed.items()
    ]


def check_row_widths(table: TextTable, width: int, allow_short: bool) -> None:
    """Refuse the first row that has too many cells, or too few."""
    for row in table.rows():
        count = len(row.cells)
        if count > width or (count < width and not allow_short):
            mend = "quote any cell that holds the separator" if count > width else "fill=True pads short lines"
            raise DataError(f"line {row.first_line} of {table.name} has {count} cells where {width} are due; {mend}")


def typed_column(cells: Cells, name: str, dec: str, strip_white: bool) -> Any:
    """Logicals or numbers if every cell that is not blank is one; else the text."""
    codes, distinct = cells
    values, kind = _values_of(distinct, dec)
    if kind == "character":
        if strip_white:
            return np.array([*(cell.strip() for cell in distinct), np.nan], dtype=object)[codes]
        _warn_if_spoilt(distinct[:_DISTINCT_CELLS_JUDGED], codes, name, dec)
        return cell_texts(cells)
    return _column_of(np.append(values, np.nan)[codes], kind)


def declared_column(cells: Cells, name: str, dec: str, kind: str) -> Any:
    """The cells as the class that `colClasses` declares; factors are still text."""
    if kind in ("character", "factor", "NULL"):
        return cell_texts(cells)
    codes, distinct = cells
    if kind == "Date":
        dates = pd.to_datetime(distinct, format="ISO8601", errors="coerce")
        wrong = [cell for cell in distinct[dates.isna()] if cell.strip()]
        if not wrong:
            return dates.as_unit("s").array.take(codes, allow_fill=True)
    else:
        allowed = {kind, "blank", "integer" if kind == "numeric" else kind}
        values, found = _values_of(distinct, dec)
        if found in allowed:
            return _column_of(np.append(values, np.nan)[codes], kind)
        wrong = [cell for cell in distinct if _values_of([cell], dec)[1] not in allowed]
    raise DataError(f"colClasses says that {name!r} is {kind}, but it holds {quoted(wrong, 3)}")


def cell_texts(cells: Cells) -> Any:
    """The cells in pandas' usual type for text."""
    return pd.api.extensions.take(pd.Index(cells.distinct.tolist()).values, cells.codes, allow_fill=True)


def _coded(cells: np.ndarray) -> Cells:
    return Cells(*pd.factorize(cells))


def _parsed_numbers(parsed: Any) -> Any:
    return _numbers(parsed.to_numpy(np.int64 if parsed.dtype.kind == "i" else float, na_value=0), parsed.isna())


def _numbers(values: np.ndarray, missing: np.ndarray) -> Any:
    if missing.all():
        return with_missing(np.zeros(len(missing), bool), missing)
    if values.dtype.kind == "i":
        # Past R's integers comes its double, unless that would lose digits.
        largest = max(int(values.max()), -int(values.min()))
        if not _LARGEST_INTEGER < largest <= _LARGEST_EXACT_DOUBLE:
            return with_missing(values, missing)
    return np.where(missing, np.nan, values) if missing.any() else values.astype(float, copy=False)


def _values_of(distinct: Any, dec: str) -> tuple[list[float], str]:
    """The cells' values, and the narrowest R type that holds them all."""
    values, kinds = [], set()
    for cell in distinct:
        bare = cell.strip()
        if dec != ".":
            bare = bare.replace(".", "?").replace(dec, ".")
        if not bare:
            values.append(np.nan)
        elif bare in _TRUTHS:
            values.append(_TRUTHS[bare])
            kinds.add("logical")
        elif _REAL.fullmatch(bare):
            values.append(float(bare))
            kinds.add("integer" if _WHOLE.fullmatch(bare) and abs(values[-1]) <= _LARGEST_INTEGER else "numeric")
        else:
            return [], "character"
    if "logical" in kinds:
        return values, "logical" if len(kinds) == 1 else "character"
    return values, "numeric" if "numeric" in kinds else "integer" if kinds else "blank"


def _column_of(values: np.ndarray, kind: str) -> Any:
    if kind == "numeric":
        return values
    return integer_column(values) if kind == "integer" else with_missing(values == 1, np.isnan(values))


def _warn_if_spoilt(distinct: np.ndarray, codes: np.ndarray, name: str, dec: str) -> None:
    """Say so when a column is text only because of a few markers or formatted numbers, or has padded values."""
    counts = np.bincount(codes.astype(np.intp) + 1)[1 : len(distinct) + 1]
    bare = [cell.strip() for cell in distinct]
    numeric = np.array([_FORMATTED_NUMBER.fullmatch(cell) is not None for cell in bare])
    if numeric.sum() > 2 * (~numeric).sum() and 2 * counts[numeric].sum() > counts.sum():
        culprits = [cell for cell in distinct if _values_of([cell], dec)[1] in ("character", "logical")]
        if culprits and not all(cell.count(".") == 2 for cell in culprits):  # those are dates
            warn(
                f"{name!r} was read as text, not numbers, because of {quoted(culprits, 3)}; "
                "name markers of missing values in na_strings= and a decimal comma in dec=, or mend those cells",
                DataWarning,
            )
    elif padded := [cell for cell, short in zip(distinct, bare, strict=True) if short and cell != short]:
        warn(f"{name!r} has spaces around {quoted(padded, 3)}; strip_white=True removes them", DataWarning)
