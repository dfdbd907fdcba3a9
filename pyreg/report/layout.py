"""Vectors, matrices, data frames and prose laid out as R lays them out on an 80-column console."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import Any

import numpy as np
import pandas as pd

from pyreg.report.numbers import format_number, format_numbers

WIDTH = 80
MAX_PRINT = 99_999
_ESCAPES = {"\\": r"\\", "\a": r"\a", "\b": r"\b", "\f": r"\f", "\n": r"\n", "\r": r"\r", "\t": r"\t", "\v": r"\v"}


@dataclass(slots=True)
class Cells:
    """A table of formatted strings, held by column, with the notes that go beneath it."""

    row_names: Sequence[str]
    column_names: Sequence[str]
    columns: Sequence[Sequence[str]]
    notes: Sequence[str] = ()

    def lines(self) -> list[str]:
        """The table as R prints a right-aligned matrix, with a rule above any notes."""
        lines = matrix_lines(self.row_names, self.column_names, self.columns)
        return [*lines, "---", *self.notes] if self.notes else lines


def display_width(text: str) -> int:
    """The columns that `text` fills in a terminal: two for a wide character, none for a combining one."""
    if text.isascii():
        return len(text)
    return sum(
        0 if unicodedata.category(c) in ("Mn", "Me", "Cf") else 2 if unicodedata.east_asian_width(c) in "WF" else 1
        for c in text
    )


def pad(text: str, width: int, right: bool = True) -> str:
    """`text` filled with spaces to `width` terminal columns."""
    space = " " * (width - display_width(text))
    return space + text if right else text + space


def visible(text: str) -> str:
    """`text` with control characters spelt out, so that it stays on its line."""
    if text.isprintable():
        return text
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", lambda found: _escape(found[0]), text)


def vector_lines(names: Iterable[object] | None, cells: Sequence[str], gap: int = 1) -> list[str]:
    """A vector of formatted cells beneath their names or, with no names, after `[1]`."""
    if names is None:
        return _indexed_lines(cells, gap)
    texts = _aligned([*map(str, names), *cells], True)
    if not texts:
        return ["named numeric(0)"]
    count, space = len(cells), " " * gap
    step = max(WIDTH // (display_width(texts[0]) + gap), 1)
    rows = texts[:count], texts[count:]
    return [space.join(row[start : start + step]) + space for start in range(0, count, step) for row in rows]


def matrix_lines(
    row_names: Iterable[object] | None,
    column_names: Iterable[object] | None,
    columns: Sequence[Sequence[str]],
    *,
    right: bool = True,
    gap: int = 1,
    row_title: str | None = None,
    column_title: str | None = None,
) -> list[str]:
    """Columns of formatted cells, in as many chunks as the width asks for. Missing names become `[1,]` and `[,1]`."""
    if row_names is None:
        row_names = _aligned([f"[{i + 1},]" for i in range(len(columns[0]) if columns else 0)], True)
    if column_names is None:
        column_names = [f"[,{j + 1}]" for j in range(len(columns))]
    labels = _aligned(["", *map(str, row_names)], False)
    margin = len(labels[0])
    titled = row_title is not None or column_title is not None
    if titled:
        indent = " " * max(2, display_width(row_title or "") - margin)
        margin += len(indent)
        title = (row_title or "").encode().ljust(margin).decode()  # R pads this one by bytes
        labels = [title, *[indent + label for label in labels[1:]]]
    chunks, used = [[labels]], margin
    for name, column in zip(column_names, columns, strict=True):
        texts = _aligned([str(name), *column], right)
        needed = display_width(texts[0]) + gap
        if used + needed >= WIDTH and used > margin:
            chunks.append([labels])
            used = margin
        chunks[-1].append(texts)
        used += needed
    lines: list[str] = []
    for chunk in chunks:
        if titled:
            lines.append(" " * margin + (column_title or ""))
        lines += map((" " * gap).join, zip(*chunk, strict=True))
    return lines


def numeric_matrix_lines(
    row_names: Iterable[object] | None,
    column_names: Iterable[object] | None,
    values: Any,
    digits: int = 7,
    na: str = "NA",
    gap: int = 1,
) -> list[str]:
    """A numeric matrix, given by rows; each column is formatted on its own."""
    columns = [format_numbers(column, digits, na=na) for column in np.asarray(values, dtype=float).T.tolist()]
    return matrix_lines(row_names, column_names, columns, gap=gap)


def frame_cells(frame: pd.DataFrame, digits: int = 7, row_names: bool = True) -> Cells:
    """A data frame's cells, each column formatted as R formats its type."""
    return Cells(
        label_texts(frame.index) if row_names else [""] * len(frame),
        label_texts(frame.columns),
        [_column_cells(column, digits) for _, column in frame.items()],
    )


