"""The parts of a report as HTML, Markdown or LaTeX. Whatever the user's text holds, it stays text."""

import html
import re
from collections.abc import Callable, Sequence
from typing import TypeAlias

import pandas as pd

from pyreg.report.layout import Cells, frame_cells, visible

Part: TypeAlias = str | pd.DataFrame | Cells

# No colour is named, so that the page's own show through in a light theme and in a dark one.
_STYLE = (
    "<style>"
    ".pyreg pre{margin:.5em 0;padding:0;border:0;background:none;color:inherit;white-space:pre-wrap;"
    "font-family:monospace;text-align:left}"
    ".pyreg table{margin:.5em 0;border-collapse:collapse;color:inherit;font-variant-numeric:tabular-nums}"
    ".pyreg th,.pyreg td{padding:.2em .6em;white-space:nowrap}"
    ".pyreg thead{border-bottom:1px solid}"
    "</style>"
)
_LATEX = str.maketrans(
    {c: "\\" + c for c in "&%$#_{}"}
    | {c: "{" + c + "}" for c in "[]*"}  # after a line break these would be read as its options
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "`": r"\textasciigrave{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


def html_text(parts: Sequence[Part]) -> str:
    """An HTML fragment. Its classes keep a notebook from reading `d$y ~ d$x` as mathematics."""
    blocks = [
        f"<pre>{html.escape(block, quote=False)}</pre>" if isinstance(block, str) else _table(block, "html", str)
        for block in _blocks(parts)
    ]
    return "\n".join(['<div class="pyreg tex2jax_ignore mathjax_ignore">', _STYLE, *blocks, "</div>"])


def markdown_text(parts: Sequence[Part]) -> str:
    """Markdown with pipe tables; text that is laid out in columns goes in a code block."""
    return "\n\n".join(
        _markdown_prose(block) if isinstance(block, str) else _table(block, "pipe", _escape_markdown)
        for block in _blocks(parts)
    )


def latex_text(parts: Sequence[Part]) -> str:
    """LaTeX that needs no package."""
    return "\n\n".join(
        _latex_prose(block) if isinstance(block, str) else _table(block, "latex_raw", escape_latex)
        for block in _blocks(parts)
    )


def _blocks(parts: Sequence[Part]) -> list[str | Cells]:
    """Tables, and the runs of text between them."""
    blocks: list[str | Cells] = []
    text: list[str] = []
    for part in parts:
        if isinstance(part, str):
            text.append(part)
            continue
        cells = part if isinstance(part, Cells) else _cells_of(part)
        blocks += ["\n".join(text).strip("\n"), cells]
        text = list(cells.notes)
    return [block for block in [*blocks, "\n".join(text).strip("\n")] if block]


def _cells_of(frame: pd.DataFrame) -> Cells:
    return type(frame).cells(frame) if hasattr(type(frame), "cells") else frame_cells(frame)


def _table(cells: Cells, style: str, escape: Callable[[str], str]) -> str:
    from tabulate import tabulate

    names, columns = list(cells.column_names), list(cells.columns)
    if any(cells.row_names):
        names, columns = ["", *names], [cells.row_names, *columns]
    rows = [[escape(visible(str(cell)).strip()) for cell in row] for row in [names, *zip(*columns, strict=True)]]
    sides = ["right" if name else "left" for name in names]  # row names and stars have no heading
    align = sides if len(rows) > 1 else None
    table = str(tabulate(rows[1:], rows[0], tablefmt=style, disable_numparse=True, colalign=align))
    # Notebooks align cells to the right unless told otherwise.
    return re.sub("<(t[dh])>", r'<\1 style="text-align: left;">', table) if style == "html" else table


def _is_laid_out(text: str) -> bool:
    """Whether spaces line the text up, so that it needs a fixed-width font."""
    return "\n" in text and re.search(r"^[ \t]|[^:\s]  +\S", text, flags=re.M) is not None


def _escape_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]|~$#]", r"\\\g<0>", html.escape(text, quote=False))


def _markdown_prose(text: str) -> str:
    if _is_laid_out(text):
        fence = "`" * max([3, *[len(run) + 1 for run in re.findall("`+", text)]])
        return f"{fence}\n{text}\n{fence}"
    # A line that opens like a list item or a rule would become one.
    lines = [re.sub(r"^(\d*)([-+=]|[.)](?= ))", r"\1\\\2", _escape_markdown(line.strip())) for line in text.split("\n")]
    return re.sub(r"(?<=.)\n(?=.)", "  \n", "\n".join(lines))


def escape_latex(text: str) -> str:
    return re.sub("-(?=-)", "-{}", text.translate(_LATEX))


def _latex_prose(text: str) -> str:
    lines = [escape_latex(line.expandtabs().rstrip()) for line in text.split("\n")]
    if _is_laid_out(text):
        lines = [r"\texttt{" + line.replace(" ", "~") + "}" for line in lines]
    return "\\begin{flushleft}\n" + "\\\\\n".join(line or "~" for line in lines) + "\n\\end{flushleft}"
