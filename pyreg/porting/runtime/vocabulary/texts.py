"""Base R's patterns and other work on text."""

import re
import string
from collections.abc import Callable
from typing import Any

import numpy as np

from pyreg.base.errors import ArgumentError
from pyreg.porting.runtime.cells import Elements, cells_of
from pyreg.rbase import naming

__all__ = ["grep", "grepl", "gsub", "make_names", "strrep", "strsplit", "sub", "toString", "trimws"]

_SETS = {"alpha": "a-zA-Z", "digit": r"\d", "alnum": r"a-zA-Z\d", "upper": "A-Z", "lower": "a-z", "space": r"\s"}
_SETS |= {"blank": r" \t", "punct": re.escape(string.punctuation)}


def _compiled(pattern: str, ignore_case: bool, fixed: bool) -> re.Pattern[str]:
    text = re.escape(pattern) if fixed else re.sub(r"\[:(\w+):\]", lambda found: _SETS[found[1]], pattern)
    try:
        return re.compile(text if fixed else re.sub(r"(?<!\\)\\[<>]", r"\\b", text), re.I * ignore_case)
    except re.error as error:
        raise ArgumentError(f"the pattern {pattern!r} cannot be read: {error}") from None


def _texts(x: Any) -> np.ndarray:
    return cells_of(x).converted("character").data


def _each(change: Callable[[str], str], x: Any) -> Any:
    changed = np.array([None if text is None else change(text) for text in _texts(x)], dtype=object)
    return cells_of(x).but(data=changed, type="character", levels=None).value()


def grepl(pattern: str, x: Any, ignore_case: bool = False, fixed: bool = False) -> Any:
    search = _compiled(pattern, ignore_case, fixed).search
    return Elements(np.array([text is not None and bool(search(text)) for text in _texts(x)], float), "logical").value()


def grep(pattern: str, x: Any, ignore_case: bool = False, *, value: bool = False, fixed: bool = False) -> Any:
    found = np.flatnonzero(grepl(pattern, x, ignore_case, fixed))
    return (cells_of(x).converted("character").taken(found) if value else Elements(found + 1.0, "integer")).value()


def _substitution(count: int) -> Callable[..., Any]:
    def substitute(pattern: str, replacement: str, x: Any, ignore_case: bool = False, *, fixed: bool = False) -> Any:
        def filled(found: re.Match[str]) -> str:
            return re.sub(r"\\(.)", lambda m: found[int(m[1])] or "" if m[1].isdigit() else m[1], replacement)

        compiled = _compiled(pattern, ignore_case, fixed)
        return _each(lambda text: compiled.sub((lambda _: replacement) if fixed else filled, text, count), x)

    return substitute


sub, gsub = _substitution(1), _substitution(0)


def strsplit(x: Any, split: str, fixed: bool = False) -> list[Any]:
    compiled = _compiled(split, False, fixed)

    def pieces(text: str) -> list[str]:
        found = compiled.split(text)[:: compiled.groups + 1] if split else list(text)
        return found[:-1] if found[-1:] == [""] else found

    return [np.array([None] if text is None else pieces(text), dtype=object) for text in _texts(x)]


def trimws(x: Any) -> Any:
    return _each(lambda text: text.strip(" \t\r\n"), x)


def toString(x: Any) -> str:
    return ", ".join("NA" if text is None else text for text in _texts(x))


def strrep(x: Any, times: int) -> Any:
    return _each(lambda text: text * int(times), x)


def make_names(names: Any, unique: bool = False) -> Any:
    if unique:
        return np.array(naming.make_names(list(_texts(names))), dtype=object)
    return _each(lambda text: naming.make_names([text])[0], names)
