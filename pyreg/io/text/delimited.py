"""Reading text files as R's read.table and its kin do."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_count, checked, did_you_mean, match_option, quoted
from pyreg.base.errors import ArgumentError, DataError, DataWarning, warn
from pyreg.io.sources import read_text, source_name
from pyreg.io.text import sniffing
from pyreg.io.text.cells import (
    COLUMN_CLASSES,
    TextColumn,
    check_row_widths,
    declared_column,
    ends_in_totals,
    parse_columns,
    typed_column,
)
from pyreg.io.text.sniffing import WHITESPACE, Row, TextTable, is_number
from pyreg.rbase.columns import assemble, numbered_rows, row_labels
from pyreg.rbase.naming import make_names
from pyreg.report.arrays import printed


@printed
@checked
def read_table(
    file: Any = None,
    header: bool | None = None,
    sep: str | None = WHITESPACE,
    quote: str = "\"'",
    dec: str | None = None,
    *,
    row_names: int | str | Sequence[Any] | None = None,
    col_names: Sequence[str] | None = None,
    as_is: bool | int | str | Sequence[Any] | None = None,
    na_strings: str | Sequence[str] = "NA",
    colClasses: str | Sequence[str | None] | Mapping[str, str] | None = None,
    nrows: int = -1,
    skip: int = 0,
    check_names: bool = True,
    fill: bool = False,
    strip_white: bool = False,
    comment_char: str = "#",
    stringsAsFactors: bool = False,
    fileEncoding: str | None = None,
    encoding: str = "unknown",
    text: str | None = None,
) -> pd.DataFrame:
    """Read a table from a path, an address, an open file or `text`; by default its cells are parted by white space.

    As in R, a first line that is one cell short is a header, and the first column then names the rows. `row_names`
    is a column's name or its number, from 1, and `as_is` lists columns likewise. With `sep=None` or `dec=None`
    the mark is found from the file. `encoding` serves where `fileEncoding` is not given.

    >>> read_table(text="x y\\n1 2.5\\n2 NA", header=True)
      x   y
    1 1 2.5
    2 2  NA
    """
    codec = fileEncoding or (None if encoding == "unknown" else encoding)
    table = _open(file, text, codec, sep, quote, comment_char).after_line(check_count("skip", skip, 0))
    if sep is None:
        table = sniffing.with_best_separator(table)
    layout = _find_layout(sniffing.without_empty_rows(table), header, fill)
    decimal = sniffing.decimal_mark(layout.body, layout.sample, None if dec is None else _one_character("dec", dec))
    names = _column_names(layout, col_names, check_names)
    classes = [None] * layout.has_row_names + _declared_classes(colClasses, names, layout.has_row_names)
    names = ["row.names"] * layout.has_row_names + names
    label_column = 0 if layout.has_row_names and row_names is None else None
    if isinstance(row_names, str | Integral):
        label_column = _position("row_names", row_names, names)
    unconverted = _as_is(not stringsAsFactors if as_is is None else as_is, names)
    missing = [str(marker) for marker in np.atleast_1d(np.array(na_strings, dtype=object))]

    as_text = _textual_columns(layout, missing) | {i for i, kind in enumerate(classes) if kind}
    as_text |= {0} if layout.has_row_names else set()
    limit = None if nrows == -1 else check_count("nrows", nrows)
    columns = dict(enumerate(parse_columns(layout.body, layout.width, as_text, decimal.mark, missing, limit)))
    count = len(_blanks(columns[0]))
    if limit is None and count > 2 and ends_in_totals(list(columns.values()), decimal):
        warn(f"{table.name}: left out the last row, which holds totals; nrows={count} keeps it", DataWarning)
        count -= 1
        columns = dict(enumerate(parse_columns(layout.body, layout.width, as_text, decimal.mark, missing, count)))
    if limit is None and _blanks(columns[layout.width - 1]).any():
        _check_short_rows(layout, fill)
    index = _row_index(columns.pop(label_column) if label_column is not None else row_names, count, table.name)

    kept = [i for i in columns if classes[i : i + 1] != ["NULL"] and not _is_padding(layout, i, columns[i])]
    if kept and kept[-1] >= len(names):
        check_row_widths(layout.body, len(names), allow_short=True)
    for i in kept:
        if kind := classes[i]:
            columns[i] = declared_column(columns[i], names[i], decimal, kind)
        elif isinstance(columns[i], TextColumn):
            columns[i] = typed_column(columns[i], names[i], decimal, strip_white, i in unconverted)
    return assemble([names[i] for i in kept], [columns[i] for i in kept], index)


@printed
@checked
def read_csv(
    file: Any = None,
    header: bool = True,
    sep: str | None = None,
    quote: str = '"',
    dec: str | None = None,
    fill: bool = True,
    comment_char: str = "",
    **options: Any,
) -> pd.DataFrame:
    """Read a CSV file as R does; `options` are those of `read_table`, such as `stringsAsFactors` and `na_strings`.

    Names are made syntactic, and only "NA" or a blank number is missing. Unless `sep` and `dec` are given, semicolons,
    tabs and decimal commas are recognised.

    >>> read_csv(text="Sale Price,Pool\\n200,None\\n350,Heated")
       Sale.Price    Pool
    1         200    None
    2         350  Heated
    """
    return read_table(file, header, sep, quote, dec, fill=fill, comment_char=comment_char, **options)


@printed
@checked
def read_csv2(
    file: Any = None, header: bool = True, sep: str = ";", quote: str = '"', dec: str = ",", **options: Any
) -> pd.DataFrame:
    """`read_csv` for files with semicolons and decimal commas.

    >>> read_csv2(text="x;y\\n1,5;2")
         x  y
    1  1.5  2
    """
    return read_csv(file, header, sep, quote, dec, **options)


@printed
@checked
def read_delim(
    file: Any = None, header: bool = True, sep: str = "\t", quote: str = '"', dec: str | None = None, **options: Any
) -> pd.DataFrame:
    """`read_csv` for files with tabs.

    >>> read_delim(text="x\\ty\\n1.5\\t2")
         x  y
    1  1.5  2
    """
    return read_csv(file, header, sep, quote, dec, **options)


@dataclass(frozen=True)
class _Layout:
    """The rows below the header, a sample of them, and how the header lines up with their cells."""

    body: TextTable
    sample: list[Row]
    header: list[str] | None
    width: int
    has_row_names: bool


def _one_character(name: str, value: Any, or_none: bool = False) -> str:
    if not isinstance(value, str) or not value.isascii() or len(value) not in (1, 1 - or_none) or value == "\n":
        raise ArgumentError(f"{name}={value!r} should be a single character")
    return value


def _open(file: Any, text: str | None, encoding: str | None, sep: str | None, quote: str, comment: str) -> TextTable:
    if (file is None) == (text is None):
        raise ArgumentError("give either a file or text=")
    source = io.StringIO(text) if file is None else file
    contents = read_text(source, encoding).removeprefix("\ufeff")
    if "\r" in contents:
        contents = contents.replace("\r\n", "\n").replace("\r", "\n")
    sep = "," if sep is None else _one_character("sep", sep, or_none=True)
    contents = sniffing.without_comments(contents, sep, quote, _one_character("comment_char", comment, or_none=True))
    return TextTable(source_name(source), contents, sep, quote[:1])


def _find_layout(table: TextTable, header: bool | None, fill: bool) -> _Layout:
    if header not in (None, True, False) or type(header) is int:
        raise ArgumentError(f"header={header!r} should be True or False; skip= passes over lines above the header")
    rows = table.sample()
    if not rows:
        raise DataError(f"{table.name} has no lines to read")
    if header and (titles := sniffing.title_rows(rows)):
        rows = rows[titles:]
        line = rows[0].first_line
        warn(f"{table.name}: took line {line} as the header and left out the title above; see skip=", DataWarning)
    first, below = rows[0], rows[1:]
    usual = max((len(row.cells) for row in below[:4]), default=len(first.cells))
    one_short = len(first.cells) == usual - 1
    if not (one_short if header is None else header):
        return _Layout(table, rows, None, max(len(row.cells) for row in rows) if fill else len(first.cells), False)
    if all(map(is_number, first.cells)) and any("." in cell for cell in first.cells):
        warn(f"{table.name}: the header holds only numbers; if they are data, pass header=False", DataWarning)
    # A separator at the end of each line is not a column, so it does not make the first column row names.
    extra_cells_blank = not any(cell.strip() for row in below for cell in row.cells[len(first.cells) :])
    has_row_names = one_short and not extra_cells_blank and all(len(row.cells) == usual for row in below[:4])
    width = max(len(row.cells) for row in rows) if extra_cells_blank else len(first.cells) + has_row_names
    body = table.after_line(first.last_line)
    if any(len(row.cells) > width for row in below):
        check_row_widths(body, width, allow_short=True)
    return _Layout(body, below, [cell.strip() for cell in first.cells], width, has_row_names)


def _column_names(layout: _Layout, given: Sequence[str] | None, check_names: bool) -> list[str]:
    names = layout.header or [f"V{i + 1}" for i in range(layout.width)]
    if given is not None:
        if isinstance(given, str) or len(given) != len(names):
            raise ArgumentError(f"col_names should list {len(names)} names, one for each column of {layout.body.name}")
        names = [str(name) for name in given]
    return make_names(names) if check_names else names


def _declared_classes(given: Any, names: list[str], has_row_names: bool) -> list[str | None]:
    if isinstance(given, Mapping):
        for name in given.keys() - names:
            raise ArgumentError(f"colClasses names {name!r}, which is not a column{did_you_mean(str(name), names)}")
        classes = [given.get(name) for name in names]
    else:
        cycle = [given] if given is None or isinstance(given, str) else list(given) or [None]
        classes = [cycle[(i + has_row_names) % len(cycle)] for i in range(len(names))]
    return [kind and match_option("colClasses", kind, COLUMN_CLASSES) for kind in classes]


def _position(argument: str, column: Any, names: list[str]) -> int:
    if isinstance(column, Integral) and 1 <= int(column) <= len(names):
        return int(column) - 1
    if column not in names:
        hint = did_you_mean(str(column), names)
        raise ArgumentError(f"{argument}={column!r} is not a column's name or its number, from 1 to {len(names)}{hint}")
    return names.index(column)


def _as_is(given: Any, names: list[str]) -> list[int]:
    """The columns whose text does not become a factor."""
    items = np.atleast_1d(given)
    if items.dtype != bool:
        return [_position("as_is", item, names) for item in items.tolist()]
    return np.flatnonzero(np.resize(items, len(names))).tolist()


def _textual_columns(layout: _Layout, missing: list[str]) -> set[int]:
    """The columns that the first rows show to be text, which saves parsing the file twice."""
    blank = {"", *missing}
    columns = zip_longest(*(row.cells for row in layout.sample[:20]), fillvalue="")
    return {i for i, cells in enumerate(columns) if not all(map(is_number, set(cells) - blank))}


def _blanks(column: Any) -> np.ndarray:
    return np.append(column.distinct == "", True)[column.codes] if isinstance(column, TextColumn) else pd.isna(column)


def _check_short_rows(layout: _Layout, fill: bool) -> None:
    """Short rows are an error without `fill`. With it, only the last is looked at: it may be a note or cut off."""
    body = layout.body
    if not fill:
        return check_row_widths(body, len(layout.header or ()) + layout.has_row_names or layout.width, False)
    last = body.text[-10_000:].rstrip("\n").rpartition("\n")[2]
    if body.sep and last.count(body.sep) + 1 < min((len(row.cells) for row in layout.sample[:-1]), default=0):
        warn(f"{body.name}: the last line, {last[:40]!r}, is short and was padded; nrows= leaves it out", DataWarning)
    return None


def _is_padding(layout: _Layout, i: int, column: Any) -> bool:
    """Whether this is a spreadsheet's empty column: no name and no cells."""
    if layout.header is None or any(layout.header[i - layout.has_row_names :][:1]):
        return False
    return bool(_blanks(column).all())


def _row_index(labels: Any, count: int, name: str) -> pd.Index:
    if labels is None:
        return numbered_rows(count)
    if isinstance(labels, TextColumn):
        labels = np.append(labels.distinct, [None])[labels.codes]
    if len(labels) != count:
        raise ArgumentError(f"row_names has {len(labels)} names for the {count} rows of {name}")
    if pd.isna(labels).any() if hasattr(labels, "dtype") else None in labels:
        raise DataError(f"some row names in {name} are missing; choose another column with row_names=")
    index = row_labels(labels)
    if not index.is_unique:
        raise DataError(
            f"the row names in {name} repeat: {quoted(index[index.duplicated()].unique(), 3)}; "
            "they come from row_names=, or from the first column when the header is one cell short"
        )
    return index
