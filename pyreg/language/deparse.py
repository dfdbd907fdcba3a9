"""Writing trees as R writes them, with its spacing and line breaks."""

import re
import sys

from pyreg.language.parse import ESCAPED, KEYWORDS
from pyreg.language.syntax import (
    CHAINED,
    COMPARISON,
    POSTFIX,
    POWER,
    UNARY,
    Call,
    Constant,
    IntegerLiteral,
    Missing,
    Name,
    Node,
    binary_precedence,
    precedence,
    remembered,
)
from pyreg.report.numbers import number_text

_RESERVED = frozenset([*KEYWORDS, "if", "else", "repeat", "while", "function", "for", "next", "break", "in"])
_SYNTACTIC = re.compile(r"(?![_0-9]|\.[0-9])(?:[^\Wˆ]|[.\u0300-\u036f\u0900-\u0eff])+")
_TIGHT = frozenset(["/", "^", ":", "%%", "%/%"])
_ESCAPES = {character: "\\" + letter for letter, character in ESCAPED.items()} | {"\\": "\\\\"}


@remembered
def deparse(node: Node) -> str:
    """`node` on one line. A name that needs backticks has them, as in the labels of terms."""
    if isinstance(node, Name):
        return name_text(node.id)
    return deparse_lines(node, sys.maxsize)[0]


def deparse_lines(node: Node, width: int = 60) -> list[str]:
    """`node` cut into lines at the first comma or spaced operator past `width`; a cut line ends in a space."""
    writer = _Writer(width)
    writer.node(node)
    return [*writer.lines, "".join(writer.pieces)]


def name_text(name: str) -> str:
    """`name`, in backticks unless R can read it bare."""
    if name.isascii() and name.isidentifier():
        bare = name[0] != "_"
    else:
        bare = not name or bool(_SYNTACTIC.fullmatch(name) and (name[0] == "." or name[0].isalpha()))
    return name if bare and name not in _RESERVED else _quoted(name, "`")


def _quoted(text: str, quote: str) -> str:
    escaped = "".join(_ESCAPES.get(c) or (f"\\{ord(c):03o}" if c < " " or c == "\x7f" else c) for c in text)
    return quote + escaped.replace(quote, "\\" + quote) + quote


def _constant_text(value: object) -> str:
    match value:
        case None:
            return "NULL"
        case bool():
            return "TRUE" if value else "FALSE"
        case str():
            return _quoted(value, '"')
        case Missing():
            return value.value
        case IntegerLiteral():
            return f"{int(value)}L"
    return "NaN" if value != value else number_text(float(value))  # type: ignore[arg-type]


class _Writer:
    def __init__(self, width: int) -> None:
        self.width, self.used, self.indent = width, 0, 0
        self.lines: list[str] = []
        self.pieces: list[str] = []

    def write(self, text: str) -> None:
        self.pieces.append(text)
        self.used += len(text) if text.isascii() else len(text.encode(errors="replace"))  # R counts bytes

    def may_break(self, indented: bool) -> bool:
        """Start a new line if this one is full. Returns whether the construct being written has indented by now."""
        if self.used <= self.width:
            return indented
        self.indent += not indented
        self.lines.append("".join(self.pieces))
        self.pieces, self.used = [], 0
        self.write("    " * min(self.indent, 4) + "  " * max(self.indent - 4, 0))
        return True

    def node(self, node: Node, parenthesised: bool = False) -> None:
        if parenthesised:
            self.write("(")
        if isinstance(node, Name):
            self.write(name_text(node.id))
        elif isinstance(node, Constant):
            self.write(_constant_text(node.value))
        else:
            self.call(node)
        if parenthesised:
            self.write(")")

    def call(self, node: Call) -> None:
        function, args = node.function, node.args
        binds = binary_precedence(function)
        if function == "(" and len(args) == 1:
            self.node(args[0], parenthesised=True)
        elif function in UNARY and len(args) == 1:
            self.write(function)
            self.operand(args[0], UNARY[function])
        elif binds and (len(args) == 2 or (len(args) > 2 and function in CHAINED)):
            self.operation(node, binds)
        elif function == "$":
            self.node(args[0], precedence(args[0]) < POSTFIX)
            self.write("$")
            self.node(args[1])
        elif function in ("[", "[["):
            self.node(args[0], precedence(args[0]) < POSTFIX)
            self.arguments(function, args[1:], node.names[1:], "]" * len(function))
        else:
            qualified = re.fullmatch(r"([A-Za-z][\w.]*:::?)([A-Za-z][\w.]*)", function) if "::" in function else None
            self.arguments((function if qualified else name_text(function)) + "(", args, node.names, ")")

    def operand(self, node: Node, binds: int) -> None:
        """What follows an operator. A prefix operator there needs no parentheses: `2^-1`, `a == !b`."""
        self.node(node, isinstance(node, Call) and len(node.args) > 1 and precedence(node) < binds)

    def operation(self, node: Call, binds: int) -> None:
        first, *rest = node.args
        self.node(first, precedence(first) < binds + (binds in (POWER, COMPARISON)))
        tight = node.function in _TIGHT
        for operand in rest:
            self.write(node.function if tight else f" {node.function} ")
            indented = not tight and self.may_break(False)
            self.operand(operand, binds + (binds != POWER))
            self.indent -= indented

    def arguments(self, opener: str, args: tuple[Node, ...], names: tuple[str | None, ...], closer: str) -> None:
        self.write(opener)
        indented = False
        for position, arg in enumerate(args):
            if position:
                self.write(", ")
                indented = self.may_break(indented)
            if names and (name := names[position]):
                self.write(name_text(name) + " = ")
            self.node(arg)
        self.indent -= indented
        self.write(closer)
