"""Vectors, matrices, data frames and prose laid out as R lays them out on the console."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import repeat
from math import ceil
from typing import Any

import numpy as np
import pandas as pd

from pyreg.report.numbers import format_number, format_numbers, number_text
from pyreg.report.settings import SETTINGS, Settings

WIDTH = Settings.width
_GLIMPSE = 1000
_TIME_UNITS = {"days": 86_400, "hours": 3600, "mins": 60, "secs": 1}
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


class Quoted(str):
    """Text that is already escaped and in quotes."""

    __slots__ = ()

    @classmethod
    def of(cls, text: str) -> "Quoted":
        return cls('"' + visible(text.replace("\\", "\\\\").replace('"', '\\"')) + '"')


def entries_shown() -> int:
    """How many entries are shown of something longer than `max_print`: a glimpse, unless the user set that option."""
    return _GLIMPSE if SETTINGS.max_print == Settings.max_print else SETTINGS.max_print


def omission(count: int, what: str) -> list[str]:
    """R's note beneath something that was cut short."""
    what = what.removesuffix("s") if count == 1 else what
    return [f" [ reached 'max' / getOption(\"max.print\") -- omitted {count} {what} ]"] if count else []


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
        return indexed_lines(cells, gap)
    texts = _aligned([*map(str, names), *cells], True)
    if not texts:
        return ["named numeric(0)"]
    count, space = len(cells), " " * gap
    step = max(SETTINGS.width // (display_width(texts[0]) + gap), 1)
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
        if used + needed >= SETTINGS.width and used > margin:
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
    digits: int | None = None,
    na: str = "NA",
    gap: int = 1,
) -> list[str]:
    """A numeric matrix, given by rows; each column is formatted on its own."""
    columns = [format_numbers(column, digits, na=na) for column in np.asarray(values, dtype=float).T.tolist()]
    return matrix_lines(row_names, column_names, columns, gap=gap)


def frame_cells(frame: pd.DataFrame, digits: int | None = None, row_names: bool = True) -> Cells:
    """A data frame's cells, each column formatted as R formats its type."""
    return Cells(
        label_texts(frame.index) if row_names else [""] * len(frame),
        label_texts(frame.columns),
        [column_texts(column, digits) for _, column in frame.items()],
    )


def frame_lines(frame: pd.DataFrame, digits: int | None = None, row_names: bool = True) -> list[str]:
    """A data frame as R prints it, cut short if it has over `max_print` cells."""
    count, width = frame.shape
    if not width:
        return [f"data frame with 0 columns and {count} row{'s' * (count != 1)}"]
    if not count:
        return [*indexed_lines(label_texts(frame.columns), 1, right=False), "<0 rows> (or 0-length row.names)"]
    shown = frame if count * width <= SETTINGS.max_print else frame.iloc[: max(entries_shown() // width, 1)]
    return frame_cells(shown, digits, row_names).lines() + omission(count - len(shown), "rows")


def label_texts(labels: pd.Index) -> list[str]:
    """Row or column labels as text; the levels of a MultiIndex are joined by dots."""
    if labels.dtype.kind == "M":
        return column_texts(pd.Series(labels))
    return [".".join(map(_label, label)) if isinstance(label, tuple) else _label(label) for label in labels.tolist()]


def _label(label: object) -> str:
    return (number_text(label) if label == label else "<NA>") if isinstance(label, float) else str(label)


def wrap_text(text: str, width: int | None = None, indent: int = 0, exdent: int = 0) -> list[str]:
    """R's `strwrap`: lines shorter than `width`, with single spaces except where a sentence ended in two."""
    lines, width = [], width or ceil(0.9 * SETTINGS.width)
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
    texts = [text if isinstance(text, Quoted) else visible(text.replace("\\", "\\\\")) for text in texts]
    width = max(map(display_width, texts))
    return [pad(text, width, right) for text in texts]


def indexed_lines(cells: Sequence[str], gap: int, right: bool = True) -> list[str]:
    if not cells:
        return ["numeric(0)"]
    texts, margin = _aligned(list(cells), right), len(f"[{len(cells)}]")
    step = max((SETTINGS.width - margin) // (display_width(texts[0]) + gap), 1)
    return [(" " * gap).join([f"[{i + 1}]".rjust(margin), *texts[i : i + step]]) for i in range(0, len(texts), step)]


def column_texts(column: pd.Series, digits: int | None = None) -> list[str]:
    """A column's values, unquoted, as R formats their type."""
    if column.dtype == object and len(kinds := set(map(type, column))) == 1 and hasattr(kinds.pop(), "column_texts"):
        return list(column.iloc[0].column_texts(column.tolist(), digits))
    if column.dtype == object and pd.api.types.infer_dtype(column) in ("floating", "mixed-integer-float"):
        column = pd.to_numeric(column).astype(float)
    kind = column.dtype.kind
    if kind == "f":
        return format_numbers(column.to_numpy(dtype=float, na_value=np.nan).tolist(), digits)
    if kind == "m":
        name, unit = time_unit(column)
        return [f"{text} {name}" for text in column_texts(column / unit, digits)]
    if kind == "c":
        numbers = column.to_numpy()
        parts = (format_numbers(part.tolist(), digits) for part in (numbers.real, abs(numbers.imag)))
        return [f"{a}{'-' if z.imag < 0 else '+'}{b}i" for z, a, b in zip(numbers, *parts, strict=True)]
    missing = column.isna().tolist()
    is_logical = column.dtype == object and pd.api.types.infer_dtype(column) in ("boolean", "integer")
    na = "NA" if kind in "iub" or is_logical else "<NA>"
    values = (column.dt.tz_localize(None).dt.floor("s").astype(str) if kind == "M" else column).tolist()
    return [na if absent else _cell(value, digits) for value, absent in zip(values, missing, strict=True)]


def time_unit(spans: pd.Series) -> tuple[str, pd.Timedelta]:
    """The largest unit that the shortest span fills, as R chooses it; days if all are whole days."""
    seconds = spans.dropna().dt.total_seconds().abs()
    least = seconds.min() if (seconds % _TIME_UNITS["days"]).any() else np.inf
    name = next((name for name, size in _TIME_UNITS.items() if least >= size), "secs")
    return name, pd.Timedelta(seconds=_TIME_UNITS[name])


def _cell(value: object, digits: int | None) -> str:
    if isinstance(value, bool | np.bool_):
        return "TRUE" if value else "FALSE"
    return format_number(value, digits) if isinstance(value, float) else str(value)
