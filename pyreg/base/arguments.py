"""Checks that many functions make of their arguments."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial, wraps
from math import inf
from numbers import Real
from types import NoneType, UnionType
from typing import Any, TypeVar, cast

import numpy as np

from pyreg.base.errors import ArgumentError, UnsupportedError

F = TypeVar("F", bound=Callable[..., Any])


def match_option(name: str, value: object, choices: Sequence[str]) -> str:
    """The choice that `value` spells or, as in R, unambiguously abbreviates."""
    if isinstance(value, str):
        if value in choices:
            return value
        started = [choice for choice in choices if value and choice.startswith(value)]
        if len(started) == 1:
            return started[0]
    raise ArgumentError(f"{name}={value!r} should be one of {quoted(choices)}")


def check_probability(name: str, value: Any) -> float:
    """`value` as a number strictly between 0 and 1, such as a confidence level."""
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        raise ArgumentError(f"{name}={value!r} should be a number between 0 and 1, such as 0.95")
    return float(value)


def check_count(name: str, value: Any, least: int = 1) -> int:
    """`value` as a whole number; 10.0 counts, as it does in R."""
    if not isinstance(value, Real) or not float(value).is_integer() or float(value) < least:
        raise ArgumentError(f"{name}={value!r} should be a whole number, at least {least}")
    return int(float(value))


def check_positive(name: str, value: Any, *, or_zero: bool = False) -> float:
    """`value` as a finite number above zero, or from zero up."""
    if not isinstance(value, Real) or not 0 <= float(value) < float("inf") or (value == 0 and not or_zero):
        raise ArgumentError(f"{name}={value!r} should be a {'number, zero or more' if or_zero else 'positive number'}")
    return float(value)


def check_flag(name: str, value: Any, later: Sequence[str] = ()) -> bool:
    """`value` as true or false. As in R, 1 and 0 will do; text will not, as Python takes "FALSE" for true.

    `later` names the arguments that take text, for which a stray text may have been meant.
    """
    if not isinstance(value, Real | np.bool_) or value not in (0, 1):
        meant = " or ".join(f"{each}=" for each in later) if isinstance(value, str) else ""
        hint = f"; if it was meant for {meant}, give it by name" if meant else ""
        raise ArgumentError(f"{name}={value!r} should be True or False{hint}")
    return bool(value)


def _check_whole(name: str, value: Any) -> int:
    if not isinstance(value, Real | np.bool_) or not float(value).is_integer():
        raise ArgumentError(f"{name}={value!r} should be a whole number")
    return int(float(value))


_CHECKS: dict[str, Callable[[str, Any], Any]] = {"bool": check_flag, "int": _check_whole, "bool | int": _check_whole}


def _spelling(hint: Any) -> str:
    """An annotation as text if it is plain. Spelling out the others would slow the import."""
    if isinstance(hint, UnionType) and all(type(each) is type for each in hint.__args__):
        return str(hint)
    return hint.__name__ if isinstance(hint, type) else hint if isinstance(hint, str) else ""


def checked(function: F) -> F:
    """Make a function check each argument that its signature calls a flag (`bool`) or a count (`int`).

    A keyword that it lacks gets an error that suggests the nearest.
    """
    code, checks = function.__code__, {}
    hints = map(function.__annotations__.get, names := code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])
    texts = list(map(_spelling, hints))
    for place, (name, text) in enumerate(zip(names, texts, strict=True)):
        if check := _CHECKS.get(kind := text.removesuffix(" | None")):
            if kind == "bool" and place < code.co_argcount:
                later = [names[at] for at in range(place + 1, len(names)) if texts[at] in ("str", "str | None")]
                check = partial(check_flag, later=later)
            sound = (bool, int) if kind == "bool | int" else (bool,) if kind == "bool" else (int,)
            checks[name] = place if place < code.co_argcount else inf, check, sound + (NoneType,) * (kind != text)
    first = min((place for place, _, _ in checks.values()), default=inf)

    @wraps(function)
    def with_checks(*args: Any, **options: Any) -> Any:
        if options or len(args) > first:
            for name, (place, check, sound) in checks.items():
                if name in options and type(options[name]) not in sound:
                    options[name] = check(name, options[name])
                elif place < len(args) and type(args[at := int(place)]) not in sound:
                    args = (*args[:at], check(name, args[at]), *args[at + 1 :])
        try:
            return function(*args, **options)
        except TypeError:
            refuse_unknown(function, options, function.__name__)
            raise

    return cast("F", with_checks)


def named_first(function: F) -> F:
    """Match arguments as R does: the named ones first, and then the others to the parameters that are left."""
    names = list(inspect.signature(function).parameters)

    @wraps(function)
    def matched(*args: Any, **options: Any) -> Any:
        if options and not options.keys().isdisjoint(names[: len(args)]):
            left = [name for name in names if name not in options]
            return function(**dict(zip(left[: len(args)], args, strict=True)), **options)
        return function(*args, **options)

    return cast("F", matched)


def refuse_unknown(function: Callable[..., Any], keywords: Iterable[str], verb: str, whose: str = "") -> None:
    """Raise if `function` does not take one of the `keywords`."""
    parameters = inspect.signature(function).parameters
    unknown = [name for name in keywords if name not in parameters]
    if unknown and all(each.kind is not each.VAR_KEYWORD for each in parameters.values()):
        known = [name for name, each in parameters.items() if name != "self" and each.kind is not each.VAR_POSITIONAL]
        begun = [name for name in known if name.startswith(unknown[0])]  # R takes an abbreviation
        near = f"; did you mean {begun[0]!r}?" if len(begun) == 1 else did_you_mean(unknown[0], known)
        advice = near or f"; it takes {quoted(known, 30) or 'none'}"
        raise UnsupportedError(f"{verb}() has no argument {unknown[0]!r}{whose}{advice}") from None


def positions_in(names: Sequence[str], wanted: Any, what: str) -> list[int]:
    """Where the `wanted` lie among `names`, from 0. They are names, numbers from 1, or negatives to omit."""
    items = [wanted] if np.ndim(wanted) == 0 else list(wanted)
    found, left_out = [], set()
    for item in items:
        if isinstance(item, str):
            if item not in names:
                raise ArgumentError(f"{item!r} is not {what}{did_you_mean(item, names) or ': ' + quoted(names)}")
            found.append(names.index(item))
        elif isinstance(item, bool) or not isinstance(item, Real) or abs(float(item)) not in range(1, len(names) + 1):
            raise ArgumentError(f"{item!r} is not {what}; give names, or positions from 1: {quoted(names)}")
        elif (place := int(float(item))) > 0:
            found.append(place - 1)
        else:
            left_out.add(-place - 1)
    if found and left_out:
        raise ArgumentError("negative positions leave out, so they cannot be mixed with others")
    return [j for j in range(len(names)) if j not in left_out] if left_out else found


@cache
def defaults_of(function: Callable[..., Any]) -> dict[str, Any]:
    """Each parameter in order, with its default, or None if it has none."""
    parameters = inspect.signature(function).parameters.items()
    return {name: None if each.default is each.empty else each.default for name, each in parameters}


def quoted(names: Iterable[object], most: int = 12) -> str:
    """Names for a message: `'a', 'b' and 3 more`."""
    texts = [repr(str(name)) for name in names]
    return ", ".join(texts[:most]) + (f" and {len(texts) - most} more" if len(texts) > most else "")


def did_you_mean(name: str, candidates: Iterable[object]) -> str:
    """`"; did you mean 'x'?"` for the candidate nearest to `name`, or nothing if none is near."""
    from difflib import get_close_matches

    by_folded = {str(candidate).casefold(): str(candidate) for candidate in candidates}
    near = get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.7)
    return f"; did you mean {by_folded[near[0]]!r}?" if near else ""
