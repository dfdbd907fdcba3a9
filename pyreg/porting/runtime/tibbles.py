"""The frames that dplyr returns: their rows are numbered afresh, and a tibble prints in its own way."""

import math
from collections.abc import Sequence
from typing import Any

import pandas as pd

from pyreg.language.deparse import name_text
from pyreg.rbase.columns import numbered_rows
from pyreg.report.settings import SETTINGS
from pyreg.report.tables import RFrame

_FIGURES, _MOST_ROWS, _FIRST_ROWS, _WIDEST_DECIMAL = 3, 20, 10, 13


def renumbered(frame: pd.DataFrame) -> pd.DataFrame:
    """With its rows numbered from 1, unless they have names.

    >>> renumbered(pd.DataFrame({"x": [5]}, index=[7])).index.tolist()
    [1]
    """
    return RFrame(frame if frame.index.inferred_type == "string" else frame.set_axis(numbered_rows(len(frame))))


def as_tibble(frame: Any, groups: Sequence[str] = (), rows: float | None = None) -> pd.DataFrame:
    """A frame that prints as a tibble: ten rows of a long one, three significant figures, and the columns that fit.

    >>> str(as_tibble({"x": [1234.5678]})).splitlines()[1:]
    ['      x', '  <dbl>', '1 1235.']
    """
    tibble = Tibble(frame)
    tibble.index, tibble.grouped_by = numbered_rows(len(tibble)), tuple(groups)
    if rows is not None:
        tibble.rows_shown, tibble.grouped_by = int(min(rows, len(tibble))), getattr(frame, "grouped_by", ())
    return tibble


class Tibble(RFrame):
    _metadata = ["grouped_by"]  # noqa: RUF012
    grouped_by: tuple[str, ...] = ()
    rows_shown = 0

    @property
    def _constructor(self) -> type[pd.DataFrame]:
        return Tibble

    def lines(self) -> list[str]:
        shown = self.iloc[: self.rows_shown or (len(self) if len(self) <= _MOST_ROWS else _FIRST_ROWS)]
        lines = [f"# A tibble: {self.shape[0]:,} × {self.shape[1]:,}"]
        if groups := [name for name in self.grouped_by if name in self.columns]:
            lines.append(f"# Groups:   {', '.join(groups)} [{len(self[groups].drop_duplicates()):,}]")
        margin = len(str(len(shown)))
        body = [" " * margin] * 2 + [str(row + 1).rjust(margin) for row in range(len(shown))]
        hidden: list[str] = []
        for texts, is_number in _fitted(shown, SETTINGS.width - margin):
            width = max(map(len, texts))
            if hidden or len(body[0]) + 1 + width > SETTINGS.width or not len(shown):
                hidden.append(f"{texts[0]}\0{texts[1]}")
            else:
                body = [
                    f"{a} {b.rjust(width) if is_number else b.ljust(width)}" for a, b in zip(body, texts, strict=True)
                ]
        lines += body if len(shown) else []
        if more := len(self) - len(shown):
            lines.append(f"# ℹ {more:,} more rows")
        if hidden:
            lines.append(f"# ℹ {len(hidden)}{' more' * bool(len(shown))} variable{'s' * (len(hidden) > 1)}:")
            for text in ", ".join(hidden).replace(", ", ",\n").split("\n"):
                fits = len(lines[-1]) + 1 + len(text) < SETTINGS.width
                lines[-1:] = [f"{lines[-1]} {text}"] if fits else [lines[-1], f"#   {text}"]
        return [line.replace("\0", " ") for line in lines]


def _fitted(shown: pd.DataFrame, room: int) -> list[tuple[list[str], bool]]:
    """Each column's name, type and cells. Numbers turn scientific, and text is cut, if that lets more columns in."""
    columns, spare = [], 0
    for name, column in shown.items():
        kind, cells, is_number = _pillar(column)
        head = [name_text(str(name)), f"<{kind}>"]
        short = _scientific([None if pd.isna(x) else x for x in column.tolist()]) if kind == "dbl" else cells
        short = [""] if kind in ("chr", "fct") else short
        wide, narrow = (max(map(len, head + each)) for each in (cells, short))
        room -= 1 + min(wide, narrow)
        columns.append((head, cells, short, is_number, wide - narrow))
        spare = room if room >= 0 else spare
    fitted = []
    for head, cells, short, is_number, extra in columns:
        if not is_number and extra > spare:
            width = max(map(len, head)) + spare
            short, spare = [cell if len(cell) <= width else cell[: width - 1] + "…" for cell in cells], 0
        is_decimal = extra <= spare
        spare -= max(extra, 0) * is_decimal
        fitted.append((head + (cells if is_decimal else short), is_number))
    return fitted


def _pillar(column: pd.Series) -> tuple[str, list[str], bool]:
    """The column's type, its cells, and whether they go to the right."""
    values = [None if pd.isna(value) else value for value in column.tolist()]
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "ord" if column.dtype.ordered else "fct", ["<NA>" if x is None else str(x) for x in values], False
    if column.dtype.kind == "b":
        return "lgl", ["NA" if x is None else str(x).upper() for x in values], False
    if column.dtype.kind in "iuf":
        cells = _decimals(values)
        if max(map(len, cells), default=0) > _WIDEST_DECIMAL:
            cells = _scientific(values)
        return "dbl" if column.dtype.kind == "f" else "int", cells, True
    if column.dtype.kind == "M":
        return "date", ["NA" if x is None else str(x).removesuffix(" 00:00:00") for x in values], False
    return "chr", ["<NA>" if x is None else str(x) for x in values], False


def _decimals(values: list[Any]) -> list[str]:
    """Aligned at the point. A point with no digit after it says that some are left out."""
    parts = [_decimal(x).partition(".") for x in values]
    left, right = max((len(p[0]) for p in parts), default=0), max((len(p[1] + p[2]) for p in parts), default=0)
    return [whole.rjust(left) + (point + rest).ljust(right) for whole, point, rest in parts]


def _decimal(x: Any) -> str:
    if x is None or math.isinf(x):
        return "NA" if x is None else "Inf" if x > 0 else "-Inf"
    if x == int(x):
        return str(int(x))
    places = max(_FIGURES - 1 - int(f"{x:.{_FIGURES - 1}e}".partition("e")[2]), 0)
    text = f"{round(x / 10.0**-places) * 10.0**-places if places < 300 else x:#.{places}f}"
    return text.rstrip("0").rstrip(".") if math.isclose(float(text), x, rel_tol=1e-15) else text


def _scientific(values: list[Any]) -> list[str]:
    parts = [f"{x:.{_FIGURES - 1}e}".split("e") if x and math.isfinite(x) else None for x in values]
    digits = max((len(str(abs(int(part[1])))) for part in parts if part), default=1)
    signed = any(part and int(part[1]) < 0 for part in parts)
    cells = []
    for x, part in zip(values, parts, strict=True):
        if part is None:
            cells.append(_decimal(x) + " " * (_FIGURES + 1 + signed + digits))
            continue
        is_exact = math.isclose(float("e".join(part)), x, rel_tol=1e-15)
        mantissa = part[0].rstrip("0").rstrip(".").ljust(len(part[0])) if is_exact else part[0]
        cells.append(f"{mantissa}e{part[1][0] * signed}{abs(int(part[1])):>{digits}}")
    return cells
