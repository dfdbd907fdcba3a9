"""Checks that many functions make of their arguments."""

from collections.abc import Iterable, Sequence
from numbers import Real
from typing import Any

from pyreg.base.errors import ArgumentError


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
