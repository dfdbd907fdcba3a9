"""Any frame as a plain table, in the layouts of knitr's kable."""

import html
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import checked, match_option
from pyreg.base.errors import ArgumentError
from pyreg.guidance.tables.sheet import Cell, PaperTable, Sheet, latex_of
from pyreg.guidance.tables.terms import as_texts
from pyreg.report.layout import display_width, frame_cells, label_texts, visible
from pyreg.report.numbers import round_all


@checked
def kable(
    x: Any,
    format: str = "pipe",
    digits: int | Sequence[int] = 7,
    row_names: bool | None = None,
    col_names: Sequence[str] | None = None,
    align: str | Sequence[str] | None = None,
    caption: str | None = None,
    label: str | None = None,
    *,
    booktabs: bool = False,
) -> "PlainTable":
    """A frame or a Series as a "pipe" (Markdown), "simple", "latex" or "html" table, rounded to `digits` decimals.

    `digits` and `align` ("l", "c" or "r") are for all columns or for each. Row names show unless they only count.

    >>> print(kable(data("women").head(1)).to_markdown())
    | height| weight|
    |------:|------:|
    |     58|    115|
    """
    kind = match_option("format", format, ("pipe", "markdown", "simple", "latex", "html"))
    if not isinstance(x, pd.DataFrame | pd.Series) or not np.shape(x)[-1]:
        raise ArgumentError("kable() takes a frame or a Series with some columns; for a fit, give tidy(fit)")
    if label is not None and not caption:
        raise ArgumentError("label= names a table that has a caption; give caption= too")
    if booktabs and kind != "latex":
        raise ArgumentError('booktabs= goes with format="latex"')
    frame = pd.DataFrame(x.to_frame("x") if isinstance(x, pd.Series) else x, copy=True)
    count, are_numbers = frame.shape[1], [each.kind in "fiu" for each in frame.dtypes]
    if np.asarray(digits).dtype.kind not in "iu" or np.size(digits) not in (1, count):
        raise ArgumentError(f"digits= should be one whole number, or one for each of the {count} columns")
    for j, places in enumerate(np.broadcast_to(digits, count).tolist()):
        if frame.dtypes.iloc[j].kind == "f":
            frame.isetitem(j, np.array(round_all(frame.iloc[:, j].to_numpy(float, na_value=np.nan).tolist(), places)))
    sides = "".join("lr"[each] for each in are_numbers) if align is None else "".join(as_texts(align))
    if set(sides) - set("lcr") or len(sides) not in (1, count):
        raise ArgumentError(f'align= should be "l", "c" or "r", once or for each of the {count} columns')
    sides = (sides * count)[:count]
    columns = [[text.strip().replace("<NA>", "NA") for text in column] for column in frame_cells(frame).columns]
    names = label_texts(frame.columns)
    if row_names is None:
        row_names = frame.index.tolist() not in (list(range(len(frame))), list(range(1, len(frame) + 1)))
    if row_names:
        columns, names, sides = [label_texts(frame.index), *columns], ["", *names], "l" + sides
    if col_names is not None:
        if len(given := as_texts(col_names)) not in (count, len(names)):
            raise ArgumentError(f"col_names= has {len(given)} names for {count} columns")
        names[-len(given) :] = given
    rows = [list(map(Cell, row)) for row in zip(*columns, strict=True)]
    sheet = Sheet([[list(map(Cell, names))], rows], sides, (), caption, label and f"tab:{label}")
    return PlainTable(sheet, kind, booktabs)


