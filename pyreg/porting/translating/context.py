"""The state of a translation, and the meaning of a name or a constant at some point of the script."""

import builtins
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from pyreg.io.datasets import SHIPPED
from pyreg.language.syntax import EMPTY, Call, Constant, Missing, Name, Node
from pyreg.porting.reading.statements import Script
from pyreg.porting.runtime.names import identifier
from pyreg.porting.translating.catalogue import catalogue, home_of, kind_of_data
from pyreg.porting.translating.exports import (
    exported,
    fields_of,
    function_named,
    is_helper,
    member_kind,
    result_kind,
    signature_of,
)
from pyreg.porting.translating.kinds import (
    COUNT,
    FLAG,
    NUMBER,
    TEXT,
    UNKNOWN,
    Kind,
    Py,
    Unportable,
    new_frame,
    quote,
)
from pyreg.porting.translating.survey import Survey
from pyreg.porting.writing.ported import Port

Rule = Callable[["Context", Call], Py]
RULES: dict[str, Rule] = {}  # by R's name for the function; "" serves all others

NUMPY = {
    **{name: name for name in ["trunc", "expm1", "tan", "sinh", "cosh", "tanh"]},
    "asin": "arcsin",
    "acos": "arccos",
    "atan": "arctan",
    "atanh": "arctanh",
    "atan2": "arctan2",
    "is.finite": "isfinite",
    "is.infinite": "isinf",
    "is.nan": "isnan",
}
TIBBLE = "as_tibble"
_CONSTANTS = {
    "T": Py("True", FLAG.but(complete=True)),
    "F": Py("False", FLAG.but(complete=True)),
    "pi": Py("np.pi", COUNT),
    "letters": Py('c(*"abcdefghijklmnopqrstuvwxyz")', Kind("array", "text", complete=True)),
    "LETTERS": Py('c(*"ABCDEFGHIJKLMNOPQRSTUVWXYZ")', Kind("array", "text", complete=True)),
    "month.name": Py("c(*calendar.month_name[1:])", Kind("array", "text")),
    ".Machine": Py('{"double.eps": 2.0**-52, "integer.max": 2**31 - 1}', Kind("list")),
    "month.abb": Py('c(*"Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split())', Kind("array", "text")),
}


def rule(*functions: str) -> Callable[[Rule], Rule]:
    def register(translate: Rule) -> Rule:
        RULES.update(dict.fromkeys(functions, translate))
        return translate

    return register


class Double(float):
    """A constant that is written as a float even if it is whole."""


@dataclass(frozen=True)
class Mask:
    """A frame whose columns are in scope. With `bare`, they are written as variables, as plotnine wants them."""

    frame: Py
    bare: bool = False
    columns_first: bool = True


