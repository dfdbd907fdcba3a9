"""Evaluating R expressions by walking the tree. Only the table of built-ins and the caller's functions can run."""

import string
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import did_you_mean
from pyreg.base.errors import DataError, FormulaError, PyregError
from pyreg.formula import times
from pyreg.formula.builtin import BUILTINS, Site, match_arguments, plain_name
from pyreg.formula.convert import length, to_python, to_value
from pyreg.formula.deparse import deparse
from pyreg.formula.environment import Environment, Sample, UnknownVariable
from pyreg.formula.functions import factors, indexing
from pyreg.formula.syntax import EMPTY, Call, Constant, Missing, Name, Node, call
from pyreg.formula.values import Factor, Logical, Matrix, Text, Value

_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
CONSTANTS = {
    **dict.fromkeys(["pi", "np.pi", "math.pi"], np.pi),
    **dict.fromkeys(["np.e", "math.e"], np.e),
    **dict.fromkeys(["np.inf", "math.inf"], np.inf),
    **dict.fromkeys(["np.nan", "math.nan"], np.nan),
    "T": True,
    "True": True,
    "F": False,
    "False": False,
    "None": None,
    "letters": tuple(string.ascii_lowercase),
    "LETTERS": tuple(string.ascii_uppercase),
    "month.name": _MONTHS,
    "month.abb": tuple(month[:3] for month in _MONTHS),
}
_EXTRACTORS = ("$", "[", "[[")
_SIZES = ("length", "nrow", "NROW", "ncol", "NCOL")
_SECONDS = "<seconds>"  # no text parses to this call: it lets partitions agree on the unit of a time


def evaluate(node: Node, env: Environment) -> Value:
    """The value of `node`."""
    if isinstance(node, Name):
        return _converted(_find(node.id, env), node, env)
    with np.errstate(all="ignore"):
        if isinstance(node, Call) and not _builtin_name(node):
            return _converted(_object(node, env), node, env)
        value = _value(node, env)
    if value is None:
        raise FormulaError(f"{deparse(node)} is NULL, so it has no values")
    return value


def evaluate_argument(node: Node, env: Environment) -> Value | None:
    """The value of `node` as a function receives it: None for NULL, and a factor in the levels of the fit."""
    with np.errstate(all="ignore"):
        return _value(node, env)


def is_rowwise(node: Node) -> bool:
    """Whether each row of `node` follows from that row and what was learned, so that it can run on partitions."""
    if not isinstance(node, Call):
        return True
    name = plain_name(node.function)
    if name in ("[", "[["):
        whole_columns = name == "[[" or (len(node.args) > 2 and node.args[1] == EMPTY)
        return (whole_columns and is_rowwise(node.args[0])) or _is_fixed(node)
    if name not in BUILTINS:
        return name == "$" and is_rowwise(node.args[0])
    if BUILTINS[name].kind in ("rowwise", "summary") or name == "c":
        return all(map(is_rowwise, node.args))
    return _is_fixed(node)


def _is_fixed(node: Node) -> bool:
    """Whether `node` is the same on every partition, as `1:3` and `seq(min(x), max(x), 5)` are."""
    if not isinstance(node, Call):
        return isinstance(node, Constant) or node == EMPTY or node.id in CONSTANTS
    known = BUILTINS.get(plain_name(node.function))
    if known is not None and known.kind == "summary":
        return is_rowwise(node)
    return (known is not None or node.function == "[") and all(map(_is_fixed, node.args))


def _value(node: Node, env: Environment) -> Value | None:
    if isinstance(node, Constant):
        return _constant(node.value)
    if isinstance(node, Call) and (name := _builtin_name(node)):
        return _call(name, node, env)
    found = None if node == EMPTY else _object(node, env)
    if found is None:
        return None
    value = _converted(found, node, env)
    env.longest = max(env.longest, length(value))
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
    return CONSTANTS[name] if name in CONSTANTS and callable(found) else found


def _converted(found: Any, node: Node, env: Environment) -> Value:
    """`found` as a value; times are counted in the unit that they had at the fit."""
    value = to_value(found, node.id if isinstance(node, Name) else deparse(node))
    if isinstance(value, Text) and env.frozen and (unit := env.learned.get("unit of " + deparse(node))):
        return times.parse_times(value, deparse(node)) / unit
    if not isinstance(value, np.ndarray) or value is found:
        return value
    native = found._values if isinstance(found, pd.Series) else found
    if native is value or (seconds := times.seconds_of(native)) is None:
        return value
    return seconds / env.learn("unit of " + deparse(node), _time_unit, (call(_SECONDS, node),), (seconds,))


def _time_unit(sample: Sample) -> float:
    return times.DAY if all(sample.map(times.whole_days)) else 1.0


