"""R's options, and the digits that follow from them."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Self

from pyreg.base.arguments import check_count, check_flag, checked, did_you_mean, quoted
from pyreg.base.errors import ArgumentError

CODINGS = ("contr.treatment", "contr.sum", "contr.helmert", "contr.poly", "contr.SAS", "contr.sdif")


@dataclass
class Settings:
    digits: int = 7
    scipen: int = 0
    width: int = 80
    contrasts: tuple[str, str] = ("contr.treatment", "contr.poly")
    show_signif_stars: bool = True
    max_print: int = 99_999
    show_nls_convergence: bool = True


SETTINGS = Settings()
_PRINT_DIGITS: ContextVar[int | None] = ContextVar("digits given to print_", default=None)


class PreviousOptions(dict[str, Any]):
    """The values that `options` replaced. They come back at the end of a `with` block."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        vars(SETTINGS).update(self)


def options(previous: dict[str, Any] | None = None, /, **values: Any) -> PreviousOptions:
    """Set options, for good or in a `with` block.

    They are `digits`, `scipen`, `width`, `contrasts`, `show_signif_stars`, `show_nls_convergence` and `max_print`.
    It returns the old values, which `options(old)` puts back; with no argument, it returns them all.
    `contrasts` is two codings, for unordered and for ordered factors: `["contr.sum", "contr.poly"]`.

    >>> with options(digits=3):
    ...     print_(3.14159)
    [1] 3.14
    """
    if not isinstance(previous, dict | None):
        raise ArgumentError("options() takes named values, as in options(digits=4); getOption(name) reads one")
    given = {_option_name(name): value for name, value in ((previous or {}) | values).items()}
    new = {name: _checked(name, value) for name, value in given.items()}
    old = PreviousOptions({name: getattr(SETTINGS, name) for name in new or vars(SETTINGS)})
    vars(SETTINGS).update(new)
    return old


@checked
def getOption(x: str) -> Any:
    """The value of one of the `options`.

    >>> getOption("digits")
    7
    """
    return getattr(SETTINGS, _option_name(x))


def check_digits(digits: Any) -> int | None:
    """A number of significant digits, or None for what the options say."""
    return None if digits is None else _within("digits", digits, 1, 22)


def shown_digits(fewer: int = 0, given: int | None = None) -> int:
    """The digits given to `print_`, else those `given`, else the option's. R's reports show `fewer`, but at least 3."""
    return _PRINT_DIGITS.get() or given or (max(3, SETTINGS.digits - fewer) if fewer else SETTINGS.digits)


@contextmanager
def printing_with(digits: int | None) -> Iterator[None]:
    """Give `digits` to whatever this thread prints."""
    token = _PRINT_DIGITS.set(check_digits(digits))
    try:
        yield
    finally:
        _PRINT_DIGITS.reset(token)


class Digits:
    """A report's digits: set to a number or None, and read as `shown_digits` at the time of printing."""

    def __init__(self, fewer: int) -> None:
        self.fewer = fewer

    def __get__(self, report: Any, owner: Any = None) -> int:
        return shown_digits(self.fewer, getattr(report, "_given_digits", None))

    def __set__(self, report: Any, digits: int | None) -> None:
        report._given_digits = digits


def _option_name(name: Any) -> str:
    spelt = str(name).replace(".", "_")
    if spelt not in vars(SETTINGS):
        advice = did_you_mean(spelt, vars(SETTINGS)) or f"; the options are {quoted(vars(SETTINGS))}"
        raise ArgumentError(f"there is no option {name!r}{advice}")
    return spelt


def _within(name: str, value: Any, least: int, most: int) -> int:
    if (count := check_count(name, value, least)) > most:
        raise ArgumentError(f"{name}={value!r} should be at most {most}")
    return count


def _checked(name: str, value: Any) -> Any:
    if name.startswith("show_"):
        return check_flag(name, value)
    if name == "contrasts":
        return _codings(value)
    limits = {"digits": (1, 22), "scipen": (-9, 10**9), "width": (10, 10_000), "max_print": (1, 2**31 - 1)}
    return _within(name, value, *limits[name])


def _codings(value: Any) -> tuple[str, ...]:
    pair = value.values() if isinstance(value, dict) else value if hasattr(value, "__iter__") else ()
    names = tuple(str(getattr(each, "__name__", each)).replace("_", ".") for each in pair)
    if len(names) != 2 or not set(names) <= set(CODINGS):
        raise ArgumentError(f"contrasts should be two of {quoted(CODINGS)}: for unordered factors, then for ordered")
    return names
