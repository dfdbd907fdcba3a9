"""A finished table, and its LaTeX, HTML and Word forms. Whatever the user's text holds, it stays text."""

import html
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from pyreg.base.errors import ArgumentError, UnsupportedError
from pyreg.report.base import Report
from pyreg.report.layout import visible
from pyreg.report.markup import escape_latex

_SIDES = {"l": "left", "c": "center", "r": "right"}


class Cell(NamedTuple):
    """`raised` follows the text as a superscript, and `after` follows that. A number's hyphens are minus signs."""

    text: str
    raised: str = ""
    span: int = 1
    is_number: bool = False
    is_italic: bool = False
    after: str = ""

    @property
    def plain(self) -> str:
        return visible(self.text) + self.raised + self.after


Row = Sequence[Cell]


@dataclass
class Sheet:
    """A rule goes above each of the `sections`, of which the first is the heading. `align` has l, c or r by column."""

    sections: Sequence[Sequence[Row]]
    align: str
    notes: Sequence[str] = ()
    caption: str | None = None
    label: str | None = None

    def __post_init__(self) -> None:
        if self.label and not re.fullmatch(r"[\w:. /-]+", str(self.label), flags=re.ASCII):
            raise ArgumentError(f'label={self.label!r} should be letters, digits and ":._-", as in "tab:wages"')

    def placed(self, row: Row) -> list[tuple[int, Cell, str]]:
        """Each cell with its first column and its alignment."""
        found, start = [], 0
        for cell in row:
            found.append((start, cell, "c" if cell.span > 1 else self.align[start]))
            start += cell.span
        return found


def latex_of(text: str) -> str:
    return escape_latex(visible(text))


def latex_cell(cell: Cell) -> str:
    text, after = (re.sub("(?<!e)-", "$-$", x) if cell.is_number else latex_of(x) for x in (cell.text, cell.after))
    text = rf"\textit{{{text}}}" if cell.is_italic else text + (f"$^{{{cell.raised}}}$" if cell.raised else "") + after
    return text if cell.span == 1 else rf"\multicolumn{{{cell.span}}}{{c}}{{{text}}}"


def sheet_latex(sheet: Sheet) -> str:
    """It needs no package. With a caption or a label, it is a float."""
    lines = [rf"\begin{{tabular}}{{{sheet.align}}}", r"\hline"]
    for section in filter(None, sheet.sections):
        lines += [*(" & ".join(map(latex_cell, row)) + r" \\" for row in section), r"\hline"]
    lines.append(r"\end{tabular}")
    if sheet.notes:
        lines += ["", r"\smallskip\parbox{0.9\linewidth}{\footnotesize", *map(latex_of, sheet.notes), "}"]
    if sheet.caption is None and sheet.label is None:
        return "\n".join(lines)
    titles = [rf"\caption{{{latex_of(str(sheet.caption or ''))}}}"] + [rf"\label{{{sheet.label}}}"] * bool(sheet.label)
    return "\n".join([r"\begin{table}[htbp]", r"\centering", *titles, r"\smallskip", *lines, r"\end{table}"])


def sheet_html(sheet: Sheet) -> str:
    name = f' id="{sheet.label}"' if sheet.label else ""
    lines = ['<div class="pyreg tex2jax_ignore mathjax_ignore">', f'<table{name} style="border-collapse:collapse">']
    lines += [f"<caption>{html.escape(str(sheet.caption))}</caption>"] if sheet.caption else []
    for place, section in enumerate(sheet.sections):
        group, tag = ("tbody", "td") if place else ("thead", "th")
        lines.append(f'<{group} style="border-top:1px solid;border-bottom:1px solid">')
        for row in section:
            cells = [
                f'<{tag} colspan="{cell.span}" style="text-align:{_SIDES[side]};padding:.1em .6em">'
                f"{html.escape(visible(cell.text))}{cell.raised and f'<sup>{cell.raised}</sup>'}{cell.after}</{tag}>"
                for _, cell, side in sheet.placed(row)
            ]
            lines.append(f"<tr>{''.join(cells)}</tr>")
        lines.append(f"</{group}>")
    notes = [f"<p>{html.escape(' '.join(sheet.notes))}</p>"] if sheet.notes else []
    return "\n".join([*lines, "</table>", *notes, "</div>"])


