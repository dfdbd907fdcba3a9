"""The table of R's functions, and what their definitions share: argument matching, checks, recycling."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from inspect import CO_VARARGS
from typing import Any, NoReturn, TypeVar

import numpy as np

from pyreg.base.arguments import did_you_mean
from pyreg.base.arrays import Floats
from pyreg.base.errors import DataError, DataWarning, FormulaError, LimitError, warn
from pyreg.language.deparse import deparse
from pyreg.language.environment import Environment, Sample
from pyreg.language.syntax import Call, Constant, Node
from pyreg.values import times
from pyreg.values.convert import as_numbers, length, strings_of, take
from pyreg.values.kinds import Logical, Matrix, Text, Value

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Value])
_WIDEST = 30  # a made matrix may have this many times the cells of the longest vector


@dataclass(frozen=True, slots=True)
class Builtin:
    """`function(site, ...)` has R's parameters with `_` for `.`; an argument left out or NULL takes the default.

    `kind` is "rowwise" if each row's result needs only that row and what was learned, "summary" if the whole result
    is learned, "positional" if the arguments count rows, and "whole" otherwise.
    """

    function: Callable[..., Value]
    kind: str


BUILTINS: dict[str, Builtin] = {}


def builtin(*names: str, kind: str = "rowwise") -> Callable[[F], F]:
    """Enter the decorated function in the table."""

    def enter(function: F) -> F:
        BUILTINS.update(dict.fromkeys(names, Builtin(function, kind)))
        return function

    return enter


def plain_name(function: str) -> str:
    """R's name for `splines::bs`, `np.log` or `as_factor`."""
    if function in BUILTINS:
        return function
    name = function.rpartition("::")[2].removeprefix(":")
    prefix, _, rest = name.partition(".")
    if prefix in ("np", "numpy", "math") and rest:
        return _NUMPY_NAMES.get(rest, rest)
    return name if name in BUILTINS else name.removesuffix("_").replace("_", ".")


_NUMPY_NAMES = {
    **{f"arc{name}": f"a{name}" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "tan2")},
    "ceil": "ceiling",
    "where": "ifelse",
    "maximum": "pmax",
    "minimum": "pmin",
    "isnan": "is.na",
    "power": "^",
    "pow": "^",
    "absolute": "abs",
    "fabs": "abs",
    "square": "np.square",
    "cbrt": "np.cbrt",
    # These differ from R's, which keep the order and divide by n - 1: never swap one for the other.
    "unique": "np.unique",
    "var": "np.var",
    "std": "np.std",
}


class Site:
    """One call being evaluated: its tree, its environment and its evaluated arguments (None for NULL)."""

    __slots__ = ("args", "env", "name", "node")

    def __init__(self, name: str, node: Call, env: Environment, args: list[Value | None]) -> None:
        self.name, self.node, self.env, self.args = name, node, env, args

    def __str__(self) -> str:
        text = deparse(self.node)
        return text if len(text) < 200 else text[:200] + "..."

    def fail(self, message: str) -> NoReturn:
        raise DataError(f"in {self}: {message}")

    def warn(self, message: str) -> None:
        warn(f"in {self}: {message}", DataWarning)

    def node_of(self, value: Value) -> Node:
        """The argument that gave `value`; the whole call for a partial result of a chain."""
        return next((node for node, arg in zip(self.node.args, self.args, strict=True) if arg is value), self.node)

    def learn(self, learner: Callable[[Sample], T], *values: Value) -> T:
        """What `learner` finds in all rows of the arguments `values`, or found at the fit."""
        return self.env.learn(deparse(self.node), learner, tuple(map(self.node_of, values)), values)

    def numbers(self, value: Value) -> Floats:
        """An argument as a vector of numbers."""
        if isinstance(value, np.ndarray):
            return value
        what = "" if isinstance(value, Logical) else f"in {self}: {deparse(self.node_of(value))[:200]!r}"
        return as_numbers(value, what)

    def cells(self, value: Value) -> Floats:
        """An argument as numbers; a matrix is read down its columns."""
        return value.values.ravel("F") if isinstance(value, Matrix) else self.numbers(value)

    def number(self, value: Value | None, name: str, default: float = np.nan) -> float:
        if value is None:
            return default
        numbers = self.numbers(value)
        if len(numbers) != 1 or not np.isfinite(numbers[0]):
            self.fail(f"{name} should be one finite number")
        return float(numbers[0])

    def count(self, value: Value | None, name: str, default: int = 0, least: int = 0) -> int:
        number = self.number(value, name, default)
        if value is not None and number < least:
            self.fail(f"{name} should be at least {least}")
        return int(number)

    def flag(self, value: Value | None, name: str, default: bool = False) -> bool:
        if value is None:
            return default
        if isinstance(value, Text) or length(value) != 1 or np.isnan(self.numbers(value)[0]):
            self.fail(f"{name} should be TRUE or FALSE")
        return bool(self.numbers(value)[0])

    def string(self, value: Value | None, name: str, default: str = "") -> str:
        if value is None:
            return default
        if not isinstance(value, Text) or len(value.codes) != 1 or value.codes[0] < 0:
            self.fail(f"{name} should be one string")
        return value.levels[value.codes[0]]

    def strings(self, value: Value, name: str) -> list[str]:
        strings = strings_of(value)
        if None in strings:
            self.fail(f"{name} should have no missing value")
        return strings  # type: ignore[return-value]

    def check_size(self, rows: float, columns: float = 1) -> None:
        """Refuse a result that is too large, before it is made."""
        if not (rows <= self.env.longest and rows * columns <= _WIDEST * self.env.longest and columns <= 10_000):
            size = f"{rows:.3g} values" if columns == 1 else f"{rows:.3g} rows by {min(columns, 1e300):.3g} columns"
            raise LimitError(f"{self} would make {size}, which is past pyreg's limit")

    def common_length(self, values: Sequence[Value]) -> int:
        """The length that R recycles `values` to."""
        lengths = [length(value) for value in values]
        n = max(lengths) if all(lengths) else 0
        if n and any(n % each for each in lengths):
            self.fail(f"the lengths differ: {', '.join(map(str, lengths))}")
        return n

    def recycled(self, *values: Value) -> list[Any]:
        """`values` at one length, except that a single value is left for NumPy to broadcast."""
        n = self.common_length(values)
        return [value if length(value) == 1 else stretched(value, n) for value in values]

    def clock(self, value: Value) -> times.Clock | None:
        """How an argument counts time; None if it is no time."""
        return _clock(self.node_of(value), self.env) if isinstance(value, np.ndarray) else None


