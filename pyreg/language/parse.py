"""Reading R expressions: one regular expression cuts tokens, and precedence climbing builds the tree."""

import re
from typing import NoReturn

from pyreg.base.errors import FormulaError, LimitError
from pyreg.language.syntax import (
    BINARY,
    CHAINED,
    COMPARISON,
    EMPTY,
    POWER,
    SPECIAL,
    UNARY,
    Call,
    Constant,
    IntegerLiteral,
    Missing,
    Name,
    Node,
)

MAX_DEPTH = 60

# \w lacks combining marks, which many scripts need, and has the typographic caret, which is an operator here.
LETTER = r"[^\Wˆ]|[.\u0300-\u036f\u0900-\u0eff]"
_TOKEN = re.compile(
    rf"""(?:[\s\u200b\ufeff]|\#[^\n]*)*+
    ( 0[xX][0-9a-fA-F]+L? | (?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?L?
    | (?:{LETTER})++(?::::?(?:{LETTER})++)?
    | "(?:[^"\\]|\\.)*+" | '(?:[^'\\]|\\.)*+' | `(?:[^`\\]|\\.)*+` | [“”„][^“”„"]*+[“”"] | [‘’][^‘’']*+[’']
    | %[^%\n]*+% | \*\* | \[\[ | <<?- | [<>=!]= | && | \|\| | . | \Z )""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(
    r"\\(x[0-9a-fA-F]{1,2}|[0-7]{1,3}|[uU]\{[0-9a-fA-F]{1,8}\}|u[0-9a-fA-F]{1,4}|U[0-9a-fA-F]{1,8}|.)", re.S
)
ESCAPED = dict(zip("ntrabfv", "\n\t\r\a\b\f\v", strict=True))

# Python's power, and what typesetting makes of R's operators.
RESPELLED = {
    **dict.fromkeys(["**", "ˆ"], "^"),
    **dict.fromkeys("−–—‐‑", "-"),
    **dict.fromkeys("∼˜～", "~"),
    **dict.fromkeys("∗×", "*"),
    "≤": "<=",
    "≥": ">=",
    "≠": "!=",
}
KEYWORDS = {
    "TRUE": Constant(True),
    "FALSE": Constant(False),
    "NULL": Constant(None),
    "Inf": Constant(float("inf")),
    "NaN": Constant(float("nan")),
    **{missing.value: Constant(missing) for missing in Missing},
}
_QUOTES = "\"'“”„‘’"
_POSTFIXES = frozenset(["(", "[", "[[", "$"])
_HINTS = {
    "=": "to compare, write ==",
    **dict.fromkeys(["<-", "<<-"], "R reads this as an assignment; to compare with a negative number, write x < -1"),
    "and": "write &",
    "or": "write |",
    "in": "write %in%",
    "if": "write ifelse(test, yes, no)",
    "%": "the remainder is %%",
    "{": "write I(...) around arithmetic",
    **dict.fromkeys(_QUOTES + "`", "this quote is never closed"),
}


def parse(text: str) -> Node:
    """The tree of one R expression."""
    parser = Parser(text)
    node = parser.expression(0)
    if parser.tokens[parser.at]:
        parser.fail()
    if len(parser.tokens) > MAX_DEPTH:
        check_depth(node)
    return node


def check_depth(node: Node) -> None:
    """Refuse a tree too deep for the functions that recurse over it."""
    level = [node]
    for _ in range(MAX_DEPTH + 1):
        level = [arg for part in level if isinstance(part, Call) for arg in part.args]
        if not level:
            return
    _too_deep()


def _too_deep() -> NoReturn:
    raise LimitError(f"the expression is nested more than {MAX_DEPTH} deep; compute part of it as a column first")


def _is_word(token: str) -> bool:
    first = token[:1]
    return first.isalpha() or first == "." or first == "_"


class Parser:
    """A reader of one expression. The porter extends it to statements."""

    __slots__ = ("at", "depth", "text", "tokens")

    def __init__(self, text: str) -> None:
        self.text, self.at, self.depth = text, 0, 0
        self.tokens: list[str] = _TOKEN.findall(text)
        if not text.isascii() or "**" in text:
            self.tokens = [RESPELLED.get(token, token) for token in self.tokens]

    def expression(self, floor: int) -> Node:
        """The longest expression whose operators bind tighter than `floor`."""
        self.depth += 1
        if self.depth > MAX_DEPTH + 1:
            _too_deep()
        tokens, left = self.tokens, self.operand()
        while True:
            operator = tokens[self.at]
            binds = BINARY.get(operator) or (SPECIAL if len(operator) > 1 and operator[0] == "%" else 0)
            if binds <= floor:
                self.depth -= 1
                return left
            self.at += 1
            args = [left, self.expression(binds - 1 if binds == POWER else binds)]
            while tokens[self.at] == operator and operator in CHAINED:
                self.at += 1
                args.append(self.expression(binds))
            if binds == COMPARISON and BINARY.get(tokens[self.at]) == COMPARISON:
                self.fail("join two comparisons with &")
            left = Call(operator, tuple(args), (None,) * len(args))

    def operand(self) -> Node:
        token = self.tokens[self.at]
        if token in UNARY:
            self.at += 1
            return Call(token, (self.expression(UNARY[token]),), (None,))
        node = self.atom(token)
        while self.tokens[self.at] in _POSTFIXES:
            node = self.postfix(node)
        return node

    def atom(self, token: str) -> Node:
        if token.isidentifier():
            self.at += 1
            return KEYWORDS.get(token) or Name(token)
        if token == "(":
            self.at += 1
            inner = self.expression(0)
            self.expect(")")
            return Call("(", (inner,), (None,))
        if token == "[":  # a Python list
            self.at += 1
            return Call("c", *self.arguments("]"))
        node = self.literal(token)
        self.at += 1
        return node

    def literal(self, token: str) -> Node:
        digit = token[1:2] if token[:1] == "." else token[:1]
        if digit.isdigit() and digit.isascii():
            return Constant(_number(token))
        if _is_word(token):
            if "::" in token and self.tokens[self.at + 1] != "(":
                return Name(token.rpartition(":")[2])
            return Name(token)
        if len(token) > 1 and token[0] in _QUOTES:
            return Constant(self.unquoted(token))
        if len(token) <= 2 or token[0] != "`":
            self.fail()
        return Name(self.unquoted(token))

    def postfix(self, node: Node) -> Node:
        opener = self.tokens[self.at]
        if opener == "(":
            if not isinstance(node, Name) or not _is_word(node.id):
                self.fail("only a function's name may come before '('; is an operator missing?")
            self.at += 1
            return Call(node.id, *self.arguments(")"))
        self.at += 1
        if opener == "$":
            return Call("$", (node, Name(self.label())), (None, None))
        args, names = self.arguments("]")
        if opener == "[[":
            self.expect("]")
        return Call(opener, (node, *(args or (EMPTY,))), (None, *(names or (None,))))

    def label(self) -> str:
        """The name of an argument or a field, which may be quoted."""
        token = self.tokens[self.at]
        node = Name(token) if token.isidentifier() else self.literal(token)
        label = node.id if isinstance(node, Name) else node.value if isinstance(node, Constant) else None
        if not isinstance(label, str) or not label:
            self.fail("a name should come here")
        self.at += 1
        return label

    def arguments(self, closer: str) -> tuple[tuple[Node, ...], tuple[str | None, ...]]:
        tokens = self.tokens
        args: list[Node] = []
        names: list[str | None] = []
        while args or tokens[self.at] != closer:
            name = None
            if tokens[self.at] not in ("", closer) and tokens[self.at + 1] == "=":
                name = self.label()
                self.at += 1
            names.append(name)
            args.append(EMPTY if tokens[self.at] in (",", closer) else self.expression(0))
            if tokens[self.at] != ",":
                break
            self.at += 1
        self.expect(closer)
        return tuple(args), tuple(names)

    def unquoted(self, token: str) -> str:
        try:
            return _ESCAPE.sub(_unescaped, token[1:-1])
        except (ValueError, OverflowError):
            self.fail("it has a backslash that starts no escape; write \\\\ for a backslash")

    def expect(self, closer: str) -> None:
        if self.tokens[self.at] != closer:
            self.fail(None if self.tokens[self.at] else f"a {closer!r} is missing")
        self.at += 1

    def fail(self, hint: str | None = None) -> NoReturn:
        token = self.tokens[self.at]
        start = list(_TOKEN.finditer(self.text))[self.at].start(1)
        hint = hint or _HINTS.get(token)
        if hint is None and self.at and token[:1].isalnum() and self.tokens[self.at - 1][-1].isalnum():
            hint = "an operator is missing, or a name with spaces or a leading digit needs `backticks`"
        before = ("..." if start > 60 else "") + self.text[max(start - 60, 0) : start]
        line = re.sub(r"\s", " ", before + self.text[start : start + 40])
        what = f"{token[:30]!r} at character {start + 1}" if token else "end"
        raise FormulaError(f"unexpected {what}{f' ({hint})' if hint else ''}:\n  {line}\n  {' ' * len(before)}^")


def _number(token: str) -> float | int:
    digits = token.removesuffix("L")
    if digits[:2] in ("0x", "0X"):
        number = float.fromhex(digits) if len(digits) < 250 else float("inf")
    else:
        number = float(digits)
    return IntegerLiteral(number) if digits != token and number.is_integer() and number < 2**31 else number


def _unescaped(match: re.Match[str]) -> str:
    code = match[1]
    if code in ESCAPED or code in "\\\"'` \n":
        return ESCAPED.get(code, code)
    character = chr(int(code, 8) if code[0].isdigit() else int(code[1:].strip("{}"), 16))
    character.encode()  # a lone surrogate is no character
    return character
