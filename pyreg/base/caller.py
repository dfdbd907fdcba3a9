"""Finding the user's frame: its variables serve formulas, and its line takes the warnings."""

import functools
import gc
import os
import sys
from collections import ChainMap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from inspect import CO_NESTED, CO_OPTIMIZED
from itertools import pairwise
from types import CodeType, FrameType, FunctionType, GeneratorType
from typing import Any

_PACKAGE_FOLDER = os.path.dirname(os.path.dirname(__file__)) + os.sep

# functools stands between pyreg's own frames in a dispatch or a cached property.
_NOT_THE_USER = (_PACKAGE_FOLDER, functools.__file__)
_COMPREHENSIONS = ("<listcomp>", "<dictcomp>", "<setcomp>", "<genexpr>")
_MOST_REMEMBERED = 256
# By the id of some code, as equal code may lie in different functions; holding the code keeps its id its own.
_nestings: dict[int, list[CodeType]] = {}


@dataclass(frozen=True, slots=True)
class OutOfReach:
    """Stands for a variable of the enclosing function `owner` that Python has not kept, and hides a global."""

    owner: str


class _CallerNames(ChainMap[str, Any]):
    def __getitem__(self, name: str) -> Any:
        value = super().__getitem__(name)
        return float(value) if isinstance(value, float) else value  # what which_max gives would pass for a function


def user_frame() -> tuple[FrameType, int]:
    """The nearest frame outside pyreg, and its `stacklevel` as seen from this function's caller."""
    frame, depth = sys._getframe(1), 1
    while frame.f_code.co_filename.startswith(_NOT_THE_USER) and frame.f_back is not None:
        frame, depth = frame.f_back, depth + 1
    return frame, depth


def user_scope() -> Mapping[str, Any]:
    """The variables that the user's line can see, without builtins. Copy what you need; do not keep it."""
    return scope_of(user_frame()[0])


def scope_of(frame: FrameType) -> Mapping[str, Any]:
    return _CallerNames(frame.f_locals, *_enclosing_scopes(frame), frame.f_globals)


def _enclosing_scopes(frame: FrameType) -> Iterator[dict[str, Any]]:
    """Python gives an inner function only the variables that its code names, not those named inside quotes."""
    code = frame.f_code
    if not (code.co_flags & CO_NESTED or _is_in_function(code) or code.co_name in _COMPREHENSIONS):
        return
    callers = [caller for caller in _callers(frame) if caller.f_globals is frame.f_globals]
    nesting = _nesting(frame, callers)
    for inner, outer in pairwise(nesting):
        is_function = outer.co_flags & CO_OPTIMIZED
        if is_function or outer.co_name == "<module>" or inner.co_name in _COMPREHENSIONS:
            running = [caller for caller in callers if caller.f_code is outer]
            if maker := _maker(frame, inner, running):
                yield maker.f_locals
        if is_function:
            yield dict.fromkeys((*outer.co_varnames, *outer.co_cellvars), OutOfReach(outer.co_name))
    if _is_in_function(nesting[-1]):  # that function was deleted, so any name may have been its own
        unknown = OutOfReach(nesting[-1].co_qualname.partition(".")[0])
        yield {name: unknown for name, value in list(frame.f_globals.items()) if not callable(value)}


def _is_in_function(code: CodeType) -> bool:
    return ">." in code.co_qualname


def _callers(frame: FrameType) -> Iterator[FrameType]:
    while frame.f_back is not None:
        frame = frame.f_back
        yield frame


def _maker(frame: FrameType, inner: CodeType, running: list[FrameType]) -> FrameType | None:
    """Of the `running` calls of a function, the one that made `inner`, within which `frame` runs, if that is plain."""
    shared = {name: value for name, value in frame.f_locals.items() if name in frame.f_code.co_freevars}

    def may_have_made(call: FrameType) -> bool:
        code, own = call.f_code, call.f_locals
        arguments = (own.get(name) for name in code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])
        was_given = any(_code_of(argument) is inner for argument in arguments)
        return not was_given and all(own.get(name, shared[name]) is shared[name] for name in shared)

    return next(filter(may_have_made, running), None)


def _code_of(value: Any) -> CodeType | None:
    if isinstance(value, GeneratorType):
        return value.gi_code
    return value.__code__ if isinstance(value, FunctionType) else None


def _nesting(frame: FrameType, callers: list[FrameType]) -> list[CodeType]:
    """The frame's code, then each piece of code that it is written in, as far out as can be found."""
    code = frame.f_code
    if (nesting := _nestings.get(id(code))) is None:
        nesting = max((_path(caller.f_code, code) for caller in callers), key=len, default=[]) or [code]
        if _is_in_function(nesting[-1]):
            functions = (found for found in gc.get_referrers(frame.f_globals) if isinstance(found, FunctionType))
            nesting = max([nesting, *(_path(function.__code__, code) for function in functions)], key=len)
        if len(_nestings) >= _MOST_REMEMBERED:
            _nestings.clear()
        _nestings[id(code)] = nesting
    return nesting


def _path(outer: CodeType, code: CodeType) -> list[CodeType]:
    """From `code` out to `outer`; empty if it does not lie within."""
    if outer is code:
        return [code]
    paths = (_path(inner, code) for inner in outer.co_consts if isinstance(inner, CodeType))
    return next(([*path, outer] for path in paths if path), [])
