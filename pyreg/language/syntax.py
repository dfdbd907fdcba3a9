"""The tree of an R expression, and the precedence of R's operators.

A run of one left-associative operator is a single call: `a + b + c` has three arguments. So a long sum is a shallow
tree, and everything that walks trees may recurse.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum
from functools import wraps
from typing import Any, TypeVar

T = TypeVar("T")


class Missing(Enum):
    """R's spellings of NA."""

    LOGICAL = "NA"
    REAL = "NA_real_"
    INTEGER = "NA_integer_"
    CHARACTER = "NA_character_"


class IntegerLiteral(int):
    """A number written as `2L`."""


@dataclass(frozen=True, slots=True)
class Name:
    """A variable. The empty name is an argument left out, as in `x[, 1]`."""

    id: str


@dataclass(frozen=True, slots=True, eq=False)
class Constant:
    """A number, string, bool, `Missing`, or None for NULL."""

    value: Any

    def _identity(self) -> str:
        # By text, so that NaN equals itself and TRUE differs from 1.
        return repr(float(self.value) if type(self.value) is int else self.value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Constant) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())


@dataclass(frozen=True, slots=True)
class Call:
    """A function or operator with its arguments; `names` has one entry for each, None if it is positional."""

    function: str
    args: tuple["Node", ...]
    names: tuple[str | None, ...]
    # What `remembered` functions have found out about this tree.
    facts: dict[str, Any] = field(default_factory=dict, init=False, repr=False, compare=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return Call, (self.function, self.args, self.names)


Node = Name | Constant | Call

EMPTY = Name("")
DOT = Name(".")
CHAINED = frozenset(["+", "-", "*", "/", ":", "&", "|"])
COMPARISON, SPECIAL, POWER, POSTFIX = 5, 8, 11, 12
BINARY = {
    "~": 1,
    **dict.fromkeys(["|", "||"], 2),
    **dict.fromkeys(["&", "&&"], 3),
    **dict.fromkeys(["<", ">", "<=", ">=", "==", "!="], COMPARISON),
    **dict.fromkeys(["+", "-"], 6),
    **dict.fromkeys(["*", "/"], 7),
    ":": 9,
    "^": POWER,
}
UNARY = {"~": 1, "!": 4, "+": 10, "-": 10}


def remembered(function: Callable[[Node], T]) -> Callable[[Node], T]:
    """For a function of a tree alone, whose result cannot be changed. A loop fits one formula many times."""
    key = function.__name__

    @wraps(function)
    def recall(node: Node) -> T:
        if not isinstance(node, Call):
            return function(node)
        if key not in node.facts:
            node.facts[key] = function(node)
        return node.facts[key]

    return recall


def binary_precedence(function: str) -> int | None:
    """How tightly `function` binds between two operands, or None if it is no operator."""
    if len(function) > 1 and function[0] == "%" == function[-1]:
        return SPECIAL
    return BINARY.get(function)


def precedence(node: Node) -> int:
    """How tightly the outermost operator of `node` binds."""
    if not isinstance(node, Call) or not node.args:
        return POSTFIX
    found = UNARY.get(node.function) if len(node.args) == 1 else binary_precedence(node.function)
    return found or POSTFIX


def call(function: str, *args: Node) -> Call:
    """A call with positional arguments."""
    return Call(function, args, (None,) * len(args))


def chain(operator: str, operands: Iterable[Node]) -> Node:
    """One or more operands joined by a left-associative operator, in the parentheses that they need."""
    first, *rest = operands
    if not rest:
        return first
    binds = binary_precedence(operator) or POSTFIX
    if isinstance(first, Call) and first.function == operator and len(first.args) > 1 and operator in CHAINED:
        head = first.args
    else:
        head = (call("(", first) if precedence(first) < binds else first,)
    return call(operator, *head, *[call("(", node) if precedence(node) <= binds else node for node in rest])


def walk(node: Node) -> Iterator[Node]:
    """`node` and all within it, in reading order, without the field names of `d$x`."""
    pending = [node]
    while pending:
        node = pending.pop()
        yield node
        if isinstance(node, Call):
            pending.extend(node.args[:1] if node.function == "$" else node.args[::-1])


def variable_names(node: Node) -> list[str]:
    """The free variables of `node`, in order of first appearance."""
    if isinstance(node, Name):
        return [node.id] if node.id else []
    return list(_names(node)[0])


def function_names(node: Node) -> list[str]:
    """The functions that `node` calls by name, in order of first appearance; operators are left out."""
    return list(_names(node)[1])


@remembered
def _names(node: Node) -> tuple[tuple[str, ...], tuple[str, ...]]:
    parts = list(walk(node))
    variables = {part.id: None for part in parts if isinstance(part, Name) and part.id}
    called = {part.function: None for part in parts if isinstance(part, Call)}
    functions = (name for name in called if name not in ("(", "[", "[[", "$", "!") and not binary_precedence(name))
    return tuple(variables), tuple(functions)


def rewritten(node: Node, rule: Callable[[Node], Node]) -> Node:
    """`node` with `rule` applied to each of its parts, innermost first."""
    if isinstance(node, Call):
        node = Call(node.function, tuple(rewritten(arg, rule) for arg in node.args), node.names)
    return rule(node)
