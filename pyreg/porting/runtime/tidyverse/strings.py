"""stringr's functions, in which a missing text gives a missing result."""

import re
import string
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.errors import ArgumentError
from pyreg.porting.runtime.cells import cells_of

__all__ = [
    *("parse_number", "str_count", "str_detect", "str_ends", "str_extract", "str_length", "str_pad", "str_remove"),
    *("str_remove_all", "str_replace", "str_replace_all", "str_squish", "str_starts", "str_sub", "str_subset"),
    *("str_to_sentence", "str_to_title", "word"),
]

_SETS = {"alpha": "a-zA-Z", "digit": r"\d", "alnum": r"a-zA-Z\d", "upper": "A-Z", "lower": "a-z", "space": r"\s"}
_SETS["punct"] = re.escape("".join(mark for mark in string.punctuation if mark not in "$+<=>^`|~"))


def compiled(pattern: str) -> re.Pattern[str]:
    try:
        text = re.sub(r"(?<![\[^\]])\[:\w+:\](?!\])", r"[\g<0>]", pattern)  # stringr needs no outer brackets
        return re.compile(re.sub(r"\[:(\w+):\]", lambda found: _SETS[found[1]], text))
    except (re.error, KeyError, TypeError) as error:
        raise ArgumentError(f"the pattern {pattern!r} cannot be read: {error}") from None


def _each(x: Any, change: Callable[[str], Any], type: str = "character") -> Any:
    cells = cells_of(x).converted("character")
    changed = [None if text is None else change(text) for text in cells.data]
    return cells.but(data=np.array(changed, object if type == "character" else float), type=type).value()


def str_detect(string: Any, pattern: str, negate: bool = False) -> Any:
    search = compiled(pattern).search
    return _each(string, lambda text: bool(search(text)) != negate, "logical")


def str_starts(string: Any, pattern: str, negate: bool = False) -> Any:
    return str_detect(string, f"^(?:{pattern})", negate)


def str_ends(string: Any, pattern: str, negate: bool = False) -> Any:
    return str_detect(string, f"(?:{pattern})$", negate)


def str_subset(string: Any, pattern: str, negate: bool = False) -> Any:
    found = cells_of(str_detect(string, pattern, negate)).data == 1
    return cells_of(string).converted("character").taken(np.flatnonzero(found)).value()


def str_count(string: Any, pattern: str) -> Any:
    return _each(string, lambda text: len(compiled(pattern).findall(text)), "integer")


def str_length(string: Any) -> Any:
    return _each(string, len, "integer")


def str_extract(string: Any, pattern: str) -> Any:
    return _each(string, lambda text: found[0] if (found := compiled(pattern).search(text)) else None)


def _replaced(x: Any, pattern: str, replacement: str, count: int) -> Any:
    def filled(found: re.Match[str]) -> str:
        return re.sub(r"\\(.)", lambda m: found[int(m[1])] or "" if m[1].isdigit() else m[1], replacement)

    return _each(x, lambda text: compiled(pattern).sub(filled, text, count))


def str_replace(string: Any, pattern: str, replacement: str) -> Any:
    return _replaced(string, pattern, replacement, 1)


def str_replace_all(string: Any, pattern: Any, replacement: str = "") -> Any:
    """`pattern` may be a vector of replacements, named by their patterns."""
    for old, new in pattern.items() if isinstance(pattern, pd.Series) else [(pattern, replacement)]:
        string = _replaced(string, old, new, 0)
    return string


def str_remove(string: Any, pattern: str) -> Any:
    return _replaced(string, pattern, "", 1)


def str_remove_all(string: Any, pattern: str) -> Any:
    return _replaced(string, pattern, "", 0)


def _span(start: int, end: int) -> slice:
    """From 1, and from the end if negative."""
    return slice(
        int(start) - 1 if start > 0 else int(start), None if end == -1 else int(end) + 1 if end < 0 else int(end)
    )


def str_sub(string: Any, start: int = 1, end: int = -1) -> Any:
    return _each(string, lambda text: text[_span(start, end)])


def word(string: Any, start: int = 1, end: int | None = None, sep: str = " ") -> Any:
    span = _span(start, start if end is None else end)
    return _each(string, lambda text: sep.join(text.split(sep)[span]) or None)


def str_pad(string: Any, width: int, side: str = "left", pad: str = " ") -> Any:
    align = {"left": ">", "right": "<", "both": "^"}[side]
    return _each(string, lambda text: f"{text:{pad}{align}{int(width)}}")


def str_squish(string: Any) -> Any:
    return _each(string, lambda text: " ".join(text.split()))


def str_to_title(string: Any) -> Any:
    return _each(string, lambda text: re.sub(r"\w+(?:['.]\w+)*", lambda found: found[0].capitalize(), text))


def str_to_sentence(string: Any) -> Any:
    return _each(string, str.capitalize)


def parse_number(x: Any) -> Any:
    """readr's: the first number in each text."""
    search = re.compile(r"-?(?:\d[\d,]*\.?\d*|\.\d+)(?:[eE][-+]?\d+)?").search
    return _each(x, lambda text: float(found[0].replace(",", "")) if (found := search(text)) else None, "double")
