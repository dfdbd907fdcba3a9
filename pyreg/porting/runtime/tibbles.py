"""The frames that dplyr returns: their rows are numbered afresh, and a tibble prints in its own way."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pyreg.language.deparse import name_text
from pyreg.porting.runtime.cells import cells_of, is_frame, is_scalar
from pyreg.porting.runtime.columns import as_series, is_list_column
from pyreg.porting.runtime.pillars import OPTIONS, Pillar, cut, pillar_of, quoted, type_of
from pyreg.rbase.columns import numbered_rows
from pyreg.rbase.tables.crossed import as_data_frame
from pyreg.report.layout import label_texts
from pyreg.report.printing import format_
from pyreg.report.settings import SETTINGS
from pyreg.report.tables import RFrame

_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_LONGEST_FOOTER = 7


def renumbered(frame: pd.DataFrame, groups: Sequence[str] = ()) -> pd.DataFrame:
    """With its rows numbered from 1, unless they have names. A tibble stays one.

    >>> renumbered(pd.DataFrame({"x": [5]}, index=[7])).index.tolist()
    [1]
    """
    if isinstance(frame, Tibble):
        return as_tibble(frame, groups)
    return RFrame(frame if frame.index.inferred_type == "string" else frame.set_axis(numbered_rows(len(frame))))


def as_tibble(frame: Any, groups: Sequence[str] = (), rowwise: bool = False, rownames: str | None = None) -> "Tibble":
    """A frame that prints as a tibble: ten rows of a long one, three significant figures, and the columns that fit.

    `groups` and `rowwise` are only for the heading. `rownames` names a new first column for the rows' labels.

    >>> str(as_tibble({"x": [1234.5678]})).splitlines()[1:]
    ['      x', '  <dbl>', '1 1235.']
    """
    tibble = Tibble(frame if is_frame(frame) else _as_frame(frame))
    tibble.matrices = getattr(frame, "matrices", ()) if isinstance(frame, Tibble) else ()
    if rownames:
        tibble.insert(0, rownames, label_texts(tibble.index))
    tibble.index, tibble.grouped_by, tibble.is_rowwise = numbered_rows(len(tibble)), tuple(groups), rowwise
    return tibble


def headed_as_matrix(frame: pd.DataFrame, *names: str) -> pd.DataFrame:
    """A tibble heads the result of `scale` as "z[,1]"."""
    if isinstance(frame, Tibble):
        frame = frame.copy()
        frame.matrices = (*frame.matrices, *names)
    return frame


def _as_frame(x: Any) -> pd.DataFrame:
    if isinstance(x, Mapping):
        return pd.DataFrame({name: as_series(values) for name, values in x.items()})
    if hasattr(x, "to_frame") and not isinstance(x, pd.Series):  # such as marginal means
        return x.to_frame()
    if hasattr(x, "as_data_frame") or not (is_scalar(x) or hasattr(x, "__array__") or isinstance(x, list)):
        return as_data_frame(x)
    frame = as_data_frame(x) if np.ndim(x) > 1 or hasattr(x, "lines") else pd.DataFrame()
    if frame.columns[-1:].tolist() == ["Freq"] and "Freq" not in getattr(x, "columns", ()):  # a table of counts
        return frame.astype(dict.fromkeys(frame.columns[:-1], str)).rename(columns={"Freq": "n"})
    return frame if np.ndim(x) > 1 else pd.DataFrame({"value": as_series(x)})


class Tibble(RFrame):
    _metadata = ["grouped_by", "is_rowwise", "matrices"]  # noqa: RUF012
    grouped_by: tuple[str, ...] = ()
    is_rowwise = False
    matrices: tuple[str, ...] = ()  # the columns that R holds as matrices of one column

    @property
    def _constructor(self) -> type[pd.DataFrame]:
        return Tibble

    def lines(self, n: float | None = None, width: float | None = None) -> list[str]:
        n = (len(self) if len(self) <= OPTIONS["print_max"] else OPTIONS["print_min"]) if n is None else n
        count, width = int(min(n, len(self))), width or OPTIONS["width"] or SETTINGS.width
        lines = [f"# A tibble: {self.shape[0]:,} × {self.shape[1]:,}"]
        if self.is_rowwise:
            lines.append(f"# Rowwise:  {', '.join(self.grouped_by)}")
        elif groups := _groups_text(self):
            lines.append(f"# Groups:   {groups}")
        pillars = [pillar_of(name, column, count) for name, column in self.items()]
        pillars = [replace(x, title=f"{x.title}[,1]") if x.title in self.matrices else x for x in pillars]
        body, shown, shortened = _body(pillars, count, width) if count else ([], 0, [])
        notes = []
        if more := len(self) - count:
            notes.append([_counted(more, "more row")])
        if shortened:
            notes.append([f"abbreviated name{'s' if len(shortened) > 1 else ''}:", *_with_commas(shortened)])
        if hidden := [f"{each.title} {each.type}" for each in pillars[shown:]]:
            notes.append([_counted(len(hidden), "more variable" if shown else "variable") + ":", *_with_commas(hidden)])
        footer = list[str]()
        for note in notes:
            footer += _wrapped(note, min(width, SETTINGS.width), _LONGEST_FOOTER - len(footer))
        return lines + body + footer


def _groups_text(frame: pd.DataFrame) -> str:
    groups = [name for name in getattr(frame, "grouped_by", ()) if name in frame.columns]
    return f"{', '.join(groups)} [{len(frame[groups].drop_duplicates()):,}]" if groups else ""


def _counted(count: int, what: str) -> str:
    return f"{count:,} {what}{'s' if count > 1 else ''}"


def _with_commas(texts: list[str]) -> list[str]:
    return [f"{text}," for text in texts[:-1]] + texts[-1:]


def _wrapped(pieces: list[str], width: float, most: int) -> list[str]:
    lines = ["# ℹ"]
    for piece in pieces:
        if len(lines[-1]) + 1 + len(piece) < width:
            lines[-1] += f" {piece}"
        elif len(lines) < most:
            lines.append(f"#   {piece}")
        else:
            last = lines.pop()
            return [*lines, (last if len(last) + 2 < width else last.rpartition(", ")[0] + ",") + " …"]
    return lines


def _body(pillars: list[Pillar], count: int, width: float) -> tuple[list[str], int, list[str]]:
    """The lines, how many columns they show, and the titles that were cut. An infinite width goes on in tiers."""
    margin = len(str(count))
    room, is_endless = int(min(width, SETTINGS.width)) - margin, width > SETTINGS.width
    lines, shown, shortened = list[str](), 0, list[str]()
    while shown < len(pillars) and (is_endless or not shown):
        needs = np.cumsum([1 + (each.widest if is_endless else each.narrowest) for each in pillars[shown:]])
        tier = pillars[shown : shown + max(1, int((needs <= room).sum()))]
        spare = room - sum(1 + each.narrowest for each in tier)
        columns = [[" " * margin] * 2 + [str(row + 1).rjust(margin) for row in range(count)]]
        for each in tier:  # the first have the first claim on what is spare
            mark = str(len(shortened) + 1).translate(_RAISED)
            columns.append(each.texts(each.narrowest + spare, mark))
            shortened += [f"{mark}\u200b{each.title}"] if len(columns[-1][0]) < len(each.title) else []
            spare -= max(len(columns[-1][0]) - each.narrowest, 0)
        lines += map(" ".join, zip(*columns, strict=True))
        shown += len(tier)
    return lines, shown, shortened


def print_tibble(x: Any, n: float | None = None, width: float | None = None) -> None:
    """R's `print(x, n=, width=)`."""
    print("\n".join((x if isinstance(x, Tibble) else as_tibble(x)).lines(n, width)))


