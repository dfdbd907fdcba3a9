"""Telling a column of numbers that was read as text from a true factor. R would fit one dummy for each value."""

import re
from collections.abc import Sequence

from pyreg.base.arguments import quoted
from pyreg.base.errors import DataError

_MANY = 10
_MOST_UNITS = 3
_PLAIN = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_DRESSED = re.compile(
    r"[-+−(<>~']?\s?([$€£¥₹]|R\$|(USD|EUR|GBP|CHF)\s)?\s?[-(]?(?P<digits>\d+([,.'’\s]\d{2,3})*[,.'’\s]\d{3}([,.]\d+)?"
    r"|\d*[,.]?\d+)([eE][-+]?\d+)?(\s?[%$€£¥₹)*-]|(?P<unit>\s?[°a-zA-Zµμ][a-zA-Z/²³.]{0,9}[23]?))?"
)
_MARKER = re.compile(r"\W*|#.*[!?]|#?n[./]?[ad]\.?|nan|null|missing|err:\d+", re.IGNORECASE)
_CATEGORY = re.compile(r"[A-Z]|[<>≤≥].*|\d+\s?(\+|[-–]\s?\d).*|(?i:.*(more|other|none|control|placebo).*)")
_ROUND = re.compile(r"[0.,]*\d[.,]?5?[0.,]*")


def why_spoilt(levels: Sequence[str]) -> str | None:
    """What keeps these distinct texts from being numbers, and the mend; None if they are labels or plain numbers."""
    cells = [text.strip() for text in levels[:: len(levels) // 500 + 1]]
    found = [match for match in map(_DRESSED.fullmatch, cells) if match]
    units = {match["unit"] for match in found} - {None}
    if len(units) > (_MOST_UNITS if all(unit[0].isspace() for unit in units) else 1):  # labels such as 7a and 7b
        found, units = [match for match in found if not match["unit"]], set()
    numbers = {match[0] for match in found} | set(filter(_PLAIN.fullmatch, cells))
    words = [cell for cell in cells if cell not in numbers and not _MARKER.fullmatch(cell)]
    if len(numbers) < max(2, 2 * len(words)):
        return None
    spoilers = [text for text in levels if not _PLAIN.fullmatch(text.strip())]
    if not spoilers or (len(numbers) < _MANY and _are_labels(cells, [match["digits"] for match in found])):
        return None
    if units:
        return f"its cells hold units, as in {quoted(spoilers, 3)}; keep the unit in the header alone"
    if len(spoilers) == 1 and spoilers[0].strip() not in numbers:
        return f"it holds {spoilers[0]!r}; mend it, name it in na_strings=, or delete a second header row of units"
    return (
        f"of cells such as {quoted(spoilers, 5)}; mend them, or tell read_csv the markers of missing values "
        '(na_strings=) and the decimal mark (dec="." if 1,234 is over a thousand)'
    )


def refuse_spoilt_numbers(levels: Sequence[str], label: str) -> None:
    """Raise if these distinct texts are numbers kept as text. Codes such as "02139", all digits, stay a factor."""
    cause = why_spoilt(levels)
    if not cause and len(levels) >= _MANY and all(_PLAIN.fullmatch(text.strip()) for text in levels):
        cause = None if all(map(str.isdigit, levels)) else f"it is stored so; write as.numeric({label})"
    if cause:
        raise DataError(
            f"{label!r} looks like numbers but is text, because {cause}. "
            f"To fit one level for each of its {len(levels)} values, write factor({label})"
        )


def _are_labels(cells: list[str], digits: list[str]) -> bool:
    """Whether a few texts name groups, as "1", "2", "3+" and "10mg", "25mg" do."""
    if any(map(_CATEGORY.fullmatch, cells)):
        return sum("." in number and not _ROUND.fullmatch(number) for number in digits) < 2
    return len(digits) < 5 and all(map(_ROUND.fullmatch, digits)) and not any(map(_PLAIN.fullmatch, cells))