def sheet_docx(sheet: Sheet) -> bytes:
    try:
        import docx
    except ImportError:
        raise UnsupportedError("a Word file needs python-docx; install it with `pip install python-docx`") from None
    from docx.shared import Pt, RGBColor

    document = docx.Document()
    document.core_properties.author = document.core_properties.comments = ""
    document.styles["Normal"].font.name = "Times New Roman"
    document.styles["Caption"].font.color.rgb = RGBColor(0, 0, 0)
    if sheet.caption:
        document.add_paragraph(visible(str(sheet.caption)), style="Caption").paragraph_format.keep_with_next = True
    table = document.add_table(0, len(sheet.align))
    rows = [row for section in sheet.sections for row in section]
    sizes = [6] * len(sheet.align)
    for start, cell, _ in (placed for row in rows for placed in sheet.placed(row) if placed[1].span == 1):
        sizes[start] = max(sizes[start], len(cell.plain))
    for column, size in zip(table.columns, sizes, strict=True):
        column.width = Pt((size + 3) * min(6, 432 / (sum(sizes) + 3 * len(sizes))))
    for section in sheet.sections:
        for place, row in enumerate(section):
            boxes = table.add_row().cells
            for start, cell, side in sheet.placed(row):
                box = boxes[start] if cell.span == 1 else boxes[start].merge(boxes[start + cell.span - 1])
                _fill(box, cell, side, ["top"] * (place == 0) + ["bottom"] * (place == len(section) - 1))
    if sheet.notes:
        notes = document.add_paragraph()
        notes.paragraph_format.space_before = Pt(4)
        notes.add_run(visible(" ".join(sheet.notes))).font.size = Pt(9)
    document.save(stream := io.BytesIO())
    return stream.getvalue()


def _fill(box: Any, cell: Cell, side: str, rules: list[str]) -> None:
    from docx.enum.text import WD_ALIGN_PARAGRAPH
    from docx.oxml import OxmlElement
    from docx.oxml.ns import qn
    from docx.shared import Pt

    paragraph = box.paragraphs[0]
    paragraph.alignment, paragraph.paragraph_format.space_after = (
        getattr(WD_ALIGN_PARAGRAPH, _SIDES[side].upper()),
        Pt(1),
    )
    run = paragraph.add_run(cell.text.replace("-", "\N{MINUS SIGN}") if cell.is_number else visible(cell.text))
    run.italic, run.font.size = cell.is_italic, Pt(10)
    if cell.raised:
        paragraph.add_run(cell.raised).font.superscript = True
    if cell.after:
        paragraph.add_run(cell.after).font.size = Pt(10)
    borders = OxmlElement("w:tcBorders")
    borders.extend(OxmlElement(f"w:{edge}", {qn("w:val"): "single", qn("w:sz"): "6"}) for edge in rules)
    box._tc.get_or_add_tcPr().append(borders)


class PaperTable(Report):
    """A report that is one table, which a subclass gives as `sheet`."""

    def sheet(self) -> Sheet:
        raise NotImplementedError

    def to_latex(self) -> str:
        """The table as LaTeX."""
        return sheet_latex(self.sheet())

    def to_html(self) -> str:
        """The table as an HTML fragment."""
        return sheet_html(self.sheet())

    def to_docx(self, path: str | PathLike[str]) -> None:
        """Write the table as a Word file, which takes python-docx."""
        _write(path, sheet_docx(self.sheet()))

    def save(self, path: str | PathLike[str]) -> None:
        """Write the table in the format that the file's name ends in: .tex, .html, .md, .txt or .docx."""
        texts = {".tex": self.to_latex, ".html": self.to_html, ".htm": self.to_html, ".md": self.to_markdown}
        texts[".txt"] = self.to_text
        if (suffix := Path(path).suffix.lower()) == ".docx":
            return self.to_docx(path)
        if suffix not in texts:
            raise ArgumentError(f"{str(path)!r} should end in .tex, .html, .md, .txt or .docx")
        return _write(path, f"{texts[suffix]()}\n".encode())

    def to_text(self) -> str:
        """The table as plain text."""
        return str(self)


def _write(path: str | PathLike[str], content: bytes) -> None:
    try:
        Path(path).expanduser().write_bytes(content)
    except OSError as error:
        raise ArgumentError(f"cannot write {str(path)!r}: {error.strerror}") from None
