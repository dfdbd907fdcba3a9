"""The expression parser, extended to R's statements, with their comments and positions.

Control flow and assignment are calls, as in R: `if`, `for`, `while`, `repeat`, `{`, `<-` and `<<-`. A `function` has
its parameters as named arguments, then its body. A call of anything but a name is `()` with the callee first.
"""

import re
from bisect import bisect_right
from dataclasses import dataclass, field
from typing import NoReturn

from pyreg.base.errors import FormulaError, LimitError
from pyreg.language.parse import KEYWORDS, LETTER, MAX_DEPTH, RESPELLED, Parser
from pyreg.language.syntax import BINARY, COMPARISON, EMPTY, POWER, SPECIAL, UNARY, Call, Constant, Name, Node, call

MAX_HEIGHT = 100  # of a tree, in which a pipeline is as high as it is long

_TOKEN = re.compile(
    rf"""\#[^\n]* | [rR](["'])(-*+)(?:\(.*?(?:\)\2\1|\Z)|\[.*?(?:\]\2\1|\Z)|\{{.*?(?:\}}\2\1|\Z))
    | 0[xX][0-9a-fA-F]+L? | (?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?[Li]?
    | (?:{LETTER})++(?::::?(?:(?:{LETTER})++|`[^`]++`))?
    | "(?:[^"\\]|\\.)*+"? | '(?:[^'\\]|\\.)*+'? | `(?:[^`\\]|\\.)*+`? | [“”„][^“”„"]*+[“”"] | [‘’][^‘’']*+[’']
    | %[^%\n]*+% | \*\* | \[\[ | <<?- | ->>? | \|> | := | [<>=!]= | && | \|\| | [^\s\u200b\ufeff]""",
    re.VERBOSE | re.DOTALL,
)
_CLOSED = re.compile(r"""(["'`])(?:(?!\1)[^\\]|\\.)*+\1""", re.DOTALL)
_HELP, _EQUALS, _LEFT, _RIGHT = -4, -3, -2, -1
_BINDS = {"?": _HELP, "=": _EQUALS, "<-": _LEFT, "<<-": _LEFT, ":=": _LEFT, "->": _RIGHT, "->>": _RIGHT}
_BINDS |= {**BINARY, "|>": SPECIAL}
_LOWEST = _HELP - 1
_ASSIGNS = {"=": "<-", "->": "<-", "->>": "<<-"}


@dataclass
class Script:
    """Statements, and where in `text` each node and comment lies."""

    text: str
    first_line: int = 1
    statements: list[Node] = field(default_factory=list)
    comments: list[tuple[int, str]] = field(default_factory=list)
    spans: dict[int, tuple[int, int, Node]] = field(default_factory=dict)  # holding a node keeps its id its own

    def __post_init__(self) -> None:
        self._breaks = [found.end() for found in re.finditer("\n", self.text)]

    def line(self, position: int) -> int:
        return self.first_line + bisect_right(self._breaks, position)

    def span(self, node: Node) -> tuple[int, int] | None:
        """None for a node that was not read but made."""
        found = self.spans.get(id(node))
        return found and found[:2]


def read_statements(text: str, first_line: int = 1) -> Script:
    """The statements of R code that starts at `first_line` of its file."""
    script = Script(text, first_line)
    parser = _ScriptParser(script)
    script.statements = parser.statements("")
    for statement in script.statements:
        level = [statement]
        for _ in range(MAX_HEIGHT):
            if not (level := [arg for part in level if isinstance(part, Call) for arg in part.args]):
                break
        else:
            line = script.line(script.spans[id(statement)][0])
            raise LimitError(f"line {line}: the statement has over {MAX_HEIGHT} levels of calls; split it")
    return script


