"""Numbers as R writes them. Plain Python throughout: tables are small, and NumPy's call overhead would dominate."""

import struct
import sys
from collections.abc import Iterable
from math import ceil, copysign, floor, frexp, inf, isfinite, log10

from pyreg.report.settings import SETTINGS, shown_digits

EPSILON = sys.float_info.epsilon
# NaN stands for R's NA. This one, told apart by its bits as R does it, stands for R's NaN and always prints so.
_UNDEFINED_BITS = b"\x7f\xf8\0\0\0NaN"
UNDEFINED: float = struct.unpack(">d", _UNDEFINED_BITS)[0]
_SCIENTIFIC = [f"%#.{max(digits - 1, 0)}e" for digits in range(23)]


def format_numbers(
    values: Iterable[float], digits: int | None = None, nsmall: int = 0, na: str = "NA", scipen: int | None = None
) -> list[str]:
    """R's `format`: one notation and width for all, with enough decimals to show `digits` digits of each."""
    digits, scipen = digits or shown_digits(), SETTINGS.scipen if scipen is None else scipen
    numbers = [x + 0.0 for x in values]  # adding zero drops the sign of a negative zero
    if isfinite(sum(numbers)):
        return _formatted(numbers, *_notation(numbers, digits, nsmall, scipen)) if numbers else []
    finite = list(filter(isfinite, numbers))
    specials = {i: special_text(x, na) for i, x in enumerate(numbers) if not isfinite(x)}
    width, form = _notation(finite, digits, nsmall, scipen) if finite else (0, "f")
    width = max([width, *map(len, specials.values())])
    texts = _formatted(numbers, width, form)
    for i, text in specials.items():
        texts[i] = text.rjust(width)
    return texts


def format_number(x: float, digits: int | None = None, na: str = "NA", scipen: int | None = None) -> str:
    """One number with at most `digits` significant digits, as R's `format` or `cat` gives it."""
    if not -inf < x < inf:
        return special_text(x, na)
    x += 0.0
    width, form = _notation([x], digits or shown_digits(), 0, SETTINGS.scipen if scipen is None else scipen)
    return f"%{width}{form}" % x


def number_text(x: float) -> str:
    """R's `as.character` of a number: up to 15 significant digits. No option changes it, as it names levels."""
    return str(int(x)) if abs(x) < 1e5 and x % 1 == 0 else format_number(x, 15, scipen=0).lstrip()


def format_significant(x: float, digits: int, na: str = "NA") -> str:
    """R's `formatC(x, digits=)` without padding: C's `%g`."""
    return f"{x:.{digits}g}" if isfinite(x) else special_text(x, na)


def format_pvalues(values: Iterable[float], digits: int, eps: float = EPSILON, na: str = "NA") -> list[str]:
    """R's `format.pval`: large and small values are formatted apart, and those below `eps` become a bound."""
    pvalues = list(values)
    small_below = -4 if digits > 1 else -3
    large, small, negligible = [], [], []
    for i, p in enumerate(pvalues):
        if p < eps:
            negligible.append(i)
        elif p > 0 and log10(p) >= small_below:
            large.append(i)
        elif p == p:
            small.append(i)
    texts, width = [na] * len(pvalues), 0
    for group in (large, small):
        if group:
            cells = format_numbers([pvalues[i] for i in group], digits)
            width = max(width, len(cells[0]))
            for i, cell in zip(group, cells, strict=True):
                texts[i] = cell
    if negligible:
        bound = _bound(eps, digits, width)
        for i in negligible:
            texts[i] = bound
    return texts


def special_text(x: float, na: str) -> str:
    """How a value that is not finite is written."""
    if x == x:
        return "Inf" if x > 0 else "-Inf"
    return "NaN" if struct.pack(">d", x) == _UNDEFINED_BITS else na


def signif(x: float, digits: int) -> float:
    """R's `signif`: scaled by a power of ten, then rounded half to even."""
    if x == 0 or not isfinite(x) or digits > 22:
        return x
    shift = max(digits, 1) - 1 - floor(log10(abs(x)))
    if abs(shift) > 308:
        return float(_SCIENTIFIC[digits] % x)
    scale = _power_of_ten(abs(shift))
    return round(x * scale) / scale if shift > 0 else round(x / scale) * scale