def frame_lines(frame: pd.DataFrame, digits: int = 7, row_names: bool = True) -> list[str]:
    """A data frame as R prints it, which stops after 99,999 cells."""
    count, width = frame.shape
    if not width:
        return [f"data frame with 0 columns and {count} row{'s' * (count != 1)}"]
    if not count:
        return [*_indexed_lines(label_texts(frame.columns), 1, right=False), "<0 rows> (or 0-length row.names)"]
    shown = MAX_PRINT // width
    if count <= shown:
        return frame_cells(frame, digits, row_names).lines()
    note = f" [ reached 'max' / getOption(\"max.print\") -- omitted {count - shown} rows ]"
    return [*frame_cells(frame.iloc[:shown], digits, row_names).lines(), note]


def label_texts(labels: pd.Index) -> list[str]:
    """Row or column labels as text; the levels of a MultiIndex are joined by dots."""
    return [".".join(map(str, label)) if isinstance(label, tuple) else str(label) for label in labels.tolist()]


def wrap_text(text: str, width: int = 72, indent: int = 0, exdent: int = 0) -> list[str]:
    """R's `strwrap`: lines shorter than `width`, with single spaces except where a sentence ended in two."""
    lines = []
    for paragraph in re.split(r"\n[ \t\n]*\n", text.rstrip()):
        line, space = " " * indent, ""
        for word, after in re.findall(r"([^ \t\n]+)([ \t\n]*)", paragraph):
            if space and display_width(line + space + word) >= width:
                lines.append(line)
                line, space = " " * exdent, ""
            line += space + word
            space = "  " if len(after) > 1 and re.search(r"[.?!][)\"']?$", word) else " "
        lines += [line if space else "", ""]
    return lines[:-1]


def _escape(character: str) -> str:
    code = ord(character)
    return _ESCAPES.get(character) or (f"\\{code:03o}" if code < 128 else f"\\u{code:04x}")


def _aligned(texts: list[str], right: bool) -> list[str]:
    """Texts as R shows them unquoted, padded to one width."""
    joined = "".join(texts)
    if joined.isascii() and joined.isprintable() and "\\" not in joined:
        width = max(map(len, texts)) if texts else 0
        return list(map(str.rjust if right else str.ljust, texts, repeat(width)))
    texts = [visible(text.replace("\\", "\\\\")) for text in texts]
    width = max(map(display_width, texts))
    return [pad(text, width, right) for text in texts]


def _indexed_lines(cells: Sequence[str], gap: int, right: bool = True) -> list[str]:
    if not cells:
        return ["numeric(0)"]
    texts, margin = _aligned(list(cells), right), len(f"[{len(cells)}]")
    step = max((WIDTH - margin) // (display_width(texts[0]) + gap), 1)
    return [(" " * gap).join([f"[{i + 1}]".rjust(margin), *texts[i : i + step]]) for i in range(0, len(texts), step)]


def _column_cells(column: pd.Series, digits: int) -> list[str]:
    kind = column.dtype.kind
    if kind == "f":
        return format_numbers(column.to_numpy(dtype=float, na_value=np.nan).tolist(), digits)
    missing = column.isna().tolist()
    na = "NA" if kind in "iub" else "<NA>"
    values = (column.astype(str) if kind in "Mm" else column).tolist()
    return [na if absent else _cell(value, digits) for value, absent in zip(values, missing, strict=True)]


def _cell(value: object, digits: int) -> str:
    if isinstance(value, bool | np.bool_):
        return "TRUE" if value else "FALSE"
    return format_number(value, digits) if isinstance(value, float) else str(value)