class Context:
    def __init__(self, survey: Survey) -> None:
        self.survey, self.script = survey, Script("")
        self.variables: dict[str, Kind] = {}
        self.locals: list[set[str]] = []  # of the functions being defined, innermost last
        self.packages = ["datasets"]
        self.attached: list[tuple[str, Kind]] = []
        self.mask: Mask | None = None
        self.dot: Py | None = None  # what `.` stands for in a pipe
        self.missing_is_false = False  # in a condition that picks rows
        self.loads: list[str] = []  # lines that must come before the statement at the top level
        self.before: list[str] = []  # and before the statement at hand
        self.imports: dict[str, set[str]] = {}
        self.used_helper = self.draws = self.in_condition = self.in_loop = False
        self.depth = 0  # of blocks
        self.returned: list[Kind] = []  # by the function being defined
        self.defaults: dict[str | None, Node] = {}  # of its parameters
        self.changes: Counter[str] = Counter()  # how often each variable has been assigned
        self.displayed: tuple[list[str], list[str]] = ([], [])  # the last result, as a script and a notebook show it
        self.tally = Port()

    @contextmanager
    def setting(self, **values: Any) -> Iterator[None]:
        old = {name: getattr(self, name) for name in values}
        vars(self).update(values)
        try:
            yield
        finally:
            vars(self).update(old)

    def value(self, node: Node) -> Py:
        if isinstance(node, Constant):
            return self._constant(node)
        if isinstance(node, Name):
            return self.variable(node.id)
        function = node.function.rpartition("::")[2]
        is_own = node.function in self.variables and self.variables[function].shape == "function"
        translate = RULES[""] if is_own else RULES.get(function, RULES[""])
        if function != node.function:
            node = Call(function, node.args, node.names)
        if self.missing_is_false and function not in ("&", "|", "(", "<", ">", "<=", ">=", "=="):
            with self.setting(missing_is_false=False):
                return translate(self, node)
        return translate(self, node)

    def vector(self, node: Node) -> Py:
        """The value, fit for arithmetic."""
        found = self.value(node)
        return Py(f"c({found})", Kind("array", found.kind.type)) if found.kind.shape == "sequence" else found

    def helper(self, name: str) -> str:
        self.used_helper = True
        return self.imported("pyreg.porting.helpers", name)

    def imported(self, module: str, name: str) -> str:
        self.imports.setdefault(module, set()).add(name)
        return name

    def as_r(self, value: Py) -> Py:
        return Py(f"{self.helper('R')}({value})", value.kind)

    def function(self, name: str) -> Py | None:
        """What stands for one of R's functions."""
        if found := function_named(name):
            function = exported()[found]
            if is_helper(found):
                self.helper(found)
            return Py(found, Kind("function", cls=signature_of(function), returns=result_kind(function)))
        return Py(f"np.{NUMPY[name]}", Kind("function")) if name in NUMPY else None

    def source(self, node: Node) -> str:
        span = self.script.span(node)
        return self.script.text[span[0] : span[1]] if span else ""

    def _constant(self, node: Constant) -> Py:
        value = node.value
        if value is None or value is Missing.CHARACTER:
            return Py("None")
        if isinstance(value, bool):
            return _CONSTANTS["T" if value else "F"]
        if isinstance(value, str):
            return Py(quote(value), TEXT)
        if isinstance(value, Missing) or not math.isfinite(value):
            return Py("np.inf" if value == math.inf else "np.nan", NUMBER)
        if isinstance(value, Double):
            return Py(repr(value), COUNT)
        is_whole, written = value == int(value) and value < 2**53, self.source(node)
        text = written if re.fullmatch(r"[1-9][\d.]*e-?\d+", written) else repr(int(value) if is_whole else value)
        return Py(text, COUNT.but(positive=is_whole and value > 0 and "e" not in text))

    def variable(self, name: str) -> Py:
        if not name:
            raise Unportable("an argument is left empty")
        if name == ".Last.value":
            raise Unportable("Python keeps no last value; give that result a name")
        if name == "." and self.dot:
            return self.dot
        package, _, name = name.replace(":::", "::").rpartition("::") if "::" in name[1:-1] else ("", "", name)
        if package:
            if name not in catalogue().get(package, ()) and (function := self.function(name)):
                return function
            return Py(self.data_call(name, package), kind_of_data(name, package))
        if self.mask and (column := self._masked(name, self.mask)):
            return column
        return self.unmasked(name) or self._guessed(name)

    def _masked(self, name: str, mask: Mask) -> Py | None:
        frame, own = mask.frame, self.variables.get(name)
        if own and not mask.columns_first:
            return None
        if name == ".data" and not mask.bare:
            return frame
        if frame.kind.shape == "object":
            is_field = identifier(name) in fields_of(frame.kind.cls)
            return (
                frame.then(f".{identifier(name)}", member_kind(frame.kind.cls, identifier(name))) if is_field else None
            )
        if name not in frame.kind.columns:
            is_function = (
                own.shape == "function"
                if own
                else name in ("mean", "sd", "sum", "median") or name in (".", "...", ".Machine")
            )
            if frame.kind.all_columns or is_function or (name in ("T", "F", "pi") and not own):
                return None
            if not mask.columns_first and (self.unmasked(name) or (function_named(name) and not is_helper(name))):
                return None
            if own and not mask.bare:  # only the data can tell whether a column hides the variable
                return frame.then(f".get({quote(name)}, {self.survey.name(name)})")
        kind = frame.kind.column(name)
        if mask.bare and identifier(name) != name:
            return Py(f"locals()[{name!r}]", kind)  # plotnine has the columns there
        return Py(name, kind) if mask.bare else frame.then(f"[{quote(name)}]", kind)

    def unmasked(self, name: str) -> Py | None:
        """A variable, an attached column or a data set, in R's order of search."""
        if name in self.variables:
            return Py(self.survey.name(name), self.variables[name])
        for depth, (_, frame) in enumerate(reversed(self.attached)):
            if name in frame.columns:
                is_sure = all(later.all_columns for _, later in self.attached[len(self.attached) - depth :])
                return Py(self._attached_name(name), frame.column(name) if is_sure else UNKNOWN)
        if self.locals and name in self.survey.assignments and not home_of(name, self.packages):
            return Py(self.survey.name(name))  # a function may use what is assigned after it
        if name in _CONSTANTS:
            return _CONSTANTS[name]
        if package := home_of(name, self.packages):
            self.loads.append(self.load(name, package))
            return self.unmasked(name)
        return None

    def _attached_name(self, name: str) -> str:
        """As `attach` spells it."""
        text = identifier(name)
        return text + "_" * (hasattr(builtins, text) or (text in exported() and not is_helper(text)))

    def _guessed(self, name: str) -> Py:
        may_be_column = is_helper(name) and any(not frame.all_columns for _, frame in self.attached)
        if not may_be_column and (function := self.function(name) or self._operator(name)):
            return function
        if name in ("...", ".") or re.fullmatch(r"\.\.\d+", name):
            raise Unportable(f"{name} is not ported here")
        if any(not frame.all_columns for _, frame in self.attached):
            return Py(self._attached_name(name))
        strangers = [package for package in reversed(self.packages) if package not in catalogue()]
        if strangers and name not in self.survey.assignments.keys() - self.survey.mentioned:
            self.loads.append(self.load(name, *strangers))
            return Py(self.survey.name(name), self.variables[name])
        return Py(self.survey.name(name))  # the reader's own, perhaps

    def _operator(self, name: str) -> Py | None:
        """As in Reduce(`+`, x)."""
        if name not in ("+", "-", "*", "/", "^", "[", "[["):
            return None
        names = ("x", "y")
        body = Call(name, tuple(map(Name, names)), (None,) * len(names))
        with self.setting(mask=None):
            return self.value(Call("function", (*[EMPTY] * len(names), body), (*names, None)))

    def data_call(self, name: str, *packages: str) -> str:
        if len(packages) > 1:
            return f"{self.helper('find_data')}({', '.join(map(quote, [name, *packages]))})"
        is_first = packages[0] == home_of(name, list(SHIPPED)[::-1]) == "datasets"
        return f"data({quote(name)})" if is_first else f"data({quote(name)}, package={quote(packages[0])})"

    def load(self, name: str, *packages: str) -> str:
        """The line that loads a data set from one of these packages."""
        self.variables[name] = kind_of_data(name, packages[0]) if len(packages) == 1 else new_frame()
        text = self.data_call(name, *packages)
        return f"{self.survey.name(name)} = {f'{self.helper(TIBBLE)}({text})' if self.variables[name].tibble else text}"


