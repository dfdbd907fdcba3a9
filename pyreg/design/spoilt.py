"""Telling a column of numbers that was read as text from a true factor. R would fit one dummy for each value."""

import re
from collections.abc import Sequence

from pyreg.base.arguments import quoted
from pyreg.base.errors import DataError

_FEWEST_NUMBERS = 10
_PLAIN = re.compile(r"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*")
_FORMATTED = re.compile(r"\s*[-+−(<>]?\s?[$€£¥]?\s?-?\d+([,.'\s]\d{3})*([,.]\d+)?\s?[%$€£¥)*]?\s*")


def refuse_spoilt_numbers(levels: Sequence[str], label: str) -> None:
    """Raise if most of these many distinct texts are numbers, and markers or formatting kept them from being read so.

    Codes such as "02139", all of them plain digits, are left to be a factor.
    """
    if len(levels) < _FEWEST_NUMBERS:
        return
    sample = levels[:: len(levels) // 500 + 1]
    numbers = sum(bool(_PLAIN.fullmatch(text) or _FORMATTED.fullmatch(text)) for text in sample)
    if numbers < max(_FEWEST_NUMBERS, 0.7 * len(sample)) or all(text.isdigit() for text in levels):
        return
    spoilers = [text for text in levels if not _PLAIN.fullmatch(text)]
    cause = f"because of cells such as {quoted(spoilers[:5])}" if spoilers else f"such as {quoted(levels[:3])}"
    mend = "Clean those cells (read_csv takes na_strings= and dec=)" if spoilers else f"Write as.numeric({label})"
    raise DataError(
        f"{label!r} looks like numbers but is text, {cause}. {mend}, or write factor({label}) "
        f"to fit one level for each of its {len(levels)} values"
    )
