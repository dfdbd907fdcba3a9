"""Scalar loops that run as plain Python while that is quicker than loading a compiler, and under numba after."""

import sys
import time
from collections.abc import Callable
from functools import cache, cached_property
from math import inf
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar

import numpy as np

F = TypeVar("F", bound=Callable[..., Any])
# About the time that numba takes to load, in turns of an interpreted loop.
INTERPRETED_STEPS = 60_000
# What may be interpreted in place of a first compilation: the numbers in one call's arrays, and the seconds in all.
_INTERPRETED_CELLS, _INTERPRETED_SECONDS = 20_000, 3.0

_helpers: list[Callable[..., Any]] = []


def helper(function: F) -> F:
    """Mark a function that a `Loop` calls. It must be in the loop's file, whose date numba's cache checks."""
    _helpers.append(function)
    return function


class Loop:
    """A function written in the subset of Python that numba compiles. Both forms give the same numbers."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._steps = 0

    def sized(self, steps: int) -> Callable[..., Any]:
        """The form to use for a call that will turn its loop about `steps` times."""
        self._steps += steps
        return self._function if self._steps <= INTERPRETED_STEPS else _compile(self._function)


def kernel(function: F, **options: Any) -> F:
    """`function` under numba, compiled on its first call, cached on disk, and free of the interpreter's lock.

    Where numba is not installed it runs as it is, and is as quiet about overflow and division by zero.
    """
    if not has_compiler():
        return np.errstate(all="ignore")(function)
    import numba

    try:
        return numba.njit(cache=True, nogil=True, error_model="numpy", **options)(function)
    except RuntimeError:  # no folder is writable, so there is no cache
        return numba.njit(nogil=True, error_model="numpy", **options)(function)


class SlowToCompile:
    """A `kernel` that takes seconds to compile. Until numba has it on disk, small work runs as plain Python.

    The two forms may differ by rounding, so the compiled one is used whenever it costs no wait.
    """

    _seconds = 0.0
    _announced = False

    def __init__(self, function: Any) -> None:
        self._kernel = function
        self._ready = not hasattr(function, "py_func") or _is_on_disk(function)

    def __call__(self, *args: Any) -> Any:
        if not self._ready:
            if SlowToCompile._seconds < _INTERPRETED_SECONDS and _cells(args) <= _INTERPRETED_CELLS:
                started = time.thread_time()
                result = self._interpreted(*args)
                SlowToCompile._seconds += time.thread_time() - started
                return result
            self._ready, SlowToCompile._seconds = True, inf
            if not SlowToCompile._announced:
                SlowToCompile._announced = True
                kept = "; later runs reuse it" if self._kernel.stats.cache_path else ""
                print(f"pyreg is compiling its solver, which takes a few seconds{kept}", file=sys.stderr)
        return self._kernel(*args)

    @cached_property
    def _interpreted(self) -> Callable[..., Any]:
        """The function in a copy of its module, where the kernels that it calls are plain too."""
        function = self._kernel.py_func
        names = dict(function.__globals__)
        for name, value in function.__globals__.items():
            if hasattr(value, "py_func"):
                names[name] = FunctionType(value.py_func.__code__, names)
        return np.errstate(all="ignore")(FunctionType(function.__code__, names))


def _is_on_disk(function: Any) -> bool:
    if not (folder := function.stats.cache_path):
        return False
    source = Path(function.py_func.__code__.co_filename)
    indices = Path(folder).glob(
        f"{source.stem}.{function.__name__}-*.py{sys.version_info[0]}{sys.version_info[1]}*.nbi"
    )
    return any(index.stat().st_mtime >= source.stat().st_mtime for index in indices)


def _cells(value: Any) -> int:
    return sum(map(_cells, value)) if isinstance(value, tuple) else np.size(value)


@cache
def has_compiler() -> bool:
    try:
        import numba  # noqa: F401
    except ImportError:
        return False
    return True


@cache
def _compile(function: Callable[..., Any]) -> Callable[..., Any]:
    for each in _helpers if has_compiler() else ():
        _register(each)
    return kernel(function)


@cache
def _register(function: Callable[..., Any]) -> None:
    from numba.extending import register_jitable

    register_jitable(error_model="numpy")(function)
