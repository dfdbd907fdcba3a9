"""R's str: the type and first values of each column."""

from collections.abc import Mapping
from itertools import accumulate
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import checked
from pyreg.base.errors import UnsupportedError
from pyreg.base.type_names import type_name
from pyreg.rbase.columns import as_categorical, as_column, as_floats, as_frame, frame_columns, is_tabular, r_class
from pyreg.rbase.frames.summaries import local_time_texts
from pyreg.report.layout import display_width, pad, visible
from pyreg.report.numbers import format_numbers, signif
from pyreg.report.settings import SETTINGS
from pyreg.values.convert import contrasts_of

_ABBREVIATIONS = {"numeric": "num", "integer": "int", "logical": "logi", "character": "chr"}
_LONGEST_TEXT = 128
_TRUNCATED = "| __truncated__"


@checked
def str_(x: Any) -> None:
    """Print the structure of a frame, vector, matrix or dict, as R's `str` does.

    >>> str_(data("ToothGrowth"))
    'data.frame':	60 obs. of  3 variables:
     $ len : num  4.2 11.5 7.3 5.8 6.4 10 11.2 11.2 5.2 7 ...
     $ supp: Factor w/ 2 levels "OJ","VC": 2 2 2 2 2 2 2 2 2 2 ...
     $ dose: num  0.5 0.5 0.5 0.5 0.5 0.5 0.5 0.5 0.5 0.5 ...
    """
    print("\n".join(_lines(x, " ")))


def _lines(x: Any, indent: str) -> list[str]:
    if isinstance(x, np.ndarray) and x.ndim > 1:
        return [_vector_line(x.ravel(order="F"), ", ".join(f"1:{size}" for size in x.shape), fill_line=indent == " ")]
    if is_tabular(x):
        columns = frame_columns(frame := as_frame(x, "str_"))
        count = len(columns)
        heading = f"'data.frame':\t{len(frame)} obs. of  {count} variable{'s' * (count != 1)}{':' * (count > 0)}"
        extent = f"1:{len(frame)}" if type_name(x) == "Tibble" else None
        heading = f"tibble [{len(frame):,} × {count}] (S3: tbl_df/tbl/data.frame)" if extent else heading
        entries = [(name, [_vector_line(x, extent), *_contrasts_lines(x, indent + " ..")]) for name, x in columns]
        return [heading, *_entries(entries, indent)]
    if isinstance(x, Mapping):
        entries = [(name, _lines(item, indent + " ..")) for name, item in x.items()]
        return [f"List of {len(x)}", *_entries(entries, indent)] if x else [" list()"]
    if x is None:
        return [" NULL"]
    if not (np.isscalar(x) or hasattr(x, "__len__")):
        raise UnsupportedError(f"str_ takes a frame, vector, matrix or dict; names(x) lists a {type_name(x)}'s fields")
    column = as_column(x, "x")
    return [_vector_line(column, f"1:{len(column)}", fill_line=indent == " "), *_contrasts_lines(column, indent)]


def _contrasts_lines(column: Any, indent: str) -> list[str]:
    contrasts = contrasts_of(column) if isinstance(column, pd.Categorical) else None
    if contrasts is None:
        return []
    start = f'{indent}- attr(*, "contrasts")='
    if isinstance(contrasts, str):
        return [start + _lines(contrasts, indent + " ..")[0]]
    sides = (_lines(names, indent + " ..")[0] for names in (list(map(str, column.categories)), contrasts.names))
    return [
        start + _lines(contrasts.values, indent + " ..")[0],
        f'{indent} ..- attr(*, "dimnames")=List of 2',
        *(f"{indent} .. ..$ :{side}" for side in sides),
    ]


def _entries(entries: list[tuple[Any, list[str]]], indent: str) -> list[str]:
    names = [visible(str(name)) for name, _ in entries]
    width = max(map(display_width, names), default=0)
    lines = []
    for name, (_, (first, *rest)) in zip(names, entries, strict=True):
        lines += [f"{indent}$ {pad(name, width, right=False)}:{first}", *rest]
    return lines