def _object(node: Node, env: Environment) -> Any:
    """`node` before conversion, so that it may be a frame, a dict or a fit."""
    if isinstance(node, Name):
        return _find(node.id, env)
    if not isinstance(node, Call) or _builtin_name(node):
        return _value(node, env)
    if node.function not in _EXTRACTORS:
        return _call_own(node, env)
    owner, what = _object(node.args[0], env), deparse(node.args[0])
    if node.function == "$":
        return _field(owner, node.args[1].id, what)  # type: ignore[union-attr]
    site = Site(node.function, node, env, [None, *_positional_values(node.args[1:], env)])
    if isinstance(owner, Mapping):
        return _field(owner, site.string(site.args[1], "the name"), what)
    return indexing.extract(site, owner)


def _field(owner: Any, name: str, what: str) -> Any:
    if isinstance(owner, Mapping) or hasattr(owner, "column_names") or hasattr(type(owner), "columns"):
        names = list(owner if isinstance(owner, Mapping) else getattr(owner, "column_names", None) or owner.columns)
        for label in names:
            if str(label) == name:
                return owner[label]
        raise DataError(f"{what!r} has no column {name!r}{did_you_mean(name, names)}")
    attribute = name.replace(".", "_")
    is_record = isinstance(owner, SimpleNamespace) or type(owner).__module__.startswith("pyreg.")
    if is_record and not attribute.startswith("_") and not isinstance(owner, Logical | Text | Factor | Matrix):
        field = getattr(owner, attribute, None)
        if field is not None and not callable(field):
            return field
    raise DataError(f"{what!r} has no field {name!r}; '$' takes a column of a frame or dict, or a field of a fit")


def _positional_values(nodes: tuple[Node, ...], env: Environment) -> list[Value | None]:
    outer, env.positional = env.positional, True
    try:
        return [_value(node, env) for node in nodes]
    finally:
        env.positional = outer


def _builtin_name(node: Call) -> str | None:
    name = plain_name(node.function)
    return name if name in BUILTINS or name in _SIZES or name == _SECONDS else None


def _call(name: str, node: Call, env: Environment) -> Value | None:
    if name in _SIZES:
        return _size(name, node, env)
    if name == _SECONDS:
        return times.seconds_of(_object(node.args[0], env))
    known = BUILTINS[name]
    if known.kind == "summary" and env.frozen and (key := deparse(node)) in env.learned:
        return env.learned[key]
    if known.kind == "positional":
        args = _positional_values(node.args, env)
    else:
        args = [_value(arg, env) for arg in (factors.quoted_contrasts(node) if name == "C" else node.args)]
    site = Site(name, node, env, args)
    positional, named = match_arguments(known.function, site)
    return known.function(site, *positional, **named)


def _size(name: str, node: Call, env: Environment) -> Value:
    if len(node.args) != 1:
        raise FormulaError(f"in {deparse(node)}: {name}() takes one argument")
    key = deparse(node)
    if env.frozen and not env.positional and key in env.learned:
        return env.learned[key]
    found = _object(node.args[0], env)
    if isinstance(found, pd.DataFrame):
        shape, size = found.shape, found.shape[1]
    else:
        value = np.empty(0) if found is None else to_value(found, deparse(node.args[0]))
        shape = value.values.shape if isinstance(value, Matrix) else (length(value), 1)
        size = shape[0] * shape[1]
    result = np.array([size if name == "length" else shape[name.lower() == "ncol"]], float)
    if not env.frozen and not env.positional:
        env.learned[key] = result
    return result


def _call_own(node: Call, env: Environment) -> Any:
    """Call one of the caller's functions, with arrays for vectors and Python scalars for single constants."""
    name = node.function
    function = env.functions.get(name) or env.functions.get(name.rpartition(":")[2].replace(".", "_"))
    if function is None:
        if name == "~":
            raise FormulaError(f"{deparse(node)} is a formula, where a value is needed")
        near = did_you_mean(name, [*BUILTINS, *_SIZES, *env.functions])
        raise FormulaError(f"there is no function {name!r} for formulas{near or '; define it in Python first'}")
    pairs = [(label, _own_argument(arg, env)) for label, arg in zip(node.names, node.args, strict=True)]
    named = {label.replace(".", "_"): arg for label, arg in pairs if label}
    try:
        result = function(*[arg for label, arg in pairs if not label], **named)
    except PyregError:
        raise
    except Exception as error:
        raise DataError(f"{deparse(node)} failed with {type(error).__name__}: {error}") from error
    if result is None:
        raise DataError(f"{deparse(node)} returned None; it should return one value for each row")
    return result


def _own_argument(node: Node, env: Environment) -> Any:
    found = _object(node, env)
    if isinstance(found, pd.Series | pd.DataFrame):
        return found.copy()
    if not isinstance(found, np.ndarray | Logical | Text | Factor | Matrix):
        return found
    converted = to_python(found)
    if _is_fixed(node) and isinstance(converted, np.ndarray) and converted.shape == (1,):
        item = converted.tolist()[0]
        return int(item) if isinstance(item, float) and item.is_integer() else item
    return converted