class PlainTable(PaperTable):
    """The result of `kable`. It prints in the `format` that was asked for, and exports in any."""

    def __init__(self, sheet: Sheet, kind: str, booktabs: bool) -> None:
        self._sheet, self._kind, self._booktabs = sheet, kind, booktabs
        self._rows = [[visible(cell.text) for cell in row] for section in sheet.sections for row in section]

    def sheet(self) -> Sheet:
        return self._sheet

    def lines(self) -> list[str]:
        if self._kind == "html":
            return self.to_html().split("\n")
        if self._kind == "latex":
            return ("\n" * (not self._sheet.caption) + self.to_latex()).split("\n")
        return ["", "", *(self.to_text() if self._kind == "simple" else self.to_markdown()).split("\n")]

    def _padded(self, rows: list[list[str]]) -> tuple[list[int], list[list[str]]]:
        sides = self._sheet.align
        columns = zip(zip(*rows, strict=True), sides, strict=True)
        widths = [max(map(display_width, column)) + 1 + (side == "c") for column, side in columns]

        def padded(text: str, width: int, side: str) -> str:
            room = width - display_width(text)
            before = {"l": 0, "c": room // 2, "r": room}[side]
            return " " * before + text + " " * (room - before)

        return widths, [list(map(padded, row, widths, sides)) for row in rows]

    def _captioned(self, lines: list[str]) -> str:
        caption = self._sheet.caption
        return "\n".join([f"Table: {_as_markdown(visible(str(caption)))}", "", *lines] if caption else lines)

    def to_markdown(self) -> str:
        widths, rows = self._padded([list(map(_as_markdown, row)) for row in self._rows])
        ends = [("-:"[side != "r"], "-:"[side != "l"]) for side in self._sheet.align]
        rows.insert(1, [left + "-" * (width - 2) + right for width, (left, right) in zip(widths, ends, strict=True)])
        return self._captioned([f"|{'|'.join(row)}|" for row in rows])

    def to_text(self) -> str:
        widths, rows = self._padded(self._rows)
        rows.insert(1, ["-" * width for width in widths])
        return self._captioned(list(map("  ".join, rows)))

    def to_latex(self) -> str:
        sheet, booktabs = self._sheet, self._booktabs
        heading, *rows = (" & ".join(map(latex_of, row)) + r"\\" for row in self._rows)
        is_float = bool(sheet.caption)
        lines = [rf"\begin{{tabular}}{'[t]' * is_float}{{{('' if booktabs else '|').join(sheet.align)}}}"]
        lines += [r"\toprule" if booktabs else r"\hline", " " * (not self._rows[0][0]) + heading]
        lines.append(r"\midrule" if booktabs else r"\hline")
        for place, row in enumerate(rows):
            lines += [r"\addlinespace"] * (place > 0 and place % 5 == 0) + [row] if booktabs else [row, r"\hline"]
        lines += [r"\bottomrule"] * booktabs + [r"\end{tabular}"]
        if is_float:
            caption = (rf"\label{{{sheet.label}}}" if sheet.label else "") + latex_of(str(sheet.caption))
            lines = [r"\begin{table}", "", rf"\caption{{{caption}}}", r"\centering", *lines, r"\end{table}"]
        return "\n".join(lines)

    def to_html(self) -> str:
        sheet = self._sheet
        sides = [{"l": "left", "c": "center", "r": "right"}[side] for side in sheet.align]

        def cells(row: list[str], tag: str) -> list[str]:
            texts = zip(sides, (html.escape(text or " " * (tag == "th"), quote=False) for text in row), strict=True)
            return ["  <tr>", *(f'   <{tag} style="text-align:{side};"> {x} </{tag}>' for side, x in texts), "  </tr>"]

        lines = [f'<table id="{sheet.label}">' if sheet.label else "<table>"]
        lines += [f"<caption>{html.escape(str(sheet.caption))}</caption>"] if sheet.caption else []
        lines += [" <thead>", *cells(self._rows[0], "th"), " </thead>", "<tbody>"]
        return "\n".join(
            [*lines, *(line for row in self._rows[1:] for line in cells(row, "td")), "</tbody>", "</table>"]
        )


def _as_markdown(text: str) -> str:
    """A bar would end the cell, and a bracket before a letter could open a tag or a link."""
    return re.sub(r"<(?=[A-Za-z/!?])", "&lt;", text).replace("|", "&#124;").replace("](", "]&#40;")