def tibble_options(**values: float) -> None:
    """R's `options(tibble.print_min=)` and its like: `print_min`, `print_max`, `sigfig` and `width`."""
    OPTIONS.update({name: int(x) if math.isfinite(x) else x for name, x in values.items()})


def glimpse(x: pd.DataFrame, width: int | None = None) -> None:
    """A line for each column, with its type and first values."""
    width = int(width or SETTINGS.width)
    print(f"Rows: {len(x):,}\nColumns: {x.shape[1]:,}")
    if groups := _groups_text(x):
        print(f"Groups: {groups}")
    names = [name_text(str(name)) for name in x]
    for name, (_, column) in zip(names, x.items(), strict=True):
        cells = ", ".join(_glimpsed(column.iloc[: width // 3]))
        print(cut(f"$ {name.ljust(max(map(len, names)))} <{type_of(column)}> {cells}", width - 1))


def _glimpsed(column: pd.Series) -> list[str]:
    kind = type_of(column)
    if is_list_column(column):
        if not all(is_scalar(item) or isinstance(item, np.ndarray) for item in column):
            return pillar_of("", column, len(column)).cells
        items = [_glimpsed(as_series(item)) for item in column]
        return [item[0] if len(item) == 1 else f"<{', '.join(item)}>" for item in items]
    if kind in ("dbl", "int"):
        return [text.strip() for text in cells_of(format_(column)).data] if len(column) else []
    if kind in ("lgl", "date", "dttm"):
        return pillar_of("", column, len(column)).cells
    is_quoted = kind == "chr" or any("," in str(level) for level in column.cat.categories)
    return ["NA" if pd.isna(value) else quoted(str(value)) if is_quoted else str(value) for value in column]
