"""A fitted equation, as text and as LaTeX."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pyreg.design.coding import CONTRAST, INDICATOR, Atom, Design
from pyreg.report.layout import visible
from pyreg.report.numbers import format_number

_WIDTH = 76
_LATEX_WIDTH = 64
_SYMBOLS = {c: "\\" + c for c in "{}$&#%_"} | {"\\": r"{\backslash}", "^": r"{}^{\wedge}", "~": r"{\sim}"}
_SYMBOLS |= {c: "{" + c + "}" for c in "<>|"}


@dataclass(frozen=True, slots=True)
class Equation:
    """`left` is the sum of the `terms`: each a coefficient (None for a bare 1) and the names that it multiplies."""

    left: str
    terms: Sequence[tuple[float | None, Sequence[str]]]

    def text(self) -> str:
        pieces = [sign + " * ".join([*size, *map(visible, names)]) for sign, size, names in self._signed(format_number)]
        return "\n    ".join(self._in_lines(f"{visible(self.left)} =", pieces, pieces, _WIDTH))

    def latex(self) -> str:
        signed = self._signed(_latex_number)
        pieces = [sign + r" \cdot ".join([*size, *map(_words, names)]) for sign, size, names in signed]
        shown = [" ".join([sign, *size, *names]) for sign, size, names in signed]
        return " \\\\\n&\\quad ".join(self._in_lines(_words(self.left) + " &=", pieces, shown, _LATEX_WIDTH))

    def _signed(self, formatter: Callable[[float, int], str]) -> list[tuple[str, list[str], Sequence[str]]]:
        signed = []
        for place, (value, names) in enumerate(self.terms or [(0.0, ())]):
            negative = value is not None and value < 0
            sign = ("- " if negative else "+ ") if place else "-" * negative
            signed.append((sign, [] if value is None else [formatter(abs(value), 4)], names))
        return signed

    def _in_lines(self, first: str, pieces: list[str], shown: list[str], width: int) -> list[str]:
        """The pieces after `first`, in lines whose `shown` text fits the width."""
        lines, used = [first], len(self.left) + 2
        for place, (piece, text) in enumerate(zip(pieces, shown, strict=True)):
            used += len(text) + 1
            if used > width and place:
                lines.append(piece)
                used = len(text) + 4
            else:
                lines[-1] += " " + piece
        return lines


def aligned(equations: Sequence[Equation]) -> str:
    """LaTeX for mathematics mode, as MathJax and amsmath read it."""
    return "\\begin{aligned}\n" + " \\\\\n".join(equation.latex() for equation in equations) + "\n\\end{aligned}"


def column_factors(design: Design, atoms: Sequence[Atom]) -> list[str]:
    """What is multiplied together to make a column; `[f = a]` is 1 on the rows of that level and 0 elsewhere."""
    names = []
    for label, kind, index in atoms:
        variable = design.variables[label]
        if kind == INDICATOR:
            assert variable.levels is not None
            names.append(f"[{label} = {variable.levels[index]}]")
        else:
            suffix = variable.suffixes[index]
            names.append(label + suffix if kind == CONTRAST or not suffix else f"{label}[{suffix}]")
    return names


def _words(text: str) -> str:
    """Upright text. Special characters go in mathematics mode, since MathJax reads no escapes inside \\text."""
    runs = re.split(r"([\\{}$&#%_^~<>|])", visible(text))
    return "".join(_SYMBOLS.get(run, rf"\text{{{run}}}") for run in runs if run)


def _latex_number(x: float, digits: int) -> str:
    mantissa, _, exponent = format_number(x, digits).partition("e")
    return rf"{mantissa} \times 10^{{{int(exponent)}}}" if exponent else mantissa
