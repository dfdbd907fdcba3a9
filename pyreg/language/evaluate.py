"""Evaluating R expressions by walking the tree. Only the table of built-ins and the caller's functions can run."""

import math
import string
from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base import hooks
from pyreg.base.arguments import did_you_mean
from pyreg.base.caller import OutOfReach
from pyreg.base.errors import DataError, FormulaError
from pyreg.language import objects
from pyreg.language.builtin import BUILTINS, Site, clock_key, match_arguments, plain_name
from pyreg.language.deparse import deparse
from pyreg.language.environment import Environment, Sample, UnknownVariable
from pyreg.language.formulaic import stateful
from pyreg.language.functions import codings, factors, groups, indexing
from pyreg.language.syntax import EMPTY, Call, Constant, Missing, Name, Node, call
from pyreg.report.arrays import RVector
from pyreg.values import times
from pyreg.values.convert import foreign_as_pandas, length, to_value
from pyreg.values.kinds import Factor, Logical, Matrix, Text, Value

_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
CONSTANTS = {
    **dict.fromkeys(["pi", "np.pi", "math.pi"], np.pi),
    **dict.fromkeys(["np.e", "math.e"], math.e),
    **dict.fromkeys(["np.inf", "math.inf"], np.inf),
    **dict.fromkeys(["np.nan", "math.nan"], np.nan),
    **dict.fromkeys(["T", "True"], True),
    **dict.fromkeys(["F", "False"], False),
    "None": None,
    "letters": tuple(string.ascii_lowercase),
    "LETTERS": tuple(string.ascii_uppercase),
    "month.name": _MONTHS,
    "month.abb": tuple(month[:3] for month in _MONTHS),
}
_EXTRACTORS = ("$", "[", "[[")
_SECONDS = "<seconds>"  # no text parses to this call: it lets partitions agree on the unit of a time
_ON_OBJECTS = frozenset([*objects.SIZES, *objects.LABELS, _SECONDS])
# These take a function's name as an argument, which must not be looked up as a variable.
_QUOTING = {"C": codings.quote_coding, "reorder": groups.quote_statistic, "ave": groups.quote_statistic}


def evaluate(node: Node, env: Environment) -> Value:
    """The value of `node`."""
    if isinstance(node, Name):
        return _converted(_find(node.id, env), node, env)
    with np.errstate(all="ignore"):
        found = _object(node, env)
    if found is None:
        raise FormulaError(f"{deparse(node)} is NULL, so it has no values")
    return _converted(found, node, env)


def evaluate_argument(node: Node, env: Environment) -> Value | None:
    """The value of `node` as a function receives it: None for NULL, and a factor in the levels of the fit."""
    with np.errstate(all="ignore"):
        return _value(node, env)


def is_rowwise(node: Node, columns: Collection[str] | None = None) -> bool:
    """Whether each row of `node` follows from that row and what was learned, so that it can run on partitions.

    A name that is not one of `columns` counts as a constant; by default, any name may be a column.
    """
    return not _is_fixed(node, columns) and _is_local(node, columns)


def _is_local(node: Node, columns: Collection[str] | None) -> bool:
    if not isinstance(node, Call) or _is_fixed(node, columns):
        return True
    name = plain_name(node.function)
    if name in _EXTRACTORS:
        whole_columns = name != "[" or (len(node.args) > 2 and node.args[1] == EMPTY)
        return whole_columns and _is_local(node.args[0], columns)
    kind = BUILTINS[name].kind if name in BUILTINS else None
    passes_rows = kind in ("rowwise", "summary") or (name == "c" and len(node.args) == 1)
    if name in ("%in%", "is.element", "match") and not all(_is_fixed(arg, columns) for arg in node.args[1:]):
        return False
    return passes_rows and all(_is_local(arg, columns) for arg in node.args)


def _is_fixed(node: Node, columns: Collection[str] | None) -> bool:
    """Whether `node` is the same on every partition, as `1:3` and `seq(min(x), max(x), 5)` are."""
    if isinstance(node, Name):
        return node.id not in columns if columns is not None else node.id in CONSTANTS or not node.id
    if isinstance(node, Constant):
        return True
    known = BUILTINS.get(plain_name(node.function))
    if known is not None and known.kind == "summary":
        return all(_is_local(arg, columns) for arg in node.args)
    return (known is not None or node.function in _EXTRACTORS) and all(_is_fixed(arg, columns) for arg in node.args)


def _value(node: Node, env: Environment) -> Value | None:
    if isinstance(node, Constant):
        return _constant(node.value)
    if isinstance(node, Call) and (name := _builtin_name(node, env)):
        return _call(name, node, env)
    found = _object(node, env)
    if found is None:
        return None
    value = _converted(found, node, env)
    return factors.in_fitted_levels(value, node, env) if env.frozen or isinstance(value, Factor | Text) else value


def _constant(constant: Any) -> Value | None:
    if constant is None:
        return None
    if isinstance(constant, str):
        return Text(np.zeros(1, np.intp), (constant,))
    if constant is Missing.CHARACTER:
        return Text(np.full(1, -1), ())
    if isinstance(constant, bool) or constant is Missing.LOGICAL:
        return Logical(np.array([-1 if constant is Missing.LOGICAL else constant], np.int8))
    return np.array([np.nan if isinstance(constant, Missing) else constant], float)


