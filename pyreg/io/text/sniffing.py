"""Finding the table in a text file: its separator, decimal mark, header and width."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

from pyreg.base.errors import DataError, DataWarning, warn

WHITESPACE = ""
_SEPARATORS = (",", ";", "\t", "|")
_SAMPLE_ROWS = 200
_SAMPLE_CHARACTERS = 1_000_000
_MOST_TITLE_ROWS = 10
_NUMBER = re.compile(r"\s*[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?\s*")
_CURRENCY = re.compile(r"R\$|[$€£¥₹]|USD|EUR|GBP|CHF")
_SIGN = rf"(?:\s*(?:{_CURRENCY.pattern})\s*)?"
_AMOUNT = r"(?:[1-9]\d{{0,2}}(?:[{1}'’\s]\d{{3}})+|\d+)(?:[{0}]\d+)?"
# Numbers as spreadsheets show them, by decimal mark. Brackets mean minus, but around bare digits they mark a footnote.
SHOWN = {
    marks[0]: re.compile(rf"(?!\(\d+\)){_SIGN}(?:[-+−]?{amount}|\({amount}\)){_SIGN}")
    for marks in (".,", ",.")
    for amount in [_SIGN + _AMOUNT.format(*marks) + _SIGN]
}


class DecimalMark(NamedTuple):
    """A file's decimal mark, and whether it is known or only customary."""

    mark: str
    known: bool

    def settles(self, shown: list[str], column: Iterable[str]) -> bool:
        """Whether a column's formatted numbers can mean one thing only: in one currency, and with no doubtful 1,234."""
        currencies = set(_CURRENCY.findall(" ".join(shown)))
        if len(currencies) > 1:
            return False
        if self.known or (self.mark == "." and currencies & set("$£¥₹")) or "?" not in map(_mark_in, shown):
            return True
        return self.mark in map(_mark_in, column)


class Row(NamedTuple):
    first_line: int
    last_line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, map(str.strip, self.cells)))


@dataclass(frozen=True)
class TextTable:
    """Text whose first line is line `skipped + 1` of the file called `name`."""

    name: str
    text: str
    sep: str
    quote: str
    skipped: int = 0

    def rows(self, characters: int | None = None) -> Iterator[Row]:
        """The rows that are not blank, from the first so many characters."""
        lines: Iterator[str] = io.StringIO(self.text[:characters])
        if self.sep == WHITESPACE:
            lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
        reader = csv.reader(
            lines,
            delimiter=self.sep or " ",
            skipinitialspace=self.sep == WHITESPACE,
            quotechar=self.quote or '"',
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
        )
        previous = self.skipped
        try:
            for cells in reader:
                row = Row(previous + 1, self.skipped + reader.line_num, cells)
                previous = row.last_line
                if len(cells) > 1 or (cells and cells[0].strip()):
                    yield row
        except csv.Error:
            raise DataError(
                f'line {previous + 1} of {self.name} opens a quote that does not close; mend it, or pass quote=""'
            ) from None

    def sample(self) -> list[Row]:
        """The first rows, whole."""
        rows = list(islice(self.rows(_SAMPLE_CHARACTERS), _SAMPLE_ROWS + 1))
        cut_short = len(rows) > _SAMPLE_ROWS or len(self.text) > _SAMPLE_CHARACTERS
        return rows[:-1] if cut_short and len(rows) > 2 else rows

    def after_line(self, line: int) -> "TextTable":
        if line <= self.skipped:
            return self
        start = 0
        for _ in range(line - self.skipped):
            start = self.text.find("\n", start) + 1 or len(self.text)
        return replace(self, text=self.text[start:], skipped=line)


def is_number(cell: str) -> bool:
    """Whether the cell is a plain number, with either decimal mark."""
    return _NUMBER.fullmatch(cell) is not None


def without_comments(text: str, sep: str, quotes: str, comment: str) -> str:
    """The text with comments cut and every quoted field in the first kind of quote, the only kind the parser knows."""
    escaped = sep == WHITESPACE and bool(quotes) and "\\" + quotes[0] in text
    if not (escaped or any(mark in text for mark in comment + quotes[1:])):
        return text
    edge = r"\s" + re.escape(sep)
    body = r"(?:\\.|[^{0}\\])*" if sep == WHITESPACE else "(?:{0}{0}|[^{0}])*"
    patterns = [f"(?<![^{edge}]){mark}{body.format(mark)}{mark}(?![^{edge}])" for mark in map(re.escape, quotes)]
    patterns += [re.escape(comment) + ".*"] if comment else []

    def rewritten(match: re.Match[str]) -> str:
        mark, inside = match[0][0], match[0][1:-1]
        if mark == comment:
            return ""
        inside = inside.replace("\\" + mark if sep == WHITESPACE else mark * 2, mark)
        return quotes[0] + inside.replace(quotes[0], quotes[0] * 2) + quotes[0]

    return re.sub("|".join(patterns), rewritten, text)


