"""How the user spelt the arguments of a call, for `Call:` and `data:` lines."""

import ast
import builtins
import json
import linecache
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import islice
from types import CodeType, FrameType
from typing import Any

from pyreg.base.caller import user_frame
from pyreg.base.type_names import type_name

_LONGEST_SHOWN_LIST = 12
_SPELLINGS: dict[str, str] = {}
# The functions that are passed to others, and have a dot in R.
_DOTTED_IN_R = re.compile(
    r"contr_(treatment|sum|helmert|poly|SAS|sdif)|na_(omit|exclude|fail)|glm_control|inverse_gaussian"
)


def argument_texts(function_name: str, parameters: Mapping[str, Any]) -> dict[str, str]:
    """The text of each argument in the user's call of `function_name`, spelt as R would where it can be.

    `parameters` maps the function's parameters, in order, to their values. Where the source cannot be read, as in a
    plain REPL, a value is named by the user's variable that holds it. Every parameter gets a text.
    """
    written = written_arguments(function_name, tuple(parameters)) or {}
    return {name: written.get(name) or name_of(value) for name, value in parameters.items()}


def written_arguments(function_name: str, parameters: tuple[str, ...]) -> dict[str, str] | None:
    """The arguments that the user's source spells out, by parameter; None if the source cannot be read."""
    frame, _ = user_frame()
    found = _read_call(frame.f_code, frame.f_lasti)
    if found is None or found[0] != function_name:
        return None
    return dict(zip((name for name in parameters if name not in found[2]), found[1], strict=False)) | found[2]


def name_of(value: Any) -> str:
    """A literal for a small value, else the variable of the user's line that holds it, else its type."""
    if value is None or isinstance(value, str | bool | int | float):
        return _literal(value)
    frame, _ = user_frame()
    holder = next((name for name, held in _variables(frame) if held is value), None)
    if holder is None and type_name(value) == "Series" and isinstance(value.name, str):
        return _column_name(value, frame)
    return _r_spelling(holder or _describe(value))


def _variables(frame: FrameType) -> Iterator[tuple[str, Any]]:
    """The variables that the user's code mentions, with their values."""
    code, local = frame.f_code, frame.f_locals
    for name in (*code.co_varnames, *code.co_cellvars, *code.co_freevars, *code.co_names):
        yield name, local[name] if name in local else frame.f_globals.get(name)


def _column_name(column: Any, frame: FrameType) -> str:
    """`d$x` for a column of one of the user's frames. Arithmetic on a column keeps its name, so values must agree."""
    owners = [(name, held) for name, held in _variables(frame) if hasattr(type(held), "iloc") and held.ndim == 2]
    owners = [(name, held) for name, held in owners if column.name in held.columns]
    for name, held in owners:
        if hasattr(column, "iloc") and column.equals(held[column.name]):
            return f"{name}${_backticked(column.name)}"
    return "<Series>" if owners else str(column.name)


def _backticked(name: Any) -> str:
    return name if str(name).replace(".", "_").isidentifier() else f"`{name}`"


def spell_as(spellings: Mapping[str, str]) -> None:
    """From now on, quote these variables by the names that they have in R."""
    _SPELLINGS.update(spellings)
    _read_call.cache_clear()


def _r_spelling(name: str) -> str:
    if name[-1:] == "_" and hasattr(builtins, name[:-1]):
        return name[:-1]
    return name.replace("_", ".") if _DOTTED_IN_R.fullmatch(name) else _SPELLINGS.get(name, name)


def _describe(value: Any) -> str:
    if isinstance(value, dict) and len(value) <= _LONGEST_SHOWN_LIST:
        return "list(" + ", ".join(f"{_backticked(key)} = {name_of(item)}" for key, item in value.items()) + ")"
    if isinstance(value, list | tuple) and len(value) <= _LONGEST_SHOWN_LIST:
        return "c(" + ", ".join(map(name_of, value)) + ")"
    if hasattr(type(value), "as_code"):
        return str(value.as_code())
    return value.__name__ if callable(value) and hasattr(value, "__name__") else f"<{type_name(value)}>"


@lru_cache(maxsize=256)
def _read_call(code: CodeType, instruction: int) -> tuple[str, list[str], dict[str, str]] | None:
    """The called name, positional texts and keyword texts of the call at a bytecode offset."""
    first, last, start, end = next(islice(code.co_positions(), instruction // 2, None))
    lines = linecache.getlines(code.co_filename)
    if first is None or last is None or start is None or last > len(lines):
        return None
    span = [line.encode() for line in lines[first - 1 : last]]
    span[-1] = span[-1][:end]
    span[0] = span[0][start:]
    try:
        call = ast.parse(b"(" + b"".join(span) + b")", mode="eval").body
    except (SyntaxError, ValueError):
        return None
    if not isinstance(call, ast.Call) or any(isinstance(argument, ast.Starred) for argument in call.args):
        return None
    if any(keyword.arg is None for keyword in call.keywords):
        return None
    called = getattr(call.func, "id", None) or getattr(call.func, "attr", "")
    return called, [_spell(argument) for argument in call.args], {str(k.arg): _spell(k.value) for k in call.keywords}


def _spell(node: ast.expr) -> str:
    match node:
        case ast.Constant(value):
            return _literal(value)
        case ast.List(items) | ast.Tuple(items):
            return f"c({', '.join(map(_spell, items))})"
        case ast.Dict(keys, items) if all(isinstance(key, ast.Constant) for key in keys):
            names = (_backticked(getattr(key, "value", "")) for key in keys)
            return f"list({', '.join(f'{name} = {_spell(item)}' for name, item in zip(names, items, strict=True))})"
        case ast.Call(ast.Name(name), arguments, keywords) if all(keyword.arg for keyword in keywords):
            named = (f"{keyword.arg} = {_spell(keyword.value)}" for keyword in keywords)
            return f"{_r_spelling(name)}({', '.join([*map(_spell, arguments), *named])})"
        case ast.Subscript(ast.Name(frame), ast.Constant(str(column))):
            return f"{frame}${_backticked(column)}"
        case ast.Name(name):
            return _r_spelling(name)
    for part in ast.walk(node):
        # Values typed into new columns are data, which a fit that does not use them must not carry about.
        if isinstance(part, ast.Call) and getattr(part.func, "attr", None) == "assign":
            for keyword in part.keywords:
                if isinstance(keyword.value, ast.List) or isinstance(getattr(keyword.value, "value", None), str):
                    keyword.value = ast.Constant(...)
    return ast.unparse(node)


def _literal(value: Any) -> str:
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    if value is None or isinstance(value, bool):
        return {None: "NULL", True: "TRUE", False: "FALSE"}[value]
    return format(value, ".15g") if isinstance(value, float) else str(value)