def _find(name: str, env: Environment) -> Any:
    try:
        found = env.lookup(name)
    except KeyError:
        if name not in CONSTANTS:
            raise UnknownVariable(name) from None
        return CONSTANTS[name]
    if isinstance(found, OutOfReach):
        own = name.replace(".", "_")
        raise DataError(
            f"{name!r} is out of reach: Python does not keep a variable of the enclosing {found.owner} that is named"
            f" only inside quotes. Give it to the inner function, as in `lambda {own}={own}: ...`"
        )
    return CONSTANTS[name] if name in CONSTANTS and callable(found) else foreign_as_pandas(found)


def _converted(found: Any, node: Node, env: Environment) -> Value:
    """`found` as a value; times are counted in the unit that they had at the fit."""
    if type(found) in (np.ndarray, RVector) and found.ndim == 1 and found.dtype.kind in "fi":
        env.longest = max(env.longest, len(found))
        return np.asarray(found, float)
    if isinstance(found, Logical | Matrix):
        value: Value = found
    else:
        value = to_value(found, node.id if isinstance(node, Name) else _text(node))
    env.longest = max(env.longest, length(value))
    if isinstance(value, Text) and env.frozen and (clock := env.learned.get(clock_key(node))):
        return clock.seconds(value, _text(node)) / clock.unit
    native = hooks.bare_array(found) if isinstance(found, pd.Series) else found
    if not isinstance(value, np.ndarray) or value is native or (read := times.read_times(native)) is None:
        return value
    seconds, in_seconds = read

    def learner(sample: Sample) -> times.Clock:
        return in_seconds._replace(unit=times.DAY) if all(sample.map(times.whole_days)) else in_seconds

    return seconds / env.learn(clock_key(node), learner, (call(_SECONDS, node),), (seconds,)).unit


def _text(node: Node) -> str:
    return deparse(node)[:200]


def _object(node: Node, env: Environment) -> Any:
    """`node` before conversion, so that it may be a frame, a dict or a fit."""
    if isinstance(node, Name):
        return _find(node.id, env) if node.id else None
    if isinstance(node, Constant) or _builtin_name(node, env):
        return _value(node, env)
    if node.function not in _EXTRACTORS:
        return _call_own(node, env)
    owner = _object(node.args[0], env)
    if node.function == "$" and isinstance(node.args[1], Name):
        return objects.field(owner, node.args[1].id, _text(node.args[0]))
    site = Site(node.function, node, env, [None, *_positional_values(node.args[1:], env)])
    if isinstance(owner, Mapping):
        return objects.field(owner, site.string(site.args[1], "the name"), _text(node.args[0]))
    return indexing.extract(site, owner)


def _positional_values(nodes: tuple[Node, ...], env: Environment) -> list[Value | None]:
    outer, env.positional = env.positional, True
    try:
        return [_value(node, env) for node in nodes]
    finally:
        env.positional = outer


def _builtin_name(node: Call, env: Environment) -> str | None:
    if node.function in env.functions and objects.is_homemade(env.functions[node.function]):
        return None
    name = plain_name(node.function)
    return name if name in BUILTINS or name in _ON_OBJECTS else None


def _call(name: str, node: Call, env: Environment) -> Value | None:
    if name in _ON_OBJECTS:
        return _describe(name, node, env)
    known = BUILTINS[name]
    if known.kind == "summary" and env.frozen and (key := deparse(node)) in env.learned:
        return env.learned[key]
    if known.kind == "positional":
        args = _positional_values(node.args, env)
    else:
        args = [_value(arg, env) for arg in (_QUOTING[name](node) if name in _QUOTING else node.args)]
    site = Site(name, node, env, args)
    positional, named = match_arguments(known.function, site)
    return known.function(site, *positional, **named)


def _describe(name: str, node: Call, env: Environment) -> Value | None:
    if len(node.args) != 1:
        raise FormulaError(f"in {_text(node)}: {name}() takes one argument")
    if name == _SECONDS:
        return times.seconds_of(_object(node.args[0], env))
    if name in objects.LABELS:
        return objects.labels(name, _object(node.args[0], env), _text(node.args[0]))
    key = deparse(node)
    if env.frozen and not env.positional and key in env.learned:
        return env.learned[key]
    size = objects.size(name, _object(node.args[0], env), _text(node.args[0]))
    if not env.frozen and not env.positional:
        env.learned[key] = size
    return size


def _call_own(node: Call, env: Environment) -> Any:
    function, pairs = _own_function(node, env), zip(node.names, node.args, strict=True)
    arguments = [(label, objects.python_argument(_object(arg, env), _is_fixed(arg, None))) for label, arg in pairs]
    if getattr(function, "__is_stateful_transform__", False):
        function = partial(stateful.with_state, function, env, deparse(node))
    return objects.call_python(function, arguments, _text(node))


def _own_function(node: Call, env: Environment) -> Callable[..., Any]:
    name = node.function
    function = env.functions.get(name) or env.functions.get(name.rpartition(":")[2].replace(".", "_"))
    if function is not None:
        return function
    if name in stateful.TRANSFORMS:
        return stateful.transform(name)
    if name == "~":
        raise FormulaError(f"{_text(node)} is a formula, where a value is needed")
    near = did_you_mean(name[:100], [*BUILTINS, *stateful.TRANSFORMS, *objects.SIZES, *objects.LABELS, *env.functions])
    raise FormulaError(f"there is no function {name!r} for formulas{near or '; define it in Python first'}")
