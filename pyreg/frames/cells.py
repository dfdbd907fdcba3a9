"""Turning a text file's cells into typed columns, by R's rules."""

import csv
import io
import re
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import quoted
from pyreg.base.errors import DataError, DataWarning, warn
from pyreg.frames.columns import EVERY_DIGIT, integer_column, with_missing
from pyreg.frames.sniffing import WHITESPACE, TextTable

COLUMN_CLASSES = ("character", "factor", "numeric", "integer", "logical", "Date", "NULL")
_LARGEST_INTEGER = 2**31 - 1
_LARGEST_EXACT_DOUBLE = 2**53
_TRUTHS = {"T": 1.0, "TRUE": 1.0, "F": 0.0, "FALSE": 0.0}
_WHOLE = re.compile(r"[-+]?[0-9]+")
_REAL = re.compile(r"[-+]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?|inf|infinity|nan)", re.IGNORECASE)
_FORMATTED_NUMBER = re.compile(r"[-+(−]?[$€£]?\s?-?\d[\d.,'’\s]*[$€£%)]?")
_DISTINCT_CELLS_JUDGED = 1000


def parse_columns(
    table: TextTable, width: int, as_text: Collection[int], dec: str, na_strings: Sequence[str], nrows: int | None
) -> list[Any]:
    """Each column as numbers if it holds nothing else, or as a Categorical of its cells, to be judged once each."""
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
            low_memory=False,
            **EVERY_DIGIT,
        )

    try:
        parsed = parse(as_text)
        textual = {i for i, dtype in enumerate(parsed.dtypes) if dtype.kind not in "if"}
        if len(textual) > len(as_text):
            parsed = parse(textual)
    except pd.errors.ParserError:
        check_row_widths(table, width, allow_short=True)
        raise DataError(f'{table.name} has a quote that does not close; mend it, or pass quote=""') from None
    return [_coded(column.to_numpy()) if i in textual else _numbers(column.array) for i, column in parsed.items()]


def check_row_widths(table: TextTable, width: int, allow_short: bool) -> None:
    """Refuse the first row that has too many cells, or too few."""
    for row in table.rows():
        count = len(row.cells)
        if count > width or (count < width and not allow_short):
            mend = "quote any cell that holds the separator" if count > width else "fill=True pads short lines"
            raise DataError(f"line {row.first_line} of {table.name} has {count} cells where {width} are due; {mend}")


def typed_column(cells: pd.Categorical, name: str, dec: str, strip_white: bool) -> Any:
    """Logicals or numbers if every cell that is not blank is one; else the text."""
    codes, distinct = cells.codes, cells.categories.to_numpy()
    values, kind = _values_of(distinct, dec)
    if kind == "character":
        if strip_white:
            return np.array([*(cell.strip() for cell in distinct), np.nan], dtype=object)[codes]
        _warn_if_spoilt(distinct[:_DISTINCT_CELLS_JUDGED], codes, name, dec)
        return cell_texts(cells)
    return _column_of(np.append(values, np.nan)[codes], kind)


def declared_column(cells: pd.Categorical, name: str, dec: str, kind: str) -> Any:
    """The cells as the class that `colClasses` declares; factors are still text."""
    if kind in ("character", "factor", "NULL"):
        return cell_texts(cells)
    codes, distinct = cells.codes, cells.categories.to_numpy()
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


def cell_texts(cells: pd.Categorical) -> Any:
    """The cells in pandas' usual type for text."""
    return pd.api.extensions.take(pd.Index(cells.categories.tolist()).values, cells.codes, allow_fill=True)


def _coded(cells: np.ndarray) -> pd.Categorical:
    codes, distinct = pd.factorize(cells)
    return pd.Categorical.from_codes(codes, pd.Index(distinct, dtype=object), validate=False)


def _numbers(parsed: Any) -> Any:
    missing = parsed.isna()
    if missing.all():
        return with_missing(np.zeros(len(missing), bool), missing)
    if parsed.dtype.kind == "i":
        whole = parsed.to_numpy(np.int64, na_value=0)
        # Past R's integers comes its double, unless that would lose digits.
        if not _LARGEST_INTEGER < max(int(whole.max()), -int(whole.min())) <= _LARGEST_EXACT_DOUBLE:
            return with_missing(whole, missing)
    return parsed.to_numpy(float, na_value=np.nan)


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
