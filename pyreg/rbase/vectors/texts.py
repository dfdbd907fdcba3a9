"""Text: joining, formatting and writing it."""

import re
import sys
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import checked
from pyreg.base.errors import ArgumentError
from pyreg.base.labels import same_order
from pyreg.rbase.results import as_result
from pyreg.rbase.vectors.arranging import as_vector
from pyreg.rbase.vectors.helpers import run, shaped_like
from pyreg.report.arrays import printed
from pyreg.report.numbers import format_number, special_text
from pyreg.report.settings import SETTINGS
from pyreg.values.convert import strings_of, to_value

_FIELD = re.compile(r"%(?:([1-9]\d*)\$)?([-+ #0]*)(\d{0,4})(\.\d{0,3})?(.?)", re.S)


@printed
def paste(*parts: Any, sep: str = " ", collapse: str | None = None) -> Any:
    """The parts as text, joined position by position; `collapse` joins those into one. One text is a `str`.

    >>> paste("x", [1, 2.5], sep="=", collapse=", ")
    'x=1, x=2.5'
    """
    if not isinstance(sep, str) or not isinstance(collapse, str | None):
        raise ArgumentError("sep and collapse should each be one string")
    same_order((None, part) for part in parts)
    columns = [["NA" if text is None else text for text in _texts(part)] for part in parts]
    rows = range(max(map(len, columns), default=0))
    texts = [sep.join([column[row % len(column)] if column else "" for column in columns]) for row in rows]
    return _one_or_all(texts) if collapse is None else collapse.join(texts)


@printed
def paste0(*parts: Any, collapse: str | None = None) -> Any:
    """`paste` with nothing between the parts.

    >>> paste0("x", [1, 2]).tolist()
    ['x1', 'x2']
    """
    return paste(*parts, sep="", collapse=collapse)


@printed
def sprintf(fmt: str, *values: Any) -> Any:
    """C's formats, for each position of the vectors `values`. One text is a `str`.

    >>> sprintf("%5.2f%% of %d", 12.345, 200)
    '12.35% of 200'
    """
    if not isinstance(fmt, str):
        raise ArgumentError("fmt should be one string")
    same_order((None, value) for value in values)
    columns = [_items(value) for value in values]
    rows = range(max(map(len, columns), default=1) if all(columns) else 0)
    return _one_or_all([_filled(fmt, [column[row % len(column)] for column in columns]) for row in rows])


@checked
def cat(*parts: Any, sep: str = " ", fill: bool = False) -> None:
    r"""Write the values, numbers to seven digits, with `sep` between them. The line ends only if `sep` ends lines.

    >>> cat("R squared:", 2 / 3, "\n", sep="")
    R squared:0.6666667
    """
    if not isinstance(sep, str):
        raise ArgumentError("sep should be one string")
    items = [item for part in parts if part is not None for item in _items(part) or [""]]
    texts = [format_number(x).strip() if isinstance(x, float) else _text(x) for x in items]
    lines = [texts[:1]]
    for text in texts[1:]:
        if fill and len(sep.join([*lines[-1], text, ""])) > SETTINGS.width:
            lines.append([])
        lines[-1].append(text)
    sys.stdout.write("\n".join(map(sep.join, lines)) + "\n" * (fill or "\n" in sep))


@printed
def as_character(x: Any) -> Any:
    """`x` as text: numbers to 15 digits, and a factor's labels.

    >>> as_character([1, 2.5]).tolist()
    ['1', '2.5']
    """
    return shaped_like(to_value(np.array(_texts(x), dtype=object), "x"), x)


@printed
def nchar(x: Any) -> Any:
    """The number of characters in each text.

    >>> nchar("four")
    4.0
    """
    return shaped_like(run("nchar", x), x)


@printed
@checked
def substr(x: Any, start: int, stop: int) -> Any:
    """The characters from `start` to `stop`, counted from 1.

    >>> substr("model", 2, 4)
    'ode'
    """
    return shaped_like(run("substr", x, start=start, stop=stop), x)


@printed
def toupper(x: Any) -> Any:
    """The text in capitals.

    >>> toupper("aic")
    'AIC'
    """
    return shaped_like(run("toupper", x), x)


@printed
def tolower(x: Any) -> Any:
    """The text in small letters.

    >>> tolower("AIC")
    'aic'
    """
    return shaped_like(run("tolower", x), x)


def _one_or_all(texts: list[str]) -> Any:
    return texts[0] if len(texts) == 1 else as_result(np.array(texts, dtype=object))


def _items(x: Any) -> list[Any]:
    """The values as Python's own, with None for the missing. Integers stay so, as R never writes one as 1e+05."""
    return [None if pd.isna(item) else item for item in as_vector(x).tolist()]


def _texts(x: Any) -> list[str | None]:
    values = as_vector(x)
    if values.dtype.kind in "iu":
        return [None if item is None else str(item) for item in _items(values)]
    return list(strings_of(run("as.character", values)))


def _text(item: Any) -> str:
    return item if isinstance(item, str) else _texts(item)[0] or "NA"


def _filled(fmt: str, items: list[Any]) -> str:
    places = iter(range(len(fmt)))

    def field(found: re.Match[str]) -> str:
        number, flags, width, precision, kind = found.groups("")
        if kind == "%":
            return "%"
        if not kind or kind not in "difeEgGsxXo":
            raise ArgumentError(f"sprintf does not know the format {found[0]!r}; a percent sign is written %%")
        place = int(number) - 1 if number else next(places)
        if place >= len(items):
            raise ArgumentError(f"sprintf has too few values for {fmt!r}")
        item = items[place]
        if kind == "s":
            return f"%{flags}{width}{precision}s" % _text(item)
        if not isinstance(item, int | float | None):
            raise ArgumentError(f"the format {found[0]!r} takes a number, not {item!r}; use %s")
        if item is None or not np.isfinite(item):
            return f"%{flags}{width}s" % special_text(np.nan if item is None else item, "NA")
        if kind in "dixXo" and item % 1:
            raise ArgumentError(f"the format {found[0]!r} takes a whole number, not {item!r}; use %f, %e or %g")
        return f"%{flags}{width}{precision}{kind}" % (int(item) if kind in "dixXo" else item)

    return _FIELD.sub(field, fmt)