def _vector_line(column: Any, extent: str | None, fill_line: bool = False) -> str:
    """One vector's line. A frame's columns show no `extent`; a vector on its own shows as much text as fits."""
    kind, count = r_class(column), len(column)
    if kind == "factor":
        factor = as_categorical(column)
        codes = ["NA" if code < 0 else str(code + 1) for code in factor.codes[:10].tolist()]
        return f" {_levels_text(factor)} {_shown(codes, count)}"
    if kind in ("Date", "POSIXct"):
        texts = [_in_quotes(text) for text in local_time_texts(pd.DatetimeIndex(column[:25]), kind == "POSIXct")]
        shown = _fitting(texts, 8) if fill_line else 2
        return f" {kind}{f'[{extent}]' if extent else ''}, format: {_shown(texts[:shown], count)}"
    if kind == "difftime":
        kind, column = "numeric", np.asarray(pd.TimedeltaIndex(column[:10]) / pd.Timedelta(days=1))
        return f" 'difftime' num {f'[{extent}]' if extent else ''} {_shown(_number_texts(column), count)}"
    start = f" {_ABBREVIATIONS[kind]}"
    if not count:
        return start + ("(0) " if extent else " ")
    start += "" if count == 1 else f" [{extent}]" if extent else " "
    if kind == "character":
        texts = [
            _in_quotes(None if pd.isna(text) else str(text)) for text in column[: SETTINGS.width if fill_line else 4]
        ]
        if fill_line:
            texts = texts[: _fitting(texts, 4 + len(start))]
    elif kind == "numeric":
        texts = _number_texts(as_floats(column[:10]))
    elif kind == "integer":
        texts = ["NA" if pd.isna(value) else str(value) for value in column[:10]]
    else:
        texts = ["NA" if pd.isna(value) else str(bool(value)).upper() for value in column[:6]]
    return f"{start} {_shown(texts, count)}"


def _fitting(texts: list[str], margin: int) -> int:
    """How many of the texts fit on a line beside a margin; at least one."""
    return max(
        1, sum(total < SETTINGS.width - margin for total in accumulate(1 + display_width(text) for text in texts))
    )


def _shown(texts: list[str], count: int) -> str:
    return " ".join(texts) + " ..." * (count > len(texts))


def _number_texts(first_ten: np.ndarray) -> list[str]:
    """Ten numbers if three digits show them exactly, else five."""
    numbers = first_ten.tolist()
    sizes = [abs(x) for x in numbers if x == x and x != 0]
    are_short = all(1e-10 < x < 1e10 and abs(signif(x, 3) - x) <= 9e-16 * x for x in sizes)
    texts = format_numbers(numbers if are_short else numbers[:5], 3)
    return [_without_trailing_zeros(text.strip()) for text in texts]


def _without_trailing_zeros(text: str) -> str:
    if "." not in text:
        return text
    return text.removesuffix("e+00") if "e" in text else text.rstrip("0").rstrip(".")


def _in_quotes(text: str | None) -> str:
    if text is None:
        return "NA"
    spelt = '"' + visible(text.replace("\\", "\\\\")).replace('"', '\\"') + '"'
    return spelt if len(spelt) <= _LONGEST_TEXT else f'{spelt[: _LONGEST_TEXT - len(_TRUNCATED) - 1]}"{_TRUNCATED}'


def _levels_text(factor: pd.Categorical) -> str:
    count, sep = len(factor.categories), "<" if factor.ordered else ","
    levels = [_in_quotes(level) for level in factor.categories[:5]]
    shown = 1 + sum(total <= 13 for total in accumulate(1 + display_width(level) for level in levels))
    listed = sep.join(levels[:shown]) + f"{sep}.." * (shown < count)
    kind = "Ord.factor" if factor.ordered else "Factor"
    return f"{kind} w/ {count} level{'s' * (count != 1)}{' ' * (count > 0)}{listed}:"
