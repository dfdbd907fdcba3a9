"""Porting a document from start to end."""

import re
import warnings

from pyreg.base.errors import LimitError
from pyreg.porting.reading.documents import Chunk, read_document
from pyreg.porting.translating import graphics, mixed, refitting, session, special  # noqa: F401  (registers its rules)
from pyreg.porting.translating.context import Context
from pyreg.porting.translating.statements import SHOW, block
from pyreg.porting.translating.survey import Survey
from pyreg.porting.translating.tidyverse import rules  # noqa: F401  (likewise)
from pyreg.porting.writing.layout import as_comment, laid_out
from pyreg.porting.writing.ported import Port, PortCell

_MODULES = {"calendar": "import calendar", "sys": "import sys", "np": "import numpy as np", "pd": "import pandas as pd"}


class Porter:
    """With `whole=False` it ports one piece after another, and remembers the variables and packages of each."""

    def __init__(self, whole: bool = True) -> None:
        self.context = Context(Survey(whole))

    def port(self, text: str, is_markdown: bool = False) -> Port:
        context, parts = self.context, read_document(text, is_markdown)
        port = context.tally = Port()
        context.imports, context.draws = {}, False
        for part in parts:
            context.survey.read(part.script.statements if isinstance(part, Chunk) else ())
        try:
            cells = [self._cell(part) if isinstance(part, Chunk) else PortCell(part) for part in parts]
        except RecursionError:
            raise LimitError("a statement is nested too deeply to port; split it") from None
        cells = [cell for cell in cells if cell.text]
        if len(parts) == 1 and cells and cells[0].in_notebook is not None:
            cells = _paragraphs(cells[0])
        start = next((place for place, cell in enumerate(cells) if cell.in_notebook is not None), len(cells))
        imports = self._imports("\n".join(cell.text for cell in cells if cell.in_notebook is not None))
        port.cells = [*cells[:start], PortCell(imports, imports), *cells[start:]]
        if context.draws and context.survey.whole:
            port.cells.append(PortCell("plt.show()", ""))
        return port

    def _cell(self, chunk: Chunk) -> PortCell:
        self.context.script = script = chunk.script
        lines = block(self.context, script.statements, SHOW, (0, len(script.text)))
        if lines and chunk.options:
            lines = [*as_comment(f"Not needed in Python: the chunk's options {chunk.options}"), *lines]
        text = "\n".join(lines)
        shown, bare = map("\n".join, self.context.displayed)
        start = text.rfind("\n" + shown) + 1
        is_last = shown and text.startswith(shown, start) and "\n" not in text[start + len(shown) :]
        _check(text)
        return PortCell(text, text[:start] + bare + text[start + len(shown) :] if is_last else text)

    def _imports(self, code: str) -> str:
        lines = [line for name, line in _MODULES.items() if re.search(rf"^[^#\n]*\b{name}\.", code, re.M)]
        lines += ["import matplotlib.pyplot as plt"] * (self.context.draws and self.context.survey.whole)
        lines = [*sorted(lines, key=lambda line: (" as " in line, line)), "from pyreg import *"]
        used = set(re.findall(r"\w+", code))
        for module, names in sorted(self.context.imports.items(), reverse=True):
            if wanted := ", ".join(sorted(names & used)):
                line = f"from {module} import {wanted}"
                lines += [line] if len(line) <= 100 else laid_out(f"from {module} import ({wanted})")
        return "\n".join(lines)


def _paragraphs(cell: PortCell) -> list[PortCell]:
    """A script's blank lines end a notebook's cells."""
    pieces = (re.split(r"\n\n(?=\S)(?!el(?:se|if)\b)", text or "") for text in (cell.text, cell.in_notebook))
    return [PortCell(*pair) for pair in zip(*pieces, strict=True)]


def _check(code: str) -> None:
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(code, "port", "exec")
    except (SyntaxError, MemoryError) as error:
        raise LimitError(f"Python cannot express part of this script: {error}: {getattr(error, 'text', '')}") from None