def plain(node: Node) -> Node:
    """Without parentheses, or braces round a single expression."""
    while isinstance(node, Call) and node.function in ("(", "{") and len(node.args) == 1:
        node = node.args[0]
    return node


def is_call(node: Node, *functions: str) -> bool:
    return isinstance(node, Call) and node.function.rpartition("::")[2] in functions


def literal(node: Node | None) -> Any:
    """The number, text or flag that is written, else None."""
    node = node and plain(node)
    if isinstance(node, Call) and node.function == "-" and len(node.args) == 1:
        number = literal(node.args[0])
        return -number if isinstance(number, int | float) else None
    if isinstance(node, Name):
        return {"T": True, "F": False}.get(node.id)
    value = node.value if isinstance(node, Constant) else None
    return int(value) if isinstance(value, float) and value.is_integer() else value


def texts(node: Node | None) -> list[str] | None:
    """The strings of `"a"` or `c("a", "b")`."""
    if isinstance(node, Call) and (node.function != "c" or any(node.names) or not node.args):
        return None
    values = [literal(arg) for arg in (node.args if isinstance(node, Call) else [node])]
    return values if all(isinstance(value, str) for value in values) else None


def label(node: Node | None) -> str:
    """A name, given bare or in quotes."""
    found = node.id if isinstance(node, Name) else literal(node)
    if not isinstance(found, str) or not found:
        raise Unportable("a name is computed here")
    return found


def arguments(node: Call, *names: str, rest: bool = False) -> dict[str, Node]:
    """The arguments by R's `names`, matched as R does. Any other is refused, or with `rest` kept under its name."""
    found: dict[str, Node] = {}
    for name, arg in zip(node.names, node.args, strict=True):
        if name:
            begun = [name] if name in names else [each for each in names if each.startswith(name) and not rest]
            if len(begun) != 1 and not rest:
                raise Unportable(f"{node.function}({name}=) is not ported")
            found[begun[0] if begun else name] = arg
    free = [name for name in names if name not in found]
    given = [arg for name, arg in zip(node.names, node.args, strict=True) if not name]
    if len(given) > len(free):
        raise Unportable(f"{node.function} is not ported with so many arguments")
    return _Arguments(found | dict(zip(free, given, strict=False)))


class _Arguments(dict[str, Node]):
    def __missing__(self, name: str) -> Node:
        raise Unportable(f"the argument {name} is missing")
