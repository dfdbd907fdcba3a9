"""A finished port: its script, its notebook and its report."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pyreg.base.errors import ArgumentError, UnsupportedError
from pyreg.porting.writing.layout import as_comment


@dataclass(frozen=True)
class Omission:
    """A statement that did not come over."""

    line: int
    text: str
    reason: str


@dataclass(frozen=True)
class PortCell:
    """Prose, or code as a script and as a notebook have it: a notebook shows its last result unasked."""

    text: str
    in_notebook: str | None = None


@dataclass(repr=False)
class Port:
    """`code` is the script. Of the `statements` read, `with_helpers` call a helper, and `dropped` were housekeeping."""

    cells: list[PortCell] = field(default_factory=list)
    statements: int = 0
    with_helpers: int = 0
    dropped: int = 0
    not_ported: list[Omission] = field(default_factory=list)

    @property
    def code(self) -> str:
        texts = ["\n".join(as_comment(cell.text)) if cell.in_notebook is None else cell.text for cell in self.cells]
        return "\n\n".join(texts) + "\n"

    @property
    def report(self) -> str:
        ported = self.statements - self.dropped - len(self.not_ported)
        counts = [f"{ported} of {self.statements} statements ported"]
        counts += [f"{self.dropped} dropped as housekeeping"] * bool(self.dropped)
        counts += [f"{len(self.not_ported)} not ported:"] * bool(self.not_ported)
        lines = [f"  line {left.line}: {_short(left.text)}  ({left.reason})" for left in self.not_ported]
        return "\n".join([", ".join(counts), *("".join(filter(str.isprintable, line)) for line in lines)])

    def notebook(self) -> Any:
        """The port as nbformat's notebook."""
        try:
            from nbformat import v4
        except ImportError:
            raise UnsupportedError('a notebook needs nbformat: pip install "pyreg[notebook]"') from None
        cells = [
            v4.new_markdown_cell(cell.text) if cell.in_notebook is None else v4.new_code_cell(cell.in_notebook)
            for cell in self.cells
            if cell.in_notebook != ""
        ]
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        return v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})

    def save(self, path: str | Path) -> None:
        """Write a `.py` script or an `.ipynb` notebook."""
        path = Path(path)
        if path.suffix not in (".py", ".ipynb"):
            raise ArgumentError(f"a port is saved as .py or .ipynb, not as {path.name!r}")
        text = self.code
        if path.suffix == ".ipynb":
            notebook = self.notebook()
            import nbformat

            text = nbformat.writes(notebook) + "\n"
        try:
            path.write_text(text, encoding="utf-8")
        except OSError as error:
            raise ArgumentError(f"cannot write {path}: {error.strerror}") from None

    def __repr__(self) -> str:
        return self.code.rstrip("\n")


def _short(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= 60 else text[:57] + "..."