def clock_key(node: Node) -> str:
    """Where the clock of a variable is kept among what is learned."""
    return "clock of " + deparse(node)


def _clock(node: Node, env: Environment) -> times.Clock | None:
    if isinstance(node, Call) and node.args:
        name = plain_name(node.function)
        if name in ("as.Date", "as.POSIXct"):
            return times.Clock(times.DAY if name == "as.Date" else 1.0)
        if name in ("(", "I", "min", "max", "mean", "median", "c", "unique", "sort"):
            return _clock(node.args[0], env)
        if name in ("+", "-") and len(node.args) == 2:  # a time that is moved is a time; a difference is a duration
            clocks = list(filter(None, (_clock(arg, env) for arg in node.args)))
            if len(clocks) < 2:
                return next(iter(clocks), None)
            unit = min(clock.unit for clock in clocks)
            moment = [clock for clock in clocks if not clock.is_duration]
            return moment[0]._replace(unit=unit) if len(moment) == 1 else times.Clock(unit, is_duration=True)
        if name not in ("$", "[", "[["):
            return None
    return env.learned.get(clock_key(node)) if env.learned and not isinstance(node, Constant) else None


def stretched(value: Value, n: int) -> Value:
    """`value` repeated or cut to `n` rows."""
    return value if length(value) == n else take(value, np.arange(n) % max(length(value), 1))


def match_arguments(function: Callable[..., Value], site: Site) -> tuple[list[Any], dict[str, Any]]:
    """Python's arguments for an R call: by exact name, then by a name's beginning, then by position."""
    borrowed = getattr(function, "parameters_of", None)  # a public function, which has no `site`
    code, defaults = (borrowed or function).__code__, (borrowed or function).__defaults__
    leading = code.co_varnames[borrowed is None : code.co_argcount]
    trailing = code.co_varnames[code.co_argcount : code.co_argcount + code.co_kwonlyargcount]
    has_dots = code.co_flags & CO_VARARGS
    named: dict[str, Any] = {}
    rest = site.args
    if any(site.node.names):
        rest = []
        exact = {name.replace(".", "_") for name in site.node.names if name}
        for name, arg in zip(site.node.names, site.args, strict=True):
            parameter = name and _parameter(name.replace(".", "_"), leading, trailing, exact)
            if parameter in named:
                raise FormulaError(f"in {site}: {name} is given twice")
            if parameter:
                named[parameter] = arg
            elif name and not (has_dots and site.name in ("c", "cbind", "poly", "polym", "interaction")):
                near = did_you_mean(name, [known.replace("_", ".") for known in leading + trailing])
                raise FormulaError(f"in {site}: {site.name}() has no argument {name!r}{near}")
            else:
                rest.append(arg)
    unnamed = iter(rest)
    args = [named.pop(name) if name in named else next(unnamed, None) for name in leading]
    extra = [arg for arg in unnamed if arg is not None]
    if extra and not has_dots:
        raise FormulaError(f"in {site}: too many arguments; {site.name}() takes {', '.join(leading) or 'none'}")
    for name, arg in zip(leading[: len(leading) - len(defaults or ())], args, strict=False):
        if arg is None:
            raise FormulaError(f"in {site}: the argument {name.replace('_', '.')!r} is missing or NULL")
    return args + extra, named


def _parameter(name: str, leading: tuple[str, ...], trailing: tuple[str, ...], exact: set[str]) -> str | None:
    for spelling in (name, name + "_"):
        if spelling in leading or spelling in trailing:
            return spelling
    started = [parameter for parameter in leading if parameter.startswith(name) and parameter not in exact]
    return started[0] if len(started) == 1 else None
