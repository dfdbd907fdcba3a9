"""stargazer's text and LaTeX."""

from collections.abc import Sequence
from dataclasses import replace

from pyreg.guidance.tables.sheet import Cell, PaperTable, Row, Sheet, latex_cell, latex_of
from pyreg.report.layout import Cells, display_width, pad, visible
from pyreg.report.markup import Part

_GAP = r"\\[-1.8ex]"


class RuledTable(PaperTable):
    """The result of `stargazer`. It prints in the `type` that was asked for, and exports in any."""

    def __init__(self, sheet: Sheet, cutoffs: Sequence[float], kind: str, header: bool, roles: Sequence[str]) -> None:
        self._sheet, self._cutoffs, self._kind, self._header = sheet, cutoffs, kind, header
        self._is_of_models, self._roles = len(sheet.sections) > 2, roles

    def _legend(self, form: str = "{}p<{:g}") -> list[str]:
        text = "; ".join(form.format("*" * count, cutoff) for count, cutoff in enumerate(self._cutoffs, 1))
        return [text] if text else []

    def sheet(self) -> Sheet:
        sections = [[row for row in rows if any(cell.text for cell in row)] for rows in self._sheet.sections]
        return replace(self._sheet, sections=sections, notes=[*(f"{x}." for x in self._legend()), *self._sheet.notes])

    def lines(self) -> list[str]:
        return {"text": self.to_text, "latex": self.to_latex, "html": self.to_html}[self._kind]().split("\n")

    def parts(self) -> Sequence[Part]:
        sheet = self.sheet()
        rows = [
            [text for cell in row for text in [cell.plain, *[""] * (cell.span - 1)]]
            for section in sheet.sections
            for row in section
        ]
        names, *columns = zip(*rows, strict=True)
        cells = Cells(names[1:], [each[0] for each in columns], [each[1:] for each in columns], sheet.notes)
        return [sheet.caption, cells] if sheet.caption else [cells]

    def to_text(self) -> str:
        sheet, notes = self._sheet, [*self._legend(), *map(visible, self._sheet.notes)]
        is_noted, count = self._is_of_models, len(sheet.align)
        footer = [[Cell("" if j else "Note:"), Cell(note, span=count - 1)] for j, note in enumerate(notes)]
        rows = [row for section in (*sheet.sections, footer * is_noted) for row in section]
        widths = [0] * count
        for start, cell, _ in sorted((each for row in rows for each in sheet.placed(row)), key=lambda x: x[1].span):
            lacking = display_width(cell.plain) - sum(widths[start : start + cell.span])
            for _ in range(lacking):
                widths[min(range(start, start + cell.span), key=widths.__getitem__)] += 1
        total = sum(widths) + count - 1

        def line(row: Row) -> str:
            texts = []
            for start, cell, side in sheet.placed(row):
                width = sum(widths[start : start + cell.span]) + cell.span - 1
                indent = 0 if side == "l" else (width - display_width(cell.plain)) // 2
                texts.append(pad(" " * indent + cell.plain, width, False))
            return " ".join(texts)

        lines = ["", *([visible(sheet.caption)] if sheet.caption else []), "=" * total]
        for section in filter(None, sheet.sections):
            lines += [*map(line, section), "-" * total]
        if not is_noted:
            return "\n".join([*lines, *notes])
        if "caption" in self._roles:
            lines.insert(lines.index("=" * total) + 2, pad("-" * (total - widths[0] - 1), total))
        lines[-1] = "=" * total
        return "\n".join([*lines, *(name.text + pad(note.text, total - len(name.text)) for name, note in footer)])

    def to_latex(self) -> str:
        sheet, count = self._sheet, len(self._sheet.align)
        heading, *sections = sheet.sections
        lines = ["", *["% Table created by pyreg"] * self._header, r"\begin{table}[!htbp] \centering "]
        lines += [rf"  \caption{{{latex_of(sheet.caption or '')}}} ", rf"  \label{{{sheet.label or ''}}} "]
        lines += [
            rf"\begin{{tabular}}{{@{{\extracolsep{{5pt}}}}{sheet.align}}} ",
            rf"{_GAP}\hline ",
            rf"\hline {_GAP} ",
        ]
        lines += self._latex_heading(heading)
        for place, section in enumerate(filter(None, sections)):
            lines.append(rf"\hline {_GAP} ")
            for row in section:
                indent = " " * (self._is_of_models and not place)
                is_blank = not any(cell.text for cell in row)
                lines.append(indent + (" &" * (count - 1) if is_blank else " & ".join(map(latex_cell, row))) + r" \\ ")
        lines += [r"\hline "] * self._is_of_models + [rf"\hline {_GAP} "]
        for j, note in enumerate([*self._legend("$^{{{}}}$p$<${:g}"), *map(latex_of, sheet.notes)]):
            start = "" if j else r"\textit{Note:} "
            lines.append(rf"{start} & \multicolumn{{{count - 1}}}{{r}}{{{note}}} \\ ")
        return "\n".join([*lines, r"\end{tabular} ", r"\end{table} "])

    def _latex_heading(self, rows: Sequence[Row]) -> list[str]:
        lines = []
        for role, row in zip(self._roles if self._is_of_models else ["titles"], rows, strict=True):
            if role in ("caption", "titles"):
                texts = [rf"\multicolumn{{{x.span}}}{{c}}{{{latex_cell(x._replace(span=1))}}}" for x in row[1:]]
                lines.append(" & ".join([row[0].text, *texts]) + r" \\ ")
                lines += [rf"\cline{{2-{len(self._sheet.align)}}} "] * self._is_of_models
            else:
                gap = _GAP * (role not in ("labels", "more"))
                lines.append(gap + " & ".join(map(latex_cell, row)) + " " * (role != "numbers") + r"\\ ")
        return lines
