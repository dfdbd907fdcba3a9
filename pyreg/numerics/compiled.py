"""Scalar loops that run as plain Python while that is quicker than loading a compiler, and under numba after."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

import numpy as np

F = TypeVar("F", bound=Callable[..., Any])
# About the time that numba takes to load, in turns of an interpreted loop.
INTERPRETED_STEPS = 60_000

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