def with_best_separator(table: TextTable) -> TextTable:
    """The table split by the separator that gives the most even rows, then the most numbers; its own wins a tie."""
    start = table.text[:_SAMPLE_CHARACTERS]
    if re.fullmatch(r"[^,;\t|\n]+(?=[^,]*,)(\n+-?\d+(,\d+)?)+\n*", start[:10_000].rstrip(",-")):
        raise DataError(f'{table.name} is one column with decimal commas (pass sep=";") or has row names (sep=",")')
    others = [replace(table, sep=sep) for sep in _SEPARATORS if sep != table.sep and sep in start]
    return max([table, *others], key=_plausibility) if others else table


def without_empty_rows(table: TextTable) -> TextTable:
    """The table with lines of separators alone, a spreadsheet's empty rows, made blank."""
    if table.sep == WHITESPACE:
        return table
    sep = re.escape(table.sep)
    text, count = re.subn(f"\n{sep}[{sep} ]*(?![^\n])", "\n", table.text)
    if count:
        warn(f"{table.name}: left out {count} empty row{'s' * (count > 1)}", DataWarning)
    return replace(table, text=text)


def title_rows(rows: list[Row]) -> int:
    """How many sparse rows stand above one that is clearly the header."""
    if rows[0].filled > max(1, max(len(row.cells) for row in rows) // 2):
        return 0
    width = _usual_width(rows)
    most_filled = max(row.filled for row in rows)
    for i, row in enumerate(rows[: _MOST_TITLE_ROWS + 1]):
        if row.filled > max(1, most_filled // 2):
            if i == 0 or "NA" in row.cells or any(map(is_number, row.cells)):
                return 0
            numbers_below = any(is_number(cell) for below in rows[i + 1 :] for cell in below.cells)
            lone_cells = width > 2 and all(above.filled <= 1 for above in rows[:i])
            return i if numbers_below or lone_cells else 0
    return 0


def decimal_mark(table: TextTable, rows: list[Row], given: str | None) -> DecimalMark:
    """The decimal mark that the rows show. A mark seen only as in 1,234 is trusted only where it is customary."""
    cells = {cell: row.first_line for row in rows[::-1] for cell in row.cells if "." in cell or "," in cell}
    votes = Counter(map(_mark_in, cells))
    mark, other = ",." if given == "," or (given is None and table.sep == ";") else ".,"
    if given is None and table.sep != ",":
        doubtful = [cell for cell in cells if is_number(cell)]
        if votes[other] > votes[mark]:
            mark, other = other, mark
        elif doubtful and not votes[mark] and all(other in cell for cell in doubtful):
            raise DataError(
                f"{doubtful[-1]!r} on line {cells[doubtful[-1]]} of {table.name} could be a decimal or thousands; "
                f"pass dec={other!r} if it is a decimal, else dec={mark!r}"
            )
    return DecimalMark(given or mark, bool(given or votes[mark]) and not votes[other])


def _mark_in(cell: str) -> str:
    """The decimal mark with which alone the cell is a number; "?" for the likes of 1,234, and else nothing."""
    fits = [mark for mark in SHOWN if SHOWN[mark].fullmatch(cell.strip())]
    if len(fits) == 2:
        return "?" if "." in cell or "," in cell else ""
    return fits[0] if fits else re.sub("[^.,]", "", cell) if is_number(cell) else ""


def _usual_width(rows: list[Row]) -> int:
    counts = Counter(len(row.cells) for row in rows)
    return max(counts, key=lambda width: (counts[width], width), default=0)


def _plausibility(table: TextTable) -> tuple[float, int]:
    """The share of rows that have the usual width, and the count of numbers; nothing if the header is not split."""
    try:
        rows = table.sample()
    except DataError:
        return 0, 0
    below_title = rows[title_rows(rows) :] if rows else rows
    width = _usual_width(below_title)
    if width < 2 or (table.sep != "," and len(below_title[0].cells) < max(2, width - 1)):
        return 0, 0
    even = sum(len(row.cells) == width for row in rows)
    return even / len(rows), sum(is_number(cell) for row in rows[:20] for cell in row.cells)