def round_to(x: float, digits: int = 0) -> float:
    """R's `round`: the nearer of the two candidates as doubles, and the even one on a tie."""
    return round_all([x], digits)[0]


def round_all(values: Iterable[float], digits: int) -> list[float]:
    """`round_to` of each value."""
    if abs(digits) > 308:
        return [round(float(x), digits) for x in values]
    scale = _power_of_ten(digits) if digits >= 0 else 1 / _power_of_ten(-digits)
    # Away from a tie, the candidate nearer to x is the one nearer to the scaled x.
    return [
        whole / scale
        if -1e12 < (scaled := x * scale) < 1e12 and -0.499 < scaled - (whole := floor(scaled + 0.5)) < 0.499
        else _round_carefully(x, digits, scale)
        for x in values
    ]


def zap_small(values: Iterable[float], digits: int = 7) -> list[float]:
    """R's `zapsmall`: rounded so that the largest value keeps about `digits` digits."""
    numbers = list(values)
    largest = max([0, *map(abs, numbers)])  # NaN never compares as larger
    if largest == inf:
        return round_all(numbers, 0)
    return round_all(numbers, floor(max(0, digits - log10(largest)) + 0.5) if largest else digits)


def _power_of_ten(power: int) -> float:
    """By repeated squaring, which beyond 1e22 has R's rounding errors and so breaks ties as R does."""
    if power <= 22:
        return 10.0**power
    product, square = 1.0, 10.0
    while power:
        product *= square if power & 1 else 1.0
        square *= square
        power >>= 1
    return product


def _round_carefully(x: float, digits: int, scale: float) -> float:
    if not isfinite(x):
        return x
    size = abs(x)
    if digits and digits + (frexp(size)[1] - 0.5) * log10(2) > 15:
        return x
    below = floor(size * scale)
    down, up = below / scale, ceil(size * scale) / scale
    return copysign(down if size - down < up - size or (size - down == up - size and below % 2 == 0) else up, x)


def _bound(eps: float, digits: int, width: int) -> str:
    """`< 2.2e-16`, shortened to suit the `width` of the other p-values (0 if there are none)."""
    digits = max(1, digits - 2)
    if width and digits > 1 and digits + 6 > width:
        digits = max(1, width - 7)
    return ("<" if digits == 1 and width <= 6 else "< ") + format_number(eps, digits)


def _formatted(numbers: list[float], width: int, form: str) -> list[str]:
    return (f"%{width}{form}\n" * len(numbers) % tuple(numbers)).splitlines()


def _decimal_parts(size: float, digits: int) -> tuple[int, int]:
    """The power of ten of a magnitude rounded to `digits` digits, and how many of those digits it needs."""
    mantissa, _, power = (_SCIENTIFIC[digits] % size).partition("e")
    return int(power), len(mantissa.rstrip("0")) - 1 or 1


def _whole_digits(size: float, power: int, digits: int) -> int:
    """Digits before the point; 99999 is 1e+05 to three digits, yet needs only five places in fixed notation."""
    if power <= 0:
        return 1
    return power if power <= 27 and size < 10**power - 0.5 / 10 ** max(digits - power, 0) else power + 1


def _notation(finite: list[float], digits: int, nsmall: int, scipen: int) -> tuple[int, str]:
    """The common width, and the tail of a % format: fixed, unless scientific is narrower by over `scipen`."""
    sizes = sorted(set(map(abs, finite)))
    largest = sizes.pop()
    top, needed = _decimal_parts(largest, digits)
    bottom, decimals = top, max(needed - top - 1, 0)
    for size in sizes:
        power, count = _decimal_parts(size, digits)
        if power < bottom:
            bottom = power
        if count > needed:
            needed = count
        if count - power - 1 > decimals:
            decimals = count - power - 1
        if size and needed == digits and digits - power - 1 <= decimals:
            break  # larger values can ask for nothing more
    left, least = _whole_digits(largest, top, digits), min(finite)
    if least < 0:
        left = max(left, 1 + _whole_digits(-least, _decimal_parts(-least, digits)[0], digits))
    scientific = (least < 0) + needed + (needed > 1) + 4 + (top >= 100 or bottom <= -100)
    if left + decimals + (decimals > 0) > scientific + scipen:
        return scientific, f".{needed - 1}e"
    decimals = max(decimals, nsmall)
    return left + decimals + (decimals > 0), f".{decimals}f"
