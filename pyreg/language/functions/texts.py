"""Text, dates, and conversions between types."""

import re
from collections.abc import Callable

import numpy as np

from pyreg.base.arrays import Floats
from pyreg.language.builtin import Site, builtin
from pyreg.language.functions.operators import truth
from pyreg.language.functions.vectors import plain
from pyreg.values import times
from pyreg.values.convert import as_factor, distinct_numbers, logical_of, text_from_codes
from pyreg.values.kinds import Factor, Logical, Matrix, Text, Value

_TRUTHS = dict.fromkeys(["TRUE", "true", "True", "T"], 1) | dict.fromkeys(["FALSE", "false", "False", "F"], 0)
_NUMBER = r"(?i)\s*[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity)\s*"


def labelled(site: Site, x: Value, format: str | None = None) -> Factor:
    """An argument as a factor of its own text; dates read as dates."""
    return factor_by_clock(x, site.clock(x), format)


def factor_by_clock(x: Value, clock: times.Clock | None, format: str | None = None) -> Factor:
    """`x` as a factor. If it has a `clock`, its levels are times."""
    if clock is None or clock.is_duration or not isinstance(x, np.ndarray):
        return as_factor(plain(x) if isinstance(x, Matrix) else x)
    codes, distinct = distinct_numbers(x)
    text = text_from_codes(codes, clock.texts(distinct, format))
    return Factor(text.codes, text.levels)


def _mapped(site: Site, x: Value, function: Callable[[str], str]) -> Text:
    factor = labelled(site, x)
    return text_from_codes(factor.codes, [function(level) for level in factor.levels])


def numbers_in(site: Site, text: Text) -> Floats:
    """The numbers that `text` spells; anything else is NA, with a warning."""
    numbers = np.array([float(level) if re.fullmatch(_NUMBER, level, re.A) else np.nan for level in text.levels])
    unread = [text.levels[code] for code in np.flatnonzero(np.isnan(numbers))]
    if unread := [level for level in unread if level.strip() not in ("", "NA", "NaN")]:
        site.warn(f"NAs introduced for text that is not a number, such as {unread[0]!r}")
    return np.append(numbers, np.nan)[text.codes]


@builtin("as.character", "tolower", "toupper", "trimws")
def _as_character(site: Site, x: Value) -> Value:
    functions = {"tolower": str.lower, "toupper": str.upper, "trimws": lambda text: text.strip(" \t\r\n")}
    return _mapped(site, x, functions.get(site.name, str))


@builtin("as.vector")
def _as_vector(site: Site, x: Value) -> Value:
    return _mapped(site, x, str) if isinstance(x, Factor) else plain(x)


@builtin("as.logical")
def _as_logical(site: Site, x: Value) -> Value:
    if isinstance(x, Text | Factor):
        return Logical(np.array([*(_TRUTHS.get(level, -1) for level in x.levels), -1], np.int8)[x.codes])
    return Logical(truth(site, x))


@builtin("nchar")
def _nchar(site: Site, x: Value) -> Value:
    factor = labelled(site, x)
    return np.array([*map(len, factor.levels), np.nan])[factor.codes]


@builtin("substr", "substring")
def _substr(site: Site, x: Value, start: Value, stop: Value | None = None) -> Value:
    first, last = max(int(site.number(start, "start")), 1), max(int(site.number(stop, "stop", 1e9)), 0)
    return _mapped(site, x, lambda text: text[first - 1 : last])


@builtin("startsWith", "endsWith")
def _starts_with(site: Site, x: Value, affix: Value) -> Value:
    factor, test = labelled(site, x), str.startswith if site.name == "startsWith" else str.endswith
    found = [test(level, site.string(affix, "the prefix or suffix")) for level in factor.levels]
    return logical_of(np.array([*found, False])[factor.codes], factor.codes < 0)


@builtin("grepl")
def _grepl(
    site: Site, pattern: Value, x: Value, ignore_case: Value | None = None, *, fixed: Value | None = None
) -> Value:
    text, factor = site.string(pattern, "pattern"), labelled(site, x)
    if not site.flag(fixed, "fixed") and "[:" in text:
        site.fail("classes such as [:digit:] are not supported; write a range such as [0-9]")
    try:
        flags = re.IGNORECASE if site.flag(ignore_case, "ignore.case") else 0
        compiled = re.compile(re.escape(text) if site.flag(fixed, "fixed") else text, flags)
    except (re.error, OverflowError, RecursionError) as error:
        site.fail(f"the pattern cannot be read: {error}")
    return logical_of(np.array([*(bool(compiled.search(level)) for level in factor.levels), False])[factor.codes])


@builtin("paste")
def _paste(site: Site, x: Value, *others: Value, sep: Value | None = None) -> Value:
    separator = site.string(sep, "sep", " " if site.name == "paste" else "")
    factors = [labelled(site, value) for value in (x, *others)]
    n = site.common_length(factors)
    # Only the combinations that occur are ever written out.
    codes, labels = np.zeros(n, np.intp), [""]
    for place, factor in enumerate(factors):
        levels = [(separator if place else "") + level for level in ("NA", *factor.levels)]
        pairs, codes = np.unique(codes * len(levels) + np.resize(factor.codes, n) + 1, return_inverse=True)
        labels = [labels[pair // len(levels)] + levels[pair % len(levels)] for pair in pairs.tolist()]
    return text_from_codes(codes, labels)


@builtin("paste0")
def _paste0(site: Site, x: Value, *others: Value) -> Value:
    return _paste(site, x, *others)


@builtin("as.Date", "as.POSIXct")
def _as_time(site: Site, x: Value, format: Value | None = None, *, origin: Value | None = None) -> Value:
    wanted, own = times.Clock(times.DAY if site.name == "as.Date" else 1.0), site.clock(x)
    if isinstance(x, Text | Factor):
        seconds = wanted.seconds(x, f"in {site}", site.string(format, "format") or None)
    elif format is not None:
        site.fail("a format is for reading text")
    elif own is not None and own.zone and site.name == "as.Date":
        seconds = wanted.seconds(labelled(site, x, "%Y-%m-%d"), f"in {site}")
    else:
        seconds = site.numbers(x) * (own or wanted).unit
        if origin is not None and own is None:
            seconds = seconds + site.number(_as_time(site, origin), "origin") * wanted.unit
    return np.floor(seconds / wanted.unit) if site.name == "as.Date" else seconds


@builtin("format", "strftime", "weekdays", "months")
def _format_time(site: Site, x: Value, format: Value | None = None) -> Value:
    clock = site.clock(x)
    if clock is None or clock.is_duration:
        site.fail("it takes dates; use as.Date() on text, and as.character() on numbers")
    if site.name in ("weekdays", "months"):
        short, full = ("%a", "%A") if site.name == "weekdays" else ("%b", "%B")
        pattern = short if site.flag(format, "abbreviate") else full
    else:
        pattern = site.string(format, "format")
    factor = labelled(site, x, pattern)
    return Text(factor.codes, factor.levels)
