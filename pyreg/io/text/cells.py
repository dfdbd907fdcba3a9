"""Turning a text file's cells into typed columns, by R's rules."""

import csv
import io
import re
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pyreg.base.arguments import quoted
from pyreg.base.errors import DataError, DataWarning, warn
from pyreg.design.spoilt import why_spoilt
from pyreg.io.text.sniffing import SHOWN, WHITESPACE, DecimalMark, TextTable
from pyreg.rbase.columns import EVERY_DIGIT, as_categorical, as_floats, integer_column, with_missing

COLUMN_CLASSES = ("character", "factor", "numeric", "integer", "logical", "Date", "NULL")
_LARGEST_INTEGER = 2**31 - 1
_LARGEST_EXACT_DOUBLE = 2**53
_TRUTHS = {"T": 1.0, "TRUE": 1.0, "F": 0.0, "FALSE": 0.0}
_WHOLE = re.compile(r"[-+]?[0-9]+")
_REAL = re.compile(r"[-+]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?|inf|infinity|nan)", re.IGNORECASE)
_TOTAL = re.compile(r"\W*((grand|sub)\W?)?(totals?|totaa?l[et]?|sum(me)?|gesamt\w*)\b.*", re.IGNORECASE)
_DISTINCT_CELLS_JUDGED = 1000


class TextColumn(NamedTuple):
    """A column of text as its distinct cells, each to be judged once, and every row's place among them or -1."""

    codes: np.ndarray
    distinct: np.ndarray


def parse_columns(
    table: TextTable, width: int, as_text: Collection[int], dec: str, na_strings: Sequence[str], nrows: int | None
) -> list[Any]:
    """Each column as numbers if it holds nothing else, or else as its `TextColumn`."""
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
    return [TextColumn(*pd.factorize(x.to_numpy())) if i in textual else _numbers(x.array) for i, x in parsed.items()]


def ends_in_totals(columns: list[Any], dec: DecimalMark) -> bool:
    """Whether the last row sums those above: in any column if it is called a total, else in all of two or more."""
    last = [x.distinct[x.codes[-1]] for x in columns if isinstance(x, TextColumn) and x.codes[-1] >= 0]
    called_total = any(map(_TOTAL.fullmatch, last))
    sums = 0
    for column in columns:
        if isinstance(column, TextColumn):
            values, kind = _values_of(column.distinct, dec)
            column = np.append(values, np.nan)[column.codes] if kind in ("integer", "numeric") else np.array([np.nan])
        if np.isfinite((numbers := as_floats(column))[-1]) and not np.isinf(numbers).any():
            above = numbers[:-1][np.abs(numbers[:-1]) > 0]
            # A sheet sums its cells before it rounds them.
            if abs(above.sum() - numbers[-1]) <= abs(numbers[-1]) * (1e-2 if called_total else 1e-4):
                sums += len(above) > (0 if called_total else 2)
            elif not called_total:
                return False
    if called_total and not sums and any(_TOTAL.fullmatch(cell) and len(cell.split()) < 3 for cell in last):
        warn("the last row is called a total but sums no column, so it was kept; nrows= leaves it out", DataWarning)
    return sums > 0 if called_total else sums > 1 and any(isinstance(x, TextColumn) or pd.isna(x[-1]) for x in columns)


def check_row_widths(table: TextTable, width: int, allow_short: bool) -> None:
    """Refuse the first row that has too many cells, or too few."""
    for row in table.rows():
        count = len(row.cells)
        if count > width or (count < width and not allow_short):
            mend = "quote any cell that holds the separator" if count > width else "fill=True pads short lines"
            raise DataError(f"line {row.first_line} of {table.name} has {count} cells where {width} are due; {mend}")


def typed_column(cells: TextColumn, name: str, dec: DecimalMark, strip_white: bool, as_is: bool) -> Any:
    """Logicals or numbers if every cell that is not blank is one; else text or, unless spoilt numbers, a factor."""
    values, kind = _values_of(cells.distinct, dec)
    if kind != "character":
        return _column_of(np.append(values, np.nan)[cells.codes], kind)
    if strip_white:
        cells = TextColumn(cells.codes, np.array([cell.strip() for cell in cells.distinct], dtype=object))
    if cause := why_spoilt(cells.distinct.tolist()):
        warn(f"{name!r} was read as text, not numbers, because {cause}", DataWarning)
    elif padded := [cell for cell in cells.distinct[:_DISTINCT_CELLS_JUDGED] if cell.strip() not in (cell, "")]:
        warn(f"{name!r} has spaces around {quoted(padded, 3)}; strip_white=True removes them", DataWarning)
    return _texts(cells) if as_is or cause else as_categorical(_texts(cells))


def declared_column(cells: TextColumn, name: str, dec: DecimalMark, kind: str) -> Any:
    """The cells as the class that `colClasses` declares."""
    if kind in ("character", "factor"):
        return as_categorical(_texts(cells)) if kind == "factor" else _texts(cells)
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


def _texts(cells: TextColumn) -> Any:
    """The cells in pandas' usual type for text."""
    return pd.api.extensions.take(pd.Index(cells.distinct.tolist()).values, cells.codes, allow_fill=True)


def _numbers(parsed: Any) -> Any:
    values, missing = parsed.to_numpy(np.int64 if parsed.dtype.kind == "i" else float, na_value=0), parsed.isna()
    if missing.all():
        return with_missing(np.zeros(len(missing), bool), missing)
    if values.dtype.kind == "i":
        # Past R's integers comes its double, unless that would lose digits.
        largest = max(int(values.max()), -int(values.min()))
        if not _LARGEST_INTEGER < largest <= _LARGEST_EXACT_DOUBLE:
            return with_missing(values, missing)
    return np.where(missing, np.nan, values) if missing.any() else values.astype(float, copy=False)


def _values_of(distinct: Any, dec: DecimalMark) -> tuple[list[float], str]:
    """The cells' values, and the narrowest R type that holds them all. Numbers may be as a spreadsheet shows them."""
    values, kinds, shown = [], set(), []
    for cell in map(str.strip, distinct):
        bare = cell if dec.mark == "." else cell.replace(".", "?").replace(dec.mark, ".")
        if not bare or bare in _TRUTHS:
            values.append(_TRUTHS.get(bare, np.nan))
            kinds |= {"logical"} if bare else set()
            continue
        if not _REAL.fullmatch(bare):
            if not (dec.mark in SHOWN and SHOWN[dec.mark].fullmatch(cell)):
                return [], "character"
            shown.append(cell)
            bare = "-" * any(sign in cell for sign in "-−(") + re.sub(r"[^\d.]", "", bare)
        values.append(float(bare))
        kinds.add("integer" if _WHOLE.fullmatch(bare) and abs(values[-1]) <= _LARGEST_INTEGER else "numeric")
    if ("logical" in kinds and len(kinds) > 1) or (shown and not dec.settles(shown, distinct)):
        return [], "character"
    return values, "numeric" if "numeric" in kinds else kinds.pop() if kinds else "blank"


def _column_of(values: np.ndarray, kind: str) -> Any:
    if kind == "numeric":
        return values
    return integer_column(values) if kind == "integer" else with_missing(values == 1, np.isnan(values))
