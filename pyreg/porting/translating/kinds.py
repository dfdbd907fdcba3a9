"""What is known of a value before the script runs, and a piece of Python that computes one."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

# Python's precedences.
LAMBDA, CHOICE, OR, AND, NOT, COMPARE, EITHER, BOTH, SUM, PRODUCT, SIGN, POWER, ATOM = range(13)

ONE_ROW = "one row"  # the `cls` of a row of a rowwise frame, whose values stand alone
SERIES = ("column", "named", "one")
VECTORS = ("array", *SERIES)


class Unportable(Exception):
    """The statement at hand has no faithful port; the message says why."""


@dataclass(frozen=True)
class Kind:
    """Each field's default means "not known".

    `shape` is "scalar"; "array" (NumPy); "column" (a Series whose labels are not names in R), "named" (a Series whose
    labels are) or "one" (such a Series of one element); "sequence" (a Python list that R has as a vector); "frame",
    "matrix", "list", "object", "function", "formula", "ggplot" or "invisible".
    """

    shape: str = ""
    type: str = ""  # "number", "logical", "text" or "factor"; of a result, "anova" or "lmerTest"
    rows: object = None  # values with the same `rows` have the same labels in the same order
    complete: bool = False  # nothing is missing
    positive: bool = False  # whole numbers from 1
    cls: Any = None  # of an object; the signature of a function
    columns: Mapping[str, "Kind"] = field(default_factory=dict)
    all_columns: bool = False
    groups: tuple[str, ...] = ()
    keys: tuple[str, ...] = ()  # of the group that this frame is
    rowwise: bool = False
    tibble: bool = False
    returns: "Kind | None" = None
    data: tuple[str, int] | None = None  # the variable that a fit took its rows from, and its count of assignments then

    def but(self, **changes: Any) -> "Kind":
        return replace(self, **changes)

    def column(self, name: str) -> "Kind":
        return self.columns.get(name, UNKNOWN).but(shape="" if self.cls == ONE_ROW else "column", rows=self.rows)

    def with_column(self, name: str, values: "Kind") -> "Kind":
        return self.but(columns={**self.columns, name: Kind(type=values.type, complete=values.complete)})

    def common(self, other: "Kind") -> "Kind":
        """What is sure of a value that may be either."""
        if self == other:
            return self
        same = {f.name: getattr(self, f.name) for f in fields(self) if getattr(self, f.name) == getattr(other, f.name)}
        if "columns" not in same:
            same |= {"all_columns": False, "columns": {name: UNKNOWN for name in self.columns if name in other.columns}}
        return Kind(**same)


UNKNOWN, INVISIBLE = Kind(), Kind("invisible")
NUMBER, TEXT, FLAG = Kind("scalar", "number"), Kind("scalar", "text", complete=True), Kind("scalar", "logical")
COUNT = Kind("scalar", "number", complete=True)


def new_frame(**known: Any) -> Kind:
    return Kind("frame", rows=object(), **known)


@dataclass(frozen=True)
class Py:
    """A Python expression."""

    text: str
    kind: Kind = UNKNOWN
    binds: int = ATOM

    def at(self, binds: int) -> str:
        """The text, as the operand of something that binds so tightly."""
        return self.text if self.binds >= binds else f"({self.text})"

    def then(self, suffix: str, kind: Kind = UNKNOWN) -> "Py":
        return Py(self.at(ATOM) + suffix, kind)

    def __str__(self) -> str:
        return self.text


def quote(text: str) -> str:
    """A string literal, in double quotes unless single ones save escapes."""
    if ('"' in text and "'" not in text) or not text.replace("\n", "").isprintable():
        return repr(text)
    return json.dumps(text, ensure_ascii=False)


def listed(texts: Iterable[str]) -> str:
    return f"[{', '.join(map(quote, texts))}]"