class _ScriptParser(Parser):
    def __init__(self, script: Script) -> None:
        self.script, self.text, self.at, self.depth = script, script.text, 0, 0
        self.tokens, self.starts, self.ends = [], [], []
        self.in_brackets = False  # where a line break ends nothing
        for found in _TOKEN.finditer(script.text):
            if found[0][0] == "#":
                script.comments.append((found.start(), found[0].rstrip()))
            else:
                self.tokens.append(RESPELLED.get(found[0], found[0]))
                self.starts.append(found.start())
                self.ends.append(found.end())
        self.tokens += ["", ""]
        self.starts += [len(script.text.rstrip())] * 2

    def starts_line(self) -> bool:
        return self.at > 0 and self.text.find("\n", self.ends[self.at - 1], self.starts[self.at]) >= 0

    def next(self) -> str:
        """The token that goes on with the expression, if any does."""
        return "" if not self.in_brackets and self.starts_line() else self.tokens[self.at]

    def placed(self, node: Node, first: int) -> Node:
        self.script.spans[id(node)] = (self.starts[first], self.ends[self.at - 1], node)
        return node

    def statements(self, closer: str) -> list[Node]:
        outer, self.in_brackets = self.in_brackets, False
        found = []
        while (token := self.tokens[self.at]) != closer:
            if token == ";":
                self.at += 1
                continue
            if not token:
                self.fail("a '}' is missing")
            found.append(self.expression(_LOWEST))
            if self.next() not in ("", ";", closer):
                self.fail()
        self.in_brackets = outer
        return found

    def expression(self, floor: int) -> Node:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            line = self.script.line(self.starts[self.at])
            raise LimitError(f"line {line}: the code is nested more than {MAX_DEPTH} deep")
        floor = floor or _EQUALS  # an argument may hold `<-`, but its `=` names it
        first, left = self.at, self.operand()
        while True:
            operator = self.next()
            binds = _BINDS.get(operator) or (SPECIAL if len(operator) > 1 and operator[0] == "%" else _LOWEST)
            if binds <= floor:
                self.depth -= 1
                return left
            self.at += 1
            args = [left, self.expression(binds - 1 if binds in (POWER, _LEFT, _EQUALS) else binds)]
            while self.next() == operator and operator in ("+", "-", "*", "&", "|"):
                self.at += 1
                args.append(self.expression(binds))
            if binds == COMPARISON and BINARY.get(self.next()) == COMPARISON:
                self.fail("join two comparisons with &")
            left = self.placed(call(_ASSIGNS.get(operator, operator), *args[:: -1 if binds == _RIGHT else 1]), first)

    def operand(self) -> Node:
        first, token = self.at, self.tokens[self.at]
        if token in UNARY or token == "?":
            self.at += 1
            return self.placed(call(token, self.expression(UNARY.get(token, _HELP))), first)
        if token in ("if", "for", "while", "repeat", "function", "\\"):
            self.at += 1
            return self.placed(self.control(token), first)
        node = self.placed(self.atom(token), first)
        while self.next() in ("(", "[", "[[", "$", "@"):
            node = self.placed(self.postfix(node), first)
        return node

    def control(self, word: str) -> Node:
        if word == "repeat":
            return call(word, self.expression(_HELP))
        if word in ("function", "\\"):
            self.expect("(")
            args, names = self.arguments(")")
            given = list(zip(args, names, strict=True))
            if not all(name or (isinstance(arg, Name) and arg.id) for arg, name in given):
                self.fail("a function's parameters should be names")
            labels = [name or arg.id for arg, name in given]  # type: ignore[union-attr]
            defaults = [arg if name else EMPTY for arg, name in given]
            return Call("function", (*defaults, self.expression(_HELP)), (*labels, None))
        self.expect("(")
        head: list[Node] = []
        if word == "for":
            head.append(Name(self.label()))
            self.expect("in")
        head += [self.bracketed(), self.expression(_HELP)]
        if word == "if" and self.tokens[self.at] == "else":
            self.at += 1
            head.append(self.expression(_HELP))
        return call(word, *head)

    def bracketed(self) -> Node:
        outer, self.in_brackets = self.in_brackets, True
        inner = self.expression(_LOWEST)
        self.expect(")")
        self.in_brackets = outer
        return inner

    def atom(self, token: str) -> Node:
        if token in ("else", "in"):
            self.fail()
        if token not in ("(", "{", "break", "next", *KEYWORDS):
            node = self.literal(token)
            self.at += 1
            return node
        self.at += 1
        if token == "(":
            return call("(", self.bracketed())
        if token == "{":
            block = call("{", *self.statements("}"))
            self.at += 1
            return block
        return Constant(KEYWORDS[token].value) if token in KEYWORDS else call(token)

    def literal(self, token: str) -> Node:
        if raw := re.match(r"""[rR](["'])(-*)[(\[{]""", token):
            if not token.endswith(raw[2] + raw[1]) or len(token) < 2 * raw.end() - 1:
                self.fail("this quote is never closed")
            return Constant(token[raw.end() : 1 - raw.end()])
        if token[:1] in ("'", '"', "`") and not _CLOSED.fullmatch(token):
            self.fail("this quote is never closed")
        if re.fullmatch(r"\.?[0-9].*i", token):
            return call("complex", super().literal(token[:-1]))
        return Name(token.replace("`", "")) if "::" in token and token[0].isalpha() else super().literal(token)

    def postfix(self, node: Node) -> Node:
        opener = self.tokens[self.at]
        if opener not in ("(", "@"):
            return super().postfix(node)
        self.at += 1
        if opener == "@":
            return call("@", node, Name(self.label()))
        args, names = self.arguments(")")
        name = node.id if isinstance(node, Name) else node.value if isinstance(node, Constant) else None
        if not isinstance(name, str) or not name:
            return Call("()", (node, *args), (None, *names))
        return Call(name, args, names)

    def arguments(self, closer: str) -> tuple[tuple[Node, ...], tuple[str | None, ...]]:
        outer, self.in_brackets = self.in_brackets, True
        found = super().arguments(closer)
        self.in_brackets = outer
        return found

    def fail(self, hint: str | None = None) -> NoReturn:
        token, start = self.tokens[self.at], self.starts[self.at]
        left = max(self.text.rfind("\n", 0, start) + 1, start - 60)
        shown = re.sub(r"\s", " ", self.text[left : start + 40].partition("\n")[0])
        what = repr(token[:30]) if token else "end"
        raise FormulaError(
            f"line {self.script.line(start)}: unexpected {what}{f' ({hint})' if hint else ''}:\n"
            f"  {shown}\n  {' ' * (start - left)}^"
        )
